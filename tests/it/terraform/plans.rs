//! Generated changes get the verdict that the AWS provider's plan for them calls for. Each case is a
//! module of one configuration. Its state is what the plan for the old source would have made.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Random, setting, succeed, terraform};
use crate::support::{Project, Report, repository, text};

const BATCH: usize = 100;

/// A table's settings, each as one of a few pieces of source. The first is the most usual.
const SETTINGS: &[(&str, &[&str])] = &[
    (
        "name",
        &["name = \"one-${basename(path.module)}\"", "name = \"two-${basename(path.module)}\""],
    ),
    ("hash key", &["hash_key = \"a\"", "hash_key = \"b\""]),
    ("range key", &["range_key = \"c\"", "range_key = \"d\"", ""]),
    ("region", &["", "region = \"us-east-1\"", "region = \"eu-west-1\""]),
    ("class", &["", "table_class = \"STANDARD_INFREQUENT_ACCESS\""]),
    ("stream", &["", "stream_enabled = true\n stream_view_type = \"KEYS_ONLY\""]),
    ("type of a", &["S", "N"]),
    ("type of b", &["S", "N"]),
    ("type of c", &["S", "N"]),
    ("type of d", &["S", "B"]),
    (
        "warm",
        &[
            "",
            "warm_throughput {\n read_units_per_second = 13000\n write_units_per_second = 5000\n }",
            "warm_throughput {\n read_units_per_second = 12500\n write_units_per_second = 6000\n }",
            "warm_throughput {\n read_units_per_second = 14000\n write_units_per_second = 6000\n }",
        ],
    ),
    (
        "origin",
        &[
            "",
            "restore_source_name = \"old\"\n restore_to_latest_time = true",
            "restore_source_name = \"older\"\n restore_to_latest_time = true",
            "restore_source_name = \"old\"\n restore_date_time = \"2026-01-01T00:00:00Z\"",
            "restore_backup_arn = \"arn:aws:dynamodb:us-east-1:123456789012:table/old/backup/1\"",
            "import_table {\n input_format = \"CSV\"\n s3_bucket_source { bucket = \"one\" }\n }",
            "import_table {\n input_format = \"ION\"\n s3_bucket_source { bucket = \"two\" }\n }",
        ],
    ),
    ("LSI", &["", "Local d ALL", "Local d KEYS_ONLY", "Local c ALL", "Other d ALL"]),
    ("GSI", &["Global b ALL", "Global b KEYS_ONLY", "Global a ALL", "Moved b ALL", ""]),
    ("second GSI", &["Second d ALL", ""]),
    ("ignored", &["", "name", "range_key", "local_secondary_index", "global_secondary_index"]),
    ("label", &["main", "next"]),
    ("instances", &["", "count = 1", "count = 2", "count = 0", "for_each = toset([\"x\"])"]),
    (
        "history",
        &[
            "",
            "moved {\n from = FROM\n to = TO\n}",
            "moved {\n from = FROM\n to = TO[0]\n}",
            "moved {\n from = FROM[0]\n to = TO[\"x\"]\n}",
            "removed {\n from = FROM\n}",
            "removed {\n from = FROM\n lifecycle { destroy = false }\n}",
        ],
    ),
];

#[derive(Clone, Debug, PartialEq)]
struct Table(BTreeMap<&'static str, &'static str>);

