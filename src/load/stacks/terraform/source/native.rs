//! HCL's native syntax into the syntax tree.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use hcl_edit::expr::{Expression, ForExpr, ObjectKey, TraversalOperator};
use hcl_edit::template::{Directive, Element, Strip, Template};
use hcl_edit::{Span as _, parser, structure};

use super::syntax::{Accessor, Block, Body, Expr, For, Form};
use crate::source::{Kind, Located, Problem, SourceFile, Span, Text};

/// Each takes another pass over the file.
const MAX_REPEATED_KEYS: usize = 32;

/// Parses a file, keeping the top-level blocks for which `keep(kind, first label)` holds.
pub(super) fn parse(file: &Arc<SourceFile>, keep: fn(&str, &str) -> bool) -> Result<Body, Problem> {
    let mut text = Cow::Borrowed(file.text());
    let mut stand_ins = ('A'..='Z').chain('a'..='z').cycle().take(MAX_REPEATED_KEYS);
    loop {
        let error = match parser::parse_body(&text) {
            Ok(body) => return Ok(Lowering::InFile(file).body(&body, keep)),
            Err(error) => error,
        };
        // Terraform takes the last of an object's repeated keys, and the parser refuses them. So it
        // is given another first letter, and the key is then read from the file.
        let at = error.location().offset();
        let rest = text.get(at..).unwrap_or_default().trim_start_matches([' ', '\t', '"']);
        let is_repeat = error.message().contains("redefined object key")
            && rest.starts_with(|it: char| it.is_ascii_alphabetic());
        let start = text.len() - rest.len();
        match stand_ins.next().filter(|_| is_repeat) {
            Some(letter) => text.to_mut().replace_range(start..=start, &letter.to_string()),
            None => {
                let message = format!("not valid HCL: {}", error.message());
                return Err(Problem::new(message, &Span::new(file, at..at + 1)));
            }
        }
    }
}

/// A template that stands in a JSON string, or `None` if it is malformed.
pub(super) fn parse_template(text: &str, span: &Span) -> Option<Expr> {
    let form = Lowering::At(span).template(&parser::parse_template(text).ok()?, span);
    Some(Expr { span: span.clone(), form })
}

/// An expression that stands in a JSON string, or `None` if it is malformed.
pub(super) fn parse_expression(text: &str, span: &Span) -> Option<Expr> {
    Some(Lowering::At(span).expression(&parser::parse_expr(text).ok()?))
}

