//! From version 1 on, a request is a command that a table or an entity builds.

use super::super::mapping::{self, Pending, may_exceed_one, members};
use super::requests::Target;
use crate::interpret::{Arguments, Element, Interpreter, Native, Site, Value};
use crate::model::Api;
use crate::source::Text;

/// The commands on one item, by the words that their classes' names have.
const SINGLE: [(&str, Option<Api>); 5] = [
    ("Get", Some(Api::GetItem)),
    ("Put", Some(Api::PutItem)),
    ("Update", Some(Api::UpdateItem)),
    ("Delete", Some(Api::DeleteItem)),
    ("ConditionCheck", None),
];

#[derive(Clone)]
pub(super) struct Command {
    pub class: Text,
    pub target: Target,
    /// What each method that was called on it was given.
    pub given: Vec<(Text, Value)>,
}

impl Command {
    fn given(&self, method: &str) -> Value {
        self.given.iter().rfind(|it| it.0 == method).map(|it| it.1.clone()).unwrap_or_default()
    }

    fn with(&self, method: &str, value: Value) -> Self {
        let mut next = self.clone();
        next.given.retain(|it| it.0 != method);
        next.given.push((method.into(), value));
        next
    }

    fn pending(&self, run: &mut Interpreter<'_>, site: Site) -> Option<Pending> {
        let (target, mut options) = (&self.target, self.given("options"));
        let (api, fields) = match self.class.as_str() {
            "ScanCommand" => {
                let index = run.member(&options, "index");
                (Some(Api::Scan), target.read(run, &index, None, &options, site))
            }
            "QueryCommand" | "AccessPattern" | "EntityAccessPattern" | "TableAccessPattern" => {
                let query = mapping::required(run, &self.given("query"));
                let [index, partition, range] =
                    members(run, &query, ["index", "partition", "range"]);
                (
                    Some(Api::Query),
                    target.read(run, &index, Some([&partition, &range]), &options, site),
                )
            }
            class => {
                let (_, api) = SINGLE
                    .into_iter()
                    .find(|it| class.contains(it.0) && !class.contains("Partition"))?;
                if api.is_none() {
                    options = run.map([("condition", self.given("condition"))]);
                }
                let subject =
                    mapping::required(run, &mapping::or(self.given("key"), self.given("item")));
                (api, target.single(run, api, [&subject, &options], false, site))
            }
        };
        Some(Pending { api, request: mapping::request(run, fields) })
    }

    fn send(&self, run: &mut Interpreter<'_>, site: Site) -> Value {
        let Some(Pending { api: Some(api), request }) = self.pending(run, site) else {
            return mapping::send_unknown(run, self.target.table.name.clone(), site);
        };
        let pages = run.member(&self.given("options"), "maxPages");
        mapping::send(run, api, &request, api.has_pages() && may_exceed_one(&pages), site)
    }

    /// A repository has a method for each command, which it sends at once.
    fn send_as(
        &self,
        run: &mut Interpreter<'_>,
        method: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (class, subject) = match method {
            "get" => ("GetItemCommand", "key"),
            "put" => ("PutItemCommand", "item"),
            "update" | "updateAttributes" => ("UpdateItemCommand", "item"),
            "delete" => ("DeleteItemCommand", "key"),
            "query" => ("QueryCommand", "query"),
            "scan" => ("ScanCommand", "options"),
            _ if method.starts_with("execute") || method == "deletePartition" => ("", ""),
            _ => return None,
        };
        let command = Self { class: class.into(), ..self.with("options", arguments.nth(1)) };
        Some(command.with(subject, arguments.nth(0)).send(run, arguments.site))
    }
}

impl Native for Command {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (method, first, site) = (method?, arguments.nth(0), arguments.site);
        Some(Value::native(match method {
            _ if self.class.ends_with("Repository") => return self.send_as(run, method, arguments),
            "send" => return Some(self.send(run, site)),
            "params" => {
                let request = self.pending(run, site)?.request;
                return Some(mapping::handed_back(run, request, site));
            }
            "paginate" => {
                let response = self.with("options", {
                    let parts = [
                        self.given("options"),
                        run.map([("maxPages", Value::number(f64::INFINITY))]),
                    ];
                    run.merged(&parts)
                });
                let response = response.send(run, site);
                return Some(super::super::pages(run, response));
            }
            "entities" => match (first.as_native::<super::Handle>(), arguments.positional.len()) {
                (Some(only), 1) => Self {
                    target: Target { table: self.target.table.clone(), ..only.target(run) },
                    ..self.clone()
                },
                _ => self.clone(),
            },
            "options" => {
                self.with(method, mapping::evaluated(run, &first, &[self.given(method)], site))
            }
            "query" if self.class.ends_with("AccessPattern") => {
                let query = mapping::evaluated(run, &self.given("pattern"), &[first], site);
                let parts = [self.given("options"), run.member(&query, "options")];
                self.with("options", run.merged(&parts)).with(method, query)
            }
            "requests" => self.with(method, super::all_arguments(run, arguments)),
            _ => self.with(method, first),
        }))
    }

    fn weight(&self) -> usize {
        self.given.iter().fold(1, |sum, it| sum.saturating_add(it.1.weight()))
    }
}

fn pending(run: &mut Interpreter<'_>, members: Vec<Element>, site: Site) -> Vec<Element> {
    let mut of = |it: Element| {
        let value = run.distribute(&it.value, &mut |run, it| {
            let own = it.as_native::<Command>().and_then(|it| it.pending(run, site));
            own.map_or_else(|| it.clone(), Value::native)
        });
        Element { value, ..it }
    };
    members.into_iter().map(&mut of).collect()
}

/// Sends batch commands or the members of a transaction, which may follow an object of options.
pub(super) fn execute(run: &mut Interpreter<'_>, api: Api, arguments: &Arguments) -> Value {
    let (site, has_options) = (arguments.site, run.is_map(&arguments.nth(0)));
    let given = super::all_arguments(run, &arguments.skipping(has_options.into()));
    let (given, mut table) = (run.elements(&given), run.unknown());
    if !api.is_batch() {
        let members = pending(run, given, site);
        return mapping::send_transaction(run, &members, site);
    }
    let mut members = Vec::new();
    for command in
        given.iter().flat_map(|it| it.value.leaves()).filter_map(Value::as_native::<Command>)
    {
        let requests = run.elements(&command.given("requests"));
        members.extend(pending(run, requests, site));
        table = command.target.table.name.clone();
    }
    let attempts =
        if has_options { run.member(&arguments.nth(0), "maxAttempts") } else { Value::Undefined };
    mapping::send_batch(run, (api, &table), &members, [false, may_exceed_one(&attempts)], site)
}
