//! Measures a project's tables, and says where each one's measured file goes.

use std::path::{Path, PathBuf};

use super::{Project, Subject};
use crate::load::data::{self, Data, Outcome, Progress, Refusal, Target};
use crate::model::{Design, InputKind, Measured, Table};
use crate::source::{directory_of, display_path};

/// What was measured of one table.
pub struct Measuring<'a> {
    pub subject: &'a Subject,
    pub measured: Measured,
    /// The measured file.
    pub path: PathBuf,
    pub remarks: Vec<String>,
}

impl Project {
    /// `chosen` names the table that all of the data is of.
    pub fn measure(
        &self,
        data: &Data,
        chosen: Option<&str>,
        progress: Progress<'_>,
    ) -> Result<Vec<Measuring<'_>>, Refusal> {
        let subjects = self.measurable(data);
        // What an earlier run kept of the keys is not the project's own text.
        let designs: Vec<_> = subjects
            .iter()
            .map(|it| it.design.unmeasured().unwrap_or_else(|| it.design.clone()))
            .collect();
        let targets: Vec<_> = subjects
            .iter()
            .zip(&designs)
            .map(|(it, design)| Target { definition: &it.definition, design })
            .collect();
        let measuring = |Outcome { target, mut measured, mut remarks }: Outcome| {
            let subject = subjects[target];
            let path = self.measured_file_of(subject);
            measured.source =
                Some(display_path(subject.design.table.stack.path(), directory_of(&path)))
                    .map(|it| if it.is_empty() { ".".to_owned() } else { it })
                    .filter(|it| !it.contains(char::REPLACEMENT_CHARACTER));
            take_names(&mut measured, &designs[target]);
            let former = subject.design.measured.iter().flat_map(|it| &it.figures.inputs);
            let lost = former.filter(|it| match it.kind {
                InputKind::Metrics | InputKind::Insights => !measured.has(it.kind),
                InputKind::Description => !measured.has_totals(),
                _ => measured.item_input().is_none(),
            });
            remarks.extend(lost.map(|it| {
                format!("The earlier figures from {} are not kept: name all of a table's data in one run.", it.kind.noun())
            }));
            Measuring { subject, measured, path, remarks }
        };
        Ok(data::measure(data, &targets, chosen, progress)?.into_iter().map(measuring).collect())
    }

    /// A data file may also define its table, and must not be taken for a second one. A description
    /// counts as a definition only where there is no other, so that another table's is refused.
    fn measurable(&self, data: &Data) -> Vec<&Subject> {
        let is_in = |it: &Subject, paths: &[&PathBuf]| {
            paths.iter().any(|path| *path == it.design.table.span.path())
        };
        let (defining, models): (Vec<_>, Vec<_>) =
            (data.definitions().collect(), data.models().collect());
        let (from_data, mut own): (Vec<_>, Vec<_>) =
            self.subjects.iter().partition(|it| is_in(it, &defining));
        let is_new = |it: &&Subject| {
            let name = it.design.table.id.as_str();
            own.is_empty()
                || (is_in(it, &models)
                    && own.iter().all(|own| own.design.table.names().all(|it| it != name)))
        };
        let new: Vec<_> = from_data.into_iter().filter(is_new).collect();
        own.extend(new);
        own
    }

    fn measured_file_of(&self, subject: &Subject) -> PathBuf {
        if let Some(measurement) = &subject.design.measured {
            return measurement.span.path().to_owned();
        }
        let table = &subject.design.table;
        let directory = directory_for(table);
        let is_namesake = |it: &&Subject| {
            it.design.table.id == table.id && directory_for(&it.design.table) == directory
        };
        let stem = table
            .stack
            .path()
            .file_stem()
            .filter(|_| self.subjects.iter().filter(is_namesake).count() > 1);
        let name = stem.map_or_else(
            || table.id.to_string(),
            |it| format!("{}.{}", it.to_string_lossy(), table.id),
        );
        let name = name.replace(|it: char| !(it.is_alphanumeric() || "._-".contains(it)), "_");
        directory.join(name.trim_start_matches('.').to_owned() + data::file::SUFFIX)
    }
}

/// Beside the definition, unless that is in a module that others share or in what a tool writes.
fn directory_for(table: &Table) -> &Path {
    let own = if table.callers.is_empty() {
        directory_of(table.span.path())
    } else {
        table.stack.directory()
    };
    own.ancestors().find(|it| it.ends_with("cdk.out")).map_or(own, directory_of)
}

/// Calls each entity what the project does.
fn take_names(measured: &mut Measured, design: &Design) {
    let mut by_size: Vec<_> =
        measured.entities.iter().map(|(name, it)| (name.clone(), it.items)).collect();
    by_size.sort_by_key(|it| std::cmp::Reverse(it.1));
    for (old, _) in by_size {
        let own = measured
            .entities
            .get(&old)
            .and_then(|it| design.match_for(&old, it))
            .filter(|it| !it.is_inferred);
        if let Some(own) = own.filter(|it| !measured.entities.contains_key(it.name.as_str())) {
            measured.rename_entity(&old, &own.name);
        }
    }
}
