//! Tables that are defined by a program other than a CDK app.

use super::frameworks::{BASE, edited, faults, shapes};
use crate::support::{Project, assert_contains, place};

const DYNAMO: &str = "export const table = new sst.aws.Dynamo('Orders', {
  fields: { pk: 'string', sk: 'string', day: 'number' },
  primaryIndex: { hashKey: 'pk', rangeKey: 'sk' },
  globalIndexes: { byDay: { hashKey: 'day', projection: 'keys-only' } },
});
export const other = new sst.aws.Dynamo('Other', {
  fields: { id: 'string' },
  primaryIndex: { hashKey: 'id' },
});
";

fn sst(storage: &str) -> Project {
    let config = "export default $config({
  app: () => ({ name: 'shop', removal: 'remove' }),
  async run() {
    const { table } = await import('./infra/storage');
    new sst.aws.Function('Api', { handler: 'src/api.handler', link: [table], environment: { T: table.name } });
  },
});";
    Project::new().with("sst.config.ts", config).with("infra/storage.ts", storage)
}

fn get_by_id(table: &str) -> String {
    format!(
        "import {{ Resource }} from 'sst';
import {{ DynamoDB }} from '@aws-sdk/client-dynamodb';
export const handler = (e) => new DynamoDB().getItem({{ TableName: {table}, Key: {{ id: {{ S: e.id }} }} }});"
    )
}

#[test]
fn an_sst_table_is_read_and_a_fault_is_shown_on_its_line() {
    assert_eq!(shapes(&sst(DYNAMO)), ["Orders pk,sk", "  byDay day KEYS_ONLY", "Other id"]);
    assert_eq!(faults(&sst(DYNAMO), &[]), [""; 0]);
    let spare = sst(&DYNAMO.replace("day: 'number'", "day: 'number', note: 'string'"));
    assert_eq!(place(spare.check().of("invalid-table").unwrap()), "infra/storage.ts:2");
}

#[test]
fn linked_and_passed_names_bind_calls_without_a_guess() {
    for (name, expected) in [
        ("Resource.Other.name", &[][..]),
        ("Resource.Orders.name", &["error[invalid-request]"]),
        ("process.env.T", &["error[invalid-request]"]),
    ] {
        assert_eq!(
            faults(&sst(DYNAMO).with("src/api.ts", get_by_id(name)), &[]),
            expected,
            "{name}"
        );
    }
}

#[test]
fn what_a_program_leaves_open_causes_no_finding() {
    let start = "import { more } from 'elsewhere';\n";
    for (from, to) in [
        (
            "globalIndexes: { byDay: { hashKey: 'day', projection: 'keys-only' } }",
            "globalIndexes: more()",
        ),
        ("globalIndexes: { byDay: { hashKey: 'day', projection: 'keys-only' } }", "...more"),
        ("day: 'number'", "...more"),
    ] {
        let project = sst(&format!("{start}{}", DYNAMO.replace(from, to)));
        assert_eq!(shapes(&project)[0].split(',').next(), Some("Orders pk"));
        assert_eq!(faults(&project, &[]), [""; 0], "{to}");
    }
    let unknown = sst(&format!("{start}export const table = new sst.aws.Dynamo('T', more);"));
    assert_eq!(faults(&unknown, &[]), ["warning[unchecked-table]"]);
}

const PYTHON: &str = "import pulumi
import pulumi_aws as aws

class Keyed(aws.dynamodb.Table):
    def __init__(self, name, key, **more):
        attributes = [aws.dynamodb.TableAttributeArgs(name=key, type='S')]
        super().__init__(name, attributes=attributes, hash_key=key, billing_mode='PAY_PER_REQUEST', **more)

for name in ['users', 'teams']:
    Keyed(f'{pulumi.get_stack()}-{name}', name[:-1])
";

const TYPESCRIPT: &str = "import * as aws from '@pulumi/aws';
new aws.dynamodb.Table('orders', {
  attributes: [{ name: 'id', type: 'S' }, { name: 'day', type: 'S' }],
  hashKey: 'id',
  billingMode: 'PAY_PER_REQUEST',
  globalSecondaryIndexes: [{ name: 'byDay', hashKey: 'day', projectionType: 'ALL' }],
}, {});
";

fn pulumi(name: &str, program: &str) -> Project {
    Project::new().with("Pulumi.yaml", "name: shop").with(name, program)
}

#[test]
fn pulumi_programs_are_read_in_both_languages() {
    let python = pulumi("__main__.py", PYTHON);
    assert_eq!(shapes(&python), ["${stack}-users user", "${stack}-teams team"]);
    assert_eq!(faults(&python, &[]), [""; 0]);
    assert_eq!(shapes(&pulumi("index.ts", TYPESCRIPT)), ["orders id", "  byDay day ALL"]);
}