impl Table {
    fn random(random: &mut Random) -> Self {
        let choose = |(name, choices): &(&'static str, &[&'static str])| {
            let is_usual = random.below(3) > 0 || ["ignored", "history"].contains(name);
            (*name, if is_usual { choices[0] } else { random.pick(choices) })
        };
        Self(SETTINGS.iter().map(choose).collect())
    }

    fn changed(&self, random: &mut Random) -> Self {
        let mut table = self.clone();
        for _ in 0..=random.below(2) {
            let (name, choices) = random.pick(SETTINGS);
            table.0.insert(name, random.pick(choices));
        }
        if random.below(5) == 0 {
            for (name, choices) in &SETTINGS[SETTINGS.len() - 3..] {
                table.0.insert(name, random.pick(choices));
            }
        }
        table
    }

    fn indexes(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        let kinds = [("LSI", "local"), ("GSI", "global"), ("second GSI", "global")];
        let written = kinds.into_iter().filter(|(name, _)| !self.0[name].is_empty());
        written.map(|(name, kind)| (kind, self.0[name].split(' ').collect()))
    }

    fn attributes(&self) -> Vec<&str> {
        let keys =
            ["hash key", "range key"].into_iter().filter_map(|it| self.0[it].split('"').nth(1));
        let mut names: Vec<_> = keys.chain(self.indexes().map(|(_, it)| it[1])).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Whether DynamoDB would take it, and Terraform the step to it from `before`.
    fn can_follow(&self, before: &Self) -> bool {
        let [label, history, instances] = ["label", "history", "instances"].map(|it| self.0[it]);
        let is_relabelled = label != before.0["label"];
        (self.0["LSI"].is_empty() || !self.0["range key"].is_empty())
            && (self.0["ignored"].is_empty() || self.attributes() == before.attributes())
            && (history.is_empty() || is_relabelled || history.contains("TO["))
            && (!history.contains("FROM[0]") || is_relabelled || instances.starts_with("for_each"))
            && (!history.contains("TO[0]") || is_relabelled || instances.starts_with("count"))
    }

    fn source(&self, before: &Self) -> String {
        let plain =
            ["name", "hash key", "range key", "region", "class", "stream", "warm", "origin"];
        let mut body: Vec<_> =
            plain.iter().chain(&["instances"]).map(|it| self.0[it].into()).collect();
        body.extend(self.attributes().into_iter().map(|name| {
            let kind = self.0[format!("type of {name}").as_str()];
            format!("attribute {{\n name = \"{name}\"\n type = \"{kind}\"\n }}")
        }));
        body.extend(self.indexes().map(|(kind, parts)| {
            let (side, [name, key, projection]) =
                (if kind == "local" { "range" } else { "hash" }, parts.try_into().unwrap());
            format!(
                "{kind}_secondary_index {{\n name = \"{name}\"\n {side}_key = \"{key}\"\n projection_type = \"{projection}\"\n }}"
            )
        }));
        let address = |it: &Self| format!("aws_dynamodb_table.{}", it.0["label"]);
        format!(
            "resource \"aws_dynamodb_table\" \"{}\" {{\n billing_mode = \"PAY_PER_REQUEST\"\n {}\n lifecycle {{ ignore_changes = [{}] }}\n}}\n{}\n",
            self.0["label"],
            body.join("\n "),
            self.0["ignored"],
            self.0["history"].replace("FROM", &address(before)).replace("TO", &address(self))
        )
    }
}

/// The address of a server that describes every table as having no index. While it plans, the
/// provider asks for those that another resource may have made.
fn start_stub() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            _ = BufReader::new(&stream).skip_until(b'}');
            let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 12";
            _ = write!(stream, "{head}\r\n\r\n{{\"Table\":{{}}}}");
        }
    });
    url
}

/// The provider is given a port that only this test listens on, and no way to ask who it is.
fn root_module(url: &str, cases: usize) -> String {
    let call = |n| format!("module \"case{n}\" {{\n source = \"./case{n}\"\n}}\n");
    format!(
        r#"provider "aws" {{
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
  skip_region_validation      = true
  max_retries                 = 0
  endpoints {{
    dynamodb = "{url}"
    iam      = "{url}"
    sts      = "{url}"
  }}
}}
{}"#,
        (0..cases).map(call).collect::<String>()
    )
}

fn plan(project: &Project, url: &str) -> String {
    let run = |arguments: &[&str]| {
        let mut command = terraform(project);
        command.env("AWS_ENDPOINT_URL", url).env("AWS_EC2_METADATA_DISABLED", "true");
        succeed(command.args(arguments)).stdout
    };
    if !project.path().join(".terraform").exists() {
        let plugins = std::env::var_os("DYNALINT_TERRAFORM_PLUGINS")
            .map_or_else(|| repository().join("target/tools/terraform/plugins"), PathBuf::from);
        run(&["init", "-input=false", &format!("-plugin-dir={}", plugins.display())]);
    }
    run(&["plan", "-input=false", "-refresh=false", "-out=plan.bin"]);
    run(&["show", "-json", "plan.bin"])
}

/// What applying a plan to an empty account would record.
fn state_after(plan: &Value) -> Value {
    let mut resources = BTreeMap::<_, Value>::new();
    for it in plan["resource_changes"].as_array().unwrap() {
        let mut attributes = it["change"]["after"].clone();
        attributes["id"] = attributes["name"].clone();
        attributes["tags_all"] = json!({});
        let indexes = attributes["global_secondary_index"].as_array_mut();
        for index in indexes.into_iter().flatten() {
            index["key_schema"] =
                json!([{ "attribute_name": index["hash_key"], "key_type": "HASH" }]);
        }
        let resource = resources.entry(text(&it["module_address"])).or_insert(json!({
            "module": it["module_address"], "mode": "managed", "type": it["type"], "name": it["name"],
            "provider": "provider[\"registry.terraform.io/hashicorp/aws\"]", "instances": [],
        }));
        let instance =
            json!({ "index_key": it["index"], "schema_version": 1, "attributes": attributes });
        resource["instances"].as_array_mut().unwrap().push(instance);
    }
    let resources: Vec<_> = resources.into_values().collect();
    json!({ "version": 4, "terraform_version": "1.7.0", "serial": 1, "lineage": "test", "resources": resources })
}

/// The findings about the change to one case, as `severity[rule]`.
fn verdicts(report: &Report, case: usize) -> Vec<String> {
    let headlines = report.findings().iter().zip(report.headlines());
    let own = headlines.filter(|(it, _)| {
        it["table"].as_str().is_some_and(|it| it.starts_with(&format!("module.case{case}.")))
    });
    own.map(|(_, headline)| headline).collect()
}

