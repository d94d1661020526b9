//! Resolves references, mappings, `Fn::If` and `Fn::ForEach`. What cannot be resolved is unknown.

use std::cell::Cell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::branch::Branch;
use crate::source::{Entry, Kind, Located, Node, Problem, Span, Text};

const MAX_STEPS: usize = 5_000_000;
const LOOP_PREFIX: &str = "Fn::ForEach::";

/// The identifiers of the loops around a value, with their values, outermost first.
pub(super) type Scope = Vec<(Text, Node)>;

/// An entry of a map whose loops are written out.
pub(super) struct Scoped<'a> {
    pub key: Located<Text>,
    pub value: &'a Node,
    pub scope: Scope,
}

pub(super) struct Template<'a> {
    root: &'a Node,
    given: &'a BTreeMap<String, String>,
    pub conditions: FxHashMap<Text, Scoped<'a>>,
    steps: Cell<usize>,
}

pub(super) struct Evaluator<'a> {
    pub template: &'a Template<'a>,
    pub branch: Branch,
    pub conditions: FxHashMap<Text, Option<bool>>,
    pub condition_depth: usize,
    scope: Scope,
    names_resources: bool,
}

/// A function call in either form, as its name without `Fn::` and its argument.
pub(super) fn function(node: &Node) -> Option<(&str, &Node)> {
    match (&node.kind, node.entries()) {
        (Kind::Tagged(tagged), _) => Some((&tagged.0, &tagged.1)),
        (_, [only]) if only.key.value == "Ref" => Some(("Ref", &only.value)),
        (_, [only]) if !only.key.value.starts_with(LOOP_PREFIX) => {
            Some((only.key.value.strip_prefix("Fn::")?, &only.value))
        }
        _ => None,
    }
}

impl<'a> Template<'a> {
    pub fn new(root: &'a Node, given: &'a BTreeMap<String, String>) -> Result<Self, Problem> {
        let mut template =
            Self { root, given, conditions: FxHashMap::default(), steps: Cell::new(0) };
        let conditions = template.section("Conditions")?;
        template.conditions = conditions.into_iter().map(|it| (it.key.value.clone(), it)).collect();
        Ok(template)
    }

