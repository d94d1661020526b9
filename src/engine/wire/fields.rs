//! Reads the members of a JSON object, with DynamoDB's errors for those that do not fit.

use std::ops::RangeInclusive;

use serde_json::{Map, Value as Json};

use crate::engine::validate::is_valid_name;
use crate::engine::{Error, ErrorKind, Invalid, Name};

/// A null member counts as absent, and an unknown one is ignored.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(&'a Map<String, Json>);

impl<'a> Fields<'a> {
    pub fn of(json: &'a Json) -> Result<Self, Error> {
        json.as_object().map(Self).ok_or_else(|| malformed("an object"))
    }

    pub fn members(self) -> impl Iterator<Item = (&'a str, &'a Json)> {
        self.0.iter().filter(|(_, json)| !json.is_null()).map(|(name, json)| (name.as_str(), json))
    }

    pub fn has(self, name: &str) -> bool {
        self.0.get(name).is_some_and(|json| !json.is_null())
    }

    pub fn optional<T>(
        self,
        name: &str,
        read: impl FnOnce(&'a Json) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let json = self.0.get(name).filter(|json| !json.is_null());
        let locate =
            |error: Error| Error { message: format!("{name}: {}", error.message), ..error };
        json.map(read).transpose().map_err(locate)
    }

    pub fn required<T>(
        self,
        name: &str,
        read: impl FnOnce(&'a Json) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.optional(name, read)?.ok_or_else(|| invalid(format!("{name} is required")))
    }

    pub fn flag(self, name: &str) -> Result<bool, Error> {
        Ok(self.optional(name, boolean)?.unwrap_or(false))
    }

    /// A list that may be left out, but may not be empty.
    pub fn each<T>(
        self,
        name: &str,
        read: impl FnMut(&'a Json) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        Ok(self.optional(name, |json| filled_list(json, read))?.unwrap_or_default())
    }

    /// One of some words, as what it stands for.
    pub fn choice<T: Copy>(self, name: &str, options: &[(&str, T)]) -> Result<Option<T>, Error> {
        self.optional(name, |json| {
            let given = text(json)?;
            let chosen = options.iter().find(|(word, _)| *word == given);
            chosen.map(|(_, meaning)| *meaning).ok_or_else(|| {
                let words: Vec<_> = options.iter().map(|(word, _)| *word).collect();
                invalid(format!("expected one of {}", words.join(", ")))
            })
        })
    }

    /// The one member that is given, of some that exclude each other.
    pub fn only_one(self, names: &[&str]) -> Result<(&'a str, &'a Json), Error> {
        let mut given = self.members().filter(|(name, _)| names.contains(name));
        match (given.next(), given.next()) {
            (Some(member), None) => Ok(member),
            _ => Err(invalid(format!("expected exactly one of {}", names.join(", ")))),
        }
    }

    pub fn integer(self, name: &str, range: RangeInclusive<i64>) -> Result<Option<i64>, Error> {
        self.optional(name, |json| match json.as_i64() {
            Some(integer) if range.contains(&integer) => Ok(integer),
            Some(integer) => Err(invalid(format!("{integer} is out of range"))),
            None => Err(malformed("an integer")),
        })
    }

    pub fn table(self) -> Result<Name, Error> {
        self.required("TableName", |json| resource_name(text(json)?))
    }
}

pub(super) fn text(json: &Json) -> Result<&str, Error> {
    json.as_str().ok_or_else(|| malformed("a string"))
}

pub(super) fn name(json: &Json) -> Result<Name, Error> {
    text(json).map(Name::from)
}

pub(super) fn boolean(json: &Json) -> Result<bool, Error> {
    json.as_bool().ok_or_else(|| malformed("true or false"))
}

pub(super) fn list<'a, T>(
    json: &'a Json,
    read: impl FnMut(&'a Json) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    json.as_array().ok_or_else(|| malformed("a list"))?.iter().map(read).collect()
}

pub(super) fn filled_list<'a, T>(
    json: &'a Json,
    read: impl FnMut(&'a Json) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    Some(list(json, read)?)
        .filter(|all| !all.is_empty())
        .ok_or_else(|| invalid("the list is empty"))
}

/// The name of a table or an index.
pub(super) fn resource_name(text: &str) -> Result<Name, Error> {
    let name = is_valid_name(text).then(|| text.into());
    name.ok_or_else(|| invalid("a name takes 3 to 255 letters, digits, `_`, `.` and `-`"))
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Invalid::Parameter.because(message)
}

pub(super) fn malformed(expected: &str) -> Error {
    ErrorKind::Malformed.because(format!("expected {expected}"))
}
