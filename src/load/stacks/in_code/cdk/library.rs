//! Records each object that a program makes with the CDK, and each method that it calls on one.

use std::cell::Cell;
use std::rc::Rc;

use super::names::{CORE, Export, FOREIGN, SOLUTIONS, SST, folded};
use super::{solutions, sst};
use crate::interpret::{
    Arguments, Condition, Detail, Interpreter, Library, Native, Recording, Site, UNKNOWN_METHOD,
    Value,
};
use crate::source::{Kind, Node, Text};

/// The key under which a trace shows an object's number.
pub(super) const NUMBER: &str = "the object's number";
/// Stands for a method where an object is handed to code that is not read.
pub(super) const ESCAPE: &str = "(escape)";
/// Stands for a method where a property is assigned. Its arguments are the name and the value.
pub(super) const ASSIGN: &str = "(assign)";
/// An index that is added to a table which was lost from view.
pub(super) const STRAY_INDEX: &str = "(strayindex)";
/// As in the CDK, what only deploying gives is text with a mark in it: the object's number and an attribute.
pub(super) const TOKEN: [&str; 2] = ["${Token[", "]}"];

/// The services whose arguments are recorded.
const READ_SERVICES: [&str; 13] = [
    CORE,
    SST,
    FOREIGN,
    SOLUTIONS,
    "dynamodb",
    "iam",
    "ssm",
    "sam",
    "lambda",
    "lambda_nodejs",
    "lambda_python",
    "lambda_go",
    "lambda_event_sources",
];
/// Classes whose static methods give plain values.
const VALUE_CLASSES: [&str; 6] = ["fn", "token", "lazy", "names", "arn", "featureflags"];

#[derive(Clone)]
pub(super) struct Cdk {
    /// The `context` of cdk.json.
    pub context: Option<Node>,
}

#[derive(Clone)]
pub(super) struct Object {
    number: u64,
    service: Text,
    /// The path on which it, or the construct that it is a part of, was made.
    born: Condition,
    /// A construct's id, which its `node` has too.
    id: Value,
    /// The stack that it is in, unless it is one.
    stack: Option<Value>,
    /// Where it is a stack: the instance of the project's class, if it has one.
    as_stack: Option<Option<Value>>,
    context: Option<Node>,
    has_escaped: Rc<Cell<bool>>,
    /// Other objects that it holds, by their folded names.
    pub parts: Vec<(&'static str, Value)>,
}

impl Library for Cdk {
    fn minds_instances(&self) -> bool {
        true
    }

