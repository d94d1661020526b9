use serde_json::{Value, json};

use crate::support::{Project, Table, assert_contains};

const RULE: &str = "invalid-table";
const GSI: &str = "/GlobalSecondaryIndexes/0";

fn indexed() -> Table {
    Table::new("id sort").gsi("One", "a", "ALL")
}

fn including(counts: &[usize]) -> Table {
    let names = |count| (0..count).map(|n| format!("n{n}")).collect::<Vec<_>>().join(" ");
    counts.iter().enumerate().fold(Table::new("id"), |table, (n, count)| {
        table.gsi(&format!("gsi{n}"), "a", &names(*count))
    })
}

/// A GSI with a key of some HASH and RANGE attributes.
fn wide_key(hashes: usize, ranges: usize) -> Table {
    let role = |n| if n < hashes { "HASH" } else { "RANGE" };
    let key: Value = (0..hashes + ranges)
        .map(|n| json!({ "AttributeName": format!("k{n}"), "KeyType": role(n) }))
        .collect();
    (0..hashes + ranges)
        .fold(Table::new("a").gsi("One", "a", "ALL"), |table, n| {
            table.define(&format!("k{n}"), "S")
        })
        .set(&format!("{GSI}/KeySchema"), key)
}

#[test]
fn each_fault_is_one_finding() {
    let capacity = json!({ "ReadCapacityUnits": 1, "WriteCapacityUnits": 1 });
    let provisioned = |table: Table| {
        table.set("/BillingMode", Value::Null).set("/ProvisionedThroughput", capacity.clone())
    };
    for (table, expected) in [
        (indexed().set("/TableName", json!("ab")), "\"ab\" is not a valid name"),
        (indexed().gsi("two words", "a", "ALL"), "is not a valid name"),
        (indexed().lsi("One", "id a", "ALL"), "two indexes are named One"),
        (indexed().define("b", "S"), "no key uses it"),
        (indexed().define("a", "N"), "defined twice"),
        (Table::new("id:BOOL"), "has type \"BOOL\""),
        (indexed().set("/KeySchema/0/AttributeName", json!("Id")), "did you mean `id`"),
        (indexed().set("/KeySchema/1/KeyType", json!("SORT")), "the key type \"SORT\""),
        (indexed().set("/KeySchema/1/KeyType", json!("HASH")), "too many attributes"),
        (indexed().set("/KeySchema/0/KeyType", json!("RANGE")), "has no partition key"),
        (
            indexed()
                .set("/KeySchema/0/KeyType", json!("RANGE"))
                .set("/KeySchema/1/KeyType", json!("HASH")),
            "lists its sort key first",
        ),
        (Table::new("id id"), "uses `id` twice"),
        (wide_key(5, 0), "at most four"),
        (wide_key(1, 5), "at most four"),
        (Table::new("id").lsi("Local", "other a", "ALL"), "needs a table with a sort key"),
        (
            indexed().lsi("Local", "a sort", "ALL"),
            "its partition key is `a` and the table's is `id`",
        ),
        (indexed().lsi("Local", "id", "ALL"), "has no sort key"),
        (indexed().set(&format!("{GSI}/Projection"), Value::Null), "no valid projection type"),
        (
            indexed().set(&format!("{GSI}/Projection/ProjectionType"), json!("INCLUDE")),
            "lists no attributes",
        ),
        (
            indexed().set(&format!("{GSI}/Projection/NonKeyAttributes"), json!(["x"])),
            "also lists attributes",
        ),
        (including(&[21]), "lists 21 attributes"),
        (including(&[20, 20, 20, 20, 20, 1]), "list 101 attributes"),
        (indexed().set("/BillingMode", json!("ON_DEMAND")), "not a billing mode"),
        (
            indexed().set("/BillingMode", Value::Null),
            "provisioned by default, but the table has no",
        ),
        (provisioned(indexed()), "index One has no read and write capacity"),
        (indexed().set("/ProvisionedThroughput", capacity.clone()), "billed on demand"),
        (
            provisioned(Table::new("id"))
                .set("/OnDemandThroughput", json!({ "MaxReadRequestUnits": 5 })),
            "has an on-demand maximum",
        ),
    ] {
        let report = Project::of(&table, "").check();
        assert_eq!(report.proved(RULE), Some(("error", 1.0, 0.0)), "{expected}");
        assert_contains(&report.words(RULE), expected);
    }
}

#[test]
fn what_is_just_within_the_limits_passes() {
    let zero = json!({ "ReadCapacityUnits": 0, "WriteCapacityUnits": 0 });
    for table in [
        including(&[20; 5]),
        wide_key(4, 4),
        indexed().set("/TableName", json!("a.b")),
        indexed().set("/ProvisionedThroughput", zero),
    ] {
        assert_eq!(Project::of(&table, "").check().of(RULE), None, "{table:?}");
    }
}

#[test]
fn no_unknown_value_causes_a_finding() {
    fn pointers(value: &Value, at: &str, all: &mut Vec<String>) {
        let members = value.as_object().into_iter().flatten().map(|(name, it)| (name.clone(), it));
        for (name, child) in members.chain(
            value.as_array().into_iter().flatten().enumerate().map(|(n, it)| (n.to_string(), it)),
        ) {
            all.push(format!("{at}/{name}"));
            pointers(child, &format!("{at}/{name}"), all);
        }
    }
    let capacity = json!({ "ReadCapacityUnits": 1, "WriteCapacityUnits": 1 });
    let on_demand = Table::new("id sort")
        .gsi("One", "a b", "c")
        .lsi("Two", "id d", "ALL")
        .set("/TableName", json!("name"));
    let provisioned = on_demand
        .clone()
        .set("/BillingMode", json!("PROVISIONED"))
        .set("/ProvisionedThroughput", capacity.clone())
        .set(&format!("{GSI}/ProvisionedThroughput"), capacity);
    let mut resources = serde_json::Map::new();
    for table in [on_demand, provisioned] {
        let mut all = vec![String::new()];
        pointers(&table.0, "", &mut all);
        for (pointer, unknown) in all.iter().flat_map(|it| {
            [(it, json!({ "Fn::ImportValue": "x" })), (it, json!("{{ placeholder }}"))]
        }) {
            let mut table = table.clone();
            *table.0.pointer_mut(pointer).unwrap() = unknown;
            resources.insert(format!("{} {pointer}", resources.len()), table.resource());
        }
    }
    let report =
        Project::new().with("t.json", json!({ "Resources": resources }).to_string()).check();
    assert_eq!(report.json["summary"]["tables"], resources.len());
    assert_eq!(
        report.findings().iter().map(|it| it["message"].to_string()).collect::<Vec<_>>(),
        [""; 0]
    );
}
