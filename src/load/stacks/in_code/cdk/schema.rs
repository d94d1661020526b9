//! A table's keys and indexes, from which the CDK works out its attribute definitions.

use super::app::{App, map};
use super::given::Given;
use crate::load::stacks::in_code::tree::AT_RUN_TIME;
use crate::source::{Kind, Node, Span};

#[derive(Clone)]
pub(super) struct Attribute {
    pub name: Node,
    pub attribute_type: Node,
}

/// `None` stands for any attributes, or for none.
#[derive(Default)]
pub(super) struct Key {
    pub partition: Vec<Option<Attribute>>,
    pub sort: Vec<Option<Attribute>>,
}

pub(super) struct Index {
    pub name: Node,
    pub is_global: bool,
    pub is_sure: bool,
    pub key: Key,
    pub projection: Node,
    /// What the program gives for it.
    pub options: Given,
}

pub(super) struct Schema {
    pub key: Key,
    pub indexes: Vec<Index>,
    /// Whether there may be other indexes.
    pub is_open: bool,
}

impl Key {
    pub fn read(app: &App<'_>, options: &Given) -> Self {
        let side = |one: &str, several: &str| {
            let (one, several) = (options.get(one), options.get(several));
            // The two exclude each other, so one that is given settles the other.
            let parts = match one.is_nothing() || several.data.elements().is_some() {
                true => several.items(),
                false => vec![(one, true)],
            };
            let attribute = |(it, is_sure): (Given, bool)| {
                let name = app.node(&it.get("name"));
                let is_there = it.cases().iter().all(|it| it.data.as_map().is_some());
                (is_sure && is_there)
                    .then(|| Attribute { name, attribute_type: app.node(&it.get("type")) })
            };
            parts.into_iter().map(attribute).collect()
        };
        Self { partition: side("partitionKey", "partitionKeys"), sort: side("sortKey", "sortKeys") }
    }

    fn attributes(&self) -> impl Iterator<Item = &Option<Attribute>> {
        self.partition.iter().chain(&self.sort)
    }

    pub fn node(&self, span: &Span) -> Node {
        let element = |role: &'static str| {
            move |attribute: &Option<Attribute>| match attribute {
                Some(Attribute { name, .. }) => map(
                    [("AttributeName", name.clone()), ("KeyType", Node::text(role, &name.span))],
                    &name.span,
                ),
                None => Node::unknown(AT_RUN_TIME, span),
            }
        };
        let partition = self.partition.iter().map(element("HASH"));
        let elements: Vec<_> = partition.chain(self.sort.iter().map(element("RANGE"))).collect();
        let span = elements.first().map_or(span, |it| &it.span).clone();
        Node::list(elements, &span)
    }
}

impl Index {
    pub fn read(app: &App<'_>, options: Given, is_global: bool, is_sure: bool) -> Self {
        Self {
            name: app.node(&options.get("indexName")),
            key: Key::read(app, &options),
            projection: projection(app, &options),
            is_global,
            is_sure,
            options,
        }
    }
}

pub(super) fn projection(app: &App<'_>, options: &Given) -> Node {
    let kind = app.node(&options.get("projectionType").or_text("ALL"));
    let attributes = app.node(&options.get("nonKeyAttributes"));
    let span = kind.span.clone();
    let is_unused =
        kind.as_str().is_some_and(|it| it != "INCLUDE") && attributes.items().is_empty();
    let attributes = if is_unused { Node::new(Kind::Null, &span) } else { attributes };
    map([("ProjectionType", kind), ("NonKeyAttributes", attributes)], &span)
}

impl Schema {
    /// An index that only some runs add is kept if it cannot clash with another.
    pub fn new(key: Key, all: Vec<Index>, is_exposed: bool) -> Self {
        let is_open = is_exposed || all.iter().any(|it| !it.is_sure);
        let mut named = rustc_hash::FxHashMap::<_, usize>::default();
        all.iter()
            .for_each(|it| *named.entry(it.name.as_str().map(str::to_owned)).or_default() += 1);
        let is_alone =
            |it: &Index| it.name.as_str().is_some_and(|it| named[&Some(it.to_owned())] == 1);
        let mut indexes: Vec<_> = all.into_iter().filter(|it| it.is_sure || is_alone(it)).collect();
        for index in indexes.iter_mut().filter(|it| !it.is_global) {
            index.key.partition.clone_from(&key.partition);
        }
        Self { key, indexes, is_open }
    }

    /// An attribute that is surely given two types is defined twice, which is refused.
    pub fn definitions(&self, span: &Span) -> Node {
        let of_indexes = |is_sure: bool| {
            let indexes = self.indexes.iter().filter(move |it| it.is_sure == is_sure);
            indexes.flat_map(|it| it.key.attributes()).map(move |it| (it, is_sure))
        };
        let all = self
            .key
            .attributes()
            .map(|it| (it, true))
            .chain(of_indexes(true))
            .chain(of_indexes(false));
        let (mut types, mut is_open) = (rustc_hash::FxHashMap::default(), self.is_open);
        let mut definitions = Vec::new();
        for (attribute, is_sure) in all {
            let Some((it, name)) = attribute.as_ref().and_then(|it| Some((it, it.name.as_str()?)))
            else {
                is_open = true;
                continue;
            };
            let own = it.attribute_type.as_str();
            let clashes =
                |first: Option<&str>| is_sure && first.zip(own).is_some_and(|(a, b)| a != b);
            if types.insert(name, own).is_none_or(clashes) {
                let entries = [
                    ("AttributeName", it.name.clone()),
                    ("AttributeType", it.attribute_type.clone()),
                ];
                definitions.push(map(entries, &it.name.span));
            }
        }
        Node::list(
            definitions.into_iter().chain(is_open.then(|| Node::unknown(AT_RUN_TIME, span))),
            span,
        )
    }

    /// `capacity` gives the entries that a GSI has beyond its design.
    pub fn index_list(
        &self,
        is_global: bool,
        span: &Span,
        capacity: &dyn Fn(&Index) -> [(&'static str, Node); 2],
    ) -> Node {
        let index = |it: &Index| {
            let span = &it.name.span;
            let null = || ("", Node::new(Kind::Null, span));
            let [first, second] = if is_global { capacity(it) } else { [null(), null()] };
            let (name, projection) = (it.name.clone(), it.projection.clone());
            map(
                [
                    ("IndexName", name),
                    ("KeySchema", it.key.node(span)),
                    ("Projection", projection),
                    first,
                    second,
                ],
                span,
            )
        };
        let known = self.indexes.iter().filter(|it| it.is_global == is_global).map(index);
        let more = self.is_open.then(|| Node::unknown("the program may add other indexes", span));
        let all: Vec<_> = known.chain(more).collect();
        if all.is_empty() { Node::new(Kind::Null, span) } else { Node::list(all, span) }
    }
}
