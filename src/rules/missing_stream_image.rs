//! A stream handler that needs an image which some of its records do not have.

use super::{Basis, Context, Finding, Label, words};
use crate::config::Severity;
use crate::engine::StreamView;
use crate::proof::witness::MissingImage;
use crate::proof::{Candidate, Fix, Redeploy};

pub(super) fn check(context: &mut Context<'_>) {
    let (design, table) = (context.design, &context.design.table);
    let Some((name, view)) =
        table.stream_view.value().and_then(|it| Some((it, StreamView::named(it)?)))
    else {
        return;
    };
    let mut reported = Vec::new();
    for (at, reader) in design.stream_readers.iter().enumerate() {
        if reported.contains(&(&reader.function, reader.image)) {
            continue;
        }
        let (widen, skip) =
            (Fix::Redeploy(Redeploy::BothImages), Fix::Redeploy(Redeploy::SkipRemovals));
        let fixes = vec![widen.clone(), skip.clone(), Fix::All(vec![widen, skip])];
        let Some(proved) =
            context.prover.prove(Candidate { design, witness: MissingImage(at), fixes })
        else {
            continue;
        };
        reported.push((&reader.function, reader.image));
        let image = reader.image.name();
        let (cause, label) = if view.has(reader.image) {
            (
                format!("a REMOVE record of table {} has none", table.id),
                Label::new(&reader.source.span, "also sends REMOVE records"),
            )
        } else {
            (
                format!("the stream of table {} is {name}", table.id),
                Label::new(&table.stream_view.span, format!("leaves out {image}")),
            )
        };
        let message = format!(
            "{} needs each record's {image}, but {cause}, so the handler fails and Lambda holds up the shard while it retries",
            reader.function
        );
        let widen = format!(
            "set the stream's view type to {}, which makes a new stream",
            StreamView::BOTH_IMAGES
        );
        let skip = "test `eventName` first and handle REMOVE by its Keys, or filter those records out of the event source";
        let help = match proved.fix {
            Fix::Redeploy(Redeploy::BothImages) => widen,
            Fix::Redeploy(_) => skip.to_owned(),
            _ => format!("{widen}; and {skip}"),
        };
        let events = words::list(proved.before.iter().map(|it| it.name()));
        let finding = Finding::new(
            proved.proof,
            Severity::Warning,
            Basis::Code,
            message,
            Label::new(&reader.span, format!("fails without {image}")),
        )
        .about(format!("{image} in {}", reader.function))
        .related([label])
        .story(format!("of the records for one item's changes, {events} had no {image}"))
        .help(help);
        context.findings.push(finding);
    }
}
