//! The one small language that every front end is lowered to. It keeps only what can bear on a
//! request; the rest becomes [`Form::Opaque`].

use std::sync::Arc;

use crate::source::Text;

/// What lies deeper than this in a file is left out.
pub(super) const MAX_NESTING: usize = 100;
/// The name under which a class holds what runs when it is instantiated.
pub(super) const CONSTRUCTOR: &str = "constructor";

/// A range of bytes in a script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Extent {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Expr {
    pub at: Extent,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    /// Something that is worked out from these, in a way that is not followed.
    Opaque(Vec<Expr>),
    Null,
    Bool(bool),
    Number(Text),
    Text(Text),
    Template(Vec<Expr>),
    Name(Text),
    /// A value that the deployment fills in.
    Setting(Text),
    Module(Text),
    Object(Vec<Member>),
    Enum(Vec<Member>),
    List(Vec<Member>),
    /// The list of all that some statements yield.
    Collect(Vec<Stmt>),
    Yield(Box<Expr>),
    /// An object and a key. Where `must_exist`, a missing key is an exception.
    Access {
        parts: Box<[Expr; 2]>,
        must_exist: bool,
    },
    Call(Box<Expr>, Vec<Member>),
    Function(Arc<Function>),
    Class(Arc<Class>),
    Binary(Operator, Box<[Expr; 2]>),
    Not(Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    Assign(Box<Target>, Box<Expr>),
    Delete(Box<[Expr; 2]>),
    /// A request that a service makes as it is written.
    Declared(Service, Box<Expr>),
}

#[derive(Clone, Debug)]
pub(super) enum Service {
    AppSync,
    /// With the action, and whether the state machine looks at what is left to read or to write.
    StepFunctions {
        action: Text,
        continues: bool,
    },
}

/// A part of an object, a list or a call's arguments.
#[derive(Clone, Debug)]
pub(super) enum Member {
    Plain(Expr),
    Keyed(Expr, Expr),
    /// The elements of a list.
    Spread(Expr),
    /// The entries of an object.
    Merged(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    And,
    Or,
    /// The left side, unless it is null.
    Coalesce,
    Equal,
    In,
    BitAnd,
    BitOr,
    Percent,
}

/// What a value is assigned to.
#[derive(Clone, Debug)]
pub(super) enum Target {
    Name(Text, Reach),
    Access(Expr, Expr),
    /// Takes a value apart by keys or positions, perhaps with a target for the rest.
    Parts(Vec<(Expr, Target)>, Option<Box<Target>>),
    Default(Box<Target>, Expr),
    Nothing,
}

/// Which variable of a name an assignment means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Block,
    Function,
    Existing,
}

#[derive(Clone, Debug)]
pub(super) enum Stmt {
    Expr(Expr),
    /// Binds a name to a module, or to one of its members.
    Import {
        name: Text,
        module: Text,
        member: Option<Text>,
    },
    ImportAll(Text),
    Return(Expr),
    Throw,
    Break,
    Continue,
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Each(Target, Expr, Vec<Stmt>),
    Repeat(Vec<Stmt>),
    /// The test of the enclosing [`Self::Repeat`].
    While(Expr),
    /// A body, and what runs if it fails.
    Try(Vec<Stmt>, Vec<Stmt>),
    Block(Vec<Stmt>),
}

#[derive(Debug, Default)]
pub(super) struct Function {
    pub name: Text,
    pub at: Extent,
    /// The name by which the body knows the object that it is called on.
    pub receiver: Option<Text>,
    pub parameters: Vec<Parameter>,
    pub rest: Option<Target>,
    pub named_rest: Option<Target>,
    pub body: Vec<Stmt>,
    pub is_getter: bool,
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub target: Target,
    /// A class, an enum or a list of the texts that it may be.
    pub annotation: Option<Expr>,
}

#[derive(Debug, Default)]
pub(super) struct Class {
    pub base: Option<Expr>,
    /// Methods, and values that belong to the class.
    pub members: Vec<(Text, Expr)>,
    /// What each instance starts with, in order.
    pub fields: Vec<(Text, Option<Expr>)>,
}

impl Expr {
    pub fn new(at: Extent, form: Form) -> Self {
        Self { at, form }
    }

    pub fn text(at: Extent, text: impl Into<Text>) -> Self {
        Self::new(at, Form::Text(text.into()))
    }

    pub fn name(at: Extent, name: impl Into<Text>) -> Self {
        Self::new(at, Form::Name(name.into()))
    }

    pub fn unknown(at: Extent) -> Self {
        Self::new(at, Form::Opaque(Vec::new()))
    }

    pub fn position(at: Extent, position: usize) -> Self {
        Self::new(at, Form::Number(smol_str::format_smolstr!("{position}")))
    }

    pub fn assigned_to(self, target: Target) -> Stmt {
        Stmt::Expr(Self::new(self.at, Form::assign(target, self)))
    }

    /// The result of calling one of this value's methods.
    pub fn method(self, name: &str, arguments: Vec<Expr>) -> Self {
        let at = self.at;
        let callee = Self::new(at, Form::access(self, Self::text(at, name)));
        Self::new(
            at,
            Form::Call(Box::new(callee), arguments.into_iter().map(Member::Plain).collect()),
        )
    }
}

impl Form {
    pub fn access(object: Expr, key: Expr) -> Self {
        Self::Access { parts: Box::new([object, key]), must_exist: false }
    }

    pub fn binary(operator: Operator, left: Expr, right: Expr) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }

    /// A function that has no name takes that of what it is assigned to.
    pub fn assign(target: Target, mut value: Expr) -> Self {
        if let Target::Name(name, _) | Target::Access(_, Expr { form: Self::Text(name), .. }) =
            &target
        {
            value.name_function(name);
        }
        Self::Assign(Box::new(target), Box::new(value))
    }
}

impl Expr {
    pub fn name_function(&mut self, name: &Text) {
        if let Form::Function(function) = &mut self.form
            && let Some(function) = Arc::get_mut(function).filter(|it| it.name.is_empty())
        {
            function.name = name.clone();
        }
    }
}

impl Target {
    pub fn name(&self) -> Option<&Text> {
        match self {
            Self::Name(name, _) => Some(name),
            Self::Default(inner, _) => inner.name(),
            _ => None,
        }
    }

    pub fn or_default(self, default: Option<Expr>) -> Self {
        match default {
            Some(default) => Self::Default(Box::new(self), default),
            None => self,
        }
    }
}

/// Counts how deep a front end is, and notes whether it left anything out.
#[derive(Default)]
pub(super) struct Depth {
    level: std::cell::Cell<usize>,
    is_cut: std::cell::Cell<bool>,
}

impl Depth {
    pub fn within<T>(&self, lower: impl FnOnce() -> T) -> Option<T> {
        if self.level.get() >= MAX_NESTING {
            self.is_cut.set(true);
            return None;
        }
        self.level.set(self.level.get() + 1);
        let lowered = lower();
        self.level.set(self.level.get() - 1);
        Some(lowered)
    }

    pub fn finish(&self, body: Vec<Stmt>) -> Lowered {
        Lowered { body, is_whole: !self.is_cut.get() }
    }
}

#[derive(Default)]
pub(super) struct Lowered {
    pub body: Vec<Stmt>,
    /// If not, the text does not parse or is nested too deeply.
    pub is_whole: bool,
}
