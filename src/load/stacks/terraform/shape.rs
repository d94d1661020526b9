//! Tables from Terraform resources whose arguments are already values, from whatever source.

use crate::engine::IndexKind;
use crate::load::stacks::api_shape;
use crate::load::stacks::autoscaling::{ScalingTarget, Target};
use crate::load::stacks::reader::{Place, Reader, partial_name};
use crate::model::{
    AttributeDefinition, Capacity, Definition, Deployer, Fact, Index, KeyElement, Listing, Origin,
    Stack, State, Table, Units,
};
use crate::source::{Node, Partial, Reference, Span, Text};

pub(super) const TABLE: &str = "aws_dynamodb_table";
pub(super) const CLOUD_CONTROL_TABLE: &str = "awscc_dynamodb_table";
pub(super) const GLOBAL_INDEX: &str = "aws_dynamodb_global_secondary_index";
pub(super) const VECTOR_INDEX: &str = "aws_dynamodb_vector_index";
pub(super) const REPLICA: &str = "aws_dynamodb_table_replica";
pub(super) const SCALING_TARGET: &str = "aws_appautoscaling_target";
pub(super) const POLICY: &str = "aws_dynamodb_resource_policy";
pub(super) const TYPES: [&str; 7] =
    [TABLE, CLOUD_CONTROL_TABLE, GLOBAL_INDEX, VECTOR_INDEX, REPLICA, SCALING_TARGET, POLICY];

/// One instance of a resource.
pub(super) struct Resource {
    pub kind: Text,
    pub address: Text,
    /// Shorter names for it: the resource's own, and those of the modules that it is in.
    pub aliases: Vec<Text>,
    pub span: Span,
    pub callers: Vec<Span>,
    pub arguments: Node,
    pub is_provisional: bool,
}

impl Resource {
    fn place(&self) -> Place<'_> {
        Place::new(&self.arguments, &self.span)
    }
}

/// The tables among a configuration's resources, with what the other resources add to them.
pub(super) fn tables(resources: &[Resource], stack: &Stack) -> Vec<Definition> {
    let mut tables: Vec<_> =
        resources.iter().filter_map(|resource| table(resource, stack)).collect();
    let mut by_name = rustc_hash::FxHashMap::<Text, Vec<usize>>::default();
    for (at, table) in tables.iter().enumerate() {
        for name in
            std::iter::once(&table.id).chain(table.name.value().filter(|name| **name != table.id))
        {
            by_name.entry(name.clone()).or_default().push(at);
        }
    }
    let everyone: Vec<_> = (0..tables.len()).collect();
    for resource in resources {
        let argument = match resource.kind.as_str() {
            GLOBAL_INDEX | VECTOR_INDEX => "table_name",
            REPLICA => "global_table_arn",
            SCALING_TARGET => "resource_id",
            POLICY => "resource_arn",
            _ => continue,
        };
        let target = resource.arguments.get(argument).and_then(target_of);
        let owners = match &target {
            Some(target) => by_name.get(&target.table).map_or(&[][..], Vec::as_slice),
            None => &everyone,
        };
        for &at in owners {
            attach(resource, target.as_ref(), &mut tables[at]);
        }
    }
    tables.into_iter().map(Definition::from).collect()
}

/// Whether an address is that of a table that the configuration makes.
pub(super) fn is_table_address(address: &str) -> bool {
    [TABLE, CLOUD_CONTROL_TABLE].iter().any(|kind| {
        let module = address.rsplit_once(&format!("{kind}.")).map(|(module, _)| module);
        module.is_some_and(|it| it.is_empty() || (it.ends_with('.') && !it.ends_with("data.")))
    })
}

/// What a name, an ARN or a scaling target's id refers to, if all of that is known.
fn target_of(argument: &Node) -> Option<Target> {
    let text = argument.as_partial()?.fill(|hole| match hole {
        Reference::Table { id, .. } => Partial::literal(id.clone()),
        _ => Partial::hole(()),
    });
    text.as_literal().map(Target::parse)
}

/// With no `target`, the resource may belong to this table or to any other.
fn attach(resource: &Resource, target: Option<&Target>, table: &mut Table) {
    let (mut reader, place) = (Reader::default(), resource.place());
    match resource.kind.as_str() {
        GLOBAL_INDEX if target.is_some() => {
            let mut index = standalone_index(&mut reader, place, &mut table.attributes);
            index.address = Some(resource.address.clone());
            table.indexes.append(Listing::new(vec![index], place.label));
            table.unknowns.append(&mut reader.unknowns);
        }
        GLOBAL_INDEX => table.indexes.complete = false,
        VECTOR_INDEX => table.search_attributes.complete = false,
        POLICY => table.has_resource_policy = true,
        REPLICA => table.regions += usize::from(target.is_some()),
        _ => ScalingTarget {
            target: target.cloned(),
            dimension: reader.text_at(place, "scalable_dimension"),
            minimum: reader.number_at(place, "min_capacity"),
            maximum: reader.number_at(place, "max_capacity"),
        }
        .apply_to(table),
    }
}

