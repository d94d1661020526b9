//! What IAM policies grant on tables: documents, AWS's managed policies, and SAM's shorthands.

use crate::model::{Effect, Role, Statement};
use crate::source::{Node, Partial, Piece, Reference, Span};

/// Actions, and what follows the table's ARN in the resources that they are allowed on.
type Grant = (&'static str, &'static [&'static str]);

const TABLE_AND_INDEXES: &[&str] = &["", "/index/*"];

/// SAM's policy templates that take a `TableName`, as in its `policy_templates.json`. Its other
/// templates grant nothing on tables.
const TEMPLATES: [(&str, &[Grant]); 7] = [
    (
        "DynamoDBCrudPolicy",
        &[(
            "GetItem DeleteItem PutItem Scan Query UpdateItem BatchWriteItem BatchGetItem DescribeTable ConditionCheckItem",
            TABLE_AND_INDEXES,
        )],
    ),
    ("DynamoDBReadPolicy", &[("GetItem Scan Query BatchGetItem DescribeTable", TABLE_AND_INDEXES)]),
    ("DynamoDBWritePolicy", &[("PutItem UpdateItem BatchWriteItem", TABLE_AND_INDEXES)]),
    ("DynamoDBReconfigurePolicy", &[("UpdateTable", &[""])]),
    (
        "DynamoDBStreamReadPolicy",
        &[("DescribeStream GetRecords GetShardIterator ListStreams", &["/stream/*"])],
    ),
    (
        "DynamoDBBackupFullAccessPolicy",
        &[
            ("CreateBackup DescribeContinuousBackups", &[""]),
            ("DeleteBackup DescribeBackup ListBackups", &["/backup/*"]),
        ],
    ),
    (
        "DynamoDBRestoreFromBackupPolicy",
        &[
            ("RestoreTableFromBackup", &["/backup/*"]),
            ("PutItem UpdateItem DeleteItem GetItem Query Scan BatchWriteItem", &[""]),
        ],
    ),
];

/// The permissions of a SAM connector from a function to a table, as in its `profiles.json`.
const CONNECTOR_PERMISSIONS: [(&str, &str); 2] = [
    ("Read", "GetItem Query Scan BatchGetItem ConditionCheckItem PartiQLSelect"),
    (
        "Write",
        "PutItem UpdateItem DeleteItem BatchWriteItem PartiQLDelete PartiQLInsert PartiQLUpdate",
    ),
];

/// Managed policies, with the actions that they allow on every table. Any other may allow anything.
const MANAGED: [(&str, &str); 10] = [
    ("AdministratorAccess", "*"),
    ("AmazonDynamoDBFullAccess", "*"),
    ("AWSLambdaDynamoDBExecutionRole", "DescribeStream GetRecords GetShardIterator ListStreams"),
    ("AWSLambdaBasicExecutionRole", ""),
    ("AWSLambdaVPCAccessExecutionRole", ""),
    ("AWSLambdaSQSQueueExecutionRole", ""),
    ("AWSLambdaKinesisExecutionRole", ""),
    ("AWSXRayDaemonWriteAccess", ""),
    ("AWSXrayWriteOnlyAccess", ""),
    ("CloudWatchLambdaInsightsExecutionRolePolicy", ""),
];

/// The items of a list, or the one value that stands for a list of it.
pub(super) fn one_or_many(node: &Node) -> impl Iterator<Item = &Node> {
    let items = if node.is_list() { node.items() } else { std::slice::from_ref(node) };
    items.iter().filter(|it| !it.is_null())
}

/// Takes evaluated statements. One that cannot be read makes the role incomplete.
pub(super) fn add_statements(role: &mut Role, statements: &Node) {
    for node in one_or_many(statements) {
        match statement(node) {
            Some(statement) => role.statements.push(statement),
            None => role.is_complete = false,
        }
    }
}

pub(in crate::load::stacks) fn add_document(role: &mut Role, document: Option<&Node>) {
    match document.and_then(|it| it.get("Statement")) {
        Some(statements) => add_statements(role, statements),
        None => role.is_complete = false,
    }
}

fn statement(node: &Node) -> Option<Statement> {
    let effect = match node.get_str("Effect")? {
        "Allow" => Effect::Allow,
        "Deny" => Effect::Deny,
        _ => return None,
    };
    let actions = one_or_many(node.get("Action")?).map(|it| it.as_str().map(Into::into));
    let resources = one_or_many(node.get("Resource")?).map(super::functions::text_of);
    Some(Statement {
        span: node.span.clone(),
        effect,
        actions: actions.collect::<Option<_>>()?,
        resources: resources.collect::<Option<_>>()?,
        resources_span: Some(node.get("Resource")?.span.clone()),
        has_condition: node.get("Condition").is_some(),
    })
}

/// Takes one of AWS's managed policies, by its name or its ARN.
pub(in crate::load::stacks) fn add_managed(role: &mut Role, policy: &Node) {
    let text = policy.as_partial().unwrap_or_default();
    let name = match text.suffix().split_once(":aws:policy/") {
        Some((_, path)) => path.rsplit('/').next(),
        None => text.as_literal(),
    };
    match MANAGED.iter().find(|(known, _)| Some(*known) == name) {
        Some((_, "")) => {}
        Some((_, actions)) => allow(role, (actions, &[""]), &Partial::literal("*"), &policy.span),
        None => role.is_complete = false,
    }
}

/// Takes a SAM policy template, as a map from its name to its arguments.
pub(super) fn add_template(role: &mut Role, policy: &Node) {
    let [template] = policy.entries() else { return role.is_complete = false };
    let Some((_, grants)) = TEMPLATES.iter().find(|(name, _)| template.key.value == *name) else {
        return role.is_complete &= !template.key.value.contains("Dynamo");
    };
    let Some(name) = template.value.get("TableName").and_then(super::functions::text_of) else {
        return role.is_complete = false;
    };
    let input = |name: &str| Partial::hole(Reference::Input(format!("AWS::{name}").into()));
    let parts = [
        Partial::literal("arn"),
        input("Partition"),
        Partial::literal("dynamodb"),
        input("Region"),
        input("AccountId"),
        Partial::join([Partial::literal("table"), name], "/"),
    ];
    let arn = Partial::join(parts, ":");
    grants.iter().for_each(|grant| allow(role, *grant, &arn, &policy.span));
}

pub(super) fn add_connector(role: &mut Role, permissions: &Node, table: &Partial<Reference>) {
    for permission in one_or_many(permissions) {
        match CONNECTOR_PERMISSIONS.iter().find(|(name, _)| permission.as_str() == Some(name)) {
            Some((_, actions)) => {
                allow(role, (actions, TABLE_AND_INDEXES), table, &permission.span)
            }
            None => role.is_complete = false,
        }
    }
}

fn allow(role: &mut Role, (actions, endings): Grant, arn: &Partial<Reference>, span: &Span) {
    let resource =
        |ending: &&str| arn.clone().into_iter().chain([Piece::Literal((*ending).into())]).collect();
    role.statements.push(Statement {
        span: span.clone(),
        effect: Effect::Allow,
        actions: actions.split(' ').map(|it| format!("dynamodb:{it}").into()).collect(),
        resources: endings.iter().map(resource).collect(),
        resources_span: None,
        has_condition: false,
    });
}
