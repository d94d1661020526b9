//! One run's objects, with what their tokens refer to.

use std::path::{Path, PathBuf};

use heck::ToUpperCamelCase;

use super::addresses::{Address, Addresses};
use super::given::Given;
use super::graph::{Graph, Step};
use super::library::TOKEN;
use super::tables::TableKind;
use crate::interpret::DataKind;
use crate::load::stacks::in_code::tree::{self, AT_RUN_TIME};
use crate::source::{Entry, Node, Partial, Piece, Reference, Span, normalize};

type Value = Partial<Reference>;

/// The most tokens that are followed, one inside another.
const MAX_DEPTH: usize = 6;

pub(super) struct App<'g> {
    pub graph: &'g Graph<'g>,
    pub addresses: Addresses<'g>,
    /// Where the program is run from.
    pub directory: &'g Path,
}

impl<'g> App<'g> {
    pub fn table_address(&self, table: &'g Step<'g>) -> Option<Address> {
        Some(self.addresses.of(table, TableKind::of(table)?.inner_ids()))
    }

    pub fn path(&self, given: &Given) -> Option<PathBuf> {
        Some(normalize(&self.directory.join(given.as_str()?)))
    }

    /// A value as text. One that may be left out is taken to be there.
    pub fn text(&self, given: &Given) -> Value {
        self.text_within(given, 0)
    }

    fn text_within(&self, given: &Given, depth: usize) -> Value {
        let resolve = |piece| match piece {
            Piece::Literal(text) if depth < MAX_DEPTH => self.with_tokens(&text, depth),
            other => [other].into_iter().collect(),
        };
        let cases = given.cases().into_iter().filter(|it| !it.is_nothing());
        let mut texts: Vec<Value> =
            cases.map(|it| tree::text(&it.data).into_iter().flat_map(resolve).collect()).collect();
        texts.dedup();
        match <[_; 1]>::try_from(texts) {
            Ok([only]) => only,
            Err(texts) => Value::hole(Reference::OneOf(texts)),
        }
    }

    fn with_tokens(&self, mut text: &str, depth: usize) -> Value {
        let mut value = Value::default();
        while let Some((before, rest)) = text.split_once(TOKEN[0])
            && let Some((token, after)) = rest.split_once(TOKEN[1])
        {
            let known = token.split_once('.').and_then(|(number, attribute)| {
                self.attribute(self.graph.get(number.parse().ok()?)?, attribute, depth + 1)
            });
            value.extend(Value::literal(before));
            value.extend(known.unwrap_or_else(|| Value::hole(Reference::Opaque("?".into()))));
            text = after;
        }
        value.extend(Value::literal(text));
        value
    }

    /// An object's attribute, by the folded name of its member.
    pub fn attribute(&self, object: &'g Step<'g>, name: &str, depth: usize) -> Option<Value> {
        let object = self.graph.origin(object);
        let text = |given: Given| (!given.is_nothing()).then(|| self.text_within(&given, depth));
        if let Some(Address { stack, logical_id: id, .. }) = self.table_address(object) {
            let attribute = match name {
                "tablearn" | "attrarn" => Some("Arn".into()),
                "tablestreamarn" | "attrstreamarn" => Some("StreamArn".into()),
                _ => None,
            };
            return Some(Value::hole(Reference::Resource { stack, id, attribute }));
        }
        let method = object.name.rsplit('.').next()?;
        let imported = |property: &str| match method.strip_prefix("from")? {
            "tableattributes" => text(object.properties().get(property)),
            given => text(object.argument(2, property)).filter(|_| given == property),
        };
        let stored = |given| Some(Value::hole(Reference::Stored(text(given)?)));
        match (method, name) {
            (_, "tablename") => imported("tablename")
                .or_else(|| Some(Value::hole(Reference::NameInArn(imported("tablearn")?)))),
            (_, "tablearn") => imported("tablearn").or_else(|| {
                Some(Value::join(
                    [Value::literal("arn:aws:dynamodb:*:*:table"), imported("tablename")?],
                    "/",
                ))
            }),
            (_, "tablestreamarn") => imported("tablestreamarn"),
            ("importvalue", _) => Some(Value::hole(Reference::Import(text(
                object.argument(0, "sharedValueToImport"),
            )?))),
            ("valueforstringparameter" | "valuefromlookup", _) => {
                stored(object.argument(1, "parameterName"))
            }
            ("fromstringparametername", _) => stored(object.argument(2, "stringParameterName")),
            ("fromstringparameterattributes", _) => {
                stored(object.properties().get("parameterName"))
            }
            ("stringparameter", "stringvalue") => text(object.properties().get("stringValue")),
            ("cfnparameter", _) => {
                Some(Value::hole(Reference::Input(object.argument(1, "id").as_str()?.into())))
            }
            _ => None,
        }
    }

    /// A value as it goes into a template.
    pub fn node(&self, given: &Given) -> Node {
        self.tree(given, &|key| key.to_owned())
    }

    /// The same, for the properties of a `Cfn` class, whose names the CDK capitalizes.
    pub fn capitalized(&self, given: &Given) -> Node {
        self.tree(given, &|key| key.to_upper_camel_case())
    }

    fn tree(&self, given: &Given, rename: &dyn Fn(&str) -> String) -> Node {
        let span = &given.span;
        match &given.data.kind {
            DataKind::Text(_) => Node::partial(self.text(given), AT_RUN_TIME, span),
            DataKind::List(_) | DataKind::Set(_) => {
                let items = given.items().into_iter().map(|(it, is_sure)| match is_sure {
                    true => self.tree(&it, rename),
                    false => Node::unknown(AT_RUN_TIME, &it.span),
                });
                Node::list(items, span)
            }
            DataKind::Map(map) if map.is_open() || given.number().is_some() => {
                Node::unknown(AT_RUN_TIME, span)
            }
            DataKind::Map(_) => {
                let entries = given.entries().into_iter();
                let entries = entries
                    .map(|(key, it)| Entry::new(rename(&key), &it.span, self.tree(&it, rename)));
                Node::map(entries, span)
            }
            _ if given.is_nothing() => tree::node(&Default::default(), span),
            _ => tree::node(&given.data, span),
        }
    }
}

/// A map of those of some entries that are not null. Each key is where its value is.
pub(super) fn map<const N: usize>(entries: [(&str, Node); N], span: &Span) -> Node {
    let present = entries.into_iter().filter(|(_, it)| !it.is_null());
    Node::map(present.map(|(key, it)| Entry::new(key, &it.span.clone(), it)), span)
}
