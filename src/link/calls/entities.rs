//! Works out a table's kinds of item from the shapes of the keys that the code gives them.

use std::sync::Arc;

use heck::ToUpperCamelCase;
use indexmap::IndexMap;

use super::shape::{Shape, Shaped, Skeleton, skeleton};
use crate::engine::UpdateAction;
use crate::model::{
    Attribute, AttributeKind, Design, Entity, Expressions, Fact, KeyRule, Operation, Part, Table,
};
use crate::source::{Span, Text, unused_name};

/// What the requests about one kind of item say of each attribute. `None` is a value that is not known.
struct Draft<'a> {
    span: &'a Span,
    attributes: IndexMap<&'a Text, Vec<Option<&'a Shape>>>,
}

/// Whether the two can spell the same key, as far as their starts tell.
fn may_agree(a: &Skeleton, b: &Skeleton) -> bool {
    match (a.first(), b.first()) {
        (Some(Some(x)), Some(Some(y))) => {
            x == y
                || (a.len() > 1 && y.starts_with(x.as_str()))
                || (b.len() > 1 && x.starts_with(y.as_str()))
        }
        _ => true,
    }
}

/// Whether an entity's sort key can begin as a Query asks.
fn is_in_range(entity: &Entity, request: &Shaped<'_>) -> bool {
    request.prefix.as_ref().is_none_or(|(name, prefix)| {
        let mut start = skeleton(Some(&prefix.template));
        start.push(None);
        may_agree(&start, &skeleton(entity.template_of(name).as_deref()))
    })
}

/// The entities whose keys have just a request's shape or, failing those, any that it may meet.
fn entities_met<'e>(
    entities: &'e [Arc<Entity>],
    table: &Table,
    request: &Shaped<'_>,
) -> Vec<&'e Entity> {
    let key = table.key_of(request.request.index_name()).unwrap_or(&table.key);
    let agrees = |entity: &Entity, test: fn(&Skeleton, &Skeleton) -> bool| {
        key.names().all(|name| {
            request.shape_of(name).is_none_or(|shape| {
                test(
                    &skeleton(Some(&shape.template)),
                    &skeleton(entity.template_of(name).as_deref()),
                )
            })
        })
    };
    let members = || {
        entities
            .iter()
            .map(Arc::as_ref)
            .filter(|it| key.names().all(|name| it.template_of(name).is_some()))
            .filter(|it| is_in_range(it, request))
    };
    let exact: Vec<_> = members().filter(|it| agrees(it, Skeleton::eq)).collect();
    if exact.is_empty() { members().filter(|it| agrees(it, may_agree)).collect() } else { exact }
}

/// Adds the entities that the design lacks, and gives those of each request.
pub(super) fn assign(requests: &[&Shaped<'_>], design: &mut Design) -> Vec<Vec<Text>> {
    let table = Arc::clone(&design.table);
    let is_single = |request: &Shaped<'_>| {
        !matches!(request.request.operation(), Some(Operation::Query | Operation::Scan))
    };
    let signature = |request: &Shaped<'_>| {
        table
            .key
            .names()
            .map(|name| skeleton(request.shape_of(name).map(|it| &it.template)))
            .collect::<Vec<_>>()
    };
    let mut drafts = IndexMap::<_, Draft<'_>>::new();
    // A put names an item's fields best.
    let mut puts_first = requests.to_vec();
    puts_first.sort_by_key(|it| it.request.operation() != Some(Operation::Put));
    for request in puts_first
        .iter()
        .filter(|it| is_single(it) && entities_met(&design.entities, &table, it).is_empty())
    {
        // A request whose key is known only in part is about a kind that is put elsewhere.
        let (own, operation) = (signature(request), request.request.operation());
        let fits =
            |known: &Vec<Skeleton>| known.iter().zip(&own).all(|(a, b)| a == b || b[..] == [None]);
        let is_vague = operation != Some(Operation::Put) && !drafts.contains_key(&own);
        let mut kinds = drafts.iter_mut().filter(|(known, _)| is_vague && fits(known));
        match (kinds.next(), kinds.next()) {
            (Some((_, only)), None) => only.add_changes(request),
            (Some(_), Some(_)) if operation != Some(Operation::Update) => {}
            _ => drafts
                .entry(own)
                .or_insert_with(|| Draft { span: request.span, attributes: IndexMap::new() })
                .add(request),
        }
    }
    // The only kind of item that is written, with attributes that are not seen, is what the indexes hold.
    let is_open = |it: &Shaped<'_>| {
        it.request.operation() == Some(Operation::Put) && !it.request.is_key_whole
    };
    if let (1, Some((_, only))) = (drafts.len(), drafts.first_mut())
        && requests.iter().any(|it| is_open(it))
    {
        let keys = requests
            .iter()
            .filter_map(|it| table.index(it.request.index_name()?))
            .flat_map(|it| it.key.names());
        keys.for_each(|name| _ = only.attributes.entry(name).or_default());
    }
    let drafted: IndexMap<_, _> = drafts
        .into_iter()
        .map(|(signature, draft)| (signature, draft.add_to(design, None)))
        .collect();
    let entities_of = |request: &&Shaped<'_>| {
        if let Some(name) = drafted.get(&signature(request)).filter(|_| is_single(request)) {
            return vec![name.clone()];
        }
        let mut names: Vec<_> = entities_met(&design.entities, &table, request)
            .iter()
            .map(|it| it.name.clone())
            .collect();
        if names.is_empty() {
            let mut draft = Draft { span: request.span, attributes: IndexMap::new() };
            draft.add(request);
            names.push(draft.add_to(design, request.request.index_name()));
        }
        names
    };
    requests.iter().map(entities_of).collect()
}

