//! The functions on strings and lists.

use super::evaluate::Evaluator;
use crate::source::{Kind, Node, Span};

impl Evaluator<'_> {
    /// `None` if the function is not one of these, or its arguments are not of the right shape.
    pub fn string_function(&mut self, name: &str, argument: &Node, span: &Span) -> Option<Node> {
        if !matches!(name, "Sub" | "Join" | "Select" | "Split" | "Length") {
            return None;
        }
        let argument = self.evaluate(argument);
        if let Some(unknown) =
            std::iter::once(&argument).chain(argument.items()).find(|it| it.is_unknown())
        {
            return Some(unknown.clone());
        }
        match (name, argument.items()) {
            ("Sub", []) => self.substitute(argument.as_str()?, None, span),
            ("Sub", [text, variables @ ..]) => {
                self.substitute(text.as_str()?, variables.first(), span)
            }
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

    fn substitute(
        &mut self,
        mut text: &str,
        variables: Option<&Node>,
        span: &Span,
    ) -> Option<Node> {
        let mut parts = Vec::new();
        while let Some((before, rest)) = text.split_once("${") {
            let (name, after) = rest.split_once('}')?;
            parts.push(Node::text(before, span));
            parts.push(match (name.strip_prefix('!'), variables.and_then(|it| it.get(name))) {
                (Some(literal), _) => Node::text(format!("${{{literal}}}"), span),
                (_, Some(value)) => value.clone(),
                _ => self.reference(name.trim(), span),
            });
            text = after;
        }
        parts.push(Node::text(text, span));
        self.join(&parts, "", span)
    }

    fn join(&self, parts: &[Node], separator: &str, span: &Span) -> Option<Node> {
        if let Some(Kind::Unknown(unresolved)) =
            parts.iter().find(|part| part.is_unknown()).map(|part| &part.kind)
        {
            return Some(Node::unknown(unresolved.reason.clone(), span));
        }
        let texts = parts.iter().map(Node::as_str).collect::<Option<Vec<_>>>()?;
        let bytes: usize = texts.iter().map(|text| text.len() + separator.len()).sum();
        self.template.spend(bytes / 8).then(|| Node::text(texts.join(separator), span))
    }
}
