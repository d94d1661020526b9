//! A service's functions, and those of the AppSync and Step Functions plugins.

use std::path::Path;

use super::merge::merge;
use super::variables::Resolver;
use crate::load::stacks::cloudformation::{Functions, function};
use crate::load::stacks::inline;
use crate::model::{Code, Function, Role};
use crate::source::{Entry, Node, Text, directory_of, normalize};

const DEFAULT_ROLE: &str = "IamRoleLambdaExecution";
const PER_FUNCTION_PLUGIN: &str = "serverless-iam-roles-per-function";

/// The sections that say what a service runs, with their variables resolved.
pub(super) struct Service<'a> {
    directory: &'a Path,
    provider: Node,
    functions: Node,
    state_machines: Node,
    apis: [Node; 2],
    inherits_by_default: bool,
    /// Whether something that is not read may add to the roles.
    has_other_grants: bool,
}

impl<'a> Service<'a> {
    pub fn new(resolver: &mut Resolver<'a>) -> Self {
        let root = resolver.root;
        let plugins = resolver.descend(root, "plugins");
        let plugins = plugins.iter().flat_map(|it| it.items().iter().chain(it.items_at("modules")));
        let mut plugins = plugins.map(|it| it.as_str().unwrap_or_default());
        let may_grant = |name: &str| {
            name != PER_FUNCTION_PLUGIN
                && (name.starts_with('.')
                    || ["iam", "role", "polic", "lift"].iter().any(|it| name.contains(it)))
        };
        let extended = resolver.descend(root, &format!("resources.extensions.{DEFAULT_ROLE}"));
        // A section may be a list of parts, each from a file of its own.
        let mut section = |address: &str| {
            let node = resolver.descend(root, address).map(|it| resolver.deep(&it));
            let node = node.and_then(|it| match it.is_list() {
                true => merge(&it.items().iter().filter(|it| it.is_map()).collect::<Vec<_>>()),
                false => Some(it),
            });
            node.unwrap_or_else(|| Node::map([], &root.span))
        };
        Self {
            directory: directory_of(root.span.path()),
            provider: section("provider"),
            functions: section("functions"),
            state_machines: section("stepFunctions.stateMachines"),
            apis: [section("custom.appSync"), section("appSync")],
            inherits_by_default: section(&format!("custom.{PER_FUNCTION_PLUGIN}.defaultInherit"))
                .as_bool()
                == Some(true),
            has_other_grants: plugins.any(may_grant) || extended.is_some_and(|it| it.is_map()),
        }
    }

    pub fn functions(&self, stack: &mut Functions<'_>) -> Vec<Function> {
        let mut functions: Vec<_> =
            self.functions.entries().iter().map(|it| self.lambda(it, stack)).collect();
        for Entry { key, value } in self.state_machines.entries() {
            let Some(definition) = stack.value(value.get("definition")) else { continue };
            let mut settings = Vec::new();
            let code = inline::states(&definition, &mut settings);
            functions
                .push(Function { settings, ..Function::new(key.value.clone(), &key.span, code) });
        }
        for api in &self.apis {
            let sections =
                ["mappingTemplates", "functionConfigurations", "resolvers", "pipelineFunctions"];
            let resolvers = sections.iter().flat_map(|it| members(api, it));
            functions
                .extend(resolvers.filter_map(|(name, it)| self.resolver(api, name, it, stack)));
        }
        functions
    }

    fn lambda(&self, Entry { key, value: own }: &Entry, stack: &mut Functions<'_>) -> Function {
        let code = Code::Handler {
            directory: Some(normalize(
                &self.directory.join(own.get_str("module").unwrap_or_default()),
            )),
            handler: own.get_str("handler").unwrap_or_default().into(),
        };
        let streams = own.items_at("events").iter().filter_map(|it| it.get("stream"));
        let streams = streams.filter(|it| it.get_str("type") != Some("kinesis"));
        let streams = streams.filter_map(|it| {
            stack.stream(it.get("arn").unwrap_or(it), it.get("filterPatterns").is_some())
        });
        let streams = streams.collect();
        stack.generated_ids.insert(logical_id(&key.value), key.value.clone());
        Function {
            runtime: own.get_str("runtime").or(self.provider.get_str("runtime")).map(Text::from),
            settings: [own, &self.provider]
                .iter()
                .flat_map(|it| stack.settings(it.get("environment")))
                .collect(),
            role: self.role(own, stack),
            streams,
            ..Function::new(key.value.clone(), &key.span, code)
        }
    }

