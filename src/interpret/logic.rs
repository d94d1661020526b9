//! Conditions over yes-or-no variables, as binary decision diagrams. Equal conditions are the same
//! value, so a contradiction is seen at once.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// An operation that visits more nodes than this gives up.
const MAX_VISITS: usize = 400;
const VISITS_PER_STEP: usize = 4;
/// The most results of an operation that are remembered.
const MAX_RESULTS: usize = 1 << 13;

/// A node's position, doubled, and one more if it is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Condition(u32);

/// Newer variables lie nearer the root, so adding a fresh test to a long path takes one node.
pub(super) type Variable = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    variable: Variable,
    /// Never negated.
    yes: Condition,
    no: Condition,
}

pub(super) struct Logic {
    nodes: Vec<Node>,
    positions: FxHashMap<Node, Condition>,
    /// For each node, the most variables on a way down from it.
    depths: Vec<u32>,
    /// For each node, the last walk that came to it.
    walks: Vec<u32>,
    last_walk: u32,
    conjunctions: Results,
    restrictions: Results,
    last_variable: Variable,
    visits: usize,
    visits_left: usize,
}

/// Recent results of an operation. Each has one slot, and takes it from whatever was there.
struct Results(Vec<[Condition; 3]>);

impl Results {
    fn with_slots(slots: usize) -> Self {
        Self(vec![[Condition::TRUE; 3]; slots])
    }

    fn slot(&mut self, a: Condition, b: Condition) -> &mut [Condition; 3] {
        let hash = (u64::from(a.0) << 32 | u64::from(b.0)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let at = hash >> (u64::BITS - self.0.len().ilog2());
        &mut self.0[at as usize]
    }

    fn get(&mut self, a: Condition, b: Condition) -> Option<Condition> {
        let [first, second, result] = *self.slot(a, b);
        ((first, second) == (a, b)).then_some(result)
    }
}

impl Condition {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn known(self) -> Option<bool> {
        (self.0 < 2).then_some(self == Self::TRUE)
    }

    /// This condition if `holds`, and else its opposite.
    pub fn is(self, holds: bool) -> Self {
        if holds { self } else { !self }
    }

    fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }
}

