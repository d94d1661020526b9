//! The `expression` package, whose builders write a request's expressions.

use crate::interpret::{Arguments, Element, Interpreter, Native, Site, Value};
use crate::load::clients::encoding::{Placeholders, encoded_as_is};
use crate::source::Text;

/// Each is a function, and a method of its first operand. `{}` stands for an operand.
const FORMS: [(&str, &str); 20] = [
    ("Equal", "{} = {}"),
    ("NotEqual", "{} <> {}"),
    ("LessThan", "{} < {}"),
    ("LessThanEqual", "{} <= {}"),
    ("GreaterThan", "{} > {}"),
    ("GreaterThanEqual", "{} >= {}"),
    ("Between", "{} BETWEEN {} AND {}"),
    ("In", "{} IN ({})"),
    ("BeginsWith", "begins_with({}, {})"),
    ("Contains", "contains({}, {})"),
    ("AttributeExists", "attribute_exists({})"),
    ("AttributeNotExists", "attribute_not_exists({})"),
    ("Not", "NOT ({})"),
    ("And", "({}) AND ({})"),
    ("Or", "({}) OR ({})"),
    ("Size", "size({})"),
    ("Plus", "{} + {}"),
    ("Minus", "{} - {}"),
    ("ListAppend", "list_append({}, {})"),
    ("IfNotExists", "if_not_exists({}, {})"),
];
/// The methods that add to an update or a projection, each with its keyword and its form.
const CLAUSES: [(&str, &str, &str); 5] = [
    ("Set", "SET ", "{} = {}"),
    ("Remove", "REMOVE ", "{}"),
    ("Add", "ADD ", "{} {}"),
    ("Delete", "DELETE ", "{} {}"),
    ("AddNames", "", "{}"),
];
const EXPRESSIONS: [&str; 5] = ["KeyCondition", "Condition", "Filter", "Projection", "Update"];

#[derive(Clone)]
enum Term {
    Path(Value),
    /// A name that is not split at its dots.
    Name(Value),
    Value(Value),
    /// With its weight.
    Form(&'static str, Vec<Value>, usize),
    /// A condition that was declared, and not yet given anything.
    Unset,
}

/// An update or a projection: a list of terms for each of [`CLAUSES`]. Copies share them, as an update's do in Go.
#[derive(Clone)]
struct Clauses([Value; 5]);

/// What it has for each of [`EXPRESSIONS`].
#[derive(Clone, Default)]
struct Builder([Value; 5]);

/// A map of what each of its methods gives.
struct Built(Value);

pub(super) fn call(run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
    let first = arguments.nth(0);
    let clauses = |run: &mut Interpreter<'_>| Clauses([(); 5].map(|()| run.list([])));
    Some(match name {
        "Name" => Value::native(Term::Path(first)),
        "Key" | "NameNoDotSplit" => Value::native(Term::Name(first)),
        "Value" => Value::native(Term::Value(first)),
        "NewBuilder" | "Builder" => Value::native(Builder::default()),
        "ConditionBuilder" | "KeyConditionBuilder" => Value::native(Term::Unset),
        "UpdateBuilder" | "ProjectionBuilder" => Value::native(clauses(run)),
        "AddNames" => run.call_named(&first, name, &arguments.skipping(1)),
        "NamesList" => clauses(run).call(run, Some("AddNames"), arguments)?,
        "Set" | "Remove" | "Add" | "Delete" => clauses(run).call(run, Some(name), arguments)?,
        _ => form(run, name.trim_start_matches("Key"), arguments.values().cloned().collect())?,
    })
}

fn combined(run: &mut Interpreter<'_>, form: &'static str, operands: Vec<Value>) -> Value {
    let weight = operands.iter().fold(1, |sum: usize, it| sum.saturating_add(it.weight()));
    run.bounded(Value::native(Term::Form(form, operands, weight)))
}

fn form(run: &mut Interpreter<'_>, name: &str, mut operands: Vec<Value>) -> Option<Value> {
    let (_, form) = FORMS.iter().find(|(known, _)| *known == name)?;
    match name {
        "And" | "Or" => {
            return operands.into_iter().reduce(|all, it| combined(run, form, vec![all, it]));
        }
        // These take a plain value.
        "BeginsWith" | "Contains" => {
            let last = operands.pop()?;
            operands.push(Value::native(Term::Value(last)));
        }
        "In" if operands.len() > 2 => {
            let options = operands.split_off(1).into_iter();
            operands.extend(options.reduce(|all, it| combined(run, "{}, {}", vec![all, it])));
        }
        _ => {}
    }
    Some(combined(run, form, operands))
}

fn text_of(
    run: &mut Interpreter<'_>,
    term: &Value,
    placeholders: &mut Placeholders,
    site: Site,
) -> Value {
    run.distribute(term, &mut |run, term| match term.as_native::<Term>() {
        Some(Term::Path(path)) => {
            run.distribute(path, &mut |_, it| Value::text(placeholders.path(it)))
        }
        Some(Term::Name(name)) => Value::text(placeholders.name(name)),
        Some(Term::Value(value)) => Value::text(placeholders.value(encoded_as_is(run, value))),
        Some(Term::Form(form, operands, _)) => {
            let mut pieces = Vec::new();
            for (at, text) in form.split("{}").enumerate() {
                if at > 0 {
                    pieces.push(text_of(
                        run,
                        operands.get(at - 1).unwrap_or(&Value::Null),
                        placeholders,
                        site,
                    ));
                }
                pieces.push(Value::text(text));
            }
            run.concatenated(&pieces, site)
        }
        None if let Some(clauses) = term.as_native::<Clauses>() => {
            clauses.text(run, placeholders, site)
        }
        _ => run.computed(std::slice::from_ref(term)),
    })
}

impl Clauses {
    fn text(
        &self,
        run: &mut Interpreter<'_>,
        placeholders: &mut Placeholders,
        site: Site,
    ) -> Value {
        let mut sections = Vec::new();
        for (list, (_, keyword, _)) in self.0.iter().zip(CLAUSES) {
            let (mut terms, when) = (run.elements(list), run.has_contents(list));
            terms.iter_mut().for_each(|it| it.value = text_of(run, &it.value, placeholders, site));
            let terms = run.list_of(terms);
            let parts = [Value::text(keyword), run.joined_by(&terms, ", ", site)];
            sections.push(Element { when, ..Element::one(run.concatenated(&parts, site)) });
        }
        // `Build` fails on one that is empty, so that is never sent.
        let sections = run.list_of(sections);
        let has_any = run.has_contents(&sections);
        Value::either(has_any, run.joined_by(&sections, " ", site), run.unknown())
    }
}

impl Native for Term {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if method? == "IsSet" {
            return Some(Value::Bool(!matches!(self, Self::Unset)));
        }
        let operands: Vec<_> =
            [Value::native(self.clone())].into_iter().chain(arguments.values().cloned()).collect();
        Some(form(run, method?, operands.clone()).unwrap_or_else(|| run.computed(&operands)))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        let held = match self {
            Self::Path(it) | Self::Name(it) | Self::Value(it) => std::slice::from_ref(it),
            Self::Form(_, operands, _) => operands,
            Self::Unset => &[Value::Null],
        };
        held.iter().map(|it| ("operand".into(), it.clone())).collect()
    }

