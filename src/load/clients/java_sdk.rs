//! Versions 1 and 2 of the AWS SDK for Java, with their mappers. Their requests are held as maps.

mod beans;
mod document;
mod enhanced;
mod mapper;
mod model;
mod pages;

pub(in crate::load) use self::model::built;
use self::pages::Pages;
use super::Outgoing;
use crate::interpret::{Arguments, Interpreter, Library, Native, Value};
use crate::model::{Api, tag};
use crate::syntax::Language;

pub const SIGNS: &[&str] = &[];
/// Its packages have one of these in their names.
pub const IMPORTS: [&str; 2] = [".services.dynamodb", ".enhanced.dynamodb"];
/// The methods of its mappers that make requests, beyond those that are named after an operation.
pub const VERBS: [&str; 12] = [
    "load",
    "save",
    "delete",
    "count",
    "queryPage",
    "scanPage",
    "parallelScan",
    "batchLoad",
    "batchSave",
    "batchDelete",
    "transactionWrite",
    "transactionLoad",
];

const PACKAGES: [&str; 3] = [
    "software.amazon.awssdk.services.dynamodb",
    "software.amazon.awssdk.enhanced.dynamodb",
    "com.amazonaws.services.dynamodbv2",
];

/// Each package's classes, for code that imports them all. In the model, these are only how names end.
const CLASSES: [(&str, &[&str]); 4] = [
    (
        ".model",
        &[
            "Request",
            "AttributeValue",
            "AttributeValueUpdate",
            "Put",
            "Update",
            "Delete",
            "Get",
            "Condition",
            "ConditionCheck",
            "TransactWriteItem",
            "TransactGetItem",
            "KeysAndAttributes",
            "Select",
            "ReturnValue",
            "ComparisonOperator",
            "KeySchemaElement",
            "KeyType",
            "AttributeDefinition",
            "ScalarAttributeType",
            "SecondaryIndex",
            "Projection",
            "ProjectionType",
            "ProvisionedThroughput",
            "BillingMode",
            "QueryConditional",
            "WriteBatch",
            "ReadBatch",
        ],
    ),
    (
        ".datamodeling",
        &[
            "DynamoDBMapper",
            "DynamoDBMapperConfig",
            "DynamoDBQueryExpression",
            "DynamoDBScanExpression",
        ],
    ),
    (".document", &["DynamoDB", "Table", "Index"]),
    (
        "",
        &[
            "DynamoDbClient",
            "DynamoDbAsyncClient",
            "DynamoDbEnhancedClient",
            "DynamoDbEnhancedAsyncClient",
            "DynamoDbTable",
            "DynamoDbAsyncTable",
            "DynamoDbIndex",
            "AmazonDynamoDB",
            "AmazonDynamoDBAsync",
            "AmazonDynamoDBClient",
            "AmazonDynamoDBClientBuilder",
            "AmazonDynamoDBAsyncClientBuilder",
            "TableSchema",
            "Key",
            "Expression",
        ],
    ),
];

pub struct Client;

struct Connection;

/// Builds a client. Its options say nothing about requests.
#[derive(Clone)]
struct Options(Value);

/// What follows the SDK's root in a name: the package, and the rest from the class on.
fn member(name: &str) -> Option<(&str, &str)> {
    let rest = PACKAGES
        .iter()
        .find_map(|it| name.strip_prefix(it))
        .filter(|it| !it.contains('(') && !it.contains("treams"))?;
    let (package, class) = rest.split_at(rest.find(char::is_uppercase)?);
    Some((package.trim_end_matches('.'), class))
}

/// The client that a class is, or builds.
fn client(package: &str, class: &str) -> Option<Value> {
    match class.trim_end_matches("Builder").trim_end_matches("Client").trim_end_matches("Async") {
        "DynamoDb" | "AmazonDynamoDB" => Some(Value::native(Connection)),
        "DynamoDbEnhanced" => Some(Value::native(enhanced::Database)),
        "DynamoDB" if package == ".document" => Some(Value::native(document::Database)),
        _ => None,
    }
}

/// The operation of a client's method, and whether it goes through all pages.
pub(super) fn operation(method: &str) -> Option<(Api, bool)> {
    let name = method.trim_end_matches("Async").trim_end_matches("Paginator");
    let api = Api::named(name)
        .filter(|it| it.name().eq_ignore_ascii_case(name) || *it == Api::ExecuteStatement)?;
    Some((api, method.ends_with("Paginator")))
}

