//! Reads an event's argument, which is in the shape of DynamoDB's API.

use std::sync::Arc;

use super::expressions;
use crate::interpret::{Count, Data, DataElement, DataKind, Event};
use crate::model::{Action, Api, Expressions, Operation, Request, plain};
use crate::source::Text;

/// The requests of all of an event's variants. `setting` gives the text of a setting, if that is known.
pub fn requests_of(event: &Event, setting: &dyn Fn(&str) -> Option<Text>) -> Vec<Arc<Request>> {
    let api = Api::named(&event.operation).unwrap_or(Api::Unknown);
    let mut requests = Vec::new();
    for (variant, it) in event.variants.iter().enumerate() {
        let reader = Reader { event, variant };
        let argument = it.argument.with_settings(setting);
        for argument in argument.alternatives().iter().filter(|it| !it.is_nothing()) {
            requests.extend(reader.requests(api, argument));
        }
    }
    if requests.is_empty() {
        requests.push(Reader { event, variant: 0 }.unknown(&Data::unknown()));
    }
    requests.into_iter().map(Arc::new).collect()
}

struct Reader<'e> {
    event: &'e Event,
    variant: usize,
}

fn field_or_unknown(map: &Data, name: &str) -> Data {
    map.get(name).cloned().unwrap_or_else(Data::unknown)
}

/// A list's elements, with one for each thing that an element may be.
fn members_of(list: &Data) -> Vec<(&Data, Count)> {
    let elements = list.alternatives().iter().flat_map(|it| it.elements().unwrap_or_default());
    elements
        .flat_map(|DataElement { data, count }| data.alternatives().iter().map(|it| (it, *count)))
        .filter(|(it, _)| !it.is_nothing())
        .collect()
}

impl Reader<'_> {
    fn requests(&self, api: Api, request: &Data) -> Vec<Request> {
        let table = field_or_unknown(request, "TableName");
        match (api, api.operation()) {
            (_, Some(operation)) if request.as_map().is_some() => {
                vec![self.single(Action::Known(operation), table, request)]
            }
            (Api::BatchGetItem | Api::BatchWriteItem, _) => {
                let items = field_or_unknown(request, "RequestItems");
                let mut requests = Vec::new();
                for tables in items.alternatives().iter().filter_map(Data::as_map) {
                    let named = tables
                        .entries
                        .iter()
                        .map(|(name, members)| (Data::text(name.clone()), members));
                    let computed =
                        tables.computed.iter().map(|(name, members)| (name.clone(), members));
                    requests.extend(
                        named
                            .chain(computed)
                            .flat_map(|(table, members)| self.batch(api, &table, members)),
                    );
                }
                // What is sent again is what the last batch left, and no new request.
                let is_resent = items
                    .sources()
                    .iter()
                    .any(|it| it.top().is_some_and(|it| it.starts_with("Unprocessed")));
                if requests.is_empty() && !(is_resent && self.event.variants.len() > 1) {
                    requests.extend(self.batch(api, &items, &Data::unknown()));
                }
                requests
            }
            (Api::TransactGetItems | Api::TransactWriteItems, _) => {
                let items = field_or_unknown(request, "TransactItems");
                members_of(&items)
                    .into_iter()
                    .map(|(member, count)| self.member(member, None, count))
                    .collect()
            }
            _ => vec![self.unknown(&table)],
        }
    }

    fn batch(&self, api: Api, table: &Data, members: &Data) -> Vec<Request> {
        let with = |field: &str, subject: &Data| members.with_entry(field, subject.clone());
        let mut requests: Vec<_> = if api == Api::BatchGetItem {
            let keys = field_or_unknown(members, "Keys");
            let get = |(key, count)| Request {
                count,
                ..self.single(Action::Known(Operation::Get), table.clone(), &with("Key", key))
            };
            members_of(&keys).into_iter().map(get).collect()
        } else {
            let known = members_of(members)
                .into_iter()
                .map(|(member, count)| self.member(member, Some(table), count));
            known.filter(|it| it.action != Action::Unknown).collect()
        };
        // A batch whose members are unknown is still a batch.
        if requests.is_empty() {
            let (operation, field) = if api == Api::BatchGetItem {
                (Operation::Get, "Key")
            } else {
                (Operation::Put, "Item")
            };
            let request = self.single(
                Action::Known(operation),
                table.clone(),
                &with(field, &Data::unknown()),
            );
            requests.push(Request { count: Count::ANY, ..request });
        }
        requests
    }

    /// One member of a batch, which is on `table`, or of a transaction.
    fn member(&self, member: &Data, table: Option<&Data>, count: Count) -> Request {
        let known =
            member.as_map().into_iter().flat_map(|it| &it.entries).find_map(|(kind, request)| {
                let action = match kind.as_str() {
                    "ConditionCheck" => Action::Check,
                    kind => {
                        Action::Known(Api::named(kind.trim_end_matches("Request"))?.operation()?)
                    }
                };
                request.as_map()?;
                Some(self.single(
                    action,
                    table.cloned().unwrap_or_else(|| field_or_unknown(request, "TableName")),
                    request,
                ))
            });
        Request { count, ..known.unwrap_or_else(|| self.unknown(&Data::unknown())) }
    }

    fn unknown(&self, table: &Data) -> Request {
        Request {
            action: Action::Unknown,
            variant: self.variant,
            count: Count::One,
            table: table.clone(),
            index: None,
            fields: Data::unknown(),
            key: Vec::new(),
            is_key_whole: false,
            ranged: Vec::new(),
            prefix: None,
            assigned: Vec::new(),
            expressions: Expressions::default(),
            written: None,
        }
    }

    fn single(&self, action: Action, table: Data, fields: &Data) -> Request {
        let mut request =
            Request { action, table, fields: fields.clone(), ..self.unknown(&Data::unknown()) };
        if let Action::Known(Operation::Query | Operation::Scan) = action {
            let has_rest =
                fields.as_map().is_none_or(|it| !it.rest.is_empty() || !it.computed.is_empty());
            request.index =
                fields.get("IndexName").cloned().or_else(|| has_rest.then(Data::unknown));
        } else {
            let key = field_or_unknown(
                fields,
                if action == Action::Known(Operation::Put) { "Item" } else { "Key" },
            );
            request.is_key_whole = key.as_map().is_some_and(|it| !it.is_open());
            request.key = attributes(&key);
        }
        expressions::read(&mut request, &self.event.span);
        request
    }
}

fn attributes(item: &Data) -> Vec<(Text, Data)> {
    let other = |data: Data| (Text::new_static(Request::OTHER_ATTRIBUTES), data);
    let mut attributes = Vec::<(Text, Data)>::new();
    for item in item.alternatives().iter().filter(|it| !it.is_nothing()) {
        let Some(map) = item.as_map() else {
            attributes.push(other(item.clone()));
            continue;
        };
        let new: Vec<_> = map
            .entries
            .iter()
            .filter(|(name, _)| attributes.iter().all(|(known, _)| known != name))
            .collect();
        attributes
            .extend(new.into_iter().map(|(name, value)| (name.clone(), plain(value).clone())));
        attributes
            .extend(map.rest.iter().map(|it| other(DataKind::Unknown(Arc::clone(it)).into())));
        attributes.extend(map.computed.iter().map(|(_, value)| other(value.clone())));
    }
    attributes
}
