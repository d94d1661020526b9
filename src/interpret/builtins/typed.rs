//! The operations that the front ends of Go and Java lower to, and what their libraries share.

use super::lists::{self, View};
use super::{texts, time};
use crate::interpret::heap::Object;
use crate::interpret::typed::{CONSTANT_NAME, DECODED};
use crate::interpret::{
    Arguments, Element, Facts, Interpreter, Kind, Library, Meaning, Native, Site, Value,
};
use crate::source::Text;
use crate::syntax::Lookup;

const LOG_VERBS: [&str; 9] =
    ["print", "debug", "info", "warn", "error", "trace", "log", "severe", "msg"];

pub(super) struct Operations;

/// A text that is built by adding to it. It is the entry `text` of a map.
#[derive(Clone)]
pub(super) struct TextBuilder(Value);

impl Library for Operations {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let name = name.strip_prefix('(')?.strip_suffix(')')?;
        let (first, second, site) = (arguments.nth(0), arguments.nth(1), arguments.site);
        Some(match name {
            "is null" => is_null(run, &first),
            "index" => indexed(run, &first, &second, site),
            "look up" => {
                let is_there = run.contains(&first, &second);
                let value = indexed(run, &first, &second, site);
                run.list([value, is_there.into()])
            }
            "checked" => {
                let parts = [!run.is_nothing(&first), run.undecided(std::slice::from_ref(&first))];
                let succeeds = run.all(parts);
                run.list([first, succeeds.into()])
            }
            // A library's struct may be held as a map with other names than its fields.
            "asserted" => run.distribute(&first, &mut |run, it| match run.is_map(it) {
                true => run.computed(std::slice::from_ref(it)),
                false => it.clone(),
            }),
            "copy" => run.distribute(&first, &mut |run, it| match run
                .heap
                .object(it)
                .filter(|it| it.is_data())
                .cloned()
            {
                Some(object) => Value::Object(run.heap.add(Object { born: run.path, ..object })),
                None => it.clone(),
            }),
            "first" => run.element_at(&first, 0),
            "slice" => run.distribute(&first, &mut |run, whole| match whole {
                _ if let Some(day) = time::as_day(run, whole, [&second, &arguments.nth(2)]) => day,
                _ if is_text(whole) => {
                    texts::sliced(run, whole, [&second, &arguments.nth(2)], site)
                }
                _ => run.slice(whole, &second, &arguments.nth(2)),
            }),
            "sized" => {
                if let (Value::Object(id), true) = (&first, run.is_list(&first)) {
                    run.heap.edit(*id).is_exposed = true;
                }
                first
            }
            "extend" => run.distribute(&first, &mut |run, list| {
                let (list, more) = (
                    if run.is_list(list) { list.clone() } else { lists::copy(run, list) },
                    run.elements(&second),
                );
                lists::extend(run, &list, more);
                list
            }),
            "values" | "pairs" => {
                run.distribute(&first, &mut |run, it| ranged(run, it, name == "pairs"))
            }
            "write" => {
                run.fill(&first, &second);
                second
            }
            "written" => run.distribute(&first, &mut written),
            "hand on" => {
                run.escape(&first);
                Value::Undefined
            }
            "constant" => {
                run.store(&first, &Value::text(CONSTANT_NAME), second, site);
                first
            }
            "case" => run.distribute(&first, &mut |run, subject| match run
                .stored_field(subject, &CONSTANT_NAME)
            {
                // A name that means nothing here is a constant of the subject's enum.
                Value::Absent if second.as_key().is_none() => {
                    run.undecided(std::slice::from_ref(subject)).into()
                }
                Value::Absent => run.equals(subject, &second, false).into(),
                own => run.equals(&own, &arguments.nth(2), false).into(),
            }),
            "instance of" => {
                run.distribute(&first, &mut |run, value| match run.is_instance(value, &second) {
                    _ if value.is_nothing() => Value::Bool(false),
                    Some(known) => Value::Bool(known),
                    None => run.undecided(std::slice::from_ref(value)).into(),
                })
            }
            "whole" => super::rounded(run, &first, f64::trunc, Kind::Number),
            "float" if first.as_number().is_some() => {
                super::rounded(run, &first, |it| it, Kind::Float)
            }
            "float" => first,
            "referent"
                if run.is_class(&first)
                    || first
                        .as_hole()
                        .is_some_and(|it| it.qualified().is_some_and(|it| !it.ends_with(')'))) =>
            {
                Value::native(Referent(first))
            }
            "referent" => first,
            _ => return None,
        })
    }
}

pub(super) fn is_text(value: &Value) -> bool {
    matches!(value, Value::Text(..) | Value::Template(_))
        || value.as_hole().is_some_and(|it| it.facts.kind == Kind::Text || it.is_setting())
}

