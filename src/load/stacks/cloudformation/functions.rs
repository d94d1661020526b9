//! A template's functions, resolvers and state machines.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::branch::Branch;
use super::evaluate::Evaluator;
use super::roles::Attachments;
use super::template::{Scoped, Template};
use crate::load::code::Format;
use crate::load::mentions;
use crate::load::stacks::inline;
use crate::model::{Code, Deployment, Function, Setting, StreamSource};
use crate::source::{Node, Partial, Piece, Reference, Text, normalize};
use crate::syntax::Language;

const SAM_FUNCTION: &str = "AWS::Serverless::Function";

/// Reads what a template runs. No condition is decided, so a setting has every value that it can.
pub(in crate::load::stacks) struct Functions<'a> {
    pub(super) evaluator: Evaluator<'a>,
    pub(super) resources: &'a [Scoped<'a>],
    pub(super) attachments: Attachments,
    /// The functions that are defined outside the template, by the ids that they have in it.
    pub generated_ids: FxHashMap<Text, Text>,
    by_id: FxHashMap<&'a str, &'a Scoped<'a>>,
}

/// An evaluated value as text, in which a dynamic reference or a placeholder is a hole too.
pub(super) fn text_of(value: &Node) -> Option<Partial<Reference>> {
    let text: Partial<_> = (value.as_partial()?.into_iter())
        .flat_map(|piece| match piece {
            Piece::Literal(text) => Partial::with_placeholders(&text),
            Piece::Hole(hole) => Partial::hole(hole),
        })
        .collect();
    let dynamic = text.split_once("{{resolve:").and_then(|(before, rest)| {
        let (inside, after) = rest.split_once("}}")?;
        let reference = match inside.split_once(":") {
            Some((service, name)) if service.as_literal() == Some("ssm") => {
                Reference::Stored(name.split_once(":").map_or(name, |(name, _version)| name))
            }
            _ => Reference::Opaque(inside.to_string().into()),
        };
        Some(Partial::join([before, Partial::hole(reference), after], ""))
    });
    dynamic.or(Some(text))
}

