//! Resolves `${...}`. No option or environment variable is set, so fallbacks apply.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::load::stacks::{Claim, cloudformation};
use crate::load::{Context, next_reference};
use crate::source::{Entry, Kind, MAX_NESTING, Node, Problem, Span, directory_of, parse_documents};

const MAX_STEPS: usize = 5_000_000;
const DEFAULT_STAGE: &str = "dev";

pub(super) struct Resolver<'a> {
    root: &'a Node,
    context: &'a Context<'a>,
    files: FxHashMap<String, Option<Node>>,
    /// The places of the texts being resolved, outermost first.
    open: Vec<Span>,
    depth: usize,
    steps: usize,
    problem: Option<Problem>,
}

impl<'a> Resolver<'a> {
    pub fn new(root: &'a Node, context: &'a Context<'a>) -> Self {
        Self {
            root,
            context,
            files: FxHashMap::default(),
            open: Vec::new(),
            depth: 0,
            steps: 0,
            problem: None,
        }
    }

    pub fn finish(self) -> Result<(), Problem> {
        let message = "the service's variables expand past the limit of 5,000,000 steps";
        let too_large =
            (self.steps > MAX_STEPS).then(|| Problem::new(message, &self.root.span.first_line()));
        self.problem.or(too_large).map_or(Ok(()), Err)
    }

    /// Resolves a value and everything in it.
    pub fn deep(&mut self, node: &Node) -> Node {
        self.nested(&node.span, |this| {
            let node = this.shallow(node);
            match &node.kind {
                Kind::List(items) => {
                    Node::list(items.iter().map(|item| this.deep(item)), &node.span)
                }
                Kind::Map(_) => {
                    let entries = node
                        .entries()
                        .iter()
                        .map(|it| Entry { key: it.key.clone(), value: this.deep(&it.value) });
                    Node::map(entries, &node.span)
                }
                Kind::Tagged(tagged) => Node::new(
                    Kind::Tagged(Arc::new((tagged.0.clone(), this.deep(&tagged.1)))),
                    &node.span,
                ),
                _ => node,
            }
        })
    }

    /// Resolves a value, but not what a list or a map holds.
    pub fn shallow(&mut self, node: &Node) -> Node {
        let Some(text) = node.as_str().filter(|text| text.contains("${")) else {
            return node.clone();
        };
        if self.open.contains(&node.span) {
            return Node::unknown("it refers to itself", &node.span);
        }
        self.open.push(node.span.clone());
        let resolved = self.interpolate(text, &node.span);
        self.open.pop();
        resolved
    }

    fn nested(&mut self, span: &Span, work: impl FnOnce(&mut Self) -> Node) -> Node {
        self.steps += 1;
        if self.depth >= MAX_NESTING || self.steps > MAX_STEPS {
            return Node::unknown("its variables are nested too deeply", span);
        }
        self.depth += 1;
        let node = work(self);
        self.depth -= 1;
        node
    }

    fn interpolate(&mut self, text: &str, span: &Span) -> Node {
        let (mut joined, mut rest) = (String::new(), text);
        while let Some((before, inner, after)) = next_reference(rest) {
            let value = self.nested(span, |this| this.variable(inner, span));
            match value.as_str() {
                _ if before.is_empty() && after.is_empty() && rest.len() == text.len() => {
                    return value;
                }
                Some(part) => joined.extend([before, part]),
                None => return unknown_at(&value, span),
            }
            self.steps += inner.len() / 16 + value.as_str().map_or(0, str::len) / 8;
            rest = after;
        }
        Node::text(joined + rest, span)
    }

    /// The first of a variable's comma-separated sources that has a value.
    fn variable(&mut self, inner: &str, span: &Span) -> Node {
        for source in split_sources(inner).into_iter().map(str::trim) {
            let quoted = ['\'', '"']
                .into_iter()
                .find_map(|quote| source.strip_prefix(quote)?.strip_suffix(quote));
            let source = self.interpolate(quoted.unwrap_or(source), span);
            let is_variable = quoted.is_none() && source.span == *span;
            let value = match source.as_str().filter(|_| is_variable) {
                Some(text) if inner.contains(',') && !text.contains([':', '(']) => {
                    Some(source.clone()).filter(|_| text != "null")
                }
                Some(text) => self.source(text, span),
                // A fallback that is itself a variable has already given its value.
                None => Some(source.clone()),
            };
            if let Some(value) = value.filter(|value| !value.is_null()) {
                return value;
            }
        }
        Node::unknown(
            format!("${{{}}} has no value or fallback", &inner[..inner.floor_char_boundary(100)]),
            span,
        )
    }

