//! A request that its function's role does not allow.

use super::{Basis, Context, Finding, Label, words};
use crate::config::Severity;
use crate::model::{Certainty, Executor, Occurrence, Statement};
use crate::proof::witness::Denial;
use crate::proof::{Candidate, Fix, Redeploy};

const MAX_STATEMENTS_SHOWN: usize = 2;

/// Whether it names an action on items. One that only lets a function read a stream says nothing of
/// how the function's requests are allowed.
fn is_about_items(statement: &Statement) -> bool {
    const OF_STREAMS: [&str; 4] =
        ["DescribeStream", "GetRecords", "GetShardIterator", "ListStreams"];
    let mut actions = statement.actions.iter().filter_map(|it| it.strip_prefix("dynamodb:"));
    actions.any(|it| !OF_STREAMS.contains(&it))
}

/// Whether the function surely makes the request, and with a role of which all is known.
fn is_judged(executor: &Executor, occurrence: &Occurrence) -> bool {
    let statements = &executor.role.statements;
    let assumes_roles =
        statements.iter().flat_map(|it| &it.actions).any(|it| it.starts_with("sts:"));
    let event = occurrence.event();
    executor.role.is_complete
        && !assumes_roles
        && statements.iter().any(is_about_items)
        && event.variants.get(occurrence.request.variant).is_some_and(|it| it.is_certain)
        && event.tested_settings.iter().all(|it| executor.references.contains(it))
}

pub(super) fn check(context: &mut Context<'_>) {
    let (design, table) = (context.design, &context.design.table);
    // Roles are read for the default environment alone.
    if table.has_resource_policy || !table.environment.is_default() {
        return;
    }
    for (pattern, step, call) in
        design.calls().filter(|(_, step, _)| table.key_of(step.index_name()).is_some())
    {
        // Functions that share a handler may each take only some of its branches.
        let action = Denial::action(step, call.api);
        let is_lacking_everywhere = |it: &Executor| !Denial::names_action(it, action);
        let is_suspect = |occurrence: &Occurrence| {
            !occurrence.executors.is_empty()
                && occurrence.executors.iter().all(|it| {
                    is_judged(it, occurrence)
                        && (!table.is_stand_in || is_lacking_everywhere(it))
                        && !Denial::is_plainly_allowed(it, table, step, call.api)
                })
        };
        let Some(occurrence) = call.occurrences.iter().position(is_suspect) else { continue };
        let fixes = vec![Fix::Redeploy(Redeploy::Allow { request: step.id(), action })];
        let witness = Denial { request: step.id(), occurrence };
        let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else {
            continue;
        };

        let suspects = call.occurrences.iter().filter(|it| is_suspect(it));
        let executors: indexmap::IndexMap<_, _> =
            suspects.flat_map(|it| it.executors.iter()).map(|it| (&it.id, it)).collect();
        let functions = words::list(executors.keys());
        // Only the policy of a table that is not known could still allow it.
        let is_for_any_table = call.certainty == Certainty::Guess
            && executors.values().all(|it| is_lacking_everywhere(it));
        let (severity, store) = match is_for_any_table {
            true => (Severity::Warning, "any table".to_owned()),
            false => (Severity::Error, words::store(table, step.index_name())),
        };
        let prohibition =
            executors.values().find_map(|it| Denial::prohibition(it, table, step, call.api));
        let message = format!(
            "the role of {functions} does not allow dynamodb:{action} on {store}, so {} is denied",
            pattern.name
        );
        let has_action = executors.values().all(|it| Denial::names_action(it, action));
        let help = match step.index_name() {
            _ if prohibition.is_some() => format!(
                "a Deny wins over every Allow: take dynamodb:{action} on {store} out of it, and see that a statement allows that"
            ),
            _ if is_for_any_table => format!("allow dynamodb:{action} on the table's ARN"),
            Some(name) if has_action => format!(
                "add the index to the statement's resources: the table's ARN followed by /index/{name}"
            ),
            Some(name) => format!(
                "allow dynamodb:{action} on the ARN of table {} followed by /index/{name}",
                table.id
            ),
            None => format!("allow dynamodb:{action} on the ARN of table {}", table.id),
        };
        let statements =
            executors.values().flat_map(|it| &it.role.statements).filter(|it| is_about_items(it));
        let uncovering = |it: &Statement| {
            let lacks_only_resource = it.resources_span.as_ref().filter(|_| has_action);
            Label::new(lacks_only_resource.unwrap_or(&it.span), "does not cover it")
        };
        let labels = match prohibition {
            Some(it) => vec![Label::new(&it.span, "denies it")],
            None => statements.take(MAX_STATEMENTS_SHOWN).map(uncovering).collect(),
        };
        let finding = Finding::new(proved.proof, severity, Basis::Code, message, Label::new(&step.span, format!("needs dynamodb:{action}")))
            .on_index(step.index.as_ref().map(|it| &it.value))
            .at_step(pattern, step)
            .about(format!("{action} in {}", pattern.name))
            .on_any_table(is_for_any_table)
            .related(labels)
            .related(call.occurrences[occurrence].event().callers.last().map(|it| Label::new(it, "called from here")))
            .story("under that role the request was refused with an AccessDeniedException; with the permission it was not")
            .help(help);
        context.findings.push(finding);
    }
}
