//! Advice that can be followed: it can be built, holds for the largest key and at the horizon, and
//! passes the hook.

use crate::support::{Project, Report, Table, assert_contains};

/// About 500 bytes each, and 50 to a customer.
fn tickets(table: &Table, customer: &str, patterns: &str) -> Project {
    let usage = format!(
        "complete: true, entities: {{Ticket: {{count: 5M, attributes: {{
           customer: {{type: id, distinct: 100k, {customer}}}, id: id, phone: {{distinct: 5M}}, dueAt: timestamp,
           team: {{distinct: 20}}, points: number, stage: {{values: {{open: 3%, closed: 97%}}}}, text: {{size: 300}}
         }}}}}}, patterns: {{{patterns}}}"
    );
    Project::of(table, &usage)
}

fn plain() -> Table {
    Table::new("customer id")
}

fn reading(read: &str) -> Report {
    tickets(&plain(), "", &format!("open: {{put: Ticket, rate: 5/s}}, p: {{{read}}}")).check()
}

#[test]
fn a_filter_gets_the_key_that_its_kind_of_test_allows() {
    let scan = |filter: &str| {
        reading(&format!("scan: Ticket, filter: {{{filter}}}, rate: 1/min")).words("frequent-scan")
    };
    assert_contains(&scan("stage: open"), "written only while `stage` is \"open\"");
    assert_contains(&scan("phone: {keeps: 0.00002%}"), "add a GSI keyed on `phone`,");
    assert_contains(&scan("dueAt: {keeps: 0.1%}"), "a GSI keyed on \"ALL\", sorted by `dueAt`");
    let query = |filter: &str| {
        reading(&format!("query: Ticket, items: 2000, filter: {{{filter}}}, rate: 10/s"))
    };
    let two = query("team: {keeps: 5%}, dueAt: {keeps: 10%}").words("wasteful-filter");
    assert_contains(&two, "keyed on \"{customer}#{team}\", sorted by `dueAt`");
    assert_contains(&two, "by: [customer, team], order_by: dueAt, items: 10`");
    let three = query("team: {keeps: 5%}, dueAt: {keeps: 10%}, points: {keeps: 30%}");
    assert_eq!(three.headlines(), ["note[wasteful-filter]"]);
    assert_contains(&three.words("wasteful-filter"), "search engine");
}

#[test]
fn an_index_sorted_by_time_is_sharded_if_one_key_cannot_take_the_writes() {
    let patterns = "open: {put: Ticket, rate: 5/s, peak: 3000/s}, due: {scan: Ticket, filter: {dueAt: {keeps: 0.01%}}, rate: 1/min}";
    assert_contains(
        &tickets(&plain(), "", patterns).check().words("frequent-scan"),
        "\"ALL#{shard}\" with 4 shards",
    );
}

#[test]
fn an_index_stays_if_growth_or_the_largest_key_needs_it() {
    let table = plain().gsi("ByDue", "customer dueAt", "KEYS_ONLY");
    let check = |customer: &str, more: &str| {
        let patterns = format!(
            "snooze: {{update: Ticket, set: [dueAt], rate: 50/s}}, next: {{query: Ticket, index: ByDue, order_by: dueAt, items: 5, returns: [id], rate: 5/s}}, {more}"
        );
        tickets(&table, customer, &patterns).check()
    };
    assert_contains(
        &check("", "").words("unprofitable-index"),
        "`query: Ticket, by: [customer], order_by: dueAt, sort_in_app: true, items: 50`",
    );
    // 20 a second for three years give each customer 19,000 tickets.
    assert_eq!(check("", "open: {put: Ticket, rate: 20/s}").of("unprofitable-index"), None);
    // One read of 100,000 tickets takes over 5,000 units, however seldom it is made.
    assert_eq!(check("largest: 2%, hottest: 0.001%", "").of("unprofitable-index"), None);
}

#[test]
fn a_pattern_can_sort_in_the_application() {
    let unsorted = reading("query: Ticket, order_by: dueAt, items: 50");
    assert_contains(&unsorted.words("unserved-pattern"), "sort_in_app: true");
    assert_eq!(reading("query: Ticket, order_by: dueAt, sort_in_app: true").headlines(), [""; 0]);
    assert_contains(&reading("query: Ticket, sort_in_app: true").problems(), "needs `order_by`");
}

#[test]
fn an_index_that_is_read_for_one_value_can_be_sparse() {
    let table = plain().gsi("ByStage", "customer stage", "ALL");
    let check = |by: &str| {
        let patterns = format!(
            "edit: {{update: Ticket, by: {{stage: closed}}, set: [text], rate: 100/s}}, p: {{query: Ticket, index: ByStage, by: {by}, rate: 900/s}}"
        );
        tickets(&table, "", &patterns).check()
    };
    let report = check("{customer: c, stage: open}");
    assert_eq!(report.proved("oversized-projection"), Some(("warning", 100.0, 0.0)));
    assert_contains(&report.words("oversized-projection"), "only while `stage` is \"open\"");
    assert_eq!(check("[customer, stage]").of("oversized-projection"), None);
}

