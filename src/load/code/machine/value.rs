//! Values of which parts may be unknown.

use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use super::heap::Id;
use crate::load::code::clients::Client;
use crate::load::code::syntax::{Extent, Function};
use crate::model::AttributeKind;
use crate::source::Text;

/// A value with more alternatives than this is unknown.
const MAX_ALTERNATIVES: usize = 24;
/// So is a text that is longer than this, or has more pieces.
const MAX_TEXT_BYTES: usize = 8192;
const MAX_PIECES: usize = 64;

/// Names a question that only a run of the program can answer.
pub type Choice = u64;

/// A place in one of the program's scripts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub script: usize,
    pub at: Extent,
}

#[derive(Clone, Default)]
pub enum Value {
    /// What a missing entry holds.
    #[default]
    Absent,
    Null,
    Bool(bool),
    Number(Text),
    Text(Rc<Words>),
    Object(Id),
    Function(Rc<Closure>),
    Unknown(Rc<Hole>),
    Either(Rc<Either>),
    /// An import that has not been needed yet.
    Import(Rc<Import>),
    Client(Rc<Client>),
}

pub struct Words {
    pub pieces: Vec<Piece>,
    pub site: Site,
    /// Whether the deployment gives it, so that another deployment may give another.
    pub is_setting: bool,
}

#[derive(Clone)]
pub enum Piece {
    Literal(Text),
    Hole(Rc<Hole>),
}

#[derive(Clone, Default)]
pub struct Hole {
    /// Also the choice of whether the value is true.
    pub id: Choice,
    /// The name that the code last gave it.
    pub name: Text,
    pub kind: Option<AttributeKind>,
    pub is_rising: bool,
    /// All that it can be or, for a setting, what stands in when it is not set.
    pub values: Vec<Text>,
    pub is_setting: bool,
    /// How it was reached from a module that is not read, as in `boto3.resource(dynamodb).Table`.
    pub library: Option<Text>,
    /// The call whose answer it is, or is a part of.
    pub role: Option<(usize, Role)>,
    /// The calls whose items it was worked out from.
    pub sources: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Pages,
    Response,
    Items,
    Item,
    /// `LastEvaluatedKey`.
    Marker,
}

pub struct Either {
    pub choice: Choice,
    /// The value if the answer is yes, and if it is no.
    pub sides: [Value; 2],
    alternatives: usize,
}

#[derive(Clone)]
pub struct Closure {
    pub function: Arc<Function>,
    pub script: usize,
    pub scope: Id,
    /// The class that it is a method of.
    pub home: Option<Id>,
    pub receiver: Option<Value>,
}

pub struct Import {
    pub importer: usize,
    pub module: Text,
    pub member: Option<Text>,
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(Text, Value)>,
    /// What any others come from, if they were spread from something unknown.
    pub rest: Option<Value>,
}

/// A choice that follows from another, so that asking the same twice gives the same.
pub fn derived(choice: Choice, question: impl Hash) -> Choice {
    let mut hasher = fnv::FnvHasher::default();
    (choice, question).hash(&mut hasher);
    hasher.finish()
}

impl Value {
    pub fn text(text: impl Into<Text>, site: Site) -> Self {
        Self::Text(Rc::new(Words {
            pieces: vec![Piece::Literal(text.into())],
            site,
            is_setting: false,
        }))
    }

    pub fn either(choice: Choice, yes: Self, no: Self) -> Self {
        if yes.is_same(&no) {
            return yes;
        }
        let count = |side: &Self| if let Self::Either(it) = side { it.alternatives } else { 1 };
        let alternatives = count(&yes) + count(&no);
        let either = Self::Either(Rc::new(Either { choice, sides: [yes, no], alternatives }));
        if alternatives > MAX_ALTERNATIVES { either.as_hole().into() } else { either }
    }

