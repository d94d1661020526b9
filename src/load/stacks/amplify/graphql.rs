//! Models as Amplify Gen 1 writes them: GraphQL types with directives, for either transformer.

use std::sync::Arc;

use apollo_parser::Parser;
use apollo_parser::cst::{self, CstNode};

use super::models::{Link, Model, Name, Relation, SecondaryIndex, default_index_name};
use crate::model::Fact;
use crate::source::{Entry, Located, MAX_NESTING, Node, Problem, SourceFile, Span};

struct Directive {
    name: Name,
    arguments: Node,
}

/// `allows_local` is whether an index on the table's own partition key is an LSI.
pub(super) fn models(file: &Arc<SourceFile>, allows_local: bool) -> Result<Vec<Model>, Problem> {
    let tree = Parser::new(file.text()).recursion_limit(MAX_NESTING).parse();
    if let Some(error) = tree.errors().next() {
        let span = Span::new(file, error.index()..error.index() + error.data().len());
        return Err(Problem::new(format!("this is not valid GraphQL: {}", error.message()), &span));
    }
    let reader = Reader { file, allows_local };
    let models = tree.document().definitions().filter_map(|definition| match definition {
        cst::Definition::ObjectTypeDefinition(it) => reader.model(&it),
        _ => None,
    });
    Ok(models.collect())
}

struct Reader<'a> {
    file: &'a Arc<SourceFile>,
    allows_local: bool,
}

impl Reader<'_> {
    fn model(&self, definition: &cst::ObjectTypeDefinition) -> Option<Model> {
        let directives = self.directives(definition.directives());
        directives.iter().find(|it| it.name.value == "model")?;
        let mut model = Model::new(self.name(definition.name())?);
        for Directive { name, arguments } in &directives {
            match (name.value.as_str(), arguments.get("name")) {
                ("key", None) => model.key = names(arguments.get("fields")),
                ("key", Some(given)) => model.indexes.push(SecondaryIndex {
                    name: Fact::known(given.as_str()?.into(), &given.span),
                    fields: names(arguments.get("fields")),
                    projection: None,
                    may_be_local: self.allows_local,
                }),
                ("mapsTo", Some(given)) => model.former_name = given.as_str().map(Into::into),
                _ => {}
            }
        }
        for field in definition.fields_definition().iter().flat_map(|it| it.field_definitions()) {
            self.add_field(&mut model, &field);
        }
        Some(model)
    }

    fn add_field(&self, model: &mut Model, definition: &cst::FieldDefinition) -> Option<()> {
        let (field, kind) = (self.name(definition.name())?, definition.ty()?);
        let base = kind.syntax().descendants().find_map(cst::Name::cast);
        let target = self.name(base)?.value;
        let is_number = ["Int", "Float", "AWSTimestamp"].contains(&target.as_str());
        model.fields.insert(field.value.clone(), Some(if is_number { "N" } else { "S" }));
        for Directive { name, arguments } in self.directives(definition.directives()) {
            let key = || [vec![field.clone()], names(arguments.get("sortKeyFields"))].concat();
            let has = |name| arguments.get(name).is_some();
            let link = match name.value.as_str() {
                "primaryKey" => {
                    model.key = key();
                    continue;
                }
                "index" => {
                    let given = names(arguments.get("name")).pop();
                    let projection = arguments.get("projection").and_then(|it| {
                        Some((names(it.get("type")).pop()?, names(it.get("nonKeyAttributes"))))
                    });
                    model.indexes.push(SecondaryIndex {
                        name: given.map_or_else(
                            || default_index_name(&model.name.value, &key(), &name.span),
                            |it| Fact::known(it.value, &it.span),
                        ),
                        fields: key(),
                        projection,
                        may_be_local: self.allows_local,
                    });
                    continue;
                }
                "hasMany" | "hasOne" if has("references") => {
                    Link::References(names(arguments.get("references")))
                }
                "hasMany" if !has("indexName") && !has("fields") => Link::Implied,
                "manyToMany" => Link::Joined(arguments.get_str("relationName")?.into()),
                "connection" if !has("fields") => Link::Unknown,
                _ => continue,
            };
            let index_name = arguments.get_str("overrideIndexName").map(Into::into);
            let (field, target) = (field.clone(), target.clone());
            model.relations.push(Relation { field, target, index_name, link });
        }
        Some(())
    }

    fn directives(&self, all: Option<cst::Directives>) -> Vec<Directive> {
        let directive = |it: cst::Directive| {
            let name = self.name(it.name())?;
            let arguments = it.arguments().into_iter().flat_map(|it| it.arguments());
            let entries = arguments.filter_map(|it| self.entry(it.name(), it.value()));
            Some(Directive { arguments: Node::map(entries, &name.span), name })
        };
        all.iter().flat_map(|it| it.directives()).filter_map(directive).collect()
    }

    fn entry(&self, name: Option<cst::Name>, value: Option<cst::Value>) -> Option<Entry> {
        Some(Entry { key: self.name(name)?, value: self.value(&value?) })
    }

    fn value(&self, value: &cst::Value) -> Node {
        let span = self.span(value);
        match value {
            cst::Value::ListValue(it) => Node::list(it.values().map(|it| self.value(&it)), &span),
            cst::Value::ObjectValue(it) => {
                let fields = it.object_fields();
                Node::map(fields.filter_map(|it| self.entry(it.name(), it.value())), &span)
            }
            // No name that matters here can have an escape in it.
            _ => Node::text(span.text().trim_matches('"'), &span),
        }
    }

    fn name(&self, name: Option<cst::Name>) -> Option<Name> {
        let span = self.span(&name?);
        Some(Located::new(span.text().into(), &span))
    }

    fn span(&self, node: &impl CstNode) -> Span {
        let range = node.syntax().text_range();
        Span::new(self.file, range.start().into()..range.end().into())
    }
}

/// GraphQL takes one value for a list of one.
fn names(value: Option<&Node>) -> Vec<Name> {
    let all = value.into_iter().flat_map(|it| std::iter::once(it).chain(it.items()));
    all.filter_map(|it| Some(Located::new(it.as_str()?.into(), &it.span))).collect()
}