/// A Go slice that was never made is held as an empty list.
fn is_null(run: &mut Interpreter<'_>, value: &Value) -> Value {
    let holds = run.condition(value, &mut |run, it| match run.is_go() && run.is_list(it) {
        true => {
            let parts = [!run.has_contents(it), run.undecided(&[])];
            run.all(parts)
        }
        false => run.is_nothing(it),
    });
    holds.into()
}

/// A missing key gives a zero value, of a type that is not known here.
fn indexed(run: &mut Interpreter<'_>, holder: &Value, key: &Value, site: Site) -> Value {
    if matches!(holder, Value::Function(_)) || run.is_class(key) {
        return holder.clone();
    }
    let found = run.access(holder, key, Lookup::Optional, site);
    found.map_leaves(&mut |it| {
        if matches!(it, Value::Undefined) { run.unknown() } else { it.clone() }
    })
}

/// What `range` goes through: each value, or each key or position with its value.
fn ranged(run: &mut Interpreter<'_>, items: &Value, wants_pairs: bool) -> Value {
    let mut elements = match items {
        _ if run.is_map(items) => {
            return lists::view(run, items, if wants_pairs { View::Pairs } else { View::Values });
        }
        Value::Function(_) => {
            let value = run
                .call_unread(&Value::Undefined, &Arguments::new([items.clone()], Site::default()));
            return if wants_pairs { run.computed(&[value]) } else { value };
        }
        _ if !wants_pairs => return items.clone(),
        _ if run.is_list(items) => lists::numbered(run, items, 0.0),
        _ => (run.elements(items).into_iter())
            .map(|it| {
                let key = run.unknown();
                Element { value: run.list([it.value.clone(), key]), ..it }
            })
            .collect(),
    };
    for pair in &mut elements {
        let swapped = [1, 0].map(|at| run.element_at(&pair.value, at));
        pair.value = run.list(swapped);
    }
    run.list_of(elements)
}

/// A variable after a call that was given its address.
fn written(run: &mut Interpreter<'_>, old: &Value) -> Value {
    match old {
        _ if run.is_list(old) => run
            .stored_field(old, &DECODED)
            .map_leaves(&mut |it| if it.is_nothing() { old } else { it }.clone()),
        Value::Null | Value::Undefined | Value::Bool(_) | Value::Number(_) => run.unknown(),
        Value::Text(text, _) if text.is_empty() => run.unknown(),
        _ => old.clone(),
    }
}

/// The class in `Class::method`. A method that is not static takes its receiver first.
struct Referent(Value);

impl Native for Referent {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (name, class) = (method?, &self.0);
        let own = run.class_id(class).and_then(|it| run.class_object(it));
        let is_static = match class.as_hole().and_then(|it| it.qualified()) {
            Some(outside) => {
                let qualified = format!("{outside}.{name}");
                if let Some(known) =
                    run.libraries().find_map(|it| it.call(run, &qualified, arguments))
                {
                    return Some(known);
                }
                arguments.values().next().is_none()
            }
            None => {
                ["cast", "isInstance", "valueOf"].contains(&name)
                    || own.is_some_and(|it| {
                        it.syntax.methods.iter().any(|it| it.name == name && it.receiver.is_none())
                    })
            }
        };
        Some(match is_static {
            true => run.call_named(class, name, arguments),
            false => run.call_named(&arguments.nth(0), name, &arguments.skipping(1)),
        })
    }
}

/// What a call gives that only writes to a log. `owner` is the receiver's name, or the package's.
pub(super) fn logged(run: &mut Interpreter<'_>, owner: &str, method: &str) -> Option<Value> {
    let owner = owner.to_ascii_lowercase();
    let is_log = owner.contains("logger")
        || owner.contains("logrus")
        || owner.contains("logging")
        || owner.starts_with("system.")
        || owner
            .split(['.', '/', '('])
            .any(|it| matches!(it, "log" | "slog" | "zap" | "zerolog" | "klog" | "glog"));
    let method = is_log.then(|| method.to_ascii_lowercase())?;
    if run.is_go() && (method.starts_with("fatal") || method.starts_with("panic")) {
        run.throw();
    } else if !method.starts_with("with")
        && !LOG_VERBS.iter().any(|it| method.starts_with(it))
        && !["str", "err", "int", "any"].contains(&method.as_str())
    {
        return None;
    }
    Some(run.computed_named(&[], "log", Facts::default()))
}

