//! The settings that a run of the code may have.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::interpret::ANY_ENDING;
use crate::link::Linker;
use crate::link::settings::Settings;
use crate::load::code::Run;
use crate::model::Function;
use crate::source::{Partial, Reference, Stack, Text};

/// The settings of each deployed function.
pub(super) struct Environments<'a>(pub Vec<(&'a Stack, Settings)>);

/// The settings that one trace uses.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Environment<'e>(BTreeMap<Text, Setting<'e>>);

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Setting<'e> {
    pub values: Vec<&'e Partial<Reference>>,
    /// Whether the code runs with each of the values, and not only with some.
    pub has_each: bool,
}

impl<'a> Environments<'a> {
    pub fn new(linker: &Linker<'a>, functions: &[(&'a Stack, &'a Function)]) -> Self {
        let settings = |(stack, function): &(&'a Stack, &'a Function)| {
            let mut settings = linker.settings(function, stack);
            settings.extend(
                function
                    .data_source
                    .iter()
                    .map(|it| (Function::DATA_SOURCE.into(), linker.resolve(it, stack))),
            );
            settings.values_mut().for_each(|it| it.retain(|value| !value.pieces().is_empty()));
            (*stack, settings)
        };
        Self(functions.iter().map(settings).collect())
    }

    /// For a handler, one for each function that deploys it. Other code has a single one, with the
    /// values of every function that may run it.
    pub fn of(&self, run: &Run) -> IndexSet<Environment<'_>> {
        let arguments = run.trace.events.iter().flat_map(|it| &it.variants).map(|it| &it.argument);
        let used: IndexSet<_> = arguments
            .flat_map(|it| it.unknowns())
            .filter_map(|it| Some(&it.setting.as_ref()?.0))
            .collect();
        let merged = |functions: &[usize]| {
            let setting = |name: &&Text| {
                let given: Vec<_> =
                    functions.iter().flat_map(|at| values_of(&self.0[*at].1, name)).collect();
                let values: IndexSet<_> = given.iter().copied().flatten().collect();
                let has_each =
                    !name.ends_with(ANY_ENDING) && given.iter().all(|it| it.len() == values.len());
                let setting = Setting { values: values.into_iter().collect(), has_each };
                (!setting.values.is_empty()).then(|| (Text::clone(name), setting))
            };
            Environment(used.iter().filter_map(setting).collect())
        };
        if run.is_from_handler {
            run.functions.chunks(1).map(merged).collect()
        } else {
            [merged(&run.functions)].into()
        }
    }
}

/// The values of a setting or, where the code spells only the start of its name, of each that it may be.
pub(super) fn values_of<'s>(
    settings: &'s Settings,
    name: &str,
) -> Vec<&'s Vec<Partial<Reference>>> {
    match name.strip_suffix(ANY_ENDING) {
        Some(start) => {
            settings.iter().filter(|it| it.0.starts_with(start)).map(|it| it.1).collect()
        }
        None => settings.get(name).into_iter().collect(),
    }
}

impl Environment<'_> {
    pub fn get(&self, name: &str) -> Option<&Setting<'_>> {
        self.0.get(name)
    }

    pub fn text(&self, name: &str) -> Option<Text> {
        let [only] = self.get(name)?.values[..] else { return None };
        only.as_literal().map(Text::from)
    }
}
