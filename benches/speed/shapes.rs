//! Projects of ordinary shapes, in which a careless analysis grows faster than the input.

use std::fmt::Write as _;
use std::path::Path;

use crate::inputs::{template, write};

const STORE: &str = "import { DynamoDBDocumentClient, GetCommand } from '@aws-sdk/lib-dynamodb';
const client = DynamoDBDocumentClient.from({});
export const load = (PK: string) => client.send(new GetCommand({ TableName: 'dev-table-0', Key: { PK, createdAt: '0' } }));
";

fn reader(name: &str, n: usize) -> String {
    let body = format!("load(`KIND{}#${{event.id}}`)", n % 10);
    format!("import {{ load }} from '../store';\nexport const {name} = (event) => {body};\n")
}

fn start(root: &Path) {
    write(root.join("template.yaml"), template(0..1));
    write(root.join("store.ts"), STORE);
}

/// Handlers that each import one function through an index which exports them all.
pub fn barrel(root: &Path, size: usize) {
    start(root);
    let mut index = String::new();
    for n in 0..size {
        _ = writeln!(index, "export * from './read{n}';");
        write(root.join(format!("shared/read{n}.ts")), reader(&format!("read{n}"), n));
        let handler = format!(
            "import {{ read{n} }} from '../shared';\nexport const handler = (event) => read{n}(event);\n"
        );
        write(root.join(format!("handlers/handler{n}.ts")), handler);
    }
    write(root.join("shared/index.ts"), index);
}

/// Eight layers of modules, each of which calls three of the next.
pub fn layers(root: &Path, size: usize) {
    start(root);
    for n in 0..size {
        write(root.join(format!("layer8/part{n}.ts")), reader("run", n));
        for layer in 1..8 {
            let import = |(at, name)| {
                format!(
                    "import {{ run as {name} }} from '../layer{}/part{}';\n",
                    layer + 1,
                    (3 * n + at) % size
                )
            };
            let imports: String =
                ["audit", "check", "fetch"].into_iter().enumerate().map(import).collect();
            let body = "if (event.audited) await audit(event);\n  await check(event);\n  return fetch(event);";
            let text = format!("{imports}export async function run(event) {{\n  {body}\n}}\n");
            write(root.join(format!("layer{layer}/part{n}.ts")), text);
        }
    }
}

/// One table in which every entity is in each of five GSIs, and has four patterns.
pub fn entities(root: &Path, size: usize) {
    let each = |line: &dyn Fn(usize) -> String, count| (0..count).map(line).collect::<String>();
    let key = |n: usize| {
        format!("[{{AttributeName: P{n}, KeyType: HASH}}, {{AttributeName: S{n}, KeyType: RANGE}}]")
    };
    let definitions = each(
        &|n| {
            format!(
                "        - {{AttributeName: P{n}, AttributeType: S}}\n        - {{AttributeName: S{n}, AttributeType: S}}\n"
            )
        },
        6,
    );
    let indexes = each(
        &|n| {
            format!(
                "        - {{IndexName: Index{n}, KeySchema: {}, Projection: {{ProjectionType: ALL}}}}\n",
                key(n)
            )
        },
        5,
    );
    let table = "Resources:\n  Main:\n    Type: AWS::DynamoDB::Table\n    Properties:\n      BillingMode: PAY_PER_REQUEST";
    write(
        root.join("template.yaml"),
        format!(
            "{table}\n      KeySchema: {}\n      AttributeDefinitions:\n{definitions}      GlobalSecondaryIndexes:\n{indexes}",
            key(5)
        ),
    );
    let entity = |n| {
        let keys = each(&|at| format!("P{at}: 'KIND{n}#{{team}}', S{at}: '{{time}}', "), 5);
        let attributes = "id: id, team: {type: id, distinct: 1M}, time: timestamp, text: {size: 3KB}, step: string";
        format!(
            "      Kind{n}:\n        count: 5M\n        keys: {{{keys}P5: 'KIND{n}#{{id}}', S5: KIND{n}}}\n        attributes: {{{attributes}}}\n"
        )
    };
    let patterns = |n: usize| {
        format!(
            "      add{n}: {{put: Kind{n}, rate: 400/s}}
      show{n}: {{get: Kind{n}, rate: 10/s}}
      advance{n}: {{update: Kind{n}, set: [step], rate: 10/s}}
      list{n}: {{query: Kind{n}, index: Index{}, items: 20, returns: [step], rate: 10/s}}\n",
            n % 5
        )
    };
    let (entities, patterns) = (each(&entity, size), each(&patterns, size));
    write(
        root.join("app.dynalint.yaml"),
        format!(
            "tables:\n  Main:\n    complete: true\n    entities:\n{entities}    patterns:\n{patterns}"
        ),
    );
}
