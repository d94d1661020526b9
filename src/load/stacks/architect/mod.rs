//! Architect manifests: `app.arc`, and the same in JSON or YAML.

mod manifest;

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::typed_key::{TypedAttribute, TypedKey};
use super::{Claim, Context, Format, mentions};
use crate::engine::IndexKind;
use crate::load::clients::architect::table_setting;
use crate::model::{Code, Deployer, Deployment, Fact, Function, Listing, StreamSource, Table};
use crate::source::{
    Entry, Node, Partial, Problem, Reference, SourceFile, Stack, TableAttribute, Text, directory_of,
};

pub(super) const FORMAT: Format = Format { claim, read };

const STREAMS: &str = "tables-streams";
/// The pragmas that make functions, each of which is by default a folder under `src/PRAGMA`.
const FUNCTION_PRAGMAS: [&str; 6] = ["http", "events", "queues", "scheduled", "ws", STREAMS];

pub(super) fn is_manifest(path: &Path) -> bool {
    path.file_name().is_some_and(|it| it == "app.arc" || it == ".arc")
}

/// Whether a YAML or JSON file's name says that it is a manifest.
pub(super) fn is_named_manifest(path: &Path) -> bool {
    path.file_stem().is_some_and(|it| it == "arc")
}

pub(super) fn read_text(
    file: &Arc<SourceFile>,
    context: &Context<'_>,
) -> Result<Vec<Deployment>, Problem> {
    Ok(vec![read(&manifest::parse(file), context)?])
}

fn claim(text: &str) -> Claim {
    let has_key = || ["*String", "*Number", "\"*\"", "'*'"].iter().any(|it| mentions(text, it));
    if mentions(text, "tables") && has_key() { Claim::Maybe } else { Claim::No }
}

fn read(root: &Node, context: &Context<'_>) -> Result<Deployment, Problem> {
    // `package.json` may hold the manifest.
    let root = root.get("arc").or(root.get("architect")).unwrap_or(root);
    let mut deployment = Deployment::new(Stack::File(root.span.path().into()), Vec::new());
    if root.get("app").is_none() {
        return Ok(deployment);
    }
    let directory = directory_of(root.span.path());
    context.include(&directory.join("sam.json"));
    let mut tables: IndexMap<_, _> =
        named(root, "tables").map(|it| (it.key.value.clone(), table(it))).collect();
    for entry in named(root, "tables-indexes").chain(named(root, "indexes")) {
        let Some(table) = tables.get_mut(&entry.key.value) else {
            let message = format!("this index is on {}, which is not a table", entry.key.value);
            return Err(Problem::new(message, &entry.key.span));
        };
        add_index(table, entry);
    }
    deployment.functions = functions(root, &mut tables, context);
    if !tables.is_empty() && has_plugin_for_indexes(root, context) {
        for table in tables.values_mut() {
            (table.indexes.complete, table.attributes.complete) = (false, false);
        }
    }
    deployment.tables = tables.into_values().map(Into::into).collect();
    Ok(deployment)
}

/// The items of a pragma that have settings. JSON gives them as one map or as a list of maps.
fn named<'a>(root: &'a Node, pragma: &str) -> impl Iterator<Item = &'a Entry> + use<'a> {
    root.entries_at(pragma).iter().chain(root.items_at(pragma).iter().flat_map(Node::entries))
}

fn table(entry: &Entry) -> Table {
    let (name, span) = (&entry.key.value, &entry.key.span);
    let id = format!("{}Table", logical_id(name));
    let mut table = key(&entry.value).on_demand_table(id, span, Deployer::CloudFormation);
    table.aliases.push(name.clone());
    table.published_as = Some(table_setting(name));
    table.lifecycle.resource_type = "AWS::DynamoDB::Table".into();
    let is_expiry = |it: &&Entry| matches!(it.value.as_str(), Some("TTL" | "ttl"));
    if let Some(Entry { key, .. }) = entry.value.entries().iter().rfind(is_expiry) {
        table.time_to_live = Fact::known(key.value.clone(), &key.span);
    }
    if let Some(flag) = entry.value.get("stream").filter(|it| it.as_bool() == Some(true)) {
        table.stream_view = Fact::known("NEW_AND_OLD_IMAGES".into(), &flag.span);
    }
    table
}

/// Each word with a capital, where a word starts at a capital or after anything but a letter or digit.
fn logical_id(name: &str) -> String {
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    words.map(|it| it[..1].to_ascii_uppercase() + &it[1..]).collect()
}

