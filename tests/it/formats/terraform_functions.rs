use serde_json::{Value, json};

use crate::support::{Project, terraform_table};

const FUNCTION: &str = r#"
variable "prefix" {}
resource "aws_iam_role" "worker" {}
resource "aws_lambda_function" "worker" {
  handler = "index.handler"
  runtime = "python3.12"
  role    = aws_iam_role.worker.arn
  environment {
    variables = { ORDERS = aws_dynamodb_table.orders.name, STORED = data.aws_ssm_parameter.table.value }
  }
}
resource "aws_ssm_parameter" "table" {
  name  = "/orders"
  value = aws_dynamodb_table.orders.id
}
data "aws_ssm_parameter" "table" { name = "/orders" }
resource "aws_lambda_event_source_mapping" "changes" {
  function_name    = aws_lambda_function.worker.arn
  event_source_arn = aws_dynamodb_table.orders.stream_arn
}
resource "aws_iam_role_policy" "reads" {
  role = aws_iam_role.worker.id
  policy = jsonencode({
    Statement = [{ Effect = "Allow", Action = "dynamodb:Query", Resource = ["${aws_dynamodb_table.orders.arn}/index/*"] }]
  })
}
data "aws_iam_policy_document" "writes" {
  statement {
    actions   = ["dynamodb:PutItem"]
    resources = [aws_dynamodb_table.orders.arn]
  }
}
resource "aws_iam_policy" "writes" { policy = data.aws_iam_policy_document.writes.json }
resource "aws_iam_role_policy_attachment" "each" {
  for_each   = { own = aws_iam_policy.writes.arn, logs = "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole" }
  role       = aws_iam_role.worker.name
  policy_arn = each.value
}
"#;

fn function(more: &str) -> Value {
    let table = terraform_table("orders", "name = \"${var.prefix}-orders\"");
    let project = Project::new().with("main.tf", format!("{table}{FUNCTION}{more}"));
    project.run(&["tables", "--format", "json"]).json()["functions"][0].clone()
}

#[test]
fn a_function_has_its_settings_grants_and_streams() {
    let function = function("");
    let is_orders = |it: &Value| it.as_str().unwrap().contains("aws_dynamodb_table.orders");
    assert!(is_orders(&function["settings"]["ORDERS"][0]), "{function:#}");
    assert_eq!(function["settings"]["STORED"], function["settings"]["ORDERS"]);
    assert!(is_orders(&function["streams"][0]["stream"]), "{function:#}");
    let grants = function["grants"].as_array().unwrap();
    let actions: Vec<_> = grants.iter().map(|it| &it["actions"][0]).collect();
    assert_eq!(actions, ["dynamodb:Query", "dynamodb:PutItem"]);
    assert!(grants[0]["resources"][0].as_str().unwrap().ends_with("/index/*"), "{function:#}");
    assert_eq!(function["grants_are_complete"], json!(true));
}

#[test]
fn a_role_is_not_fully_known_if_anything_unknown_may_add_to_it() {
    let attachment = |role, policy| {
        format!(
            "resource \"aws_iam_role_policy_attachment\" \"more\" {{\n role = {role}\n policy_arn = {policy}\n}}\n"
        )
    };
    for more in [
        attachment("aws_iam_role.worker.name", "var.prefix"),
        attachment("var.prefix", "aws_iam_policy.writes.arn"),
        "module \"grants\" {\n source = \"acme/grants/aws\"\n role_name = aws_iam_role.worker.name\n}\n".into(),
    ] {
        assert_eq!(function(&more)["grants_are_complete"], json!(false), "{more}");
    }
}
