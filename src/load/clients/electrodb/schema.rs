//! An ElectroDB entity: its attributes, and the keys that it builds of them.

use super::super::mapping::{self, entries, is_true, members, one_or_many};
use crate::interpret::{Facts, Interpreter, Kind, Site, Value};
use crate::source::{Partial, Piece, Text};

/// No number is padded to more than this.
const MAX_WIDTH: usize = 64;

#[derive(Default)]
pub(super) struct Schema {
    pub name: Value,
    pub version: Value,
    pub attributes: Vec<Attribute>,
    pub accesses: Vec<Access>,
    /// Whether it may have attributes or indexes that are not known.
    pub is_open: bool,
}

pub(super) struct Attribute {
    pub name: Text,
    pub field: Text,
    pub options: Value,
}

/// An access pattern, which is the table's key or an index's.
pub(super) struct Access {
    pub name: Text,
    pub index: Value,
    pub collections: Vec<Text>,
    /// The partition key, and any sort key.
    pub sides: Vec<Side>,
    /// Whether a function decides which items are in it.
    pub is_conditional: bool,
}

pub(super) struct Side {
    pub field: Text,
    template: Partial<Text>,
    /// Nothing where the key is one attribute as it is.
    casing: Option<Value>,
    pub is_number: bool,
    site: Option<Site>,
}

impl Schema {
    pub fn new(run: &mut Interpreter<'_>, given: &Value) -> Self {
        let [model, attributes, indexes] = members(run, given, ["model", "attributes", "indexes"]);
        let [service, name, version] = members(run, &model, ["service", "entity", "version"]);
        let is_open =
            [&attributes, &indexes].iter().any(|it| mapping::is_open(run, it) || !run.is_map(it));
        let listed = entries(run, &attributes);
        let attribute = |(name, options): (Text, Value)| {
            let options = if run.is_map(&options) { options } else { run.map([("type", options)]) };
            Attribute {
                field: run.member(&options, "field").as_key().unwrap_or(name.clone()),
                name,
                options,
            }
        };
        let attributes = listed.into_iter().map(attribute).collect();
        let version = mapping::or(version, Value::text("1"));
        let mut schema = Self { name, version, attributes, accesses: Vec::new(), is_open };
        for (name, options) in entries(run, &indexes) {
            match schema.access(run, name, &options, &service) {
                Some(access) => schema.accesses.push(access),
                None => schema.is_open = true,
            }
        }
        schema
    }

    fn access(
        &self,
        run: &mut Interpreter<'_>,
        name: Text,
        options: &Value,
        service: &Value,
    ) -> Option<Access> {
        let [index, collection, kind, scope, condition, partition, sort] = members(
            run,
            options,
            ["index", "collection", "type", "scope", "condition", "pk", "sk"],
        );
        let collections: Vec<_> =
            one_or_many(run, &collection).iter().map(Value::as_key).collect::<Option<_>>()?;
        // A name that is not known is an attribute that no item gives.
        let spelt = |it: &Value| {
            it.as_key().map_or_else(|| Partial::hole(Text::default()), Partial::literal)
        };
        let literal = Partial::<Text>::literal;
        let scope = (!scope.is_nothing()).then(|| spelt(&scope));
        let start = Partial::join(std::iter::once(spelt(service)).chain(scope), "_");
        let mut sides = vec![self.side(
            run,
            &partition,
            [Partial::join([literal("$"), start], ""), Partial::default()],
        )?];
        if !sort.is_nothing() {
            let entity = Partial::join([spelt(&self.name), spelt(&self.version)], "_");
            let groups = collections.iter().map(|it| Partial::literal(it.clone()));
            let [start, end] = match kind.as_str() == Some("clustered") && !collections.is_empty() {
                true => [Partial::join(groups, "#"), Partial::join([literal("#"), entity], "")],
                false => [Partial::join(groups.chain([entity]), "#"), Partial::default()],
            };
            sides.push(self.side(run, &sort, [Partial::join([literal("$"), start], ""), end])?);
        }
        Some(Access { name, index, collections, sides, is_conditional: !condition.is_nothing() })
    }

