//! Divides the runs of a step among the kinds of item that they meet.
//!
//! A group is the items that a witness cares about: those in an index, say, or those under one key
//! value. Each attribute that decides membership is in or out by chance, before and after a write,
//! and each combination is a case with its own weight.

use super::sample::{self, Values};
use crate::engine::{KeySchema, Schema, Value};
use crate::model::{Attribute, AttributeKind, Entity, Share};
use crate::source::Text;

/// Past this many cases, an attribute that does not decide membership takes its likeliest state.
const MAX_CASES: usize = 32;
/// Past this many cases, even an attribute that decides membership takes its likeliest state.
const MAX_REQUIRED_CASES: usize = 256;
/// An optional attribute this large can change the units that an item costs.
const LARGE_BYTES: usize = 200;

#[derive(Clone)]
pub(super) struct ItemGroup<'a> {
    pub entity: &'a Entity,
    /// The constraint on each of the entity's attributes, if it has one.
    constraints: Vec<Option<Constraint>>,
}

#[derive(Clone)]
struct Constraint {
    /// `None` asks only that the attribute be there.
    value: Option<Value>,
    /// The share of items that meet the constraint.
    share: Share,
    /// If false, an item that fails the constraint is still in the group, and differs only in cost.
    required: bool,
}

/// What a step says about one attribute.
#[derive(Clone, Default)]
pub(super) struct Effect {
    /// The value that the item is known to have beforehand.
    pub known: Option<Value>,
    pub edit: Edit,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum Edit {
    #[default]
    Keep,
    Change,
    Set(Value),
    Remove,
}

/// The serial numbers from which made-up values are drawn.
#[derive(Clone, Copy)]
pub(super) struct Serials {
    /// For a value that an item already has, or a new one that does not rise.
    pub scattered: u64,
    /// For a new value of an attribute that rises.
    pub latest: u64,
}

#[derive(Clone)]
pub(super) struct Case {
    pub weight: Share,
    pub before: Values,
    pub after: Values,
}

type Outcome = (Share, Option<Value>, Option<Value>);

impl Serials {
    /// The `n`th request of a stream.
    pub fn nth(n: usize) -> Self {
        let round = 60 * (n / 3) as u64;
        Self { scattered: round + [30, 50, 10][n % 3], latest: 100 + 20 * n as u64 }
    }

    /// The serial number for an attribute of a newly created item, which no stored item has.
    pub fn serial_of_new(self, attribute: &Attribute) -> u64 {
        if attribute.rising { self.latest } else { self.scattered + 2 }
    }
}

impl<'a> ItemGroup<'a> {
    /// The entity's items that have a key, and so are in its table or index.
    pub fn with_key(entity: &'a Entity, key: &KeySchema) -> Self {
        let mut group = Self { entity, constraints: vec![None; entity.attributes.len()] };
        group.constrain_key(key, true);
        group
    }

    /// Also tells items apart by what changes their cost: membership of an LSI, and large
    /// attributes that only some have.
    pub fn with_cost_variety(mut self, schema: &Schema) -> Self {
        schema.local_indexes().for_each(|index| self.constrain_key(&index.key, false));
        for attribute in &self.entity.attributes {
            if attribute.present < 1.0 && attribute.size.is_some_and(|size| size >= LARGE_BYTES) {
                self.constrain(
                    &attribute.name,
                    Constraint { value: None, share: attribute.present, required: false },
                );
            }
        }
        self
    }

    /// Keeps only the items in which a field has a value. `share` is of those that have the field.
    pub fn narrow(&mut self, field: &Attribute, value: Value, share: Share) {
        self.constrain(
            &field.name,
            Constraint { value: Some(value), share: share * field.present, required: true },
        );
    }

    /// The value that the group asks of a field, if it asks for one.
    pub fn value_of(&self, field: &str) -> Option<&Value> {
        self.constraints[self.slot(field)?]
            .as_ref()
            .filter(|constraint| constraint.required)?
            .value
            .as_ref()
    }

    /// The share of the entity's items that are members.
    pub fn share(&self) -> Share {
        self.constraints
            .iter()
            .flatten()
            .filter(|constraint| constraint.required)
            .map(|constraint| constraint.share)
            .product()
    }

    /// Makes membership certain, as it is for an item that a read has found.
    pub fn given(mut self) -> Self {
        self.constraints
            .iter_mut()
            .flatten()
            .filter(|constraint| constraint.required)
            .for_each(|constraint| constraint.share = 1.0);
        self
    }

