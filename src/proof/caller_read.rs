//! A read as its caller would have to write it, from only what the caller knows.

use super::item_group::{ItemGroup, is_among};
use super::sample::{self, Values};
use super::sandbox::{Sandbox, TestTable};
use crate::engine::{
    Comparator, Condition, Error, Get, Item, KeySchema, Operand, Path, Read, Request, Value,
};
use crate::model::{Attribute, Entity, Operation, Part, Step};
use crate::source::Text;

pub(super) struct CallerRead<'a> {
    test_table: &'a TestTable<'a>,
    step: &'a Step,
    pub entity: &'a Entity,
    pub key: &'a KeySchema,
    pub known: Vec<&'a Attribute>,
    /// The items in the table, in the order in which they were put.
    population: Vec<(Values, Item)>,
}

impl<'a> CallerRead<'a> {
    pub fn new(test_table: &'a TestTable<'a>, step: &'a Step) -> Option<Self> {
        let entity = test_table.design.entity(step.entities.first()?)?;
        let (key, known) =
            (test_table.key(step.index_name())?, test_table.design.known_fields(step, entity));
        Some(Self { test_table, step, entity, key, known, population: Vec::new() })
    }

    /// The values of an item that the read should return. Attributes that the read does not select
    /// by take their values from `serial`, so that items differ.
    pub fn wanted(&self, serial: u64) -> Values {
        let is_asked = |attribute: &Attribute| {
            is_among(&attribute.name, &self.known)
                || self.step.filter.iter().any(|it| it.test.attribute == attribute.name)
        };
        let mut group = ItemGroup::with_key(self.entity, self.key);
        for attribute in self.entity.attributes.iter().filter(|it| is_asked(it)) {
            let named = self
                .step
                .filter
                .iter()
                .find(|it| it.test.attribute == attribute.name)
                .and_then(|it| it.test.value.as_ref());
            if group.value_of(&attribute.name).is_none() {
                group.narrow(
                    attribute,
                    named.map_or_else(
                        || sample::nth(attribute, 0),
                        |it| sample::literal(attribute, it),
                    ),
                    1.0,
                );
            }
        }
        group.member(|_| serial)
    }

    pub fn set(&self, values: &mut Values, attribute: &str, value: Value) {
        let slot = self.entity.attributes.iter().position(|it| it.name == attribute);
        slot.into_iter().for_each(|at| values[at] = Some(value.clone()));
    }