    fn weight(&self) -> usize {
        match self {
            Self::Path(it) | Self::Name(it) | Self::Value(it) => it.weight().saturating_add(1),
            Self::Form(.., weight) => *weight,
            Self::Unset => 1,
        }
    }
}

impl Native for Clauses {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let at = CLAUSES.iter().position(|it| Some(it.0) == method)?;
        let terms = match method? {
            "AddNames" => arguments.values().cloned().collect(),
            _ => vec![combined(run, CLAUSES[at].2, arguments.positional.clone())],
        };
        let mut elements: Vec<_> = terms.into_iter().map(Element::one).collect();
        if let Some(last) = elements.last_mut().filter(|_| arguments.rest.is_some()) {
            last.count = crate::interpret::Count::ANY;
        }
        run.extend(&self.0[at], elements);
        Some(Value::native(self.clone()))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        self.0.iter().map(|it| ("clauses".into(), it.clone())).collect()
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_native::<Self>().is_some_and(|it| it.0[0].is_same(&self.0[0]))
    }
}

impl Native for Builder {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if let Some(name) = method?.strip_prefix("With") {
            let mut next = self.clone();
            next.0[EXPRESSIONS.iter().position(|it| *it == name)?] = arguments.nth(0);
            return Some(Value::native(next));
        }
        (method? == "Build").then_some(())?;
        let (mut placeholders, mut parts) = (Placeholders::default(), Vec::new());
        for (name, term) in EXPRESSIONS.into_iter().zip(&self.0).filter(|it| !it.1.is_nothing()) {
            parts.push((name, text_of(run, term, &mut placeholders, arguments.site)));
        }
        parts.extend(["Names", "Values"].into_iter().zip(placeholders.maps(run)));
        let built = Value::native(Built(run.map(parts)));
        Some(super::success(run, built))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        self.0.iter().map(|it| ("expression".into(), it.clone())).collect()
    }
}

impl Native for Built {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        _: &Arguments,
    ) -> Option<Value> {
        Some(run.member(&self.0, method?))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("expressions".into(), self.0.clone())]
    }
}
