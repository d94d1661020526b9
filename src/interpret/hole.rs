//! A value that only a real run would know, with all that is known about it.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use super::heap::ObjectId;
use super::{Condition, Shared, Source, Value};
use crate::source::Text;

/// A part that lies deeper than this in an unknown value is only known to come from it.
const MAX_DEPTH: usize = 12;
const MAX_QUALIFIED_BYTES: usize = 200;

#[derive(Clone, Default)]
pub struct Hole {
    /// Equal for the same value, so that asking about it twice gives one answer.
    pub id: u64,
    /// What the code calls it.
    pub name: Text,
    pub facts: Facts,
    pub(super) origin: Origin,
    /// What it is a part of.
    pub(super) parent: Option<(Rc<Hole>, Selector)>,
    /// The inputs and the parts of results that it was worked out from.
    pub(super) inputs: Shared<Rc<Hole>>,
    /// Functions that outside code was given to make it, and so may run when it is called.
    pub(super) holds: Shared<Value>,
    /// The interface that says what its members are.
    pub(super) interface: Option<ObjectId>,
    /// Whether it is declared to be a list, so that `interface` and `renaming` are its elements'.
    pub(super) is_list: bool,
    /// The simple name of the class from outside the project that it is declared to be of.
    pub(super) class_name: Option<Rc<Text>>,
    /// The names that its members have in the value that it was decoded from, and that it is held as.
    pub(super) renaming: Option<Rc<[super::Renaming]>>,
    /// The id of the value that it lies a known amount above, and that amount.
    pub(super) above: Option<(u64, f64)>,
    /// When it counts as true, if that is known.
    pub(super) truth: Option<Condition>,
    /// A bit for each kind of use that the trace has of it already.
    pub(super) noted: Cell<u8>,
}

#[derive(Clone, Default)]
pub(super) enum Origin {
    /// Worked out in a way that is not followed.
    #[default]
    Computed,
    /// Given by whoever calls the entry point, who may give anything.
    Input,
    Setting {
        name: Text,
        fallback: Option<Text>,
    },
    /// The result of the event at this position.
    Result(usize),
    /// Reached from outside the project by a qualified name, as in `package.connect().Table`.
    Outside(Text),
    /// A member of a value that the interpreter does know, which may be one of its methods.
    MemberOf(Box<Value>),
}

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    Member(Text),
    /// From the end, if it is negative.
    Position(i64),
    /// Each element in turn, or any one member.
    Any,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub kind: Kind,
    /// Whether the kind is only what an annotation says.
    pub is_declared: bool,
    pub meaning: Meaning,
    /// All that it can be, if that is known.
    pub values: Arc<[Text]>,
    /// The width to which it is padded with zeros.
    pub width: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    Any,
    Text,
    Number,
    /// A number of a floating-point type, in a language that also has integers.
    Float,
    Bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Meaning {
    #[default]
    Plain,
    RandomId,
    RisingId,
    /// A moment, as an object or as ISO 8601 text, with how many seconds it lies after the present.
    Instant {
        offset: Option<f64>,
    },
    /// A moment as a count since 1970.
    Clock {
        ticks_per_second: f64,
        offset: Option<f64>,
    },
    /// A day, with how many seconds after the present it was taken.
    Day {
        offset: Option<f64>,
    },
}

/// An id that follows from another, so that working out the same twice gives the same.
pub(super) fn derived(id: u64, step: impl Hash) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    (id, step).hash(&mut hasher);
    hasher.finish()
}

impl Facts {
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn meaning(kind: Kind, meaning: Meaning) -> Self {
        Self { kind, meaning, ..Self::default() }
    }

    /// The kind, where the code itself made a value of it.
    pub fn sure_kind(&self) -> Kind {
        if self.is_declared { Kind::Any } else { self.kind }
    }
}

impl Hole {
    pub(super) fn outside(qualified: &str) -> Self {
        let qualified = qualified.strip_prefix("node:").unwrap_or(qualified);
        let name = qualified.rsplit(['.', '/']).next().unwrap_or(qualified).into();
        Self {
            id: derived(0, qualified),
            name,
            origin: Origin::Outside(qualified.into()),
            ..Self::default()
        }
    }

