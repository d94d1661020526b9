//! What names refer to: variables, locals, module outputs and table attributes.

use std::rc::Rc;

use super::evaluate::Evaluator;
use super::instance::{Instance, Repetition};
use super::module::find;
use super::syntax::{Accessor, Block};
use super::value::{self, Evaluated, Failure, PLACEHOLDER, fail};
use crate::load::stacks::terraform::shape;
use crate::source::{Entry, Node, Span, Text, display_path};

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
        // Of a resource or a module, only the attribute that is asked for is worked out.
        let attribute = rest.iter().find_map(|it| {
            if let Accessor::Attribute(name) = it { Some(name.as_str()) } else { None }
        });
        let value = match root {
            "var" => self.remembered([root, name, ""], span, |this| this.variable(name, span)),
            "local" => self.remembered([root, name, ""], span, |this| this.local(name)),
            "module" => self.remembered([root, name, attribute.unwrap_or("")], span, |this| {
                this.outputs(name, attribute, span)
            }),
            shape::TABLE | shape::CLOUD_CONTROL_TABLE => {
                self.remembered([root, name, attribute.unwrap_or("")], span, |this| {
                    this.table(root, name, attribute, span)
                })
            }
            "path" if name == "module" => self.path_to_module(span),
            "path" => Node::text(".", span),
            "terraform" | "tofu" => Node::unknown("the workspace is chosen at deployment", span),
            _ => Node::unknown(format!("{root}.{name} is known only after apply"), span),
        };
        self.access(value, rest, span)
    }

    /// Works a value out once for each instance of a module.
    fn remembered(
        &self,
        key: [&str; 3],
        span: &Span,
        work: impl FnOnce(&mut Self) -> Evaluated,
    ) -> Node {
        let (key, memory, doubts) =
            (key.map(Text::from), &self.instance.memory, &self.configuration.empty_defaults_used);
        if let Some((value, is_doubtful)) = memory.borrow().get(&key) {
            doubts.set(doubts.get() + usize::from(*is_doubtful));
            return if value.is_unknown() {
                Node::new(value.kind.clone(), span)
            } else {
                value.clone()
            };
        }
        memory
            .borrow_mut()
            .insert(key.clone(), (Node::unknown("it refers to itself", span), false));
        let doubts_before = doubts.get();
        let value = work(&mut Self::new(self.configuration, &self.instance, Vec::new()));
        let value = value.and_then(|it| self.budget().weigh(&it).map(|()| it));
        let value = value.unwrap_or_else(|Failure(reason)| Node::unknown(reason, span));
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
        let given = match &instance.call {
            Some(call) => call.block.body.attribute(name).map(|it| {
                Self::new(self.configuration, &call.parent, call.bindings.clone()).settle(it)
            }),
            None => self.configuration.root_variable(name, self),
        };
        let is_nullable = declaration
            .attribute("nullable")
            .is_none_or(|it| self.settle(it).as_bool() != Some(false));
        let value = match (
            given.filter(|it| is_nullable || !it.is_null()),
            declaration.attribute("default"),
        ) {
            (Some(given), _) => given,
            (None, Some(default)) => {
                let default = self.settle(default);
                let is_empty = matches!(default.as_str(), None | Some("" | "0"))
                    && default.items().is_empty()
                    && default.entries().is_empty();
                let doubts = &self.configuration.empty_defaults_used;
                doubts.set(doubts.get() + usize::from(is_empty && instance.call.is_none()));
                default
            }
            (None, None) => {
                return Ok(Node::unknown(
                    format!("var.{name} has no value; --var-file can give it one"),
                    span,
                ));
            }
        };
        declaration.attribute("type").map_or(Ok(value.clone()), |kind| self.convert(value, kind))
    }

    fn outputs(&mut self, name: &str, wanted: Option<&str>, span: &Span) -> Evaluated {
        let instance = Rc::clone(&self.instance);
        let call = instance
            .contents
            .call(name)
            .and_then(|block| Some((block, self.configuration.callee(&instance, block)?)));
        let Some((block, module)) = call else {
            return Ok(Node::unknown(format!("module {name} is not installed"), span));
        };
        self.each_instance(block, span, |this, repetition| {
            let child = Instance::called(&instance, block, module, repetition);
            let outputs = child
                .contents
                .outputs()
                .values()
                .filter(|it| wanted.is_none_or(|name| it.label(0) == name));
            let mut inside = Self::new(this.configuration, &child, Vec::new());
            let outputs = outputs.filter_map(|it| {
                Some(Entry::new(it.label(0), span, inside.settle(it.body.attribute("value")?)))
            });
            let outputs: Vec<_> = outputs.collect();
            if outputs.is_empty() {
                Node::unknown(format!("the outputs of module {name} are not known"), span)
            } else {
                Node::map(outputs, span)
            }
        })
    }

    /// A table's name, id and ARN tell which table it is even when its name is not known.
    fn table(&mut self, kind: &str, name: &str, wanted: Option<&str>, span: &Span) -> Evaluated {
        let instance = Rc::clone(&self.instance);
        let Some(block) = find(instance.contents.resources(), kind, name) else {
            return fail(format!("{kind}.{name} is not declared"));
        };
        let identities = ["name", "table_name", "id", "arn"];
        let wanted = wanted.as_ref().map_or(identities.as_slice(), std::slice::from_ref);
        self.each_instance(block, span, |this, repetition| {
            let address = instance.address(&format!("{kind}.{name}"), &repetition);
            this.with_bindings(repetition.bindings, |this| {
                let mut argument = |name| block.body.attribute(name).map(|it| this.settle(it));
                let own_name = argument(if kind == shape::TABLE { "name" } else { "table_name" })
                    .filter(|it| it.as_str().is_some());
                let own_name = own_name
                    .unwrap_or_else(|| Node::text(format!("{PLACEHOLDER}{address}}}"), span));
                let value = |attribute: &&str| {
                    Entry::new(
                        *attribute,
                        span,
                        match *attribute {
                            "arn" => Node::text(
                                format!(
                                    "{PLACEHOLDER}arn}}:table/{}",
                                    own_name.as_str().unwrap_or_default()
                                ),
                                span,
                            ),
                            _ if identities.contains(attribute) => own_name.clone(),
                            _ => block.body.attribute(attribute).map_or_else(
                                || {
                                    Node::unknown(
                                        format!("{address}.{attribute} is known only after apply"),
                                        span,
                                    )
                                },
                                |it| this.settle(it),
                            ),
                        },
                    )
                };
                Node::map(wanted.iter().map(value).collect::<Vec<_>>(), span)
            })
        })
    }

    /// A value for each instance of a block: a list with `count`, a map with `for_each`.
    fn each_instance(
        &mut self,
        block: &Block,
        span: &Span,
        mut value: impl FnMut(&mut Self, Repetition) -> Node,
    ) -> Evaluated {
        let mut instances = Vec::new();
        for repetition in self.repetitions(block) {
            instances.push((repetition.key.clone(), value(self, repetition)));
        }
        if block.body.attribute("for_each").is_some() {
            let key = |key: Option<Node>| {
                Text::from(key.as_ref().and_then(Node::as_str).unwrap_or(PLACEHOLDER))
            };
            return Ok(Node::map(
                instances.into_iter().map(|(it, value)| Entry::new(key(it), span, value)),
                span,
            ));
        }
        let list = Node::list(instances.into_iter().map(|(_, value)| value), span);
        if block.body.attribute("count").is_some() {
            Ok(list)
        } else {
            value::member(&list, "0", span)
        }
    }

    fn path_to_module(&self, span: &Span) -> Node {
        let path =
            display_path(&self.instance.contents.module.directory, self.configuration.directory);
        Node::text(if path.is_empty() { "." } else { &path }, span)
    }
}
