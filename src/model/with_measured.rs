//! Matches measured entities to a design's own, and adds those that it lacks.

use std::sync::Arc;

use super::filling::Filling;
use super::{Design, Entity, MeasuredEntity, MeasuredStore, Measurement, Part, Template};
use crate::source::{Text, unused_name};

impl Design {
    /// The measured figures of an index, or of the table for `None`, if its key is still the same.
    pub fn measured_store(&self, index: Option<&str>) -> Option<&MeasuredStore> {
        self.measured.as_ref()?.figures.store(index).filter(|it| it.has_key_of(&self.table, index))
    }

    /// The entity that stands for one of the measured file's.
    pub fn entity_measured_as(&self, name: &str) -> Option<&Entity> {
        self.entities.iter().map(Arc::as_ref).find(|it| it.measured_as.iter().any(|it| it == name))
    }

    /// The measured file's entities that one of the design's stands for.
    pub fn measured_entities<'a>(
        &'a self,
        entity: &'a Entity,
    ) -> impl Iterator<Item = &'a MeasuredEntity> {
        entity
            .measured_as
            .iter()
            .filter_map(|it| self.measured.as_ref()?.figures.entities.get(it.as_str()))
    }

    /// Whether some entities were measured, and none has a declared count or rate of writes.
    pub fn has_only_measured_volume(&self, group: &[&Entity]) -> bool {
        let own = || self.measured.iter().flat_map(|it| &it.own_entities);
        let is_declared = |entity: &&Entity| {
            own().any(|it| it.name == entity.name && it.count.is_some())
                || self.has_write_rate(entity)
        };
        group.iter().any(|it| !it.measured_as.is_empty()) && !group.iter().any(is_declared)
    }

    pub fn has_write_rate(&self, entity: &Entity) -> bool {
        self.steps().any(|(it, step)| {
            it.rate.is_some() && step.operation.is_write() && step.touches(&entity.name)
        })
    }

    /// The design as it would be with no measured file.
    pub fn unmeasured(&self) -> Option<Self> {
        Some(Self {
            entities: self.measured.as_ref()?.own_entities.clone(),
            measured: None,
            ..self.clone()
        })
    }

    /// The design's own entity that a measured one is: of those whose keys agree, the one that says most.
    pub fn match_for(&self, name: &str, measured: &MeasuredEntity) -> Option<&Entity> {
        let ranked = self.entities.iter().rev().filter_map(|entity| {
            let shared = entity
                .attributes
                .iter()
                .filter(|it| measured.attributes.contains_key(it.name.as_str()));
            let rank = (
                self.agreement(entity, measured)?,
                !entity.is_inferred,
                entity.name == name,
                shared.count(),
            );
            Some((rank, entity.as_ref()))
        });
        ranked.max_by_key(|it| it.0).map(|it| it.1)
    }

    /// How much fixed text of their keys two entities share. `None` if they cannot be the same.
    fn agreement(&self, entity: &Entity, measured: &MeasuredEntity) -> Option<usize> {
        let of = |name: &Text| agreement(&*entity.template_of(name)?, &measured.template_of(name)?);
        // An entity that only a read shows is known by the key that is read.
        let is_written =
            self.steps().any(|(_, it)| it.operation.is_write() && it.touches(&entity.name));
        let read = self
            .steps()
            .filter(|(_, it)| entity.is_inferred && !is_written && it.touches(&entity.name));
        let mut read_keys =
            read.filter_map(|(_, it)| self.table.key_of(it.index_name())).flat_map(|it| it.names());
        read_keys.all(|it| of(it).is_some()).then(|| self.table.key.names().map(of).sum())?
    }

    /// Must follow the linking of calls, which adds the entities that code shows.
    pub fn take_in_measured(&mut self) {
        let Some(measurement) = self.measured.clone() else { return };
        let mut merged = self.entities.clone();
        let own = self.measured_store(None).map(|_| &measurement.figures.entities);
        for (name, measured) in own.into_iter().flatten() {
            let known = self.match_for(name, measured);
            match merged.iter_mut().find(|it| known.is_some_and(|known| known.name == it.name)) {
                Some(entity) => Arc::make_mut(entity).measured_as.push(name.into()),
                None => {
                    let free = unused_name(name, |it| merged.iter().any(|own| own.name == it));
                    merged.push(Arc::new(inferred(&free, name, &measurement)));
                }
            }
        }
        for entity in merged.iter_mut().map(Arc::make_mut) {
            let mut kinds: Vec<_> = self.measured_entities(entity).cloned().collect();
            // What only a read shows may be a view of items that are counted elsewhere.
            if kinds.is_empty() && entity.is_inferred {
                let agreeing =
                    own.into_iter().flatten().filter(|it| self.agreement(entity, it.1).is_some());
                kinds.extend(agreeing.map(|it| it.1.clone()));
            }
            Filling { design: self, measurement: &measurement, kinds: &kinds }.fill(entity);
        }
        // A description counts items, but not by entity.
        if let [only] = &mut merged[..]
            && !only.is_inferred
            && measurement.figures.entities.is_empty()
        {
            let items = self.measured_store(None).and_then(|it| it.items);
            Arc::make_mut(only).count = only.count.or(items.map(|it| it as f64));
        }
        let own_entities = std::mem::replace(&mut self.entities, merged);
        self.measured =
            Some(Arc::new(Measurement { own_entities, ..Measurement::clone(&measurement) }));
        self.doubt_unlisted_reads();
    }

    /// An entity with the measured figures in place of its own.
    pub fn as_measured(&self, entity: &Entity) -> Option<Entity> {
        let measurement = self.measured.as_ref()?;
        let kinds: Vec<_> = self.measured_entities(entity).cloned().collect();
        let mut blank = without_figures(entity);
        Filling { design: self, measurement, kinds: &kinds }.fill(&mut blank);
        Some(blank).filter(|_| !kinds.is_empty())
    }

    /// Adds a measured entity's keys and attributes, so that a pattern can name one that is not declared.
    pub fn adopt_measured(&mut self, name: &str) {
        let Some(measurement) = self.measured.as_ref().filter(|_| self.entity(name).is_none())
        else {
            return;
        };
        let Some(measured) =
            measurement.figures.entities.get(name).filter(|_| self.measured_store(None).is_some())
        else {
            return;
        };
        let mut entity = inferred(name, name, measurement);
        Filling { design: self, measurement, kinds: std::slice::from_ref(measured) }
            .fill(&mut entity);
        self.entities
            .push(Arc::new(Entity { measured_as: Vec::new(), ..without_figures(&entity) }));
    }

    /// A projection that is worked out from a call's entities would leave out what they lack.
    fn doubt_unlisted_reads(&mut self) {
        let unlisted = self.calls().filter(|(_, step, call)| {
            let entities = self.entities_of(step);
            let read = call.occurrences.iter().flat_map(|it| it.attributes_read()).map(|it| it.0);
            let mut used = read.chain(step.returns.iter().flatten().map(|it| &it.value));
            used.any(|name| entities.iter().all(|it| it.template_of(name).is_none()))
        });
        let indexes: Vec<_> =
            unlisted.filter_map(|(_, step, _)| step.index_name().map(Text::from)).collect();
        self.maybe_read.extend(indexes);
    }
}

