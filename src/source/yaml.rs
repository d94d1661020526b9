//! YAML events into the tree, with aliases and merge keys resolved.

use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, Tag};
use rustc_hash::FxHashMap;

use super::tree::too_deep;
use super::{Entry, Kind, MAX_NESTING, Map, Node, Problem, SourceFile, Span};

/// Aliases share their nodes, but whoever walks the tree visits every copy.
const MAX_ALIAS_MEGABYTES: usize = 32;
const BYTES_PER_NODE: usize = 32;

/// The documents of a YAML file.
pub fn parse_yaml(file: &Arc<SourceFile>) -> Result<Vec<Node>, Problem> {
    let mut builder = Builder::default();
    for step in Parser::new_from_str(file.text()) {
        let (event, marks) = step.map_err(|error| {
            let at = error.marker().byte_offset().unwrap_or(0);
            Problem::new(format!("not valid YAML: {}", error.info()), &Span::new(file, at..at + 1))
        })?;
        builder.accept(event, Span::new(file, marks.byte_range().unwrap_or(0..0)))?;
    }
    Ok(builder.documents)
}

#[derive(Default)]
struct Builder {
    documents: Vec<Node>,
    open: Vec<Open>,
    /// The children of every open collection, innermost last.
    children: Vec<Node>,
    anchors: FxHashMap<usize, (Node, Extent)>,
    alias_bytes: usize,
}

/// What a node would measure with its aliases written out.
#[derive(Clone, Copy)]
struct Extent {
    bytes: usize,
    depth: usize,
}

struct Open {
    start: usize,
    first_child: usize,
    anchor: usize,
    tag: Option<super::Text>,
    extent: Extent,
}

impl Builder {
    fn accept(&mut self, event: Event<'_>, span: Span) -> Result<(), Problem> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let quoted = !matches!(style, ScalarStyle::Plain { .. })
                    || tag.as_ref().is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let kind = if quoted { Kind::Text((*value).into()) } else { plain_scalar(&value) };
                let extent = Extent { bytes: BYTES_PER_NODE + value.len(), depth: 0 };
                self.finish(
                    tagged(local_tag(tag.as_deref()), Node { span, kind }),
                    extent,
                    anchor_id,
                );
            }
            Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. } => {
                if self.open.len() >= MAX_NESTING {
                    return Err(too_deep(&span));
                }
                self.open.push(Open {
                    start: span.range().start,
                    first_child: self.children.len(),
                    anchor: anchor_id,
                    tag: local_tag(tag.as_deref()),
                    extent: Extent { bytes: BYTES_PER_NODE, depth: 1 },
                });
            }
            Event::SequenceEnd { .. } => self.close(&span, |items| Kind::List(items.collect())),
            Event::MappingEnd { .. } => {
                self.close(&span, |pairs| Kind::Map(Arc::new(mapping(pairs))))
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, &span)?,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, end: &Span, build: impl FnOnce(std::vec::Drain<'_, Node>) -> Kind) {
        let Some(open) = self.open.pop() else { return };
        // A block collection's end mark sits at whatever follows it, comments and all.
        let end_offset = match self.children[open.first_child..].last() {
            Some(last) if !end.text().starts_with([']', '}']) => last.span.range().end,
            _ => end.range().end,
        };
        let span = Span::new(end.file(), open.start..end_offset);
        let kind = build(self.children.drain(open.first_child..));
        self.finish(tagged(open.tag, Node { span, kind }), open.extent, open.anchor);
    }

    fn alias(&mut self, anchor: usize, span: &Span) -> Result<(), Problem> {
        let Some((node, extent)) = self.anchors.get(&anchor).cloned() else {
            return Err(Problem::new("this alias refers to the value that contains it", span));
        };
        self.alias_bytes += extent.bytes;
        if self.alias_bytes > MAX_ALIAS_MEGABYTES << 20 {
            let message = format!("aliases expand past the limit of {MAX_ALIAS_MEGABYTES} MB");
            return Err(Problem::new(message, span));
        }
        if self.open.len() + extent.depth > MAX_NESTING {
            return Err(too_deep(span));
        }
        self.finish(node, extent, 0);
        Ok(())
    }

    fn finish(&mut self, node: Node, extent: Extent, anchor: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), extent));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.extent.bytes += extent.bytes;
                parent.extent.depth = parent.extent.depth.max(extent.depth + 1);
                self.children.push(node);
            }
            None => self.documents.push(node),
        }
    }
}

fn plain_scalar(text: &str) -> Kind {
    let numeric = |first: char| first.is_ascii_digit() || matches!(first, '-' | '+' | '.');
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
        "true" | "True" | "TRUE" => Kind::Bool(true),
        "false" | "False" | "FALSE" => Kind::Bool(false),
        _ if text.starts_with(numeric) && text.parse().is_ok_and(f64::is_finite) => {
            Kind::Number(text.into())
        }
        _ => Kind::Text(text.into()),
    }
}

fn local_tag(tag: Option<&Tag>) -> Option<super::Text> {
    tag.filter(|tag| !tag.is_yaml_core_schema()).map(|tag| tag.suffix().into())
}

fn tagged(tag: Option<super::Text>, node: Node) -> Node {
    match tag {
        Some(tag) => Node { span: node.span.clone(), kind: Kind::Tagged(Arc::new((tag, node))) },
        None => node,
    }
}

/// Pairs keys with values. A map's own keys win over merged ones, and earlier merges over later.
fn mapping(mut children: std::vec::Drain<'_, Node>) -> Map {
    let mut map = Map::with_capacity(children.len() / 2);
    let mut merges = Vec::new();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        match key.as_str().unwrap_or_else(|| key.span.text()) {
            "<<" => merges.push(value),
            name => map.insert(Entry::new(name, &key.span, value)),
        }
    }
    for merge in &merges {
        let sources = if merge.is_list() { merge.items() } else { std::slice::from_ref(merge) };
        for entry in sources.iter().flat_map(Node::entries) {
            if map.get(&entry.key.value).is_none() {
                map.insert(entry.clone());
            }
        }
    }
    map
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Node, Problem> {
        parse_yaml(&SourceFile::new("f.yaml", text)).map(|mut documents| documents.remove(0))
    }

    #[test]
    fn own_keys_beat_merged_ones_and_earlier_merges_beat_later() {
        let root =
            parse("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}").unwrap();
        let value = |key| root.get_path(&["c", key]).and_then(Node::as_str);
        assert_eq!([value("x"), value("y"), value("z")], [Some("3"), Some("1"), Some("2")]);
    }

    #[test]
    fn spans_are_bytes_and_stop_at_the_last_value() {
        let root = parse("é:\n  k: ü\n# note\nnext: [1]").unwrap();
        assert_eq!(root.get("é").unwrap().span.text(), "k: ü");
        assert_eq!(root.get("next").unwrap().span.text(), "[1]");
    }

    #[test]
    fn an_alias_cannot_contain_itself_or_nest_without_end() {
        assert!(parse("a: &a [*a]").unwrap_err().message.contains("contains it"));
        let chain: String = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
        assert!(parse(&format!("a0: &a0 x\n{chain}")).unwrap_err().message.contains("deeper"));
    }
}
