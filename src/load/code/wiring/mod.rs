//! What a deployment says about its code: where each piece starts, and the settings that it gets.
//!
//! A value is kept as text in which `${Name}` refers to a resource or a parameter, `${import:Name}`
//! to another stack's export and `${ssm:Name}` to a stored parameter.

mod link;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) use self::link::{Linker, table_of};
use super::languages::Language;
use super::script::Script;
use crate::source::{Entry, Node, Span, Text};

/// The setting that holds the table of an AppSync resolver.
pub const DATA_SOURCE: &str = "";

pub type Settings = Vec<(Text, Text)>;

#[derive(Default)]
pub struct Wiring {
    pub hosts: Vec<Host>,
    /// Each table's name, with its id.
    pub table_names: Settings,
    /// What a parameter is unless a parent stack says otherwise.
    pub defaults: Settings,
    pub outputs: Settings,
    /// What other stacks can refer to, as in `import:Name`.
    pub published: Settings,
    pub children: Vec<Child>,
    /// Requests that are made without code, and are not read.
    pub unread: Vec<Span>,
}

pub struct Child {
    pub id: Text,
    pub path: PathBuf,
    pub parameters: Settings,
}

pub struct Host {
    pub code: Code,
    pub settings: Settings,
}

pub enum Code {
    Handler {
        directory: Option<PathBuf>,
        handler: Text,
    },
    /// With the function to call in it.
    File(PathBuf, Option<Text>),
    Inline(Arc<Script>, Option<Text>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Known(Text),
    /// With the names of what it is made from.
    Unknown(Text),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment(Arc<BTreeMap<Text, Setting>>);

impl Environment {
    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Text, &Setting)> {
        self.0.iter()
    }

    /// The settings of both, of which one that they give differently is unknown.
    pub fn agreed_with(mut self, other: &Self) -> Self {
        for (name, setting) in other.iter() {
            match self.get(name) {
                Some(own) if own == setting => {}
                Some(_) => {
                    _ = Arc::make_mut(&mut self.0)
                        .insert(name.clone(), Setting::Unknown(Text::default()))
                }
                None => _ = Arc::make_mut(&mut self.0).insert(name.clone(), setting.clone()),
            }
        }
        self
    }
}

impl Host {
    /// Code that stands in a template. In a language that has no variables for settings, each reference becomes one.
    pub fn inline(
        text: &str,
        span: &Span,
        language: Language,
        function: Option<&str>,
        mut settings: Settings,
    ) -> Self {
        let text = match language {
            Language::States | Language::Velocity => with_settings(text, &mut settings),
            _ => text.to_owned(),
        };
        Self {
            code: Code::Inline(
                Arc::new(Script::embedded(&text, span, language)),
                function.map(Text::from),
            ),
            settings,
        }
    }

    /// A state machine that is part of a template's tree. `text_of` gives the text of a function in it.
    pub fn states(
        definition: &Node,
        text_of: &dyn Fn(&Node) -> Option<String>,
        mut settings: Settings,
    ) -> Self {
        fn fill(
            node: &Node,
            text_of: &dyn Fn(&Node) -> Option<String>,
            settings: &mut Settings,
        ) -> Node {
            match text_of(node) {
                Some(text) => Node::text(with_settings(&text, settings), &node.span),
                None if node.is_map() => Node::map(
                    node.entries().iter().map(|it| Entry {
                        key: it.key.clone(),
                        value: fill(&it.value, text_of, settings),
                    }),
                    &node.span,
                ),
                None if node.is_list() => Node::list(
                    node.items().iter().map(|it| fill(it, text_of, settings)),
                    &node.span,
                ),
                None => node.clone(),
            }
        }
        let definition = fill(definition, text_of, &mut settings);
        Self { code: Code::Inline(Arc::new(Script::of_states(&definition)), None), settings }
    }
}

/// A text with each reference made into a setting. Of settings of one name, the first holds.
fn with_settings(mut text: &str, settings: &mut Settings) -> String {
    let mut plain = String::new();
    while let Some((before, reference, after)) = crate::load::next_reference(text) {
        let is_simple = reference.chars().all(|it| it.is_alphanumeric() || it == '_');
        let name = if is_simple
            || reference.starts_with(char::is_lowercase) && !reference.contains([':', '_'])
        {
            reference.into()
        } else {
            Text::from(format!("reference{}", settings.len()))
        };
        plain.extend([before, "${", &name, "}"]);
        settings.push((name, format!("${{{reference}}}").into()));
        text = after;
    }
    plain + text
}
