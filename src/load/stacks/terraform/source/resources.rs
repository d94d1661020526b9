//! Finds the instances of the resources that bear on tables, and evaluates their arguments.

use std::rc::Rc;

use indexmap::IndexMap;

use super::budget::Failure;
use super::evaluate::Evaluator;
use super::history;
use super::instance::{Configuration, Instance, Repetition};
use super::module::may_make_tables;
use super::syntax::{Block, Body};
use super::tree::{Converter, is_installed};
use super::value::Value;
use crate::load::stacks::terraform::aliases;
use crate::load::stacks::terraform::shape::Resource;
use crate::source::{Node, Problem, Span};

const MAX_INSTANCES: usize = 10_000;

/// What an instance costs against the budget, which so bounds them to 200,000 in all.
const INSTANCE_STEPS: usize = 100;

/// Arguments that say nothing about a design, and may refer to a great deal.
const UNREAD: [&str; 12] = [
    "count",
    "depends_on",
    "for_each",
    "lifecycle",
    "point_in_time_recovery",
    "provider",
    "provisioner",
    "server_side_encryption",
    "sse_specification",
    "tags",
    "tags_all",
    "timeouts",
];

pub(super) type Arguments = Vec<(Value, Value)>;

impl Configuration<'_> {
    pub fn resources<'c>(&'c self, root: &Rc<Instance<'c>>) -> Vec<Resource> {
        let mut resources = Vec::new();
        self.collect(root, &mut resources);
        if let Some(file) = root.contents.module.files.first().filter(|_| self.budget.is_spent()) {
            self.modules.report(Problem::in_file(
                "the module expands past the limit of 20,000,000 steps, or of 500,000 values in one",
                file.source.path(),
            ));
            resources.clear();
        }
        resources
    }

    fn collect<'c>(&'c self, instance: &Rc<Instance<'c>>, resources: &mut Vec<Resource>) {
        let (module, modules) = (instance.contents.module, self.modules);
        let mut evaluator = Evaluator::new(self, instance, Vec::new());
        if self.context.inputs.needs_history {
            history::record(instance, self.context);
        }
        for block in instance.contents.resources().values() {
            for repetition in evaluator.repetitions(block) {
                resources.push(evaluator.table_resource(block, repetition));
            }
        }
        let calls = module.named_blocks("module", |file| modules.may_call_tables(module, file));
        for block in calls.values() {
            match modules.callee(instance, block).filter(|it| !it.files.is_empty()) {
                Some(callee) if modules.may_have_tables(callee) => {
                    self.context.include(&callee.directory);
                    for repetition in evaluator.repetitions(block) {
                        let called = Instance::called(instance, block, callee, repetition);
                        self.collect(&called, resources);
                    }
                }
                None if may_make_tables(block)
                    && !modules.is_circular(instance, block)
                    && !evaluator.repetitions(block).is_empty() =>
                {
                    self.report_missing(instance, block)
                }
                _ => {}
            }
        }
        let holding_tables = module
            .files
            .iter()
            .filter(|file| file.mentions_table || modules.may_call_tables(module, file));
        holding_tables
            .filter_map(|file| file.body().as_ref().err())
            .for_each(|problem| modules.report(problem.clone()));
    }

    fn report_missing(&self, caller: &Instance<'_>, block: &Block) {
        let address = caller.address(&format!("module.{}", block.label(0)), &Repetition::default());
        let mut calls = std::iter::once(block).chain(caller.calls().map(|it| &it.block));
        self.context.unchecked(
            calls.find(|it| !is_installed(it.span())).unwrap_or(block).span(),
            format!("module {} is not installed, so its tables are not checked", block.label(0)),
            "run `terraform get` first, or check the output of `terraform show -json` on a plan",
        );
        self.context.record(|history| history.unread.push(address.into()));
    }
}

impl Evaluator<'_, '_> {
    /// The instances of a block. One whose `count` or `for_each` is unknown has one.
    pub fn repetitions(&mut self, block: &Block) -> Vec<Repetition> {
        let (repetitions, span): (Vec<_>, _) =
            match (block.body.attribute("count"), block.body.attribute("for_each")) {
                (Some(count), _) => {
                    let (value, span) = (self.settle(count), &count.span);
                    let total = value.to_number().ok().and_then(|it| it.as_number());
                    let repetition = |at: usize| Repetition {
                        key: Some(Value::count(at, span)),
                        bindings: vec![(
                            "count".into(),
                            Value::record([("index", Value::count(at, span))], span),
                        )],
                        doubt: Some(value.clone()).filter(Value::is_unknown),
                    };
                    let total = total.unwrap_or(1.0).min(MAX_INSTANCES as f64 + 1.0);
                    ((0..total as usize).map(repetition).collect(), span)
                }
                (None, Some(for_each)) => {
                    let (collection, span) = (self.settle(for_each), &for_each.span);
                    let pairs = collection.pairs().unwrap_or_else(|_| {
                        let part = |name| Value::derived(name, [&collection], span);
                        vec![(part("each.key"), part("each.value"))]
                    });
                    let repetition = |(key, value): (Value, Value)| {
                        let each =
                            Value::record([("key", key.clone()), ("value", value)], &key.span);
                        let doubt = Some(key.at(span)).filter(Value::is_unknown);
                        Repetition { key: Some(key), bindings: vec![("each".into(), each)], doubt }
                    };
                    (pairs.into_iter().map(repetition).collect(), span)
                }
                (None, None) => (vec![Repetition::default()], block.span()),
            };
        if repetitions.len() > MAX_INSTANCES {
            let message = "this makes more instances than the limit of 10,000";
            self.configuration.modules.report(Problem::new(message, span));
            return Vec::new();
        }
        if self.budget().spend(repetitions.len() * INSTANCE_STEPS).is_ok() {
            repetitions
        } else {
            Vec::new()
        }
    }

