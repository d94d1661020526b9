//! Tables that a definition holds in a way that cannot be read, and what its other files may show.

use std::sync::Arc;

use super::cloudformation::declared_table;
use super::jinja;
use crate::load::{Context, mentions};
use crate::source::{Node, Problem, SourceFile, Span};

/// A table's type is a value at most this far down: `resources`, a part, `Resources`, an id.
const TYPE_DEPTH: usize = 4;

/// Whether the name of something that cannot be read says that it holds tables.
pub(super) fn suggests_tables(name: &str) -> bool {
    name.to_ascii_lowercase().contains("dynamo")
}

/// Reports a file that declares a table and has a template engine's markup, and tells whether it did.
pub(super) fn report_templated(file: &Arc<SourceFile>, context: &Context<'_>) -> bool {
    let text = file.text();
    let has_markup = jinja::has_markup(text) || ["<%", "%{"].iter().any(|it| mentions(text, it));
    let Some(declaration) = declared_table(text).filter(|_| has_markup) else { return false };
    report_unrendered(&Span::new(file, declaration), context);
    true
}

pub(super) fn report_unrendered(span: &Span, context: &Context<'_>) {
    context.unchecked(
        span,
        "this table is not checked: a template engine has to fill in the file first",
        "render the file and name the result, as in `dynalint check rendered.yaml`",
    );
}

/// Reports each table that a later key of the same name takes the place of.
pub(super) fn report_hidden_tables(root: &Node, context: &Context<'_>) {
    fn search(node: &Node, depth: usize, context: &Context<'_>) {
        for repeat in node.repeats() {
            let hidden = repeat.value.span.text();
            let is_copy = || node.get(&repeat.key.value).is_some_and(|it| it.span.text() == hidden);
            if declared_table(hidden).is_some() && !is_copy() {
                context.unchecked(
                    &repeat.key.span,
                    format!(
                        "`{}` is repeated, which hides the table under the earlier one",
                        repeat.key.value
                    ),
                    "give each a name of its own, or merge the two",
                );
            }
        }
        let children = node.entries().iter().map(|it| &it.value).chain(node.items());
        children.take_while(|_| depth > 1).for_each(|it| search(it, depth - 1, context));
    }
    search(root, TYPE_DEPTH, context);
}

/// Reports that what is written at `span` needs a file which does not parse.
pub(super) fn report_broken_file(problem: &Problem, span: &Span, context: &Context<'_>) {
    let name = problem.span.path().file_name().unwrap_or_default().to_string_lossy();
    context.unchecked(
        span,
        format!("{name} does not parse, so what it gives to tables is not checked"),
        format!("mend {name} at line {}", problem.span.start().line),
    );
}

/// An included file that declares no table is data, where a secret may stand beside what is used.
pub(super) fn keep_secrets(file: &SourceFile) {
    if declared_table(file.text()).is_none() {
        file.mark_confidential();
    }
}
