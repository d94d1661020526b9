//! The libraries and services through which code reaches DynamoDB. Each is turned into a request in
//! the shape of DynamoDB's own API, which is then read in one way.

mod appsync;
mod conditions;
mod electrodb;
mod expressions;
mod request;
mod sdk;

use self::conditions::Test;
use self::electrodb::Chain;
use super::machine::Machine;
use super::machine::value::{Arguments, Site, Value};
use super::syntax::{CONSTRUCTOR, Service};
use crate::model::Api;

const MAX_WRAPPED: usize = 64;
/// Sending a command releases what its item holds, which may be the command itself.
const MAX_OPEN_RELEASES: usize = 4;

/// A value that a library gives, and whose methods are known.
pub enum Client {
    /// boto3's, with the table's name.
    Table(Value),
    BatchWriter(Value, Site),
    Command(Api, Value, Site),
    Paginator(Api),
    /// boto3's `Key` or `Attr`, with the attribute's name.
    Attribute(Value),
    Test(Test),
    Electro(Chain),
    /// What a library made of some functions at the top of a script.
    Wrapper(Vec<Value>),
    /// Settles a promise, by adding to a list.
    Resolver(Value),
    Super {
        base: Value,
        this: Value,
    },
}

impl Client {
    /// What a library makes of some values. A wrapper among them gives up its own functions, so that
    /// wrapping again and again adds no depth.
    pub fn wrapping<'v>(values: impl IntoIterator<Item = &'v Value>) -> Self {
        let inside = |value: &'v Value| match value {
            Value::Client(client) if let Self::Wrapper(functions) = &**client => &functions[..],
            Value::Function(_) | Value::Client(_) => std::slice::from_ref(value),
            _ => &[],
        };
        let mut functions = Vec::<Value>::new();
        for function in values.into_iter().flat_map(inside) {
            if functions.len() < MAX_WRAPPED && !functions.iter().any(|it| it.is_same(function)) {
                functions.push(function.clone());
            }
        }
        Self::Wrapper(functions)
    }
}

impl Drop for Client {
    /// Code can put a client inside a client without end, and dropping them recurses.
    fn drop(&mut self) {
        if stacker::remaining_stack().is_some_and(|bytes| bytes < 128 << 10) {
            let client = std::mem::replace(self, Self::Paginator(Api::Scan));
            stacker::grow(1 << 20, || drop(client));
        }
    }
}

impl Machine<'_> {
    /// A call of something from outside the project, if it is part of a client.
    pub fn call_library(&mut self, path: &str, arguments: &Arguments, site: Site) -> Option<Value> {
        let (module, name) = path.rsplit_once('.')?;
        match module {
            "electrodb" => self.electro_constructor(name, arguments),
            "@aws-appsync/utils/dynamodb" => self.appsync_helper(name, &arguments.nth(0), site),
            _ if module.starts_with("boto3") && matches!(name, "Key" | "Attr") => {
                Some(Client::Attribute(arguments.nth(0)).into())
            }
            _ => self.sdk_function(module, name, arguments, site),
        }
    }

    pub fn of_client(&mut self, client: &Client, name: &str) -> Value {
        match (client, name) {
            (Client::Table(table), "name" | "table_name") => table.clone(),
            (Client::Command(_, request, _), "input") => request.clone(),
            (Client::Electro(chain), _) => self.electro_member(chain, name),
            _ => self.hole(name).into(),
        }
    }

    /// Calls a client's method or, with no name, the client itself.
    pub fn call_client(
        &mut self,
        client: &Client,
        method: Option<&str>,
        arguments: &Arguments,
        site: Site,
    ) -> Value {
        let known = match (client, method) {
            (Client::Table(_) | Client::BatchWriter(..) | Client::Paginator(_), Some(name)) => {
                self.boto_method(client, name, arguments, site)
            }
            (Client::Attribute(attribute), Some(name)) => {
                self.test(attribute, name, arguments, site)
            }
            (Client::Electro(chain), _) => Some(self.electro_call(chain, method, arguments, site)),
            (Client::Wrapper(functions), _) if self.is_at_top() => {
                Some(Client::wrapping(functions.iter().chain(arguments.values())).into())
            }
            (Client::Wrapper(functions), _) => {
                let results = functions.iter().map(|it| self.call(it, arguments, site)).collect();
                Some(self.any_of(results))
            }
            (Client::Resolver(results), None) => {
                Some(self.call_method(results, &Value::text("push", site), arguments, site))
            }
            (Client::Super { base, this }, _) => {
                self.call_inherited(base, method.unwrap_or(CONSTRUCTOR), this, arguments, site)
            }
            _ => None,
        };
        known.unwrap_or_else(|| self.opaque_call(&Value::Absent, arguments))
    }

    /// A command that is handed to code which is not read is there to be sent.
    pub fn release_client(&mut self, client: &Client) {
        if let Client::Command(api, request, site) = client
            && self.open_releases < MAX_OPEN_RELEASES
            && self.spend(1)
        {
            self.open_releases += 1;
            let answer = self.send(*api, request, *site);
            self.open_releases -= 1;
            self.release([&answer]);
        }
    }

    pub fn declared(&mut self, service: &Service, request: &Value, site: Site) {
        match service {
            Service::AppSync => {
                _ = self.distribute(request, &mut |this, request| {
                    this.appsync_request(request, site).unwrap_or_default()
                })
            }
            Service::StepFunctions { action, continues } => {
                let Some(api) = Api::named(action) else { return };
                self.send(api, request, site);
                if let Some(found) = self.outcome.calls.last_mut() {
                    (found.items_escape, found.uses_many, found.follows_pages, found.retries) =
                        (true, true, *continues, *continues);
                }
            }
        }
    }
}
