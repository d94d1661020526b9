use std::sync::Arc;

use oxc_ast::ast::{self, Declaration, ModuleDeclaration};

use super::{Lowering, extent, types};
use crate::source::Text;
use crate::syntax::{
    CONSTRUCTOR, Class, Expr, ExprKind, Extent, Field, Function, FunctionKind, Member, Parameter,
    Reach, Stmt, Target,
};

fn declare(name: &str, at: Extent, kind: ExprKind) -> Stmt {
    Expr::new(at, kind).assigned_to(Target::Name(name.into(), Reach::Block))
}

impl Lowering {
    pub fn declaration(&self, node: &Declaration<'_>, out: &mut Vec<Stmt>) {
        let at = extent(node);
        match node {
            Declaration::VariableDeclaration(it) => self.variables(it, out),
            Declaration::FunctionDeclaration(it) if it.body.is_some() => {
                out.extend(
                    it.name().map(|name| {
                        declare(&name, at, ExprKind::Function(self.function(it).into()))
                    }),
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
                        .map_or(Expr::number(at, position as f64), |it| self.expression(it));
                    Member::Keyed(Expr::text(at, member.id.static_name().as_str()), value)
                };
                out.push(declare(
                    &it.id.name,
                    at,
                    ExprKind::Enum(it.body.members.iter().enumerate().map(member).collect()),
                ));
            }
            Declaration::TSNamespaceDeclaration(it) => {
                if let ast::TSNamespaceDeclarationBody::TSModuleBlock(block) = &it.body {
                    out.push(declare(&it.id.name, at, self.namespace(&block.body, at)));
                }
            }
            Declaration::TSInterfaceDeclaration(it) => {
                out.push(declare(&it.id.name, at, types::declared_interface(it)))
            }
            Declaration::TSTypeAliasDeclaration(it) => {
                out.extend(types::alias(it).map(|kind| declare(&it.id.name, at, kind)))
            }
            Declaration::TSImportEqualsDeclaration(it) => {
                if let ast::TSModuleReference::ExternalModuleReference(module) =
                    &it.module_reference
                {
                    out.push(declare(
                        &it.id.name,
                        at,
                        ExprKind::Module(module.expression.value.as_str().into()),
                    ));
                }
            }
            _ => {}
        }
    }

