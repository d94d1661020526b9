//! Version 2 of SST, whose constructs are the CDK's with other properties.

use super::app::{App, map};
use super::functions::{added_setting, settings_of};
use super::given::Given;
use super::graph::Step;
use super::library::Cdk;
use super::names::SST;
use super::schema::{Attribute, Index, Key, projection};
use crate::interpret::{Arguments, Interpreter, Site, Value};
use crate::load::stacks::in_code::tree::AT_RUN_TIME;
use crate::model::{Code, Function, Setting, StreamSource};
use crate::source::{Node, Partial, Reference, normalize};
use crate::syntax::{Language, Paths};

/// Runs a function that defines a stack, once, and gives what it returns to those that `use` it.
pub(super) fn stack_of(
    cdk: &Cdk,
    run: &mut Interpreter<'_>,
    function: &Value,
    site: Site,
) -> Value {
    let Value::Function(closure) = function else { return run.unknown() };
    let (results, key) = (run.outside(&"SST's stacks".into()), format!("{:?}", closure.site()));
    if let Some(known) = run.member_if_stored(&results, &key).cloned() {
        let known = run.narrowed(known);
        if let Some(result) = known.leaves().find(|it| !matches!(it, Value::Absent)) {
            return result.clone();
        }
    }
    let app = Value::native(cdk.make(run, SST, "App", &Arguments::new([], closure.site())));
    let id = Value::text(closure.function.name.clone());
    let stack = cdk.make(run, SST, "Stack", &Arguments::new([app.clone(), id], site));
    let context = run.map([("app", app), ("stack", Value::native(stack))]);
    let result = run.call(function, &Arguments::new([context], site));
    run.store(&results, &Value::text(key), result.clone(), site);
    result
}

/// What a table hands to the CDK's own, or the existing table that it wraps.
pub(super) fn cdk_properties(table: &Step<'_>) -> Given {
    let properties = table.properties();
    properties.get("cdk").get("table").or(properties.get("dynamodbTable"))
}

pub(super) fn wraps_table(step: &Step<'_>) -> bool {
    step.is(SST, "table") && cdk_properties(step).number().is_some()
}

pub(super) fn name_and_expiry(app: &App<'_>, table: &Step<'_>) -> (Node, Node) {
    let (own, id) = (cdk_properties(table), table.argument(1, "id"));
    let input = |name: &str| Partial::hole(Reference::Input(name.into()));
    let prefixed = Partial::join([input("stage"), input("app"), app.text(&id)], "-");
    let name = match own.get("tableName") {
        it if it.is_nothing() => Node::partial(prefixed, "it depends on the stage", &id.span),
        it => app.node(&it),
    };
    let expiry = "timeToLiveAttribute";
    (name, app.node(&own.get(expiry).or(table.properties().get(expiry))))
}

pub(super) fn stream(table: &Step<'_>) -> Given {
    let given = table.properties().get("stream");
    let nothing = Given::nothing(&given.span);
    let view = match (given.data.as_bool(), given.as_str()) {
        (Some(true), _) => nothing.or_text("NEW_AND_OLD_IMAGES"),
        (Some(false), _) => nothing,
        (_, Some(view)) => nothing.or_text(&view.to_uppercase()),
        _ => given,
    };
    cdk_properties(table).get("stream").or(view)
}