#[test]
fn each_entity_of_an_overloaded_index_needs_only_what_its_own_reads_use() {
    let check = |reads: &str| {
        let usage = format!(
            "complete: true, entities: {{
               Shop: {{keys: {{pk: 'S#{{id}}', lookup: 'HOST#{{host}}'}}, attributes: {{id: id, host: id}}}},
               Page: {{keys: {{pk: 'P#{{id}}', lookup: 'SLUG#{{slug}}'}}, attributes: {{id: id, slug: id, html: {{size: 2500}}}}}}
             }}, patterns: {{publish: {{put: Page, rate: 10/s}}, shop: {{query: Shop, index: Lookup, rate: 50/s}}, {reads}}}"
        );
        Project::of(&Table::new("pk").gsi("Lookup", "lookup", "ALL"), &usage).check()
    };
    let report = check("page: {query: Page, index: Lookup, returns: [id], rate: 50/s}");
    assert_eq!(report.proved("oversized-projection"), Some(("warning", 30.0, 10.0)));
    assert_contains(&check("").words("oversized-projection"), "write `lookup` on no Page");
}

#[test]
fn replacing_an_index_passes_the_hook_at_each_step() {
    let old = plain().gsi("Old", "phone", "ALL");
    let both = old.clone().gsi("New", "phone", "KEYS_ONLY");
    let patterns = |index| format!("open: {{put: Ticket}}, p: {{query: Ticket, index: {index}}}");
    let project = tickets(&old, "", &patterns("Old")).committed();
    for (table, index) in [(&both, "Old"), (&both, "New")] {
        let step = tickets(table, "", &patterns(index));
        for file in ["template.json", "app.dynalint.yaml"] {
            project.write(file, step.read(file));
        }
        let report = project.check_with(&["--base", "HEAD", "--new-only"]);
        assert_eq!((report.severity("unused-index"), report.status), (Some("note"), 0));
        project.commit();
    }
    assert_eq!(project.check_with(&["--base", "HEAD"]).severity("unused-index"), Some("warning"));
}

#[test]
fn renaming_an_index_passes_the_hook() {
    let old = plain().gsi("Old", "phone", "ALL");
    let project = Project::of(&old, "").committed();
    project.write("template.json", old.gsi("New", "phone", "ALL").template());
    assert_eq!(
        project.check_with(&["--base", "HEAD", "--new-only"]).headlines(),
        ["note[redundant-index]"]
    );
    assert_eq!(project.check().headlines(), ["warning[redundant-index]"]);
}

#[test]
fn an_unread_lsi_fails_no_build() {
    let table = plain().lsi("ByDue", "customer dueAt", "KEYS_ONLY");
    assert_eq!(
        tickets(&table, "", "open: {put: Ticket}").check().headlines(),
        ["note[unused-index]"]
    );
}

#[test]
fn a_full_collection_does_not_hide_a_fetch() {
    let table = plain().lsi("ByDue", "customer dueAt", "KEYS_ONLY");
    let patterns = "open: {put: Ticket, rate: 2/s}, p: {query: Ticket, index: ByDue, items: 30, returns: [text], rate: 50/s}";
    let report = tickets(&table, "largest: 20%", patterns).check();
    assert_contains(&report.words("lsi-collection-limit"), "must also project `text`");
    assert_eq!(report.severity("lsi-fetch"), Some("warning"));
}

#[test]
fn a_move_is_blamed_on_the_field_that_can_change() {
    let usage = "entities: {Card: {keys: {sk: '{lane}#{id}'}, attributes: {board: id, lane: string, id: id}}},
        patterns: {drag: {moves: true, steps: [{delete: Card}, {put: Card}]}}";
    let report = Project::of(&Table::new("board sk"), usage).check();
    assert_contains(&report.words("mutable-primary-key"), "to change `lane`,");
}

#[test]
fn a_tables_attributes_are_shared_by_the_entities_that_name_them() {
    let check = |own: &str| {
        let usage = format!(
            "attributes: {{tenant: {{type: id, hottest: 50%}}}}, entities: {{
               A: {{keys: {{pk: 'T#{{tenant}}'}}, attributes: {{id: id}}}},
               B: {{keys: {{pk: 'T#{{tenant}}'}}, attributes: {{id: id, tenant: {own}}}}}
             }}, patterns: {{a: {{put: A, rate: 1200/s}}, b: {{put: B, rate: 1000/s}}}}"
        );
        Project::of(&Table::new("pk id"), &usage).check().proved("fat-partition").unwrap().1
    };
    assert_eq!(check("null"), 1100.0);
    assert_eq!(check("{hottest: 10%}"), 700.0);
}

#[test]
fn cost_tells_the_largest_collection_from_the_one_that_fills_first() {
    // Each item and its keys-only entry take well under 1 KB, so a million are under 1 GB.
    let usage = "entities: {
        Old: {count: 1M, keys: {pk: OLD}, attributes: {id: id, at: timestamp}},
        New: {count: 1, keys: {pk: NEW}, attributes: {id: id, at: timestamp}}
      }, patterns: {add: {put: New, rate: 10/s}}";
    let project = Project::of(&Table::new("pk id").lsi("ByAt", "pk at", "KEYS_ONLY"), usage);
    let collection =
        &project.run(&["cost", "--format", "json"]).json()["tables"][0]["largest_collection"];
    // pk 2 + 3, id 2 + 36 and at 2 + 24, twice, each with 100 bytes of overhead.
    assert_eq!(collection["bytes_today"], 338e6);
    assert!(collection["full_in_days"].is_u64());
    assert_contains(&project.run(&["cost"]).stdout, "Another grows faster");
}
