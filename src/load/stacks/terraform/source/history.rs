//! The blocks that say how resources move between one apply and the next.

use super::instance::{Instance, Repetition};
use super::syntax::{Accessor, Block, Body, Expr, Form};
use crate::load::Context;
use crate::source::{Entry, Kind, Node, Text};

/// Records a module's `moved`, `removed` and `import` blocks.
pub(super) fn record(instance: &Instance<'_>, context: &Context<'_>) {
    let blocks = |kind| {
        instance.contents.module.blocks(kind, |file| file.has_history).map(|(_, block)| block)
    };
    let full = |block: &Block, name| {
        Some(Text::from(
            instance.address(&address(block.body.attribute(name)?)?, &Repetition::default()),
        ))
    };
    let is_released = |block: &&Block| {
        let destroy = block.body.blocks_of("lifecycle").find_map(|it| it.body.attribute("destroy"));
        // OpenTofu forgets unless it is told to destroy, and Terraform must be told either way.
        destroy.is_none_or(|it| matches!(it.form, Form::Literal(Kind::Bool(false))))
    };
    // Parsed before the context is borrowed, since parsing may hand work to other threads.
    let moves: Vec<_> =
        blocks("moved").filter_map(|block| full(block, "from").zip(full(block, "to"))).collect();
    let released: Vec<_> =
        blocks("removed").filter(is_released).filter_map(|block| full(block, "from")).collect();
    let imported: Vec<_> = blocks("import").filter_map(|block| full(block, "to")).collect();
    context.record(|history| {
        history.moves.extend(moves);
        history.released.extend(released);
        history.imported.extend(imported);
    });
}

/// A resource's `lifecycle` block, whose values are always written out.
pub(super) fn lifecycle(body: &Body) -> Option<Entry> {
    let block = body.blocks_of("lifecycle").next()?;
    let name = |it: &Expr| {
        address(it).or(it.as_word().map(Text::to_string)).map(|name| Node::text(name, &it.span))
    };
    let value = |expression: &Expr| match &expression.form {
        Form::Literal(kind @ Kind::Bool(_)) => Node::new(kind.clone(), &expression.span),
        Form::List(items) => Node::list(items.iter().filter_map(name), &expression.span),
        _ => Node::list(name(expression), &expression.span),
    };
    let entries =
        block.body.attributes.iter().map(|(key, it)| Entry { key: key.clone(), value: value(it) });
    Some(Entry { key: block.kind.clone(), value: Node::map(entries, &block.extent) })
}

/// A reference as the address that it spells.
fn address(expression: &Expr) -> Option<String> {
    let (start, accessors) = match &expression.form {
        Form::Traversal(start, accessors) => (start.as_ref(), accessors.as_slice()),
        _ => (expression, &[][..]),
    };
    let Form::Variable(root) = &start.form else { return None };
    let spell = |accessor: &Accessor| match accessor {
        Accessor::Attribute(name) => format!(".{name}"),
        Accessor::Index(Expr { form: Form::Literal(Kind::Number(position)), .. }) => {
            format!("[{position}]")
        }
        Accessor::Index(Expr { form: Form::Literal(Kind::Text(key)), .. }) => {
            format!("[{}]", serde_json::Value::from(key.as_str()))
        }
        _ => "[?]".to_owned(),
    };
    Some(std::iter::once(root.to_string()).chain(accessors.iter().map(spell)).collect())
}
