//! The output of `aws cloudwatch get-metric-data`: sums over periods. A result names its metric, table
//! and index only in its label, and leaves out the periods in which nothing happened.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value as Json;

use super::input::{list, time_of};
use super::rounded;
use crate::engine::Access;
use crate::model::{DAY_SECONDS, Measured, Metered, Table};
use crate::source::{Problem, Text};

const HOUR_SECONDS: i64 = 3600;
/// Words of a label that name no table or index.
const FILLERS: [&str; 6] =
    ["AWS", "DynamoDB", "TableName", "GlobalSecondaryIndexName", "Sum", "table"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Metric {
    Reads,
    Writes,
    ReadThrottles,
    WriteThrottles,
}

/// One result of one page.
pub(super) struct Page<'a> {
    pub path: &'a Path,
    /// The words of the label that may name a table or an index.
    pub names: Vec<&'a str>,
    metric: Metric,
    json: &'a Json,
}

/// All pages of one metric of one store.
#[derive(Default)]
struct Series<'a> {
    id: Option<&'a str>,
    sums: BTreeMap<i64, f64>,
    is_complete: bool,
}

/// The time that the metrics cover.
pub(super) struct Window {
    pub end: i64,
    pub days: f64,
    pub is_complete: bool,
    /// How many results are of an index that the table does not define.
    pub left_out: usize,
}

impl Metric {
    fn named(name: &str) -> Option<Self> {
        match name {
            "ConsumedReadCapacityUnits" => Some(Self::Reads),
            "ConsumedWriteCapacityUnits" => Some(Self::Writes),
            "ReadThrottleEvents" => Some(Self::ReadThrottles),
            "WriteThrottleEvents" => Some(Self::WriteThrottles),
            _ => None,
        }
    }
}

/// How many of a reply's results have a label that names none of the four metrics.
pub(super) fn unknown_results_in(reply: &Json) -> usize {
    list(&reply["MetricDataResults"])
        .iter()
        .filter(|it| words_of(it).all(|it| Metric::named(it).is_none()))
        .count()
}

fn words_of(result: &Json) -> impl Iterator<Item = &str> + Clone {
    let label = result["Label"].as_str().unwrap_or_default();
    label.split(|it: char| !(it.is_alphanumeric() || "_-.".contains(it)))
}

pub(super) fn pages<'a>(path: &'a Path, reply: &'a Json) -> Result<Vec<Page<'a>>, Problem> {
    let (results, mut pages) = (list(&reply["MetricDataResults"]), Vec::new());
    for json in results {
        if let Some(status @ ("InternalError" | "Forbidden")) = json["StatusCode"].as_str() {
            let message = format!("CloudWatch answered {status} for a metric");
            return Err(Problem::in_file(message, path).with_help("fetch the metrics again"));
        }
        let words = words_of(json);
        let is_name =
            |it: &&str| it.len() > 1 && Metric::named(it).is_none() && !FILLERS.contains(it);
        let names = words.clone().filter(is_name).collect();
        pages.extend(words.filter_map(Metric::named).next().map(|metric| Page {
            path,
            names,
            metric,
            json,
        }));
    }
    if pages.is_empty() && !results.is_empty() {
        let help = "each `Label` must hold a metric's name, such as ConsumedReadCapacityUnits; `dynalint measure` with no argument prints the command";
        return Err(Problem::in_file("no result here is of consumed units or of throttling", path)
            .with_help(help));
    }
    Ok(pages)
}

impl Page<'_> {
    /// The index that the label names or, if it names nothing but the table, that the id does.
    fn index_in<'t>(&self, table: &'t Table) -> Option<&'t Text> {
        let plain = |text: &str| text.to_lowercase().replace(['_', '-', '.'], "");
        let id = plain(self.json["Id"].as_str().unwrap_or_default());
        let names = || table.indexes.iter().filter_map(|it| it.name.value());
        let in_id = || names().filter(|it| id.contains(&plain(it))).max_by_key(|it| it.len());
        names()
            .find(|it| self.names.contains(&it.as_str()))
            .or_else(|| in_id().filter(|_| self.names.is_empty()))
    }
}

