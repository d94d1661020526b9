//! What a name at some place in an access-pattern file can refer to. It works on the tree alone, so
//! that a file with mistakes in it still has answers.

use crate::model::{Fact, Operation, Table};
use crate::source::{Entry, Located, Node, Text};

const ATTRIBUTE_FIELDS: [&str; 7] =
    ["by", "set", "remove", "returns", "order_by", "across", "filter"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Named {
    Table,
    Index,
    Entity,
    Attribute,
}

/// The names that fit at `offset`, each with the place where it is defined. `tables` are the
/// project's, nearest first.
pub fn names_at(
    root: &Node,
    offset: usize,
    tables: &[&Table],
) -> Option<(Named, Vec<Located<Text>>)> {
    let (path, is_key) = path_to(root, offset);
    let keys: Vec<_> = path.iter().map(|(_, entry)| entry.key.value.as_str()).collect();
    // A key that is being typed has no colon yet, so it reads as the value of the key above it.
    let parents = &keys[..keys.len().saturating_sub(usize::from(is_key))];
    let ["tables", rest @ ..] = parents else { return None };
    let Some((name, rest)) = rest.split_first() else {
        return Some((
            Named::Table,
            tables
                .iter()
                .flat_map(|table| table.names().map(|name| Located::new(name.into(), &table.span)))
                .collect(),
        ));
    };
    let section = &path[1].1.value;
    let table_named = |name: &str| tables.iter().find(|table| table.names().any(|it| it == name));
    let located = |fact: &Fact<Text>| Some(Located::new(fact.value()?.clone(), &fact.span));
    match rest {
        ["entities", _, "keys"] => Some((
            Named::Attribute,
            table_named(name)?
                .keys()
                .flat_map(|key| key.iter())
                .filter_map(|it| located(&it.name))
                .collect(),
        )),
        ["entities", entity, "keys", _] if !is_key => {
            Some((Named::Attribute, attributes(section.get_path(&["entities", entity])?)))
        }
        ["entities", entity, "keys", _, "template" | "when"] => {
            Some((Named::Attribute, attributes(section.get_path(&["entities", entity])?)))
        }
        ["patterns", _, .., field] => {
            let step = path[parents.len() - 1].0;
            let (home, entities) = entities_of(step, name, root);
            match *field {
                "index" => Some((
                    Named::Index,
                    table_named(home)?
                        .indexes
                        .iter()
                        .filter_map(|index| located(&index.name))
                        .collect(),
                )),
                _ if ATTRIBUTE_FIELDS.contains(field) => {
                    Some((Named::Attribute, entities.into_iter().flat_map(attributes).collect()))
                }
                _ if *field == "items" || Operation::ALL.iter().any(|it| it.word() == *field) => {
                    Some((Named::Entity, entity_names(root, name)))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// The entries that hold an offset, outermost first and each with its map, and whether the offset
/// is in the last one's key.
fn path_to(root: &Node, offset: usize) -> (Vec<(&Node, &Entry)>, bool) {
    let holds =
        |span: &crate::source::Span| (span.range().start..=span.range().end).contains(&offset);
    let (mut path, mut node) = (Vec::new(), root);
    loop {
        if let Some(item) = node.items().iter().find(|item| holds(&item.span)) {
            node = item;
            continue;
        }
        let Some(entry) =
            node.entries().iter().find(|it| holds(&it.key.span) || holds(&it.value.span))
        else {
            return (path, false);
        };
        path.push((node, entry));
        if holds(&entry.key.span) {
            return (path, true);
        }
        node = &entry.value;
    }
}

fn attributes(entity: &Node) -> Vec<Located<Text>> {
    entity.entries_at("attributes").iter().map(|entry| entry.key.clone()).collect()
}

/// A table's own entities by name, and the others' as `Table.Entity`.
fn entity_names(root: &Node, own: &str) -> Vec<Located<Text>> {
    let of_section = |section: &Entry| {
        let prefix = if section.key.value == own {
            String::new()
        } else {
            format!("{}.", section.key.value)
        };
        let entities = section.value.entries_at("entities").iter();
        entities
            .map(|it| Located::new(format!("{prefix}{}", it.key.value).into(), &it.key.span))
            .collect::<Vec<_>>()
    };
    root.entries_at("tables").iter().flat_map(of_section).collect()
}

/// The table that a step runs on, and its entities there.
fn entities_of<'a>(step: &'a Node, own: &'a str, root: &'a Node) -> (&'a str, Vec<&'a Node>) {
    let named = Operation::ALL
        .iter()
        .filter_map(|it| step.get(it.word()))
        .flat_map(|it| std::iter::once(it).chain(it.items()));
    let placed: Vec<_> = named
        .filter_map(Node::as_str)
        .map(|name| name.rsplit_once('.').unwrap_or((own, name)))
        .collect();
    let entities = placed
        .iter()
        .filter_map(|(table, name)| root.get_path(&["tables", table, "entities", name]));
    (placed.first().map_or(own, |(table, _)| table), entities.collect())
}
