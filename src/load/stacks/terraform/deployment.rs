//! Functions, resolvers and state machines, from resources whose arguments are already values.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::roles::Roles;
use super::shape::Resource;
use crate::load::code::Format;
use crate::load::stacks::inline;
use crate::model::{Code, Deployment, Function, Setting, StreamSource};
use crate::source::{Node, Partial, Reference, Text, normalize};
use crate::syntax::Language;

/// The kind that is given to a call of a module which is not installed.
pub(super) const MODULE: &str = "module";
/// The arguments that hold code.
pub(super) const SCRIPTS: [&str; 4] =
    ["code", "definition", "request_template", "request_mapping_template"];

const LAMBDA: &str = "aws_lambda_function";
const MAPPING: &str = "aws_lambda_event_source_mapping";
const STATE_MACHINE: &str = "aws_sfn_state_machine";
const RESOLVERS: [&str; 2] = ["aws_appsync_resolver", "aws_appsync_function"];
const PARAMETER: &str = "aws_ssm_parameter";
const ARCHIVE: &str = "archive_file";

/// What is read of a `resource` or a `data` block beside its code, if anything is.
pub(super) fn arguments_of(block: &str, kind: &str) -> Option<&'static [&'static str]> {
    Some(match (block, kind) {
        ("resource", LAMBDA) => &[
            "environment",
            "filename",
            "function_name",
            "handler",
            "role",
            "runtime",
            "source_code_hash",
        ],
        ("resource", MAPPING) => &["event_source_arn", "filter_criteria", "function_name"],
        ("resource", STATE_MACHINE) => &["role_arn"],
        ("resource", "aws_appsync_datasource") => &["dynamodb_config", "name", "service_role_arn"],
        ("resource", _) if RESOLVERS.contains(&kind) => &["data_source"],
        (_, PARAMETER) => &["insecure_value", "name", "value"],
        (_, ARCHIVE) => &["source_dir", "source_file"],
        ("data", super::shape::TABLE) => &["name"],
        _ => return super::roles::arguments_of(block, kind),
    })
}

pub(super) struct Resources<'a> {
    all: &'a [Resource],
    by_address: FxHashMap<&'a str, &'a Resource>,
    by_name: FxHashMap<(&'a str, Partial<Reference>), &'a Resource>,
}

impl<'a> Resources<'a> {
    fn new(all: &'a [Resource]) -> Self {
        let with_name = |it: &'a Resource| {
            let name = it.arguments.get("name").or(it.arguments.get("function_name"))?;
            Some(((it.kind.as_str(), name.as_partial()?), it))
        };
        let by_address = all.iter().map(|it| (it.address.as_str(), it)).collect();
        Self { all, by_address, by_name: all.iter().filter_map(with_name).collect() }
    }

    pub fn of_kind(&self, kind: &'a str) -> impl Iterator<Item = &'a Resource> + use<'a> {
        self.all.iter().filter(move |it| it.kind == kind)
    }

    /// The resource of which a value is an attribute.
    pub fn referred(&self, value: &Node) -> Option<&'a Resource> {
        self.at(value.as_partial()?.as_hole()?)
    }

    /// The resource of a kind that a value refers to, or that has it as its name.
    pub fn named(&self, value: &Node, kind: &'a str) -> Option<&'a Resource> {
        let by_name = || self.by_name.get(&(kind, value.as_partial()?)).copied();
        self.referred(value).filter(|it| it.kind == kind).or_else(by_name)
    }

    fn at(&self, reference: &Reference) -> Option<&'a Resource> {
        let Reference::Resource { id, .. } = reference else { return None };
        self.by_address.get(id.as_str()).copied()
    }

    /// A value, with what it reads from a stored parameter or a looked-up table filled in.
    pub fn text(&self, value: &Node) -> Option<Partial<Reference>> {
        Some(self.filled(&value.as_partial()?))
    }

    pub fn filled(&self, text: &Partial<Reference>) -> Partial<Reference> {
        text.fill(|hole| self.looked_up(hole).unwrap_or_else(|| Partial::hole(hole.clone())))
    }

    fn looked_up(&self, reference: &Reference) -> Option<Partial<Reference>> {
        let Reference::Resource { attribute: Some(attribute), .. } = reference else { return None };
        let resource = self.at(reference)?;
        let name = resource.arguments.get("name")?.as_partial()?;
        match (resource.kind.as_str(), attribute.as_str()) {
            (PARAMETER, "value" | "insecure_value") => Some(Partial::hole(Reference::Stored(name))),
            (super::shape::TABLE, "name" | "id") => Some(name),
            (super::shape::TABLE, "arn") => {
                let start = Partial::with_placeholders(
                    "arn:${partition}:dynamodb:${region}:${account}:table",
                );
                Some(Partial::join([start, name], "/"))
            }
            _ => None,
        }
    }
}

