//! boto3's `Key` and `Attr`, and the expressions that it makes of them.

use crate::interpret::{Arguments, Interpreter, Native, Site, Value};
use crate::source::Text;
use crate::syntax::Binary;

const FIELDS: [&str; 4] =
    ["KeyConditionExpression", "FilterExpression", "ConditionExpression", "UpdateExpression"];

#[derive(Clone)]
pub struct Attribute {
    name: Value,
    is_size: bool,
}

struct Test {
    /// With `{}` for each operand.
    form: &'static str,
    /// Tests if `joins_tests`, and otherwise attributes and values.
    operands: Vec<Value>,
    joins_tests: bool,
    site: Site,
    weight: usize,
}

impl Attribute {
    pub fn named(name: Value) -> Self {
        Self { name, is_size: false }
    }
}

pub fn is_test(value: &Value) -> bool {
    value.as_native::<Test>().is_some()
}

pub fn test(form: &'static str, operands: Vec<Value>, joins_tests: bool, site: Site) -> Value {
    let weight = operands.iter().fold(1, |sum: usize, it| sum.saturating_add(it.weight()));
    Value::native(Test { form, operands, joins_tests, site, weight })
}

impl Native for Attribute {
    fn call(
        &self,
        _: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let form = match method? {
            "size" => return Some(Value::native(Self { is_size: true, ..self.clone() })),
            "eq" => "{} = {}",
            "ne" => "{} <> {}",
            "lt" => "{} < {}",
            "lte" => "{} <= {}",
            "gt" => "{} > {}",
            "gte" => "{} >= {}",
            "between" => "{} BETWEEN {} AND {}",
            "is_in" => "{} IN ({})",
            "contains" => "contains({}, {})",
            "begins_with" => "begins_with({}, {})",
            "attribute_type" => "attribute_type({}, {})",
            "exists" => "attribute_exists({})",
            "not_exists" => "attribute_not_exists({})",
            _ => return None,
        };
        let operands =
            std::iter::once(Value::native(self.clone())).chain(arguments.values().cloned());
        Some(test(form, operands.collect(), false, arguments.site))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("name".into(), self.name.clone())]
    }
}

impl Native for Test {
    fn operate(
        &self,
        _: &mut Interpreter<'_>,
        operator: Option<Binary>,
        operands: &[Value],
    ) -> Option<Value> {
        let form = match operator {
            None => "(NOT {})",
            Some(Binary::BitAnd) => "({} AND {})",
            Some(Binary::BitOr) => "({} OR {})",
            Some(_) => return None,
        };
        // PynamoDB lets a condition start from `None`.
        if let [first, second] = operands
            && first.is_nothing()
        {
            return Some(second.clone());
        }
        Some(test(form, operands.to_vec(), true, self.site))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        self.operands.iter().map(|it| ("operand".into(), it.clone())).collect()
    }

    fn weight(&self) -> usize {
        self.weight
    }
}

/// Puts text and placeholders in place of a request's condition objects, as boto3 does.
pub fn with_expressions(run: &mut Interpreter<'_>, request: &Value) {
    let mut writer = None;
    for field in FIELDS {
        if !run.may_have(request, field) {
            continue;
        }
        let given = run.member(request, field);
        if given.leaves().any(is_test) {
            let writer = writer.get_or_insert_with(|| Writer::new(run, request));
            let text = writer.condition(run, &given);
            run.store(request, &Value::text(field), text, Site::default());
        }
    }
}

struct Writer {
    names: Value,
    values: Value,
    count: usize,
}

impl Writer {
    fn new(run: &mut Interpreter<'_>, request: &Value) -> Self {
        let [names, values] =
            ["ExpressionAttributeNames", "ExpressionAttributeValues"].map(|field| {
                let own = run.member(request, field);
                let copy = run.merged(&[own]);
                run.store(request, &Value::text(field), copy.clone(), Site::default());
                copy
            });
        Self { names, values, count: 0 }
    }

    fn condition(&mut self, run: &mut Interpreter<'_>, value: &Value) -> Value {
        run.distribute(value, &mut |run, value| {
            let Some(test) = value.as_native::<Test>() else { return value.clone() };
            let mut pieces = Vec::new();
            for (at, text) in test.form.split('{').enumerate() {
                if at > 0 {
                    let operand =
                        test.operands.get(at - 1).cloned().unwrap_or_else(|| run.unknown());
                    pieces.push(if test.joins_tests {
                        self.condition(run, &operand)
                    } else {
                        self.operand(run, &operand)
                    });
                }
                pieces.push(Value::text(text.trim_start_matches('}')));
            }
            run.concatenated(&pieces, test.site)
        })
    }

    fn operand(&mut self, run: &mut Interpreter<'_>, value: &Value) -> Value {
        let Some(attribute) = value.as_native::<Attribute>() else {
            // A mapper leaves no placeholder without a value.
            let value = match value.leaves().any(|it| matches!(it, Value::Undefined)) {
                true => run.computed(std::slice::from_ref(value)),
                false => value.clone(),
            };
            return Value::text(self.placeholder(run, ":v", value));
        };
        let path = match attribute.name.as_str() {
            // A name with a dot in it is a path into a map.
            Some(path) => {
                let step = |step: &str| {
                    let (name, positions) = step.split_at(step.find('[').unwrap_or(step.len()));
                    self.placeholder(run, "#n", Value::text(name)) + positions
                };
                path.split('.').map(step).collect::<Vec<_>>().join(".")
            }
            None => self.placeholder(run, "#n", attribute.name.clone()),
        };
        Value::text(if attribute.is_size { format!("size({path})") } else { path })
    }

    fn placeholder(&mut self, run: &mut Interpreter<'_>, start: &str, value: Value) -> String {
        let name = format!("{start}{}", self.count);
        self.count += 1;
        run.store(
            if start == "#n" { &self.names } else { &self.values },
            &Value::text(name.as_str()),
            value,
            Site::default(),
        );
        name
    }
}
