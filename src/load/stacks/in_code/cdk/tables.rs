//! The resources that the CDK writes for each kind of table.

use super::app::{App, map};
use super::given::Given;
use super::graph::Step;
use super::names::{CORE, SST};
use super::schema::{Index, Key, Schema};
use super::{overrides, sst};
use crate::load::stacks::in_code::tree::AT_RUN_TIME;
use crate::source::{Entry, Kind, Node, Span};

const TABLE: &str = "AWS::DynamoDB::Table";
const GLOBAL_TABLE: &str = "AWS::DynamoDB::GlobalTable";
const ON_DEMAND: &str = "PAY_PER_REQUEST";
const BOTH_IMAGES: &str = "NEW_AND_OLD_IMAGES";
const DEFAULT_CAPACITY: &str = "5";

/// The properties of a `Cfn` class that bear on a design.
const PLAIN_PROPERTIES: [&str; 17] = [
    "TableName",
    "AttributeDefinitions",
    "KeySchema",
    "GlobalSecondaryIndexes",
    "LocalSecondaryIndexes",
    "VectorIndexes",
    "BillingMode",
    "ProvisionedThroughput",
    "OnDemandThroughput",
    "WriteProvisionedThroughputSettings",
    "WriteOnDemandThroughputSettings",
    "TableClass",
    "TimeToLiveSpecification",
    "Replicas",
    "DeletionProtectionEnabled",
    "StreamSpecification",
    "ResourcePolicy",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TableKind {
    Table,
    V2,
    Sst,
    /// A `Cfn` class, by its resource type.
    Plain(&'static str),
    /// A `CfnResource`, whose properties are written as in a template.
    Raw(&'static str),
}

impl TableKind {
    pub fn of(step: &Step<'_>) -> Option<Self> {
        Some(match (step.service, step.name) {
            _ if step.owner.is_some() => return None,
            ("dynamodb", "table") => Self::Table,
            ("dynamodb", "tablev2") => Self::V2,
            ("dynamodb", "cfntable") => Self::Plain(TABLE),
            ("dynamodb", "cfnglobaltable") => Self::Plain(GLOBAL_TABLE),
            (SST, "table") if !sst::wraps_table(step) => Self::Sst,
            (CORE, "cfnresource") => {
                let written = step.properties().get("type");
                Self::Raw(
                    [TABLE, GLOBAL_TABLE].into_iter().find(|it| written.as_str() == Some(it))?,
                )
            }
            _ => return None,
        })
    }

    /// The ids between the construct and its resource.
    pub fn inner_ids(self) -> &'static [&'static str] {
        match self {
            Self::Table | Self::V2 => &["Resource"],
            Self::Sst => &["Table", "Resource"],
            Self::Plain(_) | Self::Raw(_) => &[],
        }
    }
}

struct Writer<'a, 'g> {
    app: &'a App<'g>,
    step: &'g Step<'g>,
    properties: Given,
    span: Span,
}

/// The table's own resource, and then those that scale it or copy it to other Regions.
pub(super) fn resources<'g>(
    app: &App<'g>,
    step: &'g Step<'g>,
    kind: TableKind,
    id: &str,
) -> Vec<Node> {
    let properties =
        if kind == TableKind::Sst { sst::cdk_properties(step) } else { step.properties() };
    let writer = Writer { app, step, properties, span: step.span() };
    let (resource_type, properties) = match kind {
        TableKind::Table | TableKind::Sst => (TABLE, writer.table(kind)),
        TableKind::V2 => (GLOBAL_TABLE, writer.global_table()),
        TableKind::Plain(name) => (name, writer.plain()),
        TableKind::Raw(name) => (name, app.node(&writer.properties.get("properties"))),
    };
    let mut resource = writer.resource(resource_type, properties);
    if !kind.inner_ids().is_empty() {
        let default = match kind {
            TableKind::Sst => Given::unknown(&writer.span),
            _ => Given::nothing(&writer.span).or_text("RETAIN"),
        };
        let policy = writer.properties.get("removalPolicy").or(default);
        resource = overrides::with_removal_policy(&resource, &policy);
    }
    let own = overrides::apply(app, step, resource);
    std::iter::once(own).chain(writer.scaling_targets(id)).chain(writer.copies(id)).collect()
}

impl Writer<'_, '_> {
    fn get(&self, name: &str) -> Node {
        self.app.node(&self.properties.get(name))
    }

    fn text(&self, text: &str) -> Node {
        Node::text(text, &self.span)
    }

    fn null(&self) -> Node {
        Node::new(Kind::Null, &self.span)
    }

    fn resource(&self, resource_type: &str, properties: Node) -> Node {
        map([("Type", self.text(resource_type)), ("Properties", properties)], &self.span)
    }

    fn plain(&self) -> Node {
        let entries = PLAIN_PROPERTIES.iter().filter_map(|name| {
            let value = self.app.capitalized(&self.properties.get(name));
            (!value.is_null()).then(|| Entry::new(*name, &value.span.clone(), value))
        });
        Node::map(entries, &self.span)
    }

    fn schema(&self, kind: TableKind) -> Schema {
        let (app, graph) = (self.app, self.app.graph);
        let (key, mut indexes) = match kind {
            TableKind::Sst => sst::schema(app, self.step),
            _ => (Key::read(app, &self.properties), Vec::new()),
        };
        for (name, is_global) in
            [("globalSecondaryIndexes", true), ("localSecondaryIndexes", false)]
        {
            let listed =
                self.properties.get(name).items().into_iter().filter(|_| kind == TableKind::V2);
            indexes.extend(listed.map(|(it, is_sure)| Index::read(app, it, is_global, is_sure)));
        }
        indexes.extend(graph.uses(self.step).filter_map(|it| {
            let is_global = it.name == "addglobalsecondaryindex";
            (is_global || it.name == "addlocalsecondaryindex")
                .then(|| Index::read(app, it.options(0), is_global, it.is_sure))
        }));
        Schema::new(key, indexes, graph.is_exposed(self.step) || graph.has_stray_index)
    }

    /// What both kinds of resource have, and then `more`.
    fn design(
        &self,
        kind: TableKind,
        stream: Given,
        regions: &Given,
        capacity: &dyn Fn(&Index) -> [(&'static str, Node); 2],
        more: Node,
    ) -> Node {
        let (schema, span) = (self.schema(kind), &self.span);
        let (name, expiry) = match kind {
            TableKind::Sst => sst::name_and_expiry(self.app, self.step),
            _ => (self.get("tableName"), self.get("timeToLiveAttribute")),
        };
        let is_on = if expiry.as_str().is_some() { self.text("true") } else { expiry.clone() };
        // Replication needs a stream with both images.
        let stream = match &regions.items()[..] {
            [] => stream,
            [(_, true), ..] => stream.or_text(BOTH_IMAGES),
            _ => stream.or(Given::unknown(span)),
        };
        let own = map(
            [
                ("TableName", name),
                ("KeySchema", schema.key.node(span)),
                ("AttributeDefinitions", schema.definitions(span)),
                ("GlobalSecondaryIndexes", schema.index_list(true, span, capacity)),
                ("LocalSecondaryIndexes", schema.index_list(false, span, capacity)),
                (
                    "TimeToLiveSpecification",
                    section([("AttributeName", expiry), ("Enabled", is_on)]),
                ),
                ("StreamSpecification", section([("StreamViewType", self.app.node(&stream))])),
            ],
            span,
        );
        Node::map(own.entries().iter().chain(more.entries()).cloned(), span)
    }

    fn table(&self, kind: TableKind) -> Node {
        let regions = self.properties.get("replicationRegions");
        let default = match kind == TableKind::Sst || regions.data.elements().is_some() {
            true => Given::nothing(&self.span).or_text(ON_DEMAND),
            false if regions.is_nothing() => Given::nothing(&self.span),
            false => Given::unknown(&self.span),
        };
        let billing = self.app.node(&self.properties.get("billingMode").or(default));
        let capacity = |options: &Given| {
            let get = |name: &str| self.app.node(&options.get(name));
            let units = |name: &str| match get(name) {
                it if it.is_null() || it.as_number() == Some(0.0) => {
                    Node::text(DEFAULT_CAPACITY, &it.span)
                }
                it => it,
            };
            let provisioned = match billing.as_str() {
                Some(ON_DEMAND) => self.null(),
                _ if billing.is_unknown() => billing.clone(),
                _ => section([
                    ("ReadCapacityUnits", units("readCapacity")),
                    ("WriteCapacityUnits", units("writeCapacity")),
                ]),
            };
            let maximum = ["MaxReadRequestUnits", "MaxWriteRequestUnits"].map(|it| (it, get(it)));
            [("ProvisionedThroughput", provisioned), ("OnDemandThroughput", section(maximum))]
        };
        let [provisioned, maximum] = capacity(&self.properties);
        let more = [
            provisioned,
            maximum,
            ("BillingMode", billing.clone()),
            ("TableClass", self.get("tableClass")),
            ("DeletionProtectionEnabled", self.get("deletionProtection")),
            ("ResourcePolicy", self.resource_policy()),
        ];
        let stream = match kind {
            TableKind::Sst => sst::stream(self.step),
            _ => self.properties.get("stream"),
        };
        self.design(kind, stream, &regions, &|it| capacity(&it.options), map(more, &self.span))
    }

    fn resource_policy(&self) -> Node {
        match self.app.graph.uses(self.step).find(|it| it.name == "addtoresourcepolicy") {
            Some(added) => Node::unknown(AT_RUN_TIME, &added.span()),
            None => self.get("resourcePolicy"),
        }
    }

    fn global_table(&self) -> Node {
        let (app, given) = (self.app, self.properties.get("billing"));
        let (mode, limits) = match app.graph.object(&given) {
            Some(it) if it.name == "billing.provisioned" => {
                (Node::text("PROVISIONED", &it.span()), it.options(0))
            }
            Some(it) if it.name == "billing.ondemand" => {
                (Node::text(ON_DEMAND, &it.span()), it.options(0))
            }
            _ if given.is_nothing() => (self.text(ON_DEMAND), given),
            _ => (Node::unknown(AT_RUN_TIME, &given.span), Given::unknown(&given.span)),
        };
        // An index takes the table's capacity unless it has its own.
        let setting = |options: &Given, name: &str| options.get(name).or(limits.get(name));
        let capacity = |options: &Given, side: &str| match mode.as_str() {
            Some(ON_DEMAND) => self.null(),
            _ => self.capacity_settings(&setting(options, &format!("{side}Capacity")), side),
        };
        let writes = |options: &Given| {
            let maximum = app.node(&options.get("maxWriteRequestUnits"));
            [
                ("WriteProvisionedThroughputSettings", capacity(options, "Write")),
                ("WriteOnDemandThroughputSettings", section([("MaxWriteRequestUnits", maximum)])),
            ]
        };
        let schema = self.schema(TableKind::V2);
        let replica = |options: &Given, region: Node| {
            let inherited = |name: &str| app.node(&options.get(name).or(self.properties.get(name)));
            let indexes = schema.indexes.iter().filter(|it| it.is_global).map(|index| {
                let own = options
                    .get("globalSecondaryIndexOptions")
                    .get(index.name.as_str().unwrap_or_default());
                let own = if own.get("readCapacity").is_nothing() { &index.options } else { &own };
                map(
                    [
                        ("IndexName", index.name.clone()),
                        ("ReadProvisionedThroughputSettings", capacity(own, "Read")),
                    ],
                    &index.name.span,
                )
            });
            let entries = [
                ("Region", region),
                ("ReadProvisionedThroughputSettings", capacity(options, "Read")),
                ("GlobalSecondaryIndexes", Node::list(indexes, &options.span)),
                ("TableClass", inherited("tableClass")),
                ("DeletionProtectionEnabled", inherited("deletionProtection")),
                ("ResourcePolicy", self.resource_policy()),
            ];
            map(entries, &options.span)
        };
        let listed = self.properties.get("replicas");
        let added: Vec<_> =
            app.graph.uses(self.step).filter(|it| it.name == "addreplica").collect();
        let others =
            listed.items().into_iter().chain(added.iter().map(|it| (it.options(0), it.is_sure)));
        let replicas = others.map(|(it, is_sure)| match is_sure {
            true => replica(&it, app.node(&it.get("region"))),
            false => Node::unknown(AT_RUN_TIME, &it.span),
        });
        let home = map([("Ref", self.text("AWS::Region"))], &self.span);
        let replicas = replicas.chain([replica(&Given::nothing(&self.span), home)]);
        let [provisioned, maximum] = writes(&limits);
        let more = [
            provisioned,
            maximum,
            ("BillingMode", mode.clone()),
            ("Replicas", Node::list(replicas, &listed.span)),
        ];
        let regions = if added.is_empty() { listed } else { Given::unknown(&self.span) };
        let stream = self.properties.get("dynamoStream");
        self.design(
            TableKind::V2,
            stream,
            &regions,
            &|it| writes(&it.options),
            map(more, &self.span),
        )
    }

    /// A `Capacity`, for the `side` that is `Read` or `Write`.
    fn capacity_settings(&self, capacity: &Given, side: &str) -> Node {
        match self.app.graph.object(capacity) {
            Some(it) if it.name == "capacity.fixed" => {
                section([(&format!("{side}CapacityUnits"), self.app.node(&it.argument(0, "iops")))])
            }
            Some(it) if it.name == "capacity.autoscaled" => {
                let options = it.options(0);
                let range = section([
                    ("MinCapacity", self.app.node(&options.get("minCapacity").or_text("1"))),
                    ("MaxCapacity", self.app.node(&options.get("maxCapacity"))),
                ]);
                section([(&format!("{side}CapacityAutoScalingSettings"), range)])
            }
            _ => Node::unknown(AT_RUN_TIME, &capacity.span),
        }
    }

    fn scaling_targets(&self, id: &str) -> Vec<Node> {
        let target = |step: &Step<'_>| {
            let scaled = step.name.strip_prefix("autoscale")?.strip_suffix("capacity")?;
            let side = if scaled.ends_with("read") { "Read" } else { "Write" };
            let (kind, resource, options) = if scaled.starts_with("globalsecondaryindex") {
                let index = [
                    self.text(&format!("table/{id}/index")),
                    self.app.node(&step.argument(0, "indexName")),
                ];
                ("index", Node::joined(&index, "/", &self.span)?, step.options(1))
            } else {
                ("table", self.text(&format!("table/{id}")), step.options(0))
            };
            let properties = [
                ("ResourceId", resource),
                ("ScalableDimension", self.text(&format!("dynamodb:{kind}:{side}CapacityUnits"))),
                ("MinCapacity", self.app.node(&options.get("minCapacity"))),
                ("MaxCapacity", self.app.node(&options.get("maxCapacity"))),
            ];
            Some(self.resource(
                "AWS::ApplicationAutoScaling::ScalableTarget",
                map(properties, &self.span),
            ))
        };
        self.app.graph.uses(self.step).filter_map(target).collect()
    }

    fn copies(&self, id: &str) -> Vec<Node> {
        let regions = self.properties.get("replicationRegions").items();
        let name = map([("TableName", map([("Ref", self.text(id))], &self.span))], &self.span);
        let sure = regions.iter().filter(|(_, is_sure)| *is_sure);
        sure.map(|_| self.resource("Custom::DynamoDBReplica", name.clone())).collect()
    }
}

/// A map where its first value is. It is null if all are, and unknown if none is known.
fn section<const N: usize>(entries: [(&str, Node); N]) -> Node {
    let known = entries.iter().map(|it| &it.1).find(|it| !it.is_null() && !it.is_unknown());
    match known.map(|it| it.span.clone()) {
        Some(span) => map(entries, &span),
        None => {
            let at = entries.iter().position(|it| it.1.is_unknown()).unwrap_or(0);
            entries[at].1.clone()
        }
    }
}
