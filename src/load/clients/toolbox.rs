//! DynamoDB-Toolbox. Version 0 has a method for each request, and leaves further pages and the rest
//! of a batch to `next`. Later versions build commands, which repeat as `maxPages` and `maxAttempts` allow.

mod commands;
mod items;
mod requests;
mod schema;

use std::rc::Rc;

use self::commands::Command;
use self::items::Operation;
use self::requests::Target;
use self::schema::{Affixes, Entity, Schema, Table};
use super::mapping::{self, Layout, Mapper, Pending, entries, is_false, part};
use crate::interpret::{Arguments, Count, Element, Interpreter, Library, Native, Site, Value};
use crate::model::Api;

pub const SIGNS: &[&str] = &[PACKAGE];
pub const MAPPER: Mapper = Mapper {
    package: PACKAGE,
    library: &Client,
    layouts,
    rare_methods: &[
        ("send", Api::Unknown),
        ("query", Api::Query),
        ("scan", Api::Scan),
        ("batchGet", Api::BatchGetItem),
        ("batchWrite", Api::BatchWriteItem),
        ("transactGet", Api::TransactGetItems),
        ("transactWrite", Api::TransactWriteItems),
    ],
    common_methods: &[
        ("get", Api::GetItem),
        ("put", Api::PutItem),
        ("update", Api::UpdateItem),
        ("delete", Api::DeleteItem),
    ],
};

const PACKAGE: &str = "dynamodb-toolbox";
const TYPES: [&str; 12] = [
    "string", "number", "boolean", "binary", "nul", "any", "set", "list", "tuple", "map", "record",
    "anyOf",
];

pub struct Client;

/// A table or an entity.
#[derive(Clone)]
struct Handle {
    table: Rc<Table>,
    /// What an entity was made from. Version 0 lets it be given its table later.
    entity: Option<(Rc<Entity>, Value)>,
}

impl Library for Client {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let (module, member) =
            name.strip_prefix(PACKAGE).filter(|it| !it.contains("()"))?.rsplit_once('.')?;
        let (first, site) = (arguments.nth(0), arguments.site);
        Some(match member {
            "Table" => Value::native(Handle { table: Table::new(run, &first, site), entity: None }),
            "Entity" => {
                let (options, table) =
                    (run.merged(std::slice::from_ref(&first)), run.member(&first, "table"));
                let table = table_of(run, &table);
                let entity = Some((Rc::new(Entity::new(run, &first, &table)), options));
                Value::native(Handle { table, entity })
            }
            "item" | "schema" => Value::native(Schema { settings: vec![("and".into(), first)] }),
            _ if TYPES.contains(&member) => {
                let is_scalar = TYPES[..6].contains(&member);
                let options = if is_scalar {
                    first
                } else {
                    arguments
                        .positional
                        .last()
                        .filter(|_| arguments.positional.len() > 1)
                        .cloned()
                        .unwrap_or_default()
                };
                Value::native(Schema { settings: entries(run, &options) })
            }
            "prefix" | "suffix" => {
                let delimiter =
                    mapping::or(run.member(&arguments.nth(1), "delimiter"), Value::text("#"));
                Value::native(Affixes(match member {
                    "prefix" => [run.concatenated(&[first, delimiter], site), Value::Undefined],
                    _ => [Value::Undefined, run.concatenated(&[delimiter, first], site)],
                }))
            }
            _ if let Some(action) = Operation::action(member) => {
                Value::native(Operation(action, first))
            }
            _ => {
                let kind = member.strip_prefix("execute")?;
                let api =
                    Api::named(if kind.is_empty() { module.rsplit('/').next()? } else { kind })?;
                commands::execute(run, api, arguments)
            }
        })
    }

    fn instance(&self, run: &mut Interpreter<'_>, class: &str, unknown: &Value) -> Option<Value> {
        let entity = match class.strip_prefix(PACKAGE)?.rsplit('.').next()? {
            "Entity" => Some((Rc::new(Entity::unknown()), Value::Undefined)),
            "Table" => None,
            _ => return None,
        };
        Some(Value::native(Handle { table: table_of(run, unknown), entity }))
    }
}

fn table_of(run: &mut Interpreter<'_>, value: &Value) -> Rc<Table> {
    match value.leaves().filter(|it| !it.is_nothing()).collect::<Vec<_>>()[..] {
        [only] if let Some(handle) = run.extended(only).as_native::<Handle>() => {
            Rc::clone(&handle.table)
        }
        _ => Rc::new(Table { name: run.computed(std::slice::from_ref(value)), ..Table::default() }),
    }
}

fn layouts(_: &mut Interpreter<'_>, made: &Value) -> Vec<Layout> {
    let layout = |it: &Handle| Layout {
        table: it.table.name.clone(),
        model: Value::Undefined,
        is_default: false,
        key: it.table.key.clone(),
        indexes: it.table.indexes.clone(),
    };
    made.as_native::<Handle>().filter(|it| it.entity.is_none()).map(layout).into_iter().collect()
}

/// A list of a call's arguments, however many there are.
fn all_arguments(run: &mut Interpreter<'_>, arguments: &Arguments) -> Value {
    let rest =
        arguments.rest.iter().map(|it| Element { count: Count::ANY, ..Element::one(it.clone()) });
    run.list_of(arguments.positional.iter().cloned().map(Element::one).chain(rest).collect())
}

