//! Version 2's enhanced client. Its reads go through all pages; its batch of writes leaves what is unprocessed.

use std::rc::Rc;

use super::beans::Bean;
use super::document::send_vaguely;
use super::model::{ADDED, built, consume, with_calls};
use super::pages::Pages;
use crate::interpret::{Arguments, Element, Interpreter, Native, Value};
use crate::load::clients::encoding::{Placeholders, encoded_as_is, set, vague_request};
use crate::load::clients::{Outgoing, batch_write};
use crate::model::{Api, tag};
use crate::source::Text;

/// The fields of an enhanced request that are as DynamoDB has them.
const SHARED: [&str; 5] =
    ["ConsistentRead", "Limit", "ScanIndexForward", "ExclusiveStartKey", "Select"];

pub(super) struct Database;

#[derive(Clone)]
struct Table {
    name: Value,
    index: Value,
    /// `None` if its schema is not read from a class's annotations.
    bean: Option<Rc<Bean>>,
}

/// A table's schema, as the class that it is read from.
struct Schema(Value);

/// The response to a batch of writes.
struct Leftovers(Value);

pub(super) fn call(
    run: &mut Interpreter<'_>,
    class: &str,
    method: &str,
    arguments: &Arguments,
) -> Option<Value> {
    match (class, method) {
        ("TableSchema", "fromBean" | "fromClass" | "fromImmutableClass")
        | ("BeanTableSchema", "create") => Some(Value::native(Schema(arguments.nth(0)))),
        ("QueryConditional", _) => {
            let operator = match method {
                "keyEqualTo" => "Equal",
                "sortBeginsWith" => "BeginsWith",
                _ => "Range",
            };
            let key = built(run, &arguments.nth(0));
            Some(run.map([("Operator", Value::text(operator)), ("Key", key)]))
        }
        _ if class.contains("Schema") && class != "KeySchemaElement" => {
            Some(run.call_unread(&Value::Undefined, arguments))
        }
        _ => None,
    }
}

pub(super) fn unknown_table(run: &mut Interpreter<'_>, class: &str, name: &Value) -> Value {
    let index = if class.ends_with("Index") { run.unknown() } else { Value::Undefined };
    Value::native(Table { name: name.clone(), index, bean: None })
}

/// A builder's calls that start with `add`, each as its name and its arguments.
fn added(run: &mut Interpreter<'_>, fields: &Value) -> Vec<(Text, Vec<Value>, Element)> {
    let list = run.member(fields, ADDED);
    let calls = run.elements(&list).into_iter().map(|call| {
        let mut parts = run.elements(&call.value).into_iter().map(|it| it.value);
        (parts.next().and_then(|it| it.as_key()).unwrap_or_default(), parts.collect(), call)
    });
    calls.collect()
}

impl Native for Schema {}

impl Native for Database {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if method? == "table" {
            let schema = arguments.nth(1);
            let bean = schema.as_native::<Schema>().and_then(|it| Bean::of(run, &it.0, true));
            return Some(Value::native(Table {
                name: arguments.nth(0),
                index: Value::Undefined,
                bean,
            }));
        }
        let ((api, _), site) =
            (super::operation(method?.trim_end_matches("WithResponse"))?, arguments.site);
        let given = match arguments.nth(0) {
            lambda @ Value::Function(_) => {
                let fields = with_calls(run);
                consume(run, &lambda, fields)
            }
            other => other,
        };
        let request =
            if api.is_batch() { batch(run, api, &given) } else { transaction(run, &given) };
        let tags: &[_] = if api == Api::BatchGetItem { &[tag::REPEATS] } else { &[] };
        let response = Outgoing { api, request: &request, tags, site }.send(run);
        if api == Api::BatchWriteItem {
            return Some(Value::native(Leftovers(response)));
        }
        run.escape(&response);
        Some(run.unknown())
    }
}