    pub fn get<'v>(&self, values: &'v Values, attribute: &str) -> Option<&'v Value> {
        values[self.entity.attributes.iter().position(|it| it.name == attribute)?].as_ref()
    }

    /// Puts an item, unless another has its key.
    pub fn add(&mut self, sandbox: &mut Sandbox, values: Values) -> Option<()> {
        let item = self.item(&values);
        if self
            .population
            .iter()
            .all(|(_, other)| self.test_table.key_of(other) != self.test_table.key_of(&item))
        {
            sandbox.put(self.test_table, &item).ok()?;
            self.population.push((values, item));
        }
        Some(())
    }

    pub fn population(&self) -> impl Iterator<Item = &(Values, Item)> {
        self.population.iter()
    }

    /// Reads the items that match `wanted`, up to `last` if the step has a range. Gives their
    /// indexes in `population`, in the order returned.
    pub fn ask(
        &self,
        sandbox: &mut Sandbox,
        wanted: &Values,
        last: Option<&Values>,
    ) -> Result<Vec<usize>, Error> {
        let response = sandbox.send(self.request(wanted, last))?;
        let found = response.page.items.iter().chain(response.items.iter().flatten());
        let places = found.filter_map(|it| {
            self.population
                .iter()
                .position(|(_, item)| self.test_table.key_of(item) == self.test_table.key_of(it))
        });
        // DynamoDB cannot filter on a field that exists only inside a key, so the caller filters.
        let passes = |at: &usize| {
            self.step
                .filter
                .iter()
                .map(|it| &it.test.attribute)
                .filter(|it| !self.can_filter(it))
                .all(|it| self.get(&self.population[*at].0, it) == self.get(wanted, it))
        };
        Ok(places.filter(passes).collect())
    }

    fn item(&self, values: &Values) -> Item {
        sample::item(self.test_table, self.entity, values, self.population.len() as u64)
    }

    fn can_filter(&self, attribute: &Text) -> bool {
        !self
            .test_table
            .design
            .outside_keys(std::iter::once(attribute), self.step.index_name(), &[self.entity])
            .is_empty()
    }

    fn request(&self, wanted: &Values, last: Option<&Values>) -> Request {
        let (item, table) = (self.item(wanted), self.test_table.schema.name.clone());
        let is_known = |name: &Text| {
            self.entity.fields_of([name]).iter().all(|field| is_among(&field.name, &self.known))
        };
        if !matches!(self.step.operation, Operation::Query | Operation::Scan) {
            let key = self
                .test_table
                .key_of(&item)
                .into_iter()
                .filter(|(name, _)| is_known(name))
                .collect();
            return Request::Get(Get { table, key, consistent: true, projection: None });
        }
        let equals = |name: &Text| {
            Condition::equals(name.clone(), item.get(name).cloned().unwrap_or(Value::Null))
        };
        let is_query = self.step.operation == Operation::Query;
        let filtered = self
            .step
            .filter
            .iter()
            .map(|it| &it.test.attribute)
            .chain(self.known.iter().map(|it| &it.name).filter(|_| !is_query));
        Request::from(Read {
            table,
            index: self
                .step
                .index_name()
                .and_then(|name| Some(self.test_table.index(name)?.name.clone())),
            key_condition: is_query.then(|| {
                let pinned = self.key.partition.iter().map(|it| &it.name).filter(|it| is_known(it));
                let pinned: Vec<_> = pinned
                    .chain(self.key.sort.iter().map(|it| &it.name).take_while(|it| is_known(it)))
                    .collect();
                let (range, prefix_fields) = self.sort_range(&pinned, wanted, last).unzip();
                let used = self
                    .entity
                    .fields_of(pinned.iter().copied().chain(prefix_fields.iter().flatten()));
                let is_filtered =
                    |name: &Text| self.step.filter.iter().any(|it| it.test.attribute == *name);
                let left_over = self
                    .known
                    .iter()
                    .map(|it| &it.name)
                    .filter(|it| !is_among(it, &used) && !is_filtered(it));
                Condition::all(pinned.iter().copied().chain(left_over).map(equals).chain(range))
                    .unwrap_or_else(|| equals(&"nothing".into()))
            }),
            filter: Condition::all(
                filtered.filter(|it| !is_query || self.can_filter(it)).map(equals),
            ),
            ..Read::default()
        })
    }

    /// A condition on the first sort key attribute that no equality fixes, with the fields that it
    /// uses.
    fn sort_range(
        &self,
        pinned: &[&Text],
        wanted: &Values,
        last: Option<&Values>,
    ) -> Option<(Condition, Vec<Text>)> {
        let name = self.key.sort.iter().map(|it| &it.name).find(|it| !pinned.contains(it))?;
        let (attribute, template) =
            (Operand::Path(Path::top(name.clone())), self.entity.template_of(name)?);
        if let Some(last) = last.filter(|_| self.step.range.is_some()) {
            let bound = Operand::Value(self.item(last).get(name)?.clone());
            return Some((
                Condition::Compare(attribute, Comparator::LessOrEqual, bound),
                Vec::new(),
            ));
        }
        let is_known = |part: &&Part| !matches!(part, Part::Field { name, .. } if !is_among(name, &self.known));
        let prefix = crate::model::Template {
            parts: template.parts.iter().take_while(is_known).cloned().collect(),
        };
        let fields: Vec<_> = prefix.fields().cloned().collect();
        let text = sample::render(&prefix, self.entity, wanted).filter(|_| !fields.is_empty())?;
        Some((Condition::BeginsWith(attribute, Operand::Value(Value::string(text))), fields))
    }
}