/// An entity that only the items show, with nothing in it yet.
fn inferred(name: &str, measured_as: &str, measurement: &Measurement) -> Entity {
    let entity = Entity::new(name, measurement.span_of(measured_as));
    Entity { is_inferred: true, measured_as: vec![measured_as.into()], ..entity }
}

fn without_figures(entity: &Entity) -> Entity {
    let mut blank = Entity { count: None, retention_seconds: None, ..entity.clone() };
    for it in &mut blank.attributes {
        (it.size, it.distinct, it.hottest, it.largest) = (None, None, None, None);
        // The share of a key's field is measured only through its key.
        it.present = if it.stored { 1.0 } else { it.present };
    }
    blank
}

fn agreement(own: &Template, measured: &Template) -> Option<usize> {
    let literals = |template: &Template| -> Vec<Text> {
        let parts = template.parts.iter();
        parts
            .filter_map(|it| if let Part::Literal(text) = it { Some(text.clone()) } else { None })
            .collect()
    };
    let start = |it: &Template| {
        if let Some(Part::Literal(text)) = it.parts.first() {
            text.clone()
        } else {
            Text::default()
        }
    };
    let is_open = |it: &Template| it.fields().next().is_some();
    let (a, b) = (start(own), start(measured));
    // Text before a separator would have been found in the items.
    let may_be_unseen =
        |rest: &str| !b.is_empty() || !is_open(own) || !rest.contains(['#', '|', ':']);
    let agrees = a == b
        || (is_open(own) && b.starts_with(a.as_str()))
        || (is_open(measured) && a.strip_prefix(b.as_str()).is_some_and(may_be_unseen));
    agrees.then(|| 2 * a.len().min(b.len()) + usize::from(literals(own) == literals(measured)))
}
