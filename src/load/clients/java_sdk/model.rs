//! The classes that hold a request's fields: builders in version 2, and `withField` in version 1.

use crate::interpret::{Arguments, Element, Interpreter, Native, Value};
use crate::load::clients::encoding::{ENUMS, set};
use crate::source::Text;
use crate::syntax::Lookup;

/// The field under which a builder lists its calls that start with `add`, each with its arguments.
pub(super) const ADDED: &str = "Added";
/// These fields take a list, or its elements one by one.
const LISTS: [&str; 14] = [
    "TransactItems",
    "Keys",
    "AttributesToGet",
    "AttributeValueList",
    "KeySchema",
    "AttributeDefinitions",
    "GlobalSecondaryIndexes",
    "LocalSecondaryIndexes",
    "NonKeyAttributes",
    "WriteBatches",
    "ReadBatches",
    "L",
    "SS",
    "NS",
];
/// What version 1's constructors take.
const CONSTRUCTORS: [(&str, &[&str]); 16] = [
    ("AttributeValue", &["S"]),
    ("GetItemRequest", &["TableName", "Key", "ConsistentRead"]),
    ("PutItemRequest", &["TableName", "Item", "ReturnValues"]),
    ("UpdateItemRequest", &["TableName", "Key", "AttributeUpdates", "ReturnValues"]),
    ("DeleteItemRequest", &["TableName", "Key", "ReturnValues"]),
    ("QueryRequest", &["TableName"]),
    ("ScanRequest", &["TableName"]),
    ("BatchGetItemRequest", &["RequestItems"]),
    ("BatchWriteItemRequest", &["RequestItems"]),
    ("PutRequest", &["Item"]),
    ("DeleteRequest", &["Key"]),
    ("AttributeValueUpdate", &["Value", "Action"]),
    ("KeySchemaElement", &["AttributeName", "KeyType"]),
    ("AttributeDefinition", &["AttributeName", "AttributeType"]),
    ("ProvisionedThroughput", &["ReadCapacityUnits", "WriteCapacityUnits"]),
    ("CreateTableRequest", &[]),
];
const RESPONSE_FIELDS: [&str; 18] = [
    "Item",
    "Items",
    "LastEvaluatedKey",
    "Count",
    "ScannedCount",
    "Attributes",
    "Responses",
    "UnprocessedItems",
    "UnprocessedKeys",
    "ConsumedCapacity",
    "S",
    "N",
    "BOOL",
    "M",
    "L",
    "SS",
    "NS",
    "NULL",
];
/// Methods without arguments that a `Map` or a future has.
const NO_GETTERS: [&str; 12] = [
    "size",
    "isEmpty",
    "keySet",
    "values",
    "entrySet",
    "clear",
    "toString",
    "hashCode",
    "getClass",
    "join",
    "get",
    "toCompletableFuture",
];

/// Holds the map of its fields.
#[derive(Clone)]
struct Builder(Value);

/// A field's name in DynamoDB's API, from a method's.
fn field_name(name: &str) -> String {
    match name.to_ascii_uppercase().as_str() {
        "NUL" => "NULL".to_owned(),
        code @ ("SS" | "NS" | "BS" | "BOOL") => code.to_owned(),
        _ => {
            name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect()
        }
    }
}

pub(super) fn constant(name: &str) -> Option<Value> {
    let (class, constant) = name.split_once('.')?;
    (ENUMS.contains(&class) && !constant.contains(char::is_lowercase))
        .then(|| Value::text(constant))
}

/// The fields of a builder that may be added to on any path.
pub(super) fn with_calls(run: &mut Interpreter<'_>) -> Value {
    let calls = run.list([]);
    run.map([(ADDED, calls)])
}

/// Lets a lambda set some fields through a builder.
pub(super) fn consume(run: &mut Interpreter<'_>, lambda: &Value, fields: Value) -> Value {
    run.call(lambda, &Arguments::new([Value::native(Builder(fields.clone()))], Default::default()));
    fields
}

/// The fields that a lambda gives its builder. Any other value stays as it is.
pub fn built(run: &mut Interpreter<'_>, given: &Value) -> Value {
    run.distribute(given, &mut |run, given| match given {
        Value::Function(_) => {
            let fields = run.map([]);
            consume(run, given, fields)
        }
        other => other.clone(),
    })
}

/// A constructor, which has no `method`, or a static method.
pub(super) fn call(
    run: &mut Interpreter<'_>,
    class: &str,
    method: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let first = arguments.nth(0);
    let fields = match method {
        "builder"
            if ["Enhanced", "Batch"].iter().any(|it| class.contains(it))
                && !class.ends_with("ItemRequest") =>
        {
            return Some(Value::native(Builder(with_calls(run))));
        }
        "builder" => {
            let fields = run.map([]);
            return Some(Value::native(Builder(run.name_class(fields, class))));
        }
        "" if class.ends_with("Exception") => return None,
        "" if class == "WriteRequest" && !first.is_nothing() => {
            vec![(if run.may_have(&first, "Key") { "DeleteRequest" } else { "PutRequest" }, first)]
        }
        "" if class == "AttributeValue" && run.is_list(&first) => vec![("SS", first)],
        "" => {
            let names = CONSTRUCTORS.iter().find(|it| it.0 == class).map_or(&[][..], |it| it.1);
            if arguments.positional.len() > names.len() {
                let unknown = run.computed(&arguments.positional);
                return Some(run.merged(&[unknown]));
            }
            names.iter().copied().zip(arguments.positional.iter().cloned()).collect()
        }
        "stringValue" => vec![("S", first)],
        "numberValue" => vec![("N", first)],
        _ => {
            let code = method.strip_prefix("from").filter(|_| class == "AttributeValue")?;
            return Some(run.map([(field_name(code).as_str(), first)]));
        }
    };
    let fields = run.map(fields);
    Some(run.name_class(fields, class))
}

