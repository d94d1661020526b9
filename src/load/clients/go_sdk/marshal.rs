//! Go's structs as items, and items as structs.

use std::rc::Rc;

use super::success;
use crate::interpret::{
    Arguments, Interpreter, Kind, Meaning, Property, Renaming, Selector, Value,
};
use crate::load::clients::encoding::{encoded, encoded_as_is, set};
use crate::source::Text;

/// The keys of the struct tags that name an attribute. The first that a field has counts.
#[derive(Clone, Copy)]
pub struct Tags(pub &'static [&'static str]);

struct Attribute {
    field: Property,
    name: Text,
    is_named: bool,
    options: Text,
}

impl Tags {
    pub const OWN: Self = Self(&["dynamodbav"]);
    pub const OWN_OR_JSON: Self = Self(&["dynamodbav", "json"]);

    /// `None` for a struct that encodes itself.
    fn attributes(
        self,
        run: &mut Interpreter<'_>,
        class: &Value,
        verb: &str,
    ) -> Option<Vec<Attribute>> {
        let hooks = ["DynamoDBAttributeValue", "Dynamo", "DynamoItem"];
        if run.is_abstract(class)
            || hooks.iter().any(|it| run.has_method(class, &format!("{verb}{it}")))
        {
            return None;
        }
        let attribute = |field: Property| {
            let tag = self.0.iter().find_map(|it| field.tag(it)).unwrap_or_default();
            let (name, options) = tag.split_once(',').unwrap_or((tag, ""));
            let (is_named, options) = (!name.is_empty(), options.into());
            let name: Text = if is_named { name.into() } else { field.name.clone() };
            (name != "-" && field.name.starts_with(char::is_uppercase)).then_some(Attribute {
                field,
                name,
                is_named,
                options,
            })
        };
        Some(run.properties(class)?.into_iter().filter_map(attribute).collect())
    }

    /// The item that a struct or a map is stored as.
    pub fn item(self, run: &mut Interpreter<'_>, value: &Value) -> Value {
        run.distribute(value, &mut |run, value| {
            let attributes =
                run.declared_class(value).and_then(|it| self.attributes(run, &it, "Marshal"));
            let source = run.source_of(value);
            match attributes {
                Some(attributes) => of_struct(run, value, source, &attributes),
                None if run.is_map(value) => of_map(run, value),
                None => run.computed(std::slice::from_ref(value)),
            }
        })
    }

    /// Fills in a struct from an item, or a list of structs from a list of items.
    pub fn decode(self, run: &mut Interpreter<'_>, source: &Value, target: &Value, is_list: bool) {
        run.distribute(target, &mut |run, target| {
            let class =
                if is_list { run.element_class(target) } else { run.declared_class(target) };
            let attributes = class.as_ref().and_then(|it| self.attributes(run, it, "Unmarshal"));
            let decoded = match class.zip(attributes) {
                Some((class, attributes)) => {
                    // A field's own name matches an attribute's in any case.
                    let renaming = |it: Attribute| Renaming {
                        field: it.field.name,
                        name: it.name,
                        is_exact: it.is_named,
                    };
                    let renaming: Rc<[_]> = attributes.into_iter().map(renaming).collect();
                    run.decoded(source, &class, &renaming, is_list)
                }
                None => {
                    run.escape(source);
                    run.computed(std::slice::from_ref(source))
                }
            };
            run.fill(target, &decoded);
            Value::Undefined
        });
    }
}

fn of_struct(
    run: &mut Interpreter<'_>,
    value: &Value,
    source: Option<Value>,
    attributes: &[Attribute],
) -> Value {
    let item = run.merged(source.as_slice());
    for Attribute { field, name, options, .. } in attributes {
        // Whatever was read, the struct gives it each of these.
        if let Some(source) =
            source.as_ref().filter(|_| !options.contains("omitempty") && !run.may_have(&item, name))
        {
            let unchanged = run.part(source, Selector::Member(name.clone()));
            set(run, &item, name, unchanged);
        }
        let own = match source {
            Some(_) => run.stored_field(value, &field.name),
            None => run.member(value, &field.name),
        };
        let is_moment =
            own.as_hole().is_some_and(|it| matches!(it.facts.meaning, Meaning::Instant { .. }));
        let kind = match options.trim_end_matches("omitempty").trim_end_matches(',') {
            "" if is_moment && field.class_name.as_deref() == Some("Time") => Kind::Text,
            "" | "hash" | "range" => field.kind,
            _ => Kind::Any,
        };
        let is_left_out = match source {
            Some(_) => !run.is_present(&own),
            None if !options.contains("omitempty")
                || own.site().is_some() && own.as_str() != Some("") =>
            {
                false.into()
            }
            None if own.is_nothing() || own.as_str() == Some("") => true.into(),
            None if matches!(own, Value::Number(_) | Value::Bool(_)) => !run.truth(&own),
            None => run.undecided(&[]),
        };
        run.when(!is_left_out, |run| {
            let typed = encoded(run, &own, kind);
            run.store(&item, &Value::text(name.clone()), typed, own.site().unwrap_or_default());
        });
    }
    item
}

fn of_map(run: &mut Interpreter<'_>, map: &Value) -> Value {
    let item = run.map([]);
    for (key, entry) in run.pairs(map) {
        run.when(entry.when, |run| {
            let typed = encoded_as_is(run, &entry.value);
            match key.as_str() {
                Some(name) => set(run, &item, name, typed),
                None => run.store(&item, &key, typed, Default::default()),
            }
        });
    }
    item
}

/// A function of `attributevalue` or `dynamodbattribute`.
pub(super) fn call(
    run: &mut Interpreter<'_>,
    tags: Tags,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let first = arguments.nth(0);
    match name {
        "MarshalMap" => {
            let item = tags.item(run, &first);
            Some(success(run, item))
        }
        "Marshal" => {
            let value = encoded_as_is(run, &first);
            Some(success(run, value))
        }
        "UnmarshalMap" | "UnmarshalListOfMaps" => {
            tags.decode(run, &first, &arguments.nth(1), name != "UnmarshalMap");
            Some(Value::Null)
        }
        _ => None,
    }
}
