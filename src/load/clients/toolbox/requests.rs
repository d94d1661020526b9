//! The requests that DynamoDB-Toolbox builds. All versions name their options much alike.

use std::rc::Rc;

use super::super::boto3::conditions::test;
use super::super::mapping::{self, Fields, compare, entries, form_of, is_false, is_true, members};
use super::schema::{Entity, Table};
use crate::interpret::{Interpreter, Site, Value};
use crate::model::Api;

/// Conditions that lie deeper in others are unknown.
const MAX_DEPTH: usize = 6;

/// A table, and the entity whose names a request is written in.
#[derive(Clone)]
pub(super) struct Target {
    pub table: Rc<Table>,
    pub entity: Rc<Entity>,
}

/// The comparison that an object names, as in `{ gte: 5 }`.
fn comparison(run: &mut Interpreter<'_>, given: &Value, attribute: &Value, site: Site) -> Value {
    let mut found = Value::Undefined;
    for (operator, value) in entries(run, given) {
        let Some(form) = form_of(&operator) else { continue };
        let own = run.distribute(&value, &mut |run, value| {
            let values = match operator.as_str() {
                _ if matches!(value, Value::Undefined) => return Value::Undefined,
                "between" => vec![run.element_at(value, 0), run.element_at(value, 1)],
                _ => vec![value.clone()],
            };
            let form = if operator == "exists" && is_false(value) {
                "attribute_not_exists({})"
            } else {
                form
            };
            compare(form, attribute.clone(), &values, site)
        });
        found = run.distribute(&found, &mut |_, it| mapping::or(it.clone(), own.clone()));
    }
    found
}

impl Target {
    /// One condition, or a list in which each says how it is joined to those before.
    fn condition(
        &self,
        run: &mut Interpreter<'_>,
        given: &Value,
        depth: usize,
        site: Site,
    ) -> Value {
        run.distribute(given, &mut |run, given| match given {
            _ if given.is_nothing() => Value::Undefined,
            _ if depth > MAX_DEPTH || !run.spend(1) || mapping::is_open(run, given) => {
                run.computed(std::slice::from_ref(given))
            }
            _ if run.is_list(given) => self.group(run, given, None, depth, site),
            _ => {
                let [name, all, any, not, negate] =
                    members(run, given, ["attr", "and", "or", "not", "negate"]);
                let own = match () {
                    () if run.is_list(&all) => self.group(run, &all, Some(false), depth, site),
                    () if run.is_list(&any) => self.group(run, &any, Some(true), depth, site),
                    () if !not.is_nothing() => self.condition(run, &not, depth + 1, site),
                    () if name.is_nothing() => Value::Undefined,
                    () => comparison(run, given, &self.entity.stored_name(&name), site),
                };
                let own = mapping::required(run, &own);
                if is_true(&negate) || !not.is_nothing() {
                    test("(NOT {})", vec![own], true, site)
                } else {
                    own
                }
            }
        })
    }

    fn group(
        &self,
        run: &mut Interpreter<'_>,
        list: &Value,
        are_alternatives: Option<bool>,
        depth: usize,
        site: Site,
    ) -> Value {
        let (elements, mut conditions) = (run.elements(list), Vec::new());
        if !elements.iter().all(|it| it.is_sure()) {
            let (any, unknown) = (run.has_contents(list), run.computed(std::slice::from_ref(list)));
            return Value::either(any, unknown, Value::Undefined);
        }
        for element in elements {
            let is_alternative =
                run.is_map(&element.value) && is_true(&run.member(&element.value, "or"));
            let own = self.condition(run, &element.value, depth + 1, site);
            conditions.push((are_alternatives.unwrap_or(is_alternative), own));
        }
        mapping::chained(run, conditions, site)
    }

    /// The first of some options that is given by name, or else the last.
    fn option(run: &mut Interpreter<'_>, options: &Value, names: [&str; 2]) -> Value {
        run.member(options, if run.may_have(options, names[0]) { names[0] } else { names[1] })
    }

    fn table_name(&self, run: &mut Interpreter<'_>, options: &Value) -> Value {
        if run.may_have(options, "tableName") {
            run.member(options, "tableName")
        } else {
            self.table.name.clone()
        }
    }

    /// A request on one item. A transaction's check has no operation.
    pub fn single(
        &self,
        run: &mut Interpreter<'_>,
        api: Option<Api>,
        [given, options]: [&Value; 2],
        is_first_version: bool,
        site: Site,
    ) -> Fields {
        let (table, entity) = (&self.table, &self.entity);
        let mut fields = vec![("TableName", self.table_name(run, options))];
        fields.push(match api {
            Some(Api::PutItem) => ("Item", entity.item(run, given, table, site)),
            _ => ("Key", entity.key(run, given, table, site)),
        });
        if api == Some(Api::UpdateItem) {
            fields.push((
                "UpdateExpression",
                entity.update(run, given, table, is_first_version, site),
            ));
        }
        let condition = Self::option(run, options, ["conditions", "condition"]);
        fields.push(match api {
            Some(Api::GetItem) => ("ConsistentRead", run.member(options, "consistent")),
            _ => ("ConditionExpression", self.condition(run, &condition, 0, site)),
        });
        fields
    }

    /// A Query has a `key`: its partition's value, and the object that holds any range.
    pub fn read(
        &self,
        run: &mut Interpreter<'_>,
        index: &Value,
        key: Option<[&Value; 2]>,
        options: &Value,
        site: Site,
    ) -> Fields {
        let mut filter = Self::option(run, options, ["filters", "filter"]);
        // Later versions take a filter for each entity, by its name.
        let is_by_entity = |run: &mut Interpreter<'_>, it: &Value| {
            run.is_map(it)
                && !["attr", "size", "and", "or", "not"].iter().any(|name| run.may_have(it, name))
        };
        if is_by_entity(run, &filter) {
            let all: Vec<_> = entries(run, &filter).into_iter().map(|it| it.1).collect();
            let any = run.list(all);
            filter = run.map([("or", any)]);
        }
        let [limit, consistent, reverse] =
            members(run, options, ["limit", "consistent", "reverse"]);
        let mut fields = vec![
            ("TableName", self.table_name(run, options)),
            ("IndexName", index.clone()),
            ("FilterExpression", self.condition(run, &filter, 0, site)),
            ("ExclusiveStartKey", Self::option(run, options, ["startKey", "exclusiveStartKey"])),
            ("Limit", limit),
            ("ConsistentRead", consistent),
        ];
        fields.extend(is_true(&reverse).then_some(("ScanIndexForward", Value::Bool(false))));
        fields.extend(
            run.may_have(options, "select").then(|| ("Select", run.member(options, "select"))),
        );
        if let Some([value, range]) = key {
            let index = run.spread_out(index);
            let condition = run.distribute(&index, &mut |run, index| {
                let key = self.table.key_for(index).cloned().unwrap_or_default();
                let [partition, sort] = [0, 1].map(|at| mapping::required(run, &key.name(at)));
                let range = match comparison(run, range, &sort, site) {
                    none if none.is_nothing() && mapping::is_open(run, range) => run.unknown(),
                    known => known,
                };
                mapping::key_condition(run, [partition, value.clone()], &range, site)
            });
            fields.push(("KeyConditionExpression", condition));
        }
        fields
    }
}
