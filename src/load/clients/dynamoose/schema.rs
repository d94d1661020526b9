//! A Dynamoose schema: its attributes, its keys and indexes, and what it makes of a value.

use super::super::mapping::{self, Index, Key, is_false, is_true, members, one_or_many};
use crate::interpret::{Interpreter, Kind, Meaning, Native, Site, Value};
use crate::source::Text;

const MILLISECONDS: Option<f64> = Some(1000.0);

/// A schema as the code gives it.
pub(super) struct Written {
    pub definition: Value,
    pub settings: Value,
}

impl Native for Written {}

pub(super) struct Attribute {
    pub name: Text,
    /// The names that the code may use for it, its own last.
    names: Vec<Text>,
    /// Its settings, or nothing where only a type is given.
    options: Value,
    /// As in `String` or `Combine`.
    pub kind: Text,
    kind_settings: Value,
}

#[derive(Default)]
pub(super) struct Schema {
    pub attributes: Vec<Attribute>,
    pub key: Key,
    pub indexes: Vec<Index>,
    /// The attributes that hold when an item was made, and when it was last changed.
    pub created: Vec<Text>,
    pub updated: Vec<Text>,
    /// Whether an item may have attributes that are not named.
    pub is_open: bool,
    /// Whether it may have indexes that are not known.
    pub is_partial: bool,
}

impl Attribute {
    fn new(run: &mut Interpreter<'_>, name: Text, given: &Value) -> Self {
        let options = if run.is_map(given) { given.clone() } else { Value::Undefined };
        let [kind, map, alias, aliases] =
            members(run, &options, ["type", "map", "alias", "aliases"]);
        let kind = mapping::or(kind, given.clone());
        let [kind, kind_settings] = match run.is_map(&kind) {
            true => members(run, &kind, ["value", "settings"]),
            false => [kind, Value::Undefined],
        };
        let kind = kind.as_key().or_else(|| Some(kind.as_hole()?.qualified()?.into()));
        let names = [map, alias, aliases].map(|it| one_or_many(run, &it)).concat();
        let names = names.iter().filter_map(Value::as_key).chain([name.clone()]).collect();
        Self { name, names, options, kind: kind.unwrap_or_default(), kind_settings }
    }

    fn ticks_per_second(&self, run: &mut Interpreter<'_>) -> Option<Option<f64>> {
        let storage = run.member(&self.kind_settings, "storage");
        match storage.as_str() {
            Some("seconds") => Some(Some(1.0)),
            Some("iso") => Some(None),
            known => (known.is_some() || storage.is_nothing()).then_some(MILLISECONDS),
        }
    }

    fn type_code(&self, run: &mut Interpreter<'_>) -> Value {
        match self.kind.as_str() {
            "String" | "Combine" => Value::text("S"),
            "Number" => Value::text("N"),
            "Buffer" => Value::text("B"),
            "Date" if let Some(ticks) = self.ticks_per_second(run) => {
                Value::text(if ticks.is_some() { "N" } else { "S" })
            }
            _ => run.unknown(),
        }
    }

    /// A value as it is stored, once its setter has had it.
    pub fn stored(&self, run: &mut Interpreter<'_>, value: &Value, site: Site) -> Value {
        let setter = run.member(&self.options, "set");
        let value = mapping::converted(run, value, &mut |run, it| match &setter {
            Value::Function(_) => mapping::evaluated(run, &setter, std::slice::from_ref(it), site),
            _ if setter.is_nothing() => it.clone(),
            _ => mapping::encoded(run, it),
        });
        self.typed(run, &value)
    }

    fn typed(&self, run: &mut Interpreter<'_>, value: &Value) -> Value {
        match self.ticks_per_second(run).filter(|_| self.kind == "Date") {
            // A number is stored as it is.
            Some(_) if value.as_number().is_some() || is_count(value) => value.clone(),
            Some(ticks_per_second) if ticks_per_second != MILLISECONDS || is_instant(value) => {
                mapping::moment(run, value, ticks_per_second)
            }
            _ if self.kind == "Date" => mapping::encoded(run, value),
            _ => value.clone(),
        }
    }

    /// What an object gives for it, under any of its names.
    pub fn value_in(&self, run: &mut Interpreter<'_>, given: &Value) -> Value {
        let name = self.names.iter().find(|it| run.may_have(given, it));
        run.member(given, name.or(self.names.first()).unwrap_or(&self.name))
    }
}

fn is_instant(value: &Value) -> bool {
    value.as_hole().is_some_and(|it| matches!(it.facts.meaning, Meaning::Instant { .. }))
}

fn is_count(value: &Value) -> bool {
    value.as_hole().is_some_and(|it| it.facts.kind == Kind::Number)
}

fn timestamp_names(run: &mut Interpreter<'_>, setting: &Value, which: &str) -> Vec<Text> {
    if is_true(setting) {
        return vec![which.into()];
    }
    let own = if run.is_map(setting) { run.member(setting, which) } else { Value::Undefined };
    let names = if run.is_map(&own) {
        run.elements(&own).into_iter().map(|it| it.value).collect()
    } else {
        one_or_many(run, &own)
    };
    names.iter().filter_map(|it| it.as_str().map(Text::from)).collect()
}

