//! A table's own data and metrics, and the measured file that keeps their figures.
//!
//! Items go through `stream` and `json` into a `tally`. `grouping` finds its entities, and `figures`
//! and `entities` say what is kept of them.

mod bundle;
mod description;
mod entities;
mod export;
mod figures;
pub mod file;
mod grouping;
mod input;
mod insights;
mod items;
mod json;
mod layout;
mod metrics;
mod outline;
mod owner;
mod sketch;
mod stream;
mod sums;
mod tally;
mod times;
mod workbench;

use std::collections::BTreeMap;
use std::path::Path;

pub use bundle::Outcome;
pub use input::{Data, is_data};
pub use items::Progress;
pub use owner::Target;

use self::bundle::Bundle;
use self::input::{Form, list};
use self::owner::Owners;
use crate::source::Problem;

/// Why nothing was measured.
pub enum Refusal {
    Usage(String),
    Data(Problem),
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self::Data(problem)
    }
}

/// Measures each table that there is data of. `chosen` names the table that all of it is of.
pub fn measure(
    data: &Data,
    targets: &[Target<'_>],
    chosen: Option<&str>,
    progress: Progress<'_>,
) -> Result<Vec<Outcome>, Refusal> {
    let owners = Owners::new(targets, chosen).map_err(Refusal::Usage)?;
    let bundles = sort_by_table(data, &owners)?;
    let outcomes = bundles.iter().map(|(at, it)| it.measure(*at, targets[*at], progress));
    let mut outcomes = outcomes.collect::<Result<Vec<_>, _>>()?;
    let has_unused = data.documents.iter().any(|it| metrics::unknown_results_in(&it.json) > 0);
    if let Some(first) = outcomes.first_mut().filter(|_| has_unused) {
        first.remarks.push(
            "Results whose label names neither consumed units nor throttling were left out."
                .to_owned(),
        );
    }
    Ok(outcomes)
}

type Bundles<'a> = BTreeMap<usize, Bundle<'a>>;

fn sort_by_table<'a>(data: &'a Data, owners: &Owners<'_>) -> Result<Bundles<'a>, Problem> {
    fn bundle<'a, 'b>(
        bundles: &'b mut Bundles<'a>,
        owners: &Owners<'_>,
        (name, path): (Option<&'a str>, &Path),
        holds_items: bool,
    ) -> Result<&'b mut Bundle<'a>, Problem> {
        let named: Vec<_> =
            bundles.iter().filter(|it| it.1.name.is_some()).map(|it| *it.0).collect();
        let at = name.map_or_else(
            || owners.unnamed(&named, path, holds_items),
            |it| owners.named(it, path),
        )?;
        let bundle = bundles.entry(at).or_default();
        if let Some((known, name)) = bundle.name.zip(name).filter(|(a, b)| a != b) {
            return Err(Problem::in_file(
                format!("this data is of table `{name}`, but other data is of `{known}`"),
                path,
            ));
        }
        bundle.name = bundle.name.or(name);
        Ok(bundle)
    }

    let mut all = Bundles::new();
    for export in &data.exports {
        bundle(&mut all, owners, (export.0.table.as_deref(), &export.0.summary), false)?
            .exports
            .push(export);
    }
    // What names its table goes first, and tells the table of the rest.
    let of_form = |form: Form| data.documents.iter().filter(move |it| it.form == form);
    for document in of_form(Form::Description) {
        let name = description::table_of(&document.json)["TableName"].as_str();
        bundle(&mut all, owners, (name, &document.path), false)?.descriptions.push(document);
    }
    for document in of_form(Form::Workbench) {
        let tables = list(&document.json["DataModel"]);
        for table in tables.iter().filter(|it| workbench::items(it).next().is_some()) {
            let name = table["TableName"].as_str();
            if tables.len() == 1 || name.is_some_and(|it| owners.is_wanted(it)) {
                bundle(&mut all, owners, (name, &document.path), false)?
                    .models
                    .push((&document.path, table));
            }
        }
    }
    let pages = of_form(Form::Metrics).map(|it| metrics::pages(&it.path, &it.json));
    let mut pages: Vec<_> = pages.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    pages.sort_by_key(|it| owners.table_among(&it.names).is_none());
    for page in pages {
        bundle(&mut all, owners, (owners.table_among(&page.names), page.path), false)?
            .metrics
            .push(page);
    }
    for document in of_form(Form::Insights) {
        bundle(&mut all, owners, (document.json["TableName"].as_str(), &document.path), false)?
            .insights
            .push(document);
    }
    for path in &data.loose {
        bundle(&mut all, owners, (None, path), true)?.loose.push(path);
    }
    Ok(all)
}

/// To four digits, which keeps the file short and its changes meaningful.
fn rounded(figure: f64) -> f64 {
    format!("{figure:.3e}").parse().ok().filter(|it: &f64| it.is_finite()).unwrap_or(0.0) + 0.0
}
