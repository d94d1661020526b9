//! `dynalint measure`, and what the other commands make of a measured file.

mod bad_input;
mod cost;
mod engine;
mod findings;
mod items;
mod metrics;
mod page;
mod privacy;

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::support::{Project, Table};

const MEASURED: &str = "Main.measured.dynalint.yaml";
/// 2026-11-06T00:00:00Z, when each export here is taken.
const NOW: i64 = 1_793_923_200;
const DAY: i64 = 86_400;

/// Called `orders`, with the GSI `Feed` and a TTL.
fn table() -> Table {
    Table::new("PK SK")
        .gsi("Feed", "feed createdAt", "ALL")
        .set("/TableName", "orders".into())
        .set("/TimeToLiveSpecification", json!({ "AttributeName": "ttl", "Enabled": true }))
}

fn project() -> Project {
    Project::of(&table(), "")
}

/// Strings and numbers in DynamoDB's JSON.
fn typed(item: &Value) -> Value {
    let value = |it: &Value| {
        if it.is_string() { json!({ "S": it }) } else { json!({ "N": it.to_string() }) }
    };
    item.as_object().unwrap().iter().map(|(name, it)| (name.clone(), value(it))).collect()
}

fn time(second: i64) -> String {
    jiff::Timestamp::from_second(second).unwrap().to_string()
}

/// An order of one of `users`, created `ago` seconds before the export.
fn order(n: i64, users: i64, ago: i64) -> Value {
    let (user, order) = (format!("USER#u{}", n % users), format!("ORDER#{n:06}"));
    typed(&json!({ "PK": user, "SK": order, "feed": "ORDERS", "createdAt": time(NOW - ago) }))
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn lines(items: impl IntoIterator<Item = Value>) -> String {
    items.into_iter().map(|it| format!("{it}\n")).collect()
}

fn description(items: u64, bytes: u64, in_feed: u64) -> String {
    let mut table = table().0;
    table["TableStatus"] = "ACTIVE".into();
    (table["ItemCount"], table["TableSizeBytes"]) = (items.into(), bytes.into());
    let index = &mut table["GlobalSecondaryIndexes"][0];
    (index["ItemCount"], index["IndexSizeBytes"]) = (in_feed.into(), (in_feed * 50).into());
    json!({ "Table": table }).to_string()
}

/// A result of get-metric-data with a sum for each hour up to the export, newest first.
fn hourly(label: &str, sums: &[f64]) -> Value {
    let times: Vec<_> = (1..=sums.len() as i64).map(|it| time(NOW - it * 3600)).collect();
    let id = format!("m{}", label.bytes().map(u32::from).sum::<u32>());
    json!({ "Id": id, "Label": label, "Timestamps": times, "Values": sums, "StatusCode": "Complete" })
}

fn reply(results: &[Value]) -> String {
    json!({ "MetricDataResults": results, "Messages": [] }).to_string()
}

impl Project {
    /// Adds an export of `orders` in `export/`, with a data file for each of `parts`.
    fn with_export(self, parts: &[Vec<Value>]) -> Self {
        let mut files = Vec::new();
        for (nth, items) in parts.iter().enumerate() {
            let text = lines(items.iter().map(|it| json!({ "Item": it })));
            self.write(&format!("export/data/{nth}.json.gz"), gzip(&text));
            files.push(json!({ "itemCount": items.len(), "dataFileS3Key": format!("AWSDynamoDB/1-a/data/{nth}.json.gz") }));
        }
        let summary = json!({
            "tableArn": "arn:aws:dynamodb:eu-west-1:111122223333:table/orders",
            "exportTime": "2026-11-06T00:00:00.000Z",
            "itemCount": parts.concat().len(),
            "outputFormat": "DYNAMODB_JSON",
        });
        self.with("export/manifest-summary.json", summary.to_string())
            .with("export/manifest-files.json", lines(files))
    }

    /// The figures of the first table.
    #[track_caller]
    fn measure(&self, arguments: &[&str]) -> Value {
        let run = self.run(&[&["measure", "--format", "json"], arguments].concat());
        assert_eq!(run.status, 0, "{}", run.stderr);
        run.json()["tables"][0].take()
    }

    #[track_caller]
    fn measured(self, arguments: &[&str]) -> Self {
        self.measure(arguments);
        self
    }

    fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} lacks {old}:\n{}", self.read(name));
        self.write(name, self.read(name).replace(old, new));
    }
}

/// Each entity as `name: PK SK`, with its count.
fn entities(table: &Value) -> Vec<String> {
    let line = |it: &Value| {
        format!("{}: {} {} {}", it["name"], it["keys"]["PK"], it["keys"]["SK"], it["items"])
            .replace('"', "")
    };
    table["entities"].as_array().unwrap().iter().map(line).collect()
}
