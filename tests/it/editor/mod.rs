//! The language server, over its protocol.

mod client;
mod series;

use std::io::Write;

use serde_json::{Value, json};

use self::client::Client;
use crate::support::{Project, Table, assert_contains, invalid_template, terraform_table, text};

const PATTERNS: &str = "tables:
  Main:
    entities:
      Event:
        count: 1M
        keys: {feed: 'ALL'}
        attributes: {id: id, at: timestamp}
    patterns:
      record: {put: Event, rate: 100/s}
      recent: {query: Event, index: Feed, returns: [at], rate: 10/s}
";

const UNUSED: &str = "Resources:
  Main:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      AttributeDefinitions: &shared
        - {AttributeName: id, AttributeType: S}
        - {Note: é𝄞, AttributeName: email, AttributeType: S}
";

fn feed_project() -> Project {
    Project::of(&Table::new("id").gsi("Feed", "feed at", "ALL"), "")
        .with("app.dynalint.yaml", PATTERNS)
}

fn start(project: &Project) -> Client {
    Client::start(project.path(), &json!({}))
}

/// The position just before the first `needle` in an ASCII text.
fn position(text: &str, needle: &str) -> Value {
    let before = &text[..text.find(needle).unwrap()];
    json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().len() })
}

impl Client {
    fn ask(&mut self, method: &str, name: &str, position: &Value) -> Value {
        let document = json!({ "uri": self.uri(name) });
        let range = json!({ "start": position, "end": position });
        self.request(&format!("textDocument/{method}"), json!({ "textDocument": document, "position": position, "range": range, "context": { "diagnostics": [] } }))
    }

    fn wait_for_codes(&mut self, name: &str, codes: &[&str]) -> Vec<Value> {
        self.wait_for(name, |found| {
            found
                .iter()
                .map(|it| it["code"].as_str().unwrap_or("problem"))
                .eq(codes.iter().copied())
        })
    }
}

#[test]
fn editing_access_patterns_updates_the_templates_diagnostics() {
    let project = feed_project();
    let mut client = start(&project);
    client.open("app.dynalint.yaml", PATTERNS);
    let at = position(PATTERNS, "100/s");
    client
        .change("app.dynalint.yaml", &json!({ "range": { "start": at, "end": at }, "text": "2" }));
    let found = client.wait_for_codes("template.json", &["fat-partition"]);
    assert_contains(text(&found[0]["message"]), "2,100 write units");
    assert_eq!(
        found[0]["relatedInformation"][0]["location"]["uri"],
        client.uri("app.dynalint.yaml")
    );

    client.change("app.dynalint.yaml", &json!({ "text": "tables: {Main: [" }));
    client.wait_for_codes("app.dynalint.yaml", &["problem"]);
    client.notify(
        "textDocument/didClose",
        json!({ "textDocument": { "uri": client.uri("app.dynalint.yaml") } }),
    );
    client.wait_for_codes("app.dynalint.yaml", &[]);
    client.wait_for_codes("template.json", &[]);
}

#[test]
fn columns_are_in_the_negotiated_encoding() {
    let project = Project::new().with("t.yaml", UNUSED);
    // The line has 34 ASCII characters, é and 𝄞 before the name.
    for (offered, chosen, column) in [
        (json!(null), "utf-16", 37),
        (json!(["utf-8"]), "utf-8", 40),
        (json!(["other", "utf-32"]), "utf-32", 36),
    ] {
        let mut client =
            Client::start(project.path(), &json!({ "general": { "positionEncodings": offered } }));
        assert_eq!(client.capabilities["positionEncoding"], chosen);
        let range = client.wait_for_codes("t.yaml", &["invalid-table"])[0]["range"].clone();
        assert_eq!(
            range,
            json!({ "start": { "line": 8, "character": column }, "end": { "line": 8, "character": column + 5 } })
        );
        client.open("t.yaml", UNUSED);
        client.change("t.yaml", &json!({ "range": range, "text": "phone" }));
        client.wait_for("t.yaml", |found| text(&found[0]["message"]).contains("`phone` is"));
    }
}