fn transaction(run: &mut Interpreter<'_>, given: &Value) -> Value {
    let mut members = Vec::new();
    for (name, given, call) in added(run, given) {
        let kind = name.trim_start_matches("add").trim_end_matches("Item");
        let table = given.first().and_then(Value::as_native::<Table>);
        let request = match table.zip(given.get(1)) {
            Some((table, given)) => {
                table.request(run, Api::named(kind).unwrap_or(Api::DeleteItem), given)
            }
            None => run.computed(&given),
        };
        members.push(Element { value: run.map([(kind, request)]), ..call });
    }
    let members = run.list_of(members);
    run.map([("TransactItems", members)])
}

fn batch(run: &mut Interpreter<'_>, api: Api, given: &Value) -> Value {
    let listed =
        run.member(given, if api == Api::BatchGetItem { "ReadBatches" } else { "WriteBatches" });
    let mut parts: Vec<_> = run.elements(&listed).into_iter().map(|it| it.value).collect();
    parts.extend(added(run, given).into_iter().flat_map(|it| it.1));
    let tables = run.map([]);
    for part in parts {
        let resource = run.member(&part, "MappedTableResource");
        let Some(table) = resource.as_native::<Table>() else {
            run.update(&tables, &[resource]);
            continue;
        };
        let calls = added(run, &part);
        let member = |(name, given, call): (Text, Vec<Value>, Element)| {
            let (is_put, given) =
                (name == "addPutItem", given.first().cloned().unwrap_or_default());
            let request =
                table.request(run, if is_put { Api::PutItem } else { Api::GetItem }, &given);
            let subject = run.member(&request, if is_put { "Item" } else { "Key" });
            Element {
                value: if api == Api::BatchGetItem {
                    subject
                } else {
                    batch_write(run, is_put, subject)
                },
                ..call
            }
        };
        let members = calls.into_iter().map(member).collect();
        let members = run.list_of(members);
        let members = if api == Api::BatchGetItem { run.map([("Keys", members)]) } else { members };
        run.store(&tables, &table.name, members, Default::default());
    }
    run.map([("RequestItems", tables)])
}

impl Table {
    /// `given` is an enhanced request, or the key, the item or the condition that it would hold.
    fn request(&self, run: &mut Interpreter<'_>, api: Api, given: &Value) -> Value {
        run.distribute(given, &mut |run, given| {
            self.read(run, api, given).unwrap_or_else(|| {
                vague_request(
                    run,
                    api,
                    [self.name.clone(), self.index.clone()],
                    std::slice::from_ref(given),
                )
            })
        })
    }

