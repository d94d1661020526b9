//! The two engines behind one interface.

use anyhow::{Context, Result, bail};
use dynalint::engine::{self, BACKFILL_TIME, wire};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

/// The body of a response, or of an error.
pub type Reply = Result<Json, Json>;

pub trait Endpoint {
    fn call(&mut self, operation: &str, request: &Json) -> Reply;
}

impl Endpoint for engine::Database {
    fn call(&mut self, operation: &str, request: &Json) -> Reply {
        let reply = wire::answer(self, operation, request).map_err(|refusal| refusal.body());
        // A client has no hand on the virtual clock, so a new index would never become readable.
        if operation == "UpdateTable" {
            self.advance(BACKFILL_TIME);
        }
        reply
    }
}

impl Endpoint for dynoxide::Database {
    fn call(&mut self, operation: &str, request: &Json) -> Reply {
        // dynoxide refuses some requests while it deserializes them.
        let refuse =
            |error| json!({"__type": "ValidationException", "message": format!("{error:#}")});
        prepare(operation, request).map_err(refuse)?(self)()
    }
}

/// A request in dynoxide's own types. Calling it runs it, and gives a way to have its reply as
/// JSON, so that a benchmark can leave JSON out at both ends.
pub type Prepared = Box<dyn FnOnce(&dynoxide::Database) -> Box<dyn FnOnce() -> Reply>>;

pub fn prepare(operation: &str, request: &Json) -> Result<Prepared> {
    use dynoxide::Database;
    match operation {
        "CreateTable" => bind(request, Database::create_table),
        "UpdateTable" => bind(request, Database::update_table),
        "DeleteTable" => bind(request, Database::delete_table),
        "GetItem" => bind(request, Database::get_item),
        "PutItem" => bind(request, Database::put_item),
        "UpdateItem" => bind(request, Database::update_item),
        "DeleteItem" => bind(request, Database::delete_item),
        "Query" => bind(request, Database::query),
        "Scan" => bind(request, Database::scan),
        "BatchGetItem" => bind(request, Database::batch_get_item),
        "BatchWriteItem" => bind(request, Database::batch_write_item),
        "TransactGetItems" => bind(request, Database::transact_get_items),
        "TransactWriteItems" => bind(request, Database::transact_write_items),
        _ => bail!("{operation} is not compared"),
    }
}

fn bind<Request: DeserializeOwned + 'static, Response: Serialize + 'static>(
    request: &Json,
    run: fn(&dynoxide::Database, Request) -> dynoxide::Result<Response>,
) -> Result<Prepared> {
    let request = Request::deserialize(request).context("dynoxide cannot read the request")?;
    Ok(Box::new(move |database| {
        let outcome = run(database, request);
        Box::new(move || match outcome {
            Ok(response) => Ok(json!(response)),
            Err(error) => Err(serde_json::from_str(&error.to_json()).unwrap_or_default()),
        })
    }))
}
