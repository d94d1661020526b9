//! Imports, variables, functions and types.

use std::sync::Arc;

use smol_str::format_smolstr;

use super::Lowering;
use super::names::usual_name;
use crate::source::Text;
use crate::syntax::concrete::{Node, unquoted};
use crate::syntax::{
    Class, Expr, ExprKind, Extent, Field, Function, Parameter, Reach, Stmt, Target, Type,
};

pub(super) fn local(name: &str) -> Target {
    if name == "_" { Target::Nothing } else { Target::Name(name.into(), Reach::Block) }
}

/// The value that a variable has until it is given one.
pub(super) fn zero(at: Extent, declared: Option<Type>) -> Expr {
    match declared {
        None | Some(Type::Map | Type::Optional(_)) => Expr::new(at, ExprKind::Null),
        Some(declared) => Expr::new(at, ExprKind::Composite(declared, Vec::new())),
    }
}

/// The parts of a declaration, which may be in brackets.
fn specifications(node: Node<'_>) -> Vec<Node<'_>> {
    node.first().filter(|it| it.kind().ends_with("_list")).unwrap_or(node).children()
}

/// The name of a type, less any star or type arguments.
fn bare_name(node: Node<'_>) -> &str {
    let name = node.text().split('[').next().unwrap_or_default();
    name.rsplit(['*', '.']).next().unwrap_or(name).trim()
}

impl Lowering {
    pub fn file(&self, root: Node<'_>) -> Vec<Stmt> {
        let (mut body, mut starts) = (Vec::new(), Vec::new());
        for node in root.children() {
            match node.kind() {
                "import_declaration" => body.extend(specifications(node).into_iter().map(|it| {
                    let path = unquoted(it.text_of("path"));
                    let name = it.field("name").map_or(usual_name(path), Node::text);
                    match name {
                        "." => Stmt::ImportAll(path.into()),
                        _ => Stmt::Import { name: name.into(), module: path.into(), member: None },
                    }
                })),
                "function_declaration" if node.text_of("name") == "init" => {
                    starts.push(Stmt::Expr(self.function(node).called_with(Vec::new())))
                }
                "function_declaration" | "method_declaration" if node.field("body").is_some() => {
                    let owner = node.field("receiver").and_then(|it| it.first()?.field("type"));
                    let name = match owner.map(bare_name) {
                        Some(owner) => format_smolstr!("{owner}.{}", node.text_of("name")),
                        None => node.text_of("name").into(),
                    };
                    body.push(self.function(node).assigned_to(local(&name)));
                }
                "const_declaration" | "type_declaration" | "var_declaration" => {
                    self.declaration(node, true, &mut body)
                }
                _ => {}
            }
        }
        body.extend(starts);
        body
    }

    /// At the top of a file the order does not count, and any function may set a variable.
    pub fn declaration(&self, node: Node<'_>, is_top: bool, out: &mut Vec<Stmt>) {
        let mut declare = |name: &str, value: Expr| {
            out.push(match is_top {
                true => Stmt::Lazy(name.into(), Arc::new(value)),
                false => value.assigned_to(local(name)),
            })
        };
        let mut repeated = None;
        for (position, it) in specifications(node).into_iter().enumerate() {
            let at = it.at();
            if node.kind() == "type_declaration" {
                declare(it.text_of("name"), self.type_definition(it));
                continue;
            }
            self.iota.set(position);
            // A constant with no value repeats the expression before it.
            let given = match it.field("value") {
                None if node.kind() == "const_declaration" => repeated,
                given => given,
            };
            repeated = given.filter(|it| it.text().len() < 200);
            let (names, values) =
                (it.fields("name"), given.map(Node::children).unwrap_or_default());
            let declared = it.field("type").and_then(|it| self.declared(it));
            for (nth, name) in names.iter().enumerate() {
                let value = match values.get(nth) {
                    Some(value) if values.len() == names.len() => self.expression(*value),
                    Some(several) => {
                        Expr::outside_call(at, "(first)", vec![self.expression(*several)])
                    }
                    None if is_top || !values.is_empty() || node.kind() == "const_declaration" => {
                        Expr::unknown(at)
                    }
                    None => zero(at, declared.clone()),
                };
                declare(name.text(), value.typed(declared.clone()));
            }
        }
    }

    fn type_definition(&self, node: Node<'_>) -> Expr {
        let (at, name) = (node.at(), node.text_of("name").into());
        let Some(body) = node.field("type") else { return Expr::unknown(at) };
        let class = match body.kind() {
            "struct_type" => self.structure(body),
            "interface_type" => {
                let methods = body.children().into_iter().filter(|it| it.kind() == "method_elem");
                Class {
                    is_abstract: true,
                    signatures: methods.map(|it| self.signature_and_body(it)).collect(),
                    ..Class::default()
                }
            }
            _ => match self.declared(body) {
                Some(Type::Named(other)) if node.kind() == "type_alias" => {
                    return Expr::clone(&other);
                }
                None => Class { is_abstract: true, ..Class::default() },
                underlying => Class { underlying, ..Class::default() },
            },
        };
        Expr::new(at, ExprKind::Class(Arc::new(Class { name, ..class })))
    }

    fn structure(&self, node: Node<'_>) -> Class {
        let mut fields = Vec::new();
        for it in node.first().map(Node::children).unwrap_or_default() {
            let (Some(written), names) = (it.field("type"), it.fields("name")) else { continue };
            let mut declared = self.declared(written);
            if it.child("*").is_some() {
                declared = declared.map(|it| Type::Optional(it.into()));
            }
            let tag = Text::from(unquoted(it.text_of("tag")).replace("\\\"", "\""));
            let field = |name: &str| Field {
                name: name.into(),
                declared: declared.clone(),
                tag: tag.clone(),
                is_embedded: names.is_empty(),
                ..Field::default()
            };
            fields.extend(names.iter().map(|it| field(it.text())));
            fields.extend(names.is_empty().then(|| field(bare_name(written))));
        }
        Class { fields, ..Class::default() }
    }

    pub fn declared(&self, node: Node<'_>) -> Option<Type> {
        let named = |name: Expr| Some(Type::Named(Arc::new(name)));
        let lower = || match (node.kind(), node.text()) {
            (_, "string") => Some(Type::Text),
            (_, "bool") => Some(Type::Bool),
            (_, "any" | "error" | "[]byte") => None,
            (
                _,
                "int" | "int8" | "int16" | "int32" | "int64" | "uint" | "uint8" | "uint16"
                | "uint32" | "uint64" | "float32" | "float64",
            ) => Some(Type::Number),
            ("type_identifier" | "identifier", name) => named(Expr::name(node.at(), name)),
            ("qualified_type", _) => {
                named(Expr::name(node.at(), node.text_of("package")).member(node.text_of("name")))
            }
            ("selector_expression", _) => named(self.expression(node)),
            ("pointer_type", _) => Some(Type::Optional(self.declared(node.first()?)?.into())),
            ("parenthesized_type", _) => self.declared(node.first()?),
            ("generic_type", _) => self.declared(node.field("type")?),
            ("slice_type" | "implicit_length_array_type" | "array_type", _) => {
                Some(Type::List(self.declared(node.field("element")?).map(Arc::new)))
            }
            ("map_type", _) => Some(Type::Map),
            ("struct_type", _) => {
                named(Expr::new(node.at(), ExprKind::Class(Arc::new(self.structure(node)))))
            }
            _ => None,
        };
        self.nesting.within(lower)?
    }

    /// Each parameter's name, if it has one, and its type.
    fn parameters(&self, list: Node<'_>) -> Vec<(Option<Text>, Option<Type>)> {
        if list.kind() != "parameter_list" {
            return vec![(None, self.declared(list))];
        }
        let mut all = Vec::new();
        for it in list.children().into_iter().filter(|it| it.kind() == "parameter_declaration") {
            let (names, declared) =
                (it.fields("name"), it.field("type").and_then(|it| self.declared(it)));
            all.extend(names.iter().map(|it| (Some(it.text().into()), declared.clone())));
            all.extend(names.is_empty().then_some((None, declared)));
        }
        all
    }

    pub fn function(&self, node: Node<'_>) -> Expr {
        Expr::new(node.at(), ExprKind::Function(Arc::new(self.signature_and_body(node))))
    }

    fn signature_and_body(&self, node: Node<'_>) -> Function {
        let (at, listed) = (node.at(), |name| node.field(name).map(|it| self.parameters(it)));
        let parameter = |(name, declared): (Option<Text>, _)| Parameter {
            target: name.map_or(Target::Nothing, |it| local(&it)),
            default: None,
            declared,
        };
        let results = listed("result").unwrap_or_default();
        let named_results = results.iter().filter_map(|(name, declared)| {
            Some(zero(at, declared.clone()).assigned_to(local(name.as_ref()?)))
        });
        let mut body: Vec<_> = named_results.collect();
        let result = results.first().filter(|_| results.len() == 1).and_then(|it| it.1.clone());
        let outer = self.results.replace(results);
        body.extend(self.breaks.within(None, || self.statements(node.field("body"))));
        self.results.replace(outer);
        let variadic =
            node.field("parameters").and_then(|it| it.child("variadic_parameter_declaration"));
        Function {
            result,
            name: node.text_of("name").into(),
            at,
            receiver: listed("receiver").and_then(|mut it| Some(it.pop()?.0.unwrap_or("_".into()))),
            parameters: listed("parameters").into_iter().flatten().map(parameter).collect(),
            rest: variadic.map(|it| local(it.text_of("name"))),
            body,
            ..Function::default()
        }
    }
}
