//! A template's functions, resolvers and state machines, and what it tells other stacks.

use std::path::{Path, PathBuf};

use super::evaluate::function;
use super::resource::TableType;
use crate::load::code::{Child, Code, DATA_SOURCE, Host, Language, Settings, Wiring};
use crate::load::{Context, mentions, next_reference};
use crate::source::{Entry, Kind, Node, Text, directory_of, normalize};

/// A value as text with its references left in, or `None` if it is not text.
pub(in crate::load::stacks) fn symbolic(node: &Node) -> Option<String> {
    let Some((name, argument)) = function(node) else {
        return match &node.kind {
            Kind::Unknown(_) => {
                Some(format!("${{{}}}", node.span.text().replace(['$', '{', '}', '"', '\''], "")))
            }
            _ => Some(node.as_str()?.to_owned()).map(|text| {
                match text.strip_prefix("{{resolve:ssm:").and_then(|it| it.strip_suffix("}}")) {
                    Some(name) => format!("${{ssm:{}}}", name.split(':').next().unwrap_or(name)),
                    None => text,
                }
            }),
        };
    };
    let all = |nodes: &[Node]| nodes.iter().map(symbolic).collect::<Option<Vec<_>>>();
    Some(match (name, argument.items()) {
        ("Ref" | "GetAtt", []) => format!("${{{}}}", argument.as_str()?),
        ("GetAtt", parts) => format!("${{{}}}", all(parts)?.join(".")),
        ("ImportValue", _) => format!("${{import:{}}}", symbolic(argument)?),
        ("Join", [separator, parts]) if parts.is_list() => {
            all(parts.items())?.join(separator.as_str()?)
        }
        ("Sub", []) => symbolic(argument)?,
        ("Sub", [text, variables]) => {
            let (mut filled, mut rest) = (String::new(), text.as_str()?);
            while let Some((before, name, after)) =
                next_reference(rest).filter(|_| filled.len() < MAX_TEXT_BYTES)
            {
                filled.extend([
                    before,
                    &variables
                        .get(name)
                        .and_then(symbolic)
                        .unwrap_or_else(|| format!("${{{name}}}")),
                ]);
                rest = after;
            }
            filled + rest
        }
        // A table's name, taken out of its ARN.
        ("Select" | "Split", [_, whole]) if !whole.is_list() => {
            symbolic(whole).filter(|it| it.contains("Arn}"))?
        }
        ("If", [_, yes, no]) => {
            let mut options: Vec<_> = [yes, no]
                .into_iter()
                .map(symbolic)
                .filter(|it| !matches!(it.as_deref(), Some("${AWS::NoValue}" | "")))
                .collect();
            options.dedup();
            options
                .pop()
                .filter(|_| options.is_empty())
                .flatten()
                .unwrap_or_else(|| "${condition}".to_owned())
        }
        _ => format!("${{{name}}}"),
    })
}

const MAX_TEXT_BYTES: usize = 1 << 20;

pub(in crate::load::stacks) fn settings(map: Option<&Node>) -> Settings {
    let entries = map.into_iter().flat_map(Node::entries);
    entries.filter_map(|it| Some((it.key.value.clone(), symbolic(&it.value)?.into()))).collect()
}

pub(in crate::load::stacks) fn add_wiring(root: &Node, context: &Context<'_>, wiring: &mut Wiring) {
    let template = Template { root, directory: directory_of(root.span.path()) };
    for parameter in root.entries_at("Parameters") {
        let given = context.inputs.parameters.get(parameter.key.value.as_str()).map(String::as_str);
        let is_stored = parameter
            .value
            .get_str("Type")
            .is_some_and(|it| it.starts_with("AWS::SSM::Parameter::Value"));
        let default = given
            .or(parameter.value.get_str("Default"))
            .map(|it| if is_stored { format!("${{ssm:{it}}}").into() } else { it.into() });
        wiring.defaults.extend(default.map(|it| (parameter.key.value.clone(), it)));
    }
    for output in root.entries_at("Outputs") {
        let Some(value) = output.value.get("Value").and_then(symbolic).map(Text::from) else {
            continue;
        };
        wiring.published.extend(
            output
                .value
                .get_path(&["Export", "Name"])
                .and_then(symbolic)
                .map(|name| (format!("import:{name}").into(), value.clone())),
        );
        wiring.outputs.push((output.key.value.clone(), value));
    }
    for resource in root.entries_at("Resources") {
        let (Some(kind), Some(properties)) =
            (resource.value.get_str("Type"), resource.value.get("Properties"))
        else {
            continue;
        };
        let text = |name: &str| properties.get(name).and_then(symbolic).map(Text::from);
        match kind {
            "AWS::Serverless::Function" | "AWS::Lambda::Function" => {
                wiring.hosts.extend(template.function(&resource.value, properties))
            }
            "AWS::AppSync::Resolver" | "AWS::AppSync::FunctionConfiguration" => {
                wiring.hosts.extend(template.resolver(properties))
            }
            "AWS::Serverless::GraphQLApi" => {
                wiring.hosts.extend(template.api_functions(properties))
            }
            "AWS::Serverless::StateMachine" | "AWS::StepFunctions::StateMachine" => {
                wiring.hosts.extend(template.state_machine(properties))
            }
            "AWS::SSM::Parameter" => wiring
                .published
                .extend(text("Name").map(|name| format!("ssm:{name}").into()).zip(text("Value"))),
            "AWS::Serverless::Application" | "AWS::CloudFormation::Stack" => {
                let path =
                    template.path(properties.get("Location").or(properties.get("TemplateURL")));
                wiring.children.extend(path.map(|path| Child {
                    id: resource.key.value.clone(),
                    path,
                    parameters: settings(properties.get("Parameters")),
                }));
            }
            _ if TableType::named(kind).is_some() => wiring
                .table_names
                .extend(text("TableName").map(|name| (name, resource.key.value.clone()))),
            _ if kind.contains("Api")
                && mentions(resource.value.span.text(), ":dynamodb:action/") =>
            {
                wiring.unread.push(resource.value.span.clone())
            }
            _ => {}
        }
    }
}

