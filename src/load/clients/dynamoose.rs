//! Dynamoose. It chooses a query's index by itself, follows pages only after `all`, and hands back
//! what a batch leaves.

mod conditions;
mod schema;

use std::rc::Rc;

use self::conditions::Builder;
use self::schema::{Schema, Written};
use super::mapping::{self, Changes, Fields, Layout, Mapper, Pending, members, part};
use crate::interpret::{Arguments, Element, Interpreter, Library, Native, Selector, Site, Value};
use crate::model::Api;
use crate::source::Text;

pub const SIGNS: &[&str] = &["dynamoose"];
pub const MAPPER: Mapper = Mapper {
    package: "dynamoose",
    library: &Client,
    layouts,
    rare_methods: &[
        ("exec", Api::Unknown),
        ("save", Api::PutItem),
        ("batchGet", Api::BatchGetItem),
        ("batchPut", Api::BatchWriteItem),
        ("batchDelete", Api::BatchWriteItem),
    ],
    common_methods: &[
        ("get", Api::GetItem),
        ("create", Api::PutItem),
        ("update", Api::UpdateItem),
        ("delete", Api::DeleteItem),
    ],
};

/// The name under which an item, or the response that it came in, holds its model.
const MODEL: &str = "its Dynamoose model";
/// Stands for the options that hold for every table.
const DEFAULTS: Text = Text::new_static("Dynamoose's defaults");

pub struct Client;

#[derive(Clone)]
struct Model {
    name: Value,
    schema: Rc<Schema>,
    /// Its table's name and options, which `new Table` may change.
    table: Value,
    /// What the code has added to it.
    extras: Value,
    /// Whether it stands for `Model.transaction`, whose requests are not sent.
    is_deferred: bool,
}

struct Table(Vec<Model>);

impl Native for Table {}

#[derive(Clone)]
struct Read {
    api: Api,
    model: Model,
    builder: Builder,
}

impl Library for Client {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let (first, site) = (arguments.nth(0), arguments.site);
        Some(match name.strip_prefix("dynamoose.")?.trim_start_matches("Instance().") {
            "Schema" => Value::native(Written { definition: first, settings: arguments.nth(1) }),
            "Condition" => Value::native(Builder::new(run, &first, site)),
            "model" => {
                let (schema, options) =
                    (Rc::new(Schema::new(run, &arguments.nth(1))), arguments.nth(2));
                let named = mapping::written_member(run, &options, "tableName")
                    .unwrap_or_else(|| first.clone());
                let model = Model {
                    name: first,
                    schema,
                    table: run.map([]),
                    extras: run.map([]),
                    is_deferred: false,
                };
                model.put_in(run, &named, &options);
                Value::native(model)
            }
            "Table" => {
                let models = mapping::one_or_many(run, &arguments.nth(1));
                let models: Vec<_> =
                    models.iter().filter_map(|it| it.as_native::<Model>().cloned()).collect();
                models.iter().for_each(|it| it.put_in(run, &first, &arguments.nth(2)));
                Value::native(Table(models))
            }
            "Table.defaults.set" | "model.defaults.set" | "setDefaults" => {
                let defaults = run.outside(&DEFAULTS);
                run.annotate(&defaults, "options", first);
                Value::Undefined
            }
            "transaction" => {
                let members = run.elements(&first);
                let response = mapping::send_transaction(run, &members, site);
                call_back(run, response, arguments)
            }
            _ => return None,
        })
    }

    /// The methods of an item.
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let model = match receiver.as_hole() {
            _ if name != "save" && name != "delete" => return None,
            // A set in an item has a `delete` too, which takes a value.
            _ if name == "delete"
                && !matches!(arguments.nth(0), Value::Undefined | Value::Function(_)) =>
            {
                return None;
            }
            Some(hole) => run.member_if_stored(&Value::Unknown(hole.whole()), MODEL)?.clone(),
            None => mapping::written_member(run, receiver, MODEL)?,
        };
        let model = model.leaves().find_map(Value::as_native::<Model>)?;
        let given = match name {
            "save" => receiver.clone(),
            _ => run.merged(std::slice::from_ref(receiver)),
        };
        let positional = std::iter::once(given).chain(arguments.positional.clone());
        model.call(run, Some(name), &Arguments::new(positional, arguments.site))
    }
}

