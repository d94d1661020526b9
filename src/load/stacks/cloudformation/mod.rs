//! CloudFormation templates, and so also SAM and the output of the CDK and Amplify.

mod branch;
mod conditions;
mod evaluate;
mod files;
mod functions;
mod policies;
mod references;
mod resource;
mod roles;
mod samconfig;
mod stack;
mod strings;
mod tables;
mod template;

use std::cell::Cell;
use std::ops::Range;

pub(super) use self::evaluate::function;
pub(super) use self::functions::Functions;
pub(super) use self::policies::{add_document, add_managed};
use self::resource::TableType;
use self::template::{Run, Template};
use super::{Claim, Context, Format, mentions};
use crate::model::{Choice, Definition, Deployment, Environment};
use crate::source::{Node, Problem, Stack};

pub(super) const FORMAT: Format = Format { claim, read };

const SAM_ENVIRONMENT: &str = "SAM's environment";

/// What a template may have that bears on tables, other than tables.
const RELATED_TYPES: [&str; 6] = [
    "::Serverless::",
    "::Lambda::",
    "::AppSync::",
    "::StepFunctions::",
    "::ApiGateway",
    "::SSM::Parameter",
];

fn claim(text: &str) -> Claim {
    if declared_table(text).is_some() {
        return Claim::Yes;
    }
    let mentions_any = |words: &[&str]| words.iter().any(|it| mentions(text, it));
    let is_related = mentions(text, "AWS::")
        && mentions(text, "Resources")
        && (mentions_any(&TableType::NAMES.map(|it| it.0))
            || mentions_any(&stack::NESTED_TYPES)
            || mentions(text, files::INCLUDE)
            || (mentions_any(&RELATED_TYPES) && super::mentions_tables(text)));
    if is_related { Claim::Maybe } else { Claim::No }
}

pub(super) fn declared_table(text: &str) -> Option<Range<usize>> {
    declared_tables(text).next()
}

/// Where a table type is the value of `Type`, and not merely somewhere in the text.
pub(super) fn declared_tables(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_type_value = move |at: &usize| {
        let before = text[..*at].trim_end_matches(['"', '\'']).trim_end();
        // An anchor or a tag may stand between.
        let word = before.trim_end_matches(|it: char| it.is_alphanumeric() || "_-".contains(it));
        let before =
            word.strip_suffix('&').or(word.strip_suffix("!!")).map_or(before, str::trim_end);
        before
            .strip_suffix(':')
            .is_some_and(|key| key.trim_end().trim_end_matches(['"', '\'']).ends_with("Type"))
    };
    TableType::NAMES.into_iter().flat_map(move |(name, _)| {
        let starts = memchr::memmem::find_iter(text.as_bytes(), name).filter(is_type_value);
        starts.map(move |at| at..at + name.len())
    })
}

pub(super) fn bears_on_tables(resource_type: &str) -> bool {
    resource_type == tables::SCALING_TARGET
        || TableType::named(resource_type).is_some()
        || stack::NESTED_TYPES.contains(&resource_type)
}

fn read(root: &Node, context: &Context<'_>) -> Result<Deployment, Problem> {
    let (root, stack) = (files::with_includes(root, context), Stack::File(root.span.path().into()));
    let mut deployment = evaluate(&root, &stack, context, &mut |_| Vec::new())?;
    let parameters = root.entries_at("Parameters");
    if parameters.is_empty() || (deployment.tables.is_empty() && deployment.children.is_empty()) {
        return Ok(deployment);
    }
    let chosen: Vec<_> = parameters
        .iter()
        .filter_map(|it| context.inputs.parameters.get_key_value(&*it.key.value))
        .collect();
    let (steps, mut others) = (Cell::new(0), Vec::new());
    for (name, values) in samconfig::environments(stack.path(), context) {
        if !chosen
            .iter()
            .all(|(name, value)| values.get(name.as_str()).is_some_and(|it| it == *value))
        {
            continue;
        }
        let run = Run { context, configured: Some(&values), steps: &steps, inputs: inputs(&root) };
        let other = stack::read(&Template::new(&root, stack.clone(), &run, None)?, None)?;
        others.push((Environment::named(SAM_ENVIRONMENT, &name, Choice::Override), other));
    }
    if !others.is_empty() {
        let mut unnamed = Environment::named(SAM_ENVIRONMENT, "", Choice::Default);
        unnamed.defaults = std::mem::take(&mut unnamed.assumptions);
        add_environments(&mut deployment, Some(unnamed), others);
    }
    Ok(deployment)
}

/// Evaluates a root stack. `more_functions` gives those that are defined outside the template.
pub(super) fn evaluate(
    root: &Node,
    stack: &Stack,
    context: &Context<'_>,
    more_functions: stack::MoreFunctions<'_>,
) -> Result<Deployment, Problem> {
    let steps = Cell::new(0);
    let run = Run { context, configured: None, steps: &steps, inputs: inputs(root) };
    stack::read(&Template::new(root, stack.clone(), &run, None)?, Some(more_functions))
}

fn inputs(root: &Node) -> std::sync::Arc<[crate::source::Text]> {
    root.entries_at("Parameters").iter().map(|it| it.key.value.clone()).collect()
}

/// Gives each table of a deployment the forms that it has in other environments. Without an
/// environment of its `own`, the deployment keeps only those.
pub(super) fn add_environments(
    deployment: &mut Deployment,
    own: Option<Environment>,
    others: Vec<(Environment, Deployment)>,
) {
    let tables = |it: &Deployment| it.all_tables().cloned().collect();
    let others = others.iter().map(|(environment, it)| (environment.clone(), tables(it)));
    let mut merged = Definition::across(
        own.map(|it| (it, tables(deployment))).into_iter().chain(others).collect(),
    );
    for child in &mut deployment.children {
        take_own_tables(child, &mut merged);
    }
    deployment.tables = merged;
}

fn take_own_tables(deployment: &mut Deployment, tables: &mut Vec<Definition>) {
    deployment.tables = tables.extract_if(.., |it| it.table.stack == deployment.stack).collect();
    deployment.children.iter_mut().for_each(|child| take_own_tables(child, tables));
}
