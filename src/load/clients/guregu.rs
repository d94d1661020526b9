//! guregu/dynamo. It follows pages, splits batches and sends their leftovers again by itself.

use super::encoding::{Placeholders, encoded_as_is, set};
use super::go_sdk::marshal::Tags;
use super::{Outgoing, batch, batch_write};
use crate::interpret::{
    Arguments, Count, Element, Facts, Interpreter, Kind, Library, Native, Selector, Site, Value,
};
use crate::model::{Api, tag};
use crate::source::Text;

pub const SIGNS: &[&str] = &[];
pub const IMPORT: &str = "github.com/guregu/dynamo";
/// Each request begins with one of these.
pub const VERBS: [&str; 7] = ["Get", "Put", "Update", "Delete", "Batch", "WriteTx", "GetTx"];
const TAGS: Tags = Tags(&["dynamo"]);
const READS: [&str; 4] = ["One", "All", "Iter", "Count"];

pub struct Client;

/// A database, a table, or a request on one. Its methods change it in place.
#[derive(Clone)]
struct Chain {
    table: Value,
    /// The method that began the request, and a list of that call and each later one, as lists.
    request: Option<(Text, Value)>,
}

/// Holds the items that it goes through.
struct ItemIterator(Value);

/// A request while its calls are read.
#[derive(Default)]
struct Draft {
    placeholders: Placeholders,
    /// Each key attribute with its operator and its value.
    key: Vec<(Value, Value, Value)>,
    fields: Vec<(&'static str, Value)>,
    /// The parts of its expressions, under the keyword or the field that they are for.
    parts: Vec<(&'static str, Element)>,
}

fn member(name: &str) -> Option<&str> {
    name.strip_prefix(IMPORT)?.trim_start_matches("/v2").strip_prefix('.')
}

impl Library for Client {
    fn value(&self, _: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        Some(match member(name)? {
            name @ ("Ascending" | "Descending") => Value::Bool(name == "Ascending"),
            name @ ("Equal" | "BeginsWith" | "Less" | "LessOrEqual" | "Greater"
            | "GreaterOrEqual" | "Between") => Value::text(name),
            _ => return None,
        })
    }

    fn call(&self, _: &mut Interpreter<'_>, name: &str, _: &Arguments) -> Option<Value> {
        matches!(member(name)?, "New" | "NewFromIface")
            .then(|| Value::native(Chain { table: Value::Null, request: None }))
    }

    fn instance(&self, _: &mut Interpreter<'_>, class: &str, unknown: &Value) -> Option<Value> {
        matches!(member(class)?, "DB" | "Table")
            .then(|| Value::native(Chain { table: unknown.clone(), request: None }))
    }
}

impl Native for Chain {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let name = method?;
        let link =
            |run: &mut Interpreter<'_>| {
                let is_whole = Value::Bool(arguments.rest.is_none());
                Element::one(run.list(
                    [Value::text(name), is_whole].into_iter().chain(arguments.values().cloned()),
                ))
            };
        let Some((start, links)) = &self.request else {
            return match name {
                "Table" => Some(Value::native(Self { table: arguments.nth(0), request: None })),
                "Name" => Some(self.table.clone()),
                "Get" | "Scan" | "Put" | "Update" | "Delete" | "Check" | "Batch" | "WriteTx"
                | "GetTx" => {
                    let first = link(run);
                    Some(Value::native(Self {
                        request: Some((name.into(), run.list_of(vec![first]))),
                        ..self.clone()
                    }))
                }
                _ => None,
            };
        };
        let verb = name.trim_end_matches("WithContext");
        if READS.iter().any(|it| verb.starts_with(it)) || verb == "Run" || verb.ends_with("Value") {
            return Some(self.send(run, start, links, verb, arguments));
        }
        let next = link(run);
        run.extend(links, vec![next]);
        Some(Value::native(self.clone()))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        self.request.iter().map(|(_, links)| ("calls".into(), links.clone())).collect()
    }

    fn weight(&self) -> usize {
        self.table.weight().saturating_add(1)
    }