impl Schema {
    /// From a schema, its definition alone, or a list of either.
    pub fn new(run: &mut Interpreter<'_>, given: &Value) -> Self {
        let (mut schema, all) = (Self::default(), one_or_many(run, given));
        schema.is_partial = all.is_empty();
        for given in &all {
            let (definition, settings) = match given.as_native::<Written>() {
                Some(it) => (it.definition.clone(), it.settings.clone()),
                None => (given.clone(), Value::Undefined),
            };
            for (name, it) in mapping::entries(run, &definition) {
                if schema.attribute(&name).is_none() {
                    schema.is_partial |= it.as_hole().is_some_and(|it| it.qualified().is_none());
                    schema.attributes.push(Attribute::new(run, name, &it));
                }
            }
            let [unknown, timestamps] = members(run, &settings, ["saveUnknown", "timestamps"]);
            schema.is_partial |= !run.is_map(&definition) || mapping::is_open(run, &definition);
            schema.is_open |= !unknown.is_nothing() && !is_false(&unknown);
            schema.created.extend(timestamp_names(run, &timestamps, "createdAt"));
            schema.updated.extend(timestamp_names(run, &timestamps, "updatedAt"));
        }
        schema.is_open |= schema.is_partial || all.len() > 1;
        let with = |run: &mut Interpreter<'_>, role| {
            schema.attributes.iter().find(|it| is_true(&run.member(&it.options, role)))
        };
        let first = schema.attributes.first().filter(|_| !schema.is_partial);
        let key = [with(run, "hashKey").or(first), with(run, "rangeKey")];
        let key = key.into_iter().map_while(|it| Some(Value::text(it?.name.clone())));
        let key = Key(key.map(|it| schema.typed_name(run, it)).collect());
        schema.key = key;
        let indexes = schema.attributes.iter().flat_map(|it| schema.indexes_on(run, it)).collect();
        Self { indexes, ..schema }
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|it| it.names.iter().any(|it| it == name))
    }

    fn typed_name(&self, run: &mut Interpreter<'_>, name: Value) -> [Value; 2] {
        let attribute = name.as_str().and_then(|it| self.attribute(it));
        let code = attribute.map(|it| it.type_code(run));
        [name, code.unwrap_or_else(|| run.unknown())]
    }

    fn indexes_on(&self, run: &mut Interpreter<'_>, attribute: &Attribute) -> Vec<Index> {
        let given = run.member(&attribute.options, "index");
        let all = one_or_many(run, &given);
        let index = |given: &Value| {
            let options = if is_true(given) { &Value::Undefined } else { given };
            let [name, kind, global, range, project] =
                members(run, options, ["name", "type", "global", "rangeKey", "project"]);
            let is_local = kind.as_str() == Some("local") || is_false(&global);
            let own = Value::text(attribute.name.clone());
            let key = if is_local { [self.key.name(0), own] } else { [own, range] };
            let default =
                format!("{}{}Index", attribute.name, if is_local { "Local" } else { "Global" });
            Index {
                name: mapping::or(name, Value::text(default)),
                is_local,
                key: Key(key
                    .into_iter()
                    .filter(|it| !it.is_nothing())
                    .map(|it| self.typed_name(run, it))
                    .collect()),
                projection: match project {
                    _ if project.is_nothing() || is_true(&project) => Value::text("ALL"),
                    _ if is_false(&project) => Value::text("KEYS_ONLY"),
                    other => other,
                },
            }
        };
        all.iter().filter(|it| !is_false(it)).map(index).collect()
    }

    /// From an object with the key's attributes, or from the value of a hash key.
    pub fn key_from(&self, run: &mut Interpreter<'_>, given: &Value, site: Site) -> Value {
        run.distribute(given, &mut |run, given| {
            let is_object =
                run.is_map(given) || run.class_of(given).is_some() || self.key.0.len() > 1;
            let mut named = Vec::new();
            for attribute in self.attributes.iter().filter(|it| self.key.has(&it.name)) {
                let value = if is_object { attribute.value_in(run, given) } else { given.clone() };
                let value = attribute.stored(run, &value, site);
                named.push((attribute.name.clone(), mapping::required(run, &value)));
            }
            mapping::item(run, &named, self.is_partial && named.len() < 2)
        })
    }

    /// The attributes of an item that is saved.
    pub fn item(&self, run: &mut Interpreter<'_>, given: &Value, site: Site) -> Vec<(Text, Value)> {
        let mut named = Vec::new();
        for attribute in &self.attributes {
            let value = attribute.value_in(run, given);
            let [default, is_forced] =
                members(run, &attribute.options, ["default", "forceDefault"]);
            let takes_default =
                !default.is_nothing() && (value.is_nothing() || is_true(&is_forced));
            let value =
                if takes_default { mapping::evaluated(run, &default, &[], site) } else { value };
            named.push((attribute.name.clone(), attribute.stored(run, &value, site)));
        }
        for (at, attribute) in
            self.attributes.iter().enumerate().filter(|it| it.1.kind == "Combine")
        {
            let [parts, separator] =
                members(run, &attribute.kind_settings, ["attributes", "separator"]);
            let (separator, mut pieces) = (mapping::or(separator, Value::text(",")), Vec::new());
            for name in one_or_many(run, &parts) {
                let value =
                    named.iter().find(|it| name.as_str() == Some(&it.0)).map(|it| it.1.clone());
                pieces.extend(
                    value
                        .filter(|it| !it.is_nothing())
                        .into_iter()
                        .flat_map(|it| [separator.clone(), it]),
                );
            }
            named[at].1 = run.concatenated(pieces.get(1..).unwrap_or_default(), site);
        }
        for name in self.created.iter().chain(&self.updated) {
            named.retain(|it| it.0 != *name);
            named.push((name.clone(), run.computed_named(&[], name, Default::default())));
        }
        named
    }
}
