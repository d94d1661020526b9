//! Tables that an application makes for itself, with a CreateTable call.

use indexmap::IndexMap;

use super::survey::{Made, record, sealed};
use super::{Framework, Sources, tree};
use crate::interpret::{Arguments, Interpreter, Library, Value};
use crate::load::clients::{go_sdk, java_sdk};
use crate::load::stacks::api_shape;
use crate::load::stacks::reader::{Place, Reader};
use crate::model::{Deployer, Deployment, Fact, Table};
use crate::source::Text;
use crate::syntax::Module;

pub(super) const FRAMEWORK: Framework = Framework { claims, read };

fn claims(module: &Module) -> bool {
    // In Go and Java, a file that names the request imports it.
    (!module.language.is_typed() || module.mentions("KeySchema"))
        && (module.mentions("reateTable") || module.mentions(".create_table("))
        && (module.mentions("KeySchema") || module.mentions("ynamo"))
}

struct Sdk;

impl Library for Sdk {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let is_command = name == "@aws-sdk/client-dynamodb.CreateTableCommand";
        is_command.then(|| create(run, arguments.nth(0), arguments))?
    }

    fn method(
        &self,
        run: &mut Interpreter<'_>,
        _: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match name {
            "createTable" | "createTableIfNotExists" if run.module().language.is_typed() => {
                let request = java_sdk::built(run, arguments.positional.last()?);
                create(run, request, arguments)
            }
            "createTable" => create(run, arguments.nth(0), arguments),
            "CreateTable" | "CreateTableWithContext" => {
                create(run, arguments.positional.last()?.clone(), arguments)
            }
            "create_table" => create(run, arguments.named.clone(), arguments),
            _ => None,
        }
    }
}

/// Only DynamoDB's request has a `KeySchema`, whichever client sends it.
fn create(run: &mut Interpreter<'_>, request: Value, arguments: &Arguments) -> Option<Value> {
    run.may_have(&request, "KeySchema").then(|| {
        let name = run.member(&request, "TableName");
        let argument = run.map([("name", name), ("request", request)]);
        record(run, "CreateTable", &argument, arguments.site);
        run.unknown()
    })
}

fn read(sources: &mut Sources<'_>) -> Vec<Deployment> {
    let program = sources.program;
    let modules = sources.near_claimed(&["Table(", "Tables(", "_table(", "_tables("], true);
    let is_wanted = |it: &_| {
        !program.module(*it).language.is_typed() || program.module(*it).mentions("reateTable")
    };
    let made = sources.survey(
        modules.into_iter().filter(is_wanted),
        &[&Sdk, &go_sdk::Client, &java_sdk::Client],
        &[],
    );
    let adds_indexes = !made.is_empty()
        && program.ids().any(|it| program.module(it).mentions("lobalSecondaryIndexUpdate"));
    let mut by_shape = IndexMap::new();
    for mut table in made.iter().filter_map(table) {
        table.indexes.complete &= !adds_indexes;
        by_shape.entry(table.shape()).or_insert(table);
    }
    by_stack(by_shape.into_values())
}

pub(super) fn by_stack(tables: impl Iterator<Item = Table>) -> Vec<Deployment> {
    let mut stacks = IndexMap::<_, Vec<_>>::new();
    tables.for_each(|it| stacks.entry(it.stack.clone()).or_default().push(it.into()));
    stacks.into_iter().map(|(stack, tables)| Deployment::new(stack, tables)).collect()
}

pub(super) fn table(made: &Made) -> Option<Table> {
    let request = sealed(made.argument.get("request")?, &api_shape::PROPERTIES);
    let node = tree::node(&request, &made.span);
    let name = request.get("TableName").map(|it| it.spelt()).unwrap_or_default();
    let setting = name.as_hole().and_then(|it| it.setting.clone());
    let id = match &setting {
        Some((name, fallback)) => {
            fallback.clone().filter(|it| !it.is_empty()).unwrap_or_else(|| name.clone())
        }
        None => Text::from(request.get("TableName").map(tree::text)?.to_string()),
    };
    let (mut table, mut reader) = (Table::new(id, &made.span, Deployer::Api), Reader::default());
    api_shape::read(&mut reader, Place::new(&node, &made.span), &mut table);
    table.published_as = setting.map(|(name, _)| name);
    // Other calls set these.
    table.time_to_live = Fact::unknown(&made.span);
    table.is_made_by_application = true;
    table.unknowns = reader.unknowns;
    let has_key = table.key.names().next().is_some();
    has_key.then(|| made.place(table))
}
