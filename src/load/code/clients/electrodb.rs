//! ElectroDB, whose entities say how their keys are built.

use super::Client;
use crate::load::code::machine::Machine;
use crate::load::code::machine::value::{Arguments, Hole, Site, Value};
use crate::model::Api;
use crate::source::Text;

/// An entity or a service, and what has been said of a request on it so far.
#[derive(Clone)]
pub struct Chain {
    /// An entity's schema, or a service's entities.
    subject: Value,
    is_service: bool,
    table: Value,
    /// The members and methods that were named, each with its first argument.
    links: Vec<(Text, Value)>,
}

const MAX_LINKS: usize = 32;

impl Chain {
    fn then(&self, name: &str, argument: Value) -> Value {
        let links =
            self.links.iter().cloned().chain([(name.into(), argument)]).take(MAX_LINKS).collect();
        Client::Electro(Self { links, ..self.clone() }).into()
    }

    fn arguments<'c>(&'c self, methods: &'c [&str]) -> impl Iterator<Item = &'c Value> {
        self.links
            .iter()
            .filter(|(name, _)| methods.contains(&name.as_str()))
            .map(|(_, argument)| argument)
    }
}

fn chain_of(value: &Value) -> Option<&Chain> {
    if let Value::Client(client) = value
        && let Client::Electro(chain) = &**client
    {
        Some(chain)
    } else {
        None
    }
}

