//! A service's functions, and those of the AppSync and Step Functions plugins.

use std::path::Path;

use super::merge;
use super::variables::Resolver;
use crate::load::Context;
use crate::load::code::{Code, DATA_SOURCE, Host, Wiring};
use crate::load::stacks::cloudformation::wiring::{self, settings, states, symbolic};
use crate::source::{Node, directory_of, normalize};

pub(in crate::load::stacks) fn add_wiring(root: &Node, context: &Context<'_>, wiring: &mut Wiring) {
    let (mut resolver, directory) = (Resolver::new(root, context), directory_of(root.span.path()));
    // A section may be a list of parts, each from a file of its own.
    let mut section = |path: &[&str]| {
        let node = path
            .iter()
            .try_fold(root.clone(), |node, key| Some(resolver.shallow(node.get(key)?)))?;
        let node = resolver.deep(&node);
        if node.is_list() { merge(&node.items().iter().collect::<Vec<_>>()) } else { Some(node) }
    };
    let shared = settings(section(&["provider", "environment"]).as_ref());
    for function in section(&["functions"]).iter().flat_map(Node::entries).map(|it| &it.value) {
        let code = Code::Handler {
            directory: Some(normalize(
                &directory.join(function.get_str("module").unwrap_or_default()),
            )),
            handler: function.get_str("handler").unwrap_or_default().into(),
        };
        wiring.hosts.push(Host {
            code,
            settings: [settings(function.get("environment")), shared.clone()].concat(),
        });
    }
    for machine in section(&["stepFunctions", "stateMachines"]).iter().flat_map(Node::entries) {
        wiring.hosts.extend(machine.value.get("definition").map(|it| states(it, Vec::new())));
    }
    for api in [section(&["custom", "appSync"]), section(&["appSync"])].iter().flatten() {
        wiring.hosts.extend(resolvers(api, directory));
    }
    if let Some(resources) = section(&["resources"]) {
        wiring::add_wiring(&resources, context, wiring);
    }
}

/// The members of a list or a map, each with its key if it has one.
fn members<'a>(api: &'a Node, section: &str) -> impl Iterator<Item = (&'a str, &'a Node)> {
    let listed =
        api.items_at(section).iter().map(|it| (it.get_str("name").unwrap_or_default(), it));
    listed.chain(api.entries_at(section).iter().map(|it| (it.key.value.as_str(), &it.value)))
}

fn resolvers(api: &Node, directory: &Path) -> Vec<Host> {
    let templates = directory.join(
        api.get_str("mappingTemplatesLocation")
            .or(api.get("mappingTemplates").and(Some("mapping-templates")))
            .unwrap_or_default(),
    );
    let host = |(name, resolver): (&str, &Node)| {
        let source = members(api, "dataSources")
            .find(|(name, _)| Some(*name) == resolver.get_str("dataSource"))?
            .1;
        let table =
            (DATA_SOURCE.into(), symbolic(source.get_path(&["config", "tableName"])?)?.into());
        let stem = resolver
            .get_str("type")
            .zip(resolver.get_str("field"))
            .map_or(name.to_owned(), |(kind, field)| format!("{kind}.{field}"));
        let code =
            match resolver.get_str("code") {
                Some(path) => Code::File(normalize(&directory.join(path)), Some("request".into())),
                None => Code::File(
                    normalize(&templates.join(
                        resolver.get_str("request").unwrap_or(&format!("{stem}.request.vtl")),
                    )),
                    None,
                ),
            };
        Some(Host {
            code,
            settings: [
                vec![table],
                settings(resolver.get("substitutions")),
                settings(api.get("substitutions")),
            ]
            .concat(),
        })
    };
    ["mappingTemplates", "functionConfigurations", "resolvers", "pipelineFunctions"]
        .iter()
        .flat_map(|it| members(api, it))
        .filter_map(host)
        .collect()
}
