//! What each function may do. A role is complete only if all that touches it is understood.

use rustc_hash::{FxHashMap, FxHashSet};

use super::app::App;
use super::functions::is_function;
use super::given::Given;
use super::graph::Step;
use super::library::{ASSIGN, ESCAPE};
use super::names::{FOREIGN, SOLUTIONS, SST};
use crate::load::stacks::cloudformation::add_managed;
use crate::model::{Effect, Role, Statement};
use crate::source::{Node, Partial, Reference, Text};

const READ: &str =
    "BatchGetItem Query GetItem Scan ConditionCheckItem DescribeTable GetRecords GetShardIterator";
const WRITE: &str = "BatchWriteItem PutItem UpdateItem DeleteItem DescribeTable";
/// The methods of a role or of a function that add a statement to its policy.
const STATEMENT_METHODS: [&str; 3] = ["addtorolepolicy", "addtopolicy", "addtoprincipalpolicy"];

/// The roles, by the number of each `Role` and of each function that makes its own.
pub(super) struct Roles<'a, 'g> {
    app: &'a App<'g>,
    statements: FxHashMap<u64, Role>,
    doubted: FxHashSet<u64>,
    /// Whether something may have granted anything to any role.
    is_all_doubted: bool,
}

impl<'a, 'g> Roles<'a, 'g> {
    pub fn new(app: &'a App<'g>) -> Self {
        let is_all_doubted = !app.graph.is_whole;
        let mut roles = Self {
            app,
            statements: FxHashMap::default(),
            doubted: FxHashSet::default(),
            is_all_doubted,
        };
        app.graph.steps.iter().for_each(|it| roles.add(it));
        roles
    }

    pub fn of(&self, function: &'g Step<'g>) -> Role {
        let Some(holder) = self.holder(function) else { return Role::default() };
        let mut role = self.statements.get(&holder).cloned().unwrap_or_else(empty_role);
        role.is_complete &= !self.is_all_doubted && !self.doubted.contains(&holder);
        role
    }

    /// The role that an object is, has or is a part of, if the program makes it.
    fn holder(&self, object: &'g Step<'g>) -> Option<u64> {
        let mut object = self.app.graph.origin(object);
        if is_function(object) {
            let role = object.properties().get("role");
            if role.is_nothing() {
                return Some(object.number);
            }
            object = self.app.graph.origin(self.app.graph.object(&role)?);
            // One function may take the role of another.
            if is_function(object) && object.properties().get("role").is_nothing() {
                return Some(object.number);
            }
        }
        object.is("iam", "role").then_some(object.number)
    }

    fn holders(&self, numbers: Vec<u64>) -> Vec<u64> {
        numbers.into_iter().filter_map(|it| self.holder(self.app.graph.get(it)?)).collect()
    }

    fn role(&mut self, holder: u64) -> &mut Role {
        self.statements.entry(holder).or_insert_with(empty_role)
    }

    fn add(&mut self, step: &'g Step<'g>) {
        let (graph, name) = (self.app.graph, step.name);
        let origin = graph.origin(step);
        let is_on_table =
            step.owner.is_some() && (origin.service == "dynamodb" || origin.is(SST, "table"));
        match self.holder(step) {
            Some(holder) if step.owner.is_none() => self.add_initial(holder, &step.properties()),
            Some(holder) if STATEMENT_METHODS.contains(&name) => {
                self.add_statement(holder, &step.argument(0, "statement"))
            }
            Some(holder) if name == "addmanagedpolicy" => {
                self.add_managed(holder, &step.argument(0, "policy"))
            }
            Some(holder) => {
                let is_open = [ESCAPE, ASSIGN, "attachinlinepolicy", "findchild"].contains(&name)
                    || name.ends_with("override");
                self.doubted.extend(is_open.then_some(holder));
            }
            None if is_on_table && let Some(actions) = granted(step) => {
                self.add_grant(step, origin, actions)
            }
            // A function whose role is one of several may add to any of them.
            None if is_function(origin) => {
                self.doubted.extend(self.holders(origin.properties().get("role").numbers()));
            }
            None if origin.service == "lambda" && STATEMENT_METHODS.contains(&name) => {
                self.is_all_doubted = true
            }
            None if name == "add" && origin.name == "aspects.of" => {
                let aspect = graph.object(&step.argument(0, "aspect"));
                self.is_all_doubted |= aspect.is_none_or(|it| it.service != "nag");
            }
            None if is_on_table || ["iam", FOREIGN, SOLUTIONS, SST].contains(&origin.service) => {
                self.doubted.extend(self.holders(step.mentioned()));
            }
            None => {}
        }
    }

