//! Pulumi programs, and SST's from version 3 on. The classic provider is Terraform's, under other names.

mod library;
mod sst;

use indexmap::IndexMap;

use self::library::{FUNCTION, INDEX, NATIVE_TABLE, Pulumi, TABLE, with_tables};
use self::sst::{APPLICATION, DYNAMO, Sst};
use super::survey::{Made, sealed};
use super::{Framework, Sources, tree};
use crate::interpret::Data;
use crate::load::clients::sst_resource::resource_setting;
use crate::load::stacks::reader::{Place, Reader, partial_name};
use crate::load::stacks::{api_shape, terraform};
use crate::model::{Code, Deployer, Deployment, Function, Setting, StreamSource, Table};
use crate::source::{Entry, Node, Stack, Text};
use crate::syntax::Module;

pub(super) const FRAMEWORK: Framework = Framework { claims, read };

const MARKERS: [&str; 3] = ["sst.config.ts", "Pulumi.yaml", "Pulumi.yml"];
/// The lists of blocks, as Pulumi and as Terraform call them.
const BLOCKS: [(&str, &str); 5] = [
    ("attributes", "attribute"),
    ("globalsecondaryindexes", "global_secondary_index"),
    ("localsecondaryindexes", "local_secondary_index"),
    ("replicas", "replica"),
    ("keyschemas", "key_schema"),
];
const PROPERTIES: [&str; 12] = [
    "name",
    "attributes",
    "hashKey",
    "rangeKey",
    "billingMode",
    "readCapacity",
    "writeCapacity",
    "globalSecondaryIndexes",
    "localSecondaryIndexes",
    "ttl",
    "streamEnabled",
    "streamViewType",
];

fn claims(module: &Module) -> bool {
    let mentions_any = |words: &[&str]| words.iter().any(|it| module.mentions(it));
    mentions_any(&["sst.aws.", "$config(", "aws.dynamodb.Table("])
        || (mentions_any(&["@pulumi/aws", "pulumi_aws"])
            && mentions_any(&["dynamodb", "Function("]))
}

fn read(sources: &mut Sources<'_>) -> Vec<Deployment> {
    let has_table = |it: &_| sources.program.module(*it).mentions("ynamo");
    if !sources.claimed.iter().any(has_table) {
        return Vec::new();
    }
    let mut stacks = IndexMap::<_, Vec<_>>::new();
    for made in sources.survey(sources.importers_first(), &[&Sst, &Pulumi], &MARKERS) {
        stacks.entry(made.stack.clone()).or_default().push(made);
    }
    stacks.into_iter().map(|(stack, made)| deployment(stack, &made, sources)).collect()
}

fn deployment(stack: Stack, made: &[Made], sources: &Sources<'_>) -> Deployment {
    let of_kind = |kinds: &'static [&str]| made.iter().filter(|it| kinds.contains(&&*it.operation));
    // SST retains a table unless it is told to remove it.
    let is_retained = of_kind(&[APPLICATION])
        .any(|it| it.argument.get("removal").and_then(Data::as_str) != Some("remove"));
    let (mut tables, has_loose_index) = (IndexMap::new(), of_kind(&[INDEX]).next().is_some());
    for it in of_kind(&[TABLE, NATIVE_TABLE, DYNAMO]) {
        let Some(mut table) = table(it) else {
            sources.context.unchecked(
                &it.span,
                "this table is not checked: only running the program gives its key",
                crate::load::unread::DESCRIBE,
            );
            continue;
        };
        table.indexes.complete &= !has_loose_index;
        table.lifecycle.is_retained_on_removal |= is_retained;
        table.lifecycle.is_retained_on_replacement |= is_retained;
        tables.entry((table.id.clone(), table.shape())).or_insert(table);
    }
    let mut deployment = Deployment::new(stack, tables.into_values().map(Into::into).collect());
    deployment.functions = of_kind(&[FUNCTION]).filter_map(function).collect();
    deployment
}

