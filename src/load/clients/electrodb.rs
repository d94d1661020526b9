//! ElectroDB, whose entities say how their keys are built. It splits batches and hands back what
//! they leave, and follows pages as far as `pages` or `count` asks.

mod requests;
mod schema;

use std::rc::Rc;

use self::schema::{Access, Schema};
use super::mapping::{self, Index, Key, Layout, Mapper, Pending, entries, part};
use crate::interpret::{Arguments, Element, Interpreter, Library, Native, Site, Value};
use crate::model::Api;
use crate::source::Text;

pub const SIGNS: &[&str] = &["electrodb", ".go("];
pub const MAPPER: Mapper = Mapper {
    package: "electrodb",
    library: &Client,
    layouts,
    rare_methods: &[("go", Api::Unknown)],
    common_methods: &[],
};

const MAX_LINKS: usize = 32;

pub struct Client;

/// An entity or a service, and what has been said of a request on it so far.
#[derive(Clone, Default)]
struct Chain {
    schema: Rc<Schema>,
    /// A service's entities.
    entities: Option<Value>,
    /// The configuration that holds the table's name, which a service may change.
    configuration: Value,
    /// The members and methods that were named.
    links: Vec<(Text, Arguments)>,
    /// The collection that is read, in place of the entity alone.
    collection: Option<Text>,
}

impl Library for Client {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let (name, first) = (name.strip_prefix("electrodb.")?, arguments.nth(0));
        let table = run.member(&arguments.nth(1), "table");
        let chain =
            Chain { configuration: run.map([("table", table.clone())]), ..Chain::default() };
        Some(match name {
            "Entity" => Value::native(Chain { schema: Rc::new(Schema::new(run, &first)), ..chain }),
            "Service" => {
                let service = Chain { entities: Some(first), ..chain };
                service.set_table(run, &table);
                Value::native(service)
            }
            "createSchema" => first,
            _ => return None,
        })
    }

    fn instance(&self, run: &mut Interpreter<'_>, class: &str, unknown: &Value) -> Option<Value> {
        (class == "electrodb.Entity").then(|| {
            let configuration = run.map([("table", unknown.clone())]);
            let schema = Rc::new(Schema { is_open: true, ..Schema::default() });
            Value::native(Chain { schema, configuration, ..Chain::default() })
        })
    }
}

fn layouts(run: &mut Interpreter<'_>, made: &Value) -> Vec<Layout> {
    let Some(chain) = made.as_native::<Chain>() else { return Vec::new() };
    let entities = if chain.entities.is_some() { chain.entities(run) } else { vec![chain.clone()] };
    let key = |access: &Access| {
        let sides = access.sides.iter();
        Key(sides
            .map(|it| {
                [Value::text(it.field.clone()), Value::text(if it.is_number { "N" } else { "S" })]
            })
            .collect())
    };
    let layout = |entity: &Chain| {
        let (table, primary) =
            (run.member(&entity.configuration, "table"), entity.schema.primary()?);
        let index = |it: &Access| Index {
            name: it.index.clone(),
            is_local: false,
            key: key(it),
            projection: run.unknown(),
        };
        let indexes =
            entity.schema.accesses.iter().filter(|it| !it.index.is_nothing()).map(index).collect();
        let (model, key) = (entity.schema.name.clone(), key(primary));
        (!table.is_nothing()).then_some(Layout { table, model, is_default: false, key, indexes })
    };
    entities.iter().filter_map(layout).collect()
}

impl Native for Chain {
    fn member(&self, _: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        match (&self.entities, name) {
            (Some(entities), "entities") if self.links.is_empty() => Some(entities.clone()),
            _ => Some(self.then(name, Arguments::default())),
        }
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (first, site) = (arguments.nth(0), arguments.site);
        Some(match method {
            Some("go") => self.go(run, &first, site),
            Some("params") => {
                let (_, request) = self.request(run, &self.subject(), &first, site)?;
                mapping::handed_back(run, request, site)
            }
            Some("commit") => {
                let (api, request) = self.request(run, &self.subject(), &first, site)?;
                Value::native(Pending { api, request })
            }
            Some("setTableName") => {
                self.set_table(run, &first);
                Value::Undefined
            }
            Some("getTableName") => self.table(run),
            Some("parse" | "setClient" | "setIdentifier") if self.links.is_empty() => {
                run.computed(&[first])
            }
            Some(name) => self.then(name, arguments.clone()),
            // A method that was taken from its object is called now.
            None => {
                let mut called = self.clone();
                called.links.last_mut()?.1 = arguments.clone();
                Value::native(called)
            }
        })
    }

