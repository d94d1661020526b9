//! Versions 2 and 3 of the AWS SDK for JavaScript, with their document clients.

use super::{Outgoing, pages};
use crate::interpret::{
    Arguments, Interpreter, Library, Native, Place, Site, UNKNOWN_METHOD, Value,
};
use crate::model::{Api, tag};

pub const SIGNS: &[&str] = &["ynamo", "YNAMO", "DocumentClient"];

const CLIENT_PACKAGE: &str = "@aws-sdk/client-dynamodb";
const DOCUMENT_PACKAGE: &str = "@aws-sdk/lib-dynamodb";
/// The names of version 2's `DynamoDB` class.
const VERSION_2: [&str; 5] = [
    "aws-sdk.DynamoDB",
    "aws-sdk/clients/dynamodb.js",
    "aws-sdk/clients/dynamodb",
    "aws-sdk/clients/all.DynamoDB",
    "aws-sdk/lib/dynamodb/document_client",
];

pub struct Client;

struct Connection {
    takes_plain_values: bool,
}

struct Command {
    api: Api,
    input: Value,
    takes_plain_values: bool,
    site: Site,
    place: Place,
    /// Sending it hands over what its item holds, which may be the command itself.
    is_escaping: std::cell::Cell<bool>,
}

fn tags(takes_plain_values: bool) -> &'static [&'static str] {
    if takes_plain_values { &[tag::PLAIN_VALUES] } else { &[] }
}

/// The connection that a class, or a function that stands for its constructor, gives.
fn connection(name: &str) -> Option<Value> {
    let takes_plain_values = match (version_2(name), name.split_once('.')) {
        (Some(""), _) | (_, Some((CLIENT_PACKAGE, "DynamoDBClient" | "DynamoDB"))) => false,
        (Some(".DocumentClient"), _) => true,
        (_, Some((DOCUMENT_PACKAGE, class)))
            if ["DynamoDBDocumentClient", "DynamoDBDocument"]
                .contains(&class.trim_end_matches(".from")) =>
        {
            true
        }
        _ => return None,
    };
    Some(client(takes_plain_values))
}

pub(super) fn client(takes_plain_values: bool) -> Value {
    Value::native(Connection { takes_plain_values })
}

/// What follows the `DynamoDB` class in a name.
fn version_2(name: &str) -> Option<&str> {
    VERSION_2.iter().find_map(|it| name.strip_prefix(it))
}

impl Library for Client {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let (package, member) = name.split_once('.').unwrap_or((name, ""));
        let is_converter = matches!(
            version_2(name),
            Some(
                ".Converter.marshall"
                    | ".Converter.unmarshall"
                    | ".Converter.input"
                    | ".Converter.output"
            )
        ) || (package == "@aws-sdk/util-dynamodb"
            && ["marshall", "unmarshall", "convertToAttr", "convertToNative"].contains(&member));
        let is_tracer = (package.starts_with("aws-xray-sdk")
            || package == "@aws-lambda-powertools/tracer")
            && member.contains("captureAWS");
        // Items are read alike with their types and without.
        if is_converter && version_2(name).is_some() {
            return Some(super::streams::converted(run, arguments.nth(0)));
        } else if is_converter || is_tracer {
            return Some(arguments.nth(0));
        }
        if ![CLIENT_PACKAGE, DOCUMENT_PACKAGE].contains(&package) {
            return connection(name);
        }
        let (takes_plain_values, site) = (package == DOCUMENT_PACKAGE, arguments.site);
        if let Some(api) = member.strip_suffix("Command").and_then(Api::named) {
            let input = arguments.nth(0);
            let place = run.place_of(&input, site);
            return Some(Value::native(Command {
                api,
                input,
                takes_plain_values,
                site,
                place,
                is_escaping: false.into(),
            }));
        }
        let Some(api) = member.strip_prefix("paginate").and_then(Api::named) else {
            return connection(name);
        };
        let tags: &[_] =
            if takes_plain_values { &[tag::PLAIN_VALUES, tag::REPEATS] } else { &[tag::REPEATS] };
        let response = Outgoing { api, request: &arguments.nth(1), tags, site }.send(run);
        Some(pages(run, response))
    }

    fn instance(&self, _: &mut Interpreter<'_>, class: &str, _: &Value) -> Option<Value> {
        connection(class)
    }

    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let first = arguments.positional.first();
        match name {
            "promise" if receiver.as_hole().is_some_and(|it| it.is_result()) => {
                Some(receiver.clone())
            }
            // A command says what it is, whichever client sends it.
            "send" if first?.leaves().any(|it| it.as_native::<Command>().is_some()) => {
                Some(send(run, arguments))
            }
            "captureAWSv3Client" | "captureAWSClient"
                if first?.as_native::<Connection>().is_some() =>
            {
                first.cloned()
            }
            _ => None,
        }
    }
}

impl Native for Connection {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (tags, site) = (tags(self.takes_plain_values), arguments.site);
        let response = match method? {
            "send" => return Some(send(run, arguments)),
            UNKNOWN_METHOD => {
                Outgoing { api: Api::Unknown, request: &arguments.nth(0), tags, site }.send(run)
            }
            name => Outgoing { api: Api::named(name)?, request: &arguments.nth(0), tags, site }
                .send(run),
        };
        Some(call_back(run, response, arguments))
    }
}

fn send(run: &mut Interpreter<'_>, arguments: &Arguments) -> Value {
    let site = arguments.site;
    let response = run.distribute(&arguments.nth(0), &mut |run, command| match command
        .as_native::<Command>()
    {
        Some(command) => command.send(run, site),
        // Such as `DescribeTableCommand`.
        None if command.is_nothing()
            || command.as_hole().is_some_and(|it| it.qualified().is_some()) =>
        {
            run.computed(std::slice::from_ref(command))
        }
        None => Outgoing { api: Api::Unknown, request: command, tags: &[], site }.send(run),
    });
    call_back(run, response, arguments)
}

pub(super) fn call_back(
    run: &mut Interpreter<'_>,
    response: Value,
    arguments: &Arguments,
) -> Value {
    if let [_, .., callback] = arguments.positional.as_slice()
        && !run.is_map(callback)
    {
        let given = Arguments::new([run.unknown(), response.clone()], arguments.site);
        run.call_apart(|run| run.call(callback, &given));
    }
    response
}

impl Command {
    /// A command is shown where it is made, or at the call around that which sends it.
    fn send(&self, run: &mut Interpreter<'_>, sent_at: Site) -> Value {
        let mut place = self.place.clone();
        if sent_at.contains(place.site) {
            place.site = sent_at;
        }
        Outgoing {
            api: self.api,
            request: &self.input,
            tags: tags(self.takes_plain_values),
            site: self.site,
        }
        .send_from(run, place)
    }
}

impl Native for Command {
    fn member(&self, _: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        (name == "input").then(|| self.input.clone())
    }

    fn weight(&self) -> usize {
        self.input.weight().saturating_add(1)
    }

    /// A command that goes to code which is not read is there to be sent.
    fn escape(&self, run: &mut Interpreter<'_>) {
        if !self.is_escaping.replace(true) {
            let response = self.send(run, self.site);
            run.escape(&response);
            self.is_escaping.set(false);
        }
    }
}
