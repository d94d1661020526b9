//! Keys as frameworks write them: each attribute with its type, from which they derive the definitions.

use crate::engine::{CreateTable, IndexDefinition, IndexKind};
use crate::model::{AttributeDefinition, Deployer, Fact, Index, KeyElement, Listing, Table};
use crate::source::{Span, Text};

#[derive(Clone)]
pub(super) struct TypedAttribute {
    pub name: Fact<Text>,
    /// `S`, `N` or `B`.
    pub attribute_type: Fact<Text>,
}

#[derive(Clone, Default)]
pub(super) struct TypedKey {
    pub partition: Option<TypedAttribute>,
    pub sort: Option<TypedAttribute>,
}

impl TypedKey {
    pub fn on_demand_table(self, id: impl Into<Text>, span: &Span, deployer: Deployer) -> Table {
        let mut table = Table::new(id, span, deployer);
        table.key = self.define_in(&mut table, span);
        table.billing_mode = Fact::known(CreateTable::ON_DEMAND.into(), span);
        table
    }

    /// An index on this key that projects everything. Its attributes are defined in the table.
    pub fn index(self, table: &mut Table, kind: IndexKind, name: Fact<Text>, span: &Span) -> Index {
        let mut index = Index::new(kind, name, span);
        index.key = self.define_in(table, span);
        index.projection_type = Fact::known(IndexDefinition::ALL.into(), span);
        index
    }

    /// The first definition of an attribute holds.
    fn define_in(self, table: &mut Table, span: &Span) -> Listing<KeyElement> {
        let sides: [(_, fn(_) -> _); 2] =
            [(self.partition, KeyElement::hash), (self.sort, KeyElement::range)];
        let mut key = Listing::empty(span);
        for (side, element) in sides {
            let Some(TypedAttribute { name, attribute_type }) = side else { continue };
            key.items.push(element(name.clone()));
            if table.attributes.iter().all(|it| it.name.state != name.state) {
                let span = name.span.clone();
                table.attributes.items.push(AttributeDefinition { span, name, attribute_type });
            }
        }
        key
    }
}
