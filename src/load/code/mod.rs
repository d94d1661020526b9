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

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::analysis::Analyses;
use self::analysis::Entry;
use self::binding::Binder;
pub use self::coverage::Gap;
pub use self::languages::Language;
pub use self::languages::states::has_tasks;
use self::program::Program;
pub use self::script::{Script, is_application_code};
use self::wiring::Linker;
pub use self::wiring::{Child, Code, DATA_SOURCE, Host, Settings, Wiring};
use crate::model::{Definition, Design};
use crate::source::{Text, directory_of};

/// A project's code, and what its stacks say about running it.
#[derive(Default)]
pub struct Application<'a> {
    pub scripts: Vec<Arc<Script>>,
    /// The name and directory of each JavaScript package.
    pub packages: Vec<(Text, PathBuf)>,
    pub wirings: Vec<(&'a Path, &'a Wiring)>,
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
        let hosts = || {
            self.wirings
                .iter()
                .flat_map(|(stack, wiring)| wiring.hosts.iter().map(move |host| (*stack, host)))
        };
        self.scripts.extend(hosts().filter_map(|(_, host)| {
            if let Code::Inline(script, _) = &host.code { Some(Arc::clone(script)) } else { None }
        }));
        let unread = self
            .wirings
            .iter()
            .flat_map(|(_, wiring)| &wiring.unread)
            .map(|span| Gap::in_code(span, "requests of this kind are not read"));
        let mut gaps: Vec<_> = unread.collect();
        let (mut runs, mut entries) = (Vec::new(), Vec::new());
        if self.scripts.iter().any(|it| it.may_make_requests) {
            self.packages.sort();
            let (program, linker) = (
                Program::new(&self.scripts, files, &self.packages),
                Linker::new(&self.wirings, definitions),
            );
            let mut inline = files..;
            for (stack, host) in hosts() {
                let (script, function, directory) = match &host.code {
                    Code::Handler { directory, handler } => {
                        let home =
                            if stack.extension().is_some() { directory_of(stack) } else { stack };
                        let (script, function) =
                            program.handler(directory.as_deref(), home, handler).unzip();
                        (script, function, directory.as_deref())
                    }
                    Code::File(path, function) => (program.file(path), function.clone(), None),
                    Code::Inline(_, function) => (inline.next(), function.clone(), None),
                };
                entries.push(Entry {
                    stack,
                    script,
                    function,
                    directory,
                    environment: linker.environment(&host.settings, stack),
                });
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
