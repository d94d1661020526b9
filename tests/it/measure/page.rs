//! The design review page.

use super::*;
use crate::support::{Run, assert_contains, dynalint, repository};

fn page_of(fixture: &str) -> String {
    Run::of(
        dynalint(&repository().join("fixtures").join(fixture)).args(["cost", "--format", "html"]),
    )
    .stdout
}

#[test]
fn findings_come_first_and_then_keys_items_and_key_conditions() {
    let page = page_of("order-history/faulty");
    let places = [
        "fat-partition",
        "<h3>Keys",
        "<h3>Items by partition",
        "<h3>Patterns and calls",
        "<h3>Load and cost",
    ]
    .map(|it| page.find(it).unwrap());
    assert!(places.is_sorted(), "{places:?}");
    for part in [
        "<code>USER#{userId}</code>",
        "rowspan=\"2\"><code>USER#u1</code>",
        "<code>GSI1PK = ORDERS</code>",
    ] {
        assert_contains(&page, part);
    }
    assert!(!page.contains("<script"));
}

#[test]
fn code_alone_shows_which_function_uses_which_table() {
    let page = page_of("accounts/faulty");
    let functions = page.split("<h2 id=\"functions\">").nth(1).unwrap();
    assert_contains(functions, "data-label=\"writes\"><div><a href=\"#table-0\">");
    assert_contains(&page, "<code>email = {email}</code>");
}

#[test]
fn measured_figures_are_charted() {
    let items = (0..200).map(|n| order(n, 4, n * 3600)).collect();
    let project = Project::of(&table().lsi("Newest", "PK createdAt", "ALL"), "")
        .with_export(&[items])
        .measured(&["export"]);
    let page = project.run(&["cost", "--format", "html"]).stdout;
    for part in [
        "Items by size",
        "Largest partition keys of table, of 4",
        "<b>25%</b>",
        "Fastest-filling item collection",
    ] {
        assert_contains(&page, part);
    }
}
