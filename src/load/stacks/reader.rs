//! Turns the values of an evaluated tree into facts, and keeps a list of what stayed unknown.

use crate::model::{Fact, Listing, State, Units, Unknown};
use crate::source::{Kind, Node, Partial, Piece, Reference, Span, Text, Unresolved};

#[derive(Default)]
pub(super) struct Reader {
    /// Whether `KeySchema` also finds `keySchema` and `key_schema`.
    any_spelling: bool,
    pub unknowns: Vec<Unknown>,
}

/// A place in the tree, which may hold nothing.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub node: Option<&'a Node>,
    /// The key of this place or, if it is not there, of the nearest one above that is.
    pub label: &'a Span,
    name: &'a str,
}

impl<'a> Place<'a> {
    pub fn new(node: &'a Node, label: &'a Span) -> Self {
        Self { node: Some(node), label, name: "the definition" }
    }

    pub fn is_set(&self) -> bool {
        self.node.is_some()
    }

    pub fn span(&self) -> &'a Span {
        self.node.map_or(self.label, |node| &node.span)
    }
}

impl Reader {
    pub fn for_any_spelling() -> Self {
        Self { any_spelling: true, ..Self::default() }
    }

    /// Everything below an unknown value is unknown too. A list of one block stands for the
    /// block, which is how Terraform gives a nested setting.
    pub fn at<'a>(&self, parent: Place<'a>, name: &'a str) -> Place<'a> {
        let Some(mut node) = parent.node else { return Place { name, ..parent } };
        if let [only] = node.items() {
            node = only;
        }
        let letters = |key: &'a str| {
            key.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
        };
        let respelt = || {
            node.entries()
                .iter()
                .find(|it| self.any_spelling && letters(&it.key.value).eq(letters(name)))
        };
        match node.entry(name).or_else(respelt) {
            Some(entry) if !entry.value.is_null() => {
                Place { node: Some(&entry.value), label: &entry.key.span, name }
            }
            _ if node.is_map() || node.is_list() => Place { node: None, label: parent.label, name },
            _ => parent,
        }
    }

    pub fn text(&mut self, place: Place<'_>) -> Fact<Text> {
        self.fact(place, |node| node.as_str().filter(|text| !is_placeholder(text)).map(Text::from))
    }

    pub fn text_at(&mut self, parent: Place<'_>, name: &str) -> Fact<Text> {
        self.text(self.at(parent, name))
    }

    pub fn number_at(&mut self, parent: Place<'_>, name: &str) -> Fact<f64> {
        self.fact(self.at(parent, name), Node::as_number)
    }

    pub fn flag_at(&mut self, parent: Place<'_>, name: &str) -> Fact<bool> {
        self.fact(self.at(parent, name), Node::as_bool)
    }

    pub fn units(&mut self, parent: Place<'_>, read: &str, write: &str) -> Units {
        Units { read: self.number_at(parent, read), write: self.number_at(parent, write) }
    }

    /// Whether a flag is known to be set.
    pub fn is_on(&mut self, parent: Place<'_>, name: &str) -> bool {
        self.at(parent, name).node.and_then(Node::as_bool) == Some(true)
    }

    /// A setting of any shape, as text that is equal for equal settings.
    pub fn digest(&mut self, place: Place<'_>) -> Fact<Text> {
        fn spell(node: &Node) -> Option<String> {
            let entries = node
                .entries()
                .iter()
                .filter(|it| !it.value.is_null() && it.value.as_str() != Some(""));
            let mut parts = entries
                .map(|it| Some(format!("{}={}", it.key.value, spell(&it.value)?)))
                .chain(node.items().iter().map(spell))
                .collect::<Option<Vec<_>>>()?;
            parts.sort();
            (!node.is_unknown())
                .then(|| node.as_str().map_or_else(|| parts.join(","), str::to_owned))
        }
        self.fact(place, |node| spell(node).map(Text::from))
            .unset_if(|it| it.is_empty() || it == "false")
    }

    /// The attribute that a TTL setting names, if the setting is on.
    pub fn time_to_live(
        &mut self,
        setting: Place<'_>,
        enabled: &str,
        attribute: &str,
    ) -> Fact<Text> {
        match self.flag_at(setting, enabled).state {
            State::Known(true) => self.text_at(setting, attribute),
            State::Unknown => Fact::unknown(setting.span()),
            State::Known(false) | State::Unset => Fact::unset(setting.label),
        }
    }

    /// Reads each item of a list. One that is unknown may be anything or nothing, so it makes the
    /// list incomplete.
    pub fn listing<'a, T>(
        &mut self,
        place: Place<'a>,
        mut read: impl FnMut(&mut Self, Place<'a>) -> T,
    ) -> Listing<T> {
        let mut listing = Listing::empty(place.label);
        let Some(node) = place.node else { return listing };
        if !node.is_list() {
            self.note_unknown(place, node);
            listing.complete = false;
        }
        for item in node.items().iter().filter(|item| !item.is_null()) {
            if item.is_unknown() {
                self.note_unknown(place, item);
                listing.complete = false;
            } else {
                listing.items.push(read(
                    self,
                    Place { node: Some(item), label: &item.span, name: place.name },
                ));
            }
        }
        listing
    }

    pub fn texts(&mut self, place: Place<'_>) -> Listing<Fact<Text>> {
        self.listing(place, Self::text)
    }

    fn fact<T>(&mut self, place: Place<'_>, read: impl FnOnce(&Node) -> Option<T>) -> Fact<T> {
        let Some(node) = place.node else { return Fact::unset(place.label) };
        match read(node) {
            Some(value) => Fact::known(value, &node.span),
            None => {
                self.note_unknown(place, node);
                Fact::unknown(&node.span)
            }
        }
    }

    fn note_unknown(&mut self, place: Place<'_>, node: &Node) {
        if self
            .unknowns
            .last()
            .is_some_and(|last| last.span == node.span && last.what == place.name)
        {
            return;
        }
        let why = match &node.kind {
            Kind::Unknown(unresolved) => unresolved.reason.clone(),
            Kind::Text(text) if is_placeholder(text) => {
                "it is a placeholder for another tool to fill in".into()
            }
            _ => "it is not the kind of value that belongs here".into(),
        };
        self.unknowns.push(Unknown {
            what: place.name.into(),
            why,
            source: node.as_partial(),
            span: node.span.clone(),
        });
    }
}

