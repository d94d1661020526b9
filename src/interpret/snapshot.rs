//! Copies a value out of the heap, once for each way that the tests which bear on it may turn out.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use super::heap::{Object, ObjectKind};
use super::hole::Origin;
use super::{
    Condition, Data, DataElement, DataKind, DataMap, Hole, Interpreter, Site, Unknown, Value,
    Variant,
};
use crate::source::{Partial, Piece, Text};

/// Past this many variants, one more stands for the rest, in which all that varies is unknown.
const MAX_VARIANTS: usize = 24;
/// So it does once the variants have taken this many steps.
const MAX_STEPS: usize = 12_000;
/// Choices inside choices multiply, so a choice inside this many others is unknown.
const MAX_OPEN_CHOICES: usize = 2;
/// What lies deeper in an argument is unknown.
const MAX_DEPTH: usize = 24;

/// Which differences in a member of an argument make variants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Whole,
    /// Which entries it has, but not what they hold.
    Keys,
    None,
}

struct Snapshot<'r, 'a> {
    run: &'r mut Interpreter<'a>,
    detail_of: fn(&str) -> Detail,
    /// The answers to give first. Later tests hold.
    planned: &'r [bool],
    answers: Vec<(Condition, bool)>,
    depth: usize,
    open_choices: usize,
}

impl Interpreter<'_> {
    pub(super) fn variants(
        &mut self,
        value: &Value,
        detail_of: fn(&str) -> Detail,
    ) -> Vec<Variant> {
        let (path, mut tests, mut variants) = (self.path, indexmap::IndexSet::new(), Vec::new());
        let start = self.budget.spent;
        let mut untried = VecDeque::from([Vec::new()]);
        while let Some(planned) = untried.pop_front() {
            let is_last = variants.len() == MAX_VARIANTS
                || !self.spend(1)
                || self.budget.spent > start + MAX_STEPS;
            let mut snapshot = Snapshot {
                run: self,
                detail_of,
                planned: &planned,
                answers: Vec::new(),
                depth: 0,
                open_choices: 0,
            };
            let argument = snapshot.data(
                value,
                Site::default(),
                if is_last { Detail::None } else { Detail::Whole },
            );
            let answers = snapshot.answers;
            let flipped = |at: usize| answers[..at].iter().map(|it| it.1).chain([false]).collect();
            untried.extend((planned.len()..answers.len()).map(flipped));
            let is_certain = !is_last
                && (answers.is_empty() || !self.rests_on_unknown(path))
                && self.is_certain(&answers.iter().map(|it| it.0).collect::<Vec<_>>());
            // A test and its opposite are one test.
            let numbered = |(test, holds): (Condition, bool)| {
                (tests.insert_full(test.min(!test)).0, holds == (test < !test))
            };
            variants.push(Variant {
                argument,
                answers: answers.into_iter().map(numbered).collect(),
                is_certain,
            });
            (self.path, self.budget.before_statement) = (path, self.budget.spent);
            if is_last {
                break;
            }
        }
        variants
    }
}

impl Snapshot<'_, '_> {
    fn decide(&mut self, test: Condition) -> bool {
        let test = self.run.simplified(test);
        test.known().unwrap_or_else(|| {
            let holds = self.planned.get(self.answers.len()).copied().unwrap_or(true);
            self.answers.push((test, holds));
            self.run.assume(test.is(holds));
            holds
        })
    }

    fn decided(&mut self, value: &Value) -> Value {
        let mut value = self.run.narrowed(value.clone());
        while let Value::Either(it) = &value {
            value = if self.decide(it.test) { it.yes.clone() } else { it.no.clone() };
        }
        value
    }

    /// Looks at something on the paths where a condition holds.
    fn assuming<T>(&mut self, when: Condition, look: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.run.path;
        self.run.assume(when);
        let (start, result) = (self.run.path, look(self));
        let elsewhere = self.run.logic.and(before, !when);
        self.run.path = if self.run.path == start {
            before
        } else {
            self.run.logic.or(self.run.path, elsewhere)
        };
        result
    }

    fn data(&mut self, value: &Value, site: Site, detail: Detail) -> Data {
        let value = if detail == Detail::None {
            self.run.narrowed(value.clone())
        } else {
            self.decided(value)
        };
        let span = Some(value.site().unwrap_or(site))
            .filter(|it| it.at.end > 0)
            .map(|it| self.run.locate(it));
        self.depth += 1;
        let kind = match &value {
            _ if self.depth > MAX_DEPTH || !self.run.spend(1) => DataKind::Unknown(Arc::default()),
            Value::Absent | Value::Undefined => DataKind::Undefined,
            Value::Null => DataKind::Null,
            Value::Bool(flag) => DataKind::Bool(*flag),
            Value::Number(number) => DataKind::Number(*number),
            Value::Text(..) | Value::Template(_) => DataKind::Text(self.text(&value, detail)),
            Value::Unknown(hole) => match self.run.heap.overlay(hole) {
                Some(id) => self.map(&self.run.heap.get(id).clone(), detail),
                None => DataKind::Unknown(unknown(hole)),
            },
            Value::Either(_) if self.open_choices >= MAX_OPEN_CHOICES => {
                let any = self.run.computed_hole(std::slice::from_ref(&value));
                DataKind::Unknown(unknown(&Rc::new(any)))
            }
            Value::Either(_) => {
                self.open_choices += 1;
                let cases = self.run.cases(&value).into_iter();
                let each = |(when, it)| self.assuming(when, |this| this.data(&it, site, detail));
                let options = cases.map(each).collect();
                self.open_choices -= 1;
                DataKind::OneOf(options)
            }
            Value::Object(_)
                if let extended @ Value::Native(native) = &self.run.extended(&value)
                    && !native.parts().is_empty() =>
            {
                self.data(extended, site, detail).kind
            }
            Value::Object(id) => match self.run.heap.get(*id).kind {
                ObjectKind::List => DataKind::List(self.elements(&value, site, detail)),
                ObjectKind::Set => DataKind::Set(self.elements(&value, site, detail)),
                _ if self.run.heap.get(*id).is_data() => {
                    self.map(&self.run.heap.get(*id).clone(), detail)
                }
                _ => DataKind::Unknown(Arc::default()),
            },
            Value::Native(native) if let parts @ [_, ..] = &native.parts()[..] => {
                let entries = parts
                    .iter()
                    .filter_map(|(name, part)| self.entry(name, part, site, detail))
                    .collect();
                DataKind::Map(Arc::new(DataMap { entries, ..DataMap::default() }))
            }
            Value::Native(_) | Value::Function(_) | Value::Import(_) => {
                DataKind::Unknown(Arc::default())
            }
        };
        self.depth -= 1;
        Data { kind, span, is_optional: false }
    }

