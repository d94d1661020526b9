//! Key templates such as `ORDER#{createdAt}#{total:08}`.

use std::fmt;
use std::str::FromStr;

use crate::source::Text;

const MAX_PADDING: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Template {
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Literal(Text),
    /// An attribute's value, padded on the left with zeros to `width`.
    Field {
        name: Text,
        width: usize,
    },
}

impl Template {
    /// The template of a key that is a plain attribute.
    pub fn field(name: impl Into<Text>) -> Self {
        Self { parts: vec![Part::Field { name: name.into(), width: 0 }] }
    }

    /// Some fields with `#` between them.
    pub fn joining<'a>(fields: impl IntoIterator<Item = &'a Text>) -> Self {
        let parts = fields.into_iter().flat_map(|name| {
            [Part::Literal("#".into()), Part::Field { name: name.clone(), width: 0 }]
        });
        Self { parts: parts.skip(1).collect() }
    }

    /// This template with one of its fields padded.
    pub fn padding(&self, field: &str, width: usize) -> Self {
        let pad = |part: &Part| match part {
            Part::Field { name, .. } if name == field => Part::Field { name: name.clone(), width },
            other => other.clone(),
        };
        Self { parts: self.parts.iter().map(pad).collect() }
    }

    pub fn fields(&self) -> impl Iterator<Item = &Text> {
        self.parts.iter().filter_map(|part| match part {
            Part::Field { name, .. } => Some(name),
            Part::Literal(_) => None,
        })
    }

    /// This template with `#{field}` after it.
    pub fn with_suffix(&self, field: &Text) -> Self {
        let suffix = [Part::Literal("#".into()), Part::Field { name: field.clone(), width: 0 }];
        Self { parts: self.parts.iter().cloned().chain(suffix).collect() }
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(mut text: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut literal = String::new();
        while let Some(at) = text.find(['{', '}']) {
            literal.push_str(&text[..at]);
            text = &text[at..];
            if text.starts_with("{{") || text.starts_with("}}") {
                literal.push_str(&text[..1]);
                text = &text[2..];
                continue;
            }
            let Some((field, rest)) = text.strip_prefix('{').and_then(|open| open.split_once('}'))
            else {
                return Err(
                    "a brace has no partner; write `{{` or `}}` for the brace itself".to_owned()
                );
            };
            parts.extend(
                (!literal.is_empty()).then(|| Part::Literal(std::mem::take(&mut literal).into())),
            );
            parts.push(parse_field(field)?);
            text = rest;
        }
        literal.push_str(text);
        parts.extend((!literal.is_empty()).then(|| Part::Literal(literal.into())));
        if parts.is_empty() { Err("a key cannot be empty".to_owned()) } else { Ok(Self { parts }) }
    }
}

fn parse_field(field: &str) -> Result<Part, String> {
    let (name, padding) = field.split_once(':').unwrap_or((field, "0"));
    let padding = padding.trim();
    let width =
        padding.parse().ok().filter(|width| padding.starts_with('0') && *width <= MAX_PADDING);
    match (name.trim(), width) {
        ("", _) => Err("a pair of braces needs an attribute's name inside".to_owned()),
        (name, Some(width)) => Ok(Part::Field { name: name.into(), width }),
        (name, None) => {
            Err(format!("write padding as `{{{name}:08}}`, with a width of at most {MAX_PADDING}"))
        }
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().try_for_each(|part| match part {
            Part::Literal(text) => f.write_str(&text.replace('{', "{{").replace('}', "}}")),
            Part::Field { name, width: 0 } => write!(f, "{{{name}}}"),
            Part::Field { name, width } => write!(f, "{{{name}:0{width}}}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_padding_and_literal_braces() {
        let template: Template = "A{{}}#{ id }#{total:08}".parse().unwrap();
        assert_eq!(template.fields().collect::<Vec<_>>(), ["id", "total"]);
        assert_eq!(template.parts[0], Part::Literal("A{}#".into()));
        assert_eq!(template.to_string(), "A{{}}#{id}#{total:08}");
    }

    #[test]
    fn malformed_templates_are_refused() {
        for text in ["", "{", "a}", "{}", "{n:8}", "{n:0999}"] {
            assert!(text.parse::<Template>().is_err(), "{text}");
        }
    }
}