    /// A function that is run at once, and returns what it declares.
    fn namespace(&self, nodes: &[ast::Statement<'_>], at: Extent) -> ExprKind {
        let mut body = self.statements(nodes);
        let declared = |statement: &Stmt| {
            let Stmt::Expr(Expr { kind: ExprKind::Assign(target, _), .. }) = statement else {
                return None;
            };
            let name = target.name()?;
            Some(Member::Keyed(Expr::text(at, name.clone()), Expr::name(at, name.clone())))
        };
        let members = ExprKind::Object(body.iter().filter_map(declared).collect());
        body.push(Stmt::Return(Expr::new(at, members)));
        let function = ExprKind::Function(Arc::new(Function { at, body, ..Function::default() }));
        Expr::new(at, function).called_with(Vec::new()).kind
    }

    pub fn variables(&self, node: &ast::VariableDeclaration<'_>, out: &mut Vec<Stmt>) {
        let reach = if node.kind.is_var() { Reach::Function } else { Reach::Block };
        for variable in node.declarations.iter().filter(|_| !node.declare) {
            let value = self.or_undefined(variable.init.as_ref(), extent(variable));
            let declared = types::annotated(variable.type_annotation.as_deref());
            out.push(value.typed(declared).assigned_to(self.binding(&variable.id, reach)));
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
                    declare(
                        &it.exported.name(),
                        at,
                        ExprKind::Name(it.local.name().as_str().into()),
                    )
                }));
            }
            ModuleDeclaration::ExportDeclaration(it) => self.declaration(&it.declaration, out),
            ModuleDeclaration::ExportDefaultDeclaration(it) => {
                let (own_name, kind) = match &it.declaration {
                    ast::ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                        (it.id.as_ref(), ExprKind::Function(self.function(it).into()))
                    }
                    ast::ExportDefaultDeclarationKind::ClassDeclaration(it) => {
                        (it.id.as_ref(), self.class(it))
                    }
                    other => (
                        None,
                        other.as_expression().map_or(ExprKind::Null, |it| self.expression(it).kind),
                    ),
                };
                out.push(declare("default", at, kind));
                out.extend(
                    own_name.map(|it| declare(&it.name, at, ExprKind::Name("default".into()))),
                );
            }
            ModuleDeclaration::TSExportAssignment(it) => {
                let exports = Target::member(Expr::name(at, "module").member("exports"));
                out.push(self.expression(&it.expression).assigned_to(exports))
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
                Target::Entries(
                    parts.collect(),
                    it.rest.as_ref().map(|it| Box::new(inner(&it.argument))),
                )
            }
            ast::BindingPattern::ArrayPattern(it) => {
                let parts = it.elements.iter().map(|it| it.as_ref().map_or(Target::Nothing, inner));
                Target::Elements(
                    parts.collect(),
                    it.rest.as_ref().map(|it| Box::new(inner(&it.argument))),
                )
            }
        };
        self.nesting.within(lower).unwrap_or(Target::Nothing)
    }

    fn signature(&self, node: &ast::FormalParameters<'_>, at: Extent) -> Function {
        let parameter = |it: &ast::FormalParameter<'_>| Parameter {
            target: self.binding(&it.pattern, Reach::Function),
            default: it.initializer.as_ref().map(|it| self.expression(it)),
            declared: types::annotated(it.type_annotation.as_deref()),
        };
        let rest = node.rest.as_ref().map(|it| self.binding(&it.rest.argument, Reach::Function));
        Function {
            at,
            parameters: node.items.iter().map(parameter).collect(),
            rest,
            ..Function::default()
        }
    }

    pub fn arrow(&self, node: &ast::ArrowFunctionExpression<'_>) -> ExprKind {
        let body = match &node.body {
            ast::ArrowFunctionBody::FunctionBody(body) => self.statements(&body.statements),
            other => other
                .as_expression()
                .map(|it| Stmt::Return(self.expression(it)))
                .into_iter()
                .collect(),
        };
        ExprKind::Function(Arc::new(Function {
            body,
            ..self.signature(&node.params, extent(node))
        }))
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
            Expr::name(at, name).assigned_to(Target::member(Expr::name(at, "this").member(name)))
        };
        let body = fields
            .map(|name| store(&name))
            .chain(node.body.iter().flat_map(|it| self.statements(&it.statements)))
            .collect();
        let name = node.name().map(|it| it.as_str().into()).unwrap_or_default();
        Function {
            name,
            receiver: Some("this".into()),
            is_generator: node.generator,
            body,
            ..self.signature(&node.params, at)
        }
    }

    pub fn method(&self, node: &ast::Function<'_>, name: &str, kind: FunctionKind) -> ExprKind {
        ExprKind::Function(Arc::new(Function { name: name.into(), kind, ..self.function(node) }))
    }

    pub fn class(&self, node: &ast::Class<'_>) -> ExprKind {
        let bases: Vec<_> =
            node.heritage.iter().map(|it| self.expression(&it.expression)).collect();
        let interfaces =
            node.implements.iter().filter_map(|it| types::qualified(&it.expression, extent(it), 2));
        let mut class = Class {
            name: node.id.as_ref().map(|it| it.name.as_str().into()).unwrap_or_default(),
            implements: interfaces
                .chain(bases.iter().cloned())
                .filter_map(|it| it.last_name().cloned())
                .collect(),
            is_abstract: node.r#abstract,
            bases,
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
                    let kind = match it.kind {
                        ast::MethodDefinitionKind::Get => FunctionKind::Getter,
                        _ if it.r#static => FunctionKind::OfClass,
                        _ => FunctionKind::Plain,
                    };
                    let method = self.method(&it.value, &name, kind);
                    class.members.push((name, Expr::new(extent(element), method)));
                }
                ast::ClassElement::PropertyDefinition(it) => {
                    let mut value = it.value.as_ref().map(|it| self.expression(it));
                    value.iter_mut().for_each(|it| it.name_function(&name));
                    if it.r#static {
                        class.members.push((
                            name,
                            value.unwrap_or(Expr::new(extent(element), ExprKind::Undefined)),
                        ))
                    } else {
                        let declared = types::annotated(it.type_annotation.as_deref());
                        class.fields.push(Field { name, declared, value, ..Field::default() })
                    }
                }
                _ => {}
            }
        }
        ExprKind::Class(Arc::new(class))
    }
}
