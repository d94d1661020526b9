//! Lambda functions: their code, their environment and the streams that invoke them.

use std::sync::Arc;

use super::app::App;
use super::given::Given;
use super::graph::Step;
use crate::load::code::Format;
use crate::model::{Code, Function, Setting, StreamSource};
use crate::source::{Partial, Reference, Text};
use crate::syntax::{Language, Paths};

const CLASSES: [(&str, &str); 6] = [
    ("lambda", "function"),
    ("lambda", "singletonfunction"),
    ("lambda", "dockerimagefunction"),
    ("lambda_nodejs", "nodejsfunction"),
    ("lambda_python", "pythonfunction"),
    ("lambda_go", "gofunction"),
];

pub(super) fn is_function(step: &Step<'_>) -> bool {
    CLASSES.iter().any(|(service, name)| step.is(service, name))
}

/// `mappings` are the `EventSourceMapping`s that have the function as their target.
pub(super) fn read(
    app: &App<'_>,
    step: &Step<'_>,
    id: Text,
    mappings: &[&Step<'_>],
    paths: &Paths,
) -> Function {
    let properties = step.properties();
    let runtime = properties.get("runtime").as_str().and_then(runtime_name);
    let mut settings: Vec<_> =
        app.graph.uses(step).filter_map(|it| added_setting(app, it)).collect();
    settings.reverse();
    settings.extend(settings_of(app, &properties.get("environment")));

    let used = |name: &'static str| app.graph.uses(step).filter(move |it| it.name == name);
    let sources =
        used("addeventsource").map(|it| it.argument(0, "source")).chain([properties.get("events")]);
    let sources = sources.flat_map(|it| it.numbers()).filter_map(|number| {
        let source = app.graph.get(number).filter(|it| it.name == "dynamoeventsource")?;
        let stream =
            app.attribute(app.graph.object(&source.argument(0, "table"))?, "tablestreamarn", 0)?;
        Some(stream_source(source, stream, &source.options(1)))
    });
    let mapped = used("addeventsourcemapping").map(|it| (it, it.options(1)));
    let mapped = mapped.chain(mappings.iter().map(|it| (*it, it.properties())));
    let mapped = mapped
        .map(|(it, options)| stream_source(it, app.text(&options.get("eventSourceArn")), &options));
    let code = code(app, step, runtime.as_deref(), paths);
    Function {
        runtime,
        settings,
        streams: sources.chain(mapped).collect(),
        ..Function::new(id, &step.span(), code)
    }
}

fn stream_source(step: &Step<'_>, stream: Partial<Reference>, options: &Given) -> StreamSource {
    StreamSource { span: step.span(), stream, has_filter: !options.get("filters").is_nothing() }
}

pub(super) fn settings_of(app: &App<'_>, environment: &Given) -> Vec<Setting> {
    // Where the whole map is one of several, a variable has each value that any of them gives it.
    let mut values = indexmap::IndexMap::<_, Vec<_>>::new();
    for (name, value) in environment.entries().into_iter().filter(|(_, it)| !it.is_nothing()) {
        let (known, value) = (values.entry(name).or_default(), app.text(&value));
        known.extend((!known.contains(&value)).then_some(value));
    }
    let setting = |(name, values): (Text, Vec<_>)| match <[_; 1]>::try_from(values) {
        Ok([value]) => Setting { name, value },
        Err(values) => Setting { name, value: Partial::hole(Reference::OneOf(values)) },
    };
    values.into_iter().map(setting).collect()
}

pub(super) fn added_setting(app: &App<'_>, step: &Step<'_>) -> Option<Setting> {
    let name = (step.name == "addenvironment").then(|| step.argument(0, "key"))?.as_str()?.into();
    Some(Setting { name, value: app.text(&step.argument(1, "value")) })
}

/// From `PYTHON_3_12` or `NODEJS_20_X` to `python3.12` or `nodejs20.x`.
fn runtime_name(constant: &str) -> Option<Text> {
    let (language, version) = constant.split_once('_')?;
    let name = format!("{language}{}", version.replace('_', ".")).to_lowercase();
    version.starts_with(|it: char| it.is_ascii_digit()).then(|| name.into())
}

fn code(app: &App<'_>, step: &Step<'_>, runtime: Option<&str>, paths: &Paths) -> Code {
    let properties = step.properties();
    let (handler, entry, asset) =
        (properties.get("handler"), properties.get("entry"), properties.get("code"));
    let export =
        |handler: Given| handler.as_str().and_then(|it| it.rsplit('.').next()).map(Text::from);
    let file = match step.name {
        // Without an entry, the code of `Reader` in stack.ts is in stack.Reader.ts.
        "nodejsfunction" if entry.is_nothing() && asset.is_nothing() => {
            let id = step.argument(1, "id");
            let beside = |extension| {
                Some(
                    step.event
                        .made_at
                        .path()
                        .with_extension(format!("{}.{extension}", id.as_str()?)),
                )
            };
            ["ts", "js", "mjs", "mts", "cts", "cjs"]
                .into_iter()
                .filter_map(beside)
                .find(|it| paths.file(it).is_some())
        }
        "nodejsfunction" => app.path(&entry),
        "pythonfunction" => {
            let index = properties.get("index").or_text("index.py");
            app.path(&entry).zip(index.as_str()).map(|(directory, index)| directory.join(index))
        }
        _ => None,
    };
    if let Some(path) = file {
        return Code::File { path, function: export(handler.or_text("handler")) };
    }
    if step.name == "gofunction" {
        return Code::Handler { directory: app.path(&entry), handler: Text::default() };
    }
    let asset = app.graph.object(&asset);
    let named = |names: &[&str]| asset.filter(|it| names.contains(&it.name));
    if let Some(inline) = named(&["code.frominline", "inlinecode"]).map(|it| it.argument(0, "code"))
        && let Some(text) = inline.as_str()
    {
        let is_python = runtime.is_some_and(|it| it.starts_with("python"));
        let language = if is_python { Language::Python } else { Language::JavaScript };
        let module = Format::Program(language).module(inline.span.clone(), Some(text.to_owned()));
        return Code::Inline { module: Arc::new(module), function: export(handler) };
    }
    let directory = named(&["code.fromasset", "code.asset", "assetcode", "assetcode.fromasset"]);
    Code::Handler {
        directory: directory.and_then(|it| app.path(&it.argument(0, "path"))),
        handler: handler.as_str().unwrap_or_default().into(),
    }
}