    fn read(&self, run: &mut Interpreter<'_>, api: Api, given: &Value) -> Option<Value> {
        let bean = self.bean.as_ref()?;
        let is_request = run.is_map(given)
            && !run.may_have(given, "PartitionValue")
            && !run.may_have(given, "Operator");
        let (fields, is_known) = (
            if is_request { given.clone() } else { run.map([]) },
            given.as_hole().is_none() || run.declared_class(given).is_some(),
        );
        (is_known && !run.is_open(&fields)).then_some(())?;
        let subject = |run: &mut Interpreter<'_>, field| {
            if is_request { run.member(given, field) } else { given.clone() }
        };
        let shared = SHARED.map(|it| (it, run.member(&fields, it)));
        let request = run.map(
            [("TableName", self.name.clone()), ("IndexName", self.index.clone())]
                .into_iter()
                .chain(shared),
        );
        for field in ["FilterExpression", "ConditionExpression"] {
            let expression = run.member(&fields, field);
            for (from, to) in [
                ("Expression", field),
                ("ExpressionNames", "ExpressionAttributeNames"),
                ("ExpressionValues", "ExpressionAttributeValues"),
            ] {
                let value = run.member(&expression, from);
                (!value.is_nothing()).then(|| set(run, &request, to, value));
            }
        }
        if run.may_have(&fields, "AttributesToProject") || !added(run, &fields).is_empty() {
            let projection = run.unknown();
            set(run, &request, "ProjectionExpression", projection);
        }
        match api {
            Api::Scan => {}
            Api::Query => {
                let condition = subject(run, "QueryConditional");
                self.add_key_condition(run, bean, &request, &condition)?
            }
            Api::PutItem | Api::UpdateItem => {
                let object = subject(run, "Item");
                if api == Api::UpdateItem {
                    bean.update(run, &request, &object);
                } else {
                    let item = bean.item(run, &object);
                    set(run, &request, "Item", item);
                }
                bean.guard(run, &request);
            }
            _ => {
                let key = subject(run, "Key");
                let key = match run.declared_class(&key) {
                    Some(_) => bean.key_of(run, &key),
                    None if run.is_open(&key) => return None,
                    None => {
                        let sides = ["PartitionValue", "SortValue"].map(|it| run.member(&key, it));
                        bean.key(run, sides)
                    }
                };
                set(run, &request, "Key", key);
            }
        }
        Some(request)
    }

    fn add_key_condition(
        &self,
        run: &mut Interpreter<'_>,
        bean: &Bean,
        request: &Value,
        condition: &Value,
    ) -> Option<()> {
        let index = if self.index.is_nothing() { None } else { Some(self.index.as_str()?) };
        let (names, mut placeholders) =
            ([bean.key_name(index, 0), bean.key_name(index, 1)], Placeholders::default());
        let text = run.distribute(condition, &mut |run, condition| {
            let [operator, key] = ["Operator", "Key"].map(|it| run.member(condition, it));
            let sides = ["PartitionValue", "SortValue"].map(|it| run.member(&key, it));
            if names[0].is_none()
                || run.is_open(&key)
                || matches!(key, Value::Either(_))
                || matches!(sides[1], Value::Either(_))
            {
                return run.computed(&[key]);
            }
            let given = names.iter().zip(&sides).zip([Some("Equal"), operator.as_str()]);
            let tests =
                given.filter(|it| !it.0.1.is_nothing()).filter_map(|((name, value), operator)| {
                    Some(placeholders.key_test(name.as_ref()?, operator, encoded_as_is(run, value)))
                });
            Value::text(tests.collect::<Vec<_>>().join(" AND "))
        });
        set(run, request, "KeyConditionExpression", text);
        placeholders.add_to(run, request);
        Some(())
    }
}

impl Native for Table {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let api = match method? {
            "index" => {
                return Some(Value::native(Self { index: arguments.nth(0), ..self.clone() }));
            }
            "tableName" => return Some(self.name.clone()),
            name => super::operation(name.trim_end_matches("WithResponse"))?.0,
        };
        let Some(bean) = &self.bean else {
            return Some(send_vaguely(
                run,
                api,
                [self.name.clone(), self.index.clone()],
                arguments,
            ));
        };
        let given = if arguments.positional.is_empty() {
            run.map([])
        } else {
            built(run, &arguments.nth(0))
        };
        let request = self.request(run, api, &given);
        let tags: &[_] = if api.has_pages() { &[tag::REPEATS] } else { &[] };
        let response = Outgoing { api, request: &request, tags, site: arguments.site }.send(run);
        Some(match api {
            _ if method?.ends_with("WithResponse") => {
                run.call_unread(&Value::Undefined, &Arguments::new([response], arguments.site))
            }
            Api::Query | Api::Scan => {
                Value::native(Pages { response, bean: Some(Rc::clone(bean)) })
            }
            _ => {
                let item =
                    run.member(&response, if api == Api::GetItem { "Item" } else { "Attributes" });
                bean.decoded(run, &item, false)
            }
        })
    }

    fn weight(&self) -> usize {
        self.name.weight().saturating_add(self.index.weight())
    }
}

impl Native for Leftovers {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        _: &Arguments,
    ) -> Option<Value> {
        method?.starts_with("unprocessed").then(|| run.member(&self.0, "UnprocessedItems"))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("response".into(), self.0.clone())]
    }
}
