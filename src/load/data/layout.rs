//! What reading a table's items needs to know of its definition.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::outline::SEPARATORS;
use crate::model::{AttributeKind, Design, Fact, Index, Part, Table};
use crate::source::Text;

pub(super) struct Layout {
    /// The attributes that the definition names: the table's key, the other keys, and then the rest.
    /// A position here is the attribute's id.
    pub names: IndexSet<Text>,
    /// The type of each key attribute, if it is known.
    pub key_types: Vec<Option<AttributeKind>>,
    /// The table, then each index that is fully known.
    pub stores: Vec<StoreLayout>,
    pub time_to_live: Option<usize>,
    /// The text of keys that the project's own files hold, whole and word by word.
    own_text: FxHashSet<Vec<u8>>,
    /// Whether the items are themselves in one of the project's files, and so hold nothing private.
    pub is_public: bool,
    /// When the items were taken, in seconds since 1970.
    pub taken_at: i64,
}

pub(super) struct StoreLayout {
    pub index: Option<Text>,
    pub is_local: bool,
    pub partition: Vec<usize>,
    pub key: Vec<usize>,
    /// All attributes of an entry, unless it holds the whole item.
    pub projected: Option<Vec<usize>>,
}

impl Layout {
    pub fn new(table: &Table, design: &Design, taken_at: i64, is_public: bool) -> Self {
        let is_known = |it: &&Index| {
            table.is_addressable(it) && it.key.is_known() && it.projection().is_some()
        };
        let indexes: Vec<_> = table.indexes.iter().filter(is_known).collect();
        let index_keys = indexes.iter().flat_map(|it| it.key.names());
        let mut names: IndexSet<_> = table.key.names().chain(index_keys).cloned().collect();
        let key_types = names.iter().map(|it| table.kind_of(it)).collect();
        let mut ids = |of: &mut dyn Iterator<Item = &Text>| -> Vec<_> {
            IndexSet::<_>::from_iter(of.map(|it| names.insert_full(it.clone()).0))
                .into_iter()
                .collect()
        };
        let stores = std::iter::once(None).chain(indexes.into_iter().map(Some)).map(|index| {
            let key = index.map_or(&table.key, |it| &it.key);
            let projected = index.filter(|it| !it.projects_all()).map(|it| {
                let included = it.non_key_attributes.iter().filter_map(Fact::value);
                ids(&mut table.key.names().chain(key.names()).chain(included))
            });
            StoreLayout {
                index: index.and_then(|it| it.name.value().cloned()),
                is_local: index.is_some_and(|it| !it.is_global()),
                partition: ids(&mut key.partition().filter_map(Fact::value)),
                key: ids(&mut key.names()),
                projected,
            }
        });
        let stores = stores.collect();
        let time_to_live = table.time_to_live.value().map(|it| names.insert_full(it.clone()).0);
        Self {
            names,
            key_types,
            stores,
            time_to_live,
            own_text: own_text(design),
            is_public,
            taken_at,
        }
    }

    /// The table's own key has the first ids.
    pub fn table_key_width(&self) -> usize {
        self.stores.first().map_or(0, |it| it.key.len())
    }

    pub fn is_own_text(&self, text: &[u8]) -> bool {
        !self.own_text.is_empty() && self.own_text.contains(text)
    }
}

fn own_text(design: &Design) -> FxHashSet<Vec<u8>> {
    let templates = design.entities.iter().flat_map(|it| &it.keys).map(|it| &it.template);
    let literals = templates.flat_map(|it| &it.parts).filter_map(|part| match part {
        Part::Literal(text) => Some(text.as_str()),
        Part::Field { .. } => None,
    });
    let texts = literals.flat_map(|it| it.split(SEPARATORS).chain([it]));
    texts.filter(|it| !it.is_empty()).map(|it| it.as_bytes().to_vec()).collect()
}
