//! AppSync's requests to a DynamoDB data source, from templates and from JavaScript resolvers.

use crate::load::code::machine::Machine;
use crate::load::code::machine::value::{Site, Value};
use crate::load::code::wiring::DATA_SOURCE;
use crate::model::Api;

/// Each field that holds an expression, with that expression's name in DynamoDB's API.
const EXPRESSIONS: [(&str, &str); 5] = [
    ("query", "KeyConditionExpression"),
    ("filter", "FilterExpression"),
    ("update", "UpdateExpression"),
    ("condition", "ConditionExpression"),
    ("projection", "ProjectionExpression"),
];
const RENAMED: [(&str, &str); 5] = [
    ("index", "IndexName"),
    ("limit", "Limit"),
    ("nextToken", "ExclusiveStartKey"),
    ("consistentRead", "ConsistentRead"),
    ("select", "Select"),
];

impl Machine<'_> {
    /// `None` if the value is not a request to DynamoDB.
    pub(super) fn appsync_request(&mut self, request: &Value, site: Site) -> Option<Value> {
        let operation = self.heap.object(request)?.entries.get("operation")?.clone();
        let (name, site) = (operation.literal()?, operation.site().unwrap_or(site));
        let api = match name.as_str() {
            "BatchPutItem" | "BatchDeleteItem" => Api::BatchWriteItem,
            "Sync" => Api::Scan,
            // An HTTP or a search request has an operation too.
            _ => Api::named(name).filter(|it| it.name() == name)?,
        };
        let translated = match api {
            _ if api.is_batch() => self.appsync_batch(name, request),
            Api::TransactGetItems | Api::TransactWriteItems => {
                let (members, actions) = (self.member(request, "transactItems"), self.list([]));
                self.for_each(&members, &mut |this, member| {
                    let (kind, table) =
                        (this.member(&member, "operation"), this.member(&member, "table"));
                    let action = this.appsync_single(
                        &member,
                        table,
                        kind.literal().is_some_and(|it| it == "PutItem"),
                    );
                    let action = this.object([(kind.literal().map_or("Get", |it| it), action)]);
                    this.store(&actions, &Value::Absent, action);
                });
                self.object([("TransactItems", actions)])
            }
            _ => {
                let table = self.setting(DATA_SOURCE, site);
                self.appsync_single(request, table, api == Api::PutItem)
            }
        };
        let answer = self.send(api, &translated, site);
        // The response is dealt with elsewhere, and with it what a batch left undone.
        let found = self.outcome.calls.last_mut()?;
        (found.items_escape, found.uses_many, found.retries) = (true, true, true);
        Some(answer)
    }

    fn appsync_single(&mut self, request: &Value, table: Value, is_put: bool) -> Value {
        let own = |this: &mut Self, name: &str| {
            this.heap
                .object(request)
                .and_then(|it| it.entries.get(name).cloned())
                .unwrap_or_default()
        };
        let (names, values, key) = (self.object([]), self.object([]), self.object([]));
        let key_parts =
            [if is_put { own(self, "attributeValues") } else { Value::Absent }, own(self, "key")];
        self.update(&key, &key_parts);
        let mut fields = vec![("TableName", table), (if is_put { "Item" } else { "Key" }, key)];
        fields.extend(RENAMED.map(|(from, to)| (to, own(self, from))));
        for (from, to) in EXPRESSIONS {
            let part = own(self, from);
            if part.is_nothing() {
                continue;
            }
            let [text, own_names, own_values] =
                ["expression", "expressionNames", "expressionValues"]
                    .map(|name| self.member(&part, name));
            self.update(&names, &[own_names]);
            self.update(&values, &[own_values]);
            fields.push((
                to,
                if matches!(part, Value::Either(_)) {
                    Value::either(self.hole("").id, text, Value::Absent)
                } else {
                    text
                },
            ));
        }
        let translated =
            self.object(fields.into_iter().chain([
                ("ExpressionAttributeNames", names),
                ("ExpressionAttributeValues", values),
            ]));
        let rest = self.heap.object(request).map_or(Some(request.clone()), |it| it.rest.clone());
        self.update(&translated, rest.as_slice());
        translated
    }

    fn appsync_batch(&mut self, operation: &str, request: &Value) -> Value {
        let (tables, translated) = (self.member(request, "tables"), self.object([]));
        for (table, members) in self.pairs(&tables) {
            let keys =
                if operation == "BatchGetItem" { self.member(&members, "keys") } else { members };
            let first = self.elements(&keys).first().cloned().unwrap_or_default();
            let members = match operation {
                "BatchGetItem" => self.object([("Keys", keys)]),
                _ => {
                    let (kind, field) = if operation == "BatchPutItem" {
                        ("PutRequest", "Item")
                    } else {
                        ("DeleteRequest", "Key")
                    };
                    let write = self.object([(field, first)]);
                    let write = self.object([(kind, write)]);
                    self.list([write])
                }
            };
            self.store(&translated, &table, members);
        }
        self.object([("RequestItems", translated)])
    }

    /// The functions of `@aws-appsync/utils/dynamodb`, which write the expressions themselves.
    pub(super) fn appsync_helper(
        &mut self,
        name: &str,
        input: &Value,
        site: Site,
    ) -> Option<Value> {
        let operation = match name {
            "remove" => "DeleteItem",
            "sync" => "Sync",
            _ => Api::named(name).filter(|it| it.operation().is_some())?.name(),
        };
        let mut fields = vec![
            ("operation", Value::text(operation, site)),
            ("attributeValues", self.member(input, "item")),
        ];
        fields.extend(
            ["key", "index", "limit", "nextToken", "consistentRead"]
                .map(|name| (name, self.member(input, name))),
        );
        for part in ["query", "filter", "update", "condition"] {
            if !self.member(input, part).is_nothing() {
                fields.push((part, self.unknown()));
            }
        }
        Some(self.object(fields))
    }
}
