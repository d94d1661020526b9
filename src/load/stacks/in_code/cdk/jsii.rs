//! The CDK as Go and Java spell it.

use super::library::{Cdk, Object};
use super::names::folded;
use crate::interpret::{Arguments, Interpreter, Library, Native, Value};
use crate::source::Text;
use crate::syntax::Language;

/// How the names of packages begin, and what JavaScript has in that place.
const PACKAGES: [(&str, &str); 6] = [
    ("software.amazon.awscdk", "aws-cdk-lib"),
    ("software.constructs", "constructs"),
    ("software.amazon.awsconstructs", "@aws-solutions-constructs"),
    ("github.com/aws/aws-cdk-go/awscdk", "aws-cdk-lib"),
    ("github.com/aws/constructs-go/constructs", "constructs"),
    ("github.com/awslabs/aws-solutions-constructs-go", "@aws-solutions-constructs"),
];
/// The classes that matter in each of Java's packages, by how their names begin, for code that imports them all.
const CLASSES: [(&str, &[&str]); 5] = [
    (
        ".dynamodb",
        &[
            "Table",
            "CfnTable",
            "CfnGlobalTable",
            "Attribute",
            "Billing",
            "Capacity",
            "ProjectionType",
            "StreamViewType",
            "GlobalSecondary",
            "LocalSecondary",
            "ReplicaTable",
        ],
    ),
    (".lambda", &["Function", "Code", "Runtime", "SingletonFunction"]),
    (".eventsources", &["DynamoEventSource"]),
    (".iam", &["Role", "Policy", "Effect", "ManagedPolicy", "ServicePrincipal"]),
    (
        "awscdk",
        &[
            "App",
            "Stack",
            "NestedStack",
            "Stage",
            "RemovalPolicy",
            "CfnOutput",
            "CfnParameter",
            "Fn",
            "Duration",
        ],
    ),
];

pub(super) struct Jsii<'a>(pub &'a Cdk);

/// Gathers properties, for a construct if it has the name of one.
#[derive(Clone)]
struct Builder {
    construct: Option<(Cdk, Text, Arguments)>,
    properties: Value,
}

/// The name that JavaScript has for something.
fn in_javascript(name: &str) -> Option<String> {
    let (rest, root) = PACKAGES
        .iter()
        .find_map(|(own, root)| Some((name.strip_prefix(own)?, root)))
        .filter(|_| !name.contains('('))?;
    let (path, member) = rest.split_at(rest.find(char::is_uppercase)?);
    let parts = path
        .split(['.', '/'])
        .filter(|it| !["", "v2", "v10", "services", "core", "alpha"].contains(it));
    let service = parts.collect::<Vec<_>>().join("_");
    let service =
        match service.trim_start_matches("aws").trim_end_matches("alpha").strip_prefix("lambda") {
            Some("eventsources" | "_eventsources") => "lambda_event_sources".to_owned(),
            Some(rest) => {
                format!("lambda_{}", rest.trim_start_matches('_')).trim_end_matches('_').to_owned()
            }
            None => service.trim_start_matches("aws").to_owned(),
        };
    // Go has `NewTable` for a constructor, and `Table_FromTableName` for a static member.
    let member = match name.starts_with("github") {
        true => member.strip_prefix("New").unwrap_or(member).replacen('_', ".", 1),
        false => member.to_owned(),
    };
    Some(if service.is_empty() {
        format!("{root}.{member}")
    } else {
        format!("{root}/aws-{service}.{member}")
    })
}

impl Library for Jsii<'_> {
    fn value(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        self.0.value(run, &in_javascript(name)?)
    }

    fn exports(&self, package: &str, name: &str) -> bool {
        let has = |(own, classes): &(&str, &[&str])| {
            package.ends_with(own) && classes.iter().any(|it| name.starts_with(it))
        };
        package.starts_with(PACKAGES[0].0) && CLASSES.iter().any(has)
    }

    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        if let Some(helper) = name.strip_prefix("github.com/aws/jsii-runtime-go.") {
            return match helper {
                "Strings" => Some(run.list(arguments.positional.iter().cloned())),
                "Sprintf" => {
                    Some(run.call_outside("fmt.Sprintf", &arguments.positional, arguments.site))
                }
                _ => Some(arguments.nth(0)),
            };
        }
        let name = in_javascript(name)?;
        let builder = |run: &mut Interpreter<'_>, construct| {
            Value::native(Builder { construct, properties: run.map([]) })
        };
        Some(match name.strip_suffix(".Builder.create") {
            Some(class) => builder(run, Some((self.0.clone(), class.into(), arguments.clone()))),
            None if name.ends_with(".builder") || name.ends_with(".Builder") => builder(run, None),
            // A literal of a struct, or the zero value of an interface.
            None if !arguments.named.is_nothing() => arguments.named.clone(),
            None if let Some(constant) = self.0.value(run, &name) => constant,
            None => self.0.call(run, &name, arguments)?,
        })
    }

    /// Java reads a property with a getter.
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let is_getter = run.module().language == Language::Java && arguments.positional.is_empty();
        let property = name.strip_prefix("get").filter(|_| is_getter && run.is_map(receiver))?;
        let entries = run.pairs(receiver);
        entries
            .into_iter()
            .find(|(key, _)| key.as_str().map(folded) == Some(folded(property)))
            .map(|it| it.1.value)
    }
}

/// A property of an object, where Go or Java has a method for it.
pub(super) fn property(
    object: &Object,
    run: &mut Interpreter<'_>,
    method: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let name = run.module().language.is_typed().then(|| folded(method))?;
    match (name.strip_prefix("set"), &arguments.positional[..]) {
        (Some(property), [value]) if property != "context" => {
            object.store(run, &Value::text(property), value, arguments.site);
            Some(Value::Undefined)
        }
        (_, []) => object.member(run, name.strip_prefix("get").unwrap_or(&name)),
        _ => None,
    }
}

impl Native for Builder {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if method? != "build" {
            run.store(
                &self.properties,
                &Value::text(method?),
                arguments.nth(0),
                arguments.nth(0).site().unwrap_or(arguments.site),
            );
            return Some(Value::native(self.clone()));
        }
        let properties = run.merged(std::slice::from_ref(&self.properties));
        let Some((cdk, class, given)) = &self.construct else { return Some(properties) };
        let mut given = given.clone();
        given.positional.push(properties);
        cdk.call(run, class, &given)
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("properties".into(), self.properties.clone())]
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_native::<Self>().is_some_and(|it| it.properties.is_same(&self.properties))
    }
}
