//! Fills in what an entity leaves unsaid, from the measured entities that it stands for.

use super::{
    Attribute, AttributeKind, DAY_SECONDS, Design, Entity, Fact, Measured, MeasuredAttribute,
    MeasuredEntity, Measurement, Part, Template,
};
use crate::engine::Limits;
use crate::source::Text;

/// With fewer items than this, the largest key's share of them says nothing of its traffic.
const MANY_ITEMS: f64 = 1000.0;

pub(super) struct Filling<'a> {
    pub design: &'a Design,
    pub measurement: &'a Measurement,
    pub kinds: &'a [MeasuredEntity],
}

impl Filling<'_> {
    fn figures(&self) -> &Measured {
        &self.measurement.figures
    }

    fn items(&self) -> f64 {
        self.kinds.iter().map(|it| it.items as f64).sum()
    }

    pub fn fill(&self, entity: &mut Entity) {
        let Some(main) = self.kinds.iter().max_by_key(|it| it.items).filter(|it| it.items > 0)
        else {
            return;
        };
        let is_counted = self.figures().has_totals() && !entity.measured_as.is_empty();
        entity.count = entity.count.or(is_counted.then(|| self.items()));
        let retention = main
            .retention_days
            .filter(|it| *it > 0.0 && self.design.table.time_to_live.value().is_some());
        entity.retention_seconds =
            entity.retention_seconds.or(retention.map(|it| it * DAY_SECONDS));

        let names: indexmap::IndexSet<_> =
            self.kinds.iter().flat_map(|it| it.attributes.keys()).collect();
        let is_measured = |name: &Text| names.iter().any(|it| *it == name);
        // A declared size of something that no item has stands for the rest of the item.
        let is_whole = entity
            .attributes
            .iter()
            .any(|it| it.stored && it.size.is_some() && !is_measured(&it.name));
        for name in &names {
            let Some(measured) = self.attribute(name) else { continue };
            if entity.template_of(name).is_none() && !is_whole {
                self.add(entity, name, &measured);
            }
            match entity.key_rule(name).map(|it| it.template.clone()) {
                Some(template) => {
                    size_fields(entity, &template, measured.size as usize, &is_measured)
                }
                None => fill_attribute(entity, name, &measured),
            }
        }
        if is_counted {
            self.fill_spread(entity, main);
        }
    }

    /// An attribute over all of the kinds.
    fn attribute(&self, name: &str) -> Option<MeasuredAttribute> {
        let each = self.kinds.iter().filter_map(|kind| {
            let attribute = kind.attributes.get(name)?;
            Some((attribute, kind.items as f64 * attribute.present.unwrap_or(1.0).min(1.0)))
        });
        let (main, _) = each.clone().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let items = Some(each.clone().map(|it| it.1).sum::<f64>()).filter(|it| *it > 0.0)?;
        let size = each.map(|(it, items)| it.size as f64 * items).sum::<f64>() / items;
        let size = (size.round() as u64).min(Limits::ITEM_BYTES);
        Some(MeasuredAttribute { size, present: Some(items / self.items()), ..main.clone() })
    }

    /// Adds an attribute that only the items show, with the fields of its template if it has one.
    fn add(&self, entity: &mut Entity, name: &str, measured: &MeasuredAttribute) {
        let span = entity
            .measured_as
            .first()
            .map_or(&self.measurement.span, |it| self.measurement.span_of(it));
        let present = measured.present.unwrap_or(1.0);
        let new = |name: &str, kind| Attribute {
            rising: measured.rising,
            present,
            ..Attribute::new(name, kind, span)
        };
        let mut templates = self.kinds.iter().filter_map(|it| it.template_of(name));
        let template = templates.next().filter(|first| templates.all(|it| it == *first));
        let is_free = |field: &Text| entity.attribute(field).is_none();
        let template =
            template.filter(|it| *it != Template::field(name) && it.fields().all(is_free));
        match (template, entity.attributes.iter_mut().find(|it| it.name == name)) {
            (_, Some(field)) => field.stored |= entity.is_inferred,
            (None, _) => entity.attributes.push(new(name, measured.kind)),
            // A constant that only some items have makes an index sparse.
            (Some(constant), _) if constant.fields().next().is_none() && present < 1.0 => {
                let values = vec![(constant.to_string().into(), 1.0)];
                entity.attributes.push(Attribute { values, ..new(name, AttributeKind::String) });
            }
            (Some(template), _) => {
                for (nth, field) in template.fields().enumerate() {
                    let kind = if nth == 0 { measured.kind } else { AttributeKind::String };
                    entity.attributes.push(Attribute { stored: false, ..new(field, kind) });
                }
                entity.keys.push(super::KeyRule {
                    attribute: name.into(),
                    template,
                    when: Vec::new(),
                    span: span.clone(),
                });
            }
        }
    }

    /// Says how the values of each partition key are spread, where one field makes up that key.
    fn fill_spread(&self, entity: &mut Entity, main: &MeasuredEntity) {
        let table = &self.design.table;
        let indexes = table.indexes.iter().filter_map(|it| it.name.as_str()).map(Some);
        for index in std::iter::once(None).chain(indexes) {
            let (Some(store), Some(key)) = (self.design.measured_store(index), table.key_of(index))
            else {
                continue;
            };
            let names: Vec<_> = key.partition().filter_map(Fact::value).collect();
            let fields: Vec<_> =
                entity.fields_of(names.iter().copied()).iter().map(|it| it.name.clone()).collect();
            let ([name], [field]) = (&names[..], &fields[..]) else { continue };
            let Some(measured) = main.attributes.get(name.as_str()) else { continue };
            let is_own = |name: &String| entity.measured_as.iter().any(|it| it == name);
            let hottest =
                store.hottest_key.as_ref().filter(|it| it.entity.as_ref().is_some_and(is_own));
            let Some(field) = entity.attributes.iter_mut().find(|it| it.name == *field) else {
                continue;
            };
            field.hottest = field.hottest.or(hottest.map(|it| it.share.min(1.0)));
            if !field.values.is_empty() {
                continue;
            }
            let largest = measured.largest.map(|it| it.min(1.0) * main.items as f64 / self.items());
            field.largest = field.largest.or(largest);
            if field.period_seconds().is_none() && self.items() >= MANY_ITEMS {
                field.hottest = field.hottest.or(field.largest);
            }
            // Values that are nearly all different are not bounded by how many there are today.
            let distinct = measured
                .distinct
                .filter(|it| *it > 0 && *it < main.items / 2 && self.kinds.len() == 1);
            field.distinct = field.distinct.or(distinct.map(|it| it as f64));
        }
    }
}