    /// `None` if the source has no value, so that a fallback applies.
    fn source(&mut self, text: &str, span: &Span) -> Option<Node> {
        if let Some((path, address)) =
            text.strip_prefix("file(").and_then(|rest| rest.split_once(')'))
        {
            let file = self.file(path.trim().trim_matches(['\'', '"']), span)?;
            return self.descend(&file, address.trim_start_matches(':'));
        }
        let root = self.root;
        match text.split_once(':') {
            Some(("self", "provider.stage") | ("sls", "stage")) => Some(self.stage(span)),
            Some(("self", "service" | "service.name")) => {
                self.descend(root, "service.name").or_else(|| self.descend(root, "service"))
            }
            Some(("self", address)) => self.descend(root, address),
            Some(("opt" | "env", _)) => None,
            Some(("param", name)) => {
                let stage = self.stage(span);
                let stage = stage.as_str().unwrap_or(DEFAULT_STAGE);
                let places = [stage, "default"].map(|it| {
                    [format!("params.{it}.{name}"), format!("stages.{it}.params.{name}")]
                });
                places.iter().flatten().find_map(|address| self.descend(root, address))
            }
            Some((name, rest)) if !rest.starts_with(':') => {
                Some(Node::unknown(format!("${{{name}:...}} is known only at deployment"), span))
            }
            // Such as `${AWS::Region}` or `${Table}`, which are for Fn::Sub.
            _ => Some(Node::text(format!("${{{text}}}"), span)),
        }
    }

    fn stage(&mut self, span: &Span) -> Node {
        let written = self.descend(self.root, "provider.stage");
        written.unwrap_or_else(|| Node::text(DEFAULT_STAGE, span))
    }

    fn descend(&mut self, from: &Node, address: &str) -> Option<Node> {
        let mut node = self.shallow(from);
        for key in address.split('.').map(str::trim).filter(|key| !key.is_empty()) {
            if node.is_unknown() {
                break;
            }
            let child =
                node.get(key).or_else(|| node.items().get(key.parse::<usize>().ok()?))?.clone();
            node = self.shallow(&child);
        }
        Some(node)
    }

    fn file(&mut self, path: &str, span: &Span) -> Option<Node> {
        if let Some(known) = self.files.get(path) {
            return known.clone();
        }
        let is_data = Path::new(path)
            .extension()
            .is_some_and(|it| it == "yml" || it == "yaml" || it == "json");
        let file = if is_data {
            self.context.read_within(directory_of(self.root.span.path()), path)
        } else {
            Err(format!("{path} is not YAML or JSON"))
        };
        let content = match file.map(|file| (parse_documents(&file), file)) {
            Ok((Ok(documents), _)) => documents.into_iter().next(),
            Ok((Err(problem), file)) => {
                self.problem = self
                    .problem
                    .take()
                    .or((cloudformation::claim(file.text()) == Claim::Yes).then_some(problem));
                Some(Node::unknown(format!("{path} is not valid"), span))
            }
            Err(reason) => Some(Node::unknown(reason, span)),
        };
        self.files.insert(path.to_owned(), content.clone());
        content
    }
}

fn unknown_at(value: &Node, span: &Span) -> Node {
    match &value.kind {
        Kind::Unknown(_) => Node::new(value.kind.clone(), span),
        _ => Node::unknown("a list or a map cannot be part of a string", span),
    }
}

/// Splits at the commas that are outside quotes, braces and parentheses.
fn split_sources(text: &str) -> Vec<&str> {
    let (mut depth, mut quote) = (0i32, None);
    let is_separator = |letter: char| {
        match (quote, letter) {
            (Some(open), _) => quote = Some(open).filter(|open| *open != letter),
            (None, '\'' | '"') => quote = Some(letter),
            (None, '{' | '(') => depth += 1,
            (None, '}' | ')') => depth -= 1,
            (None, _) => return letter == ',' && depth == 0,
        }
        false
    };
    text.split(is_separator).collect()
}
