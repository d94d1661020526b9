//! Frameworks that make tables from a file of their own. For Architect and Amplify, the expected
//! tables are those in the templates that the real tools give for the same input.

use crate::support::{Project, assert_contains, place, text};

/// Each table as `id key`, and after it each index as `name key projection`.
pub fn shapes(project: &Project) -> Vec<String> {
    let key = |it: &serde_json::Value| {
        let sides = ["partition_key", "sort_key"].map(|side| it[side].as_array().unwrap());
        sides
            .into_iter()
            .flatten()
            .map(|it| it.as_str().unwrap_or("?"))
            .collect::<Vec<_>>()
            .join(",")
    };
    let mut lines = Vec::new();
    for table in project.tables(&[]) {
        lines.push(format!("{} {}", text(&table["id"]), key(&table)));
        lines.extend(table["indexes"].as_array().unwrap().iter().map(|it| {
            let word = |field: &str| it[field].as_str().unwrap_or("?").to_owned();
            format!("  {} {} {}", word("name"), key(it), word("projection"))
        }));
    }
    lines
}

/// The errors and warnings.
pub fn faults(project: &Project, arguments: &[&str]) -> Vec<String> {
    let mut all = project.check_with(arguments).headlines();
    all.retain(|it| !it.starts_with("note"));
    all
}

/// Commits a project, and then makes one replacement in a file.
pub fn edited(project: Project, name: &str, from: &str, to: &str) -> Project {
    let project = project.committed();
    assert_contains(&project.read(name), from);
    project.write(name, project.read(name).replace(from, to));
    project
}

pub const BASE: &[&str] = &["--base", "HEAD"];

const MANIFEST: &str = "@app
shop

@tables
order-lines # one for each product
  orderId *String
  line **Number
  expires TTL
userHTTP_v2
  id *
@tables-indexes
order-lines
  product *String
  soldAt **Number
  projection price note
order-lines
  seller *String
  name \"bySeller\"
  projection keys
";

#[test]
fn an_architect_manifest_is_read_in_each_form() {
    let expected = [
        "OrderLinesTable orderId,line",
        "  product-soldAt-index product,soldAt INCLUDE",
        "  bySeller seller KEYS_ONLY",
        "UserHTTPV2Table id",
    ];
    for (name, text) in [("app.arc", MANIFEST.to_owned()), (".arc", MANIFEST.replace('\n', "\r\n"))]
    {
        assert_eq!(shapes(&Project::new().with(name, text)), expected);
    }
    let json = r#"{"app": "shop", "tables": {"notes": {"id": "*String"}}}"#;
    assert_eq!(shapes(&Project::new().with("arc.json", json)), ["NotesTable id"]);
}

#[test]
fn architects_data_client_is_bound_by_the_tables_name() {
    let code = |statement: &str| {
        let code = format!(
            "import arc from '@architect/functions';\nexport async function handler(e) {{\n  const db = await arc.tables();\n  return {statement};\n}}"
        );
        Project::new().with("app.arc", MANIFEST).with("src/http/get-index/index.mjs", code)
    };
    assert_eq!(faults(&code("db.userHTTP_v2.get({ id: e.id })"), &[]), [""; 0]);
    for wrong in [
        "db['order-lines'].get({ id: e.id })",
        "db._doc.get({ TableName: db.name('order-lines'), Key: { id: e.id } })",
    ] {
        assert_eq!(faults(&code(wrong), &[]), ["error[invalid-request]"], "{wrong}");
    }
}

#[test]
fn architect_deploys_as_cloudformation_does() {
    let project = Project::new().with("app.arc", MANIFEST);
    let project = edited(project, "app.arc", "projection keys", "projection all");
    assert_eq!(faults(&project, BASE), ["error[undeployable-change]"]);
}

const BLOG: &str = r#"enum State { OPEN DONE }
type Blog @model {
  site: ID! @primaryKey(sortKeyFields: ["year", "slug"])
  year: Int!
  slug: String!
  posts: [Post] @hasMany
}
"#;
const POSTS: &str = r#"type Post @model {
  id: ID!
  state: State @index(sortKeyFields: "rank", projection: { type: KEYS_ONLY })
  rank: Float @index(name: "byRank")
  tags: [Tag] @manyToMany(relationName: "postTags")
}
type Tag @model {
  label: String! @primaryKey
  posts: [Post] @manyToMany(relationName: "postTags")
}
"#;

#[test]
fn amplify_models_and_their_relations_make_tables_and_indexes() {
    let whole = Project::new().with("schema.graphql", format!("{BLOG}{POSTS}"));
    let split = Project::new()
        .with("amplify/backend/api/blog/schema/a.graphql", BLOG)
        .with("amplify/backend/api/blog/schema/more/b.graphql", POSTS);
    for project in [whole, split] {
        let mut found = shapes(&project);
        found.sort();
        assert_eq!(
            found,
            [
                "  byPost postId ALL",
                "  byRank rank ALL",
                "  byTag tagLabel ALL",
                "  gsi-Blog.posts blogPostsSite,blogPostsYear#blogPostsSlug ALL",
                "  postsByStateAndRank state,rank KEYS_ONLY",
                "BlogTable site,year#slug",
                "PostTable id",
                "PostTagsTable id",
                "TagTable label",
            ]
        );
        assert_eq!(faults(&project, &[]), [""; 0]);
    }
}

#[test]
fn amplify_adds_many_indexes_at_once_but_loses_data_with_a_key() {
    let change = |from, to| {
        let project = Project::new().with("schema.graphql", format!("{BLOG}{POSTS}"));
        faults(&edited(project, "schema.graphql", from, to), BASE)
    };
    assert_eq!(change("year: Int!", "year: Int! @index\n  owner: ID @index"), [""; 0]);
    assert_eq!(change("KEYS_ONLY", "ALL"), ["warning[index-rebuild]"]);
    assert_contains(
        &change("  id: ID!", "  slug: ID! @primaryKey").concat(),
        "error[table-replacement]",
    );
}

