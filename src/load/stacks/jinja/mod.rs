//! Templates that Jinja fills in, read without its variables: what it fills in is unknown. A table
//! that depends on one test is read for both answers, and one that depends on more is not read.

mod markup;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use self::markup::{BlockKind, FILLED, Markup, TagKind};
use super::cloudformation::{add_environments, declared_tables};
use super::{Context, unchecked};
use crate::model::{Choice, Deployment, Environment};
use crate::source::{
    Entry, Kind, Node, Partial, Problem, Reference, SourceFile, Span, Text, parse_documents,
};

pub(super) fn is_template(path: &Path) -> bool {
    path.extension().is_some_and(|it| ["j2", "jinja", "jinja2"].iter().any(|known| it == *known))
}

pub(super) fn has_markup(text: &str) -> bool {
    // CloudFormation's dynamic references have double braces too.
    text.contains("{%") || text.split("{{").skip(1).any(|rest| !rest.starts_with("resolve:"))
}

pub(super) fn read(
    file: &Arc<SourceFile>,
    context: &Context<'_>,
) -> Result<Vec<Deployment>, Problem> {
    if declared_tables(file.text()).next().is_none() {
        return Ok(Vec::new());
    }
    let markup = Markup::scan(file.text());
    let resources = table_resources(file, &markup);
    let is_read = |it: &&TableResource| it.is_readable;
    let mut forms = Vec::new();
    for answer in [true, false] {
        let rendered = SourceFile::new(file.path(), markup.render(Some(answer)));
        let Some(root) = parse_documents(&rendered).ok().and_then(|it| it.into_iter().next())
        else {
            continue;
        };
        let root = Restorer { file, markup: &markup, resources: &resources }.node(&root);
        let environment =
            Environment::named("the template's test", &answer.to_string(), Choice::Open);
        forms.extend(
            super::read_document(&root, super::claims_on(file.text()), context)?
                .map(|it| (environment, it)),
        );
        let depends_on_test = |it: &TableResource| {
            let mut blocks = markup.blocks.iter();
            blocks.any(|block| block.range.start < it.range.end && it.range.start < block.range.end)
        };
        if !resources.iter().filter(is_read).any(depends_on_test) {
            break;
        }
    }
    let tables = forms.iter().flat_map(|(_, it)| &it.tables);
    let starts: Vec<_> = tables.map(|it| it.table.span.range().start).collect();
    for resource in resources.iter().filter(|it| !starts.iter().any(|at| it.range.contains(at))) {
        unchecked::report_unrendered(&Span::new(file, resource.declaration.clone()), context);
    }
    let mut forms = forms.into_iter();
    let Some((own, mut deployment)) = forms.next() else { return Ok(Vec::new()) };
    if forms.len() > 0 {
        add_environments(&mut deployment, Some(own), forms.collect());
    }
    Ok(vec![deployment])
}

struct TableResource {
    declaration: Range<usize>,
    /// From the line of its logical id to its last line.
    range: Range<usize>,
    is_readable: bool,
}

