//! Scratch projects, and a short way of writing tables.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Project(TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The JSON output of `check`.
pub struct Report {
    pub status: i32,
    pub json: Value,
}

/// A CloudFormation table, on demand unless it is changed.
#[derive(Clone, Debug)]
pub struct Table(pub Value);

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn dynalint(directory: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dynalint"));
    command.current_dir(directory);
    // What a CI service says of this repository must not choose a scratch project's base.
    let prefixes = ["GITHUB_", "CI_", "GIT_PREVIOUS_", "NO_COLOR", "CLICOLOR_FORCE"];
    for (name, _) in std::env::vars_os() {
        if prefixes.iter().any(|it| name.to_string_lossy().starts_with(it)) {
            command.env_remove(name);
        }
    }
    command
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("no JSON: {}{}", self.stdout, self.stderr))
    }
}

impl Project {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("project ").tempdir().unwrap())
    }

    /// A table named `Main`, with the YAML that goes under its name in an access-pattern file.
    pub fn of(table: &Table, usage: &str) -> Self {
        let project = Self::new().with("template.json", table.template());
        if usage.is_empty() {
            project
        } else {
            project.with("app.dynalint.yaml", format!("tables:\n  Main: {{{usage}}}\n"))
        }
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// A program to run in the project, with git set up to need nothing of the user's.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path())
            .env("GIT_CONFIG_GLOBAL", self.path().join("none"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let run = Run::of(self.command("git").args(arguments.split(' ')));
        assert_eq!(run.status, 0, "git {arguments}: {}", run.stderr);
        run.stdout.trim().to_owned()
    }

    pub fn commit(&self) {
        if !self.path().join(".git").exists() {
            self.git("init --initial-branch=main");
        }
        self.git("add --all");
        self.git("commit --allow-empty --message=Change");
    }

    pub fn committed(self) -> Self {
        self.commit();
        self
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(dynalint(self.path()).args(arguments))
    }

    pub fn check(&self) -> Report {
        self.check_with(&[])
    }

    pub fn check_with(&self, arguments: &[&str]) -> Report {
        Report::in_directory(self.path(), arguments)
    }

    pub fn tables(&self, arguments: &[&str]) -> Vec<Value> {
        let run = self.run(&[&["tables", "--format", "json"], arguments].concat());
        assert_eq!(run.status, 0, "{}", run.stderr);
        run.json()["tables"].as_array().unwrap().clone()
    }

    /// One field of each table, as text.
    pub fn table_fields(&self, pointer: &str, arguments: &[&str]) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.tables(arguments)
            .iter()
            .map(|table| text(table.pointer(pointer).unwrap_or(&Value::Null)))
            .collect()
    }
}

impl Report {
    pub fn in_directory(directory: &Path, arguments: &[&str]) -> Self {
        let run = Run::of(dynalint(directory).args(["check", "--format", "json"]).args(arguments));
        Self { status: run.status, json: run.json() }
    }

    pub fn findings(&self) -> &[Value] {
        self.json["findings"].as_array().unwrap()
    }

    /// Each finding as `severity[rule]`.
    #[track_caller]
    pub fn headlines(&self) -> Vec<String> {
        assert_eq!(self.json["problems"], json!([]));
        self.findings()
            .iter()
            .map(|it| format!("{}[{}]", text(&it["severity"]), text(&it["rule"])))
            .collect()
    }

    /// The one finding of a rule, if there is any.
    #[track_caller]
    pub fn of(&self, rule: &str) -> Option<&Value> {
        assert_eq!(self.json["problems"], json!([]));
        let found: Vec<_> =
            self.findings().iter().filter(|finding| finding["rule"] == rule).collect();
        assert!(found.len() <= 1, "{found:#?}");
        found.first().copied()
    }

    /// The severity of a rule's finding, with its proof's figures before and after.
    #[track_caller]
    pub fn proved(&self, rule: &str) -> Option<(&str, f64, f64)> {
        let finding = self.of(rule)?;
        let figure = |name: &str| finding["proof"][name].as_f64().unwrap();
        Some((text(&finding["severity"]), figure("before"), figure("after")))
    }

    #[track_caller]
    pub fn severity(&self, rule: &str) -> Option<&str> {
        self.of(rule).map(|finding| text(&finding["severity"]))
    }

