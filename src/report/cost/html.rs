//! One page for a design review. It holds no script and loads nothing.

use std::cmp::Reverse;
use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::sheet::{Sheet, conclusion, store_name};
use super::{charts, design};
use crate::check::{Costing, Report, TableCost};
use crate::config::Severity;
use crate::engine::Access;
use crate::proof::Estimate;
use crate::report::grid::Grid;
use crate::report::{View, printable, summary};
use crate::rules::Finding;
use crate::rules::words::{self, figure};

/// Past this many findings, the notes are folded away so that the design stays in sight.
const MAX_OPEN_FINDINGS: usize = 6;

pub fn write(
    costing: &Costing<'_>,
    report: &Report,
    view: View<'_>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut findings: Vec<_> = report.findings.iter().collect();
    findings.sort_by_key(|it| Reverse(it.severity()));
    let (notes, faults): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|it| it.severity() == Severity::Note);
    let designs: Vec<_> = costing.tables.iter().map(|it| &it.subject.design).collect();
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
                p { (prose(&summary(report))) }
                @for line in conclusion(costing) { p { (prose(&line)) } }
                nav {
                    a href="#findings" { "Findings" }
                    @for at in 0..designs.len() { " " (design::link(&designs, at)) }
                    @if designs.iter().any(|it| it.calls().next().is_some()) { " " a href="#functions" { "Functions" } }
                }
                h2 #findings { "Findings" }
                @for problem in &report.problems {
                    article.error { strong { "Could not be read " } (view.place(&problem.span)) ": " (prose(&problem.message)) }
                }
                @for finding in &faults { (article(finding, view)) }
                @if notes.len() + faults.len() <= MAX_OPEN_FINDINGS {
                    @for finding in &notes { (article(finding, view)) }
                } @else if !notes.is_empty() {
                    details {
                        summary { (words::counted(notes.len() as f64, "note")) }
                        @for finding in &notes { (article(finding, view)) }
                    }
                }
                @if report.findings.is_empty() { p { "None." } }
                @for (at, cost) in costing.tables.iter().enumerate() { (section(at, cost, costing.has_base, view)) }
                (design::access(&designs))
            }
        }
    };
    writeln!(out, "{}", page.into_string())
}

fn section(at: usize, cost: &TableCost<'_>, has_base: bool, view: View<'_>) -> Markup {
    let (sheet, design) = (Sheet::new(cost, has_base), &cost.subject.design);
    html! {
        section id={ "table-" (at) } {
            h2 { (printable(&sheet.title)) " " small { (sheet.terms) "; " (view.place(&design.table.span)) } }
            @if cost.now.is_some() {
                (design::keys(design))
                (design::samples(design))
                (design::requests(design, view))
            }
            h3 { "Load and cost" }
            (table(&sheet.stores))
            @if let Some(metered) = &sheet.metered { (table(metered)) }
            @for remark in &sheet.remarks { p { (remark) } }
            @if let Some(now) = &cost.now {
                .charts {
                    @let drawn = [
                        charts::cost(now),
                        charts::partition_heat(now),
                        now.collection.as_ref().map(|it| charts::growth(it, now.largest_collection_today)),
                        design.measured.as_ref().and_then(|it| charts::item_sizes(&it.figures)),
                    ];
                    @for chart in drawn.into_iter().flatten().chain(charts::key_skew(design)) { (chart) }
                }
                @if let Some(patterns) = &sheet.patterns {
                    // With no rates and no sizes, these say little.
                    details open[now.patterns.iter().any(|it| it.runs_per_second.is_some())] {
                        summary { "What each pattern costs" }
                        (table(patterns))
                        h3 { "Units that one run reads and writes" }
                        (table(&usage(now)))
                    }
                }
            }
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
            p { strong { (finding.severity()) " " (finding.rule) } " " small { @if let Some(table) = &finding.table { (printable(table)) "; " } (view.place(&finding.primary.span)) } }
            p { (prose(&finding.headline())) }
            details open[finding.severity() > Severity::Note] {
                summary { "Proof and help" }
                dl {
                    @if let Some(proof) = finding.proof() {
                        dt { "proof" }
                        dd { (prose(finding.proof_in_words())) }
                        dt { "figures" }
                        dd { (words::measurement(proof)) }
                    }
                    @for help in &finding.help { dt { "help" } dd { (prose(help)) } }
                }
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
