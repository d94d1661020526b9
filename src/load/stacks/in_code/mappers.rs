//! Tables that an object mapper's schemas describe. They count where no stack defines them.

use indexmap::IndexMap;

use super::survey::{Made, record};
use super::{Framework, Sources, create_table};
use crate::interpret::{Arguments, Data, Interpreter, Library, Site, Value};
use crate::load::clients::MAPPERS;
use crate::load::clients::mapping::Mapper;
use crate::model::{Deployment, Table};
use crate::syntax::Module;

pub(super) const FRAMEWORK: Framework = Framework { claims, read };

const OPERATION: &str = "DescribeTable";
/// Code that makes a schema has one of these, and so has code that hands another its name.
const SIGNS: [&str; 7] =
    ["table_name", "Table(", "Entity(", "Service(", "odel(", "odel<", "super("];

fn claims(module: &Module) -> bool {
    module.imports.iter().any(|it| MAPPERS.iter().any(|mapper| it.starts_with(mapper.package)))
}

/// Makes what the mappers make, and records their tables.
struct Schemas;

fn noted(run: &mut Interpreter<'_>, mapper: &Mapper, made: Value, site: Site) -> Value {
    for layout in (mapper.layouts)(run, &made) {
        let name = run.concatenated(&[layout.table.clone(), layout.model.clone()], site);
        let request = layout.request(run);
        let argument = run.map([
            ("name", name),
            ("request", request),
            ("model", layout.model),
            ("is default", Value::Bool(layout.is_default)),
        ]);
        record(run, OPERATION, &argument, site);
    }
    made
}

impl Library for Schemas {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        MAPPERS.iter().find_map(|it| {
            let made = it.library.call(run, name, arguments)?;
            Some(noted(run, it, made, arguments.site))
        })
    }

    fn subclass(
        &self,
        run: &mut Interpreter<'_>,
        base: &str,
        class: &Value,
        site: Site,
    ) -> Option<Value> {
        MAPPERS.iter().find_map(|it| {
            let made = it.library.subclass(run, base, class, site)?;
            Some(noted(run, it, made, site))
        })
    }
}

fn read(sources: &mut Sources<'_>) -> Vec<Deployment> {
    let modules = sources.near_claimed(&SIGNS, false);
    let mut made = sources.survey(modules, &[&Schemas], &[]);
    made.retain(|it| it.operation == OPERATION);
    let is_default =
        |it: &Made| it.argument.get("is default").and_then(Data::as_bool) == Some(true);
    let placed: Vec<_> = made
        .iter()
        .filter(|it| !is_default(it))
        .filter_map(|it| it.argument.get("model"))
        .collect();
    let holds = |it: &&Made| {
        !is_default(it) || it.argument.get("model").is_none_or(|it| !placed.contains(&it))
    };
    // The models that share a table each know some of its indexes.
    let mut tables = IndexMap::<_, Table>::new();
    for mut table in
        made.iter().filter(holds).filter(|it| is_named(it)).filter_map(create_table::table)
    {
        (table.indexes.complete, table.attributes.complete) = (false, false);
        // No schema says how a table is billed, so that needs no explaining.
        table.unknowns.clear();
        let identity = (table.id.clone(), table.key.names().cloned().collect::<Vec<_>>());
        let Some(known) = tables.get_mut(&identity) else {
            tables.insert(identity, table);
            continue;
        };
        table
            .indexes
            .items
            .retain(|it| it.name.as_str().is_some_and(|it| known.index(it).is_none()));
        table
            .attributes
            .items
            .retain(|it| it.name.as_str().is_some_and(|it| known.definition_of(it).is_none()));
        known.indexes.append(table.indexes);
        known.attributes.append(table.attributes);
    }
    create_table::by_stack(tables.into_values())
}

/// A schema that was read without its caller says nothing of which table it is.
fn is_named(made: &Made) -> bool {
    let name = made.argument.get("request").and_then(|it| it.get("TableName"));
    name.is_some_and(|it| it.spelt().as_hole().is_none_or(|it| it.setting.is_some()))
}
