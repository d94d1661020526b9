//! ElectroDB, whose entities say how their keys are built.

use super::{Outgoing, batch, batch_write};
use crate::interpret::{Arguments, Facts, Interpreter, Library, Native, Selector, Site, Value};
use crate::model::{Api, tag};
use crate::source::{Partial, Piece, Text};

pub const SIGNS: &[&str] = &["electrodb", ".go("];

const MAX_LINKS: usize = 32;

pub struct Client;

/// An entity or a service, and what has been said of a request on it so far.
#[derive(Clone)]
struct Chain {
    /// An entity's schema, or a service's entities.
    subject: Value,
    is_service: bool,
    table: Value,
    /// The members and methods that were named, each with its first argument.
    links: Vec<(Text, Value)>,
}

impl Library for Client {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        match name.strip_prefix("electrodb.")? {
            class @ ("Entity" | "Service") => {
                let table = run.member(&arguments.nth(1), "table");
                Some(Value::native(Chain {
                    subject: arguments.nth(0),
                    is_service: class == "Service",
                    table,
                    links: Vec::new(),
                }))
            }
            "createSchema" => Some(arguments.nth(0)),
            _ => None,
        }
    }
}

impl Native for Chain {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        let is_entities = self.links.is_empty() && self.is_service && name == "entities";
        Some(if is_entities {
            self.entities_as_map(run)
        } else {
            self.then(name, Value::Undefined)
        })
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if method != Some("go") {
            return Some(self.then(method.unwrap_or_default(), arguments.nth(0)));
        }
        let (options, site) = (arguments.nth(0), arguments.site);
        let (api, request) =
            self.request(run, &options, site).unwrap_or_else(|| (Api::Unknown, run.unknown()));
        let repeats = run.is_open(&options)
            || ["pages", "cursor", "count"].iter().any(|it| run.may_have(&options, it));
        let tags: &[_] = if repeats { &[tag::MAPPED, tag::REPEATS] } else { &[tag::MAPPED] };
        let response = Outgoing { api, request: &request, tags, site }.send(run);
        let data = if api.has_pages() { "Items" } else { "Item" };
        let left = if api == Api::BatchGetItem { "UnprocessedKeys" } else { "UnprocessedItems" };
        let members = [
            ("data", data),
            ("cursor", "LastEvaluatedKey"),
            ("unprocessed", left),
            ("canceled", "CancellationReasons"),
        ];
        let members =
            members.map(|(own, name)| (own, run.part(&response, Selector::Member(name.into()))));
        Some(run.map(members))
    }

    fn weight(&self) -> usize {
        let held = self.links.iter().map(|(_, it)| it).chain([&self.subject, &self.table]);
        held.fold(1, |sum, it| sum.saturating_add(it.weight()))
    }
}

fn entries(run: &mut Interpreter<'_>, map: &Value) -> Vec<(Text, Value)> {
    run.pairs(map).into_iter().filter_map(|(name, it)| Some((name.as_key()?, it.value))).collect()
}

impl Chain {
    fn then(&self, name: &str, argument: Value) -> Value {
        let links =
            self.links.iter().cloned().chain([(name.into(), argument)]).take(MAX_LINKS).collect();
        Value::native(Self { links, ..self.clone() })
    }

    fn has_link(&self, names: &[&str]) -> bool {
        self.links.iter().any(|(name, _)| names.contains(&name.as_str()))
    }

    /// A service's entities, each on the service's table if that has one.
    fn entities(&self, run: &mut Interpreter<'_>) -> Vec<(Text, Self)> {
        let joined = |(name, entity): (Text, Value)| {
            let entity = entity.as_native::<Self>()?;
            let table = if self.table.is_nothing() { &entity.table } else { &self.table }.clone();
            Some((name, Self { table, ..entity.clone() }))
        };
        entries(run, &self.subject).into_iter().filter_map(joined).collect()
    }

