//! The request that a chain of calls on an ElectroDB entity stands for.

use std::cell::Cell;

use super::super::mapping::{self, Changes, Fields, all_of, compare, form_of, members};
use super::Chain;
use super::schema::{Access, Schema};
use crate::interpret::{Arguments, Interpreter, Native, Site, Value};
use crate::model::Api;
use crate::source::Text;

const IDENTIFIERS: [&str; 2] = ["__edb_e__", "__edb_v__"];

/// The second argument of a `where` callback, whose methods give text with placeholders in it.
struct Operators {
    names: Value,
    values: Value,
    count: Cell<usize>,
}

/// An attribute, as a `where` callback is given it.
struct Field(Text);

impl Native for Field {}

impl Operators {
    fn placeholder(&self, run: &mut Interpreter<'_>, is_name: bool, value: &Value) -> String {
        let count = self.count.replace(self.count.get() + 1);
        let (holder, name, value) = match value.as_native::<Field>() {
            Some(Field(field)) => (&self.names, format!("#w{count}"), Value::text(field.clone())),
            None if is_name => (&self.names, format!("#w{count}"), run.unknown()),
            None => (&self.values, format!(":w{count}"), mapping::required(run, value)),
        };
        run.store(holder, &Value::text(name.as_str()), value, Site::default());
        name
    }
}

/// One operator, which a callback may take out of the others.
struct Operator(std::rc::Rc<Operators>, Text);

impl Native for Operator {
    fn member(&self, _: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        Some(Value::native(Self(self.0.clone(), name.into())))
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let mut parts = form_of(method.unwrap_or(&self.1))?.split("{}");
        let mut text = parts.next()?.to_owned();
        for (at, part) in parts.enumerate() {
            text += &(self.0.placeholder(run, at == 0, &arguments.nth(at)) + part);
        }
        Some(Value::Text(text.into(), arguments.site))
    }
}

impl Chain {
    /// What the `where` callbacks ask, with the fields that hold their placeholders.
    fn tests(&self, run: &mut Interpreter<'_>, site: Site) -> (Vec<Value>, Fields) {
        let callbacks: Vec<_> = self.links.iter().filter(|it| it.0 == "where").collect();
        if callbacks.is_empty() {
            return Default::default();
        }
        // ElectroDB has placeholders of its own, and a callback need not use all that it makes.
        let [names, values] = [(); 2].map(|()| mapping::item(run, &[], true));
        let fields = vec![
            ("ExpressionAttributeNames", names.clone()),
            ("ExpressionAttributeValues", values.clone()),
        ];
        let attributes = self.schema.attributes.iter();
        let attributes: Vec<_> = attributes
            .map(|it| (it.name.clone(), Value::native(Field(it.field.clone()))))
            .collect();
        let operators =
            Operator(Operators { names, values, count: 0.into() }.into(), Text::default());
        let given =
            [mapping::item(run, &attributes, self.schema.is_open), Value::native(operators)];
        let test = |(_, arguments): &(Text, Arguments)| {
            let text = run.call(&arguments.nth(0), &Arguments::new(given.clone(), site));
            run.distribute(&text, &mut |run, it| match it.as_str() {
                _ if it.is_nothing() => Value::Undefined,
                Some("") => Value::Undefined,
                _ if !run.pieces(it).prefix().trim_start().starts_with(|it| it != '(') => {
                    it.clone()
                }
                _ => run.concatenated(&[Value::text("("), it.clone(), Value::text(")")], site),
            })
        };
        (callbacks.into_iter().map(test).collect(), fields)
    }

