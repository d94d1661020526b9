//! What differs between two revisions of a table, in the terms that decide how it is deployed. An
//! unknown value is never taken for a difference.

use crate::engine::{Access, IndexKind};
use crate::model::{
    AttributeDefinition, Deployer, Fact, Index, KeyElement, Listing, State, Table, Units, Unknown,
};
use crate::source::{Span, Text};

#[derive(Default)]
pub struct Difference<'a> {
    /// The changes that only a new table can make.
    pub causes: Vec<Cause>,
    /// The edits for which Terraform plans nothing, so that the table never gets them.
    pub unapplied: Vec<Cause>,
    /// How many of those are removals of the last GSIs, which older providers do apply.
    pub keeps_removed_indexes: usize,
    /// The Regions that a global table gains or loses.
    pub replicas: Vec<&'a Text>,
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
        if let (Some(old), Some(new)) = (&before.lifecycle.replicas, &after.lifecycle.replicas) {
            difference.replicas = in_only_one(old, new);
        }
        if after.deployer.uses_terraform_provider() {
            difference.find_unapplied(before, after);
        }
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

        let old_region = if old.region.is_unset() { &old.provider_region } else { &old.region };
        let is_moved = old_region.value().zip(new.region.value()).is_some_and(|(a, b)| a != b);
        cause(is_moved, "region", "the table's Region".to_owned(), &new.region.span);

        // Either side of the key may be ignored while the other changes.
        let differs_in = |argument: &str, side: fn(&Listing<KeyElement>) -> Option<&Fact<Text>>| {
            let (was, is) = (side(&before.key), side(&after.key));
            let side_differs = match (was, is) {
                (Some(was), Some(is)) => differs(was, is),
                _ => was.or(is).is_some_and(|it| !it.is_unknown()),
            };
            (side_differs && !new.ignores(argument))
                .then(|| is.map_or(&after.key.span, |it| &it.span))
        };
        let side = differs_in("hash_key", |it| it.partition().next())
            .or_else(|| differs_in("range_key", |it| it.sort().next()));
        let is_rekeyed = keys_differ(&before.key, &after.key) && side.is_some();
        cause(is_rekeyed, "", "the table's key".to_owned(), side.unwrap_or(&after.key.span));

        for (name, definition) in retyped(before, after) {
            let replaces = after.deployer == Deployer::CloudFormation;
            cause(replaces, "", format!("the type of `{name}`"), &definition.attribute_type.span);
        }

        let local = Indexes::between(before, after, IndexKind::Local);
        let edited = local.edited.iter().filter(|_| !after.deployer.uses_terraform_provider());
        let changed = local.added.iter().chain(edited).map(|index| (index, &index.name.span));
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
            .filter(|_| after.deployer.uses_terraform_provider());
        cause(
            lowered.is_some(),
            "warm_throughput",
            "`warm_throughput` to less".to_owned(),
            lowered.unwrap_or(&after.span),
        );
        let gets_new_name = is_moved || (is_renamed && !new.ignores("name"));
        self.keeps_name = !(gets_new_name || after.name.is_unset() || before.name.is_unset());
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
            self.vector_indexes = in_only_one(old, new);
        }
    }

    /// The provider tells LSIs and attributes apart by name alone, and takes no GSIs at all to mean
    /// that they are left as they are.
    fn find_unapplied(&mut self, before: &Table, after: &Table) {
        let mut add = |argument: &str, what: String, span: &Span| {
            let cause = Cause { what, span: span.clone(), may_be_refused: false };
            self.unapplied.extend(Some(cause).filter(|_| !after.lifecycle.ignores(argument)));
        };
        for index in Indexes::between(before, after, IndexKind::Local).edited {
            let what = format!("the edit to the LSI {}", index.name.as_str().unwrap_or_default());
            add("local_secondary_index", what, &index.name.span);
        }
        let is_inline = |index: &&Index| index.is_global() && index.address.is_none();
        if !after.indexes.iter().any(|it| is_inline(&it)) {
            for index in self.removed.iter().copied().filter(is_inline) {
                let what = format!("the removal of {}", index.name.as_str().unwrap_or_default());
                add("global_secondary_index", what, &after.span);
                self.keeps_removed_indexes += 1;
            }
        }
        // An index that is made anew gets the new type.
        let is_kept = |index: &&Index| {
            !self.added.iter().chain(&self.edited).any(|it| std::ptr::eq(*it, *index))
        };
        let kept = after.indexes.iter().filter(is_kept).map(|it| &it.key);
        let kept: Vec<_> = kept.chain([&after.key]).flat_map(Listing::names).collect();
        for (name, definition) in retyped(before, after).filter(|(name, _)| kept.contains(name)) {
            add("attribute", format!("the new type of `{name}`"), &definition.attribute_type.span);
        }
    }
}

