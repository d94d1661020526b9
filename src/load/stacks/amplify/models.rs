//! The tables that Amplify makes for a schema's models, in either generation.

use indexmap::IndexMap;

use crate::engine::IndexKind;
use crate::load::stacks::typed_key::{TypedAttribute, TypedKey};
use crate::model::{Deployer, Fact, Listing, Table};
use crate::source::{Located, Partial, Reference, Span, Text};

pub type Name = Located<Text>;

pub struct Model {
    pub name: Name,
    /// The name that the table keeps, where the model has been given another.
    pub former_name: Option<Text>,
    /// The attribute type of each field, if that is known.
    pub fields: IndexMap<Text, Option<&'static str>>,
    /// The partition key's field, and then those of the sort key. `id` if there are none.
    pub key: Vec<Name>,
    pub indexes: Vec<SecondaryIndex>,
    pub relations: Vec<Relation>,
    /// Whether it may have a key or indexes beyond these.
    pub is_open: bool,
}

pub struct SecondaryIndex {
    pub name: Fact<Text>,
    pub fields: Vec<Name>,
    /// The type, with any attributes.
    pub projection: Option<(Name, Vec<Name>)>,
    /// Whether it is an LSI where it shares the table's partition key.
    pub may_be_local: bool,
}

/// A field that leads to another model, which gets an index to serve it.
pub struct Relation {
    pub field: Name,
    pub target: Text,
    pub index_name: Option<Text>,
    pub link: Link,
}

pub enum Link {
    /// These fields of the other model hold this one's key.
    References(Vec<Name>),
    /// Amplify adds such fields itself.
    Implied,
    /// A table of this name joins the two.
    Joined(Text),
    /// The index is not worked out.
    Unknown,
}

pub struct Schema {
    pub models: Vec<Model>,
    /// Whether the fields that Amplify adds are named after the key that they hold, and not `id`.
    pub follows_keys: bool,
}

impl Model {
    pub fn new(name: Name) -> Self {
        Self {
            name,
            former_name: None,
            fields: IndexMap::new(),
            key: Vec::new(),
            indexes: Vec::new(),
            relations: Vec::new(),
            is_open: false,
        }
    }

    fn table_name(&self) -> &Text {
        self.former_name.as_ref().unwrap_or(&self.name.value)
    }

    fn attribute(&self, field: &Name) -> TypedAttribute {
        // The fields that Amplify adds are all strings.
        let kind = self.fields.get(&field.value).copied().unwrap_or(Some("S"));
        TypedAttribute {
            name: fact(field),
            attribute_type: known_or_not(kind.map(Text::from), &field.span),
        }
    }

    fn attributes(&self, fields: &[Name]) -> Vec<TypedAttribute> {
        fields.iter().map(|it| self.attribute(it)).collect()
    }

    fn key_attributes(&self) -> Vec<TypedAttribute> {
        match self.key.as_slice() {
            [] => vec![self.attribute(&Located::new("id".into(), &self.name.span))],
            fields => self.attributes(fields),
        }
    }

    /// The key as another table holds it, under the names that `rename` gives by position.
    fn foreign_key(&self, span: &Span, rename: impl Fn(usize, &str) -> String) -> TypedKey {
        let renamed = self.key_attributes().into_iter().enumerate().map(|(at, it)| {
            let name = Fact::known(rename(at, it.name.as_str().unwrap_or("")).into(), span);
            TypedAttribute { name, ..it }
        });
        key_of(renamed.collect())
    }

    fn table(&self) -> Table {
        let mut table =
            empty_table(self.table_name(), key_of(self.key_attributes()), &self.name.span);
        table.aliases.push(self.name.value.clone());
        for index in &self.indexes {
            let Some(first) = index.fields.first() else { continue };
            let is_local =
                index.may_be_local && table.key.partition().any(|it| it.is(&first.value));
            let kind = if is_local { IndexKind::Local } else { IndexKind::Global };
            let (key, span) = (key_of(self.attributes(&index.fields)), &index.name.span);
            let mut made = key.index(&mut table, kind, index.name.clone(), span);
            if let Some((kind, attributes)) = &index.projection {
                made.projection_type = fact(kind);
                if kind.value == "INCLUDE" {
                    made.non_key_attributes.items = attributes.iter().map(fact).collect();
                }
            }
            table.indexes.append(Listing::new(vec![made], span));
        }
        if self.is_open {
            table.key.complete = !self.key.is_empty();
            (table.indexes.complete, table.attributes.complete) = (false, false);
        }
        table
    }
}

