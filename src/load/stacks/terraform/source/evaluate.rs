//! Evaluates expressions. A result is Terraform's own, or else unknown.

use std::rc::Rc;

use hcl_edit::expr::{BinaryOperator, UnaryOperator};
use indexmap::IndexMap;

use super::budget::{Budget, Failure, fail};
use super::instance::{Configuration, Instance};
use super::number;
use super::syntax::{Accessor, Expr, For, Form};
use super::types::{Type, common_type, convert, loosen, unify};
use super::value::{Data, Evaluated, Value};
use crate::source::{MAX_NESTING, Span, Text};

/// Expressions and the references between them nest at most this deep.
const MAX_DEPTH: usize = 160;

/// The names that `for`, `for_each`, `count` and `dynamic` bring in, innermost last.
pub(super) type Bindings = Vec<(Text, Value)>;

pub(super) struct Evaluator<'c, 'a> {
    pub configuration: &'c Configuration<'a>,
    pub instance: Rc<Instance<'c>>,
    pub bindings: Bindings,
    /// Whether a step was taken on which Terraform may fail. `try` and `can` then cannot be settled.
    pub may_have_failed: bool,
}

impl<'c, 'a> Evaluator<'c, 'a> {
    pub fn new(
        configuration: &'c Configuration<'a>,
        instance: &Rc<Instance<'c>>,
        bindings: Bindings,
    ) -> Self {
        Self { configuration, instance: Rc::clone(instance), bindings, may_have_failed: false }
    }

