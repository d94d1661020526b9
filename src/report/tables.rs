//! The tables as they were understood.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{View, printable, write_json};
use crate::check::{Project, Subject};
use crate::engine::CreateTable;
use crate::model::{Fact, Index, KeyElement, Listing, Table, Units};
use crate::rules::words;
use crate::source::Text;

pub fn write_text(project: &Project, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    for Subject { definition, .. } in &project.subjects {
        writeln!(
            out,
            "table {}  {}",
            printable(&definition.table.id),
            view.place(&definition.table.span)
        )?;
        for table in definition.branches() {
            for (label, text) in rows(table, view) {
                writeln!(out, "  {label:<10}{}", printable(&text))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn rows(table: &Table, view: View<'_>) -> Vec<(&'static str, String)> {
    let mut rows = Vec::new();
    rows.extend(
        (!table.environment.assumptions.is_empty())
            .then(|| ("when", words::list(&table.environment.assumptions))),
    );
    rows.extend((!table.name.is_unset()).then(|| ("name", shown(&table.name).to_owned())));
    rows.extend(table.construct_path.as_ref().map(|path| ("construct", path.to_string())));
    rows.push(("key", key_text(table, &table.key)));
    for index in table.indexes.iter() {
        let listed: Vec<_> = index.non_key_attributes.iter().map(shown).collect();
        let projection = format!("{} {}", shown(&index.projection_type), listed.join(", "));
        let text = format!(
            "{}: {}; projects {}",
            shown(&index.name),
            key_text(table, &index.key),
            projection.trim_end()
        );
        rows.push((if index.is_global() { "GSI" } else { "LSI" }, text));
    }
    let units = |fact: &Fact<f64>| fact.value().map_or("?".to_owned(), |it| words::figure(*it));
    let Units { read, write } = &table.capacity.provisioned;
    rows.push((
        "billing",
        match billing_mode(table) {
            Some(CreateTable::ON_DEMAND) => "on demand".to_owned(),
            Some(CreateTable::PROVISIONED) => {
                format!("provisioned, {} read and {} write units", units(read), units(write))
            }
            other => other.unwrap_or("?").to_owned(),
        },
    ));
    rows.extend(
        (!table.time_to_live.is_unset()).then(|| ("TTL", shown(&table.time_to_live).to_owned())),
    );
    rows.extend((table.regions > 1).then(|| ("Regions", table.regions.to_string())));
    rows.extend(table.unknowns.iter().map(|it| {
        ("unknown", format!("{}, because {} ({})", it.what, it.why, view.place(&it.span)))
    }));
    rows
}

fn shown(fact: &Fact<Text>) -> &str {
    fact.as_str().unwrap_or("?")
}

fn key_text(table: &Table, key: &Listing<KeyElement>) -> String {
    let typed = |name: &Fact<Text>| {
        let kind = name
            .as_str()
            .and_then(|it| table.definition_of(it))
            .map_or("?", |it| shown(&it.attribute_type));
        format!("{} ({kind})", shown(name))
    };
    let (partition, sort): (Vec<_>, Vec<_>) =
        (key.partition().map(typed).collect(), key.sort().map(typed).collect());
    match (partition.is_empty(), sort.is_empty()) {
        (true, _) => "?".to_owned(),
        (_, true) => partition.join(" + "),
        _ => format!("{}, sorted by {}", partition.join(" + "), sort.join(" + ")),
    }
}

fn billing_mode(table: &Table) -> Option<&str> {
    if table.billing_mode.is_unset() {
        Some(CreateTable::PROVISIONED)
    } else {
        table.billing_mode.as_str()
    }
}

pub fn write_as_json(project: &Project, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let entry = |Subject { definition, .. }: &Subject| {
        let mut entry = table_json(&definition.table, view);
        entry["other_branches"] =
            definition.other_branches.iter().map(|it| table_json(it, view)).collect();
        entry
    };
    let (tables, others): (Vec<_>, Vec<_>) =
        project.subjects.iter().partition(|it| it.definition.table.environment.is_default());
    let entries = |subjects: Vec<&Subject>| subjects.into_iter().map(entry).collect::<Vec<_>>();
    let listing = json!({
        "version": 1,
        "tables": entries(tables),
        "other_tables": entries(others),
        "functions": super::functions::as_json(&project.deployments, view),
    });
    write_json(&listing, out)
}

fn table_json(table: &Table, view: View<'_>) -> Value {
    let attributes = table
        .attributes
        .iter()
        .map(|it| json!({ "name": it.name.as_str(), "type": it.attribute_type.as_str() }));
    let unknowns = table
        .unknowns
        .iter()
        .map(|it| json!({ "what": *it.what, "why": *it.why, "location": view.location(&it.span) }));
    json!({
        "id": *table.id,
        "name": table.name.as_str(),
        "location": view.location(&table.span),
        "construct_path": table.construct_path.as_deref(),
        "when": table.environment.assumptions.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "partition_key": partition_key(&table.key),
        "sort_key": names(table.key.sort()),
        "attributes": attributes.collect::<Vec<_>>(),
        "indexes": table.indexes.iter().map(index_json).collect::<Vec<_>>(),
        "billing_mode": billing_mode(table),
        "capacity": capacity_json(&table.capacity),
        "table_class": table.table_class.as_str(),
        "time_to_live": table.time_to_live.as_str(),
        "regions": table.regions,
        "stream": table.stream_view.as_str(),
        "has_resource_policy": table.has_resource_policy,
        "unknown": unknowns.collect::<Vec<_>>(),
    })
}

fn index_json(index: &Index) -> Value {
    json!({
        "name": index.name.as_str(),
        "kind": if index.is_global() { "global" } else { "local" },
        "partition_key": partition_key(&index.key),
        "sort_key": names(index.key.sort()),
        "projection": index.projection_type.as_str(),
        "non_key_attributes": names(index.non_key_attributes.iter()),
        "capacity": capacity_json(&index.capacity),
    })
}

fn capacity_json(capacity: &crate::model::Capacity) -> Value {
    let units = |units: &Units| json!({ "read": units.read.value(), "write": units.write.value() });
    json!({
        "provisioned": units(&capacity.provisioned),
        "on_demand_maximum": units(&capacity.on_demand_maximum),
        "autoscaling_maximum": units(&capacity.autoscaling_maximum),
    })
}

/// A key that could not be read at all still has a partition key, of unknown name.
fn partition_key(key: &Listing<KeyElement>) -> Vec<Option<&str>> {
    let known = names(key.partition());
    if known.is_empty() && !key.is_known() { vec![None] } else { known }
}

fn names<'a>(facts: impl Iterator<Item = &'a Fact<Text>>) -> Vec<Option<&'a str>> {
    facts.map(Fact::as_str).collect()
}
