//! Where runs of Go and Java begin.

use super::methods::method_closure;
use crate::interpret::heap::ObjectId;
use crate::interpret::value::Closure;
use crate::interpret::{Interpreter, Site, Value};
use crate::source::Text;
use crate::syntax::{CONSTRUCTOR, ExprKind, Stmt};

impl Interpreter<'_> {
    /// Adds the entry's methods, and the functions in its variables, to those that may be run.
    pub(in crate::interpret) fn make_declared_functions(&mut self) {
        let Some(&scope) = self.modules.get(&self.entry) else { return };
        self.make_functions_in(scope, self.module().body());
        // A Go method is declared under the name of its type.
        for (name, slot) in self.heap.get(scope).entries.clone() {
            if let (Some((owner, _)), Value::Function(method)) = (name.split_once('.'), &slot.value)
            {
                let home = self
                    .world
                    .program
                    .packages
                    .of(self.entry)
                    .and_then(|it| self.package_scope(it, owner));
                let class =
                    home.map(|it| self.variable_in(it, owner)).and_then(|it| self.class_id(&it));
                self.closures.retain(|it| it.site() != method.site());
                self.closures.push(Closure { class, ..Closure::clone(method) }.into());
            }
        }
    }

    fn make_functions_in(&mut self, scope: ObjectId, declarations: &[Stmt]) {
        for declaration in declarations {
            let Stmt::Lazy(name, expression) = declaration else { continue };
            let text =
                self.module().text().get(expression.at.start as usize..expression.at.end as usize);
            let has_code =
                text.is_some_and(|it| ["func", "->", "::"].iter().any(|sign| it.contains(sign)));
            if !has_code && !matches!(expression.kind, ExprKind::Class(_)) {
                continue;
            }
            let value = self.variable_in(scope, name);
            if let (ExprKind::Class(_), Value::Object(id)) = (&expression.kind, value)
                && let Some(class) = self.class_object(id)
            {
                self.closures.extend(
                    class.syntax.methods.iter().map(|it| method_closure(id, &class, it, None)),
                );
                self.make_functions_in(class.scope, &class.syntax.statics);
            }
        }
    }

    /// Runs `main` in Go, or `Class.method` in Java. A method that the class has from outside the
    /// project is taken to call those that the class overrides.
    pub(in crate::interpret) fn typed_handler(&mut self, path: &str) {
        let (site, Some(&scope)) =
            (Site { module: self.entry, ..Site::default() }, self.modules.get(&self.entry))
        else {
            return;
        };
        let (class, method) = path.split_once('.').unwrap_or((path, ""));
        let found = self.variable_in(scope, class);
        let Some((id, class)) =
            self.class_id(&found).and_then(|id| Some((id, self.class_object(id)?)))
        else {
            return self.root(site, &|_| false, |_| found);
        };
        let is_override = |it: &crate::syntax::Function| {
            it.name != CONSTRUCTOR
                && it
                    .annotations
                    .iter()
                    .filter_map(super::fields::annotation_name)
                    .any(|it| it == "Override")
        };
        let names: Vec<Text> = match self.declares_method(id, method) {
            true => vec![method.into()],
            false => class
                .syntax
                .methods
                .iter()
                .filter(|it| is_override(it))
                .map(|it| it.name.clone())
                .collect(),
        };
        let classes = self.ancestry(id);
        self.root(site, &|_| false, |this| {
            let instance = Value::Object(this.long_lived(id, &class));
            let named = |name: &Text| {
                classes.iter().find_map(|(id, class)| {
                    let methods = class.syntax.methods.iter().filter(|it| it.name == *name);
                    let method = methods.max_by_key(|it| (is_override(it), it.parameters.len()))?;
                    Some(Value::Function(method_closure(*id, class, method, Some(&instance))))
                })
            };
            let methods = names.iter().filter_map(named).collect();
            this.any_of(methods, &[])
        });
    }
}