    /// `None` if the chain is not understood. A transaction's check has no operation.
    pub fn request(
        &self,
        run: &mut Interpreter<'_>,
        subject: &Value,
        options: &Value,
        site: Site,
    ) -> Option<(Option<Api>, Value)> {
        let (schema, method) = (&self.schema, self.links.first()?.0.as_str());
        let (mut tests, mut fields) = self.tests(run, site);
        let table =
            mapping::written_member(run, options, "table").unwrap_or_else(|| self.table(run));
        fields.push(("TableName", table));
        let api = match method {
            "create" | "put" => Some(Api::PutItem),
            "upsert" | "patch" => Some(Api::UpdateItem),
            "remove" => Some(Api::DeleteItem),
            "check" => None,
            "find" | "match" => Some(self.find(run, subject, &mut fields, &mut tests, site)),
            other => Some(Api::named(other).filter(|it| it.operation().is_some())?),
        };
        match api {
            Some(Api::Query) if method == "query" => {
                let (name, arguments) = self.links.get(1)?;
                let access = schema.accesses.iter().find(|it| it.name == *name)?;
                fields.extend(self.query(run, access, &arguments.nth(0), site));
            }
            Some(Api::Query) => {}
            // A scan picks out its own entity.
            Some(Api::Scan) => tests.push(compare(
                "{} = {}",
                Value::text(IDENTIFIERS[0]),
                std::slice::from_ref(&schema.name),
                site,
            )),
            Some(Api::PutItem) => {
                let item = schema.completed(run, subject, true, site);
                let named = stored(run, schema, &item, true, site);
                fields.push(("Item", mapping::item(run, &named, schema.is_open)));
            }
            _ => {
                let item = if method == "upsert" {
                    schema.completed(run, subject, true, site)
                } else {
                    subject.clone()
                };
                let key = keys(run, schema, schema.primary()?, &item, site)?;
                if api == Some(Api::UpdateItem) {
                    fields.push((
                        "UpdateExpression",
                        self.update(run, &item, method == "upsert", site),
                    ));
                }
                fields.push(("Key", mapping::item(run, &key, false)));
            }
        }
        if let "create" | "patch" | "remove" = method {
            let form = form_of(if method == "create" { "notExists" } else { "exists" })?;
            tests.extend(
                schema
                    .primary()?
                    .sides
                    .iter()
                    .map(|it| compare(form, Value::text(it.field.clone()), &[], site)),
            );
        }
        let has_pages = api.is_some_and(Api::has_pages);
        fields.push((
            if has_pages { "FilterExpression" } else { "ConditionExpression" },
            all_of(run, &tests, site),
        ));
        let [consistent, limit, cursor, order] =
            members(run, options, ["consistent", "limit", "cursor", "order"]);
        fields.extend(
            (has_pages || api == Some(Api::GetItem)).then_some(("ConsistentRead", consistent)),
        );
        fields.extend(
            [("Limit", limit), ("ExclusiveStartKey", cursor)].into_iter().filter(|_| has_pages),
        );
        fields.extend(
            (order.as_str() == Some("desc")).then_some(("ScanIndexForward", Value::Bool(false))),
        );
        Some((api, mapping::request(run, fields)))
    }

    /// `find` reads the index of which most of the key is given, and `match` also filters by all that is.
    fn find(
        &self,
        run: &mut Interpreter<'_>,
        given: &Value,
        fields: &mut Fields,
        tests: &mut Vec<Value>,
        site: Site,
    ) -> Api {
        let schema = &self.schema;
        if mapping::is_open(run, given) || schema.is_open {
            fields.push(("IndexName", run.unknown()));
            return Api::Query;
        }
        if self.links.first().is_some_and(|it| it.0 == "match") {
            let sides = || schema.accesses.iter().flat_map(|it| &it.sides);
            let named = mapping::entries(run, given).into_iter();
            for (name, value) in named.filter(|(name, _)| sides().all(|it| it.field != *name)) {
                tests.extend(
                    schema.attribute(&name).map(|it| {
                        compare("{} = {}", Value::text(it.field.clone()), &[value], site)
                    }),
                );
            }
        }
        let rank = |it: &&Access| {
            let all: Vec<_> = it.sides.iter().flat_map(|it| it.attributes()).collect();
            let count = all.iter().take_while(|it| run.may_have(given, it)).count();
            (count >= it.sides[0].attributes().count()).then_some((
                count == all.len(),
                count,
                it.index.is_nothing(),
            ))
        };
        let best = schema.accesses.iter().rev().filter(|it| rank(it).is_some()).max_by_key(rank);
        fields.extend(best.into_iter().flat_map(|it| self.query(run, it, given, site)));
        if best.is_some() { Api::Query } else { Api::Scan }
    }

    fn query(
        &self,
        run: &mut Interpreter<'_>,
        access: &Access,
        given: &Value,
        site: Site,
    ) -> Fields {
        let (schema, partition) = (&self.schema, &access.sides[0]);
        let operator = self.links.iter().skip(2).find_map(|(name, it)| Some((form_of(name)?, it)));
        let range = access.sides.get(1).map(|side| {
            let field = Value::text(side.field.clone());
            if let Some(name) = &self.collection {
                let own = access.collections.iter().position(|it| it == name).unwrap_or_default();
                let start = Value::text(format!("${}", access.collections[..=own].join("#")));
                return compare("begins_with({}, {})", field, &[side.recased(run, start)], site);
            }
            if let Some((form, arguments)) = operator {
                let bound = |it: &Value| {
                    let item = run.merged(&[given.clone(), it.clone()]);
                    side.value(run, schema, &item, true, site).0
                };
                return compare(
                    form,
                    field,
                    &arguments.values().map(bound).collect::<Vec<_>>(),
                    site,
                );
            }
            // Of an object that is not known, only the partition's attributes are surely there.
            let named = mapping::entries(run, given);
            let known = mapping::item(run, &named, false);
            match side.value(run, schema, &known, false, site) {
                (start, false) if start.as_str() == Some("") => Value::Undefined,
                (value, is_whole) => compare(
                    if is_whole { "{} = {}" } else { "begins_with({}, {})" },
                    field,
                    &[value],
                    site,
                ),
            }
        });
        let (value, is_whole) = partition.value(run, schema, given, false, site);
        let equality =
            [Value::text(partition.field.clone()), if is_whole { value } else { run.unknown() }];
        let condition = mapping::key_condition(run, equality, &range.unwrap_or_default(), site);
        vec![("IndexName", access.index.clone()), ("KeyConditionExpression", condition)]
    }

