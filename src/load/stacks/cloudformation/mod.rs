//! CloudFormation templates, and so also SAM and the output of the CDK and Amplify.

mod branch;
mod conditions;
mod evaluate;
mod resource;
mod strings;
pub(super) mod wiring;

use std::sync::Arc;

use self::branch::Branch;
use self::evaluate::{Evaluator, Scoped, Template};
use self::resource::TableType;
pub(super) use self::wiring::add_wiring;
use super::autoscaling::{ScalingTarget, Target};
use super::reader::{Place, Reader};
use super::{Claim, Context, Format};
use crate::model::{Definition, Table};
use crate::source::{Node, Problem, Text};

pub(super) const FORMAT: Format = Format { claim, read };

const SCALING_TARGET: &str = "AWS::ApplicationAutoScaling::ScalableTarget";

/// Looks for a table type as the value of `Type`, and not merely somewhere in the text.
pub(super) fn claim(text: &str) -> Claim {
    let is_type_value = |at: usize| {
        let before = text[..at].trim_end_matches(['"', '\'']).trim_end();
        before
            .strip_suffix(':')
            .is_some_and(|key| key.trim_end().trim_end_matches(['"', '\'']).ends_with("Type"))
    };
    let is_declared =
        |(name, _): &(&str, _)| memchr::memmem::find_iter(text.as_bytes(), name).any(is_type_value);
    Claim::yes_if(TableType::NAMES.iter().any(is_declared))
}

pub(super) fn bears_on_tables(resource_type: &str) -> bool {
    resource_type == SCALING_TARGET || TableType::named(resource_type).is_some()
}

pub(super) fn read(root: &Node, context: &Context<'_>) -> Result<Vec<Definition>, Problem> {
    let template = Template::new(root, &context.inputs.parameters)?;
    let resources = template.section("Resources")?;
    let of_type =
        |wanted| resources.iter().filter(move |it| it.value.get_str("Type") == Some(wanted));
    let targets: Vec<_> =
        of_type(SCALING_TARGET).map(|target| scaling_target(&template, target)).collect();
    let mut definitions = Vec::new();
    for resource in &resources {
        let Some(kind) = resource.value.get_str("Type").and_then(TableType::named) else {
            continue;
        };
        let mut tables = branches(&template, resource, kind)?.into_iter().map(|mut table| {
            targets.iter().for_each(|target| target.apply_to(&mut table));
            Arc::new(table)
        });
        definitions.extend(tables.next().map(|table| Definition {
            table,
            other_branches: tables.collect(),
            absent_from: Vec::new(),
        }));
    }
    Ok(definitions)
}

/// The table in each branch of the undecided conditions in which it exists.
fn branches(
    template: &Template<'_>,
    resource: &Scoped<'_>,
    kind: TableType,
) -> Result<Vec<Table>, Problem> {
    let mut tables = Vec::new();
    let mut next = Some(Branch::default());
    while let Some(branch) = next {
        let mut evaluator = Evaluator::new(template, branch, &resource.scope);
        let exists = resource.value.get_str("Condition").and_then(|name| evaluator.condition(name));
        if exists != Some(false) {
            let mut table = resource::read(&mut evaluator, resource, kind);
            table.environment.assumptions = evaluator.branch.answers.clone();
            tables.push(table);
        }
        template.check_budget(&resource.key.span)?;
        next = evaluator.branch.next();
    }
    Ok(tables)
}

fn scaling_target(template: &Template<'_>, target: &Scoped<'_>) -> ScalingTarget {
    let mut evaluator =
        Evaluator::new(template, Branch::undecided(), &target.scope).naming_resources();
    let wanted = ["ResourceId", "ScalableDimension", "MaxCapacity"];
    let properties = evaluator.properties(target, |name: &Text| wanted.contains(&name.as_str()));
    let (mut reader, place) = (Reader::default(), Place::new(&properties, &target.key.span));
    ScalingTarget {
        target: properties.get_str("ResourceId").map(Target::parse),
        dimension: reader.text_at(place, "ScalableDimension"),
        maximum: reader.number_at(place, "MaxCapacity"),
    }
}
