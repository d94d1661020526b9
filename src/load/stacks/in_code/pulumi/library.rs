//! Pulumi's own package, and the resources of its AWS providers.

use super::super::survey::record;
use crate::interpret::{Arguments, Interpreter, Library, Native, Site, Value};
use crate::source::{Partial, Piece, Reference, Stack, TableAttribute, Text};

pub(super) const TABLE: &str = "Table";
pub(super) const NATIVE_TABLE: &str = "NativeTable";
pub(super) const FUNCTION: &str = "Function";
/// A resource that adds an index to some table.
pub(super) const INDEX: &str = "Index";

/// Each attribute of a table, by the start of the setting that stands for it.
const ATTRIBUTES: [(&str, TableAttribute); 3] = [
    ("the name of ", TableAttribute::Name),
    ("the ARN of ", TableAttribute::Arn),
    ("the stream of ", TableAttribute::StreamArn),
];

pub(super) struct Pulumi;

/// A table, by its resource's name.
pub(super) struct TableResource(pub Text);

/// A name within the classic or the native provider, with dots between its parts.
fn in_provider(name: &str) -> Option<(String, bool)> {
    let starts = [
        ("@pulumi/aws-native", true),
        ("pulumi_aws_native", true),
        ("@pulumi/aws", false),
        ("pulumi_aws", false),
        // SST makes the provider a global.
        ("aws", false),
    ];
    starts.into_iter().find_map(|(start, is_native)| {
        let rest = name.strip_prefix(start)?.strip_prefix(['.', '/'])?;
        Some((rest.replace('/', "."), is_native))
    })
}

impl Library for Pulumi {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        match name.trim_start_matches("@pulumi/") {
            "pulumi.getStack" | "pulumi.get_stack" => return Some(run.setting("stack")),
            "pulumi.getProject" | "pulumi.get_project" => return Some(run.setting("project")),
            "pulumi.output" | "pulumi.Output.from_input" | "$output" => {
                return Some(arguments.nth(0));
            }
            "pulumi.ResourceOptions" => return Some(keywords(run, arguments)),
            _ => {}
        }
        let (member, is_native) = in_provider(name)?;
        let operation = match member.as_str() {
            "dynamodb.Table" | "dynamodb.table.Table" if is_native => NATIVE_TABLE,
            "dynamodb.Table" | "dynamodb.table.Table" => TABLE,
            "dynamodb.GlobalSecondaryIndex" => INDEX,
            "lambda.Function" | "lambda_.Function" => FUNCTION,
            // Python has a class for each nested block.
            _ if member.ends_with("Args") => return Some(keywords(run, arguments)),
            _ => return None,
        };
        let name = arguments.get(run, 0, "resource_name");
        let (properties, options) = match arguments.named.is_nothing() {
            true => (arguments.nth(1), arguments.nth(2)),
            false if run.may_have(&arguments.named, "args") || arguments.positional.len() > 1 => {
                (arguments.get(run, 1, "args"), arguments.get(run, 2, "opts"))
            }
            false => (arguments.named.clone(), run.member(&arguments.named, "opts")),
        };
        let id = resource(run, operation, name, [properties, options], arguments.site);
        Some(if operation == FUNCTION { run.unknown() } else { Value::native(TableResource(id)) })
    }

    /// An output is taken for the value that it will have.
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let is_call_back = name == "apply"
            && matches!(arguments.positional[..], [Value::Function(_)])
            && !matches!(receiver, Value::Function(_));
        is_call_back.then(|| {
            run.call(&arguments.nth(0), &Arguments::new([receiver.clone()], arguments.site))
        })
    }
}

fn keywords(run: &mut Interpreter<'_>, arguments: &Arguments) -> Value {
    run.merged(std::slice::from_ref(&arguments.named))
}

/// Records a resource, and gives its name as text.
pub(super) fn resource(
    run: &mut Interpreter<'_>,
    operation: &str,
    name: Value,
    [properties, options]: [Value; 2],
    site: Site,
) -> Text {
    let spell = |piece: Piece<Value>| match piece {
        Piece::Literal(text) => text.to_string(),
        Piece::Hole(it) => format!(
            "${{{}}}",
            it.as_hole().map(|it| &*it.name).filter(|it| !it.is_empty()).unwrap_or("?")
        ),
    };
    let id: String = run.pieces(&name).into_iter().map(spell).collect();
    let argument = run.map([
        ("id", Value::text(&id)),
        ("name", name),
        ("properties", properties),
        ("options", options),
    ]);
    record(run, operation, &argument, site);
    id.into()
}

impl Native for TableResource {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        let (start, _) = match name {
            "name" | "id" | "tableName" | "table_name" => ATTRIBUTES[0],
            "arn" => ATTRIBUTES[1],
            "streamArn" | "stream_arn" => ATTRIBUTES[2],
            _ => return None,
        };
        Some(run.setting(&format!("{start}{}", self.0)))
    }
}

/// A text with a reference for each setting that stands for an attribute of a table.
pub(super) fn with_tables(text: &Partial<Reference>, stack: &Stack) -> Partial<Reference> {
    text.fill(|hole| {
        let table = ATTRIBUTES.into_iter().find_map(|(start, attribute)| match hole {
            Reference::Input(setting) => {
                let id = setting.strip_prefix(start)?.into();
                Some(Reference::Table { stack: stack.clone(), id, attribute })
            }
            _ => None,
        });
        Partial::hole(table.unwrap_or_else(|| hole.clone()))
    })
}
