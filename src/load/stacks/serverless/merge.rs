//! How Serverless joins the parts of `resources` or `functions`, which is lodash's `merge`.

use indexmap::IndexMap;

use crate::source::{Entry, Node};

/// Maps are merged by key, and lists by position. Of anything else, the last holds.
pub(super) fn merge(nodes: &[&Node]) -> Option<Node> {
    let last = *nodes.last()?;
    let is_alike = |it: &Node| (it.is_map() && last.is_map()) || (it.is_list() && last.is_list());
    let (replaced, alike) =
        nodes.split_at(nodes.iter().rposition(|it| !is_alike(it)).map_or(0, |at| at + 1));
    match replaced.last() {
        // What is not known may be a longer list.
        Some(earlier) if earlier.is_unknown() && last.is_list() => Some(Node::clone(earlier)),
        _ if alike.len() < 2 => Some(last.clone()),
        _ if last.is_list() => {
            let mut by_position = Vec::new();
            for list in alike {
                by_position.resize(by_position.len().max(list.items().len()), Vec::new());
                by_position.iter_mut().zip(list.items()).for_each(|(all, item)| all.push(item));
            }
            Some(Node::list(by_position.iter().filter_map(|it| merge(it)), &last.span))
        }
        _ => {
            let mut by_key: IndexMap<_, (_, Vec<&Node>)> = IndexMap::new();
            for entry in alike.iter().flat_map(|node| node.entries()) {
                by_key
                    .entry(&entry.key.value)
                    .or_insert((&entry.key, Vec::new()))
                    .1
                    .push(&entry.value);
            }
            let merged = by_key.into_values();
            let merged = merged.filter_map(|(key, values)| {
                Some(Entry { key: key.clone(), value: merge(&values)? })
            });
            Some(Node::map(merged, &last.span))
        }
    }
}
