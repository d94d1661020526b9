//! A Terragrunt unit, which applies a module with its `inputs` for variables.

use std::path::Path;
use std::rc::Rc;

use super::evaluate::Evaluator;
use super::instance::{Configuration, Instance};
use super::module::{Module, may_make_tables};
use super::syntax::{Accessor, Block, Body, Expr, Form};
use super::value::Value;
use crate::load::mentions;
use crate::load::stacks::unchecked::report_broken_file;
use crate::source::{Located, Problem, Span, Text, directory_of, display_path};

pub(super) const FILE_NAME: &str = "terragrunt.hcl";
const INPUTS: &str = "inputs";
/// Words by which a configuration gives variables in some way that is not followed.
const OTHER_SOURCES: [&str; 3] = ["extra_arguments", ".tfvars", "merge_strategy"];

/// What a configuration says, with those that it includes.
#[derive(Default)]
struct Settings {
    source: Option<Value>,
    inputs: Vec<(Value, Value)>,
    /// Whether there may be other inputs.
    is_open: bool,
    /// Why a configuration that is included could not be read.
    flaw: Option<Problem>,
}

impl Configuration<'_> {
    /// The module that a unit applies. `None` if that is not to be had.
    pub fn applied_by<'c>(&'c self, unit: &'c Module) -> Option<Rc<Instance<'c>>> {
        let (context, caller, mut settings) =
            (self.context, Instance::root(unit), Settings::default());
        let file = &unit.files.first()?.source;
        let body = match unit.files[0].body() {
            Ok(body) => body,
            Err(problem) => {
                let has_tables = ["dynamo", "hash_key"].iter().any(|it| mentions(file.text(), it))
                    || self.names_module_with_tables(file.text());
                has_tables.then(|| self.modules.report(problem.clone()));
                return None;
            }
        };
        let mut included = Vec::new();
        for block in body.blocks_of("include") {
            let path = block.body.attribute("path");
            let path = path.map(|it| Evaluator::new(self, &caller, Vec::new()).settle(it));
            let Some(parent) = path.and_then(|it| self.modules.file(it.as_str()?)) else {
                settings.is_open = true;
                continue;
            };
            self.add_settings(parent, Vec::new(), &mut settings);
            let name = Value::string(block.label(0), block.span());
            included.push((name, self.exposed(parent, block.span())));
        }
        let start = Span::new(file, 0..0);
        let bindings = vec![("include".into(), Value::object(included, &start))];
        self.add_settings(unit, bindings, &mut settings);
        settings.is_open |=
            context.list(self.directory).iter().any(|it| it.to_string_lossy().contains(".tfvars"));

        let own = body.blocks_of("terraform").map(Block::span).next();
        let own =
            body.attributes.iter().find(|it| it.0.value == INPUTS).map(|it| &it.0.span).or(own);
        let span = own.unwrap_or(&start);
        let source = match &settings.source {
            Some(source) => source.as_str().unwrap_or("?").to_owned(),
            None => ".".to_owned(),
        };
        // Terragrunt's `//` marks what to copy, and its registry has a scheme.
        let source = if source.starts_with('.') { source.replace("//", "/") } else { source };
        let source = source.replace("tfr:///", "");
        let mut call = Block {
            kind: Located::new("module".into(), span),
            labels: vec![Located::new(self.directory.file_name()?.to_string_lossy().into(), span)],
            body: Body::default(),
            extent: span.clone(),
        };
        let names = settings.inputs.iter().filter_map(|(name, _)| name.as_str().map(Text::from));
        call.body.attributes = names.map(|it| input(it, span)).collect();
        call.body
            .attributes
            .push((Located::new("source".into(), span), Expr::text(&*source, span)));
        let module = match source.as_str() {
            "." => Some(self.modules.get(self.directory)),
            _ => self.modules.callee(&caller, &call),
        };
        let Some(module) = module.filter(|it| !it.files.is_empty()) else {
            if settings.source.is_some() && may_make_tables(&call) && !self.is_parent() {
                context.unchecked(
                    span,
                    "the module that this applies is not in the project, so its tables are not checked",
                    "check a plan, as `terragrunt show -json` prints it, and suppress this finding",
                );
            }
            return None;
        };
        context.include(&module.directory);
        if let Some(problem) = settings.flaw.filter(|_| self.modules.may_have_tables(module)) {
            report_broken_file(&problem, span, context);
        }
        if settings.is_open {
            let declared = module.named_blocks("variable", |_| true);
            let others = declared.keys().filter(|(it, _)| call.body.attribute(it).is_none());
            for name in others.map(|(it, _)| Text::from(*it)).collect::<Vec<_>>() {
                let unknown = Value::input(name.clone(), "Terragrunt may set it", span);
                settings.inputs.push((Value::string(name.clone(), span), unknown));
                call.body.attributes.push(input(name, span));
            }
        }
        let inputs = vec![(INPUTS.into(), Value::object(settings.inputs, span))];
        Some(Instance::applied(&caller, call, module, inputs))
    }

    /// Whether text that does not parse has the relative path of a module that makes tables.
    fn names_module_with_tables(&self, text: &str) -> bool {
        let paths = text.split('"').filter_map(|it| Some(it[it.find("../")?..].replace("//", "/")));
        paths
            .filter_map(|it| self.context.within(self.directory, &it))
            .any(|it| self.modules.may_have_tables(self.modules.get(&it)))
    }

    /// Whether the configuration is there for the units below it to include.
    fn is_parent(&self) -> bool {
        let mut below = self.context.folders(self.directory).into_iter();
        below.any(|it| self.context.list(&it).iter().any(|it| it.ends_with(FILE_NAME)))
    }

    fn add_settings<'c>(
        &'c self,
        module: &'c Module,
        bindings: Vec<(Text, Value)>,
        settings: &mut Settings,
    ) {
        let mut evaluator = Evaluator::new(self, &Instance::root(module), bindings);
        for file in &module.files {
            settings.is_open |= OTHER_SOURCES.iter().any(|it| mentions(file.source.text(), it));
            let body = match file.body() {
                Ok(body) => body,
                Err(problem) => {
                    (settings.is_open, settings.flaw) = (true, Some(problem.clone()));
                    continue;
                }
            };
            let source = body.blocks_of("terraform").find_map(|it| it.body.attribute("source"));
            settings.source = source.map(|it| evaluator.settle(it)).or(settings.source.take());
            if let Some(inputs) = body.attribute(INPUTS).map(|it| evaluator.settle(it)) {
                if inputs.is_unknown() || inputs.has_unknown_key() {
                    // It may override anything that was included.
                    (settings.is_open, settings.inputs) = (true, Vec::new());
                }
                let named = inputs.entries().filter(|(name, _)| name.as_str().is_some());
                settings.inputs.extend(named.map(|(name, it)| (name.clone(), it.clone())));
            }
        }
    }

    /// The locals and the inputs of a configuration, as another sees them.
    fn exposed<'c>(&'c self, module: &'c Module, span: &Span) -> Value {
        let mut evaluator = Evaluator::new(self, &Instance::root(module), Vec::new());
        let Some(Ok(body)) = module.files.first().map(|it| it.body()) else {
            return Value::unknown("its file is not valid", span);
        };
        let locals = body.blocks_of("locals").flat_map(|it| &it.body.attributes);
        let locals: Vec<_> = locals
            .map(|(name, it)| (Value::string(name.value.clone(), &name.span), evaluator.settle(it)))
            .collect();
        let inputs = body.attribute(INPUTS).map(|it| evaluator.settle(it));
        let inputs = inputs.unwrap_or_else(|| Value::object([], span));
        Value::record([("locals", Value::object(locals, span)), (INPUTS, inputs)], span)
    }
}