    fn entities_as_map(&self, run: &mut Interpreter<'_>) -> Value {
        let entities = self.entities(run);
        run.map(entities.iter().map(|(name, it)| (name.as_str(), Value::native(it.clone()))))
    }

    fn request(
        &self,
        run: &mut Interpreter<'_>,
        options: &Value,
        site: Site,
    ) -> Option<(Api, Value)> {
        match self.links.as_slice() {
            [(first, _), (kind, build), ..] if self.is_service && first == "transaction" => {
                let entities = self.entities_as_map(run);
                let members = run.call(build, &Arguments::new([entities], site));
                let members = run.elements(&members);
                let actions = run.for_each(&members, &mut |run, member| match member
                    .as_native::<Self>()
                    .and_then(|it| it.of_entity(run, &Value::Undefined, site))
                {
                    Some((api, request)) => run.map([(api.name(), request)]),
                    None => run.unknown(),
                });
                let actions = run.list_of(actions);
                Some((
                    if kind == "get" { Api::TransactGetItems } else { Api::TransactWriteItems },
                    run.map([("TransactItems", actions)]),
                ))
            }
            [_, (collection, key), ..] if self.is_service => {
                let mut entities = self.entities(run).into_iter();
                let (access, entity) = entities.find_map(|(_, it)| {
                    Some((it.access(run, "collection", Some(collection))?, it))
                })?;
                let links = vec![("query".into(), Value::Undefined), (access, key.clone())];
                Self { links, ..entity }.of_entity(run, options, site)
            }
            _ => self.of_entity(run, options, site),
        }
    }

    /// The name of the entity's access pattern whose `field` is, or has in it, `wanted`.
    fn access(&self, run: &mut Interpreter<'_>, field: &str, wanted: Option<&str>) -> Option<Text> {
        let indexes = run.member(&self.subject, "indexes");
        entries(run, &indexes).into_iter().find_map(|(name, index)| {
            let value = run.member(&index, field);
            let fits = if run.is_list(&value) {
                run.elements(&value).iter().any(|it| it.value.as_str() == wanted)
            } else {
                value.as_str() == wanted
            };
            fits.then_some(name)
        })
    }

    fn of_entity(
        &self,
        run: &mut Interpreter<'_>,
        options: &Value,
        site: Site,
    ) -> Option<(Api, Value)> {
        let ((method, argument), indexes) =
            (self.links.first()?, run.member(&self.subject, "indexes"));
        let api = match method.as_str() {
            "create" | "put" => Api::PutItem,
            "upsert" | "patch" => Api::UpdateItem,
            "remove" => Api::DeleteItem,
            "find" | "match" => Api::Query,
            other => Api::named(other)?,
        };
        let table = if run.may_have(options, "table") {
            run.member(options, "table")
        } else {
            self.table.clone()
        };
        let elements = run.is_list(argument).then(|| run.elements(argument));
        let given = elements
            .as_ref()
            .map_or(Some(argument), |it| Some(&it.first()?.value))
            .cloned()
            .unwrap_or_default();
        let mut fields = vec![("TableName", table.clone())];
        if self.has_link(&["where"]) || ["create", "patch", "remove"].contains(&method.as_str()) {
            fields.push((
                if api.has_pages() { "FilterExpression" } else { "ConditionExpression" },
                run.unknown(),
            ));
        }
        if run.may_have(options, "consistent") {
            fields.push(("ConsistentRead", run.member(options, "consistent")));
        }
        match api {
            Api::Scan => {}
            Api::Query if method != "query" => fields.push(("IndexName", run.unknown())),
            Api::Query => {
                let (access, given) = self.links.get(1)?;
                let index = run.member(&indexes, access);
                let (name, value) = self.key(run, &index, "pk", given, site)?;
                fields.extend([
                    ("IndexName", run.member(&index, "index")),
                    ("KeyConditionExpression", Value::text("#key = :key AND #range > :key")),
                    ("ExpressionAttributeValues", run.map([(":key", value)])),
                    ("ExpressionAttributeNames", {
                        let range = run.unknown();
                        run.map([("#key", Value::text(name)), ("#range", range)])
                    }),
                ]);
            }
            _ => {
                let (primary, mut keys) = (self.access(run, "index", None), Vec::new());
                for (_, index) in entries(run, &indexes)
                    .into_iter()
                    .filter(|(name, _)| api == Api::PutItem || Some(name) == primary.as_ref())
                {
                    keys.extend(
                        ["pk", "sk"]
                            .into_iter()
                            .filter_map(|side| self.key(run, &index, side, &given, site)),
                    );
                }
                fields.push((
                    if api == Api::PutItem { "Item" } else { "Key" },
                    run.map(keys.iter().map(|(name, value)| (name.as_str(), value.clone()))),
                ));
            }
        }
        if api.has_pages() {
            fields.push(("Limit", run.member(options, "limit")));
        }
        let request = run.map(fields);
        let Some(elements) = elements else { return Some((api, request)) };
        let subject = run.member(&request, if api == Api::PutItem { "Item" } else { "Key" });
        let member = if api == Api::GetItem {
            subject
        } else {
            batch_write(run, api == Api::PutItem, subject)
        };
        // The client splits a long list into batches.
        let members = run.list(elements.first().map(|_| member));
        Some(match api {
            Api::GetItem => {
                let gets = run.map([("Keys", members)]);
                (Api::BatchGetItem, batch(run, &table, gets))
            }
            _ => (Api::BatchWriteItem, batch(run, &table, members)),
        })
    }

