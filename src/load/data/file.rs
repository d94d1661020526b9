//! Reads a measured file.

use std::path::Path;

use serde_json::{Map, Value as Json};

use crate::model::{Measured, Measurement, Template};
use crate::source::{Kind, Located, Node, Problem, Span, Text};

pub const SUFFIX: &str = ".measured.dynalint.yaml";
const MAX_FIGURE: f64 = 1e18;
pub const MEASURE_AGAIN: &str =
    "`dynalint measure` writes this file; run it again, or delete the file";

pub fn is_measured_file(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(SUFFIX.as_bytes())
}

/// The name of the table, with what was measured of it.
pub fn read(root: &Node) -> Result<(Located<Text>, Measurement), Problem> {
    let refuse = |message: &str, span: &Span| {
        Problem::new(message, &span.first_line()).with_help(MEASURE_AGAIN)
    };
    let version = root.get("version");
    if version.and_then(Node::as_number) != Some(f64::from(Measured::VERSION)) {
        let problem = refuse(
            "this release reads only version 1 of a measured file",
            version.map_or(&root.span, |it| &it.span),
        );
        return Err(problem);
    }
    let json =
        to_json(root, &mut 1_000_000).map_err(|it| refuse("this is not a measured figure", it))?;
    let figures: Measured = serde_json::from_value(json)
        .map_err(|it| refuse(&format!("this measured file is damaged: {it}"), &root.span))?;
    let templates = figures.entities.values().flat_map(|it| it.keys.values());
    if figures.inputs.is_empty()
        || figures.inputs.iter().any(|it| it.day().is_none())
        || templates.map(|it| it.parse::<Template>()).any(|it| it.is_err())
    {
        return Err(refuse(
            "this measured file is damaged: a date or a key is not valid",
            &root.span,
        ));
    }
    let span = root.get("table").map_or(&root.span, |it| &it.span);
    let entities = root.entries_at("entities").iter();
    let measurement = Measurement {
        span: span.clone(),
        entity_spans: entities.map(|it| it.key.clone()).collect(),
        today: jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date(),
        own_entities: Vec::new(),
        figures,
    };
    Ok((Located::new(measurement.figures.table.as_str().into(), span), measurement))
}

/// Fails with the place of a figure that cannot be one. `budget` bounds what aliases expand to.
fn to_json<'a>(node: &'a Node, budget: &mut usize) -> Result<Json, &'a Span> {
    *budget = budget.checked_sub(1).ok_or(&node.span)?;
    Ok(match &node.kind {
        Kind::Null => Json::Null,
        Kind::Bool(truth) => Json::Bool(*truth),
        Kind::Text(text) => text.as_str().into(),
        Kind::Number(_) => match node.as_number().filter(|it| (0.0..=MAX_FIGURE).contains(it)) {
            Some(number) if number.fract() == 0.0 => (number as u64).into(),
            number => number.ok_or(&node.span)?.into(),
        },
        Kind::List(items) => {
            items.iter().map(|it| to_json(it, budget)).collect::<Result<_, _>>()?
        }
        Kind::Map(_) => {
            let entries = node
                .entries()
                .iter()
                .map(|it| Ok((it.key.value.to_string(), to_json(&it.value, budget)?)));
            entries.collect::<Result<Map<_, _>, _>>()?.into()
        }
        Kind::Tagged(_) | Kind::Unknown(_) => return Err(&node.span),
    })
}
