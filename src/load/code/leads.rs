//! Which functions of Go and Java may lead to a request. Only their files are parsed before they are
//! needed, and only they are run by themselves.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Script;
use super::importers::Importers;
use crate::load::{catch_panic, clients, map_in_parallel};
use crate::source::Text;
use crate::syntax::{Extent, ModuleId, Program, Tokens};

/// Callers are looked for through this many files. One that is further away runs only from a handler.
const MAX_DISTANCE: usize = 2;

/// For each file that was parsed, its outermost functions that may lead to a request.
pub(super) type Leads = FxHashMap<ModuleId, Vec<Extent>>;

type Names = FxHashSet<Text>;

pub(super) fn find(
    scripts: &[Arc<Script>],
    program: &Program<'_>,
    importers: &Importers,
    relevant: &[bool],
) -> Leads {
    let (mut leads, mut names) = (Leads::default(), FxHashMap::<ModuleId, Names>::default());
    let is_start = |it: &ModuleId| {
        program.module(*it).language.is_typed() && scripts[it.index()].may_make_requests
    };
    let mut modules: Vec<_> = program.ids().filter(is_start).collect();
    for _ in 0..=MAX_DISTANCE {
        let found = map_in_parallel(&modules, |&module| {
            let offered: Vec<_> = program.imports(module).filter_map(|it| names.get(&it)).collect();
            // A panic is reported when the file is parsed again.
            catch_panic(|| of_script(&scripts[module.index()], &offered))
                .unwrap_or(Some(Default::default()))
        });
        let mut next = Vec::new();
        for (module, (functions, own)) in
            modules.into_iter().zip(found).filter_map(|(id, it)| Some((id, it?)))
        {
            leads.insert(module, functions);
            if own.len() > names.get(&module).map_or(0, Names::len) {
                next.extend(importers.direct(module).iter().filter(|it| relevant[it.index()]));
                names.insert(module, own);
            }
        }
        next.sort_unstable();
        next.dedup();
        modules = next;
    }
    leads
}

/// The functions that lead to a request, and their names. `offered` has those of the files that it uses.
fn of_script(script: &Script, offered: &[&Names]) -> Option<(Vec<Extent>, Names)> {
    let is_offered = |name: &str| offered.iter().any(|it| it.contains(name));
    let (mut mentioned, mut last) = (Names::default(), "");
    for token in Tokens::new(script.module.text()).take_while(|_| !offered.is_empty()) {
        let name = if last == ":" { token.text } else { last };
        mentioned.extend(
            ((token.text == "(" || last == ":") && is_offered(name)).then(|| Text::from(name)),
        );
        last = token.text;
    }
    if mentioned.is_empty() && !script.may_make_requests {
        return None;
    }
    let callers = &script.outline().callers;
    let is_leading = |name: &&Text| is_offered(name) || clients::may_send(name, &script.module);
    let (mut pending, mut functions, mut names) =
        (callers.keys().filter(is_leading).collect::<Vec<_>>(), Vec::new(), Names::default());
    while let Some(callee) = pending.pop() {
        for (function, name) in callers.get(callee).into_iter().flatten() {
            functions.push(*function);
            pending.extend(names.insert(name.clone()).then_some(name));
        }
    }
    functions.sort_unstable();
    functions.dedup();
    // An interface calls nothing, and stands for the classes that implement it.
    Some((functions, if names.is_empty() { mentioned } else { names }))
}