    /// `start` and `end` go around a key that has no template of its own.
    fn side(
        &self,
        run: &mut Interpreter<'_>,
        options: &Value,
        [start, end]: [Partial<Text>; 2],
    ) -> Option<Side> {
        let [field, composite, facets, template, casing, cast] =
            members(run, options, ["field", "composite", "facets", "template", "casing", "cast"]);
        let names = run.elements(&mapping::or(composite, facets));
        let names: Vec<_> = names.iter().map(|it| it.value.as_key()).collect::<Option<_>>()?;
        let (site, field) = (field.site(), field.as_key()?);
        let only = names.first().filter(|_| names.len() == 1).and_then(|it| self.attribute(it));
        let is_own_field = only.is_some_and(|it| it.field == field);
        let is_bare =
            only.is_some_and(|it| template.as_str() == Some(&format!("${{{}}}", it.name)));
        let is_numeric =
            only.is_some_and(|it| run.member(&it.options, "type").as_str() == Some("number"));
        let is_number =
            cast.as_str() == Some("number") || (is_numeric && (is_own_field || is_bare));
        let template = match template.as_str() {
            _ if is_own_field || is_number => Partial::hole(only?.name.clone()),
            Some(text) => Partial::scan(text).fill(|it| Partial::hole(Text::from(*it))),
            None if !template.is_nothing() => return None,
            None => {
                let labelled = |name: &Text| {
                    let label = self
                        .attribute(name)
                        .and_then(|it| run.member(&it.options, "label").as_key());
                    let label = Partial::literal(format!("#{}_", label.as_ref().unwrap_or(name)));
                    Partial::join([label, Partial::hole(name.clone())], "")
                };
                Partial::join(
                    std::iter::once(start).chain(names.iter().map(labelled)).chain([end]),
                    "",
                )
            }
        };
        Some(Side {
            field,
            template,
            casing: (!is_own_field && !is_number).then_some(casing),
            is_number,
            site,
        })
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|it| it.name == name)
    }

    pub fn primary(&self) -> Option<&Access> {
        self.accesses.iter().find(|it| it.index.is_nothing())
    }

    /// An item with the defaults that it lacks, if it `takes_defaults`, after its setters have run.
    pub fn completed(
        &self,
        run: &mut Interpreter<'_>,
        given: &Value,
        takes_defaults: bool,
        site: Site,
    ) -> Value {
        let item = run.merged(std::slice::from_ref(given));
        for it in &self.attributes {
            let [default, setter, watched, is_fixed] =
                members(run, &it.options, ["default", "set", "watch", "readOnly"]);
            let is_there =
                run.may_have(given, &it.name) || (takes_defaults && mapping::is_open(run, given));
            let mut value = if is_there { run.member(given, &it.name) } else { Value::Undefined };
            if takes_defaults && value.is_nothing() {
                value = mapping::evaluated(run, &default, &[], site);
            }
            let watches = one_or_many(run, &watched).iter().any(|it| {
                it.as_str().is_none_or(|it| it == "*" || takes_defaults || run.may_have(given, it))
            });
            if !setter.is_nothing()
                && (!value.is_nothing() || watches || (takes_defaults && !is_true(&is_fixed)))
            {
                value = mapping::evaluated(run, &setter, &[value, item.clone()], site);
            }
            if !value.is_nothing() {
                run.annotate(&item, &it.name, value);
            }
        }
        item
    }
}

impl Side {
    pub fn attributes(&self) -> impl Iterator<Item = &Text> {
        self.template.holes().filter(|it| !it.is_empty())
    }

    pub fn is_bare(&self) -> bool {
        self.casing.is_none()
    }

    /// The key up to the first attribute that an item lacks, and whether that is all of it. Where it
    /// `ends_in_value`, the label of that attribute is left out.
    pub fn value(
        &self,
        run: &mut Interpreter<'_>,
        schema: &Schema,
        item: &Value,
        ends_in_value: bool,
        site: Site,
    ) -> (Value, bool) {
        let (mut pieces, mut is_whole) = (Vec::new(), true);
        for piece in self.template.pieces() {
            let value = match piece {
                Piece::Literal(text) => Value::text(text.clone()),
                Piece::Hole(name) if name.is_empty() => run.unknown(),
                Piece::Hole(name) => match run.member(item, name) {
                    missing if missing.is_nothing() => {
                        is_whole = false;
                        break;
                    }
                    value => self.part(run, schema, name, &value),
                },
            };
            pieces.push(self.recased(run, value));
        }
        if !is_whole && ends_in_value && pieces.len() > 2 {
            pieces.pop();
        }
        match &pieces[..] {
            [only] if self.is_bare() => (only.clone(), is_whole),
            _ => (run.concatenated(&pieces, self.site.unwrap_or(site)), is_whole),
        }
    }

    pub fn recased(&self, run: &mut Interpreter<'_>, value: Value) -> Value {
        let Some(casing) = &self.casing else { return value };
        run.distribute(&value, &mut |_, value| match (value.as_str(), casing.as_str()) {
            (Some(text), Some("upper")) => Value::text(text.to_uppercase()),
            (Some(text), None | Some("lower" | "default")) => Value::text(text.to_lowercase()),
            _ => value.clone(),
        })
    }

    fn part(&self, run: &mut Interpreter<'_>, schema: &Schema, name: &str, value: &Value) -> Value {
        let options = schema.attribute(name).map(|it| it.options.clone()).unwrap_or_default();
        let [kind, padding] = members(run, &options, ["type", "padding"]);
        let [width, filler] = members(run, &padding, ["length", "char"]);
        let width = width
            .as_number()
            .filter(|_| !self.is_bare())
            .map_or(0, |it| (it as usize).min(MAX_WIDTH));
        let choices = if run.is_list(&kind) { one_or_many(run, &kind) } else { Vec::new() };
        let value = mapping::required(run, value);
        if let Some((text, filler)) = value.as_key().zip(filler.as_str()).filter(|_| width > 0) {
            return Value::text(filler.repeat(width.saturating_sub(text.len())) + &text);
        }
        mapping::described(&value, name, |facts: &mut Facts| {
            facts.width = facts.width.max(width);
            if !choices.is_empty() {
                facts.values = choices.iter().filter_map(Value::as_key).collect();
            } else if kind.as_str() == Some("number") && facts.kind == Kind::Any {
                (facts.kind, facts.is_declared) = (Kind::Number, true);
            }
        })
    }
}
