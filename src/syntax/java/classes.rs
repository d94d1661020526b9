//! Imports, classes, their members, and declared types.

use std::sync::Arc;

use super::Lowering;
use crate::source::Text;
use crate::syntax::concrete::Node;
use crate::syntax::{
    CONSTRUCTOR, Class, Expr, ExprKind, Field, Function, Member, Parameter, Reach, SUPER, Stmt,
    THIS, Target, Type,
};

const LISTS: [&str; 5] = ["List", "ArrayList", "Set", "Collection", "Iterable"];

pub(super) fn local(name: &str) -> Target {
    Target::Name(name.into(), Reach::Block)
}

pub(super) fn is_class(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "class_declaration" | "interface_declaration" | "enum_declaration" | "record_declaration"
    )
}

fn has_modifier(node: Node<'_>, keyword: &str) -> bool {
    node.child("modifiers").is_some_and(|it| it.child(keyword).is_some())
}

fn import(node: Node<'_>) -> Option<Stmt> {
    let path = node.first()?.text();
    if node.child("asterisk").is_some() {
        return Some(Stmt::ImportAll(path.into()));
    }
    let (holder, name) = path.rsplit_once('.')?;
    let (module, member) =
        if node.child("static").is_some() { (holder, Some(name.into())) } else { (path, None) };
    Some(Stmt::Import { name: name.into(), module: module.into(), member })
}

