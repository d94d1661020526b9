//! Resolves `${...}`. No option or environment variable is set, so fallbacks apply.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::dotenv;
use super::stages::{Stage, around_stage, open_stage};
use crate::load::stacks::cloudformation::declared_table;
use crate::load::stacks::in_code::serverless::export_of;
use crate::load::stacks::unchecked::{
    keep_secrets, report_broken_file, report_hidden_tables, report_templated, suggests_tables,
};
use crate::load::{Context, mentions};
use crate::source::{
    Entry, Kind, MAX_NESTING, Node, Partial, Piece, Problem, Reference, SourceFile, Span, Text,
    directory_of, parse_documents,
};

const MAX_STEPS: usize = 5_000_000;
const DEFAULT_STAGE: &str = "dev";

/// The files that a service includes, by the path that it gives. Each is read once for all stages.
pub(super) type Files = RefCell<FxHashMap<String, Included>>;

#[derive(Clone)]
pub(super) enum Included {
    Data(Option<Node>),
    Broken(Problem),
    /// A module, of which each export is read when it is first wanted.
    Code(Arc<SourceFile>),
    Missing(String),
}

pub(super) struct Resolver<'a> {
    pub root: &'a Node,
    pub context: &'a Context<'a>,
    files: &'a Files,
    stage: Stage,
    pub uses_stage: bool,
    /// Whether the path of a file of resources is made from a stage that has no value.
    pub lacks_stage_for_file: bool,
    pub found_stages: Vec<Text>,
    /// The files that could not be used since this was last emptied, with where each was wanted.
    unusable: Vec<(Included, Span)>,
    /// The places where resources should be, and are unknown, with the reason.
    unread: Vec<(Span, Text)>,
    /// The places of the texts being resolved, outermost first.
    open: Vec<Span>,
    depth: usize,
    steps: usize,
    problem: Option<Problem>,
}

impl<'a> Resolver<'a> {
    pub fn new(root: &'a Node, context: &'a Context<'a>, files: &'a Files, stage: Stage) -> Self {
        Self {
            root,
            context,
            files,
            stage,
            uses_stage: false,
            lacks_stage_for_file: false,
            found_stages: Vec::new(),
            unusable: Vec::new(),
            unread: Vec::new(),
            open: Vec::new(),
            depth: 0,
            steps: 0,
            problem: None,
        }
    }

    /// Reports the resources that were not read, if this stage `is_deployed`.
    pub fn finish(self, is_deployed: bool) -> Result<(), Problem> {
        for (span, reason) in self.unread.iter().filter(|_| is_deployed) {
            self.context.unchecked(
                span,
                format!("any tables in these resources are not checked: {reason}"),
                "give what is missing with `--parameter`, or name the template that `serverless package` writes",
            );
        }
        let message = "the service's variables expand past the limit of 5,000,000 steps";
        let too_large =
            (self.steps > MAX_STEPS).then(|| Problem::new(message, &self.root.span.first_line()));
        self.problem.or(too_large).map_or(Ok(()), Err)
    }

    /// Resolves a value in which there may be tables, but not what it holds.
    pub fn holder_of_tables(&mut self, written: &Node) -> Node {
        self.unusable.clear();
        let node = self.shallow(written);
        let Some(unresolved) = node.unresolved() else { return node };
        let text = written.span.text().to_ascii_lowercase();
        self.lacks_stage_for_file |= text.contains("stage") && self.unusable.is_empty();
        let may_hold_tables = match self.unusable.pop() {
            Some((Included::Code(file), _)) => mentions(file.text(), "::DynamoDB::"),
            Some((Included::Broken(problem), _)) => {
                let file = problem.span.file();
                if declared_table(file.text()).is_some() && !report_templated(file, self.context) {
                    self.problem.get_or_insert(problem);
                }
                false
            }
            _ => {
                text.contains("table")
                    || suggests_tables(&text)
                    || mentions(self.root.span.text(), "dynamodb")
            }
        };
        self.unread
            .extend(may_hold_tables.then(|| (written.span.clone(), unresolved.reason.clone())));
        node
    }

