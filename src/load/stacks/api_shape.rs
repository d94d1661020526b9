//! A table in the shape of the CreateTable request, which several formats share.

use super::reader::{Place, Reader, partial_name};
use crate::engine::IndexKind;
use crate::model::{AttributeDefinition, Capacity, Index, KeyElement, Listing, Origin, Table};
use crate::source::Text;

/// The properties that must be known to be unset, for a table to be judged as lacking them.
pub(super) const PROPERTIES: [&str; 9] = [
    "TableName",
    "AttributeDefinitions",
    "KeySchema",
    "GlobalSecondaryIndexes",
    "LocalSecondaryIndexes",
    "BillingMode",
    "ProvisionedThroughput",
    "TimeToLiveSpecification",
    "StreamSpecification",
];

/// Fills in a table from its properties.
pub(super) fn read(reader: &mut Reader, properties: Place<'_>, table: &mut Table) {
    table.name = reader.text_at(properties, "TableName").unset_if(Text::is_empty);
    table.attributes = reader.listing(reader.at(properties, "AttributeDefinitions"), attribute);
    read_key(reader, reader.at(properties, "KeySchema"), table);
    let indexes = |reader: &mut Reader, name, kind| {
        reader.listing(reader.at(properties, name), |reader, place| index(reader, place, kind))
    };
    table.indexes = indexes(reader, "GlobalSecondaryIndexes", IndexKind::Global);
    table.indexes.append(indexes(reader, "LocalSecondaryIndexes", IndexKind::Local));

    let vector_indexes = reader.listing(reader.at(properties, "VectorIndexes"), |reader, index| {
        table.lifecycle.vector_indexes.extend(reader.text_at(index, "IndexName").value().cloned());
        reader.listing(reader.at(index, "SearchSchema"), |reader, it| {
            reader.text_at(it, "AttributeName")
        })
    });
    table.search_attributes.complete = vector_indexes.complete;
    vector_indexes.items.into_iter().for_each(|schema| table.search_attributes.append(schema));

    table.billing_mode = reader.text_at(properties, "BillingMode");
    table.capacity = capacity(reader, properties);
    table.table_class = reader.text_at(properties, "TableClass");
    let time_to_live = reader.at(properties, "TimeToLiveSpecification");
    table.time_to_live = reader.time_to_live(time_to_live, "Enabled", "AttributeName");
    table.partial_name = partial_name(reader.at(properties, "TableName"));
    table.stream_view =
        reader.text_at(reader.at(properties, "StreamSpecification"), "StreamViewType");
    table.has_resource_policy = reader.at(properties, "ResourcePolicy").is_set();
    table.lifecycle.is_protected = reader.is_on(properties, "DeletionProtectionEnabled");
    let setting = "ImportSourceSpecification";
    table.lifecycle.origins = vec![Origin {
        setting,
        value: reader.digest(reader.at(properties, setting)),
        removal_matters: true,
    }];
    table.regions = reader.listing(reader.at(properties, "Replicas"), |_, _| ()).items.len().max(1);
}

pub(super) fn attribute(reader: &mut Reader, place: Place<'_>) -> AttributeDefinition {
    AttributeDefinition {
        span: place.span().clone(),
        name: reader.text_at(place, "AttributeName"),
        attribute_type: reader.text_at(place, "AttributeType"),
    }
}

/// Reads a key that is written as one entry for each side, defining its attributes on the way.
pub(super) fn sided_key(
    reader: &mut Reader,
    place: Place<'_>,
    [partition, sort]: [&str; 2],
    definitions: &mut Listing<AttributeDefinition>,
) -> Listing<KeyElement> {
    let mut key = Listing::empty(place.label);
    let sides: [(_, fn(_) -> _); 2] = [(partition, KeyElement::hash), (sort, KeyElement::range)];
    for (name, element) in sides {
        let side = reader.at(place, name);
        let parts = match side.node {
            Some(node) if node.is_list() => reader.listing(side, attribute).items,
            Some(_) => vec![attribute(reader, side)],
            None => Vec::new(),
        };
        for part in parts.into_iter().filter(|part| !part.name.is_unset()) {
            key.items.push(element(part.name.clone()));
            if definitions.iter().all(|known| known.name.state != part.name.state) {
                definitions.items.push(part);
            }
        }
    }
    key
}

pub(super) fn read_projection(reader: &mut Reader, place: Place<'_>, index: &mut Index) {
    let projection = reader.at(place, "Projection");
    index.projection_type = reader.text_at(projection, "ProjectionType");
    index.non_key_attributes = reader.texts(reader.at(projection, "NonKeyAttributes"));
}

fn read_key(reader: &mut Reader, place: Place<'_>, table: &mut Table) {
    // CloudFormation still takes the form of the 2011 API.
    table.key = if place.node.is_some_and(|node| node.get("HashKeyElement").is_some()) {
        sided_key(reader, place, ["HashKeyElement", "RangeKeyElement"], &mut table.attributes)
    } else {
        reader.listing(place, key_element)
    };
}

fn key_element(reader: &mut Reader, place: Place<'_>) -> KeyElement {
    KeyElement {
        name: reader.text_at(place, "AttributeName"),
        key_type: reader.text_at(place, "KeyType"),
    }
}

fn index(reader: &mut Reader, place: Place<'_>, kind: IndexKind) -> Index {
    let mut index = Index::new(kind, reader.text_at(place, "IndexName"), place.span());
    index.key = reader.listing(reader.at(place, "KeySchema"), key_element);
    read_projection(reader, place, &mut index);
    index.capacity = capacity(reader, place);
    index
}

pub(super) fn capacity(reader: &mut Reader, place: Place<'_>) -> Capacity {
    let provisioned = reader.at(place, "ProvisionedThroughput");
    let on_demand = reader.at(place, "OnDemandThroughput");
    let mut capacity = Capacity::unset(place.label);
    capacity.provisioned =
        reader.units(provisioned, "ReadCapacityUnits", "WriteCapacityUnits").positive();
    capacity.on_demand_maximum =
        reader.units(on_demand, "MaxReadRequestUnits", "MaxWriteRequestUnits").positive();
    capacity
}
