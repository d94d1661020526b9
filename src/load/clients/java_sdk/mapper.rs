//! Version 1's `DynamoDBMapper`. Its lists fetch further pages, and its batches are split and sent again.

use std::rc::Rc;

use super::beans::Bean;
use super::document::send_vaguely;
use super::pages::{Page, Pages};
use crate::interpret::{Arguments, Interpreter, Native, Value};
use crate::load::clients::Outgoing;
use crate::load::clients::encoding::{Placeholders, set};
use crate::model::{Api, tag};
use crate::source::Text;

/// The fields of a query's or a scan's expression that are as DynamoDB has them.
const SHARED: [&str; 10] = [
    "IndexName",
    "KeyConditionExpression",
    "FilterExpression",
    "ProjectionExpression",
    "ExpressionAttributeNames",
    "ExpressionAttributeValues",
    "ScanIndexForward",
    "ExclusiveStartKey",
    "Select",
    "ConsistentRead",
];
const LEGACY_FILTERS: [&str; 3] = ["QueryFilter", "ScanFilter", "FilterCondition"];

/// Holds a map of its settings.
struct Mapper(Value);

/// A `DynamoDBMapperConfig`, its builder or one of its parts, as a map of settings.
#[derive(Clone)]
struct Config(Value);

pub(super) fn with_defaults(run: &mut Interpreter<'_>) -> Value {
    Value::native(Mapper(run.map([])))
}

pub(super) fn constant(run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
    let (class, constant) = name.strip_prefix("DynamoDBMapperConfig.")?.split_once('.')?;
    let setting = match class {
        _ if constant.contains(char::is_lowercase) => return None,
        "ConsistentReads" => ("ConsistentRead", Value::Bool(constant == "CONSISTENT")),
        _ => (class, Value::text(constant)),
    };
    Some(Value::native(Config(run.map([setting]))))
}

/// The settings of some configurations. Where one of them is unknown, so is any setting.
fn settings(run: &mut Interpreter<'_>, given: &[Value]) -> Value {
    let all = run.map([]);
    for config in given {
        let own = run.distribute(config, &mut |run, it| match it.as_native::<Config>() {
            Some(config) => config.0.clone(),
            None if it.is_nothing() => Value::Null,
            None => run.unknown(),
        });
        run.update(&all, &[own]);
    }
    all
}

pub(super) fn call(run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
    let config = match name.strip_prefix("DynamoDBMapperConfig.").unwrap_or(name) {
        "DynamoDBMapper" => {
            return Some(Value::native(Mapper(settings(
                run,
                arguments.positional.get(1..2).unwrap_or_default(),
            ))));
        }
        // A query is consistent unless it says otherwise.
        "DynamoDBQueryExpression" => return Some(run.map([("ConsistentRead", Value::Bool(true))])),
        "DynamoDBScanExpression" => return Some(run.map([])),
        "DynamoDBMapperConfig" | "builder" | "Builder" => settings(run, &arguments.positional),
        "TableNameOverride" | "TableNameOverride.withTableNameReplacement" => {
            run.map([("TableName", arguments.nth(0))])
        }
        "TableNameOverride.withTableNamePrefix" => run.map([("Prefix", arguments.nth(0))]),
        _ => return None,
    };
    Some(Value::native(Config(config)))
}

impl Native for Config {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        _: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let more = settings(run, &arguments.positional);
        run.update(&self.0, &[more]);
        Some(Value::native(self.clone()))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("settings".into(), self.0.clone())]
    }
}

fn table_name(
    run: &mut Interpreter<'_>,
    class: Option<&Value>,
    settings: &Value,
    arguments: &Arguments,
) -> Value {
    let replacement = run.member(settings, "TableName");
    run.or_default(&replacement, &mut |run| {
        let annotations = class.map(|it| run.annotations(it)).unwrap_or_default();
        let own = annotations
            .iter()
            .find(|it| it.name == "DynamoDBTable")
            .map(|it| run.member(&it.arguments, "tableName"));
        let (own, prefix) = (own.unwrap_or_else(|| run.unknown()), run.member(settings, "Prefix"));
        if prefix.is_nothing() { own } else { run.concatenated(&[prefix, own], arguments.site) }
    })
}

