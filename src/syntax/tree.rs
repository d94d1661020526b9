//! The tree that every front end lowers to. What it has no form for is [`ExprKind::Unknown`].

use std::sync::Arc;

use crate::source::Text;

/// The name under which a class holds what runs when it is instantiated.
pub const CONSTRUCTOR: &str = "constructor";
/// The variable through which a method reaches what its class inherits.
pub const SUPER: &str = "super";
/// The member of [`SUPER`] through which a constructor calls another of its own class.
pub const OTHER_CONSTRUCTOR: &str = "(this)";
pub const THIS: &str = "this";

/// A range of bytes in a module's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Extent {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub at: Extent,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Something that is worked out from these, in a way that is not followed.
    Unknown(Vec<Expr>),
    Undefined,
    Null,
    Bool(bool),
    Number(Number),
    Text(Text),
    /// The parts as text, one after another.
    Template(Vec<Expr>),
    Name(Text),
    /// A method that is called by its name alone, where methods and variables do not share names.
    Method(Text),
    /// A qualified name from outside the project, which no variable can hide.
    Outside(Text),
    /// A value that the program's environment gives.
    Setting(Text),
    Module(Text),
    Object(Vec<Member>),
    Enum(Vec<Member>),
    List(Vec<Member>),
    /// A value of a type, with some of its parts. For a struct, a key that is a name is a field's.
    Composite(Type, Vec<Member>),
    /// The list of all that some statements yield.
    Collect(Vec<Stmt>),
    Yield(Box<Member>),
    Access(Box<Access>),
    Call(Box<Expr>, Vec<Member>),
    Function(Arc<Function>),
    Class(Arc<Class>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    Assign(Box<Target>, Box<Expr>),
    Delete(Box<Access>),
    /// Evaluates all, and gives the one at a position.
    Sequence(Vec<Expr>, usize),
    /// A value with the type that the code says it has.
    Typed(Box<Expr>, Type),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub value: f64,
    /// Whether it has a floating-point type, in a language that also has integers.
    pub is_float: bool,
}

#[derive(Clone, Debug)]
pub struct Access {
    pub object: Expr,
    pub key: Expr,
    pub lookup: Lookup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// A missing key gives nothing.
    Plain,
    /// A missing object gives nothing too.
    Optional,
    /// A missing key is an exception.
    Required,
}

/// A part of an object, a list or a call's arguments.
#[derive(Clone, Debug)]
pub enum Member {
    Plain(Expr),
    Keyed(Expr, Expr),
    /// The elements of a list.
    Spread(Expr),
    /// The entries of an object.
    Merged(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    Negate,
    Invert,
    /// The name of a value's type.
    TypeOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    And,
    Or,
    /// The left side, unless it is null or undefined.
    Coalesce,
    Equal,
    /// Equality that takes null for undefined, and may convert types.
    LooselyEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    BitAnd,
    BitOr,
}

#[derive(Clone, Debug)]
pub enum Type {
    Text,
    Number,
    Bool,
    /// One of some texts.
    OneOf(Vec<Text>),
    /// A class, an interface or an enum, of the project or from outside it.
    Named(Arc<Expr>),
    /// With the type of its elements, if that says anything.
    List(Option<Arc<Type>>),
    Map,
    /// A pointer or a boxed value, which starts as null.
    Optional(Arc<Type>),
}

/// What a value is assigned to.
#[derive(Clone, Debug)]
pub enum Target {
    Name(Text, Reach),
    Access(Access),
    /// Takes an object apart, perhaps with a target for the entries that are left.
    Entries(Vec<(Expr, Target)>, Option<Box<Target>>),
    /// Takes a list apart, perhaps with a target for the elements that are left.
    Elements(Vec<Target>, Option<Box<Target>>),
    Default(Box<Target>, Expr),
    Nothing,
}

/// Which variable of a name an assignment means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Block,
    Function,
    Existing,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Expr(Expr),
    /// Binds a name to a module, or to one of its members.
    Import {
        name: Text,
        module: Text,
        member: Option<Text>,
    },
    ImportAll(Text),
    /// Binds a name to a value that is worked out, once and for all, when it is first used.
    Lazy(Text, Arc<Expr>),
    Return(Expr),
    Throw(Expr),
    /// Leaves the block with a label or, with none, the innermost loop.
    Break(Option<Text>),
    Continue,
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Each(Box<Target>, Expr, Vec<Stmt>),
    Loop(Box<Loop>),
    Labelled(Text, Vec<Stmt>),
    Try(Box<Try>),
    /// Has variables of its own.
    Block(Vec<Stmt>),
}

