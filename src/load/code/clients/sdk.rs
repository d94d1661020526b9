//! The AWS SDKs: versions 2 and 3 for JavaScript, with their document clients, and boto3.

use super::Client;
use crate::load::code::machine::Machine;
use crate::load::code::machine::value::{Arguments, Hole, Role, Site, Value};
use crate::load::code::syntax::Extent;
use crate::model::Api;

/// Only a request to DynamoDB has one of these...
const REQUEST_FIELDS: [&str; 3] = ["TableName", "RequestItems", "TransactItems"];
/// ...or, when it is made on boto3's table, one of these.
const TABLE_FIELDS: [&str; 6] = [
    "Key",
    "Item",
    "KeyConditionExpression",
    "FilterExpression",
    "ProjectionExpression",
    "IndexName",
];

fn is_dynamodb(path: &str) -> bool {
    let path = path.to_lowercase();
    (path.contains("dynamo") || path.contains("documentclient"))
        && !["cdk", "appsync", "stream", "dynamoose", "pynamodb", "toolbox"]
            .iter()
            .any(|it| path.contains(it))
}

impl Machine<'_> {
    pub(super) fn sdk_function(
        &mut self,
        module: &str,
        name: &str,
        arguments: &Arguments,
        site: Site,
    ) -> Option<Value> {
        let request = arguments.nth(0);
        if let Some(api) = name.strip_suffix("Command").and_then(Api::named) {
            return (is_dynamodb(module) || self.has_field(&request, &REQUEST_FIELDS))
                .then(|| Client::Command(api, request, site).into());
        }
        let api = Api::named(name.strip_prefix("paginate")?).filter(|_| is_dynamodb(module))?;
        Some(self.paginate(api, &arguments.nth(1), site))
    }

    /// A method of an unknown object, if its name and what it is given show it to be a client's.
    pub fn call_by_shape(
        &mut self,
        receiver: &Hole,
        method: &Value,
        arguments: &Arguments,
        site: Site,
    ) -> Option<Value> {
        let (name, first) = (method.literal().map_or("", |it| it), arguments.nth(0));
        let is_client = receiver.library.as_deref().is_some_and(is_dynamodb);
        let is_python = !arguments.named.is_empty() || arguments.positional.is_empty();
        if first.alternatives().iter().any(
            |it| matches!(it, Value::Client(client) if matches!(**client, Client::Command(..))),
        ) && name == "send"
        {
            return Some(self.distribute(&first, &mut |this, command| {
                this.send_command(command, arguments, site)
            }));
        }
        match name {
            "Table"
                if arguments.values().count() == 1
                    && receiver.library.as_deref().is_none_or(|it| it.contains("boto3")) =>
            {
                return Some(Client::Table(arguments.values().next()?.clone()).into());
            }
            "get_paginator" => {
                return Api::named(first.literal()?)
                    .filter(|it| it.has_pages())
                    .map(|api| Client::Paginator(api).into());
            }
            "batch_writer" => {
                return Some(Client::BatchWriter(Hole::clone(receiver).into(), site).into());
            }
            "send" if is_client => {
                return Some(self.send(Api::ExecuteStatement, &Value::Absent, site));
            }
            _ => {}
        }
        let api =
            Api::named(name).or((name.is_empty() && is_client).then_some(Api::ExecuteStatement))?;
        let request = if is_python { self.keywords(arguments) } else { first };
        // Glue, Timestream and others have requests that name a table too.
        let is_other_service = self.has_field(&request, &["DatabaseName"])
            || receiver.library.as_deref().is_some_and(|it| {
                it.starts_with("boto3.client(") && !is_client && !it.contains("()")
            });
        if (is_client && (!is_python || name.len() > 6 || api.has_pages()))
            || (self.has_field(&request, &REQUEST_FIELDS) && !is_other_service)
        {
            let answer = self.send(api, &request, site);
            return Some(self.call_back(answer, arguments, site));
        }
        let has_own_name = name.ends_with("_item")
            || (api.has_pages() && receiver.name.to_lowercase().contains("table"));
        let is_table = is_python
            && (name.ends_with("_item") || api.has_pages())
            && (self.has_field(&request, &TABLE_FIELDS)
                || (has_own_name && (arguments.rest.is_some() || api == Api::Scan)));
        is_table
            .then(|| {
                self.boto_method(
                    &Client::Table(Hole::clone(receiver).into()),
                    name,
                    arguments,
                    site,
                )
            })
            .flatten()
    }

    fn has_field(&self, request: &Value, fields: &[&str]) -> bool {
        let mut objects = request.alternatives().into_iter().filter_map(|it| self.heap.object(it));
        objects.any(|object| fields.iter().any(|field| object.entries.contains_key(*field)))
    }

    /// A command is found where it is made, unless that is inside the call that sends it.
    fn send_command(&mut self, command: &Value, arguments: &Arguments, sent_at: Site) -> Value {
        let Value::Client(client) = command else { return self.unknown() };
        let Client::Command(api, request, made_at) = &**client else { return self.unknown() };
        let is_inside = made_at.script == sent_at.script
            && (sent_at.at.start..sent_at.at.end).contains(&made_at.at.start);
        let answer = self.send(*api, request, if is_inside { sent_at } else { *made_at });
        self.call_back(answer, arguments, sent_at)
    }

    fn call_back(&mut self, answer: Value, arguments: &Arguments, site: Site) -> Value {
        if let [_, .., callback] = arguments.positional.as_slice()
            && self.heap.object(callback).is_none()
        {
            let given = Arguments::of([self.unknown(), answer.clone()]);
            self.call(callback, &given, site);
        }
        answer
    }

    fn paginate(&mut self, api: Api, request: &Value, site: Site) -> Value {
        self.send(api, request, site);
        self.answer(self.outcome.calls.len() - 1, Role::Pages)
    }

    pub(super) fn boto_method(
        &mut self,
        client: &Client,
        name: &str,
        arguments: &Arguments,
        site: Site,
    ) -> Option<Value> {
        let mut arguments = arguments.clone();
        match (client, name) {
            (Client::Table(table), "batch_writer") => {
                Some(Client::BatchWriter(table.clone(), site).into())
            }
            (Client::Table(table), _) => {
                arguments.named.push(("TableName".into(), table.clone()));
                let request = self.keywords(&arguments);
                Some(self.send(Api::named(name)?, &request, site))
            }
            // The writer sends again whatever is left unprocessed.
            (Client::BatchWriter(table, opened_at), "put_item" | "delete_item") => {
                let (kind, field) = if name == "put_item" {
                    ("PutRequest", "Item")
                } else {
                    ("DeleteRequest", "Key")
                };
                let write =
                    self.object([(field, arguments.values().next().cloned().unwrap_or_default())]);
                let write = self.object([(kind, write)]);
                let request = self.batch(table, &write);
                let is_within = site.script == opened_at.script && site.at.end > opened_at.at.end;
                let at = Extent {
                    end: if is_within { site.at.end } else { opened_at.at.end },
                    ..opened_at.at
                };
                self.send(Api::BatchWriteItem, &request, Site { at, ..*opened_at });
                self.outcome.calls.last_mut()?.retries = true;
                Some(Value::Null)
            }
            (Client::Paginator(api), "paginate") => {
                let request = self.keywords(&arguments);
                Some(self.paginate(*api, &request, site))
            }
            _ => None,
        }
    }

    /// A batch request with one write or, if it has `Keys`, with some gets.
    pub(super) fn batch(&mut self, table: &Value, member: &Value) -> Value {
        let members = if self.has_field(member, &["Keys"]) {
            member.clone()
        } else {
            self.list([member.clone()])
        };
        let tables = self.object([]);
        self.store(&tables, table, members);
        self.object([("RequestItems", tables)])
    }
}
