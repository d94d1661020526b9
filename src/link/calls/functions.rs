//! What the stacks say of the functions that start a run: their roles, and the streams that they read.

use std::sync::Arc;

use crate::engine::{Image, StreamEvent};
use crate::link::Linker;
use crate::load::code::Run;
use crate::model::{Design, Executor, Function, Role, Statement, StreamReader};
use crate::source::{Reference, Stack};

type Functions<'a> = [(&'a Stack, &'a Function)];

/// The functions that surely run each event of a trace. There are none if it is not a handler's.
pub(super) fn executors<'a>(
    run: &Run,
    linker: &Linker<'a>,
    functions: &Functions<'a>,
) -> Arc<[Executor]> {
    let executor = |at: &usize| {
        let (stack, function) = functions[*at];
        let linked = |it: &Statement| Statement {
            resources: it.resources.iter().flat_map(|it| linker.resolve(it, stack)).collect(),
            ..it.clone()
        };
        let references = function.settings.iter().filter(|it| it.value.holes().next().is_some());
        Executor {
            id: function.id.clone(),
            role: Role {
                statements: function.role.statements.iter().map(linked).collect(),
                is_complete: function.role.is_complete,
            },
            references: references.map(|it| it.name.clone()).collect(),
        }
    };
    run.functions.iter().filter(|_| run.is_from_handler).map(executor).collect()
}

/// Adds what a handler needs of its records to the tables whose streams invoke it.
pub(super) fn add_stream_readers<'a>(
    run: &Run,
    linker: &Linker<'a>,
    functions: &Functions<'a>,
    designs: &mut [Design],
) {
    let started =
        run.functions.iter().filter(|_| run.is_from_handler && !run.trace.needs.is_empty());
    for (stack, function) in started.map(|at| functions[*at]) {
        for source in &function.streams {
            let streams = linker.resolve(&source.stream, stack);
            let [only] = &streams[..] else { continue };
            let Some(Reference::Table { stack, id, .. }) = only.as_hole() else { continue };
            let readers = run.trace.needs.iter().filter_map(|need| {
                let is_case = |it: &StreamEvent| need.cases.contains(&it.name());
                Some(StreamReader {
                    function: function.id.clone(),
                    source: source.clone(),
                    image: Image::named(&need.member)?,
                    events: StreamEvent::ALL.into_iter().filter(is_case).collect(),
                    span: need.span.clone(),
                })
            });
            if let Some(design) =
                designs.iter_mut().find(|it| it.table.id == *id && it.table.stack == *stack)
            {
                design.stream_readers.extend(readers);
            }
        }
    }
}
