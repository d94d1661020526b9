//! Resolves references, mappings, `Fn::If` and `Fn::ForEach`. What cannot be resolved is unknown.

use rustc_hash::FxHashMap;

use super::branch::Branch;
use super::template::{Scope, Scoped, Template};
use crate::source::{Entry, Kind, Located, Node, Partial, Reference, Span, Text};

const LOOP_PREFIX: &str = "Fn::ForEach::";

pub(super) struct Evaluator<'a> {
    pub template: &'a Template<'a>,
    pub branch: Branch,
    pub conditions: FxHashMap<Text, Option<bool>>,
    pub condition_depth: usize,
    pub scope: Scope,
}

/// A function call in either form, as its name without `Fn::` and its argument.
pub(in crate::load::stacks) fn function(node: &Node) -> Option<(&str, &Node)> {
    match (&node.kind, node.entries()) {
        (Kind::Tagged(tagged), _) => Some((&tagged.0, &tagged.1)),
        (_, [only]) if only.key.value == "Ref" => Some(("Ref", &only.value)),
        (_, [only]) if !only.key.value.starts_with(LOOP_PREFIX) => {
            Some((only.key.value.strip_prefix("Fn::")?, &only.value))
        }
        _ => None,
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(template: &'a Template<'a>, branch: Branch, scope: &[(Text, Node)]) -> Self {
        let conditions = FxHashMap::default();
        Self { template, branch, conditions, condition_depth: 0, scope: scope.to_vec() }
    }

    /// Works in the same branch at a resource of another template.
    pub fn in_template<T>(
        &mut self,
        template: &'a Template<'a>,
        resource: &Scoped<'_>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let branch = std::mem::replace(&mut self.branch, Branch::undecided());
        let mut other = Self::new(template, branch, &resource.scope);
        other.condition_depth = self.condition_depth;
        let result = work(&mut other);
        self.branch = other.branch;
        result
    }

    /// Whether a resource and the stacks around it may exist in this branch.
    pub fn may_exist(&mut self, resource: &Scoped<'_>) -> bool {
        let holds = |this: &mut Self, resource: &Scoped<'_>| {
            resource.value.get_str("Condition").and_then(|name| this.condition(name)) != Some(false)
        };
        let mut ancestors = self.template.ancestors();
        ancestors.all(|(template, it)| self.in_template(template, it, |this| holds(this, it)))
            && holds(self, resource)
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
        let reason = || format!("{name} is resolved only at deployment");
        let result = match (name, argument.items()) {
            ("If", [test, yes, no]) => Some(match self.test(test) {
                Some(holds) => self.evaluate(if holds { yes } else { no }),
                None => self.either(yes, no, span),
            }),
            ("Ref", _) => self.evaluate(argument).as_str().map(|name| self.reference(name, span)),
            ("GetAtt", _) => {
                let argument = self.evaluate(argument);
                let path = if argument.is_list() {
                    Node::joined(argument.items(), ".", span)
                } else {
                    Some(argument)
                };
                let path = path.as_ref().and_then(|it| it.as_str()?.split_once('.'));
                path.map(|(id, attribute)| self.attribute(id, attribute, span))
            }
            ("ImportValue", _) => {
                let export = self.evaluate(argument).as_partial();
                export.map(|it| Node::reference(Reference::Import(it), reason(), span))
            }
            ("FindInMap", [map, first, second, options @ ..]) => {
                self.find_in_map([map, first, second], options, span)
            }
            _ => self.string_function(name, argument, span),
        };
        result.unwrap_or_else(|| Node::unknown(reason(), span))
    }

    /// The value of an `Fn::If` whose condition is not decided.
    fn either(&mut self, yes: &Node, no: &Node, span: &Span) -> Node {
        let reason = "it depends on a condition that is not decided";
        let mut text = |node| match self.evaluate(node) {
            value if value.is_null() => Some(Partial::default()),
            value => value.as_partial(),
        };
        match text(yes).zip(text(no)) {
            Some((yes, no)) if yes == no && !yes.pieces().is_empty() => {
                Node::partial(yes, reason, span)
            }
            Some((yes, no)) => Node::reference(Reference::OneOf(vec![yes, no]), reason, span),
            None => Node::unknown(reason, span),
        }
    }

    fn find_in_map(&mut self, keys: [&Node; 3], options: &[Node], span: &Span) -> Option<Node> {
        let mut found = self.template.root.get("Mappings");
        for key in keys {
            // A mapping that is looked up by a parameter has an entry for each environment.
            if let Some(subject) = self.template.open_parameter(key) {
                let entries = found.map_or(&[][..], Node::entries);
                self.template.spend(entries.len());
                self.branch.choose(&subject, entries.iter().map(|it| it.key.value.as_str()));
            }
            let key = self.evaluate(key);
            let Some(name) = key.as_str() else {
                return key.unresolved().map(|it| Node::unknown(it.reason.clone(), span));
            };
            found = found.and_then(|node| node.get(name));
        }
        // A mapping holds no functions, and one that seems to is filled in by a macro.
        found.cloned().or_else(|| Some(self.evaluate(options.first()?.get("DefaultValue")?)))
    }

    /// Writes out a map's loops. One over an unknown collection runs once, with an unknown value.
    pub fn unroll<'n>(&mut self, map: &'n Node, out: &mut Vec<Scoped<'n>>) {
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
