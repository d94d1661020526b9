//! Which code is followed, and how far.

use super::{requests, stack, typescript};

#[test]
fn tests_and_others_code_are_left_out() {
    let code = "new (require('aws-sdk').DynamoDB)().scan({ TableName: 'x' });\n";
    let project =
        ["src/app.test.js", "tests/a.js", "dist/a.js", "vendor/a.js", "node_modules/a/a.js"]
            .iter()
            .fold(stack(), |project, name| project.with(name, code));
    assert_eq!(requests(&project.with("src/bundle.js", code.trim().repeat(200))), [""; 0]);
}

#[test]
fn recursion_and_growth_are_bounded() {
    let doubling: String = (0..60)
        .map(|n| format!("const f{} = (s) => f{n}(s + s) + f{n}([s, s]);\n", n + 1))
        .collect();
    let body = format!(
        "await db.send(new ScanCommand({{ TableName }}));\nconst again = (x) => again(again(x));\nconst f0 = (s) => s;\n{doubling}again(1); f60('a');"
    );
    assert!(requests(&typescript(&body)).contains(&"Scan Orders".to_owned()));
}
