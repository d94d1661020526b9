//! An index that CloudWatch saw no read of, or that holds nothing.

use crate::config::Severity;
use crate::model::{Index, Input, InputKind};
use crate::rules::Context;
use crate::rules::words::days;

/// A weekly job shows in this time.
const ENOUGH_DAYS: f64 = 13.0;

/// What the measurements say of an index.
pub(super) enum Use<'a> {
    Read,
    Idle(Idle<'a>),
    Unknown,
}

pub(super) struct Idle<'a> {
    pub input: &'a Input,
    pub severity: Severity,
    /// As in "nothing read index X in 14 days".
    pub fault: String,
    pub is_empty: bool,
    /// What to make sure of before the index goes.
    pub caution: &'static str,
}

pub(super) fn use_of<'a>(context: &Context<'a>, index: &Index, name: &str) -> Use<'a> {
    let design = context.design;
    let (Some(measurement), Some(store)) = (&design.measured, design.measured_store(Some(name)))
    else {
        return Use::Unknown;
    };
    let figures = &measurement.figures;
    let counts = figures.count_input().filter(|it| !it.is_sample() && figures.own.items > Some(0));
    let metrics = figures.input(InputKind::Metrics).zip(store.reads);
    match (metrics, counts.filter(|_| store.items == Some(0))) {
        (Some((input, reads)), _)
            if reads.peak == 0.0 && design.reads_of(name).next().is_none() =>
        {
            let window = input.days.unwrap_or(0.0);
            let is_firm = index.is_global()
                && design.knows_reads_of(name)
                && (window >= ENOUGH_DAYS || design.complete);
            let window = if window < 1.0 { "under a day".to_owned() } else { days(window.round()) };
            Use::Idle(Idle {
                input,
                severity: if is_firm { Severity::Warning } else { Severity::Note },
                fault: format!("nothing read index {name} in {window}"),
                is_empty: false,
                caution: if design.complete {
                    ""
                } else {
                    "unless something reads it more rarely, or in another Region, "
                },
            })
        }
        (_, Some(input)) if !(design.complete && design.is_unread(name)) => Use::Idle(Idle {
            input,
            severity: Severity::Note,
            fault: format!("index {name} is empty: no item has all of its key attributes"),
            is_empty: true,
            caution: "check that writes spell those attributes as the index does; unless it is sparse and only empty for now, ",
        }),
        (Some((_, reads)), _) if reads.peak > 0.0 => Use::Read,
        _ => Use::Unknown,
    }
}
