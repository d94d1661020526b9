//! Tests that may go either way.

use super::heap::{Id, Kind, Object};
use super::value::{Choice, Piece, Value};
use super::{Flow, Machine};
use crate::load::code::languages::Language;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Truth {
    Known(bool),
    /// True if the choice has this answer.
    Open(Choice, bool),
}

impl Truth {
    pub fn negated(self) -> Value {
        match self {
            Self::Known(holds) => Value::Bool(!holds),
            Self::Open(choice, answer) => Value::answer(choice, !answer),
        }
    }
}

impl Machine<'_> {
    /// A value, less the alternatives that the way here rules out.
    pub fn narrow(&self, value: Value) -> Value {
        if matches!(value, Value::Either(_)) { value.given_all(&self.assumed) } else { value }
    }

    pub(super) fn truth(&mut self, value: &Value) -> Truth {
        let truth = match value {
            Value::Absent | Value::Null => Truth::Known(false),
            Value::Bool(holds) => Truth::Known(*holds),
            Value::Number(number) => Truth::Known(number != "0"),
            Value::Text(words) => Truth::Known(
                words
                    .pieces
                    .iter()
                    .any(|it| !matches!(it, Piece::Literal(text) if text.is_empty())),
            ),
            Value::Unknown(hole) => Truth::Open(hole.id, true),
            Value::Object(id) if self.script().language == Language::Python => {
                self.has_contents(*id)
            }
            Value::Either(it) => match it.sides.each_ref().map(|side| self.truth(side)) {
                [yes, no] if yes == no => yes,
                [Truth::Known(yes), Truth::Known(_)] => Truth::Open(it.choice, yes),
                _ => Truth::Open(self.new_choice(), true),
            },
            _ => Truth::Known(true),
        };
        match truth {
            Truth::Open(choice, answer) => self
                .assumed
                .iter()
                .find(|it| it.0 == choice)
                .map_or(truth, |it| Truth::Known(it.1 == answer)),
            known => known,
        }
    }

    fn has_contents(&mut self, id: Id) -> Truth {
        let object = self.heap.get(id);
        let mut contents = object.entries.values().chain(&object.items);
        match object.kind {
            Kind::Plain | Kind::List
                if contents.clone().next().is_none() && object.rest.is_none() =>
            {
                Truth::Known(false)
            }
            Kind::Plain | Kind::List
                if contents.all(|it| matches!(it, Value::Either(_) | Value::Absent)) =>
            {
                Truth::Open(self.new_choice(), true)
            }
            _ => Truth::Known(true),
        }
    }

    /// Runs `side` with whether a test holds: once if that is known, and else both ways.
    pub(super) fn branch(
        &mut self,
        test: &Value,
        mut side: impl FnMut(&mut Self, bool) -> (Flow, Value),
    ) -> (Flow, Value) {
        let function = self.frame.closure.as_ref().map(|it| it.site());
        let truth = if function.is_some() && function == self.doubted {
            Truth::Open(self.new_choice(), true)
        } else {
            self.truth(test)
        };
        match truth {
            Truth::Known(holds) => {
                self.outcome.partly_run.extend(function);
                side(self, holds)
            }
            Truth::Open(choice, answer) => self.fork(choice, |this, yes| side(this, yes == answer)),
        }
    }

    pub(super) fn fork(
        &mut self,
        choice: Choice,
        mut side: impl FnMut(&mut Self, bool) -> (Flow, Value),
    ) -> (Flow, Value) {
        let [(yes, yes_changes), (no, no_changes)] = [true, false].map(|answer| {
            let known = self.assumed.len();
            self.assumed.push((choice, answer));
            self.heap.begin();
            let result = side(self, answer);
            self.assumed.truncate(known);
            (result, self.heap.undo())
        });
        let (flows, floor) = ([yes.0, no.0], self.frame.floor);
        self.spend(
            yes_changes.values().chain(no_changes.values()).map(|it| it.entries.len() / 4).sum(),
        );
        self.heap.merge(choice, [yes_changes, no_changes], |side, id, object: &Object| match flows
            [side]
        {
            Flow::Throw => false,
            Flow::Return => id < floor || !matches!(object.kind, Kind::Scope { .. }),
            _ => true,
        });
        if (flows[0] == Flow::Next) != (flows[1] == Flow::Next) {
            self.assumed.push((choice, flows[0] == Flow::Next));
        }
        (flows[0].min(flows[1]), Value::either(choice, yes.1, no.1))
    }

    /// Does something that may or may not happen.
    pub(super) fn perhaps(&mut self, mut act: impl FnMut(&mut Self)) {
        let choice = self.new_choice();
        self.fork(choice, |this, happens| {
            if happens {
                act(this);
            }
            (Flow::Next, Value::Absent)
        });
    }

    /// Does something with each alternative of a value. One that is nothing would be an exception,
    /// unless it is the only one.
    pub fn distribute(
        &mut self,
        value: &Value,
        act: &mut dyn FnMut(&mut Self, &Value) -> Value,
    ) -> Value {
        let Value::Either(either) = value else { return act(self, value) };
        match either.sides.iter().position(Value::is_nothing) {
            Some(nothing) => self.distribute(&either.sides[1 - nothing], act),
            None => {
                self.fork(either.choice, |this, yes| {
                    (Flow::Next, this.distribute(&either.sides[usize::from(!yes)], act))
                })
                .1
            }
        }
    }
}