    fn value(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        let (class, member) = Export::of(name)?.name.split_once('.')?;
        Some(match (class, member) {
            ("AttributeType", "STRING" | "NUMBER" | "BINARY") => Value::text(&member[..1]),
            ("TableFieldType", _) => Value::text(member.to_lowercase()),
            ("Aws", "REGION") => run.setting("AWS::Region"),
            ("Aws", "ACCOUNT_ID") => run.setting("AWS::AccountId"),
            (
                "ProjectionType" | "BillingMode" | "StreamViewType" | "TableClass"
                | "RemovalPolicy" | "CfnDeletionPolicy" | "Effect" | "Runtime",
                _,
            ) if !member.contains(char::is_lowercase) => Value::text(member),
            _ => return None,
        })
    }

    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let scope = arguments.get(run, 0, "scope");
        let Some(Export { service, name }) = Export::of(name) else {
            let id = arguments.get(run, 1, "id");
            let class = name.rsplit('.').next()?;
            let is_construct = class.starts_with(char::is_uppercase)
                && object_of(run, &scope).is_some()
                && (arguments.instance.is_some()
                    || matches!(id, Value::Text(..) | Value::Template(_)));
            return is_construct.then(|| Value::native(self.make(run, FOREIGN, class, arguments)));
        };
        let last = name.rsplit('.').next()?;
        let is_struct = last.starts_with(char::is_uppercase)
            && scope.is_nothing()
            && (service == "dynamodb"
                || ["Props", "Property", "Options"].iter().any(|it| last.ends_with(it)));
        if is_struct {
            return Some(run.merged(std::slice::from_ref(&arguments.named)));
        }
        Some(match folded(name).as_str() {
            "use" if service == SST => sst::stack_of(self, run, &scope, arguments.site),
            "stack.of" => object_of(run, &scope)
                .and_then(|it| it.own_stack())
                .unwrap_or_else(|| run.unknown()),
            "fn.importvalue"
            | "stringparameter.valueforstringparameter"
            | "stringparameter.valuefromlookup" => {
                self.make(run, &service, name, arguments).token("value")
            }
            "token.asstring" => scope,
            folded
                if folded.split_once('.').is_some_and(|(class, method)| {
                    VALUE_CLASSES.contains(&class) || method.starts_with("is")
                }) =>
            {
                run.unknown()
            }
            _ if service == SOLUTIONS => Value::native(solutions::make(self, run, name, arguments)),
            _ => Value::native(self.make(run, &service, name, arguments)),
        })
    }

    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        receiver.as_hole()?;
        match folded(name).as_str() {
            "stack" if matches!(arguments.nth(0), Value::Function(_)) => {
                sst::stack_of(self, run, &arguments.nth(0), arguments.site);
                Some(receiver.clone())
            }
            "addglobalsecondaryindex" | "addlocalsecondaryindex" => {
                self.make(run, CORE, STRAY_INDEX, &Arguments::new([], arguments.site));
                Some(Value::Undefined)
            }
            "trygetcontext" | "getcontext" => context_value(run, self.context.as_ref(), arguments),
            _ => None,
        }
    }
}

impl Cdk {
    pub fn make(
        &self,
        run: &mut Interpreter<'_>,
        service: &str,
        name: &str,
        arguments: &Arguments,
    ) -> Object {
        let (scope, id) = (arguments.get(run, 0, "scope"), arguments.get(run, 1, "id"));
        let is_stack = matches!(name, "Stack" | "NestedStack");
        let object = Object {
            number: new_number(run),
            service: service.into(),
            born: run.path(),
            stack: object_of(run, &scope).and_then(|it| it.own_stack()),
            as_stack: is_stack.then(|| arguments.instance.clone()),
            context: self.context.clone(),
            has_escaped: Rc::default(),
            parts: Vec::new(),
            id,
        };
        let outline = Arguments::new([scope, object.id.clone()], arguments.site);
        let is_read = READ_SERVICES.contains(&service) && name != "Construct";
        // What has no id is no construct, and so holds no table.
        if is_read || service == "nag" || !object.id.is_nothing() {
            object.record(run, name, None, if is_read { arguments } else { &outline });
        }
        object
    }
}

fn new_number(run: &mut Interpreter<'_>) -> u64 {
    run.computed_hole(&[]).id
}

fn object_of(run: &Interpreter<'_>, value: &Value) -> Option<Object> {
    run.extended(value).as_native::<Object>().cloned()
}

/// What cdk.json lacks may be given on the command line.
fn context_value(
    run: &mut Interpreter<'_>,
    context: Option<&Node>,
    arguments: &Arguments,
) -> Option<Value> {
    let key = arguments.get(run, 0, "key");
    Some(match context.and_then(|it| it.get(key.as_str()?)) {
        Some(node) => value_of(run, node),
        None => run.setting(key.as_str()?),
    })
}

fn value_of(run: &mut Interpreter<'_>, node: &Node) -> Value {
    match &node.kind {
        Kind::Null => Value::Null,
        Kind::Bool(flag) => Value::Bool(*flag),
        Kind::Text(text) => Value::text(text.clone()),
        Kind::List(items) => {
            let items: Vec<_> = items.iter().map(|it| value_of(run, it)).collect();
            run.list(items)
        }
        Kind::Map(_) => {
            let entries = node.entries().iter();
            let entries: Vec<_> =
                entries.map(|it| (it.key.value.as_str(), value_of(run, &it.value))).collect();
            run.map(entries)
        }
        _ => node.as_number().map_or_else(|| run.unknown(), Value::number),
    }
}

