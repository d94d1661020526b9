//! PynamoDB. It follows pages, splits batches and sends again what they leave, and checks a
//! `VersionAttribute` on each write that is not in a batch.

mod attributes;
mod model;

use std::rc::Rc;

use self::attributes::Attribute;
use self::model::{IndexBase, Item, Model, condition, index_of, key_of};
use super::mapping::{self, Index, Layout, Mapper, Pending, key_condition, part};
use crate::interpret::{Arguments, Element, Interpreter, Library, Native, Selector, Site, Value};
use crate::model::Api;

pub const SIGNS: &[&str] = &["pynamodb"];
pub const MAPPER: Mapper = Mapper {
    package: "pynamodb",
    library: &Client,
    layouts,
    rare_methods: &[
        ("query", Api::Query),
        ("scan", Api::Scan),
        ("save", Api::PutItem),
        ("batch_get", Api::BatchGetItem),
        ("batch_write", Api::BatchWriteItem),
    ],
    common_methods: &[
        ("get", Api::GetItem),
        ("count", Api::Query),
        ("update", Api::UpdateItem),
        ("delete", Api::DeleteItem),
    ],
};

const MODEL: &str = "pynamodb.models.Model";
/// The parameters of each read, in order. An index's own methods lack `index_name`.
const PARAMETERS: [(&str, &str); 3] = [
    (
        "query",
        "hash_key range_key_condition filter_condition consistent_read index_name scan_index_forward limit last_evaluated_key attributes_to_get page_size",
    ),
    ("count", "hash_key range_key_condition filter_condition consistent_read index_name limit"),
    (
        "scan",
        "filter_condition segment total_segments limit last_evaluated_key page_size consistent_read index_name",
    ),
];

pub struct Client;

/// A model's class, or one of its indexes.
struct Reader {
    model: Rc<Model>,
    index: Option<(Index, Attribute)>,
}

/// A block in which writes are gathered. Each is shown as a request of its own.
enum Group {
    Batch,
    Transaction,
}

/// What a transaction's `get` gives.
struct Future(Value);

impl Library for Client {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let (module, class) = name.strip_prefix("pynamodb")?.rsplit_once('.')?;
        Some(match (module, class) {
            (".models", "Model") => {
                let instance = arguments.instance.clone()?;
                let model = model_of(run, &run.class_of(&instance)?)?;
                model.initialize(run, &instance, arguments);
                Value::native(Item { model, instance })
            }
            // An instance of a map is a value, unless it is made for a class.
            (".attributes", "MapAttribute" | "DynamicMapAttribute") if run.is_in_function() => {
                return None;
            }
            _ if module.contains("attributes") && class.ends_with("Attribute") => {
                let class = if module == ".attributes" { class } else { "" }.into();
                let (options, site) = (arguments.named.clone(), arguments.site);
                Value::native(Attribute { class, options, stored: Value::Undefined, site })
            }
            (".indexes", "GlobalSecondaryIndex") => Value::native(IndexBase { is_local: false }),
            (".indexes", "LocalSecondaryIndex") => Value::native(IndexBase { is_local: true }),
            (".indexes", "AllProjection") => Value::text("ALL"),
            (".indexes", "KeysOnlyProjection") => Value::text("KEYS_ONLY"),
            (".indexes", "IncludeProjection") => {
                Some(arguments.get(run, 0, "non_attr_keys")).filter(|it| run.is_list(it))?
            }
            (".transactions", "TransactWrite" | "TransactGet") => Value::native(Group::Transaction),
            (".connection", "TableConnection") => {
                let table = arguments.get(run, 0, "table_name");
                mapping::send_unknown(run, table, arguments.site)
            }
            _ => return None,
        })
    }

    /// Each attribute and index learns its name and its model, as PynamoDB's metaclass has it.
    fn subclass(
        &self,
        run: &mut Interpreter<'_>,
        base: &str,
        class: &Value,
        _: Site,
    ) -> Option<Value> {
        if base != MODEL {
            return None;
        }
        let members = run.attributes(class);
        let index = |(name, member): (_, Value)| {
            let inherited = member.as_native::<Reader>().and_then(|it| it.index.clone());
            inherited.or_else(|| index_of(run, &name, &member)).map(|it| (name, it))
        };
        let (names, indexes): (Vec<_>, Vec<_>) = members.into_iter().filter_map(index).unzip();
        let model = Rc::new(Model::new(run, class, indexes));
        let reader = |index| Value::native(Reader { model: Rc::clone(&model), index });
        let indexes = names
            .into_iter()
            .zip(&model.indexes)
            .map(|(name, it)| (name, reader(Some(it.clone()))));
        let attributes =
            model.attributes.iter().map(|(name, it)| (name.clone(), Value::native(it.clone())));
        for (name, value) in indexes.chain(attributes) {
            run.annotate(class, &name, value);
        }
        Some(reader(None))
    }
}

