//! The changes to a design that a rule can propose.

mod indexes;
mod keys;
mod new_index;
mod reads;
mod sparse;
mod surroundings;

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use self::keys::PADDED_DIGITS;
pub use self::new_index::NewIndex;
pub use self::reads::{Amendment, Source};
pub use self::sparse::Sparse;
pub use self::surroundings::Redeploy;
use super::create_request::CreateRequest;
use super::rollout;
use crate::engine::{IndexKind, Limits, Violation};
use crate::model::{
    AttributeDefinition, Change, DAY_SECONDS, Design, Fact, Fate, Index, Request, Step, StepId,
    Table, Template,
};
use crate::source::{Span, Text};

/// The size of the pointer that replaces an attribute which is moved out of the item.
const POINTER_BYTES: usize = 100;
/// More shards than this make each read a burden of its own.
const MAX_SHARDS: u64 = 200;

#[derive(Clone, Debug)]
pub enum Fix {
    /// Stands for the fix of a fault that none of its rule's fixes cleared.
    Nothing,
    /// Several fixes that have no parameter, in order.
    All(Vec<Fix>),
    /// Spreads a partition key over as many shards as the parameter says.
    Shard {
        index: Option<Text>,
        entities: Vec<Text>,
    },
    /// Lets only one request in N reach DynamoDB, where N is the parameter.
    ShedLoad,
    /// Changes or drops one step's request.
    Amend {
        request: StepId,
        amendment: Amendment,
    },
    /// Makes a pattern's writes in more than one transaction.
    SplitTransaction(Text),
    AddIndex(NewIndex),
    MakeSparse(Sparse),
    /// Adds a GSI with an LSI's key and some attributes, or all for `None`, and reads that instead.
    CopyToGlobal {
        index: Text,
        copy: Text,
        attributes: Option<Vec<Text>>,
    },
    /// Drops an index. Its reads go to `successor`, or to the table for `None`.
    DropIndex {
        index: Text,
        successor: Option<Text>,
    },
    /// Drops an index, and serves its reads by a Query or a Scan of the table.
    ReadTable {
        index: Text,
        source: Source,
    },
    /// Puts what a read filters on at the front of its sort key.
    PrefixSortKey {
        read: StepId,
    },
    /// Removes a time bucket, such as a day, from a partition key.
    MergeBuckets {
        index: Option<Text>,
        entity: Text,
        bucket: Text,
    },
    /// Writes a field of a key so that it sorts as text.
    MakeSortable {
        entity: Text,
        key: Text,
        field: Text,
    },
    /// Stores an entity's largest attributes elsewhere, as many as the parameter says.
    MoveOut {
        entity: Text,
    },
    /// Gives a GSI as many write units as the parameter says.
    RaiseCapacity(Text),
    /// Keys the table on something that does not change, and keeps the old key as a GSI.
    StableKey {
        entity: Text,
        fields: Vec<Text>,
    },
    /// Projects some attributes, or all for `None`. The reads of the `fetching` patterns get the rest from the table.
    Project {
        indexes: Vec<Text>,
        attributes: Option<Vec<Text>>,
        fetching: Vec<Text>,
    },
    /// Expires items N days before the horizon, where N is the parameter.
    Expire {
        entities: Vec<Text>,
    },
    /// Recreates the table with a GSI for each LSI that may be read.
    LocalToGlobal,
    /// Drops the last indexes, of one kind or of any, as many as the parameter says.
    DropLast {
        kind: Option<IndexKind>,
    },
    /// Mends one reason for which CreateTable is refused.
    Repair(Violation),
    /// Makes a call send another request.
    Rewrite {
        request: StepId,
        to: Arc<Request>,
    },
    Redeploy(Redeploy),
    /// Makes a read go through all `count` values of a field of its partition key.
    ReadAcross {
        read: StepId,
        field: Text,
        count: f64,
    },
    /// Builds one of an entity's key attributes in another way.
    Rekey {
        entity: Text,
        attribute: Text,
        template: Template,
    },
    /// Puts an entity in the place of the one of its name.
    Restate(Arc<crate::model::Entity>),
    /// Multiplies every rate.
    ScaleRates(f64),
    /// Deploys a change one index at a time.
    InSteps,
    /// Leaves the table as it is deployed.
    Revert,
}

impl Fix {
    pub fn remedy(step: &Step, remedy: crate::model::Remedy) -> Self {
        Self::Amend { request: step.id(), amendment: Amendment::Remedy(remedy) }
    }