impl Object {
    fn own_stack(&self) -> Option<Value> {
        match &self.as_stack {
            Some(instance) => Some(instance.clone().unwrap_or_else(|| Value::native(self.clone()))),
            None => self.stack.clone(),
        }
    }

    fn token(&self, attribute: &str) -> Value {
        Value::text(format!("{}{}.{attribute}{}", TOKEN[0], self.number, TOKEN[1]))
    }

    /// Records a member or a method's call, and gives the object that stands for its result.
    fn step(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Self {
        let step =
            Self { number: new_number(run), as_stack: None, parts: Vec::new(), ..self.clone() };
        if READ_SERVICES.contains(&self.service.as_str()) {
            step.record(run, name, Some(self), arguments);
        }
        step
    }

    fn record(
        &self,
        run: &mut Interpreter<'_>,
        name: &str,
        owner: Option<&Self>,
        given: &Arguments,
    ) {
        let positional = run.list(given.positional.iter().cloned());
        let is_sure = run.always_follows(self.born);
        let argument = run.map([
            ("number", Value::number(self.number as f64)),
            ("owner", owner.map(|it| Value::number(it.number as f64)).unwrap_or_default()),
            ("service", Value::text(self.service.clone())),
            ("positional", positional),
            ("named", given.named.clone()),
            ("rest", given.rest.clone().unwrap_or_default()),
            ("is sure", Value::Bool(is_sure)),
        ]);
        run.record_alone(Recording {
            operation: &folded(name),
            tags: &[],
            argument: &argument,
            detail_of: |_| Detail::None,
            place: run.place_of(&Value::Undefined, given.site),
            made_at: given.site,
        });
    }
}

impl Native for Object {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        let name = folded(name);
        if let Some((_, part)) = self.parts.iter().find(|(known, _)| *known == name) {
            return Some(part.clone());
        }
        Some(match name.as_str() {
            "tablename" | "tablearn" | "tablestreamarn" | "ref" | "attrarn" | "attrstreamarn"
            | "stringvalue" | "valueasstring" => self.token(&name),
            "currentversion" | "latestversion" => Value::native(self.clone()),
            "id" => self.id.clone(),
            "region" => run.setting("AWS::Region"),
            "account" => run.setting("AWS::AccountId"),
            "stage" if self.service == SST => run.setting("stage"),
            "stack" => self.own_stack()?,
            "cdk" | "table" | "dynamodbtable" if self.service == SST => Value::native(self.clone()),
            "node" | "defaultchild" | "cfnoptions" | "grants" | "role" | "grantprincipal" => {
                Value::native(self.step(run, &name, &Arguments::default()))
            }
            _ => return None,
        })
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if let Some(property) = super::jsii::property(self, run, method?, arguments) {
            return Some(property);
        }
        let name = folded(method?);
        if name == UNKNOWN_METHOD {
            self.escape(run);
            return None;
        }
        Some(match name.as_str() {
            "trygetcontext" | "getcontext" => context_value(run, self.context.as_ref(), arguments)
                .unwrap_or_else(|| run.unknown()),
            "findchild" | "addalias" => Value::native(self.step(run, &name, arguments)),
            "tryfindchild" if arguments.nth(0).as_str() == Some("Resource") => {
                Value::native(self.step(run, "findchild", arguments))
            }
            _ => {
                self.step(run, &name, arguments);
                run.unknown()
            }
        })
    }

    fn store(&self, run: &mut Interpreter<'_>, key: &Value, value: &Value, site: Site) {
        self.step(run, ASSIGN, &Arguments::new([key.clone(), value.clone()], site));
    }

    fn escape(&self, run: &mut Interpreter<'_>) {
        if !self.has_escaped.replace(true) {
            self.step(run, ESCAPE, &Arguments::default());
        }
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![(NUMBER.into(), Value::number(self.number as f64))]
    }
}