fn model_of(run: &Interpreter<'_>, class: &Value) -> Option<Rc<Model>> {
    Some(Rc::clone(&run.extended(class).as_native::<Reader>()?.model))
}

fn layouts(run: &mut Interpreter<'_>, made: &Value) -> Vec<Layout> {
    let model = made.as_native::<Reader>().map(|it| &it.model).filter(|it| !it.table.is_nothing());
    let layout = |model: &Rc<Model>| Layout {
        table: model.table.clone(),
        model: Value::Undefined,
        is_default: false,
        key: key_of(run, &model.attributes),
        indexes: model.indexes.iter().map(|it| it.0.clone()).collect(),
    };
    model.map(layout).into_iter().collect()
}

impl Reader {
    fn read(
        &self,
        run: &mut Interpreter<'_>,
        method: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (model, site) = (&self.model, arguments.site);
        let (_, parameters) = PARAMETERS.iter().find(|it| it.0 == method)?;
        let get = |run: &mut Interpreter<'_>, name: &str| {
            let mut own =
                parameters.split(' ').filter(|it| self.index.is_none() || *it != "index_name");
            own.position(|it| it == name).map(|at| arguments.get(run, at, name)).unwrap_or_default()
        };
        let name =
            self.index.as_ref().map_or_else(|| get(run, "index_name"), |it| it.0.name.clone());
        let filter = get(run, "filter_condition");
        let mut fields = vec![
            ("TableName", model.table(run)),
            ("IndexName", name.clone()),
            ("FilterExpression", condition(run, &filter)),
            ("ConsistentRead", get(run, "consistent_read")),
            ("Limit", mapping::or(get(run, "page_size"), get(run, "limit"))),
            ("ExclusiveStartKey", get(run, "last_evaluated_key")),
            ("ScanIndexForward", get(run, "scan_index_forward")),
        ];
        if method != "scan" {
            // Without a key, `count` asks DescribeTable.
            let value = Some(get(run, "hash_key")).filter(|it| !it.is_nothing())?;
            let attribute = match name.is_nothing() {
                true => model.key.first().map(|at| &model.attributes[*at].1),
                false => model.indexes.iter().find(|it| it.0.name.is_same(&name)).map(|it| &it.1),
            };
            let equality = match attribute {
                Some(it) => [it.stored.clone(), it.serialized(run, &value)],
                None => [run.unknown(), value],
            };
            let range = get(run, "range_key_condition");
            fields.push(("KeyConditionExpression", key_condition(run, equality, &range, site)));
        }
        fields.extend((method == "count").then(|| ("Select", Value::text("COUNT"))));
        let (api, request) =
            (Api::named(method).unwrap_or(Api::Query), mapping::request(run, fields));
        let response = mapping::send(run, api, &request, true, site);
        Some(match method {
            "count" => part(run, &response, "Count"),
            _ => {
                let items = part(run, &response, "Items");
                model.instances(run, &items)
            }
        })
    }

    fn batch_get(&self, run: &mut Interpreter<'_>, arguments: &Arguments) -> Value {
        let (model, keys) = (&self.model, arguments.get(run, 0, "items"));
        let (table, keys) = (model.table(run), run.elements(&keys));
        let get = |it: Element| {
            let values = match model.key.len() {
                2 => vec![run.element_at(&it.value, 0), run.element_at(&it.value, 1)],
                _ => vec![it.value.clone()],
            };
            let key = model.key(run, &values);
            let request = run.map([("TableName", table.clone()), ("Key", key)]);
            Element { value: Pending::value(Api::GetItem, request), ..it }
        };
        let gets: Vec<_> = keys.into_iter().map(get).collect();
        let response =
            mapping::send_batch(run, (Api::BatchGetItem, &table), &gets, [true; 2], arguments.site);
        let tables = part(run, &response, "Responses");
        let items = run.part(&tables, Selector::Any);
        model.instances(run, &items)
    }
}