    /// Resolves a value that tables depend on, and everything in it.
    pub fn for_tables(&mut self, written: &Node) -> Node {
        self.unusable.clear();
        let node = self.deep(written);
        for (file, span) in self.unusable.drain(..).filter(|_| node.get("Type").is_some()) {
            if let Included::Broken(problem) = file {
                report_broken_file(&problem, &span, self.context);
            }
        }
        node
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
        let scanned = Partial::scan(text);
        let mut parts = Vec::new();
        for piece in scanned.pieces() {
            parts.push(match piece {
                Piece::Literal(text) => Node::text(text.clone(), span),
                Piece::Hole(inner) => {
                    let value = self.nested(span, |this| this.variable(inner, span));
                    self.steps += inner.len() / 16 + value.text_size() / 8;
                    if scanned.as_hole().is_some() {
                        return value;
                    }
                    value
                }
            });
        }
        Node::joined(&parts, "", span)
            .unwrap_or_else(|| Node::unknown("a list or a map cannot be part of a string", span))
    }

    /// The first of a variable's comma-separated sources that has a value.
    fn variable(&mut self, inner: &str, span: &Span) -> Node {
        let sources = split_sources(inner);
        for source in sources.iter().map(|it| it.trim()) {
            let quoted = ['\'', '"']
                .into_iter()
                .find_map(|quote| source.strip_prefix(quote)?.strip_suffix(quote));
            let is_value = quoted.is_some()
                || Partial::scan(source).as_hole().is_some()
                || (sources.len() > 1 && !source.contains([':', '(']));
            let text = self.interpolate(quoted.unwrap_or(source), span);
            let value = match text.as_str() {
                _ if is_value => Some(text).filter(|_| source != "null"),
                Some(address) => self.source(address, span),
                None => Some(self.unknown_address(&text, span)),
            };
            if let Some(value) = value.filter(|value| !value.is_null()) {
                return value;
            }
        }
        let name = &inner[..inner.floor_char_boundary(100)];
        Node::reference(
            Reference::Input(name.into()),
            format!("${{{name}}} has no value or fallback"),
            span,
        )
    }

    fn unknown_address(&mut self, address: &Node, span: &Span) -> Node {
        let text = address.as_partial().unwrap_or_default();
        if let Some((before, after)) = around_stage(&text).filter(|_| self.stage == Stage::Open) {
            self.find_stages_in(before, after);
        }
        let reference = match text.split_once(":") {
            Some((source, name)) if source.as_literal() == Some("ssm") => Reference::Stored(name),
            Some((source, name)) if source.as_literal() == Some("cf") => Reference::Import(name),
            _ => Reference::Opaque(text.to_string().into()),
        };
        Node::reference(
            reference,
            address.unresolved().map(|it| it.reason.clone()).unwrap_or_default(),
            span,
        )
    }

    /// `None` if the source has no value, so that a fallback applies.
    pub fn source(&mut self, text: &str, span: &Span) -> Option<Node> {
        let argument = |function: &str| {
            let (argument, rest) =
                text.strip_prefix(function)?.strip_prefix('(')?.split_once(')')?;
            Some((argument.trim().trim_matches(['\'', '"']), rest))
        };
        if let Some((path, address)) = argument("file") {
            let address = address.trim_start_matches(':');
            if let Included::Code(file) = self.included(path, false) {
                let (name, rest) = address.split_once('.').unwrap_or((address, ""));
                if let Some(export) = self.export(&file, path, name) {
                    return self.descend(&export, rest);
                }
            }
            let file = self.file(path, span)?;
            return self.descend(&file, address);
        }
        if let Some((word, _)) = argument("strToBool") {
            return Some(match word.trim().to_ascii_lowercase().as_str() {
                "true" | "1" => Node::new(Kind::Bool(true), span),
                "false" | "0" => Node::new(Kind::Bool(false), span),
                _ => Node::unknown("strToBool is given something other than a boolean", span),
            });
        }
        let root = self.root;
        match text.split_once(':') {
            Some(("self", "provider.stage") | ("sls", "stage")) => Some(self.stage(span)),
            Some(("opt", "stage")) => {
                self.uses_stage = true;
                (self.stage != Stage::Default).then(|| self.stage(span))
            }
            Some(("self", "service" | "service.name")) => {
                self.descend(root, "service.name").or_else(|| self.descend(root, "service"))
            }
            Some(("self", address)) => self.descend(root, address),
            Some(("opt", name)) => self.given(name, span),
            Some(("env", name)) => {
                self.given(name, span).or_else(|| self.dotenv(span)?.get(name).cloned())
            }
            Some(("param", name)) => self.given(name, span).or_else(|| self.parameter(name, span)),
            Some((name, rest)) if !rest.starts_with(':') => {
                let reference = match name {
                    "ssm" => Reference::Stored(Partial::literal(rest)),
                    // No export's name has a dot, so `stack.Output` is told from them all.
                    "cf" => Reference::Import(Partial::literal(rest)),
                    _ => Reference::Opaque(text.into()),
                };
                Some(Node::reference(
                    reference,
                    format!("${{{name}:...}} is known only at deployment"),
                    span,
                ))
            }
            // Such as `${AWS::Region}` or `${Table}`, which are for Fn::Sub.
            _ => Some(Node::text(format!("${{{text}}}"), span)),
        }
    }