    /// The values of a member.
    pub fn member(&self, serial: impl Fn(&Attribute) -> u64) -> Values {
        let value = |(attribute, constraint): (&Attribute, &Option<Constraint>)| match constraint {
            Some(constraint) if constraint.required || constraint.share >= 0.5 => Some(
                constraint
                    .value
                    .clone()
                    .unwrap_or_else(|| sample::usual(attribute, serial(attribute))),
            ),
            Some(Constraint { value: Some(unlikely), .. }) => {
                Some(sample::other_than(attribute, unlikely, serial(attribute)))
            }
            _ => (attribute.present >= 0.5).then(|| sample::usual(attribute, serial(attribute))),
        };
        self.entity.attributes.iter().zip(&self.constraints).map(value).collect()
    }

    /// The cases in which a step's item is in the group before the step, after it, or both.
    pub fn cases(
        &self,
        serials: Serials,
        is_new: bool,
        effect: impl Fn(&Attribute) -> Effect,
    ) -> Vec<Case> {
        let mut cases = vec![Case { weight: 1.0, before: Vec::new(), after: Vec::new() }];
        for (attribute, constraint) in self.entity.attributes.iter().zip(&self.constraints) {
            let old_serial =
                if is_new { serials.serial_of_new(attribute) } else { serials.scattered };
            let draw = Draw { attribute, old_serial, new_serial: serials.serial_of_new(attribute) };
            let mut outcomes = draw.outcomes(constraint.as_ref(), effect(attribute));
            outcomes.retain(|(share, ..)| *share > 0.0);
            let is_required = constraint.as_ref().is_some_and(|constraint| constraint.required);
            let room = if is_required { MAX_REQUIRED_CASES } else { MAX_CASES };
            if outcomes.len() > 1 && (constraint.is_none() || cases.len() * outcomes.len() > room) {
                outcomes.sort_by(|a, b| b.0.total_cmp(&a.0));
                outcomes.truncate(1);
                outcomes[0].0 = if is_required { outcomes[0].0 } else { 1.0 };
            }
            if let [(share, before, after)] = outcomes.as_slice() {
                cases.iter_mut().for_each(|case| case.push(*share, before, after));
                continue;
            }
            let extend = |case: Case| {
                outcomes.iter().map(move |(share, before, after)| {
                    let mut case = case.clone();
                    case.push(*share, before, after);
                    case
                })
            };
            cases = cases.into_iter().flat_map(extend).collect();
        }
        cases
    }

    fn constrain_key(&mut self, key: &KeySchema, required: bool) {
        let entity = self.entity;
        let rules = key.attributes().filter_map(|attribute| entity.key_rule(&attribute.name));
        for test in rules.flat_map(|rule| &rule.when) {
            let Some((field, text)) = entity.attribute(&test.attribute).zip(test.value.as_ref())
            else {
                continue;
            };
            let share = field.share_of(text).unwrap_or(0.0) * field.present;
            self.constrain(
                &field.name,
                Constraint { value: Some(sample::literal(field, text)), share, required },
            );
        }
        let fields = entity.fields_of(key.attributes().map(|attribute| &attribute.name));
        for (at, field) in fields.iter().enumerate() {
            // Fields of one key with the same `present` share are assumed to be present together.
            let has_partner = fields[..at].iter().any(|it| it.present == field.present);
            self.constrain(
                &field.name,
                Constraint {
                    value: None,
                    share: if has_partner { 1.0 } else { field.present },
                    required,
                },
            );
        }
    }

    /// An earlier constraint is replaced only by one that requires a value.
    fn constrain(&mut self, field: &str, constraint: Constraint) {
        let Some(at) = self.slot(field) else { return };
        if self.constraints[at].is_none() || (constraint.required && constraint.value.is_some()) {
            self.constraints[at] = Some(constraint);
        }
    }

    fn slot(&self, field: &str) -> Option<usize> {
        self.entity.attributes.iter().position(|attribute| attribute.name == field)
    }
}

impl Case {
    fn push(&mut self, share: Share, before: &Option<Value>, after: &Option<Value>) {
        self.weight *= share;
        self.before.push(before.clone());
        self.after.push(after.clone());
    }
}

/// Lists one attribute's possible values before and after a step, with their shares.
struct Draw<'a> {
    attribute: &'a Attribute,
    old_serial: u64,
    new_serial: u64,
}

