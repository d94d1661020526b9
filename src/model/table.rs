//! A table as its definition gives it, valid or not.

use super::{AttributeKind, Environment, Fact, Lifecycle, Listing, Unknown};
use crate::engine::{self, Access, CreateTable, IndexDefinition, IndexKind};
use crate::source::{Partial, Reference, Span, Stack, Text};

/// Stands in an id for a part that only a deployment gives.
pub const UNKNOWN_INSTANCE: &str = "[?]";

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The logical id or the Terraform address; failing those, the table's name.
    pub id: Text,
    /// Other names by which an access-pattern file may refer to the table.
    pub aliases: Vec<Text>,
    /// The setting by which its framework gives its name to all of the application's code.
    pub published_as: Option<Text>,
    pub span: Span,
    pub stack: Stack,
    pub deployer: Deployer,
    /// The module calls through which the table is reached, outermost first.
    pub callers: Vec<Span>,
    pub construct_path: Option<Text>,
    /// Where the table has this form.
    pub environment: Environment,
    pub name: Fact<Text>,
    /// What the name is made of, if it is unknown but sure to be set.
    pub partial_name: Option<Partial<Reference>>,
    pub attributes: Listing<AttributeDefinition>,
    pub key: Listing<KeyElement>,
    pub indexes: Listing<Index>,
    /// The attributes that vector indexes search by.
    pub search_attributes: Listing<Fact<Text>>,
    pub billing_mode: Fact<Text>,
    pub capacity: Capacity,
    pub table_class: Fact<Text>,
    /// The attribute that holds expiry times, if TTL is on.
    pub time_to_live: Fact<Text>,
    /// The stream's view type, as in `NEW_IMAGE`, if there is a stream.
    pub stream_view: Fact<Text>,
    /// Whether a policy on the table may grant what a role does not.
    pub has_resource_policy: bool,
    /// The bytes that it and each index hold, if its definition is the description of a deployed table.
    pub described_bytes: Vec<(Option<Text>, f64)>,
    /// How many Regions hold a copy.
    pub regions: usize,
    pub lifecycle: Lifecycle,
    pub unknowns: Vec<Unknown>,
    /// Whether it rests on inputs that are empty until someone gives them, so that what is missing
    /// here may yet be supplied.
    pub is_provisional: bool,
    /// Whether a call in the application's own code creates it.
    pub is_made_by_application: bool,
    /// Whether it only stands for the tables of calls that no definition was found for.
    pub is_stand_in: bool,
}

