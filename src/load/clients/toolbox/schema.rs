//! The tables and entities of DynamoDB-Toolbox, in one form for version 0 and for later ones.

use std::rc::Rc;

use super::super::mapping::{self, Index, Key, entries, is_false, is_true, members};
use crate::interpret::{Arguments, Interpreter, Native, Site, Value};
use crate::source::Text;

#[derive(Default)]
pub(super) struct Table {
    pub name: Value,
    pub key: Key,
    pub indexes: Vec<Index>,
    /// The attribute that names each item's entity.
    pub entity_field: Option<Text>,
}

#[derive(Default)]
pub(super) struct Entity {
    pub name: Value,
    pub attributes: Vec<Attribute>,
    /// A function that gives the table's key, where no attribute is that.
    pub compute_key: Value,
    pub created: Option<Text>,
    pub modified: Option<Text>,
    /// Whether it may have attributes that are not known.
    pub is_open: bool,
}

#[derive(Clone, Default)]
pub(super) struct Attribute {
    pub name: Text,
    pub stored: Text,
    /// What gives it a value in a put, and in an update: a value, or a function of the item.
    pub on_put: Value,
    pub on_update: Value,
    pub is_key: bool,
    /// The attributes that it is joined from, and what is put between them.
    pub parts: Vec<Text>,
    pub delimiter: Value,
    pub is_saved: bool,
    pub affixes: [Value; 2],
    pub transform: Value,
}

/// A later version's schema: each method that was called on it, with its argument.
#[derive(Clone, Default)]
pub(super) struct Schema {
    pub settings: Vec<(Text, Value)>,
}

/// A transformer that puts text before a value and after it.
pub(super) struct Affixes(pub [Value; 2]);

impl Native for Affixes {}

impl Native for Schema {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let value = match method? {
            "and" => mapping::evaluated(
                run,
                &arguments.nth(0),
                &[Value::native(self.clone())],
                arguments.site,
            ),
            _ => arguments.positional.first().cloned().unwrap_or(Value::Bool(true)),
        };
        let mut next = self.clone();
        next.settings.push((method?.into(), value));
        Some(Value::native(next))
    }

    fn weight(&self) -> usize {
        self.settings.iter().fold(1, |sum, it| sum.saturating_add(it.1.weight()))
    }
}

impl Schema {
    fn last(&self, names: &[&str]) -> Value {
        let own = self.settings.iter().rfind(|it| names.contains(&it.0.as_str()));
        own.map(|it| it.1.clone()).unwrap_or_default()
    }

    fn attribute(&self, name: Text) -> Attribute {
        let transform = self.last(&["transform"]);
        let affixes = transform.as_native::<Affixes>().map(|it| it.0.clone());
        Attribute {
            stored: self.last(&["savedAs"]).as_key().unwrap_or(name.clone()),
            on_put: self.last(&[
                "default",
                "link",
                "const",
                "putDefault",
                "putLink",
                "keyDefault",
                "keyLink",
            ]),
            on_update: self.last(&["updateDefault", "updateLink"]),
            is_key: is_true(&self.last(&["key"])),
            is_saved: true,
            transform: if affixes.is_some() { Value::Undefined } else { transform },
            affixes: affixes.unwrap_or_default(),
            name,
            ..Attribute::default()
        }
    }
}

fn key_of(run: &mut Interpreter<'_>, options: &Value, partition: Option<&[Value; 2]>) -> Key {
    let [own, sort] = members(run, options, ["partitionKey", "sortKey"]).map(|side| match side {
        _ if side.is_nothing() => None,
        _ if !run.is_map(&side) => Some([side, run.unknown()]),
        _ => {
            let [name, kind] = members(run, &side, ["name", "type"]);
            let code =
                kind.as_str().and_then(|it| it.get(..1)).map(|it| Value::text(it.to_uppercase()));
            Some([name, code.unwrap_or_else(|| run.unknown())])
        }
    });
    let first = own.or(partition.cloned()).unwrap_or_else(|| [run.unknown(), run.unknown()]);
    Key(std::iter::once(first).chain(sort).collect())
}

impl Table {
    pub fn new(run: &mut Interpreter<'_>, options: &Value, site: Site) -> Rc<Self> {
        let [name, indexes, field, saved_as] =
            members(run, options, ["name", "indexes", "entityField", "entityAttributeSavedAs"]);
        let (key, all) = (key_of(run, options, None), entries(run, &indexes));
        let index = |(name, options): (Text, Value)| {
            let [kind, partition] = members(run, &options, ["type", "partitionKey"]);
            Index {
                name: Value::text(name),
                is_local: kind.as_str() == Some("local") || partition.is_nothing(),
                key: key_of(run, &options, key.0.first()),
                projection: run.unknown(),
            }
        };
        let indexes = all.into_iter().map(index).collect();
        let entity_field = mapping::or(field.clone(), saved_as).as_str().unwrap_or("_et").into();
        let name = mapping::evaluated(run, &name, &[], site);
        let name = mapping::required(run, &name);
        Rc::new(Self {
            name,
            key,
            indexes,
            entity_field: (!is_false(&field)).then_some(entity_field),
        })
    }

