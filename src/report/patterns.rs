//! Every request, declared or found in code, and what could not be understood.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::grid::Grid;
use super::request::Outline;
use super::{Location, View, write_json};
use crate::check::{Gap, Project};
use crate::model::Api;
use crate::rules::Basis;
use crate::source::Span;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    requests: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    pattern: Option<&'a str>,
    operation: Option<&'static str>,
    table: Option<&'a str>,
    /// Tells apart the tables that several stacks give one id.
    table_location: Option<Location>,
    index: Option<&'a str>,
    basis: Basis,
    /// Whether the table is only the one that fits best.
    guessed: bool,
    location: Location,
    unresolved: Option<&'a str>,
    /// The first of the requests that a call may send.
    sends: Option<Outline<'a>>,
    #[serde(skip)]
    span: &'a Span,
    #[serde(skip)]
    stack: Option<&'a Path>,
}

fn rows<'a>(project: &'a Project, view: View<'_>) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for design in project.subjects.iter().map(|it| &it.design) {
        for (pattern, step) in design.distinct_steps() {
            let call = step.call.as_deref();
            rows.push(Row {
                pattern: Some(&pattern.name),
                operation: Some(call.map_or(Api::of(step.operation), |it| it.api).name()),
                table: Some(&design.table.id),
                table_location: Some(view.location(&design.table.span)),
                index: step.index_name(),
                basis: if call.is_some() { Basis::Code } else { Basis::Declared },
                guessed: call.is_some_and(|it| it.is_guess()),
                location: view.location(&step.span),
                unresolved: None,
                sends: call.map(|it| Outline::of(it, &design.table)),
                span: &step.span,
                stack: Some(design.table.stack.path()),
            });
        }
    }
    rows.extend(project.gaps.iter().map(|Gap { span, call, table, index, reason }| Row {
        pattern: call.as_ref().map(|(_, name)| name.as_str()),
        operation: call.as_ref().map(|(api, _)| api.name()),
        table: table.as_ref().map(|it| it.id.as_str()),
        table_location: table.as_ref().map(|it| view.location(&it.span)),
        index: index.as_deref(),
        basis: Basis::Code,
        guessed: false,
        location: view.location(span),
        unresolved: Some(reason),
        sends: None,
        stack: table.as_ref().map(|it| it.stack.path()),
        span,
    }));
    rows.sort_by_key(|it| {
        (it.span.order(), it.stack, it.table, it.index, it.operation, it.guessed)
    });
    rows.dedup_by_key(|it| {
        (it.span.order(), it.stack, it.table, it.index, it.operation, it.unresolved)
    });
    rows
}

pub fn write_as_json(project: &Project, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    write_json(&Document { version: 1, requests: rows(project, view) }, out)
}

pub fn write_text(project: &Project, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (unresolved, resolved): (Vec<_>, Vec<_>) =
        rows(project, view).into_iter().partition(|it| it.unresolved.is_some());
    let cell = |text: Option<&str>| text.unwrap_or("-").to_owned();
    let mut requests = Grid::new(["Request", "Table", "Index", "Pattern", "Place"], 5);
    for row in &resolved {
        let table = cell(row.table) + if row.guessed { " (a guess)" } else { "" };
        requests.rows.push(vec![
            cell(row.operation),
            table,
            cell(row.index),
            cell(row.pattern),
            view.place(row.span),
        ]);
    }
    let mut gaps = Grid::new(["Unresolved", "Place", "Because"], 3);
    gaps.rows.extend(
        unresolved
            .iter()
            .map(|row| vec![cell(row.operation), view.place(row.span), cell(row.unresolved)]),
    );
    for (nth, grid) in [requests, gaps].iter().filter(|it| !it.rows.is_empty()).enumerate() {
        out.write_all(&b"\n".repeat(nth))?;
        grid.write_text(out)?;
    }
    Ok(())
}