fn table(resource: &Resource, stack: &Stack) -> Option<Table> {
    let mut table = Table::new(resource.address.clone(), &resource.span, Deployer::Terraform);
    let mut reader = Reader::for_any_spelling();
    match resource.kind.as_str() {
        TABLE => read_table(&mut reader, resource.place(), &mut table),
        CLOUD_CONTROL_TABLE => api_shape::read(&mut reader, resource.place(), &mut table),
        _ => return None,
    }
    read_lifecycle(&mut reader, resource, &mut table);
    table.is_provisional = resource.is_provisional;
    table.stack = stack.clone();
    table.aliases.clone_from(&resource.aliases);
    table.callers.clone_from(&resource.callers);
    table.unknowns = reader.unknowns;
    Some(table)
}

fn read_lifecycle(reader: &mut Reader, resource: &Resource, table: &mut Table) {
    let (place, lifecycle) = (resource.place(), &mut table.lifecycle);
    let block = reader.at(place, "lifecycle");
    lifecycle.resource_type.clone_from(&resource.kind);
    lifecycle.region = name_at(&mut Reader::default(), place, "region");
    lifecycle.provider_region = name_at(&mut Reader::default(), place, "provider_region");
    // `count` is among the arguments only if it is unknown. Reading it notes that.
    reader.text_at(place, "count");
    lifecycle.is_protected = reader.is_on(place, "deletion_protection_enabled");
    lifecycle.prevents_destroy = reader.is_on(block, "prevent_destroy");
    lifecycle.creates_before_destroy = reader.is_on(block, "create_before_destroy");
    let ignored = reader.at(block, "ignore_changes").node.map_or(&[][..], Node::items);
    lifecycle.ignored = ignored
        .iter()
        .filter_map(|it| it.as_str()?.split(['.', '[']).next())
        .map(Text::from)
        .collect();
    if resource.kind == TABLE {
        table.partial_name = partial_name(reader.at(place, "name"));
        lifecycle.warm_throughput = warm_throughput(place);
        let import =
            ("import_table", reader.at(reader.at(place, "import_table"), "s3_bucket_source"), true);
        let restores = [
            ("restore_backup_arn", true),
            ("restore_date_time", true),
            ("restore_to_latest_time", true),
            ("restore_source_name", false),
            ("restore_source_table_arn", false),
        ];
        let settings = restores.map(|(setting, removal_matters)| {
            (setting, reader.at(place, setting), removal_matters)
        });
        let origin = |(setting, place, removal_matters)| Origin {
            setting,
            value: Reader::default().digest(place),
            removal_matters,
        };
        lifecycle.origins = settings.into_iter().chain([import]).map(origin).collect();
    }
}

/// The provider computes it when it is not set, so an unknown one is not noted.
fn warm_throughput(place: Place<'_>) -> Units {
    let mut reader = Reader::default();
    reader
        .units(
            reader.at(place, "warm_throughput"),
            "read_units_per_second",
            "write_units_per_second",
        )
        .positive()
}

pub(in crate::load::stacks) fn read_table(
    reader: &mut Reader,
    place: Place<'_>,
    table: &mut Table,
) {
    table.name = name_at(reader, place, "name");
    table.attributes =
        reader.listing(reader.at(place, "attribute"), |reader, it| AttributeDefinition {
            span: it.span().clone(),
            name: reader.text_at(it, "name"),
            attribute_type: reader.text_at(it, "type"),
        });
    // The blocks are a set, whose members the provider tells apart by name.
    keep_first(&mut table.attributes.items, |it| it.name.value().cloned());
    table.key = simple_key(reader, place, None);
    table.billing_mode = name_at(reader, place, "billing_mode");
    table.capacity = capacity(reader, place);

    table.indexes = reader.listing(reader.at(place, "global_secondary_index"), |reader, it| {
        let mut index = inline_index(reader, it, IndexKind::Global, None);
        index.capacity = capacity(reader, it);
        // The provider sends only the kind of capacity that the billing mode takes.
        if table.is_on_demand() {
            index.capacity.provisioned = Units::unset(it.label);
        } else if !table.billing_mode.is_unknown() {
            index.capacity.on_demand_maximum = Units::unset(it.label);
        }
        index
    });
    let partition_key = table.key.partition().next().cloned();
    table.indexes.append(
        reader.listing(reader.at(place, "local_secondary_index"), |reader, it| {
            inline_index(reader, it, IndexKind::Local, partition_key.clone())
        }),
    );
    // Equal GSIs are one member of a set, as are LSIs of one name.
    keep_first(&mut table.indexes.items, |it| {
        let key: Vec<_> = it.key.names().collect();
        let units =
            [&it.capacity.provisioned.read, &it.capacity.provisioned.write].map(Fact::value);
        let definition = it.is_global().then(|| format!("{:?}", (key, it.projection(), units)));
        Some((it.name.value()?.clone(), definition))
    });

    table.table_class = name_at(reader, place, "table_class");
    table.time_to_live = reader.time_to_live(reader.at(place, "ttl"), "enabled", "attribute_name");
    table.stream_view = match Reader::default().flag_at(place, "stream_enabled").state {
        State::Known(true) => name_at(&mut Reader::default(), place, "stream_view_type"),
        State::Unknown => Fact::unknown(place.label),
        State::Known(false) | State::Unset => Fact::unset(place.label),
    };
    table.regions = 1 + reader.listing(reader.at(place, "replica"), |_, _| ()).items.len();

    // A restored table takes its definition from its source.
    let sources = ["restore_source_name", "restore_source_table_arn", "restore_backup_arn"];
    if sources.iter().any(|name| !name_at(reader, place, name).is_unset()) {
        (table.attributes.complete, table.indexes.complete) = (false, false);
        table.key.complete = !table.key.items.is_empty();
        if table.billing_mode.is_unset() {
            table.billing_mode = Fact::unknown(place.label);
        }
    }
}

