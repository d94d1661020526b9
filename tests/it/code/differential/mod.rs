//! Holds the interpreter against Node and Python. Generated programs are run on every input, with
//! clients that only record. `PROGRAMS` sets how many there are in each language, and `SEED` which.

mod generate;

use std::collections::{BTreeMap, BTreeSet};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::{Project, Run, Table, text};

const BATCH: usize = 250;

const NODE: &str = "
const sent = new Set();
const record = (request) => sent.add(JSON.stringify([file, request]));
const packages = {
  'aws-sdk': { DynamoDB: { DocumentClient: function () { return { scan: record, update: record }; } } },
  outside: { never: () => false, same: (it) => it, clear: (it) => { delete it[':f']; } },
};
const fs = require('fs');
for (var file of fs.readdirSync('.').filter((it) => it.endsWith('.js'))) {
  const program = {};
  new Function('require', 'exports', fs.readFileSync(file, 'utf8'))((name) => packages[name], program);
  for (const event of JSON.parse(process.argv[1])) {
    try { program.handler(event); } catch (error) { if (error.constructor !== Error) throw error; }
  }
}
fs.writeFileSync('sent.txt', [...sent].join('\\n'));
";

const PYTHON: &str = "
import contextlib, glob, json, sys
from types import SimpleNamespace as Of
sent = set()
record = lambda **request: sent.add(json.dumps([file, request]))
sys.modules['boto3'] = Of(resource=lambda _: Of(Table=lambda _: Of(scan=record, update_item=record)))
sys.modules['outside'] = Of(never=lambda _: False, same=lambda it: it, clear=lambda it: it.pop(':f', None))
for file in glob.glob('*.py'):
    program = {}
    exec(open(file).read(), program)
    for event in json.loads(sys.argv[1]):
        with contextlib.suppress(ValueError):
            program['handler'](event)
open('sent.txt', 'w').write('\\n'.join(sent))
";

/// One input for each way in which the programs' tests can turn out.
fn events() -> String {
    let mut events = Vec::new();
    for a in [None, Some(json!(null)), Some(json!("")), Some(json!("a"))] {
        for (b, kind) in
            [false, true].into_iter().flat_map(|b| ["x", "y", "z"].map(|kind| (b, kind)))
        {
            for items in ["", "f", "g", "h", "p", "p q", "f g", "g f", "p p", "f g h"] {
                let mut event = json!({ "b": b, "kind": kind, "items": items.split_whitespace().collect::<Vec<_>>() });
                a.iter().for_each(|a| event["a"] = a.clone());
                events.push(event);
            }
        }
    }
    Value::from(events).to_string()
}

/// DynamoDB wants at least one clause, each attribute once, and just the placeholders that are used.
fn is_refused(update: &Value) -> bool {
    let Some(clauses) = update["UpdateExpression"].as_str().and_then(|it| it.strip_prefix("SET "))
    else {
        return false;
    };
    let used: Vec<_> =
        clauses.split(", ").map(|it| it.split_once(" = ").map_or("", |it| it.1)).collect();
    let defined = update["ExpressionAttributeValues"].as_object().unwrap();
    used.len() != defined.len() || defined.keys().any(|it| !used.contains(&it.as_str()))
}

#[derive(Debug, Default)]
struct Tally {
    programs: usize,
    /// Those with no gap.
    predicted: usize,
    refused: usize,
    reported: usize,
    disagreements: Vec<String>,
}

impl Tally {
    fn compare(
        &mut self,
        extension: &str,
        programs: impl Iterator<Item = String>,
        command: [&str; 3],
    ) {
        let project = Project::new()
            .with("template.json", Table::new("id").set("/TableName", "orders".into()).template());
        let mut sent = BTreeMap::<_, Vec<Value>>::new();
        for (at, program) in programs.enumerate() {
            project.write(&format!("p{at}.{extension}"), program);
            sent.insert(format!("p{at}.{extension}"), Vec::new());
        }
        let run = Run::of(project.command(command[0]).args(&command[1..]).arg(events()));
        assert_eq!(run.status, 0, "{}", run.stderr);
        for line in project.read("sent.txt").lines() {
            let (file, request): (String, Value) = serde_json::from_str(line).unwrap();
            sent.get_mut(&file).unwrap().push(request);
        }
        let (listing, report) =
            (project.run(&["patterns", "--format", "json"]).json(), project.check());
        assert_ne!(report.status, 2);
        for (file, requests) in &sent {
            let is_own = |it: &&Value| it["location"]["file"] == **file;
            let rows: Vec<_> =
                listing["requests"].as_array().unwrap().iter().filter(is_own).collect();
            let is_listed = |request: &Value| {
                let (index, operation) = (
                    &request["IndexName"],
                    if request["IndexName"].is_null() { "UpdateItem" } else { "Scan" },
                );
                rows.iter().any(|it| {
                    (it["operation"] == operation || it["operation"].is_null())
                        && (it["index"] == *index || it["unresolved"].is_string())
                })
            };
            let mut faults: BTreeSet<_> = requests
                .iter()
                .filter(|it| !is_listed(it))
                .map(|it| format!("not predicted: {it}"))
                .collect();
            let has_refusal = requests.iter().any(is_refused);
            for finding in
                report.findings().iter().filter(is_own).filter(|it| it["rule"] == "invalid-request")
            {
                // A call that no input comes to is still judged as it is written.
                let is_sent = requests.is_empty()
                    || if finding["index"].is_null() {
                        has_refusal
                    } else {
                        requests.iter().any(|it| it["IndexName"] == finding["index"])
                    };
                faults.extend(
                    (!is_sent).then(|| format!("never sent: {}", text(&finding["message"]))),
                );
            }
            self.programs += 1;
            self.predicted += usize::from(rows.iter().all(|it| it["unresolved"].is_null()));
            self.refused += usize::from(has_refusal);
            self.reported += usize::from(
                has_refusal
                    && report
                        .findings()
                        .iter()
                        .filter(is_own)
                        .any(|it| it["rule"] == "invalid-request" && it["index"].is_null()),
            );
            self.disagreements
                .extend(faults.first().map(|it| format!("{it}\n{}", project.read(file))));
        }
    }
}

#[test]
#[ignore = "needs node and python3"]
fn requests_are_predicted_and_errors_are_sent() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(setting("SEED", 1) as u64),
        ..Config::default()
    });
    let programs: Vec<_> = (0..setting("PROGRAMS", BATCH))
        .map(|_| generate::program().new_tree(&mut runner).unwrap().current())
        .collect();
    let mut tally = Tally::default();
    for batch in programs.chunks(BATCH) {
        tally.compare("js", batch.iter().map(|it| it.javascript.clone()), ["node", "--eval", NODE]);
        tally.compare("py", batch.iter().map(|it| it.python.clone()), ["python3", "-c", PYTHON]);
    }
    let mut disagreements = std::mem::take(&mut tally.disagreements);
    disagreements.sort_by_key(String::len);
    eprintln!("{tally:?}, {} disagree", disagreements.len());
    assert!(
        disagreements.is_empty(),
        "{}",
        disagreements[..disagreements.len().min(12)].join("\n")
    );
    // An interpreter that knew nothing would agree too.
    assert!(
        tally.predicted * 2 > tally.programs && tally.reported * 10 > tally.refused,
        "{tally:?}"
    );
}