fn table(made: &Made) -> Option<Table> {
    let (id, given) = (made.argument.get("id")?.as_str()?, made.argument.get("properties")?);
    let (mut table, mut reader) =
        (Table::new(id, &made.span, Deployer::Pulumi), Reader::for_any_spelling());
    if made.operation == NATIVE_TABLE {
        let node = tree::node(&sealed(given, &api_shape::PROPERTIES), &made.span);
        api_shape::read(&mut reader, Place::new(&node, &made.span), &mut table);
        table.deployer = Deployer::Api;
    } else {
        let node = with_block_names(&tree::node(&sealed(given, &PROPERTIES), &made.span));
        let place = Place::new(&node, &made.span);
        terraform::read_table(&mut reader, place, &mut table);
        table.partial_name = partial_name(reader.at(place, "name"));
        table.lifecycle.is_protected = reader.is_on(place, "deletion_protection_enabled");
    }
    table.unknowns = reader.unknowns;
    if made.operation == DYNAMO {
        table.published_as = Some(resource_setting(id));
    }
    read_options(made, &mut table);
    // A name that is not wholly known cannot be matched with the base's.
    if made.argument.get("name")?.spelt().holes().any(|it| it.setting.is_none()) {
        table.deployer = Deployer::Api;
    }
    let is_read = table.key.is_known() || table.key.names().next().is_some();
    is_read.then(|| made.place(table))
}

fn read_options(made: &Made, table: &mut Table) {
    let Some(options) = made.argument.get("options") else { return };
    let names = ["aliases", "retainOnDelete", "ignoreChanges"];
    let node = tree::node(&sealed(options, &names), &made.span);
    let (mut reader, place) = (Reader::for_any_spelling(), Place::new(&node, &made.span));
    let lifecycle = &mut table.lifecycle;
    let retention = reader.flag_at(place, "retainOnDelete");
    lifecycle.is_retained_on_removal = retention.is_unknown() || retention.value() == Some(&true);
    lifecycle.is_retained_on_replacement = lifecycle.is_retained_on_removal;
    lifecycle.prevents_destroy = reader.is_on(place, "protect");
    lifecycle.may_have_alias = ["aliases", "import"].iter().any(|it| reader.at(place, it).is_set());
    let ignored = reader.texts(reader.at(place, "ignoreChanges"));
    let snake_case = |it: &Text| heck::ToSnakeCase::to_snake_case(block_name(it)).into();
    lifecycle.ignored = ignored.iter().filter_map(|it| it.value()).map(snake_case).collect();
}

fn block_name(name: &str) -> &str {
    let letters = name.replace('_', "").to_ascii_lowercase();
    BLOCKS.iter().find(|(own, _)| *own == letters).map_or(name, |(_, other)| other)
}

fn with_block_names(node: &Node) -> Node {
    if node.is_list() {
        return Node::list(node.items().iter().map(with_block_names), &node.span);
    }
    let entry = |it: &Entry| {
        Entry::new(block_name(&it.key.value), &it.key.span, with_block_names(&it.value))
    };
    if node.is_map() {
        Node::map(node.entries().iter().map(entry), &node.span)
    } else {
        node.clone()
    }
}

fn function(made: &Made) -> Option<Function> {
    let properties = made.argument.get("properties")?;
    let handler = properties.get("handler").and_then(Data::as_str).unwrap_or_default().into();
    // SST's handlers are paths from the application's root. Pulumi's are within an archive.
    let is_from_root = made.stack.path().ends_with(MARKERS[0]);
    let directory = is_from_root.then(|| made.stack.directory().to_owned());
    let id = made.argument.get("id")?.as_str()?;
    let mut function = Function::new(id, &made.span, Code::Handler { directory, handler });
    let text = |data| with_tables(&tree::text(data), &made.stack);
    let variables = properties.get("environment").and_then(|it| it.get("variables")?.as_map());
    let variables = variables.iter().flat_map(|it| &it.entries);
    function.settings =
        variables.map(|(name, it)| Setting { name: name.clone(), value: text(it) }).collect();
    function.streams.extend(properties.get("stream").map(|it| StreamSource {
        span: made.span.clone(),
        stream: text(it),
        has_filter: properties.get("hasFilter").and_then(Data::as_bool) != Some(false),
    }));
    Some(function)
}
