//! Table definitions and descriptions, in both directions.

use serde_json::{Value as Json, json};

use super::fields::{Fields, invalid, list, name};
use super::{RawRequest, object};
use crate::engine::{
    AttributeDefinition, CreateTable, Error, IndexDefinition, IndexKind, IndexUpdate, KeyElement,
    Name, Schema, Throughput, UpdateTable,
};

const INDEX_LISTS: [(&str, IndexKind); 2] =
    [("GlobalSecondaryIndexes", IndexKind::Global), ("LocalSecondaryIndexes", IndexKind::Local)];

/// A member that holds a [`Throughput`], and its names for the two figures.
struct Rates {
    member: &'static str,
    read: &'static str,
    write: &'static str,
}

const PROVISIONED: Rates = Rates {
    member: "ProvisionedThroughput",
    read: "ReadCapacityUnits",
    write: "WriteCapacityUnits",
};
const ON_DEMAND: Rates = Rates {
    member: "OnDemandThroughput",
    read: "MaxReadRequestUnits",
    write: "MaxWriteRequestUnits",
};

impl Rates {
    fn encode(&self, throughput: Throughput) -> (&'static str, Json) {
        let whole = |units: Option<f64>| Json::from(units.map(|units| units as i64));
        let figures = [(self.read, whole(throughput.read)), (self.write, whole(throughput.write))];
        (self.member, throughput.is_set().then(|| object(figures)).into())
    }

    fn decode(&self, fields: Fields<'_>) -> Result<Throughput, Error> {
        let throughput = fields.optional(self.member, |json| {
            let figures = Fields::of(json)?;
            let units = |name| figures.integer(name, 1..=i64::MAX).map(|it| it.map(|it| it as f64));
            Ok(Throughput { read: units(self.read)?, write: units(self.write)? })
        });
        Ok(throughput?.unwrap_or_default())
    }
}

/// The engine keeps no vector indexes, so the definitions that only they use are left out.
pub fn encode_create_table(table: &CreateTable) -> RawRequest {
    let mut request = definition(table, encode_index);
    if let Some(mode) = &table.billing_mode {
        request["BillingMode"] = mode.as_str().into();
    }
    RawRequest { operation: "CreateTable", request }
}

/// `None` if the wire has no way to say it: a new LSI, or a vector index known only by its name.
pub fn encode_update_table(update: &UpdateTable) -> Option<RawRequest> {
    let changes = update.indexes.iter().map(|change| match change {
        IndexUpdate::Create(index) if index.kind == IndexKind::Global => {
            Some(json!({"Create": encode_index(index)}))
        }
        IndexUpdate::Delete(name) => Some(json!({"Delete": {"IndexName": name.as_str()}})),
        IndexUpdate::Create(_) | IndexUpdate::Vector(_) => None,
    });
    let request = object([
        ("TableName", update.table.as_str().into()),
        ("AttributeDefinitions", update.attributes.iter().map(encode_attribute).collect()),
        ("GlobalSecondaryIndexUpdates", changes.collect::<Option<_>>()?),
    ]);
    Some(RawRequest { operation: "UpdateTable", request })
}

pub fn encode_delete_table(name: &str) -> RawRequest {
    RawRequest { operation: "DeleteTable", request: json!({"TableName": name}) }
}

/// The answer to CreateTable, UpdateTable or DeleteTable.
pub fn encode_table_response(operation: &str, schema: &Schema) -> Json {
    let status = if operation == "DeleteTable" { "DELETING" } else { "ACTIVE" };
    json!({"TableDescription": describe(schema, status)})
}

pub(super) fn describe(schema: &Schema, status: &str) -> Json {
    let mut json = definition(&schema.definition, |index| {
        let mut json = encode_index(index);
        if index.kind == IndexKind::Global {
            json["IndexStatus"] = status.into();
        }
        json
    });
    json["TableStatus"] = status.into();
    if schema.definition.is_on_demand() {
        json["BillingModeSummary"] = json!({"BillingMode": CreateTable::ON_DEMAND});
    }
    json
}

/// What a request for a table and a description of it have in common.
fn definition(table: &CreateTable, index: impl Fn(&IndexDefinition) -> Json) -> Json {
    let is_for_search_alone = |name: &Name| {
        table.search_attributes.contains(name) && table.key_elements().all(|it| it.name != *name)
    };
    let attributes = table.attributes.iter().filter(|it| !is_for_search_alone(&it.name));
    let members = [
        ("TableName", table.name.as_str().into()),
        ("AttributeDefinitions", attributes.map(encode_attribute).collect()),
        ("KeySchema", encode_key(&table.key)),
        PROVISIONED.encode(table.provisioned),
        ON_DEMAND.encode(table.on_demand_maximum),
        ("DeletionProtectionEnabled", table.deletion_protection.then_some(true).into()),
    ];
    let indexes = INDEX_LISTS.map(|(member, kind)| {
        (member, table.indexes.iter().filter(|it| it.kind == kind).map(&index).collect())
    });
    object(members.into_iter().chain(indexes))
}

