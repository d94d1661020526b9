//! What a table looks like in each form that no loader reads.

use super::{Sign, Strength};

const JAVASCRIPT: &[&str] = &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
const YAML: &[&str] = &["yaml", "yml"];
/// Text that another program turns into a definition.
pub(super) const TEMPLATED: &[&str] = &[
    "j2",
    "jinja",
    "jinja2",
    "tpl",
    "tmpl",
    "tftpl",
    "gotmpl",
    "erb",
    "ejs",
    "hbs",
    "mustache",
    "liquid",
    "njk",
    "jsonnet",
    "libsonnet",
    "cue",
];
const CODE: &[&str] = &[
    "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "py", "go", "java", "kt", "scala",
    "groovy", "clj", "cs", "fs", "rb", "rs", "php", "swift", "dart", "ex", "cpp",
];

pub const DESCRIBE: &str =
    "check the output of `aws dynamodb describe-table` in its place, and suppress this finding";

/// The construction of a class called `Table` or the like, or a subclass of it, in any language.
/// A qualifier must suggest DynamoDB, since Glue and Timestream have tables too.
const TABLE_CLASS: &str = r"(?x)
    \b(?:new|extends)\s+ (?:[\w.]*(?i:dynamo|db)\w*\.)? (?:Cfn(?:Global)?)?Table(?:V2)? \s*[({]
  | (?:^|[^\w.]) (?:[\w.]*(?i:dynamo|db)\w*\.)? (?:New)?(?:Cfn(?:Global)?)?Table(?:V2)?
    (?: \(\s*(?:self|scope|stack|this)\b | \.Builder\b | \): )
  | \bawsdynamodb\.New\w*Table\w*\(";

const CDK: Sign = Sign {
    form: "a kind of CDK source",
    extensions: CODE,
    words: &["aws-cdk", "aws_cdk", "awscdk", "monocdk", "Amazon.CDK"],
    pattern: TABLE_CLASS,
    also: r"aws[-_]?dynamodb|services\.dynamodb|AWS\.DynamoDB",
    way_round: "run `cdk synth`, and then `dynalint check . cdk.out`",
    output: Some("cdk.out"),
    strength: Strength::Definition,
};

/// What a sign has unless it says otherwise.
const PLAIN: Sign = Sign { also: "", way_round: DESCRIBE, output: None, ..CDK };

/// The first that fits a file has it.
pub(super) const SIGNS: &[Sign] = &[
    Sign {
        form: "SST source",
        extensions: JAVASCRIPT,
        words: &["sst/constructs", "@serverless-stack/resources", "sst.aws.Dynamo"],
        pattern: r"\bnew\s+(?:sst\.aws\.Dynamo|(?:sst\.)?Table)\s*\(",
        ..PLAIN
    },
    CDK,
    Sign {
        form: "CDK for Terraform",
        words: &["DynamodbTable"],
        pattern: r"\bnew\s+[\w.]*DynamodbTable\s*\(|DynamodbTable\(\s*(?:self|scope|stack)\b|DynamodbTable\.Builder",
        also: "cdktf",
        way_round: "run `cdktf synth`, and then `dynalint check . cdktf.out`",
        output: Some("cdktf.out"),
        ..PLAIN
    },
    Sign {
        form: "a Pulumi program",
        words: &["pulumi", "Pulumi"],
        pattern: r"(?i)\bdynamodb\.(?:New)?Table\s*\(|\bnew\s+Table\s*\(",
        also: r"@pulumi/aws|pulumi[-_]aws|Pulumi\.Aws|com\.pulumi\.aws",
        ..PLAIN
    },
    Sign {
        form: "a Pulumi program",
        extensions: YAML,
        words: &[":dynamodb"],
        pattern: r"\baws(?:-native)?:dynamodb(?:/table)?:Table\b",
        ..PLAIN
    },
    Sign {
        form: "a troposphere program",
        extensions: &["py"],
        words: &["troposphere"],
        pattern: r"\b(?:Global)?Table\(",
        also: r"KeySchema\s*=",
        way_round: "check the template that it prints, and suppress this finding",
        ..PLAIN
    },
    Sign {
        form: "a template written as code",
        words: &["AWS::DynamoDB::"],
        pattern: r#"\bType["']?\s*(?:=>|[:=])\s*["'`]AWS::DynamoDB::(?:Global)?Table\b"#,
        also: "KeySchema",
        way_round: "check the template that it gives; for the Serverless Framework, run `serverless package`, and then `dynalint check . .serverless`",
        output: Some(".serverless"),
        ..PLAIN
    },
    Sign {
        form: "a text template",
        extensions: TEMPLATED,
        words: &["AWS::DynamoDB::", "SimpleTable", "aws_dynamodb_table"],
        pattern: r#"AWS::DynamoDB::(?:Global)?Table\b|AWS::Serverless::SimpleTable|resource\s+"aws_dynamodb_table""#,
        also: "KeySchema|SimpleTable|hash_key|key_schema",
        way_round: "render it and check the result, and suppress this finding",
        ..PLAIN
    },
    Sign {
        form: "an Amplify schema",
        extensions: JAVASCRIPT,
        words: &["@aws-amplify/backend"],
        pattern: r"\ba\s*\.model\(",
        ..PLAIN
    },
    Sign {
        form: "a Kubernetes resource",
        extensions: YAML,
        words: &["dynamodb."],
        pattern: r"(?mR)^kind:\s*Table\s*$",
        also: r"apiVersion:\s*dynamodb\.",
        ..PLAIN
    },
    Sign {
        form: "an Ansible task",
        extensions: YAML,
        words: &["hash_key_name"],
        pattern: r"\bdynamodb_table:",
        ..PLAIN
    },
    Sign {
        form: "a CreateTable call",
        words: &["reateTable", "reate_table"],
        pattern: r"\.create_table\(|\.[cC]reateTable(?:Async)?\(|\bCreateTable(?:Command|Request|Input)\s*[({.]",
        also: "[kK]eySchema|key_schema|pynamodb",
        strength: Strength::Creation,
        ..PLAIN
    },
    Sign {
        form: "code",
        words: &["ynamo"],
        pattern: r#"(?x)
            aws[-_]sdk[-_]dynamodb | rusoto_dynamodb | @aws-sdk/(?:client|lib)-dynamodb
          | aws-sdk/clients/dynamodb | AWS\.DynamoDB\b | aws-sdk-go(?:-v2)?/service/dynamodb
          | (?:awssdk|amazonaws|kotlin)\.(?:services|enhanced)\.dynamodb | Amazon\.DynamoDBv2
          | Aws(?:::|\\)Dynamo[dD][bB] | ExAws\.Dynamo | \b(?:resource|client)\(\s*["']dynamodb["']
          | (?:from|import|require\()\s*["']?(?:pynamodb|aiodynamo|dynamoose|dynamodb-toolbox|dynamodb-onetable)\b"#,
        strength: Strength::Use,
        ..PLAIN
    },
];
