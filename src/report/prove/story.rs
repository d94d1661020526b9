//! Proofs as short stories, a request to a line.

use std::io::{self, Write};

use serde_json::Value as Json;

use super::on_the_wire;
use crate::check::Report;
use crate::engine::{
    CreateTable, IndexKind, IndexUpdate, Item, Request, Response, Schema, WriteAction, item_size,
    wire,
};
use crate::proof::{Exchange, Interaction, Modelled};
use crate::report::{View, printable, short};
use crate::rules::words::{self, bytes, counted, figure};

/// A longer replay is shown by its start and its end.
const MAX_STEPS: usize = 16;
const MAX_VALUE_CHARACTERS: usize = 32;

pub fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    for finding in &report.findings {
        let Some(proof) = finding.proof() else { continue };
        writeln!(out, "{}", short::line(finding, view))?;
        let headings =
            std::iter::once("As it is").chain(proof.is_fixed().then_some("With the fix"));
        for (heading, transcript) in headings.zip(proof.transcripts()) {
            writeln!(out, "  {heading}:")?;
            write_steps(transcript, out)?;
        }
        writeln!(out, "  In short: {}", printable(finding.proof_in_words()))?;
        writeln!(out, "  Measured {}\n", words::measurement(proof))?;
    }
    Ok(())
}

fn write_steps(transcript: &[Exchange], out: &mut dyn Write) -> io::Result<()> {
    let steps: Vec<_> = transcript.iter().filter(|it| !it.is_cleanup).collect();
    if steps.is_empty() {
        return writeln!(out, "    no request is left to make");
    }
    let left_out = MAX_STEPS / 2..steps.len().saturating_sub(MAX_STEPS / 2);
    let mut tables: Vec<&Schema> = Vec::new();
    for (at, exchange) in steps.iter().enumerate() {
        if let Interaction::Create(_, Ok(schema)) = &exchange.interaction {
            tables.push(schema);
        }
        if left_out.len() < 2 || !left_out.contains(&at) {
            writeln!(out, "    {}", printable(&line(exchange, &tables)))?;
        } else if at == left_out.start {
            writeln!(out, "    ... {} more, which `--format json` lists", left_out.len())?;
        }
    }
    Ok(())
}

fn line(exchange: &Exchange, tables: &[&Schema]) -> String {
    let raw = on_the_wire(&exchange.interaction);
    let done = |_| "done".to_owned();
    let (subject, outcome) = match &exchange.interaction {
        Interaction::Create(table, result) => (shape(table), result.as_ref().map(done)),
        Interaction::Update(update, result) => {
            (words::list(update.indexes.iter().map(index_change)), result.as_ref().map(done))
        }
        Interaction::Delete(name, result) => (name.to_string(), result.as_ref().map(done)),
        Interaction::Unreadable(raw, error) => (expressions(&raw.request), Err(error)),
        Interaction::Data(request, result) => {
            let expressions = raw.as_ref().map(|it| expressions(&it.request)).unwrap_or_default();
            (target(request, tables) + &expressions, result.as_ref().map(|it| answer(request, it)))
        }
    };
    let outcome = outcome.unwrap_or_else(|error| format!("refused with {error}"));
    let model = match exchange.modelled {
        Some(Modelled::Copies { sent, stored }) if sent == stored => {
            format!(" [stands for {}]", counted(sent as f64, "item"))
        }
        Some(Modelled::Copies { sent, stored }) => format!(
            " [stands for {}, of which {} fit]",
            counted(sent as f64, "item"),
            figure(stored as f64)
        ),
        Some(Modelled::Load { sent, admitted }) => format!(
            " [{} a second, {} throttled]",
            figure(sent),
            figure((sent - admitted).max(0.0))
        ),
        Some(Modelled::Pages(pages)) => format!(" [over {}]", counted(pages as f64, "page")),
        Some(Modelled::Lag) => " [before the index has caught up]".to_owned(),
        Some(Modelled::Later { seconds: seconds @ ..172_800 }) => {
            format!(" [{} later]", counted(seconds as f64 / 60.0, "minute"))
        }
        Some(Modelled::Later { seconds }) => {
            format!(" [{} later]", words::days(seconds as f64 / 86_400.0))
        }
        Some(Modelled::Role) => " [under the function's role]".to_owned(),
        Some(Modelled::Deployment | Modelled::Aftermath) | None => String::new(),
    };
    format!(
        "{:<12} {} -> {outcome}{model}",
        raw.map_or("UpdateTable", |it| it.operation),
        subject.trim_start_matches([' ', ','])
    )
}

