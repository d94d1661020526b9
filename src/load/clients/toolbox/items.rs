//! What an entity of DynamoDB-Toolbox makes of the objects that it is given.

use super::super::mapping::{self, Changes, entries};
use super::schema::{Attribute, Entity, Table};
use crate::interpret::{Interpreter, Native, Site, Value};
use crate::source::Text;

/// A change other than a plain value, as `$add(1)` gives.
pub(super) struct Operation(pub &'static str, pub Value);

impl Native for Operation {
    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("value".into(), self.1.clone())]
    }
}

impl Entity {
    /// An item under the entity's own names, with the defaults that `default_of` gives. Of an item
    /// that is not known, only a key takes a default, and only one that is worked out.
    fn completed(
        &self,
        run: &mut Interpreter<'_>,
        given: &Value,
        default_of: fn(&Attribute) -> &Value,
        site: Site,
    ) -> Value {
        let item = run.merged(std::slice::from_ref(given));
        let is_function = |it: &Attribute| matches!(default_of(it), Value::Function(_));
        // A key is made of other attributes, and a function may use any plain default.
        let mut ordered: Vec<_> = self.attributes.iter().collect();
        ordered.sort_by_key(|it| {
            (!it.parts.is_empty(), is_function(it), it.stored != it.name || it.is_key)
        });
        for it in ordered {
            if it.stored != it.name
                && !run.may_have(given, &it.name)
                && run.may_have(given, &it.stored)
            {
                let value = run.member(given, &it.stored);
                run.annotate(&item, &it.name, value);
            }
            let value = run.member(&item, &it.name);
            let is_unsaid = it.is_key
                && !run.may_have(&item, &it.name)
                && (is_function(it) || !it.parts.is_empty());
            if !matches!(value, Value::Undefined) && !is_unsaid {
                continue;
            }
            let value = match it.parts.is_empty() {
                true => mapping::evaluated(run, default_of(it), std::slice::from_ref(&item), site),
                false => self.composite(run, it, &item, site),
            };
            if !value.is_nothing() {
                run.annotate(&item, &it.name, value);
            }
        }
        item
    }

    fn composite(
        &self,
        run: &mut Interpreter<'_>,
        whole: &Attribute,
        item: &Value,
        site: Site,
    ) -> Value {
        let mut pieces = Vec::new();
        for part in
            whole.parts.iter().filter_map(|name| self.attributes.iter().find(|it| it.name == *name))
        {
            let value = run.member(item, &part.name);
            if value.is_nothing() {
                return Value::Undefined;
            }
            pieces.extend([
                mapping::or(whole.delimiter.clone(), Value::text("#")),
                part.stored_value(run, &value, site),
            ]);
        }
        run.concatenated(pieces.get(1..).unwrap_or_default(), site)
    }

    fn key_in(
        &self,
        run: &mut Interpreter<'_>,
        item: &Value,
        table: &Table,
        site: Site,
    ) -> Vec<(Text, Value)> {
        let computed = mapping::evaluated(run, &self.compute_key, std::slice::from_ref(item), site);
        let attribute = |name: Text| {
            let value = match self.attributes.iter().find(|it| it.stored == name) {
                Some(it) if computed.is_nothing() => {
                    let value = run.member(item, &it.name);
                    it.stored_value(run, &value, site)
                }
                _ => run.member(&computed, &name),
            };
            (name, mapping::required(run, &value))
        };
        table.key.0.iter().filter_map(|it| it[0].as_key()).map(attribute).collect()
    }

    pub fn key(
        &self,
        run: &mut Interpreter<'_>,
        given: &Value,
        table: &Table,
        site: Site,
    ) -> Value {
        let item = self.completed(
            run,
            given,
            |it| if it.is_key { &it.on_put } else { &Value::Undefined },
            site,
        );
        let named = self.key_in(run, &item, table, site);
        mapping::item(run, &named, named.len() < table.key.0.len().max(1))
    }

