//! Reads a pattern and its steps.

use super::fields::{Fields, binding, whole};
use super::quantity;
use crate::model::{Filter, Operation, Pattern, Step};
use crate::source::{Entry, Node, Problem, Text, did_you_mean};

/// The fields that a pattern with `steps` may have.
const PATTERN_FIELDS: [&str; 7] =
    ["description", "rate", "peak", "steps", "transaction", "moves", "hottest"];

/// Fields that mean something only for some operations.
const LIMITED_FIELDS: [(&[&str], &[Operation]); 5] = [
    (&["order_by", "sort_in_app", "filter"], &[Operation::Query, Operation::Scan]),
    (&["set"], &[Operation::Put, Operation::Update]),
    (&["remove"], &[Operation::Update]),
    (&["replaces"], &[Operation::Put]),
    (&["from", "condition"], &[Operation::Put, Operation::Update, Operation::Delete]),
];

pub(super) fn read(entry: &Entry, table: &str, problems: &mut Vec<Problem>) -> Pattern {
    let node = &entry.value;
    let listed = node.get("steps").map(Node::items);
    let mut steps: Vec<(Option<&str>, Step)> = Vec::new();
    for step_node in listed.unwrap_or(std::slice::from_ref(node)) {
        let mut fields = Fields::new(step_node, problems);
        if let Some(mut step) = step(&mut fields, table) {
            step.depends_on = dependency(&mut fields, &step, &steps);
            steps.push((step_node.get_str("name"), step));
        }
    }

    let mut fields = Fields::new(node, problems);
    let mut pattern = Pattern::new(
        entry.key.value.clone(),
        &entry.key.span,
        steps.into_iter().map(|it| it.1).collect(),
    );
    if listed.is_some() {
        for stray in
            node.entries().iter().filter(|it| !PATTERN_FIELDS.contains(&it.key.value.as_str()))
        {
            let message = format!("`{}` cannot stand beside `steps`", stray.key.value);
            fields.refuse(message, &stray.key.span, "move it into the step that it describes");
        }
        let hottest = fields.figure("hottest", quantity::heat);
        pattern.steps.iter_mut().for_each(|step| step.hottest = step.hottest.or(hottest));
    }
    let (rate, peak) =
        (fields.figure("rate", quantity::rate), fields.figure("peak", quantity::rate));
    // The peak cannot be below the average.
    (pattern.rate, pattern.peak) = (rate, rate.into_iter().chain(peak).reduce(f64::max));
    pattern.transaction = fields.flag("transaction").unwrap_or(false);
    pattern.moves = fields.flag_span("moves");
    let has = |operation| pattern.steps.iter().any(|step| step.operation == operation);
    if let Some(span) =
        pattern.moves.as_ref().filter(|_| !has(Operation::Delete) || !has(Operation::Put))
    {
        fields.refuse("`moves` needs a delete and a put", span, "list both under `steps`");
    }
    pattern
}