fn shape(table: &CreateTable) -> String {
    let key = table.key.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ");
    let indexes = table.indexes.iter().map(|it| {
        let kind = if it.kind == IndexKind::Global { "GSI" } else { "LSI" };
        format!("{kind} {} ({})", it.name, it.projection_type.as_deref().unwrap_or("?"))
    });
    if table.indexes.is_empty() {
        format!("keyed on {key}")
    } else {
        format!("keyed on {key}, with {}", words::list(indexes))
    }
}

fn index_change(change: &IndexUpdate) -> String {
    match change {
        IndexUpdate::Create(index) => format!("add {}", index.name),
        IndexUpdate::Delete(name) => format!("remove {name}"),
        IndexUpdate::Vector(name) => format!("add or remove {name}"),
    }
}

fn target(request: &Request, tables: &[&Schema]) -> String {
    let write = |write: &crate::engine::Write| match (
        &write.action,
        tables.iter().rfind(|it| it.name == write.table),
    ) {
        (WriteAction::Put(item), Some(schema)) => {
            let mut keys = schema.key.pick(item);
            let global = schema.indexes.iter().filter(|it| it.kind == IndexKind::Global);
            keys.extend(global.flat_map(|it| it.key.pick(item)));
            format!("{} ({})", key(&keys), bytes(item_size(item) as f64))
        }
        (action, _) => key(action.target()),
    };
    match request {
        Request::Get(get) => key(&get.key),
        Request::Write(one) => write(one),
        Request::Read(read) => {
            read.index.as_ref().map(|name| format!("index {name}")).unwrap_or_default()
        }
        Request::BatchGet(gets) | Request::TransactGet(gets) => counted(gets.len() as f64, "item"),
        Request::BatchWrite(writes) | Request::TransactWrite(writes) => {
            words::list(writes.iter().map(write))
        }
    }
}

fn key(key: &Item) -> String {
    let encoded = wire::encode_item(key);
    let members = encoded.as_object().into_iter().flatten();
    members.map(|(name, value)| format!("{name}={}", short(value))).collect::<Vec<_>>().join(" ")
}

/// A request's expressions, with their placeholders filled in.
fn expressions(request: &Json) -> String {
    let fill = |word: &str| {
        let placeholder = word.trim_end_matches(|it: char| !it.is_ascii_alphanumeric());
        let name = request["ExpressionAttributeNames"][placeholder].as_str().map(str::to_owned);
        let filling =
            name.or_else(|| request["ExpressionAttributeValues"].get(placeholder).map(short));
        filling.map_or_else(|| word.to_owned(), |it| it + &word[placeholder.len()..])
    };
    let kinds = [
        ("KeyCondition", "where "),
        ("Filter", "filter "),
        ("Projection", "for "),
        ("Update", ""),
        ("Condition", "if "),
    ];
    let written = kinds.iter().filter_map(|(kind, lead)| {
        let text = request[format!("{kind}Expression")].as_str()?;
        Some(format!(", {lead}{}", text.split_inclusive([' ', '(']).map(fill).collect::<String>()))
    });
    written.chain(request.get("ConsistentRead").map(|_| ", consistent".to_owned())).collect()
}

/// A value in wire JSON, without its type and cut short.
fn short(value: &Json) -> String {
    let text = match value.as_object().and_then(|it| it.values().next()) {
        Some(Json::String(text)) => text.clone(),
        other => other.map(Json::to_string).unwrap_or_default(),
    };
    // Made-up values are brought to their size with a run of `x`.
    let mut parts = text.split("xxxx");
    let start = parts.next().unwrap_or_default().to_owned();
    let text = parts.fold(start, |text, rest| {
        [text.trim_end_matches(".."), "..", rest.trim_start_matches('x')].concat()
    });
    text.char_indices()
        .nth(MAX_VALUE_CHARACTERS)
        .map_or_else(|| text.clone(), |(end, _)| format!("{}..", &text[..end]))
}

fn answer(request: &Request, response: &Response) -> String {
    let page = &response.page;
    let found = match request {
        Request::Read(_) if page.count < page.scanned_count => format!(
            "{} of {}, ",
            figure(page.count as f64),
            counted(page.scanned_count as f64, "item")
        ),
        Request::Read(_) => format!("{}, ", counted(page.count as f64, "item")),
        Request::Get(_) => {
            format!("{}, ", counted(response.items.iter().flatten().count() as f64, "item"))
        }
        _ => String::new(),
    };
    let stores: indexmap::IndexSet<_> =
        response.consumed.0.iter().map(|charge| charge.index.as_deref()).collect();
    let units = stores.into_iter().map(|store| {
        format!(
            "{} on {}",
            counted(response.consumed.on(store), "unit"),
            store.unwrap_or("the table")
        )
    });
    found + &words::list(units)
}