pub(super) fn schema(app: &App<'_>, table: &Step<'_>) -> (Key, Vec<Index>) {
    let (properties, span) = (table.properties(), table.span());
    let fields = properties.get("fields").entries();
    let key = |options: &Given| {
        let attribute = |name: &Given| {
            let field = fields.iter().find(|(it, _)| Some(it.as_str()) == name.as_str());
            let attribute_type =
                match field.and_then(|(_, it)| Some((it.as_str()?.get(..1)?, &it.span))) {
                    Some((initial, span)) => Node::text(initial.to_uppercase(), span),
                    None => Node::unknown(AT_RUN_TIME, &name.span),
                };
            name.as_str().map(|_| Attribute { name: app.node(name), attribute_type })
        };
        let side = |name| {
            Some(options.get(name)).iter().filter(|it| !it.is_nothing()).map(attribute).collect()
        };
        Key { partition: side("partitionKey"), sort: side("sortKey") }
    };
    let listed = [("globalIndexes", true), ("secondaryIndexes", true), ("localIndexes", false)];
    let added = app.graph.uses(table).filter_map(|it| {
        let is_global = ["addglobalindexes", "addindexes"].contains(&it.name);
        (is_global || it.name == "addlocalindexes").then(|| (it.options(0), is_global, it.is_sure))
    });
    let mut indexes = Vec::new();
    let groups = listed.map(|(name, is_global)| (properties.get(name), is_global, true));
    for (group, is_global, is_sure) in groups.into_iter().chain(added) {
        for (name, options) in group.entries() {
            let is_sure = is_sure && group.is_closed() && options.data.as_map().is_some();
            let options =
                options.cases().into_iter().find(|it| !it.is_nothing()).unwrap_or(options);
            let own = options.get("cdk").get("index").or(options.get("indexProps"));
            let chosen = options.get("projection");
            let kind = |name: &str| ("ProjectionType", Node::text(name, &chosen.span));
            let projection = match chosen.as_str() {
                _ if chosen.is_nothing() || !own.get("projectionType").is_nothing() => {
                    projection(app, &own)
                }
                Some(name) => map([kind(&name.to_uppercase())], &chosen.span),
                None if chosen.data.elements().is_some() => {
                    map([kind("INCLUDE"), ("NonKeyAttributes", app.node(&chosen))], &chosen.span)
                }
                None => Node::unknown(AT_RUN_TIME, &chosen.span),
            };
            let name = Node::text(name, &options.span.first_line());
            indexes.push(Index {
                name,
                is_global,
                is_sure,
                key: key(&options),
                projection,
                options: own,
            });
        }
        indexes.extend(
            (!group.is_closed()).then(|| Index::read(app, Given::unknown(&span), is_global, false)),
        );
    }
    (key(&properties.get("primaryIndex")), indexes)
}

/// The functions of a construct. Any text in its arguments that names a handler of the project's is one.
pub(super) fn functions<'g>(
    app: &App<'g>,
    construct: &'g Step<'g>,
    paths: &Paths,
) -> Vec<Function> {
    let mut shared = Vec::new();
    let around = app.addresses.lineage(construct).into_iter().flat_map(|it| app.graph.uses(it));
    for step in around {
        let given = step.options(0);
        shared.extend(match step.name {
            "bind" | "adddefaultfunctionbinding" => bindings(app, &given),
            "adddefaultfunctionenv" => settings_of(app, &given),
            "setdefaultfunctionprops" => own_settings(app, &given),
            "addenvironment" => added_setting(app, step).into_iter().collect(),
            _ => Vec::new(),
        });
    }
    let properties = construct.properties();
    shared.splice(0..0, own_settings(app, &properties.get("defaults").get("function")));
    let added = app
        .graph
        .uses(construct)
        .filter(|it| it.name.starts_with("add"))
        .flat_map(Step::positional);
    let mut pending: Vec<_> = added.chain([properties]).map(|it| (it, shared.clone())).collect();
    let stream = app.attribute(construct, "tablestreamarn", 0);
    let mut functions = Vec::new();
    while let Some((given, outer)) = pending.pop() {
        let Some(handler) = given.as_str() else {
            let settings = [own_settings(app, &given), outer].concat();
            let inner = given.entries().into_iter().filter(|(key, _)| key != "environment");
            pending.extend(inner.rev().map(|(_, it)| (it, settings.clone())));
            continue;
        };
        let is_source = |(module, _): (&str, &str)| {
            let stem = normalize(&app.directory.join(module));
            [Language::JavaScript, Language::Python]
                .iter()
                .any(|it| paths.source_of(&stem, *it).is_some())
        };
        if handler.rsplit_once('.').is_some_and(is_source) {
            let code =
                Code::Handler { directory: Some(app.directory.into()), handler: handler.into() };
            let source =
                |stream| StreamSource { span: given.span.clone(), stream, has_filter: true };
            functions.push(Function {
                settings: outer,
                streams: stream.clone().map(source).into_iter().collect(),
                ..Function::new(handler, &given.span, code)
            });
        }
    }
    functions
}

fn own_settings(app: &App<'_>, options: &Given) -> Vec<Setting> {
    [settings_of(app, &options.get("environment")), bindings(app, &options.get("bind"))].concat()
}

/// The variables through which `sst/node/table` finds the tables that are bound.
fn bindings(app: &App<'_>, bound: &Given) -> Vec<Setting> {
    let binding = |number| {
        let table = app.graph.get(number).filter(|it| it.is(SST, "table"))?;
        let id = table.argument(1, "id").as_str()?.replace('-', "_");
        let wrapped = app.graph.object(&cdk_properties(table)).unwrap_or(table);
        let value = app.attribute(wrapped, "tablename", 0)?;
        Some(Setting { name: format!("SST_Table_tableName_{id}").into(), value })
    };
    bound.numbers().into_iter().filter_map(binding).collect()
}
