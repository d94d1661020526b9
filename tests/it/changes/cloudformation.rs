use serde_json::{Value, json};

use super::{FINE, LET_GO, LOST, ORPHANED, REFUSED, UNDEPLOYABLE, assert_verdict, change, verdict};
use crate::support::{Project, Table, assert_contains};

fn base() -> Table {
    Table::new("id at").gsi("One", "a", "ALL")
}

/// A template with one table, whose resource has some more entries.
fn template(id: &str, table: &Table, entries: Value) -> String {
    let mut resource = table.resource();
    resource.as_object_mut().unwrap().extend(entries.as_object().cloned().unwrap_or_default());
    format!("{:#}", json!({ "Resources": { id: resource } }))
}

fn with_vector(table: Table) -> Table {
    table.set("/VectorIndexes", json!([{ "IndexName": "Similar" }]))
}

#[test]
fn each_kind_of_change() {
    let capacity = json!({ "ReadCapacityUnits": 5, "WriteCapacityUnits": 5 });
    let provisioned = base()
        .set("/BillingMode", json!("PROVISIONED"))
        .set("/ProvisionedThroughput", capacity.clone())
        .set("/GlobalSecondaryIndexes/0/ProvisionedThroughput", capacity);
    let settings = base()
        .set("/TableClass", json!("STANDARD_INFREQUENT_ACCESS"))
        .set("/TimeToLiveSpecification", json!({ "AttributeName": "t", "Enabled": true }));
    for (case, after, expected) in [
        ("name", base().set("/TableName", json!("named")), LOST),
        (
            "import source",
            base().set(
                "/ImportSourceSpecification",
                json!({ "S3BucketSource": { "S3Bucket": "b" } }),
            ),
            LOST,
        ),
        ("key", Table::new("id").gsi("One", "a", "ALL"), LOST),
        ("attribute type", Table::new("id at").gsi("One", "a:N", "ALL"), LOST),
        ("LSI", base().lsi("Local", "id b", "ALL"), LOST),
        ("one GSI and its definition added", base().gsi("Two", "b", "ALL"), FINE),
        ("one GSI removed", Table::new("id at"), FINE),
        ("one vector index", with_vector(base()), FINE),
        ("two GSIs", base().gsi("Two", "b", "ALL").gsi("Three", "b", "ALL"), UNDEPLOYABLE),
        ("a GSI and a vector index", with_vector(base().gsi("Two", "b", "ALL")), UNDEPLOYABLE),
        ("rename", Table::new("id at").gsi("Two", "a", "ALL"), UNDEPLOYABLE),
        ("GSI key", Table::new("id at").gsi("One", "a at", "ALL"), UNDEPLOYABLE),
        ("projection", Table::new("id at").gsi("One", "a", "KEYS_ONLY"), UNDEPLOYABLE),
        ("billing", provisioned.clone(), FINE),
        (
            "billing and a GSI",
            provisioned.gsi("Two", "b", "ALL").set(
                "/GlobalSecondaryIndexes/1/ProvisionedThroughput",
                json!({ "ReadCapacityUnits": 5, "WriteCapacityUnits": 5 }),
            ),
            FINE,
        ),
        (
            "class, TTL, stream and tags",
            settings
                .set("/StreamSpecification", json!({ "StreamViewType": "KEYS_ONLY" }))
                .set("/Tags", json!([])),
            FINE,
        ),
        (
            "unknown key",
            base().set("/KeySchema/0/AttributeName", json!({ "Fn::ImportValue": "x" })),
            FINE,
        ),
    ] {
        assert_verdict(&change("t.json", &base().template(), &after.template()), expected, case);
    }
}

#[test]
fn global_tables() {
    let global =
        |table: &Table| template("Main", table, json!({ "Type": "AWS::DynamoDB::GlobalTable" }));
    let local = base().lsi("Local", "id b", "ALL");
    assert_verdict(&change("t.json", &base().template(), &global(&base())), LOST, "type");
    assert_contains(
        &verdict(&change("t.json", &global(&base()), &global(&local))),
        "the LSI Local replaces table Main",
    );
    assert_contains(
        &verdict(&change("t.json", &local.template(), &base().template())),
        "either fails the deploy or replaces",
    );
}

