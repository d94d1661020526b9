//! Finds the stages that a service describes, by resolving it with the stage left open and seeing
//! what it would be compared with or used to look up.

use super::resources;
use super::variables::{Files, Resolver};
use crate::load::Context;
use crate::load::stacks::cloudformation::function;
use crate::source::{Node, Partial, Reference, Text, directory_of};

const MAX_STAGES: usize = 32;
/// What stands where a stage would, and is none.
const NOT_STAGES: [&str; 8] =
    ["default", "defaults", "common", "example", "sample", "template", "dist", "local"];

#[derive(Clone, PartialEq)]
pub(super) enum Stage {
    /// No `--stage` is given.
    Default,
    Named(Text),
    Open,
}

pub(super) fn open_stage() -> Reference {
    Reference::Input("stage".into())
}

pub(super) fn find(root: &Node, context: &Context<'_>, files: &Files) -> Vec<Text> {
    let mut resolver = Resolver::new(root, context, files, Stage::Open);
    let template = resources::template(&mut resolver, false);
    let mut stages = resolver.found_stages;
    add_compared(&template, &template, &mut stages);
    let is_name = |text: &str| {
        !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
    };
    stages.retain(|it| is_name(it) && !NOT_STAGES.contains(&it.as_str()));
    stages.sort();
    stages.dedup();
    if stages.len() > MAX_STAGES {
        context.unchecked(
            &root.span.first_line(),
            format!("the service has more stages than the {MAX_STAGES} that are checked"),
            "check each of the others with `--parameter stage=NAME`",
        );
        stages.truncate(MAX_STAGES);
    }
    stages
}

/// Adds what CloudFormation's own functions compare the stage with, or find under it.
fn add_compared(node: &Node, template: &Node, stages: &mut Vec<Text>) {
    let is_stage =
        |it: &Node| it.is_unknown() && it.as_partial() == Some(Partial::hole(open_stage()));
    let Some((name, argument)) = function(node) else {
        let children = node.entries().iter().map(|it| &it.value).chain(node.items());
        return children.for_each(|it| add_compared(it, template, stages));
    };
    match (name, argument.items()) {
        ("Equals", operands) if operands.iter().any(is_stage) => {
            stages.extend(operands.iter().filter_map(Node::as_str).map(Text::from))
        }
        ("FindInMap", [map, key, ..]) if is_stage(key) => {
            let map = map.as_str().and_then(|it| template.get_path(&["Mappings", it]));
            stages.extend(map.into_iter().flat_map(Node::entries).map(|it| it.key.value.clone()))
        }
        _ => add_compared(argument, template, stages),
    }
}

/// The text before and after the open stage, if that is the first thing unknown.
pub(super) fn around_stage(text: &Partial<Reference>) -> Option<(&str, &str)> {
    let mut holes = text.holes();
    (*holes.next()? == open_stage() && holes.next().is_none())
        .then(|| (text.prefix(), text.suffix()))
}

impl Resolver<'_> {
    /// Notes the stages for which an address that has the open stage in it leads somewhere.
    pub(super) fn find_stages_in(&mut self, before: &str, after: &str) {
        if let Some(start) = before.strip_prefix("file(").filter(|it| !it.contains(')')) {
            let end = after.split(')').next().unwrap_or_default();
            return self.find_stages_in_files(
                start.trim_matches(['\'', '"']),
                end.trim_matches(['\'', '"']),
            );
        }
        let Some(at) = before.rfind(['.', ':']) else { return };
        let (map, key_start) = (before[..at + 1].trim_end_matches('.'), &before[at + 1..]);
        let (key_end, rest) = after.split_once('.').unwrap_or((after, ""));
        // Beside its stages, `custom` holds everything else.
        if map == "self:custom" && rest.is_empty() && key_start.is_empty() && key_end.is_empty() {
            return;
        }
        let span = self.root.span.clone();
        for entry in self.source(map, &span).iter().flat_map(Node::entries) {
            let stage =
                entry.key.value.strip_prefix(key_start).and_then(|it| it.strip_suffix(key_end));
            let stage = stage.filter(|_| self.descend(&entry.value, rest).is_some());
            self.found_stages.extend(stage.map(Text::from));
        }
    }

    pub(super) fn find_stages_in_files(&mut self, start: &str, end: &str) {
        let (folder, start) = start.rsplit_once('/').unwrap_or((".", start));
        let folder = self.context.within(directory_of(self.root.span.path()), folder);
        for path in folder.map(|it| self.context.list(&it)).unwrap_or_default() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let stage = name.strip_prefix(start).and_then(|it| it.strip_suffix(end));
            self.found_stages
                .extend(stage.filter(|_| path != self.root.span.path()).map(Text::from));
        }
    }
}
