//! The blocks that say how resources move between one apply and the next.

use super::instance::{Instance, Repetition, instance_key};
use super::syntax::{Accessor, Block, Body, Expr, Form};
use super::value::Value;
use crate::load::Context;
use crate::source::{Kind, Text};

/// Records a module's `moved`, `removed` and `import` blocks, and the resources that it guards.
pub(super) fn record(instance: &Instance<'_>, context: &Context<'_>) {
    let module = instance.contents.module;
    let blocks = |kind| module.blocks(kind, |file| file.has_history).map(|(_, block)| block);
    let whole = |local: &str| Text::from(instance.address(local, &Repetition::default()));
    let full = |block: &Block, name| Some(whole(&address(block.body.attribute(name)?)?));
    let lifecycle_flag = |block: &Block, name| {
        let flag = block.body.blocks_of("lifecycle").find_map(|it| it.body.attribute(name))?;
        Some(matches!(flag.form, Form::Literal(Kind::Bool(true))))
    };
    // Unless it is told, Terraform destroys what is removed, and OpenTofu forgets it.
    let destroys = |block: &Block| {
        let is_tofu = block.extent.path().to_string_lossy().contains(".tofu");
        lifecycle_flag(block, "destroy").unwrap_or(!is_tofu)
    };
    // Parsed before the context is borrowed, since parsing may hand work to other threads.
    let moves: Vec<_> =
        blocks("moved").filter_map(|block| full(block, "from").zip(full(block, "to"))).collect();
    let released = blocks("removed").filter(|it| !destroys(it));
    let released: Vec<_> = released.filter_map(|block| full(block, "from")).collect();
    let imported: Vec<_> = blocks("import").filter_map(|block| full(block, "to")).collect();
    let guarded = instance.contents.resources().values();
    let guarded: Vec<_> = guarded
        .filter(|it| lifecycle_flag(it, "prevent_destroy") == Some(true))
        .map(|it| whole(&format!("{}.{}", it.label(0), it.label(1))))
        .collect();
    context.record(|history| {
        // Each environment meets the same blocks.
        let new_moves: Vec<_> =
            moves.into_iter().filter(|it| !history.moves.contains(it)).collect();
        history.moves.extend(new_moves);
        history.released.extend(released);
        history.imported.extend(imported);
        history.guarded.extend(guarded);
    });
}

/// A resource's `lifecycle` block, whose values are always written out.
pub(super) fn lifecycle(body: &Body) -> Option<(Value, Value)> {
    let block = body.blocks_of("lifecycle").next()?;
    let name = |it: &Expr| {
        address(it).or(it.as_word().map(Text::to_string)).map(|name| Value::string(name, &it.span))
    };
    let value = |expression: &Expr| match &expression.form {
        Form::Literal(Kind::Bool(flag)) => Value::boolean(*flag, &expression.span),
        Form::List(items) => {
            Value::tuple(items.iter().filter_map(name).collect(), &expression.span)
        }
        _ => Value::tuple(name(expression).into_iter().collect(), &expression.span),
    };
    let entries = block.body.attributes.iter();
    let entries = entries.map(|(key, it)| (Value::string(key.value.clone(), &key.span), value(it)));
    Some((Value::string("lifecycle", &block.kind.span), Value::object(entries, &block.extent)))
}

/// A reference as the address that it spells.
pub(super) fn address(expression: &Expr) -> Option<String> {
    let (start, accessors) = match &expression.form {
        Form::Traversal(start, accessors) => (start.as_ref(), accessors.as_slice()),
        _ => (expression, &[][..]),
    };
    let Form::Variable(root) = &start.form else { return None };
    let spell = |accessor: &Accessor| match accessor {
        Accessor::Attribute(name) => format!(".{name}"),
        Accessor::Index(Expr { form: Form::Literal(key), span }) => {
            instance_key(&Value::of_literal(key, span))
        }
        _ => "[?]".to_owned(),
    };
    Some(std::iter::once(root.to_string()).chain(accessors.iter().map(spell)).collect())
}
