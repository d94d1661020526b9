//! Reads the fields of a map that has passed the schema.

use super::quantity::Mistake;
use crate::model::Binding;
use crate::source::{Entry, Located, Node, Problem, Span, Text};

pub(super) struct Fields<'a> {
    pub node: &'a Node,
    pub problems: &'a mut Vec<Problem>,
}

pub(super) type Parse<T> = fn(&str) -> Result<T, Mistake>;

impl<'a> Fields<'a> {
    pub fn new(node: &'a Node, problems: &'a mut Vec<Problem>) -> Self {
        Self { node, problems }
    }

    pub fn figure<T>(&mut self, name: &str, parse: Parse<T>) -> Option<T> {
        self.parse(self.node.get(name)?, parse)
    }

    pub fn parse<T>(&mut self, node: &Node, parse: Parse<T>) -> Option<T> {
        let text = node.as_str()?;
        let refuse = |it: Mistake| {
            Problem::new(format!("`{text}` is not {}", it.expected), &node.span).with_help(it.help)
        };
        parse(text).map_err(|mistake| self.problems.push(refuse(mistake))).ok()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.node.get(name)?.as_bool()
    }

    /// Where a flag is set to true, if it is.
    pub fn flag_span(&self, name: &str) -> Option<Span> {
        self.node.entry(name).filter(|_| self.flag(name) == Some(true)).map(whole)
    }

    pub fn name(&self, name: &str) -> Option<Located<Text>> {
        located(self.node.get(name)?)
    }

    /// A list of names, or one name alone.
    pub fn names(&self, name: &str) -> Option<Vec<Located<Text>>> {
        let node = self.node.get(name)?;
        Some(std::iter::once(node).chain(node.items()).filter_map(located).collect())
    }

    /// Attributes as a list of names, or as a map with their values.
    pub fn bindings(&self, name: &str) -> Option<Vec<Binding>> {
        let bare = self.names(name)?.into_iter().map(|name| Binding::new(&name.value, &name.span));
        Some(bare.chain(self.node.entries_at(name).iter().map(binding)).collect())
    }

    pub fn refuse(&mut self, message: impl Into<String>, span: &Span, help: impl Into<String>) {
        self.problems.push(Problem::new(message, span).with_help(help));
    }
}

pub(super) fn binding(entry: &Entry) -> Binding {
    Binding {
        value: entry.value.as_str().map(Text::from),
        ..Binding::new(&entry.key.value, &entry.key.span)
    }
}

/// An entry from the start of its key to the end of its value.
pub(super) fn whole(entry: &Entry) -> Span {
    let (key, value) = (entry.key.span.range(), entry.value.span.range());
    // An alias's value was written earlier, elsewhere.
    Span::new(entry.key.span.file(), key.start..value.end.max(key.end))
}

fn located(node: &Node) -> Option<Located<Text>> {
    Some(Located::new(node.as_str()?.into(), &node.span))
}