/// One star marks the partition key, and two the sort key.
fn key(settings: &Node) -> TypedKey {
    let mut found = TypedKey::default();
    for Entry { key, value } in settings.entries() {
        let Some(marked) = value.as_str().and_then(|it| it.strip_prefix('*')) else { continue };
        let side = if marked.starts_with('*') { &mut found.sort } else { &mut found.partition };
        let attribute_type = match marked.trim_start_matches('*').to_ascii_lowercase().as_str() {
            "" | "string" => Fact::known("S".into(), &value.span),
            "number" => Fact::known("N".into(), &value.span),
            _ => Fact::unknown(&value.span),
        };
        let name = Fact::known(key.value.clone(), &key.span);
        *side = Some(TypedAttribute { name, attribute_type });
    }
    found
}

fn add_index(table: &mut Table, entry: &Entry) {
    let (key, span) = (key(&entry.value), &entry.key.span);
    let setting = |name: &str| {
        let is_setting = |it: &&Entry| {
            it.key.value.eq_ignore_ascii_case(name)
                && !it.value.as_str().is_some_and(|it| it.starts_with('*'))
        };
        entry.value.entries().iter().rfind(is_setting).map(|it| &it.value)
    };
    let text = |node: &Node| Fact::known(Text::from(node.as_str().unwrap_or("")), &node.span);
    let name = setting("name").map(text).unwrap_or_else(|| {
        let sides = key.partition.iter().chain(&key.sort);
        let words: Vec<_> = sides.filter_map(|it| it.name.as_str()).chain(["index"]).collect();
        Fact::known(words.join("-").into(), span)
    });
    let mut index = key.index(table, IndexKind::Global, name, span);
    if let Some(projection) = setting("projection") {
        let kind = match projection.as_str().map(str::to_ascii_lowercase).as_deref() {
            Some("all") => "ALL",
            Some("keys") => "KEYS_ONLY",
            Some(_) => {
                index.non_key_attributes.items.push(text(projection));
                "INCLUDE"
            }
            None => {
                index.non_key_attributes.items.extend(projection.items().iter().map(text));
                "INCLUDE"
            }
        };
        index.projection_type = Fact::known(kind.into(), &projection.span);
    }
    table.indexes.append(Listing::new(vec![index], span));
}

/// The functions in their default folders, and those whose folder is given.
fn functions(
    root: &Node,
    tables: &mut IndexMap<Text, Table>,
    context: &Context<'_>,
) -> Vec<Function> {
    let (directory, mut functions) = (directory_of(root.span.path()), Vec::new());
    let function = |folder: &Path, span| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let code =
            Code::Handler { directory: Some(folder.into()), handler: "index.handler".into() };
        Function::new(name, span, code)
    };
    for pragma in FUNCTION_PRAGMAS {
        let Some(Entry { key, value }) = root.entry(pragma) else { continue };
        let given = |settings: &Node| context.within(directory, settings.get_str("src")?);
        let home = directory.join("src").join(pragma);
        if pragma != STREAMS {
            let mut folders = context.folders(&home);
            folders.sort();
            folders.extend(named(root, pragma).filter_map(|it| given(&it.value)));
            functions.extend(folders.iter().map(|it| function(it, &key.span)));
            continue;
        }
        let plain = value.items().iter().filter_map(|it| Some((it.as_str()?, &it.span, it)));
        let detailed = named(root, pragma).map(|it| (&*it.key.value, &it.key.span, &it.value));
        for (name, span, settings) in plain.chain(detailed) {
            let Some(table) = tables.get_mut(settings.get_str("table").unwrap_or(name)) else {
                continue;
            };
            table.stream_view = Fact::known("NEW_AND_OLD_IMAGES".into(), span);
            let (stack, id) = (table.stack.clone(), table.id.clone());
            let stream = Reference::Table { stack, id, attribute: TableAttribute::StreamArn };
            let source = StreamSource {
                span: span.clone(),
                stream: Partial::hole(stream),
                has_filter: false,
            };
            let folder = given(settings).unwrap_or_else(|| home.join(name));
            functions.push(Function { streams: vec![source], ..function(&folder, span) });
        }
    }
    functions
}

/// Whether one of the project's own plugins may add an index.
fn has_plugin_for_indexes(root: &Node, context: &Context<'_>) -> bool {
    let directory = directory_of(root.span.path());
    ["plugins", "macros"].into_iter().filter(|it| root.get(it).is_some()).any(|pragma| {
        let home = directory.join("src").join(pragma);
        let given = named(root, pragma)
            .filter_map(|it| context.within(directory, it.value.get_str("src")?));
        let places = context.folders(&home).into_iter().chain([home]).chain(given);
        let paths = places.flat_map(|it| context.list(&it).into_iter().chain([it]));
        paths.filter_map(|it| context.read_if_there(&it).ok()).any(|file| {
            ["SecondaryIndexes", "tables-indexes"].iter().any(|it| mentions(file.text(), it))
        })
    })
}
