//! The rules that weigh one design against another. On demand, a write unit a second costs $1.6425
//! a month, and a read unit $0.3285.

use crate::support::{Project, Report, Table, assert_contains};

/// A message takes 1,024 bytes, or 1,022 if it is read.
fn mail(table: &Table, count: &str, patterns: &str) -> Report {
    let attributes = "user: {type: id, distinct: 100k}, at: timestamp, day: date, phase: {values: {unread: 2%, read: 98%}}, body: {size: 930}";
    let usage = format!(
        "complete: true, entities: {{Message: {{count: {count}, attributes: {{{attributes}}}}}}}, patterns: {{{patterns}}}"
    );
    Project::of(table, &usage).check()
}

#[test]
fn a_filter_is_wasteful_only_if_it_drops_most_and_the_saving_counts() {
    let check = |filter: &str, rate: &str| {
        let patterns = format!(
            "send: {{put: Message, rate: 1/s}}, mark: {{update: Message, set: [phase], rate: 1/s}}, p: {{query: Message, items: 400, filter: {{{filter}}}, rate: {rate}}}"
        );
        mail(&Table::new("user at"), "1M", &patterns)
    };
    // 400 KB is 50 eventual units, and the 8 items that are kept, with their new key, take 1.5.
    let report = check("phase: unread", "10/s");
    assert_eq!(report.proved("wasteful-filter"), Some(("warning", 50.0, 1.5)));
    assert_contains(&report.words("wasteful-filter"), "sparse GSI");
    assert_eq!(
        check("body: {keeps: 2%}", "10/s").proved("wasteful-filter"),
        Some(("note", 50.0, 0.0)),
        "no key can search a body"
    );
    assert_eq!(check("phase: unread", "30/min").of("wasteful-filter"), None, "saves under $10");
    assert_eq!(check("phase: read", "10/s").of("wasteful-filter"), None);
    assert_eq!(check("body: {keeps: 50%}", "10/s").of("wasteful-filter"), None);
}

#[test]
fn a_scan_is_frequent_only_if_an_index_is_cheaper() {
    let check = |scan: &str| {
        mail(
            &Table::new("user at"),
            "1M",
            &format!("send: {{put: Message, rate: 20/s}}, p: {{scan: Message, {scan}}}"),
        )
    };
    let (severity, before, after) = check("filter: {phase: unread}, rate: 1/min")
        .proved("frequent-scan")
        .map(|it| (it.0.to_owned(), it.1, it.2))
        .unwrap();
    assert_eq!(severity, "warning");
    assert!(
        (before / 125_000.0 - 1.0).abs() < 0.01 && (after / 2500.0 - 1.0).abs() < 0.06,
        "{before} {after}"
    );
    assert_eq!(check("filter: {phase: unread}, rate: 1/day").of("frequent-scan"), None);
    assert_eq!(check("rate: 1/min").of("frequent-scan"), None, "it wants every item");
}

#[test]
fn buckets_are_merged_only_if_one_key_takes_the_writes() {
    let check = |peak: u32| {
        let patterns = format!(
            "send: {{put: Message, rate: 1/s, peak: {peak}/s}}, week: {{query: Message, index: ByDay, requests: 7, across: [day], items: 7, rate: 100/s}}"
        );
        mail(&Table::new("user at").gsi("ByDay", "day at", "KEYS_ONLY"), "1M", &patterns)
    };
    assert_eq!(check(10).proved("query-fan-out"), Some(("warning", 3.5, 0.5)));
    assert_eq!(check(1500).of("query-fan-out"), None);
}

#[test]
fn the_shards_that_cure_a_hot_key_are_not_fan_out() {
    let table = Table::new("id").gsi("Feed", "feed at", "KEYS_ONLY");
    let usage = "complete: true,
        entities: {Event: {keys: {feed: 'ALL#{shard}'}, attributes: {id: id, at: timestamp, shard: {type: number, distinct: 4, stored: false}}}},
        patterns: {record: {put: Event, rate: 100/s, peak: 1600/s}, newest: {query: Event, index: Feed, requests: 4, across: [shard], items: 20, rate: 500/s}}";
    assert_eq!(Project::of(&table, usage).check().headlines(), [""; 0]);
}

