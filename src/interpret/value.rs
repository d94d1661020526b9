//! Values of which parts may be unknown.

use std::rc::Rc;
use std::sync::Arc;

use super::heap::ObjectId;
use super::{Condition, Hole, Native};
use crate::source::{Partial, Piece, Text};
use crate::syntax::{Extent, Function, ModuleId, Number};

/// A place in one of the program's modules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    pub module: ModuleId,
    pub at: Extent,
}

#[derive(Clone, Default)]
pub enum Value {
    /// What an object holds for an entry on the paths where it has none. No expression gives it.
    Absent,
    #[default]
    Undefined,
    Null,
    Bool(bool),
    Number(Number),
    Text(Text, Site),
    /// Text in which each hole is a [`Self::Unknown`], or a [`Self::Either`] of texts.
    Template(Rc<Template>),
    Object(ObjectId),
    Function(Rc<Closure>),
    Unknown(Rc<Hole>),
    Either(Rc<Either>),
    /// An import that has not been needed yet.
    Import(Rc<Import>),
    Native(Rc<dyn Native>),
}

pub struct Template {
    pub text: Partial<Value>,
    pub site: Site,
    weight: usize,
}

pub struct Either {
    pub test: Condition,
    pub yes: Value,
    pub no: Value,
    weight: usize,
}

#[derive(Clone)]
pub struct Closure {
    pub function: Arc<Function>,
    pub module: ModuleId,
    pub scope: ObjectId,
    /// The class that it is a method of.
    pub class: Option<ObjectId>,
    pub receiver: Option<Value>,
}

pub struct Import {
    pub importer: ModuleId,
    pub module: Text,
    pub member: Option<Text>,
    /// What it stands for instead, if it is a variable of the importer's own.
    pub lazy: Option<super::lazy::Lazy>,
}

impl Site {
    pub fn contains(self, other: Self) -> bool {
        self.module == other.module && self.at.contains(other.at)
    }
}

impl Closure {
    pub fn site(&self) -> Site {
        Site { module: self.module, at: self.function.at }
    }
}

impl Value {
    /// Text that the code does not spell out anywhere.
    pub fn text(text: impl Into<Text>) -> Self {
        Self::Text(text.into(), Site::default())
    }

    pub fn number(value: f64) -> Self {
        Self::Number(value.into())
    }

    pub fn native(native: impl Native) -> Self {
        Self::Native(Rc::new(native))
    }

    pub(super) fn template(text: Partial<Self>, site: Site) -> Self {
        if let Some(literal) = text.as_literal() {
            return Self::Text(literal.into(), site);
        }
        let weigh = |piece: &Piece<Self>| match piece {
            Piece::Literal(text) => 1 + text.len() / 64,
            Piece::Hole(value) => value.weight(),
        };
        let weight = 1 + text.pieces().iter().map(weigh).sum::<usize>();
        Self::Template(Rc::new(Template { text, site, weight }))
    }

    pub fn either(test: Condition, yes: Self, no: Self) -> Self {
        match test.known() {
            Some(false) => no,
            None if !yes.is_same(&no) => {
                let weight = yes.weight().saturating_add(no.weight());
                Self::Either(Rc::new(Either { test, yes, no, weight }))
            }
            _ => yes,
        }
    }

    /// About how much work it is to go through all of it.
    pub fn weight(&self) -> usize {
        match self {
            Self::Template(it) => it.weight,
            Self::Either(it) => it.weight,
            Self::Text(text, _) => 1 + text.len() / 64,
            Self::Native(it) => it.weight(),
            _ => 1,
        }
    }

    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::Absent | Self::Undefined | Self::Null)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text, _) = self { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number.value) } else { None }
    }

    pub fn as_hole(&self) -> Option<&Rc<Hole>> {
        if let Self::Unknown(hole) = self { Some(hole) } else { None }
    }

    pub fn as_native<T: Native>(&self) -> Option<&T> {
        if let Self::Native(native) = self {
            (&**native as &dyn std::any::Any).downcast_ref()
        } else {
            None
        }
    }

    /// The name under which an object would hold it as a key.
    pub fn as_key(&self) -> Option<Text> {
        match self {
            Self::Text(text, _) => Some(text.clone()),
            Self::Number(number) => Some(smol_str::format_smolstr!("{}", number.value)),
            Self::Bool(flag) => Some(smol_str::format_smolstr!("{flag}")),
            _ => None,
        }
    }

    /// Where it was written, if it says.
    pub fn site(&self) -> Option<Site> {
        match self {
            Self::Text(_, site) => Some(*site),
            Self::Template(it) => Some(it.site),
            _ => None,
        }
        .filter(|it| it.at.end > 0)
    }

    /// All that it may be on any path, with no [`Self::Either`] among them.
    pub fn leaves(&self) -> impl Iterator<Item = &Self> {
        let (mut next, mut pending) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            let mut value = next.take().or_else(|| pending.pop())?;
            while let Self::Either(it) = value {
                pending.push(&it.no);
                value = &it.yes;
            }
            Some(value)
        })
    }

    pub(super) fn map_leaves(&self, change: &mut dyn FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Either(it) => {
                Self::either(it.test, it.yes.map_leaves(change), it.no.map_leaves(change))
            }
            leaf => change(leaf),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Absent, Self::Absent)
            | (Self::Undefined, Self::Undefined)
            | (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a, _), Self::Text(b, _)) => a == b,
            (Self::Object(a), Self::Object(b)) => a == b,
            (Self::Unknown(a), Self::Unknown(b)) => a.id == b.id,
            (Self::Template(a), Self::Template(b)) => {
                let is_same = |pair: (&Piece<Self>, &Piece<Self>)| match pair {
                    (Piece::Literal(a), Piece::Literal(b)) => a == b,
                    (Piece::Hole(a), Piece::Hole(b)) => a.is_same(b),
                    _ => false,
                };
                a.weight == b.weight && a.text.pieces().iter().zip(b.text.pieces()).all(is_same)
            }
            (Self::Function(a), Self::Function(b)) => Rc::ptr_eq(a, b),
            (Self::Either(a), Self::Either(b)) => Rc::ptr_eq(a, b),
            (Self::Import(a), Self::Import(b)) => Rc::ptr_eq(a, b),
            (Self::Native(a), Self::Native(b)) => Rc::ptr_eq(a, b) || a.is_same(other),
            _ => false,
        }
    }
}

impl From<Hole> for Value {
    fn from(hole: Hole) -> Self {
        Self::Unknown(Rc::new(hole))
    }
}

impl From<Condition> for Value {
    fn from(holds: Condition) -> Self {
        Self::either(holds, Self::Bool(true), Self::Bool(false))
    }
}