#[test]
fn a_pulumi_change_is_judged_as_its_provider_applies_it() {
    let change = |from, to| edited(pulumi("index.ts", TYPESCRIPT), "index.ts", from, to);
    assert_eq!(faults(&change("'ALL'", "'KEYS_ONLY'"), BASE), ["warning[index-rebuild]"]);
    let renamed = change("'orders'", "'sales'");
    assert_contains(&renamed.check_with(BASE).words("table-replacement"), "`aliases`");
    let aliased = renamed.read("index.ts").replace("{});", "{ aliases: [{ name: 'orders' }] });");
    renamed.write("index.ts", aliased);
    assert_eq!(faults(&renamed, BASE), [""; 0]);

    let unfollowed = change("('orders', {", "('orders', require('args'), {");
    assert_eq!(faults(&unfollowed, BASE), ["warning[unchecked-table]"]);

    let moved = pulumi("index.ts", TYPESCRIPT).committed().with("db.ts", TYPESCRIPT);
    assert_eq!(faults(&moved.with("index.ts", "import './db';"), BASE), [""; 0]);
}

const RESOURCE: &str = "{
  Type: 'AWS::DynamoDB::Table',
  Properties: {
    TableName: '${self:service}-notes',
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: ['id'].map((name) => ({ AttributeName: name, AttributeType: 'S' })),
    KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
  },
}";

#[test]
fn a_service_may_be_a_module_or_include_one() {
    let service = "import merge from 'deepmerge';
import { Notes } from './notes';
const base = { provider: { name: 'aws' }, resources: { Resources: { Notes } } };
export default merge(base, { service: 'shop', resources: { Outputs: {} } });";
    let yaml = |address| {
        format!("service: shop\nprovider: {{name: aws}}\nresources: ${{file(r.js){address}}}")
    };
    let resources = format!("{{ Resources: {{ Notes: {RESOURCE} }} }}");
    for project in [
        Project::new()
            .with("serverless.ts", service)
            .with("notes.ts", format!("export const Notes = {RESOURCE};")),
        Project::new()
            .with("serverless.yml", yaml(""))
            .with("r.js", format!("module.exports = async () => ({resources});")),
        Project::new()
            .with("serverless.yml", yaml(":all"))
            .with("r.js", format!("exports.all = {resources};")),
    ] {
        assert_eq!(project.table_fields("/name", &[]), ["shop-notes"]);
        assert_eq!(faults(&project, &[]), [""; 0]);
    }
}

const DATA: &str = "import { a } from '@aws-amplify/backend';
const owned = { owner: a.string().required() };
export const schema = a.schema({
  Team: a.model({ ...owned, code: a.id().required(), members: a.hasMany('Member', 'teamCode') })
    .identifier(['code']),
  Member: a
    .model({ teamCode: a.id(), team: a.belongsTo('Team', 'teamCode'), age: a.integer(), ...owned })
    .secondaryIndexes((index) => [index('owner').sortKeys(['age']), index('age').name('byAge')]),
  Role: a.enum(['LEAD']),
}).authorization((allow) => [allow.publicApiKey()]);
";

/// The tables are those that Amplify's own construct synthesizes from this schema.
#[test]
fn an_amplify_schema_is_read_and_an_index_change_empties_only_a_sandbox() {
    let project = Project::new().with("amplify/data/resource.ts", DATA);
    assert_eq!(
        shapes(&project),
        [
            "TeamTable code",
            "MemberTable id",
            "  membersByOwnerAndAge owner,age ALL",
            "  byAge age ALL",
            "  gsi-Team.members teamCode ALL",
        ]
    );
    let project = edited(project, "amplify/data/resource.ts", ", index('age').name('byAge')", "");
    let report = project.check_with(BASE);
    assert_eq!(report.severity("table-replacement"), Some("note"));
    assert_contains(&report.words("table-replacement"), "in a sandbox");
}

const CREATION: &str = "import boto3
def create(name):
    boto3.client('dynamodb').create_table(
        TableName=name,
        KeySchema=[{'AttributeName': 'id', 'KeyType': 'HASH'}],
        AttributeDefinitions=[{'AttributeName': 'id', 'AttributeType': 'S'}],
        BillingMode='PAY_PER_REQUEST')
create('Other')
";

#[test]
fn a_create_table_call_counts_where_nothing_else_defines_that_table() {
    assert_eq!(shapes(&Project::new().with("setup.py", CREATION)), ["Other id"]);
    let command = "import { CreateTableCommand } from '@aws-sdk/client-dynamodb';
export const make = (db) => db.send(new CreateTableCommand({
  TableName: process.env.T ?? 'notes', KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
  AttributeDefinitions: [], BillingMode: 'PAY_PER_REQUEST' }));";
    assert_eq!(faults(&Project::new().with("setup.js", command), &[])[0], "error[invalid-table]");

    assert_eq!(sst(DYNAMO).with("setup.py", CREATION).tables(&[]).len(), 2);
    let own = CREATION.replace("'id'", "'lock'").replace("Other", "locks");
    assert_eq!(sst(DYNAMO).with("setup.py", own).tables(&[]).len(), 3);
}