impl From<bool> for Condition {
    fn from(holds: bool) -> Self {
        Self::TRUE.is(holds)
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl Default for Logic {
    fn default() -> Self {
        Self {
            nodes: vec![Node { variable: 0, yes: Condition::TRUE, no: Condition::TRUE }],
            positions: FxHashMap::default(),
            depths: vec![0],
            walks: vec![0],
            last_walk: 0,
            conjunctions: Results::with_slots(64),
            restrictions: Results::with_slots(64),
            last_variable: 0,
            visits: 0,
            visits_left: 0,
        }
    }
}

impl Logic {
    pub fn new_variable(&mut self) -> (Variable, Condition) {
        self.last_variable += 1;
        (self.last_variable, self.node(self.last_variable, Condition::TRUE, Condition::FALSE))
    }

    pub fn holds(&mut self, variable: Variable) -> Condition {
        self.node(variable, Condition::TRUE, Condition::FALSE)
    }

    /// Where that takes too much work, a new variable stands for `b`. Nobody has asked it, which
    /// marks all that rests on it as not understood.
    pub fn and(&mut self, a: Condition, b: Condition) -> Condition {
        self.visits_left = MAX_VISITS;
        self.conjoin(a, b).unwrap_or_else(|| {
            let variable = self.new_variable().0;
            self.node(variable, a, Condition::FALSE)
        })
    }

    pub fn or(&mut self, a: Condition, b: Condition) -> Condition {
        !self.and(!a, !b)
    }

    pub fn choose(&mut self, test: Condition, yes: Condition, no: Condition) -> Condition {
        let (yes, no) = (self.and(test, yes), self.and(!test, no));
        self.or(yes, no)
    }

    /// Whether two conditions surely cannot both hold. Unlike [`Self::and`], it makes no node.
    pub fn excludes(&mut self, a: Condition, b: Condition) -> bool {
        self.visits_left = MAX_VISITS;
        self.are_apart(a, b)
    }

    fn are_apart(&mut self, mut a: Condition, mut b: Condition) -> bool {
        loop {
            if a == Condition::FALSE || b == Condition::FALSE || a == !b {
                break;
            } else if a == Condition::TRUE || b == Condition::TRUE || a == b {
                return false;
            }
            let variable = self.top(a).max(self.top(b));
            let ([a_yes, a_no], [b_yes, b_no]) = (self.sides(a, variable), self.sides(b, variable));
            if a_yes == Condition::FALSE || b_yes == Condition::FALSE {
                (a, b) = (a_no, b_no);
            } else if a_no == Condition::FALSE || b_no == Condition::FALSE {
                (a, b) = (a_yes, b_yes);
            } else if let Some(known) = self.conjunctions.get(a.min(b), a.max(b)) {
                return known == Condition::FALSE;
            } else if self.visit().is_some()
                && self.are_apart(a_yes, b_yes)
                && self.are_apart(a_no, b_no)
            {
                *self.conjunctions.slot(a.min(b), a.max(b)) =
                    [a.min(b), a.max(b), Condition::FALSE];
                break;
            } else {
                return false;
            }
        }
        true
    }

    /// A simpler condition that agrees with `it` wherever `given` holds.
    pub fn given(&mut self, it: Condition, given: Condition) -> Condition {
        self.visits_left = MAX_VISITS;
        self.restrict(it, given).unwrap_or(it)
    }

    fn depth(&self, it: Condition) -> usize {
        self.depths[it.0 as usize >> 1] as usize
    }

    /// The variable of each of a condition's nodes.
    fn walk(&mut self, it: Condition) -> impl Iterator<Item = Variable> {
        self.last_walk += 1;
        let (mut next, mut pending) = (it, Vec::new());
        std::iter::from_fn(move || {
            loop {
                let at = next.0 as usize >> 1;
                if at > 0
                    && std::mem::replace(&mut self.walks[at], self.last_walk) != self.last_walk
                {
                    let node = self.nodes[at];
                    pending.extend(node.no.known().is_none().then_some(node.no));
                    next = node.yes;
                    return Some(node.variable);
                }
                next = pending.pop()?;
            }
        })
    }

    /// The variables that a condition depends on.
    pub fn support(&mut self, it: Condition) -> Vec<Variable> {
        let mut variables: Vec<_> = self.walk(it).collect();
        self.visits += variables.len();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    pub fn has_more_nodes_than(&mut self, it: Condition, limit: usize) -> bool {
        self.depth(it) > limit || self.walk(it).nth(limit).is_some()
    }

    /// The steps of work since this was last asked.
    pub fn take_work(&mut self) -> usize {
        let steps = self.visits / VISITS_PER_STEP;
        self.visits %= VISITS_PER_STEP;
        steps
    }

    fn node(&mut self, variable: Variable, yes: Condition, no: Condition) -> Condition {
        if yes == no {
            return yes;
        }
        let is_plain = !yes.is_negated();
        let node = Node { variable, yes: yes.is(is_plain), no: no.is(is_plain) };
        let depth = self.depth(yes).max(self.depth(no)) as u32 + 1;
        let slots = self.conjunctions.0.len();
        if self.nodes.len() > slots && slots < MAX_RESULTS {
            [self.conjunctions, self.restrictions] = [slots * 4; 2].map(Results::with_slots);
        }
        let add = || {
            self.nodes.push(node);
            self.depths.push(depth);
            self.walks.push(0);
            Condition((self.nodes.len() as u32 - 1) << 1)
        };
        self.positions.entry(node).or_insert_with(add).is(is_plain)
    }

    fn top(&self, it: Condition) -> Variable {
        self.nodes[it.0 as usize >> 1].variable
    }

    /// What is left of a condition if a variable is true, and if it is false.
    fn sides(&self, it: Condition, variable: Variable) -> [Condition; 2] {
        let node = self.nodes[it.0 as usize >> 1];
        if node.variable == variable {
            [node.yes, node.no].map(|side| side.is(!it.is_negated()))
        } else {
            [it, it]
        }
    }

    fn visit(&mut self) -> Option<()> {
        self.visits += 1;
        self.visits_left = self.visits_left.checked_sub(1)?;
        Some(())
    }

    fn conjoin(&mut self, a: Condition, b: Condition) -> Option<Condition> {
        let (a, b) = (a.min(b), a.max(b));
        if a == Condition::TRUE || a == b {
            return Some(b);
        } else if a == Condition::FALSE || a == !b {
            return Some(Condition::FALSE);
        } else if let Some(known) = self.conjunctions.get(a, b) {
            return Some(known);
        }
        self.visit()?;
        let variable = self.top(a).max(self.top(b));
        let ([a_yes, a_no], [b_yes, b_no]) = (self.sides(a, variable), self.sides(b, variable));
        let (yes, no) = (self.conjoin(a_yes, b_yes)?, self.conjoin(a_no, b_no)?);
        let result = self.node(variable, yes, no);
        *self.conjunctions.slot(a, b) = [a, b, result];
        Some(result)
    }

    fn restrict(&mut self, it: Condition, given: Condition) -> Option<Condition> {
        if it.known().is_some() || given.known().is_some() {
            return Some(it);
        } else if it == given || it == !given {
            return Some((it == given).into());
        } else if let Some(known) = self.restrictions.get(it, given) {
            return Some(known);
        }
        // A path is mostly a chain of answers, and those that are newer than `it` say nothing of it.
        let mut older = given;
        while self.top(older) > self.top(it) {
            match self.sides(older, self.top(older)) {
                [rest, Condition::FALSE] | [Condition::FALSE, rest] => older = rest,
                _ => break,
            }
        }
        if older != given {
            let result = self.restrict(it, older)?;
            *self.restrictions.slot(it, given) = [it, given, result];
            return Some(result);
        }
        self.visit()?;
        let variable = self.top(it).max(self.top(given));
        let ([yes, no], [given_yes, given_no]) =
            (self.sides(it, variable), self.sides(given, variable));
        let result = if yes == no {
            let either = !self.conjoin(!given_yes, !given_no)?;
            self.restrict(it, either)?
        } else if given_yes == Condition::FALSE {
            self.restrict(no, given_no)?
        } else if given_no == Condition::FALSE {
            self.restrict(yes, given_yes)?
        } else {
            let (yes, no) = (self.restrict(yes, given_yes)?, self.restrict(no, given_no)?);
            self.node(variable, yes, no)
        };
        *self.restrictions.slot(it, given) = [it, given, result];
        Some(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every function of three variables, each with its truth table.
    fn all_functions(logic: &mut Logic) -> Vec<(u8, Condition)> {
        let variables = [(); 3].map(|()| logic.new_variable().1);
        let mut function = |table: u8| {
            (0..8).filter(|row| table >> row & 1 == 1).fold(Condition::FALSE, |sum, row| {
                let term = (0..3).fold(Condition::TRUE, |it, at| {
                    logic.and(it, variables[at].is(row >> at & 1 == 1))
                });
                logic.or(sum, term)
            })
        };
        (0..=255).map(|table| (table, function(table))).collect()
    }

    #[test]
    fn operations_agree_with_truth_tables() {
        let mut logic = Logic::default();
        let functions = all_functions(&mut logic);
        for (&(x, a), &(y, b)) in
            functions.iter().flat_map(|a| functions.iter().map(move |b| (a, b)))
        {
            assert_eq!(logic.and(a, b), functions[usize::from(x & y)].1);
            assert_eq!(logic.excludes(a, b), x & y == 0);
            let simpler = logic.given(a, b);
            assert_eq!(logic.and(simpler, b), logic.and(a, b));
            assert!(y == 0 || (simpler == Condition::FALSE) == (x & y == 0));
        }
    }
}