fn layouts(run: &mut Interpreter<'_>, made: &Value) -> Vec<Layout> {
    let (models, is_default) = match made.as_native::<Table>() {
        Some(Table(models)) => (models.iter().collect(), false),
        None => (Vec::from_iter(made.as_native::<Model>()), true),
    };
    let layout = |it: &Model| Layout {
        table: run.member(&it.table, "name"),
        model: it.name.clone(),
        is_default,
        key: it.schema.key.clone(),
        indexes: it.schema.indexes.clone(),
    };
    models.into_iter().filter(|it| !it.schema.is_partial).map(layout).collect()
}

/// Any method takes a callback last, in place of giving a promise.
fn call_back(run: &mut Interpreter<'_>, result: Value, arguments: &Arguments) -> Value {
    if let Some(callback @ Value::Function(_)) = arguments.positional.last() {
        let given = [run.unknown(), result.clone()];
        mapping::evaluated(run, callback, &given, arguments.site);
    }
    result
}

impl Model {
    fn put_in(&self, run: &mut Interpreter<'_>, name: &Value, options: &Value) {
        let defaults = run.outside(&DEFAULTS);
        let defaults = run.member_if_stored(&defaults, "options").cloned().unwrap_or_default();
        let options = run.merged(&[defaults, options.clone()]);
        let [prefix, suffix, expires] = members(run, &options, ["prefix", "suffix", "expires"]);
        let name = mapping::joined_parts(
            run,
            [prefix, name.clone(), suffix],
            name.site().unwrap_or_default(),
        );
        run.annotate(&self.table, "name", name);
        run.annotate(&self.table, "expires", expires);
    }

    fn item(&self, run: &mut Interpreter<'_>, given: &Value, site: Site) -> Value {
        let (mut named, expires) =
            (self.schema.item(run, given, site), run.member(&self.table, "expires"));
        let [attribute, lifetime] = match run.is_map(&expires) {
            true => members(run, &expires, ["attribute", "ttl"]),
            false => [Value::Undefined, expires.clone()],
        };
        if !expires.is_nothing() {
            let name = attribute.as_key().unwrap_or("ttl".into());
            // The lifetime is in milliseconds, and the time is stored in seconds.
            let seconds = lifetime.as_number().map(|it| it / 1000.0);
            named.retain(|it| it.0 != name);
            named.push((name, mapping::now(run, Some(1.0), seconds)));
        }
        mapping::item(run, &named, self.schema.is_open)
    }

    fn changes(&self, run: &mut Interpreter<'_>, given: &Value, site: Site) -> Value {
        let (schema, mut changes) = (&self.schema, Changes::default());
        let groups = [
            ("$SET", Changes::SET),
            ("$PUT", Changes::SET),
            ("$ADD", Changes::ADD),
            ("$REMOVE", Changes::REMOVE),
            ("$DELETE", Changes::DELETE),
        ];
        let groups = groups.into_iter().filter(|it| run.may_have(given, it.0)).collect::<Vec<_>>();
        let groups: Vec<_> =
            groups.into_iter().map(|(name, action)| (run.member(given, name), action)).collect();
        for (group, action) in std::iter::once((given.clone(), Changes::SET)).chain(groups) {
            let named = match run.is_list(&group) {
                true => mapping::one_or_many(run, &group)
                    .iter()
                    .filter_map(|it| Some((it.as_key()?, it.clone())))
                    .collect(),
                false => mapping::entries(run, &group),
            };
            for (name, value) in named {
                let Some(attribute) =
                    schema.attribute(&name).filter(|it| !schema.key.has(&it.name))
                else {
                    continue;
                };
                let action = match action {
                    _ if matches!(value, Value::Undefined) => Changes::REMOVE,
                    Changes::ADD if attribute.kind == "Array" => Changes::APPEND,
                    other => other,
                };
                let value = if action == Changes::SET {
                    attribute.stored(run, &value, site)
                } else {
                    value
                };
                changes.push(action, Value::text(attribute.name.clone()), &value, site);
            }
            if mapping::is_open(run, &group) || schema.is_open {
                changes.push_unknown(run, &group, site);
            }
        }
        for (names, action) in
            [(&schema.created, Changes::SET_ONCE), (&schema.updated, Changes::SET)]
        {
            for name in names.iter().filter(|it| !schema.key.has(it)) {
                changes.push(action, Value::text(name.clone()), &run.unknown(), site);
            }
        }
        changes.expression(run, site)
    }