impl<'a> Functions<'a> {
    pub(super) fn new(template: &'a Template<'a>, resources: &'a [Scoped<'a>]) -> Self {
        let mut functions = Self {
            evaluator: Evaluator::new(template, Branch::undecided(), &[]),
            resources,
            attachments: Attachments::default(),
            generated_ids: FxHashMap::default(),
            by_id: resources.iter().map(|it| (it.key.value.as_str(), it)).collect(),
        };
        functions.attachments = functions.find_attachments();
        functions.evaluator.scope.clear();
        functions
    }

    pub(super) fn add_to(&mut self, deployment: &mut Deployment) {
        let mut mappings = Vec::new();
        for resource in self.resources {
            self.enter(resource);
            let functions = &mut deployment.functions;
            match resource.resource_type() {
                SAM_FUNCTION | "AWS::Lambda::Function" => functions.extend(self.lambda(resource)),
                "AWS::AppSync::Resolver" | "AWS::AppSync::FunctionConfiguration" => {
                    functions.extend(self.resolver(resource))
                }
                "AWS::Serverless::GraphQLApi" => functions.extend(self.api_functions(resource)),
                "AWS::Serverless::StateMachine" | "AWS::StepFunctions::StateMachine" => {
                    functions.extend(self.state_machine(resource))
                }
                "AWS::Lambda::EventSourceMapping" => mappings.extend(self.mapping(resource)),
                "AWS::SSM::Parameter" => {
                    let name = self.text(resource.property("Name")).map(Reference::Stored);
                    deployment.exports.extend(name.zip(self.text(resource.property("Value"))))
                }
                kind if kind.contains("Api")
                    && mentions(resource.value.span.text(), ":dynamodb:action/") =>
                {
                    deployment.unread_requests.push(resource.value.span.clone())
                }
                _ => {}
            }
        }
        let mut streams = FxHashMap::<_, Vec<_>>::default();
        mappings.into_iter().for_each(|(id, source)| streams.entry(id).or_default().push(source));
        for function in &mut deployment.functions {
            function.streams.extend(streams.remove(&function.id).into_iter().flatten());
        }
    }

    pub(super) fn enter(&mut self, entry: &Scoped<'_>) {
        self.evaluator.scope.clone_from(&entry.scope);
    }

    pub fn resource(&self, id: &str) -> Option<&'a Scoped<'a>> {
        self.by_id.get(id).copied()
    }

    /// The id of the resource of this stack that an evaluated value refers to.
    pub(super) fn local_id(&self, value: &Node) -> Option<Text> {
        match value.unresolved()?.text.as_ref()?.as_hole()? {
            Reference::Resource { stack, id, .. } if *stack == self.evaluator.template.stack => {
                Some(id.clone())
            }
            _ => None,
        }
    }

    pub fn value(&mut self, written: Option<&Node>) -> Option<Node> {
        Some(self.evaluator.evaluate(written?)).filter(|it| !it.is_null())
    }

    pub fn text(&mut self, written: Option<&Node>) -> Option<Partial<Reference>> {
        text_of(&self.value(written)?)
    }

    pub fn settings(&mut self, written: Option<&Node>) -> Vec<Setting> {
        let map = self.value(written);
        let entries = map.iter().flat_map(Node::entries);
        entries
            .filter_map(|it| {
                Some(Setting { name: it.key.value.clone(), value: text_of(&it.value)? })
            })
            .collect()
    }

    /// A stream's ARN, unless it is plainly that of something other than a table.
    pub fn stream(&mut self, arn: &Node, has_filter: bool) -> Option<StreamSource> {
        let value = self.value(Some(arn))?;
        let source = self.local_id(&value).and_then(|id| self.resource(&id));
        let stream = text_of(&value)?;
        let is_other = source
            .is_some_and(|it| super::TableType::named(it.resource_type()).is_none())
            || stream
                .prefix()
                .split(':')
                .rev()
                .skip(1)
                .any(|it| ["sqs", "kinesis", "kafka"].contains(&it));
        (!is_other).then(|| StreamSource { span: arn.span.clone(), stream, has_filter })
    }

    /// A value that only locates code, as the defaults give it.
    fn word(&self, written: Option<&Node>) -> Option<Text> {
        let Evaluator { template, scope, .. } = &self.evaluator;
        Evaluator::new(template, Branch::by_defaults(), scope)
            .evaluate(written?)
            .as_str()
            .map(Text::from)
    }

    fn path(&self, written: Option<&Node>) -> Option<PathBuf> {
        let path = self.word(written).filter(|it| !it.contains("://"))?.replace('\\', "/");
        Some(normalize(&self.evaluator.template.stack.directory().join(path)))
    }

    fn lambda(&mut self, resource: &Scoped<'_>) -> Option<Function> {
        let (template, own) = (self.evaluator.template, resource.value.get("Properties")?);
        let shared = template
            .root
            .get_path(&["Globals", "Function"])
            .filter(|_| resource.resource_type() == SAM_FUNCTION);
        let layers = || [Some(own), shared].into_iter().flatten();
        let get = |name: &str| layers().find_map(|it| it.get(name));
        let mut settings: Vec<_> = layers()
            .flat_map(|it| self.settings(it.get_path(&["Environment", "Variables"])))
            .collect();
        let (handler, runtime) =
            (self.word(get("Handler")).unwrap_or_default(), self.word(get("Runtime")));
        let function = handler.rsplit('.').next();
        let code = if let Some(code) = own.get("InlineCode").or(own.get_path(&["Code", "ZipFile"]))
        {
            let is_python = runtime.as_ref().is_some_and(|it| it.starts_with("python"));
            let format = if is_python {
                Format::Program(Language::Python)
            } else {
                Format::Program(Language::JavaScript)
            };
            self.inline(code, format, function, &mut settings)?
        } else {
            let metadata = |path: &[&str]| resource.value.get("Metadata")?.get_path(path);
            let directory =
                self.path(get("CodeUri").or(own.get("Code")).or(metadata(&["DockerContext"])));
            let directory = directory
                .or(own.get("Code").is_none().then(|| template.stack.directory().to_owned()));
            let entry_point = metadata(&["BuildProperties", "EntryPoints"]).and_then(|it| {
                Some(normalize(&directory.as_ref()?.join(it.items().first()?.as_str()?)))
            });
            match entry_point.filter(|it| template.run.context.read_if_there(it).is_ok()) {
                Some(path) => Code::File { path, function: function.map(Text::from) },
                None => Code::Handler { directory, handler },
            }
        };
        let events = own
            .entries_at("Events")
            .iter()
            .filter(|it| it.value.get_str("Type") == Some("DynamoDB"));
        let streams = events.filter_map(|it| it.value.get("Properties"));
        let streams = streams
            .filter_map(|it| self.stream(it.get("Stream")?, it.get("FilterCriteria").is_some()));
        let streams = streams.collect();
        Some(Function {
            runtime,
            settings,
            streams,
            role: self.role_of(resource),
            ..named(resource, code)
        })
    }

    fn mapping(&mut self, resource: &Scoped<'_>) -> Option<(Text, StreamSource)> {
        let function = self.value(resource.property("FunctionName"))?;
        let mut id = self.local_id(&function)?;
        // An alias or a version stands for its function.
        if let Some(alias) =
            self.resource(&id).filter(|it| !it.resource_type().ends_with("::Function"))
        {
            id = self
                .value(alias.property("FunctionName"))
                .and_then(|it| self.local_id(&it))
                .unwrap_or(id);
        }
        let id = self.generated_ids.get(&id).cloned().unwrap_or(id);
        let has_filter = resource.property("FilterCriteria").is_some();
        Some((id, self.stream(resource.property("EventSourceArn")?, has_filter)?))
    }

    fn inline(
        &mut self,
        written: &Node,
        format: Format,
        function: Option<&str>,
        settings: &mut Vec<Setting>,
    ) -> Option<Code> {
        let text = self.value(Some(written))?.as_partial()?;
        Some(inline::script(&text, &written.span, format, function, settings))
    }

    fn resolver(&mut self, resource: &Scoped<'_>) -> Option<Function> {
        let name = self.value(resource.property("DataSourceName"))?;
        let source = self.local_id(&name).and_then(|id| self.resource(&id)).or_else(|| {
            let mut sources =
                self.resources.iter().filter(|it| it.resource_type() == "AWS::AppSync::DataSource");
            sources.find(|it| self.text(it.property("Name")) == text_of(&name))
        });
        let table =
            self.text(source.and_then(|it| it.property("DynamoDBConfig")?.get("TableName")));
        let unknown = || {
            Partial::hole(Reference::Opaque(
                name.as_partial().unwrap_or_default().to_string().into(),
            ))
        };
        let mut settings = Vec::new();
        let mut inline = |name, format, function| {
            self.inline(resource.property(name)?, format, function, &mut settings)
        };
        let inline = inline("RequestMappingTemplate", Format::Velocity, None)
            .or_else(|| inline("Code", Format::Program(Language::JavaScript), Some("request")));
        let file = |name, function: Option<&str>| {
            Some(Code::File {
                path: self.path(resource.property(name))?,
                function: function.map(Text::from),
            })
        };
        let code = inline
            .or_else(|| file("RequestMappingTemplateS3Location", None))
            .or_else(|| file("CodeS3Location", Some("request")))?;
        Some(Function {
            settings,
            data_source: Some(table.unwrap_or_else(unknown)),
            ..named(resource, code)
        })
    }

    fn api_functions(&mut self, api: &Scoped<'_>) -> Vec<Function> {
        let entries = api.property("Functions").map_or(&[][..], Node::entries).iter();
        let functions = entries.filter_map(|entry| {
            let table = ["DynamoDb", entry.value.get_str("DataSource")?, "TableName"];
            let data_source = Some(self.text(api.property("DataSources")?.get_path(&table))?);
            let mut settings = Vec::new();
            let code = match entry.value.get("InlineCode") {
                Some(code) => self.inline(
                    code,
                    Format::Program(Language::JavaScript),
                    Some("request"),
                    &mut settings,
                )?,
                None => Code::File {
                    path: self.path(entry.value.get("CodeUri"))?,
                    function: Some("request".into()),
                },
            };
            Some(Function {
                settings,
                data_source,
                ..Function::new(entry.key.value.clone(), &entry.key.span, code)
            })
        });
        functions.collect()
    }

    fn state_machine(&mut self, resource: &Scoped<'_>) -> Option<Function> {
        let mut settings = self.settings(resource.property("DefinitionSubstitutions"));
        let code = match (
            self.value(resource.property("Definition")),
            resource.property("DefinitionString"),
        ) {
            (Some(tree), _) => inline::states(&tree, &mut settings),
            (_, Some(text)) => self.inline(text, Format::States, None, &mut settings)?,
            _ => {
                let file = resource
                    .property("DefinitionUri")
                    .or(resource.property("DefinitionS3Location"));
                Code::File { path: self.path(file)?, function: None }
            }
        };
        Some(Function { settings, role: self.role_of(resource), ..named(resource, code) })
    }
}

fn named(resource: &Scoped<'_>, code: Code) -> Function {
    Function::new(resource.key.value.clone(), &resource.key.span, code)
}