/// Fills in `%s`, `%d` and `%v`, perhaps padded with zeros. What any other verb gives is unknown.
pub(super) fn formatted(run: &mut Interpreter<'_>, arguments: &Arguments) -> Value {
    let (template, site) = (arguments.nth(0), arguments.site);
    let unknown = |run: &mut Interpreter<'_>| {
        run.computed_as(&arguments.values().cloned().collect::<Vec<_>>(), Facts::of(Kind::Text))
    };
    let template = run.spread_out(&template);
    run.distribute(&template, &mut |run, template| {
        let Some(mut rest) = template.as_str().filter(|it| run.spend(it.len() / 16)) else {
            return unknown(run);
        };
        let (mut parts, mut position) = (Vec::new(), 0);
        while let Some((before, after)) = rest.split_once('%') {
            let end = after.find(|it: char| it.is_ascii_alphabetic() || it == '%');
            let Some((flags, verb)) =
                end.map(|it| after.split_at(it)).filter(|it| !it.0.contains(['[', '$', '*', '<']))
            else {
                return unknown(run);
            };
            position += usize::from(!verb.starts_with(['%', 'n']));
            let value = arguments.nth(position);
            let width = flags.strip_prefix('0').and_then(|it| it.parse().ok());
            let spelt = match (&verb[..1], width) {
                ("%", _) => Value::text("%"),
                ("n", _) => Value::text("\n"),
                ("s" | "d" | "v", _) if flags.is_empty() && !value.is_nothing() => value,
                ("d", Some(width)) => texts::zero_padded(run, &value, width, site),
                _ => run.computed_as(&[value], Facts::of(Kind::Text)),
            };
            parts.extend([Value::text(before), spelt]);
            rest = &verb[1..];
        }
        parts.push(Value::text(rest));
        run.concatenated(&parts, template.site().unwrap_or(site))
    })
}

/// A moment that lies some seconds after another.
pub(super) fn later(run: &mut Interpreter<'_>, moment: Meaning, seconds: Option<f64>) -> Value {
    let moved = |offset: Option<f64>| offset.zip(seconds).map(|(it, by)| it + by);
    let meaning = match moment {
        Meaning::Day { offset } => Meaning::Day { offset: moved(offset) },
        Meaning::Instant { offset } | Meaning::Clock { offset, .. } => {
            Meaning::Instant { offset: moved(offset) }
        }
        _ => return run.unknown(),
    };
    time::time(run, Kind::Any, meaning)
}

/// A moment as a count. It is one even where the moment is not known.
pub(super) fn counted(run: &mut Interpreter<'_>, moment: &Value, ticks_per_second: f64) -> Value {
    match time::meaning(moment) {
        Meaning::Instant { offset } => time::clock(run, Kind::Number, ticks_per_second, offset),
        _ => {
            let meaning = Meaning::Clock { ticks_per_second, offset: None };
            run.derived(
                moment,
                &ticks_per_second.to_string(),
                Facts::meaning(Kind::Number, meaning),
            )
        }
    }
}

impl TextBuilder {
    pub fn starting(run: &mut Interpreter<'_>, text: Value) -> Value {
        Value::native(Self(run.map([("text", text)])))
    }

    pub fn add(&self, run: &mut Interpreter<'_>, more: Value, site: Site) {
        let old = run.member(&self.0, "text");
        let text = run.concatenated(&[old, more], site);
        run.store(&self.0, &Value::text("text"), text, site);
    }
}

impl Native for TextBuilder {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let text = run.member(&self.0, "text");
        match (method?, &arguments.positional[..]) {
            ("append" | "WriteString", [more]) => self.add(run, more.clone(), arguments.site),
            ("toString" | "String", []) => return Some(text),
            ("length" | "Len", []) => return Some(run.length(&text)),
            ("isEmpty", []) => return Some((!run.truth(&text)).into()),
            ("Grow", _) => {}
            ("substring" | "charAt" | "indexOf" | "lastIndexOf", _) => {
                return Some(run.computed(&[text]));
            }
            _ => self.escape(run),
        }
        Some(Value::native(self.clone()))
    }

    fn escape(&self, run: &mut Interpreter<'_>) {
        let text = run.member(&self.0, "text");
        let unknown = run.computed_as(&[text], Facts::of(Kind::Text));
        run.store(&self.0, &Value::text("text"), unknown, Site::default());
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("holder".into(), self.0.clone())]
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_native::<Self>().is_some_and(|it| it.0.is_same(&self.0))
    }
}

/// What parsing an input into an object of a class gives.
pub(super) fn parsed_as(run: &mut Interpreter<'_>, text: &Value, class: Option<&Value>) -> Value {
    let (parsed, interface) = (super::parsed(run, text), class.and_then(|it| run.class_id(it)));
    parsed.map_leaves(&mut |it| match it.as_hole() {
        Some(hole) => crate::interpret::Hole { interface, ..(**hole).clone() }.into(),
        None => run.unknown(),
    })
}