fn encode_attribute(attribute: &AttributeDefinition) -> Json {
    json!({"AttributeName": *attribute.name, "AttributeType": *attribute.attribute_type})
}

fn encode_key(key: &[KeyElement]) -> Json {
    key.iter().map(|it| json!({"AttributeName": *it.name, "KeyType": *it.key_type})).collect()
}

fn encode_index(index: &IndexDefinition) -> Json {
    let projection = object([
        ("ProjectionType", index.projection_type.as_deref().into()),
        ("NonKeyAttributes", index.non_key_attributes.iter().map(Name::as_str).collect()),
    ]);
    let members = [
        ("IndexName", index.name.as_str().into()),
        ("KeySchema", encode_key(&index.key)),
        ("Projection", projection),
    ];
    let rates = [PROVISIONED.encode(index.provisioned), ON_DEMAND.encode(index.on_demand_maximum)];
    object(members.into_iter().chain(rates.into_iter().filter(|_| index.kind == IndexKind::Global)))
}

pub(super) fn decode_create_table(fields: Fields<'_>) -> Result<CreateTable, Error> {
    let mut indexes = Vec::new();
    for (member, kind) in INDEX_LISTS {
        indexes.extend(fields.each(member, |json| decode_index(json, kind))?);
    }
    let searched = fields.each("VectorIndexes", |json| {
        Fields::of(json)?.each("SearchSchema", |it| Fields::of(it)?.required("AttributeName", name))
    })?;
    Ok(CreateTable {
        name: fields.required("TableName", name)?,
        attributes: decode_attributes(fields)?,
        key: fields.each("KeySchema", decode_key_element)?,
        indexes,
        search_attributes: searched.concat(),
        deletion_protection: fields.flag("DeletionProtectionEnabled")?,
        billing_mode: fields.optional("BillingMode", name)?,
        provisioned: PROVISIONED.decode(fields)?,
        on_demand_maximum: ON_DEMAND.decode(fields)?,
    })
}

pub(super) fn decode_update_table(fields: Fields<'_>) -> Result<UpdateTable, Error> {
    let unsupported = || invalid("the engine updates a table only by creating or deleting a GSI");
    let known = ["TableName", "AttributeDefinitions", "GlobalSecondaryIndexUpdates"];
    let table = fields.table()?;
    let indexes = fields.each("GlobalSecondaryIndexUpdates", |json| {
        match Fields::of(json)?.only_one(&["Create", "Update", "Delete"])? {
            ("Create", index) => decode_index(index, IndexKind::Global).map(IndexUpdate::Create),
            ("Delete", index) => {
                Fields::of(index)?.required("IndexName", name).map(IndexUpdate::Delete)
            }
            _ => Err(unsupported()),
        }
    })?;
    if indexes.is_empty() || fields.members().any(|(member, _)| !known.contains(&member)) {
        return Err(unsupported());
    }
    Ok(UpdateTable { table, attributes: decode_attributes(fields)?, indexes })
}

fn decode_attributes(fields: Fields<'_>) -> Result<Vec<AttributeDefinition>, Error> {
    let attribute = |json| {
        let fields = Fields::of(json)?;
        Ok(AttributeDefinition {
            name: fields.required("AttributeName", name)?,
            attribute_type: fields.required("AttributeType", name)?,
        })
    };
    Ok(fields.optional("AttributeDefinitions", |json| list(json, attribute))?.unwrap_or_default())
}

fn decode_key_element(json: &Json) -> Result<KeyElement, Error> {
    let fields = Fields::of(json)?;
    Ok(KeyElement {
        name: fields.required("AttributeName", name)?,
        key_type: fields.required("KeyType", name)?,
    })
}

fn decode_index(json: &Json, kind: IndexKind) -> Result<IndexDefinition, Error> {
    let fields = Fields::of(json)?;
    let projection = fields.required("Projection", Fields::of)?;
    Ok(IndexDefinition {
        name: fields.required("IndexName", name)?,
        kind,
        key: fields.each("KeySchema", decode_key_element)?,
        projection_type: projection.optional("ProjectionType", name)?,
        non_key_attributes: projection.each("NonKeyAttributes", name)?,
        provisioned: PROVISIONED.decode(fields)?,
        on_demand_maximum: ON_DEMAND.decode(fields)?,
    })
}
