use crate::support::{Project, Report, Table, assert_contains};

const RULE: &str = "fat-partition";

/// Small items in a GSI that is keyed on `feed` and sorted by `at`.
fn feed(keys: &str, attributes: &str, patterns: &str) -> Report {
    let table = Table::new("id").gsi("Feed", "feed at", "ALL");
    let usage = format!(
        "entities: {{Event: {{keys: {{{keys}}}, attributes: {{id: id, {attributes}}}}}}}, patterns: {{{patterns}}}"
    );
    Project::of(&table, &usage).check()
}

fn constant_feed(at: &str, peak: u32) -> Report {
    feed("feed: ALL", &format!("at: {at}"), &format!("record: {{put: Event, peak: {peak}/s}}"))
}

#[test]
fn writes_on_either_side_of_the_limit_and_of_half_of_it() {
    let quiet = constant_feed("timestamp", 500);
    assert_eq!(quiet.proved(RULE), None);
    assert_eq!(quiet.json["summary"]["refuted"], 1, "the key of the index was replayed");
    assert_eq!(constant_feed("timestamp", 501).proved(RULE), Some(("note", 501.0, 250.5)));
    assert_eq!(constant_feed("timestamp", 1000).proved(RULE), Some(("note", 1000.0, 500.0)));
    assert_eq!(constant_feed("timestamp", 1002).proved(RULE), Some(("error", 1002.0, 334.0)));
}

#[test]
fn one_byte_more_makes_a_second_unit() {
    // id 2 + 36, feed 4 + 3, at 2 + 24 and the name `body` come to 75 bytes.
    let sized = |size| {
        feed(
            "feed: ALL",
            &format!("at: timestamp, body: {{size: {size}}}"),
            "record: {put: Event, peak: 600/s}",
        )
    };
    // A shard's suffix then takes the entry over 1 KB too, so two shards are not enough.
    assert_eq!(sized(1024 - 75).proved(RULE), Some(("note", 600.0, 400.0)));
    assert_eq!(sized(1025 - 75).proved(RULE), Some(("error", 1200.0, 400.0)));
}

#[test]
fn only_a_sort_key_that_rises_keeps_the_partition_from_splitting() {
    for (at, severity) in [
        ("timestamp", "error"),
        ("{type: id, rising: true}", "error"),
        ("id", "warning"),
        ("number", "warning"),
    ] {
        assert_eq!(constant_feed(at, 1500).severity(RULE), Some(severity), "{at}");
    }
    let composite = |template: &str| {
        feed(
            &format!("feed: ALL, at: '{template}'"),
            "time: timestamp, kind: {values: [a, b]}",
            "record: {put: Event, peak: 1500/s}",
        )
    };
    assert_eq!(composite("T#{time}#{id}").severity(RULE), Some("error"));
    assert_eq!(composite("{id}#{time}").severity(RULE), Some("warning"));
    assert_eq!(
        composite("{kind}#{time}").severity(RULE),
        Some("warning"),
        "a cut between the kinds leaves 750 each"
    );
}

#[test]
fn reads_on_either_side_of_the_limit() {
    let reads = |more: &str| {
        let usage = format!(
            "entities: {{Config: {{keys: {{id: CONFIG}}}}}}, patterns: {{load: {{get: Config, {more}}}}}"
        );
        Project::of(&Table::new("id"), &usage).check()
    };
    assert_eq!(reads("rate: 3000/s").proved(RULE), None);
    assert_eq!(reads("rate: 6000/s").proved(RULE), Some(("note", 3000.0, 1500.0)));
    assert_eq!(
        reads("rate: 3003/s, consistent: true").proved(RULE),
        Some(("error", 3003.0, 1001.0))
    );
    assert_contains(&reads("rate: 9000/s").words(RULE), "cache");
}

#[test]
fn shares_multiply_but_ids_nest() {
    let units = |template: &str| {
        let attributes = "at: id, org: {type: id, hottest: 50%}, user: {type: id, hottest: 20%}, kind: {distinct: 4}, day: date";
        feed(&format!("feed: '{template}'"), attributes, "record: {put: Event, peak: 20000/s}")
            .proved(RULE)
            .map(|it| it.1)
    };
    assert_eq!(units("{org}#{kind}"), Some(2500.0));
    assert_eq!(units("{org}#{user}"), Some(4000.0));
    assert_eq!(units("{day}#{kind}"), Some(5000.0));
    assert_eq!(units("{org}#{id}"), None);
}