#[test]
fn names_policies_and_protection_decide_the_outcome() {
    let (retain, retain_replaced, none) = (
        json!({ "DeletionPolicy": "Retain" }),
        json!({ "UpdateReplacePolicy": "Retain" }),
        Value::Null,
    );
    let named = |name: Value| move |table: Table| table.set("/TableName", name.clone());
    let (fixed, staged, plain) =
        (named(json!("fixed")), named(json!({ "Fn::Sub": "${AWS::StackName}-a" })), |table| table);
    let protected = |table: Table| table.set("/DeletionProtectionEnabled", json!(true));
    let cases = [
        ("fixed name", &fixed as &dyn Fn(Table) -> Table, &none, REFUSED, REFUSED),
        ("partly known name", &staged, &none, REFUSED, REFUSED),
        ("DeletionPolicy", &plain, &retain, LOST, ORPHANED),
        ("UpdateReplacePolicy", &plain, &retain_replaced, ORPHANED, LOST),
        ("protection", &protected, &none, ORPHANED, ORPHANED),
        ("nothing", &plain, &none, LOST, LOST),
    ];
    for (case, set_up, entries, on_new_key, on_new_id) in cases {
        let before = template("Main", &set_up(Table::new("id")), entries.clone());
        assert_verdict(
            &change(
                "t.json",
                &before,
                &template("Main", &set_up(Table::new("id at")), entries.clone()),
            ),
            on_new_key,
            case,
        );
        assert_verdict(
            &change(
                "t.json",
                &before,
                &template("Other", &set_up(Table::new("id")), entries.clone()),
            ),
            on_new_id,
            case,
        );
    }
    let before = staged(base()).template();
    assert_verdict(
        &change("t.json", &before, &before.replace("}-a", "}-b")),
        LOST,
        "the known part of a name",
    );
    assert_verdict(
        &change("t.json", &before, &before.replace("AWS::StackName", "Prefix")),
        FINE,
        "the unknown part of a name",
    );
}

#[test]
fn removing_a_table_is_a_note_only_if_it_is_retained() {
    let removed =
        |entries| change("t.json", &template("Main", &base(), entries), "{\"Resources\": {}}");
    assert_verdict(&removed(Value::Null), LOST, "deleted");
    assert_verdict(
        &removed(json!({ "DeletionPolicy": "RetainExceptOnCreate" })),
        LET_GO,
        "retained",
    );
}

#[test]
fn mending_a_table_that_could_never_be_deployed_replaces_nothing() {
    assert_verdict(
        &change(
            "t.json",
            &Table::new("id").lsi("Local", "id b", "ALL").template(),
            &base().template(),
        ),
        FINE,
        "invalid base",
    );
}

#[test]
fn the_deploys_that_help_lists_each_pass() {
    let (start, goal) =
        (base(), Table::new("id at").gsi("One", "a", "title").gsi("Two", "b", "ALL"));
    let help = change("t.json", &start.template(), &goal.template()).words("undeployable-change");
    assert_contains(
        &help,
        "(1) add Two, and wait until it is active; (2) add One-v2 with the new definition, leaving One as it was, and wait until it is active; (3) once nothing reads One, remove it",
    );
    let second = start.clone().gsi("Two", "b", "ALL");
    let last = Table::new("id at").gsi("Two", "b", "ALL").gsi("One-v2", "a", "title");
    let index_steps =
        [second.template(), second.gsi("One-v2", "a", "title").template(), last.template()];

    let both = |old: Value| {
        json!({ "Resources": { "Main": old, "Next": Table::new("other").resource() } }).to_string()
    };
    let mut retained = last.resource();
    retained["DeletionPolicy"] = json!("Retain");
    let table_steps = [
        both(last.resource()),
        both(retained),
        template("Next", &Table::new("other"), Value::Null),
    ];

    let project = Project::new().with("t.json", start.template()).committed();
    for step in index_steps.into_iter().chain(table_steps) {
        project.write("t.json", &step);
        assert_eq!(project.check_with(&["--base", "HEAD"]).status, 0, "{step}");
        project.commit();
    }
}

#[test]
fn one_update_adds_or_removes_one_replica() {
    let global = |regions: &[&str]| {
        let replicas = regions.iter().map(|it| json!({ "Region": it })).collect();
        Table::new("id").set("/Replicas", replicas).template().replace("::Table", "::GlobalTable")
    };
    for (after, expected) in
        [(&["a", "b", "c"][..], FINE), (&["a"], FINE), (&["a", "c"], UNDEPLOYABLE)]
    {
        assert_verdict(
            &change("t.json", &global(&["a", "b"]), &global(after)),
            expected,
            "replicas",
        );
    }
}