impl Library for Client {
    fn value(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        match member(name)? {
            (".model", name) => model::constant(name),
            (".datamodeling", name) => mapper::constant(run, name),
            _ => None,
        }
    }

    fn exports(&self, package: &str, name: &str) -> bool {
        let Some(rest) = PACKAGES.iter().find_map(|it| package.strip_prefix(it)) else {
            return false;
        };
        let has = |known: &&str| name == *known || (rest == ".model" && name.ends_with(known));
        match CLASSES.iter().find(|it| it.0 == rest) {
            Some((_, classes)) => classes.iter().any(has),
            None => rest.ends_with(".AttributeValue") && name.starts_with("from"),
        }
    }

    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let (package, name) = member(name)?;
        let (class, method) = name.split_once('.').unwrap_or((name, ""));
        match (client(package, class), package) {
            (Some(client), _) if matches!(method, "builder" | "standard" | "asyncBuilder") => {
                Some(Value::native(Options(client)))
            }
            (Some(client), _) => Some(client),
            (None, ".datamodeling") => mapper::call(run, name, arguments),
            (None, _) if package.starts_with(".document") => None,
            (None, _) => enhanced::call(run, class, method, arguments)
                .or_else(|| model::call(run, class, method, arguments)),
        }
    }

    fn instance(&self, run: &mut Interpreter<'_>, class: &str, unknown: &Value) -> Option<Value> {
        let (package, class) = member(class)?;
        match class {
            "DynamoDBMapper" | "IDynamoDBMapper" => Some(mapper::with_defaults(run)),
            "DynamoDbTable" | "DynamoDbAsyncTable" | "DynamoDbIndex" | "DynamoDbAsyncIndex" => {
                Some(enhanced::unknown_table(run, class, unknown))
            }
            "Table" if package == ".document" => Some(document::table(unknown.clone())),
            _ if package == ".model" && class.ends_with("Request") => {
                let fields = run.merged(std::slice::from_ref(unknown));
                Some(run.name_class(fields, class))
            }
            _ if class.ends_with("Builder") => {
                client(package, class).map(|it| Value::native(Options(it)))
            }
            _ => client(package, class),
        }
    }

    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        if run.module().language != Language::Java {
            return None;
        }
        // A request says what it is, whichever client sends it.
        let is_request = |it: &Value| {
            ["TableName", "RequestItems", "TransactItems"]
                .iter()
                .any(|field| run.may_have(it, field))
        };
        match receiver.as_hole() {
            Some(hole) if hole.is_result() => model::of_response(run, receiver, name, arguments),
            Some(_) if is_request(&arguments.nth(0)) => Connection.call(run, Some(name), arguments),
            None if run.is_map(receiver) => model::of_request(run, receiver, name, arguments),
            _ => None,
        }
    }
}

impl Native for Options {
    fn call(&self, _: &mut Interpreter<'_>, method: Option<&str>, _: &Arguments) -> Option<Value> {
        Some(if method? == "build" { self.0.clone() } else { Value::native(self.clone()) })
    }
}

impl Native for Connection {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if method?.starts_with("with") {
            return Some(Value::native(Self));
        }
        let ((api, has_pages), first) = (operation(method?)?, built(run, &arguments.nth(0)));
        // Version 1 also takes a request's main fields in its place.
        let has_fields = match api.is_batch() {
            true => {
                run.is_map(&first) && !run.may_have(&first, "RequestItems") && !run.is_open(&first)
                    || run.has_computed_keys(&first)
            }
            false => {
                arguments.positional.len() > 1 && !run.is_map(&first) && !method?.ends_with("Async")
            }
        };
        let request = match has_fields {
            true => model::call(run, &format!("{}Request", api.name()), "", arguments)?,
            false => first,
        };
        let tags: &[_] = if has_pages { &[tag::REPEATS] } else { &[] };
        let response = Outgoing { api, request: &request, tags, site: arguments.site }.send(run);
        if !has_fields && arguments.positional.len() > 1 {
            run.call_unread(
                &Value::Undefined,
                &Arguments::new([response.clone(), arguments.nth(1)], arguments.site),
            );
        }
        Some(if has_pages { Value::native(Pages { response, bean: None }) } else { response })
    }
}