    pub fn budget(&self) -> &'c Budget {
        &self.configuration.budget
    }

    /// The value of an expression, where a failure makes it unknown.
    pub fn settle(&mut self, expression: &Expr) -> Value {
        self.evaluate(expression)
            .unwrap_or_else(|Failure(reason)| Value::unknown(reason, &expression.span))
    }

    pub fn evaluate(&mut self, expression: &Expr) -> Evaluated {
        self.budget().spend(1)?;
        let Expr { form, span } = expression;
        let value = self.deeper(span, |this| this.evaluate_form(form, span))?;
        self.budget().make_room_for(value.size())?;
        let is_read = matches!(form, Form::Variable(_) | Form::Traversal(..));
        self.may_have_failed |= !is_read && (value.is_unknown() || value.is_loose);
        Ok(value)
    }

    fn deeper(&mut self, span: &Span, work: impl FnOnce(&mut Self) -> Evaluated) -> Evaluated {
        let depth = &self.configuration.depth;
        if depth.get() >= MAX_DEPTH {
            self.may_have_failed = true;
            return Ok(Value::unknown("its references are nested too deeply", span));
        }
        depth.set(depth.get() + 1);
        let result = work(self);
        depth.set(depth.get() - 1);
        match result {
            Ok(value) if value.depth() > MAX_NESTING => {
                Ok(Value::unknown("it is nested too deeply", span))
            }
            other => other,
        }
    }

    pub fn evaluate_all(&mut self, expressions: &[Expr]) -> Result<Vec<Value>, Failure> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    /// Evaluates an expression whose failure is caught, and tells whether one may have been missed.
    pub fn attempt(&mut self, expression: &Expr) -> (Evaluated, bool) {
        let outer = std::mem::take(&mut self.may_have_failed);
        let result = self.evaluate(expression);
        (result, std::mem::replace(&mut self.may_have_failed, outer))
    }

    pub fn with_bindings<T>(
        &mut self,
        bindings: impl IntoIterator<Item = (Text, Value)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.bindings.len();
        self.bindings.extend(bindings);
        let result = work(self);
        self.bindings.truncate(outer);
        result
    }

    fn evaluate_form(&mut self, form: &Form, span: &Span) -> Evaluated {
        match form {
            Form::Literal(kind) => {
                let value = Value::of_literal(kind, span);
                self.budget().spend(value.size() - 1).map(|()| value)
            }
            Form::List(items) => Ok(Value::tuple(self.evaluate_all(items)?, span)),
            Form::Object(pairs) => self.object(pairs, span),
            Form::Template(pieces) => {
                let pieces = self.evaluate_all(pieces)?;
                self.budget().spend(pieces.iter().map(|it| it.text_bytes() / 4).sum())?;
                Value::concatenation(&pieces, span)
            }
            Form::Variable(name) => self.reference(name, &[], span),
            Form::Traversal(start, accessors) => match &start.form {
                Form::Variable(name) => self.reference(name, accessors, span),
                _ => self.evaluate(start).and_then(|start| self.access(start, accessors, span)),
            },
            Form::Conditional(parts) => self.conditional(parts, span),
            Form::Call { name, arguments, spreads_last } => {
                self.call(name, arguments, *spreads_last, span)
            }
            Form::Unary(operator, operand) => unary(*operator, &self.evaluate(operand)?, span),
            Form::Binary(operator @ (BinaryOperator::And | BinaryOperator::Or), operands) => {
                self.logical(*operator == BinaryOperator::Or, operands, span)
            }
            Form::Binary(operator, operands) => self.binary(*operator, operands, span),
            Form::For(each) => self.comprehension(each, span),
        }
    }

    pub fn access(
        &mut self,
        mut value: Value,
        mut accessors: &[Accessor],
        span: &Span,
    ) -> Evaluated {
        while let Some((first, mut rest)) = accessors.split_first() {
            let is_open = value.is_unknown() || value.has_unknown_key() || value.is_unordered();
            value = match first {
                Accessor::Attribute(name) => value
                    .index(&Value::string(name.clone(), span), span)
                    .or_else(|_| fail(format!("there is no `{name}` in what it reads")))?,
                Accessor::Index(key) => {
                    let key = self.evaluate(key)?;
                    self.may_have_failed |= key.is_unknown();
                    value.index(&key, span)?
                }
                Accessor::Splat | Accessor::AttributeSplat => {
                    let is_taken = |it: &&Accessor| {
                        matches!(first, Accessor::Splat) || matches!(it, Accessor::Attribute(_))
                    };
                    let each;
                    (each, rest) = rest.split_at(rest.iter().take_while(is_taken).count());
                    self.splat(&value, each, span)?
                }
            };
            self.may_have_failed |= is_open && value.is_unknown();
            accessors = rest;
        }
        Ok(value)
    }

    /// A list or a set gives a list, and anything else a tuple.
    fn splat(&mut self, value: &Value, each: &[Accessor], span: &Span) -> Evaluated {
        let members = match &value.data {
            Data::Unknown(_) => return Ok(Value::derived(span.text(), [value], span)),
            Data::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                return fail("it reads from null");
            }
            Data::Null(_) => &[],
            _ => value.elements().unwrap_or(std::slice::from_ref(value)),
        };
        self.budget().spend(members.len())?;
        let members = members
            .iter()
            .map(|member| self.deeper(span, |this| this.access(member.clone(), each, span)));
        let members = members.collect::<Result<Vec<_>, _>>()?;
        let result = match (value.shape(), common_type(&members, self.budget())) {
            (Some(Type::List(_) | Type::Set(_)), Some(element)) if !members.is_empty() => {
                Value::list(element, members, span)
            }
            (Some(Type::List(_) | Type::Set(_)), _) => {
                Value { is_loose: true, ..Value::tuple(members, span) }
            }
            _ => Value::tuple(members, span),
        };
        self.may_have_failed |= result.is_loose || value.is_loose;
        Ok(Value { is_loose: result.is_loose || value.is_loose, ..result })
    }

    fn object(&mut self, pairs: &[(Expr, Expr)], span: &Span) -> Evaluated {
        let mut entries = Vec::with_capacity(pairs.len());
        for (key, value) in pairs {
            entries.push((self.key(key)?, self.evaluate(value)?));
        }
        Ok(Value::object(entries, span))
    }

    fn key(&mut self, key: &Expr) -> Evaluated {
        let key = self.evaluate(key)?;
        self.may_have_failed |= key.is_unknown();
        Value::concatenation(std::slice::from_ref(&key), &key.span)
    }

    /// The result is converted to a type that both branches fit, so both are evaluated.
    fn conditional(&mut self, [test, yes, no]: &[Expr; 3], span: &Span) -> Evaluated {
        let test = self.evaluate(test)?;
        if test.is_unknown() {
            let (yes, no) = (self.settle(yes), self.settle(no));
            self.may_have_failed = true;
            return Ok(match self.equal(&yes, &no)? {
                Some(true) if !yes.is_null() => yes,
                _ => Value::derived("?", [&test, &yes, &no], span),
            });
        }
        let (taken, other) = if test.to_bool()? { (yes, no) } else { (no, yes) };
        let value = self.evaluate(taken)?;
        let doubts = self.configuration.empty_defaults_used.get();
        let (other_value, is_doubtful) = self.attempt(other);
        self.configuration.empty_defaults_used.set(doubts);
        let is_plain = |it: &Accessor| matches!(it, Accessor::Attribute(_) | Accessor::Index(_));
        let other_type = match (other_value, &other.form) {
            (Ok(other), _) if !is_doubtful || other.kind() == value.kind() => other.kind(),
            // These have no type once they fail.
            (Err(_), Form::Call { .. }) => Type::Any,
            (Err(_), Form::Traversal(start, accessors))
                if matches!(start.form, Form::Variable(_)) && accessors.iter().all(is_plain) =>
            {
                Type::Any
            }
            (Ok(other), Form::List(_) | Form::Object(_) | Form::Template(_)) => other.kind(),
            _ => Type::Unknown,
        };
        let shared = match (value.kind(), other_type) {
            (_, Type::Any) => return Ok(value),
            (Type::Any, other) => Some(other),
            (own, other) => {
                let shared = unify(&[&own, &other], self.budget());
                self.may_have_failed |= other == Type::Unknown
                    || shared.as_ref().is_some_and(|it| it.holds(&Type::Unknown));
                shared
            }
        };
        match shared.map(|it| convert(&value, &it, self.budget())) {
            Some(Ok(converted)) => Ok(converted),
            _ => {
                self.may_have_failed = true;
                loosen(&value, self.budget())
            }
        }
    }

    pub fn equal(&self, a: &Value, b: &Value) -> Result<Option<bool>, Failure> {
        if !a.is_null() && !b.is_null() {
            self.budget().spend(a.size().saturating_add(b.size()))?;
        }
        Ok(a.equals(b))
    }

    /// `decisive` is the operand that settles the result. Whether the other may then be an error
    /// depends on Terraform's version.
    fn logical(&mut self, decisive: bool, operands: &[Expr; 2], span: &Span) -> Evaluated {
        let operands = operands.each_ref().map(|it| self.settle(it));
        let truths = operands.each_ref().map(|it| it.to_bool().ok());
        self.may_have_failed |= truths.contains(&None);
        Ok(match truths {
            _ if truths.contains(&Some(decisive)) => Value::boolean(decisive, span),
            [Some(_), Some(_)] => Value::boolean(!decisive, span),
            _ => Value::derived(if decisive { "||" } else { "&&" }, &operands, span),
        })
    }

    fn binary(
        &mut self,
        operator: BinaryOperator,
        [left, right]: &[Expr; 2],
        span: &Span,
    ) -> Evaluated {
        let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
        let not_known = || Ok(Value::derived(operator.as_str(), [&left, &right], span));
        let boolean = |flag| Ok(Value::boolean(flag, span));
        if matches!(operator, BinaryOperator::Eq | BinaryOperator::NotEq) {
            let equal = self.equal(&left, &right)?;
            return equal
                .map_or_else(not_known, |it| boolean(it == (operator == BinaryOperator::Eq)));
        }
        let Some((a, b)) = left.to_number()?.as_number().zip(right.to_number()?.as_number()) else {
            return not_known();
        };
        let number = |result| Ok(number::computed(result, &[a, b], span));
        match operator {
            BinaryOperator::Less => boolean(a < b),
            BinaryOperator::LessEq => boolean(a <= b),
            BinaryOperator::Greater => boolean(a > b),
            BinaryOperator::GreaterEq => boolean(a >= b),
            BinaryOperator::Plus => number(a + b),
            BinaryOperator::Minus => number(a - b),
            BinaryOperator::Mul => number(a * b),
            BinaryOperator::Div => number(a / b),
            BinaryOperator::Mod => number(a % b),
            _ => not_known(),
        }
    }

    fn comprehension(&mut self, each: &For, span: &Span) -> Evaluated {
        let collection = self.evaluate(&each.collection)?;
        let not_known = |cause: &Value| Value::derived(span.text(), [cause, &collection], span);
        if collection.is_unknown() {
            return Ok(not_known(&collection));
        }
        let mut items = Vec::new();
        let mut groups: IndexMap<_, (Value, Vec<Value>)> = IndexMap::new();
        let pairs = collection.pairs()?;
        // Terraform tries the condition before it has any member.
        self.may_have_failed |= pairs.is_empty() && each.condition.is_some();
        for (key, member) in pairs {
            let names = each.key_name.clone().map(|name| (name, key));
            let names = names.into_iter().chain([(each.value_name.clone(), member)]);
            let undecided = self.with_bindings(names, |this| {
                match each.condition.as_ref().map(|it| this.evaluate(it)).transpose()? {
                    Some(test) if test.is_unknown() => return Ok(Some(test)),
                    Some(test) if !test.to_bool()? => return Ok(None),
                    _ => {}
                }
                let value = this.evaluate(&each.value)?;
                match each.key.as_ref().map(|key| this.key(key)).transpose()? {
                    Some(key) => {
                        groups.entry(key.to_partial()?).or_insert((key, Vec::new())).1.push(value)
                    }
                    None => items.push(value),
                }
                Ok(None)
            })?;
            if let Some(test) = undecided {
                return Ok(not_known(&test));
            }
        }
        let tuple =
            |members| Value { is_loose: collection.is_unordered(), ..Value::tuple(members, span) };
        if each.key.is_none() {
            return Ok(tuple(items));
        }
        let entry = |(key, mut values): (Value, Vec<Value>)| match values.len() {
            _ if each.groups => Ok((key, tuple(values))),
            1 => Ok((key, values.remove(0))),
            _ => fail("its `for` gives a key twice"),
        };
        match groups.into_values().map(entry).collect::<Result<Vec<_>, _>>() {
            Ok(entries) => Ok(Value::object(entries, span)),
            Err(_) if !collection.is_exact() => Ok(not_known(&collection)),
            Err(failure) => Err(failure),
        }
    }
}

fn unary(operator: UnaryOperator, operand: &Value, span: &Span) -> Evaluated {
    let not_known = || Value::derived(operator.as_str(), [operand], span);
    Ok(match operator {
        _ if operand.is_unknown() => not_known(),
        UnaryOperator::Not => Value::boolean(!operand.to_bool()?, span),
        UnaryOperator::Neg => match operand.to_number()?.as_number().filter(|it| *it != 0.0) {
            Some(number) => Value::new(Data::Number(-number), span),
            None => not_known(),
        },
    })
}