/// How the findings disagree with the actions that the plan takes, if they do.
fn disagreement(
    actions: &[&str],
    verdicts: &[String],
    is_from_source: bool,
) -> Option<&'static str> {
    let has = |verdict: &str| verdicts.iter().any(|it| it == verdict);
    let plans = |action: &str| actions.contains(&action);
    let reports_loss = has("error[table-replacement]");
    match () {
        () if plans("delete") && !reports_loss => Some("a destroyed table passes"),
        () if plans("forget") && !reports_loss && !has("note[table-replacement]") => {
            Some("a table that is let go of passes")
        }
        () if reports_loss && !plans("delete") && !plans("forget") => Some("a false replacement"),
        () if has("warning[index-rebuild]") && !plans("update") => Some("a false rebuild"),
        () if has("error[undeployable-change]") && !is_from_source => {
            Some("a plan is undeployable")
        }
        () => None,
    }
}

/// Whether the findings agree with the plan on a change that is one edit to the table's design.
fn disagreement_on_edit(edit: &str, actions: &[&str], verdicts: &[String]) -> Option<&'static str> {
    let is_design = edit.starts_with("type of") || edit.ends_with("SI");
    let is_reported = verdicts.iter().any(|it| it.ends_with("[undeployable-change]"));
    match actions {
        ["no-op", ..] if is_design && !is_reported => Some("an edit that is never applied passes"),
        ["update", ..] if is_reported => Some("an edit is applied after all"),
        _ => None,
    }
}

#[test]
#[ignore = "needs terraform and its AWS provider"]
fn a_change_gets_the_verdict_of_the_providers_plan() {
    let (mut random, mut differences) = (Random::seeded(), Vec::new());
    let mut counts = BTreeMap::<String, usize>::new();
    let stub = start_stub();
    for _ in 0..setting("DYNALINT_CASES", BATCH).div_ceil(BATCH) {
        let pairs = std::iter::repeat_with(|| {
            let before = Table::random(&mut random);
            (before.changed(&mut random), before)
        });
        let cases: Vec<_> = pairs
            .filter(|(new, old)| old.can_follow(old) && new.can_follow(old))
            .take(BATCH)
            .collect();
        let project = Project::new()
            .with(".gitignore", ".terraform*\n*.tfstate\nplan.*\n")
            .with("main.tf", root_module(&stub, BATCH));
        let write = |n: usize, source: String| project.write(&format!("case{n}/main.tf"), source);
        cases.iter().enumerate().for_each(|(n, (_, before))| write(n, before.source(before)));
        project.commit();
        let state = state_after(&serde_json::from_str(&plan(&project, &stub)).unwrap());
        project.write("terraform.tfstate", state.to_string());
        cases.iter().enumerate().for_each(|(n, (after, before))| write(n, after.source(before)));
        project.write("plan.json", plan(&project, &stub));

        let planned: Value = serde_json::from_str(&project.read("plan.json")).unwrap();
        let from_source = project.check_with(&["--base", "HEAD"]);
        let from_plan = Project::new().with("plan.json", project.read("plan.json")).check();
        for (n, (after, before)) in cases.iter().enumerate() {
            let changes = planned["resource_changes"].as_array().unwrap().iter();
            let mut actions: Vec<_> = changes
                .filter(|it| it["module_address"] == format!("module.case{n}"))
                .flat_map(|it| it["change"]["actions"].as_array().unwrap().iter().map(text))
                .collect();
            actions.sort_unstable();
            actions.dedup();
            let [of_source, of_plan] = [&from_source, &from_plan].map(|it| verdicts(it, n));
            let edits: Vec<_> =
                before.0.iter().filter(|(name, it)| after.0[*name] != **it).collect();
            let on_edit = || match edits.as_slice() {
                [(edit, _)] if after.source(before) != before.source(before) => {
                    disagreement_on_edit(edit, &actions, &of_source)
                }
                [] if actions.iter().any(|it| *it != "no-op") => Some("the state is not faithful"),
                _ => None,
            };
            let fault = disagreement(&actions, &of_source, true)
                .or_else(|| disagreement(&actions, &of_plan, false))
                .or_else(on_edit);
            let edits =
                edits.iter().map(|(name, old)| format!("{name}: {old:?} to {:?}", after.0[*name]));
            differences.extend(fault.map(|fault| {
                let edits = edits.collect::<Vec<_>>().join("; ");
                format!("{fault}: {edits}\n  plan {actions:?}, here {of_source:?} and {of_plan:?}\n  from {:?}", before.0.values().filter(|it| !it.is_empty()).collect::<Vec<_>>())
            }));
            *counts.entry(actions.join(" and ")).or_default() += 1;
        }
    }
    println!("{counts:?}; {} different", differences.len());
    differences.sort();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
