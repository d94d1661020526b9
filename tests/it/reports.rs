//! The formats for CI services, and the action that uses them.

use serde_json::{Value, json};

use crate::support::{
    Project, Run, Table, assert_contains, dynalint, invalid_template, repository,
};

/// A note in one file, and an error in a later one whose names need escaping.
fn project() -> Project {
    let hostile = Table::new("id").define("50%\n<b>[x](y) @team", "S");
    Project::new()
        .with(".git/HEAD", "")
        .with("infra/a.json", Table::new("type id").template())
        .with("infra/b, c.json", hostile.template())
}

fn output(project: &Project, format: &str) -> Run {
    Run::of(dynalint(&project.path().join("infra")).args(["check", "--format", format]))
}

#[test]
fn annotations_are_escaped_and_the_worst_come_first() {
    let output = output(&project(), "github").stdout;
    let lines: Vec<_> = output.lines().collect();
    assert_eq!(lines.len(), 2);
    assert_contains(lines[0], "::error file=infra/b%2C c.json,line=13,endLine=13,col=30,");
    assert_contains(
        lines[0],
        "title=dynalint%3A invalid-table::DynamoDB refuses table Main: `50%25\\n<b>",
    );
    assert!(lines[1].starts_with("::notice file=infra/a.json,"));
}

#[test]
fn on_github_actions_only_the_default_format_adds_annotations() {
    let project = project();
    let annotates = |arguments: &[&str]| {
        Run::of(dynalint(project.path()).env("GITHUB_ACTIONS", "true").args(arguments))
            .stdout
            .contains("\n::error ")
    };
    assert_eq!([annotates(&["check"]), annotates(&["check", "--format", "json"])], [true, false]);
}

#[test]
fn sarif_has_what_code_scanning_needs() {
    let run = Run::of(
        dynalint(&repository().join("fixtures/order-history/faulty"))
            .args(["check", "--format", "sarif"]),
    )
    .json()["runs"][0]
        .clone();
    let result = &run["results"][1];
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!((&rule["id"], &result["level"]), (&json!("fat-partition"), &json!("error")));
    assert_contains(rule["help"]["text"].as_str().unwrap(), "## Fix");
    assert_contains(
        result["message"]["text"].as_str().unwrap(),
        "[the same value for every Order](1)",
    );
    assert_eq!(result["relatedLocations"][0]["id"], 1);
    let escaped = output(&project(), "sarif").json()["runs"][0]["results"][1].clone();
    assert_eq!(
        escaped["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "infra/b%2C%20c.json"
    );
    assert_contains(escaped["message"]["text"].as_str().unwrap(), "\\[x\\](y)");
}

#[test]
fn fingerprints_differ_between_findings_and_outlive_edits() {
    let fingerprints = |template: String| {
        let report = output(&Project::new().with("infra/t.json", template), "gitlab").json();
        report
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["fingerprint"].clone())
            .collect::<Vec<Value>>()
    };
    let both = fingerprints(format!(
        "\n\n{}",
        Table::new("id").define("other", "S").define("email", "S").template()
    ));
    assert_ne!(both[0], both[1]);
    assert_eq!(fingerprints(invalid_template()), both[1..]);
}

#[test]
fn gitlab_entries_have_its_fields() {
    let entry = output(&project(), "gitlab").json()[1].clone();
    assert_eq!(
        (&entry["check_name"], &entry["severity"]),
        (&json!("invalid-table"), &json!("critical"))
    );
    assert_eq!(entry["location"], json!({ "path": "infra/b, c.json", "lines": { "begin": 13 } }));
}

#[test]
fn junit_is_well_formed_and_fails_only_what_fails_the_check() {
    let xml = output(&project(), "junit").stdout;
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(&xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            quick_xml::events::Event::Start(start) => {
                elements.push(start.name().as_ref().to_owned())
            }
            quick_xml::events::Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(elements, ["testsuites", "testsuite", "testcase", "skipped", "testcase", "failure"]);
}

#[test]
fn names_stay_text_in_markdown() {
    assert_contains(&output(&project(), "markdown").stdout, "\\<b\\>\\[x\\](y) @\u{2060}team");
}

#[test]
fn colour_follows_the_terminal_and_no_color() {
    let project = project();
    let has_colour = |variables: &[&str]| {
        Run::of(dynalint(project.path()).envs(variables.iter().map(|it| (it, "1"))).arg("check"))
            .stdout
            .contains('\u{1b}')
    };
    assert_eq!(
        [
            has_colour(&[]),
            has_colour(&["CLICOLOR_FORCE"]),
            has_colour(&["CLICOLOR_FORCE", "NO_COLOR"])
        ],
        [false, true, false]
    );
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let project = project();
    for (arguments, status) in
        [(&["check"][..], 1), (&["check", "--format", "json"], 1), (&["completions", "bash"], 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_dynalint"))
            .current_dir(project.path())
            .args(arguments)
            .stdout(writer)
            .output()
            .unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[cfg(unix)]
#[test]
fn the_actions_script_annotates_summarises_and_fails() {
    let mut template: serde_json::Value =
        serde_json::from_str(&project().read("infra/a.json")).unwrap();
    template["Parameters"] = serde_json::json!({ "Name": { "Type": "String" } });
    let project = project().with("infra/a.json", format!("{template:#}"));
    let mut script = assert_cmd::Command::new("bash");
    script.arg(repository().join("action/check.sh")).current_dir(project.path()).envs([
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_STEP_SUMMARY", "summary.md"),
        ("INPUT_BINARY", env!("CARGO_BIN_EXE_dynalint")),
        ("INPUT_PATHS", "infra/a.json\ninfra/b, c.json\n"),
        ("INPUT_ARGUMENTS", "--parameter\nName=$(touch ran)"),
        ("INPUT_SARIF_FILE", "out/dynalint.sarif"),
    ]);
    let run = Run::of(&mut script);
    assert_eq!((run.status, run.stdout.matches("\n::").count()), (1, 2), "{}", run.stderr);
    assert_contains(&project.read("summary.md"), "1 error, 1 note");
    assert_contains(&project.read("out/dynalint.sarif"), "invalid-table");
    assert!(!project.path().join("ran").exists());
}
