//! The changes to a design that a rule can propose.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::blueprint::Blueprint;
use super::rollout;
use crate::engine::{IndexDefinition, IndexKind, Limits, Violation};
use crate::model::{
    Attribute, AttributeKind, Change, DAY_SECONDS, Design, Fact, Fate, Heat, Index, KeyRule,
    Listing, Operation, Step, Table,
};
use crate::source::Text;

/// More shards than this make each read a burden of its own.
const MAX_SHARDS: u64 = 200;

#[derive(Clone, Debug)]
pub enum Fix {
    /// Spreads a partition key over as many shards as the parameter says.
    Shard { index: Option<Text>, entities: Vec<Text> },
    /// Lets one request in as many as the parameter says reach DynamoDB.
    ShedLoad,
    /// Makes a write check that what was read still holds.
    Guard { pattern: Text, step: usize },
    /// Does without a read, because the caller holds the table's key.
    SkipRead { pattern: Text, step: usize },
    /// Keys the table on something that does not change, and keeps the old key as a GSI.
    StableKey { entity: Text, fields: Vec<Text> },
    /// Projects only some attributes. The reads of the `fetching` patterns get the rest from the table.
    Project { indexes: Vec<Text>, attributes: Vec<Text>, fetching: Vec<Text> },
    /// Keeps items for as many days fewer than the horizon as the parameter says.
    Expire { entities: Vec<Text> },
    /// Recreates the table with a GSI for each LSI.
    LocalToGlobal,
    /// Drops the last indexes, of one kind or of any, as many as the parameter says.
    DropLast { kind: Option<IndexKind> },
    /// Mends one reason for which CreateTable is refused.
    Repair(Violation),
    /// Makes a change one index at a time.
    InSteps,
    /// Leaves the table as it is deployed.
    Revert,
}

impl Fix {
    pub(super) fn parameters(&self, design: &Design) -> RangeInclusive<u64> {
        match self {
            Self::Shard { .. } => 2..=MAX_SHARDS,
            Self::ShedLoad => 2..=u64::MAX - 1,
            Self::Expire { .. } => 1..=Self::days_kept(design, 1),
            Self::DropLast { .. } => 1..=design.table.indexes.items.len() as u64,
            _ => 0..=0,
        }
    }

    /// The retention that [`Self::Expire`] sets for a parameter.
    pub fn days_kept(design: &Design, parameter: u64) -> u64 {
        ((design.horizon_seconds / DAY_SECONDS) as u64).saturating_sub(parameter)
    }

    /// The fixed design, or `None` if DynamoDB would not take it.
    pub fn apply(&self, original: &Design, parameter: u64) -> Option<Design> {
        let mut design = original.clone();
        match self {
            Self::Shard { index, entities } => {
                shard(&mut design, index.as_deref(), entities, parameter as f64)?
            }
            Self::ShedLoad => {
                for pattern in design.patterns.iter_mut().map(Arc::make_mut) {
                    let shed = |rate: Option<f64>| Some(rate? / parameter as f64);
                    (pattern.rate, pattern.peak) = (shed(pattern.rate), shed(pattern.peak));
                }
            }
            Self::Guard { pattern, step } => {
                steps_of(&mut design, pattern)?.get_mut(*step)?.condition = true
            }
            Self::SkipRead { pattern, step } => skip(steps_of(&mut design, pattern)?, *step),
            Self::StableKey { entity, fields } => stable_key(&mut design, entity, fields)?,
            Self::Project { indexes, attributes, fetching } => {
                indexes
                    .iter()
                    .try_for_each(|index| project(&mut design, index, attributes, fetching))?;
                let flaws =
                    |table| Blueprint::new(table, |_| true).violations(&Limits::default()).len();
                if !attributes.is_empty() && flaws(&design.table) > flaws(&original.table) {
                    return None;
                }
            }
            Self::Expire { entities } => {
                let seconds = Self::days_kept(original, parameter) as f64 * DAY_SECONDS;
                design.edit_entities(entities, |it| {
                    it.retention_seconds =
                        Some(it.retention_seconds.map_or(seconds, |kept| kept.min(seconds)))
                });
            }
            Self::LocalToGlobal => {
                indexes_of(&mut design).iter_mut().for_each(|it| it.kind = IndexKind::Global)
            }
            Self::DropLast { kind } => {
                let indexes = indexes_of(&mut design);
                for _ in 0..parameter {
                    let Some(last) =
                        indexes.iter().rposition(|it| kind.is_none_or(|kind| it.kind == kind))
                    else {
                        break;
                    };
                    indexes.remove(last);
                }
            }
            Self::InSteps => {
                let change = Arc::make_mut(design.change.as_mut()?);
                change.via = rollout::revisions(&change.before, &original.table);
                design.table = Arc::new(change.via.pop()?);
            }
            Self::Revert => {
                design.table = Arc::clone(&original.change.as_ref()?.before);
                design.change = Some(Arc::new(Change::new(&design.table, Fate::Kept)));
            }
            Self::Repair(violation) => design.repaired = Some(violation.clone()),
        }
        Some(design)
    }
}

