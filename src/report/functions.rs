//! What each function is given of the project's tables. Its other settings may be secrets.

use serde_json::{Map, Value, json};

use super::View;
use crate::link::Linker;
use crate::model::{Deployment, Effect, Function, Statement};
use crate::source::{Partial, Reference, Stack};

pub(super) fn as_json(roots: &[Deployment], view: View<'_>) -> Vec<Value> {
    let linker = Linker::new(roots);
    let deployments = roots.iter().flat_map(Deployment::with_descendants);
    let functions =
        deployments.flat_map(|it| it.functions.iter().map(|function| (function, &it.stack)));
    functions.map(|(function, stack)| function_json(function, stack, &linker, view)).collect()
}

fn function_json<'a>(
    function: &Function,
    stack: &'a Stack,
    linker: &Linker<'a>,
    view: View<'_>,
) -> Value {
    let tables = |value| tables_among(&linker.resolve(value, stack));
    let settings = linker.settings(function, stack);
    let settings = settings.iter().map(|(name, values)| (name.to_string(), tables_among(values)));
    let settings = settings.filter(|(_, it)| !it.is_empty()).map(|(name, it)| (name, json!(it)));
    let grants = function.role.statements.iter().filter_map(|statement| {
        let Statement { span, effect, actions, resources, has_condition, .. } = statement;
        let everything =
            resources.iter().any(|it| it.as_literal() == Some("*")).then(|| "*".to_owned());
        let resources: Vec<_> = resources.iter().flat_map(tables).chain(everything).collect();
        let actions: Vec<_> =
            actions.iter().filter(|it| *it == "*" || it.starts_with("dynamodb:")).collect();
        (!resources.is_empty() && !actions.is_empty()).then(|| {
            json!({
                "effect": if *effect == Effect::Allow { "Allow" } else { "Deny" },
                "actions": actions.iter().map(|it| it.as_str()).collect::<Vec<_>>(),
                "resources": resources,
                "has_condition": has_condition,
                "location": view.location(span),
            })
        })
    });
    let streams = function.streams.iter().flat_map(|it| {
        let entry = |stream| json!({ "stream": stream, "has_filter": it.has_filter, "location": view.location(&it.span) });
        tables(&it.stream).into_iter().map(entry)
    });
    json!({
        "id": *stack.address(&function.id),
        "location": view.location(&function.span),
        "runtime": function.runtime.as_deref(),
        "settings": settings.collect::<Map<_, _>>(),
        "data_source": function.data_source.as_ref().map(tables),
        "grants": grants.collect::<Vec<_>>(),
        "grants_are_complete": function.role.is_complete,
        "streams": streams.collect::<Vec<_>>(),
    })
}

/// The values that are a table's name or start with its ARN, as in `${Orders.Arn}/index/*`.
fn tables_among(values: &[Partial<Reference>]) -> Vec<String> {
    let is_table = |it: &&Partial<Reference>| {
        it.prefix().is_empty() && matches!(it.holes().next(), Some(Reference::Table { .. }))
    };
    values.iter().filter(is_table).map(Partial::to_string).collect()
}