#[test]
fn a_broken_schema_is_an_error_only_if_it_has_models() {
    let check = |text| Project::new().with("schema.graphql", text).check();
    assert_contains(&check("type A @model {").problems(), "not valid GraphQL");
    assert_eq!(check("type A {").status, 0);
}

const TEMPLATE: &str = "Resources:
  {% for queue in queues %}
  {{ queue }}Queue: {Type: AWS::SQS::Queue}
  {% endfor %}
  Users:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: {{ stage }}-users # é
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      AttributeDefinitions:
        - {AttributeName: id, AttributeType: S}
        {% if DEFINED %}
        - {AttributeName: email, AttributeType: S}
        {% endif %}
      {% if stage == 'prod' %}
      GlobalSecondaryIndexes:
        - IndexName: byEmail
          KeySchema: [{AttributeName: email, KeyType: HASH}]
          Projection: {ProjectionType: KEYS_ONLY}
      {% endif %}
";

#[test]
fn a_jinja_table_is_checked_for_both_answers_to_its_one_test() {
    for name in ["t.yml.j2", "t.yaml"] {
        let project = |test| Project::new().with(name, TEMPLATE.replace("DEFINED", test));
        assert_eq!(shapes(&project("stage == 'prod'")), ["Users id", "  byEmail email KEYS_ONLY"]);
        assert_eq!(faults(&project("stage == 'prod'"), &[]), [""; 0]);
        let report = project("stage != 'prod'").check();
        let places: Vec<_> = report.findings().iter().map(place).collect();
        assert!(places.contains(&format!("{name}:14")), "{places:?}");
        assert_eq!(report.headlines(), ["error[invalid-table]"; 2]);
        // Nothing says how two tests go together.
        assert_eq!(faults(&project("has_email"), &[]), ["warning[unchecked-table]"]);
    }
}

const MODULE: &str = r#"
variable "key" {}
variable "defined" { default = "id" }
resource "aws_dynamodb_table" "this" {
  name         = "orders"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = var.key
  attribute {
    name = var.defined
    type = "S"
  }
}"#;

fn unit(rest: &str) -> Project {
    let source = "terraform {\n  source = \"${get_terragrunt_dir()}/../../modules//table\"\n}\n";
    Project::new()
        .with("modules/table/main.tf", MODULE)
        .with("live/env.hcl", "locals {\n  key = \"pk\"\n}")
        .with("live/root.hcl", "inputs = { defined = \"pk\" }")
        .with("live/orders/terragrunt.hcl", format!("{source}{rest}"))
}

#[test]
fn terragrunt_gives_a_module_its_inputs() {
    let own = "locals {\n  env = read_terragrunt_config(find_in_parent_folders(\"env.hcl\"))\n}\ninputs = { key = local.env.locals.key }\n";
    let include = |name| {
        format!("include \"root\" {{\n  path = find_in_parent_folders(\"{name}\")\n}}\n{own}")
    };
    let project = unit(&include("root.hcl"));
    assert_eq!(shapes(&project), ["aws_dynamodb_table.this pk"]);
    assert_eq!(faults(&project, &[]), [""; 0]);
    assert_eq!(faults(&unit(own), &[])[0], "error[invalid-table]");
    // What is not there may set the other variable.
    assert_eq!(faults(&unit(&include("generated.hcl")), &[]), [""; 0]);
    assert_eq!(
        faults(&edited(project, "live/root.hcl", "pk", "id"), BASE)[0],
        "error[invalid-table]"
    );
}

#[test]
fn a_manifest_or_a_unit_that_does_not_parse_is_no_pass() {
    let json = r#"{"app": "shop", "tables": {"notes": {"id": "*String"},}}"#;
    assert_eq!(Project::new().with("arc.json", json).run(&["check"]).status, 2);
    assert_eq!(unit("inputs = {").run(&["check"]).status, 2);
    let include = "include {\n  path = find_in_parent_folders(\"root.hcl\")\n}";
    let report = unit(include).with("live/root.hcl", "inputs = {").check();
    assert_contains(&report.words("unchecked-table"), "root.hcl does not parse");
}

#[test]
fn source_beside_a_terragrunt_unit_is_still_read() {
    for unit in ["", "inputs = {", "terraform {\n  source = \"git::ssh://example.com/vpc\"\n}"] {
        let project = Project::new().with("main.tf", MODULE).with("terragrunt.hcl", unit);
        assert_eq!(project.table_fields("/name", &[]), ["orders"], "{unit}");
    }
}

#[test]
fn terragrunt_knows_the_registrys_table_module_and_says_when_another_is_missing() {
    let project = |source| {
        let inputs =
            r#"{ name = "orders", hash_key = "id", attributes = [{ name = "id", type = "S" }] }"#;
        let text = format!("terraform {{\n  source = \"{source}\"\n}}\ninputs = {inputs}\n");
        Project::new().with("orders/terragrunt.hcl", text)
    };
    let known = project("tfr:///terraform-aws-modules/dynamodb-table/aws?version=4.0.0");
    assert_eq!(shapes(&known), ["aws_dynamodb_table.this[0] id"]);
    assert_eq!(known.table_fields("/location/file", &[]), ["orders/terragrunt.hcl"]);
    let missing = project("git::ssh://example.com/modules.git//table");
    assert_eq!(faults(&missing, &[]), ["warning[unchecked-table]"]);
}
