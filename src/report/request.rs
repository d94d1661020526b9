//! What a call sends, in outline. Of its values only those of keys are shown.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::engine::Condition;
use crate::model::{Call, Expressions, Request, Table, tag};
use crate::source::{Located, Piece};

/// Stands for attributes that are not known.
const UNKNOWN: &str = "?";

#[derive(Serialize)]
pub(super) struct Outline<'a> {
    /// The key attributes that it gives, with `{name}` for what is not known.
    key: BTreeMap<&'a str, String>,
    /// The attributes that a Query asks for a range of, and any prefix.
    range: BTreeMap<&'a str, Option<String>>,
    writes: BTreeSet<&'a str>,
    filter: BTreeSet<&'a str>,
    condition: BTreeSet<&'a str>,
    consistent: bool,
    limit: Option<u64>,
    /// Whether the client follows pages, or sends again what a batch leaves.
    repeats: bool,
}

fn tested<'a>(
    request: &Request,
    field: &str,
    test: &'a Option<Located<Condition>>,
) -> BTreeSet<&'a str> {
    match test {
        Some(test) => test.value.paths().into_iter().map(name_in).collect(),
        None => request.fields.get(field).map(|_| UNKNOWN).into_iter().collect(),
    }
}

fn name_in(path: &crate::engine::Path) -> &str {
    if Expressions::is_named(path) { &path.attribute } else { UNKNOWN }
}

impl<'a> Outline<'a> {
    pub fn of(call: &'a Call, table: &Table) -> Self {
        let request = &*call.request;
        let spelt = |name: &str| {
            let prefix = request.prefix.as_ref().filter(|it| it.0 == name).map(|it| &it.1);
            let pieces = request.value_of(name).or(prefix)?.spelt().into_iter();
            let spell = pieces.map(|piece| match piece {
                Piece::Literal(text) => text.to_string(),
                Piece::Hole(it) => format!("{{{}}}", it.names.first().map_or(UNKNOWN, |it| it)),
            });
            Some(spell.collect())
        };
        let given = || request.key.iter().map(|(name, _)| name.as_str());
        let keys = given().filter(|name| table.keys().any(|key| key.names().any(|it| it == name)));
        let put = given().filter(|_| request.fields.get("Item").is_some());
        let put = put.map(|it| if it == Request::OTHER_ATTRIBUTES { UNKNOWN } else { it });
        Self {
            key: keys.filter_map(|name| Some((name, spelt(name)?))).collect(),
            range: request.ranged.iter().map(|name| (name.as_str(), spelt(name))).collect(),
            writes: put.chain(request.update_actions().map(|it| name_in(it.path()))).collect(),
            filter: tested(request, "FilterExpression", &request.expressions.filter),
            condition: tested(request, "ConditionExpression", &request.expressions.condition),
            consistent: request.is_consistent(),
            limit: request.limit(),
            repeats: call.occurrences.iter().any(|it| it.has_tag(tag::REPEATS)),
        }
    }
}