    /// The key of an index, or with no name the table's.
    pub fn key_for(&self, index: &Value) -> Option<&Key> {
        let own = || self.indexes.iter().find(|it| it.name.is_same(index)).map(|it| &it.key);
        if index.is_nothing() { Some(&self.key) } else { own() }
    }
}

impl Entity {
    pub fn unknown() -> Self {
        Self { is_open: true, ..Self::default() }
    }

    pub fn new(run: &mut Interpreter<'_>, options: &Value, table: &Table) -> Self {
        let [name, listed, schema, compute_key, timestamps, created, modified] = members(
            run,
            options,
            ["name", "attributes", "schema", "computeKey", "timestamps", "created", "modified"],
        );
        let mut stamp = |which: &str, given: Value, default: &str| {
            let own = if run.is_map(&timestamps) {
                run.member(&timestamps, which)
            } else {
                timestamps.clone()
            };
            let given = if run.is_map(&own) { run.member(&own, "savedAs") } else { given };
            (!is_false(&own)).then(|| Text::from(given.as_str().unwrap_or(default)))
        };
        let (created, modified) =
            (stamp("created", created, "_ct"), stamp("modified", modified, "_md"));
        let mut entity = Self { name, compute_key, created, modified, ..Self::default() };
        match schema.as_native::<Schema>() {
            Some(schema) => entity.add_schema(run, schema),
            None => entity.add_listed(run, &listed, table),
        }
        entity
    }

    fn add_schema(&mut self, run: &mut Interpreter<'_>, schema: &Schema) {
        for (method, value) in &schema.settings {
            match method.as_str() {
                "and" => {
                    self.is_open |= mapping::is_open(run, value) || !run.is_map(value);
                    for (name, it) in entries(run, value) {
                        self.attributes.retain(|it| it.name != name);
                        match it.as_native::<Schema>() {
                            Some(it) => self.attributes.push(it.attribute(name)),
                            None => self.is_open = true,
                        }
                    }
                }
                "pick" | "omit" => {
                    self.attributes.retain(|it| it.is_key);
                    self.is_open = true;
                }
                _ => {}
            }
        }
    }

    /// Version 0 lists attributes, each as a type, as settings, or as a part of another.
    fn add_listed(&mut self, run: &mut Interpreter<'_>, listed: &Value, table: &Table) {
        self.is_open = mapping::is_open(run, listed) || !run.is_map(listed);
        let mut parts = Vec::new();
        for (name, given) in entries(run, listed) {
            let place = run.is_list(&given).then(|| [0, 1, 2].map(|at| run.element_at(&given, at)));
            let options = place.as_ref().map_or(&given, |it| &it[2]);
            self.is_open |= options.as_hole().is_some();
            let options = if run.is_map(options) { options.clone() } else { Value::Undefined };
            let [map, alias, default, on_update, save, delimiter, prefix, suffix, transform] =
                members(
                    run,
                    &options,
                    [
                        "map",
                        "alias",
                        "default",
                        "onUpdate",
                        "save",
                        "delimiter",
                        "prefix",
                        "suffix",
                        "transform",
                    ],
                );
            let role =
                ["partitionKey", "sortKey"].into_iter().enumerate().find_map(|(side, role)| {
                    let given = run.member(&options, role);
                    let index =
                        mapping::one_or_many(run, &given).into_iter().find(|it| !is_false(it))?;
                    table
                        .key_for(if is_true(&index) { &Value::Undefined } else { &index })?
                        .name(side)
                        .as_key()
                });
            let stored = role.or(map.as_key()).unwrap_or(name.clone());
            let name = alias.as_key().unwrap_or(name);
            parts.extend(
                place.and_then(|it| {
                    Some((it[1].as_number()? as usize, it[0].as_key()?, name.clone()))
                }),
            );
            self.attributes.push(Attribute {
                is_key: table.key.has(&stored),
                on_update: if is_true(&on_update) { default.clone() } else { Value::Undefined },
                on_put: default,
                parts: Vec::new(),
                is_saved: !is_false(&save),
                affixes: [prefix, suffix],
                name,
                stored,
                delimiter,
                transform,
            });
        }
        parts.sort();
        for (_, whole, part) in parts {
            let whole =
                self.attributes.iter_mut().find(|it| it.name == whole || it.stored == whole);
            whole.into_iter().for_each(|it| it.parts.push(part.clone()));
        }
    }

    pub fn stored_name(&self, name: &Value) -> Value {
        let own = self.attributes.iter().find(|it| name.as_str() == Some(&it.name));
        own.map_or_else(|| name.clone(), |it| Value::text(it.stored.clone()))
    }
}
