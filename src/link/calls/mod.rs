//! Makes the requests in traces into the same entities and steps that an access-pattern file gives.

mod binding;
mod declared;
mod entities;
mod environment;
mod fit;
mod functions;
mod gaps;
mod patterns;
mod placing;
mod shape;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::binding::{Binder, Home};
use self::environment::Environments;
pub use self::placing::Placements;
use crate::load::code::{Analysis, Script};
use crate::model::{
    Api, Certainty, Definition, Design, Function, Gap, Occurrence, pattern_name, tag,
};
use crate::source::{Stack, Text};

use super::Linker;

#[derive(Default)]
pub struct Linked {
    pub gaps: Vec<Gap>,
    /// For each file, its calls whose table is not known, on a stand-in table.
    pub unbound: Vec<Design>,
}

/// A request with its table, if that can be told.
#[derive(Clone)]
struct Placed {
    occurrence: Occurrence,
    home: Option<Home>,
    /// What the code calls the table, if that is not known.
    unknown_table: binding::Name,
}

impl Placed {
    fn api(&self) -> Api {
        Api::named(&self.occurrence.event().operation).unwrap_or(Api::Unknown)
    }

    /// The name of its pattern: after its function or, outside any, its operation.
    fn name(&self) -> Text {
        let (event, api) = (self.occurrence.event(), self.api());
        pattern_name(
            &event.span,
            if event.function.is_empty() { api.name() } else { &event.function },
        )
    }

    /// Whether it can be a step, of its own table or of a stand-in.
    fn is_understood(&self) -> bool {
        self.occurrence.request.operation().is_some() && !self.occurrence.has_tag(tag::SUSPECTED)
    }

    /// The table of a request that is known well enough to be one of its steps.
    fn settled_home(&self) -> Option<Home> {
        let request = &self.occurrence.request;
        self.home.filter(|_| {
            self.is_understood() && (request.index.is_none() || request.index_name().is_some())
        })
    }
}

/// Adds the calls on each table to its design.
pub fn link_calls<'a>(
    analysis: &Analysis,
    scripts: &[Arc<Script>],
    linker: &Linker<'a>,
    functions: &[(&'a Stack, &'a Function)],
    definitions: &[&Definition],
    designs: &mut [Design],
    placements: &mut Placements,
) -> Linked {
    let environments = Environments::new(linker, functions);
    let binder = Binder::new(definitions, &environments, &analysis.without_code);
    for run in &analysis.runs {
        functions::add_stream_readers(run, linker, functions, designs);
    }
    let mut placed = placements.of(analysis, &binder, linker, functions);
    drop_vaguer_copies(&mut placed);
    let mut gaps = analysis.gaps.clone();
    gaps.extend(
        placed
            .iter()
            .filter(|it| it.settled_home().is_none())
            .map(|it| gaps::of_request(it, definitions)),
    );
    let unbound = patterns::add(&placed, designs, &mut gaps);
    gaps::mark_possible_reads(&analysis.gaps, &placed, scripts, &binder, designs);
    gaps::sort(&mut gaps);
    Linked { gaps, unbound }
}

/// A function may also be run by itself, without its caller's arguments or settings. The request that
/// it then makes is dropped if another run knows the same one better.
fn drop_vaguer_copies(placed: &mut Vec<Placed>) {
    let rank =
        |it: &Placed| (it.is_understood(), it.home.map(|home| home.certainty == Certainty::Firm));
    let mut best = FxHashMap::default();
    for it in placed.iter() {
        let (event, trace) = (it.occurrence.event(), Arc::as_ptr(&it.occurrence.trace));
        for place in [&event.span, &event.made_at].into_iter().chain(&event.callers) {
            let known = best.entry((event.made_at.order(), place.order())).or_insert((
                rank(it),
                trace,
                event.root,
            ));
            if rank(it) > known.0 {
                *known = (rank(it), trace, event.root);
            }
        }
    }
    let is_kept = |it: &Placed| {
        let event = it.occurrence.event();
        let outermost = event.callers.last().unwrap_or(&event.span);
        best.get(&(event.made_at.order(), outermost.order())).is_none_or(|(known, trace, root)| {
            it.occurrence.is_from_handler
                || rank(it) >= *known
                || (*trace == Arc::as_ptr(&it.occurrence.trace) && *root == event.root)
        })
    };
    let mut kept = placed.iter().map(is_kept).collect::<Vec<_>>().into_iter();
    placed.retain(|_| kept.next().unwrap_or(true));
}