    pub(super) fn parameters(&self, design: &Design) -> RangeInclusive<u64> {
        match self {
            Self::Shard { .. } => 2..=MAX_SHARDS,
            Self::ShedLoad => 2..=u64::MAX - 1,
            Self::Expire { .. } => 1..=Self::days_kept(design, 1),
            Self::DropLast { .. } => 1..=design.table.indexes.items.len() as u64,
            Self::MoveOut { entity } => {
                1..=design.entity(entity).map_or(0, |it| it.attributes.len() as u64)
            }
            Self::RaiseCapacity(_) => 1..=u64::MAX - 1,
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
            Self::Nothing => {}
            Self::All(fixes) => {
                design = fixes.iter().try_fold(design, |it, fix| fix.apply(&it, 0))?
            }
            Self::MakeSparse(sparse) => sparse.apply_to(&mut design)?,
            Self::CopyToGlobal { index, copy, attributes } => {
                indexes::copy_to_global(&mut design, index, copy, attributes.as_deref())?
            }
            Self::Shard { index, entities } => {
                keys::shard(&mut design, index.as_deref(), entities, parameter as f64)?
            }
            Self::ShedLoad => scale_rates(&mut design, |rate| rate / parameter as f64),
            Self::ScaleRates(factor) => scale_rates(&mut design, |rate| rate * factor),
            Self::Restate(entity) => {
                *design.entities.iter_mut().find(|it| it.name == entity.name)? = Arc::clone(entity)
            }
            Self::Amend { request, amendment } => reads::amend(&mut design, request, amendment),
            Self::SplitTransaction(name) => {
                Arc::make_mut(design.patterns.iter_mut().find(|it| it.name == *name)?).transaction =
                    false
            }
            Self::AddIndex(index) => index.add_to(&mut design)?,
            Self::DropIndex { index, successor } => {
                indexes_of(&mut design).retain(|it| !it.name.is(index));
                for (_, read) in original.reads_of(index) {
                    reads::amend(&mut design, &read.id(), &Amendment::Target(successor.clone()));
                }
            }
            Self::ReadTable { index, source } => reads::read_table(&mut design, index, *source)?,
            Self::PrefixSortKey { read } => keys::prefix_sort_key(&mut design, read)?,
            Self::MergeBuckets { index, entity, bucket } => {
                reads::merge_buckets(&mut design, index.as_deref(), entity, bucket)?
            }
            Self::MakeSortable { entity, key, field } => {
                keys::make_sortable(&mut design, entity, key, field)
            }
            Self::MoveOut { entity } => {
                let largest = original.entity(entity)?.movable_attributes(&original.table);
                let moved: Vec<_> =
                    largest.iter().take(parameter as usize).map(|it| &it.name).collect();
                design.edit_entities(std::slice::from_ref(entity), |entity| {
                    for attribute in
                        entity.attributes.iter_mut().filter(|it| moved.contains(&&it.name))
                    {
                        attribute.size = attribute.size.map(|size| size.min(POINTER_BYTES));
                    }
                });
            }
            Self::RaiseCapacity(name) => {
                let capacity =
                    &mut indexes_of(&mut design).iter_mut().find(|it| it.name.is(name))?.capacity;
                let ceilings = [
                    &mut capacity.provisioned,
                    &mut capacity.autoscaling_maximum,
                    &mut capacity.on_demand_maximum,
                ];
                for units in ceilings.into_iter().filter(|it| !it.write.is_unset()) {
                    units.write = Fact::known(parameter as f64, &units.write.span);
                }
            }
            Self::StableKey { entity, fields } => keys::stable_key(&mut design, entity, fields)?,
            Self::Project { indexes, attributes, fetching } => {
                indexes.iter().try_for_each(|index| {
                    indexes::project(&mut design, index, attributes.as_deref(), fetching)
                })?;
                let flaws = |table| {
                    CreateRequest::new(table, |_| true).violations(&Limits::default()).len()
                };
                if attributes.as_ref().is_some_and(|it| !it.is_empty())
                    && flaws(&design.table) > flaws(&original.table)
                {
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
            Self::LocalToGlobal => indexes::local_to_global(&mut design),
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
            Self::Rewrite { request, to } => design = design.with_request(request, to),
            Self::Redeploy(change) => change.apply_to(&mut design),
            Self::ReadAcross { read, field, count } => design.edit_steps(
                |step| step.is(read),
                |step| (step.requests, step.across) = (*count, vec![field.clone()]),
            ),
            Self::Rekey { entity, attribute, template } => {
                design.edit_entities(std::slice::from_ref(entity), |entity| {
                    entity.keys.retain(|it| it.attribute != *attribute);
                    entity.add_key(attribute.clone(), template.clone(), Vec::new());
                })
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
        if original.change.is_none() && !Arc::ptr_eq(&design.table, &original.table) {
            forget_former_keys(Arc::make_mut(&mut design.table), &original.table);
        }
        Some(design)
    }
}

/// Removes the definitions of attributes that are no longer in any key, which CreateTable would
/// refuse.
fn forget_former_keys(table: &mut Table, original: &Table) {
    let names =
        |table: &Table| table.keys().flat_map(|key| key.names().cloned()).collect::<FxHashSet<_>>();
    let (now, before) = (names(table), names(original));
    table.attributes.items.retain(|it| {
        it.name.value().is_none_or(|name| now.contains(name) || !before.contains(name))
    });
}

fn scale_rates(design: &mut Design, scale: impl Fn(f64) -> f64) {
    for pattern in design.patterns.iter_mut().map(Arc::make_mut) {
        (pattern.rate, pattern.peak) = (pattern.rate.map(&scale), pattern.peak.map(&scale));
    }
}

/// Defines a new key attribute.
fn define(design: &mut Design, name: &str, kind: &str, span: &Span) {
    if design.table.definition_of(name).is_none() {
        let known = |text: &str| Fact::known(Text::from(text), span);
        let definition = AttributeDefinition {
            span: span.clone(),
            name: known(name),
            attribute_type: known(kind),
        };
        Arc::make_mut(&mut design.table).attributes.items.push(definition);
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
