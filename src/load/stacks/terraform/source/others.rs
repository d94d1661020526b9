//! Finds the resources that run code, feed it or grant it access, and evaluates what is read of them.

use std::rc::Rc;

use super::evaluate::Evaluator;
use super::instance::{Configuration, Instance};
use super::module::{File, Module};
use super::resources::Arguments;
use super::syntax::{Block, Form};
use super::value::Value;
use crate::load::mentions;
use crate::load::stacks::terraform::deployment::{MODULE, SCRIPTS, arguments_of};
use crate::load::stacks::terraform::shape::Resource;

impl Configuration<'_> {
    pub fn add_others<'c>(&'c self, instance: &Rc<Instance<'c>>, resources: &mut Vec<Resource>) {
        let module = instance.contents.module;
        let mut evaluator = Evaluator::new(self, instance, Vec::new());
        for kind in ["resource", "data"] {
            for block in module.named_blocks(kind, File::has_others).values() {
                let Some(read) = arguments_of(kind, block.label(0)) else { continue };
                for repetition in evaluator.repetitions(block) {
                    let evaluate = |this: &mut Evaluator<'_, '_>| this.with_scripts(block, read);
                    resources.push(evaluator.resource(block, repetition, evaluate));
                }
            }
        }
        for block in module.named_blocks("module", |file| !file.sources.is_empty()).values() {
            let callee = self.modules.callee(instance, block).filter(|it| !it.files.is_empty());
            if callee.is_some_and(|it| !may_have_others(it)) {
                continue;
            }
            for repetition in evaluator.repetitions(block) {
                let Some(callee) = callee else {
                    let call = evaluator.resource(block, repetition, |this| {
                        this.arguments(&block.body, &is_read_of_module)
                    });
                    resources.push(Resource { kind: MODULE.into(), ..call });
                    continue;
                };
                self.context.include(&callee.directory);
                self.add_others(&Instance::called(instance, block, callee, repetition), resources);
            }
        }
    }
}

fn may_have_others(module: &Module) -> bool {
    module.files.iter().any(|file| !file.sources.is_empty() || file.has_others())
}

/// A module that is not installed may make a function of a handler, or add to a role.
fn is_read_of_module(input: &str) -> bool {
    ["handler", "runtime", "source_dir", "source_file", "source_path"].contains(&input)
        || input.contains("environment_var")
        || input.contains("role")
}

impl File {
    fn has_others(&self) -> bool {
        let kinds =
            ["aws_lambda_", "aws_iam_", "aws_appsync_", "aws_sfn_", "aws_ssm_", "archive_file"];
        self.mentions_dynamodb || kinds.iter().any(|it| mentions(self.source.text(), it))
    }
}

impl Evaluator<'_, '_> {
    /// Code is left where it is written, so that findings can point into it: a call that reads a file
    /// becomes `{ file, variables }`, and one that encodes a value becomes `{ encoded }`.
    fn with_scripts(&mut self, block: &Block, read: &[&str]) -> Arguments {
        let mut arguments = self.arguments(&block.body, &|name| read.contains(&name));
        for (key, expression) in &block.body.attributes {
            let is_script = SCRIPTS.contains(&key.value.as_str());
            let (true, span) = (is_script, &expression.span) else { continue };
            let value = match &expression.form {
                Form::Call { name, arguments, .. }
                    if ["file", "templatefile", "jsonencode"].contains(&name.as_str()) =>
                {
                    let first = if name == "jsonencode" { "encoded" } else { "file" };
                    let values: Vec<_> = arguments.iter().map(|it| self.settle(it)).collect();
                    Value::record([first, "variables"].into_iter().zip(values), span)
                }
                _ => self.settle(expression),
            };
            arguments.push((Value::string(key.value.clone(), &key.span), value));
        }
        arguments
    }
}