fn indexes_of(design: &mut Design) -> &mut Vec<Index> {
    &mut Arc::make_mut(&mut design.table).indexes.items
}

fn steps_of<'a>(design: &'a mut Design, pattern: &str) -> Option<&'a mut Vec<Step>> {
    Some(&mut Arc::make_mut(design.patterns.iter_mut().find(|it| it.name == pattern)?).steps)
}

/// A name that no attribute of the design has.
fn unused_name(design: &Design, wanted: &str) -> Text {
    let is_taken = |name: &str| {
        design.table.definition_of(name).is_some()
            || design
                .entities
                .iter()
                .any(|it| it.attribute(name).is_some() || it.key_rule(name).is_some())
    };
    (2..)
        .map(|n| Text::from(format!("{wanted}{n}")))
        .find(|it| !is_taken(it))
        .filter(|_| is_taken(wanted))
        .unwrap_or_else(|| wanted.into())
}

fn shard(design: &mut Design, index: Option<&str>, entities: &[Text], shards: f64) -> Option<()> {
    let attribute = design.table.key_of(index)?.partition().last()?.value()?.clone();
    let field = unused_name(design, "shard");
    design.edit_entities(entities, |entity| {
        let Some(template) = entity.template_of(&attribute).map(|it| it.with_suffix(&field)) else {
            return;
        };
        match entity.keys.iter_mut().find(|rule| rule.attribute == attribute) {
            Some(rule) => rule.template = template,
            None => entity.keys.push(KeyRule {
                attribute: attribute.clone(),
                template,
                when: Vec::new(),
                span: entity.span.clone(),
            }),
        }
        let shard = Attribute::new(field.clone(), AttributeKind::Number, &entity.span);
        entity.attributes.push(Attribute {
            distinct: Some(shards),
            size: Some(2),
            stored: false,
            ..shard
        });
    });
    design.edit_steps(
        |step| entities.iter().any(|entity| step.touches(entity)),
        |step| {
            if let Some(Heat::Share(share)) = &mut step.hottest {
                *share /= shards;
            }
            if step.operation == Operation::Query && step.index_name() == index {
                step.requests *= shards;
                step.across.push(field.clone());
            }
        },
    );
    Some(())
}

fn skip(steps: &mut Vec<Step>, read: usize) {
    if read < steps.len() {
        steps.remove(read);
    }
    for step in steps {
        step.depends_on =
            step.depends_on.filter(|at| *at != read).map(|at| at - usize::from(at > read));
    }
}

fn stable_key(design: &mut Design, entity: &Text, fields: &[Text]) -> Option<()> {
    let old_key = design.table.key.clone();
    for (at, element) in old_key.iter().enumerate() {
        let Some(name) = element.name.value() else { continue };
        let changes = fields.contains(name)
            || design.entity(entity)?.fields_of([name]).iter().any(|it| fields.contains(&it.name));
        if changes {
            let id = unused_name(design, "id");
            let attribute = Attribute::new(id.clone(), AttributeKind::Id, &element.name.span);
            design
                .entities
                .iter_mut()
                .for_each(|it| Arc::make_mut(it).attributes.push(attribute.clone()));
            Arc::make_mut(&mut design.table).key.items[at].name =
                Fact::known(id, &element.name.span);
        }
    }
    let known = |text: &str| Fact::known(Text::from(text), &old_key.span);
    let index = Index::new(IndexKind::Global, known("ByFormerKey"), &old_key.span);
    let index = Index { projection_type: known(IndexDefinition::ALL), key: old_key, ..index };
    indexes_of(design).push(index);
    Some(())
}

fn project(design: &mut Design, name: &str, attributes: &[Text], fetching: &[Text]) -> Option<()> {
    let table: &mut Table = Arc::make_mut(&mut design.table);
    let index = table.indexes.items.iter_mut().find(|index| index.name.is(name))?;
    let span = index.projection_type.span.clone();
    let kind =
        if attributes.is_empty() { IndexDefinition::KEYS_ONLY } else { IndexDefinition::INCLUDE };
    index.projection_type = Fact::known(kind.into(), &span);
    index.non_key_attributes =
        Listing::new(attributes.iter().map(|it| Fact::known(it.clone(), &span)).collect(), &span);
    // An LSI fetches by itself; with a GSI the caller must.
    if index.kind == IndexKind::Local {
        return Some(());
    }
    for pattern in fetching {
        let steps = steps_of(design, pattern)?;
        let mut gets = Vec::new();
        for read in steps
            .iter_mut()
            .filter(|step| step.elsewhere.is_none() && step.index_name() == Some(name))
        {
            read.returns
                .iter_mut()
                .for_each(|returns| returns.retain(|it| attributes.contains(&it.value)));
            for (at, entity) in read.entities.iter().enumerate() {
                let requests =
                    read.items.as_ref().and_then(|items| items.get(at).copied()).unwrap_or(1.0);
                gets.push(Step {
                    requests,
                    ..Step::new(Operation::Get, vec![entity.clone()], &read.span)
                });
            }
        }
        steps.extend(gets);
    }
    Some(())
}