    fn role(&self, own: &Node, stack: &mut Functions<'_>) -> Role {
        let shared = self.provider.get_path(&["iam", "role"]);
        let statements =
            own.get("iamRoleStatements").or(own.get_path(&["iam", "role", "statements"]));
        let is_reference = |it: &&Node| !it.is_map() || function(it).is_some();
        let shared_reference = shared.filter(is_reference).or(self.provider.get("role"));
        if let Some(named) = own.get("role").or(shared_reference.filter(|_| statements.is_none())) {
            return match named.as_str() {
                Some(id) => stack.role_by_id(id),
                None => {
                    stack.value(Some(named)).map(|it| stack.named_role(&it)).unwrap_or_default()
                }
            };
        }
        let inherits =
            own.get("iamRoleStatementsInherit").or(own.get_path(&["iam", "inheritStatements"]));
        let inherits = inherits.map_or(self.inherits_by_default, |it| it.as_bool() != Some(false));
        let mut role = stack.generated_role(DEFAULT_ROLE);
        if statements.is_some() {
            role.statements.clear();
            stack.add_statements(&mut role, statements);
            stack.add_policies(&mut role, own.get_path(&["iam", "role", "managedPolicies"]));
        }
        if statements.is_none() || inherits {
            let get = |name, older_name| {
                shared.and_then(|it| it.get(name)).or(self.provider.get(older_name))
            };
            stack.add_statements(&mut role, get("statements", "iamRoleStatements"));
            stack.add_policies(&mut role, get("managedPolicies", "iamManagedPolicies"));
        }
        let is_unknown = |it: &Node| it.is_unknown() || it.get("iam").is_some_and(Node::is_unknown);
        role.is_complete &= !self.has_other_grants
            && stack.resource(DEFAULT_ROLE).is_none()
            && ![own, &self.provider].into_iter().any(is_unknown);
        role
    }

    fn resolver(
        &self,
        api: &Node,
        name: &str,
        resolver: &Node,
        stack: &mut Functions<'_>,
    ) -> Option<Function> {
        let (_, source) = members(api, "dataSources")
            .find(|(name, _)| Some(*name) == resolver.get_str("dataSource"))?;
        let data_source = Some(stack.text(source.get_path(&["config", "tableName"]))?);
        let id = resolver.get_str("type").zip(resolver.get_str("field"));
        let id = id.map_or(name.to_owned(), |(kind, field)| format!("{kind}.{field}"));
        let (path, function) = match resolver.get_str("code") {
            Some(path) => (self.directory.join(path), Some("request".into())),
            None => {
                let usual = api.get("mappingTemplates").and(Some("mapping-templates"));
                let folder = api.get_str("mappingTemplatesLocation").or(usual).unwrap_or_default();
                let file = resolver
                    .get_str("request")
                    .map_or_else(|| format!("{id}.request.vtl"), str::to_owned);
                (self.directory.join(folder).join(file), None)
            }
        };
        let settings =
            [resolver, api].iter().flat_map(|it| stack.settings(it.get("substitutions"))).collect();
        let code = Code::File { path: normalize(&path), function };
        Some(Function { settings, data_source, ..Function::new(id, &resolver.span, code) })
    }
}

/// The id of the resource that Serverless makes for a function.
fn logical_id(name: &str) -> Text {
    let name = name.replace('-', "Dash").replace('_', "Underscore");
    let mut letters = name.chars();
    letters
        .next()
        .map(|it| it.to_ascii_uppercase())
        .into_iter()
        .chain(letters)
        .chain("LambdaFunction".chars())
        .collect()
}

/// The members of a list or a map, each with its key if it has one.
fn members<'a>(api: &'a Node, section: &str) -> impl Iterator<Item = (&'a str, &'a Node)> {
    let listed =
        api.items_at(section).iter().map(|it| (it.get_str("name").unwrap_or_default(), it));
    listed.chain(api.entries_at(section).iter().map(|it| (it.key.value.as_str(), &it.value)))
}