impl<'a> Draft<'a> {
    fn add(&mut self, shaped: &'a Shaped<'a>) {
        let is_key = |name: &Text| shaped.request.value_of(name).is_some();
        for (name, shape) in shaped.attributes().filter(|(name, _)| is_key(name)) {
            self.attributes.entry(name).or_default().push(Some(shape));
        }
        self.add_changes(shaped);
    }

    /// Adds what an update writes, and not its key.
    fn add_changes(&mut self, shaped: &'a Shaped<'a>) {
        for (name, shape) in
            shaped.attributes().filter(|(name, _)| shaped.request.value_of(name).is_none())
        {
            self.attributes.entry(name).or_default().push(Some(shape));
        }
        let actions = shaped.request.update_actions();
        let written = actions
            .filter(|it| !matches!(it, UpdateAction::Remove(_)))
            .map(UpdateAction::path)
            .filter(|it| Expressions::is_named(it));
        let computed = written
            .filter(|it| shaped.request.assigned.iter().all(|(name, _)| *name != it.attribute));
        computed.for_each(|it| self.attributes.entry(&it.attribute).or_default().push(None));
    }

    /// Makes an entity that is in the table and in `index`, and gives its name.
    fn add_to(&self, design: &mut Design, index: Option<&str>) -> Text {
        let table = &design.table;
        let mut entity = Entity { is_inferred: true, ..Entity::new(self.name(design), self.span) };
        let index_key =
            index.and_then(|name| table.index(name)).into_iter().flat_map(|it| it.key.names());
        let names: indexmap::IndexSet<_> =
            table.key.names().chain(index_key).chain(self.attributes.keys().copied()).collect();
        let mut fields = Vec::new();
        for name in &names {
            let shapes = self.attributes.get(*name).map_or(&[][..], Vec::as_slice);
            let is_key = table.keys().any(|key| key.names().any(|it| it == *name));
            match common_shape(shapes).filter(|shape| is_key && is_built(name, shape)) {
                Some(shape) => {
                    entity.keys.push(KeyRule {
                        attribute: Text::clone(name),
                        template: shape.template.clone(),
                        when: Vec::new(),
                        span: shape.span.clone(),
                    });
                    fields.extend(&shape.fields);
                }
                None => entity.attributes.push(self.attribute(name, shapes, table)),
            }
        }
        for field in fields {
            if entity.attribute(&field.name).is_none() {
                entity.attributes.push(Attribute { stored: false, ..field.clone() });
            }
        }
        let name = entity.name.clone();
        design.entities.push(Arc::new(entity));
        name
    }

    fn attribute(&self, name: &Text, shapes: &[Option<&Shape>], table: &Table) -> Attribute {
        let span = shapes.iter().flatten().next().map_or(self.span, |it| &it.span);
        let field = common_shape(shapes)
            .filter(|it| it.template.parts.len() == 1)
            .and_then(|it| it.fields.first());
        let mut attribute = field.map_or_else(
            || Attribute::new(name.clone(), AttributeKind::String, span),
            |it| Attribute { name: name.clone(), ..it.clone() },
        );
        let constants: Option<indexmap::IndexSet<_>> = shapes
            .iter()
            .map(|it| it.and_then(Shape::constant).filter(|it| !it.is_empty()))
            .collect();
        if let Some(values) = constants.filter(|it| it.len() > 1) {
            attribute.values =
                values.iter().map(|it| (Text::clone(it), (values.len() as f64).recip())).collect();
        }
        match table.kind_of(name) {
            Some(AttributeKind::Number) if attribute.kind != AttributeKind::Timestamp => {
                attribute.kind = AttributeKind::Number
            }
            Some(AttributeKind::Binary) => attribute.kind = AttributeKind::Binary,
            Some(_) => {}
            None => {
                attribute.kind =
                    shapes.iter().flatten().find_map(|it| it.kind).unwrap_or(attribute.kind)
            }
        }
        attribute
    }

    /// After the word that its sort key, or else its partition key, starts with.
    fn name(&self, design: &Design) -> Text {
        let key = &design.table.key;
        let word = key.sort().chain(key.partition()).filter_map(Fact::value).find_map(|name| {
            let Part::Literal(text) =
                common_shape(self.attributes.get(name)?)?.template.parts.first()?
            else {
                return None;
            };
            Some(text.to_upper_camel_case())
                .filter(|it| it.starts_with(|it: char| it.is_ascii_alphabetic()) && it.len() <= 40)
        });
        unused_name(word.as_deref().unwrap_or("Item"), |it| design.entity(it).is_some()).into()
    }
}

/// The shape that all uses of an attribute have, if they have one.
fn common_shape<'s>(shapes: &[Option<&'s Shape>]) -> Option<&'s Shape> {
    let first = (*shapes.first()?).filter(|it| !it.template.to_string().is_empty())?;
    shapes
        .iter()
        .all(|it| {
            it.is_some_and(|it| skeleton(Some(&it.template)) == skeleton(Some(&first.template)))
        })
        .then_some(first)
}

/// Whether a key is built from other attributes. One with a name such as `GSI1PK` is, even from one.
fn is_built(name: &str, shape: &Shape) -> bool {
    let lower = name.to_ascii_lowercase();
    let is_generic = lower.starts_with("gsi") || lower.ends_with("pk") || lower == "sk";
    let is_own_field = shape.fields.iter().any(|it| it.name == name);
    !is_own_field
        && (is_generic || !matches!(shape.template.parts.as_slice(), [Part::Field { .. }]))
}
