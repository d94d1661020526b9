//! Where a name is declared: in a block, in a class around it, in an import or in its package.

use super::OWNER;
use crate::interpret::heap::{ObjectId, ObjectKind};
use crate::interpret::{Arguments, Hole, Interpreter, Native, Site, Value};
use crate::source::Text;
use crate::syntax::{Language, Lookup, ModuleId, PackageId, THIS};

enum Declaration {
    Scope(ObjectId),
    /// It is a field of this.
    Instance(Value),
}

/// A Go package of the project.
struct Package(PackageId);

impl Native for Package {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        let scope = run.package_scope(self.0, name);
        Some(scope.map(|it| run.variable_in(it, name)).unwrap_or_else(|| run.unknown()))
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let callee = self.member(run, method?)?;
        Some(run.call(&callee, arguments))
    }

    fn store(&self, run: &mut Interpreter<'_>, key: &Value, value: &Value, site: Site) {
        match key.as_key().and_then(|name| Some((run.package_scope(self.0, &name)?, name))) {
            Some((scope, name)) => run.set_entry(scope, &name, value.clone(), site),
            None => run.escape(value),
        }
    }
}

impl Interpreter<'_> {
    pub(in crate::interpret) fn read_declared(&mut self, name: &Text) -> Value {
        match self.declaration_of(name) {
            Some(Declaration::Scope(scope)) => self.variable_in(scope, name),
            Some(Declaration::Instance(this)) => {
                // The name is somewhere in the function that reads it.
                let site = self.frame.closure.as_ref().map(|it| it.site()).unwrap_or_default();
                self.access(&this, &Value::text(name.clone()), Lookup::Plain, site)
            }
            None => {
                let open = self.wholly_imported();
                let is_holder =
                    |it: &&Text| self.libraries().any(|library| library.exports(it, name));
                match open.iter().find(is_holder) {
                    Some(package) => self.outside(&smol_str::format_smolstr!("{package}.{name}")),
                    None => self.outside(name),
                }
            }
        }
    }

    pub(in crate::interpret) fn assign_declared(&mut self, name: &Text, value: Value, site: Site) {
        match self.declaration_of(name) {
            Some(Declaration::Scope(scope)) => self.set_entry(scope, name, value, site),
            Some(Declaration::Instance(this)) => {
                self.store(&this, &Value::text(name.clone()), value, site)
            }
            None => self.escape(&value),
        }
    }

    pub(super) fn variable_in(&mut self, scope: ObjectId, name: &str) -> Value {
        let value = self.heap.get(scope).value(name).cloned().unwrap_or_else(|| self.unknown());
        let value = self.narrowed(value);
        self.resolved(&value)
    }

    fn declaration_of(&mut self, name: &Text) -> Option<Declaration> {
        let mut this = None;
        for id in self.scopes() {
            let scope = self.heap.get(id);
            if scope.entries.contains_key(name) {
                return Some(Declaration::Scope(id));
            }
            this = this.or(scope.value(THIS));
            if let Some(&Value::Object(class)) = scope.value(&OWNER) {
                let own = this.take();
                if self.field_of(class, name).is_some() {
                    let any = || Hole { interface: Some(class), ..Hole::default() }.into();
                    return Some(Declaration::Instance(own.cloned().unwrap_or_else(any)));
                } else if let Some(scope) = self.static_scope(class, name) {
                    return Some(Declaration::Scope(scope));
                }
            }
        }
        let (packages, module) = (&self.world.program.packages, self.frame.module);
        if let Some(scope) = self.package_scope(packages.of(module)?, name) {
            return Some(Declaration::Scope(scope));
        }
        let scope =
            self.wholly_imported().iter().find_map(|path| match packages.named(path, module) {
                Some(package) => self.package_scope(package, name),
                None => self
                    .imported_class(module, path, name)
                    .and_then(|it| self.static_scope(it, name)),
            });
        scope.map(Declaration::Scope)
    }

    fn wholly_imported(&self) -> Vec<Text> {
        match self.scopes().last().map(|it| &self.heap.get(it).kind) {
            Some(ObjectKind::Module { wholly_imported, .. }) => wholly_imported.clone(),
            _ => Vec::new(),
        }
    }

    /// The class that a path names, unless it surely has no such member.
    fn imported_class(
        &mut self,
        importer: ModuleId,
        path: &Text,
        member: &str,
    ) -> Option<ObjectId> {
        let program = self.world.program;
        program
            .packages
            .class(path, importer)
            .filter(|it| program.module(it.0).mentions(member))?;
        let class = self.import(importer, path, None);
        self.class_id(&class)
    }

    pub(super) fn static_scope(&self, class: ObjectId, name: &str) -> Option<ObjectId> {
        let mut scopes = self.ancestry(class).into_iter().map(|(_, it)| it.scope);
        scopes.find(|it| self.heap.get(*it).entries.contains_key(name))
    }

    /// The scope of the file that declares a name of a package.
    pub(super) fn package_scope(&mut self, package: PackageId, name: &str) -> Option<ObjectId> {
        let module = self.world.program.packages.find(package, name, self.frame.module)?;
        self.load(module).filter(|it| self.heap.get(*it).entries.contains_key(name))
    }

    pub(in crate::interpret) fn imported_from_package(
        &mut self,
        importer: ModuleId,
        path: &Text,
        member: Option<&str>,
    ) -> Value {
        let program = self.world.program;
        let whole = if program.module(importer).language == Language::Go {
            program.packages.named(path, importer).map(|it| Value::native(Package(it)))
        } else {
            program.packages.class(path, importer).and_then(|(module, inside)| {
                let (scope, mut names) = (self.load(module)?, inside.split('.'));
                let outermost = self.variable_in(scope, names.next()?);
                Some(names.fold(outermost, |holder, name| self.member(&holder, name)))
            })
        };
        let whole = whole.unwrap_or_else(|| self.outside(path));
        member.map_or(whole.clone(), |name| self.member(&whole, name))
    }

    /// Calls a method of the nearest class that has it, or else one that is imported or inherited from outside.
    pub(in crate::interpret) fn call_unqualified(
        &mut self,
        name: &Text,
        arguments: &Arguments,
    ) -> Value {
        let (mut this, mut receivers, mut import) = (None, Vec::new(), None);
        for scope in self.scopes().map(|it| self.heap.get(it)) {
            this = this.or(scope.value(THIS));
            if let Some(class @ &Value::Object(id)) = scope.value(&OWNER) {
                receivers.push((id, this.take().unwrap_or(class).clone()));
            }
            if let Some(Value::Import(it)) = scope.value(name) {
                import = import.or(it.member.as_ref().map(|_| it.module.clone()));
            }
        }
        if let Some((_, receiver)) =
            receivers.iter().find(|(class, _)| self.declares_method(*class, name))
        {
            return self.call_named(receiver, name, arguments);
        }
        let module = self.frame.module;
        let import = import.or_else(|| {
            self.wholly_imported().into_iter().find(|path| {
                self.libraries().any(|it| it.exports(path, name))
                    || self
                        .imported_class(module, path, name)
                        .is_some_and(|it| self.declares_method(it, name))
            })
        });
        let receiver = match import {
            Some(path) => self.import(module, &path, None),
            None => receivers.into_iter().next().map_or_else(|| self.unknown(), |it| it.1),
        };
        self.call_named(&receiver, name, arguments)
    }
}