#[test]
fn a_value_that_a_pattern_sets_takes_all_of_its_traffic() {
    let attributes = "at: id, feed: {values: {done: 90%, new: 6%, busy: 4%}}";
    let report = feed("", attributes, "record: {put: Event, set: {feed: new}, peak: 1200/s}");
    assert_eq!(report.proved(RULE), Some(("warning", 1200.0, 400.0)));
    assert_contains(&report.words(RULE), "`feed` \"new\"");
}

#[test]
fn entering_and_leaving_a_sparse_index_both_cost() {
    let patterns = "open: {put: Event, set: {state: open}, peak: 400/s}, close: {update: Event, set: {state: done}, peak: 400/s}";
    let report = feed(
        "feed: {template: OPEN, when: {state: open}}",
        "at: timestamp, state: {values: {open: 1%, done: 99%}}",
        patterns,
    );
    assert_eq!(report.proved(RULE), Some(("note", 800.0, 400.0)));
}

#[test]
fn a_pattern_can_give_its_own_share() {
    let table = Table::new("tenant id");
    let units = |hottest: &str| {
        let usage = format!(
            "entities: {{Row: {{attributes: {{tenant: {{distinct: 100, hottest: 50%}}, id: id}}}}}}, patterns: {{add: {{put: Row, peak: 4000/s, {hottest}}}}}"
        );
        Project::of(&table, &usage).check().proved(RULE).map(|it| (it.1, it.2))
    };
    assert_eq!(
        [units(""), units("hottest: 25%"), units("hottest: even")],
        [Some((2000.0, 500.0)), Some((1000.0, 500.0)), None]
    );
}

#[test]
fn entities_with_one_template_share_their_heat_and_transactions_double_it() {
    let entity = |name| {
        format!(
            "{name}: {{keys: {{PK: 'T#{{t}}', SK: '{name}#{{id}}'}}, attributes: {{t: {{distinct: 2}}, id: id}}}}"
        )
    };
    let usage = format!(
        "entities: {{{}, {}}}, patterns: {{both: {{peak: 600/s, transaction: true, steps: [{{put: A}}, {{put: B}}]}}}}",
        entity("A"),
        entity("B")
    );
    assert_eq!(
        Project::of(&Table::new("PK SK"), &usage).check().proved(RULE),
        Some(("warning", 1200.0, 400.0))
    );
}

#[test]
fn a_sparse_lsi_adds_only_for_the_items_in_it() {
    let table = Table::new("tenant id").lsi("Flagged", "tenant flag", "KEYS_ONLY");
    let usage = "entities: {Row: {attributes: {tenant: {distinct: 1}, id: id, flag: {present: 25%}}}}, patterns: {add: {put: Row, peak: 1000/s}}";
    assert_eq!(
        Project::of(&table, usage).check().proved(RULE).map(|it| (it.0, it.1)),
        Some(("error", 1250.0))
    );
}

#[test]
fn a_load_beyond_any_shards_is_still_reported() {
    assert_contains(
        &constant_feed("timestamp", 5_000_000).words(RULE),
        "at most 1 in 10,000 reaches",
    );
}

#[test]
fn without_figures_it_is_a_note_with_the_break_even() {
    let guess = |projection| {
        Project::of(&Table::new("id").gsi("ByStatus", "status", projection), "").check()
    };
    assert_contains(&guess("ALL").words(RULE), "above 250 writes a second of 4 KB items");
    assert_contains(&guess("KEYS_ONLY").words(RULE), "above 1,000 writes a second");
    let constant = feed("feed: ALL", "at: timestamp", "record: {put: Event}");
    assert_eq!(
        (constant.severity(RULE), &constant.of(RULE).unwrap()["basis"]),
        (Some("note"), &"assumed".into())
    );
    assert_eq!(Project::of(&Table::new("type"), "").check().of(RULE), None);
}

#[test]
fn an_update_that_moves_an_entry_within_the_key_pays_twice() {
    // The old entry is deleted and the new one is put, for a unit each.
    let report = feed("feed: ALL", "at: number", "bump: {update: Event, set: [at], peak: 600/s}");
    assert_eq!(
        report.proved(RULE).map(|(severity, before, _)| (severity, before)),
        Some(("warning", 1200.0))
    );
}
