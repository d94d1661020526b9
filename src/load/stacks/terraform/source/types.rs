//! Converts a variable's value to its declared type, filling in `optional()` defaults.

use super::evaluate::Evaluator;
use super::syntax::{Expr, Form};
use super::value::{self, Evaluated};
use crate::source::{Entry, Kind, Node};

impl Evaluator<'_, '_> {
    /// A value that does not fit is left as it is; Terraform reports that better.
    pub fn convert(&mut self, given: Node, kind: &Expr) -> Evaluated {
        self.budget().spend(1)?;
        let span = &given.span;
        let (name, inner) = match &kind.form {
            Form::Call { name, arguments, .. } => (name.as_str(), arguments.first()),
            _ => (kind.as_word().map_or("any", |word| word.as_str()), None),
        };
        Ok(match (name, inner, &given.kind) {
            ("string", _, Kind::Number(_) | Kind::Bool(_)) => {
                Node::text(value::text_of(&given)?, span)
            }
            ("number", _, Kind::Text(_)) => {
                given.as_number().map_or(Ok(given.clone()), |it| value::number(it, span))?
            }
            ("bool", _, Kind::Text(_)) => {
                value::truth_of(&given).map_or(given.clone(), |it| value::boolean(it, span))
            }
            ("list" | "set", Some(inner), Kind::List(_) | Kind::Tagged(_)) => {
                let members = value::elements_of(&given)?
                    .iter()
                    .map(|member| self.convert(member.clone(), inner));
                let members = members.collect::<Result<Vec<_>, _>>()?;
                if name == "set" { value::set(&members, span) } else { Node::list(members, span) }
            }
            ("map", Some(inner), Kind::Map(_)) => {
                let convert = |it: &Entry| {
                    Ok(Entry { key: it.key.clone(), value: self.convert(it.value.clone(), inner)? })
                };
                Node::map(given.entries().iter().map(convert).collect::<Result<Vec<_>, _>>()?, span)
            }
            ("object", Some(Expr { form: Form::Object(fields), .. }), Kind::Map(_)) => {
                self.convert_object(&given, fields)?
            }
            _ => given,
        })
    }

    fn convert_object(&mut self, given: &Node, fields: &[(Expr, Expr)]) -> Evaluated {
        let mut entries = Vec::new();
        for (name, kind) in fields.iter().filter_map(|(name, kind)| Some((name.as_word()?, kind))) {
            let (kind, default) = match &kind.form {
                Form::Call { name, arguments, .. } if name == "optional" => {
                    (arguments.first().unwrap_or(kind), arguments.get(1))
                }
                _ => (kind, None),
            };
            let value = match (given.get(name), default) {
                (Some(value), _) => value.clone(),
                (None, Some(default)) => self.evaluate(default)?,
                (None, None) => Node::new(Kind::Null, &given.span),
            };
            let span = given.entry(name).map_or(&given.span, |entry| &entry.key.span);
            entries.push(Entry::new(name.clone(), span, self.convert(value, kind)?));
        }
        Ok(Node::map(entries, &given.span))
    }
}
