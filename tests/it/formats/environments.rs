//! Parameters, `samconfig.toml`, stages and nested stacks, each of which makes environments.

use crate::support::{Project, Report, assert_contains};

const ENV: &str = "Parameters: {Env: {Type: String, Default: dev, AllowedValues: [dev, prod]}}
Conditions: {Prod: !Equals [!Ref Env, prod]}";
const NOTHING: [&str; 0] = [];

/// A table called `T`. It is invalid unless `key_type` comes out as `S`.
fn table(key_type: &str, properties: &str, attributes: &str) -> String {
    format!(
        "{{T: {{Type: AWS::DynamoDB::Table, Properties: {{BillingMode: PAY_PER_REQUEST, \
         KeySchema: [{{AttributeName: id, KeyType: HASH}}], \
         AttributeDefinitions: [{{AttributeName: id, AttributeType: {key_type}}}], {properties}}}, {attributes}}}}}"
    )
}

fn template(sections: &str, resources: &str) -> String {
    format!("{sections}\nResources: {resources}")
}

fn service(sections: &str, resources: &str) -> String {
    format!(
        "service: shop\nprovider: {{name: aws}}\n{sections}\nresources:\n  Resources: {resources}"
    )
}

fn messages(report: &Report) -> Vec<String> {
    report.headlines();
    let failing = report.findings().iter().filter(|it| it["severity"] != "note");
    failing.map(|it| format!("{}: {}", it["rule"], it["message"].as_str().unwrap())).collect()
}

#[track_caller]
fn assert_one(report: &Report, rule: &str, ending: &str) {
    let messages = messages(report);
    assert!(
        matches!(&messages[..], [it] if it.contains(rule) && it.ends_with(ending)),
        "{messages:#?}"
    );
}

fn changed(project: Project, name: &str, after: &str) -> Report {
    project.committed().with(name, after).check_with(&["--base", "HEAD"])
}

#[test]
fn a_fault_is_reported_once_and_names_its_environment_unless_all_have_it() {
    let check = |key, arguments: &[&str]| {
        let resources = table(
            key,
            "TableName: !Sub '${Env}-t', TableClass: !If [Prod, STANDARD, STANDARD]",
            "",
        );
        Project::new().with("t.yaml", template(ENV, &resources)).check_with(arguments)
    };
    assert_one(&check("!If [Prod, typo, S]", &[]), "invalid-table", "(when Env is \"prod\")");
    assert_eq!(messages(&check("!If [Prod, typo, S]", &["--parameter", "Env=dev"])), NOTHING);
    assert!(matches!(&messages(&check("typo", &[]))[..], [it] if !it.contains("when")));
}

#[test]
fn a_table_that_the_default_environment_lacks_is_listed_apart() {
    let project = Project::new().with("t.yaml", template(ENV, &table("S", "", "Condition: Prod")));
    let listing = project.run(&["tables", "--format", "json"]).json();
    assert_eq!(
        (listing["tables"].to_string().as_str(), &listing["other_tables"][0]["id"]),
        ("[]", &"T".into())
    );
    assert_eq!(project.table_fields("/id", &["--parameter", "Env=prod"]), ["T"]);
    assert_eq!(project.run(&["cost", "--format", "json"]).json()["tables"].to_string(), "[]");
    for stray in ["env=prod", "Env=production"] {
        let run = project.run(&["check", "--parameter", stray]);
        assert_eq!(run.status, 2);
        assert_contains(&run.stderr, stray);
    }
}

#[test]
fn no_environment_is_invented() {
    let flag = "Parameters: {On: {Type: String, Default: 'false'}}
Conditions: {Yes: !Equals [!Ref On, 'true'], No: !Equals [!Ref On, 'false']}";
    let ruled_out = "Parameters: {A: {Type: String, Default: n}, B: {Type: String, Default: n}}
Conditions: {Yes: !Equals [!Ref A, y], No: !Not [!Equals [!Ref B, y]]}
Rules: {Both: {RuleCondition: !Equals [!Ref B, y], Assertions: [{Assert: !Equals [!Ref A, y]}]}}";
    let blank = "Parameters: {A: {Type: String, Default: ''}, B: {Type: String, Default: ''}}
Conditions: {Yes: !Not [!Equals [!Ref A, '']]}";
    let neither = "!If [Yes, S, !If [No, S, typo]]";
    for (sections, key) in [(flag, neither), (ruled_out, neither), (blank, "!If [Yes, !Ref B, S]")]
    {
        let project = Project::new().with("t.yaml", template(sections, &table(key, "", "")));
        assert_eq!(messages(&project.check()), NOTHING, "{sections}");
    }
}