    /// An update also writes the attributes of its key, and each index key that its changes alter.
    fn update(
        &self,
        run: &mut Interpreter<'_>,
        subject: &Value,
        is_upsert: bool,
        site: Site,
    ) -> Value {
        let (schema, mut changes, mut assigned) = (&self.schema, Changes::default(), Vec::new());
        for (method, arguments) in self.links.iter().skip(1) {
            let given = arguments.nth(0);
            let action = match method.as_str() {
                "where" | "composite" => continue,
                "set" => {
                    assigned.push(given.clone());
                    None
                }
                "add" | "subtract" => Some(Changes::ADD),
                "append" => Some(Changes::APPEND),
                "delete" => Some(Changes::DELETE),
                "ifNotExists" => Some(Changes::SET_ONCE),
                "remove" => Some(Changes::REMOVE),
                _ => None,
            };
            let names = run.elements(&given).into_iter().filter_map(|it| it.value.as_key());
            for (action, it) in names.filter_map(|name| action.zip(schema.attribute(&name))) {
                let value = if action == Changes::REMOVE {
                    Value::Undefined
                } else {
                    run.member(&given, &it.name)
                };
                changes.push(action, Value::text(it.field.clone()), &value, site);
            }
            if mapping::is_open(run, &given) || method == "data" {
                changes.push_unknown(run, &given, site);
            }
        }
        let assigned = run.merged(&assigned);
        let (assigned, key) = (schema.completed(run, &assigned, false, site), schema.primary());
        let is_in_key = |name: &Text| {
            key.is_some_and(|it| it.sides.iter().any(|it| it.attributes().any(|it| it == name)))
        };
        let given = schema.attributes.iter().filter(|it| is_upsert || is_in_key(&it.name));
        let mut named: Vec<_> =
            given.map(|it| (it.name.clone(), run.member(subject, &it.name))).collect();
        named.extend(mapping::entries(run, &assigned));
        let item = mapping::item(run, &named, false);
        let mut written = stored(run, schema, &item, is_upsert, site);
        for side in schema.accesses.iter().filter(|_| !is_upsert).flat_map(|it| &it.sides) {
            if side.attributes().any(|it| run.may_have(&assigned, it)) {
                let (value, is_whole) = side.value(run, schema, &item, false, site);
                written.push((side.field.clone(), if is_whole { value } else { run.unknown() }));
            }
        }
        for (name, value) in written.into_iter().filter(|it| !it.1.is_nothing()) {
            if !changes.has(&name)
                && key.is_none_or(|it| it.sides.iter().all(|it| it.field != name))
            {
                changes.push(
                    Changes::SET,
                    Value::text(name),
                    &mapping::required(run, &value),
                    site,
                );
            }
        }
        changes.expression(run, site)
    }
}

/// The key of an access pattern. `None` if an item lacks a part of it, and so is not in its index.
fn keys(
    run: &mut Interpreter<'_>,
    schema: &Schema,
    access: &Access,
    item: &Value,
    site: Site,
) -> Option<Vec<(Text, Value)>> {
    let mut named = Vec::new();
    for side in &access.sides {
        let value = match side.value(run, schema, item, false, site) {
            (value, true) => value,
            _ if access.index.is_nothing() => run.unknown(),
            _ => return None,
        };
        let is_there = if access.is_conditional { run.undecided(&[]) } else { true.into() };
        named.push((side.field.clone(), Value::either(is_there, value, Value::Undefined)));
    }
    Some(named)
}

/// An item's attributes under their fields, with its identifiers and, if it `has_keys`, those.
fn stored(
    run: &mut Interpreter<'_>,
    schema: &Schema,
    item: &Value,
    has_keys: bool,
    site: Site,
) -> Vec<(Text, Value)> {
    let attributes =
        schema.attributes.iter().map(|it| (it.field.clone(), run.member(item, &it.name)));
    let mut named: Vec<_> = attributes.collect();
    named.extend(
        IDENTIFIERS.map(Text::from).into_iter().zip([schema.name.clone(), schema.version.clone()]),
    );
    for access in schema.accesses.iter().filter(|_| has_keys) {
        named.extend(keys(run, schema, access, item, site).into_iter().flatten());
    }
    named
}