/// The provider takes an empty string for an argument that is not set.
fn name_at(reader: &mut Reader, place: Place<'_>, name: &str) -> Fact<Text> {
    reader.text_at(place, name).unset_if(Text::is_empty)
}

fn keep_first<T, K: std::hash::Hash + Eq>(items: &mut Vec<T>, identity: impl Fn(&T) -> Option<K>) {
    let mut seen = rustc_hash::FxHashSet::default();
    items.retain(|item| identity(item).is_none_or(|identity| seen.insert(identity)));
}

fn simple_key(
    reader: &mut Reader,
    place: Place<'_>,
    partition_key: Option<Fact<Text>>,
) -> Listing<KeyElement> {
    let hash =
        KeyElement::hash(partition_key.unwrap_or_else(|| name_at(reader, place, "hash_key")));
    let range = KeyElement::range(name_at(reader, place, "range_key"));
    Listing::new([hash, range].into_iter().filter(|it| !it.name.is_unset()).collect(), place.label)
}

fn key_element(reader: &mut Reader, place: Place<'_>) -> KeyElement {
    KeyElement {
        name: reader.text_at(place, "attribute_name"),
        key_type: reader.text_at(place, "key_type"),
    }
}

fn inline_index(
    reader: &mut Reader,
    place: Place<'_>,
    kind: IndexKind,
    partition_key: Option<Fact<Text>>,
) -> Index {
    let mut index = Index::new(kind, reader.text_at(place, "name"), place.span());
    // Each way of writing the key is computed from the other, so either may be the unknown one.
    let schema = reader.at(place, "key_schema");
    let has_schema = schema.node.is_some_and(|node| !node.items().is_empty());
    let has_hash_key =
        reader.at(place, "hash_key").node.and_then(Node::as_str).is_some_and(|it| !it.is_empty());
    index.key = if has_schema || (schema.node.is_some_and(Node::is_unknown) && !has_hash_key) {
        reader.listing(schema, key_element)
    } else {
        simple_key(reader, place, partition_key)
    };
    read_projection(reader, place, &mut index);
    index.warm_throughput = warm_throughput(place);
    index
}

fn read_projection(reader: &mut Reader, place: Place<'_>, index: &mut Index) {
    index.projection_type = reader.text_at(place, "projection_type");
    index.non_key_attributes = reader.texts(reader.at(place, "non_key_attributes"));
    keep_first(&mut index.non_key_attributes.items, |name| name.value().cloned());
}

/// A standalone index defines its own key attributes.
fn standalone_index(
    reader: &mut Reader,
    place: Place<'_>,
    definitions: &mut Listing<AttributeDefinition>,
) -> Index {
    let mut index = Index::new(IndexKind::Global, reader.text_at(place, "index_name"), place.label);
    index.key = reader.listing(reader.at(place, "key_schema"), |reader, it| {
        let element = key_element(reader, it);
        if definitions.iter().all(|known| known.name.state != element.name.state) {
            let attribute_type = reader.text_at(it, "attribute_type");
            definitions.items.push(AttributeDefinition {
                span: it.span().clone(),
                name: element.name.clone(),
                attribute_type,
            });
        }
        element
    });
    read_projection(reader, reader.at(place, "projection"), &mut index);
    index.capacity = capacity(reader, place);
    let provisioned = reader.at(place, "provisioned_throughput");
    index.capacity.provisioned =
        reader.units(provisioned, "read_capacity_units", "write_capacity_units").positive();
    index
}

fn capacity(reader: &mut Reader, place: Place<'_>) -> Capacity {
    let on_demand = reader.at(place, "on_demand_throughput");
    Capacity {
        provisioned: reader.units(place, "read_capacity", "write_capacity").positive(),
        on_demand_maximum: reader
            .units(on_demand, "max_read_request_units", "max_write_request_units")
            .positive(),
        ..Capacity::unset(place.label)
    }
}