    fn is_same(&self, other: &Value) -> bool {
        let links = other.as_native::<Self>().and_then(|it| it.request.as_ref());
        links.zip(self.request.as_ref()).is_some_and(|(a, b)| a.1.is_same(&b.1))
    }
}

/// Each call's name and arguments, with when it is made and whether all of its arguments are known.
fn calls(run: &mut Interpreter<'_>, links: &Value) -> Vec<(Text, Vec<Value>, Element)> {
    let links = run.elements(links);
    let call = |link: Element| {
        let mut parts = run.elements(&link.value).into_iter().map(|it| it.value);
        let (name, is_whole) = (
            parts.next().and_then(|it| it.as_key()).unwrap_or_default(),
            parts.next().unwrap_or_default(),
        );
        (name, parts.collect(), Element { value: is_whole, ..link })
    };
    links.into_iter().map(call).collect()
}

impl Chain {
    fn send(
        &self,
        run: &mut Interpreter<'_>,
        start: &str,
        links: &Value,
        verb: &str,
        arguments: &Arguments,
    ) -> Value {
        let site = arguments.site;
        let (api, request) = match start {
            "Batch" => self.batch(run, links),
            "WriteTx" | "GetTx" => transaction(run, start == "WriteTx", links, site),
            _ => self.single(run, start, links, verb == "One", site),
        };
        // `SearchLimit` is DynamoDB's own limit, and stops after one page.
        let is_one_page = run.may_have(&request, "Limit")
            && calls(run, links).iter().any(|it| it.0 == "SearchLimit")
            && !verb.contains("LastEvaluatedKey")
            && verb != "Iter";
        let response = Outgoing {
            api,
            request: &request,
            tags: if is_one_page { &[] } else { &[tag::REPEATS] },
            site,
        }
        .send(run);
        let part = |run: &mut Interpreter<'_>, name: &str| {
            run.part(&response, Selector::Member(name.into()))
        };
        let (target, items) =
            (arguments.positional.last().cloned().unwrap_or_default(), part(run, "Items"));
        let error = match verb {
            "One" => {
                let item =
                    if api == Api::GetItem { part(run, "Item") } else { run.element_at(&items, 0) };
                TAGS.decode(run, &item, &target, false);
                let failure = run.computed_as(&[], Facts::of(Kind::Text));
                return Value::either(run.is_nothing(&item), failure, Value::Null);
            }
            "Iter" if api.has_pages() => return Value::native(ItemIterator(items)),
            "All" if api.has_pages() => {
                TAGS.decode(run, &items, &target, true);
                Value::Null
            }
            "Run" => super::go_sdk::error_of(run, &request),
            _ => {
                return run
                    .call_unread(&Value::Undefined, &Arguments::new([response, target], site));
            }
        };
        if api.is_batch() { run.unknown() } else { error }
    }

    fn single(
        &self,
        run: &mut Interpreter<'_>,
        start: &str,
        links: &Value,
        wants_one: bool,
        site: Site,
    ) -> (Api, Value) {
        let mut draft =
            Draft { fields: vec![("TableName", self.table.clone())], ..Draft::default() };
        let calls = calls(run, links);
        for (at, (name, given, link)) in calls.iter().enumerate() {
            draft.add(run, if at == 0 { "" } else { name }, given, link, start == "Put");
        }
        let is_exact = |it: &(Value, Value, Value)| it.1.as_str() == Some("Equal");
        let narrows = calls.iter().any(|it| matches!(it.0.as_str(), "Index" | "Filter" | "Limit"));
        let api = match start {
            "Get" if !wants_one || narrows || !draft.key.iter().all(is_exact) => Api::Query,
            _ => Api::named(start).unwrap_or(Api::Unknown),
        };
        (api, draft.finish(run, api, site))
    }

    /// One member stands for all, since the library sends them in parts that fit.
    fn batch(&self, run: &mut Interpreter<'_>, links: &Value) -> (Api, Value) {
        let (calls, mut members) = (calls(run, links), Vec::new());
        let is_write = calls.iter().any(|it| it.0 == "Write");
        for (name, given, _) in
            calls.iter().filter(|it| matches!(it.0.as_str(), "Put" | "Delete" | "Get"))
        {
            let first = given.first().cloned().unwrap_or_default();
            let subject = if name == "Put" { TAGS.item(run, &first) } else { run.computed(given) };
            let member = if is_write { batch_write(run, name == "Put", subject) } else { subject };
            members.push(Element { count: Count::ANY, ..Element::one(member) });
        }
        let members = run.list_of(members);
        let members = if is_write { members } else { run.map([("Keys", members)]) };
        (
            if is_write { Api::BatchWriteItem } else { Api::BatchGetItem },
            batch(run, &self.table, members),
        )
    }
}

