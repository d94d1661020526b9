//! Dynamoose's conditions, and the queries and scans that are built in the same way. Each call
//! changes its object, so what has been said so far is kept on the heap.

use super::super::boto3::conditions::test;
use super::super::mapping::{self, Fields, Key, compare, form_of, is_true, key_condition};
use super::schema::Schema;
use crate::interpret::{Arguments, Element, Interpreter, Native, Site, Value};

/// A parenthesis that holds more than this is unknown.
const MAX_GROUP_WEIGHT: usize = 200;

#[derive(Clone)]
pub(super) struct Builder {
    /// The attribute that the next comparison is of, how it is joined, and each setting.
    pub state: Value,
    clauses: Value,
}

struct Clause {
    attribute: Value,
    /// `None` for a group, which is the only operand.
    form: Option<&'static str>,
    operands: Vec<Value>,
    is_negated: bool,
    is_alternative: bool,
}

/// The clauses in a parenthesis, as they were when it was made, and their weight.
struct Group(Vec<Element>, usize);

impl Group {
    fn value(clauses: Vec<Element>) -> Option<Value> {
        let weight = clauses.iter().map(|it| it.value.weight()).sum::<usize>() + 1;
        (weight <= MAX_GROUP_WEIGHT).then(|| Value::native(Self(clauses, weight)))
    }
}

impl Native for Group {
    fn weight(&self) -> usize {
        self.1
    }
}

impl Native for Clause {
    fn weight(&self) -> usize {
        self.operands.iter().fold(1, |sum, it| sum.saturating_add(it.weight()))
    }
}

impl Native for Builder {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        self.apply(run, method?, arguments).then(|| Value::native(self.clone()))
    }
}

impl Builder {
    /// From an attribute's name, an object of comparisons, or another condition.
    pub fn new(run: &mut Interpreter<'_>, start: &Value, site: Site) -> Self {
        let it = Self { state: run.map([]), clauses: run.list([]) };
        if let Some(other) = start.as_native::<Self>() {
            let clauses = run.elements(&other.clauses);
            return Self { clauses: run.list_of(clauses), ..it };
        }
        if !run.is_map(start) {
            it.set(run, "attribute", start.clone());
            // What is not known may be a whole condition.
            if start.leaves().any(|it| !it.is_nothing() && it.as_str().is_none()) {
                it.add(run, None, vec![start.clone()], site);
                it.set(run, "attribute", start.clone());
            }
            return it;
        }
        for (name, value) in mapping::entries(run, start) {
            let tests = if run.is_map(&value) {
                mapping::entries(run, &value)
            } else {
                vec![("eq".into(), value)]
            };
            for (operator, value) in tests {
                it.set(run, "attribute", Value::text(name.clone()));
                let values = if operator == "between" {
                    mapping::one_or_many(run, &value)
                } else {
                    vec![value]
                };
                it.add(run, form_of(&operator), values, site);
            }
        }
        if mapping::is_open(run, start) {
            it.add(run, None, vec![start.clone()], site);
        }
        it
    }

    fn set(&self, run: &mut Interpreter<'_>, name: &str, value: Value) {
        run.store(&self.state, &Value::text(name), value, Site::default());
    }

    fn add(
        &self,
        run: &mut Interpreter<'_>,
        form: Option<&'static str>,
        operands: Vec<Value>,
        site: Site,
    ) {
        let [attribute, not, or] = mapping::members(run, &self.state, ["attribute", "not", "or"]);
        let clause = Clause {
            attribute,
            form,
            operands,
            is_negated: is_true(&not),
            is_alternative: is_true(&or),
        };
        run.call_named(&self.clauses, "push", &Arguments::new([Value::native(clause)], site));
        ["not", "or"].into_iter().for_each(|it| self.set(run, it, Value::Undefined));
    }

    /// False if a condition has no such method.
    pub fn apply(&self, run: &mut Interpreter<'_>, method: &str, arguments: &Arguments) -> bool {
        let (first, site) = (arguments.nth(0), arguments.site);
        match method {
            "and" => {}
            "where" | "filter" | "attribute" => self.set(run, "attribute", first),
            "not" | "or" | "all" | "consistent" | "count" => {
                self.set(run, method, Value::Bool(true))
            }
            "limit" | "startAt" | "using" | "sort" | "attributes" | "parallel" => {
                self.set(run, method, first)
            }
            "descending" | "ascending" => self.set(run, "sort", Value::text(method)),
            "parenthesis" | "group" => {
                let inner = Value::native(Self::new(run, &Value::Undefined, site));
                let group = mapping::evaluated(run, &first, &[inner], site);
                let clauses = group.as_native::<Self>().map(|it| run.elements(&it.clauses));
                self.add(run, None, vec![clauses.and_then(Group::value).unwrap_or(group)], site);
            }
            _ if let Some(form) = form_of(method) => {
                self.add(run, Some(form), arguments.positional.clone(), site)
            }
            _ => return false,
        }
        true
    }

    /// A condition that a write is given, if it is given one.
    pub fn condition(
        run: &mut Interpreter<'_>,
        given: &Value,
        schema: &Schema,
        site: Site,
    ) -> Value {
        run.distribute(given, &mut |run, it| match it.as_native::<Self>() {
            Some(it) => {
                let clauses = run.elements(&it.clauses);
                expression(run, &clauses, schema, site)
            }
            None if it.is_nothing() => Value::Undefined,
            None => run.computed(std::slice::from_ref(it)),
        })
    }

