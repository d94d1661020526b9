//! A Contributor Insights report on the most accessed keys. Its keys are personal data, and are only
//! compared with templates.

use std::path::Path;

use serde_json::Value as Json;

use super::input::{list, time_of};
use super::metrics::period_of;
use super::rounded;
use crate::model::{HottestKey, Measured, Part, Table, Template};
use crate::source::Text;

/// Gives the time of the last data point, if it has any. `None` if the report is empty.
pub(super) fn add(
    report: &Json,
    path: &Path,
    table: &Table,
    measured: &mut Measured,
) -> Option<Option<i64>> {
    let contributors = list(&report["Contributors"]);
    let value = |it: &Json| it["ApproximateAggregateValue"].as_f64().unwrap_or(0.0);
    let top = contributors
        .iter()
        .max_by(|a, b| value(a).total_cmp(&value(b)))
        .filter(|it| value(it) > 0.0)?;
    let total = report["AggregateValue"].as_f64()?.max(contributors.iter().map(value).sum());
    let key = top["Keys"][0].as_str().unwrap_or_default();
    let index = index_of(report, path, key, table, measured)?;

    let points = || contributors.iter().flat_map(|it| list(&it["Datapoints"]));
    let times = || {
        points().chain(list(&report["MetricDatapoints"])).filter_map(|it| time_of(&it["Timestamp"]))
    };
    let most =
        points().filter_map(|it| it["ApproximateValue"].as_f64()).fold(0.0, f64::max).min(1e15);
    // The times of a few points may be further apart than their period, which only lowers the peak.
    let peak_units = period_of(times()).map(|it| rounded(most / it as f64));
    let entity = entity_with(key, index, table, measured).map(|it| it.0.to_owned());
    let hottest = HottestKey { share: rounded(value(top) / total), entity, peak_units };
    let known = &mut measured.store_mut(index).hottest_key;
    *known = known.take().filter(|it| it.share > hottest.share).or(Some(hottest));
    Some(times().max())
}

/// A report does not say what it is of, unless the command that fetched it added that. Failing that
/// the file's name tells, or the form of the key.
fn index_of<'t>(
    report: &Json,
    path: &Path,
    key: &str,
    table: &'t Table,
    measured: &Measured,
) -> Option<Option<&'t str>> {
    let names =
        || table.indexes.iter().filter(|it| it.is_global()).filter_map(|it| it.name.as_str());
    if let Some(named) = report["IndexName"].as_str() {
        return names().find(|it| *it == named).map(Some);
    } else if report["TableName"].is_string() {
        return Some(None);
    }
    let file = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let in_name = names().filter(|it| file.contains(&it.to_lowercase())).max_by_key(|it| it.len());
    let fit = |index| entity_with(key, index, table, measured).map(|it| it.1);
    Some(in_name.or_else(|| {
        names().max_by_key(|it| fit(Some(it))).filter(|it| fit(Some(it)) > fit(None).or(Some(0)))
    }))
}

/// The largest entity whose partition key starts most like a value, and by how many bytes it does.
fn entity_with<'m>(
    key: &str,
    index: Option<&str>,
    table: &Table,
    measured: &'m Measured,
) -> Option<(&'m str, usize)> {
    let attribute: &Text = table.key_of(index)?.partition().next()?.value()?;
    let fits = measured.entities.iter().filter_map(|(name, entity)| {
        let template: Template = entity.template_of(attribute)?;
        let start =
            if let Some(Part::Literal(text)) = template.parts.first() { text.as_str() } else { "" };
        key.starts_with(start).then_some((start.len(), entity.items, name.as_str()))
    });
    fits.max().map(|(length, _, name)| (name, length))
}
