//! What a person sees: the gravest findings last, one for each cause, and few notes.

use crate::support::{Project, Table, assert_contains, invalid_template};

/// An error in the first file, and a different note in each of the others.
fn with_notes(count: usize) -> Project {
    (0..count).fold(Project::new().with("a.json", invalid_template()), |project, n| {
        let table = Table::new("id").gsi(&format!("ByStatus{n}"), "status", "KEYS_ONLY");
        project.with(&format!("note{n}.json"), table.template())
    })
}

#[test]
fn errors_come_last() {
    for format in ["full", "short"] {
        let text = with_notes(2).run(&["check", "--format", format]).stdout;
        assert!(text.rfind("note[").unwrap() < text.find("error[").unwrap(), "{text}");
    }
}

#[test]
fn notes_shrink_as_they_grow_in_number() {
    let labels = |text: &str| text.matches("may be a hot partition").count();
    assert_eq!(labels(&with_notes(5).run(&["check"]).stdout), 5);
    let listed = with_notes(6).run(&["check"]).stdout;
    assert_eq!((labels(&listed), listed.matches(": note[fat-partition]").count()), (0, 6));
    let many = with_notes(21);
    let counted = many.run(&["check"]).stdout;
    assert!(counted.starts_with("21 note[fat-partition]\n`--format short` lists"), "{counted}");
    assert_contains(&counted, "error[invalid-table]");
    assert_eq!(labels(&many.run(&["check", "--show-notes"]).stdout), 21);
}

#[test]
fn copies_of_a_fault_are_labels_of_one_finding() {
    let project =
        with_notes(0).with("b.json", invalid_template()).with("c.json", invalid_template());
    let text = project.run(&["check"]).stdout;
    assert_eq!((text.matches("error[").count(), text.matches("the same here").count()), (1, 2));
    assert_eq!(project.check().findings().len(), 3);
}

#[test]
fn statistics_count_each_rule() {
    let run = with_notes(12).run(&["check", "--statistics"]);
    assert_eq!(
        (&*run.stdout, run.status),
        ("12 note[fat-partition]\n 1 error[invalid-table]\n", 1)
    );
}