    /// The index, the key condition and the filter of a read.
    pub fn fields(
        &self,
        run: &mut Interpreter<'_>,
        schema: &Schema,
        is_query: bool,
        site: Site,
    ) -> Fields {
        let (mut clauses, mut name) =
            (run.elements(&self.clauses), run.member(&self.state, "using"));
        let mut fields = Fields::new();
        if is_query {
            let (index, key) = choose_index(run, &clauses, schema, &name);
            name = index;
            let mut take = |attribute: Value, wants_equality: bool| {
                let at = clauses.iter().position(|it| {
                    let clause = it.value.as_native::<Clause>();
                    clause.is_some_and(|it| {
                        it.is_on(&attribute, schema) && it.suits_key(wants_equality)
                    })
                })?;
                Some(clauses.remove(at))
            };
            let (hash, range) = (take(key.name(0), true), take(key.name(1), false));
            // Another branch may compare the key in another way, which is no filter.
            clauses.retain(|it| {
                let is_on_key = |it: &Clause| key.0.iter().any(|[name, _]| it.is_on(name, schema));
                it.is_sure() || !it.value.as_native().is_some_and(is_on_key)
            });
            let equality = match hash.as_ref().and_then(|it| it.value.as_native::<Clause>()) {
                Some(it) => [key.name(0), it.values(run, schema, site).pop().unwrap_or_default()],
                None => [run.unknown(), run.unknown()],
            };
            // Where the key is not known, any of the other clauses may be a part of it.
            let range = match hash {
                Some(_) => expression(run, range.as_slice(), schema, site),
                None => run.computed(
                    &std::mem::take(&mut clauses)
                        .into_iter()
                        .map(|it| it.value)
                        .collect::<Vec<_>>(),
                ),
            };
            fields.push(("KeyConditionExpression", key_condition(run, equality, &range, site)));
        }
        fields.extend([
            ("IndexName", name),
            ("FilterExpression", expression(run, &clauses, schema, site)),
        ]);
        fields
    }
}

/// Without `using`, Dynamoose takes the first index with both of its keys compared, then the table,
/// and then the first index whose hash key is.
fn choose_index(
    run: &mut Interpreter<'_>,
    clauses: &[Element],
    schema: &Schema,
    using: &Value,
) -> (Value, Key) {
    if !using.is_nothing() {
        let index = schema.indexes.iter().find(|it| it.name.is_same(using));
        return (using.clone(), index.map(|it| it.key.clone()).unwrap_or_default());
    }
    let choose = |is_counted: &dyn Fn(&Element) -> bool| {
        let own = || {
            clauses
                .iter()
                .filter(|it| is_counted(it))
                .filter_map(|it| it.value.as_native::<Clause>())
        };
        let indexes = schema.indexes.iter().map(|it| (it.name.clone(), it.key.clone()));
        let valid: Vec<_> = (indexes.chain([(Value::Undefined, schema.key.clone())]))
            .filter(|(_, key)| own().any(|it| it.is_on(&key.name(0), schema) && it.suits_key(true)))
            .collect();
        let with_range =
            valid.iter().find(|(_, key)| own().any(|it| it.is_on(&key.name(1), schema)));
        with_range.or(valid.iter().find(|it| it.0.is_nothing())).or(valid.first()).cloned()
    };
    match (choose(&Element::is_sure), choose(&|_| true)) {
        (Some(least), Some(most)) if least.0.is_same(&most.0) && !schema.is_partial => least,
        _ => (run.unknown(), Key::default()),
    }
}

fn expression(
    run: &mut Interpreter<'_>,
    clauses: &[Element],
    schema: &Schema,
    site: Site,
) -> Value {
    let condition = |element: &Element| {
        let clause = element.value.as_native::<Clause>();
        let own = match clause {
            Some(it) => it.test(run, schema, site),
            None => run.unknown(),
        };
        (
            clause.is_some_and(|it| it.is_alternative),
            Value::either(element.when, own, Value::Undefined),
        )
    };
    let conditions = clauses.iter().map(condition).collect();
    mapping::chained(run, conditions, site)
}

impl Clause {
    fn name(&self, schema: &Schema) -> Value {
        let attribute = self.attribute.as_str().and_then(|it| schema.attribute(it));
        attribute.map_or_else(|| self.attribute.clone(), |it| Value::text(it.name.clone()))
    }

    fn is_on(&self, attribute: &Value, schema: &Schema) -> bool {
        self.form.is_some() && !attribute.is_nothing() && self.name(schema).is_same(attribute)
    }

    fn suits_key(&self, wants_equality: bool) -> bool {
        let forms = ["eq", "lt", "le", "gt", "ge", "between", "beginsWith"].map(form_of);
        !self.is_negated
            && forms[..if wants_equality { 1 } else { forms.len() }].contains(&self.form)
    }

    fn values(&self, run: &mut Interpreter<'_>, schema: &Schema, site: Site) -> Vec<Value> {
        let attribute = self.attribute.as_str().and_then(|it| schema.attribute(it));
        self.operands
            .iter()
            .map(|it| attribute.map_or_else(|| it.clone(), |own| own.stored(run, it, site)))
            .collect()
    }

    fn test(&self, run: &mut Interpreter<'_>, schema: &Schema, site: Site) -> Value {
        let own = match (self.form, self.operands.first().and_then(Value::as_native::<Group>)) {
            (Some(form), _) => {
                // A name that is one of several may be the key's where the clause is used as that.
                let name = self.name(schema);
                let name = if name.as_str().is_some() { name } else { run.computed(&[name]) };
                compare(form, name, &self.values(run, schema, site), site)
            }
            (None, Some(Group(clauses, _))) => expression(run, clauses, schema, site),
            (None, None) => run.computed(&self.operands),
        };
        let own = mapping::required(run, &own);
        if self.is_negated { test("(NOT {})", vec![own], true, site) } else { own }
    }
}
