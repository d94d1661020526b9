//! Where each construct is: its stack, its path, and the logical id that the CDK gives it.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use md5::{Digest, Md5};
use rustc_hash::FxHashMap;

use super::given::Given;
use super::graph::{Graph, Step};
use super::names::{CORE, SST};
use super::tables::TableKind;
use crate::load::stacks::in_code::tree;
use crate::model::UNKNOWN_INSTANCE;
use crate::source::{Partial, Reference, Span, Stack, Text};

const MAX_READABLE_LENGTH: usize = 240;
const MAX_ID_LENGTH: usize = 255;
const HASH_BYTES: usize = 4;
/// The most constructs that are followed, one inside another.
const MAX_DEPTH: usize = 64;

type Id = Partial<Reference>;

pub(super) struct Address {
    pub stack: Stack,
    pub logical_id: Text,
    /// From the stack's id to the construct's own.
    pub path: Text,
    /// Where the stack is made, if the construct is known to be in one.
    pub stack_span: Option<Span>,
    /// Whether the stack is known to be deployed, and is not only read by itself.
    pub is_in_app: bool,
}

/// For each function that defines a stack of SST's, the first entry that ran it. Any other
/// configuration that lists it deploys the same stack.
pub(super) type SstApps = FxHashMap<Text, Arc<Path>>;

pub(super) struct Addresses<'g> {
    graph: &'g Graph<'g>,
    /// The module that the run began in.
    entry: &'g Path,
    /// The places that make a stack of whose id nothing is known.
    unnamed: IndexSet<Text>,
    /// For each of SST's apps, the entry that it goes by.
    homes: FxHashMap<u64, Arc<Path>>,
    /// For a table whose id is unsettled, how many such tables of its stack have had that id.
    ordinals: FxHashMap<u64, usize>,
}

impl<'g> Addresses<'g> {
    pub fn new(graph: &'g Graph<'g>, entry: &'g Path, sst_apps: &mut SstApps) -> Self {
        let unnamed = graph.steps.iter().filter(|it| is_stack(it) && id_of(it).as_hole().is_some());
        let homes = graph.steps.iter().filter(|it| it.is(SST, "app")).map(|app| {
            let function = format!("{:?}", app.event.made_at.order()).into();
            (app.number, Arc::clone(sst_apps.entry(function).or_insert_with(|| entry.into())))
        });
        let (unnamed, homes) = (unnamed.map(place_of).collect(), homes.collect());
        let mut addresses = Self { graph, entry, unnamed, homes, ordinals: FxHashMap::default() };
        let mut places = FxHashMap::<_, IndexSet<_>>::default();
        for (table, kind) in graph.steps.iter().filter_map(|it| Some((it, TableKind::of(it)?))) {
            let Address { stack, logical_id, .. } = addresses.of(table, kind.inner_ids());
            if logical_id.contains(UNKNOWN_INSTANCE) {
                let (at, _) =
                    places.entry((stack, logical_id)).or_default().insert_full(place_of(table));
                addresses.ordinals.extend((at > 0).then_some((table.number, at + 1)));
            }
        }
        addresses
    }

    /// A construct, and then each that it is in.
    pub fn lineage(&self, construct: &'g Step<'g>) -> Vec<&'g Step<'g>> {
        let scope = |it: &&'g Step<'g>| self.graph.object(&it.argument(0, "scope"));
        std::iter::successors(Some(construct), scope).take(MAX_DEPTH).collect()
    }

    /// The address of a construct's resource, which has the ids `inner` within it.
    pub fn of(&self, construct: &'g Step<'g>, inner: &[&str]) -> Address {
        let lineage = self.lineage(construct);
        let inner: Vec<_> = inner.iter().map(|it| Id::literal(*it)).collect();
        let (stack, mut logical_id) = self.place(&lineage, &inner);
        let overrides = self.graph.uses(construct).filter(|it| it.name == "overridelogicalid");
        if let Some(step) = overrides.last() {
            let id = step.argument(0, "newLogicalId");
            logical_id = match id.as_str() {
                Some(id) if step.is_sure => id.into(),
                _ => unsettled(&[id_of(construct)]),
            };
        }
        let in_stack = lineage.iter().find(|it| is_stack(it));
        for rename in in_stack.into_iter().flat_map(|it| self.graph.uses(it)) {
            if rename.name == "renamelogicalid"
                && rename.argument(0, "oldId").as_str().is_none_or(|it| it == logical_id)
            {
                let new = rename.argument(1, "newId");
                let is_known = rename.is_sure && rename.argument(0, "oldId").as_str().is_some();
                let new = new.as_str().filter(|_| is_known).map(Text::from);
                logical_id = new.unwrap_or_else(|| unsettled(&[id_of(construct)]));
            }
        }
        if let Some(ordinal) = self.ordinals.get(&construct.number) {
            logical_id = format!("{logical_id}{ordinal}").into();
        }
        Address {
            stack,
            logical_id,
            path: path_of(&lineage),
            stack_span: in_stack.map(|it| it.event.made_at.clone()),
            is_in_app: lineage.last().is_some_and(|it| it.name == "app"),
        }
    }

