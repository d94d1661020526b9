//! A model's class: its table, attributes and indexes, and the items that are its instances.

use std::rc::Rc;

use super::super::boto3::conditions::is_test;
use super::super::mapping::{self, Changes, Fields, Index, Key, all_of, compare};
use super::attributes::{Action, Attribute};
use crate::interpret::{Arguments, Element, Interpreter, Native, Site, Value};
use crate::model::Api;
use crate::source::Text;

pub(super) struct Model {
    pub class: Value,
    pub table: Value,
    pub attributes: Vec<(Text, Attribute)>,
    /// The positions of the hash key and of any range key among them.
    pub key: Vec<usize>,
    /// Each with the attribute that is its hash key.
    pub indexes: Vec<(Index, Attribute)>,
    /// Whether it may have attributes that were not understood.
    pub is_open: bool,
}

/// What an index's class extends.
pub(super) struct IndexBase {
    pub is_local: bool,
}

impl Native for IndexBase {}

/// What an instance of a model extends.
pub(super) struct Item {
    pub model: Rc<Model>,
    pub instance: Value,
}

fn attributes_of(run: &mut Interpreter<'_>, holder: &Value) -> Vec<(Text, Attribute)> {
    let members = run.attributes(holder).into_iter().take(mapping::MAX_ATTRIBUTES);
    members.filter_map(|(name, it)| Attribute::of(run, &name, &it).map(|it| (name, it))).collect()
}

fn key_among(run: &mut Interpreter<'_>, attributes: &[(Text, Attribute)]) -> Vec<usize> {
    let roles = ["hash_key", "range_key"].into_iter();
    roles.map_while(|role| attributes.iter().position(|(_, it)| it.is(run, role))).collect()
}

pub(super) fn key_of(run: &mut Interpreter<'_>, attributes: &[(Text, Attribute)]) -> Key {
    let key = key_among(run, attributes).into_iter().map(|at| &attributes[at].1);
    Key(key.map(|it| [it.stored.clone(), it.type_code(run)]).collect())
}

/// A setting in the `Meta` of a class, or of an instance's.
fn meta(run: &mut Interpreter<'_>, holder: &Value, name: &str) -> Option<Value> {
    let meta = run.attributes(holder).swap_remove("Meta")?;
    run.attributes(&meta).swap_remove(name)
}

/// The index that a member of a model is.
pub(super) fn index_of(
    run: &mut Interpreter<'_>,
    name: &Text,
    member: &Value,
) -> Option<(Index, Attribute)> {
    let is_local = run.extended(member).as_native::<IndexBase>()?.is_local;
    let attributes = attributes_of(run, member);
    let hash_key = attributes[*key_among(run, &attributes).first()?].1.clone();
    let index = Index {
        name: meta(run, member, "index_name").unwrap_or_else(|| Value::text(name.clone())),
        is_local,
        key: key_of(run, &attributes),
        projection: meta(run, member, "projection").unwrap_or_else(|| run.unknown()),
    };
    Some((index, hash_key))
}

impl Model {
    pub fn new(run: &mut Interpreter<'_>, class: &Value, indexes: Vec<(Index, Attribute)>) -> Self {
        let attributes = attributes_of(run, class);
        let members = run.attributes(class);
        let is_open = members.len() > mapping::MAX_ATTRIBUTES
            || members.values().any(|it| it.as_hole().is_some());
        Self {
            class: class.clone(),
            table: meta(run, class, "table_name").unwrap_or_default(),
            key: key_among(run, &attributes),
            attributes,
            indexes,
            is_open,
        }
    }

    /// The code may name the table after the class is made.
    pub fn table(&self, run: &mut Interpreter<'_>) -> Value {
        let name = meta(run, &self.class, "table_name").unwrap_or_default();
        mapping::required(run, &name)
    }

    pub fn key(&self, run: &mut Interpreter<'_>, values: &[Value]) -> Value {
        let attribute = |(at, value): (&usize, _)| {
            let attribute = &self.attributes[*at].1;
            let value = attribute.serialized(run, value);
            Some((attribute.stored.as_key()?, mapping::required(run, &value)))
        };
        let named: Vec<_> = self.key.iter().zip(values).filter_map(attribute).collect();
        // A key attribute of a class from another package is not seen.
        let is_open = named.len() < self.key.len().max(1) || (self.is_open && named.len() < 2);
        mapping::item(run, &named, is_open)
    }

    pub fn key_from(&self, run: &mut Interpreter<'_>, arguments: &Arguments) -> Value {
        let values = [arguments.get(run, 0, "hash_key"), arguments.get(run, 1, "range_key")];
        self.key(run, &values)
    }

    /// Gives an instance the values that a constructor is called with, or the defaults.
    pub fn initialize(&self, run: &mut Interpreter<'_>, instance: &Value, arguments: &Arguments) {
        for (at, (name, attribute)) in self.attributes.iter().enumerate() {
            let given = match self.key.iter().position(|it| *it == at) {
                Some(position) if position < arguments.positional.len() => arguments.nth(position),
                _ if let Some(rest) = &arguments.rest => mapping::part(run, rest, name),
                _ => run.member(&arguments.named, name),
            };
            let value = match given {
                Value::Undefined => {
                    let [new, any] =
                        mapping::members(run, &attribute.options, ["default_for_new", "default"]);
                    mapping::evaluated(
                        run,
                        &mapping::or(mapping::or(new, any), Value::Null),
                        &[],
                        arguments.site,
                    )
                }
                given => given,
            };
            run.store(instance, &Value::text(name.clone()), value, arguments.site);
        }
    }

