//! Small inputs that each use up a limit.

/// What the input does, the name of its file, and its text.
pub fn inputs() -> Vec<(&'static str, &'static str, String)> {
    vec![
        ("YAML aliases", "template.yaml", aliases()),
        ("nested JSON", "template.json", nested_json()),
        ("CloudFormation conditions", "template.yaml", conditions()),
        ("CloudFormation loops", "template.yaml", loops()),
        ("Serverless variables", "serverless.yml", variables()),
        ("Terraform text", "main.tf", doubled_locals("\"${LAST}${LAST}\"", "\"ab\"")),
        ("Terraform lists", "main.tf", doubled_locals("concat(LAST, LAST)", "[\"a\"]")),
        ("Terraform loops", "main.tf", terraform_loops()),
        ("Terraform instances", "main.tf", terraform_table("count = 1000000\n  name = \"t\"")),
        ("Terraform modules", "main.tf", terraform_modules()),
        ("calls in code", "app.js", call_tree()),
        ("branches in code", "app.js", branches()),
        ("text in code", "app.py", doubled_text()),
        ("CDK constructs", "app.js", constructs()),
    ]
}

const TABLE: &str = "Resources:
  Main:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
";
const CLIENT: &str = "const db = new (require('aws-sdk').DynamoDB.DocumentClient)();\n";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|n| line(n) + "\n").collect()
}

fn aliases() -> String {
    let levels = lines(40, |n| format!("  a{n}: &a{n} [*a{0}, *a{0}, *a{0}]", n - 1));
    format!("Metadata:\n  a0: &a0 [x]\n{levels}{TABLE}      Tags: *a40\n")
}

fn nested_json() -> String {
    let table = r#""Resources": {"Main": {"Type": "AWS::DynamoDB::Table"}}"#;
    format!("{{{table}, \"Metadata\": {}{}}}", "[".repeat(1 << 20), "]".repeat(1 << 20))
}

fn conditions() -> String {
    let parameters = lines(60, |n| format!("  P{n}: {{Type: String, AllowedValues: [a, b]}}"));
    let tests = lines(60, |n| format!("  C{n}: !Equals [!Ref P{n}, a]"));
    let parts = lines(60, |n| format!("          - !If [C{n}, a, b]"));
    let table = format!("{TABLE}      TableName: !Join\n        - ''\n        -\n{parts}");
    let body = table.trim_start_matches("Resources:\n");
    let tables = lines(300, |n| body.replace("Main", &format!("Main{n}")));
    format!("Parameters:\n{parameters}Conditions:\n{tests}Resources:\n{tables}")
}

fn loops() -> String {
    let values: Vec<_> = (0..40).map(|n| format!("v{n}")).collect();
    let table = serde_json::json!({ "T${A}${B}${C}${D}${E}": { "Type": "AWS::DynamoDB::Table" } });
    let wrap =
        |inner, name| serde_json::json!({ format!("Fn::ForEach::{name}"): [name, values, inner] });
    let resources = ["A", "B", "C", "D", "E"].into_iter().fold(table, wrap);
    format!("Transform: AWS::LanguageExtensions\nResources: {resources}\n")
}

fn variables() -> String {
    let levels =
        lines(40, |n| format!("  v{n}: ${{self:custom.v{0}}}${{self:custom.v{0}}}", n - 1));
    let table = format!("{TABLE}      TableName: ${{self:custom.v40}}").replace('\n', "\n  ");
    format!(
        "service: app\nprovider: {{name: aws}}\ncustom:\n  v0: ab\n{levels}resources:\n  {table}\n"
    )
}

fn terraform_table(arguments: &str) -> String {
    format!("resource \"aws_dynamodb_table\" \"main\" {{\n  {arguments}\n  hash_key = \"id\"\n}}\n")
}

fn doubled_locals(double: &str, first: &str) -> String {
    let level = |n| format!("  v{n} = {}", double.replace("LAST", &format!("local.v{}", n - 1)));
    let table = terraform_table("name = jsonencode(local.v40)");
    format!("locals {{\n  v0 = {first}\n{}}}\n{table}", lines(40, level))
}

fn terraform_loops() -> String {
    let wrap = |inner, name| format!("[for {name} in range(1000) : {inner}]");
    let loops = ["a", "b", "c", "d"].into_iter().fold("a + b".to_owned(), wrap);
    terraform_table(&format!("name = jsonencode({loops})"))
}

fn terraform_modules() -> String {
    let call = |n| format!("module \"m{n}\" {{\n  source = \"./\"\n  count = 50\n}}");
    lines(4, call) + &terraform_table("name = \"t\"")
}

fn call_tree() -> String {
    let level = |n| {
        format!("exports.f{n} = (k) => ['a', 'b', 'c'].map((it) => exports.f{}(k + it));", n - 1)
    };
    format!(
        "{CLIENT}exports.f0 = (k) => db.get({{ TableName: k, Key: {{ id: k }} }});\n{}",
        lines(40, level)
    )
}

fn branches() -> String {
    let step = |n| {
        format!(
            "  if (e.a{n} && e.b{}) {{ r[e.k{n}] = await db.get({{ ...r, Key: {{ id: r.x }} }}); r = {{ ...r, x: r }}; }}",
            n % 7
        )
    };
    let handler = |n| {
        format!(
            "exports.h{n} = async (e) => {{\n  let r = {{ TableName: 't' }};\n{}}};",
            lines(100, step)
        )
    };
    CLIENT.to_owned() + &lines(40, handler)
}

fn doubled_text() -> String {
    let request = "boto3.resource('dynamodb').Table(name).put_item(Item={'id': names})";
    let steps = lines(200, |_| "name = name + name\nnames = names + names + [name]".to_owned());
    format!("import boto3\nname, names = 'ab', []\n{steps}{request}\n")
}

fn constructs() -> String {
    "const { App, Stack, aws_dynamodb: db } = require('aws-cdk-lib');
const ids = Array.from('abcdefghijklmnopqrstuvwxyz'), stack = new Stack(new App(), 'Main');
const table = (id) => new db.Table(stack, id, { partitionKey: { name: 'id', type: db.AttributeType.STRING } });
"
    .to_owned()
        + &lines(20, |n| format!("const f{n} = (id) => [{}];", ["a", "b", "c"].map(|it| format!("f{}(id + '{it}')", n - 1)).join(", ")))
        + "const f0 = table;\nf20('T');\n"
}
