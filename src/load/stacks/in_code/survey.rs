//! Runs all the code that may define tables, for frameworks in which any module can.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Sources;
use crate::interpret::{
    Data, DataKind, Detail, Event, Interpreter, Library, Recording, Site, Value,
};
use crate::load::code::Coverage;
use crate::model::Table;
use crate::source::{Span, Stack, Text, boundary_of, directory_of};
use crate::syntax::ModuleId;

/// A call that a library recorded, and the application that it belongs to.
pub(super) struct Made {
    pub stack: Stack,
    pub operation: Text,
    pub argument: Data,
    pub span: Span,
    /// Outermost first.
    callers: Vec<Span>,
}

/// Records a call, in which whatever depends on a test is unknown.
pub(super) fn record(run: &mut Interpreter<'_>, operation: &str, argument: &Value, site: Site) {
    let (place, detail_of) = (run.place_of(argument, site), |_: &str| Detail::None);
    run.record(Recording { operation, tags: &[], argument, detail_of, place, made_at: site });
}

impl Sources<'_> {
    /// Runs some modules in order, each with the functions that no earlier one has called. An
    /// application is known by the nearest file above that has one of the `markers` for its name.
    pub fn survey(
        &mut self,
        modules: impl IntoIterator<Item = ModuleId>,
        libraries: &[&dyn Library],
        markers: &[&str],
    ) -> Vec<Made> {
        let (mut coverage, mut made) = (Coverage::default(), Vec::new());
        let (mut anywhere, mut in_stack) = (FxHashSet::default(), FxHashSet::default());
        for module in modules {
            let Some(run) = self.run(coverage.rest_of(module), libraries, "") else { continue };
            coverage.add(&run.outcome);
            let path = self.program.module(module).path();
            let events = &run.outcome.trace.events;
            let marker = events.first().and_then(|_| self.marker_above(path, markers));
            let stack = Stack::Named(marker.clone().unwrap_or(path.into()), Text::default());
            for it in events.iter().filter_map(|it| Made::new(it, &stack)) {
                // A module's top level runs again for each that imports it.
                let name = it.argument.get("name").map(|it| super::tree::text(it).to_string());
                let identity = (it.span.path().to_owned(), it.span.range(), name);
                let is_new = anywhere.insert(identity.clone()) || marker.is_some();
                if is_new && in_stack.insert((stack.clone(), identity)) {
                    made.push(it);
                }
            }
        }
        made
    }

    /// The claimed modules and all that import them, importers first.
    pub fn importers_first(&self) -> Vec<ModuleId> {
        self.waves(self.claimed.iter().copied()).concat()
    }

    /// The claimed modules and their direct importers that have one of some words, importers first.
    /// Much of an application may import its database module, and little of it says what to make.
    pub fn near_claimed(&self, words: &[&str], takes_all_claimed: bool) -> Vec<ModuleId> {
        let claimed: FxHashSet<_> = self.claimed.iter().copied().collect();
        let is_near = |id: &ModuleId| match claimed.contains(id) {
            true if takes_all_claimed => true,
            is_claimed => {
                (is_claimed || self.program.imports(*id).any(|it| claimed.contains(&it)))
                    && words.iter().any(|it| self.program.module(*id).mentions(it))
            }
        };
        self.importers_first().into_iter().filter(is_near).collect()
    }

    fn marker_above(&self, path: &Path, markers: &[&str]) -> Option<Arc<Path>> {
        let directory = directory_of(path);
        let boundary = boundary_of(directory, &self.context.inputs.roots).unwrap_or(directory);
        let directories = directory.ancestors().take_while(|it| it.starts_with(boundary));
        let mut candidates = directories.flat_map(|it| markers.iter().map(|name| it.join(name)));
        candidates.find(|it| self.context.read_if_there(it).is_ok()).map(Into::into)
    }
}

impl Made {
    fn new(event: &Event, stack: &Stack) -> Option<Self> {
        let built_at = Some(&event.span).filter(|it| **it != event.made_at);
        Some(Self {
            stack: stack.clone(),
            operation: event.operation.clone(),
            argument: event.variants.first()?.argument.clone(),
            span: event.made_at.first_line(),
            callers: event.callers.iter().rev().chain(built_at).map(Span::first_line).collect(),
        })
    }

    pub fn place(&self, table: Table) -> Table {
        Table { stack: self.stack.clone(), callers: self.callers.clone(), ..table }
    }
}

/// Properties in which nothing passes for unset that may be set. If the map is open, those of `names`
/// that it lacks are unknown, and so is the whole of any open map inside it.
pub(super) fn sealed(properties: &Data, names: &[&str]) -> Data {
    let Some(map) = properties.as_map() else { return properties.clone() };
    let mut map = map.clone();
    map.entries.iter_mut().for_each(|(_, it)| *it = closed(it));
    if map.is_open() {
        let is_named = |name: &&str| {
            let letters = |it: &str| it.replace('_', "").to_ascii_lowercase();
            map.entries.iter().any(|(key, _)| letters(key) == letters(name))
        };
        let missing: Vec<_> = names.iter().filter(|it| !is_named(it)).collect();
        map.entries.extend(missing.into_iter().map(|it| (Text::from(*it), Data::unknown())));
    }
    Data { kind: DataKind::Map(Arc::new(map)), ..properties.clone() }
}

fn closed(data: &Data) -> Data {
    let kind = match &data.kind {
        DataKind::Map(map) if map.is_open() => Data::unknown().kind,
        DataKind::Map(_) => return sealed(data, &[]),
        DataKind::List(all) => {
            let mut all = all.to_vec();
            all.iter_mut().for_each(|it| it.data = closed(&it.data));
            DataKind::List(all.into())
        }
        other => other.clone(),
    };
    Data { kind, ..data.clone() }
}
