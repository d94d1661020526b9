//! Whether a read finds its items from what the caller knows, and in the order that it needs.

use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::engine::{ErrorKind, Invalid, Read, Value};
use crate::model::{Attribute, AttributeKind, Design, Step, StepId};
use crate::proof::ReplayContext;
use crate::proof::caller_read::CallerRead;
use crate::proof::item_group::is_among;
use crate::proof::sandbox::Sandbox;
use crate::proof::{ProofKind, sample};

pub struct Lookup {
    pub read: StepId,
    /// If true, the test uses values that sort wrongly as text, such as 9 and 10. If false, all
    /// have the same width, and only the key's structure can put them out of order.
    pub tries_awkward_values: bool,
}

#[derive(Default)]
pub struct Answer {
    pub is_rejected: bool,
    pub is_missing: bool,
    pub misordered: usize,
    /// Whether the items came back in order only by chance, since their sort keys are equal.
    is_order_undefined: bool,
    /// The values of the `order_by` attribute, as they came back.
    pub order: Vec<String>,
}

impl Answer {
    fn is_wrong(&self) -> bool {
        self.is_rejected || self.is_missing || self.misordered > 0
    }
}

impl Sealed for Lookup {}

impl Witness for Lookup {
    type Reading = Answer;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Answer> {
        let Some((_, step)) = design.step(&self.read) else { return Some(Answer::default()) };
        let step = &Step {
            filter: step
                .filter
                .iter()
                .filter(|it| it.test.value.is_some() || step.knows(&it.test.attribute))
                .cloned()
                .collect(),
            ..step.clone()
        };
        let mut sandbox = context.sandbox();
        let test_table = sandbox.create_around(design, step.index_name())?;
        let mut caller_read = CallerRead::new(&test_table, step)?;
        let wanted = caller_read.wanted(1);
        let order = step
            .order_by
            .as_ref()
            .and_then(|name| caller_read.entity.attribute(&name.value))
            .filter(|it| !is_among(&it.name, &caller_read.known));
        match order {
            Some(attribute) => {
                self.fill_in_order(&mut sandbox, &mut caller_read, design, step, attribute)?
            }
            None => caller_read.add(&mut sandbox, wanted.clone())?,
        }
        if !caller_read.entity.fills(design.table.key_of(step.index_name())?) {
            let everything = Read {
                table: test_table.schema.name.clone(),
                index: Some(test_table.index(step.index_name()?)?.name.clone()),
                ..Read::default()
            };
            return Some(Answer {
                is_missing: sandbox.send(everything).ok()?.page.count == 0,
                ..Answer::default()
            });
        }
        let found = match caller_read.ask(&mut sandbox, &wanted, None).map_err(|error| error.kind) {
            Ok(found) => found,
            Err(ErrorKind::Invalid(Invalid::KeyCondition | Invalid::Key)) => {
                return Some(Answer { is_rejected: true, ..Answer::default() });
            }
            Err(_) => return None,
        };
        let items: Vec<_> =
            found.iter().filter_map(|at| caller_read.population().nth(*at)).collect();
        // Entries with equal sort keys come in no defined order.
        let ties = items
            .windows(2)
            .filter(|pair| caller_read.key.pick(&pair[0].1) == caller_read.key.pick(&pair[1].1))
            .count();
        let out_of_place = found.iter().enumerate().filter(|(place, at)| place != *at).count();
        Some(Answer {
            misordered: out_of_place.max(ties),
            is_order_undefined: out_of_place == 0 && ties > 0,
            order: items
                .iter()
                .filter_map(|(values, _)| {
                    Some(sample::spell(caller_read.get(values, &order?.name)?).into_owned())
                })
                .collect(),
            ..Answer::default()
        })
    }

    fn only_illustrates(&self, answer: &Answer) -> bool {
        answer.is_missing || answer.is_order_undefined
    }

    fn shows_fault(&self, answer: &Answer) -> bool {
        if self.tries_awkward_values { answer.misordered > 0 } else { answer.is_wrong() }
    }

    fn is_cured(&self, _: &Answer, after: &Answer, _: &Config) -> bool {
        !after.is_wrong()
    }

    fn measure(&self, before: &Answer, after: &Answer) -> (&'static str, [f64; 2]) {
        if self.tries_awkward_values {
            ("misordered items", [before, after].map(|it| it.misordered as f64))
        } else {
            (
                "rejected or misordered reads",
                [before, after].map(|it| f64::from(u8::from(it.is_wrong()))),
            )
        }
    }
}

impl Lookup {
    /// Stores items whose `order_by` attribute rises while unrelated attributes fall, so that
    /// sorting by the wrong one shows.
    fn fill_in_order(
        &self,
        sandbox: &mut Sandbox,
        caller_read: &mut CallerRead<'_>,
        design: &Design,
        step: &Step,
        order: &Attribute,
    ) -> Option<()> {
        let entity = caller_read.entity;
        let free = design.free_sort_fields(step, entity);
        let rising: Vec<Value> = match free.first().filter(|it| it.name == order.name) {
            Some(_) if self.tries_awkward_values => {
                sample::awkward_values(order, design.padding_of(step, entity, &order.name))
            }
            // Only the form of the text could misorder such an attribute, and that is
            // `wrong-sort-order`.
            Some(_) if order.format.is_some() || order.size.is_some() || order.has_few_values() => {
                vec![sample::nth(order, 0)]
            }
            _ => (0..3).map(|n| sample::nth(order, n)).collect(),
        };
        let is_creation_time =
            order.rising && order.mutable.is_none() && !design.updates(entity, &order.name);
        let rises_too = |field: &Attribute| {
            let is_coarser = field.period_seconds().is_some()
                && order.kind == AttributeKind::Timestamp
                && free.iter().any(|it| it.name == order.name);
            is_coarser
                || (is_creation_time && field.rising && field.kind != AttributeKind::Timestamp)
        };
        let last = rising.len() as u64;
        for (at, value) in (0..).zip(rising) {
            let mut values = caller_read.wanted(10 + last - at);
            for field in free
                .iter()
                .filter(|it| step.filter.iter().all(|filter| filter.test.attribute != it.name))
            {
                caller_read.set(
                    &mut values,
                    &field.name,
                    sample::nth(field, if rises_too(field) { at } else { last - at }),
                );
            }
            caller_read.set(&mut values, &order.name, value);
            caller_read.add(sandbox, values)?;
        }
        Some(())
    }
}
