//! Finds the instances of the resources that bear on tables, and evaluates their arguments.

use std::rc::Rc;

use indexmap::IndexMap;

use super::evaluate::Evaluator;
use super::history;
use super::instance::{Configuration, Instance, Repetition};
use super::module::{INSTALLED_DIRECTORY, Module};
use super::syntax::{Block, Body};
use super::value::{self, Failure};
use crate::load::stacks::terraform::shape::Resource;
use crate::source::{Entry, Kind, Located, Node, Problem, Span, Text};

const MAX_INSTANCES: usize = 10_000;

/// What an instance costs against the budget, which so bounds them to 200,000 in all.
const INSTANCE_STEPS: usize = 100;

/// Arguments that say nothing about a design, and may refer to a great deal.
const UNREAD: [&str; 13] = [
    "count",
    "depends_on",
    "for_each",
    "lifecycle",
    "point_in_time_recovery",
    "provider",
    "provisioner",
    "server_side_encryption",
    "sse_specification",
    "stream_enabled",
    "stream_view_type",
    "tags",
    "timeouts",
];

impl Configuration<'_> {
    pub fn resources(&self, root: &Module) -> Vec<Resource> {
        let mut resources = Vec::new();
        if self.may_have_tables(root) {
            self.collect(&Instance::root(root), &mut resources);
        } else if self.context.inputs.needs_history {
            history::record(&Instance::root(root), self.context);
        }
        if let Some(file) = root.files.first().filter(|_| self.budget.is_spent()) {
            self.report(Problem::in_file(
                "the module expands past the limit of 20,000,000 steps",
                file.source.path(),
            ));
            resources.clear();
        }
        resources
    }

    fn collect<'c>(&'c self, instance: &Rc<Instance<'c>>, resources: &mut Vec<Resource>) {
        let module = instance.contents.module;
        if self.context.inputs.needs_history {
            history::record(instance, self.context);
        }
        let mut evaluator = Evaluator::new(self, instance, Vec::new());
        for block in instance.contents.resources().values() {
            for repetition in evaluator.repetitions(block) {
                resources.push(evaluator.resource(block, repetition));
            }
        }
        for block in
            module.named_blocks("module", |file| self.may_call_tables(module, file)).values()
        {
            let Some(callee) = self.callee(instance, block).filter(|it| self.may_have_tables(it))
            else {
                continue;
            };
            self.context.include(&callee.directory);
            for repetition in evaluator.repetitions(block) {
                self.collect(&Instance::called(instance, block, callee, repetition), resources);
            }
        }
        let holding_tables = module
            .files
            .iter()
            .filter(|file| file.mentions_table || self.may_call_tables(module, file));
        holding_tables
            .filter_map(|file| file.body().as_ref().err())
            .for_each(|problem| self.report(problem.clone()));
    }
}

impl Evaluator<'_, '_> {
    /// The instances of a block. One whose `count` or `for_each` is unknown has one.
    pub fn repetitions(&mut self, block: &Block) -> Vec<Repetition> {
        let bound = |name: &str, key: Node, fields: Vec<(&str, Node)>| {
            let span = key.span.clone();
            let fields = Node::map(
                fields.into_iter().map(|(name, value)| Entry::new(name, &span, value)),
                &span,
            );
            Repetition { key: Some(key), bindings: vec![(name.into(), fields)] }
        };
        let (repetitions, span): (Vec<_>, _) =
            match (block.body.attribute("count"), block.body.attribute("for_each")) {
                (Some(count), _) => {
                    let total = self
                        .settle(count)
                        .as_number()
                        .unwrap_or(1.0)
                        .min(MAX_INSTANCES as f64 + 1.0) as usize;
                    let positions =
                        (0..total).filter_map(|at| value::number(at as f64, &count.span).ok());
                    (
                        positions
                            .map(|at| bound("count", at.clone(), vec![("index", at)]))
                            .collect(),
                        &count.span,
                    )
                }
                (None, Some(for_each)) => {
                    let collection = self.settle(for_each);
                    let unknown = || {
                        value::first_unknown([&collection], &for_each.span).unwrap_or_else(|| {
                            Node::unknown("its for_each is not a collection", &for_each.span)
                        })
                    };
                    let pairs =
                        value::pairs(&collection).unwrap_or_else(|_| vec![(unknown(), unknown())]);
                    (
                        pairs
                            .into_iter()
                            .map(|(key, value)| {
                                bound("each", key.clone(), vec![("key", key), ("value", value)])
                            })
                            .collect(),
                        &for_each.span,
                    )
                }
                (None, None) => (vec![Repetition::default()], block.span()),
            };
        if repetitions.len() > MAX_INSTANCES {
            self.configuration
                .report(Problem::new("this makes more instances than the limit of 10,000", span));
            return Vec::new();
        }
        if self.budget().spend(repetitions.len() * INSTANCE_STEPS).is_ok() {
            repetitions
        } else {
            Vec::new()
        }
    }