#[test]
fn it_follows_the_disk_whether_or_not_the_client_watches() {
    for watches in [true, false] {
        let project = Project::new().with("first.json", invalid_template());
        let mut client = Client::start(
            project.path(),
            &json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": watches } } }),
        );
        client.wait_for_codes("first.json", &["invalid-table"]);
        for (name, content, expected) in [
            ("new/t.json", invalid_template(), &["invalid-table"][..]),
            ("dynalint.toml", "exclude = ['new']".to_owned(), &[]),
        ] {
            project.write(name, content);
            if watches {
                client.notify(
                    "workspace/didChangeWatchedFiles",
                    json!({ "changes": [{ "uri": client.uri(name), "type": 1 }] }),
                );
            }
            client.wait_for_codes("new/t.json", expected);
        }
    }
}

#[test]
fn settings_and_unsaved_files_count() {
    let project = Project::new().with("prod.tfvars", "name = \"x\"");
    let mut client = start(&project);
    client.open("main.tf", &(terraform_table("main", "name = var.name") + "variable \"name\" {}"));
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "dynalint": { "varFiles": ["prod.tfvars"] } } }),
    );
    client.wait_for_codes("prod.tfvars", &["invalid-table"]);
}

#[test]
fn hover_shows_load_cost_and_proof() {
    let project = feed_project().with("app.dynalint.yaml", PATTERNS.replace("100/s", "2000/s"));
    let hover = start(&project).ask(
        "hover",
        "template.json",
        &position(&project.read("template.json"), "Feed"),
    );
    // 2,000 write units at $1.6425, 5 read units at $0.3285, and 171 MB at $0.25 a GB.
    for expected in [
        "proof: replaying record at 2,000/s",
        "writes: 2,000 units/s",
        "reads: 5 units/s",
        "$3,287 a month",
        "200% of its write limit",
    ] {
        assert_contains(text(&hover["contents"]["value"]), expected);
    }
}

#[test]
fn hover_follows_edits_and_has_the_format_that_the_client_prefers() {
    let (project, formats) = (feed_project(), ["markdown", "plaintext"]);
    let capabilities = json!({ "textDocument": { "hover": { "contentFormat": formats } } });
    let mut client = Client::start(project.path(), &capabilities);
    let template = project.read("template.json");
    client.open("template.json", &template);
    for lines in 0..5 {
        let longer = "\n".repeat(lines) + &template;
        client.change("template.json", &json!({ "text": longer }));
        let hover = client.ask("hover", "template.json", &position(&longer, "Feed"));
        assert_eq!(hover["contents"]["kind"], "markdown");
        assert_contains(text(&hover["contents"]["value"]), "index Feed**");
    }
}

#[test]
fn actions_are_offered_only_for_the_kinds_that_are_asked_for() {
    let project = Project::new().with("template.yaml", UNUSED);
    let (mut client, place) = (start(&project), position(UNUSED, "- {Note"));
    for (kind, has_any) in [("quickfix", true), ("source.organizeImports", false)] {
        let request = json!({
            "textDocument": { "uri": client.uri("template.yaml") },
            "range": { "start": place, "end": place },
            "context": { "diagnostics": [], "only": [kind] },
        });
        let actions = client.request("textDocument/codeAction", request);
        assert_eq!(!actions.as_array().unwrap().is_empty(), has_any, "{kind}");
    }
}

