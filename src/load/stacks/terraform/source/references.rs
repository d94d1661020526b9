//! What names refer to: variables, locals, module outputs and the attributes of resources.

use std::rc::Rc;

use super::budget::{Failure, fail};
use super::evaluate::Evaluator;
use super::instance::{Instance, Repetition, instance_key};
use super::module::find;
use super::syntax::{Accessor, Block, Body};
use super::types::{Type, convert};
use super::unknown::Hole;
use super::value::{Evaluated, Value};
use crate::load::stacks::terraform::shape;
use crate::source::{Span, Text, display_path};

impl<'c> Evaluator<'c, '_> {
    pub fn reference(&mut self, root: &str, accessors: &[Accessor], span: &Span) -> Evaluated {
        if let Some((_, bound)) = self.bindings.iter().rfind(|(name, _)| name == root) {
            return self.access(bound.clone(), accessors, span);
        }
        let (name, rest) = match accessors.split_first() {
            Some((Accessor::Attribute(name), rest)) => (name, rest),
            Some((Accessor::Index(key), rest)) if let Some(name) = key.as_word() => (name, rest),
            _ => return fail(format!("`{root}` is not defined")),
        };
        let instance = Rc::clone(&self.instance);
        let value = match root {
            "var" => self.remembered([root, name, ""], span, |this| this.variable(name, span)),
            "local" => self.remembered([root, name, ""], span, |this| this.local(name)),
            "module" if let Some(block) = instance.contents.call(name) => {
                let wanted = wanted(block, rest);
                self.remembered([root, name, wanted.unwrap_or("")], span, |this| {
                    this.outputs(block, wanted, span)
                })
            }
            shape::TABLE | shape::CLOUD_CONTROL_TABLE
                if let Some(block) = find(instance.contents.resources(), root, name) =>
            {
                let wanted = wanted(block, rest);
                self.remembered([root, name, wanted.unwrap_or("")], span, |this| {
                    this.table(block, wanted, span)
                })
            }
            "path" if name == "module" => self.path_to_module(span),
            "path" => Value::string(".", span),
            "terraform" | "tofu" => {
                Value::input("terraform.workspace", "the workspace is chosen at deployment", span)
                    .of_type(Type::String)
            }
            _ => return self.resource_attribute(root, name, rest, span),
        };
        self.access(value, rest, span)
    }

    /// Works a value out once for each instance of a module.
    fn remembered(
        &self,
        key: [&str; 3],
        span: &Span,
        work: impl FnOnce(&mut Self) -> Evaluated,
    ) -> Value {
        let (key, memory, doubts) =
            (key.map(Text::from), &self.instance.memory, &self.configuration.empty_defaults_used);
        if let Some((value, is_doubtful)) = memory.borrow().get(&key) {
            doubts.set(doubts.get() + usize::from(*is_doubtful));
            return if value.is_unknown() { value.at(span) } else { value.clone() };
        }
        let circular = Value::unknown("it refers to itself", span);
        memory.borrow_mut().insert(key.clone(), (circular, false));
        let doubts_before = doubts.get();
        let value = work(&mut Self::new(self.configuration, &self.instance, Vec::new()));
        let value = value.and_then(|it| self.budget().spend(it.size()).map(|()| it));
        let value = value.unwrap_or_else(|Failure(reason)| Value::unknown(reason, span));
        memory.borrow_mut().insert(key, (value.clone(), doubts.get() > doubts_before));
        value
    }

    fn local(&mut self, name: &str) -> Evaluated {
        self.instance
            .contents
            .local(name)
            .map_or_else(|| fail(format!("local.{name} is not defined")), |it| self.evaluate(it))
    }

    fn variable(&mut self, name: &str, span: &Span) -> Evaluated {
        let instance = Rc::clone(&self.instance);
        let Some(declaration) = instance.contents.variable(name).map(|block| &block.body) else {
            return fail(format!("var.{name} is not declared"));
        };
        let (variables, input) = (self.configuration.variables, format!("var.{name}"));
        let given = match &instance.call {
            Some(call) => call.block.body.attribute(name).map(|it| {
                Self::new(self.configuration, &call.parent, call.bindings.clone()).settle(it)
            }),
            None if variables.is_broken => {
                Some(Value::input(&input, "a variables file cannot be read", span))
            }
            None => variables.get(name).map(|it| self.settle(it)),
        };
        let is_nullable = self.flag(declaration, "nullable") != Some(false);
        let value = match (
            given.filter(|it| is_nullable || !it.is_null()),
            declaration.attribute("default"),
        ) {
            (Some(given), _) => given,
            (None, Some(default)) => {
                let default = self.settle(default);
                let is_empty = default.members().is_empty()
                    && default.to_text().ok().is_none_or(|it| it.is_empty() || it == "0");
                let doubts = &self.configuration.empty_defaults_used;
                doubts.set(doubts.get() + usize::from(is_empty && instance.call.is_none()));
                default
            }
            (None, None) => {
                let reason = format!("{input} has no value; --var-file can give it one");
                Value::input(&input, reason, span)
            }
        };
        let value = match declaration.attribute("type") {
            Some(kind) => self.constrain(&value, kind)?,
            None => value,
        };
        let is_sensitive = self.flag(declaration, "sensitive") == Some(true);
        Ok(if is_sensitive { value.concealed(&input, span) } else { value })
    }

    fn flag(&mut self, body: &Body, name: &str) -> Option<bool> {
        self.settle(body.attribute(name)?).to_bool().ok()
    }

    fn outputs(&mut self, block: &Block, wanted: Option<&str>, span: &Span) -> Evaluated {
        let (instance, name) = (Rc::clone(&self.instance), block.label(0));
        let outside = |reason: &str| {
            Value::input(format!("module.{name}"), format!("module {name} {reason}"), span)
        };
        let Some(module) = self.configuration.modules.callee(&instance, block) else {
            return Ok(outside("is not installed"));
        };
        self.each_instance(block, span, |this, repetition| {
            let child = Instance::called(&instance, block, module, repetition);
            let outputs = child.contents.outputs().values();
            let mut inside = Self::new(this.configuration, &child, Vec::new());
            let output = |it: &'_ Block| {
                let value = inside.settle(it.body.attribute("value")?);
                let is_sensitive = inside.flag(&it.body, "sensitive") == Some(true);
                let value = if is_sensitive { value.concealed(it.label(0), span) } else { value };
                Some((Value::string(it.label(0), span), value))
            };
            let outputs = outputs.filter(|it| wanted.is_none_or(|name| it.label(0) == name));
            let outputs: Vec<_> = outputs.map(AsRef::as_ref).filter_map(output).collect();
            if outputs.is_empty() {
                outside("has outputs that are not known")
            } else {
                Value::object(outputs, span)
            }
        })
    }

    /// A table's name and ARNs tell which table it is even when its name is not known.
    fn table(&mut self, block: &Block, wanted: Option<&str>, span: &Span) -> Evaluated {
        const NAMES: [&str; 3] = ["name", "table_name", "id"];
        let (instance, kind) = (Rc::clone(&self.instance), block.label(0));
        let identities = [&NAMES[..], &["arn", "stream_arn"]].concat();
        let attributes = wanted.as_ref().map_or(identities.as_slice(), std::slice::from_ref);
        self.each_instance(block, span, |this, repetition| {
            let address = instance.address(&format!("{kind}.{}", block.label(1)), &repetition);
            this.with_bindings(repetition.bindings, |this| {
                let entry = |attribute: &&str| {
                    let is_name = NAMES.contains(attribute);
                    let argument = match kind {
                        shape::TABLE if is_name => "name",
                        _ if is_name => "table_name",
                        _ => attribute,
                    };
                    let written = block.body.attribute(argument).map(|it| this.settle(it));
                    // The provider gives each argument its own type, and may fill in one that is null.
                    let value = match written.filter(|it| !it.is_null()) {
                        Some(it) if !is_name => convert(&it, &Type::Unknown, this.budget()).ok(),
                        name => name.filter(|it| it.as_str().is_some()),
                    };
                    let value = value.unwrap_or_else(|| match is_name {
                        true => applied(&address, "name", span).of_type(Type::String),
                        false if attribute.ends_with("arn") => {
                            applied(&address, attribute, span).of_type(Type::String)
                        }
                        false => applied(&address, attribute, span),
                    });
                    (Value::string(*attribute, span), value)
                };
                let others = applied(&address, "", span);
                let others = wanted.is_none().then(|| (others.clone(), others));
                Value::object(attributes.iter().map(entry).chain(others), span)
            })
        })
    }

    /// Any other resource is known only by its address.
    fn resource_attribute(
        &mut self,
        root: &str,
        name: &str,
        accessors: &[Accessor],
        span: &Span,
    ) -> Evaluated {
        let (local, mut rest) = match accessors.split_first() {
            Some((Accessor::Attribute(own), rest)) if root == "data" => {
                (format!("{root}.{name}.{own}"), rest)
            }
            _ => (format!("{root}.{name}"), accessors),
        };
        let mut address = self.instance.address(&local, &Repetition::default());
        if let Some((Accessor::Index(key), after)) = rest.split_first() {
            address += &instance_key(&self.evaluate(key)?);
            rest = after;
        }
        self.may_have_failed = true;
        self.access(applied(&address, "", span), rest, span)
    }

    /// A value for each instance of a block: a tuple with `count`, an object with `for_each`.
    fn each_instance(
        &mut self,
        block: &Block,
        span: &Span,
        mut value: impl FnMut(&mut Self, Repetition) -> Value,
    ) -> Evaluated {
        let mut instances = Vec::new();
        for repetition in self.repetitions(block) {
            instances.push((repetition.key.clone(), value(self, repetition)));
        }
        if block.body.attribute("for_each").is_some() {
            let name = |key: Option<Value>| Value::concatenation(&[key?], span).ok();
            let entries = instances.into_iter().filter_map(|(key, it)| Some((name(key)?, it)));
            return Ok(Value::object(entries, span));
        }
        let mut values: Vec<_> = instances.into_iter().map(|(_, value)| value).collect();
        if block.body.attribute("count").is_some() {
            Ok(Value::tuple(values, span))
        } else {
            values.pop().map_or_else(|| fail("the configuration is too large"), Ok)
        }
    }

    fn path_to_module(&self, span: &Span) -> Value {
        let path =
            display_path(&self.instance.contents.module.directory, self.configuration.directory);
        Value::string(if path.is_empty() { "." } else { &path }, span)
    }
}

/// The attribute that is read from a resource or a module, which is the only one worked out.
fn wanted<'a>(block: &Block, accessors: &'a [Accessor]) -> Option<&'a str> {
    let is_repeated = ["count", "for_each"].iter().any(|it| block.body.attribute(it).is_some());
    match accessors.get(usize::from(is_repeated))? {
        Accessor::Attribute(name) => Some(name),
        _ => None,
    }
}

/// An attribute of a resource or, with none, the whole of it.
fn applied(address: &str, attribute: &str, span: &Span) -> Value {
    let hole = Hole::Attribute { resource: address.into(), attribute: attribute.into() };
    Value::hole(hole, format!("{address} is known only after apply"), span)
}