struct Template<'a> {
    root: &'a Node,
    directory: &'a Path,
}

impl Template<'_> {
    fn path(&self, node: Option<&Node>) -> Option<PathBuf> {
        Some(normalize(
            &self
                .directory
                .join(node?.as_str().filter(|it| !it.contains("://"))?.replace('\\', "/")),
        ))
    }

    fn function(&self, resource: &Node, own: &Node) -> Option<Host> {
        let shared = self
            .root
            .get_path(&["Globals", "Function"])
            .filter(|_| resource.get_str("Type") == Some("AWS::Serverless::Function"));
        let layers = || [Some(own), shared].into_iter().flatten();
        let get = |name: &str| layers().find_map(|it| it.get(name));
        let settings =
            layers().flat_map(|it| settings(it.get_path(&["Environment", "Variables"]))).collect();
        let handler = get("Handler").and_then(Node::as_str).unwrap_or_default();
        let function = handler.rsplit('.').next();
        if let Some(code) = own.get("InlineCode").or(own.get_path(&["Code", "ZipFile"])) {
            let is_python =
                get("Runtime").and_then(Node::as_str).is_some_and(|it| it.starts_with("python"));
            return Some(Host::inline(
                &symbolic(code)?,
                &code.span,
                if is_python { Language::Python } else { Language::JavaScript },
                function,
                settings,
            ));
        }
        let directory = self.path(
            get("CodeUri")
                .or(own.get("Code"))
                .or(resource.get_path(&["Metadata", "DockerContext"])),
        );
        let directory = directory.or(own.get("Code").is_none().then(|| self.directory.to_owned()));
        let entry_point =
            resource.get_path(&["Metadata", "BuildProperties", "EntryPoints"]).and_then(|it| {
                Some(normalize(&directory.as_ref()?.join(it.items().first()?.as_str()?)))
            });
        let code = entry_point.filter(|it| it.is_file()).map_or_else(
            || Code::Handler { directory, handler: handler.into() },
            |path| Code::File(path, function.map(Text::from)),
        );
        Some(Host { code, settings })
    }

    fn resolver(&self, properties: &Node) -> Option<Host> {
        let source = symbolic(properties.get("DataSourceName")?)?;
        let is_source = |it: &&Entry| {
            source
                .strip_prefix("${")
                .is_some_and(|rest| rest.split(['.', '}']).next() == Some(&it.key.value))
                || it.value.get_path(&["Properties", "Name"]).and_then(symbolic).as_ref()
                    == Some(&source)
        };
        let table = self.root.entries_at("Resources").iter().filter(is_source).find_map(|it| {
            symbolic(it.value.get_path(&["Properties", "DynamoDBConfig", "TableName"])?)
        });
        let settings =
            vec![(DATA_SOURCE.into(), table.unwrap_or_else(|| format!("${{{source}}}")).into())];
        let inline = |name, language, function| {
            properties.get(name).and_then(|code| {
                Some(Host::inline(
                    &symbolic(code)?,
                    &code.span,
                    language,
                    function,
                    settings.clone(),
                ))
            })
        };
        let file = |name, function: Option<&str>| {
            Some(Host {
                code: Code::File(self.path(properties.get(name))?, function.map(Text::from)),
                settings: settings.clone(),
            })
        };
        inline("RequestMappingTemplate", Language::Velocity, None)
            .or_else(|| inline("Code", Language::JavaScript, Some("request")))
            .or_else(|| file("RequestMappingTemplateS3Location", None))
            .or_else(|| file("CodeS3Location", Some("request")))
    }

    fn api_functions(&self, properties: &Node) -> Vec<Host> {
        let host = |function: &Node| {
            let table = symbolic(properties.get_path(&[
                "DataSources",
                "DynamoDb",
                function.get_str("DataSource")?,
                "TableName",
            ])?)?;
            let settings = vec![(DATA_SOURCE.into(), table.into())];
            match function.get("InlineCode") {
                Some(code) => Some(Host::inline(
                    code.as_str()?,
                    &code.span,
                    Language::JavaScript,
                    Some("request"),
                    settings,
                )),
                None => Some(Host {
                    code: Code::File(self.path(function.get("CodeUri"))?, Some("request".into())),
                    settings,
                }),
            }
        };
        properties.entries_at("Functions").iter().filter_map(|it| host(&it.value)).collect()
    }

    fn state_machine(&self, properties: &Node) -> Option<Host> {
        let settings = settings(properties.get("DefinitionSubstitutions"));
        match (properties.get("Definition"), properties.get("DefinitionString")) {
            (Some(tree), _) => Some(states(tree, settings)),
            (_, Some(text)) => {
                Some(Host::inline(&symbolic(text)?, &text.span, Language::States, None, settings))
            }
            _ => Some(Host {
                code: Code::File(
                    self.path(
                        properties.get("DefinitionUri").or(properties.get("DefinitionS3Location")),
                    )?,
                    None,
                ),
                settings,
            }),
        }
    }
}

pub(in crate::load::stacks) fn states(definition: &Node, settings: Settings) -> Host {
    Host::states(definition, &|node| symbolic(node).filter(|it| it.contains("${")), settings)
}
