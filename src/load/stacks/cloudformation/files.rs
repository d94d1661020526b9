//! The other files that a template names: nested stacks' templates and `AWS::Include` snippets.

use std::path::Path;
use std::sync::Arc;

use super::evaluate::function;
use crate::load::stacks::mentions_tables;
use crate::load::stacks::unchecked::{keep_secrets, report_broken_file, suggests_tables};
use crate::load::{Context, mentions};
use crate::source::{Entry, Node, Partial, Reference, SourceFile, directory_of, parse_documents};

pub(super) const INCLUDE: &str = "AWS::Include";

/// Where templates that are uploaded to S3 are usually kept.
const TEMPLATE_DIRECTORIES: [&str; 6] =
    ["", "templates", "stacks", "nested", "cloudformation", "cfn"];
/// How far above a template its uploaded companions are looked for.
const MAX_LEVELS_UP: usize = 3;
/// How many of a URL's last segments may be a local path.
const MAX_SEGMENTS: usize = 4;

/// The file at a local path, or the one that a URL is an uploaded copy of: the nearest whose path
/// ends as the URL does.
pub(super) fn locate(
    location: &Partial<Reference>,
    directory: &Path,
    context: &Context<'_>,
) -> Option<Arc<SourceFile>> {
    if let Some(path) = location.as_literal().filter(|it| !it.contains("://")) {
        return context.read_within(directory, &path.replace('\\', "/")).ok();
    }
    let segments: Vec<_> = location.suffix().split('/').filter(|it| !it.is_empty()).collect();
    let name = Path::new(segments.last()?);
    if !crate::load::may_define_tables(name) {
        return None;
    }
    (1..=segments.len().min(MAX_SEGMENTS)).rev().find_map(|count| {
        let tail = segments[segments.len() - count..].join("/");
        // Far from the template, a file's name alone may be a coincidence.
        let levels = if count == 1 { 0 } else { MAX_LEVELS_UP };
        let mut places = (0..=levels).flat_map(|up| TEMPLATE_DIRECTORIES.map(|it| (up, it)));
        places.find_map(|(up, folder)| {
            context.read_within(directory, &format!("{}./{folder}/{tail}", "../".repeat(up))).ok()
        })
    })
}

/// The template with each snippet that can be found in its place. Snippets cannot include others.
pub(super) fn with_includes(root: &Node, context: &Context<'_>) -> Node {
    if !mentions(root.span.file().text(), INCLUDE) {
        return root.clone();
    }
    Includer { context, snippets: Vec::new() }.expand(root)
}

struct Includer<'a> {
    context: &'a Context<'a>,
    /// By location, so that each is read once.
    snippets: Vec<(Partial<Reference>, Option<Node>)>,
}

impl Includer<'_> {
    fn expand(&mut self, node: &Node) -> Node {
        if let Some(("Transform", call)) = function(node) {
            return self.snippet(call).unwrap_or_else(|| node.clone());
        }
        if node.is_list() {
            return Node::list(node.items().iter().map(|it| self.expand(it)), &node.span);
        }
        if !node.is_map() {
            return node.clone();
        }
        let mut entries = Vec::new();
        for Entry { key, value } in node.entries() {
            let snippet = match key.value.as_str() {
                // An API's definition is large, and says nothing of tables.
                "DefinitionBody" | "Body" => {
                    entries.push(Entry { key: key.clone(), value: value.clone() });
                    continue;
                }
                "Fn::Transform" | "Transform" => self.snippet(value).filter(Node::is_map),
                _ => None,
            };
            match snippet {
                Some(snippet) => entries.extend_from_slice(snippet.entries()),
                None => entries.push(Entry { key: key.clone(), value: self.expand(value) }),
            }
        }
        Node::map(entries, &node.span)
    }

    fn snippet(&mut self, call: &Node) -> Option<Node> {
        let call = if let [only] = call.items() { only } else { call };
        let written = call.get_path(&["Parameters", "Location"]);
        let written = written.filter(|_| call.get_str("Name") == Some(INCLUDE))?;
        let text = function(written).map_or(written, |(_, argument)| argument).as_str();
        let location = Partial::with_placeholders(text.unwrap_or_default());
        if let Some((_, known)) = self.snippets.iter().find(|(it, _)| *it == location) {
            return known.clone();
        }
        let snippet = self.read(&location, written);
        self.snippets.push((location, snippet.clone()));
        snippet
    }

    fn read(&self, location: &Partial<Reference>, written: &Node) -> Option<Node> {
        let Some(file) = locate(location, directory_of(written.span.path()), self.context) else {
            if suggests_tables(&location.to_string()) {
                self.context.unchecked(
                    &written.span,
                    "this snippet is not in the project, so its tables are not checked",
                    "keep the snippet beside the template, under the same file name",
                );
            }
            return None;
        };
        keep_secrets(&file);
        let snippet = parse_documents(&file).map(|it| it.into_iter().next());
        match &snippet {
            Ok(_) => self.context.include(file.path()),
            Err(problem)
                if mentions_tables(file.text()) || mentions(file.text(), "AttributeName") =>
            {
                report_broken_file(problem, &written.span, self.context)
            }
            Err(_) => {}
        }
        snippet.ok()?
    }
}
