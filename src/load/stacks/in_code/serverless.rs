//! Serverless Framework services that are written as a module, and the modules that they include.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::survey::{record, sealed};
use super::{Framework, Sources, tree};
use crate::interpret::{
    self, Arguments, Data, DataKind, Entry, Interpreter, Library, Outcome, Roots, Site, Value,
    World,
};
use crate::load::stacks::{api_shape, serverless};
use crate::model::Deployment;
use crate::source::{MAX_NESTING, Node, SourceFile, Span};
use crate::syntax::{Language, Module, ModuleId, Program};

pub(super) const FRAMEWORK: Framework = Framework { claims, read };

fn is_service(module: &Module) -> bool {
    module.path().file_stem().is_some_and(|it| it == "serverless")
        && module.language.family() == Language::JavaScript
}

fn claims(module: &Module) -> bool {
    is_service(module) || module.mentions("AWS::DynamoDB::")
}

fn read(sources: &mut Sources<'_>) -> Vec<Deployment> {
    let (program, mut deployments) = (sources.program, Vec::new());
    for module in sources.claimed.clone().into_iter().filter(|it| is_service(program.module(*it))) {
        let run = sources.run(Entry { module, roots: Roots::Export(None) }, &[&Exports], "");
        let span = &program.module(module).span;
        let Some(root) = run.and_then(|it| exported(&it.outcome, span)) else { continue };
        match serverless::read(&Node::new(root.kind, span), sources.context) {
            Ok(deployment) => deployments.extend(Some(deployment).filter(|it| !it.is_empty())),
            Err(problem) => sources.problems.push(problem),
        }
    }
    deployments
}

/// What a module that is read by itself exports under a name or, with none, as a whole.
pub(in crate::load::stacks) fn export_of(
    file: &Arc<SourceFile>,
    name: Option<&str>,
) -> Option<Node> {
    let script =
        crate::load::code::Script::of_file(file, crate::load::code::Format::of(file.path())?)?;
    let modules = [Some(Arc::clone(&script.module)).filter(|_| script.is_read)?];
    let (program, watched) =
        (Program::new(&modules, &[], &mut Default::default()), FxHashSet::default());
    let world =
        World { program: &program, libraries: &[&Exports], relevant: &[true], watched: &watched };
    let entry = Entry { module: ModuleId::new(0), roots: Roots::Export(name.map(Into::into)) };
    exported(&interpret::run(world, &entry), &modules[0].span)
}

fn exported(outcome: &Outcome, span: &Span) -> Option<Node> {
    let data = outcome.trace.events.last()?.variants.first()?.argument.get("value")?;
    Some(tree::node(&with_sealed_tables(data), &span.first_line()))
}

/// An open map has the entries that are named, but in a table nothing may pass for unset.
fn with_sealed_tables(data: &Data) -> Data {
    let kind = match &data.kind {
        DataKind::Map(map) => {
            let is_table =
                data.get("Type").and_then(Data::as_str).is_some_and(|it| it.contains("DynamoDB"));
            let mut map = (**map).clone();
            for (key, value) in &mut map.entries {
                *value = match key.as_str() {
                    "Properties" if is_table => sealed(value, &api_shape::PROPERTIES),
                    _ => with_sealed_tables(value),
                };
            }
            DataKind::Map(Arc::new(map))
        }
        DataKind::List(all) => {
            let mut all = all.to_vec();
            all.iter_mut().for_each(|it| it.data = with_sealed_tables(&it.data));
            DataKind::List(all.into())
        }
        other => other.clone(),
    };
    Data { kind, ..data.clone() }
}

/// Records an export, and knows the packages with which services share their settings.
struct Exports;

impl Library for Exports {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let given = &arguments.positional;
        let (parts, joins_lists) = match name {
            "deepmerge" => (given.get(..2)?.to_vec(), given.len() == 2),
            "deepmerge.all" => {
                let elements = run.elements(given.first()?);
                (elements.into_iter().map(|it| it.value).collect(), given.len() == 1)
            }
            "ts-deepmerge"
            | "ts-deepmerge.merge"
            | "deepmerge-ts.deepmerge"
            | "lodash.merge"
            | "lodash/merge" => (given.clone(), name.starts_with("deepmerge")),
            _ => return None,
        };
        let merger = Merger { joins_lists, site: arguments.site, steps: 0.into() };
        parts.into_iter().reduce(|base, over| merger.merge(run, &base, &over, 0))
    }

    fn returned(&self, run: &mut Interpreter<'_>, _: &str, value: &Value, site: Site) {
        let argument = run.map([("value", value.clone())]);
        record(run, "Export", &argument, site);
    }
}

struct Merger {
    /// If not, what becomes of two lists is unknown.
    joins_lists: bool,
    site: Site,
    steps: std::cell::Cell<usize>,
}

impl Merger {
    const MAX_STEPS: usize = 100_000;

    fn merge(&self, run: &mut Interpreter<'_>, base: &Value, over: &Value, depth: usize) -> Value {
        self.steps.set(self.steps.get() + 1);
        if depth > MAX_NESTING || self.steps.get() > Self::MAX_STEPS {
            return run.unknown();
        }
        if run.is_list(base) && run.is_list(over) {
            let elements = [run.elements(base), run.elements(over)].concat();
            return if self.joins_lists { run.list_of(elements) } else { run.unknown() };
        }
        if !(run.is_map(over) && (run.is_map(base) || base.as_hole().is_some())) {
            return over.clone();
        }
        let merged = run.merged(&[base.clone(), over.clone()]);
        for (key, element) in run.pairs(over) {
            if let Some(name) = key.as_str().filter(|it| run.may_have(base, it)) {
                let earlier = run.member(base, name);
                let value = self.merge(run, &earlier, &element.value, depth + 1);
                run.when(element.when, |run| run.store(&merged, &key, value.clone(), self.site));
            }
        }
        merged
    }
}
