//! The functions on strings and lists.

use super::evaluate::{Evaluator, function};
use crate::source::{Kind, Node, Partial, Piece, Reference, Span, Unresolved};

impl Evaluator<'_> {
    /// `None` if the function is not one of these, or its arguments are not of the right shape.
    pub fn string_function(&mut self, name: &str, argument: &Node, span: &Span) -> Option<Node> {
        if !matches!(name, "Sub" | "Join" | "Select" | "Split" | "Length") {
            return None;
        }
        if let Some(arn) = arn_whose_name_is_selected(name, argument).map(|it| self.evaluate(it))
            && let Some(Unresolved { reason, text: Some(text) }) = arn.unresolved()
        {
            return Some(Node::reference(Reference::NameInArn(text.clone()), reason.clone(), span));
        }
        let argument = self.evaluate(argument);
        let unknown = std::iter::once(&argument).chain(argument.items()).find_map(Node::unresolved);
        match (name, argument.items()) {
            ("Sub", []) => self.substitute(&argument, None, span),
            ("Sub", [text, variables @ ..]) => self.substitute(text, variables.first(), span),
            _ if unknown.is_some() => unknown.map(|it| Node::unknown(it.reason.clone(), span)),
            ("Join", [separator, parts]) if parts.is_list() => {
                let parts: Vec<_> =
                    parts.items().iter().filter(|part| !part.is_null()).cloned().collect();
                self.join(&parts, separator.as_str()?, span)
            }
            ("Select", [position, options]) => {
                options.items().get(position.as_str()?.parse::<usize>().ok()?).cloned()
            }
            ("Split", [separator, text]) => {
                let (separator, whole) =
                    (separator.as_str().filter(|it| !it.is_empty())?, text.as_str()?);
                let parts = whole.split(separator).map(|part| Node::text(part, &text.span));
                self.template.spend(whole.len()).then(|| Node::list(parts, span))
            }
            ("Length", items) => {
                Some(Node::new(Kind::Number(items.len().to_string().into()), span))
            }
            _ => None,
        }
    }

    fn substitute(&mut self, text: &Node, variables: Option<&Node>, span: &Span) -> Option<Node> {
        let mut parts = Vec::new();
        // Serverless may have left holes of its own in the text.
        for piece in text.as_partial()? {
            let literal = match piece {
                Piece::Literal(literal) => literal,
                Piece::Hole(hole) => {
                    parts.push(Node::reference(hole, text.unresolved()?.reason.clone(), span));
                    continue;
                }
            };
            parts.extend(Partial::scan(&literal).into_iter().map(|piece| match piece {
                Piece::Literal(text) => Node::text(text, span),
                Piece::Hole(name) => match (name.strip_prefix('!'), variables) {
                    (Some(escaped), _) => Node::text(format!("${{{escaped}}}"), span),
                    (_, Some(all)) if all.is_unknown() => all.clone(),
                    (_, Some(all)) if let Some(value) = all.get(name) => value.clone(),
                    _ => self.reference(name.trim(), span),
                },
            }));
        }
        self.join(&parts, "", span)
    }

    fn join(&self, parts: &[Node], separator: &str, span: &Span) -> Option<Node> {
        let bytes: usize = parts.iter().map(|part| part.text_size() + separator.len()).sum();
        self.template.spend(bytes / 8).then(|| Node::joined(parts, separator, span))?
    }
}

/// The ARN in `!Select [1, !Split ["/", ARN]]`.
fn arn_whose_name_is_selected<'n>(name: &str, argument: &'n Node) -> Option<&'n Node> {
    let ("Select", [position, parts]) = (name, argument.items()) else { return None };
    let ("Split", operands) = function(parts)? else { return None };
    let [separator, arn] = operands.items() else { return None };
    let is_name =
        position.as_str() == Some("1") && matches!(separator.as_str()?, "/" | "table/" | ":table/");
    (is_name && matches!(function(arn)?.0, "GetAtt" | "Ref" | "ImportValue")).then_some(arn)
}
