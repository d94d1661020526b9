//! The methods that Java's compiler or Lombok writes. Code that compiles calls no method that is
//! missing, so one that is not in the source is taken by its name.

use super::fields::annotation_name;
use super::methods::method_closure;
use crate::interpret::heap::{ClassObject, Object, ObjectId, ObjectKind};
use crate::interpret::{Arguments, Facts, Hole, Interpreter, Kind, Native, Value};
use crate::source::Text;
use crate::syntax::{Expr, Field, Lookup};

pub(in crate::interpret) const CONSTANT_NAME: Text = Text::new_static("the constant's name");

/// Lombok's builder of a class, with a map of what it has been given.
#[derive(Clone)]
struct Builder {
    class: ObjectId,
    given: Value,
}

fn has_builder(annotations: &[Expr]) -> bool {
    annotations.iter().filter_map(annotation_name).any(|it| it == "Builder" || it == "SuperBuilder")
}

impl Interpreter<'_> {
    /// The field that an accessor is named after, with one of some prefixes.
    pub(super) fn accessed(
        &self,
        class: ObjectId,
        method: &str,
        prefixes: &[&str],
    ) -> Option<Text> {
        let mut names =
            prefixes.iter().filter_map(|it| method.strip_prefix(it)).filter(|it| !it.is_empty());
        let classes = self.ancestry(class);
        let fields = || classes.iter().flat_map(|(_, it)| &it.syntax.fields).map(|it| &it.name);
        names.find_map(|name| fields().find(|it| it.eq_ignore_ascii_case(name))).cloned()
    }

    pub(super) fn call_generated(
        &mut self,
        receiver: &Value,
        class: ObjectId,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (own, site) = (self.class_object(class)?, arguments.site);
        let is_built = || {
            has_builder(&own.syntax.annotations)
                || own.syntax.methods.iter().any(|it| has_builder(&it.annotations))
        };
        let is_enum = !own.syntax.constants.is_empty();
        Some(match (name, &arguments.positional[..]) {
            ("builder", []) if is_built() => Value::native(Builder { class, given: self.map([]) }),
            ("toBuilder", []) if is_built() && receiver.as_hole().is_none() => {
                Value::native(Builder { class, given: self.merged(std::slice::from_ref(receiver)) })
            }
            ("values", []) if is_enum => {
                let constants: Vec<_> =
                    own.syntax.constants.iter().map(|it| self.variable_in(own.scope, it)).collect();
                self.list(constants)
            }
            ("valueOf", [given]) if is_enum => {
                Hole { interface: Some(class), ..self.computed_hole(std::slice::from_ref(given)) }
                    .into()
            }
            ("name" | "toString", [])
                if let Some(name) =
                    self.heap.object(receiver).and_then(|it| it.value(&CONSTANT_NAME)) =>
            {
                name.clone()
            }
            ("name" | "toString", []) if is_enum => {
                let facts = Facts {
                    values: own.syntax.constants.as_slice().into(),
                    ..Facts::of(Kind::Text)
                };
                self.derived(receiver, "name", facts)
            }
            ("getClass", []) if receiver.as_hole().is_none() => Value::Object(class),
            ("getSimpleName", []) if self.is_class(receiver) => {
                Value::text(own.syntax.name.clone())
            }
            ("cast", [given]) if self.is_class(receiver) => given.clone(),
            _ if self.is_class(receiver) => return None,
            (_, []) => {
                let field = self.accessed(class, name, &["", "get", "is"])?;
                self.access(receiver, &Value::text(field), Lookup::Plain, site)
            }
            (_, [given]) if let Some(field) = self.accessed(class, name, &["set", ""]) => {
                self.store(receiver, &Value::text(field), given.clone(), site);
                receiver.clone()
            }
            (_, [given]) => {
                let field = self.accessed(class, name, &["with"])?;
                let copy = Object { born: self.path, ..self.heap.object(receiver)?.clone() };
                let copy = Value::Object(self.heap.add(copy));
                self.store(&copy, &Value::text(field), given.clone(), site);
                copy
            }
            _ => return None,
        })
    }

    /// A record's constructor, or Lombok's, takes all fields or else the final ones.
    pub(super) fn assign_components(
        &mut self,
        class: &ClassObject,
        instance: &Value,
        arguments: &Arguments,
    ) {
        let open: Vec<&Field> = class
            .syntax
            .fields
            .iter()
            .filter(|it| !it.name.is_empty() && (!it.is_final || it.value.is_none()))
            .collect();
        let required = open.iter().copied().filter(|it| it.is_final).collect();
        match [open, required].into_iter().find(|it| it.len() == arguments.positional.len()) {
            Some(fields) if arguments.rest.is_none() => {
                for (field, value) in fields.iter().zip(&arguments.positional) {
                    self.store(
                        instance,
                        &Value::text(field.name.clone()),
                        value.clone(),
                        arguments.site,
                    );
                }
            }
            _ if arguments.values().next().is_none() => {}
            _ => _ = self.call_unread(instance, arguments),
        }
    }
}

impl Builder {
    fn build(&self, run: &mut Interpreter<'_>, arguments: &Arguments) -> Option<Value> {
        let class = run.class_object(self.class)?;
        let id = run.heap.add(Object::new(ObjectKind::Instance(self.class), run.path));
        let instance = Value::Object(id);
        let Some(maker) = class.syntax.methods.iter().find(|it| has_builder(&it.annotations))
        else {
            run.call_super(self.class, &instance, None, arguments);
            run.merge_into(id, &self.given);
            return Some(instance);
        };
        let names = maker.parameters.iter().filter_map(|it| it.target.name());
        let given = Arguments::new(names.map(|it| run.member(&self.given, it)), arguments.site);
        let made = run.invoke(
            &method_closure(self.class, &class, maker, Some(&instance)),
            &given,
            Some(arguments.site),
        );
        Some(if maker.receiver.is_some() { instance } else { made })
    }
}

impl Native for Builder {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        match (method?, &arguments.positional[..]) {
            ("build", []) => return self.build(run, arguments),
            (name, [given])
                if let Some(field) = run.accessed(self.class, name, &["", "with", "set"]) =>
            {
                run.store(&self.given, &Value::text(field), given.clone(), arguments.site)
            }
            _ => _ = run.call_unread(&self.given, arguments),
        }
        Some(Value::native(self.clone()))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("given".into(), self.given.clone())]
    }
}