/// What is added, then what is removed.
fn in_only_one<'a>(old: &'a [Text], new: &'a [Text]) -> Vec<&'a Text> {
    let added = new.iter().filter(|it| !old.contains(it));
    added.chain(old.iter().filter(|it| !new.contains(it))).collect()
}

/// The attributes whose type changes.
fn retyped<'a>(
    before: &'a Table,
    after: &'a Table,
) -> impl Iterator<Item = (&'a Text, &'a AttributeDefinition)> {
    after.attributes.iter().filter_map(|definition| {
        let name = definition.name.value()?;
        let was = before.definition_of(name)?;
        differs(&was.attribute_type, &definition.attribute_type).then_some((name, definition))
    })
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
        // A restored table may have more indexes than are written, but Terraform compares those.
        let is_listed = |table: &Table| {
            let is_restored = table
                .lifecycle
                .origins
                .iter()
                .any(|it| it.setting.starts_with("restore_") && it.value.value().is_some());
            table.indexes.complete
                || (is_restored && table.unknowns.iter().all(|it| !it.what.ends_with("_index")))
        };
        let are_all_known =
            is_listed(before) && is_listed(after) && unknown_names(before).eq(unknown_names(after));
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
                let is_colder = after.deployer.uses_terraform_provider()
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

/// A change to something that decides whether the table is replaced, where a revision leaves it unknown.
pub fn uncompared<'a>(before: &'a Table, after: &'a Table) -> Option<(&'static str, &'a Unknown)> {
    let unknown = |table: &'a Table, span: &Span| table.unknowns.iter().find(|it| it.span == *span);
    let of_key = |table: &'a Table| {
        let names = table.key.iter().filter(|it| it.name.is_unknown());
        let whole = table.unknowns.iter().filter(|it| it.what == "KeySchema");
        names.filter_map(|it| unknown(table, &it.name.span)).chain(whole).collect()
    };
    let of_name = |table: &'a Table| {
        unknown(table, &table.name.span).filter(|_| table.name.is_unknown()).into_iter().collect()
    };
    let of_count =
        |table: &'a Table| table.unknowns.iter().filter(|it| it.what == "count").collect();
    let parts: [(_, _, &dyn Fn(&'a Table) -> Vec<&'a Unknown>); 3] = [
        ("its name", "name", &of_name),
        ("its key", "hash_key", &of_key),
        ("whether it exists", "", &of_count),
    ];
    let mut watched =
        parts.into_iter().filter(|(_, it, _)| it.is_empty() || !after.lifecycle.ignores(it));
    watched.find_map(|(what, argument, unknowns)| {
        let (old, new) = (unknowns(before), unknowns(after));
        let is_changed = old.iter().map(|it| &it.source).ne(new.iter().map(|it| &it.source));
        // A table that is sure to exist now has lost nothing.
        let cause = new.first().or(old.first().filter(|_| !argument.is_empty()));
        Some((what, *cause.filter(|_| is_changed)?))
    })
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
