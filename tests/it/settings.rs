//! `dynalint.toml`.

use crate::support::{Project, Table, assert_contains, invalid_template};

#[test]
fn the_nearest_settings_apply() {
    let project = Project::new()
        .with("dynalint.toml", "rules.invalid-table = 'off'")
        .with("a/t.json", invalid_template())
        .with("b/t.json", invalid_template())
        .with("b/dynalint.toml", "rules.invalid-table = 'note'");
    assert_eq!(project.check().headlines(), ["note[invalid-table]"]);
    assert_eq!(project.check_with(&["a/t.json"]).headlines(), [""; 0]);
    assert_eq!(project.check_with(&["--config", "b/dynalint.toml"]).headlines().len(), 2);
    assert_eq!(
        project.check_with(&["a", "--rule", "invalid-table"]).headlines(),
        ["error[invalid-table]"]
    );
}

#[test]
fn a_guess_cannot_be_raised() {
    let project = Project::of(&Table::new("type id"), "")
        .with("dynalint.toml", "rules.fat-partition = 'error'");
    assert_eq!(
        (project.check().headlines(), project.check().status),
        (vec!["note[fat-partition]".to_owned()], 0)
    );
}

#[test]
fn excluded_files_are_read_only_when_named() {
    let project = Project::new().with("tests/bad/t.json", invalid_template());
    for glob in ["tests/**", "./tests", "tests/bad/", "*.json"] {
        project.write("dynalint.toml", format!("exclude = ['{glob}']"));
        assert_eq!(project.check().headlines(), [""; 0], "{glob}");
        assert_eq!(project.check_with(&["tests/bad/t.json"]).status, 1, "{glob}");
    }
    project.write("dynalint.toml", "exclude = ['tests/**']");
    assert_eq!(project.check_with(&["tests/bad"]).status, 1);
}

#[test]
fn mistakes_get_their_line() {
    for (settings, expected) in [
        ("\nfailon = 'error'", "dynalint.toml:2: unknown field `failon`"),
        (
            "[rules]\nfat-partitions = 'off'",
            "dynalint.toml:2: there is no rule `fat-partitions` (did you mean `fat-partition`?)",
        ),
        ("[limits]\nmin-saving = -1", "dynalint.toml:2: expected an amount"),
        ("[prices]\ngb = 1", "dynalint.toml:2: unknown field `gb`"),
        ("exclude = ['[']", "dynalint.toml:1: "),
    ] {
        assert_contains(
            &Project::of(&Table::new("id"), "").with("dynalint.toml", settings).check().problems(),
            expected,
        );
    }
}
