//! Variables, and the modules that they come from. A module is run when a name of it is first used.

use rustc_hash::FxHashSet;

use super::heap::{Object, ObjectId, ObjectKind};
use super::{Condition, Hole, Interpreter, Site, Value};
use crate::source::Text;
use crate::syntax::{Language, ModuleId, submodule};

/// The most modules that are being loaded, or searched for a name, one inside another.
pub(super) const MAX_OPEN_MODULES: usize = 96;

impl Interpreter<'_> {
    pub(super) fn read_variable(&mut self, name: &Text) -> Value {
        if self.is_typed() {
            return self.read_declared(name);
        }
        let mut outermost = 0;
        let own = self
            .scopes()
            .inspect(|id| outermost = *id)
            .find_map(|id| self.heap.get(id).value(name).cloned());
        match own {
            Some(value) => {
                let value = self.narrowed(value);
                self.resolved(&value)
            }
            None if self.is_python()
                && let Some(value) = self.exported(outermost, name) =>
            {
                value
            }
            None => self.outside(name),
        }
    }

    /// A value with what each import in it stands for.
    pub(super) fn resolved(&mut self, value: &Value) -> Value {
        if !value.leaves().any(|it| matches!(it, Value::Import(_))) {
            return value.clone();
        }
        value.map_leaves(&mut |leaf| match leaf {
            Value::Import(it) if let Some(lazy) = &it.lazy => self.force(it, lazy),
            Value::Import(it) => self.import(it.importer, &it.module, it.member.as_deref()),
            other => other.clone(),
        })
    }

    pub(super) fn import(
        &mut self,
        importer: ModuleId,
        module: &Text,
        member: Option<&str>,
    ) -> Value {
        // Imports may name one another in a circle.
        if self.open_imports >= MAX_OPEN_MODULES || !self.spend(1) {
            return self.unknown();
        }
        self.open_imports += 1;
        let value = self.imported(importer, module, member);
        self.open_imports -= 1;
        value
    }

    fn imported(&mut self, importer: ModuleId, module: &Text, member: Option<&str>) -> Value {
        let program = self.world.program;
        if program.module(importer).language.is_typed() {
            return self.imported_from_package(importer, module, member);
        }
        let inner = member.filter(|_| program.module(importer).language == Language::Python);
        let inner = inner.and_then(|it| program.resolve(importer, &submodule(module, it)));
        let scope = program.resolve(importer, module).and_then(|it| self.load(it));
        let is_own = |name| {
            scope.and_then(|it| self.heap.get(it).value(name)).is_some_and(|it| match it {
                Value::Import(it) => {
                    Some(it.importer) != program.resolve(importer, module)
                        || program.resolve(it.importer, &it.module) == inner
                }
                _ => true,
            })
        };
        if let Some(inner) = inner.filter(|_| !member.is_some_and(is_own)) {
            return self.load(inner).map_or_else(|| self.unknown(), Value::Object);
        }
        match (scope, member) {
            (Some(scope), Some(name)) if let Some(value) = self.exported(scope, name) => value,
            (Some(scope), None | Some("default")) => {
                self.common_exports(scope).unwrap_or(Value::Object(scope))
            }
            (Some(_), Some(name)) => Hole { name: name.into(), ..self.computed_hole(&[]) }.into(),
            (None, None | Some("default")) => self.outside(module),
            (None, Some(name)) => {
                let package = self.outside(module);
                self.member(&package, name)
            }
        }
    }

    /// Whether the code being run, or a caller of it, is in a module that `imports_nearby` a package.
    pub fn is_near_package(&mut self, package: &'static str) -> bool {
        let modules: Vec<_> = self.frames().map(|it| it.module).collect();
        modules.into_iter().any(|it| self.imports_nearby(it, package))
    }

    /// Whether a module imports a package: itself, through another, or through an index of others.
    fn imports_nearby(&mut self, module: ModuleId, package: &'static str) -> bool {
        let (program, loaded) = (self.world.program, &self.modules);
        let imports = |id| program.module(id).imports.iter().any(|it| it.starts_with(package));
        // A cached run is redone only for a change to what it loaded, or to the imports of that.
        let passes_on = |id| loaded.contains_key(&id) && program.imports(id).any(imports);
        *self.nearby_imports.entry((module, package)).or_insert_with(|| {
            imports(module) || program.imports(module).any(|it| imports(it) || passes_on(it))
        })
    }

    /// The outermost scope of a module, which is run if it has not been.
    pub(super) fn load(&mut self, id: ModuleId) -> Option<ObjectId> {
        if let Some(scope) = self.modules.get(&id) {
            return Some(*scope);
        }
        if self.loading.len() >= MAX_OPEN_MODULES {
            self.note_cut(Site { module: id, ..Site::default() });
            return None;
        }
        let (module, mark) = (self.world.program.module(id), self.heap.mark());
        let scope = self.heap.add(Object::new(
            ObjectKind::Module { id, wholly_imported: Vec::new() },
            Condition::TRUE,
        ));
        self.modules.insert(id, scope);
        self.lastingly(id, scope, mark, |this| {
            if module.language.family() == Language::JavaScript {
                let exports = this.map([]);
                let common = this.map([("exports", exports.clone())]);
                this.declare(&"module".into(), common);
                this.declare(&"exports".into(), exports);
            }
            this.run(module.body());
            Value::Undefined
        });
        Some(scope)
    }

    /// Drops from a module's objects what they would hold only if it had thrown on the way.
    pub(super) fn settle_exports(&mut self, scope: ObjectId) {
        if self.path.known().is_some() {
            return;
        }
        for id in scope..self.heap.next_id() {
            let mut entries = std::mem::take(&mut self.heap.unjournalled(id).entries);
            entries.values_mut().for_each(|it| it.value = self.narrowed(it.value.clone()));
            let mut elements = std::mem::take(&mut self.heap.unjournalled(id).elements);
            elements.iter_mut().for_each(|it| it.when = self.simplified(it.when));
            let object = self.heap.unjournalled(id);
            (object.entries, object.elements) = (entries, elements);
        }
    }

    /// `module.exports`, if a module has put anything there.
    pub(super) fn common_exports(&mut self, scope: ObjectId) -> Option<Value> {
        let exports =
            self.heap.object(self.heap.get(scope).value("module")?)?.value("exports")?.clone();
        let is_empty = self.is_map(&exports)
            && self.heap.object(&exports).is_some_and(|it| it.entries.is_empty());
        (!is_empty).then(|| self.narrowed(exports))
    }

    pub(super) fn exported(&mut self, scope: ObjectId, name: &str) -> Option<Value> {
        let (mut pending, mut searched) = (vec![scope], FxHashSet::default());
        while let Some(scope) = pending.pop() {
            if !searched.insert(scope) || !self.spend(1) {
                continue;
            }
            match self.common_exports(scope) {
                Some(Value::Object(id))
                    if matches!(self.heap.get(id).kind, ObjectKind::Module { .. }) =>
                {
                    pending.push(id)
                }
                Some(exports @ Value::Object(id)) if self.own_or_inherited(id, name).is_some() => {
                    return Some(self.member(&exports, name));
                }
                _ => {}
            }
            if let Some(value) = self.heap.get(scope).value(name).cloned() {
                let value = self.narrowed(value);
                return Some(self.resolved(&value));
            }
            let ObjectKind::Module { id, wholly_imported } = self.heap.get(scope).kind.clone()
            else {
                continue;
            };
            let program = self.world.program;
            // A module that only gathers many others need not run those that lack the name.
            let may_have = |it: &ModuleId| program.module(*it).may_export(name);
            let others: Vec<_> = wholly_imported
                .iter()
                .rev()
                .filter_map(|it| program.resolve(id, it))
                .filter(may_have)
                .collect();
            pending.extend(others.into_iter().filter_map(|it| self.load(it)).collect::<Vec<_>>());
        }
        None
    }
}