    /// True or false, as a choice turns out.
    pub fn answer(choice: Choice, if_yes: bool) -> Self {
        Self::either(choice, Self::Bool(if_yes), Self::Bool(!if_yes))
    }

    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::Absent | Self::Null)
    }

    pub fn literal(&self) -> Option<&Text> {
        match self {
            Self::Number(text) => Some(text),
            Self::Text(words) if let [Piece::Literal(text)] = words.pieces.as_slice() => Some(text),
            _ => None,
        }
    }

    pub fn hole(&self) -> Option<&Rc<Hole>> {
        if let Self::Unknown(hole) = self { Some(hole) } else { None }
    }

    pub fn site(&self) -> Option<Site> {
        if let Self::Text(words) = self { Some(words.site) } else { None }
    }

    /// All that the value may be, with no [`Self::Either`] among them.
    pub fn alternatives(&self) -> Vec<&Self> {
        match self {
            Self::Either(it) => it.sides.iter().flat_map(Self::alternatives).collect(),
            other => vec![other],
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Absent, Self::Absent) | (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => {
                Rc::ptr_eq(a, b) || (self.literal().is_some() && self.literal() == other.literal())
            }
            (Self::Unknown(a), Self::Unknown(b)) => a.id == b.id,
            (Self::Function(a), Self::Function(b)) => Rc::ptr_eq(a, b),
            (Self::Either(a), Self::Either(b)) => Rc::ptr_eq(a, b),
            (Self::Import(a), Self::Import(b)) => Rc::ptr_eq(a, b),
            (Self::Client(a), Self::Client(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// The unknown values that this one holds directly.
    pub fn holes(&self) -> Vec<&Rc<Hole>> {
        let mut holes = Vec::new();
        for alternative in self.alternatives() {
            match alternative {
                Self::Unknown(hole) => holes.push(hole),
                Self::Text(words) => {
                    holes.extend(words.pieces.iter().filter_map(|it| {
                        if let Piece::Hole(hole) = it { Some(hole) } else { None }
                    }))
                }
                _ => {}
            }
        }
        holes
    }

    /// One unknown value that stands for all of this one's alternatives.
    pub fn as_hole(&self) -> Hole {
        let mut present = self.alternatives();
        present.retain(|it| !it.is_nothing());
        if let [Self::Unknown(only)] = present.as_slice() {
            return Hole::clone(only);
        }
        let holes = self.holes();
        let id = if let Self::Either(it) = self {
            it.choice
        } else {
            holes.first().map_or(0, |it| it.id)
        };
        Hole {
            id: derived(id, "any"),
            name: holes.first().map(|it| it.name.clone()).unwrap_or_default(),
            values: present
                .iter()
                .map(|it| it.literal().cloned())
                .collect::<Option<_>>()
                .unwrap_or_default(),
            sources: merged(holes.iter().flat_map(|it| &it.sources)),
            ..Hole::default()
        }
    }

    /// The two values one after the other, as text.
    pub fn followed_by(&self, other: &Self, site: Site) -> Self {
        let size = |value: &Self| value.alternatives().len();
        match (self, other) {
            (Self::Either(it), _) if size(self) * size(other) <= MAX_ALTERNATIVES => {
                let [yes, no] = [true, false].map(|side| {
                    it.sides[usize::from(!side)].followed_by(&other.given(it.choice, side), site)
                });
                Self::either(it.choice, yes, no)
            }
            (_, Self::Either(it)) if size(self) == 1 => {
                let [yes, no] = it.sides.each_ref().map(|side| self.followed_by(side, site));
                Self::either(it.choice, yes, no)
            }
            _ => self.joined_to(other, site),
        }
    }

    fn joined_to(&self, other: &Self, site: Site) -> Self {
        let mut pieces: Vec<Piece> = Vec::new();
        for piece in [self, other].into_iter().flat_map(Self::pieces) {
            match (pieces.last_mut(), piece) {
                (Some(Piece::Literal(last)), Piece::Literal(next)) => {
                    *last = [last.as_str(), &next].concat().into()
                }
                (Some(Piece::Literal(last)), hole) if last.is_empty() => {
                    pieces.pop();
                    pieces.push(hole);
                }
                (Some(_), Piece::Literal(next)) if next.is_empty() => {}
                (_, piece) => pieces.push(piece),
            }
        }
        let is_long = pieces.len() > MAX_PIECES
            || pieces
                .iter()
                .any(|it| matches!(it, Piece::Literal(text) if text.len() > MAX_TEXT_BYTES));
        let is_setting =
            [self, other].iter().any(|it| matches!(it, Self::Text(words) if words.is_setting));
        match pieces.as_slice() {
            [Piece::Hole(only)] => Self::Unknown(Rc::clone(only)),
            _ if is_long => Hole {
                values: Vec::new(),
                ..Self::Text(Rc::new(Words { pieces, site, is_setting })).as_hole()
            }
            .into(),
            _ => Self::Text(Rc::new(Words { pieces, site, is_setting })),
        }
    }

    pub fn pieces(&self) -> Vec<Piece> {
        match self {
            Self::Text(words) => words.pieces.clone(),
            Self::Number(text) => vec![Piece::Literal(text.clone())],
            Self::Unknown(hole) => vec![Piece::Hole(Rc::clone(hole))],
            other => vec![Piece::Hole(Rc::new(other.as_hole()))],
        }
    }

    /// The value once a choice is made.
    pub fn given(&self, choice: Choice, answer: bool) -> Self {
        self.given_all(&[(choice, answer)])
    }

    pub fn given_all(&self, answers: &[(Choice, bool)]) -> Self {
        self.decided(answers).unwrap_or_else(|| self.clone())
    }

    /// `None` if none of the answers bears on the value.
    fn decided(&self, answers: &[(Choice, bool)]) -> Option<Self> {
        let Self::Either(it) = self else { return None };
        if let Some((_, answer)) = answers.iter().find(|(choice, _)| *choice == it.choice) {
            return Some(it.sides[usize::from(!answer)].given_all(answers));
        }
        let [yes, no] = it.sides.each_ref().map(|side| side.decided(answers));
        let side = |new: Option<Self>, at: usize| new.unwrap_or_else(|| it.sides[at].clone());
        (yes.is_some() || no.is_some()).then(|| Self::either(it.choice, side(yes, 0), side(no, 1)))
    }
}

impl From<Hole> for Value {
    fn from(hole: Hole) -> Self {
        Self::Unknown(Rc::new(hole))
    }
}

impl From<Client> for Value {
    fn from(client: Client) -> Self {
        Self::Client(Rc::new(client))
    }
}

impl Hole {
    /// A part of this value, or something that is worked out from it.
    pub fn part(&self, name: &str) -> Self {
        Self {
            id: derived(self.id, name),
            name: name.into(),
            sources: self.sources.clone(),
            ..Self::default()
        }
    }
}

/// Calls in order, each once.
pub fn merged<'a>(sources: impl IntoIterator<Item = &'a usize>) -> Vec<usize> {
    let mut merged: Vec<_> = sources.into_iter().copied().collect();
    merged.sort_unstable();
    merged.dedup();
    merged
}

impl Arguments {
    pub fn of(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    pub fn nth(&self, position: usize) -> Value {
        self.positional.get(position).cloned().unwrap_or_default()
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value)).chain(&self.rest)
    }
}
