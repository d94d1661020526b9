//! Code through `init`, `patterns`, suppressions and the hook.

use super::{python, typescript};
use crate::support::assert_contains;

const DROPS: &str =
    "await db.send(new BatchWriteCommand({ RequestItems: { [TableName]: event.all } }));";

#[test]
fn init_writes_what_the_code_does_and_figures_then_apply() {
    let project = python(
        "table.put_item(Item={'PK': 'EVENTS', 'SK': f'EVENT#{event[\"eventId\"]}', 'email': event['email']})\nby_email(event)",
    );
    assert_eq!(project.run(&["init"]).status, 0);
    let file = project.read("patterns.dynalint.yaml");
    for part in ["PK: EVENTS", "SK: \"EVENT#{eventId}\"", "put: Event", "index: ByEmail"] {
        assert_contains(&file, part);
    }
    assert_eq!(project.check().headlines(), ["note[fat-partition]"]);

    project.write("patterns.dynalint.yaml", file.replace("# peak: 50/s", "peak: 1500/s"));
    assert_eq!(
        project.check().proved("fat-partition").map(|it| (it.0.to_owned(), it.1)),
        Some(("warning".to_owned(), 1500.0))
    );
}

#[test]
fn a_complete_file_counts_the_reads_in_code() {
    let patterns = "tables:\n  Orders:\n    complete: true\n    entities: {User: {attributes: {PK: id, SK: id, email: id}}}\n    patterns: {add: {put: User, rate: 10/s}}\n";
    assert_eq!(
        typescript("")
            .with("a.dynalint.yaml", patterns)
            .with("src/app.ts", "")
            .check()
            .severity("unused-index"),
        Some("warning")
    );
    let project = python("by_email(event)").with("a.dynalint.yaml", patterns);
    for named in [".", "a.dynalint.yaml", "template.yaml"] {
        assert_eq!(project.check_with(&[named]).severity("unused-index"), None, "{named}");
    }
}

#[test]
fn patterns_gives_the_reason_for_what_is_unresolved() {
    let project =
        typescript("await db.send(new ScanCommand({ TableName, IndexName: event.index }));")
            .with("Job.kt", "import software.amazon.awssdk.services.dynamodb.*;");
    let run = project.run(&["patterns"]);
    assert_eq!(run.status, 0);
    assert_contains(&run.stdout, "src/app.ts:8:1  its index is only known at run time");
    assert_contains(&run.stdout, "its language is not read");
    assert_contains(&project.run(&["check"]).stderr, "Not checked: 2 places in code");
    assert_contains(&project.run(&["check"]).stderr, "code in Kotlin");
}

#[test]
fn a_comment_in_code_suppresses() {
    let check = |comment: &str| {
        typescript(&format!("{comment}\n{DROPS}"))
            .check_with(&["--rule", "dropped-batch-items", "--rule", "unused-suppression"])
            .headlines()
    };
    assert_eq!(check(""), ["warning[dropped-batch-items]"]);
    assert_eq!(check("// dynalint: ignore[dropped-batch-items] a cache"), [""; 0]);
}

#[test]
fn the_hook_blocks_only_what_new_code_adds() {
    let project = typescript(DROPS).committed();
    let hook = || project.check_with(&["--base", "auto", "--new-only"]).headlines();
    project.write("src/app.ts", format!("\n\n{}", project.read("src/app.ts")));
    assert_eq!(hook(), [""; 0]);
    project.write(
        "src/app.ts",
        project.read("src/app.ts").replace(
            DROPS,
            &format!(
                "{DROPS}\nawait db.send(new GetCommand({{ TableName, Key: {{ PK: 'a' }} }}));"
            ),
        ),
    );
    assert_eq!(hook(), ["error[invalid-request]"]);
}

#[test]
fn a_refused_request_is_proved_with_the_values_of_the_code() {
    let project = super::python(
        "table.update_item(Key={'PK': 'SHOP#7', 'SK': 'HOURS'}, UpdateExpression='SET open = :o', ExpressionAttributeValues={':o': 9})",
    );
    let proofs = project.run(&["prove", "--format", "json", "--rule", "invalid-request"]).json();
    let steps = proofs["proofs"][0]["before"].as_array().unwrap();
    let request = &steps.iter().find(|it| it["error"] == "ValidationException").unwrap()["request"];
    assert_eq!(request["Key"]["PK"]["S"], "SHOP#7");
    assert_eq!(request["ExpressionAttributeValues"][":o"]["N"], "9");
}
