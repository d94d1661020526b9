//! The objects that one run made, and what was done to each.

use rustc_hash::FxHashMap;

use super::given::{Given, whole_number};
use super::library::{ESCAPE, STRAY_INDEX};
use crate::interpret::{Data, Event, Outcome};
use crate::source::Span;

/// A call of a constructor, of a static method or of a method, or the reading of a member.
pub(super) struct Step<'a> {
    pub number: u64,
    /// Folded, as in `table`, `table.fromtablename` or `grantreaddata`.
    pub name: &'a str,
    pub service: &'a str,
    /// The object whose method or member it is.
    pub owner: Option<u64>,
    /// Whether it happens wherever that object exists.
    pub is_sure: bool,
    pub event: &'a Event,
    data: &'a Data,
}

pub(super) struct Graph<'a> {
    pub steps: Vec<Step<'a>>,
    /// Whether the run was followed to its end.
    pub is_whole: bool,
    pub has_stray_index: bool,
    /// Whether a removal policy is applied to a whole scope.
    pub has_general_policy: bool,
    positions: FxHashMap<u64, usize>,
    /// For each object, the steps that are taken on it or on any of its members.
    uses: FxHashMap<u64, Vec<usize>>,
}

impl<'a> Step<'a> {
    fn of(event: &'a Event) -> Option<Self> {
        let data = &event.variants.first()?.argument;
        Some(Self {
            number: whole_number(data.get("number")?)?,
            name: &event.operation,
            service: data.get("service")?.as_str()?,
            owner: data.get("owner").and_then(whole_number),
            is_sure: data.get("is sure")?.as_bool()?,
            event,
            data,
        })
    }

    pub fn is(&self, service: &str, name: &str) -> bool {
        self.owner.is_none() && self.service == service && self.name == name
    }

    pub fn span(&self) -> Span {
        self.event.made_at.first_line()
    }

    fn part(&self, name: &str) -> Given {
        let span = self.span();
        self.data.get(name).map_or_else(|| Given::nothing(&span), |it| Given::new(it, &span))
    }

    pub fn positional(&self) -> Vec<Given> {
        let rest = Some(self.part("rest")).filter(|it| !it.is_nothing());
        self.part("positional").items().into_iter().map(|it| it.0).chain(rest).collect()
    }

    fn nth(&self, position: usize) -> Option<Given> {
        let rest = || Some(self.part("rest")).filter(|it| !it.is_nothing());
        self.positional().into_iter().nth(position).or_else(rest)
    }

    pub fn argument(&self, position: usize, name: &str) -> Given {
        self.nth(position).unwrap_or_else(|| self.part("named").get(name))
    }

    /// An argument that is an object in JavaScript, and keyword arguments in Python.
    pub fn options(&self, position: usize) -> Given {
        self.part("named").or(self.nth(position).unwrap_or_else(|| Given::nothing(&self.span())))
    }

    /// A construct's properties.
    pub fn properties(&self) -> Given {
        self.options(2)
    }

    /// The numbers of the objects in any of its arguments.
    pub fn mentioned(&self) -> Vec<u64> {
        [self.part("positional").numbers(), self.part("named").numbers()].concat()
    }
}

impl<'a> Graph<'a> {
    pub fn new(outcome: &'a Outcome) -> Self {
        let steps: Vec<_> = outcome.trace.events.iter().filter_map(Step::of).collect();
        let mut graph = Self {
            positions: steps.iter().enumerate().map(|(at, it)| (it.number, at)).collect(),
            is_whole: outcome.cuts.is_empty(),
            has_stray_index: steps.iter().any(|it| it.name == STRAY_INDEX),
            has_general_policy: steps.iter().any(|it| it.name == "removalpolicies.of"),
            uses: FxHashMap::default(),
            steps,
        };
        for at in 0..graph.steps.len() {
            let step = &graph.steps[at];
            let origin = graph.origin(step).number;
            graph.uses.entry(origin).or_default().extend(step.owner.map(|_| at));
        }
        graph
    }

    pub fn get(&self, number: u64) -> Option<&Step<'a>> {
        self.positions.get(&number).map(|at| &self.steps[*at])
    }

    pub fn object(&self, given: &Given) -> Option<&Step<'a>> {
        self.get(given.number()?)
    }

    pub fn owner(&self, step: &Step<'_>) -> Option<&Step<'a>> {
        self.get(step.owner?)
    }

    /// The object that a chain of members starts from.
    pub fn origin<'s>(&'s self, step: &'s Step<'a>) -> &'s Step<'a> {
        std::iter::successors(Some(step), |it| self.owner(it)).last().unwrap_or(step)
    }

    /// The methods that are called on an object or on its members, in order.
    pub fn uses(&self, object: &Step<'_>) -> impl Iterator<Item = &Step<'a>> + use<'_, 'a> {
        self.uses.get(&object.number).into_iter().flatten().map(|at| &self.steps[*at])
    }

    /// Whether code that was not read may have changed an object.
    pub fn is_exposed(&self, object: &Step<'_>) -> bool {
        !self.is_whole || self.uses(object).any(|it| it.name == ESCAPE)
    }
}
