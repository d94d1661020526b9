//! Switches and labelled loops, in the forms that the tree has.

use std::cell::RefCell;

use smol_str::format_smolstr;

use super::{Binary, Expr, ExprKind, Extent, Reach, Stmt, Target};
use crate::source::Text;

/// The variable that holds what a switch is on. No variable of the program can have this name.
pub(super) const SUBJECT: &str = "the subject of the switch";
const FALLS: &str = "whether the last clause fell through";

pub(super) struct Clause {
    /// `None` for the default.
    pub test: Option<Expr>,
    pub body: Vec<Stmt>,
    pub falls_through: bool,
}

/// Knows which block a `break` without a label leaves, if that is not a loop.
#[derive(Default)]
pub(super) struct Breaks(RefCell<Option<Text>>);

/// A label that no other block of the module has.
pub(super) fn label(at: Extent) -> Text {
    format_smolstr!("{}", at.start)
}

/// Runs the first clause whose test holds, or that has none. The clauses do not nest.
pub(super) fn first_that_holds(
    at: Extent,
    clauses: impl Iterator<Item = (Option<Expr>, Vec<Stmt>)>,
) -> Stmt {
    let clause = |(test, mut body): (Option<Expr>, Vec<Stmt>)| match test {
        Some(test) => {
            body.push(Stmt::Break(Some(label(at))));
            vec![Stmt::If(test, body, Vec::new())]
        }
        None => body,
    };
    Stmt::Labelled(label(at), clauses.flat_map(clause).collect())
}

pub(super) fn switch(at: Extent, mut clauses: Vec<Clause>) -> Stmt {
    if clauses.iter().rev().skip(1).all(|it| !it.falls_through) {
        clauses.sort_by_key(|it| it.test.is_none());
        return first_that_holds(at, clauses.into_iter().map(|it| (it.test, it.body)));
    }
    let any = Expr::chain(Binary::Or, clauses.iter().filter_map(|it| it.test.clone()).collect());
    let mut otherwise = any.map(Expr::negated);
    let flag = |holds, reach| {
        Expr::new(at, ExprKind::Bool(holds)).assigned_to(Target::Name(FALLS.into(), reach))
    };
    let mut body = vec![flag(false, Reach::Block)];
    for mut clause in clauses {
        let own = clause.test.or_else(|| otherwise.take()).unwrap_or(Expr::unknown(at));
        let test = Expr::new(at, ExprKind::binary(Binary::Or, Expr::name(at, FALLS), own));
        clause.body.push(match clause.falls_through {
            true => flag(true, Reach::Existing),
            false => Stmt::Break(Some(label(at))),
        });
        body.push(Stmt::If(test, clause.body, Vec::new()));
    }
    Stmt::Labelled(label(at), body)
}

/// `continue`, which with a label leaves the block that [`loop_body`] makes.
pub(super) fn continued(label: Option<&str>) -> Stmt {
    label.map_or(Stmt::Continue, |it| Stmt::Break(Some(format_smolstr!("continue {it}"))))
}

pub(super) fn loop_body(label: Option<&str>, body: Vec<Stmt>) -> Vec<Stmt> {
    match continued(label) {
        Stmt::Break(Some(label)) => vec![Stmt::Labelled(label, body)],
        _ => body,
    }
}

/// Some statements, in a block if they declare a variable.
pub(super) fn scoped(body: Vec<Stmt>) -> Vec<Stmt> {
    fn declares(target: &Target) -> bool {
        match target {
            Target::Elements(parts, _) => parts.iter().any(declares),
            other => matches!(other, Target::Name(_, Reach::Block)),
        }
    }
    let needs_block = body.iter().any(|it| match it {
        Stmt::Expr(Expr { kind: ExprKind::Assign(target, _), .. }) => declares(target),
        other => matches!(other, Stmt::Try(_) | Stmt::Lazy(..) | Stmt::Labelled(..)),
    });
    if needs_block { vec![Stmt::Block(body)] } else { body }
}

impl Breaks {
    /// Lowers the inside of the switch at a place or, with none, of a loop.
    pub fn within<T>(&self, switch: Option<Extent>, lower: impl FnOnce() -> T) -> T {
        let outer = self.0.replace(switch.map(label));
        let lowered = lower();
        self.0.replace(outer);
        lowered
    }

    pub fn leave(&self, label: Option<&str>) -> Stmt {
        Stmt::Break(label.map(Text::from).or_else(|| self.0.borrow().clone()))
    }
}
