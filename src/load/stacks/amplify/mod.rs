//! Amplify's data models, each of which is a table.

mod graphql;
pub(super) mod models;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::models::Schema;
use super::{Context, mentions};
use crate::model::{Deployment, Table};
use crate::source::{
    Node, Partial, Problem, Reference, SourceFile, Stack, TableAttribute, directory_of, parse_json,
};

/// How deep the folders of a schema in several files are searched.
const MAX_DEPTH: usize = 8;

pub(super) fn is_schema(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "graphql")
}

/// The first file of a schema that has several stands for all.
pub(super) fn read_schema(
    file: &Arc<SourceFile>,
    context: &Context<'_>,
) -> Result<Vec<Deployment>, Problem> {
    let has_models = |file: &SourceFile| {
        mentions(file.text(), "@model") && !mentions(file.text(), "directive @model")
    };
    // The CLI keeps a copy of what is deployed.
    if !has_models(file) || file.path().iter().any(|it| it == "#current-cloud-backend") {
        return Ok(Vec::new());
    }
    let is_api = |it: &Path| directory_of(it).ends_with("backend/api");
    let api = file.path().ancestors().find(|it| is_api(it));
    let mut files = vec![Arc::clone(file)];
    if let Some(folder) = api.map(|it| it.join("schema")).filter(|it| file.path().starts_with(it)) {
        let all = schema_files(&folder, 0, context).into_iter();
        let mut all = all.filter_map(|it| context.read(&it).ok()).filter(|it| has_models(it));
        if all.next().is_some_and(|first| first.path() != file.path()) {
            return Ok(Vec::new());
        }
        files.extend(all.inspect(|it| context.include(it.path())));
    }
    let settings = api.and_then(|it| context.read_within(it, "../../../cli.json").ok());
    let settings = settings.and_then(|it| parse_json(&it).ok());
    // Outside a CLI project, the schema is given to a construct that has every flag on.
    let is_on = |flag: &str| {
        let value =
            |root: &Node| root.get_path(&["features", "graphqltransformer", flag])?.as_bool();
        settings.as_ref().is_none_or(|it| value(it) == Some(true))
    };
    let mut schema = Schema {
        models: Vec::new(),
        follows_keys: is_on("respectprimarykeyattributesonconnectionfield"),
    };
    for file in &files {
        schema.models.extend(graphql::models(file, !is_on("secondarykeyasgsi"))?);
    }
    let overrides = api.and_then(|it| context.read_within(it, "override.ts").ok());
    if overrides.is_some_and(|it| mentions(it.text(), "SecondaryIndex")) {
        schema.models.iter_mut().for_each(|it| it.is_open = true);
    }
    let stack = match api.filter(|_| files.len() > 1) {
        Some(api) => Stack::File(api.join("schema.graphql").into()),
        None => Stack::File(file.path().into()),
    };
    Ok(vec![deployment(stack, schema.tables())])
}

fn schema_files(folder: &Path, depth: usize, context: &Context<'_>) -> Vec<PathBuf> {
    let mut below = if depth < MAX_DEPTH { context.folders(folder) } else { Vec::new() };
    below.sort();
    let own = context.list(folder).into_iter().filter(|it| is_schema(it));
    own.chain(below.iter().flat_map(|it| schema_files(it, depth + 1, context))).collect()
}

/// A function's template imports a table's name by the API's id and the table's.
pub(super) fn deployment(stack: Stack, tables: Vec<Table>) -> Deployment {
    let mut deployment = Deployment::new(stack.clone(), Vec::new());
    for table in tables {
        for (attribute, word) in
            [(TableAttribute::Name, "Name"), (TableAttribute::StreamArn, "StreamArn")]
        {
            let api = Partial::hole(Reference::Input("the API's id".into()));
            let rest = Partial::literal(format!(":GetAtt:{}:{word}", table.id));
            let value = Reference::Table { stack: stack.clone(), id: table.id.clone(), attribute };
            let name = Reference::Import(Partial::join([api, rest], ""));
            deployment.exports.push((name, Partial::hole(value)));
        }
        deployment.tables.push(Table { stack: stack.clone(), ..table }.into());
    }
    deployment
}
