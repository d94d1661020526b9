//! Batches and transactions, which are made of requests that were not sent by themselves.

use super::super::batch_write;
use super::send;
use crate::interpret::{Count, Element, Interpreter, Native, Site, Value};
use crate::model::Api;

/// The most that a batch of any kind is sure to take.
const MAX_WRITES: usize = 25;

pub struct Pending {
    /// `None` for a transaction's check.
    pub api: Option<Api>,
    pub request: Value,
}

impl Native for Pending {}

impl Pending {
    pub fn value(api: Api, request: Value) -> Value {
        Value::native(Self { api: Some(api), request })
    }
}

/// An element for each thing that one may be.
fn spread(run: &mut Interpreter<'_>, members: &[Element]) -> Vec<Element> {
    let mut all = Vec::new();
    for member in members {
        for (case, value) in run.cases(&member.value).into_iter().filter(|it| !it.1.is_nothing()) {
            all.push(Element { value, when: run.all([member.when, case]), count: member.count });
        }
    }
    all
}

/// Members that are not known are taken to be for `table`. A mapper that `splits` sends as many
/// batches as it takes.
pub fn send_batch(
    run: &mut Interpreter<'_>,
    (api, table): (Api, &Value),
    members: &[Element],
    [splits, repeats]: [bool; 2],
    site: Site,
) -> Value {
    let mut by_table = Vec::<(Value, Vec<Element>)>::new();
    for member in spread(run, members) {
        let (table, value) = match member.value.as_native::<Pending>() {
            Some(Pending { api: own, request }) => {
                let is_put = *own == Some(Api::PutItem);
                let subject = run.member(request, if is_put { "Item" } else { "Key" });
                let is_get = api == Api::BatchGetItem;
                let value = if is_get { subject } else { batch_write(run, is_put, subject) };
                (run.member(request, "TableName"), value)
            }
            None => (table.clone(), member.value.clone()),
        };
        let at = by_table.iter().position(|it| it.0.is_same(&table)).unwrap_or(by_table.len());
        by_table.extend((at == by_table.len()).then(|| (table, Vec::new())));
        match splits {
            true if by_table[at].1.is_empty() => {
                let is_single = matches!(members, [only] if only.is_sure());
                let count =
                    if is_single { Count::One } else { Count::Many { at_most: Some(MAX_WRITES) } };
                by_table[at].1.push(Element { count, ..Element::one(value) })
            }
            true => run.escape(&value),
            false => by_table[at].1.push(Element { value, ..member }),
        }
    }
    if by_table.is_empty() {
        let any = Element { count: Count::ANY, ..Element::one(run.unknown()) };
        by_table.push((table.clone(), vec![any]));
    }
    let tables = run.map([]);
    for (table, members) in by_table {
        let members = run.list_of(members);
        let members = if api == Api::BatchGetItem { run.map([("Keys", members)]) } else { members };
        let table = super::required(run, &table);
        run.store(&tables, &table, members, Site::default());
    }
    let request = run.map([("RequestItems", tables)]);
    send(run, api, &request, repeats, site)
}

pub fn send_transaction(run: &mut Interpreter<'_>, members: &[Element], site: Site) -> Value {
    let (mut actions, mut api) = (spread(run, members), Api::TransactWriteItems);
    for action in &mut actions {
        if let Some(pending) = action.value.as_native::<Pending>() {
            api = if pending.api == Some(Api::GetItem) { Api::TransactGetItems } else { api };
            let kind = pending.api.map_or("ConditionCheck", Api::name);
            action.value = run.map([(kind, pending.request.clone())]);
        }
    }
    let actions = run.list_of(actions);
    let request = run.map([("TransactItems", actions)]);
    send(run, api, &request, false, site)
}