/// Version 2 copies a map when it is given. Version 1 keeps it, and adds to a list.
fn assign(
    run: &mut Interpreter<'_>,
    fields: &Value,
    name: &str,
    arguments: &Arguments,
    is_version_2: bool,
) {
    let (field, site) = (field_name(name), arguments.site);
    let given: Vec<_> = arguments.values().map(|it| built(run, it)).collect();
    let is_whole_list = |run: &Interpreter<'_>, it: &Value| {
        it.leaves().any(|it| run.is_list(it) || it.as_hole().is_some())
    };
    let value = match &given[..] {
        [only] if LISTS.contains(&field.as_str()) && is_whole_list(run, only) => only.clone(),
        _ if LISTS.contains(&field.as_str()) => {
            let earlier = if is_version_2 { Value::Null } else { run.member(fields, &field) };
            let all = run
                .elements(&earlier)
                .into_iter()
                .chain(given.into_iter().map(Element::one))
                .collect();
            run.list_of(all)
        }
        [only] if is_version_2 && run.is_map(only) => run.copied(only),
        [only] => only.clone(),
        [key, value] => return add_entry(run, fields, &format!("{field}s"), [key, value]),
        _ => run.computed(&given),
    };
    run.store(fields, &Value::text(field), value, arguments.nth(0).site().unwrap_or(site));
}

fn add_entry(run: &mut Interpreter<'_>, fields: &Value, field: &str, [key, value]: [&Value; 2]) {
    let earlier = run.member(fields, field);
    let entries = run.merged(&[earlier]);
    run.store(&entries, key, value.clone(), key.site().unwrap_or_default());
    set(run, fields, field, entries);
}

/// A method of a request, or of any part of one.
pub(super) fn of_request(
    run: &mut Interpreter<'_>,
    fields: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let after =
        |prefix| name.strip_prefix(prefix).filter(|it: &&str| it.starts_with(char::is_uppercase));
    match &arguments.positional[..] {
        [] if name == "toBuilder" => {
            return Some(Value::native(Builder(run.copied(fields))));
        }
        [] if name == "clone" => return Some(run.copied(fields)),
        [] if NO_GETTERS.contains(&name) => return None,
        [] if let Some(field) = after("has") => {
            let value = run.member(fields, &field_name(field));
            return Some((!run.is_nothing(&value)).into());
        }
        [] => {
            let field = field_name(after("get").unwrap_or(name));
            return run.may_have(fields, &field).then(|| run.member(fields, &field));
        }
        [_] if name == "copy" => {
            let builder = Builder(run.copied(fields));
            builder.call(run, Some("applyMutation"), arguments);
            return Some(builder.0);
        }
        [key, value] if let Some(field) = after("add") => {
            add_entry(run, fields, field.trim_end_matches("Entry"), [key, value])
        }
        [key, value] if let Some(field) = after("with").and_then(|it| it.strip_suffix("Entry")) => {
            add_entry(run, fields, field, [key, value])
        }
        _ => assign(run, fields, after("with").or(after("set"))?, arguments, false),
    }
    Some(fields.clone())
}

/// A getter of a response, or of a value in one.
pub(super) fn of_response(
    run: &mut Interpreter<'_>,
    response: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let is_test = name.starts_with("has");
    let field = field_name(name.strip_prefix("has").or(name.strip_prefix("get")).unwrap_or(name));
    if !arguments.positional.is_empty()
        || !RESPONSE_FIELDS.contains(&field.as_str())
        || run.declared_class(response).is_some()
    {
        return None;
    }
    let value = run.access(response, &Value::text(field), Lookup::Plain, arguments.site);
    Some(if is_test { (!run.is_nothing(&value)).into() } else { value })
}

impl Native for Builder {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (name, this) = (method?, Value::native(self.clone()));
        match (name, &arguments.positional[..]) {
            ("build", []) => return Some(run.copied(&self.0)),
            ("copy", []) => {
                return Some(Value::native(Self(run.copied(&self.0))));
            }
            ("applyMutation", [change]) => {
                _ = run.call(change, &Arguments::new([this.clone()], arguments.site))
            }
            ("overrideConfiguration", _) => {}
            ("putExpressionName" | "putExpressionValue", _) => {
                assign(run, &self.0, &name[3..], arguments, true)
            }
            _ if name.starts_with("add") => {
                let given: Vec<_> = arguments.values().map(|it| built(run, it)).collect();
                let call = run.list([Value::text(name)].into_iter().chain(given));
                let added = match run.member(&self.0, ADDED) {
                    Value::Undefined => {
                        let list = run.list([]);
                        set(run, &self.0, ADDED, list.clone());
                        list
                    }
                    list => list,
                };
                run.distribute(&added, &mut |run, list| {
                    run.extend(list, vec![Element::one(call.clone())]);
                    Value::Undefined
                });
            }
            _ => assign(run, &self.0, name, arguments, true),
        }
        Some(this)
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("fields".into(), self.0.clone())]
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_native::<Self>().is_some_and(|it| it.0.is_same(&self.0))
    }
}
