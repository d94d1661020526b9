//! The Solutions Constructs that make a table, as the plain constructs that they are made of.

use super::library::{Cdk, Object};
use super::names::SOLUTIONS;
use crate::interpret::{Arguments, Interpreter, Value};

/// The patterns that make their table right inside themselves. The others nest one of these.
const FLAT_PATTERNS: [&str; 4] =
    ["LambdaToDynamoDB", "DynamoDBStreamsToLambda", "ApiGatewayToDynamoDB", "FargateToDynamoDB"];

pub(super) fn make(cdk: &Cdk, run: &mut Interpreter<'_>, class: &str, given: &Arguments) -> Object {
    let mut pattern = cdk.make(run, SOLUTIONS, class, given);
    if !class.contains("DynamoDB") || !class.contains("To") || class.contains('.') {
        return pattern;
    }
    let (scope, site) = (Value::native(pattern.clone()), given.site);
    let property = |run: &mut Interpreter<'_>, name: &str| match given.positional.get(2) {
        Some(properties) => run.member(properties, name),
        None => run.member(&given.named, &heck::ToSnakeCase::to_snake_case(name)),
    };
    let has_stream = class.starts_with("DynamoDBStream");
    let existing =
        property(run, if has_stream { "existingTableInterface" } else { "existingTableObj" });
    let existing = run.or_default(&existing, &mut |run| property(run, "existingTableInterface"));
    let table = run.or_default(&existing, &mut |run| {
        let key = run.map([("name", Value::text("id")), ("type", Value::text("S"))]);
        let stream = if has_stream { Value::text("NEW_AND_OLD_IMAGES") } else { Value::Undefined };
        let billing = Value::text("PAY_PER_REQUEST");
        let defaults =
            run.map([("partitionKey", key), ("billingMode", billing), ("stream", stream)]);
        let own = property(run, "dynamoTableProps");
        let properties = run.merged(&[defaults, own]);
        let id =
            if FLAT_PATTERNS.contains(&class) { Value::text("DynamoTable") } else { run.unknown() };
        let arguments = Arguments::new([scope.clone(), id, properties], site);
        Value::native(cdk.make(run, "dynamodb", "Table", &arguments))
    });
    if class.contains("Lambda") {
        let existing = property(run, "existingLambdaObj");
        let function = run.or_default(&existing, &mut |run| {
            let properties = property(run, "lambdaFunctionProps");
            let arguments =
                Arguments::new([scope.clone(), Value::text("LambdaFunction"), properties], site);
            Value::native(cdk.make(run, "lambda", "Function", &arguments))
        });
        let (method, arguments) = if has_stream {
            let source = Arguments::new([table.clone()], site);
            let source = cdk.make(run, "lambda_event_sources", "DynamoEventSource", &source);
            ("addEventSource", vec![Value::native(source)])
        } else {
            let name = property(run, "tableEnvironmentVariableName");
            let name = run.or_default(&name, &mut |_| Value::text("DDB_TABLE_NAME"));
            ("addEnvironment", vec![name, run.member(&table, "tableName")])
        };
        run.call_named(&function, method, &Arguments::new(arguments, site));
        // The pattern grants the function more than is followed here.
        run.escape(&function);
        pattern.parts.push(("lambdafunction", function));
    }
    pattern.parts.extend([("dynamotable", table.clone()), ("dynamotableinterface", table)]);
    pattern
}