#[test]
fn hover_shows_a_calls_key_condition_and_an_entitys_keys() {
    let code = "const db = new (require('aws-sdk').DynamoDB.DocumentClient)();
exports.since = (day) => db.query({ TableName: 'events', IndexName: 'Feed',
  KeyConditionExpression: 'feed = :f AND #a >= :d', ExpressionAttributeNames: { '#a': 'at' },
  ExpressionAttributeValues: { ':f': 'ALL', ':d': day } }).promise();
";
    let table = Table::new("id").gsi("Feed", "feed at", "ALL").set("/TableName", "events".into());
    let project = Project::of(&table, "").with("app.dynalint.yaml", PATTERNS).with("app.js", code);
    let mut client = start(&project);
    for (file, needle, expected) in [
        ("app.js", "query", "Query on index Feed of table Main"),
        ("app.js", "query", "key: `feed = ALL` and `at >= {day}`"),
        ("app.dynalint.yaml", "recent", "key: `feed = ALL`"),
        ("app.dynalint.yaml", "record", "a month at 100/s"),
        ("app.dynalint.yaml", "Event", "index Feed: `feed = ALL`, `at = {at}`"),
        ("app.dynalint.yaml", "Event", "written by: record"),
    ] {
        let hover = client.ask("hover", file, &position(&project.read(file), needle));
        assert_contains(text(&hover["contents"]["value"]), expected);
    }
}

#[test]
fn names_complete_in_a_half_typed_file() {
    let project = feed_project();
    let mut client = start(&project);
    for (typed, expected) in [
        ("      next: {get: |", &["Event"][..]),
        ("      next: {query: Event, index: F|}", &["Feed"]),
        ("      next:\n        update: Event\n        set: [id, |", &["id", "at"]),
        (
            "      next:\n        steps:\n          - query: Event\n            filter:\n              |",
            &["id", "at"],
        ),
        ("  Ma|", &["Main"]),
        ("      next: {rate: |}", &[]),
    ] {
        let whole = format!("{PATTERNS}{typed}");
        client.open("app.dynalint.yaml", &whole.replace('|', ""));
        let items = client.ask("completion", "app.dynalint.yaml", &position(&whole, "|"));
        assert_eq!(
            items.as_array().into_iter().flatten().map(|it| text(&it["label"])).collect::<Vec<_>>(),
            expected,
            "{typed}"
        );
    }
}

#[test]
fn names_lead_to_their_definitions() {
    let project = feed_project();
    let (mut client, template) = (start(&project), project.read("template.json"));
    for (used, file, defined) in [
        ("Main", "template.json", position(&template, "\"Main")),
        ("Feed", "template.json", position(&template, "\"Feed")),
        ("feed", "template.json", Value::Null),
        ("Event, rate", "app.dynalint.yaml", position(PATTERNS, "Event")),
        ("at]", "app.dynalint.yaml", position(PATTERNS, "at: ")),
    ] {
        let location = client.ask("definition", "app.dynalint.yaml", &position(PATTERNS, used));
        assert_eq!(location["uri"], client.uri(file), "{used}");
        assert!(defined.is_null() || location["range"]["start"] == defined, "{used}");
    }
}

#[test]
fn each_action_clears_its_finding() {
    let unused_block =
        terraform_table("main", "attribute {\n    name = \"email\"\n    type = \"S\"\n  }");
    for (name, content, count) in [
        ("t.yaml", UNUSED.to_owned(), 3),
        ("t.json", invalid_template(), 2),
        ("main.tf", unused_block, 3),
    ] {
        let project = Project::new().with(name, &content).with("dynalint.toml", "");
        let mut client = start(&project);
        let at = client.wait_for_codes(name, &["invalid-table"])[0]["range"]["start"].clone();
        let actions = client.ask("codeAction", name, &at);
        assert_eq!(
            (actions.as_array().unwrap().len(), &actions[0]["isPreferred"]),
            (count, &json!(true)),
            "{name}"
        );
        for action in actions.as_array().unwrap() {
            let (uri, edits) =
                action["edit"]["changes"].as_object().unwrap().iter().next().unwrap();
            let target = uri.rsplit('/').next().unwrap();
            client.open(target, &project.read(target));
            client.change(
                target,
                &json!({ "range": edits[0]["range"], "text": edits[0]["newText"] }),
            );
            client.wait_for_codes(name, &[]);
            client.change(target, &json!({ "text": project.read(target) }));
            client.wait_for_codes(name, &["invalid-table"]);
        }
    }
}