    fn weight(&self) -> usize {
        self.links
            .iter()
            .flat_map(|it| it.1.values())
            .fold(1, |sum, it| sum.saturating_add(it.weight()))
    }
}

impl Chain {
    fn then(&self, name: &str, arguments: Arguments) -> Value {
        let links =
            self.links.iter().cloned().chain([(name.into(), arguments)]).take(MAX_LINKS).collect();
        Value::native(Self { links, ..self.clone() })
    }

    fn subject(&self) -> Value {
        self.links.first().map(|it| it.1.nth(0)).unwrap_or_default()
    }

    fn table(&self, run: &mut Interpreter<'_>) -> Value {
        let table = run.member(&self.configuration, "table");
        mapping::required(run, &table)
    }

    fn entities(&self, run: &mut Interpreter<'_>) -> Vec<Self> {
        let all = self.entities.as_ref().map(|it| entries(run, it)).unwrap_or_default();
        all.iter().filter_map(|it| it.1.as_native::<Self>().cloned()).collect()
    }

    fn set_table(&self, run: &mut Interpreter<'_>, table: &Value) {
        for it in self.entities(run).iter().chain([self]).filter(|_| !table.is_nothing()) {
            run.annotate(&it.configuration, "table", table.clone());
        }
    }

    fn go(&self, run: &mut Interpreter<'_>, options: &Value, site: Site) -> Value {
        let (api, response) = self.send(run, options, site).unwrap_or_else(|| {
            let table = self.table(run);
            (Api::Unknown, mapping::send_unknown(run, table, site))
        });
        let data = match api {
            Api::Query | Api::Scan => "Items",
            Api::GetItem => "Item",
            Api::BatchGetItem | Api::TransactGetItems => "Responses",
            _ => "Attributes",
        };
        let left = if api == Api::BatchGetItem { "UnprocessedKeys" } else { "UnprocessedItems" };
        let members = [
            ("data", data),
            ("cursor", "LastEvaluatedKey"),
            ("unprocessed", left),
            ("canceled", "CancellationReasons"),
        ];
        let members = members.map(|(own, name)| (own, part(run, &response, name)));
        run.map(members)
    }

    fn send(&self, run: &mut Interpreter<'_>, options: &Value, site: Site) -> Option<(Api, Value)> {
        match (self.links.as_slice(), &self.entities) {
            ([(first, _), (kind, build), ..], Some(entities)) if first == "transaction" => {
                let members = run.call(&build.nth(0), &Arguments::new([entities.clone()], site));
                let (members, api) =
                    (run.elements(&members), Api::named(&format!("transact{kind}"))?);
                Some((api, mapping::send_transaction(run, &members, site)))
            }
            ([_, (collection, key), rest @ ..], Some(_)) => {
                self.entities(run).into_iter().find_map(|entity| {
                    let access = entity
                        .schema
                        .accesses
                        .iter()
                        .find(|it| it.collections.contains(collection))?;
                    let start = [
                        ("query".into(), Arguments::default()),
                        (access.name.clone(), key.clone()),
                    ];
                    let links = start.into_iter().chain(rest.iter().cloned()).collect();
                    Self { links, collection: Some(collection.clone()), ..entity }
                        .send(run, options, site)
                })
            }
            ([(method, _), ..], None) if run.is_list(&self.subject()) => {
                let api = if method == "get" { Api::BatchGetItem } else { Api::BatchWriteItem };
                let given = run.elements(&self.subject());
                let member = |it: Element| {
                    let (api, request) = self.request(run, &it.value, options, site)?;
                    Some(Element { value: Value::native(Pending { api, request }), ..it })
                };
                let members: Vec<_> = given.into_iter().filter_map(member).collect();
                let (table, retries) = (self.table(run), run.may_have(options, "autoretry"));
                Some((
                    api,
                    mapping::send_batch(run, (api, &table), &members, [true, retries], site),
                ))
            }
            _ => {
                let (api, request) = self.request(run, &self.subject(), options, site)?;
                let [pages, count] = mapping::members(run, options, ["pages", "count"]);
                let repeats =
                    api?.has_pages() && (mapping::may_exceed_one(&pages) || !count.is_nothing());
                Some((api?, mapping::send(run, api?, &request, repeats, site)))
            }
        }
    }
}