fn fill_attribute(entity: &mut Entity, name: &str, measured: &MeasuredAttribute) {
    let is_in_template = entity.keys.iter().any(|it| it.template.fields().any(|it| it == name));
    let Some(attribute) = entity.attributes.iter_mut().find(|it| it.name == name) else { return };
    attribute.size = attribute.size.or(Some(measured.size as usize));
    if attribute.present == 1.0 && !is_in_template {
        attribute.present = measured.present.unwrap_or(1.0);
    }
    if entity.is_inferred && attribute.kind == AttributeKind::String && !is_in_template {
        (attribute.kind, attribute.rising) = (measured.kind, attribute.rising || measured.rising);
    }
}

/// Divides a key's size among those of its fields that have no other figure.
fn size_fields(
    entity: &mut Entity,
    template: &Template,
    size: usize,
    is_measured: &dyn Fn(&Text) -> bool,
) {
    let fixed: usize = template
        .parts
        .iter()
        .map(|it| if let Part::Literal(text) = it { text.len() } else { 0 })
        .sum();
    let each = (size.saturating_sub(fixed) / template.fields().count().max(1)).max(1);
    let own =
        entity.attributes.iter_mut().filter(|it| template.fields().any(|name| *name == it.name));
    let is_text = |it: &Attribute| matches!(it.kind, AttributeKind::String | AttributeKind::Id);
    own.filter(|it| is_text(it) && !is_measured(&it.name))
        .for_each(|it| it.size = it.size.or(Some(each)));
}