/// What applies a definition, which decides how a deployed table can be changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deployer {
    CloudFormation,
    Terraform,
    Pulumi,
    /// It changes indexes one at a time, and deletes a table before it replaces it.
    Amplify,
    Api,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AttributeDefinition {
    /// The whole definition.
    pub span: Span,
    pub name: Fact<Text>,
    pub attribute_type: Fact<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KeyElement {
    pub name: Fact<Text>,
    pub key_type: Fact<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Index {
    pub span: Span,
    pub kind: IndexKind,
    pub name: Fact<Text>,
    pub key: Listing<KeyElement>,
    pub projection_type: Fact<Text>,
    pub non_key_attributes: Listing<Fact<Text>>,
    pub warm_throughput: Units,
    /// The resource that defines the index, if that is not the table's own.
    pub address: Option<Text>,
    pub capacity: Capacity,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Capacity {
    pub provisioned: Units,
    pub on_demand_maximum: Units,
    pub autoscaling_minimum: Units,
    pub autoscaling_maximum: Units,
    /// The least and the most read capacity of each replica, where a global table sets that apart.
    pub replica_reads: Vec<[Fact<f64>; 2]>,
}

/// Capacity units a second.
#[derive(Clone, Debug, PartialEq)]
pub struct Units {
    pub read: Fact<f64>,
    pub write: Fact<f64>,
}

impl Deployer {
    /// Whether Terraform's AWS provider decides what a change does.
    pub fn uses_terraform_provider(self) -> bool {
        matches!(self, Self::Terraform | Self::Pulumi)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::CloudFormation => "CloudFormation",
            Self::Terraform => "Terraform",
            Self::Pulumi => "Pulumi",
            Self::Amplify => "Amplify",
            Self::Api => "DynamoDB",
        }
    }
}

impl Table {
    /// A table about which nothing is said yet.
    pub fn new(id: impl Into<Text>, span: &Span, deployer: Deployer) -> Self {
        Self {
            id: id.into(),
            aliases: Vec::new(),
            published_as: None,
            span: span.clone(),
            stack: Stack::File(span.path().into()),
            deployer,
            callers: Vec::new(),
            construct_path: None,
            environment: Environment::default(),
            name: Fact::unset(span),
            partial_name: None,
            attributes: Listing::empty(span),
            key: Listing::empty(span),
            indexes: Listing::empty(span),
            search_attributes: Listing::empty(span),
            billing_mode: Fact::unset(span),
            capacity: Capacity::unset(span),
            table_class: Fact::unset(span),
            time_to_live: Fact::unset(span),
            stream_view: Fact::unset(span),
            has_resource_policy: false,
            described_bytes: Vec::new(),
            regions: 1,
            lifecycle: Lifecycle::unguarded(span),
            unknowns: Vec::new(),
            is_provisional: false,
            is_made_by_application: false,
            is_stand_in: false,
        }
    }

    /// A table on which to try what holds for any table.
    pub fn stand_in(span: &Span) -> Self {
        let text = |text: &str| Fact::known(Text::from(text), span);
        let key = [("pk", engine::KeyElement::HASH), ("sk", engine::KeyElement::RANGE)];
        let definition = |(name, _)| AttributeDefinition {
            span: span.clone(),
            name: text(name),
            attribute_type: text("S"),
        };
        Self {
            attributes: Listing::new(key.map(definition).into(), span),
            key: Listing::new(
                key.map(|(name, role)| KeyElement { name: text(name), key_type: text(role) })
                    .into(),
                span,
            ),
            billing_mode: text(CreateTable::ON_DEMAND),
            is_stand_in: true,
            ..Self::new("StandIn", span, Deployer::Api)
        }
    }

    /// Every name by which an access-pattern file or a setting may refer to the table.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let aliases = self.aliases.iter().map(Text::as_str);
        std::iter::once(self.id.as_str()).chain(aliases).chain(self.name.as_str())
    }

    /// What identifies the table within its root stack.
    pub fn address(&self) -> Text {
        self.stack.address(&self.id)
    }

    /// The name with its unknown parts. `None` if the name is generated or nothing is known of it.
    pub fn full_name(&self) -> Option<Partial<Reference>> {
        self.name.value().cloned().map(Partial::literal).or_else(|| self.partial_name.clone())
    }

    pub fn is_on_demand(&self) -> bool {
        self.billing_mode.is(CreateTable::ON_DEMAND)
    }

    pub fn is_infrequent_access(&self) -> bool {
        self.table_class.is("STANDARD_INFREQUENT_ACCESS")
    }

    pub fn index(&self, name: &str) -> Option<&Index> {
        self.indexes.iter().find(|index| index.name.is(name))
    }

    /// A name for an index that a fix adds.
    pub fn unused_index_name(&self) -> Text {
        let mut names = (1..).map(|n| Text::from(format!("NewIndex{n}")));
        names.find(|name| self.index(name).is_none()).unwrap_or_default()
    }

    /// Whether a request can name this index: its name is known, and no earlier one has it.
    pub fn is_addressable(&self, index: &Index) -> bool {
        index
            .name
            .as_str()
            .and_then(|name| self.index(name))
            .is_some_and(|first| std::ptr::eq(first, index))
    }

    /// The id, name, keys and indexes, as text that is equal for equal designs.
    pub fn shape(&self) -> String {
        let typed = |name: &Fact<Text>| {
            (
                name.state.clone(),
                name.as_str()
                    .and_then(|it| self.definition_of(it))
                    .map(|it| it.attribute_type.state.clone()),
            )
        };
        let key = |key: &Listing<KeyElement>| {
            key.iter().map(|it| (typed(&it.name), it.key_type.state.clone())).collect::<Vec<_>>()
        };
        let indexes: Vec<_> = self
            .indexes
            .iter()
            .map(|it| (&it.name.state, it.kind, key(&it.key), it.projection()))
            .collect();
        format!("{:?}", (&self.id, &self.name.state, key(&self.key), indexes))
    }

    /// Whether an index is a GSI that is known not to hold an attribute.
    pub fn leaves_out(&self, index: &Index, attribute: &str) -> bool {
        let is_known = index.projection().is_some() && index.key.is_known() && self.key.is_known();
        index.is_global()
            && is_known
            && !index.holds(attribute)
            && self.key.names().chain(index.key.names()).all(|it| it != attribute)
    }

    pub fn has_local_index(&self) -> bool {
        self.indexes_of(IndexKind::Local).next().is_some()
    }

    /// The most write units a second that an index, or the table for `None`, can be given.
    pub fn write_ceiling<'a>(&'a self, index: Option<&'a Index>) -> Option<&'a Fact<f64>> {
        let capacity = index.map_or(&self.capacity, |index| &index.capacity);
        let scaled = Some(&capacity.autoscaling_maximum.write).filter(|it| !it.is_unset());
        let ceiling = if self.is_on_demand() {
            &capacity.on_demand_maximum.write
        } else {
            scaled.unwrap_or(&capacity.provisioned.write)
        };
        Some(ceiling).filter(|_| !self.billing_mode.is_unknown())
    }

    pub fn indexes_of(&self, kind: IndexKind) -> impl Iterator<Item = &Index> {
        self.indexes.iter().filter(move |index| index.kind == kind)
    }

    /// The key of an index, or of the table itself for `None`.
    pub fn key_of(&self, index: Option<&str>) -> Option<&Listing<KeyElement>> {
        index.map_or(Some(&self.key), |name| Some(&self.index(name)?.key))
    }

    /// The table's key, then each index's.
    pub fn keys(&self) -> impl Iterator<Item = &Listing<KeyElement>> {
        std::iter::once(&self.key).chain(self.indexes.iter().map(|index| &index.key))
    }

    pub fn definition_of(&self, attribute: &str) -> Option<&AttributeDefinition> {
        self.attributes.iter().find(|definition| definition.name.is(attribute))
    }

    /// The kind of value that a key attribute is defined to hold, if that is known.
    pub fn kind_of(&self, attribute: &str) -> Option<AttributeKind> {
        Some(match self.definition_of(attribute)?.attribute_type.as_str()? {
            "N" => AttributeKind::Number,
            "B" => AttributeKind::Binary,
            _ => AttributeKind::String,
        })
    }

    /// Whether it was read from a Terraform plan or state, and not from source.
    pub fn is_terraform_export(&self) -> bool {
        self.deployer == Deployer::Terraform && matches!(self.stack, Stack::File(_))
    }
}

impl KeyElement {
    pub fn hash(name: Fact<Text>) -> Self {
        Self { key_type: Fact::known(engine::KeyElement::HASH.into(), &name.span), name }
    }

    pub fn range(name: Fact<Text>) -> Self {
        Self { key_type: Fact::known(engine::KeyElement::RANGE.into(), &name.span), name }
    }
}

impl Listing<KeyElement> {
    pub fn partition(&self) -> impl Iterator<Item = &Fact<Text>> {
        self.side(engine::KeyElement::HASH)
    }

    pub fn sort(&self) -> impl Iterator<Item = &Fact<Text>> {
        self.side(engine::KeyElement::RANGE)
    }

    /// The attribute names that are known.
    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.iter().filter_map(|element| element.name.value())
    }

    pub fn is_known(&self) -> bool {
        self.complete && self.iter().all(|it| !it.name.is_unknown() && !it.key_type.is_unknown())
    }

    fn side(&self, key_type: &'static str) -> impl Iterator<Item = &Fact<Text>> {
        self.iter()
            .filter(move |element| element.key_type.is(key_type))
            .map(|element| &element.name)
    }
}

