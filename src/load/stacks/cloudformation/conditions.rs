//! The `Conditions` section, in three-valued logic: `None` is undecided.

use super::evaluate::{Evaluator, function};
use crate::source::{Kind, Node};

/// Conditions that refer to each other more deeply than this stay undecided.
const MAX_CHAIN: usize = 32;

impl Evaluator<'_> {
    pub fn condition(&mut self, name: &str) -> Option<bool> {
        if let Some(settled) = self.conditions.get(name) {
            return *settled;
        }
        let declared =
            self.template.conditions.get(name).filter(|_| self.condition_depth < MAX_CHAIN)?;
        // Entered first, so that a condition that refers to itself comes out undecided.
        self.conditions.insert(name.into(), None);
        self.condition_depth += 1;
        let value = self.within(declared.scope.clone(), |this| this.truth(declared.value));
        self.condition_depth -= 1;
        self.conditions.insert(name.into(), value);
        value
    }

    /// The first argument of `Fn::If`: a condition's name or, with language extensions, its body.
    pub fn test(&mut self, node: &Node) -> Option<bool> {
        match function(node) {
            Some(("Equals" | "And" | "Or" | "Not" | "Condition", _)) => self.truth(node),
            _ => {
                let name = self.evaluate(node);
                self.condition(name.as_str()?)
            }
        }
    }

    fn truth(&mut self, node: &Node) -> Option<bool> {
        if !self.template.spend(1) {
            return None;
        }
        let reference = || Some(("Condition", node.get("Condition")?));
        match function(node).or_else(reference) {
            Some(("Condition", name)) => self.test(name),
            Some(("Not", operands)) => self.truth(operands.items().first()?).map(|value| !value),
            Some(("And", operands)) => self.first_that_is(false, operands),
            Some(("Or", operands)) => self.first_that_is(true, operands),
            Some(("Equals", operands)) => match operands.items() {
                [left, right] => self.equals(left, right),
                _ => None,
            },
            _ => self.evaluate(node).as_bool(),
        }
    }

    /// `decisive` if any operand is, its opposite if all are, and otherwise undecided.
    fn first_that_is(&mut self, decisive: bool, operands: &Node) -> Option<bool> {
        let mut result = Some(!decisive);
        for operand in operands.items() {
            match self.truth(operand) {
                Some(value) if value == decisive => return Some(decisive),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }

    fn equals(&mut self, left: &Node, right: &Node) -> Option<bool> {
        let (left_value, right_value) = (self.evaluate(left), self.evaluate(right));
        let (open, value) = match (left_value.as_str(), right_value.as_str()) {
            (Some(left), Some(right)) => return Some(left == right),
            (None, Some(value)) if left_value.is_unknown() => (left, value),
            (Some(value), None) if right_value.is_unknown() => (right, value),
            _ => return None,
        };
        let subject = spell(open);
        let allowed =
            self.template.parameter(&subject).map_or(&[][..], |it| it.items_at("AllowedValues"));
        let allowed: Vec<_> = allowed.iter().filter_map(Node::as_str).collect();
        self.branch.ask(&subject, value, &allowed)
    }
}

/// An expression in one spelling, whether it was written in the short form or the long.
fn spell(node: &Node) -> String {
    match (function(node), &node.kind) {
        (Some(("Ref", name)), _) => spell(name),
        (Some((name, argument)), _) => format!("{name}({})", spell(argument)),
        (_, Kind::List(items)) => items.iter().map(spell).collect::<Vec<_>>().join(", "),
        _ => node.as_str().unwrap_or_else(|| node.span.text()).to_owned(),
    }
}
