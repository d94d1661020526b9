//! Access patterns from application code.
//!
//! A front end lowers each language to one `syntax`. The `machine` runs that with the settings that
//! the `wiring` gives it, and `clients` note each request. Those are then bound to tables, and become
//! the same entities and steps that an access-pattern file gives.

mod analysis;
mod binding;
mod clients;
mod coverage;
mod describe;
mod entities;
mod found;
mod languages;
mod machine;
mod program;
mod script;
mod syntax;
mod usage;
mod wiring;

use std::path::PathBuf;
use std::sync::Arc;

pub use self::analysis::Analyses;
use self::analysis::Entry;
use self::binding::Binder;
pub use self::coverage::Gap;
pub use self::languages::Language;
pub use self::languages::states::has_tasks;
use self::program::Program;
pub use self::script::{Script, is_application_code};
pub use self::wiring::Environment;
use crate::model::{Code, Definition, Design, Function};
use crate::source::{Span, Stack, Text};

/// A project's code, and what its stacks say about running it.
#[derive(Default)]
pub struct Application<'a> {
    pub scripts: Vec<Arc<Script>>,
    /// The name and directory of each JavaScript package.
    pub packages: Vec<(Text, PathBuf)>,
    pub functions: Vec<(&'a Stack, &'a Function, Environment)>,
    /// Requests that are made without code.
    pub unread: Vec<&'a Span>,
}

impl Application<'_> {
    /// Adds the calls on each table to its design, and gives what could not be added.
    pub fn describe(
        mut self,
        definitions: &[&Definition],
        designs: &mut [Design],
        analyses: &mut Analyses,
    ) -> Vec<Gap> {
        let files = self.scripts.len();
        self.scripts.extend(self.functions.iter().filter_map(
            |(_, function, _)| match &function.code {
                Code::Inline { script, .. } => Arc::clone(script).downcast().ok(),
                _ => None,
            },
        ));
        let unread =
            self.unread.iter().map(|span| Gap::in_code(span, "requests of this kind are not read"));
        let mut gaps: Vec<_> = unread.collect();
        let (mut runs, mut entries) = (Vec::new(), Vec::new());
        if self.scripts.iter().any(|it| it.may_make_requests) {
            self.packages.sort();
            let program = Program::new(&self.scripts, files, &self.packages);
            let mut inline = files..;
            for (stack, function, environment) in &self.functions {
                let (script, function, directory) = match &function.code {
                    Code::Handler { directory, handler } => {
                        let (script, function) = program
                            .handler(directory.as_deref(), stack.directory(), handler)
                            .unzip();
                        (script, function, directory.as_deref())
                    }
                    Code::File { path, function } => (program.file(path), function.clone(), None),
                    Code::Inline { function, .. } => (inline.next(), function.clone(), None),
                };
                let (stack, environment) = (stack.path(), environment.clone());
                entries.push(Entry { stack, script, function, directory, environment });
            }
            runs = analyses.update(&program, &entries);
            // A script that makes its requests through another hides them too if it is broken.
            let callers = self.scripts.iter().enumerate();
            let callers =
                callers.filter(|(at, it)| program.leads_to_requests(*at) && !it.may_make_requests);
            gaps.extend(callers.filter_map(|(_, it)| Some(Gap::in_code(&it.span, it.flaw()?))));
        }
        gaps.extend(
            self.scripts.iter().filter_map(|it| Some(Gap::in_code(&it.span, it.obstacle()?))),
        );
        gaps.extend(
            runs.iter()
                .flat_map(|it| &it.cut_short)
                .map(|span| Gap::in_code(span, "it was too long to follow to its end")),
        );

        let runs: Vec<_> = runs.iter().flat_map(|it| &it.runs).map(Vec::as_slice).collect();
        let placed = Binder::new(definitions, &entries).place(&runs);
        gaps.extend(coverage::unresolved(&placed, definitions));
        describe::add_calls(&placed, definitions, designs);
        coverage::mark_possible_reads(&gaps, &placed, &self.scripts, definitions, designs);
        gaps.sort_by(|a, b| a.identity().cmp(&b.identity()));
        gaps.dedup_by(|a, b| a.identity() == b.identity());
        gaps
    }
}
