//! A filtered read whose `Limit` is taken for the number of matches.

use super::unpaginated_read::{finds_one_item, minds_pages};
use super::{Basis, Context, Finding, Label, words};
use crate::config::Severity;
use crate::model::{Call, Table};
use crate::proof::witness::LimitedPage;
use crate::proof::{Amendment, Candidate, Fix};

fn is_suspect(call: &Call, table: &Table) -> bool {
    let request = &call.request;
    // Nobody limits a read of one item, so on a table that is not known it takes a two-part key.
    let is_single = finds_one_item(request, table)
        && (!table.is_stand_in || (request.key.len() > 1 && request.index.is_none()));
    call.api.has_pages()
        && request.fields.get("Limit").is_some_and(|it| !it.is_optional)
        && request.expressions.filter.is_some()
        && !is_single
        && !call.peers.iter().any(minds_pages)
}

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for (pattern, step, _) in design.calls().filter(|(.., call)| is_suspect(call, &design.table)) {
        let fixes = vec![Fix::Amend { request: step.id(), amendment: Amendment::Paginate }];
        let witness = LimitedPage(step.id());
        let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else {
            continue;
        };
        let message = format!(
            "{} stops at its Limit before it filters, so it misses matching items of {} with no error",
            pattern.name,
            words::store(&design.table, step.index_name())
        );
        let story = format!(
            "behind items that the filter drops, the read found {} of {}; following LastEvaluatedKey found all",
            proved.before.got,
            words::counted(proved.before.wanted as f64, "matching item")
        );
        let label = Label::new(&step.span, "Limit counts the items read, not those that match");
        let finding = Finding::new(proved.proof, Severity::Warning, Basis::Code, message, label)
            .on_index(step.index.as_ref().map(|it| &it.value))
            .at_step(pattern, step)
            .on_any_table(true)
            .about(pattern.name.as_str())
            .story(story)
            .help("follow LastEvaluatedKey until there are enough matches or no more pages; or put the filtered attribute in a key, so that no filter is needed");
        context.findings.push(finding);
    }
}