    /// A request on one item, and the settings that it was given. A check has no operation.
    fn request(
        &self,
        run: &mut Interpreter<'_>,
        method: &str,
        arguments: &Arguments,
    ) -> Option<(Option<Api>, Value, Value)> {
        let mut given =
            arguments.positional.iter().filter(|it| !matches!(it, Value::Function(_))).cloned();
        let (first, site) = (given.next().or(arguments.rest.clone())?, arguments.site);
        let mut fields: Fields = vec![("TableName", run.member(&self.table, "name"))];
        let api = match method {
            "create" | "save" => Some(Api::PutItem),
            "get" | "update" | "delete" => Api::named(method),
            "condition" => None,
            _ => return None,
        };
        let mut subject = first.clone();
        if api == Some(Api::UpdateItem) {
            let own = given.next().unwrap_or_else(|| {
                subject = run.merged(std::slice::from_ref(&first));
                first.clone()
            });
            fields.push(("UpdateExpression", self.changes(run, &own, site)));
        }
        fields.push(match api {
            Some(Api::PutItem) => ("Item", self.item(run, &subject, site)),
            _ => ("Key", self.schema.key_from(run, &subject, site)),
        });
        let settings = given.next().unwrap_or_default();
        let settings = if api.is_none() { run.map([("condition", settings)]) } else { settings };
        let [condition, consistent, overwrite] =
            members(run, &settings, ["condition", "consistent", "overwrite"]);
        let mut conditions = vec![Builder::condition(run, &condition, &self.schema, site)];
        if mapping::is_false(&overwrite) || (method == "create" && overwrite.is_nothing()) {
            let name = mapping::required(run, &self.schema.key.name(0));
            conditions.push(mapping::compare("attribute_not_exists({})", name, &[], site));
        }
        fields.push(match api {
            Some(Api::GetItem) => ("ConsistentRead", consistent),
            _ => ("ConditionExpression", mapping::all_of(run, &conditions, site)),
        });
        Some((api, mapping::request(run, fields), settings))
    }

    fn single(
        &self,
        run: &mut Interpreter<'_>,
        method: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (api, request, settings) = self.request(run, method, arguments)?;
        if self.is_deferred {
            return Some(Value::native(Pending { api, request }));
        } else if run.member(&settings, "return").as_str() == Some("request") {
            return Some(mapping::handed_back(run, request, arguments.site));
        }
        let response = mapping::send(run, api?, &request, false, arguments.site);
        self.adopt(run, &response);
        Some(match api? {
            Api::GetItem => part(run, &response, "Item"),
            Api::PutItem => self.new_item(run, &arguments.nth(0)),
            _ => part(run, &response, "Attributes"),
        })
    }

    /// Lets the items of a response be saved and deleted.
    fn adopt(&self, run: &mut Interpreter<'_>, response: &Value) {
        run.annotate(response, MODEL, Value::native(self.clone()));
    }

    fn new_item(&self, run: &mut Interpreter<'_>, given: &Value) -> Value {
        let own = run.map([(MODEL, Value::native(self.clone()))]);
        run.merged(&[given.clone(), own])
    }