#[derive(Clone, Copy)]
enum Lowering<'a> {
    InFile(&'a Arc<SourceFile>),
    /// For text that was unescaped from a string, whose offsets are not the file's.
    At(&'a Span),
}

impl Lowering<'_> {
    fn span(self, range: Option<Range<usize>>) -> Span {
        match self {
            Self::InFile(file) => Span::new(file, range.unwrap_or(0..0)),
            Self::At(span) => span.clone(),
        }
    }

    fn name(self, name: &str, range: Option<Range<usize>>) -> Located<Text> {
        Located { value: name.into(), span: self.span(range) }
    }

    fn body(self, body: &structure::Body, keep: fn(&str, &str) -> bool) -> Body {
        let is_kept = |block: &&structure::Block| {
            keep(&block.ident, block.labels.first().map_or("", |it| it.as_str()))
        };
        let block = |block: &structure::Block| Block {
            kind: self.name(&block.ident, block.ident.span()),
            labels: block
                .labels
                .iter()
                .map(|label| self.name(label.as_str(), label.span()))
                .collect(),
            body: self.body(&block.body, |_, _| true),
            extent: self.span(block.span()),
        };
        Body {
            attributes: body
                .attributes()
                .map(|it| (self.name(&it.key, it.key.span()), self.expression(&it.value)))
                .collect(),
            blocks: body.blocks().filter(is_kept).map(block).collect(),
        }
    }

    fn expression(self, expression: &Expression) -> Expr {
        let span = self.span(expression.span());
        let lower = |expression| self.expression(expression);
        let form = match expression {
            Expression::Null(_) => Form::Literal(Kind::Null),
            Expression::Bool(value) => Form::Literal(Kind::Bool(**value)),
            Expression::Number(number) => {
                // The parser rounds a long number.
                let written = number.as_repr().map(|it| it.replace(' ', ""));
                Form::Literal(Kind::Number(
                    written.unwrap_or_else(|| number.value().to_string()).into(),
                ))
            }
            Expression::String(text) => Form::Literal(Kind::Text(text.as_str().into())),
            Expression::Array(items) => Form::List(items.iter().map(lower).collect()),
            Expression::Object(entries) => Form::Object(
                entries.iter().map(|(name, value)| (self.key(name), lower(value.expr()))).collect(),
            ),
            Expression::StringTemplate(template) => self.template(template, &span),
            Expression::HeredocTemplate(heredoc) => self.template(&heredoc.template, &span),
            Expression::Parenthesis(inner) => return lower(inner.inner()),
            Expression::Variable(name) => Form::Variable(name.as_str().into()),
            Expression::Conditional(it) => Form::Conditional(Box::new(
                [&it.cond_expr, &it.true_expr, &it.false_expr].map(lower),
            )),
            Expression::FuncCall(call) => Form::Call {
                name: if call.name.namespace.is_empty() {
                    call.name.name.as_str().into()
                } else {
                    "a provider's function".into()
                },
                arguments: call.args.iter().map(lower).collect(),
                spreads_last: call.args.expand_final(),
            },
            Expression::Traversal(it) => Form::Traversal(
                Box::new(lower(&it.expr)),
                it.operators.iter().map(|it| self.accessor(it, &span)).collect(),
            ),
            Expression::UnaryOp(it) => Form::Unary(*it.operator, Box::new(lower(&it.expr))),
            Expression::BinaryOp(it) => {
                Form::Binary(*it.operator, Box::new([&it.lhs_expr, &it.rhs_expr].map(lower)))
            }
            Expression::ForExpr(it) => self.comprehension(it),
        };
        Expr { span, form }
    }

    fn key(self, key: &ObjectKey) -> Expr {
        let key = match key {
            ObjectKey::Ident(name) => Expr::text(name.as_str(), &self.span(name.span())),
            ObjectKey::Expression(key) => self.expression(key),
        };
        let written = key.span.text().trim_matches('"');
        match (self, &key.form) {
            (Self::InFile(_), Form::Literal(Kind::Text(parsed)))
                if parsed.len() == written.len() =>
            {
                Expr::text(written, &key.span)
            }
            _ => key,
        }
    }

    fn accessor(self, operator: &TraversalOperator, span: &Span) -> Accessor {
        match operator {
            TraversalOperator::GetAttr(name) => Accessor::Attribute(name.as_str().into()),
            TraversalOperator::Index(key) => Accessor::Index(self.expression(key)),
            TraversalOperator::LegacyIndex(at) => {
                let form = Form::Literal(Kind::Number(at.value().to_string().into()));
                Accessor::Index(Expr { span: span.clone(), form })
            }
            TraversalOperator::FullSplat(_) => Accessor::Splat,
            TraversalOperator::AttrSplat(_) => Accessor::AttributeSplat,
        }
    }

    fn comprehension(self, it: &ForExpr) -> Form {
        Form::For(Box::new(For {
            key_name: it.intro.key_var.as_ref().map(|name| name.as_str().into()),
            value_name: it.intro.value_var.as_str().into(),
            collection: self.expression(&it.intro.collection_expr),
            key: it.key_expr.as_ref().map(|key| self.expression(key)),
            value: self.expression(&it.value_expr),
            groups: it.grouping,
            condition: it.cond.as_ref().map(|condition| self.expression(&condition.expr)),
        }))
    }

    /// A template that is one interpolation gives that value, whatever its type.
    fn template(self, template: &Template, span: &Span) -> Form {
        match template.as_single_element() {
            Some(Element::Interpolation(only)) => self.expression(&only.expr).form,
            _ => self.pieces(template, [Strip::None; 2], span).form,
        }
    }

    /// `around` are the directives before and after the template, whose `~` strip its ends.
    fn pieces(self, template: &Template, around: [Strip; 2], span: &Span) -> Expr {
        let elements: Vec<_> = template.iter().collect();
        let piece = |(at, element): (usize, &&Element)| match element {
            Element::Literal(text) => {
                let before =
                    at.checked_sub(1).map_or(around[0], |at| outer_strips(elements[at])[1]);
                let after = elements.get(at + 1).map_or(around[1], |next| outer_strips(next)[0]);
                let text = if before.strip_end() { text.trim_start() } else { text };
                Expr::text(if after.strip_start() { text.trim_end() } else { text }, span)
            }
            Element::Interpolation(it) => self.expression(&it.expr),
            Element::Directive(directive) => {
                Expr { span: span.clone(), form: self.directive(directive, span) }
            }
        };
        Expr {
            span: span.clone(),
            form: Form::Template(elements.iter().enumerate().map(piece).collect()),
        }
    }

    fn directive(self, directive: &Directive, span: &Span) -> Form {
        match directive {
            Directive::If(it) => {
                let (end, otherwise) = (it.endif_expr.strip, it.else_expr.as_ref());
                let yes = self.pieces(
                    &it.if_expr.template,
                    [it.if_expr.strip, otherwise.map_or(end, |it| it.strip)],
                    span,
                );
                let no = otherwise.map_or_else(
                    || Expr::text("", span),
                    |it| self.pieces(&it.template, [it.strip, end], span),
                );
                Form::Conditional(Box::new([self.expression(&it.if_expr.cond_expr), yes, no]))
            }
            Directive::For(it) => {
                let each = For {
                    key_name: it.for_expr.key_var.as_ref().map(|name| name.as_str().into()),
                    value_name: it.for_expr.value_var.as_str().into(),
                    collection: self.expression(&it.for_expr.collection_expr),
                    key: None,
                    value: self.pieces(
                        &it.for_expr.template,
                        [it.for_expr.strip, it.endfor_expr.strip],
                        span,
                    ),
                    groups: false,
                    condition: None,
                };
                let arguments = vec![
                    Expr::text("", span),
                    Expr { span: span.clone(), form: Form::For(Box::new(each)) },
                ];
                Form::Call { name: "join".into(), arguments, spreads_last: false }
            }
        }
    }
}

/// The strip markers of an element's first and last tags.
fn outer_strips(element: &Element) -> [Strip; 2] {
    match element {
        Element::Literal(_) => [Strip::None; 2],
        Element::Interpolation(it) => [it.strip; 2],
        Element::Directive(directive) => match directive.as_ref() {
            Directive::If(it) => [it.if_expr.strip, it.endif_expr.strip],
            Directive::For(it) => [it.for_expr.strip, it.endfor_expr.strip],
        },
    }
}
