//! Serverless Framework services, whose `resources` are CloudFormation once variables are resolved.

mod dotenv;
mod functions;
mod merge;
mod resources;
mod stages;
mod variables;

use self::functions::Service;
use self::stages::Stage;
use self::variables::{Files, Resolver};
use super::{Claim, Context, Format, cloudformation, mentions, mentions_tables};
use crate::model::{Choice, Deployment, Environment, Setting};
use crate::source::{Node, Partial, Problem, Reference, Stack};

pub(super) const FORMAT: Format = Format { claim, read };

const STAGE: &str = "the stage";

fn claim(text: &str) -> Claim {
    if !(mentions(text, "service") && mentions(text, "provider")) {
        Claim::No
    } else if mentions(text, "resources") && cloudformation::declared_table(text).is_some() {
        Claim::Yes
    } else if mentions(text, "${file(") || mentions(text, "AWS::") || mentions_tables(text) {
        Claim::Maybe
    } else {
        Claim::No
    }
}

/// The name by which other services reach its outputs, with `${cf:...}`.
fn stack_name(resolver: &mut Resolver<'_>, stage: &Node) -> Option<Partial<Reference>> {
    let root = resolver.root;
    if root.get("provider").is_some_and(|it| it.get("stackName").is_some()) {
        return resolver.descend(root, "provider.stackName")?.as_partial();
    }
    let service = root.get("service")?;
    let service = service.get("name").unwrap_or(service).as_str()?;
    Some(Partial::join([Partial::literal(service), stage.as_partial()?], "-"))
}

pub(super) fn read(root: &Node, context: &Context<'_>) -> Result<Deployment, Problem> {
    let (stack, files) = (Stack::File(root.span.path().into()), Files::default());
    if root.get("service").is_none() {
        return Ok(Deployment::new(stack, Vec::new()));
    }
    context.take_parameter("stage");
    let chosen = context.inputs.parameters.get("stage").map(|it| Stage::Named(it.into()));
    let mut resolver =
        Resolver::new(root, context, &files, chosen.clone().unwrap_or(Stage::Default));
    let template = resources::template(&mut resolver, true);
    let stages = if resolver.uses_stage && chosen.is_none() {
        stages::find(root, context, &files)
    } else {
        Vec::new()
    };
    let (service, own_stage) = (Service::new(&mut resolver), resolver.stage(&root.span));
    let mut deployment =
        cloudformation::evaluate(&template, &stack, context, &mut |it| service.functions(it))?;
    if let Some(name) = stack_name(&mut resolver, &own_stage) {
        let export = |it: &Setting| {
            let address = Partial::join([name.clone(), Partial::literal(it.name.clone())], ".");
            (Reference::Import(address), it.value.clone())
        };
        deployment.exports.extend(deployment.outputs.iter().map(export));
    }
    // A service whose files are named after a stage that has no default is never deployed without one.
    let needs_stage = resolver.lacks_stage_for_file && !stages.is_empty();
    resolver.finish(!needs_stage)?;

    let own_stage = own_stage.as_str().filter(|_| !needs_stage);
    let choice = if needs_stage { Choice::Open } else { Choice::Override };
    let mut others = Vec::new();
    for stage in stages.into_iter().filter(|it| Some(it.as_str()) != own_stage) {
        let mut resolver = Resolver::new(root, context, &files, Stage::Named(stage.clone()));
        let template = resources::template(&mut resolver, false);
        resolver.finish(true)?;
        let other = cloudformation::evaluate(&template, &stack, context, &mut |_| Vec::new())?;
        others.push((Environment::named(STAGE, &stage, choice), other));
    }
    let mut own = Environment::named(STAGE, own_stage.unwrap_or_default(), Choice::Default);
    if others.is_empty() {
        own.defaults = std::mem::take(&mut own.assumptions);
    }
    cloudformation::add_environments(&mut deployment, Some(own).filter(|_| !needs_stage), others);
    Ok(deployment)
}
