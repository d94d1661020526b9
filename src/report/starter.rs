//! An access-pattern file to start from.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::printable;
use crate::check::Subject;
use crate::model::{Attribute, AttributeKind, Design, Entity, Fact, Operation, Pattern, Step};
use crate::source::{Located, Text, display_path};

const HEADER: &str = "\
# How the tables are used. Every figure is optional: take the `#` from a line and put in your own.
# `dynalint check` and `dynalint cost` read this file, and `dynalint schema` describes every field.
version: 1
tables:
";
/// Where the comment on a line starts.
const COMMENT_COLUMN: usize = 40;

/// A file for some tables, to be kept in `directory`.
pub fn text(subjects: &[&Subject], directory: &Path) -> String {
    let mut file = Yaml(HEADER.to_owned());
    let mut ids = FxHashSet::default();
    for subject in subjects {
        let table = &subject.design.table;
        // A map holds each name once, so a table of the same id starts another document.
        if !ids.insert(&table.id) {
            file.0.push_str("---\nversion: 1\ntables:\n");
            ids = FxHashSet::from_iter([&table.id]);
        }
        let source = display_path(table.stack.path(), directory);
        file.line(1, format!("{}:", quoted(&table.id)), "");
        // A path that is not UTF-8 cannot be written in YAML. The nearest table then wins.
        if !source.contains(char::REPLACEMENT_CHARACTER) {
            let source = quoted(if source.is_empty() { "." } else { &source });
            file.line(2, format!("source: {source}"), "");
        }
        file.line(2, "# complete: true", "once all of the table's patterns are here");
        file.design(&from_code(&subject.design).unwrap_or_else(|| outline(subject)));
    }
    file.0
}

/// Each call by itself, since figures apply to calls one at a time. What is wrong with a call is
/// reported where it is, so it is left out here.
fn from_code(design: &Design) -> Option<Design> {
    let table = &design.table;
    let calls = design.steps().filter(|(_, step)| table.key_of(step.index_name()).is_some());
    let alone = |(pattern, step): (&Pattern, &Step)| {
        let mut step = step.clone();
        step.set.retain(|it| {
            table
                .key
                .names()
                .chain(
                    step.entities
                        .iter()
                        .filter_map(|name| design.entity(name))
                        .flat_map(|it| it.fields_of(table.key.names()))
                        .map(|it| &it.name),
                )
                .all(|key| *key != it.attribute)
        });
        // The call keeps its own name, by which a base knows its findings.
        Arc::new(Pattern {
            name: pattern.name.replace('.', "-").into(),
            steps: vec![step],
            ..pattern.clone()
        })
    };
    Some(Design { patterns: calls.map(alone).collect(), ..design.clone() })
        .filter(|it| !it.patterns.is_empty())
}

/// One entity with every key attribute, a put and a get of it, and a query of each index.
fn outline(subject: &Subject) -> Design {
    let table = &subject.design.table;
    let mut entity = Entity::new("Item", &table.span);
    for branch in subject.definition.branches() {
        for name in branch.keys().flat_map(|key| key.names()).filter(|name| !name.is_empty()) {
            let kind = match branch.definition_of(name).and_then(|it| it.attribute_type.as_str()) {
                Some("N") => AttributeKind::Number,
                Some("B") => AttributeKind::Binary,
                _ => AttributeKind::String,
            };
            if entity.attribute(name).is_none() {
                entity.attributes.push(Attribute::new(name.clone(), kind, &table.span));
            }
        }
    }
    let pattern = |operation: Operation, index: Option<&Text>| {
        let step = Step {
            index: index.map(|it| Located::new(it.clone(), &table.span)),
            ..Step::new(operation, vec![entity.name.clone()], &table.span)
        };
        Arc::new(Pattern::new(
            format!("{}-{}", operation.word(), index.map_or("item", Text::as_str)),
            &table.span,
            vec![step],
        ))
    };
    let of_table = [Operation::Put, Operation::Get]
        .into_iter()
        .chain(table.key.sort().next().map(|_| Operation::Query));
    let indexes = table
        .indexes
        .iter()
        .filter(|it| table.is_addressable(it) && entity.fills(&it.key))
        .map(|it| &it.name)
        .filter_map(Fact::value);
    let patterns = of_table
        .map(|it| pattern(it, None))
        .chain(indexes.filter(|it| *it != "item").map(|it| pattern(Operation::Query, Some(it))))
        .collect();
    Design { entities: vec![Arc::new(entity)], patterns, ..Design::new(Arc::clone(table)) }
}

struct Yaml(String);

impl Yaml {
    fn line(&mut self, depth: usize, text: impl AsRef<str>, comment: &str) {
        let line = "  ".repeat(depth) + text.as_ref();
        if comment.is_empty() {
            self.0.push_str(&line);
        } else {
            self.0.push_str(&format!("{line:COMMENT_COLUMN$} # {}", printable(comment)));
        }
        self.0.push('\n');
    }

