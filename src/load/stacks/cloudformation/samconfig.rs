//! The environments in the SAM CLI's `samconfig.toml` or `samconfig.yaml`.

use std::collections::BTreeMap;
use std::path::Path;

use crate::load::Context;
use crate::load::stacks::unchecked::report_broken_file;
use crate::source::{Entry, Node, Problem, Span, Text, directory_of, normalize, parse_yaml};

const FILE_NAMES: [&str; 3] = ["samconfig.toml", "samconfig.yaml", "samconfig.yml"];
const DEFAULT_TEMPLATES: [&str; 3] = ["template.yaml", "template.yml", "template.json"];

/// Each environment that deploys a template, with the parameters that it gives.
pub(super) fn environments(
    template: &Path,
    context: &Context<'_>,
) -> Vec<(Text, BTreeMap<Text, Text>)> {
    let directory = directory_of(template);
    let Some(file) =
        FILE_NAMES.iter().find_map(|name| context.read_if_there(&directory.join(name)).ok())
    else {
        return Vec::new();
    };
    file.mark_confidential();
    let start = Span::new(&file, 0..0);
    let root = if file.path().ends_with(FILE_NAMES[0]) {
        let table = file.text().parse().map_err(|error: toml::de::Error| {
            Problem::new("not valid TOML", &Span::new(&file, error.span().unwrap_or(0..0)))
        });
        table.map(|it| Some(tree(&toml::Value::Table(it), &start)))
    } else {
        parse_yaml(&file).map(|it| it.into_iter().next())
    };
    let root = root.unwrap_or_else(|problem| {
        report_broken_file(&problem, &start, context);
        None
    });
    let environment = |Entry { key, value }: &Entry| {
        let setting = |names: &[&str]| {
            let sections = ["deploy", "global", "build"].into_iter();
            let mut sections = sections.filter_map(|it| value.get_path(&[it, "parameters"]));
            sections.find_map(|section| names.iter().find_map(|name| section.get(name)))
        };
        let named = setting(&["template_file", "template"]).and_then(Node::as_str);
        let deploys_it = match named.filter(|it| !it.contains(".aws-sam")) {
            Some(path) => normalize(&directory.join(path)) == template,
            None => DEFAULT_TEMPLATES.iter().any(|it| template.ends_with(it)),
        };
        let written = setting(&["parameter_overrides"]).filter(|_| deploys_it)?;
        Some((key.value.clone(), overrides(written)))
    };
    root.iter().flat_map(Node::entries).filter_map(environment).collect()
}

fn tree(value: &toml::Value, span: &Span) -> Node {
    match value {
        toml::Value::Table(table) => {
            Node::map(table.iter().map(|(key, it)| Entry::new(key, span, tree(it, span))), span)
        }
        toml::Value::Array(items) => Node::list(items.iter().map(|it| tree(it, span)), span),
        toml::Value::String(text) => Node::text(text, span),
        other => Node::text(other.to_string(), span),
    }
}

/// Takes `A=1 B="x y"`, `ParameterKey=A,ParameterValue=1`, a map, or a list of any of those.
fn overrides(written: &Node) -> BTreeMap<Text, Text> {
    let pair = |word: &String| {
        let long =
            word.strip_prefix("ParameterKey=").and_then(|it| it.split_once(",ParameterValue="));
        long.or_else(|| word.split_once('=')).map(|(name, value)| (name.into(), value.into()))
    };
    let mut values: BTreeMap<_, _> = written.items().iter().flat_map(overrides).collect();
    let entries = written.entries().iter();
    values.extend(entries.filter_map(|it| Some((it.key.value.clone(), it.value.as_str()?.into()))));
    values.extend(words(written.as_str().unwrap_or_default()).iter().filter_map(pair));
    values
}

/// Splits at the spaces that are neither quoted nor escaped.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (_, '\\') => word.extend(letters.next()),
            (None, '"' | '\'') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            (None, _) if letter.is_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(letter),
        }
    }
    words.push(word);
    words
}
