//! Variables, and the modules that they come from. A module is run when a name of it is first used.

use rustc_hash::FxHashSet;

use super::heap::{Id, Kind, Object};
use super::value::{Hole, Value};
use super::{Frame, Machine, ROOT_STEPS};
use crate::load::code::languages::{Language, submodule};
use crate::source::Text;

/// How many modules a name is followed through.
const MAX_HOPS: usize = 12;
const MAX_OPEN_MODULES: usize = 96;

impl Machine<'_> {
    pub(super) fn variable(&mut self, name: &Text) -> Value {
        let holder = self.scopes().find_map(|id| self.heap.get(id).entries.get(name).cloned());
        let outermost = self.scopes().last().unwrap_or_default();
        match holder {
            Some(value) => self.needed(&value, 0),
            None if self.script().language == Language::Python
                && let Some(value) = self.exported(outermost, name, 0) =>
            {
                value
            }
            None => library(name),
        }
    }

    fn needed(&mut self, value: &Value, hops: usize) -> Value {
        match value {
            Value::Import(import) => {
                self.import_at(import.importer, &import.module, import.member.as_deref(), hops)
            }
            Value::Either(it)
                if value.alternatives().iter().any(|it| matches!(it, Value::Import(_))) =>
            {
                Value::either(
                    it.choice,
                    self.needed(&it.sides[0], hops),
                    self.needed(&it.sides[1], hops),
                )
            }
            other => other.clone(),
        }
    }

    pub(super) fn import(&mut self, importer: usize, module: &str, member: Option<&str>) -> Value {
        self.import_at(importer, module, member, 0)
    }

    fn import_at(
        &mut self,
        importer: usize,
        module: &str,
        member: Option<&str>,
        hops: usize,
    ) -> Value {
        let is_python = self.program.script(importer).language == Language::Python;
        let scope = self
            .program
            .resolve(importer, module)
            .filter(|_| hops < MAX_HOPS)
            .and_then(|script| self.load(script));
        if let Some(script) = member
            .filter(|_| is_python)
            .and_then(|it| self.program.resolve(importer, &submodule(module, it)))
            && scope.is_none_or(|id| {
                member.is_some_and(|name| {
                    !matches!(
                        self.heap.get(id).entries.get(name),
                        Some(Value::Function(_) | Value::Object(_))
                    )
                })
            })
        {
            return self.load(script).map_or_else(|| self.unknown(), Value::Object);
        }
        let whole =
            |this: &mut Self, scope| this.common_exports(scope).unwrap_or(Value::Object(scope));
        match (scope, member) {
            (Some(scope), None) => whole(self, scope),
            (Some(scope), Some(name)) => {
                self.exported(scope, name, hops + 1).unwrap_or_else(|| {
                    if name == "default" { whole(self, scope) } else { self.hole(name).into() }
                })
            }
            (None, None | Some("default")) => library(module),
            (None, Some(name)) => library(&format!("{module}.{name}")),
        }
    }

    /// The outermost scope of a script, which is run if it has not been.
    pub(super) fn load(&mut self, script: usize) -> Option<Id> {
        if let Some(scope) = self.modules.get(&script) {
            return Some(*scope);
        }
        if self.callers.len() >= MAX_OPEN_MODULES {
            return None;
        }
        let mut module = Object::of(Kind::Module { script, wholly_imported: Vec::new() });
        if self.program.script(script).language.is_javascript() {
            let exports = self.object([]);
            module.entries.extend([
                ("module".into(), self.object([("exports", exports.clone())])),
                ("exports".into(), exports),
            ]);
        }
        let (scope, body) = (self.heap.add(module), &self.program.script(script).lowered().body);
        self.modules.insert(script, scope);
        // Loading is not the work of whatever needed the module first, nor true only on its way.
        let outer = (self.steps, self.limit, self.root_limit, std::mem::take(&mut self.assumed));
        (self.limit, self.root_limit) = (self.steps + ROOT_STEPS, self.steps + ROOT_STEPS);
        self.within(Frame { script, scope, floor: scope, ..Frame::default() }, |this| {
            this.run(body)
        });
        if self.steps > self.limit && self.program.leads_to_requests(script) {
            self.outcome.cut_short.push(self.program.script(script).span.first_line());
        }
        let spent = self.steps - outer.0;
        (self.limit, self.root_limit, self.assumed) = (outer.1 + spent, outer.2 + spent, outer.3);
        Some(scope)
    }

    /// `module.exports`, if a script has put anything there.
    fn common_exports(&mut self, scope: Id) -> Option<Value> {
        let exports = self
            .heap
            .object(self.heap.get(scope).entries.get("module")?)?
            .entries
            .get("exports")?;
        let is_empty = self
            .heap
            .object(exports)
            .is_some_and(|it| matches!(it.kind, Kind::Plain) && it.entries.is_empty());
        (!is_empty).then(|| exports.clone())
    }

    pub(super) fn exported(&mut self, scope: Id, name: &str, hops: usize) -> Option<Value> {
        self.search_exports(scope, name, hops, &mut FxHashSet::default())
    }

    /// Modules may take over one another's names in a circle, so each is `searched` only once.
    fn search_exports(
        &mut self,
        scope: Id,
        name: &str,
        hops: usize,
        searched: &mut FxHashSet<Id>,
    ) -> Option<Value> {
        let common = self.common_exports(scope);
        let assigned = common.as_ref().and_then(|it| {
            if let Value::Object(id) = it { self.own_or_inherited(*id, name) } else { None }
        });
        if let Some(exports) = common.filter(|_| assigned.is_some()) {
            let is_itself = matches!(exports, Value::Object(id) if matches!(self.heap.get(id).kind, Kind::Module { .. }));
            return if is_itself {
                assigned.map(|it| self.needed(&it, hops + 1))
            } else {
                Some(self.member(&exports, name))
            };
        }
        if let Some(value) = self.heap.get(scope).entries.get(name).cloned() {
            return Some(self.needed(&value, hops + 1));
        }
        let Kind::Module { script, wholly_imported } = self.heap.get(scope).kind.clone() else {
            return None;
        };
        if wholly_imported.is_empty() || !searched.insert(scope) {
            return None;
        }
        let mut others: Vec<_> = wholly_imported
            .iter()
            .filter(|_| hops < MAX_HOPS)
            .filter_map(|it| self.program.resolve(script, it))
            .collect();
        // A file that only gathers many others need not run those that lack the name.
        others.retain(|it| {
            [name, "*"]
                .iter()
                .any(|word| crate::load::mentions(self.program.script(*it).text(), word))
        });
        others.into_iter().find_map(|other| {
            let scope = self.load(other).filter(|_| self.spend(1))?;
            self.search_exports(scope, name, hops + 1, searched)
        })
    }
}

/// A name from outside the project.
fn library(path: &str) -> Value {
    let path = path.strip_prefix("node:").unwrap_or(path);
    let name = path.rsplit(['.', '/']).next().unwrap_or(path).into();
    Hole { name, library: Some(path.into()), ..Hole::default().part(path) }.into()
}