fn step(fields: &mut Fields<'_>, table: &str) -> Option<Step> {
    let node = fields.node;
    let mut named = Operation::ALL.into_iter().filter_map(|it| Some((it, node.entry(it.word())?)));
    let Some((operation, entry)) = named.next() else {
        let help = "add one of get, put, update, delete, query and scan, with an entity";
        fields.refuse("this makes no request", &node.span.first_line(), help);
        return None;
    };
    if let Some((_, second)) = named.next() {
        fields.refuse(
            "one step makes one request",
            &second.key.span,
            "list several requests under `steps`",
        );
    }
    for (names, operations) in LIMITED_FIELDS.iter().filter(|(_, it)| !it.contains(&operation)) {
        for misplaced in names.iter().filter_map(|name| node.entry(name)) {
            let words: Vec<_> = operations.iter().map(|it| it.word()).collect();
            let message =
                format!("`{}` has no meaning for `{}`", misplaced.key.value, operation.word());
            fields.refuse(
                message,
                &misplaced.key.span,
                format!("it belongs with {}", words.join(" or ")),
            );
        }
    }

    let own = |name: &str| {
        Text::from(name.strip_prefix(table).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name))
    };
    let entities: Vec<_> =
        fields.names(operation.word()).iter().flatten().map(|it| own(&it.value)).collect();
    if entities.is_empty() {
        fields.refuse(
            format!("`{}` names no entity", operation.word()),
            &entry.key.span,
            "add an entity's name",
        );
        return None;
    }
    let mut order_by = fields.name("order_by");
    let sorts_in_app = fields.flag_span("sort_in_app");
    if let Some(span) = sorts_in_app.as_ref().filter(|_| order_by.is_none()) {
        fields.refuse(
            "`sort_in_app` needs `order_by`",
            span,
            "name the attribute that is sorted by",
        );
    }
    Some(Step {
        index: fields.name("index"),
        sorted_in_app: order_by.take_if(|_| sorts_in_app.is_some()),
        order_by,
        by: fields.bindings("by"),
        items: items(fields, &entities),
        requests: fields.figure("requests", quantity::positive_count).unwrap_or(1.0),
        across: fields.names("across").into_iter().flatten().map(|it| it.value).collect(),
        hottest: fields.figure("hottest", quantity::heat),
        filter: node.entries_at("filter").iter().map(|it| filter(fields, it)).collect(),
        returns: fields.names("returns"),
        consistent: fields.flag("consistent").unwrap_or(false),
        set: fields.bindings("set").unwrap_or_default(),
        remove: fields.bindings("remove").unwrap_or_default(),
        replaces: fields.figure("replaces", quantity::share).unwrap_or(0.0),
        condition: fields.flag("condition").unwrap_or(false),
        ..Step::new(operation, entities, &whole(entry))
    })
}

fn filter(fields: &mut Fields<'_>, entry: &Entry) -> Filter {
    Filter {
        test: binding(entry),
        keeps: entry.value.get("keeps").and_then(|it| fields.parse(it, quantity::share)),
    }
}

/// One figure is divided evenly among the entities.
fn items(fields: &mut Fields<'_>, entities: &[Text]) -> Option<Vec<f64>> {
    let node = fields.node.get("items")?;
    if !node.is_map() {
        return Some(vec![
            fields.parse(node, quantity::count)? / entities.len() as f64;
            entities.len()
        ]);
    }
    let short = |name: &Text| name.rsplit('.').next().map(Text::from);
    let mut counts = vec![1.0; entities.len()];
    for Entry { key, value } in node.entries() {
        match entities.iter().position(|name| short(name) == short(&key.value)) {
            Some(at) => counts[at] = fields.parse(value, quantity::count).unwrap_or(1.0),
            None => {
                let help = did_you_mean(&key.value, entities.iter().map(Text::as_str));
                fields.refuse(
                    format!("this request does not read `{}`", key.value),
                    &key.span,
                    help,
                );
            }
        }
    }
    Some(counts)
}

/// A write depends on the last earlier read of its entity, unless `from` says otherwise.
fn dependency(
    fields: &mut Fields<'_>,
    step: &Step,
    earlier: &[(Option<&str>, Step)],
) -> Option<usize> {
    let mut reads = earlier
        .iter()
        .enumerate()
        .filter(|(_, (_, it))| step.operation.is_write() && !it.operation.is_write());
    let Some(from) = fields.name("from") else {
        return reads
            .rfind(|(_, (_, read))| step.entities.iter().any(|it| read.touches(it)))
            .map(|(at, _)| at);
    };
    let found = reads.clone().rfind(|(_, (name, _))| *name == Some(&from.value));
    if found.is_none() && from.value != "none" {
        let help =
            did_you_mean(&from.value, reads.filter_map(|(_, (name, _))| *name).chain(["none"]));
        fields.refuse(format!("no earlier read is named `{}`", from.value), &from.span, help);
    }
    found.map(|(at, _)| at)
}
