//! Mistakes in access-pattern files, and how a file finds its table.

use crate::support::{Project, Table, assert_contains, place};

const USER: &str =
    "User: {keys: {PK: 'U#{userId}'}, attributes: {userId: id, plan: {values: [free, paid]}}}";

#[test]
fn a_mistake_gets_plain_words_and_the_nearest_name() {
    let entity = |text: &str| format!("entities: {{User: {{{text}}}}}");
    let pattern = |text: &str| format!("entities: {{{USER}}}, patterns: {{p: {{{text}}}}}");
    for (usage, expected) in [
        ("entites: {}".to_owned(), "unknown field `entites` (did you mean `entities`?)"),
        ("complete: maybe".to_owned(), "`complete` must be true or false"),
        (entity("attributes: {PK: numbr}"), "`numbr` is not a type (did you mean `number`?)"),
        (entity("attributes: {PK: {type: Id}}"), "`Id` is not a type (did you mean `id`?)"),
        (entity("attributes: {PK: id, PK: id}"), "`PK` is given twice"),
        (entity("attributes: {PK: {values: {a: 80%, b: 30%}}}"), "add up to 110%"),
        (
            entity("attributes: {Pk: id}"),
            "User has no `PK`, which is part of the table's key (did you mean `PK` where it says `Pk`?)",
        ),
        (entity("keys: {Pk: A}"), "`Pk` is not a key attribute of the table (did you mean `PK`?)"),
        (entity("keys: {PK: {userId}}"), "put it in quotes: \"{userId}\""),
        (
            entity("keys: {PK: '{userid}'}, attributes: {userId: id}"),
            "no attribute `userid` (did you mean `userId`?)",
        ),
        (entity("keys: {PK: 'A#{'}"), "a brace has no partner"),
        (entity("count: 1,000"), "quote a figure that has one"),
        (pattern("get: Usr"), "Main has no entity `Usr` (did you mean `User`?)"),
        (pattern("get: User, rate: 100"), "`100` is not a rate"),
        (pattern("update: User, set: [plam]"), "did you mean `plan`?"),
        (
            pattern("update: User, set: {plan: Paid}"),
            "`Paid` is not one of the values of `plan` (did you mean `paid`?)",
        ),
        (pattern("rate: 1/s"), "this makes no request"),
        (pattern("get: User, put: User"), "one step makes one request"),
        (pattern("get: User, set: [plan]"), "`set` has no meaning for `get`"),
        (pattern("index: A, steps: [{get: User}]"), "`index` cannot stand beside `steps`"),
        (
            pattern("steps: [{get: User, name: find}, {put: User, from: fnd}]"),
            "did you mean `find`?",
        ),
        (pattern("put: User, moves: true"), "`moves` needs a delete and a put"),
    ] {
        let problems = Project::of(&Table::new("PK"), &usage).check().problems();
        assert_eq!(problems.lines().count(), 1, "{problems}");
        assert_contains(&problems, "app.dynalint.yaml:2: ");
        assert_contains(&problems, expected);
    }
}

#[test]
fn a_later_version_is_refused() {
    let project = Project::of(&Table::new("PK"), "").with("a.dynalint.json", r#"{"version": 2}"#);
    assert_contains(&project.check().problems(), "cannot read version 2");
}

fn mutable_key(table: &str, more: &str) -> String {
    format!(
        "tables: {{{table}: {{{more}entities: {{Item: {{attributes: {{id: {{mutable: true}}}}}}}}}}}}"
    )
}

#[test]
fn the_nearest_table_wins_and_a_tie_is_an_error() {
    let template = Table::new("id").template();
    let project = Project::new().with("a/t.json", &template).with("b/t.json", &template);
    let table_used = |name: &str, more| {
        project.write(name, mutable_key("Main", more));
        let report = project.check();
        std::fs::remove_file(project.path().join(name)).unwrap();
        report
            .findings()
            .first()
            .map_or_else(|| report.problems(), |finding| place(&finding["related"][0]))
    };
    assert_contains(&table_used("b/docs/x.dynalint.yml", ""), "b/t.json");
    assert_contains(&table_used("b/x.dynalint.yml", "source: ../a/t.json, "), "a/t.json");
    assert_contains(
        &table_used("x.dynalint.yml", ""),
        "could be Main in a/t.json or Main in b/t.json",
    );
    assert_contains(
        &table_used("x.dynalint.yml", "source: c, "),
        "no table named `Main` was found in its `source`",
    );
}

#[test]
fn a_source_is_read_even_if_it_is_ignored() {
    let project = Project::new()
        .with(".gitignore", "cdk.out")
        .with("cdk.out/t.json", Table::new("id").set("/TableName", "orders".into()).template())
        .with("x.dynalint.yaml", mutable_key("orders", "source: cdk.out, "));
    assert_eq!(project.check().headlines(), ["error[mutable-primary-key]"]);
}