/// An argument that hands on one of the inputs.
fn input(name: Text, span: &Span) -> (Located<Text>, Expr) {
    let inputs = Expr { span: span.clone(), form: Form::Variable(INPUTS.into()) };
    let form = Form::Traversal(Box::new(inputs), vec![Accessor::Attribute(name.clone())]);
    (Located::new(name, span), Expr { span: span.clone(), form })
}

impl Evaluator<'_, '_> {
    /// Terragrunt's own functions. They give paths from the unit, so no value depends on the machine.
    pub(super) fn terragrunt_function(
        &self,
        name: &str,
        arguments: &[Value],
        span: &Span,
    ) -> Option<Value> {
        let (configuration, given) = (self.configuration, arguments.first().map(Value::as_str));
        let (context, directory) = (configuration.context, configuration.directory);
        let relative = |path: &Path| {
            let path = display_path(path, directory);
            Value::string(if path.starts_with("..") { path } else { format!("./{path}") }, span)
        };
        match name {
            "get_terragrunt_dir" | "get_original_terragrunt_dir" => Some(Value::string(".", span)),
            "get_parent_terragrunt_dir" if self.instance.contents.module.directory != directory => {
                Some(relative(&self.instance.contents.module.directory))
            }
            "get_repo_root" | "get_path_to_repo_root" => {
                crate::source::repository_root(directory).map(relative)
            }
            "find_in_parent_folders" => {
                let name = given.unwrap_or(Some(FILE_NAME))?;
                let above = (1..directory.iter().count()).map(|it| "../".repeat(it) + name);
                let mut paths = above.map_while(|it| context.within(directory, &it));
                let is_there = |it: &Path| context.list(directory_of(it)).iter().any(|at| at == it);
                paths.find(|it| is_there(it)).map(|it| relative(&it))
            }
            "read_terragrunt_config" => {
                Some(configuration.exposed(configuration.modules.file(given??)?, span))
            }
            _ => None,
        }
    }
}