#[test]
fn each_of_many_parameters_is_tried() {
    let numbers = || 0..20;
    let parameters: String =
        numbers().map(|n| format!("P{n}: {{Type: String, Default: n}}, ")).collect();
    let conditions: String = numbers().map(|n| format!("C{n}: !Equals [!Ref P{n}, y], ")).collect();
    let name: String = numbers().map(|n| format!("!If [C{n}, a, b], ")).collect();
    let sections = format!("Parameters: {{{parameters}}}\nConditions: {{{conditions}}}");
    let resources = table("!If [C19, typo, S]", &format!("TableName: !Join ['', [{name}]]"), "");
    let report = Project::new().with("t.yaml", template(&sections, &resources)).check();
    assert_eq!(messages(&report).len(), 1);
    assert_contains(&messages(&report)[0], "P19 is \"y\"");
}

#[test]
fn a_mapping_has_an_entry_for_each_environment() {
    let sections = format!("{ENV}\nMappings: {{M: {{dev: {{Key: S}}, prod: {{Key: typo}}}}}}");
    let project = Project::new()
        .with("t.yaml", template(&sections, &table("!FindInMap [M, !Ref Env, Key]", "", "")));
    assert_one(&project.check(), "invalid-table", "(when Env is not \"dev\")");
}

#[test]
fn an_environment_is_compared_only_with_itself() {
    let named = |more: &str, attributes| {
        table("S", &format!("TableName: !Sub '${{Env}}-t', {more}"), attributes)
    };
    let before = || Project::new().with("t.yaml", template(ENV, &named("", "")));
    let protected = named("DeletionProtectionEnabled: !If [Prod, true, false]", "");
    assert_eq!(messages(&changed(before(), "t.yaml", &template(ENV, &protected))), NOTHING);

    let plain = || Project::new().with("t.yaml", template("", &table("S", "", "")));
    let new_switch =
        template(ENV, &table("S", "TableName: !If [Prod, named, !Ref AWS::NoValue]", ""));
    assert_eq!(messages(&changed(plain(), "t.yaml", &new_switch)), NOTHING);

    let everywhere = Project::new().with("t.yaml", template(ENV, &table("S", "", "")));
    let dev_only =
        template(&ENV.replace("Env, prod", "Env, dev"), &table("S", "", "Condition: Prod"));
    assert_one(
        &changed(everywhere, "t.yaml", &dev_only),
        "table-replacement",
        "(when Env is not \"dev\")",
    );
}

#[test]
fn samconfig_gives_environments() {
    let config = |name: &str, key: &str| {
        format!(
            "version = 0.1\n[dev.deploy.parameters]\nparameter_overrides = 'Name=dev-t'
[prod.deploy.parameters]\nparameter_overrides = ['Name=\"{name}\"', 'ParameterKey=Key,ParameterValue={key}']"
        )
    };
    let sections = "Parameters: {Name: {Type: String}, Key: {Type: String, Default: S}}";
    let project = |key| {
        let template = template(sections, &table("!Ref Key", "TableName: !Ref Name", ""));
        Project::new().with("template.yaml", template).with("samconfig.toml", config("live", key))
    };
    let ending = "(when SAM's environment is \"prod\")";
    assert_one(&project("typo").check(), "invalid-table", ending);
    assert_one(&project("typo").check_with(&["--parameter", "Name=live"]), "invalid-table", ending);
    assert!(project("typo").check_with(&["--parameter", "Name=dev-t"]).findings().is_empty());
    assert_one(
        &changed(project("S"), "samconfig.toml", &config("renamed", "S")),
        "table-replacement",
        ending,
    );
    assert_one(&project("S").with("samconfig.toml", "[").check(), "unchecked-table", "not checked");
}

#[test]
fn stages_are_found_wherever_a_service_tells_them_apart() {
    for (sections, key, (file, text)) in [
        ("custom: {keys: {dev: S, prod: typo}}", "'${self:custom.keys.${sls:stage}}'", ("x", "")),
        ("params: {default: {key: S}, prod: {key: typo}}", "'${param:key}'", ("x", "")),
        (
            "",
            "\"${file(./keys.${opt:stage, 'dev'}.json):key}\"",
            ("keys.prod.json", r#"{"key": "typo"}"#),
        ),
        ("", "!If [!Equals ['${sls:stage}', prod], typo, S]", ("x", "")),
        (
            "useDotenv: true",
            "'${env:KEY, \"S\"}'",
            (".env.prod", "# keys\nexport KEY=\"typo\" # why\n"),
        ),
        ("useDotenv: true", "'${env:KEY, \"S\"}'", (".env.prod", "# keys\rKEY=typo\r")),
    ] {
        let project = Project::new()
            .with("serverless.yml", service(sections, &table(key, "", "")))
            .with(file, text);
        assert_one(&project.check(), "invalid-table", "(when the stage is \"prod\")");
        assert_eq!(messages(&project.check_with(&["--parameter", "stage=dev"])), NOTHING);
    }
}

#[test]
fn a_stage_may_have_a_file_of_tables() {
    let project = || {
        Project::new()
            .with("serverless.yml", service("", "${file(tables-${opt:stage}.yml)}"))
            .with("tables-dev.yml", table("S", "", ""))
            .with("tables-prod.yml", table("S", "", ""))
    };
    assert_eq!(project().table_fields("/id", &[]), ["T"]);
    assert_eq!(messages(&project().check()), NOTHING);
    assert_one(
        &changed(project(), "tables-prod.yml", "{}"),
        "table-replacement",
        "(when the stage is \"prod\")",
    );
}

#[test]
fn an_index_named_after_its_stage_serves_the_same_patterns() {
    let resources = "{T: {Type: AWS::DynamoDB::Table, Properties: {BillingMode: PAY_PER_REQUEST,
    TableName: '${self:custom.names.${sls:stage}}', KeySchema: [{AttributeName: id, KeyType: HASH}],
    AttributeDefinitions: [{AttributeName: id, AttributeType: S}, {AttributeName: x, AttributeType: S}],
    GlobalSecondaryIndexes: [{IndexName: 'x-${sls:stage}', KeySchema: [{AttributeName: x, KeyType: HASH}], Projection: {ProjectionType: ALL}}]}}}";
    let usage = "version: 1