fn get_item(
    run: &mut Interpreter<'_>,
    model: &Model,
    [key, consistent]: [Value; 2],
    arguments: &Arguments,
) -> Value {
    let fields =
        vec![("TableName", model.table(run)), ("Key", key), ("ConsistentRead", consistent)];
    let request = mapping::request(run, fields);
    let response = mapping::send(run, Api::GetItem, &request, false, arguments.site);
    part(run, &response, "Item")
}

impl Native for Reader {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let model = &self.model;
        Some(match method? {
            "get" => {
                let given =
                    [model.key_from(run, arguments), arguments.get(run, 2, "consistent_read")];
                let item = get_item(run, model, given, arguments);
                model.instance(run, &item)
            }
            "batch_get" => self.batch_get(run, arguments),
            "batch_write" => Value::native(Group::Batch),
            "from_raw_data" => {
                let item = run.computed(&arguments.positional);
                model.instance(run, &item)
            }
            other => self.read(run, other, arguments)?,
        })
    }
}

impl Native for Item {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        match method? {
            "refresh" => {
                let given = [self.key(run), arguments.get(run, 0, "consistent_read")];
                let item = get_item(run, &self.model, given, arguments);
                self.model.fill(run, &self.instance, &item);
                Some(Value::Null)
            }
            method @ ("save" | "update" | "delete") => {
                let (api, fields) = self.write(run, method, arguments, true)?;
                let request = mapping::request(run, fields);
                let response = mapping::send(run, api, &request, false, arguments.site);
                if api == Api::UpdateItem {
                    let item = part(run, &response, "Attributes");
                    self.model.fill(run, &self.instance, &item);
                }
                Some(response)
            }
            _ => Reader { model: Rc::clone(&self.model), index: None }.call(run, method, arguments),
        }
    }
}

impl Group {
    fn member_for(
        &self,
        run: &mut Interpreter<'_>,
        subject: &Value,
        method: &str,
        arguments: &Arguments,
    ) -> Option<Pending> {
        let is_transaction = matches!(self, Self::Transaction);
        let (api, mut fields) = match method {
            "get" | "condition_check" => {
                let model = model_of(run, subject)?;
                let fields =
                    vec![("TableName", model.table(run)), ("Key", model.key_from(run, arguments))];
                ((method == "get").then_some(Api::GetItem), fields)
            }
            _ => {
                let item = run.extended(subject);
                let (api, fields) =
                    item.as_native::<Item>()?.write(run, method, arguments, is_transaction)?;
                (Some(api), fields)
            }
        };
        // Another member may hold the condition that guards this one.
        for (name, value) in fields.iter_mut().filter(|_| is_transaction) {
            if *name == "ConditionExpression" && value.is_nothing() {
                *value = run.unknown();
            }
        }
        Some(Pending { api, request: mapping::request(run, fields) })
    }
}

impl Native for Group {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let method = method
            .filter(|it| ["save", "update", "delete", "get", "condition_check"].contains(it))?;
        let (rest, site) = (arguments.skipping(1), arguments.site);
        let name = if ["get", "condition_check"].contains(&method) { "model_cls" } else { "model" };
        let subject = arguments.get(run, 0, name);
        Some(run.distribute(&subject, &mut |run, subject| {
            let pending = self.member_for(run, subject, method, &rest);
            let members = [Element::one(pending.map_or_else(|| run.unknown(), Value::native))];
            let response = match self {
                Self::Batch => {
                    let table = run.unknown();
                    mapping::send_batch(
                        run,
                        (Api::BatchWriteItem, &table),
                        &members,
                        [true; 2],
                        site,
                    )
                }
                Self::Transaction => mapping::send_transaction(run, &members, site),
            };
            let item = run.computed(&[response]);
            model_of(run, subject)
                .map_or(Value::Null, |it| Value::native(Future(it.instance(run, &item))))
        }))
    }
}

impl Native for Future {
    fn call(&self, _: &mut Interpreter<'_>, method: Option<&str>, _: &Arguments) -> Option<Value> {
        (method == Some("get")).then(|| self.0.clone())
    }
}