    fn table_resource(&mut self, block: &Block, repetition: Repetition) -> Resource {
        let doubts = &self.configuration.empty_defaults_used;
        let mut is_provisional = false;
        let doubt = repetition.doubt.clone().or_else(|| self.instance.doubt());
        let mut resource = self.resource(block, repetition, |this| {
            // An empty default in these leaves nothing out of the design.
            let is_apart = |name: &str| {
                matches!(name, "name" | "table_name" | "region") || name.starts_with("stream_")
            };
            let mut arguments = this.arguments(&block.body, &is_apart);
            let doubts_before = doubts.get();
            let is_read = |name: &str| !is_apart(name) && !UNREAD.contains(&name);
            arguments.extend(this.arguments(&block.body, &is_read));
            is_provisional = doubts.get() > doubts_before;
            if this.configuration.context.inputs.needs_history
                && let Some(region) = this.provider_region(block)
            {
                arguments.push((Value::string("provider_region", block.span()), region));
            }
            arguments.extend(history::lifecycle(&block.body));
            arguments.extend(doubt.map(|it| (Value::string("count", &it.span), it)));
            arguments
        });
        resource.is_provisional = is_provisional;
        resource
    }

    /// One instance of a block, with the arguments that `evaluate` gives.
    pub fn resource(
        &mut self,
        block: &Block,
        repetition: Repetition,
        evaluate: impl FnOnce(&mut Self) -> Arguments,
    ) -> Resource {
        let (kind, name) = (block.label(0), block.label(1));
        let local = match block.kind.value.as_str() {
            "resource" => format!("{kind}.{name}"),
            "module" => format!("module.{kind}"),
            _ => format!("data.{kind}.{name}"),
        };
        let address = self.instance.address(&local, &repetition);
        let arguments =
            Value::object(self.with_bindings(repetition.bindings, evaluate), block.span());
        let calls = self.instance.calls().map(|call| call.block.span().clone());
        let mut callers: Vec<_> = calls.filter(|it| !is_installed(it)).collect();
        callers.reverse();
        let converter = Converter { stack: &self.configuration.stack, call: callers.last() };
        Resource {
            kind: kind.into(),
            aliases: aliases(&address, name),
            address: address.into(),
            span: converter.editable(block.span()),
            arguments: match self.budget().spend(arguments.size()) {
                Ok(()) => converter.node(&arguments),
                Err(Failure(reason)) => Node::unknown(reason, block.span()),
            },
            callers,
            is_provisional: false,
        }
    }

    /// A body's attributes, and a list for each kind of block in it.
    pub fn arguments(&mut self, body: &Body, wanted: &dyn Fn(&str) -> bool) -> Arguments {
        let attributes = body.attributes.iter().filter(|(key, _)| wanted(&key.value));
        let mut entries: Vec<_> = attributes
            .map(|(key, value)| (Value::string(key.value.clone(), &key.span), self.settle(value)))
            .collect();
        let mut lists: IndexMap<&str, (&Span, Vec<Value>)> = IndexMap::new();
        for block in body.blocks.iter().filter(|block| wanted(block.generates())) {
            let made = if block.is_dynamic() {
                self.dynamic(block)
            } else {
                vec![self.nested(&block.body, &block.extent)]
            };
            lists.entry(block.generates()).or_insert((block.span(), Vec::new())).1.extend(made);
        }
        for (name, (span, mut items)) in lists {
            // In JSON, blocks that are written out arrive as an attribute.
            let written = entries.iter().filter(|(key, _)| key.as_str() == Some(name));
            items.extend(written.flat_map(|(_, it)| it.elements().unwrap_or_default()).cloned());
            entries.push((Value::string(name, span), Value::tuple(items, span)));
        }
        entries
    }

    fn nested(&mut self, body: &Body, span: &Span) -> Value {
        Value::object(self.arguments(body, &|_| true), span)
    }

    fn dynamic(&mut self, block: &Block) -> Vec<Value> {
        let Some((for_each, content)) =
            block.body.attribute("for_each").zip(block.body.blocks_of("content").next())
        else {
            return Vec::new();
        };
        let collection = self.settle(for_each);
        let pairs = collection.pairs().and_then(|it| self.budget().spend(it.len()).map(|()| it));
        let Ok(pairs) = pairs else {
            // The blocks are made from the collection and from how their content is written.
            let operation: String = content.extent.text().split_whitespace().collect();
            return vec![match collection.is_unknown() {
                true => Value::derived(&operation, [&collection], &for_each.span),
                false => Value::unknown("its for_each is not a collection", &for_each.span),
            }];
        };
        let iterator = block
            .body
            .attribute("iterator")
            .and_then(|it| it.as_word().cloned())
            .unwrap_or_else(|| block.label(0).into());
        let make = |(key, value): (Value, Value)| {
            // The block is edited where its element was written, unless that is a mere switch.
            let span = if value.is_mapping() { value.span.clone() } else { block.span().clone() };
            let fields = Value::record([("key", key), ("value", value)], &span);
            self.with_bindings([(iterator.clone(), fields)], |this| {
                this.nested(&content.body, &span)
            })
        };
        pairs.into_iter().map(make).collect()
    }
}