    pub fn item(
        &self,
        run: &mut Interpreter<'_>,
        given: &Value,
        table: &Table,
        site: Site,
    ) -> Value {
        let (item, mut named) = (self.completed(run, given, |it| &it.on_put, site), Vec::new());
        for it in self.attributes.iter().filter(|it| it.is_saved) {
            let value = run.member(&item, &it.name);
            named.push((it.stored.clone(), it.stored_value(run, &value, site)));
        }
        named.extend(self.key_in(run, &item, table, site));
        for name in self.created.iter().chain(&self.modified) {
            named.push((name.clone(), mapping::now(run, None, Some(0.0))));
        }
        named.extend(table.entity_field.clone().map(|it| (it, self.name.clone())));
        mapping::item(run, &named, self.is_open || table.key.0.is_empty())
    }

    /// Version 0 `keeps_defaults`: it writes them where an item has no value yet.
    pub fn update(
        &self,
        run: &mut Interpreter<'_>,
        given: &Value,
        table: &Table,
        keeps_defaults: bool,
        site: Site,
    ) -> Value {
        let item = self.completed(
            run,
            given,
            |it| if it.is_key { &it.on_put } else { &it.on_update },
            site,
        );
        let mut changes = Changes::default();
        let stamps = [
            (&self.created, Changes::SET_ONCE),
            (&self.modified, Changes::SET),
            (&table.entity_field, Changes::SET_ONCE),
        ];
        for (name, action) in
            stamps.into_iter().filter_map(|(name, action)| Some((name.clone()?, action)))
        {
            changes.push(action, Value::text(name), &run.unknown(), site);
        }
        for it in self.attributes.iter().filter(|it| it.is_saved && !table.key.has(&it.stored)) {
            let name = Value::text(it.stored.clone());
            if run.may_have(&item, &it.name) {
                let value = run.member(&item, &it.name);
                if let Some((action, value)) = change(run, &value) {
                    let value = if action == Changes::SET {
                        it.stored_value(run, &value, site)
                    } else {
                        value
                    };
                    changes.push(action, name, &mapping::required(run, &value), site);
                }
            } else if keeps_defaults && !it.on_put.is_nothing() {
                changes.push(Changes::SET_ONCE, name, &run.unknown(), site);
            }
        }
        let removed = mapping::written_member(run, given, "$remove").unwrap_or_default();
        for name in mapping::one_or_many(run, &removed) {
            changes.push(Changes::REMOVE, self.stored_name(&name), &name, site);
        }
        if self.is_open || mapping::is_open(run, given) {
            changes.push_unknown(run, given, site);
        }
        changes.expression(run, site)
    }
}

/// What an update does with a value. Version 0 writes an operation as `{ $add: 1 }`.
fn change(run: &mut Interpreter<'_>, value: &Value) -> Option<(&'static str, Value)> {
    if let Some(Operation(action, operand)) = value.as_native() {
        return Some((action, operand.clone()));
    }
    let named = if run.is_map(value) { entries(run, value) } else { Vec::new() };
    match named.into_iter().find(|it| it.0.starts_with('$')) {
        Some((name, operand)) => {
            Some(match Operation::action(&name).filter(|_| name != "$set" && name != "$remove") {
                Some(action) => (action, operand),
                None => (Changes::SET_ONCE, run.computed(&[operand])),
            })
        }
        None if matches!(value, Value::Undefined) => None,
        None => {
            Some((if value.is_nothing() { Changes::REMOVE } else { Changes::SET }, value.clone()))
        }
    }
}

impl Operation {
    pub fn action(name: &str) -> Option<&'static str> {
        Some(match name {
            "$add" => Changes::ADD,
            "$delete" => Changes::DELETE,
            "$append" | "$prepend" => Changes::APPEND,
            "$remove" => Changes::REMOVE,
            "$set" => Changes::SET,
            "$get" | "$sum" | "$subtract" => Changes::SET_ONCE,
            _ => return None,
        })
    }
}

impl Attribute {
    pub fn stored_value(&self, run: &mut Interpreter<'_>, value: &Value, site: Site) -> Value {
        run.distribute(value, &mut |run, value| {
            let value = match &self.transform {
                _ if value.is_nothing() => return Value::Undefined,
                it if it.is_nothing() => value.clone(),
                _ => mapping::encoded(run, value),
            };
            let [prefix, suffix] = self.affixes.clone();
            mapping::joined_parts(run, [prefix, value, suffix], site)
        })
    }
}
