//! Loads the project as it was at a revision. Only what differs from the work tree is read again.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::discover::{Discovery, Omission, Reason};
use super::git::{Base, Revision};
use super::past::{self, Past};
use super::unit::Unit;
use super::{Options, Project, Session, Subject, is_never_read, lineage, timed, untracked};
use crate::load::Unchecked;
use crate::source::{Files, directory_of};

pub struct Baseline {
    pub base: Base,
    pub(super) project: Project,
    /// Tables in changed files outside the paths that were named, where one may have moved to.
    pub(super) elsewhere: Project,
    renames: FxHashMap<PathBuf, PathBuf>,
}

impl Baseline {
    /// Where a file of the base is now, if it was renamed.
    pub(super) fn renamed(&self, former: &Path) -> Option<&Path> {
        self.renames.get(former).map(PathBuf::as_path)
    }
}

impl Session {
    /// `project` is what [`Session::load`] gave. It gains the tables that cannot be compared, and with
    /// `new_only` it loses its scratch files.
    pub fn load_base(
        &mut self,
        mut revision: Revision,
        project: &mut Project,
        files: &dyn Files,
    ) -> io::Result<Baseline> {
        let not_loaded = || io::Error::other("the project is not loaded");
        let untracked =
            untracked::among(self.discovery.as_ref().ok_or_else(not_loaded)?, &revision);
        revision.renames.extend(untracked::renames(&revision, &untracked, files));
        if self.options.new_only
            && let Some(committed) = self.load_without_scratch(&revision, &untracked, files)
        {
            *project = committed;
        }
        let present = self.discovery.as_ref().ok_or_else(not_loaded)?;
        let past = Past::new(files, &revision, &untracked);
        let mut differing: Vec<&Path> =
            revision.changed.keys().chain(&untracked).map(PathBuf::as_path).collect();
        differing.sort();

        let mut units = self.units.clone();
        let is_behind_link = |path: &&Path| past::resolve(&revision, path).as_deref() != Some(path);
        let linked = self.units.dependencies().map(PathBuf::as_path).filter(is_behind_link);
        let stale = differing.iter().flat_map(|path| [*path, directory_of(path)]).chain(linked);
        units.forget(&stale.collect::<Vec<_>>());

        differing.retain(|path| Unit::is_candidate(path));
        let discovery = self.discover_past(present, &past, &revision, &differing, files);
        let earlier = timed("loading the base", || {
            Project::load(&discovery, &mut units, &past, &self.options)
        });
        if let Some(failure) = past.failure.into_inner() {
            return Err(io::Error::other(failure));
        }
        let is_elsewhere = |path: &&Path| {
            !present.walks(path)
                && path.is_file()
                && !present.units.contains_key(&Unit::named(path))
        };
        let paths = differing.into_iter().filter(is_elsewhere).map(Path::to_owned).collect();
        let elsewhere = Session::new(Options { paths, ..self.options.clone() }).load(files);

        let had_tables: FxHashSet<_> =
            earlier.subjects.iter().map(|it| it.design.table.span.path()).collect();
        let uncompared = project.subjects.iter().filter_map(|subject| {
            Some((uncompared(subject, &revision, &had_tables)?, Arc::clone(&subject.config)))
        });
        project.unchecked.extend(uncompared);
        let has_tables = |root: &Path| {
            project.subjects.iter().any(|it| it.design.table.span.path().starts_with(root))
        };
        let generated = present.walked.iter().filter(|root| {
            **root != revision.root && !revision.is_tracked(root) && has_tables(root)
        });
        project.omissions.extend(
            generated.map(|root| Omission { path: root.clone(), reason: Reason::NotInBase }),
        );
        let baseline = Baseline {
            base: revision.base,
            project: earlier,
            elsewhere,
            renames: revision.renames,
        };
        let trace = lineage::trace(&baseline.project.subjects, project, Some(&baseline), files);
        let uncompared = trace.uncompared;
        project.unchecked.extend(uncompared);
        Ok(baseline)
    }

    /// What discovery would have found at the revision.
    fn discover_past(
        &self,
        present: &Discovery,
        past: &Past<'_>,
        revision: &Revision,
        differing: &[&Path],
        files: &dyn Files,
    ) -> Discovery {
        let mut discovery = present.clone();
        discovery
            .units
            .retain(|unit, _| matches!(unit, Unit::Module(_)) || !past.lacks(unit.path()));
        for path in differing.iter().filter(|path| !path.exists() && !past.lacks(path)) {
            if present.walks(path) && !is_never_read(path, &present.walked) {
                discovery.add_deleted(path, past, &self.options, files);
            } else if let Some(new_path) = revision.renames.get(*path)
                && let Some(standing) = present.units.get(&Unit::by_content(new_path, files))
            {
                discovery.add_former(path, past, standing.clone());
            }
        }
        discovery
    }
}

/// Why a table's earlier form is out of reach, if it is.
fn uncompared(
    subject: &Subject,
    revision: &Revision,
    had_tables: &FxHashSet<&Path>,
) -> Option<Unchecked> {
    let table = &subject.design.table;
    let path = table.span.path();
    let (cause, way_round) = if revision.lost_submodules.iter().any(|it| path.starts_with(it)) {
        (
            "its submodule lacks the commit that the base names",
            "fetch the submodule's history: `git submodule foreach git fetch --unshallow`",
        )
    } else if revision.filtered.contains(path) && !had_tables.contains(path) {
        (
            "git stores its file through a filter, which is never run",
            "review the change by eye and suppress this finding, or keep the table in a file with no filter",
        )
    } else {
        return None;
    };
    Some(Unchecked {
        span: table.span.clone(),
        cause: format!("table {} could not be compared with the base: {cause}", table.id),
        way_round: way_round.to_owned(),
    })
}
