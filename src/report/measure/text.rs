//! Measured figures for a terminal.

use std::io::{self, Write};

use crate::check::Measuring;
use crate::engine::Access;
use crate::model::{InputKind, Measured, MeasuredStore, Table};
use crate::report::design::store_name;
use crate::report::grid::Grid;
use crate::report::printable;
use crate::rules::words::{self, bytes, counted, figure, percent};

pub fn write(tables: &[Measuring<'_>], out: &mut dyn Write) -> io::Result<()> {
    for Measuring { measured, subject, .. } in tables {
        let inputs = measured.inputs.iter().map(|it| format!("{} of {}", it.kind.noun(), it.date));
        writeln!(out, "table {}, from {}", printable(&measured.table), words::list(inputs))?;
        for grid in [stores(measured), entities(measured, &subject.design.table), metered(measured)]
        {
            if !grid.rows.is_empty() {
                grid.write_text(out)?;
                writeln!(out)?;
            }
        }
        let mut remarks = remarks(measured).into_iter().chain(limits_of(measured));
        remarks.try_for_each(|it| writeln!(out, "  {}", printable(&it)))?;
    }
    Ok(())
}

fn named(measured: &Measured) -> impl Iterator<Item = (String, &MeasuredStore)> {
    let indexes = measured.indexes.iter().map(|(name, it)| (store_name(Some(name)), it));
    std::iter::once((store_name(None), &measured.own)).chain(indexes)
}

fn cell(value: Option<u64>, spell: fn(f64) -> String) -> String {
    value.map_or("-".to_owned(), |it| spell(it as f64))
}

fn stores(measured: &Measured) -> Grid {
    let mut grid = Grid::new(["", "items", "bytes", "partition keys", "largest key"], 1);
    for (name, store) in named(measured).filter(|(_, it)| it.items.is_some()) {
        let largest = store.largest_keys.first().zip(store.items).filter(|it| it.1 > 0);
        grid.rows.push(vec![
            name,
            cell(store.items, figure),
            cell(store.bytes, bytes),
            cell(store.partition_keys, figure),
            largest
                .map_or("-".to_owned(), |(own, all)| percent((*own as f64 / all as f64).min(1.0))),
        ]);
    }
    grid
}

fn entities(measured: &Measured, table: &Table) -> Grid {
    let keys = table.key.names().map(|it| it.to_string());
    let headings = ["entity".to_owned()]
        .into_iter()
        .chain(keys)
        .chain(["items", "mean size", "largest"].map(str::to_owned));
    let mut grid = Grid::new(headings, 1 + table.key.names().count());
    for (name, entity) in &measured.entities {
        let keys = table
            .key
            .names()
            .map(|it| entity.template_of(it).map(|it| it.to_string()).unwrap_or_default());
        let figures = [
            figure(entity.items as f64),
            cell(entity.bytes.checked_div(entity.items), bytes),
            bytes(entity.largest_item_bytes as f64),
        ];
        grid.rows.push([name.clone()].into_iter().chain(keys).chain(figures).collect());
    }
    grid
}

fn metered(measured: &Measured) -> Grid {
    let mut grid = Grid::new(["metered", "", "average units/s", "peak", "throttled"], 2);
    for (name, store) in named(measured) {
        for access in [Access::Write, Access::Read] {
            grid.rows.extend(store.metered(access).map(|it| {
                let access = format!("{}s", words::access(access));
                vec![
                    name.clone(),
                    access,
                    figure(it.average),
                    figure(it.peak),
                    cell(it.throttled, figure),
                ]
            }));
        }
    }
    grid
}

fn remarks(measured: &Measured) -> Vec<String> {
    let mut remarks = Vec::new();
    if let Some(largest) = measured.collections.first() {
        let growth = largest
            .bytes_per_day
            .map(|it| format!(", and grows by at least {} a day", bytes(it as f64)));
        let size = bytes(largest.bytes as f64);
        remarks.push(format!(
            "The largest item collection is {size} in {}{}.",
            counted(largest.items as f64, "item"),
            growth.unwrap_or_default()
        ));
    }
    for (name, store) in named(measured) {
        remarks.extend(store.busiest_minute.as_ref().map(|it| {
            let units = counted(it.write_units_per_second, "write unit");
            format!("In its busiest minute, one key of {name} took at least {units} a second.")
        }));
        remarks.extend(store.hottest_key.as_ref().map(|it| {
            format!("The hottest key of {name} takes {} of its traffic.", percent(it.share))
        }));
    }
    if measured.own.busiest_minute.is_some()
        || measured.entities.values().any(|it| it.created_per_day.is_some())
    {
        remarks.push("Rates from creation times are a lower bound: they leave out updates and deleted items.".to_owned());
    }
    remarks
}

/// For a sample, how it was scaled and what it cannot show.
pub fn limits_of(measured: &Measured) -> Option<String> {
    let input = measured.item_input().filter(|it| it.is_sample())?;
    let items = counted(input.items? as f64, "item");
    let scale = match (input.scale, input.kind) {
        (Some(scale), _) => format!("scaled by {} to the whole table", figure(scale)),
        (None, InputKind::Workbench) => {
            "which give keys and sizes but no counts or rates".to_owned()
        }
        (None, _) => {
            "not scaled: name the output of describe-table too, for the table's counts".to_owned()
        }
    };
    Some(format!(
        "This is a sample of {items}, {scale}. It cannot show the largest item, collection or key, a rare entity, or that an index is empty."
    ))
}
