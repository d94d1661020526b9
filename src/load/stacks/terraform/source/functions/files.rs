//! The functions that read and decode files. They read nothing outside the repository.

use globset::GlobBuilder;

use super::{Call, Called};
use crate::load::stacks::terraform::source::evaluate::Evaluator;
use crate::load::stacks::terraform::source::native;
use crate::load::stacks::terraform::source::value::{self, fail, text_of};
use crate::source::{Entry, Kind, Node, SourceFile, Span, parse_json, parse_yaml};

impl Evaluator<'_, '_> {
    pub(super) fn file_function(&mut self, call: &Call<'_>) -> Called {
        let (context, root) = (self.configuration.context, self.configuration.directory);
        let unknown = |reason: String| Ok(Some(Node::unknown(reason, call.span)));
        match (call.name, call.arguments) {
            ("file" | "templatefile", [path, variables @ ..]) => {
                let file = match context.read_within(root, text_of(path)?) {
                    Ok(file) => file,
                    Err(reason) => return unknown(reason),
                };
                call.budget.spend(100 + file.text().len() / 16)?;
                // Any file can be named here, so nothing is shown from it but the values that are used.
                file.mark_confidential();
                let Some(variables) = variables.first() else {
                    return Ok(Some(Node::text(
                        file.text(),
                        &Span::new(&file, 0..file.text().len()),
                    )));
                };
                let Some(template) = native::parse_template(file.text(), call.span) else {
                    return fail("its template is not valid");
                };
                let bindings =
                    variables.entries().iter().map(|it| (it.key.value.clone(), it.value.clone()));
                self.with_bindings(bindings, |this| this.evaluate(&template)).map(Some)
            }
            ("fileexists", [path]) => match context.within(root, text_of(path)?) {
                Some(path) => call.boolean(context.read_if_there(&path).is_ok()),
                None => Ok(None),
            },
            ("fileset", [directory, pattern]) => {
                self.file_set(call, text_of(directory)?, text_of(pattern)?)
            }
            ("jsondecode" | "yamldecode", [text]) => decode(call, text),
            _ => Ok(None),
        }
    }

    /// Takes wildcards in a file's name, and leaves the result unknown for those in a directory's.
    fn file_set(&self, call: &Call<'_>, directory: &str, pattern: &str) -> Called {
        let (context, root) = (self.configuration.context, self.configuration.directory);
        let (below, name) = pattern.split_at(pattern.rfind('/').map_or(0, |at| at + 1));
        let directory = context
            .within(root, &format!("{directory}/{below}"))
            .filter(|_| !below.contains(['*', '?', '[', '{']) && !name.contains("**"));
        let Some((directory, glob)) = directory.zip(GlobBuilder::new(name).build().ok()) else {
            return Ok(None);
        };
        let (glob, paths) = (glob.compile_matcher(), context.list(&directory));
        call.budget.spend(1000 + paths.len())?;
        let names = paths
            .iter()
            .filter_map(|path| path.file_name()?.to_str())
            .filter(|name| glob.is_match(name));
        let names: Vec<_> =
            names.map(|name| Node::text(format!("{below}{name}"), call.span)).collect();
        Ok(Some(value::set(&names, call.span)))
    }
}

/// What is decoded straight from a file keeps its places in that file.
fn decode(call: &Call<'_>, text: &Node) -> Called {
    let content = text_of(text)?;
    call.budget.spend(content.len() / 4)?;
    let is_whole_file = text.span.file().text() == content;
    let file = if is_whole_file { text.span.file().clone() } else { SourceFile::new("", content) };
    let parsed = if call.name == "jsondecode" {
        parse_json(&file).map(Some)
    } else {
        parse_yaml(&file).map(|it| it.into_iter().next())
    };
    match parsed {
        Ok(Some(value)) if is_whole_file => Ok(Some(value)),
        Ok(Some(value)) => call.budget.weigh(&value).map(|()| Some(placed_at(&value, call.span))),
        Ok(None) => Ok(Some(Node::new(Kind::Null, call.span))),
        Err(_) => fail("what it decodes is not valid"),
    }
}

fn placed_at(value: &Node, span: &Span) -> Node {
    match &value.kind {
        Kind::List(items) => Node::list(items.iter().map(|item| placed_at(item, span)), span),
        Kind::Map(_) => Node::map(
            value
                .entries()
                .iter()
                .map(|it| Entry::new(it.key.value.clone(), span, placed_at(&it.value, span))),
            span,
        ),
        Kind::Tagged(tagged) => placed_at(&tagged.1, span),
        other => Node::new(other.clone(), span),
    }
}
