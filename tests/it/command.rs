//! Exit statuses, streams and terminal output.

use serde_json::json;

use crate::support::{
    Project, Run, Table, assert_contains, dynalint, invalid_template, terraform_table,
};

#[test]
fn the_exit_status_follows_fail_on() {
    let warning = Project::of(&Table::new("id").gsi("One", "a", "KEYS_ONLY"), "")
        .with("dynalint.toml", "limits.max-indexes = 0");
    let status = |level| warning.run(&["check", "--fail-on", level]).status;
    assert_eq!(["error", "warning", "note", "never"].map(status), [0, 1, 1, 0]);
    assert_eq!(warning.run(&["check"]).status, 1);
}

#[test]
fn bad_usage_is_status_two() {
    let project = Project::of(&Table::new("id"), "");
    for arguments in [
        &["check", "--rule", "fat-partitoin"][..],
        &["check", "missing.yaml"],
        &["check", "missing.tf"],
        &["explain", "x"],
    ] {
        assert_eq!(project.run(arguments).status, 2, "{arguments:?}");
    }
}

#[test]
fn a_broken_file_is_reported_and_the_others_are_checked() {
    let broken = "Resources:\n  Main:\n    Type: AWS::DynamoDB::Table\n    Properties: [\n";
    let project = Project::new()
        .with("a.yaml", broken)
        .with("b.json", invalid_template())
        .with("other.yaml", "a: [");
    let run = project.run(&["check", "--format", "short"]);
    assert_eq!((run.status, run.stdout.lines().count()), (2, 1));
    assert_contains(&run.stdout, "b.json:13:30: error[invalid-table]");
    assert_contains(&run.stderr, "a.yaml:");
    assert!(!run.stderr.contains("other.yaml"));
}

#[test]
fn finding_no_table_is_said_on_standard_error() {
    let run = Project::new().run(&["check"]);
    assert_eq!((run.status, run.stdout.as_str()), (0, ""));
    assert_contains(&run.stderr, "No DynamoDB table");
}

#[test]
fn standard_input_takes_a_template_or_terraform() {
    for input in [invalid_template(), terraform_table("main", "range_key = \"missing\"")] {
        let run = Run::of(
            dynalint(Project::new().path())
                .args(["check", "-", "--format", "short"])
                .write_stdin(input),
        );
        assert_contains(&run.stdout, "<stdin>:");
        assert_eq!(run.status, 1);
    }
}

#[test]
fn output_is_in_the_order_of_paths_on_every_run() {
    let project = (0..40).fold(Project::new(), |project, n| {
        project.with(&format!("{}/{n:02}.json", n / 10), invalid_template())
    });
    let output = project.run(&["check", "--format", "short"]).stdout;
    assert!(output.lines().is_sorted() && output.lines().count() == 40);
    assert_eq!(output, project.run(&["check", "--format", "short"]).stdout);
}

#[test]
fn names_stay_text() {
    let hostile = "a\u{1b}[2J\n::error::b ##[error c\u{202e}";
    let template =
        json!({ "Resources": { hostile: Table::new("id").define(hostile, "S").resource() } });
    let project = Project::new()
        .with("t.json", template.to_string())
        .with("a.dynalint.json", json!({ hostile: 1 }).to_string());
    for arguments in [&["check"][..], &["check", "--format", "short"], &["tables"]] {
        let run = project.run(arguments);
        assert_contains(&run.stdout, "::error::b");
        for danger in ["\u{1b}", "\n::", "##[", "\u{202e}"] {
            assert!(
                !run.stdout.contains(danger) && !run.stderr.contains(danger),
                "{arguments:?} printed {danger:?}"
            );
        }
    }
}

#[test]
fn a_very_long_line_is_cut_to_the_span() {
    let template = json!({ "Description": "far ".repeat(5000), "Resources": { "Main": Table::new("id").define("email", "S").resource() } });
    let output = Project::new().with("t.json", template.to_string()).run(&["check"]).stdout;
    assert_contains(&output, "… \"email\" …");
    assert!(!output.contains("far"));
}

#[test]
fn verbose_logs_stages_and_then_files_and_changes_no_result() {
    let project = Project::new().with("t.json", invalid_template());
    let [quiet, stages, files] =
        [&["check"][..], &["check", "-v"], &["-vv", "check"]].map(|it| project.run(it));
    assert!(quiet.stdout == stages.stdout && quiet.stdout == files.stdout);
    assert!(!quiet.stderr.contains("took") && !stages.stderr.contains("t.json"));
    assert_contains(&stages.stderr, "proving took");
    assert_contains(&files.stderr, "t.json took");
}

#[test]
fn the_schema_is_a_valid_json_schema() {
    assert!(jsonschema::meta::is_valid(&Project::new().run(&["schema"]).json()));
}
