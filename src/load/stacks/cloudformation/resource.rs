//! The resource types that define a table.

use super::evaluate::Evaluator;
use super::template::Scoped;
use crate::engine::{CreateTable, IndexKind};
use crate::load::stacks::api_shape;
use crate::load::stacks::reader::{Place, Reader};
use crate::model::{
    AttributeDefinition, Capacity, Deployer, Fact, KeyElement, Lifecycle, State, Table,
};
use crate::source::Text;

/// The properties that bear on a design, in lower case.
const READ_PROPERTIES: [&str; 19] = [
    "tablename",
    "attributedefinitions",
    "keyschema",
    "primarykey",
    "globalsecondaryindexes",
    "localsecondaryindexes",
    "vectorindexes",
    "billingmode",
    "provisionedthroughput",
    "ondemandthroughput",
    "writeprovisionedthroughputsettings",
    "writeondemandthroughputsettings",
    "tableclass",
    "timetolivespecification",
    "replicas",
    "globaltablesourcearn",
    "deletionprotectionenabled",
    "importsourcespecification",
    "streamspecification",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TableType {
    Table,
    Global,
    Simple,
    Amplify,
}

impl TableType {
    pub const NAMES: [(&str, Self); 4] = [
        ("AWS::DynamoDB::Table", Self::Table),
        ("AWS::DynamoDB::GlobalTable", Self::Global),
        ("AWS::Serverless::SimpleTable", Self::Simple),
        (Lifecycle::AMPLIFY_TABLE, Self::Amplify),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|(_, kind)| *kind)
    }
}

pub(super) fn read(evaluator: &mut Evaluator<'_>, resource: &Scoped<'_>, kind: TableType) -> Table {
    let wanted = |name: &Text| READ_PROPERTIES.iter().any(|it| it.eq_ignore_ascii_case(name));
    let properties = evaluator.properties(resource, wanted);
    if resource.property("Fn::Transform").is_some() {
        evaluator.template.run.context.unchecked(
            &resource.key.span,
            format!("{} is not checked: a macro fills in its properties", resource.key.value),
            "check the template as deployed, from `aws cloudformation get-template --template-stage Processed`",
        );
    }
    let place = Place::new(&properties, &resource.key.span);
    let mut reader =
        if kind == TableType::Amplify { Reader::for_any_spelling() } else { Reader::default() };
    let mut table =
        Table::new(resource.key.value.clone(), &resource.key.span, Deployer::CloudFormation);
    api_shape::read(&mut reader, place, &mut table);
    match kind {
        TableType::Table => {}
        TableType::Global => read_global(&mut reader, place, &mut table),
        TableType::Simple => read_simple(&mut reader, place, &mut table),
        TableType::Amplify => table.deployer = Deployer::Api,
    }
    table.lifecycle.resource_type = resource.value.get_str("Type").unwrap_or_default().into();
    table.stack = evaluator.template.stack.clone();
    table.lifecycle.is_retained_on_removal = retains(evaluator, resource, "DeletionPolicy");
    table.lifecycle.is_retained_on_replacement =
        retains(evaluator, resource, "UpdateReplacePolicy");
    for (template, stack) in evaluator.template.ancestors() {
        table.callers.insert(0, stack.key.span.clone());
        table.lifecycle.is_retained_with_stack |=
            evaluator.in_template(template, stack, |it| retains(it, stack, "DeletionPolicy"));
    }
    let replicas = properties.items_at("Replicas");
    table.has_resource_policy = resource.property("ResourcePolicy").is_some()
        || replicas.iter().any(|it| it.is_unknown() || it.get("ResourcePolicy").is_some());
    let construct_path = resource.value.get_path(&["Metadata", "aws:cdk:path"]);
    table.construct_path = construct_path.and_then(|path| path.as_str()).map(Text::from);
    table.unknowns = reader.unknowns;
    table
}

/// A policy that is not known may be to retain, and what is unknown causes no error.
fn retains(evaluator: &mut Evaluator<'_>, resource: &Scoped<'_>, policy: &str) -> bool {
    let policy = resource.value.get(policy).map(|it| evaluator.evaluate(it));
    policy.is_some_and(|it| !it.is_null() && it.as_str().is_none_or(|it| it.starts_with("Retain")))
}