impl Schema {
    pub fn tables(&self) -> Vec<Table> {
        let models: IndexMap<_, _> = self.models.iter().map(|it| (&it.name.value, it)).collect();
        let mut tables: IndexMap<_, _> =
            models.iter().map(|(name, it)| (*name, it.table())).collect();
        for model in models.values() {
            for relation in &model.relations {
                let (field, span) = (&relation.field.value, &relation.field.span);
                let Some(target) = models.get(&relation.target) else { continue };
                let (mut owner, own) = (&relation.target, model.table_name());
                let (name, key) = match &relation.link {
                    Link::References(fields) => (
                        format!("gsi-{}.{field}", model.name.value),
                        key_of(target.attributes(fields)),
                    ),
                    Link::Implied => {
                        let start = lower_first(own) + &upper_first(field);
                        (format!("gsi-{own}.{field}"), self.implied_key(model, &start, span))
                    }
                    Link::Joined(join) => {
                        owner = join;
                        tables.entry(join).or_insert_with(|| join_table(join, span));
                        (format!("by{own}"), self.joining_key(model, span))
                    }
                    Link::Unknown => {
                        let table = &mut tables[owner];
                        (table.indexes.complete, table.attributes.complete) = (false, false);
                        continue;
                    }
                };
                let (table, name) =
                    (&mut tables[owner], relation.index_name.clone().unwrap_or(name.into()));
                if table.index(&name).is_none() {
                    let index = key.index(table, IndexKind::Global, Fact::known(name, span), span);
                    table.indexes.append(Listing::new(vec![index], span));
                }
            }
        }
        tables.into_values().collect()
    }

    fn implied_key(&self, model: &Model, start: &str, span: &Span) -> TypedKey {
        if self.follows_keys {
            return model.foreign_key(span, |_, name| format!("{start}{}", upper_first(name)));
        }
        key_of(vec![string(&format!("{start}Id"), span)])
    }

    fn joining_key(&self, model: &Model, span: &Span) -> TypedKey {
        let start = lower_first(model.table_name());
        model.foreign_key(span, |at, name| match at {
            0 if self.follows_keys => format!("{start}{}", upper_first(name)),
            0 => format!("{start}ID"),
            _ => format!("{start}{name}"),
        })
    }
}

fn join_table(name: &str, span: &Span) -> Table {
    empty_table(&upper_first(name), key_of(vec![string("id", span)]), span)
}

fn empty_table(name: &str, key: TypedKey, span: &Span) -> Table {
    let mut table = key.on_demand_table(format!("{name}Table"), span, Deployer::Amplify);
    let suffix = Partial::hole(Reference::Input("the API's id and environment".into()));
    table.partial_name = Some(Partial::join([Partial::literal(name), suffix], "-"));
    table.name = Fact::unknown(span);
    table.stream_view = Fact::known("NEW_AND_OLD_IMAGES".into(), span);
    // An override or a backend's own code may turn it on.
    table.time_to_live = Fact::unknown(span);
    table
}

/// Several fields of a sort key are joined into one string attribute.
fn key_of(mut attributes: Vec<TypedAttribute>) -> TypedKey {
    if let [_, sorted @ ..] = &attributes[..]
        && let [first, _, ..] = sorted
    {
        let names: Vec<_> = sorted.iter().filter_map(|it| it.name.as_str()).collect();
        attributes[1] = string(&names.join("#"), &first.name.span);
    }
    let mut attributes = attributes.into_iter();
    TypedKey { partition: attributes.next(), sort: attributes.next() }
}

fn string(name: &str, span: &Span) -> TypedAttribute {
    TypedAttribute {
        name: Fact::known(name.into(), span),
        attribute_type: Fact::known("S".into(), span),
    }
}

fn fact(name: &Name) -> Fact<Text> {
    Fact::known(name.value.clone(), &name.span)
}

fn known_or_not(text: Option<Text>, span: &Span) -> Fact<Text> {
    text.map_or_else(|| Fact::unknown(span), |it| Fact::known(it, span))
}

/// The name of an index that is given none, as in `ordersByCustomerAndDate`.
pub fn default_index_name(model: &str, fields: &[Name], span: &Span) -> Fact<Text> {
    let fields: Vec<_> = fields.iter().map(|it| upper_first(&it.value)).collect();
    let name = plural(model).map(|it| format!("{}By{}", lower_first(&it), fields.join("And")));
    known_or_not(name.map(Text::from), span)
}

/// `None` for an ending that English does not always treat in one way.
fn plural(word: &str) -> Option<String> {
    const DOUBTFUL: &str = "s x z f fe o um on man men ren child person people foot tooth goose \
        mouse louse die eau data media ware fish sheep deer ment ice age tion rch sh ey ry ty gy cy \
        work ic ing lth nce aft ail sic ews eet ood od ion ar or our ual ial ure";
    const REGULAR: &str = "comment payment appointment assignment document attachment enrollment \
        department shipment invoice device service price choice message page image package stage \
        session notification subscription organization transaction question location reservation \
        conversation connection application collection action option version lesson author \
        feature instance booking meeting listing rating setting topic metric todo photo video \
        survey key journey";
    let lower = word.to_ascii_lowercase();
    let ends_with_any = |list: &str| list.split_whitespace().any(|it| lower.ends_with(it));
    if !word.ends_with(|it: char| it.is_ascii_lowercase()) {
        None
    } else if ends_with_any("category entry story activity company city property country reply") {
        Some(format!("{}ies", &word[..word.len() - 1]))
    } else if ends_with_any("ss match batch") && !ends_with_any("chess happiness") {
        Some(format!("{word}es"))
    } else {
        let is_regular =
            ends_with_any(REGULAR) || !(ends_with_any(DOUBTFUL) || ends_with_any("y h a i"));
        is_regular.then(|| format!("{word}s"))
    }
}

fn upper_first(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|it| it.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

fn lower_first(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|it| it.to_ascii_lowercase()).into_iter().chain(letters).collect()
}
