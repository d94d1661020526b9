//! Turns a step into requests, each with the items that it finds in the table.

use super::item_group::{Case, Edit, Effect, ItemGroup, Serials};
use super::sample::{self, Values};
use super::sandbox::TestTable;
use crate::engine::{Condition, Get, Item, KeySchema, Path, Read, Request, Select, WriteAction};
use crate::model::{Attribute, Binding, Entity, Operation, Pattern, Step};

pub(super) struct Scenario {
    /// How many such requests one run of the pattern makes.
    pub weight: f64,
    /// Items, each with the number of copies that it stands for.
    pub stored: Vec<(Item, u64)>,
    pub request: Request,
    /// The key of every item that the scenario may leave in the table.
    pub keys: Vec<Item>,
}

/// Builds the scenarios of one step on one table, with values drawn from `serials`.
#[derive(Clone, Copy)]
pub(super) struct ScenarioBuilder<'a> {
    pub test_table: &'a TestTable<'a>,
    pub pattern: &'a Pattern,
    pub step: &'a Step,
    pub serials: Serials,
}

impl<'a> ScenarioBuilder<'a> {
    pub fn new(test_table: &'a TestTable<'a>, pattern: &'a Pattern, step: &'a Step) -> Self {
        Self { test_table, pattern, step, serials: Serials::nth(0) }
    }

    /// The step's scenarios over all of its entities' items.
    pub fn all_scenarios(&self) -> Vec<Scenario> {
        let (design, step) = (self.test_table.design, self.step);
        let store = step.index_name().filter(|name| self.test_table.index(name).is_some());
        // A Scan is charged for the items of every entity, not only of those that it wants.
        let meets_all = step.operation == Operation::Scan && step.items.is_none();
        let (touched, others): (Vec<_>, Vec<_>) =
            design.members_of(store).partition(|entity| step.touches(&entity.name));
        let met = touched
            .into_iter()
            .chain(others.into_iter().filter(|it| meets_all && it.count.is_some()));
        let group = |entity| {
            ItemGroup::with_key(entity, self.key())
                .with_cost_variety(&self.test_table.schema)
                .given()
        };
        self.scenarios(&met.map(group).collect::<Vec<_>>())
    }

    /// One request of the step, with one stored item of each entity.
    pub fn smallest_scenario(&self) -> Option<Scenario> {
        let step = Step {
            items: Some(vec![1.0; self.step.entities.len()]),
            requests: 1.0,
            ..self.step.clone()
        };
        ScenarioBuilder { step: &step, ..*self }.all_scenarios().into_iter().next()
    }

