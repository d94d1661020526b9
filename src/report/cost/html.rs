//! One page for a design review. It holds no script and loads nothing.

use std::cmp::Reverse;
use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rustc_hash::FxHashMap;

use super::charts;
use super::sheet::{Sheet, conclusion, store_name};
use crate::check::{Costing, Report, TableCost};
use crate::engine::Access;
use crate::proof::Estimate;
use crate::report::grid::Grid;
use crate::report::{View, printable, summary};
use crate::rules::Finding;
use crate::rules::words::{self, figure};

pub fn write(
    costing: &Costing<'_>,
    report: &Report,
    view: View<'_>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut by_table = FxHashMap::<_, Vec<_>>::default();
    for finding in &report.findings {
        by_table.entry((finding.stack.as_ref(), finding.table.as_ref())).or_default().push(finding);
    }
    by_table.values_mut().for_each(|findings| findings.sort_by_key(|it| Reverse(it.severity())));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "DynamoDB design review" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "DynamoDB design review" }
                @for line in conclusion(costing) { p { (prose(&line)) } }
                p { (summary(report)) }
                @for problem in &report.problems {
                    article.error { strong { "Could not be read " } (view.place(&problem.span)) ": " (prose(&problem.message)) }
                }
                @for finding in by_table.get(&(None, None)).into_iter().flatten() { (article(finding, view)) }
                @for cost in &costing.tables {
                    @let table = &cost.subject.design.table;
                    @let findings = by_table.get(&(Some(&table.stack), Some(&table.id)));
                    (section(cost, costing.has_base, findings.map_or(&[], Vec::as_slice), view))
                }
            }
        }
    };
    writeln!(out, "{}", page.into_string())
}

fn section(cost: &TableCost<'_>, has_base: bool, findings: &[&Finding], view: View<'_>) -> Markup {
    let sheet = Sheet::new(cost, has_base);
    html! {
        section {
            h2 { (printable(&sheet.title)) " " small { (sheet.terms) "; " (view.place(&cost.subject.design.table.span)) } }
            (table(&sheet.stores))
            @for remark in &sheet.remarks { p { (remark) } }
            @if let Some(now) = &cost.now {
                .charts {
                    @let drawn = [charts::cost(now), charts::partition_heat(now), now.collection.as_ref().map(|it| charts::growth(it, now.largest_collection_today))];
                    @for chart in drawn.into_iter().flatten() { (chart) }
                }
                @if let Some(patterns) = &sheet.patterns {
                    h3 { "Access patterns" }
                    (table(patterns))
                    h3 { "Units that one run reads and writes" }
                    (table(&usage(now)))
                }
            }
            @if !findings.is_empty() { h3 { "Findings" } }
            @for finding in findings { (article(finding, view)) }
        }
    }
}

/// Which pattern reads and writes which index.
fn usage(estimate: &Estimate) -> Grid {
    let mut grid = Grid::new(
        std::iter::once("pattern".to_owned()).chain(estimate.stores.iter().map(store_name)),
        1,
    );
    for pattern in &estimate.patterns {
        let cells =
            estimate.stores.iter().map(|store| {
                let used = [Access::Read, Access::Write]
                    .map(|access| (access, pattern.units_per_run(store.index.as_ref(), access)));
                words::list(used.iter().filter(|(_, units)| *units > 0.0).map(|(access, units)| {
                    format!("{}s {}", words::access(*access), figure(*units))
                }))
            });
        grid.rows.push(std::iter::once(pattern.name.to_string()).chain(cells).collect());
    }
    grid
}

fn table(grid: &Grid) -> Markup {
    html! {
        .scrolls {
            table {
                tr { @for heading in &grid.headings { th { (printable(heading)) } } }
                @for row in &grid.rows { tr { @for cell in row { td { (printable(cell)) } } } }
            }
        }
    }
}

fn article(finding: &Finding, view: View<'_>) -> Markup {
    html! {
        article class=(finding.severity()) {
            p { strong { (finding.severity()) " " (finding.rule) } " " small { (view.place(&finding.primary.span)) } }
            p { (prose(&finding.headline())) }
            dl {
                @if let Some(proof) = finding.proof() {
                    dt { "proof" }
                    dd { (prose(finding.proof_in_words())) }
                    dt { "measured" }
                    dd { (words::measurement(proof)) }
                }
                @for help in &finding.help { dt { "help" } dd { (prose(help)) } }
            }
        }
    }
}

/// Text in which what stands between backticks is code.
fn prose(text: &str) -> Markup {
    let text = printable(text);
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @for (at, part) in text.split(|letter| is_paired && letter == '`').enumerate() {
            @if at % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}
