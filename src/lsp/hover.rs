//! On a finding, its proof. On a table or an index, its load and cost. On a call or a pattern, its
//! index and key condition. On an entity, its keys.

use super::workspace::Checked;
use crate::check::Subject;
use crate::proof::Estimate;
use crate::report::{design, escape_markdown};
use crate::rules::{Finding, words};
use crate::source::{SourceFile, Span, Text};

/// As Markdown.
pub(super) fn at(checked: &Checked, file: &SourceFile, offset: usize) -> Option<String> {
    let is_here = |span: &Span| span.touches(file.path(), offset..offset);
    let is_labelled_here = |finding: &&Finding| {
        is_here(&finding.primary.span) || finding.related.iter().any(|label| is_here(&label.span))
    };
    let mut sections: Vec<_> =
        checked.report.findings.iter().filter(is_labelled_here).map(proof).collect();
    for subject in &checked.project.subjects {
        let table = &subject.design.table;
        let defined = table
            .indexes
            .iter()
            .filter(|index| is_here(&index.name.span))
            .filter_map(|index| index.name.as_str());
        let read = subject
            .design
            .steps()
            .filter_map(|(_, step)| step.index.as_ref())
            .filter(|index| is_here(&index.span));
        match defined.chain(read.map(|index| index.value.as_str())).next() {
            Some(index) => sections.extend(load(subject, Some(index))),
            None if std::iter::once(&table.span)
                .chain(&table.callers)
                .chain(&subject.sections)
                .any(is_here) =>
            {
                sections.extend(load(subject, None))
            }
            None => {}
        }
        sections.extend(uses(subject, &is_here));
    }
    let mut seen = rustc_hash::FxHashSet::default();
    sections.retain(|it| seen.insert(it.clone()));
    // One block with `for_each` may stand for many tables.
    sections.truncate(8);
    Some(sections.join("\n\n---\n\n")).filter(|text| !text.is_empty())
}

fn proof(finding: &Finding) -> String {
    let mut lines = vec![format!("**{}** `{}`\n", finding.severity(), finding.rule)];
    lines.extend(finding.notes().map(|note| format!("- {}", escape_markdown(&note))));
    lines.extend(finding.proof().map(|proof| format!("- {}", words::measurement(proof))));
    lines.join("\n")
}

/// The calls, patterns and entities at a place.
fn uses(subject: &Subject, is_here: &dyn Fn(&Span) -> bool) -> Vec<String> {
    let design = &subject.design;
    let steps = design.distinct_steps();
    let steps: Vec<_> =
        steps.filter(|(pattern, step)| is_here(&step.span) || is_here(&pattern.span)).collect();
    let estimate = steps
        .iter()
        .any(|(it, _)| it.rate.is_some())
        .then(|| Estimate::of(design, &subject.config));
    let of_steps = steps.iter().map(|(pattern, step)| {
        let (title, mut lines) = design::of_step(design, pattern, step);
        let own = estimate.iter().flat_map(|it| &it.patterns).find(|it| it.name == pattern.name);
        lines.extend(own.and_then(|it| it.runs_per_second.zip(it.figures.monthly_usd)).map(
            |(rate, usd)| {
                format!(
                    "cost of the pattern on this table: {} a month at {}/s",
                    words::dollars(usd),
                    words::figure(rate)
                )
            },
        ));
        section(&title, &lines)
    });
    let is_named_here = |name: &Text| {
        let spans = design.measured.iter().flat_map(|it| &it.entity_spans);
        spans.filter(|it| it.value == *name).any(|it| is_here(&it.span))
    };
    let entities = design
        .entities
        .iter()
        .filter(|it| is_here(&it.span) || it.measured_as.iter().any(is_named_here));
    let of_entities = entities
        .map(|it| design::of_entity(design, it))
        .map(|(title, lines)| section(&title, &lines));
    of_steps.chain(of_entities).collect()
}

fn section(title: &str, lines: &[String]) -> String {
    let list: Vec<_> = lines.iter().map(|line| format!("- {}", escape_markdown(line))).collect();
    format!("**{}**\n\n{}", escape_markdown(title), list.join("\n"))
}

fn load(subject: &Subject, index: Option<&str>) -> Option<String> {
    let estimate = Estimate::of(&subject.design, &subject.config);
    let store = estimate.store(index)?;
    let known = |figure: Option<f64>, spell: &dyn Fn(f64) -> String| {
        figure.map_or("unknown".to_owned(), spell)
    };
    let units = |units| format!("{} units/s", words::figure(units));
    let monthly = |usd| format!("{} a month", words::dollars(usd));
    let mut lines = vec![
        format!("writes: {}", known(store.figures.write_units_per_second, &units)),
        format!("reads: {}", known(store.figures.read_units_per_second, &units)),
        format!("stored: {}", known(store.figures.stored_bytes, &words::bytes)),
        format!("cost: {}", known(store.figures.monthly_usd, &monthly)),
    ];
    if index.is_none() && estimate.stores.len() > 1 {
        lines.extend(
            estimate.monthly_usd().map(|usd| format!("with its indexes: {}", monthly(usd))),
        );
    }
    lines.extend(store.hottest.map(|it| {
        let access = words::access(it.access);
        format!(
            "hottest partition: {} of its {access} limit at peak",
            words::percent(it.share_of_limit)
        )
    }));
    match &subject.design.measured {
        Some(it) => {
            lines.extend(it.figures.inputs.iter().map(|input| words::provenance(it, input)))
        }
        None if subject.design.patterns.is_empty() => lines.push(
            "an access-pattern file, or `dynalint measure`, would give these figures".to_owned(),
        ),
        None => {}
    }
    let title = index.map_or_else(
        || format!("table {}", subject.design.table.id),
        |name| format!("index {name}"),
    );
    Some(section(&title, &lines))
}