fn transaction(
    run: &mut Interpreter<'_>,
    is_write: bool,
    links: &Value,
    site: Site,
) -> (Api, Value) {
    let mut members = Vec::new();
    for (name, given, link) in calls(run, links) {
        let kind = match name.as_str() {
            "Put" | "Update" | "Delete" | "Get" => name.as_str(),
            "GetOne" => "Get",
            "Check" => "ConditionCheck",
            _ => continue,
        };
        let chain = given.first().and_then(Value::as_native::<Chain>);
        let request = match chain.and_then(|it| Some((it, it.request.as_ref()?))) {
            Some((chain, (start, links))) if !start.ends_with("Tx") => {
                chain.single(run, start, links, true, site).1
            }
            _ => run.computed(&given),
        };
        run.call_unread(&Value::Undefined, &Arguments::new(given.into_iter().skip(1), site));
        members.push(Element { value: run.map([(kind, request)]), ..link });
    }
    let members = run.list_of(members);
    (
        if is_write { Api::TransactWriteItems } else { Api::TransactGetItems },
        run.map([("TransactItems", members)]),
    )
}

impl Draft {
    /// The call that began the request has no `name`.
    fn add(
        &mut self,
        run: &mut Interpreter<'_>,
        name: &str,
        given: &[Value],
        link: &Element,
        is_put: bool,
    ) {
        let nth = |at: usize| given.get(at).cloned().unwrap_or_default();
        let mut field = |field, value| {
            self.fields.push((field, Value::either(link.when, value, Value::Undefined)))
        };
        let (place, form) = match name {
            "" if is_put => return field("Item", TAGS.item(run, &nth(0))),
            "Index" => return field("IndexName", nth(0)),
            "Consistent" => return field("ConsistentRead", nth(0)),
            "Order" => return field("ScanIndexForward", nth(0)),
            "Limit" | "SearchLimit" => return field("Limit", nth(0)),
            "StartFrom" => return field("ExclusiveStartKey", nth(0)),
            "Project" | "ProjectExpr" => return field("ProjectionExpression", run.unknown()),
            "" | "Range" if given.len() > 1 => {
                let (operator, value) = if given.len() == 2 {
                    (Value::text("Equal"), nth(1))
                } else {
                    (nth(1), nth(2))
                };
                let operator = if link.is_sure() { operator } else { run.unknown() };
                return self.key.push((nth(0), operator, encoded_as_is(run, &value)));
            }
            "Filter" => ("FilterExpression", None),
            "If" => ("ConditionExpression", None),
            "IfExists" | "IfNotExists" => return field("ConditionExpression", run.unknown()),
            "SetExpr" => ("SET", None),
            "RemoveExpr" => ("REMOVE", None),
            "Remove" => ("REMOVE", Some("$")),
            "SetIfNotExists" => ("SET", Some("$ = if_not_exists($, ?)")),
            "Append" => ("SET", Some("$ = list_append($, ?)")),
            "Prepend" => ("SET", Some("$ = list_append(?, $)")),
            _ if name.starts_with("Set") => ("SET", Some("$ = ?")),
            _ if name.starts_with("Add") => ("ADD", Some("$ ?")),
            _ if name.starts_with("Delete") => ("DELETE", Some("$ ?")),
            _ => return,
        };
        let text = match form {
            Some(form)
                if nth(0).as_str().is_some_and(|it| !it.contains('\''))
                    && (place != "REMOVE" || given.len() == 1) =>
            {
                let value = self.placeholders.value(encoded_as_is(run, &nth(1)));
                Some(form.replace('$', &self.placeholders.path(&nth(0))).replace('?', &value))
            }
            None if matches!(link.value, Value::Bool(true)) => self.substituted(run, given),
            _ => None,
        };
        let value = match text {
            Some(text) if place.ends_with("Expression") => {
                Value::Text(format!("({text})").into(), nth(0).site().unwrap_or_default())
            }
            Some(text) => Value::text(text),
            None => run.computed(given),
        };
        self.parts.push((place, Element { value, ..link.clone() }));
    }

