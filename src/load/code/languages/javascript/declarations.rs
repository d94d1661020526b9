use std::sync::Arc;

use oxc_ast::ast::{self, Declaration, ModuleDeclaration};

use super::{Lowering, extent};
use crate::load::code::syntax::{
    CONSTRUCTOR, Class, Expr, Extent, Form, Function, Member, Parameter, Reach, Stmt, Target,
};
use crate::source::Text;

fn declare(name: &str, at: Extent, form: Form) -> Stmt {
    Expr::new(at, form).assigned_to(Target::Name(name.into(), Reach::Block))
}

impl Lowering {
    pub fn declaration(&self, node: &Declaration<'_>, out: &mut Vec<Stmt>) {
        let at = extent(node);
        match node {
            Declaration::VariableDeclaration(it) => self.variables(it, out),
            Declaration::FunctionDeclaration(it) if it.body.is_some() => {
                out.extend(
                    it.name()
                        .map(|name| declare(&name, at, Form::Function(self.function(it).into()))),
                );
            }
            Declaration::ClassDeclaration(it) => {
                out.extend(it.id.as_ref().map(|id| declare(&id.name, at, self.class(it))))
            }
            Declaration::TSEnumDeclaration(it) => {
                let member = |(position, member): (usize, &ast::TSEnumMember<'_>)| {
                    let value = member
                        .initializer
                        .as_ref()
                        .map_or(Expr::position(at, position), |it| self.expression(it));
                    Member::Keyed(Expr::text(at, member.id.static_name().as_str()), value)
                };
                out.push(declare(
                    &it.id.name,
                    at,
                    Form::Enum(it.body.members.iter().enumerate().map(member).collect()),
                ));
            }
            Declaration::TSNamespaceDeclaration(it) => {
                if let ast::TSNamespaceDeclarationBody::TSModuleBlock(block) = &it.body {
                    out.push(Stmt::Block(self.statements(&block.body)));
                }
            }
            Declaration::TSImportEqualsDeclaration(it) => {
                if let ast::TSModuleReference::ExternalModuleReference(module) =
                    &it.module_reference
                {
                    out.push(declare(
                        &it.id.name,
                        at,
                        Form::Module(module.expression.value.as_str().into()),
                    ));
                }
            }
            _ => {}
        }
    }

    pub fn variables(&self, node: &ast::VariableDeclaration<'_>, out: &mut Vec<Stmt>) {
        let reach = if node.kind.is_var() { Reach::Function } else { Reach::Block };
        for variable in node.declarations.iter().filter(|_| !node.declare) {
            let value = variable
                .init
                .as_ref()
                .map_or(Expr::new(extent(variable), Form::Null), |it| self.expression(it));
            out.push(value.assigned_to(self.binding(&variable.id, reach)));
        }
    }