/// SAM's simple table has a partition key only, and is on-demand unless it is given capacity.
fn read_simple(reader: &mut Reader, properties: Place<'_>, table: &mut Table) {
    let key = reader.at(properties, "PrimaryKey");
    let text = |text: &str| Fact::known(Text::from(text), key.label);
    let (name, mut attribute_type) = if key.is_set() {
        (reader.text_at(key, "Name"), reader.text_at(key, "Type"))
    } else {
        (text("id"), text("String"))
    };
    if let State::Known(word) = &mut attribute_type.state
        && matches!(word.as_str(), "String" | "Number" | "Binary")
    {
        *word = word[..1].into();
    }
    table.key.items = vec![KeyElement::hash(name.clone())];
    table.attributes.items =
        vec![AttributeDefinition { span: key.span().clone(), name, attribute_type }];
    table.billing_mode = match reader.at(properties, "ProvisionedThroughput").node {
        None => text(CreateTable::ON_DEMAND),
        Some(node) if node.is_map() => text(CreateTable::PROVISIONED),
        Some(node) => Fact::unknown(&node.span),
    };
}

/// A global table sets write capacity once, and the rest for each replica.
fn read_global(reader: &mut Reader, properties: Place<'_>, table: &mut Table) {
    if reader.at(properties, "GlobalTableSourceArn").is_set() && table.key.items.is_empty() {
        (table.key.complete, table.attributes.complete) = (false, false);
        table.billing_mode = Fact::unknown(properties.label);
    }
    let on_demand = table.is_on_demand();
    table.capacity = global_capacity(reader, properties, on_demand);
    let places = reader.listing(reader.at(properties, "GlobalSecondaryIndexes"), |_, place| place);
    let global = table.indexes.items.iter_mut().filter(|index| index.kind == IndexKind::Global);
    for (index, place) in global.zip(places.items) {
        index.capacity = global_capacity(reader, place, on_demand);
    }
    let replicas = reader.listing(reader.at(properties, "Replicas"), |_, place| place);
    let regions =
        replicas.iter().map(|it| Reader::default().text_at(*it, "Region").value().cloned());
    table.lifecycle.replicas = regions.collect::<Option<_>>().filter(|_| replicas.complete);
    for replica in replicas.iter().filter(|_| !on_demand) {
        table.capacity.replica_reads.push(replica_reads(reader, *replica));
        for place in reader.listing(reader.at(*replica, "GlobalSecondaryIndexes"), |_, it| it).items
        {
            let name = reader.text_at(place, "IndexName");
            let index = table.indexes.items.iter_mut().find(|it| it.name.state == name.state);
            index
                .into_iter()
                .for_each(|it| it.capacity.replica_reads.push(replica_reads(reader, place)));
        }
    }
    if let Some(first) = replicas.items.first() {
        table.table_class = reader.text_at(*first, "TableClass");
    }
    table.lifecycle.is_protected =
        replicas.iter().any(|replica| reader.is_on(*replica, "DeletionProtectionEnabled"));
}

/// The least and the most read capacity that a replica gives its table or one of its indexes.
fn replica_reads(reader: &mut Reader, place: Place<'_>) -> [Fact<f64>; 2] {
    let settings = reader.at(place, "ReadProvisionedThroughputSettings");
    let scaling = reader.at(settings, "ReadCapacityAutoScalingSettings");
    if scaling.is_set() {
        ["MinCapacity", "MaxCapacity"].map(|name| reader.number_at(scaling, name))
    } else {
        ["ReadCapacityUnits"; 2].map(|name| reader.number_at(settings, name))
    }
}

fn global_capacity(reader: &mut Reader, place: Place<'_>, on_demand: bool) -> Capacity {
    let mut capacity = Capacity::unset(place.label);
    if on_demand {
        let settings = reader.at(place, "WriteOnDemandThroughputSettings");
        capacity.on_demand_maximum.write = reader.number_at(settings, "MaxWriteRequestUnits");
    } else {
        let settings = reader.at(place, "WriteProvisionedThroughputSettings");
        let scaling = reader.at(settings, "WriteCapacityAutoScalingSettings");
        capacity.provisioned.write = reader.number_at(scaling, "MinCapacity");
        capacity.autoscaling_maximum.write = reader.number_at(scaling, "MaxCapacity");
        // Read capacity differs from one replica to the next.
        capacity.provisioned.read = Fact::unknown(place.label);
    }
    capacity
}