/// `is_whole` tells whether these are all of the configuration's resources of their kinds.
pub(super) fn add_functions(deployment: &mut Deployment, all: &[Resource], is_whole: bool) {
    let resources = Resources::new(all);
    let reader = FunctionReader {
        roles: Roles::new(&resources, is_whole),
        resources: &resources,
        directory: deployment.stack.directory().to_owned(),
    };
    let mut streams = FxHashMap::<&Text, Vec<_>>::default();
    for mapping in resources.of_kind(MAPPING) {
        let function = mapping.arguments.get("function_name");
        let function = function.and_then(|it| resources.named(it, LAMBDA));
        let stream = mapping.arguments.get("event_source_arn").and_then(|it| resources.text(it));
        if let Some((function, stream)) = function.zip(stream) {
            let has_filter =
                mapping.arguments.get("filter_criteria").is_some_and(|it| !it.items().is_empty());
            let source = StreamSource { span: mapping.span.clone(), stream, has_filter };
            streams.entry(&function.address).or_default().push(source);
        }
    }
    for resource in all {
        let function = match resource.kind.as_str() {
            LAMBDA | MODULE => reader.lambda(resource),
            STATE_MACHINE => reader.state_machine(resource),
            kind if RESOLVERS.contains(&kind) => reader.resolver(resource),
            _ => None,
        };
        let streams = streams.remove(&resource.address).unwrap_or_default();
        deployment.functions.extend(function.map(|it| Function { streams, ..it }));
    }
    let stored = |it: &Resource| {
        let value = it.arguments.get("value").or(it.arguments.get("insecure_value"))?;
        Some((Reference::Stored(it.arguments.get("name")?.as_partial()?), resources.text(value)?))
    };
    deployment.exports.extend(resources.of_kind(PARAMETER).filter_map(stored));
}

struct FunctionReader<'a> {
    resources: &'a Resources<'a>,
    roles: Roles<'a>,
    directory: PathBuf,
}

impl FunctionReader<'_> {
    fn lambda(&self, resource: &Resource) -> Option<Function> {
        let arguments = &resource.arguments;
        let handler = arguments.get_str("handler")?.into();
        let in_block = arguments.items_at("environment").iter().find_map(|it| it.get("variables"));
        let as_input =
            arguments.entries().iter().find(|it| it.key.value.contains("environment_var"));
        let mut referred =
            arguments.entries().iter().filter_map(|it| self.resources.referred(&it.value));
        let archive = referred.find(|it| it.kind == ARCHIVE).map_or(arguments, |it| &it.arguments);
        let source = ["source_dir", "source_path", "source_file"]
            .iter()
            .find_map(|name| self.path(archive.get(name)?));
        let directory = source.map(|it| if it.is_file() { it.with_file_name("") } else { it });
        Some(Function {
            runtime: arguments.get_str("runtime").map(Text::from),
            settings: self.settings(in_block.or(as_input.map(|it| &it.value))),
            role: self.roles.of(arguments.get("role").filter(|_| resource.kind == LAMBDA)),
            ..Function::new(
                resource.address.clone(),
                &resource.span,
                Code::Handler { directory, handler },
            )
        })
    }

    fn state_machine(&self, resource: &Resource) -> Option<Function> {
        let function = self.script(resource, "definition", Format::States)?;
        Some(Function { role: self.roles.of(resource.arguments.get("role_arn")), ..function })
    }

    fn resolver(&self, resource: &Resource) -> Option<Function> {
        let source = resource.arguments.get("data_source")?;
        let source = &self.resources.named(source, "aws_appsync_datasource")?.arguments;
        let table = source.items_at("dynamodb_config").first()?.get("table_name")?;
        let function = self
            .script(resource, "code", Format::Program(Language::JavaScript))
            .or_else(|| self.script(resource, "request_template", Format::Velocity))
            .or_else(|| self.script(resource, "request_mapping_template", Format::Velocity))?;
        let role = self.roles.of(source.get("service_role_arn"));
        Some(Function { data_source: self.resources.text(table), role, ..function })
    }

    fn script(&self, resource: &Resource, argument: &str, format: Format) -> Option<Function> {
        let written = resource.arguments.get(argument)?;
        let function = (format == Format::Program(Language::JavaScript)).then_some("request");
        let mut settings = self.settings(written.get("variables"));
        let code = match (written.get("file"), written.get("encoded")) {
            (Some(file), _) => {
                Code::File { path: self.path(file)?, function: function.map(Into::into) }
            }
            (_, Some(tree)) => inline::states(tree, &mut settings),
            _ => {
                let text = self.resources.text(written).filter(|it| it.as_hole().is_none())?;
                inline::script(&text, &written.span, format, function, &mut settings)
            }
        };
        Some(Function { settings, ..Function::new(resource.address.clone(), &resource.span, code) })
    }

    fn settings(&self, map: Option<&Node>) -> Vec<Setting> {
        let entries = map.into_iter().flat_map(Node::entries);
        let setting = |it: &crate::source::Entry| {
            Some(Setting { name: it.key.value.clone(), value: self.resources.text(&it.value)? })
        };
        entries.filter_map(setting).collect()
    }

    fn path(&self, value: &Node) -> Option<PathBuf> {
        Some(normalize(&self.directory.join(value.as_str()?)))
    }
}
