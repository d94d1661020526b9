//! The real pre-commit and the real Neovim. These need both on PATH, so they run only on request:
//! `cargo test -- --ignored`.

use std::path::Path;

use assert_cmd::Command;

use crate::support::{Project, Run, Table, assert_contains, invalid_template, repository};

/// A program that finds the dynalint under test on its PATH, and none of the user's settings.
fn client(program: &str, project: &Project, home: &Project) -> Command {
    let built = Path::new(env!("CARGO_BIN_EXE_dynalint")).parent().unwrap().to_owned();
    let path = std::env::join_paths(
        [built].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
    )
    .unwrap();
    let mut command = project.command(program);
    command
        .env("PATH", path)
        .env("HOME", home.path())
        .env("PRE_COMMIT_HOME", home.path())
        .timeout(std::time::Duration::from_secs(120));
    command
}

#[test]
#[ignore = "needs pre-commit"]
fn the_hook_blocks_a_faulty_first_commit_and_passes_the_fixed_one() {
    let hooks = Project::new()
        .with(
            ".pre-commit-hooks.yaml",
            std::fs::read(repository().join(".pre-commit-hooks.yaml")).unwrap(),
        )
        .committed();
    let settings = format!(
        "repos: [{{repo: '{}', rev: {}, hooks: [{{id: dynalint-system}}]}}]",
        hooks.path().display(),
        hooks.git("rev-parse HEAD")
    );
    let (project, home) =
        (Project::new().with(".pre-commit-config.yaml", settings), Project::new());
    project.git("init");
    client("pre-commit", &project, &home).arg("install").assert().success();
    let commit = |template: String| {
        project.write("template.json", template);
        project.git("add --all");
        Run::of(client("git", &project, &home).args(["commit", "--message", "Change the table"]))
    };
    let blocked = commit(invalid_template());
    assert_eq!(blocked.status, 1);
    assert_contains(&blocked.stderr, "error[invalid-table]");
    assert_eq!(commit(Table::new("id").template()).status, 0);
    assert_contains(&commit(Table::new("id at").template()).stderr, "error[table-replacement]");
}

#[test]
#[ignore = "needs nvim"]
fn neovim_shows_a_fault_on_its_columns_until_it_is_fixed() {
    let docs = std::fs::read_to_string(repository().join("docs/editors.md")).unwrap();
    let documented_setup = docs.split("```lua\n").nth(1).unwrap().split("```").next().unwrap();
    let template = "Resources:
  Main:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: 'größe𝄞', KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: 'größe𝄞', AttributeType: S}]
";
    let project = Project::new().with("t.yaml", template).committed();
    let home = Project::new().with("init.lua", documented_setup);
    let mut neovim = client("nvim", &project, &home);
    neovim
        .args(["--headless", "-u"])
        .arg(home.path().join("init.lua"))
        .arg("-l")
        .arg(repository().join("tests/it/editor/neovim.lua"));
    let run = Run::of(&mut neovim);
    assert_eq!(
        (run.status, run.stdout.as_str()),
        (0, "invalid-table on email\ncleared\n"),
        "{}",
        run.stderr
    );
}