    fn design(&mut self, design: &Design) {
        self.line(2, "entities:", "the kinds of item in the table");
        design.entities.iter().for_each(|entity| self.entity(entity, design));
        self.line(2, "patterns:", "what the application does with them");
        design.patterns.iter().for_each(|pattern| self.pattern(pattern));
    }

    fn entity(&mut self, entity: &Entity, design: &Design) {
        self.line(3, format!("{}:", quoted(&entity.name)), "");
        self.line(4, "# count: 1M", "items stored today");
        if !entity.keys.is_empty() {
            self.line(4, "keys:", "");
            for rule in &entity.keys {
                self.line(
                    5,
                    format!("{}: {}", quoted(&rule.attribute), quoted(&rule.template.to_string())),
                    &roles(&rule.attribute, design),
                );
            }
        } else if let Some(name) = design.table.key.names().next().filter(|_| !entity.is_inferred) {
            self.line(4, "# keys:", "key attributes that are built from others");
            self.line(
                4,
                format!("#   {}: \"USER#{{userId}}\"", quoted(name)),
                "and then list userId in its place below",
            );
        }
        self.line(
            4,
            if entity.attributes.is_empty() { "# attributes:" } else { "attributes:" },
            "add `distinct: 10k` or `values: [a, b]` to a key's",
        );
        for attribute in &entity.attributes {
            let values: Vec<_> = attribute.values.iter().map(|(it, _)| quoted(it)).collect();
            let details = [
                Some(format!("type: {}", attribute.kind.word())),
                (!values.is_empty()).then(|| format!("values: [{}]", values.join(", "))),
                (attribute.rising && attribute.kind != AttributeKind::Timestamp)
                    .then(|| "rising: true".to_owned()),
                (!attribute.stored).then(|| "stored: false".to_owned()),
            ];
            self.line(
                5,
                format!(
                    "{}: {{ {} }}",
                    quoted(&attribute.name),
                    details.into_iter().flatten().collect::<Vec<_>>().join(", ")
                ),
                &roles(&attribute.name, design),
            );
        }
        self.line(5, "# otherAttributes: { size: 1 KB }", "the rest of an item");
    }

    fn pattern(&mut self, pattern: &Pattern) {
        self.line(3, format!("{}:", quoted(&pattern.name)), "");
        for step in &pattern.steps {
            self.line(4, format!("{}: {}", step.operation.word(), names(&step.entities)), "");
            if let Some(index) = &step.index {
                self.line(4, format!("index: {}", quoted(&index.value)), "");
            }
            let set: indexmap::IndexSet<_> =
                step.set.iter().map(|it| quoted(&it.attribute)).collect();
            if !set.is_empty() {
                self.line(4, format!("set: [{}]", Vec::from_iter(set).join(", ")), "");
            }
            if step.consistent && step.index.is_none() && !step.operation.is_write() {
                self.line(4, "consistent: true", "");
            }
            if step.operation == Operation::Query {
                self.line(4, "# items: 10", "read in one run");
            }
        }
        self.line(4, "# rate: 10/s", "");
        if pattern.steps.iter().any(|it| it.operation.is_write()) {
            self.line(4, "# peak: 50/s", "");
        }
    }
}

/// The keys that an attribute is in.
fn roles(attribute: &str, design: &Design) -> String {
    let table = &design.table;
    let owners = std::iter::once("the table")
        .chain(table.indexes.iter().map(|it| it.name.as_str().unwrap_or("an index")));
    let role = |(owner, key): (&str, &crate::model::Listing<_>)| {
        let side = if key.partition().any(|it| it.is(attribute)) { "partition" } else { "sort" };
        key.names().any(|it| it == attribute).then(|| format!("{side} key of {owner}"))
    };
    owners.zip(table.keys()).filter_map(role).collect::<Vec<_>>().join("; ")
}

fn names(names: &[Text]) -> String {
    let quoted: Vec<_> = names.iter().map(|it| quoted(it)).collect();
    if let [only] = quoted.as_slice() {
        only.to_string()
    } else {
        format!("[{}]", quoted.join(", "))
    }
}

/// Text as a YAML scalar that reads back the same.
fn quoted(text: &str) -> Cow<'_, str> {
    const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-./".contains(it))
        && !KEYWORDS.iter().any(|it| it.eq_ignore_ascii_case(text));
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if super::printable::is_unprintable(letter) => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    if is_plain {
        return text.into();
    }
    let defuse = |text: String, (command, _): &(&str, &str)| {
        text.replace(command, &command.replace('[', "\\u005b"))
    };
    let escaped =
        super::printable::LOG_COMMANDS.iter().fold(text.chars().map(escape).collect(), defuse);
    format!("\"{escaped}\"").into()
}
