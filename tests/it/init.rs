use crate::support::{Project, Table, assert_contains, terraform_table};

const FILE: &str = "patterns.dynalint.yaml";

fn orders() -> Table {
    Table::new("PK SK").gsi("ByTotal", "store total:N", "ALL").lsi(
        "ByDate",
        "PK placedAt",
        "KEYS_ONLY",
    )
}

#[test]
fn the_file_names_every_key_and_index_and_passes_as_written() {
    let project = Project::of(&orders(), "");
    assert_eq!(project.run(&["init"]).status, 0);
    let file = project.read(FILE);
    for part in
        ["PK: { type: string }", "total: { type: number }", "index: ByTotal", "index: ByDate"]
    {
        assert_contains(&file, part);
    }
    let report = project.check();
    assert_eq!((report.status, report.json["summary"]["patterns"].as_u64()), (0, Some(5)));
}

#[test]
fn its_commented_figures_work_once_the_sign_is_taken_away() {
    let project = Project::of(&orders(), "");
    project.run(&["init"]);
    let fields = ["complete", "count", "otherAttributes", "items", "rate", "peak"];
    project.write(
        FILE,
        fields.iter().fold(project.read(FILE), |file, it| {
            file.replace(&format!("# {it}:"), &format!("{it}:"))
        }),
    );
    let cost = project.run(&["cost", "--format", "json"]).json();
    assert_eq!(cost["partial"], false);
    assert_eq!(cost["tables"][0]["write_units_per_second"], 20.0, "ten puts of a little over 1 KB");
}

#[test]
fn awkward_names_and_tables_of_one_name() {
    let odd = Table::new("no a:b")
        .gsi("123", "#x\"{y}\u{85} null", "ALL")
        .template()
        .replace("\"b\"", "\"S\"");
    let project =
        Project::new().with("a/t.json", orders().template()).with("b c/t.json", odd).with(
            "main.tf",
            terraform_table(
                "many",
                "for_each = toset([\"x\", \"y.z\"])\nname = \"table-${each.key}\"",
            ),
        );
    assert_contains(&project.run(&["init"]).stderr, "for 4 tables");
    assert_eq!(project.check().headlines(), [""; 0]);
}

#[test]
fn nothing_is_overwritten_or_described_twice() {
    let project = Project::of(&orders(), "").with(FILE, "tables: {}\n");
    let run = project.run(&["init"]);
    assert_eq!((run.status, project.read(FILE).as_str()), (0, "tables: {}\n"));
    assert_contains(&run.stdout, "index: ByTotal");
    assert_contains(&run.stderr, "left as it is");
    assert_contains(&project.run(&["init", "--stdout"]).stdout, "index: ByTotal");

    let described = Project::of(&orders(), "complete: false");
    assert_eq!((described.run(&["init"]).status, described.path().join(FILE).exists()), (2, false));
}

#[test]
fn the_file_for_cdk_output_is_kept_outside_it() {
    let project = Project::new()
        .with("cdk.out/App.template.json", orders().template())
        .with(".gitignore", "cdk.out");
    assert_eq!(project.run(&["init", "cdk.out"]).status, 0);
    assert_contains(&project.read(FILE), "source: cdk.out/App.template.json");
    assert_eq!(project.check().json["summary"]["tables"], 1);
}

#[test]
fn a_printed_starter_holds_no_log_command_and_reads_back() {
    let project = Project::of(&Table::new("a##[error]b"), "");
    let starter = project.run(&["init", "--stdout"]).stdout;
    assert!(starter.contains("error]b") && !starter.contains("##["), "{starter}");
    assert_eq!(project.with("a.dynalint.yaml", starter).check().headlines(), [""; 0]);
}
