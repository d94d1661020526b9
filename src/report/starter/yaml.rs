//! Writes a design as YAML, with a comment wherever a figure can go.

use std::borrow::Cow;

use crate::model::{AttributeKind, Design, Entity, Operation, Pattern, Step};
use crate::report::printable;
use crate::source::Text;

/// Where the comment on a line starts.
const COMMENT_COLUMN: usize = 40;

pub(super) struct Yaml(pub String);

impl Yaml {
    pub fn line(&mut self, depth: usize, text: impl AsRef<str>, comment: &str) {
        let line = "  ".repeat(depth) + text.as_ref();
        if comment.is_empty() {
            self.0.push_str(&line);
        } else {
            self.0.push_str(&format!("{line:COMMENT_COLUMN$} # {}", printable(comment)));
        }
        self.0.push('\n');
    }

    pub fn design(&mut self, design: &Design) {
        if !design.entities.is_empty() {
            self.line(2, "entities:", "the kinds of item in the table");
        }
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
        if let [step] = pattern.steps.as_slice() {
            fields(step).iter().for_each(|field| self.line(4, field, ""));
            if step.operation == Operation::Query && step.items.is_none() {
                self.line(4, "# items: 10", "read in one run");
            }
        } else {
            self.line(4, "steps:", "");
            for step in &pattern.steps {
                self.line(5, format!("- {{ {} }}", fields(step).join(", ")), "");
            }
        }
        if pattern.transaction {
            self.line(4, "transaction: true", "");
        }
        self.line(4, "# rate: 10/s", "");
        if pattern.steps.iter().any(|it| it.operation.is_write()) {
            self.line(4, "# peak: 50/s", "");
        }
    }
}

fn fields(step: &Step) -> Vec<String> {
    let list = |names: Vec<&Text>| {
        let names: indexmap::IndexSet<_> = names.into_iter().map(|it| quoted(it)).collect();
        (!names.is_empty()).then(|| format!("[{}]", Vec::from_iter(names).join(", ")))
    };
    let fields = [
        (step.operation.word(), Some(names(&step.entities))),
        ("index", step.index_name().map(|it| quoted(it).into_owned())),
        ("set", list(step.set.iter().map(|it| &it.attribute).collect())),
        ("remove", list(step.remove.iter().map(|it| &it.attribute).collect())),
        ("returns", list(step.returns.iter().flatten().map(|it| &it.value).collect())),
        ("items", step.item_count().map(|it| it.to_string())),
        ("consistent", step.consistent.then(|| "true".to_owned())),
    ];
    fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?))).collect()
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
pub fn quoted(text: &str) -> Cow<'_, str> {
    const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-./".contains(it))
        && !KEYWORDS.iter().any(|it| it.eq_ignore_ascii_case(text));
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if printable::is_unprintable(letter) => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    if is_plain {
        return text.into();
    }
    let defuse = |text: String, (command, _): &(&str, &str)| {
        text.replace(command, &command.replace('[', "\\u005b"))
    };
    let escaped = printable::LOG_COMMANDS.iter().fold(text.chars().map(escape).collect(), defuse);
    format!("\"{escaped}\"").into()
}
