//! Writes the trace.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::hole::Origin;
use super::shape::Shape;
use super::{
    Condition, Detail, Event, Hole, Interpreter, Precedent, Site, Source, Trace, Use, UseKind,
    Value,
};
use crate::source::{Span, Text};

/// A root keeps this many events of one outline at one place. Later ones count as the last of them,
/// so that a trace does not grow with the number of ways to reach a call.
const MAX_REPEATS: usize = 3;
/// An entry keeps events of this many outlines at one place, and is cut short there after that.
const MAX_OUTLINES: usize = 256;
const MAX_OUTLINES_ALONE: usize = 2_500;
const MAX_CALLERS: usize = 4;
const MAX_PRECEDENTS: usize = 8;

/// A call that a library wants in the trace.
pub struct Recording<'v> {
    pub operation: &'v str,
    pub tags: &'static [&'static str],
    pub argument: &'v Value,
    /// For each name of a member, which differences in it make variants.
    pub detail_of: fn(&str) -> Detail,
    pub place: Place,
    pub made_at: Site,
}

/// Where the code builds an argument.
#[derive(Clone)]
pub struct Place {
    pub site: Site,
    function: Text,
    callers: Vec<Site>,
}

#[derive(Default)]
pub(super) struct Recorder {
    pub trace: Trace,
    pub root: usize,
    /// How many calls libraries have recorded, repeats included.
    pub calls: usize,
    /// The events of the current root, by the hash of their place and outline.
    alike: FxHashMap<u64, Vec<usize>>,
    /// The outlines that each place has had in any root.
    outlines: FxHashMap<Site, FxHashSet<u64>>,
    /// For the places and shapes of arguments that have all their repeats, the last of those.
    exhausted: FxHashMap<u64, usize>,
    /// The events of the current root, each with the condition on which it is made.
    paths: Vec<(usize, Condition)>,
    uses: FxHashSet<(Source, UseKind, Site)>,
}

impl Recorder {
    pub fn has_events(&self) -> bool {
        !self.trace.events.is_empty()
    }

    /// The condition on which an event of the current root is made.
    pub fn path_of(&self, event: usize) -> Condition {
        let at = self.paths.binary_search_by_key(&event, |it| it.0);
        at.map_or(Condition::TRUE, |at| self.paths[at].1)
    }

    pub fn next_root(&mut self) {
        self.root += 1;
        self.alike.clear();
        self.exhausted.clear();
        self.paths.clear();
    }
}

