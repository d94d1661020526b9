//! Amplify Gen 2, whose schema is built with the functions of `a`.

use indexmap::IndexMap;

use super::survey::record;
use super::{Framework, Sources};
use crate::interpret::{Arguments, Data, Interpreter, Library, Native, Value};
use crate::load::stacks::amplify::deployment;
use crate::load::stacks::amplify::models::{
    Link, Model, Name, Relation, Schema, SecondaryIndex, default_index_name,
};
use crate::model::{Deployment, Fact, Lifecycle};
use crate::source::{Located, Span, Text};
use crate::syntax::Module;

pub(super) const FRAMEWORK: Framework = Framework { claims, read };

const PACKAGES: [&str; 2] = ["@aws-amplify/backend", "@aws-amplify/data-schema"];
/// The methods that say something of a table. Any other gives its object back.
const KEPT: [&str; 6] =
    ["identifier", "secondaryIndexes", "sortKeys", "name", "projection", "overrideIndexName"];

/// The part of a builder that only tells where its first call is.
const PLACE: &str = "place";

fn claims(module: &Module) -> bool {
    PACKAGES.iter().any(|it| module.mentions(it))
        && (module.mentions(".model(") || module.mentions(".schema("))
}

struct Builders;

/// A model, a field or an index: each call that has gone into it, with a list of its arguments.
struct Builder(Vec<(Text, Value)>);

/// What `secondaryIndexes` gives its callback.
struct IndexFactory;

fn first_call(run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Value {
    let given = run.list(arguments.positional.iter().cloned());
    let place = Value::Text(name.into(), arguments.site);
    Value::native(Builder(vec![(name.into(), given), (PLACE.into(), place)]))
}

impl Library for Builders {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let function = PACKAGES.iter().find_map(|it| name.strip_prefix(it)?.strip_prefix(".a."))?;
        if function == "schema" {
            let argument = run.map([("types", arguments.nth(0))]);
            record(run, function, &argument, arguments.site);
        }
        Some(first_call(run, function, arguments))
    }
}

impl Native for Builder {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let mut calls = self.0.clone();
        if let Some(method) = method.filter(|it| KEPT.contains(it)) {
            let mut given = arguments.positional.clone();
            if method == "secondaryIndexes" {
                let factory = Arguments::new([Value::native(IndexFactory)], arguments.site);
                given = vec![run.call(&arguments.nth(0), &factory)];
            }
            calls.retain(|(name, _)| name != method);
            calls.push((method.into(), run.list(given)));
        }
        Some(Value::native(Self(calls)))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        self.0.clone()
    }
}

impl Native for IndexFactory {
    fn call(&self, run: &mut Interpreter<'_>, _: Option<&str>, given: &Arguments) -> Option<Value> {
        Some(first_call(run, "index", given))
    }
}

fn read(sources: &mut Sources<'_>) -> Vec<Deployment> {
    let mut stacks = IndexMap::<_, Vec<_>>::new();
    for made in sources.survey(sources.claimed.clone(), &[&Builders], &["backend.ts"]) {
        let types = made.argument.get("types").and_then(Data::as_map);
        let models = types.iter().flat_map(|it| &it.entries).filter_map(|(name, builder)| {
            model(Located::new(name.clone(), &span_of(builder.get(PLACE)?, &made.span)), builder)
        });
        stacks.entry(made.stack.clone()).or_default().extend(models);
    }
    let deployments = stacks.into_iter().map(|(stack, models)| {
        let mut tables = Schema { models, follows_keys: true }.tables();
        tables
            .iter_mut()
            .for_each(|it| it.lifecycle.resource_type = Lifecycle::AMPLIFY_TABLE.into());
        deployment(stack, tables)
    });
    deployments.collect()
}

fn span_of(data: &Data, around: &Span) -> Span {
    data.span.as_ref().unwrap_or(around).first_line()
}

/// An argument of one of a builder's calls.
fn argument<'d>(builder: &'d Data, call: &str, position: usize) -> Option<&'d Data> {
    Some(&builder.get(call)?.elements()?.get(position)?.data)
}

/// A text or a list of them, if all are known. Nothing is an empty list.
fn names(data: Option<&Data>, around: &Span) -> Option<Vec<Name>> {
    let name = |it: &Data| {
        Some(Located::new(it.as_str().filter(|_| !it.is_optional)?.into(), &span_of(it, around)))
    };
    match data.map(|it| (it, it.elements())) {
        None => Some(Vec::new()),
        Some((_, Some(elements))) => elements.iter().map(|it| name(&it.data)).collect(),
        Some((one, None)) => Some(vec![name(one)?]),
    }
}

fn model(name: Name, builder: &Data) -> Option<Model> {
    let (fields, span) = (argument(builder, "model", 0)?, name.span.clone());
    let mut model = Model::new(name);
    model.is_open = fields.as_map().is_none_or(|it| it.is_open());
    for (name, field) in fields.as_map().iter().flat_map(|it| &it.entries) {
        let kind = field.as_map().and_then(|it| it.entries.first()).map(|(kind, _)| kind.as_str());
        let is_number = |kind| ["integer", "float", "timestamp"].contains(&kind);
        model.fields.insert(name.clone(), kind.map(|it| if is_number(it) { "N" } else { "S" }));
        if let Some(kind @ ("hasMany" | "hasOne")) = kind
            && let Some(target) = argument(field, kind, 0).and_then(Data::as_str)
        {
            let references = names(argument(field, kind, 1), &span).filter(|it| !it.is_empty());
            let index_name = argument(field, "overrideIndexName", 0).and_then(Data::as_str);
            model.relations.push(Relation {
                field: Located::new(name.clone(), &span_of(field, &span)),
                target: target.into(),
                index_name: index_name.map(Text::from),
                link: references.map_or(Link::Unknown, Link::References),
            });
        }
    }
    model.key = names(argument(builder, "identifier", 0), &span)?;
    if let Some(indexes) = argument(builder, "secondaryIndexes", 0) {
        let elements = indexes.elements().unwrap_or_default();
        let read = elements.iter().filter_map(|it| index(&model.name.value, &it.data, &span));
        model.indexes = read.collect();
        model.is_open |= indexes.elements().is_none_or(|it| it.len() != model.indexes.len());
    }
    Some(model)
}

fn index(model: &str, builder: &Data, around: &Span) -> Option<SecondaryIndex> {
    let given = |call, position| names(argument(builder, call, position), around);
    let fields = [given("index", 0)?, given("sortKeys", 0)?].concat();
    let span = fields.first().filter(|_| !builder.is_optional)?.span.clone();
    let name = match given("name", 0)?.pop() {
        Some(name) => Fact::known(name.value, &name.span),
        None => default_index_name(model, &fields, &span),
    };
    let projection = given("projection", 0)?.pop().zip(Some(given("projection", 1)?));
    Some(SecondaryIndex { name, fields, projection, may_be_local: false })
}