    fn add_initial(&mut self, holder: u64, properties: &Given) {
        let documents = properties.get("inlinePolicies");
        self.doubted.extend((!documents.is_closed()).then_some(holder));
        let mut statements = properties.get("initialPolicy").items();
        for (_, given) in documents.entries() {
            let document = self.app.graph.object(&given);
            match document.filter(|it| {
                it.name == "policydocument" && self.app.graph.uses(it).next().is_none()
            }) {
                Some(document) => statements.extend(document.options(0).get("statements").items()),
                None => _ = self.doubted.insert(holder),
            }
        }
        statements.iter().for_each(|(it, _)| self.add_statement(holder, it));
        properties
            .get("managedPolicies")
            .items()
            .iter()
            .for_each(|(it, _)| self.add_managed(holder, it));
    }

    fn add_managed(&mut self, holder: u64, policy: &Given) {
        match self
            .app
            .graph
            .object(policy)
            .filter(|it| it.name.ends_with(".fromawsmanagedpolicyname"))
        {
            Some(policy) => {
                let name = self.app.node(&policy.argument(0, "managedPolicyName"));
                let last = name.as_str().and_then(|it| it.rsplit('/').next());
                let name = last.map_or(name.clone(), |it| Node::text(it, &name.span));
                add_managed(self.role(holder), &name);
            }
            None => _ = self.doubted.insert(holder),
        }
    }

    fn add_statement(&mut self, holder: u64, given: &Given) {
        match self.statement(given) {
            Some(statement) => self.role(holder).statements.push(statement),
            None => _ = self.doubted.insert(holder),
        }
    }

    /// A denial is not followed, since only some runs may add it.
    fn statement(&self, given: &Given) -> Option<Statement> {
        let graph = self.app.graph;
        let step = graph.object(given).filter(|it| it.is("iam", "policystatement"))?;
        let options = step.options(0);
        let is_plain = options.get("effect").or_text("ALLOW").as_str() == Some("ALLOW")
            && ["notActions", "notResources"].iter().all(|it| options.get(it).is_nothing())
            && graph.uses(step).all(|it| ["addactions", "addresources"].contains(&it.name));
        let all = |property: &str, method: &str| {
            let added = graph.uses(step).filter(|it| it.name == method).flat_map(Step::positional);
            options
                .get(property)
                .items()
                .into_iter()
                .map(|it| it.0)
                .chain(added)
                .collect::<Vec<_>>()
        };
        let actions = all("actions", "addactions");
        is_plain.then_some(Statement {
            span: step.span(),
            effect: Effect::Allow,
            actions: actions.iter().map(|it| it.as_str().map(Into::into)).collect::<Option<_>>()?,
            resources: all("resources", "addresources")
                .iter()
                .map(|it| self.app.text(it))
                .collect(),
            resources_span: None,
            has_condition: !options.get("conditions").is_nothing(),
        })
    }

    fn add_grant(&mut self, step: &'g Step<'g>, table: &'g Step<'g>, actions: Vec<Text>) {
        let grantee = step.argument(0, "grantee");
        let holders = self.holders(grantee.numbers());
        // An alias or a version has the role of its function.
        let is_other =
            |it: &Given| self.app.graph.object(it).is_some_and(|it| it.service != "lambda");
        self.is_all_doubted |= holders.is_empty() && !is_other(&grantee);
        let arn = self.app.attribute(table, "tablearn", 0);
        let arn = arn.unwrap_or_else(|| Partial::hole(Reference::Opaque("?".into())));
        // The CDK leaves out the indexes of a table that is imported with no word of them.
        let is_bare =
            table.name.ends_with(".fromtablename") || table.name.ends_with(".fromtablearn");
        let indexes =
            (!is_bare).then(|| Partial::join([arn.clone(), Partial::literal("index/*")], "/"));
        let resources = std::iter::once(arn).chain(indexes).collect();
        let statement = Statement {
            span: step.span(),
            effect: Effect::Allow,
            actions,
            resources,
            resources_span: None,
            has_condition: false,
        };
        holders.into_iter().for_each(|it| self.role(it).statements.push(statement.clone()));
    }
}

fn empty_role() -> Role {
    Role { statements: Vec::new(), is_complete: true }
}

/// The actions that a table's method grants, if it is known to.
fn granted(step: &Step<'_>) -> Option<Vec<Text>> {
    let groups: &[&str] = match step.name.trim_start_matches("grant") {
        "readdata" => &[READ],
        "writedata" => &[WRITE],
        "readwritedata" => &[READ, WRITE],
        "fullaccess" => &["*"],
        "streamread" | "tableliststreams" => &["DescribeStream ListStreams"],
        "" | "actions" => {
            return step
                .positional()
                .iter()
                .skip(1)
                .map(|it| it.as_str().map(Into::into))
                .collect();
        }
        _ => return None,
    };
    Some(
        groups
            .iter()
            .flat_map(|it| it.split(' '))
            .map(|it| format!("dynamodb:{it}").into())
            .collect(),
    )
}
