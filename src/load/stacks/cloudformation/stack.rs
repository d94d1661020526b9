//! One stack's deployment, with those that are nested in it.

use std::path::Path;

use super::branch::Branch;
use super::evaluate::Evaluator;
use super::functions::Functions;
use super::references::allows;
use super::template::{Scoped, Template};
use super::{files, tables};
use crate::load::stacks::unchecked::{report_hidden_tables, suggests_tables};
use crate::model::{Deployment, Function, Setting};
use crate::source::{Located, Problem, Reference, parse_documents};

pub(super) const NESTED_TYPES: [&str; 2] =
    ["AWS::CloudFormation::Stack", "AWS::Serverless::Application"];
const MAX_DEPTH: usize = 16;
/// What a nested stack counts for in the limit on steps, which so allows 2,500 of them.
const STEPS_PER_STACK: usize = 2000;

pub(super) type MoreFunctions<'f> = &'f mut dyn FnMut(&mut Functions<'_>) -> Vec<Function>;

/// Without `more_functions`, only tables are read.
pub(super) fn read(
    template: &Template<'_>,
    more_functions: Option<MoreFunctions<'_>>,
) -> Result<Deployment, Problem> {
    let context = template.run.context;
    for (name, value) in &context.inputs.parameters {
        if template.parameter(name).is_some_and(|it| allows(it, value)) {
            context.take_parameter(name);
        }
    }
    let resources = template.section("Resources")?;
    let mut deployment =
        Deployment::new(template.stack.clone(), tables::read(template, &resources)?);
    for resource in resources.iter().filter(|it| NESTED_TYPES.contains(&it.resource_type())) {
        deployment.children.extend(child(template, resource, more_functions.is_some())?);
    }
    if let Some(more_functions) = more_functions {
        let mut functions = Functions::new(template, &resources);
        deployment.functions = more_functions(&mut functions);
        functions.add_to(&mut deployment);
        add_outputs(template, &mut functions, &mut deployment)?;
    }
    Ok(deployment)
}

fn add_outputs(
    template: &Template<'_>,
    functions: &mut Functions<'_>,
    deployment: &mut Deployment,
) -> Result<(), Problem> {
    for output in template.section("Outputs")? {
        functions.enter(&output);
        let Some(value) = functions.text(output.value.get("Value")) else { continue };
        let export = functions.text(output.value.get_path(&["Export", "Name"]));
        deployment.exports.extend(export.map(|name| (Reference::Import(name), value.clone())));
        deployment.outputs.push(Setting { name: output.key.value, value });
    }
    Ok(())
}

/// A nested stack whose template cannot be read is empty, and has only that file's name.
fn child(
    parent: &Template<'_>,
    resource: &Scoped<'_>,
    reads_functions: bool,
) -> Result<Option<Deployment>, Problem> {
    let (context, id) = (parent.run.context, &resource.key.value);
    if !Evaluator::new(parent, Branch::undecided(), &resource.scope).may_exist(resource) {
        return Ok(None);
    }
    let written = resource.value.get_path(&["Metadata", "aws:asset:path"]);
    let written = written.or(resource.property("Location")).or(resource.property("TemplateURL"));
    let mut evaluator = Evaluator::new(parent, Branch::by_defaults(), &resource.scope);
    let location = written.and_then(|it| evaluator.evaluate(it).as_partial()).unwrap_or_default();
    let is_open = |path: &Path| {
        parent.stack.path() == path || parent.ancestors().any(|(it, _)| it.stack.path() == path)
    };
    let file = files::locate(&location, parent.stack.directory(), context)
        .filter(|it| !is_open(it.path()) && parent.ancestors().count() < MAX_DEPTH);
    parent.spend(STEPS_PER_STACK + file.as_ref().map_or(0, |it| it.text().len() / 32));
    parent.check_budget(&resource.key.span)?;
    let name = location.suffix().rsplit('/').next().unwrap_or_default();
    // An application from a repository has a map for its location, and is someone else's.
    if file.is_none()
        && !location.pieces().is_empty()
        && (suggests_tables(name) || suggests_tables(id))
    {
        context.unchecked(
            &resource.key.span,
            format!("the template of {id} was not found, so its tables are not checked with what it is passed"),
            "keep that template beside this one, under the file name in the URL",
        );
    }
    // A broken template is left to stand alone, and is reported then.
    let root = file.and_then(|it| parse_documents(&it).ok()?.into_iter().next());
    let Some(root) = root.filter(|it| it.get("Resources").is_some()) else {
        let address = Located::new(parent.stack.address(id), &resource.key.span);
        context.record(|history| history.unread_stacks.push(address));
        return Ok(Some(Deployment::new(
            parent.stack.nested(id.clone(), Path::new(name)),
            Vec::new(),
        )));
    };
    context.include(root.span.path());
    report_hidden_tables(&root, context);
    let stack = parent.stack.nested(id.clone(), root.span.path());
    context.record(|history| history.nested.push(stack.clone()));
    let root = files::with_includes(&root, context);
    let template = Template::new(&root, stack, parent.run, Some((parent, resource)))?;
    let mut no_more = |_: &mut Functions<'_>| Vec::new();
    read(&template, reads_functions.then_some(&mut no_more)).map(Some)
}