impl Lowering {
    pub fn file(&self, root: Node<'_>) -> Vec<Stmt> {
        let statement = |node: Node<'_>| match node.kind() {
            "import_declaration" => import(node),
            _ => is_class(node).then(|| self.class_declaration(node)),
        };
        root.children().into_iter().filter_map(statement).collect()
    }

    fn class_declaration(&self, node: Node<'_>) -> Stmt {
        Stmt::Lazy(node.text_of("name").into(), Arc::new(self.named_class(node)))
    }

    pub fn named_class(&self, node: Node<'_>) -> Expr {
        let listed = node.field("interfaces").or(node.child("extends_interfaces"));
        let listed = listed.and_then(Node::first).map(Node::children).unwrap_or_default();
        let bases = node.field("superclass").and_then(Node::first).into_iter().chain(listed);
        let components = node.field("parameters").map(Node::children).unwrap_or_default();
        let component = |it: Node<'_>| Field {
            name: it.text_of("name").into(),
            declared: it.field("type").and_then(|it| self.declared(it)),
            annotations: self.annotations(it),
            is_final: true,
            ..Field::default()
        };
        let class = Class {
            name: node.text_of("name").into(),
            bases: bases.map(|it| self.type_name(it)).collect(),
            is_abstract: node.kind() == "interface_declaration" || has_modifier(node, "abstract"),
            annotations: self.annotations(node),
            fields: components.into_iter().map(component).collect(),
            ..Class::default()
        };
        node.field("body").map_or(Expr::unknown(node.at()), |body| self.class(class, body))
    }

    pub fn class(&self, mut class: Class, body: Node<'_>) -> Expr {
        let mut blocks = Vec::new();
        let rest = body.child("enum_body_declarations").map(Node::children).unwrap_or_default();
        for node in body.children().into_iter().chain(rest) {
            self.nesting.within(|| match node.kind() {
                "field_declaration" | "constant_declaration" => self.fields(node, &mut class),
                "method_declaration" if node.field("body").is_none() => {
                    class.signatures.push(self.method(node))
                }
                "method_declaration" | "constructor_declaration" => {
                    class.methods.push(Arc::new(self.method(node)))
                }
                "enum_constant" => self.constant(node, &mut class),
                "static_initializer" => blocks.push(Stmt::Block(self.statements(node.first()))),
                "block" => {
                    let value =
                        Expr::new(node.at(), ExprKind::Collect(self.statements(Some(node))));
                    class.fields.push(Field { value: Some(value), ..Field::default() });
                }
                _ => class.statics.extend(is_class(node).then(|| self.class_declaration(node))),
            });
        }
        class.statics.extend(blocks);
        Expr::new(body.at(), ExprKind::Class(Arc::new(class)))
    }

    fn fields(&self, node: Node<'_>, class: &mut Class) {
        let declared = node.field("type").and_then(|it| self.declared(it));
        let is_static = node.kind() == "constant_declaration" || has_modifier(node, "static");
        let is_final = node.kind() == "constant_declaration" || has_modifier(node, "final");
        for it in node.fields("declarator") {
            let name = Text::from(it.text_of("name"));
            let value = it.field("value").map(|it| self.expression(it));
            if is_static {
                // Any method may have set one that starts as a mere default.
                let is_default = |it: &Expr| {
                    matches!(it.kind, ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_))
                        || matches!(&it.kind, ExprKind::Text(text) if text.is_empty())
                };
                let value = value.filter(|it| is_final || !is_default(it));
                let value = value.unwrap_or(Expr::unknown(it.at())).typed(declared.clone());
                class.statics.push(Stmt::Lazy(name, Arc::new(value)));
            } else {
                let (declared, annotations) = (declared.clone(), self.annotations(node));
                class.fields.push(Field {
                    name,
                    declared,
                    value,
                    annotations,
                    is_final,
                    ..Field::default()
                });
            }
        }
    }

    fn constant(&self, node: Node<'_>, class: &mut Class) {
        let (at, name) = (node.at(), node.text_of("name"));
        let mut own = Expr::name(at, class.name.clone());
        if let Some(body) = node.field("body") {
            own = self.class(Class { bases: vec![own], ..Class::default() }, body);
        }
        let made = own.called_with(self.arguments(node));
        let named = Expr::outside_call(at, "(constant)", vec![made, Expr::text(at, name)]);
        class.constants.push(name.into());
        class.statics.push(Stmt::Lazy(name.into(), Arc::new(named)));
    }

    fn method(&self, node: Node<'_>) -> Function {
        let (at, body) = (node.at(), node.field("body"));
        let result = node.field("type").and_then(|it| self.declared(it));
        let mut function = Function {
            name: node.text_of("name").into(),
            receiver: (!has_modifier(node, "static")).then(|| THIS.into()),
            annotations: self.annotations(node),
            ..self.function(node, result, || self.statements(body))
        };
        if node.kind() == "constructor_declaration" {
            function.name = CONSTRUCTOR.into();
            if body.and_then(|it| it.child("explicit_constructor_invocation")).is_none() {
                let start = Expr::name(at, SUPER).called_with(Vec::new());
                function.body.insert(0, Stmt::Expr(start));
            }
        }
        function
    }

    /// A method or a lambda.
    pub fn function(
        &self,
        node: Node<'_>,
        result: Option<Type>,
        body: impl FnOnce() -> Vec<Stmt>,
    ) -> Function {
        let outer = self.result.replace(result);
        let body = self.breaks.within(None, body);
        let mut function = Function { at: node.at(), body, ..Function::default() };
        function.result = self.result.replace(outer);
        let list = node.field("parameters");
        let listed =
            list.map(|it| if it.kind() == "identifier" { vec![it] } else { it.children() });
        for it in listed.unwrap_or_default() {
            match it.kind() {
                "spread_parameter" => {
                    function.rest = it.child("variable_declarator").map(|it| local(it.text()))
                }
                "receiver_parameter" => {}
                _ => function.parameters.push(Parameter {
                    target: local(it.field("name").unwrap_or(it).text()),
                    default: None,
                    declared: it.field("type").and_then(|it| self.declared(it)),
                }),
            }
        }
        function
    }

    fn annotations(&self, node: Node<'_>) -> Vec<Expr> {
        let modifiers = node.child("modifiers").map(Node::children).unwrap_or_default();
        modifiers.into_iter().map(|it| self.expression(it)).collect()
    }

    /// An annotation is a call of its simple name, with each argument under its own.
    pub fn annotation(&self, node: Node<'_>) -> ExprKind {
        let (at, name) = (node.at(), node.text_of("name").rsplit('.').next().unwrap_or_default());
        let argument = |it: Node<'_>| {
            let (key, value) = match it.kind() {
                "element_value_pair" => (it.text_of("key"), it.field("value")),
                _ => ("value", Some(it)),
            };
            Member::Keyed(Expr::text(at, key), self.part(it, value))
        };
        let given = node.field("arguments").map(Node::children).unwrap_or_default();
        ExprKind::Call(Box::new(Expr::name(at, name)), given.into_iter().map(argument).collect())
    }

    /// The expression that gives a class, without its type arguments.
    pub fn type_name(&self, node: Node<'_>) -> Expr {
        let written = node.text().split('<').next().unwrap_or_default();
        let mut parts = written.split('.').map(str::trim).take(16);
        let first = Expr::name(node.at(), parts.next().unwrap_or_default());
        parts.fold(first, Expr::member)
    }

    pub fn declared(&self, node: Node<'_>) -> Option<Type> {
        let boxed = |it: Type| Some(Type::Optional(it.into()));
        let list = |element: Option<Node<'_>>| {
            Some(Type::List(element.and_then(|it| self.declared(it)).map(Arc::new)))
        };
        let lower = || match (node.kind(), node.text().split('<').next().unwrap_or_default()) {
            (_, "var" | "void" | "Object" | "char" | "byte[]") | ("wildcard", _) => None,
            (_, "String") => Some(Type::Text),
            ("boolean_type", _) => Some(Type::Bool),
            ("integral_type" | "floating_point_type", _) => Some(Type::Number),
            (_, "Boolean") => boxed(Type::Bool),
            (_, "Integer" | "Long" | "Short" | "Double" | "Float") => boxed(Type::Number),
            ("array_type", _) => list(node.field("element")),
            (_, "Map" | "HashMap") => Some(Type::Map),
            (_, name) if LISTS.contains(&name) => {
                list(node.child("type_arguments").and_then(Node::first))
            }
            _ => Some(Type::Named(Arc::new(self.type_name(node)))),
        };
        self.nesting.within(lower)?
    }
}
