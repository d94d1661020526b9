//! A request as code makes it.

use std::sync::Arc;

use super::{AttributeKind, Operation};
use crate::engine::parse::Fault;
use crate::engine::{
    Condition, Operand, Path, Scalar, SetValue, UpdateAction, UpdateOperand, Value,
};
use crate::interpret::{Count, Data, DataElement, Unknown};
use crate::source::{Located, Piece, Text};

/// A request on one item or one page, or one member of a batch or a transaction.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub action: Action,
    /// Which of its event's variants it belongs to.
    pub variant: usize,
    /// How many such members the batch or the transaction has.
    pub count: Count,
    pub table: Data,
    pub index: Option<Data>,
    /// All of it, under the names that DynamoDB's API uses, with values as the client was given them.
    pub fields: Data,
    /// The item of a put, the key of another single request, or what a Query asks to be equal.
    pub key: Vec<(Text, Data)>,
    /// Whether `key` has every attribute.
    pub is_key_whole: bool,
    /// The attributes that a Query asks for a range of.
    pub ranged: Vec<Text>,
    /// What one of those must begin with.
    pub prefix: Option<(Text, Data)>,
    /// What an update sets to a value.
    pub assigned: Vec<(Text, Data)>,
    pub expressions: Expressions,
    /// As much of the request's own text as is surely known.
    pub written: Option<Written>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Known(Operation),
    /// A transaction's ConditionCheck.
    Check,
    Unknown,
}

/// The expressions that could be read. In them a value is the text of its placeholder, and so is a
/// name that is not known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expressions {
    pub key_condition: Option<Located<Condition>>,
    pub filter: Option<Located<Condition>>,
    pub condition: Option<Located<Condition>>,
    pub update: Option<Located<Vec<UpdateAction>>>,
    pub projection: Option<Located<Vec<Path>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    /// Each under its name in the API, as in `UpdateExpression`.
    pub expressions: Vec<(&'static str, Located<Text>)>,
    pub names: Vec<(Text, Text)>,
    pub values: Vec<Placeholder>,
    /// The attributes of `Key`, or of a put's `Item`.
    pub key: Option<Vec<Text>>,
    pub selects_all: bool,
    /// What the parser finds wrong in the expressions.
    pub fault: Option<Located<Fault>>,
}

/// A `:value`, with as much as says what type it has.
#[derive(Clone, Debug, PartialEq)]
pub struct Placeholder {
    pub name: Text,
    /// The attribute that it is compared with or assigned to.
    pub attribute: Option<Text>,
    pub kind: AttributeKind,
}

impl Request {
    /// The name under which `key` holds an unknown value that gives further attributes.
    pub const OTHER_ATTRIBUTES: &str = "";

    pub fn operation(&self) -> Option<Operation> {
        if let Action::Known(operation) = self.action { Some(operation) } else { None }
    }

    pub fn index_name(&self) -> Option<&str> {
        self.index.as_ref()?.as_str()
    }

    /// Whether it has one of some fields, or may have them from code that is not read.
    pub fn may_have(&self, fields: &[&str]) -> bool {
        self.fields.as_map().is_none_or(|it| it.is_open())
            || fields.iter().any(|it| self.fields.get(it).is_some())
    }

    pub fn may_have_condition(&self) -> bool {
        self.may_have(&["ConditionExpression", "Expected"])
    }

    pub fn is_consistent(&self) -> bool {
        self.fields.get("ConsistentRead").and_then(Data::as_bool) == Some(true)
    }

    pub fn limit(&self) -> Option<u64> {
        self.fields.get("Limit")?.spelt().as_literal()?.parse().ok()
    }

    pub fn value_of(&self, attribute: &str) -> Option<&Data> {
        self.key.iter().find(|(name, _)| name == attribute).map(|(_, value)| value)
    }

    /// Whether it is an update that writes a key attribute, other than with the value that it has.
    pub fn changes(&self, attribute: &str) -> bool {
        let is_restated = self
            .assigned
            .iter()
            .any(|(name, value)| name == attribute && self.value_of(name) == Some(value));
        let mut actions = self.update_actions();
        let is_legacy =
            self.fields.get("AttributeUpdates").is_some_and(|it| it.get(attribute).is_some());
        let replaces = |action: &UpdateAction| match action {
            UpdateAction::Set(path, SetValue::Operand(UpdateOperand::IfNotExists(kept, _))) => {
                path != kept
            }
            _ => true,
        };
        !is_restated
            && (is_legacy || actions.any(|it| it.path().attribute == attribute && replaces(it)))
    }

    /// What the code gives for a `:value`, with its type code if it has one.
    pub fn placeholder(&self, name: &str) -> Option<&Data> {
        self.fields.get("ExpressionAttributeValues")?.as_map()?.get(name)
    }

    /// The values that a test of one of its expressions compares with.
    pub fn values_in<'a>(&'a self, test: &'a Condition) -> impl Iterator<Item = &'a Data> {
        test.operands().into_iter().filter_map(|it| match it {
            Operand::Value(Value::Scalar(Scalar::String(name))) => self.placeholder(name),
            _ => None,
        })
    }

    pub fn condition_tests(&self) -> impl Iterator<Item = &Condition> {
        self.expressions.condition.iter().flat_map(|it| it.value.tests())
    }

    pub fn condition_values(&self) -> impl Iterator<Item = &Data> {
        self.condition_tests().flat_map(|it| self.values_in(it))
    }

    /// The values of `key` and `assigned`.
    pub fn values(&self) -> impl Iterator<Item = &Data> {
        self.key.iter().chain(&self.assigned).map(|(_, value)| value)
    }
}

impl Expressions {
    /// Whether the attribute that a path starts with is known.
    pub fn is_named(path: &Path) -> bool {
        !path.attribute.starts_with('#')
    }
}

/// The members of a batch or a transaction, in a list for each table of a batch.
pub fn member_lists(argument: &Data) -> Vec<&[DataElement]> {
    let tables = argument.get("RequestItems").and_then(Data::as_map);
    let named = tables.iter().flat_map(|it| &it.entries).map(|it| &it.1);
    let computed = tables.iter().flat_map(|it| &it.computed).map(|it| &it.1);
    let lists = named.chain(computed).map(|it| it.get("Keys").unwrap_or(it));
    lists.chain(argument.get("TransactItems")).filter_map(Data::elements).collect()
}

/// A value as a key template would give it, as in `USER#{id}`.
pub fn spelt(value: &Data) -> String {
    let spell = |piece: &Piece<Arc<Unknown>>| match piece {
        Piece::Literal(text) => text.to_string(),
        Piece::Hole(it) => {
            format!(
                "{{{}}}",
                it.names
                    .iter()
                    .map(Text::as_str)
                    .find(|it| !Value::TYPE_CODES.contains(it))
                    .unwrap_or("value")
            )
        }
    };
    plain(value).spelt().pieces().iter().map(spell).collect()
}

/// A value without its type code, if it has one.
pub fn plain(value: &Data) -> &Data {
    match value.as_map().filter(|it| !it.is_open()).map(|it| it.entries.as_slice()) {
        Some([(code, inner)]) if Value::TYPE_CODES.contains(&code.as_str()) => inner,
        _ => value,
    }
}