impl Machine<'_> {
    pub(super) fn electro_constructor(
        &mut self,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match name {
            "Entity" | "Service" => {
                let table = self.member(&arguments.nth(1), "table");
                Some(
                    Client::Electro(Chain {
                        subject: arguments.nth(0),
                        is_service: name == "Service",
                        table,
                        links: Vec::new(),
                    })
                    .into(),
                )
            }
            "createSchema" => Some(arguments.nth(0)),
            _ => None,
        }
    }

    pub(super) fn electro_member(&mut self, chain: &Chain, name: &str) -> Value {
        match chain.links.as_slice() {
            [] if name == "entities" && chain.is_service => self.electro_entities(chain),
            _ => chain.then(name, Value::Absent),
        }
    }

    /// A service's entities, each on the service's table if that has one.
    fn electro_entities(&mut self, service: &Chain) -> Value {
        let entities =
            self.heap.object(&service.subject).map(|it| it.entries.clone()).unwrap_or_default();
        let joined = |entity: &Chain| Chain {
            table: if service.table.is_nothing() {
                entity.table.clone()
            } else {
                service.table.clone()
            },
            ..entity.clone()
        };
        self.object(entities.iter().filter_map(|(name, entity)| {
            Some((name.as_str(), Client::Electro(joined(chain_of(entity)?)).into()))
        }))
    }

    pub(super) fn electro_call(
        &mut self,
        chain: &Chain,
        method: Option<&str>,
        arguments: &Arguments,
        site: Site,
    ) -> Value {
        match method {
            Some("go") => {
                self.electro_go(chain, &arguments.nth(0), site).unwrap_or_else(|| self.unknown())
            }
            Some(name) => chain.then(name, arguments.nth(0)),
            None => chain.then("", arguments.nth(0)),
        }
    }

    fn electro_go(&mut self, chain: &Chain, options: &Value, site: Site) -> Option<Value> {
        let (api, request) = match chain.links.as_slice() {
            [(first, _), (kind, build), ..] if chain.is_service && first == "transaction" => {
                let (entities, actions) = (self.electro_entities(chain), self.list([]));
                let members = self.call(build, &Arguments::of([entities]), site);
                self.for_each(&members, &mut |this, member| {
                    if let Some((api, request)) = chain_of(&member)
                        .and_then(|it| this.electro_request(it, &Value::Absent, site))
                    {
                        let action = this.object([(api.name(), request)]);
                        this.store(&actions, &Value::Absent, action);
                    }
                });
                (
                    if kind == "get" { Api::TransactGetItems } else { Api::TransactWriteItems },
                    self.object([("TransactItems", actions)]),
                )
            }
            [(_, _), (collection, key), ..] if chain.is_service => {
                let entities = self.electro_entities(chain);
                let entities: Vec<_> = self
                    .heap
                    .object(&entities)?
                    .entries
                    .values()
                    .filter_map(chain_of)
                    .cloned()
                    .collect();
                let (entity, access) = entities.into_iter().find_map(|it| {
                    self.electro_access(&it, "collection", Some(collection))
                        .map(|access| (it, access))
                })?;
                let links = vec![("query".into(), Value::Absent), (access, key.clone())];
                self.electro_request(&Chain { links, ..entity }, options, site)?
            }
            _ => self.electro_request(chain, options, site)?,
        };
        let answer = self.send(api, &request, site);
        let [pages, cursor, count] = ["pages", "cursor", "count"].map(|name| {
            !options.is_nothing() && !matches!(self.member(options, name), Value::Absent)
        });
        let found = self.outcome.calls.last_mut()?;
        found.follows_pages |= pages || cursor || count;
        // Its attributes may be stored under other names, and its expressions are its own.
        found.items_escape = true;
        found.has_own_names = true;
        found.requests.iter_mut().for_each(|it| (it.written, it.is_exact) = (None, false));
        Some(answer)
    }

    /// The name of an entity's access pattern whose `field` is, or has in it, `wanted`.
    fn electro_access(
        &mut self,
        entity: &Chain,
        field: &str,
        wanted: Option<&Text>,
    ) -> Option<Text> {
        let indexes = self.member(&entity.subject, "indexes");
        let indexes = self.heap.object(&indexes)?.entries.clone();
        let fits = |(_, index): &(Text, Value)| {
            let value = self.member(index, field);
            value.literal() == wanted
                || self
                    .heap
                    .object(&value)
                    .is_some_and(|list| list.items.iter().any(|it| it.literal() == wanted))
        };
        indexes.into_iter().find(fits).map(|(name, _)| name)
    }

    fn electro_request(
        &mut self,
        chain: &Chain,
        options: &Value,
        site: Site,
    ) -> Option<(Api, Value)> {
        let ((method, argument), indexes) =
            (chain.links.first()?, self.member(&chain.subject, "indexes"));
        let api = match method.as_str() {
            "create" | "put" => Api::PutItem,
            "upsert" | "patch" => Api::UpdateItem,
            "remove" => Api::DeleteItem,
            "find" | "match" => Api::Query,
            other => Api::named(other)?,
        };
        let table = Some(self.member(options, "table"))
            .filter(|it| self.heap.object(options).is_some() && !it.is_nothing())
            .unwrap_or(chain.table.clone());
        let is_batch = self.heap.object(argument).is_some_and(|it| it.is_list());
        let first = if is_batch {
            self.elements(argument).first().cloned().unwrap_or_default()
        } else {
            argument.clone()
        };
        let mut fields = vec![("TableName", table.clone())];
        if chain.arguments(&["where", "create", "patch", "remove"]).next().is_some()
            && (method != "update" || chain.arguments(&["where"]).next().is_some())
        {
            fields.push((
                if api.has_pages() { "FilterExpression" } else { "ConditionExpression" },
                self.unknown(),
            ));
        }
        match api {
            Api::Scan => {}
            Api::Query if method != "query" => fields.push(("IndexName", self.unknown())),
            Api::Query => {
                let (access, given) = chain.links.get(1)?;
                let index = self.member(&indexes, access);
                let (name, value) = self.electro_key(chain, &index, "pk", given, site)?;
                fields.extend([
                    ("IndexName", self.member(&index, "index")),
                    ("KeyConditionExpression", Value::text("#key = :key AND #range > :key", site)),
                    ("ExpressionAttributeValues", self.object([(":key", value)])),
                    ("ExpressionAttributeNames", self.object([("#key", Value::text(name, site))])),
                ]);
            }
            _ => {
                let primary = self.electro_access(chain, "index", None);
                let wanted = self
                    .heap
                    .object(&indexes)?
                    .entries
                    .clone()
                    .into_iter()
                    .filter(|(name, _)| api == Api::PutItem || Some(name) == primary.as_ref());
                let keys: Vec<_> = wanted
                    .flat_map(|(_, index)| {
                        ["pk", "sk"].map(|side| self.electro_key(chain, &index, side, &first, site))
                    })
                    .flatten()
                    .collect();
                fields.push((
                    if api == Api::PutItem { "Item" } else { "Key" },
                    self.object(keys.iter().map(|(name, value)| (name.as_str(), value.clone()))),
                ));
            }
        }
        fields.extend(
            (api.has_pages() && !options.is_nothing())
                .then(|| ("Limit", self.member(options, "limit"))),
        );
        let request = self.object(fields);
        if !is_batch {
            return Some((api, request));
        }
        let key = self.member(&request, "Key");
        let keys = self.list([key]);
        let member =
            self.object([if api == Api::GetItem { ("Keys", keys) } else { (api.name(), request) }]);
        Some((
            if api == Api::GetItem { Api::BatchGetItem } else { Api::BatchWriteItem },
            self.batch(&table, &member),
        ))
    }

    /// One side of an index's key: its attribute, and its value for an item with some attributes.
    fn electro_key(
        &mut self,
        chain: &Chain,
        index: &Value,
        side: &str,
        given: &Value,
        site: Site,
    ) -> Option<(Text, Value)> {
        let key = self.member(index, side);
        let [field, composite, template] =
            ["field", "composite", "template"].map(|name| self.member(&key, name));
        let composite: Vec<_> = self
            .elements(&composite)
            .iter()
            .map(|it| it.literal().cloned())
            .collect::<Option<_>>()?;
        let model = self.member(&chain.subject, "model");
        let [service, entity, version] = ["service", "entity", "version"]
            .map(|name| self.member(&model, name).literal().cloned().unwrap_or_default());
        let start =
            if side == "pk" { format!("${service}") } else { format!("${entity}_{version}") };
        let default = composite.iter().fold(start.to_lowercase(), |text, name| {
            format!("{text}#{}_{{{name}}}", name.to_lowercase())
        });
        let template = match template.literal() {
            Some(text) => text.replace("${", "{"),
            None if template.is_nothing()
                && composite.as_slice() != std::slice::from_ref(field.literal()?) =>
            {
                default
            }
            None => composite.iter().map(|name| format!("{{{name}}}")).collect(),
        };
        let attributes = self.member(&chain.subject, "attributes");
        let named = composite.into_iter().map(|name| {
            let (value, attribute) = (self.member(given, &name), self.member(&attributes, &name));
            let kind = self.member(&attribute, "type");
            let values = self
                .heap
                .object(&kind)
                .iter()
                .flat_map(|it| &it.items)
                .filter_map(Value::literal)
                .cloned()
                .collect();
            let hole = Hole { values, sources: self.sources_of([&value]), ..self.hole(&name) };
            (name, hole.into())
        });
        let arguments = Arguments { named: named.collect(), ..Arguments::default() };
        Some((
            field.literal()?.clone(),
            self.format(&template, &arguments, key.site().or(field.site()).unwrap_or(site)),
        ))
    }
}
