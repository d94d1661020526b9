//! Runs a project's code, and gives the traces of its requests and the places that were not followed.

mod cache;
mod coverage;
mod handlers;
mod importers;
mod leads;
mod runs;
mod script;
mod states;
mod velocity;

use std::sync::Arc;

pub use self::cache::{Cache, Remembered};
pub(super) use self::coverage::Coverage;
pub use self::handlers::deployed_files;
pub(super) use self::importers::{Importers, waves};
pub use self::script::{Format, Script, is_application_code};
pub use self::states::has_tasks;
use crate::interpret::Trace;
use crate::model::{Code, Function, Gap};
use crate::source::{Files, Problem, SourceFile, Stack};
use crate::syntax::{Program, Resolutions};

/// A project's code, and the functions that its stacks deploy.
pub struct Application<'a> {
    pub scripts: Vec<Arc<Script>>,
    /// The files that say how modules are found.
    pub manifests: Vec<Arc<SourceFile>>,
    pub functions: &'a [(&'a Stack, &'a Function)],
    /// No more is run once these are out of date.
    pub files: &'a dyn Files,
}

#[derive(Default)]
pub struct Analysis {
    pub runs: Vec<Run>,
    pub gaps: Vec<Gap>,
    pub problems: Vec<Problem>,
    /// The functions, by position, whose code was not found.
    pub without_code: Vec<usize>,
}

/// What one entry point did.
pub struct Run {
    pub trace: Arc<Trace>,
    /// The functions, by position, that start there or else that may come there.
    pub functions: Vec<usize>,
    pub is_from_handler: bool,
}

impl Application<'_> {
    pub fn analyse(mut self, resolutions: &mut Resolutions, cache: &mut Cache) -> Analysis {
        // In the order in which stacks were read from them, so that their imports are known.
        self.scripts.sort_by_key(|it| !it.is_read);
        let files = self.scripts.len();
        self.scripts.extend(self.functions.iter().filter_map(
            |(_, function)| match &function.code {
                Code::Inline { module, .. } => Some(cache.script_of(module)),
                _ => None,
            },
        ));
        let mut analysis = Analysis::default();
        if self.scripts.iter().any(|it| it.may_make_requests) {
            let start = std::time::Instant::now();
            let modules: Vec<_> = self.scripts.iter().map(|it| Arc::clone(&it.module)).collect();
            let program = Program::new(&modules, &self.manifests, resolutions);
            let handlers = handlers::find(&program, self.functions, files);
            log::info!("resolving {} modules took {:.1?}", modules.len(), start.elapsed());
            analysis = runs::analyse(&program, &self.scripts, &handlers, self.files, cache);
        }
        analysis.gaps.extend(
            self.scripts
                .iter()
                .filter_map(|it| Some(Gap::in_code(&it.module.span, it.obstacle()?))),
        );
        cache.keep_scripts(&self.scripts[files..]);
        analysis
    }
}
