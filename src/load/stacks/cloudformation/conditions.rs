//! The `Conditions` section, in three-valued logic: `None` is undecided.

use super::branch::Subject;
use super::evaluate::{Evaluator, function};
use crate::source::{Node, Partial, Reference};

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
            Some(("Contains", operands)) => match operands.items() {
                [options, value] => self.contains(options, value),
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
        let (open, other) = match self.template.open_parameter(left) {
            None if self.template.open_parameter(right).is_some() => (right, left),
            _ => (left, right),
        };
        let other = self.evaluate(other);
        if let Some((subject, value)) = self.template.open_parameter(open).zip(other.as_str()) {
            return self.branch.ask(&subject, value);
        }
        let open = self.evaluate(open);
        let (open, value) = match (open.as_str(), other.as_str()) {
            (Some(left), Some(right)) => return Some(left == right),
            (None, Some(value)) => (&open, value),
            (Some(value), None) => (&other, value),
            (None, None) => return None,
        };
        let text = open.as_partial()?;
        if !text.may_equal(&Partial::<()>::literal(value)) {
            return Some(false);
        }
        let name = text.as_hole().map_or_else(|| text.to_string(), Reference::to_string);
        self.branch.ask(&Subject { name: name.into(), ..Subject::default() }, value)
    }

    fn contains(&mut self, options: &Node, value: &Node) -> Option<bool> {
        let answers: Vec<_> = options.items().iter().map(|it| self.equals(value, it)).collect();
        let is_settled = options.is_list() && answers.iter().all(Option::is_some);
        answers.contains(&Some(true)).then_some(true).or(is_settled.then_some(false))
    }

    /// Whether the template's `Rules` refuse the parameters of this branch.
    pub fn breaks_a_rule(&mut self) -> bool {
        self.template.root.entries_at("Rules").iter().any(|rule| {
            rule.value.get("RuleCondition").is_none_or(|it| self.truth(it) == Some(true))
                && rule.value.items_at("Assertions").iter().any(|it| {
                    it.get("Assert").is_some_and(|assertion| self.truth(assertion) == Some(false))
                })
        })
    }
}