    /// How it was reached from outside the project, if it was.
    pub fn qualified(&self) -> Option<&str> {
        if let Origin::Outside(name) = &self.origin { Some(name) } else { None }
    }

    pub fn is_setting(&self) -> bool {
        matches!(self.origin, Origin::Setting { .. })
    }

    /// Whether it is one element of an unknown list.
    pub(super) fn is_element(&self) -> bool {
        matches!(self.parent, Some((_, Selector::Any | Selector::Position(_))))
    }

    /// The value that it is a member of, and its name there.
    pub fn holder(&self) -> Option<(&Rc<Self>, &Text)> {
        let (holder, Selector::Member(name)) = self.parent.as_ref()? else { return None };
        Some((holder, name))
    }

    /// The outermost value that it is a part of, or else itself.
    pub fn whole(self: &Rc<Self>) -> Rc<Self> {
        let wholes = std::iter::successors(Some(self), |it| Some(&it.parent.as_ref()?.0));
        Rc::clone(wholes.last().unwrap_or(self))
    }

    pub fn is_input(&self) -> bool {
        matches!(self.origin, Origin::Input)
    }

    pub fn is_result(&self) -> bool {
        matches!(self.origin, Origin::Result(_))
    }

    /// The origin of what is reached from this by one more step of a qualified name.
    pub(super) fn qualified_with(&self, step: [&str; 2]) -> Origin {
        match self.qualified().filter(|it| it.len() < MAX_QUALIFIED_BYTES) {
            Some(name) => Origin::Outside([name, step[0], step[1]].concat().into()),
            None => Origin::Computed,
        }
    }

    pub(super) fn part(self: &Rc<Self>, selector: Selector, id: u64) -> Self {
        let name =
            if let Selector::Member(name) = &selector { name.clone() } else { Text::default() };
        let mut part = Self { id, name, holds: self.holds.clone(), ..Self::default() };
        if self.is_list && !matches!(selector, Selector::Member(_)) {
            (part.interface, part.renaming) = (self.interface, self.renaming.clone());
        }
        if self.lineage().count() >= MAX_DEPTH {
            return Self { inputs: self.shared_bases(), ..part };
        }
        let origin = match (&self.origin, &selector) {
            (Origin::Input | Origin::Result(_), _) => self.origin.clone(),
            (_, Selector::Member(name)) => self.qualified_with([".", name]),
            _ => Origin::Computed,
        };
        Self {
            origin,
            inputs: self.inputs.clone(),
            parent: Some((Rc::clone(self), selector)),
            ..part
        }
    }

    /// This value, and then each that it is a part of.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |it| it.parent.as_ref().map(|(parent, _)| &**parent))
    }

    /// The inputs and the parts of results that it is, or comes from.
    pub(super) fn bases(self: &Rc<Self>) -> &[Rc<Self>] {
        if matches!(self.origin, Origin::Input | Origin::Result(_)) {
            std::slice::from_ref(self)
        } else {
            &self.inputs
        }
    }

    pub(super) fn shared_bases(self: &Rc<Self>) -> Shared<Rc<Self>> {
        if !matches!(self.origin, Origin::Input | Origin::Result(_)) {
            self.inputs.clone()
        } else {
            self.bases().to_vec().into()
        }
    }

    /// Which part of which result it is, if it is one.
    pub(super) fn source(&self) -> Option<Source> {
        let Origin::Result(event) = self.origin else { return None };
        let mut path: Vec<_> =
            self.lineage().filter_map(|it| Some(it.parent.as_ref()?.1.clone())).collect();
        path.reverse();
        Some(Source { event, path })
    }

    pub(super) fn is_related_to(&self, other: &Self) -> bool {
        self.lineage().any(|it| it.id == other.id) || other.lineage().any(|it| it.id == self.id)
    }
}

impl Value {
    /// How far it lies above another unknown number, as `i + 25` does above `i`.
    pub(super) fn distance_from(&self, start: &Self) -> Option<f64> {
        let (id, distance) = self.as_hole()?.above?;
        (start.as_hole()?.id == id).then_some(distance)
    }
}
