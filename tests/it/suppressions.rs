use crate::support::{Project, assert_contains, place, terraform_table};

const TEMPLATE: &str = "Resources:
  Main:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}, {AttributeName: mail, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      GlobalSecondaryIndexes:
        - KeySchema: [{AttributeName: mail, KeyType: HASH}]
          IndexName: One
          Projection: {ProjectionType: INCLUDE}
";

fn with_line(number: usize, edit: impl Fn(&str) -> String) -> Project {
    let lines = TEMPLATE
        .lines()
        .enumerate()
        .map(|(at, line)| if at + 1 == number { edit(line) } else { line.to_owned() });
    Project::new().with("t.yaml", lines.collect::<Vec<_>>().join("\n"))
}

#[test]
fn a_comment_works_on_or_above_the_line_its_index_or_its_table() {
    for number in [2, 9, 10, 11] {
        let beside = with_line(number, |line| {
            format!("{line}  # dynalint: ignore[invalid-table] it's known")
        });
        let above = with_line(number, |line| {
            format!("#dynalint:ignore [ invalid-table ]\n\n  # more words\n{line}")
        });
        for report in [beside.check(), above.check()] {
            assert_eq!(
                (report.headlines(), &report.json["summary"]["suppressed"]),
                (vec![], &1.into()),
                "line {number}"
            );
        }
    }
    let terraform = terraform_table("main", "range_key = \"x\" // dynalint: ignore[invalid-table]");
    assert_eq!(Project::new().with("main.tf", terraform).check().headlines(), [""; 0]);
}

#[test]
fn a_comment_that_hides_nothing_is_reported() {
    for (number, comment, expected) in [
        (5, "ignore[invalid-table]", "hides nothing"),
        (2, "ignore[invalid-table, fat-partition]", "of fat-partition hides nothing"),
        (2, "ignore[invalid-tables]", "did you mean `invalid-table`?"),
        (2, "ignore", "names no rule"),
    ] {
        let report = with_line(number, |line| format!("{line} # dynalint: {comment}")).check();
        assert_contains(&report.words("unused-suppression"), expected);
        assert_eq!(place(report.of("unused-suppression").unwrap()), format!("t.yaml:{number}"));
    }
    let elsewhere = with_line(2, |line| format!("{line} # dynalint: ignore[fat-partition]"));
    assert_eq!(elsewhere.check_with(&["--rule", "unused-suppression"]).headlines(), [""; 0]);
}

#[test]
fn text_in_a_string_is_not_a_comment() {
    let project =
        with_line(11, |line| line.replace('}', ", Note: 'see # dynalint: ignore[invalid-table]'}"));
    assert_eq!(project.check().headlines(), ["error[invalid-table]"]);
}

#[test]
fn an_entry_in_the_settings_narrows_by_table_and_index() {
    let with_entry = |fields: &str| {
        Project::new()
            .with("a/t.yaml", TEMPLATE)
            .with("dynalint.toml", format!("[[ignore]]\nrule = 'invalid-table'\n{fields}"))
    };
    for fields in ["", "table = 'Main'\nindex = 'One'\nreason = 'known'"] {
        assert_eq!(with_entry(fields).check().headlines(), [""; 0]);
    }
    for fields in ["table = 'Other'", "index = 'Two'"] {
        assert_eq!(
            with_entry(fields).check().headlines(),
            ["error[invalid-table]", "warning[unused-suppression]"]
        );
        assert_eq!(
            with_entry(fields).check_with(&["a"]).headlines(),
            ["error[invalid-table]"],
            "it may be for a table elsewhere"
        );
    }
}