    pub fn stage(&mut self, span: &Span) -> Node {
        self.uses_stage = true;
        match self.stage.clone() {
            Stage::Named(name) => Node::text(name, span),
            Stage::Open => Node::reference(open_stage(), "the stage is open", span),
            Stage::Default => self
                .descend(self.root, "provider.stage")
                .unwrap_or_else(|| Node::text(DEFAULT_STAGE, span)),
        }
    }

    /// A value from the command line.
    fn given(&self, name: &str, span: &Span) -> Option<Node> {
        let value = self.context.inputs.parameters.get(name)?;
        self.context.take_parameter(name);
        Some(Node::text(value, span))
    }

    fn parameter(&mut self, name: &str, span: &Span) -> Option<Node> {
        if self.stage == Stage::Open {
            self.find_stages_in("self:params.", &format!(".{name}"));
            self.find_stages_in("self:stages.", &format!(".params.{name}"));
        }
        let stage = self.stage(span);
        let places = [stage.as_str().unwrap_or(DEFAULT_STAGE), "default"]
            .map(|it| [format!("params.{it}.{name}"), format!("stages.{it}.params.{name}")]);
        places.iter().flatten().find_map(|address| self.descend(self.root, address))
    }

    /// The variables of `.env.STAGE` or, if there is no such file, of `.env`.
    fn dotenv(&mut self, span: &Span) -> Option<Node> {
        self.root.get("useDotenv").and_then(Node::as_bool).filter(|it| *it)?;
        if self.stage == Stage::Open {
            self.find_stages_in_files(".env.", "");
        }
        let stage = self.stage(span);
        let names =
            [format!(".env.{}", stage.as_str().unwrap_or(DEFAULT_STAGE)), ".env".to_owned()];
        names.iter().find_map(|name| match self.included(name, true) {
            Included::Data(variables) => variables,
            _ => None,
        })
    }

    pub fn descend(&mut self, from: &Node, address: &str) -> Option<Node> {
        let mut node = self.shallow(from);
        for key in address.split('.').map(str::trim).filter(|key| !key.is_empty()) {
            // What the whole is made of says nothing of a part.
            if let Some(whole) = node.unresolved() {
                let part = Reference::Opaque(address.into());
                return Some(Node::reference(part, whole.reason.clone(), &node.span));
            }
            let child =
                node.get(key).or_else(|| node.items().get(key.parse::<usize>().ok()?))?.clone();
            node = self.shallow(&child);
        }
        Some(node)
    }

    fn file(&mut self, path: &str, span: &Span) -> Option<Node> {
        let included = self.included(path, false);
        let reason = match &included {
            Included::Data(content) => return content.clone(),
            Included::Broken(_) => format!("{path} is not valid"),
            Included::Code(_) => format!("only running {path} gives it"),
            Included::Missing(reason) => reason.clone(),
        };
        self.unusable.push((included, span.clone()));
        Some(Node::unknown(reason, span))
    }

    /// What a module exports under a name, or as a whole for the empty one, if anything of it is known.
    fn export(&self, file: &Arc<SourceFile>, path: &str, name: &str) -> Option<Node> {
        let read = || {
            let export = export_of(file, Some(name).filter(|it| !it.is_empty()));
            Included::Data(export.filter(|it| !it.is_unknown()))
        };
        match self.files.borrow_mut().entry(format!("{path}:{name}")).or_insert_with(read) {
            Included::Data(export) => export.clone(),
            _ => None,
        }
    }

    fn included(&self, path: &str, is_dotenv: bool) -> Included {
        let read = || {
            let file = match self.context.read_within(directory_of(self.root.span.path()), path) {
                Ok(file) => file,
                Err(reason) => return Included::Missing(reason),
            };
            if is_dotenv {
                return Included::Data(Some(dotenv::parse(&file)));
            }
            if !Path::new(path)
                .extension()
                .is_some_and(|it| it == "yml" || it == "yaml" || it == "json")
            {
                return Included::Code(file);
            }
            keep_secrets(&file);
            parse_documents(&file).map_or_else(Included::Broken, |documents| {
                documents.iter().for_each(|it| report_hidden_tables(it, self.context));
                Included::Data(documents.into_iter().next())
            })
        };
        self.files.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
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
