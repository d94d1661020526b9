//! Evaluates expressions. Whatever is made from an unknown value is unknown.

use std::rc::Rc;

use hcl_edit::expr::{BinaryOperator, UnaryOperator};
use indexmap::IndexMap;

use super::instance::{Configuration, Instance};
use super::syntax::{Accessor, Expr, For, Form};
use super::value::{
    self, Budget, Evaluated, Failure, PLACEHOLDER, boolean, fail, first_unknown, number_of,
    truth_of,
};
use crate::source::{Entry, Located, Node, Span, Text};

/// Expressions and the references between them nest at most this deep.
const MAX_DEPTH: usize = 160;

/// The names that `for`, `for_each`, `count` and `dynamic` bring in, innermost last.
pub(super) type Bindings = Vec<(Text, Node)>;

pub(super) struct Evaluator<'c, 'a> {
    pub configuration: &'c Configuration<'a>,
    pub instance: Rc<Instance<'c>>,
    pub bindings: Bindings,
}

impl<'c, 'a> Evaluator<'c, 'a> {
    pub fn new(
        configuration: &'c Configuration<'a>,
        instance: &Rc<Instance<'c>>,
        bindings: Bindings,
    ) -> Self {
        Self { configuration, instance: Rc::clone(instance), bindings }
    }