#[derive(Clone, Debug)]
pub struct Loop {
    /// `None` if the loop can only be left from inside.
    pub test: Option<Expr>,
    pub tests_first: bool,
    pub body: Vec<Stmt>,
    pub update: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Try {
    pub body: Vec<Stmt>,
    pub handler: Option<Vec<Stmt>>,
    /// Runs after a body that did not throw.
    pub otherwise: Vec<Stmt>,
    pub finally: Vec<Stmt>,
}

#[derive(Debug, Default)]
pub struct Function {
    pub name: Text,
    pub at: Extent,
    pub kind: FunctionKind,
    /// The name by which the body knows the object that it is called on.
    pub receiver: Option<Text>,
    pub parameters: Vec<Parameter>,
    /// How many of the last parameters can be given only by name.
    pub named_only: usize,
    pub rest: Option<Target>,
    pub named_rest: Option<Target>,
    /// Java's annotations, or decorators that may supply arguments of their own.
    pub annotations: Vec<Expr>,
    pub is_generator: bool,
    pub result: Option<Type>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FunctionKind {
    #[default]
    Plain,
    Getter,
    /// Its receiver is the class, and not an instance.
    OfClass,
}

#[derive(Debug)]
pub struct Parameter {
    pub target: Target,
    pub default: Option<Expr>,
    pub declared: Option<Type>,
}

#[derive(Debug, Default)]
pub struct Class {
    pub name: Text,
    pub bases: Vec<Expr>,
    /// The names of the interfaces and base classes that it says it stands in for.
    pub implements: Vec<Text>,
    /// Whether it is an interface, or has methods that others must supply.
    pub is_abstract: bool,
    /// Methods, and values that belong to the class.
    pub members: Vec<(Text, Expr)>,
    /// What each instance has, in order.
    pub fields: Vec<Field>,
    /// Methods and constructors, of which several may have one name.
    pub methods: Vec<Arc<Function>>,
    /// The methods that have no body.
    pub signatures: Vec<Function>,
    /// Declares its static fields and inner classes, and runs its static blocks.
    pub statics: Vec<Stmt>,
    /// Which of those are an enum's constants.
    pub constants: Vec<Text>,
    pub annotations: Vec<Expr>,
    /// The type that it is another name for, with methods of its own.
    pub underlying: Option<Type>,
}

#[derive(Debug, Default)]
pub struct Field {
    pub name: Text,
    pub declared: Option<Type>,
    pub value: Option<Expr>,
    pub annotations: Vec<Expr>,
    /// A Go field's tag.
    pub tag: Text,
    /// Whether its own fields and methods are also those of its holder.
    pub is_embedded: bool,
    pub is_final: bool,
}

impl Extent {
    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self { value, is_float: false }
    }
}

impl Expr {
    pub fn new(at: Extent, kind: ExprKind) -> Self {
        Self { at, kind }
    }

    pub fn text(at: Extent, text: impl Into<Text>) -> Self {
        Self::new(at, ExprKind::Text(text.into()))
    }

    pub fn number(at: Extent, value: f64) -> Self {
        Self::new(at, ExprKind::Number(value.into()))
    }

    pub fn name(at: Extent, name: impl Into<Text>) -> Self {
        Self::new(at, ExprKind::Name(name.into()))
    }

    pub fn unknown(at: Extent) -> Self {
        Self::new(at, ExprKind::Unknown(Vec::new()))
    }

    /// A call of something from outside the project.
    pub fn outside_call(at: Extent, name: &str, arguments: Vec<Self>) -> Self {
        Self::new(at, ExprKind::Outside(name.into())).called_with(arguments)
    }

    pub fn called_with(self, arguments: Vec<Self>) -> Self {
        let arguments = arguments.into_iter().map(Member::Plain).collect();
        Self::new(self.at, ExprKind::Call(Box::new(self), arguments))
    }

    pub fn member(self, name: &str) -> Self {
        let at = self.at;
        Self::new(at, ExprKind::access(self, Self::text(at, name), Lookup::Plain))
    }

    pub fn negated(self) -> Self {
        Self::new(self.at, ExprKind::Unary(Unary::Not, Box::new(self)))
    }

    pub fn typed(self, declared: Option<Type>) -> Self {
        match (declared, &self.kind) {
            (None, _) | (_, ExprKind::Function(_) | ExprKind::Object(_)) => self,
            (Some(declared), _) => Self::new(self.at, ExprKind::Typed(Box::new(self), declared)),
        }
    }

    pub fn assigned_to(self, target: Target) -> Stmt {
        Stmt::Expr(Self::new(self.at, ExprKind::assign(target, self)))
    }

    /// Joins operands in halves, so that a long chain does not nest deeply.
    pub fn chain(operator: Binary, mut operands: Vec<Self>) -> Option<Self> {
        if operands.len() < 2 {
            return operands.pop();
        }
        let right = Self::chain(operator, operands.split_off(operands.len() / 2))?;
        let left = Self::chain(operator, operands)?;
        let at = Extent { start: left.at.start, end: right.at.end };
        Some(Self::new(at, ExprKind::binary(operator, left, right)))
    }

    /// The variable or the member that an expression ends with.
    pub fn last_name(&self) -> Option<&Text> {
        match &self.kind {
            ExprKind::Name(name) | ExprKind::Method(name) => Some(name),
            ExprKind::Access(access) if let ExprKind::Text(name) = &access.key.kind => Some(name),
            _ => None,
        }
    }

    /// Gives a name to a function that has none.
    pub fn name_function(&mut self, name: &Text) {
        if let ExprKind::Function(function) = &mut self.kind
            && let Some(function) = Arc::get_mut(function).filter(|it| it.name.is_empty())
        {
            function.name = name.clone();
        }
    }
}

impl ExprKind {
    pub fn access(object: Expr, key: Expr, lookup: Lookup) -> Self {
        Self::Access(Box::new(Access { object, key, lookup }))
    }

    pub fn binary(operator: Binary, left: Expr, right: Expr) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }

    /// A function that has no name takes that of what it is assigned to.
    pub fn assign(target: Target, mut value: Expr) -> Self {
        if let Target::Name(name, _)
        | Target::Access(Access { key: Expr { kind: Self::Text(name), .. }, .. }) = &target
        {
            value.name_function(name);
        }
        Self::Assign(Box::new(target), Box::new(value))
    }
}

impl Target {
    /// The target that an expression names, if it is a member of something.
    pub fn member(expression: Expr) -> Self {
        if let ExprKind::Access(access) = expression.kind {
            Self::Access(*access)
        } else {
            Self::Nothing
        }
    }

    pub fn name(&self) -> Option<&Text> {
        if let Self::Name(name, _) = self { Some(name) } else { None }
    }

    pub fn or_default(self, default: Option<Expr>) -> Self {
        match default {
            Some(default) => Self::Default(Box::new(self), default),
            None => self,
        }
    }
}
