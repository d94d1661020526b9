//! NoSQL Workbench models.

use super::reader::{Place, Reader};
use super::{Claim, Context, Format, api_shape, mentions, only_tables};
use crate::engine::IndexKind;
use crate::model::{Definition, Deployer, Deployment, Fact, Index, Table, Unknown};
use crate::source::{Node, Problem};

pub(super) const FORMAT: Format = Format { claim, read };

const SIDES: [&str; 2] = ["PartitionKey", "SortKey"];

fn claim(text: &str) -> Claim {
    Claim::yes_if(mentions(text, "\"DataModel\"") && mentions(text, "\"KeyAttributes\""))
}

fn read(root: &Node, _: &Context<'_>) -> Result<Deployment, Problem> {
    Ok(only_tables(
        root,
        root.items_at("DataModel").iter().filter_map(table).map(Definition::from).collect(),
    ))
}

fn table(node: &Node) -> Option<Table> {
    let name = node.get("TableName")?;
    let mut table = Table::new(name.as_str()?, &name.span, Deployer::Api);
    let (mut reader, place) = (Reader::default(), Place::new(node, &name.span));
    let key = |reader: &mut Reader, place: Place<'_>, table: &mut Table| {
        api_shape::sided_key(
            reader,
            reader.at(place, "KeyAttributes"),
            SIDES,
            &mut table.attributes,
        )
    };
    table.name = reader.text_at(place, "TableName");
    table.key = key(&mut reader, place, &mut table);
    for (list, kind) in
        [("GlobalSecondaryIndexes", IndexKind::Global), ("LocalSecondaryIndexes", IndexKind::Local)]
    {
        let indexes = reader.listing(reader.at(place, list), |reader, place| {
            let mut index = Index::new(kind, reader.text_at(place, "IndexName"), place.span());
            index.key = key(reader, place, &mut table);
            api_shape::read_projection(reader, place, &mut index);
            index
        });
        table.indexes.append(indexes);
    }
    table.billing_mode = reader.text_at(place, "BillingMode");
    if !table.is_on_demand() {
        table.billing_mode = Fact::unknown(&name.span);
        let why = "Workbench fills in a placeholder capacity for every model".into();
        reader.unknowns.push(Unknown {
            source: None,
            what: "the billing mode".into(),
            why,
            span: name.span.clone(),
        });
    }
    table.unknowns = reader.unknowns;
    Some(table)
}
