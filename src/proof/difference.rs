//! What differs between two revisions of a table, in the terms that decide how it is deployed. An
//! unknown value is never taken for a difference.

use crate::engine::{Access, IndexKind};
use crate::model::{Deployer, Fact, Index, KeyElement, Listing, State, Table, Units};
use crate::source::{Span, Text};

#[derive(Default)]
pub struct Difference<'a> {
    /// The changes that only a new table can make.
    pub causes: Vec<Cause>,
    /// Whether the table has a name of its own, which stays the same.
    pub keeps_name: bool,
    pub added: Vec<&'a Index>,
    pub removed: Vec<&'a Index>,
    /// GSIs that keep their name but not their definition, as they are afterwards.
    pub edited: Vec<&'a Index>,
    pub vector_indexes: Vec<&'a Text>,
}

pub struct Cause {
    /// What changes, as in "the table's key".
    pub what: String,
    pub span: Span,
    /// Whether the tool may refuse the change, where it otherwise replaces the table.
    pub may_be_refused: bool,
}

impl<'a> Difference<'a> {
    pub fn between(before: &'a Table, after: &'a Table) -> Self {
        let mut difference = Self::default();
        difference.compare_tables(before, after);
        difference.compare_indexes(before, after);
        difference
    }

    /// How many index changes one UpdateTable would have to make.
    pub fn index_changes(&self) -> usize {
        self.added.len() + self.removed.len() + self.edited.len() + self.vector_indexes.len()
    }

    fn compare_tables(&mut self, before: &Table, after: &Table) {
        let (old, new) = (&before.lifecycle, &after.lifecycle);
        let mut cause = |differs: bool, argument: &str, what: String, span: &Span| {
            let may_be_refused = argument == "local_secondary_index"
                && after.deployer == Deployer::CloudFormation
                && !new.resource_type.ends_with("GlobalTable");
            self.causes.extend((differs && !new.ignores(argument)).then(|| Cause {
                what,
                span: span.clone(),
                may_be_refused,
            }));
        };
        // SAM's simple table becomes a plain one, so only a global table is a type of its own.
        let is_global = |table: &Table| table.lifecycle.resource_type.ends_with("GlobalTable");
        cause(
            is_global(before) != is_global(after),
            "",
            "the resource's type".to_owned(),
            &after.span,
        );
        let is_renamed = is_renamed(before, after);
        cause(is_renamed, "name", "the table's name".to_owned(), &after.name.span);

        let partition_differs = before.key.is_known()
            && after.key.is_known()
            && before.key.partition().map(Fact::value).ne(after.key.partition().map(Fact::value));
        let (argument, side) = if partition_differs {
            ("hash_key", after.key.partition().next())
        } else {
            ("range_key", after.key.sort().next())
        };
        cause(
            keys_differ(&before.key, &after.key),
            argument,
            "the table's key".to_owned(),
            side.map_or(&after.key.span, |name| &name.span),
        );

        // Terraform plans nothing at all for a type that changes by itself.
        for definition in
            after.attributes.iter().filter(|_| after.deployer == Deployer::CloudFormation)
        {
            let Some((name, was)) =
                definition.name.as_str().and_then(|name| Some((name, before.definition_of(name)?)))
            else {
                continue;
            };
            cause(
                differs(&was.attribute_type, &definition.attribute_type),
                "",
                format!("the type of `{name}`"),
                &definition.attribute_type.span,
            );
        }

        let local = Indexes::between(before, after, IndexKind::Local);
        let changed =
            local.added.iter().chain(&local.edited).map(|index| (index, &index.name.span));
        for (index, span) in changed.chain(local.removed.iter().map(|index| (index, &after.span))) {
            cause(
                true,
                "local_secondary_index",
                format!("the LSI {}", index.name.as_str().unwrap_or_default()),
                span,
            );
        }

        for origin in &new.origins {
            let was = old.origins.iter().find(|it| it.setting == origin.setting);
            let matters = was.is_some_and(|was| differs(&was.value, &origin.value))
                && (origin.removal_matters || !origin.value.is_unset());
            cause(matters, origin.setting, format!("`{}`", origin.setting), &origin.value.span);
        }
        let lowered = lowered(&old.warm_throughput, &new.warm_throughput)
            .filter(|_| after.deployer == Deployer::Terraform);
        cause(
            lowered.is_some(),
            "warm_throughput",
            "`warm_throughput` to less".to_owned(),
            lowered.unwrap_or(&after.span),
        );
        self.keeps_name = !is_renamed && !after.name.is_unset() && !before.name.is_unset();
    }

