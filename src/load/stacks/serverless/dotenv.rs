//! The `.env` files that a service with `useDotenv` takes `${env:...}` from.

use std::sync::Arc;

use crate::source::{Entry, Node, SourceFile, Span};

/// The file's variables, as a map. One that is made from others, or runs over lines, is unknown.
pub(super) fn parse(file: &Arc<SourceFile>) -> Node {
    file.mark_confidential();
    let text = file.text();
    let entry = |line: &str| {
        let (name, written) = line.split_once('=')?;
        let (name, written) = (name.trim(), written.trim());
        let value = match written.chars().next() {
            Some(quote @ ('"' | '\'' | '`')) => written[1..].split_once(quote).map(|it| it.0),
            _ => written.split('#').next().map(str::trim_end),
        };
        let start = value.unwrap_or(written).as_ptr().addr() - text.as_ptr().addr();
        let span = Span::new(file, start..start + value.map_or(0, str::len));
        let value = match value.filter(|it| !it.contains(['$', '\\'])) {
            Some(value) => Node::text(value, &span),
            None => Node::unknown("its value in the .env file is not plain text", &span),
        };
        Some(Entry::new(name.strip_prefix("export ").unwrap_or(name).trim(), &span, value))
    };
    let lines = text.split(['\n', '\r']).filter(|it| !it.trim_start().starts_with('#'));
    Node::map(lines.filter_map(entry), &Span::new(file, 0..0))
}
