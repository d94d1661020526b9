//! What the Go and Java libraries share: typed values, and the placeholders of expressions that they write.

use crate::interpret::{Interpreter, Kind, Meaning, Site, Value};
use crate::model::Api;

/// The types whose constants are named after their values, as Go's `SelectAllAttributes` is.
pub(super) const ENUMS: [&str; 7] = [
    "Select",
    "ReturnValue",
    "ComparisonOperator",
    "KeyType",
    "ScalarAttributeType",
    "ProjectionType",
    "BillingMode",
];

/// The names and values of expressions that a library writes itself.
#[derive(Default)]
pub(super) struct Placeholders {
    names: Vec<(String, Value)>,
    values: Vec<(String, Value)>,
}

impl Placeholders {
    pub fn name(&mut self, name: &Value) -> String {
        let known = self.names.iter().find(|it| it.1.is_same(name)).map(|it| it.0.clone());
        known.unwrap_or_else(|| {
            let placeholder = format!("#name{}", self.names.len());
            self.names.push((placeholder.clone(), name.clone()));
            placeholder
        })
    }

    /// A name with a dot in it is a path into a map.
    pub fn path(&mut self, path: &Value) -> String {
        let Some(text) = path.as_str() else { return self.name(path) };
        let step = |step: &str| {
            let (name, positions) = step.split_at(step.find('[').unwrap_or(step.len()));
            self.name(&Value::text(name)) + positions
        };
        text.split('.').map(step).collect::<Vec<_>>().join(".")
    }

    pub fn value(&mut self, value: Value) -> String {
        let placeholder = format!(":value{}", self.values.len());
        self.values.push((placeholder.clone(), value));
        placeholder
    }

    /// One test of a key condition. Any operator but these two is taken for some range.
    pub fn key_test(&mut self, name: &Value, operator: Option<&str>, value: Value) -> String {
        let (name, value) = (self.name(name), self.value(value));
        match operator {
            Some("Equal") => format!("{name} = {value}"),
            Some("BeginsWith") => format!("begins_with({name}, {value})"),
            _ => format!("{name} >= {value}"),
        }
    }

    /// The names and the values. The maps are open, since the library gives only those that are used.
    pub fn maps(self, run: &mut Interpreter<'_>) -> [Value; 2] {
        [self.names, self.values].map(|entries| {
            let parts = [
                run.unknown(),
                run.map(entries.iter().map(|(key, it)| (key.as_str(), it.clone()))),
            ];
            run.merged(&parts)
        })
    }

    /// Adds them to any that a request has.
    pub fn add_to(self, run: &mut Interpreter<'_>, request: &Value) {
        if self.names.is_empty() && self.values.is_empty() {
            return;
        }
        for (field, own) in ["ExpressionAttributeNames", "ExpressionAttributeValues"]
            .into_iter()
            .zip(self.maps(run))
        {
            let given = run.member(request, field);
            let all = run.merged(&[own, given]);
            set(run, request, field, all);
        }
    }
}

pub(super) fn set(run: &mut Interpreter<'_>, map: &Value, field: &str, value: Value) {
    run.store(map, &Value::text(field), value, Site::default());
}

/// A value that is declared to be of a kind, with its type. Of any other kind, its form is not known.
/// An empty value is unknown too, since code that was not followed may have filled it in.
pub(super) fn encoded(run: &mut Interpreter<'_>, value: &Value, kind: Kind) -> Value {
    let code = match kind {
        Kind::Text => "S",
        Kind::Number | Kind::Float => "N",
        Kind::Bool => "BOOL",
        Kind::Any => return run.computed(std::slice::from_ref(value)),
    };
    let is_empty =
        |it: &Value| it.is_nothing() || it.as_str() == Some("") || it.as_number() == Some(0.0);
    let value = run.narrowed(value.clone());
    if value.leaves().any(is_empty) { run.computed(&[value]) } else { run.map([(code, value)]) }
}

/// The same, where no type is declared. A number may be a constant with an encoding of its own.
pub(super) fn encoded_as_is(run: &mut Interpreter<'_>, value: &Value) -> Value {
    let kind = |it: &Value| match it.as_hole().map(|it| &it.facts) {
        _ if it.as_hole().is_some_and(|it| it.is_setting()) => Kind::Text,
        Some(facts)
            if matches!(facts.meaning, Meaning::Clock { .. })
                || facts.kind == Kind::Text
                || facts.is_declared =>
        {
            facts.kind
        }
        _ if matches!(it, Value::Text(..) | Value::Template(_)) => Kind::Text,
        _ => Kind::Any,
    };
    let mut kinds = value.leaves().map(kind);
    let first = kinds.next().filter(|first| kinds.all(|it| it == *first));
    encoded(run, value, first.unwrap_or_default())
}

/// A request of which only the operation, the table and the index are known.
pub(super) fn vague_request(
    run: &mut Interpreter<'_>,
    api: Api,
    place: [Value; 2],
    given: &[Value],
) -> Value {
    let fields: &[&str] = match api {
        Api::GetItem => &["Key"],
        Api::PutItem => &["Item", "ConditionExpression"],
        Api::UpdateItem => &["Key", "UpdateExpression", "ConditionExpression"],
        Api::DeleteItem => &["Key", "ConditionExpression"],
        Api::Query => &["KeyConditionExpression"],
        _ => &[],
    };
    given.iter().for_each(|it| run.escape(it));
    let unknown: Vec<_> = fields.iter().map(|it| (*it, run.unknown())).collect();
    run.map(["TableName", "IndexName"].into_iter().zip(place).chain(unknown))
}
