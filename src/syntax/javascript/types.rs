//! TypeScript's declared types, as far as they say what an unknown value is.

use std::sync::Arc;

use oxc_ast::ast::{self, TSType};

use super::extent;
use crate::source::Text;
use crate::syntax::{Class, Expr, ExprKind, Extent, Field, Member, Type};

/// Generic types that leave their first argument's members as they are.
const TRANSPARENT: [&str; 5] = ["Readonly", "Required", "Partial", "Pick", "Omit"];
/// The most parts of a qualified name, and the most wrappers around a type.
const MAX_DEPTH: usize = 8;

pub(super) fn annotated(node: Option<&ast::TSTypeAnnotation<'_>>) -> Option<Type> {
    declared(&node?.type_annotation)
}

pub(super) fn declared(node: &TSType<'_>) -> Option<Type> {
    declared_within(node, MAX_DEPTH)
}

fn declared_within(node: &TSType<'_>, depth: usize) -> Option<Type> {
    let depth = depth.checked_sub(1)?;
    match node {
        TSType::TSStringKeyword(_) => Some(Type::Text),
        TSType::TSNumberKeyword(_) => Some(Type::Number),
        TSType::TSBooleanKeyword(_) => Some(Type::Bool),
        TSType::TSTypeLiteral(it) => Some(Type::Named(Arc::new(Expr::new(
            extent(node),
            interface(Text::default(), &it.members, depth),
        )))),
        TSType::TSTypeReference(it) => {
            let name = qualified(&it.type_name, extent(node), depth)?;
            match name.last_name().filter(|name| TRANSPARENT.contains(&name.as_str())) {
                Some(_) => declared_within(it.type_arguments.as_ref()?.params.first()?, depth),
                None => Some(Type::Named(Arc::new(name))),
            }
        }
        TSType::TSUnionType(union) => {
            let is_nothing = |it: &&TSType<'_>| {
                matches!(it, TSType::TSUndefinedKeyword(_) | TSType::TSNullKeyword(_))
            };
            match union.types.iter().filter(|it| !is_nothing(it)).collect::<Vec<_>>()[..] {
                [only] => declared_within(only, depth),
                ref all => all.iter().map(|it| literal(it)).collect::<Option<_>>().map(Type::OneOf),
            }
        }
        _ => None,
    }
}

fn literal(node: &TSType<'_>) -> Option<Text> {
    match node {
        TSType::TSLiteralType(it) if let ast::TSLiteral::StringLiteral(text) = &it.literal => {
            Some(text.value.as_str().into())
        }
        _ => None,
    }
}

pub(super) fn qualified(name: &ast::TSTypeName<'_>, at: Extent, depth: usize) -> Option<Expr> {
    match name {
        ast::TSTypeName::IdentifierReference(it) => Some(Expr::name(at, it.name.as_str())),
        ast::TSTypeName::QualifiedName(it) => {
            Some(qualified(&it.left, at, depth.checked_sub(1)?)?.member(&it.right.name))
        }
        _ => None,
    }
}

/// What the name of a type alias stands for.
pub(super) fn alias(node: &ast::TSTypeAliasDeclaration<'_>) -> Option<ExprKind> {
    match (&node.type_annotation, declared(&node.type_annotation)?) {
        (TSType::TSTypeLiteral(it), _) => {
            Some(interface(node.id.name.as_str().into(), &it.members, MAX_DEPTH))
        }
        (_, Type::OneOf(texts)) => {
            let text = |it| Member::Plain(Expr::text(extent(node), it));
            Some(ExprKind::List(texts.into_iter().map(text).collect()))
        }
        _ => None,
    }
}

pub(super) fn declared_interface(node: &ast::TSInterfaceDeclaration<'_>) -> ExprKind {
    interface(node.id.name.as_str().into(), &node.body.body, MAX_DEPTH)
}

fn interface(name: Text, members: &[ast::TSSignature<'_>], depth: usize) -> ExprKind {
    let field = |member: &ast::TSSignature<'_>| {
        let ast::TSSignature::TSPropertySignature(it) = member else { return None };
        let declared = declared_within(&it.type_annotation.as_ref()?.type_annotation, depth);
        Some(Field { name: it.key.static_name()?.into(), declared, ..Field::default() })
    };
    let fields = members.iter().filter_map(field).collect();
    ExprKind::Class(Arc::new(Class { name, fields, is_abstract: true, ..Class::default() }))
}
