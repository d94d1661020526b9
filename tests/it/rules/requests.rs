//! `invalid-request`, `unserved-pattern`, `wrong-sort-order` and `oversized-item`.

use crate::support::{Project, Report, Table, assert_contains};

fn orders(pattern: &str) -> Report {
    let table = Table::new("user order").gsi("ByStore", "store placedAt", "total").lsi(
        "ByState",
        "user state",
        "KEYS_ONLY",
    );
    let attributes = "user: id, order: id, store: id, placedAt: timestamp, state: {values: [new, paid]}, total: number, note: string";
    Project::of(
        &table,
        &format!(
            "entities: {{Order: {{attributes: {{{attributes}}}}}}}, patterns: {{p: {{{pattern}}}}}"
        ),
    )
    .check()
}

#[test]
fn requests_that_dynamodb_refuses() {
    for (pattern, cause) in [
        ("query: Order, index: ByStor", "did you mean `ByStore`"),
        ("query: Order, index: ByStore, consistent: true", "cannot be read consistently"),
        ("scan: Order, index: ByStore, consistent: true", "cannot be read consistently"),
        ("query: Order, index: ByStore, returns: [total, note]", "does not project `note`"),
        ("query: Order, index: ByStore, filter: {note: x}", "does not project `note`"),
        ("query: Order, filter: {order: x}", "key attribute `order`"),
        ("get: Order, index: ByStore", "only a Query or a Scan"),
        ("delete: Order, index: ByStore", "only a Query or a Scan"),
    ] {
        let report = orders(pattern);
        assert_eq!(report.proved("invalid-request"), Some(("error", 1.0, 0.0)), "{pattern}");
        assert_contains(&report.words("invalid-request"), cause);
    }
}

#[test]
fn requests_that_it_takes() {
    for pattern in [
        "query: Order, index: ByState, consistent: true, returns: [note]",
        "query: Order, index: ByStore, returns: [total, order, user]",
        "query: Order, index: ByStore, filter: {order: x}",
        "scan: Order, filter: {order: x}",
        "query: Order, by: [user, order]",
        "query: Order, index: ByStore, by: [store], order_by: placedAt",
        "query: Order, index: ByState, by: {user: a, state: paid}",
    ] {
        assert_eq!(orders(pattern).status, 0, "{pattern}");
    }
}

#[test]
fn a_read_that_no_key_fits_is_sent_to_an_index_that_does() {
    for (pattern, help) in [
        ("query: Order, by: [store]", "query index ByStore"),
        ("get: Order, by: [store]", "query index ByStore"),
        ("query: Order, by: [user, state]", "query index ByState"),
        ("query: Order, index: ByStore, by: [user]", "read the table itself"),
        ("query: Order, order_by: placedAt", "add a GSI keyed on `user`, sorted by `placedAt`"),
        ("query: Order, by: [note]", "add a GSI keyed on `note`"),
    ] {
        let report = orders(pattern);
        assert_eq!(report.proved("unserved-pattern"), Some(("error", 1.0, 0.0)), "{pattern}");
        assert_contains(&report.words("unserved-pattern"), help);
    }
}

#[test]
fn only_keys_that_sort_as_their_contents_do_are_quiet() {
    for (key, template, attribute, is_wrong) in [
        ("rank", "{value}", "number", true),
        ("rank", "P#{value}#{id}", "number", true),
        ("rank", "{value:08}", "number", false),
        ("rank:N", "{value}", "number", false),
        ("rank", "{value}", "{type: number, values: [1, 2, 3]}", false),
        ("rank", "{value}", "timestamp", false),
        ("rank", "{value}", "{type: date, format: '%Y/%m/%d'}", false),
        ("rank", "{value}", "{type: date, format: '%m/%d/%Y'}", true),
        ("rank", "{value}", "{type: timestamp, format: '%Y-%m-%d %I:%M %p'}", true),
    ] {
        let usage = format!(
            "entities: {{E: {{keys: {{rank: '{template}'}}, attributes: {{game: id, id: id, value: {attribute}}}}}}}, patterns: {{top: {{query: E, order_by: value}}}}"
        );
        let expected = if is_wrong { vec!["warning[wrong-sort-order]"] } else { vec![] };
        assert_eq!(
            Project::of(&Table::new(&format!("game {key}")), &usage).check().headlines(),
            expected,
            "{template} {attribute}"
        );
    }
}

#[test]
fn an_item_on_either_side_of_400_kb() {
    let check = |table: &Table, body: u32| {
        Project::of(
            table,
            &format!(
                "entities: {{Doc: {{attributes: {{a: id, b: id, c: id, body: {{size: {body}}}}}}}}}"
            ),
        )
        .check()
    };
    // Three ids of 36 bytes with their names, and the name `body`, come to 115 bytes.
    let plain = Table::new("a b");
    assert_eq!(check(&plain, 409_600 - 115).of("oversized-item"), None);
    assert_eq!(
        check(&plain, 409_601 - 115).proved("oversized-item"),
        Some(("error", 409_601.0, 215.0))
    );
    let doubled = Table::new("a b").lsi("Local", "a c", "ALL");
    assert_eq!(check(&doubled, 204_800 - 115).of("oversized-item"), None);
    assert_eq!(
        check(&doubled, 204_801 - 115).proved("oversized-item"),
        Some(("error", 409_602.0, 430.0))
    );
}

#[test]
fn a_transaction_on_either_side_of_100_items() {
    let check = |items: u32| {
        orders(&format!(
            "transaction: true, steps: [{{put: Order}}, {{put: Order, items: {items}}}]"
        ))
    };
    assert_eq!(check(99).of("invalid-request"), None);
    assert_eq!(check(100).proved("invalid-request"), Some(("error", 1.0, 0.0)));
}
