//! A template, with the values that it is deployed with.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::branch::Branch;
use super::evaluate::Evaluator;
use crate::load::Context;
use crate::source::{Located, Node, Problem, Span, Stack, Text};

const MAX_STEPS: usize = 5_000_000;

/// The identifiers of the loops around a value, with their values, outermost first.
pub(super) type Scope = Vec<(Text, Node)>;

/// An entry of a map whose loops are written out.
pub(in crate::load::stacks) struct Scoped<'a> {
    pub key: Located<Text>,
    pub value: &'a Node,
    pub(super) scope: Scope,
}

/// What a root stack and all that are nested in it share.
pub(super) struct Run<'a> {
    pub context: &'a Context<'a>,
    /// The root stack's parameters in an environment that the project names. The others then keep
    /// their defaults.
    pub configured: Option<&'a BTreeMap<Text, Text>>,
    pub steps: &'a Cell<usize>,
    /// The names of the root stack's parameters.
    pub inputs: Arc<[Text]>,
}

pub(super) struct Template<'a> {
    pub root: &'a Node,
    pub stack: Stack,
    pub run: &'a Run<'a>,
    /// For a nested stack: its parent, and the resource there that makes it.
    pub parent: Option<(&'a Template<'a>, &'a Scoped<'a>)>,
    pub conditions: FxHashMap<Text, Scoped<'a>>,
}

impl Scoped<'_> {
    pub fn resource_type(&self) -> &str {
        self.value.get_str("Type").unwrap_or_default()
    }

    /// A property as it is written.
    pub fn property(&self, name: &str) -> Option<&Node> {
        self.value.get("Properties")?.get(name)
    }
}

impl<'a> Template<'a> {
    pub fn new(
        root: &'a Node,
        stack: Stack,
        run: &'a Run<'a>,
        parent: Option<(&'a Template<'a>, &'a Scoped<'a>)>,
    ) -> Result<Self, Problem> {
        let mut template = Self { root, stack, run, parent, conditions: FxHashMap::default() };
        let conditions = template.section("Conditions")?;
        template.conditions = conditions.into_iter().map(|it| (it.key.value.clone(), it)).collect();
        Ok(template)
    }

    pub fn section(&self, name: &str) -> Result<Vec<Scoped<'a>>, Problem> {
        let Some(section) = self.root.entry(name) else { return Ok(Vec::new()) };
        let mut entries = Vec::new();
        Evaluator::new(self, Branch::by_defaults(), &[]).unroll(&section.value, &mut entries);
        self.check_budget(&section.key.span).map(|()| entries)
    }

    pub fn parameter(&self, name: &str) -> Option<&'a Node> {
        self.root.get_path(&["Parameters", name])
    }

    /// The resources that make this stack and those around it, innermost first.
    pub fn ancestors(&self) -> impl Iterator<Item = (&'a Template<'a>, &'a Scoped<'a>)> + use<'a> {
        std::iter::successors(self.parent, |(template, _)| template.parent)
    }

    /// Counts work, and tells whether there is room for it.
    pub fn spend(&self, steps: usize) -> bool {
        self.run.steps.set(self.run.steps.get().saturating_add(steps));
        self.run.steps.get() <= MAX_STEPS
    }

    pub fn check_budget(&self, span: &Span) -> Result<(), Problem> {
        let message = "the template's loops and functions expand past the limit of 5,000,000 steps";
        if self.spend(0) { Ok(()) } else { Err(Problem::new(message, span)) }
    }
}