/// `None` if no metric has a data point, as when the Region or the name was wrong.
pub(super) fn add(
    pages: &[Page<'_>],
    table: &Table,
    measured: &mut Measured,
) -> Result<Option<Window>, Problem> {
    let (mut all, mut left_out) = (BTreeMap::<_, Series<'_>>::new(), 0);
    for page in pages {
        let index = page.index_in(table);
        if index.is_none() && page.names.len() > 1 {
            left_out += 1;
            continue;
        }
        let (series, id) = (all.entry((index, page.metric)).or_default(), page.json["Id"].as_str());
        if series.id.is_some_and(|it| Some(it) != id) {
            let help = "put the table's name and the index's in each `Label`; `dynalint measure` with no argument prints the command";
            return Err(
                Problem::in_file("two results cannot be told apart", page.path).with_help(help)
            );
        }
        let (times, sums) = (list(&page.json["Timestamps"]), list(&page.json["Values"]));
        let points = times.iter().zip(sums).map(|(time, sum)| {
            time_of(time).zip(sum.as_f64().filter(|it| (0.0..1e15).contains(it)))
        });
        let points = points.collect::<Option<Vec<_>>>().filter(|_| times.len() == sums.len());
        series.sums.extend(points.ok_or_else(|| {
            Problem::in_file(
                "a result has a time or a value that is missing or not valid",
                page.path,
            )
        })?);
        series.is_complete |= page.json["StatusCode"] != "PartialData";
        series.id = id;
    }
    let times = || all.values().flat_map(|it| it.sums.keys().copied());
    let (Some(first), Some(last), Some(period)) =
        (times().min(), times().max(), period_of(times()))
    else {
        return Ok(None);
    };
    let end = last + period;
    for ((index, metric), series) in &all {
        let (access, throttles) = match metric {
            Metric::Reads => (Access::Read, Metric::ReadThrottles),
            Metric::Writes => (Access::Write, Metric::WriteThrottles),
            Metric::ReadThrottles | Metric::WriteThrottles => continue,
        };
        // What is missing from a result that was cut short is unknown, and not zero.
        let own = series.sums.keys().next().zip(series.sums.keys().next_back());
        let span = match own {
            _ if series.is_complete => end - first,
            Some((first, last)) if series.sums.values().any(|it| *it > 0.0) => {
                last + period - first
            }
            _ => continue,
        };
        let metered = meter(series, all.get(&(*index, throttles)), span, period);
        *measured.store_mut(index.map(Text::as_str)).metered_mut(access) = Some(metered);
    }
    let is_complete = all.values().all(|it| it.is_complete);
    Ok(Some(Window {
        end,
        days: rounded((end - first) as f64 / DAY_SECONDS),
        is_complete,
        left_out,
    }))
}

/// The longest period that has all of some times on its steps. One time alone does not tell.
pub(super) fn period_of(mut times: impl Iterator<Item = i64>) -> Option<i64> {
    fn divisor(a: i64, b: i64) -> i64 {
        if b == 0 { a } else { divisor(b, a % b) }
    }
    let first = times.next()?;
    Some(times.fold(0, |period, it| divisor((it - first).abs(), period))).filter(|it| *it > 0)
}

fn meter(units: &Series<'_>, throttles: Option<&Series<'_>>, span: i64, period: i64) -> Metered {
    let peak =
        |sums: &BTreeMap<i64, f64>| sums.values().copied().fold(0.0, f64::max) / period as f64;
    let (step, start) = (period.max(HOUR_SECONDS), units.sums.keys().next().copied().unwrap_or(0));
    let mut hours = BTreeMap::<_, f64>::new();
    for (time, sum) in &units.sums {
        let most = hours.entry((time - start) / step).or_default();
        *most = most.max(sum / period as f64);
    }
    Metered {
        average: rounded(units.sums.values().sum::<f64>() / span as f64),
        peak: rounded(peak(&units.sums)),
        hourly_peak: rounded(hours.values().sum::<f64>() / (span as f64 / step as f64).ceil()),
        throttled: throttles.map(|it| it.sums.values().sum::<f64>() as u64),
        throttled_peak: throttles.map(|it| rounded(peak(&it.sums))).filter(|it| *it > 0.0),
    }
}