    fn text(&mut self, value: &Value, detail: Detail) -> Partial<Arc<Unknown>> {
        match value {
            Value::Unknown(hole) => Partial::hole(unknown(hole)),
            Value::Either(_) if detail == Detail::Whole => {
                let decided = self.decided(value);
                self.text(&decided, detail)
            }
            Value::Either(_) => self.data(value, Site::default(), Detail::None).spelt(),
            other => {
                let spell = |piece| match piece {
                    Piece::Literal(text) => Partial::literal(text),
                    Piece::Hole(inner) => self.text(&inner, detail),
                };
                let pieces = if let Value::Template(it) = other {
                    it.text.clone()
                } else {
                    Partial::literal(other.as_key().unwrap_or_default())
                };
                pieces.into_iter().flat_map(spell).collect()
            }
        }
    }

    fn elements(&mut self, list: &Value, site: Site, detail: Detail) -> Arc<[DataElement]> {
        let elements = self.run.elements(list).into_iter().map(|it| {
            let data = self.assuming(it.when, |this| this.data(&it.value, site, detail));
            DataElement {
                data: Data { is_optional: it.when != Condition::TRUE, ..data },
                count: it.count,
            }
        });
        elements.collect()
    }

    fn entry(
        &mut self,
        name: &Text,
        value: &Value,
        site: Site,
        outer: Detail,
    ) -> Option<(Text, Data)> {
        let detail = if outer == Detail::Whole { (self.detail_of)(name) } else { Detail::None };
        let value = self.run.narrowed(value.clone());
        let is_there = self.run.condition(&value, &mut |_, it| {
            (!matches!(it, Value::Absent | Value::Undefined)).into()
        });
        let is_there = if outer == Detail::Keys || detail != Detail::None {
            self.decide(is_there).into()
        } else {
            self.run.simplified(is_there)
        };
        let data = (is_there != Condition::FALSE)
            .then(|| self.assuming(is_there, |this| this.data(&value, site, detail)))?;
        Some((name.clone(), Data { is_optional: is_there != Condition::TRUE, ..data }))
    }

    fn map(&mut self, object: &Object, detail: Detail) -> DataKind {
        let entries = object
            .entries
            .iter()
            .filter_map(|(name, it)| self.entry(name, &it.value, it.site, detail))
            .collect();
        let inner = if detail == Detail::Whole { detail } else { Detail::None };
        let mut computed = Vec::new();
        for (key, value, when) in &object.computed {
            let when = self.run.simplified(*when);
            if when != Condition::FALSE {
                computed.push(self.assuming(when, |this| {
                    (
                        this.data(key, Site::default(), inner),
                        this.data(value, Site::default(), inner),
                    )
                }));
            }
        }
        // A library may leave out an entry that is undefined, or may not.
        let is_in_doubt = detail != Detail::Whole
            && object.entries.values().any(|it| {
                let value = self.run.narrowed(it.value.clone());
                let is_undefined = |it: &Value| matches!(it, Value::Undefined);
                // One that can be nothing else is likely to be set by code that was not run.
                is_undefined(&value) || (detail == Detail::Keys && value.leaves().any(is_undefined))
            });
        let is_exposed =
            is_in_doubt || object.is_exposed || matches!(object.kind, ObjectKind::Instance(_));
        DataKind::Map(Arc::new(DataMap {
            entries,
            computed,
            rest: object.rest.iter().map(unknown).collect(),
            is_exposed,
        }))
    }
}

fn unknown(hole: &Rc<Hole>) -> Arc<Unknown> {
    let setting = if let Origin::Setting { name, fallback } = &hole.origin {
        Some((name.clone(), fallback.clone()))
    } else {
        None
    };
    Arc::new(Unknown {
        id: hole.id,
        names: hole
            .lineage()
            .map(|it| it.name.clone())
            .filter(|it| !it.is_empty())
            .take(3)
            .collect(),
        facts: hole.facts.clone(),
        setting,
        sources: hole.bases().iter().filter_map(|it| it.source()).collect(),
        is_source: hole.is_result(),
    })
}
