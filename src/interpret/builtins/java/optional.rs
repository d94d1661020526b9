//! Java's `Optional`.

use crate::interpret::{Arguments, Interpreter, Native, Value};
use crate::source::Text;

/// What it holds, which is null if it is empty.
pub(super) struct Optional(pub Value);

impl Optional {
    pub fn or_else(
        &self,
        run: &mut Interpreter<'_>,
        other: &mut dyn FnMut(&mut Interpreter<'_>) -> Value,
    ) -> Value {
        if self.0.as_hole().is_some_and(|it| it.is_setting()) {
            return run.or_default(&self.0, other);
        }
        self.either(run, &mut |_, it| it, other)
    }

    fn either(
        &self,
        run: &mut Interpreter<'_>,
        present: &mut dyn FnMut(&mut Interpreter<'_>, Value) -> Value,
        empty: &mut dyn FnMut(&mut Interpreter<'_>) -> Value,
    ) -> Value {
        let is_empty = run.is_nothing(&self.0);
        run.branch(is_empty, |run, holds| match holds {
            true => empty(run),
            false => {
                let value = run.narrowed(self.0.clone());
                present(run, value)
            }
        })
    }
}

/// What some optionals hold. An unknown one stands for what it holds.
fn contents(optional: &Value) -> Value {
    optional.map_leaves(&mut |it| it.as_native::<Optional>().map_or(it, |it| &it.0).clone())
}

impl Native for Optional {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (name, first, site) = (method?, arguments.nth(0), arguments.site);
        let mut apply =
            |run: &mut Interpreter<'_>, it: Value| run.call(&first, &Arguments::new([it], site));
        let supply =
            |run: &mut Interpreter<'_>, at| run.call(&arguments.nth(at), &Arguments::new([], site));
        let held = match name {
            "isPresent" | "isEmpty" => {
                return Some(run.is_nothing(&self.0).is(name == "isEmpty").into());
            }
            "get" | "orElseThrow" => {
                return Some(self.either(run, &mut |_, it| it, &mut |run| {
                    run.throw();
                    Value::Undefined
                }));
            }
            "join" => self.0.clone(),
            "orElse" => return Some(self.or_else(run, &mut |_| first.clone())),
            "orElseGet" => return Some(self.or_else(run, &mut |run| supply(run, 0))),
            "stream" => {
                let when = !run.is_nothing(&self.0);
                let only = crate::interpret::Element {
                    when,
                    ..crate::interpret::Element::one(self.0.clone())
                };
                return Some(super::streams::over(run.list_of(vec![only])));
            }
            "ifPresentOrElse" => self.either(run, &mut apply, &mut |run| supply(run, 1)),
            "map" | "ifPresent" => self.either(run, &mut apply, &mut |_| Value::Null),
            "flatMap" => contents(&self.either(run, &mut apply, &mut |_| Value::Null)),
            "or" => contents(&self.either(run, &mut |_, it| it, &mut |run| supply(run, 0))),
            "filter" => {
                let mut keep = |run: &mut Interpreter<'_>, it: Value| {
                    let verdict = apply(run, it.clone());
                    let passes = run.truth(&verdict);
                    let tested = run.simplified(passes);
                    run.note_tested(tested, crate::interpret::UseKind::Decides);
                    Value::either(passes, it, Value::Null)
                };
                self.either(run, &mut keep, &mut |_| Value::Null)
            }
            _ if name.starts_with("then") => return None,
            _ => {
                return Some(
                    run.call_unread(&self.0, &Arguments::new([self.0.clone(), first], site)),
                );
            }
        };
        Some(Value::native(Self(held)))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("value".into(), self.0.clone())]
    }
}