    pub fn budget(&self) -> &'c Budget {
        &self.configuration.budget
    }

    /// The value of an expression, where a failure makes it unknown.
    pub fn settle(&mut self, expression: &Expr) -> Node {
        self.evaluate(expression)
            .unwrap_or_else(|Failure(reason)| Node::unknown(reason, &expression.span))
    }

    pub fn evaluate(&mut self, expression: &Expr) -> Evaluated {
        self.budget().spend(1)?;
        self.deeper(&expression.span, |this| this.evaluate_form(&expression.form, &expression.span))
    }

    fn deeper(&mut self, span: &Span, work: impl FnOnce(&mut Self) -> Evaluated) -> Evaluated {
        let depth = &self.configuration.depth;
        if depth.get() >= MAX_DEPTH {
            return Ok(Node::unknown("its references are nested too deeply", span));
        }
        depth.set(depth.get() + 1);
        let result = work(self);
        depth.set(depth.get() - 1);
        result
    }

    pub fn evaluate_all(&mut self, expressions: &[Expr]) -> Result<Vec<Node>, Failure> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    pub fn with_bindings<T>(
        &mut self,
        bindings: impl IntoIterator<Item = (Text, Node)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.bindings.len();
        self.bindings.extend(bindings);
        let result = work(self);
        self.bindings.truncate(outer);
        result
    }

    fn evaluate_form(&mut self, form: &Form, span: &Span) -> Evaluated {
        match form {
            Form::Literal(kind) => Ok(Node::new(kind.clone(), span)),
            Form::List(items) => Ok(Node::list(self.evaluate_all(items)?, span)),
            Form::Object(pairs) => self.object(pairs, span),
            Form::Template(pieces) => self.template(pieces, span),
            Form::Variable(name) => self.reference(name, &[], span),
            Form::Traversal(start, accessors) => match &start.form {
                Form::Variable(name) => self.reference(name, accessors, span),
                _ => self.evaluate(start).and_then(|start| self.access(start, accessors, span)),
            },
            Form::Conditional(parts) => self.conditional(parts, span),
            Form::Call { name, arguments, spreads_last } => {
                self.call(name, arguments, *spreads_last, span)
            }
            Form::Unary(operator, operand) => match (operator, self.evaluate(operand)?) {
                (_, unknown) if unknown.is_unknown() => Ok(unknown),
                (UnaryOperator::Not, operand) => Ok(boolean(!truth_of(&operand)?, span)),
                (UnaryOperator::Neg, operand) => value::number(-number_of(&operand)?, span),
            },
            Form::Binary(operator, operands) => self.binary(*operator, operands, span),
            Form::For(each) => self.comprehension(each, span),
        }
    }

    pub fn access(
        &mut self,
        mut value: Node,
        mut accessors: &[Accessor],
        span: &Span,
    ) -> Evaluated {
        while let Some((first, mut rest)) = accessors.split_first() {
            value = match first {
                _ if value.is_unknown() => return Ok(Node::new(value.kind, span)),
                Accessor::Attribute(name) => value::member(&value, name, span)?,
                Accessor::Index(key) => match self.evaluate(key)? {
                    key if key.is_unknown() => Node::new(key.kind, span),
                    key => value::member(&value, value::text_of(&key)?, span)?,
                },
                Accessor::Splat | Accessor::AttributeSplat => {
                    let is_taken = |it: &&Accessor| {
                        matches!(first, Accessor::Splat) || matches!(it, Accessor::Attribute(_))
                    };
                    let each;
                    (each, rest) = rest.split_at(rest.iter().take_while(is_taken).count());
                    let alone = if value.is_null() { &[] } else { std::slice::from_ref(&value) };
                    let members = value::elements(&value).unwrap_or(alone);
                    self.budget().spend(members.len())?;
                    let members = members.iter().map(|member| {
                        self.deeper(span, |this| this.access(member.clone(), each, span))
                    });
                    Node::list(members.collect::<Result<Vec<_>, _>>()?, span)
                }
            };
            accessors = rest;
        }
        Ok(value)
    }

    fn object(&mut self, pairs: &[(Expr, Expr)], span: &Span) -> Evaluated {
        let mut entries = Vec::with_capacity(pairs.len());
        for (key, value) in pairs {
            entries.push(Entry { key: self.key(key)?, value: self.evaluate(value)? });
        }
        Ok(Node::map(entries, span))
    }

    /// An unknown key is a placeholder of its own, so that the entries can still be counted.
    fn key(&mut self, key: &Expr) -> Result<Located<Text>, Failure> {
        let key = self.evaluate(key)?;
        let unknown_keys = &self.configuration.unknown_keys;
        let text = if key.is_unknown() {
            format!("{PLACEHOLDER}{}}}", unknown_keys.replace(unknown_keys.get() + 1)).into()
        } else {
            value::text_of(&key)?.into()
        };
        Ok(Located::new(text, &key.span))
    }

    fn template(&mut self, pieces: &[Expr], span: &Span) -> Evaluated {
        let pieces = self.evaluate_all(pieces)?;
        if let Some(unknown) = first_unknown(&pieces, span) {
            return Ok(unknown);
        }
        let texts = pieces.iter().map(value::text_of).collect::<Result<Vec<_>, _>>()?;
        self.budget().spend(texts.iter().map(|text| text.len() / 4).sum())?;
        Ok(Node::text(texts.concat(), span))
    }

    fn conditional(&mut self, [test, yes, no]: &[Expr; 3], span: &Span) -> Evaluated {
        let test = self.evaluate(test)?;
        if !test.is_unknown() {
            return self.evaluate(if truth_of(&test)? { yes } else { no });
        }
        let (yes, no) = (self.settle(yes), self.settle(no));
        Ok(if self.equal(&yes, &no)? == Some(true) { yes } else { Node::new(test.kind, span) })
    }

    fn equal(&self, a: &Node, b: &Node) -> Result<Option<bool>, Failure> {
        if !a.is_null() && !b.is_null() {
            self.budget().weigh(a).and_then(|()| self.budget().weigh(b))?;
        }
        Ok(value::equal(a, b))
    }

    fn binary(
        &mut self,
        operator: BinaryOperator,
        [left, right]: &[Expr; 2],
        span: &Span,
    ) -> Evaluated {
        let left = self.evaluate(left)?;
        // One operand may settle `&&` or `||`, whatever the other is.
        let decisive = (operator == BinaryOperator::Or)
            .then_some(true)
            .or((operator == BinaryOperator::And).then_some(false));
        let decides = |operand: &Node| {
            decisive.filter(|it| truth_of(operand).is_ok_and(|truth| truth == *it))
        };
        if let Some(result) = decides(&left) {
            return Ok(boolean(result, span));
        }
        let right = self.evaluate(right)?;
        if let Some(result) = decides(&right)
            .map(|it| boolean(it, span))
            .or_else(|| first_unknown([&left, &right], span))
        {
            return Ok(result);
        }
        let numbers = || Ok((number_of(&left)?, number_of(&right)?));
        let compare =
            |test: fn(&f64, &f64) -> bool| numbers().map(|(a, b)| boolean(test(&a, &b), span));
        let compute = |operation: fn(f64, f64) -> f64| {
            numbers().and_then(|(a, b)| value::number(operation(a, b), span))
        };
        match operator {
            BinaryOperator::And | BinaryOperator::Or => {
                truth_of(&left).and(truth_of(&right)).map(|it| boolean(it, span))
            }
            BinaryOperator::Eq | BinaryOperator::NotEq => Ok(match self.equal(&left, &right)? {
                Some(equal) => boolean(equal == (operator == BinaryOperator::Eq), span),
                None => Node::unknown("it compares values that are partly unknown", span),
            }),
            BinaryOperator::Less => compare(f64::lt),
            BinaryOperator::LessEq => compare(f64::le),
            BinaryOperator::Greater => compare(f64::gt),
            BinaryOperator::GreaterEq => compare(f64::ge),
            BinaryOperator::Plus => compute(|a, b| a + b),
            BinaryOperator::Minus => compute(|a, b| a - b),
            BinaryOperator::Mul => compute(|a, b| a * b),
            BinaryOperator::Div => compute(|a, b| a / b),
            BinaryOperator::Mod => compute(|a, b| a % b),
        }
    }

    fn comprehension(&mut self, each: &For, span: &Span) -> Evaluated {
        let collection = self.evaluate(&each.collection)?;
        if collection.is_unknown() {
            return Ok(Node::new(collection.kind, span));
        }
        let mut items = Vec::new();
        let mut groups: IndexMap<Text, (Span, Vec<Node>)> = IndexMap::new();
        for (key, member) in value::pairs(&collection)? {
            let names = each
                .key_name
                .clone()
                .map(|name| (name, key))
                .into_iter()
                .chain([(each.value_name.clone(), member)]);
            let undecided = self.with_bindings(names, |this| {
                match each.condition.as_ref().map(|it| this.evaluate(it)).transpose()? {
                    Some(test) if test.is_unknown() => return Ok(Some(test)),
                    Some(test) if !truth_of(&test)? => return Ok(None),
                    _ => {}
                }
                let value = this.evaluate(&each.value)?;
                match each.key.as_ref().map(|key| this.key(key)).transpose()? {
                    Some(key) => {
                        groups.entry(key.value).or_insert((key.span, Vec::new())).1.push(value)
                    }
                    None => items.push(value),
                }
                Ok(None)
            })?;
            if let Some(test) = undecided {
                return Ok(Node::new(test.kind, span));
            }
        }
        let entry = |(key, (at, mut values)): (Text, (Span, Vec<Node>))| match values.len() {
            _ if each.groups => Ok(Entry::new(key, &at, Node::list(values, span))),
            1 => Ok(Entry::new(key, &at, values.remove(0))),
            _ => fail(format!("its `for` gives the key `{key}` twice")),
        };
        Ok(if each.key.is_some() {
            Node::map(groups.into_iter().map(entry).collect::<Result<Vec<_>, _>>()?, span)
        } else {
            Node::list(items, span)
        })
    }
}