    pub fn section(&self, name: &str) -> Result<Vec<Scoped<'a>>, Problem> {
        let Some(section) = self.root.entry(name) else { return Ok(Vec::new()) };
        let mut entries = Vec::new();
        Evaluator::new(self, Branch::undecided(), &[]).unroll(&section.value, &mut entries);
        self.check_budget(&section.key.span).map(|()| entries)
    }

    pub fn parameter(&self, name: &str) -> Option<&'a Node> {
        self.root.get_path(&["Parameters", name])
    }

    /// Counts work, and tells whether there is room for it.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.steps.get() <= MAX_STEPS
    }

    pub fn check_budget(&self, span: &Span) -> Result<(), Problem> {
        let message = "the template's loops and functions expand past the limit of 5,000,000 steps";
        if self.spend(0) { Ok(()) } else { Err(Problem::new(message, span)) }
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(template: &'a Template<'a>, branch: Branch, scope: &[(Text, Node)]) -> Self {
        let conditions = FxHashMap::default();
        Self {
            template,
            branch,
            conditions,
            condition_depth: 0,
            scope: scope.to_vec(),
            names_resources: false,
        }
    }

    /// Makes a reference to a resource give its logical id.
    pub fn naming_resources(self) -> Self {
        Self { names_resources: true, ..self }
    }

    /// A resource's properties. Only wanted ones are evaluated, so that a condition on a tag does
    /// not make another branch.
    pub fn properties(&mut self, resource: &Scoped<'_>, wanted: impl Fn(&Text) -> bool) -> Node {
        match resource.value.get("Properties") {
            Some(node) if node.is_map() && function(node).is_none() => self.map(node, &wanted),
            Some(node) => self.evaluate(node),
            None => Node::map([], &resource.key.span),
        }
    }

    /// `AWS::NoValue` comes out as null.
    pub fn evaluate(&mut self, node: &Node) -> Node {
        if !self.template.spend(1) {
            return Node::unknown("the template is too large", &node.span);
        }
        match (function(node), &node.kind) {
            (Some((name, argument)), _) => self.call(name, argument, &node.span),
            (_, Kind::List(items)) => {
                Node::list(items.iter().map(|item| self.evaluate(item)), &node.span)
            }
            (_, Kind::Map(_)) => self.map(node, &|_| true),
            _ => node.clone(),
        }
    }

    pub fn within<T>(&mut self, scope: Scope, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.scope = outer;
        result
    }

    pub fn reference(&mut self, name: &str, span: &Span) -> Node {
        if let Some((_, value)) = self.scope.iter().rfind(|(identifier, _)| identifier == name) {
            return value.clone();
        }
        if name == "AWS::NoValue" {
            return Node::new(Kind::Null, span);
        }
        let declared = self.template.parameter(name);
        let kind = declared.and_then(|it| it.get_str("Type")).unwrap_or_default();
        if kind.starts_with("AWS::SSM::Parameter::Value") {
            return Node::unknown(format!("parameter {name} is read from Systems Manager"), span);
        }
        let given = self
            .template
            .given
            .get(name)
            .map(String::as_str)
            .or(self.branch.value_of(name).map(Text::as_str));
        let value =
            given.map(|text| Node::text(text, span)).or_else(|| declared?.get("Default").cloned());
        match value {
            Some(value) if kind == "CommaDelimitedList" || kind.starts_with("List<") => {
                match value.as_str() {
                    Some(text) => Node::list(
                        text.split(',').map(|it| Node::text(it.trim(), &value.span)),
                        &value.span,
                    ),
                    None => value,
                }
            }
            Some(value) => value,
            None if declared.is_some() => {
                Node::unknown(format!("parameter {name} has no default"), span)
            }
            None if self.names_resources
                && self.template.root.get_path(&["Resources", name]).is_some() =>
            {
                Node::text(name, span)
            }
            None => Node::unknown(format!("{name} is known only at deployment"), span),
        }
    }

    fn map(&mut self, node: &Node, wanted: &dyn Fn(&Text) -> bool) -> Node {
        if node.entry("Fn::Transform").is_some() {
            return Node::unknown("a macro fills it in", &node.span);
        }
        let mut unrolled = Vec::with_capacity(node.entries().len());
        self.unroll(node, &mut unrolled);
        let entries = unrolled.into_iter().filter(|it| wanted(&it.key.value)).map(|it| Entry {
            value: self.within(it.scope, |this| this.evaluate(it.value)),
            key: it.key,
        });
        Node::map(entries, &node.span)
    }

    fn call(&mut self, name: &str, argument: &Node, span: &Span) -> Node {
        let result = match (name, argument.items()) {
            ("If", [test, yes, no]) => Some(match self.test(test) {
                Some(holds) => self.evaluate(if holds { yes } else { no }),
                None => Node::unknown("it depends on a condition that is not decided", span),
            }),
            ("Ref", _) => self.evaluate(argument).as_str().map(|name| self.reference(name, span)),
            ("FindInMap", [map, first, second, options @ ..]) => {
                self.find_in_map([map, first, second], options)
            }
            _ => self.string_function(name, argument, span),
        };
        result.unwrap_or_else(|| {
            Node::unknown(format!("{name} is resolved only at deployment"), span)
        })
    }

    fn find_in_map(&mut self, keys: [&Node; 3], options: &[Node]) -> Option<Node> {
        let mut found = self.template.root.get("Mappings");
        for key in keys {
            let key = self.evaluate(key);
            let Some(name) = key.as_str() else { return key.is_unknown().then_some(key) };
            found = found.and_then(|node| node.get(name));
        }
        // A mapping holds no functions, and one that seems to is filled in by a macro.
        found.cloned().or_else(|| Some(self.evaluate(options.first()?.get("DefaultValue")?)))
    }

    /// Writes out a map's loops. One over an unknown collection runs once, with an unknown value.
    fn unroll<'n>(&mut self, map: &'n Node, out: &mut Vec<Scoped<'n>>) {
        for entry in map.entries() {
            let loop_parts = entry.key.value.starts_with(LOOP_PREFIX).then(|| entry.value.items());
            let Some([identifier, collection, body]) = loop_parts else {
                let key = Located::new(self.fill_key(&entry.key.value), &entry.key.span);
                self.template.spend(self.scope.len() * 10);
                out.push(Scoped { key, value: &entry.value, scope: self.scope.clone() });
                continue;
            };
            let collection = self.evaluate(collection);
            let values = if collection.is_list() {
                collection.items()
            } else {
                std::slice::from_ref(&collection)
            };
            for value in values.iter().take_while(|_| self.template.spend(1)) {
                self.scope.push((identifier.as_str().unwrap_or_default().into(), value.clone()));
                self.unroll(body, out);
                self.scope.pop();
            }
        }
    }

    /// Fills `${Name}` in a key, and `&{Name}`, which drops all but letters and digits.
    fn fill_key(&self, key: &Text) -> Text {
        self.scope.iter().rev().fold(key.clone(), |key, (identifier, value)| match value.as_str() {
            Some(value)
                if key.contains('{') && self.template.spend(key.len() * value.len() / 16) =>
            {
                let plain: String = value.chars().filter(char::is_ascii_alphanumeric).collect();
                key.replace(&format!("${{{identifier}}}"), value)
                    .replace(&format!("&{{{identifier}}}"), &plain)
                    .into()
            }
            _ => key,
        })
    }
}
