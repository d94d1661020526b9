//! A template's tables, in each environment that its parameters and conditions allow.

use super::branch::{Branch, MAX_QUESTIONS};
use super::evaluate::Evaluator;
use super::resource::{self, TableType};
use super::template::{Scoped, Template};
use crate::load::stacks::autoscaling::{ScalingTarget, Target};
use crate::load::stacks::reader::{Place, Reader};
use crate::model::{Definition, Table, Unknown};
use crate::source::{Partial, Problem, Reference, Text};

pub(super) const SCALING_TARGET: &str = "AWS::ApplicationAutoScaling::ScalableTarget";
const CDK_REPLICA: &str = "Custom::DynamoDBReplica";

/// With more combinations than this for one table, each parameter is varied by itself.
const MAX_COMBINATIONS: usize = 64;

pub(super) fn read(
    template: &Template<'_>,
    resources: &[Scoped<'_>],
) -> Result<Vec<Definition>, Problem> {
    let targets: Vec<_> =
        resources.iter().filter(|it| it.resource_type() == SCALING_TARGET).collect();
    let targets_in = |branch: &Branch| -> Vec<_> {
        targets.iter().filter_map(|it| scaling_target(template, it, branch.settled(true))).collect()
    };
    let replicas: Vec<_> =
        resources.iter().filter(|it| it.resource_type() == CDK_REPLICA).collect();
    let default_targets = targets_in(&Branch::by_defaults());
    let mut definitions = Vec::new();
    for resource in resources {
        let Some(kind) = TableType::named(resource.resource_type()) else { continue };
        let (mut forms, mut absent_from) = (Vec::new(), Vec::new());
        for (branch, table) in branches(template, resource, kind)? {
            if branch.is_override() && (branch.is_unforeseen() || breaks_a_rule(template, &branch))
            {
                continue;
            }
            let environment = branch.environment(&template.run.inputs);
            let Some(mut table) = table else {
                absent_from.push(environment);
                continue;
            };
            let own_targets = (!environment.assumptions.is_empty()).then(|| targets_in(&branch));
            own_targets
                .as_ref()
                .unwrap_or(&default_targets)
                .iter()
                .for_each(|it| it.apply_to(&mut table));
            let copies = replicas.iter().filter(|it| is_replica_of(template, it, &table, &branch));
            table.regions += copies.count();
            (table.environment, table.is_provisional) = (environment, branch.fills_a_blank());
            forms.push(table);
        }
        forms.sort_by_key(|it| !it.environment.is_default());
        definitions.extend(Definition::new(forms, absent_from));
    }
    Ok(definitions)
}

/// Each way to answer the questions that a table depends on, with the table if it exists then.
fn branches(
    template: &Template<'_>,
    resource: &Scoped<'_>,
    kind: TableType,
) -> Result<Vec<(Branch, Option<Table>)>, Problem> {
    let (mut found, mut singly, mut next) = (Vec::new(), false, Some(Branch::first()));
    while let Some(branch) = next {
        let mut evaluator = Evaluator::new(template, branch, &resource.scope);
        let mut table =
            evaluator.may_exist(resource).then(|| resource::read(&mut evaluator, resource, kind));
        template.check_budget(&resource.key.span)?;
        if let Some(table) = table.as_mut().filter(|_| singly) {
            table.unknowns.push(Unknown {
                what: "its form with several parameters set".into(),
                why: format!("they combine in more than {MAX_COMBINATIONS} ways").into(),
                source: None,
                span: resource.key.span.clone(),
            });
        }
        if evaluator.branch.is_cut_short {
            template.run.context.unchecked(
                &resource.key.span,
                format!(
                    "{} depends on more than the {MAX_QUESTIONS} conditions that are tried",
                    resource.key.value
                ),
                "choose an environment with `--parameter`",
            );
        }
        next = evaluator.branch.next(singly);
        found.push((evaluator.branch, table));
        if !singly && found.len() > MAX_COMBINATIONS {
            (found, singly, next) = (Vec::new(), true, Some(Branch::first()));
        }
    }
    Ok(found)
}

fn breaks_a_rule(template: &Template<'_>, branch: &Branch) -> bool {
    let mut templates = std::iter::once(template).chain(template.ancestors().map(|it| it.0));
    templates.any(|it| Evaluator::new(it, branch.settled(false), &[]).breaks_a_rule())
}

/// Whether one of the custom resources with which the CDK adds a Region is for this table.
fn is_replica_of(
    template: &Template<'_>,
    replica: &Scoped<'_>,
    table: &Table,
    branch: &Branch,
) -> bool {
    let mut evaluator = Evaluator::new(template, branch.settled(true), &replica.scope);
    let properties = evaluator.properties(replica, |name: &Text| name == "TableName");
    let name = properties.get("TableName").and_then(|it| it.as_partial());
    let is_table = |name: &Partial<Reference>| match name.as_hole() {
        Some(Reference::Resource { id, .. } | Reference::Table { id, .. }) => *id == table.id,
        _ => table.full_name().as_ref() == Some(name),
    };
    name.is_some_and(|it| is_table(&it)) && evaluator.may_exist(replica)
}

fn scaling_target(
    template: &Template<'_>,
    target: &Scoped<'_>,
    branch: Branch,
) -> Option<ScalingTarget> {
    let mut evaluator = Evaluator::new(template, branch, &target.scope);
    if !evaluator.may_exist(target) {
        return None;
    }
    let wanted = ["ResourceId", "ScalableDimension", "MinCapacity", "MaxCapacity"];
    let properties = evaluator.properties(target, |name: &Text| wanted.contains(&name.as_str()));
    let (mut reader, place) = (Reader::default(), Place::new(&properties, &target.key.span));
    // A table whose name is generated goes by its id.
    let scaled = properties.get("ResourceId").and_then(|it| it.as_partial()).map(|text| {
        text.fill(|hole| match hole {
            Reference::Resource { id, attribute: None, .. } => Partial::literal(id.clone()),
            _ => Partial::hole(()),
        })
    });
    Some(ScalingTarget {
        target: scaled.as_ref().and_then(Partial::as_literal).map(Target::parse),
        dimension: reader.text_at(place, "ScalableDimension"),
        minimum: reader.number_at(place, "MinCapacity"),
        maximum: reader.number_at(place, "MaxCapacity"),
    })
}
