//! A kind of item: its attributes, how their values are spread, and the keys built from them.

use std::borrow::Cow;

use super::{Binding, DAY_SECONDS, KeyElement, Listing, Table, Template, YEAR_SECONDS};
use crate::source::{Span, Text};

/// A fraction from 0 to 1.
pub type Share = f64;

#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub name: Text,
    pub span: Span,
    pub count: Option<f64>,
    pub retention_seconds: Option<f64>,
    pub keys: Vec<KeyRule>,
    pub attributes: Vec<Attribute>,
    /// Whether it was worked out from code or from items, and not declared.
    pub is_inferred: bool,
    /// The entities of the measured file that it stands for.
    pub measured_as: Vec<Text>,
}

/// A key attribute that is built from other attributes.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyRule {
    pub attribute: Text,
    pub template: Template,
    /// The values that attributes must have for the key to exist.
    pub when: Vec<Binding>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: Text,
    pub span: Span,
    pub kind: AttributeKind,
    pub size: Option<usize>,
    pub distinct: Option<f64>,
    /// The values and their shares, the commonest first.
    pub values: Vec<(Text, Share)>,
    pub hottest: Option<Share>,
    pub largest: Option<Share>,
    pub present: Share,
    pub rising: bool,
    /// Where the attribute is said to change after creation.
    pub mutable: Option<Span>,
    pub stored: bool,
    pub format: Option<Text>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AttributeKind {
    #[default]
    String,
    Id,
    Number,
    Boolean,
    Timestamp,
    Date,
    Binary,
    List,
    Map,
    Set,
}

impl AttributeKind {
    pub const ALL: [Self; 10] = [
        Self::String,
        Self::Id,
        Self::Number,
        Self::Boolean,
        Self::Timestamp,
        Self::Date,
        Self::Binary,
        Self::List,
        Self::Map,
        Self::Set,
    ];

    /// The word for the kind in an access-pattern file.
    pub fn word(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Id => "id",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Timestamp => "timestamp",
            Self::Date => "date",
            Self::Binary => "binary",
            Self::List => "list",
            Self::Map => "map",
            Self::Set => "set",
        }
    }
}

impl Entity {
    pub fn new(name: impl Into<Text>, span: &Span) -> Self {
        let (name, span) = (name.into(), span.clone());
        Self {
            name,
            span,
            count: None,
            retention_seconds: None,
            keys: Vec::new(),
            attributes: Vec::new(),
            is_inferred: false,
            measured_as: Vec::new(),
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn key_rule(&self, attribute: &str) -> Option<&KeyRule> {
        self.keys.iter().find(|rule| rule.attribute == attribute)
    }

    pub fn add_key(&mut self, attribute: Text, template: Template, when: Vec<Binding>) {
        self.keys.push(KeyRule { attribute, template, when, span: self.span.clone() });
    }

    /// The stored attributes that no key is built from, largest first.
    pub fn movable_attributes(&self, table: &Table) -> Vec<&Attribute> {
        let in_keys = self.fields_of(table.keys().flat_map(|key| key.names()));
        let mut movable: Vec<_> = self
            .attributes
            .iter()
            .filter(|it| it.stored && in_keys.iter().all(|key| key.name != it.name))
            .collect();
        movable.sort_by_key(|attribute| std::cmp::Reverse(attribute.size));
        movable
    }

    /// How the entity fills a key attribute, if it does.
    pub fn template_of(&self, attribute: &str) -> Option<Cow<'_, Template>> {
        match self.key_rule(attribute) {
            Some(rule) => Some(Cow::Borrowed(&rule.template)),
            None => self.stores(attribute).then(|| Cow::Owned(Template::field(attribute))),
        }
    }

    /// Where the entity says how it fills a key attribute.
    pub fn span_of(&self, attribute: &str) -> Option<&Span> {
        self.key_rule(attribute)
            .map(|rule| &rule.span)
            .or_else(|| Some(&self.attribute(attribute)?.span))
    }

    /// The attributes that some key attributes are built from, in order and each once.
    pub fn fields_of<'a>(
        &self,
        key_attributes: impl IntoIterator<Item = &'a Text>,
    ) -> Vec<&Attribute> {
        let mut fields: Vec<&Attribute> = Vec::new();
        for name in key_attributes {
            let names = self
                .key_rule(name)
                .map_or_else(|| vec![name], |rule| rule.template.fields().collect());
            for field in names.into_iter().filter_map(|name| self.attribute(name)) {
                if fields.iter().all(|known| known.name != field.name) {
                    fields.push(field);
                }
            }
        }
        fields
    }

