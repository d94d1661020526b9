//! All the data of one table, and the figures that it gives together.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::export::Export;
use super::figures::{self, Coverage};
use super::input::{Document, written_at};
use super::items::{self, ItemFile, Progress};
use super::layout::Layout;
use super::owner::Target;
use super::tally::Tally;
use super::{description, insights, metrics, rounded, workbench};
use crate::model::{Input, InputKind, Measured, Table};
use crate::source::Problem;

#[derive(Default)]
pub(super) struct Bundle<'a> {
    /// What the data calls the table.
    pub name: Option<&'a str>,
    pub exports: Vec<&'a (Export, Vec<PathBuf>)>,
    pub loose: Vec<&'a PathBuf>,
    /// A table of a Workbench model.
    pub models: Vec<(&'a Path, &'a Json)>,
    pub descriptions: Vec<&'a Document>,
    pub metrics: Vec<metrics::Page<'a>>,
    pub insights: Vec<&'a Document>,
}

/// What was measured of one table.
pub struct Outcome {
    /// By position among the targets.
    pub target: usize,
    pub measured: Measured,
    /// What the data did not give, though it might have.
    pub remarks: Vec<String>,
}

impl Bundle<'_> {
    pub fn measure(
        &self,
        at: usize,
        target: Target<'_>,
        progress: Progress<'_>,
    ) -> Result<Outcome, Problem> {
        let table = target.table_called(self.name);
        if !table.key.is_known() || table.key.partition().count() != 1 || table.key.items.len() > 2
        {
            return Err(Problem::new(
                format!("the key of {} is not known, or not valid", table.id),
                &table.span,
            ));
        }
        let measured =
            Measured { table: target.definition.table.id.to_string(), ..Measured::default() };
        let mut outcome = Outcome { target: at, measured, remarks: Vec::new() };
        let described = self.descriptions.last().map(|it| {
            let items = description::items(description::table_of(&it.json), table);
            items.map_err(|message| Problem::in_file(message, &it.path))
        });
        let described = described.transpose()?;
        let read = self.add_items(table, target, described, &mut outcome, progress)?;
        let Outcome { measured, remarks, .. } = &mut outcome;

        if let Some(document) =
            self.descriptions.last().filter(|_| !measured.has(InputKind::Export))
        {
            if described >= Some(read) {
                description::add(description::table_of(&document.json), table, measured);
                measured.inputs.push(input(InputKind::Description, written_at(&document.path)));
            } else {
                remarks.push("describe-table counts fewer items than were read, so it is left out: DynamoDB updates it about every six hours.".to_owned());
            }
        }
        match metrics::add(&self.metrics, table, measured)? {
            Some(window) => {
                remarks.extend((window.left_out > 0).then(|| "Metrics of an index that is not defined were left out.".to_owned()));
                measured.inputs.push(Input { days: Some(window.days), ..input(InputKind::Metrics, window.end - 1) });
                remarks.extend((!window.is_complete).then(|| "Some metrics are partial: a later page is missing.".to_owned()));
            }
            None if self.metrics.is_empty() => {}
            None => remarks.push("The metrics have too few data points to be used. Check the Region, the table's name and the times.".to_owned()),
        }
        for report in &self.insights {
            match insights::add(&report.json, &report.path, table, measured) {
                Some(_) if measured.has(InputKind::Insights) => {}
                Some(time) => measured.inputs.push(input(
                    InputKind::Insights,
                    time.unwrap_or_else(|| written_at(&report.path)),
                )),
                None => remarks.push(
                    "A Contributor Insights report has no key of this table or its indexes."
                        .to_owned(),
                ),
            }
        }
        for (index, store) in measured.stores_mut() {
            store.key = table
                .key_of(index)
                .into_iter()
                .flat_map(|it| it.names())
                .map(|it| it.to_string())
                .collect();
        }
        Ok(outcome)
    }

    /// Gives the number of items that were read.
    fn add_items(
        &self,
        table: &Table,
        target: Target<'_>,
        described: Option<u64>,
        outcome: &mut Outcome,
        progress: Progress<'_>,
    ) -> Result<u64, Problem> {
        let mut sources = (self.exports.iter().map(|it| it.0.summary.as_path()))
            .chain(self.loose.first().map(|it| it.as_path()))
            .chain(self.models.iter().map(|it| it.0));
        let Some(first) = sources.next() else { return Ok(0) };
        if let Some(second) = sources.next() {
            let message = format!(
                "this is a second set of items of {}, which would count them twice",
                table.id
            );
            return Err(Problem::in_file(message, second)
                .with_help("name one export, one scan or one model"));
        }
        let export = self.exports.first();
        let exported_at = export.and_then(|it| it.0.taken_at);
        let last_written = self.loose.iter().map(|it| written_at(it)).max();
        let taken_at = exported_at.or(last_written).unwrap_or_else(|| written_at(first));
        let layout = Layout::new(table, target.design, taken_at, !self.models.is_empty());
        let mut add = |tally: &Tally<'_>, kind: InputKind, total: Option<u64>| {
            let read = tally.items();
            let is_sample = kind != InputKind::Export;
            let scale = total
                .filter(|it| is_sample && read > 0 && *it >= read)
                .map(|it| it as f64 / read as f64);
            if read > 0 || !is_sample {
                figures::add(
                    tally,
                    Coverage { is_sample, scale, is_dated: exported_at.is_some() },
                    &mut outcome.measured,
                );
                let input =
                    Input { items: Some(read), scale: scale.map(rounded), ..input(kind, taken_at) };
                outcome.measured.inputs.push(input);
            } else {
                outcome.remarks.push("The sample has no items.".to_owned());
            }
            Ok(read)
        };
        if let Some((path, model)) = self.models.first() {
            let tally =
                workbench::tally(model, &layout).map_err(|it| Problem::in_file(it, path))?;
            return add(&tally, InputKind::Workbench, described);
        }
        let files: Vec<ItemFile> = match export {
            Some((export, parts)) if parts.len() == export.parts.len() => export.parts.clone(),
            Some((export, parts)) => {
                export.parts.iter().filter(|it| parts.contains(&it.0)).cloned().collect()
            }
            None => self.loose.iter().map(|it| (it.to_path_buf(), None)).collect(),
        };
        let (tally, read) = items::read(&files, &layout, progress)?;
        match export {
            Some((export, _)) if files.len() == export.parts.len() => {
                add(&tally, InputKind::Export, None)
            }
            Some((export, _)) => add(&tally, InputKind::ExportPart, Some(export.items)),
            // What a filter kept stands only for the items that it would keep.
            None if read.has_replies => {
                let kept = read.items as f64 / read.scanned.max(read.items).max(1) as f64;
                add(&tally, InputKind::Scan, described.map(|it| (it as f64 * kept).round() as u64))
            }
            None => add(&tally, InputKind::Lines, described),
        }
    }
}

fn input(kind: InputKind, second: i64) -> Input {
    let time = jiff::Timestamp::from_second(second).unwrap_or_default();
    Input { kind, date: time.strftime("%F").to_string(), items: None, scale: None, days: None }
}
