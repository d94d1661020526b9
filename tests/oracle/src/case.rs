//! One request, and what each engine made of it.

use std::fmt;

use serde_json::Value as Json;

use crate::outcome::in_any_order;

pub struct Case<'a> {
    pub operation: &'a str,
    pub request: &'a Json,
    /// The CreateTable request of the table that the request names, or null.
    pub table: &'a Json,
    /// The canonical replies: one, or one for each page of a read.
    pub ours: Vec<Json>,
    pub theirs: Vec<Json>,
}

pub fn elements(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

/// The attributes of a table's or an index's key that have one of some roles.
pub fn key_attributes<'a>(owner: &'a Json, roles: &[&str]) -> Vec<&'a str> {
    let key =
        elements(&owner["KeySchema"]).filter(|it| roles.iter().any(|role| it["KeyType"] == *role));
    key.filter_map(|element| element["AttributeName"].as_str()).collect()
}

/// The attributes at which the paths of an expression start.
pub fn attributes_in<'a>(request: &'a Json, member: &str) -> Vec<&'a str> {
    let text = request[member].as_str().unwrap_or_default();
    let words = text.split_inclusive([' ', ',', '(', ')']).filter(|word| !word.ends_with('('));
    let roots = words.filter_map(|word| word.split([' ', ',', ')', '.', '[']).next());
    let is_keyword =
        |word: &str| ["AND", "OR", "NOT", "IN", "BETWEEN"].contains(&&*word.to_uppercase());
    let names = roots.filter(|it| {
        it.starts_with(|first: char| first == '#' || first.is_alphabetic()) && !is_keyword(it)
    });
    names.map(|name| request["ExpressionAttributeNames"][name].as_str().unwrap_or(name)).collect()
}

impl<'a> Case<'a> {
    /// The index that is read, if it is of this kind: `Global` or `Local`.
    pub fn index(&self, kind: &str) -> Option<&'a Json> {
        let mut indexes = elements(&self.table[format!("{kind}SecondaryIndexes")]);
        indexes.find(|index| index["IndexName"] == self.request["IndexName"])
    }

    pub fn projects(&self, index: &Json, attribute: &str) -> bool {
        let projection = &index["Projection"];
        let is_key_of = |owner| key_attributes(owner, &["HASH", "RANGE"]).contains(&attribute);
        projection["ProjectionType"] == "ALL"
            || is_key_of(index)
            || is_key_of(self.table)
            || elements(&projection["NonKeyAttributes"]).any(|name| name == attribute)
    }

    pub fn names_unprojected(&self, index: &Json, member: &str) -> bool {
        attributes_in(self.request, member).iter().any(|name| !self.projects(index, name))
    }

    pub fn agrees(&self) -> bool {
        if self.ours == self.theirs {
            return true;
        }
        let ordered_by = match (self.operation, self.index("Global").or(self.index("Local"))) {
            ("Scan", _) => Vec::new(),
            ("Query", Some(index)) => key_attributes(index, &["RANGE"]),
            _ => return false,
        };
        let [ours, theirs] =
            [&self.ours, &self.theirs].map(|it| in_any_order(self.request, it, &ordered_by));
        ours == theirs
    }

    /// The exception of each engine, or an empty name where it had none.
    pub fn errors(&self) -> [&str; 2] {
        [&self.ours, &self.theirs]
            .map(|pages| pages.first().and_then(|it| it["error"].as_str()).unwrap_or(""))
    }

    pub fn leaves_the_same_items(&self) -> bool {
        let [ours, theirs] = self.errors().map(str::is_empty);
        ours == theirs || ["Query", "Scan"].contains(&self.operation)
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { operation, request, table, .. } = self;
        let [ours, theirs] = [&self.ours, &self.theirs].map(|pages| Json::from(pages.as_slice()));
        write!(f, "{operation} {request}\n  table: {table}\n  engine: {ours}\n  dynoxide: {theirs}")
    }
}
