//! PynamoDB's attributes, and the conditions and updates that are made of them.

use super::super::boto3::conditions::Attribute as Path;
use super::super::mapping::{self, Changes, compare, form_of, is_true};
use crate::interpret::{Arguments, Interpreter, Native, Site, Value};
use crate::source::Text;
use crate::syntax::Binary;

#[derive(Clone)]
pub(super) struct Attribute {
    /// As in `UnicodeAttribute`. Empty where the project has its own way to store it.
    pub class: Text,
    pub options: Value,
    /// Its name in the table, once it is in a class.
    pub stored: Value,
    pub site: Site,
}

/// One action of an update.
pub(super) struct Action {
    pub kind: &'static str,
    pub attribute: Value,
    pub value: Value,
}

/// What an attribute is set to, where that is worked out in the table.
struct Formula {
    kind: &'static str,
    value: Value,
}

impl Native for Action {
    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("value".into(), self.value.clone())]
    }
}

impl Native for Formula {}

impl Attribute {
    /// The attribute that a member of a class is, under that member's name.
    pub fn of(run: &mut Interpreter<'_>, name: &Text, member: &Value) -> Option<Self> {
        let mut it = run.extended(member).as_native::<Self>()?.clone();
        if it.stored.is_nothing() {
            it.stored =
                mapping::or(run.member(&it.options, "attr_name"), Value::text(name.clone()));
        }
        if run.attributes(member).contains_key("serialize") {
            it.class = Text::default();
        }
        Some(it)
    }

    pub fn is(&self, run: &mut Interpreter<'_>, role: &str) -> bool {
        is_true(&run.member(&self.options, role))
    }

    pub fn type_code(&self, run: &mut Interpreter<'_>) -> Value {
        match self.class.trim_end_matches("Attribute") {
            "Unicode" | "UTCDateTime" | "JSON" | "Discriminator" => Value::text("S"),
            "Number" | "TTL" | "Version" => Value::text("N"),
            "Binary" => Value::text("B"),
            _ => run.unknown(),
        }
    }

    pub fn serialized(&self, run: &mut Interpreter<'_>, value: &Value) -> Value {
        match self.class.trim_end_matches("Attribute") {
            "TTL" => mapping::moment(run, value, Some(1.0)),
            "UTCDateTime" => mapping::moment(run, value, None),
            "Unicode" | "Number" | "Boolean" | "Version" | "List" | "UnicodeSet" | "NumberSet" => {
                mapping::converted(run, value, &mut |_, it| it.clone())
            }
            _ => mapping::encoded(run, value),
        }
    }

    fn operand(&self, run: &mut Interpreter<'_>, value: &Value) -> Value {
        match value.as_native::<Self>() {
            Some(other) => Value::native(Path::named(other.stored.clone())),
            None => {
                let value = self.serialized(run, value);
                mapping::required(run, &value)
            }
        }
    }

    fn action(&self, kind: &'static str, value: Value) -> Value {
        Value::native(Action { kind, attribute: self.stored.clone(), value })
    }
}

impl Native for Attribute {
    fn member(&self, _: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        (name == "attr_name").then(|| self.stored.clone())
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (method, first) = (method?, arguments.nth(0));
        Some(match method {
            "set" if let Some(it) = first.as_native::<Formula>() => {
                self.action(it.kind, it.value.clone())
            }
            "set" if first.is_nothing() => self.action(Changes::REMOVE, first),
            "set" => self.action(Changes::SET, self.operand(run, &first)),
            "remove" => self.action(Changes::REMOVE, first),
            "add" => self.action(Changes::ADD, first),
            "delete" => self.action(Changes::DELETE, first),
            "append" | "prepend" => Value::native(Formula { kind: Changes::APPEND, value: first }),
            _ => {
                let form = form_of(method)?;
                let values: Vec<_> = arguments.values().map(|it| self.operand(run, it)).collect();
                compare(form, self.stored.clone(), &values, arguments.site)
            }
        })
    }

    fn operate(
        &self,
        run: &mut Interpreter<'_>,
        operator: Option<Binary>,
        operands: &[Value],
    ) -> Option<Value> {
        let [left, right] = operands else { return None };
        left.as_native::<Self>()?;
        let formula = |kind, value| Some(Value::native(Formula { kind, value }));
        let name = match operator? {
            Binary::LooselyEqual => "eq",
            Binary::Less => "lt",
            Binary::LessOrEqual => "lte",
            Binary::Greater => "gt",
            Binary::GreaterOrEqual => "gte",
            Binary::Add => return formula("{} = {} + {}", right.clone()),
            Binary::Subtract => return formula("{} = {} - {}", right.clone()),
            Binary::BitOr => return formula(Changes::SET_ONCE, self.operand(run, right)),
            _ => return None,
        };
        let value = self.operand(run, right);
        Some(compare(
            form_of(name)?,
            self.stored.clone(),
            &[value],
            right.site().unwrap_or(self.site),
        ))
    }
}