/// Templates are often run through `envsubst`, Jinja or `sed` before they are deployed.
fn is_placeholder(text: &str) -> bool {
    let is_plain =
        |text: &str| text.chars().all(|it| it.is_ascii_alphanumeric() || "_.- ".contains(it));
    let encloses_a_word = |(open, close): (char, char)| {
        let inside = text
            .split_once(open)
            .and_then(|(before, rest)| Some((before, rest.rsplit_once(close)?)));
        inside.is_some_and(|(before, (words, after))| {
            is_plain(before) && is_plain(&words.replace([open, close], "")) && is_plain(after)
        })
    };
    !is_plain(text)
        && (["${", "{{", "{%", "<%", "#{"].iter().any(|start| text.contains(start))
            || is_plain(&text.replace('$', ""))
            || [('{', '}'), ('<', '>'), ('%', '%'), ('@', '@'), ('[', ']')]
                .into_iter()
                .any(encloses_a_word))
}

/// What a name that is not known is made of, if it is sure to be set.
pub(super) fn partial_name(name: Place<'_>) -> Option<Partial<Reference>> {
    let node = name.node?;
    let text = match node.unresolved() {
        Some(Unresolved { text: Some(text), .. }) => text.clone(),
        Some(_) => placeholders(node.span.text().trim().trim_matches('"'))?,
        None => placeholders(node.as_str()?)?,
    };
    (!matches!(text.as_hole(), Some(Reference::OneOf(_)))).then_some(text)
}

/// A name that has `${...}` in it, and otherwise only what a name may have.
fn placeholders(written: &str) -> Option<Partial<Reference>> {
    let is_name = |piece: &Piece<_>| match piece {
        Piece::Literal(text) => {
            text.chars().all(|it| it.is_ascii_alphanumeric() || "_.-".contains(it))
        }
        Piece::Hole(_) => true,
    };
    Some(Partial::with_placeholders(written))
        .filter(|it| it.as_literal().is_none() && it.pieces().iter().all(is_name))
}