    /// Whether the entity can have every attribute of a key, and so be in that table or index.
    pub fn fills(&self, key: &Listing<KeyElement>) -> bool {
        key.is_known() && key.names().all(|name| self.key_rule(name).is_some() || self.stores(name))
    }

    fn stores(&self, name: &str) -> bool {
        self.attribute(name).is_some_and(|attribute| attribute.stored)
    }
}

impl Attribute {
    pub fn new(name: impl Into<Text>, kind: AttributeKind, span: &Span) -> Self {
        Self {
            name: name.into(),
            span: span.clone(),
            kind,
            size: None,
            distinct: None,
            values: Vec::new(),
            hottest: None,
            largest: None,
            present: 1.0,
            rising: kind == AttributeKind::Timestamp,
            mutable: None,
            stored: true,
            format: None,
        }
    }

    pub fn has_few_values(&self) -> bool {
        !self.values.is_empty() || self.kind == AttributeKind::Boolean
    }

    pub fn can_be_key(&self) -> bool {
        !matches!(
            self.kind,
            AttributeKind::Boolean | AttributeKind::List | AttributeKind::Map | AttributeKind::Set
        )
    }

    /// How many values there are, if that is bounded.
    pub fn value_count(&self) -> Option<f64> {
        let listed = (!self.values.is_empty()).then_some(self.values.len() as f64);
        self.distinct.or(listed).or((self.kind == AttributeKind::Boolean).then_some(2.0))
    }

    /// The busiest value's share of traffic. `None` if nothing says how values are spread.
    pub fn traffic_share(&self) -> Option<Share> {
        let never_hot = matches!(self.kind, AttributeKind::Id | AttributeKind::Timestamp);
        let one_at_a_time = self.period_seconds().map(|_| 1.0);
        self.hottest.or(one_at_a_time).or(self.commonest_share()).or(never_hot.then_some(0.0))
    }

    /// The commonest value's share of stored items.
    pub fn stored_share(&self) -> Option<Share> {
        self.largest.or(self.commonest_share())
    }

    /// One value's share. Values that are not listed divide what is left of the whole.
    pub fn share_of(&self, value: &str) -> Option<Share> {
        if let Some((_, share)) = self.values.iter().find(|(listed, _)| listed == value) {
            return Some(*share);
        }
        let left = 1.0 - self.values.iter().map(|(_, share)| share).sum::<f64>();
        let unlisted = self.value_count()? - self.values.len() as f64;
        Some(left.max(0.0) / unlisted.max(1.0))
    }

    /// For a date, or a timestamp cut short by its format: how long each value is the current one.
    pub fn period_seconds(&self) -> Option<f64> {
        let format = match (self.kind, &self.format) {
            (AttributeKind::Date, None) => return Some(DAY_SECONDS),
            (AttributeKind::Date | AttributeKind::Timestamp, Some(format)) => format,
            _ => return None,
        };
        let directives = format
            .split('%')
            .skip(1)
            .filter_map(|rest| rest.chars().find(char::is_ascii_alphabetic));
        let period = |directive| match directive {
            'f' | 'N' => 0.0,
            'S' | 's' | 'T' | 'X' | 'c' | 'r' => 1.0,
            'M' | 'R' => 60.0,
            'H' | 'I' | 'k' | 'l' => 3600.0,
            'd' | 'e' | 'j' | 'F' | 'D' | 'x' | 'a' | 'A' | 'u' | 'w' => DAY_SECONDS,
            'U' | 'V' | 'W' => 7.0 * DAY_SECONDS,
            'm' | 'b' | 'B' | 'h' => YEAR_SECONDS / 12.0,
            _ => YEAR_SECONDS,
        };
        Some(directives.map(period).fold(YEAR_SECONDS, f64::min)).filter(|seconds| *seconds > 0.0)
    }

    fn commonest_share(&self) -> Option<Share> {
        self.values.first().map(|(_, share)| *share).or(self.value_count().map(f64::recip))
    }
}
