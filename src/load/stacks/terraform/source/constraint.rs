//! A variable's `type`: converts its value, filling in the defaults of `optional()`.

use super::evaluate::Evaluator;
use super::syntax::{Expr, Form};
use super::types::{Type, convert, loosen};
use super::value::{Evaluated, Value};

impl Evaluator<'_, '_> {
    /// A value that does not fit is kept; Terraform reports that better.
    pub fn constrain(&mut self, given: &Value, constraint: &Expr) -> Evaluated {
        let filled = self.with_defaults(given, constraint)?;
        let converted = convert(&filled, &type_of(constraint), self.budget());
        converted.or_else(|_| loosen(&filled, self.budget()))
    }

    fn with_defaults(&mut self, given: &Value, constraint: &Expr) -> Evaluated {
        self.budget().spend(1)?;
        let (span, (name, inner)) = (&given.span, parts(constraint));
        let Some(inner) = inner.filter(|it| has_optional(it) && given.shape().is_some()) else {
            return Ok(given.clone());
        };
        let filled = match (name, &inner.form) {
            ("object", Form::Object(fields)) if given.is_mapping() => {
                let mut entries: Vec<_> = given.pairs()?;
                for (name, field) in fields.iter().filter_map(|(k, it)| Some((k.as_word()?, it))) {
                    let written = given.get(name);
                    let value = match (written.filter(|it| !it.is_null()), default_of(field)) {
                        (Some(value), _) => value.clone(),
                        (None, _) if written.is_none() && given.has_unknown_key() => continue,
                        (None, Some(default)) => {
                            let default = self.evaluate(default)?;
                            self.constrain(&default, required(field))?
                        }
                        (None, None) => written.cloned().unwrap_or_else(|| Value::null(span)),
                    };
                    let key = given.entries().find(|(key, _)| key.as_str() == Some(name));
                    let key = Value::string(name.clone(), key.map_or(span, |(key, _)| &key.span));
                    entries.push((key, self.with_defaults(&value, required(field))?));
                }
                Value::object(entries, span)
            }
            _ => {
                let of_member = |at: usize| match &inner.form {
                    Form::List(constraints) => constraints.get(at).unwrap_or(inner),
                    _ => inner,
                };
                let members = given.members().iter().enumerate();
                let members = members.map(|(at, member)| self.with_defaults(member, of_member(at)));
                let members = members.collect::<Result<Vec<_>, _>>()?;
                if given.is_mapping() {
                    Value::object(given.entries().map(|(key, _)| key.clone()).zip(members), span)
                } else {
                    Value::tuple(members, span)
                }
            }
        };
        Ok(Value { is_loose: given.is_loose, ..filled })
    }
}

/// The name of a constraint, and what is in its brackets.
fn parts(constraint: &Expr) -> (&str, Option<&Expr>) {
    match &constraint.form {
        Form::Call { name, arguments, .. } => (name, arguments.first()),
        _ => (constraint.as_word().map_or("any", |word| word.as_str()), None),
    }
}

fn required(field: &Expr) -> &Expr {
    if let ("optional", Some(inner)) = parts(field) { inner } else { field }
}

fn default_of(field: &Expr) -> Option<&Expr> {
    match &field.form {
        Form::Call { name, arguments, .. } if name == "optional" => arguments.get(1),
        _ => None,
    }
}

fn has_optional(constraint: &Expr) -> bool {
    match &constraint.form {
        Form::Call { name, arguments, .. } => {
            name == "optional" || arguments.iter().any(has_optional)
        }
        Form::List(members) => members.iter().any(has_optional),
        Form::Object(fields) => fields.iter().any(|(_, it)| has_optional(it)),
        _ => false,
    }
}

fn type_of(constraint: &Expr) -> Type {
    let (name, inner) = parts(required(constraint));
    let element = || inner.map_or(Type::Any, type_of).into();
    match (name, inner.map(|it| &it.form)) {
        ("string", _) => Type::String,
        ("number", _) => Type::Number,
        ("bool", _) => Type::Bool,
        ("list", _) => Type::List(element()),
        ("set", _) => Type::Set(element()),
        ("map", _) => Type::Map(element()),
        ("tuple", Some(Form::List(members))) => Type::Tuple(members.iter().map(type_of).collect()),
        ("object", Some(Form::Object(fields))) => {
            let field = |(name, it): &(Expr, Expr)| Some((name.as_word()?.clone(), type_of(it)));
            let mut fields: Vec<_> = fields.iter().filter_map(field).collect();
            fields.sort_by(|a, b| a.0.cmp(&b.0));
            Type::Object(fields.into())
        }
        _ => Type::Any,
    }
}