    fn place(&self, lineage: &[&Step<'_>], inner: &[Id]) -> (Stack, Text) {
        let stack = lineage.iter().position(|it| is_stack(it));
        let (within, around) = lineage.split_at(stack.unwrap_or(lineage.len()));
        let ids: Vec<_> = within.iter().rev().map(|it| id_of(it)).chain(inner.to_vec()).collect();
        let known = ids.iter().map(Id::as_literal).collect::<Option<Vec<_>>>();
        let id =
            known.filter(|_| stack.is_some()).map_or_else(|| unsettled(&ids), |it| logical_id(&it));
        (self.stack(around), id)
    }

    /// The stack that is the first of a lineage.
    pub fn stack(&self, lineage: &[&Step<'_>]) -> Stack {
        let app = lineage.last().filter(|it| it.is(CORE, "app"));
        let home = lineage.last().and_then(|it| self.homes.get(&it.number));
        let file = app.map_or(home.map_or(self.entry, AsRef::as_ref), |it| it.event.made_at.path());
        match lineage {
            [nested, around @ ..] if nested.name == "nestedstack" => {
                let id = |suffix: &str| Id::join([id_of(nested), Id::literal(suffix)], ".");
                let (parent, id) =
                    self.place(around, &[id("NestedStack"), id("NestedStackResource")]);
                parent.nested(id, file)
            }
            [stack, ..] if let Some(at) = self.unnamed.get_index_of(&place_of(stack)) => {
                Stack::Named(file.into(), format!("{} {at}", path_of(lineage)).into())
            }
            _ => Stack::Named(file.into(), path_of(lineage)),
        }
    }
}

pub(super) fn is_stack(step: &Step<'_>) -> bool {
    step.is(CORE, "stack") || step.is(CORE, "nestedstack") || step.is(SST, "stack")
}

/// Tells one call from another, and is the same for each pass of a loop.
pub(super) fn place_of(step: &Step<'_>) -> Text {
    let places = std::iter::once(&step.event.made_at).chain(&step.event.callers);
    format!("{:?}", places.map(Span::order).collect::<Vec<_>>()).into()
}

fn id_of(construct: &Step<'_>) -> Id {
    let chosen = match construct.service {
        SST => construct.properties().get("cdk").get("id"),
        _ => Given::nothing(&construct.span()),
    };
    let id = chosen.or(construct.argument(1, "id"));
    let id = if is_stack(construct) { id.or_text("Default") } else { id };
    // A slash separates the ids of a path, so the CDK replaces it.
    match id.as_str() {
        Some(id) => Id::literal(id.replace('/', "--")),
        None => tree::text(&id.data),
    }
}

fn path_of(lineage: &[&Step<'_>]) -> Text {
    let ids = lineage.iter().rev().filter(|it| it.name != "app").map(|it| id_of(it));
    Id::join(ids, "/").to_string().into()
}

/// What is known of a logical id, where part of its path is not.
fn unsettled(ids: &[Id]) -> Text {
    let known: Vec<_> = ids.iter().map(|it| it.fill(|_| Id::default()).to_string()).collect();
    let name = readable(known.iter().map(String::as_str).filter(|it| !it.is_empty()));
    format!("{}{UNKNOWN_INSTANCE}", if name.is_empty() { "Table" } else { &name }).into()
}

fn logical_id(path: &[&str]) -> Text {
    let path: Vec<_> = path.iter().copied().filter(|it| *it != "Default").collect();
    if let [only] = path[..]
        && alphanumeric(only).count() <= MAX_ID_LENGTH
    {
        return alphanumeric(only).collect();
    }
    let hash = data_encoding::HEXUPPER.encode(&Md5::digest(path.join("/"))[..HASH_BYTES]);
    (readable(path.into_iter()) + &hash).into()
}

fn readable<'a>(path: impl Iterator<Item = &'a str>) -> String {
    let mut path: Vec<_> = path.collect();
    path.dedup_by(|next, kept| kept.ends_with(*next));
    let shown = path.into_iter().filter(|it| *it != "Resource");
    shown.flat_map(alphanumeric).take(MAX_READABLE_LENGTH).collect()
}

fn alphanumeric(id: &str) -> impl Iterator<Item = char> {
    id.chars().filter(char::is_ascii_alphanumeric)
}
