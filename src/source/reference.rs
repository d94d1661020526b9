//! What a stack's values refer to, where only deploying it gives the text.

use std::fmt;

use super::{Partial, Piece, Stack, Text};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// A resource, or one of its attributes. Linking makes a `Table` of it if it is one.
    Resource {
        stack: Stack,
        id: Text,
        attribute: Option<Text>,
    },
    Table {
        stack: Stack,
        id: Text,
        attribute: TableAttribute,
    },
    /// What a deployment is given: a parameter, a variable, an option or the Region.
    Input(Text),
    /// An output of a nested stack.
    Output {
        stack: Stack,
        name: Text,
    },
    /// Another stack's export, by name.
    Import(Partial<Reference>),
    /// A Systems Manager parameter, by name.
    Stored(Partial<Reference>),
    /// The resource's name that is cut out of an ARN.
    NameInArn(Partial<Reference>),
    /// One of several values, by a condition. The empty text stands for no value.
    OneOf(Vec<Partial<Reference>>),
    /// Anything else, as it was written.
    Opaque(Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TableAttribute {
    Name,
    Arn,
    StreamArn,
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource { id, attribute: Some(attribute), .. } => write!(f, "{id}.{attribute}"),
            Self::Resource { id, .. } | Self::Table { id, attribute: TableAttribute::Name, .. } => {
                f.write_str(id)
            }
            Self::Table { id, attribute, .. } => write!(f, "{id}.{attribute:?}"),
            Self::Input(text) | Self::Opaque(text) => f.write_str(text),
            Self::Output { stack, name } => f.write_str(&stack.address(name)),
            Self::Import(name) => write!(f, "import {name}"),
            Self::Stored(name) => write!(f, "ssm {name}"),
            Self::NameInArn(arn) => write!(f, "name in {arn}"),
            Self::OneOf(values) => {
                f.write_str(&values.iter().map(Partial::to_string).collect::<Vec<_>>().join(" or "))
            }
        }
    }
}

impl Partial<Reference> {
    /// About how many bytes a copy takes.
    pub fn size(&self) -> usize {
        let size = |piece: &Piece<Reference>| match piece {
            Piece::Literal(text) => text.len(),
            Piece::Hole(hole) => {
                size_of::<Reference>()
                    + match hole {
                        Reference::Import(text)
                        | Reference::Stored(text)
                        | Reference::NameInArn(text) => text.size(),
                        Reference::OneOf(values) => values.iter().map(Self::size).sum(),
                        Reference::Opaque(text) => text.len(),
                        _ => 0,
                    }
            }
        };
        self.pieces().iter().map(size).sum()
    }

    /// Text in which each `${...}` is for some other tool to fill in.
    pub fn with_placeholders(text: &str) -> Self {
        Partial::scan(text).fill(|it| Self::hole(Reference::Opaque(it.trim().into())))
    }
}
