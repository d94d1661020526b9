use crate::support::{Project, Table, assert_contains};

const RULE: &str = "excess-indexes";

fn with_indexes(global: usize, local: usize) -> Project {
    let table = (0..global).fold(Table::new("id sort"), |table, n| {
        table.gsi(&format!("gsi{n}"), &format!("g{n}"), "KEYS_ONLY")
    });
    Project::of(
        &(0..local).fold(table, |table, n| {
            table.lsi(&format!("lsi{n}"), &format!("id l{n}"), "KEYS_ONLY")
        }),
        "",
    )
}

#[test]
fn either_side_of_each_quota() {
    assert_eq!(with_indexes(20, 5).check().severity(RULE), Some("note"));
    assert_eq!(with_indexes(21, 0).check().proved(RULE), Some(("error", 21.0, 20.0)));
    assert_eq!(with_indexes(0, 8).check().proved(RULE), Some(("error", 8.0, 5.0)));
    assert_eq!(with_indexes(21, 6).check().headlines(), ["error[excess-indexes]"; 2]);
    assert_eq!(
        with_indexes(21, 0).with("dynalint.toml", "limits.gsi-quota = 21").check().severity(RULE),
        Some("note")
    );
}

#[test]
fn either_side_of_the_budget() {
    assert_eq!(with_indexes(3, 2).check().of(RULE), None);
    let six = with_indexes(3, 3).check();
    assert_eq!(six.proved(RULE), Some(("note", 6.0, 5.0)));
    assert_contains(&six.words(RULE), "costs 7 times");
    assert_contains(&six.words(RULE), "3 indexes share the partition key `id`");
    let budget =
        |global| with_indexes(global, 0).with("dynalint.toml", "limits.max-indexes = 7").check();
    assert_eq!([budget(7).severity(RULE), budget(8).severity(RULE)], [None, Some("warning")]);
}
