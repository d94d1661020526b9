//! The methods of texts, lists, dictionaries and promises.

use super::Machine;
use super::heap::{Kind, Object};
use super::value::{Arguments, Hole, Site, Value};
use crate::model::AttributeKind;

const LOG_LEVELS: [&str; 8] =
    ["log", "debug", "info", "warn", "warning", "error", "exception", "trace"];
/// Methods that give back their object, for all that matters here.
const IDENTITIES: [&str; 20] = [
    "promise",
    "bind",
    "toString",
    "valueOf",
    "trim",
    "flat",
    "reverse",
    "toISOString",
    "isoformat",
    "getTime",
    "timestamp",
    "utc",
    "astimezone",
    "unix",
    "model_dump",
    "dict",
    "to_dict",
    "toJSON",
    "encode",
    "decode",
];

impl Machine<'_> {
    pub fn call_method(
        &mut self,
        receiver: &Value,
        method: &Value,
        arguments: &Arguments,
        site: Site,
    ) -> Value {
        let name = method.literal().map_or("", |it| it);
        self.distribute(receiver, &mut |this, receiver| {
            let is_own = |id| {
                matches!(this.heap.get(id).kind, Kind::Module { .. })
                    || name.is_empty()
                    || this.own_or_inherited(id, name).is_some()
            };
            let built_in = match receiver {
                Value::Object(id) if is_own(*id) => None,
                Value::Client(client) => {
                    Some(this.call_client(client, Some(name), arguments, site))
                }
                Value::Function(closure) if name == "call" => Some(this.invoke(
                    closure,
                    &Arguments::of(arguments.positional.iter().skip(1).cloned()),
                    Some(site),
                )),
                Value::Unknown(hole)
                    if let Some(answer) = this.call_by_shape(hole, method, arguments, site) =>
                {
                    Some(answer)
                }
                _ => this.built_in(receiver, name, arguments, site),
            };
            built_in.unwrap_or_else(|| match receiver {
                // What an item is asked to do is not one of its attributes.
                Value::Unknown(hole) if hole.library.is_none() => {
                    this.note_escape(hole);
                    match this.opaque_call(receiver, arguments) {
                        Value::Unknown(result)
                            if arguments.positional.iter().all(|it| it.literal().is_some()) =>
                        {
                            Hole { name: hole.name.clone(), ..Hole::clone(&result) }.into()
                        }
                        result => result,
                    }
                }
                _ => {
                    let callee = this.access(receiver, method, site, false);
                    if !matches!(callee, Value::Function(_) | Value::Object(_))
                        && this
                            .heap
                            .object(receiver)
                            .is_some_and(|it| matches!(it.kind, Kind::Plain | Kind::List))
                    {
                        this.contents([receiver])
                            .iter()
                            .flat_map(Value::holes)
                            .for_each(|hole| this.note_escape(hole));
                    }
                    this.call(&callee, arguments, site)
                }
            })
        })
    }

    fn built_in(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
        site: Site,
    ) -> Option<Value> {
        let (first, hole) = (arguments.nth(0), receiver.hole());
        let is_logger = hole.is_some_and(|it| {
            it.name == "console"
                || it.name.to_lowercase().contains("log")
                || it.library.as_ref().is_some_and(|it| it.to_lowercase().contains("log"))
        });
        // A module's functions are not methods, though they may have the same names.
        let is_module = hole
            .and_then(|it| it.library.as_ref())
            .is_some_and(|path| !path.contains('(') && !path.ends_with("environ"));
        Some(match name {
            _ if is_logger && LOG_LEVELS.contains(&name) => Value::Null,
            _ if is_module => return None,
            "then" if matches!(first, Value::Function(_)) => {
                self.call(&first, &Arguments::of([receiver.clone()]), site)
            }
            "then" | "catch" | "finally" => {
                self.release(arguments.values());
                receiver.clone()
            }
            _ if IDENTITIES.contains(&name) => receiver.clone(),
            _ => {
                return self
                    .of_time(receiver, name, arguments)
                    .or_else(|| self.of_text(receiver, name, arguments, site))
                    .or_else(|| self.of_map(receiver, name, arguments, site))
                    .or_else(|| self.of_list(receiver, name, arguments, site));
            }
        })
    }

    fn of_time(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
        let time = receiver.hole().filter(|it| it.kind == Some(AttributeKind::Timestamp))?;
        let [first, second] =
            [0, 1].map(|at| arguments.nth(at).literal().cloned().unwrap_or_default());
        let is_day = match name {
            "date" | "toDateString" => true,
            "split" => first == "T",
            "slice" | "substring" | "substr" => first == "0" && second == "10",
            "strftime" | "format" => {
                !first.is_empty() && !first.contains(['H', 'T', 's', 'S', 'X'])
            }
            _ => return None,
        };
        let day = Hole { kind: Some(AttributeKind::Date), ..time.part("today") };
        Some(if is_day { day.into() } else { receiver.clone() })
    }

    fn of_text(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
        site: Site,
    ) -> Option<Value> {
        let text = receiver.literal().filter(|_| matches!(receiver, Value::Text(_)))?;
        Some(match name {
            "format" => self.format(text, arguments, site),
            "join" => self.join(&arguments.nth(0), receiver, site),
            "lower" | "toLowerCase" => Value::text(text.to_lowercase(), site),
            "upper" | "toUpperCase" => Value::text(text.to_uppercase(), site),
            "strip" if arguments.positional.is_empty() => Value::text(text.trim(), site),
            _ => self.opaque_call(receiver, arguments),
        })
    }

    /// Fills in `{}`, `{0}` and `{name}`.
    pub fn format(&mut self, mut template: &str, arguments: &Arguments, site: Site) -> Value {
        let (mut text, mut next) = (Value::text("", site), 0..);
        while let Some((before, (field, after))) = template
            .split_once('{')
            .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
            .filter(|_| self.spend(1))
        {
            let position = if field.is_empty() { next.next() } else { field.parse().ok() };
            let named =
                || arguments.named.iter().find(|(name, _)| name == field).map(|(_, value)| value);
            let value = position
                .and_then(|at| arguments.positional.get(at))
                .or_else(named)
                .cloned()
                .unwrap_or_else(|| self.worked_out_from(&arguments.positional));
            text = text.followed_by(&Value::text(before, site), site).followed_by(&value, site);
            template = after;
        }
        text.followed_by(&Value::text(template, site), site)
    }

    fn join(&mut self, items: &Value, separator: &Value, site: Site) -> Value {
        fn append(text: &Value, separator: &Value, next: &Value, site: Site) -> Value {
            match (text, next) {
                (_, Value::Absent) => text.clone(),
                (_, Value::Either(it)) => {
                    let [yes, no] = [true, false].map(|side| {
                        append(
                            &text.given(it.choice, side),
                            separator,
                            &it.sides[usize::from(!side)],
                            site,
                        )
                    });
                    Value::either(it.choice, yes, no)
                }
                (Value::Either(it), _) => Value::either(
                    it.choice,
                    append(&it.sides[0], separator, next, site),
                    append(&it.sides[1], separator, next, site),
                ),
                (Value::Absent, _) => next.clone(),
                _ => text.followed_by(separator, site).followed_by(next, site),
            }
        }
        let elements = self.elements(items);
        self.spend(elements.len() * 8);
        let joined =
            elements.iter().fold(Value::Absent, |text, next| append(&text, separator, next, site));
        self.or_else(&joined, &mut |_| Value::text("", site))
    }

    fn of_map(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
        site: Site,
    ) -> Option<Value> {
        let is_map =
            self.heap.object(receiver).map_or(receiver.hole().is_some(), |it| !it.is_list());
        let first = arguments.nth(0);
        Some(match name {
            _ if !is_map => return None,
            "get" | "pop" | "setdefault"
                if first.literal().is_some()
                    || (self.heap.object(receiver).is_some() && !first.is_nothing()) =>
            {
                let found = self.access(receiver, &first, site, false);
                let found = if arguments.positional.len() > 1 {
                    self.or_else(&found, &mut |_| arguments.nth(1))
                } else {
                    found
                };
                if name == "setdefault" || (name == "pop" && self.heap.object(receiver).is_some()) {
                    self.store(
                        receiver,
                        &first,
                        if name == "pop" { Value::Absent } else { found.clone() },
                    );
                }
                found
            }
            "remove" | "discard" | "clear" | "popitem"
                if let Value::Object(id) = receiver
                    && matches!(self.heap.get(*id).kind, Kind::Plain) =>
            {
                self.thin_out(*id);
                self.unknown()
            }
            "hasOwnProperty" => self.contains(receiver, &first),
            "update" if self.heap.object(receiver).is_some() => {
                let keywords = self.keywords(arguments);
                self.update(receiver, &[first, keywords]);
                Value::Null
            }
            "copy" if self.heap.object(receiver).is_some() => {
                let mut copy = Object::default();
                self.merge_into(&mut copy, receiver);
                Value::Object(self.heap.add(copy))
            }
            "keys" | "values" | "items" | "entries" if arguments.positional.is_empty() => {
                self.view(receiver, name)
            }
            _ => return None,
        })
    }

    fn of_list(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
        site: Site,
    ) -> Option<Value> {
        let (first, list) =
            (arguments.nth(0), if let Value::Object(id) = receiver { Some(*id) } else { None });
        if !list.map_or(receiver.hole().is_some(), |id| self.heap.get(id).is_list()) {
            return None;
        }
        let is_items = list.is_some() || receiver.hole().is_some_and(|it| it.role.is_some());
        let results = self.list([]);
        let each = |this: &mut Self, keep: &dyn Fn(&mut Self, Value) -> Vec<Value>| {
            this.for_each(receiver, &mut |this, element| {
                let position = this.unknown();
                let result = this.call(&first, &Arguments::of([element, position]), site);
                keep(this, result)
                    .into_iter()
                    .for_each(|it| this.store(&results, &Value::Absent, it));
            });
        };
        Some(match name {
            "push" | "append" | "add" | "unshift" | "extend" if let Some(id) = list => {
                let added = if name == "extend" {
                    self.elements(&first)
                } else {
                    arguments.positional.clone()
                };
                added.into_iter().for_each(|it| self.heap.edit(id).push(it));
                Value::Null
            }
            "map" | "forEach" | "some" | "every" | "findIndex" if !first.is_nothing() => {
                each(self, &|_, result| vec![result]);
                if name == "map" { results } else { self.unknown() }
            }
            "flatMap" => {
                each(self, &|this, result| this.elements(&result));
                results
            }
            "reduce" => {
                let total = self.object([("total", arguments.nth(1))]);
                self.for_each(receiver, &mut |this, element| {
                    let so_far =
                        Arguments::of([this.member(&total, "total"), element, this.unknown()]);
                    let next = this.call(&first, &so_far, site);
                    this.store(&total, &Value::text("total", site), next);
                });
                self.member(&total, "total")
            }
            "filter" | "find" if matches!(first, Value::Function(_) | Value::Unknown(_)) => {
                each(self, &|_, _| Vec::new());
                let kept: Vec<_> = self
                    .elements(receiver)
                    .into_iter()
                    .map(|it| Value::either(self.new_choice(), it, Value::Absent))
                    .collect();
                if name == "find" { self.any_of(kept) } else { self.list(kept) }
            }
            "sort" if is_items => {
                let elements = self.elements(receiver);
                let element = self.any_of(elements);
                self.call(&first, &Arguments::of([element.clone(), element]), site);
                receiver.clone()
            }
            "slice" | "splice" | "copy" if let Some(id) = list => {
                let copy = self.heap.add(self.heap.get(id).clone());
                if !arguments.positional.is_empty() {
                    self.thin_out(copy);
                }
                if name == "splice" {
                    self.thin_out(id);
                }
                Value::Object(copy)
            }
            "slice" | "splice" | "copy" if is_items => receiver.clone(),
            "remove" | "discard" | "delete" | "clear" if let Some(id) = list => {
                self.thin_out(id);
                self.unknown()
            }
            "concat" if is_items => {
                let all: Vec<_> = std::iter::once(receiver)
                    .chain(&arguments.positional)
                    .flat_map(|it| self.elements(it))
                    .collect();
                self.list(all)
            }
            "pop" | "shift" | "at" if is_items => {
                let elements = self.elements(receiver);
                list.filter(|_| name != "at").into_iter().for_each(|id| self.thin_out(id));
                self.any_of(elements)
            }
            "join" if list.is_some() => self.join(
                receiver,
                &if first.is_nothing() { Value::text(",", site) } else { first },
                site,
            ),
            _ => return None,
        })
    }
}