impl Native for Mapper {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (name, first, site) = (method?, arguments.nth(0), arguments.site);
        let mut api = match name {
            "load" => Api::GetItem,
            "save" => Api::UpdateItem,
            "delete" => Api::DeleteItem,
            "query" | "queryPage" => Api::Query,
            "count"
                if run.may_have(&arguments.nth(1), "HashKeyValues")
                    || run.may_have(&arguments.nth(1), "KeyConditionExpression") =>
            {
                Api::Query
            }
            "scan" | "scanPage" | "parallelScan" | "count" => Api::Scan,
            "batchLoad" => Api::BatchGetItem,
            "batchSave" | "batchDelete" | "batchWrite" => Api::BatchWriteItem,
            "transactionWrite" | "transactionLoad" | "newTableMapper" => Api::Unknown,
            _ => return None,
        };
        let (configs, given): (Vec<_>, Vec<_>) =
            arguments.positional.iter().cloned().partition(|it| it.as_native::<Config>().is_some());
        let settings = [self.0.clone(), settings(run, &configs)];
        let settings = run.merged(&settings);
        let element = api.is_batch().then(|| run.elements(&first).pop()).flatten();
        let class = run.declared_class(&first).or_else(|| run.declared_class(&element?.value));
        let table = table_name(run, class.as_ref(), &settings, arguments);
        let bean =
            class.and_then(|it| Bean::of(run, &it, false)).filter(|_| api.operation().is_some());
        let second = given.get(1).cloned().unwrap_or_default();
        let Some(bean) = bean.filter(|_| !api.has_pages() || !run.is_open(&second)) else {
            let index =
                if api.has_pages() { run.member(&second, "IndexName") } else { Value::Undefined };
            return Some(send_vaguely(run, api, [table, index], arguments));
        };
        let request = run.map([("TableName", table)]);
        if api.has_pages() {
            read_many(run, &bean, &request, &second, name.ends_with("Page"));
        } else if api == Api::GetItem {
            let key = match given.len() {
                1 => bean.key_of(run, &first),
                _ => bean.key(run, [second, given.get(2).cloned().unwrap_or_default()]),
            };
            let is_consistent = run.member(&settings, "ConsistentRead");
            set(run, &request, "Key", key);
            set(run, &request, "ConsistentRead", is_consistent);
        } else {
            api = write(run, &bean, api, &request, &given, &settings);
        }
        let tags: &[_] = if name.ends_with("Page") { &[] } else { &[tag::REPEATS] };
        let response = Outgoing { api, request: &request, tags, site }.send(run);
        let pages = Pages { response, bean: Some(Rc::clone(&bean)) };
        Some(match name {
            "load" => {
                let item = run.member(&pages.response, "Item");
                bean.decoded(run, &item, false)
            }
            "count" => run.member(&pages.response, "Count"),
            "queryPage" | "scanPage" => Value::native(Page(pages)),
            _ if api.has_pages() => pages.items(run),
            _ => Value::Undefined,
        })
    }
}

/// Fills in a save or a delete, and gives the operation that is sent for it.
fn write(
    run: &mut Interpreter<'_>,
    bean: &Bean,
    api: Api,
    request: &Value,
    given: &[Value],
    settings: &Value,
) -> Api {
    let (object, behavior) =
        (given.first().cloned().unwrap_or_default(), run.member(settings, "SaveBehavior"));
    let is_put = api == Api::UpdateItem
        && (matches!(behavior.as_str(), Some("CLOBBER" | "PUT"))
            || bean.has_generated_key() && run.source_of(&object).is_none());
    if is_put || api == Api::DeleteItem {
        let subject = if is_put { bean.item(run, &object) } else { bean.key_of(run, &object) };
        set(run, request, if is_put { "Item" } else { "Key" }, subject);
    } else {
        bean.update(run, request, &object);
    }
    if given.len() > 1 {
        let condition = run.computed(&given[1..]);
        set(run, request, "ConditionExpression", condition);
    } else if behavior.as_str() != Some("CLOBBER") {
        bean.guard(run, request);
    }
    if is_put { Api::PutItem } else { api }
}

/// Fills in a query or a scan. A limit bounds only a single page.
fn read_many(
    run: &mut Interpreter<'_>,
    bean: &Bean,
    request: &Value,
    expression: &Value,
    is_one_page: bool,
) {
    for field in SHARED
        .into_iter()
        .chain(is_one_page.then_some("Limit"))
        .filter(|it| run.may_have(expression, it))
        .collect::<Vec<_>>()
    {
        let value = run.member(expression, field);
        set(run, request, field, value);
    }
    if LEGACY_FILTERS.iter().any(|it| run.may_have(expression, it)) {
        let filter = run.unknown();
        set(run, request, "FilterExpression", filter);
    }
    if run.may_have(expression, "HashKeyValues") {
        let text = key_condition(run, bean, request, expression).unwrap_or_else(|| {
            // The mapper chooses the index by the attributes that it is given.
            let index = run.member(expression, "IndexName");
            let index = run.or_default(&index, &mut |run| run.unknown());
            set(run, request, "IndexName", index);
            run.computed(std::slice::from_ref(expression))
        });
        set(run, request, "KeyConditionExpression", text);
    }
}

fn key_condition(
    run: &mut Interpreter<'_>,
    bean: &Bean,
    request: &Value,
    expression: &Value,
) -> Option<Value> {
    let [object, index, ranges] =
        ["HashKeyValues", "IndexName", "RangeKeyConditions"].map(|it| run.member(expression, it));
    let index = if index.is_nothing() { None } else { Some(index.as_str()?) };
    let (name, mut placeholders) = (bean.key_name(index, 0)?, Placeholders::default());
    let is_unset = run.source_of(&object).is_none() && bean.is_unset(run, &object, &name);
    let value = bean.key_value(run, &object, &name).filter(|_| !is_unset)?;
    let mut text = placeholders.key_test(&name, Some("Equal"), value);
    for (name, test) in run.pairs(&ranges) {
        bean.key_name(index, 1).filter(|it| it.is_same(&name))?;
        let [operator, values] =
            ["ComparisonOperator", "AttributeValueList"].map(|it| run.member(&test.value, it));
        let operator = match operator.as_str().filter(|_| test.is_sure()) {
            Some("EQ") => Some("Equal"),
            Some("BEGINS_WITH") => Some("BeginsWith"),
            _ => None,
        };
        let value = Some(run.element_at(&values, 0)).filter(|it| !it.is_nothing())?;
        text = format!("{text} AND {}", placeholders.key_test(&name, operator, value));
    }
    placeholders.add_to(run, request);
    Some(Value::text(text))
}