    /// The key of the index that the step reads, or the table's if there is no such index.
    fn key(&self) -> &'a KeySchema {
        self.test_table.key(self.step.index_name()).unwrap_or(&self.test_table.schema.key)
    }

    /// The scenarios in which the step meets its entities' groups. The first group sets the weights.
    pub fn scenarios(&self, groups: &[ItemGroup<'_>]) -> Vec<Scenario> {
        let Some(group) = groups.first() else { return Vec::new() };
        let step = self.step;
        let cases = |share: f64, is_new: bool, overwrites: bool| {
            let effect =
                |attribute: &Attribute| self.effect(group.entity, attribute, is_new, overwrites);
            let cases =
                if share > 0.0 { group.cases(self.serials, is_new, effect) } else { Vec::new() };
            cases.into_iter().map(move |case| Case { weight: case.weight * share, ..case })
        };
        match step.operation {
            // A read of a collection whose sort key rises is taken to be of its newest items.
            Operation::Query | Operation::Scan => cases(step.requests, true, false)
                .filter_map(|case| self.read(groups, &case))
                .collect(),
            Operation::Put => {
                let creating = cases(step.repeats() * (1.0 - step.replaces), true, false);
                let replacing = cases(step.repeats() * step.replaces, false, true);
                let creating = creating.map(|case| self.single(group.entity, &case, false));
                creating
                    .chain(replacing.map(|case| self.single(group.entity, &case, true)))
                    .collect()
            }
            _ => cases(step.repeats(), false, false)
                .map(|case| self.single(group.entity, &case, true))
                .collect(),
        }
    }

    fn effect(
        &self,
        entity: &Entity,
        attribute: &Attribute,
        is_new: bool,
        overwrites: bool,
    ) -> Effect {
        let find =
            |bindings: &'a [Binding]| bindings.iter().find(|it| it.attribute == attribute.name);
        let value =
            |binding: Option<&Binding>| Some(sample::literal(attribute, binding?.value.as_ref()?));
        let (set, known) =
            (find(&self.step.set), value(find(self.step.by.as_deref().unwrap_or_default())));
        let table = &self.test_table.design.table;
        let identifies_item =
            || super::item_group::is_among(&attribute.name, &entity.fields_of(table.key.names()));
        if is_new || (overwrites && identifies_item()) {
            return Effect { known: value(set).or(known), edit: Edit::Keep };
        }
        let is_field_of_set_key = || {
            let rules = self.step.set.iter().filter_map(|it| entity.key_rule(&it.attribute));
            rules.flat_map(|rule| rule.template.fields()).any(|it| *it == attribute.name)
                && !identifies_item()
        };
        let edit = match (set, value(set)) {
            _ if find(&self.step.remove).is_some() => Edit::Remove,
            (_, Some(value)) => Edit::Set(value),
            (Some(_), None) => Edit::Change,
            _ if is_field_of_set_key() => Edit::Change,
            // An overwrite brings new contents, but leaves the item where it is in each index.
            _ if overwrites
                && (attribute.mutable.is_some() || !self.places_item(entity, attribute))
                && attribute.present >= 1.0 =>
            {
                Edit::Change
            }
            _ => Edit::Keep,
        };
        Effect { known, edit }
    }

    fn places_item(&self, entity: &Entity, attribute: &Attribute) -> bool {
        let name = &attribute.name;
        let mut key_names = self.test_table.design.table.keys().flat_map(|key| key.names());
        key_names.any(|it| it == name)
            || entity.keys.iter().any(|rule| {
                rule.template.fields().any(|it| it == name)
                    || rule.when.iter().any(|it| it.attribute == *name)
            })
    }

    fn item(&self, entity: &Entity, values: &Values) -> Item {
        sample::item(self.test_table, entity, values, self.serials.scattered)
    }

    /// A request about one item.
    fn single(&self, entity: &Entity, case: &Case, exists: bool) -> Scenario {
        let (mut before, mut after) =
            (self.item(entity, &case.before), self.item(entity, &case.after));
        // A step may set or remove a built key attribute directly, to put the item into an index or
        // take it out.
        for removed in &self.step.remove {
            after.remove(&removed.attribute);
        }
        for set in self.step.set.iter().filter(|it| entity.attribute(&it.attribute).is_none()) {
            if before.get(&set.attribute) == after.get(&set.attribute)
                && !self.test_table.schema.key.contains(&set.attribute)
            {
                before.remove(&set.attribute);
            }
        }
        let (key, keys) = (self.key().pick(&before), vec![self.test_table.key_of(&before)]);
        let write = |action| {
            let write = self.test_table.write(action);
            if self.pattern.transaction {
                Request::TransactWrite(vec![write])
            } else {
                write.into()
            }
        };
        let request = match self.step.operation {
            Operation::Put => write(WriteAction::Put(after)),
            Operation::Update => {
                write(WriteAction::Update { key, actions: sample::difference(&before, &after) })
            }
            Operation::Delete => write(WriteAction::Delete { key }),
            _ => Request::Get(Get {
                table: self.test_table.schema.name.clone(),
                key,
                consistent: self.step.consistent,
                projection: None,
            }),
        };
        Scenario {
            weight: case.weight,
            stored: exists.then_some((before, 1)).into_iter().collect(),
            request,
            keys,
        }
    }

    /// A Query or a Scan, over a collection that holds just what it reads.
    fn read(&self, groups: &[ItemGroup<'_>], case: &Case) -> Option<Scenario> {
        let (test_table, step) = (self.test_table, self.step);
        let (key, is_query) = (self.key(), step.operation == Operation::Query);
        let first = self.item(groups.first()?.entity, &case.before);
        let partition =
            key.partition.iter().map(|it| Some((it.name.clone(), first.get(&it.name)?.clone())));
        let partition: Item = partition.collect::<Option<_>>()?;
        let mut stored = Vec::new();
        for (at, group) in groups.iter().enumerate() {
            let serial = |attribute: &Attribute| self.serials.serial_of_new(attribute) + at as u64;
            let mut item = if at == 0 {
                first.clone()
            } else {
                self.item(group.entity, &group.member(serial))
            };
            if is_query {
                item.extend(partition.clone());
            }
            stored.push((item, self.items_per_request(group.entity)));
        }
        stored.retain(|(_, copies)| *copies > 0);
        let conditions = partition.into_iter().map(|(name, value)| Condition::equals(name, value));
        let request = Read {
            table: test_table.schema.name.clone(),
            index: step.index_name().map(|name| {
                test_table.index(name).map_or_else(|| name.into(), |it| it.name.clone())
            }),
            key_condition: Condition::all(conditions).filter(|_| is_query),
            filter: self.filter(groups.first()?.entity, &first),
            select: self.selection(groups),
            consistent: step.consistent,
            limit: Some(
                stored.iter().fold(0u64, |sum, (_, copies)| sum.saturating_add(*copies)).max(1),
            ),
            every_page: true,
            ..Read::default()
        };
        let keys = stored.iter().map(|(item, _)| test_table.key_of(item)).collect();
        Some(Scenario { weight: case.weight, stored, request: request.into(), keys })
    }

    /// The filter expression. A test of a field that exists only inside a key is left to the
    /// caller.
    fn filter(&self, entity: &Entity, item: &Item) -> Option<Condition> {
        let (design, step) = (self.test_table.design, self.step);
        let is_sent = |it: &&Binding| {
            self.key().contains(&it.attribute)
                || !design
                    .outside_keys(std::iter::once(&it.attribute), step.index_name(), &[entity])
                    .is_empty()
        };
        let test = |Binding { attribute, value, .. }: &Binding| {
            let named = entity
                .attribute(attribute)
                .zip(value.as_ref())
                .map(|(it, text)| sample::literal(it, text));
            match named.or_else(|| item.get(attribute).cloned()) {
                Some(value) => Condition::equals(attribute.clone(), value),
                None => Condition::Exists(Path::top(attribute.clone())),
            }
        };
        Condition::all(step.filter.iter().map(|it| &it.test).filter(is_sent).map(test))
    }

    /// Unless the step says more, a Query reads one item and a Scan all that there are.
    fn items_per_request(&self, entity: &Entity) -> u64 {
        let step = self.step;
        let declared = step
            .entities
            .iter()
            .zip(step.items.iter().flatten())
            .find(|(name, _)| **name == entity.name);
        let everything = entity
            .count
            .filter(|_| step.operation == Operation::Scan)
            .map(|count| count * ItemGroup::with_key(entity, self.key()).share());
        match declared.map(|(_, items)| *items).or(everything) {
            Some(0.0) => 0,
            items => (items.map_or(1.0, |items| items / step.requests).round() as u64).max(1),
        }
    }

    /// What the caller asks for: the attributes that it uses, less those that it can read out of keys.
    fn selection(&self, groups: &[ItemGroup<'_>]) -> Select {
        let entities: Vec<_> = groups.iter().map(|group| group.entity).collect();
        let Some(needed) = self.test_table.design.attributes_needed(self.step, &entities) else {
            return Select::Projected;
        };
        let keys = self.test_table.schema.key.attributes().map(|attribute| &attribute.name);
        Select::Paths(keys.chain(&needed).cloned().map(Path::top).collect())
    }
}