#[test]
fn a_fix_is_not_offered_where_another_table_needs_the_text() {
    let other = "  Other: {Type: AWS::DynamoDB::Table, Properties: {BillingMode: PAY_PER_REQUEST, AttributeDefinitions: *shared, KeySchema: [{AttributeName: id, KeyType: HASH}, {AttributeName: email, KeyType: RANGE}]}}";
    let project = Project::new().with("t.yaml", format!("{UNUSED}{other}"));
    let actions =
        start(&project).ask("codeAction", "t.yaml", &json!({ "line": 8, "character": 0 }));
    assert_eq!(
        actions.as_array().unwrap().iter().map(|it| text(&it["title"])).collect::<Vec<_>>(),
        ["Suppress invalid-table with a comment"]
    );
}

#[test]
fn it_survives_every_prefix_of_a_file_and_shuts_down_in_order() {
    let project = feed_project();
    let mut client = start(&project);
    for end in (0..PATTERNS.len()).step_by(3) {
        client.open("app.dynalint.yaml", &PATTERNS[..end]);
        for method in ["completion", "hover", "definition", "codeAction"] {
            assert!(
                client
                    .ask(
                        method,
                        "app.dynalint.yaml",
                        &position(&format!("{}|", &PATTERNS[..end]), "|")
                    )
                    .get("error")
                    .is_none()
            );
        }
    }
    assert_eq!(client.request("unknown", json!({})), json!({ "error": -32601 }));
    assert_eq!(client.request("shutdown", Value::Null), Value::Null);
    client.notify("exit", Value::Null);
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn code_is_checked_as_it_is_typed() {
    let table = Table::new("id").set("/TableName", "users".into());
    let code = "const db = new (require('aws-sdk').DynamoDB.DocumentClient)();\ndb.get({ TableName: 'users', Key: { id: 'a' } });\n";
    let project = Project::of(&table, "").with("app.js", code);
    let mut client = start(&project);
    client.open("app.js", &code.replace("id:", "userId:"));
    let found = client.wait_for("app.js", |found| !found.is_empty());
    assert_eq!(found[0]["code"], "invalid-request");
    let at = json!({ "textDocument": { "uri": client.uri("app.js") }, "range": found[0]["range"], "context": { "diagnostics": found } });
    assert_contains(
        &client.request("textDocument/codeAction", at).to_string(),
        "// dynalint: ignore[invalid-request]",
    );
    client.change("app.js", &json!({ "text": code }));
    client.wait_for("app.js", <[_]>::is_empty);
}

#[test]
fn a_malformed_message_costs_only_itself() {
    let project = Project::new();
    let mut client = Client::start(project.path(), &json!({}));
    let frame = |body: &str| format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let document = json!({ "uri": client.uri("t.yaml"), "languageId": "", "version": 0, "text": format!("# HALF \\ud800\n{UNUSED}") });
    let opening =
        json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } });
    for bytes in [
        frame("{\"broken"),
        frame("[]"),
        "no header\r\n\r\n{}".to_owned(),
        frame(&opening.to_string().replace("HALF", "\\ud83d")),
    ] {
        client.server.stdin.as_mut().unwrap().write_all(bytes.as_bytes()).unwrap();
    }
    assert_eq!(client.wait_for("t.yaml", |it| !it.is_empty())[0]["code"], "invalid-table");
}

#[test]
fn a_bad_setting_is_named_and_the_others_hold() {
    let table = terraform_table("main", "range_key = var.key") + "variable \"key\" {}\n";
    let project = Project::new().with("main.tf", table).with("values.txt", "key = \"missing\"\n");
    let mut client = Client::start(project.path(), &json!({}));
    let settings = json!({ "dynalint": { "varFiles": ["values.txt"], "parameters": ["Stage"] } });
    client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    client.wait_for("values.txt", |it| !it.is_empty());
    assert_contains(&client.shown.concat(), "`parameters`");
}