tables:
  T:
    complete: true
    entities: {E: {attributes: {id: id, x: id}}}
    patterns: {add: {put: E}, find: {query: E, index: x-dev}}";
    let project = Project::new()
        .with("serverless.yml", service("custom: {names: {dev: one, prod: two}}", resources))
        .with("t.dynalint.yaml", usage);
    assert_eq!(project.check().headlines(), NOTHING);
}

fn parent(stacks: &[(&str, &str, &str)]) -> String {
    let stack = |(id, name, attributes): &(&str, &str, &str)| {
        format!(
            "\n  {id}: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: db.yaml, Parameters: {{Name: {name}, Env: !Ref Env}}}}, {attributes}}}"
        )
    };
    template(
        ENV,
        &format!(
            "\n  Q: {{Type: AWS::SQS::Queue}}{}",
            stacks.iter().map(stack).collect::<String>()
        ),
    )
}

fn nested(key: &str, stacks: &[(&str, &str, &str)]) -> Project {
    let sections = "Parameters: {Name: {Type: String}, Env: {Type: String}}\nConditions: {Prod: !Equals [!Ref Env, prod]}";
    let child = template(sections, &table(key, "TableName: !Ref Name", ""));
    Project::new().with("root.yaml", parent(stacks)).with("db.yaml", child)
}

#[test]
fn a_nested_stack_is_read_with_its_parents_values() {
    let twice = nested("S", &[("A", "first", ""), ("B", "second", "")]);
    assert_eq!(twice.table_fields("/name", &[]), ["first", "second"]);
    assert_one(
        &nested("!If [Prod, typo, S]", &[("A", "first", "")]).check(),
        "invalid-table",
        "(when Env is \"prod\")",
    );
    let twice = nested("typo", &[("A", "first", ""), ("B", "second", "")]);
    assert_eq!(messages(&twice.check()).len(), 1);
}

#[test]
fn what_a_parent_does_to_a_nested_stack_changes_its_tables() {
    let first = ("A", "first", "");
    for (before, after, is_lost) in [
        (first, &[first, ("B", "second", "")][..], false),
        (first, &[("A", "other", "")], true),
        (first, &[("B", "first", "")], true),
        (first, &[("A", "first", "Condition: Prod")], true),
        (first, &[], true),
        (("A", "first", "DeletionPolicy: Retain"), &[], false),
    ] {
        let found = messages(&changed(nested("S", &[before]), "root.yaml", &parent(after)));
        assert_eq!(found.len(), usize::from(is_lost), "{after:?} {found:?}");
        found.iter().for_each(|it| assert_contains(it, "table-replacement"));
    }
    let uploaded =
        parent(&[first]).replace("db.yaml", "'https://s3.amazonaws.com/b/1f3a.template'");
    assert_one(
        &changed(nested("S", &[first]), "root.yaml", &uploaded),
        "unchecked-table",
        "cannot be read now",
    );
    let found_at_last = nested("S", &[]).with("root.yaml", uploaded);
    assert_eq!(messages(&changed(found_at_last, "root.yaml", &parent(&[first]))), NOTHING);
}

#[test]
fn stacks_that_nest_without_end_are_read_once_or_refused() {
    let level = |next: usize, copies: usize| {
        let stack = |n| {
            format!(
                "S{n}: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: t{next}.yaml}}}}, "
            )
        };
        template(
            "",
            &format!(
                "{{{}T: {{Type: AWS::Serverless::SimpleTable}}}}",
                (0..copies).map(stack).collect::<String>()
            ),
        )
    };
    let ring =
        (0..3).fold(Project::new(), |it, n| it.with(&format!("t{n}.yaml"), level((n + 1) % 3, 1)));
    assert_eq!(ring.tables(&[]).len(), 3);
    let fan = (0..3).fold(Project::new(), |it, n| it.with(&format!("t{n}.yaml"), level(n + 1, 20)));
    assert_contains(&fan.check().problems(), "past the limit");
}
