//! What an attribute's name suggests. Only its last words count: `statusReportId` is an id.

use crate::model::{Attribute, AttributeKind, Table};
use crate::source::Text;

/// Whether few values are likely to take all writes at any one time.
pub fn suggests_few_values(name: &str) -> bool {
    // `owner_orderStatus` and `owner#status` have as many values as there are owners.
    let is_camel_case = name
        .as_bytes()
        .windows(2)
        .any(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
    name.split(|it| it == '#' || (it == '_' && is_camel_case))
        .filter(|it| !it.is_empty())
        .map(has_few_values)
        .min()
        == Some(true)
}

fn has_few_values(name: &str) -> bool {
    let words = words(name);
    let is_flag = words.len() > 1 && matches!(words[0].as_str(), "is" | "has");
    is_flag
        || ends_with(&words, &["status", "state", "type", "kind", "typename"])
        || suggests_day(name)
}

pub fn suggests_day(name: &str) -> bool {
    let words = words(name);
    ends_with(&words, &["day", "date"]) && !words.iter().any(|word| word == "birth")
}

/// Whether the value is likely to change while the item lives.
pub fn suggests_change(name: &str) -> bool {
    let words = words(name);
    let is_time = ends_with(
        &words,
        &["at", "on", "time", "date", "timestamp", "ts", "updated", "modified", "update"],
    );
    (is_time && words.iter().any(|word| matches!(word.as_str(), "updated" | "modified" | "update")))
        || ends_with(&words, &["status"])
}

/// Whether the table's whole key is a stage, as in a table that lists the statuses.
pub fn is_lookup_key(table: &Table) -> bool {
    table.key.names().all(|name| suggests_stage(name))
}

/// Of a key's fields, the one that a move is likeliest to change. An id or a time of creation
/// names the item, and of equals the last is the most specific.
pub fn likeliest_to_change(fields: &[&Attribute]) -> Option<Text> {
    let likelihood = |field: &&&Attribute| {
        let names_item = field.kind == AttributeKind::Id || field.rising;
        (suggests_change(&field.name) || suggests_stage(&field.name), !names_item)
    };
    fields.iter().max_by_key(likelihood).map(|it| it.name.clone())
}

/// Whether the value is likely to be one of the stages that an item goes through.
pub fn suggests_stage(name: &str) -> bool {
    ends_with(&words(name), &["status", "state", "stage"])
}

pub fn suggests_time(name: &str) -> bool {
    let words = words(name);
    ends_with(&words, &["timestamp", "time", "ts", "datetime", "created", "epoch"])
        || (words.len() > 1 && ends_with(&words, &["at"]))
}

pub fn suggests_expiry(name: &str) -> bool {
    let words = words(name);
    words.iter().any(|it| it == "ttl" || it.starts_with("expir")) || words.concat() == "timetolive"
}

pub fn suggests_id(name: &str) -> bool {
    words(name).last().is_some_and(|it| it.ends_with("id"))
}

/// Whether it stands for a person, a body or a device, whose items pile up for as long as it lasts.
pub fn suggests_owner(name: &str) -> bool {
    const OWNERS: [&str; 17] = [
        "user",
        "sub",
        "owner",
        "author",
        "customer",
        "tenant",
        "account",
        "org",
        "organization",
        "organisation",
        "company",
        "member",
        "client",
        "device",
        "sensor",
        "email",
        "player",
    ];
    let is_owner = |word: &String| {
        let mut rests = OWNERS.iter().filter_map(|it| word.strip_prefix(it));
        rests.any(|it| matches!(it, "" | "s" | "id" | "name"))
    };
    words(name).iter().any(is_owner)
}

/// Whether the value is likely to be long: free text, or a whole document.
pub fn suggests_bulk(name: &str) -> bool {
    let endings = [
        "body",
        "content",
        "contents",
        "text",
        "description",
        "payload",
        "data",
        "html",
        "json",
        "document",
        "message",
        "messages",
        "transcript",
        "details",
        "notes",
        "history",
        "blob",
    ];
    ends_with(&words(name), &endings)
}

/// Whether it says which kind of item this is.
pub fn suggests_kind(name: &str) -> bool {
    ends_with(&words(name), &["type", "kind", "typename", "entity"])
}

/// Whether it is a stock of something, which a test keeps from running out.
pub fn suggests_stock(name: &str) -> bool {
    ends_with(&words(name), &["amount", "balance", "stock", "quantity", "count", "credits"])
}

/// Whether a file's name is that of a job which changes the data once.
pub fn suggests_migration(name: &str) -> bool {
    let jobs = ["migrate", "migration", "backfill", "seed"];
    words(name).iter().any(|it| jobs.contains(&it.as_str()))
}

pub fn suggests_shard(name: &str) -> bool {
    words(name).iter().any(|it| it == "shard")
}

/// Whether all values are likely to be equally long.
pub fn suggests_fixed_length(name: &str) -> bool {
    let endings =
        ["year", "month", "now", "ms", "millis", "uuid", "guid", "ulid", "ksuid", "sub", "hash"];
    suggests_time(name)
        || suggests_day(name)
        || suggests_expiry(name)
        || ends_with(&words(name), &endings)
}

/// Whether two names may be of one thing, as `van` and `vanId` are.
pub fn are_alike(a: &str, b: &str) -> bool {
    let stem = |name| {
        let mut words = words(name);
        words.pop_if(|it| it == "id");
        words
    };
    stem(a) == stem(b)
}

fn ends_with(words: &[String], endings: &[&str]) -> bool {
    words.last().is_some_and(|last| endings.contains(&last.as_str()))
}

fn words(name: &str) -> Vec<String> {
    heck::ToSnakeCase::to_snake_case(name).split('_').map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_last_words_count() {
        for name in [
            "status",
            "orderStatus",
            "ORDER_STATUS",
            "event-type",
            "isActive",
            "createdDay",
            "type#day",
        ] {
            assert!(suggests_few_values(name), "{name}");
        }
        for name in [
            "estateId",
            "prototype",
            "statusReportId",
            "update",
            "holiday",
            "birthDate",
            "issueId",
            "status#id",
            "owner#status",
            "owner_orderStatus",
        ] {
            assert!(!suggests_few_values(name), "{name}");
        }
        assert!(
            suggests_change("updatedAt")
                && suggests_change("last_modified")
                && !suggests_change("updatedBy")
        );
        assert!(
            suggests_time("createdAt") && !suggests_time("format") && !suggests_time("timeZone")
        );
    }
}
