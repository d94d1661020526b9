//! The syntax tree that both the native and the JSON form are read into.

use hcl_edit::expr::{BinaryOperator, UnaryOperator};

use crate::source::{Kind, Located, Span, Text};

#[derive(Clone, Debug, Default)]
pub(super) struct Body {
    pub attributes: Vec<(Located<Text>, Expr)>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    pub kind: Located<Text>,
    pub labels: Vec<Located<Text>>,
    pub body: Body,
    /// The whole block.
    pub extent: Span,
}

#[derive(Clone, Debug)]
pub(super) struct Expr {
    pub span: Span,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    Literal(Kind),
    List(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// The pieces of a string.
    Template(Vec<Expr>),
    Variable(Text),
    Conditional(Box<[Expr; 3]>),
    Call {
        name: Text,
        arguments: Vec<Expr>,
        spreads_last: bool,
    },
    Traversal(Box<Expr>, Vec<Accessor>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    For(Box<For>),
}

#[derive(Clone, Debug)]
pub(super) enum Accessor {
    Attribute(Text),
    Index(Expr),
    /// `[*]`, which takes all later accessors with it.
    Splat,
    /// `.*`, which takes only the attributes that follow it.
    AttributeSplat,
}

#[derive(Clone, Debug)]
pub(super) struct For {
    pub key_name: Option<Text>,
    pub value_name: Text,
    pub collection: Expr,
    pub key: Option<Expr>,
    pub value: Expr,
    pub groups: bool,
    pub condition: Option<Expr>,
}

impl Body {
    pub fn attribute(&self, name: &str) -> Option<&Expr> {
        self.attributes.iter().rfind(|(key, _)| key.value == name).map(|(_, value)| value)
    }

    pub fn blocks_of(&self, kind: &'static str) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.kind.value == kind)
    }

    /// Lays an override file's body over this one. Its blocks replace all of the same kind.
    pub fn overlay(&mut self, other: &Self) {
        self.attributes.retain(|(key, _)| other.attribute(&key.value).is_none());
        self.attributes.extend(other.attributes.iter().cloned());
        self.blocks
            .retain(|block| other.blocks.iter().all(|it| it.generates() != block.generates()));
        self.blocks.extend(other.blocks.iter().cloned());
    }
}

impl Block {
    pub fn label(&self, position: usize) -> &str {
        self.labels.get(position).map_or("", |label| &label.value)
    }

    /// The block's name, which is where a finding about it points.
    pub fn span(&self) -> &Span {
        self.labels.last().map_or(&self.kind.span, |label| &label.span)
    }

    pub fn is_dynamic(&self) -> bool {
        self.kind.value == "dynamic"
    }

    /// The kind of block that this is or, if it is dynamic, makes.
    pub fn generates(&self) -> &str {
        if self.is_dynamic() { self.label(0) } else { &self.kind.value }
    }
}

impl Expr {
    pub fn text(text: impl Into<Text>, span: &Span) -> Self {
        Self { span: span.clone(), form: Form::Literal(Kind::Text(text.into())) }
    }

    /// A string literal, or a bare name.
    pub fn as_word(&self) -> Option<&Text> {
        match &self.form {
            Form::Literal(Kind::Text(word)) | Form::Variable(word) => Some(word),
            _ => None,
        }
    }
}