    fn resource(&mut self, block: &Block, repetition: Repetition) -> Resource {
        let (kind, name) = (block.label(0), block.label(1));
        let address = self.instance.address(&format!("{kind}.{name}"), &repetition);
        let doubts = &self.configuration.empty_defaults_used;
        let (arguments, is_provisional) = self.with_bindings(repetition.bindings, |this| {
            let is_name = |name: &str| name == "name" || name == "table_name";
            let names = this.arguments(&block.body, &is_name);
            let doubts_before = doubts.get();
            let rest =
                this.arguments(&block.body, &|name| !is_name(name) && !UNREAD.contains(&name));
            (
                Node::map(
                    names.into_iter().chain(rest).chain(history::lifecycle(&block.body)),
                    block.span(),
                ),
                doubts.get() > doubts_before,
            )
        });
        let mut callers: Vec<_> = self
            .instance
            .calls()
            .map(|call| call.block.span().clone())
            .filter(|it| !is_installed(it))
            .collect();
        callers.reverse();
        let arguments = self
            .budget()
            .weigh(&arguments)
            .map_or_else(|Failure(reason)| Node::unknown(reason, block.span()), |()| arguments);
        Resource {
            kind: kind.into(),
            aliases: crate::load::stacks::terraform::aliases(&address, name),
            address: address.into(),
            span: editable(block.span(), callers.last()).clone(),
            arguments: finish(&arguments, callers.last()),
            callers,
            is_provisional,
        }
    }

    /// A body's attributes, and a list for each kind of block in it.
    fn arguments(&mut self, body: &Body, wanted: &dyn Fn(&str) -> bool) -> Vec<Entry> {
        let attributes = body.attributes.iter().filter(|(key, _)| wanted(&key.value));
        let mut entries: Vec<_> = attributes
            .map(|(key, value)| Entry { key: key.clone(), value: self.settle(value) })
            .collect();
        let mut lists: IndexMap<&str, (&Span, Vec<Node>)> = IndexMap::new();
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
            items.extend(
                entries
                    .iter()
                    .filter(|it| it.key.value == name)
                    .flat_map(|it| it.value.items())
                    .cloned(),
            );
            entries.push(Entry::new(name, span, Node::list(items, span)));
        }
        entries
    }

    fn nested(&mut self, body: &Body, span: &Span) -> Node {
        Node::map(self.arguments(body, &|_| true), span)
    }

    fn dynamic(&mut self, block: &Block) -> Vec<Node> {
        let Some((for_each, content)) =
            block.body.attribute("for_each").zip(block.body.blocks_of("content").next())
        else {
            return Vec::new();
        };
        let collection = self.settle(for_each);
        let pairs = match value::pairs(&collection)
            .and_then(|pairs| self.budget().spend(pairs.len()).map(|()| pairs))
        {
            Ok(pairs) => pairs,
            Err(Failure(reason)) => {
                return vec![
                    value::first_unknown([&collection], &for_each.span)
                        .unwrap_or_else(|| Node::unknown(reason, &for_each.span)),
                ];
            }
        };
        let iterator = block
            .body
            .attribute("iterator")
            .and_then(|it| it.as_word().cloned())
            .unwrap_or_else(|| block.label(0).into());
        let make = |(key, value): (Node, Node)| {
            // The block is edited where its element was written, unless that is a mere switch.
            let span = if value.is_map() { value.span.clone() } else { block.span().clone() };
            let fields = Node::map(
                [Entry::new("key", &span, key), Entry::new("value", &span, value)],
                &span,
            );
            self.with_bindings([(iterator.clone(), fields)], |this| {
                this.nested(&content.body, &span)
            })
        };
        pairs.into_iter().map(make).collect()
    }
}

fn is_installed(span: &Span) -> bool {
    crate::load::mentions(&span.path().to_string_lossy(), INSTALLED_DIRECTORY)
        && span.path().components().any(|it| it.as_os_str() == INSTALLED_DIRECTORY)
}

/// What an installed module says is reported at the call to it.
fn editable<'a>(span: &'a Span, call: Option<&'a Span>) -> &'a Span {
    call.filter(|_| is_installed(span)).unwrap_or(span)
}

/// A value as readers take it: with sets as lists, and only spans that the user can edit.
fn finish(value: &Node, call: Option<&Span>) -> Node {
    let span = editable(&value.span, call);
    match (&value.kind, value::elements(value)) {
        (_, Some(members)) => Node::list(members.iter().map(|member| finish(member, call)), span),
        (Kind::Map(_), _) => {
            let key = |it: &Entry| {
                Located::<Text>::new(it.key.value.clone(), editable(&it.key.span, call))
            };
            Node::map(
                value
                    .entries()
                    .iter()
                    .map(|it| Entry { key: key(it), value: finish(&it.value, call) }),
                span,
            )
        }
        (other, _) => Node::new(other.clone(), span),
    }
}