impl Interpreter<'_> {
    pub fn locate(&self, site: Site) -> Span {
        self.world.program.module(site.module).locate(site.at)
    }

    /// The call, of those under way, in the function that built an argument which is used at `site`.
    pub fn place_of(&self, argument: &Value, site: Site) -> Place {
        let mut frames: Vec<_> = self.frames().take_while(|it| it.closure.is_some()).collect();
        let floor = frames.last().map_or(0, |it| it.floor);
        let built = argument.leaves().find_map(|it| match it {
            Value::Object(id) => {
                Some(self.heap.get(*id).copy_of.filter(|it| *it >= floor).unwrap_or(*id))
            }
            _ => None,
        });
        let mut site = site;
        while let [inner, _, ..] = frames[..]
            && let Some(caller) = inner
                .called_from
                .filter(|_| built.is_some_and(|it| (floor..inner.floor).contains(&it)))
        {
            // A callback is part of the function around it.
            let is_callback = frames[1..]
                .iter()
                .filter_map(|it| it.closure.as_ref())
                .any(|it| it.site().contains(site));
            if is_callback {
                break;
            }
            site = caller;
            frames.remove(0);
        }
        let closures = frames
            .iter()
            .filter_map(|it| it.closure.as_ref())
            .filter(|it| it.site().contains(site));
        let function = closures
            .map(|it| &it.function.name)
            .find(|it| !it.is_empty())
            .cloned()
            .unwrap_or_default();
        Place {
            site,
            function,
            callers: frames.iter().filter_map(|it| it.called_from).take(MAX_CALLERS).collect(),
        }
    }

    /// Adds an event to the trace, and gives its result.
    pub fn record(&mut self, it: Recording<'_>) -> Value {
        self.result_of(it, true)
    }

    /// The same, without the tests and the events that led to it, which are slow to work out.
    pub fn record_alone(&mut self, it: Recording<'_>) -> Value {
        self.result_of(it, false)
    }

    fn result_of(&mut self, it: Recording<'_>, has_history: bool) -> Value {
        self.effects += 1;
        self.recorder.calls += 1;
        self.end_idling();
        self.note_all(std::slice::from_ref(it.argument), UseKind::Sent);
        let most = if has_history { MAX_OUTLINES } else { MAX_OUTLINES_ALONE };
        if self.recorder.outlines.get(&it.place.site).is_some_and(|it| it.len() >= most) {
            self.note_cut(it.place.site);
            return self.unknown();
        }
        let mut shape = Shape::new(self, false);
        shape.add((it.place.site, it.made_at, it.operation));
        let shape = has_history.then(|| shape.finish([it.argument])).flatten();
        let known = shape.and_then(|it| self.recorder.exhausted.get(&it)).copied();
        let position = known.unwrap_or_else(|| self.add_event(it, shape, has_history));
        Hole { id: self.new_id(), origin: Origin::Result(position), ..Hole::default() }.into()
    }

    /// Gives the event's position, or that of the last one like it if there are enough of those.
    fn add_event(&mut self, it: Recording<'_>, shape: Option<u64>, has_history: bool) -> usize {
        let mut hasher = FxHasher::default();
        (it.place.site, it.made_at, it.operation).hash(&mut hasher);
        let variants = self.variants(it.argument, it.detail_of);
        variants.iter().for_each(|it| it.argument.hash_outline(&mut hasher));
        self.recorder.outlines.entry(it.place.site).or_default().insert(hasher.finish());
        let (alike, next) = (
            self.recorder.alike.entry(hasher.finish()).or_default(),
            self.recorder.trace.events.len(),
        );
        alike.extend((alike.len() < MAX_REPEATS).then_some(next));
        let position = alike.last().copied().unwrap_or(next);
        if alike.len() == MAX_REPEATS {
            self.recorder.exhausted.extend(shape.zip(Some(position)));
        }
        if position == next {
            let event = Event {
                operation: it.operation.into(),
                tags: it.tags,
                root: self.recorder.root,
                span: self.locate(it.place.site),
                function: it.place.function,
                callers: it.place.callers.iter().map(|it| self.locate(*it)).collect(),
                made_at: self.locate(it.made_at),
                variants,
                guards: if has_history { self.guards() } else { Vec::new() },
                tested_settings: if has_history { self.tested_settings() } else { Vec::new() },
                precedents: if has_history { self.precedents() } else { Vec::new() },
                uses: Vec::new(),
            };
            self.recorder.trace.events.push(event);
            self.recorder.paths.push((position, self.path));
        }
        position
    }

    fn precedents(&mut self) -> Vec<Precedent> {
        let (logic, path) = (&mut self.logic, self.path);
        let recent = self.recorder.paths.iter().rev().take(MAX_PRECEDENTS);
        let compare = |&(event, earlier): &(usize, Condition)| {
            (!logic.excludes(path, earlier)).then(|| Precedent {
                event,
                is_needed: logic.excludes(path, !earlier),
                is_enough: logic.excludes(earlier, !path),
            })
        };
        recent.filter_map(compare).collect()
    }

    pub(super) fn note_summed(&mut self, value: &Value) {
        self.bases_of(std::slice::from_ref(value))
            .iter()
            .for_each(|it| self.note_use(it, UseKind::Summed));
    }

    pub(super) fn note_use(&mut self, hole: &Hole, kind: UseKind) {
        let bit = match kind {
            UseKind::Decides => 1,
            UseKind::Sent => 2,
            UseKind::Escaped => 4,
            UseKind::Exposed => 8,
            _ => 0,
        };
        if hole.is_result() && hole.noted.replace(hole.noted.get() | bit) & bit == 0 {
            self.note_use_at(hole, kind, Site::default());
        }
    }

    pub(super) fn note_read(&mut self, hole: &Hole, is_required: bool, site: Site) {
        self.note_use_at(hole, UseKind::Read { is_required }, site);
    }

    fn note_use_at(&mut self, hole: &Hole, kind: UseKind, site: Site) {
        let Some(source) =
            hole.source().filter(|it| self.recorder.uses.insert((it.clone(), kind, site)))
        else {
            return;
        };
        let span = (site.at.end > 0).then(|| self.locate(site));
        if let Some(event) = self.recorder.trace.events.get_mut(source.event) {
            event.uses.push(Use { path: source.path, kind, span });
        }
    }

    pub(super) fn note_reached(&mut self, call: Site) {
        if self.world.watched.contains(&call) {
            self.outcome.reached.insert(call);
        }
    }

    /// Notes code that was not followed to its end.
    pub(super) fn note_cut(&mut self, site: Site) {
        let span = self.locate(site).first_line();
        self.outcome.cuts.extend((!self.outcome.cuts.contains(&span)).then_some(span));
    }
}