impl Handle {
    fn target(&self, run: &mut Interpreter<'_>) -> Target {
        let Some((entity, options)) = &self.entity else {
            return Target { table: Rc::clone(&self.table), entity: Rc::new(Entity::unknown()) };
        };
        if !self.table.key.0.is_empty() || options.is_nothing() {
            return Target { table: Rc::clone(&self.table), entity: Rc::clone(entity) };
        }
        let table = run.member(options, "table");
        let table = table_of(run, &table);
        Target { entity: Rc::new(Entity::new(run, options, &table)), table }
    }

    fn set_table(&self, run: &mut Interpreter<'_>, table: &Value, site: Site) {
        if let Some((_, options)) = &self.entity {
            run.store(options, &Value::text("table"), table.clone(), site);
        }
    }

    /// A method of version 0, which may end in `Params`, `Batch` or `Transaction`.
    fn request(
        &self,
        run: &mut Interpreter<'_>,
        method: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let ending = ["Params", "Batch", "Transaction"].into_iter().find(|it| method.ends_with(it));
        let name = method.strip_suffix(ending.unwrap_or_default())?;
        let api = if name == "conditionCheck" { None } else { Some(Api::named(name)?) };
        let (target, first, site) = (self.target(run), arguments.nth(0), arguments.site);
        let at = usize::from(api != Some(Api::Scan));
        let (options, extra) = (arguments.nth(at), arguments.positional.get(at + 1));
        let fields = match api {
            Some(Api::Query | Api::Scan) => {
                let index = run.member(&options, "index");
                target.read(
                    run,
                    &index,
                    (api == Some(Api::Query)).then_some([&first, &options]),
                    &options,
                    site,
                )
            }
            Some(api) if api.operation().is_none() => {
                return Some(Self::group(run, (api, &target.table.name), &first, site));
            }
            // A table's own methods take the name of an entity first.
            _ if self.entity.is_none() => {
                let given = [&run.unknown(), &arguments.nth(2)];
                target.single(run, api, given, true, site)
            }
            _ => target.single(run, api, [&first, &options], true, site),
        };
        let mut request = mapping::request(run, fields);
        if let Some(extra) = extra.filter(|it| self.entity.is_some() && !it.is_nothing()) {
            let merged = run.merged(&[request, extra.clone()]);
            request = mapping::handed_back(run, merged, site);
        }
        let is_held = ending == Some("Params") || is_false(&run.member(&options, "execute"));
        Some(match api.filter(|_| ending.is_none()) {
            _ if is_held => mapping::handed_back(run, request, site),
            None => Value::native(Pending { api, request }),
            Some(api) => {
                let response = mapping::send(run, api, &request, false, site);
                if api.has_pages() {
                    with_next(run, response, "LastEvaluatedKey")
                } else {
                    response
                }
            }
        })
    }

    fn group(
        run: &mut Interpreter<'_>,
        (api, table): (Api, &Value),
        given: &Value,
        site: Site,
    ) -> Value {
        let members = match given {
            Value::Native(_) => vec![Element::one(given.clone())],
            _ => run.elements(given),
        };
        if !api.is_batch() {
            return mapping::send_transaction(run, &members, site);
        }
        let response = mapping::send_batch(run, (api, table), &members, [false; 2], site);
        with_next(
            run,
            response,
            if api == Api::BatchGetItem { "UnprocessedKeys" } else { "UnprocessedItems" },
        )
    }
}

/// To use a response's `next` is to use the member that it goes on from.
fn with_next(run: &mut Interpreter<'_>, response: Value, member: &str) -> Value {
    let next = part(run, &response, member);
    run.annotate(&response, "next", next);
    response
}

impl Native for Handle {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        match (name, &self.entity) {
            ("name" | "tableName", None) => Some(self.table.name.clone()),
            ("name" | "entityName", Some((entity, _))) => {
                Some(mapping::required(run, &entity.name))
            }
            ("table", Some(_)) => {
                Some(Value::native(Self { table: self.target(run).table, entity: None }))
            }
            ("DocumentClient" | "documentClient", _) => Some(super::javascript_sdk::client(true)),
            _ => None,
        }
    }

    fn store(&self, run: &mut Interpreter<'_>, key: &Value, value: &Value, site: Site) {
        if key.as_str() == Some("table") {
            self.set_table(run, value, site);
        }
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let first = arguments.nth(0);
        match method? {
            "build" => {
                let class = first.as_hole()?.qualified()?.rsplit('.').next()?;
                let sends =
                    ["Command", "Request", "Transaction", "Check", "Repository", "AccessPattern"];
                sends.iter().any(|it| class.ends_with(it)).then(|| {
                    Value::native(Command {
                        class: class.into(),
                        target: self.target(run),
                        given: Vec::new(),
                    })
                })
            }
            "getName" => Some(self.table.name.clone()),
            "getDocumentClient" => self.member(run, "documentClient"),
            "setTable" => {
                self.set_table(run, &first, arguments.site);
                Some(Value::native(self.clone()))
            }
            "addEntity" => {
                for entity in
                    mapping::one_or_many(run, &first).iter().filter_map(Value::as_native::<Self>)
                {
                    entity.set_table(run, &Value::native(self.clone()), arguments.site);
                }
                Some(Value::Undefined)
            }
            other => self.request(run, other, arguments),
        }
    }
}