    fn batch(
        &self,
        run: &mut Interpreter<'_>,
        api: Api,
        method: &str,
        arguments: &Arguments,
    ) -> Value {
        let (site, deferred) = (arguments.site, Self { is_deferred: true, ..self.clone() });
        let given = run.elements(&arguments.nth(0));
        let member = |it: Element| {
            let value = deferred.single(run, method, &Arguments::new([it.value.clone()], site));
            Element { value: value.unwrap_or_default(), ..it }
        };
        let members: Vec<_> = given.into_iter().map(member).collect();
        let table = run.member(&self.table, "name");
        let response = mapping::send_batch(run, (api, &table), &members, [false; 2], site);
        if api == Api::BatchWriteItem {
            let left = part(run, &response, "UnprocessedItems");
            return run.map([("unprocessedItems", left)]);
        }
        self.adopt(run, &response);
        let (tables, left) =
            (part(run, &response, "Responses"), part(run, &response, "UnprocessedKeys"));
        let items = run.part(&tables, Selector::Any);
        run.annotate(&items, "unprocessedKeys", left);
        items
    }
}

impl Native for Model {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        match name {
            "transaction" => Some(Value::native(Self { is_deferred: true, ..self.clone() })),
            "name" => Some(self.name.clone()),
            _ => mapping::written_member(run, &self.extras, name),
        }
    }

    fn store(&self, run: &mut Interpreter<'_>, key: &Value, value: &Value, site: Site) {
        run.store(&self.extras, key, value.clone(), site);
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let Some(method) = method else { return Some(self.new_item(run, &arguments.nth(0))) };
        let result = match method {
            _ if run.may_have(&self.extras, method) => {
                return Some(run.call_named(&self.extras, method, arguments));
            }
            "query" | "queryOne" | "scan" => {
                let api = if method == "scan" { Api::Scan } else { Api::Query };
                let builder = Builder::new(run, &arguments.nth(0), arguments.site);
                if method == "queryOne" {
                    builder.apply(
                        run,
                        "limit",
                        &Arguments::new([Value::number(1.0)], arguments.site),
                    );
                }
                let read = Read { api, model: self.clone(), builder };
                match arguments.positional.last() {
                    Some(Value::Function(_)) => read.execute(run, arguments.site),
                    _ => return Some(Value::native(read)),
                }
            }
            "batchGet" => self.batch(run, Api::BatchGetItem, "get", arguments),
            "batchPut" => self.batch(run, Api::BatchWriteItem, "save", arguments),
            "batchDelete" => self.batch(run, Api::BatchWriteItem, "delete", arguments),
            _ => self.single(run, method, arguments)?,
        };
        Some(call_back(run, result, arguments))
    }
}

impl Read {
    fn execute(&self, run: &mut Interpreter<'_>, site: Site) -> Value {
        let mut fields = self.builder.fields(run, &self.model.schema, self.api == Api::Query, site);
        let [limit, start, consistent, sort, all, count] = members(
            run,
            &self.builder.state,
            ["limit", "startAt", "consistent", "sort", "all", "count"],
        );
        fields.extend([
            ("TableName", run.member(&self.model.table, "name")),
            ("Limit", limit),
            ("ExclusiveStartKey", start),
            ("ConsistentRead", consistent),
        ]);
        fields.extend(
            (sort.as_str() == Some("descending"))
                .then_some(("ScanIndexForward", Value::Bool(false))),
        );
        fields.extend(mapping::is_true(&count).then(|| ("Select", Value::text("COUNT"))));
        let request = mapping::request(run, fields);
        let response = mapping::send_built(
            run,
            (self.api, &request),
            &self.builder.state,
            !all.is_nothing(),
            site,
        );
        self.model.adopt(run, &response);
        let [items, total, last] =
            ["Items", "Count", "LastEvaluatedKey"].map(|it| part(run, &response, it));
        if mapping::is_true(&count) {
            return run.map([("count", total)]);
        }
        run.annotate(&items, "lastKey", last);
        items
    }
}

impl Native for Read {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if method? != "exec" {
            return self
                .builder
                .apply(run, method?, arguments)
                .then(|| Value::native(self.clone()));
        }
        let result = self.execute(run, arguments.site);
        Some(call_back(run, result, arguments))
    }
}