impl Index {
    pub fn new(kind: IndexKind, name: Fact<Text>, span: &Span) -> Self {
        Self {
            span: span.clone(),
            kind,
            name,
            key: Listing::empty(span),
            projection_type: Fact::unset(span),
            non_key_attributes: Listing::empty(span),
            warm_throughput: Units::unset(span),
            address: None,
            capacity: Capacity::unset(span),
        }
    }

    pub fn is_global(&self) -> bool {
        self.kind == IndexKind::Global
    }

    /// The projection's type and its attributes in order, if all of that is known.
    pub fn projection(&self) -> Option<(&str, Vec<&str>)> {
        let mut names =
            self.non_key_attributes.iter().map(Fact::as_str).collect::<Option<Vec<_>>>()?;
        names.sort_unstable();
        Some((self.projection_type.as_str()?, names)).filter(|_| self.non_key_attributes.complete)
    }

    /// Whether the projection includes an attribute that is not part of a key.
    pub fn holds(&self, attribute: &str) -> bool {
        self.projects_all() || self.non_key_attributes.iter().any(|name| name.is(attribute))
    }

    pub fn projects_all(&self) -> bool {
        self.projection_type.is(IndexDefinition::ALL)
    }
}

impl Capacity {
    pub fn unset(span: &Span) -> Self {
        let units = Units::unset(span);
        Self {
            provisioned: units.clone(),
            on_demand_maximum: units.clone(),
            autoscaling_minimum: units.clone(),
            autoscaling_maximum: units,
            replica_reads: Vec::new(),
        }
    }
}

impl Units {
    pub fn unset(span: &Span) -> Self {
        Self { read: Fact::unset(span), write: Fact::unset(span) }
    }

    pub fn of(&self, access: Access) -> &Fact<f64> {
        match access {
            Access::Read => &self.read,
            Access::Write => &self.write,
        }
    }

    /// Tools write 0 or -1 where they mean that there is no figure.
    pub fn positive(self) -> Self {
        let positive = |fact: Fact<f64>| fact.unset_if(|units| *units <= 0.0);
        Self { read: positive(self.read), write: positive(self.write) }
    }
}
