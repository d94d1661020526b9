//! A configuration's functions, resolvers and state machines.

use std::path::PathBuf;
use std::rc::Rc;

use super::evaluate::Evaluator;
use super::instance::{Configuration, Instance};
use super::module::Blocks;
use super::syntax::{Accessor, Block, Expr, Form};
use crate::load::code::Language;
use crate::load::mentions;
use crate::load::stacks::inline;
use crate::model::{Code, Function, Setting};
use crate::source::{Node, Partial, normalize};

const FUNCTION: &str = "aws_lambda_function";
const STATE_MACHINE: &str = "aws_sfn_state_machine";
const ARCHIVE: &str = "archive_file";
const DATA_SOURCE_TYPE: &str = "aws_appsync_datasource";
/// The kinds of resource and of data that are read.
pub(super) const TYPES: [&str; 6] = [
    FUNCTION,
    STATE_MACHINE,
    ARCHIVE,
    DATA_SOURCE_TYPE,
    "aws_appsync_resolver",
    "aws_appsync_function",
];

impl Configuration<'_> {
    pub fn add_wiring<'c>(&'c self, instance: &Rc<Instance<'c>>, functions: &mut Vec<Function>) {
        let module = instance.contents.module;
        let of_kind = |kind| {
            module
                .named_blocks(kind, |file| TYPES.iter().any(|it| mentions(file.source.text(), it)))
        };
        let (resources, data) = (of_kind("resource"), of_kind("data"));
        let mut evaluator = Evaluator::new(self, instance, Vec::new());
        for block in resources.values().filter(|it| TYPES.contains(&it.label(0))) {
            for repetition in evaluator.repetitions(block) {
                functions.extend(evaluator.with_bindings(repetition.bindings, |this| {
                    match block.label(0) {
                        FUNCTION => this.function(block, [&resources, &data]),
                        STATE_MACHINE => this.script(
                            block,
                            block.body.attribute("definition")?,
                            Language::States,
                            Vec::new(),
                        ),
                        _ => this.resolver(block, &resources),
                    }
                }));
            }
        }
        for block in module.named_blocks("module", |file| !file.sources.is_empty()).values() {
            let callee = self.modules.callee(instance, block).filter(|it| {
                it.files.iter().any(|file| {
                    !file.sources.is_empty()
                        || TYPES.iter().any(|it| mentions(file.source.text(), it))
                })
            });
            for repetition in evaluator.repetitions(block) {
                match callee {
                    Some(callee) => self.add_wiring(
                        &Instance::called(instance, block, callee, repetition),
                        functions,
                    ),
                    // A module that is not installed, and takes a handler, makes a function of it.
                    None => {
                        functions.extend(evaluator.with_bindings(repetition.bindings, |this| {
                            this.function(block, [&resources, &data])
                        }))
                    }
                }
            }
        }
    }
}

/// The block of a kind that an expression refers to, as `data.archive_file.code.output_path` does.
fn referred<'a>(expression: &Expr, kind: &str, among: &[&'a Blocks<'_>]) -> Option<&'a Block> {
    let Form::Traversal(start, accessors) = &expression.form else { return None };
    let attributes = accessors
        .iter()
        .filter_map(|it| if let Accessor::Attribute(name) = it { Some(name) } else { None });
    let name = start.as_word().into_iter().chain(attributes).skip_while(|it| *it != kind).nth(1)?;
    among.iter().find_map(|blocks| super::module::find(blocks, kind, name))
}

fn named(block: &Block, code: Code) -> Function {
    Function::new(block.label(1), block.span(), code)
}

impl Evaluator<'_, '_> {
    fn node(&mut self, expression: &Expr) -> Node {
        let value = self.settle(expression);
        super::tree::Converter { stack: &self.configuration.stack, call: None }.node(&value)
    }

    fn settings(&mut self, map: Option<&Expr>) -> Vec<Setting> {
        let map = map.map(|it| self.node(it));
        map.iter()
            .flat_map(Node::entries)
            .map(|it| Setting {
                name: it.key.value.clone(),
                value: it.value.as_partial().unwrap_or_default(),
            })
            .collect()
    }

    fn path(&mut self, expression: &Expr) -> Option<PathBuf> {
        Some(normalize(&self.configuration.directory.join(self.node(expression).as_str()?)))
    }

    fn function(&mut self, block: &Block, blocks: [&Blocks<'_>; 2]) -> Option<Function> {
        let body = &block.body;
        let handler = self.node(body.attribute("handler")?).as_str()?.into();
        let nested = body
            .blocks
            .iter()
            .filter(|it| it.generates() == "environment")
            .flat_map(|it| std::iter::once(it).chain(&it.body.blocks));
        let variables = nested.filter_map(|it| it.body.attribute("variables")).next();
        let settings = self.settings(
            variables.or(body
                .attributes
                .iter()
                .find(|(name, _)| name.value.contains("environment_var"))
                .map(|(_, value)| value)),
        );
        let archive = body
            .attributes
            .iter()
            .find_map(|(_, value)| referred(value, ARCHIVE, &blocks))
            .map_or(body, |it| &it.body);
        let source = ["source_dir", "source_path", "source_file"]
            .iter()
            .find_map(|name| self.path(archive.attribute(name)?));
        let directory = source.map(|it| if it.is_file() { it.with_file_name("") } else { it });
        Some(Function { settings, ..named(block, Code::Handler { directory, handler }) })
    }

    fn resolver(&mut self, block: &Block, resources: &Blocks<'_>) -> Option<Function> {
        let source =
            referred(block.body.attribute("data_source")?, DATA_SOURCE_TYPE, &[resources])?;
        let table = self
            .node(source.body.blocks_of("dynamodb_config").next()?.body.attribute("table_name")?);
        let data_source = table.as_partial();
        let function = match block.body.attribute("code") {
            Some(code) => self.script(block, code, Language::JavaScript, Vec::new()),
            None => self.script(
                block,
                block
                    .body
                    .attribute("request_template")
                    .or(block.body.attribute("request_mapping_template"))?,
                Language::Velocity,
                Vec::new(),
            ),
        };
        Some(Function { data_source, ..function? })
    }

    fn script(
        &mut self,
        block: &Block,
        expression: &Expr,
        language: Language,
        mut settings: Vec<Setting>,
    ) -> Option<Function> {
        let function = (language == Language::JavaScript).then_some("request");
        let code = match &expression.form {
            Form::Call { name, arguments, .. } if name == "file" || name == "templatefile" => {
                settings.extend(self.settings(arguments.get(1)));
                Code::File {
                    path: self.path(arguments.first()?)?,
                    function: function.map(Into::into),
                }
            }
            Form::Call { name, arguments, .. } if name == "jsonencode" => {
                inline::states(&self.node(arguments.first()?), &mut settings)
            }
            Form::Template(pieces) => {
                let pieces: Vec<_> = pieces.iter().map(|it| self.node(it)).collect();
                let text = Partial::join(pieces.iter().filter_map(Node::as_partial), "");
                inline::script(&text, &expression.span, language, function, &mut settings)
            }
            _ => {
                let text = Partial::literal(self.node(expression).as_str()?);
                inline::script(&text, &expression.span, language, function, &mut settings)
            }
        };
        Some(Function { settings, ..named(block, code) })
    }
}
