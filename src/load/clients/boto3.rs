//! boto3, and the packages that offer its interface for asyncio.

pub(super) mod conditions;

use self::conditions::{Attribute, with_expressions};
use super::{Outgoing, batch, batch_write, pages};
use crate::interpret::{Arguments, Interpreter, Library, Native, Site, UNKNOWN_METHOD, Value};
use crate::model::{Api, tag};

pub const SIGNS: &[&str] = &["ynamo", ".Table(", "batch_writer"];

const STUB_PACKAGES: [&str; 3] =
    ["mypy_boto3_dynamodb", "types_boto3_dynamodb", "types_aiobotocore_dynamodb"];

pub struct Client;

/// What boto3 gives.
#[derive(Clone)]
pub(super) enum Handle {
    Client {
        takes_plain_values: bool,
    },
    Resource,
    /// The `meta` of a resource or a table.
    Meta,
    Table {
        name: Value,
        is_suspected: bool,
    },
    BatchWriter {
        table: Value,
        opened_at: Site,
        is_suspected: bool,
    },
    Paginator(Api),
    Serializer,
}

impl Library for Client {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        if let Some(function @ ("client" | "resource")) =
            name.strip_prefix("boto3.").or(name.strip_prefix("aioboto3."))
        {
            return self.method(run, &Value::Undefined, function, arguments);
        }
        match name.strip_prefix("boto3.dynamodb.")? {
            "conditions.Key" | "conditions.Attr" => {
                Some(Value::native(Attribute::named(arguments.get(run, 0, "name"))))
            }
            "types.TypeSerializer" | "types.TypeDeserializer" => {
                Some(Value::native(Handle::Serializer))
            }
            _ => None,
        }
    }

    fn instance(&self, _: &mut Interpreter<'_>, class: &str, unknown: &Value) -> Option<Value> {
        let class = class
            .rsplit('.')
            .next()
            .filter(|_| STUB_PACKAGES.iter().any(|it| class.starts_with(it)))?;
        Some(Value::native(match class {
            "Table" => Handle::Table { name: unknown.clone(), is_suspected: false },
            "DynamoDBServiceResource" | "ServiceResource" => Handle::Resource,
            "DynamoDBClient" | "Client" => Handle::Client { takes_plain_values: false },
            _ => return None,
        }))
    }

    /// The service's name says what these give, whichever session they are asked of.
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        _: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let handle = match name {
            "client" | "create_client" => Handle::Client { takes_plain_values: false },
            "resource" => Handle::Resource,
            _ => return None,
        };
        (arguments.get(run, 0, "service_name").as_str()? == "dynamodb")
            .then(|| Value::native(handle))
    }
}

/// Keyword arguments as a request, with the table that the method is called on.
pub(super) fn request(
    run: &mut Interpreter<'_>,
    table: Option<&Value>,
    arguments: &Arguments,
) -> Value {
    let given = if arguments.named.is_nothing() { run.map([]) } else { arguments.named.clone() };
    table
        .into_iter()
        .for_each(|it| run.store(&given, &Value::text("TableName"), it.clone(), Site::default()));
    with_expressions(run, &given);
    given
}

impl Native for Handle {
    fn member(&self, _: &mut Interpreter<'_>, member: &str) -> Option<Value> {
        match (self, member) {
            (Self::Table { name, .. }, "name" | "table_name") => Some(name.clone()),
            (Self::Table { is_suspected: false, .. } | Self::Resource, "meta") => {
                Some(Value::native(Self::Meta))
            }
            (Self::Meta, "client") => {
                Some(Value::native(Self::Client { takes_plain_values: true }))
            }
            _ => None,
        }
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (method, site) = (method?, arguments.site);
        let plain = |is_suspected: bool| -> &'static [_] {
            if is_suspected { &[tag::SUSPECTED] } else { &[tag::PLAIN_VALUES] }
        };
        let send = |run: &mut Interpreter<'_>, table, tags| {
            let api = if method == UNKNOWN_METHOD { Api::Unknown } else { Api::named(method)? };
            let request = request(run, table, arguments);
            Some(Outgoing { api, request: &request, tags, site }.send(run))
        };
        match (self, method) {
            (Self::Resource, "Table") => Some(Value::native(Self::Table {
                name: arguments.get(run, 0, "name"),
                is_suspected: false,
            })),
            (Self::Client { .. }, "get_paginator") => Some(Value::native(Self::Paginator(
                Api::named(arguments.get(run, 0, "operation_name").as_str()?)?,
            ))),
            (Self::Client { takes_plain_values: false }, _) => send(run, None, &[]),
            (Self::Client { .. } | Self::Resource, _) => send(run, None, plain(false)),
            (Self::Table { name, is_suspected }, "batch_writer") => {
                Some(Value::native(Self::BatchWriter {
                    table: name.clone(),
                    opened_at: site,
                    is_suspected: *is_suspected,
                }))
            }
            (Self::Table { name, is_suspected }, _) => send(run, Some(name), plain(*is_suspected)),
            (Self::BatchWriter { table, opened_at, is_suspected }, "put_item" | "delete_item") => {
                let is_put = method == "put_item";
                let subject = arguments.get(run, 0, if is_put { "Item" } else { "Key" });
                let write = batch_write(run, is_put, subject);
                let writes = run.list([write]);
                let request = batch(run, table, writes);
                let mut place = run.place_of(&request, site);
                // The request is the whole of the `with` block, up to this call.
                if opened_at.module == site.module && opened_at.at.start < site.at.start {
                    place.site.at.start = opened_at.at.start;
                }
                let tags: &[_] = if *is_suspected {
                    &[tag::SUSPECTED]
                } else {
                    &[tag::PLAIN_VALUES, tag::REPEATS]
                };
                Outgoing { api: Api::BatchWriteItem, request: &request, tags, site }
                    .send_from(run, place);
                Some(Value::Null)
            }
            (Self::Paginator(api), "paginate") => {
                let request = request(run, None, arguments);
                let response =
                    Outgoing { api: *api, request: &request, tags: &[tag::REPEATS], site }
                        .send(run);
                Some(pages(run, response))
            }
            (Self::Serializer, "serialize") => {
                let value = arguments.get(run, 0, "value");
                Some(if run.is_map(&value) { run.map([("M", value)]) } else { value })
            }
            (Self::Serializer, "deserialize") => {
                let value = arguments.get(run, 0, "value");
                Some(if run.is_map(&value) && run.may_have(&value, "M") {
                    run.member(&value, "M")
                } else {
                    value
                })
            }
            _ => None,
        }
    }

    fn weight(&self) -> usize {
        match self {
            Self::Table { name: table, .. } | Self::BatchWriter { table, .. } => {
                table.weight().saturating_add(1)
            }
            _ => 1,
        }
    }
}