    fn compare_indexes(&mut self, before: &'a Table, after: &'a Table) {
        let mut global = Indexes::between(before, after, IndexKind::Global);
        if after.lifecycle.ignores("global_secondary_index") {
            [&mut global.added, &mut global.removed, &mut global.edited]
                .into_iter()
                .for_each(|list| list.retain(|it| it.address.is_some()));
        }
        (self.added, self.removed, self.edited) = (global.added, global.removed, global.edited);
        let (old, new) = (&before.lifecycle.vector_indexes, &after.lifecycle.vector_indexes);
        if before.search_attributes.complete && after.search_attributes.complete {
            self.vector_indexes = new
                .iter()
                .filter(|it| !old.contains(it))
                .chain(old.iter().filter(|it| !new.contains(it)))
                .collect();
        }
    }
}

struct Indexes<'a> {
    added: Vec<&'a Index>,
    removed: Vec<&'a Index>,
    edited: Vec<&'a Index>,
}

impl<'a> Indexes<'a> {
    fn between(before: &'a Table, after: &'a Table, kind: IndexKind) -> Self {
        let counterpart = |index: &Index, table: &'a Table| {
            table
                .indexes_of(kind)
                .find(|it| it.name.value().is_some() && it.name.state == index.name.state)
        };
        // An index of unknown name may be any that seems to come or go.
        let unknown_names = |table: &'a Table| {
            table.indexes.iter().filter(|it| it.name.is_unknown()).map(|it| it.name.span.text())
        };
        let are_all_known = before.indexes.complete
            && after.indexes.complete
            && unknown_names(before).eq(unknown_names(after));
        let only_in = |table: &'a Table, other| {
            table
                .indexes_of(kind)
                .filter(|it| {
                    are_all_known && it.name.value().is_some() && counterpart(it, other).is_none()
                })
                .collect()
        };
        let is_edited = |new: &&Index| {
            counterpart(new, before).is_some_and(|old| {
                let projections = old.projection().zip(new.projection());
                let is_colder = after.deployer == Deployer::Terraform
                    && lowered(&old.warm_throughput, &new.warm_throughput).is_some();
                // An LSI's partition key is its table's, which is compared as that.
                let keys = if kind == IndexKind::Local {
                    sort_keys_differ(&old.key, &new.key)
                } else {
                    keys_differ(&old.key, &new.key)
                };
                keys || projections.is_some_and(|(old, new)| old != new) || is_colder
            })
        };
        Self {
            added: only_in(after, before),
            removed: only_in(before, after),
            edited: after.indexes_of(kind).filter(is_edited).collect(),
        }
    }
}

fn differs(before: &Fact<Text>, after: &Fact<Text>) -> bool {
    !before.is_unknown() && !after.is_unknown() && before.state != after.state
}

/// Two names with the same unknown parts differ if what is written around those parts does.
fn is_renamed(before: &Table, after: &Table) -> bool {
    match (&before.partial_name, &after.partial_name) {
        (Some(old), Some(new)) => old != new && old.holes().eq(new.holes()),
        (Some(_), None) | (None, Some(_)) if after.deployer == Deployer::CloudFormation => {
            before.name.is_unset() || after.name.is_unset()
        }
        _ => differs(&before.name, &after.name),
    }
}

pub fn keys_differ(before: &Listing<KeyElement>, after: &Listing<KeyElement>) -> bool {
    let element_differs = |(old, new): (&KeyElement, &KeyElement)| {
        differs(&old.name, &new.name) || differs(&old.key_type, &new.key_type)
    };
    // An element whose name is unknown may turn out not to be there.
    let lengths_differ =
        before.is_known() && after.is_known() && before.items.len() != after.items.len();
    before.complete
        && after.complete
        && (lengths_differ || before.iter().zip(after.iter()).any(element_differs))
}

fn sort_keys_differ(before: &Listing<KeyElement>, after: &Listing<KeyElement>) -> bool {
    before.sort().zip(after.sort()).any(|(old, new)| differs(old, new))
}

/// The figure that is lower than it was, if one is.
fn lowered<'a>(before: &Units, after: &'a Units) -> Option<&'a Span> {
    let is_lower = |access: &Access| matches!((&before.of(*access).state, &after.of(*access).state), (State::Known(old), State::Known(new)) if new < old);
    [Access::Read, Access::Write].into_iter().find(is_lower).map(|access| &after.of(access).span)
}
