//! Keeps out of an index the items that none of its reads wants.

use super::{define, indexes_of, unused_name};
use crate::model::{Attribute, Binding, Design, Fact, Step};
use crate::source::Text;

#[derive(Clone, Debug)]
pub struct Sparse {
    index: Text,
    /// The key attribute that is to be left off those items.
    pub attribute: Text,
    /// The key attribute whose place it takes, if every one of them is needed elsewhere too.
    pub replaces: Option<Text>,
    /// The values that every read asks for.
    pub conditions: Vec<Binding>,
    /// The entities that are in the index, and that no read names.
    pub unwanted: Vec<Text>,
}

impl Sparse {
    /// `None` if the reads of the index may want every item in it.
    pub fn for_index(design: &Design, name: &Text) -> Option<Self> {
        let index = design.table.index(name)?;
        let reads: Vec<&Step> = design.reads_of(name).map(|(_, step)| step).collect();
        let members: Vec<_> = design.members_of(Some(name)).collect();
        // Code may read entities that its key condition does not show.
        if reads.iter().any(|it| it.call.is_some()) || members.iter().any(|it| it.is_inferred) {
            return None;
        }
        let (wanted, unwanted): (Vec<_>, Vec<_>) =
            members.iter().copied().partition(|it| reads.iter().any(|read| read.touches(&it.name)));
        let is_asked_by_all = |test: &&Binding| {
            let is_same =
                |it: &Binding| (&it.attribute, &it.value) == (&test.attribute, &test.value);
            let leaves_some_out = wanted.iter().all(|entity| {
                let rules = index.key.names().filter_map(|it| entity.key_rule(it));
                entity.attribute(&test.attribute).is_some_and(Attribute::has_few_values)
                    && !rules.flat_map(|it| &it.when).any(is_same)
            });
            test.value.is_some()
                && leaves_some_out
                && reads.iter().all(|read| read.by.iter().flatten().any(is_same))
        };
        let conditions: Vec<_> =
            reads.first()?.by.iter().flatten().filter(is_asked_by_all).cloned().collect();
        if wanted.is_empty() || (conditions.is_empty() && unwanted.is_empty()) {
            return None;
        }
        let is_only_for_index = |attribute: &&Text| {
            design.table.keys().filter(|key| key.names().any(|it| it == *attribute)).count() == 1
                && members
                    .iter()
                    .all(|it| it.key_rule(attribute).is_some() && it.attribute(attribute).is_none())
        };
        let (attribute, replaces) = match index.key.names().find(is_only_for_index) {
            Some(own) => (own.clone(), None),
            None if index.is_global() => {
                (unused_name(design, "sparseKey"), Some(index.key.names().next()?.clone()))
            }
            None => return None,
        };
        let unwanted = unwanted.iter().map(|it| it.name.clone()).collect();
        Some(Self { index: name.clone(), attribute, replaces, conditions, unwanted })
    }

    pub(super) fn apply_to(&self, design: &mut Design) -> Option<()> {
        let members: Vec<_> =
            design.members_of(Some(&self.index)).map(|it| it.name.clone()).collect();
        let source = self.replaces.as_ref().unwrap_or(&self.attribute);
        design.edit_entities(&members, |entity| {
            let template = entity.template_of(source).map(|it| it.into_owned());
            let mut when = entity.key_rule(source).map(|it| it.when.clone()).unwrap_or_default();
            when.extend(self.conditions.iter().cloned());
            entity.keys.retain(|rule| rule.attribute != self.attribute);
            if let Some(template) = template.filter(|_| !self.unwanted.contains(&entity.name)) {
                entity.add_key(self.attribute.clone(), template, when);
            }
        });
        let Some(former) = &self.replaces else { return Some(()) };
        let kind = design.table.definition_of(former)?.attribute_type.clone();
        define(design, &self.attribute, kind.as_str()?, &kind.span);
        let index = indexes_of(design).iter_mut().find(|it| it.name.is(&self.index))?;
        let element = index.key.items.iter_mut().find(|it| it.name.is(former))?;
        element.name = Fact::known(self.attribute.clone(), &element.name.span);
        Some(())
    }
}