    /// Every name at the top of a module can be imported, so only renamed exports need a statement.
    pub fn module_declaration(&self, node: &ModuleDeclaration<'_>, out: &mut Vec<Stmt>) {
        let at = extent(node);
        let import =
            |name: &str, source: &ast::StringLiteral<'_>, member: Option<&str>| Stmt::Import {
                name: name.into(),
                module: source.value.as_str().into(),
                member: member.map(Text::from),
            };
        match node {
            ModuleDeclaration::ImportDeclaration(it) => {
                out.extend(it.specifiers.iter().flatten().map(|specifier| {
                    let member = match specifier {
                        ast::ImportDeclarationSpecifier::ImportSpecifier(it) => {
                            Some(it.imported.name().as_str())
                        }
                        ast::ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                            Some("default")
                        }
                        ast::ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
                    };
                    import(&specifier.local().name, &it.source, member)
                }))
            }
            ModuleDeclaration::ExportAllDeclaration(it) => out.push(match &it.exported {
                Some(name) => import(&name.name(), &it.source, None),
                None => Stmt::ImportAll(it.source.value.as_str().into()),
            }),
            ModuleDeclaration::ExportFromDeclaration(it) => out.extend(
                it.specifiers
                    .iter()
                    .map(|one| import(&one.exported.name(), &it.source, Some(&one.local.name()))),
            ),
            ModuleDeclaration::ExportNamedDeclaration(it) => {
                let renamed =
                    it.specifiers.iter().filter(|it| it.local.name() != it.exported.name());
                out.extend(renamed.map(|it| {
                    declare(&it.exported.name(), at, Form::Name(it.local.name().as_str().into()))
                }));
            }
            ModuleDeclaration::ExportDeclaration(it) => self.declaration(&it.declaration, out),
            ModuleDeclaration::ExportDefaultDeclaration(it) => {
                let (own_name, form) = match &it.declaration {
                    ast::ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                        (it.id.as_ref(), Form::Function(self.function(it).into()))
                    }
                    ast::ExportDefaultDeclarationKind::ClassDeclaration(it) => {
                        (it.id.as_ref(), self.class(it))
                    }
                    other => (
                        None,
                        other.as_expression().map_or(Form::Null, |it| self.expression(it).form),
                    ),
                };
                out.push(declare("default", at, form));
                out.extend(own_name.map(|it| declare(&it.name, at, Form::Name("default".into()))));
            }
            ModuleDeclaration::TSExportAssignment(it) => {
                out.push(self.expression(&it.expression).assigned_to(Target::Access(
                    Expr::name(at, "module"),
                    Expr::text(at, "exports"),
                )))
            }
            ModuleDeclaration::TSNamespaceExportDeclaration(_) => {}
        }
    }

    pub fn binding(&self, node: &ast::BindingPattern<'_>, reach: Reach) -> Target {
        let inner = |node| self.binding(node, reach);
        let lower = || match node {
            ast::BindingPattern::BindingIdentifier(it) => {
                Target::Name(it.name.as_str().into(), reach)
            }
            ast::BindingPattern::AssignmentPattern(it) => {
                inner(&it.left).or_default(Some(self.expression(&it.right)))
            }
            ast::BindingPattern::ObjectPattern(it) => {
                let parts = it.properties.iter().map(|it| (self.key(&it.key), inner(&it.value)));
                Target::Parts(
                    parts.collect(),
                    it.rest.as_ref().map(|it| Box::new(inner(&it.argument))),
                )
            }
            ast::BindingPattern::ArrayPattern(it) => {
                let parts = it.elements.iter().enumerate().filter_map(|(at, it)| {
                    Some((Expr::position(extent(node), at), inner(it.as_ref()?)))
                });
                Target::Parts(
                    parts.collect(),
                    it.rest.as_ref().map(|it| Box::new(inner(&it.argument))),
                )
            }
        };
        self.depth.within(lower).unwrap_or(Target::Nothing)
    }

    fn signature(&self, node: &ast::FormalParameters<'_>, at: Extent) -> Function {
        let parameter = |it: &ast::FormalParameter<'_>| Parameter {
            target: self
                .binding(&it.pattern, Reach::Function)
                .or_default(it.initializer.as_ref().map(|it| self.expression(it))),
            annotation: it.type_annotation.as_ref().and_then(|it| annotation(&it.type_annotation)),
        };
        let rest = node.rest.as_ref().map(|it| self.binding(&it.rest.argument, Reach::Function));
        Function {
            at,
            parameters: node.items.iter().map(parameter).collect(),
            rest,
            ..Function::default()
        }
    }

    pub fn arrow(&self, node: &ast::ArrowFunctionExpression<'_>) -> Form {
        let body = match &node.body {
            ast::ArrowFunctionBody::FunctionBody(body) => self.statements(&body.statements),
            other => other
                .as_expression()
                .map(|it| Stmt::Return(self.expression(it)))
                .into_iter()
                .collect(),
        };
        Form::Function(Arc::new(Function { body, ..self.signature(&node.params, extent(node)) }))
    }

    pub fn function(&self, node: &ast::Function<'_>) -> Function {
        let at = extent(node);
        // In `constructor(private table)`, the parameter is a field too.
        let fields = node
            .params
            .items
            .iter()
            .filter(|it| it.has_modifier())
            .filter_map(|it| it.pattern.get_identifier_name());
        let store = |name: &str| {
            Expr::name(at, name)
                .assigned_to(Target::Access(Expr::name(at, "this"), Expr::text(at, name)))
        };
        let body = fields
            .map(|name| store(&name))
            .chain(node.body.iter().flat_map(|it| self.statements(&it.statements)))
            .collect();
        let name = node.name().map(|it| it.as_str().into()).unwrap_or_default();
        Function { name, receiver: Some("this".into()), body, ..self.signature(&node.params, at) }
    }

    pub fn method(&self, node: &ast::Function<'_>, name: &str, is_getter: bool) -> Form {
        Form::Function(Arc::new(Function { name: name.into(), is_getter, ..self.function(node) }))
    }

    pub fn class(&self, node: &ast::Class<'_>) -> Form {
        let mut class = Class {
            base: node.heritage.as_ref().map(|it| self.expression(&it.expression)),
            ..Class::default()
        };
        for element in &node.body.body {
            let Some(name) = element.property_key().and_then(|it| it.name()).map(Text::from) else {
                continue;
            };
            match element {
                ast::ClassElement::MethodDefinition(it)
                    if it.value.body.is_some() && !it.kind.is_set() =>
                {
                    let name = if it.kind.is_constructor() { CONSTRUCTOR.into() } else { name };
                    let method =
                        self.method(&it.value, &name, it.kind == ast::MethodDefinitionKind::Get);
                    class.members.push((name, Expr::new(extent(element), method)));
                }
                ast::ClassElement::PropertyDefinition(it) => {
                    let Some(mut value) = it.value.as_ref().map(|it| self.expression(it)) else {
                        continue;
                    };
                    value.name_function(&name);
                    if it.r#static {
                        class.members.push((name, value))
                    } else {
                        class.fields.push((name, Some(value)))
                    }
                }
                _ => {}
            }
        }
        Form::Class(Arc::new(class))
    }
}

fn annotation(node: &ast::TSType<'_>) -> Option<Expr> {
    let ast::TSType::TSTypeReference(reference) = node else { return literals(node) };
    let ast::TSTypeName::IdentifierReference(name) = &reference.type_name else { return None };
    Some(Expr::name(extent(node), name.name.as_str()))
}

/// The texts of a union that has nothing else in it.
fn literals(node: &ast::TSType<'_>) -> Option<Expr> {
    let ast::TSType::TSUnionType(union) = node else { return None };
    let text = |member: &ast::TSType<'_>| match member {
        ast::TSType::TSLiteralType(it) if let ast::TSLiteral::StringLiteral(text) = &it.literal => {
            Some(Member::Plain(Expr::text(extent(member), text.value.as_str())))
        }
        _ => None,
    };
    Some(Expr::new(extent(node), Form::List(union.types.iter().map(text).collect::<Option<_>>()?)))
}