    /// In an expression, `?` takes a value, `$` takes a name, and a name may be in single quotes.
    fn substituted(&mut self, run: &mut Interpreter<'_>, given: &[Value]) -> Option<String> {
        let (written, mut given) = (given.first()?.as_str()?, given[1..].iter());
        let mut text = String::new();
        for (at, part) in written.split('\'').enumerate() {
            if at % 2 == 1 {
                text += &self.placeholders.name(&Value::text(part));
                continue;
            }
            for letter in part.chars() {
                match letter {
                    '?' => text += &self.placeholders.value(encoded_as_is(run, given.next()?)),
                    '$' => {
                        text += &self
                            .placeholders
                            .name(given.next().filter(|it| it.as_str().is_some())?)
                    }
                    _ => text.push(letter),
                }
            }
        }
        // The library adds no brackets around those that are there.
        Some(text).filter(|it| !(it.trim().starts_with('(') && it.trim().ends_with(')')))
    }

    fn finish(mut self, run: &mut Interpreter<'_>, api: Api, site: Site) -> Value {
        let mut joined = |place: &str, separator: &str| {
            let own: Vec<_> =
                self.parts.iter().filter(|it| it.0 == place).map(|it| it.1.clone()).collect();
            let written_at = own.first().and_then(|it| it.value.site()).unwrap_or(site);
            let own = run.list_of(own);
            (run.has_contents(&own), run.joined_by(&own, separator, written_at))
        };
        let tests = ["FilterExpression", "ConditionExpression"].map(|it| (it, joined(it, " AND ")));
        let sections = ["SET", "ADD", "DELETE", "REMOVE"].map(|it| (it, joined(it, ", ")));
        let tests =
            tests.map(|(field, (when, text))| (field, Value::either(when, text, Value::Undefined)));
        let request = run.map(tests.into_iter().chain(self.fields).filter(|it| !it.1.is_nothing()));
        if api == Api::UpdateItem {
            let section = |(keyword, (when, text)): (&str, _)| Element {
                when,
                ..Element::one(run.concatenated(&[Value::text(format!("{keyword} ")), text], site))
            };
            let sections = sections.map(section).into();
            let sections = run.list_of(sections);
            let text = Value::either(
                run.has_contents(&sections),
                run.joined_by(&sections, " ", site),
                Value::Undefined,
            );
            set(run, &request, "UpdateExpression", text);
        }
        if api == Api::Query {
            let test = |(name, operator, value): (Value, Value, Value)| {
                self.placeholders.key_test(&name, operator.as_str(), value)
            };
            let text = self.key.into_iter().map(test).collect::<Vec<_>>().join(" AND ");
            set(run, &request, "KeyConditionExpression", Value::text(text));
        } else if !self.key.is_empty() {
            let key = run.map([]);
            self.key.into_iter().for_each(|(name, _, value)| run.store(&key, &name, value, site));
            set(run, &request, "Key", key);
        }
        self.placeholders.add_to(run, &request);
        request
    }
}

impl Native for ItemIterator {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if method?.starts_with("Next") {
            let item = run.elements(&self.0).pop()?.value;
            TAGS.decode(run, &item, arguments.positional.last()?, false);
        }
        Some(run.unknown())
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("items".into(), self.0.clone())]
    }
}