/// In order. A resource's extent goes by indentation, since the text does not parse yet.
fn table_resources(file: &SourceFile, markup: &Markup<'_>) -> Vec<TableResource> {
    const MAX_TABLES: usize = 500;
    let text = markup.render(None);
    let indent = |line: usize| {
        let range = file.line_range(line);
        let gives_lines = |written: &str| written.contains("{{") || written.contains("include");
        let written = &file.text()[range.clone()];
        let content = text.get(range)?.trim_start();
        let has_content =
            !content.starts_with('#') && (!content.is_empty() || gives_lines(written));
        has_content.then(|| written.len() - written.trim_start().len())
    };
    let resource = |(count, declaration): (usize, Range<usize>)| {
        if count >= MAX_TABLES {
            return TableResource { range: declaration.clone(), declaration, is_readable: false };
        }
        let line = file.line_of(declaration.start);
        let is_outside = |at: &usize| indent(*at).is_some_and(|it| Some(it) < indent(line));
        let first = (0..line).rev().find(is_outside).unwrap_or(0);
        let inside = (line..=file.line_of(text.len())).take_while(|it| !is_outside(it));
        let last = inside.filter(|it| indent(*it).is_some()).last().unwrap_or(line);
        let range = file.line_range(first).start..file.line_range(last).end;
        let (mut tests, mut is_readable) = (Vec::new(), true);
        for block in markup.blocks.iter().filter(|it| range.contains(&it.range.start)) {
            match &block.kind {
                BlockKind::Choice { test, .. } => tests.push(test),
                _ => is_readable = false,
            }
        }
        let mut tags = markup.tags.iter().filter(|it| range.contains(&it.range.start));
        is_readable &=
            tests.windows(2).all(|it| it[0] == it[1]) && tags.all(|it| it.kind != TagKind::Lines);
        TableResource { declaration, range, is_readable }
    };
    let mut declarations: Vec<_> = declared_tables(&text).collect();
    declarations.sort_by_key(|it| it.start);
    declarations.into_iter().enumerate().map(resource).collect()
}

/// Moves a tree of the rendered text to the template, and takes out the tables that cannot be read.
struct Restorer<'a> {
    file: &'a Arc<SourceFile>,
    markup: &'a Markup<'a>,
    resources: &'a [TableResource],
}

impl Restorer<'_> {
    fn node(&self, node: &Node) -> Node {
        let span = Span::new(self.file, node.span.range());
        match &node.kind {
            Kind::Text(text) if text.contains(FILLED) => {
                Node::partial(self.text(text, &span), "Jinja fills it in", &span)
            }
            Kind::List(items) => Node::list(items.iter().map(|it| self.node(it)), &span),
            Kind::Map(_) => {
                let entries = node.entries().iter().filter(|it| !self.is_unreadable(it));
                Node::map(entries.map(|it| self.entry(it)), &span)
            }
            Kind::Tagged(it) => {
                Node::new(Kind::Tagged(Arc::new((it.0.clone(), self.node(&it.1)))), &span)
            }
            other => Node::new(other.clone(), &span),
        }
    }

    fn is_unreadable(&self, entry: &Entry) -> bool {
        let Some(start) = entry.value.get("Type").map(|it| it.span.range().start) else {
            return false;
        };
        let next = self.resources.partition_point(|it| it.declaration.end <= start);
        self.resources.get(next).is_some_and(|it| !it.is_readable && it.range.contains(&start))
    }

    fn entry(&self, Entry { key, value }: &Entry) -> Entry {
        let span = Span::new(self.file, key.span.range());
        let name: Text = match key.value.contains(FILLED) {
            true => self.text(&key.value, &span).to_string().into(),
            false => key.value.clone(),
        };
        Entry::new(name, &span, self.node(value))
    }

    fn text(&self, rendered: &str, span: &Span) -> Partial<Reference> {
        let first = self.markup.tags.partition_point(|it| it.range.start < span.range().start);
        let is_kept = |at: usize| span.range().contains(&at);
        let mut tags = self.markup.tags[first..].iter().take_while(|it| is_kept(it.range.start));
        let mut parts = rendered.split(FILLED);
        let mut pieces = vec![Partial::literal(parts.next().unwrap_or_default())];
        for part in parts {
            let tag = tags.find(|it| it.kind == TagKind::Value);
            let written = tag.map_or("", |it| &self.file.text()[it.range.clone()]);
            let padding = written.len().saturating_sub(FILLED.len());
            let name = written.trim_matches(['{', '}', '-', ' ']);
            pieces.push(Partial::hole(Reference::Opaque(name.into())));
            pieces.push(Partial::literal(part.get(padding..).unwrap_or_default()));
        }
        Partial::join(pieces, "")
    }
}
