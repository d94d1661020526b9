//! The text form of an Architect manifest, read into the tree that its JSON form has.

use std::sync::Arc;

use crate::source::{Entry, Node, SourceFile, Span};

/// A line that has words on it.
struct Line {
    is_indented: bool,
    words: Vec<Node>,
}

/// A map from each pragma to a list. An item that has indented lines is a map of one entry, from its
/// last word to the settings on those lines.
pub(super) fn parse(file: &Arc<SourceFile>) -> Node {
    let lines = lines(file);
    let pragma = |line: &Line| line.words[0].span.text().starts_with('@') && !line.is_indented;
    let sections = lines.chunk_by(|_, next| !pragma(next)).filter(|it| pragma(&it[0]));
    let entries = sections.map(|section| {
        let span = &section[0].words[0].span;
        let items = section[1..].chunk_by(|_, next| next.is_indented).map(item);
        Entry::new(&span.text()[1..], span, Node::list(items, span))
    });
    Node::map(entries, &Span::new(file, 0..0))
}

fn item(lines: &[Line]) -> Node {
    let (head, settings) = (&lines[0], &lines[1..]);
    if settings.is_empty() {
        return value(&head.words, &head.words[0].span);
    }
    let entry = |name: &Node, value| Entry::new(name.as_str().unwrap_or(""), &name.span, value);
    let settings =
        settings.iter().map(|it| entry(&it.words[0], value(&it.words[1..], &it.words[0].span)));
    let name = &head.words[head.words.len() - 1];
    Node::map([entry(name, Node::map(settings, &name.span))], &name.span)
}

fn value(words: &[Node], span: &Span) -> Node {
    match words {
        [only] => only.clone(),
        _ => Node::list(words.iter().cloned(), span),
    }
}

fn lines(file: &Arc<SourceFile>) -> Vec<Line> {
    let line = |number| {
        let range = file.line_range(number);
        let is_indented = file.text()[range.clone()].starts_with([' ', '\t']);
        let (mut words, mut rest) = (Vec::new(), file.text()[range.clone()].trim_start());
        while let Some(first) = rest.chars().next().filter(|it| *it != '#') {
            let (text, after) = match first {
                '"' | '\'' | '`' => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
                _ => rest.split_at(
                    rest.find(|it: char| it.is_whitespace() || it == '#').unwrap_or(rest.len()),
                ),
            };
            let span = Span::new(file, range.end - rest.len()..range.end - after.len());
            words.push(Node::text(text, &span));
            rest = after.trim_start();
        }
        (!words.is_empty()).then_some(Line { is_indented, words })
    };
    (0..=file.line_of(file.text().len())).filter_map(line).collect()
}