    /// The message and the help of a rule's finding.
    #[track_caller]
    pub fn words(&self, rule: &str) -> String {
        let finding = self.of(rule).unwrap();
        format!("{}\n{}", text(&finding["message"]), text(&finding["help"]))
    }

    /// Each problem as `file:line: message (help)`.
    #[track_caller]
    pub fn problems(&self) -> String {
        assert_eq!(self.status, 2, "{:#}", self.json);
        let line = |it: &Value| {
            format!(
                "{}: {} ({})\n",
                place(it),
                text(&it["message"]),
                it["help"].as_str().unwrap_or_default()
            )
        };
        self.json["problems"].as_array().unwrap().iter().map(line).collect()
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The `file:line` of something that has a location.
pub fn place(located: &Value) -> String {
    format!("{}:{}", text(&located["location"]["file"]), located["location"]["line"])
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

impl Table {
    /// Keys are written as `partition sort`, and a number as `score:N`.
    pub fn new(key: &str) -> Self {
        let mut table =
            Self(json!({ "BillingMode": "PAY_PER_REQUEST", "AttributeDefinitions": [] }));
        table.0["KeySchema"] = table.key(key);
        table
    }

    /// A projection is `ALL`, `KEYS_ONLY`, or the attributes to include.
    pub fn gsi(self, name: &str, key: &str, projection: &str) -> Self {
        self.index("GlobalSecondaryIndexes", name, key, projection)
    }

    pub fn lsi(self, name: &str, key: &str, projection: &str) -> Self {
        self.index("LocalSecondaryIndexes", name, key, projection)
    }

    /// Sets the property at a JSON pointer, or removes it if `value` is null.
    pub fn set(mut self, pointer: &str, value: Value) -> Self {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        let parent = self.0.pointer_mut(parent).unwrap().as_object_mut().unwrap();
        if value.is_null() {
            parent.shift_remove(name)
        } else {
            parent.insert(name.to_owned(), value)
        };
        self
    }

    pub fn define(mut self, name: &str, kind: &str) -> Self {
        self.push("AttributeDefinitions", json!({ "AttributeName": name, "AttributeType": kind }));
        self
    }

    pub fn resource(&self) -> Value {
        json!({ "Type": "AWS::DynamoDB::Table", "Properties": self.0 })
    }

    pub fn template(&self) -> String {
        format!("{:#}", json!({ "Resources": { "Main": self.resource() } }))
    }

    fn index(mut self, list: &str, name: &str, key: &str, projection: &str) -> Self {
        let projection = match projection {
            "ALL" | "KEYS_ONLY" => json!({ "ProjectionType": projection }),
            names => {
                json!({ "ProjectionType": "INCLUDE", "NonKeyAttributes": names.split(' ').collect::<Vec<_>>() })
            }
        };
        let index =
            json!({ "IndexName": name, "KeySchema": self.key(key), "Projection": projection });
        self.push(list, index);
        self
    }

    fn key(&mut self, key: &str) -> Value {
        let element = |(written, role): (&str, &str)| {
            let (name, kind) = written.split_once(':').unwrap_or((written, "S"));
            if self.0["AttributeDefinitions"]
                .as_array()
                .unwrap()
                .iter()
                .all(|it| it["AttributeName"] != name)
            {
                self.push(
                    "AttributeDefinitions",
                    json!({ "AttributeName": name, "AttributeType": kind }),
                );
            }
            json!({ "AttributeName": name, "KeyType": role })
        };
        key.split(' ').zip(["HASH", "RANGE"]).map(element).collect()
    }

    fn push(&mut self, list: &str, item: Value) {
        self.0
            .as_object_mut()
            .unwrap()
            .entry(list)
            .or_insert(json!([]))
            .as_array_mut()
            .unwrap()
            .push(item);
    }
}

/// A template whose one fault is an unused definition.
pub fn invalid_template() -> String {
    Table::new("id").define("email", "S").template()
}

/// A Terraform table with some more arguments. Its key is `id` unless they give another.
pub fn terraform_table(name: &str, arguments: &str) -> String {
    let key = if arguments.contains("hash_key") {
        ""
    } else {
        "  hash_key = \"id\"\n  attribute {\n    name = \"id\"\n    type = \"S\"\n  }\n"
    };
    format!(
        "resource \"aws_dynamodb_table\" \"{name}\" {{\n  billing_mode = \"PAY_PER_REQUEST\"\n{key}  {arguments}\n}}\n"
    )
}
