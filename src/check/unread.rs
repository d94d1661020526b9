//! Says what a project has that was not read, so that it does not pass in silence.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::discover::{Discovery, Standing};
use super::unit::{Loaded, Unit};
use super::{Options, Project};
use crate::config::Config;
use crate::load::Unchecked;
use crate::load::unread::{self, Strength};
use crate::source::{Files, Span};

impl Project {
    /// Must follow everything else that loading adds.
    pub(super) fn note_unread(
        &mut self,
        units: &[(&Unit, &Loaded, &Standing)],
        discovery: &Discovery,
        options: &Options,
        files: &dyn Files,
    ) {
        self.omissions.clone_from(&discovery.omissions);
        self.unchecked.extend(discovery.unlisted.iter().map(|(path, error, config)| {
            let unchecked = Unchecked {
                span: Span::of_path(path),
                cause: format!("this directory cannot be listed, and may hold tables: {error}"),
                way_round: "make it readable, or add it to `exclude` in dynalint.toml".to_owned(),
            };
            (unchecked, Arc::clone(config))
        }));
        let misunderstood = self.note_misunderstood(units, options, files);

        let tables = units.iter().flat_map(|(_, it, _)| &it.definitions).map(|it| &it.table);
        let places = tables.flat_map(|it| {
            it.callers.iter().chain([&it.span]).chain(it.key.iter().map(|it| &it.name.span))
        });
        let with_tables: FxHashSet<_> = places.map(Span::path).collect();
        let unchecked = units.iter().flat_map(|(_, it, _)| &it.unchecked).map(|it| it.span.path());
        let cleared = units.iter().filter(|(_, it, _)| it.has_no_table).map(|it| it.0.path());
        let explained: FxHashSet<_> = unchecked.chain(cleared).collect();
        let sightings = units.iter().filter(|(unit, _, standing)| {
            standing.is_reported
                && !with_tables.contains(unit.path())
                && !explained.contains(unit.path())
                && !misunderstood.contains(unit)
        });
        let (mut definitions, mut uses) = (Vec::new(), Vec::new());
        for (_, loaded, standing) in sightings {
            let Some(sighting) = &loaded.sighting else { continue };
            let list =
                if sighting.strength() == Strength::Use { &mut uses } else { &mut definitions };
            list.push((sighting, &standing.config, &loaded.script));
        }
        let is_deployed_otherwise = !with_tables.is_empty()
            || definitions.iter().any(|(it, ..)| it.strength() == Strength::Definition);
        definitions.retain(|(it, ..)| match it.strength() {
            Strength::Definition => !with_tables.iter().any(|path| it.is_output(path)),
            _ => !is_deployed_otherwise,
        });
        self.unchecked.extend(definitions.iter().map(|(sighting, config, script)| {
            let flaw = script.as_ref().filter(|it| it.is_read).and_then(|it| it.module.flaw());
            (sighting.unchecked_table(flaw), Arc::clone(config))
        }));

        let has_calls = self.patterns > 0 || self.gaps.iter().any(|it| it.call.is_some());
        let is_explained = !(self.unchecked.is_empty() && self.problems.is_empty());
        if with_tables.is_empty() && !has_calls && !is_explained {
            self.nothing_read = uses.first().map(|(sighting, config, _)| {
                let gap = self.gaps.iter().find(|it| it.span.path() == sighting.span.path());
                (
                    unread::nothing_read(sighting, gap.map(|it| it.reason.as_str())),
                    Arc::clone(config),
                )
            });
        }
    }

    /// Reports the named files that gave nothing and should have, and gives their units.
    fn note_misunderstood<'a>(
        &mut self,
        units: &[(&'a Unit, &Loaded, &Standing)],
        options: &Options,
        files: &dyn Files,
    ) -> Vec<&'a Unit> {
        let named: FxHashSet<_> =
            options.paths.iter().filter(|_| options.are_paths_deliberate).collect();
        let is_only_input = self.subjects.is_empty() && named.len() == 1;
        let mut misunderstood = Vec::new();
        for (unit, loaded, _) in units {
            let gave_nothing = loaded.definitions.is_empty()
                && loaded.problems.is_empty()
                && loaded.unchecked.is_empty()
                && loaded.script.is_none();
            if let Unit::Definitions(path) | Unit::Unread(path) = unit
                && gave_nothing
                && named.contains(path)
                && let Ok(file) = files.read(path)
                && (loaded.sighting.is_none() || is_only_input)
                && let Some(problem) = unread::misunderstood(&file, is_only_input)
            {
                self.problems.push(problem);
                misunderstood.push(*unit);
            }
        }
        misunderstood
    }

    /// Every table that could not be read, each once: environments and callers meet the same cause.
    pub fn unchecked(&self) -> impl Iterator<Item = &(Unchecked, Arc<Config>)> {
        let mut seen = FxHashSet::default();
        self.unchecked.iter().filter(move |(it, _)| seen.insert((it.span.order(), &it.cause)))
    }
}