    /// Gives an instance the attributes of an item that was read.
    pub fn fill(&self, run: &mut Interpreter<'_>, instance: &Value, item: &Value) {
        run.spend(self.attributes.len());
        for (name, attribute) in &self.attributes {
            let value = mapping::part(run, item, attribute.stored.as_str().unwrap_or(name));
            run.store(instance, &Value::text(name.clone()), value, Site::default());
        }
    }

    pub fn instance(self: &Rc<Self>, run: &mut Interpreter<'_>, item: &Value) -> Value {
        let extend =
            |it: &Value| Value::native(Item { model: Rc::clone(self), instance: it.clone() });
        let instance = run.bare_instance(&self.class, extend);
        self.fill(run, &instance, item);
        instance
    }

    pub fn instances(self: &Rc<Self>, run: &mut Interpreter<'_>, items: &Value) -> Value {
        let items = run.elements(items).into_iter();
        let all = items.map(|it| Element { value: self.instance(run, &it.value), ..it }).collect();
        run.list_of(all)
    }
}

/// A condition, or what stands for one that was not understood.
pub(super) fn condition(run: &mut Interpreter<'_>, given: &Value) -> Value {
    run.distribute(given, &mut |run, it| match it.is_nothing() || is_test(it) {
        true => it.clone(),
        false => run.computed(std::slice::from_ref(it)),
    })
}

impl Item {
    pub fn key(&self, run: &mut Interpreter<'_>) -> Value {
        let names = self.model.key.iter().map(|at| &self.model.attributes[*at].0);
        let values: Vec<_> = names.map(|it| run.member(&self.instance, it)).collect();
        self.model.key(run, &values)
    }

    /// The request of `save`, `update` or `delete`. A batch checks no version.
    pub fn write(
        &self,
        run: &mut Interpreter<'_>,
        method: &str,
        arguments: &Arguments,
        is_versioned: bool,
    ) -> Option<(Api, Fields)> {
        let api = if method == "save" { Api::PutItem } else { Api::named(method)? };
        let (model, site) = (&self.model, arguments.site);
        let given = arguments.get(run, usize::from(api == Api::UpdateItem), "condition");
        let mut conditions = vec![condition(run, &given)];
        let mut attributes = model.attributes.iter().filter(|_| is_versioned);
        let version = attributes.find(|(_, it)| it.class == "VersionAttribute");
        let version =
            version.map(|(name, it)| (it.stored.clone(), run.member(&self.instance, name)));
        if let Some((name, old)) = &version
            && !mapping::is_false(&run.member(&arguments.named, "add_version_condition"))
        {
            let form = if old.is_nothing() { "attribute_not_exists({})" } else { "{} = {}" };
            conditions.push(compare(form, name.clone(), std::slice::from_ref(old), site));
        }
        let mut fields = vec![
            ("TableName", model.table(run)),
            ("ConditionExpression", all_of(run, &conditions, site)),
        ];
        match api {
            Api::PutItem => fields.push(("Item", self.item(run, version.as_ref(), site))),
            Api::UpdateItem => {
                let actions = arguments.get(run, 0, "actions");
                let mut changes = changes(run, &actions, model, site);
                if let Some((name, _)) = version {
                    changes.push(Changes::ADD, name, &Value::number(1.0), site);
                }
                fields.extend([
                    ("Key", self.key(run)),
                    ("UpdateExpression", changes.expression(run, site)),
                ]);
            }
            Api::DeleteItem => fields.push(("Key", self.key(run))),
            _ => return None,
        }
        Some((api, fields))
    }

    fn item(
        &self,
        run: &mut Interpreter<'_>,
        version: Option<&(Value, Value)>,
        site: Site,
    ) -> Value {
        let mut named = Vec::new();
        for (name, attribute) in &self.model.attributes {
            let value = match version.filter(|it| it.0.is_same(&attribute.stored)) {
                Some((_, old)) if old.is_nothing() => Value::number(1.0),
                Some((_, old)) => {
                    run.binary(crate::syntax::Binary::Add, old, &Value::number(1.0), site)
                }
                None if attribute.class == "DiscriminatorAttribute" => run.unknown(),
                None => run.member(&self.instance, name),
            };
            named.extend(
                attribute.stored.as_key().map(|it| (it, attribute.serialized(run, &value))),
            );
        }
        mapping::item(run, &named, self.model.is_open || named.len() < self.model.attributes.len())
    }
}

fn changes(run: &mut Interpreter<'_>, actions: &Value, model: &Model, site: Site) -> Changes {
    let mut changes = Changes::default();
    for element in run.elements(actions) {
        // An action that only some runs take is kept, unless it would be taken for a refusal.
        let is_on_key = |it: &Action| {
            model.key.iter().any(|at| model.attributes[*at].1.stored.is_same(&it.attribute))
        };
        match element.value.as_native::<Action>().filter(|it| element.is_sure() || !is_on_key(it)) {
            Some(it) => changes.push(it.kind, it.attribute.clone(), &it.value, site),
            None => changes.push_unknown(run, &element.value, site),
        }
    }
    changes
}