impl Draw<'_> {
    fn outcomes(&self, constraint: Option<&Constraint>, effect: Effect) -> Vec<Outcome> {
        let wanted = constraint.and_then(|constraint| constraint.value.as_ref());
        let share = constraint.map_or(self.attribute.present, |constraint| constraint.share);
        let mut outcomes = match (&effect.known, wanted) {
            (Some(known), _) => vec![self.edited(1.0, Some(known.clone()), &effect.edit)],
            (None, Some(wanted)) => self.of_value(wanted, share, &effect.edit),
            (None, None) => {
                let old = match &effect.edit {
                    Edit::Set(new) => sample::other_than(self.attribute, new, self.old_serial),
                    _ => sample::usual(self.attribute, self.old_serial),
                };
                // A step that removes an attribute is assumed to find it present.
                let share = if effect.edit == Edit::Remove { 1.0 } else { share };
                vec![
                    self.edited(share, Some(old), &effect.edit),
                    self.edited(1.0 - share, None, &effect.edit),
                ]
            }
        };
        if constraint.is_some_and(|constraint| constraint.required) {
            let meets = |value: &Option<Value>| {
                value.is_some() && (wanted.is_none() || value.as_ref() == wanted)
            };
            outcomes.retain(|(_, before, after)| meets(before) || meets(after));
        }
        outcomes
    }

    /// A write that sets an attribute changes it, so the old value is one of the others.
    fn of_value(&self, wanted: &Value, share: Share, edit: &Edit) -> Vec<Outcome> {
        let (hit, miss) = (
            Some(wanted.clone()),
            Some(sample::other_than(self.attribute, wanted, self.old_serial)),
        );
        match edit {
            Edit::Set(new) if new == wanted => vec![(1.0, miss, hit)],
            Edit::Set(new) => {
                let others = 1.0 - self.attribute.share_of(&sample::spell(new)).unwrap_or(0.0);
                let share = if others > 0.0 { (share / others).min(1.0) } else { 0.0 };
                vec![(share, hit, Some(new.clone())), (1.0 - share, miss, Some(new.clone()))]
            }
            // If one value takes all traffic, as today's date does, every change is a change to
            // that value.
            Edit::Change if share >= 1.0 => vec![(1.0, miss, hit)],
            Edit::Change => {
                let share = share.min(0.5);
                let stays_out = Some(sample::nth(self.attribute, self.new_serial))
                    .filter(|it| it != wanted)
                    .or(miss.clone());
                vec![
                    (share, hit.clone(), miss.clone()),
                    (share, miss.clone(), hit),
                    (1.0 - 2.0 * share, miss, stays_out),
                ]
            }
            Edit::Keep | Edit::Remove => {
                vec![self.edited(share, hit, edit), self.edited(1.0 - share, miss, edit)]
            }
        }
    }

    fn edited(&self, share: Share, old: Option<Value>, edit: &Edit) -> Outcome {
        let new = match (edit, &old) {
            (Edit::Keep, _) => old.clone(),
            (Edit::Remove, _) => None,
            (Edit::Set(new), _) => Some(new.clone()),
            (Edit::Change, Some(old)) => {
                Some(sample::other_than(self.attribute, old, self.new_serial))
            }
            (Edit::Change, None) => Some(sample::usual(self.attribute, self.new_serial)),
        };
        (share, old, new)
    }
}

/// The share of a key's traffic that each field's value keeps. Ids nest, as an order does in a
/// user, so of several ids only the smallest share counts.
pub(super) fn nested_shares(
    fields: &[&Attribute],
    share: impl Fn(&Attribute) -> Share,
) -> Vec<Share> {
    let shares: Vec<_> = fields.iter().map(|field| share(field)).collect();
    let is_id = |at: &usize| fields[*at].kind == AttributeKind::Id;
    let smallest_id =
        (0..fields.len()).filter(is_id).min_by(|a, b| shares[*a].total_cmp(&shares[*b]));
    (0..fields.len())
        .map(|at| if is_id(&at) && Some(at) != smallest_id { 1.0 } else { shares[at] })
        .collect()
}

/// The fields that a key's partition side is built from.
pub(super) fn partition_fields<'a>(entity: &'a Entity, key: &KeySchema) -> Vec<&'a Attribute> {
    entity.fields_of(key.partition.iter().map(|attribute| &attribute.name))
}

pub(super) fn sort_fields<'a>(entity: &'a Entity, key: &KeySchema) -> Vec<&'a Attribute> {
    entity.fields_of(key.sort.iter().map(|attribute| &attribute.name))
}

pub(super) fn is_among(name: &Text, fields: &[&Attribute]) -> bool {
    fields.iter().any(|field| field.name == *name)
}