#[test]
fn an_lsi_fetch_is_reported_only_if_projecting_is_cheaper() {
    let check = |writes: u32| {
        let patterns = format!(
            "edit: {{update: Message, set: [body], rate: {writes}/s}}, p: {{query: Message, index: ByDay, items: 4, returns: [body], rate: 100/s}}"
        );
        mail(&Table::new("user at").lsi("ByDay", "user day", "KEYS_ONLY"), "1B", &patterns)
    };
    let check_small = |writes: u32| {
        let usage = format!(
            "entities: {{M: {{attributes: {{user: id, at: timestamp, day: date, body: string}}}}}},
             patterns: {{edit: {{update: M, set: [body], rate: {writes}/s}}, p: {{query: M, index: ByDay, items: 4, returns: [body], rate: 100/s}}}}"
        );
        Project::of(&Table::new("user at").lsi("ByDay", "user day", "KEYS_ONLY"), &usage).check()
    };
    // Projecting saves 200 read units, or $65.70, and costs a write unit for each edit.
    assert_eq!(check_small(30).proved("lsi-fetch"), Some(("warning", 2.5, 0.5)));
    assert_eq!(check_small(35).of("lsi-fetch"), None);
    assert_eq!(check(1).of("lsi-fetch"), None, "storing a billion more bodies costs over $200");
}

#[test]
fn an_index_pays_once_it_is_read_often_enough() {
    let check = |reads: u32| {
        let patterns = format!(
            "send: {{put: Message, rate: 50/s}}, prune: {{delete: Message, rate: 50/s}}, p: {{query: Message, index: ByPhase, by: [user, phase], returns: [at], rate: {reads}/s}}"
        );
        mail(&Table::new("user at").gsi("ByPhase", "user phase", "KEYS_ONLY"), "4M", &patterns)
    };
    // The index costs $164 in writes. A user's 40 messages take 5 units, where the index takes 0.5.
    assert_eq!(check(100).headlines(), ["warning[unprofitable-index]"]);
    assert_eq!(check(110).headlines(), [""; 0]);
}

#[test]
fn a_filter_that_picks_one_entity_out_of_several() {
    let entity = |kind: &str| {
        format!(
            "{kind}: {{keys: {{sk: '{{id}}'}}, attributes: {{pk: id, id: id, kind: {{values: [{kind}]}}, body: {{size: 800}}}}}}"
        )
    };
    let usage = format!(
        "entities: {{{}, {}}}, patterns: {{p: {{query: [Invoice, Line], items: {{Invoice: 3, Line: 300}}, filter: {{kind: Invoice}}, rate: 50/s}}}}",
        entity("Invoice"),
        entity("Line")
    );
    assert_contains(
        &Project::of(&Table::new("pk sk"), &usage).check().words("wasteful-filter"),
        "drops 99%",
    );
}

#[test]
fn a_scan_covers_all_of_a_table_whose_collections_are_limited() {
    let usage = "entities: {Run: {count: 100M, attributes: {user: id, at: timestamp, day: date, route: {size: 4000}}}},
                 patterns: {all: {scan: Run, rate: 1/s}}";
    let units = |table: Table| {
        let cost = Project::of(&table, usage).run(&["cost", "--format", "json"]).json();
        cost["tables"][0]["read_units_per_second"].as_f64().unwrap()
    };
    // 100 million items of 4 KB, at half a unit each.
    let limited = units(Table::new("user at").lsi("ByDay", "user day", "KEYS_ONLY"));
    assert!((49e6..51e6).contains(&limited), "{limited}");
    assert_eq!(limited, units(Table::new("user at")));
}
