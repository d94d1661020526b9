//! Fixes to what a stack deploys around a table's keys: its TTL, its stream, and its functions' roles.

use std::sync::Arc;

use crate::engine::{StreamEvent, StreamView};
use crate::model::{Design, Effect, Fact, Statement, StepId};
use crate::source::{Partial, Piece, Reference, TableAttribute, Text};

#[derive(Clone, Debug)]
pub enum Redeploy {
    /// Makes an attribute the table's TTL.
    TimeToLive(Text),
    /// Gives the stream both images.
    BothImages,
    /// Keeps REMOVE records from the stream's readers.
    SkipRemovals,
    /// Allows the functions that make a request an action on its table or index, and denies them nothing.
    Allow { request: StepId, action: &'static str },
}

impl Redeploy {
    pub(super) fn apply_to(&self, design: &mut Design) {
        let table = Arc::clone(&design.table);
        let known = |text: &str| Fact::known(Text::from(text), &table.span);
        match self {
            Self::TimeToLive(name) => Arc::make_mut(&mut design.table).time_to_live = known(name),
            Self::BothImages => {
                Arc::make_mut(&mut design.table).stream_view = known(StreamView::BOTH_IMAGES)
            }
            Self::SkipRemovals => design
                .stream_readers
                .iter_mut()
                .for_each(|it| it.events.retain(|it| *it != StreamEvent::Remove)),
            Self::Allow { request, action } => design.edit_steps(
                |step| step.is(request),
                |step| {
                    let (stack, id) = (table.stack.clone(), table.id.clone());
                    let mut arn = Partial::hole(Reference::Table {
                        stack,
                        id,
                        attribute: TableAttribute::Arn,
                    });
                    arn.extend(
                        step.index_name().map(|it| Piece::Literal(format!("/index/{it}").into())),
                    );
                    let statement = Statement {
                        span: step.span.clone(),
                        effect: Effect::Allow,
                        actions: vec![format!("dynamodb:{action}").into()],
                        resources: vec![arn],
                        resources_span: None,
                        has_condition: false,
                    };
                    let occurrences = step
                        .call
                        .iter_mut()
                        .flat_map(|it| Arc::make_mut(&mut Arc::make_mut(it).occurrences));
                    for executor in occurrences.flat_map(|it| Arc::make_mut(&mut it.executors)) {
                        executor.role.statements.retain(|it| it.effect == Effect::Allow);
                        executor.role.statements.push(statement.clone());
                    }
                },
            ),
        }
    }
}