    /// One side of an index's key: its attribute, and its value for an item with some attributes.
    fn key(
        &self,
        run: &mut Interpreter<'_>,
        index: &Value,
        side: &str,
        given: &Value,
        site: Site,
    ) -> Option<(Text, Value)> {
        let key = run.member(index, side);
        let [field, composite, template] =
            ["field", "composite", "template"].map(|name| run.member(&key, name));
        let name = field.as_key()?;
        let composite: Vec<_> =
            run.elements(&composite).iter().map(|it| it.value.as_key()).collect::<Option<_>>()?;
        let model = run.member(&self.subject, "model");
        let [service, entity, version] = ["service", "entity", "version"]
            .map(|it| run.member(&model, it).as_key().unwrap_or_default());
        let template: Partial<&str> = match template.as_str() {
            Some(text) => Partial::scan(text),
            None if template.is_nothing() && composite != [name.clone()] => {
                let start = if side == "pk" {
                    format!("${service}")
                } else {
                    format!("${entity}_{version}")
                };
                let labelled = composite.iter().flat_map(|it| {
                    [
                        Piece::Literal(format!("#{}_", it.to_lowercase()).into()),
                        Piece::Hole(it.as_str()),
                    ]
                });
                std::iter::once(Piece::Literal(start.to_lowercase().into()))
                    .chain(labelled)
                    .collect()
            }
            None => composite.iter().map(|it| Piece::Hole(it.as_str())).collect(),
        };
        let attributes = run.member(&self.subject, "attributes");
        let piece = |piece| match piece {
            Piece::Literal(text) => Value::text(text),
            Piece::Hole(name) => {
                let (value, attribute) = (run.member(given, name), run.member(&attributes, name));
                let kind = run.member(&attribute, "type");
                let choices = if run.is_list(&kind) { run.elements(&kind) } else { Vec::new() };
                let facts = Facts {
                    values: choices.iter().filter_map(|it| it.value.as_key()).collect(),
                    ..Facts::default()
                };
                run.computed_named(&[value], name, facts)
            }
        };
        let pieces: Vec<_> = template.into_iter().map(piece).collect();
        Some((name, run.concatenated(&pieces, field.site().unwrap_or(site))))
    }
}
