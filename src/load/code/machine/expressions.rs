use std::rc::Rc;
use std::sync::Arc;

use super::heap::{Id, Kind, Object};
use super::value::{Arguments, Closure, Hole, Site, Value, derived};
use super::{Flow, Machine};
use crate::load::code::syntax::{Class, Expr, Form, Function, Member, Operator};

/// Room that one level of an expression may need on the stack, and how much more to take then.
const STACK_MARGIN: usize = 512 << 10;
const STACK_GROWTH: usize = 4 << 20;

impl Machine<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expr) -> Value {
        if !self.spend(1) {
            return self.unknown();
        }
        let site = self.site(expression.at);
        let value =
            stacker::maybe_grow(STACK_MARGIN, STACK_GROWTH, || self.form(&expression.form, site));
        self.narrow(value)
    }

    fn form(&mut self, form: &Form, site: Site) -> Value {
        match form {
            Form::Opaque(parts) => {
                let values: Vec<_> = parts.iter().map(|it| self.evaluate(it)).collect();
                self.worked_out_from(&values)
            }
            Form::Null => Value::Null,
            Form::Bool(flag) => Value::Bool(*flag),
            Form::Number(number) => Value::Number(number.clone()),
            Form::Text(text) => Value::text(text.clone(), site),
            Form::Template(parts) => parts.iter().fold(Value::text("", site), |text, part| {
                text.followed_by(&self.evaluate(part), site)
            }),
            Form::Name(name) => self.variable(name),
            Form::Setting(name) => self.setting(name, site),
            Form::Module(name) => self.import(self.frame.script, name, None),
            Form::Object(members) => self.collection(Kind::Plain, members),
            Form::Enum(members) => self.collection(Kind::Enum, members),
            Form::List(members) => self.collection(Kind::List, members),
            Form::Collect(body) => {
                let list = self.heap.add(Object::of(Kind::List));
                let outer = self.frame.yields.replace(list);
                self.scoped(true, |this| this.run(body));
                self.frame.yields = outer;
                Value::Object(list)
            }
            Form::Yield(value) => {
                let value = self.evaluate(value);
                let list =
                    *self.frame.yields.get_or_insert_with(|| self.heap.add(Object::of(Kind::List)));
                self.heap.edit(list).push(value);
                self.unknown()
            }
            Form::Access { parts, must_exist } => {
                let (object, key) = (self.evaluate(&parts[0]), self.evaluate(&parts[1]));
                self.access(
                    &object,
                    &key,
                    self.site(parts[1].at),
                    *must_exist && self.frame.open_tries == 0,
                )
            }
            Form::Call(callee, members) => self.call_expression(callee, members, site),
            Form::Function(function) => self.closure(function, None),
            Form::Class(class) => self.class(class),
            Form::Binary(operator, operands) => self.binary(*operator, operands, site),
            Form::Not(operand) => match self.evaluate(operand) {
                Value::Client(client) => self.negate(&client),
                value => self.truth(&value).negated(),
            },
            Form::Conditional(parts) => {
                let test = self.evaluate(&parts[0]);
                self.branch(&test, |this, holds| {
                    (Flow::Next, this.evaluate(&parts[if holds { 1 } else { 2 }]))
                })
                .1
            }
            Form::Assign(target, value) => {
                let value = self.evaluate(value);
                self.assign(target, value.clone());
                value
            }
            Form::Delete(parts) => {
                let (object, key) = (self.evaluate(&parts[0]), self.evaluate(&parts[1]));
                self.store(&object, &key, Value::Absent);
                Value::Bool(true)
            }
            Form::Declared(service, request) => {
                let request = self.evaluate(request);
                self.declared(service, &request, site);
                Value::Null
            }
        }
    }

    /// An unknown value that rests on what some others do, and is of the first one's sort.
    pub(super) fn worked_out_from(&mut self, values: &[Value]) -> Value {
        let first = values.first().and_then(Value::hole);
        let (name, kind) = first.map(|it| (it.name.clone(), it.kind)).unwrap_or_default();
        Hole { kind, sources: self.sources_of(values), ..self.hole(&name) }.into()
    }

    fn collection(&mut self, kind: Kind, members: &[Member]) -> Value {
        let mut object = Object::of(kind);
        for member in members {
            match member {
                Member::Plain(value) => object.push(self.evaluate(value)),
                Member::Keyed(key, value) => object.set(&self.evaluate(key), self.evaluate(value)),
                Member::Spread(items) => {
                    let items = self.evaluate(items);
                    self.elements(&items).into_iter().for_each(|it| object.push(it));
                }
                Member::Merged(entries) => {
                    let entries = self.evaluate(entries);
                    self.merge_into(&mut object, &entries);
                }
            }
        }
        Value::Object(self.heap.add(object))
    }

    fn call_expression(&mut self, callee: &Expr, members: &[Member], site: Site) -> Value {
        let (receiver, method) = match &callee.form {
            Form::Access { parts, .. } => {
                (self.evaluate(&parts[0]), Some(self.evaluate(&parts[1])))
            }
            _ => (self.evaluate(callee), None),
        };
        let (mut arguments, mut named) = (Arguments::default(), Object::default());
        for member in members {
            match member {
                Member::Plain(value) => arguments.positional.push(self.evaluate(value)),
                Member::Keyed(key, value) => named.set(&self.evaluate(key), self.evaluate(value)),
                Member::Spread(items) => {
                    let items = self.evaluate(items);
                    arguments.positional.extend(self.elements(&items));
                }
                Member::Merged(entries) => {
                    let entries = self.evaluate(entries);
                    self.merge_into(&mut named, &entries);
                }
            }
        }
        arguments.rest = named.rest.take().or(named.items.pop().map(|it| it.as_hole().into()));
        arguments.named = named.entries.into_iter().collect();
        match method {
            Some(method) => self.distribute(&method, &mut |this, method| {
                this.call_method(&receiver, method, &arguments, site)
            }),
            None => self.call(&receiver, &arguments, site),
        }
    }

    fn closure(&mut self, function: &Arc<Function>, home: Option<Id>) -> Value {
        let closure = Rc::new(Closure {
            function: Arc::clone(function),
            script: self.frame.script,
            scope: self.frame.scope,
            home,
            receiver: None,
        });
        if self.program.leads_to_requests(closure.script) {
            self.closures.push(Rc::clone(&closure));
        }
        Value::Function(closure)
    }

    fn class(&mut self, syntax: &Arc<Class>) -> Value {
        let base = syntax.base.as_ref().map(|it| self.evaluate(it)).unwrap_or_default();
        let is_enum = base
            .hole()
            .and_then(|it| it.library.as_ref())
            .is_some_and(|it| it.starts_with("enum."));
        let kind = Kind::Class {
            syntax: Arc::clone(syntax),
            base,
            script: self.frame.script,
            scope: self.frame.scope,
        };
        let class = self.heap.add(Object::of(if is_enum { Kind::Enum } else { kind }));
        for (name, member) in &syntax.members {
            let value = if let Form::Function(function) = &member.form {
                self.closure(function, Some(class))
            } else {
                self.evaluate(member)
            };
            self.heap.edit(class).entries.insert(name.clone(), value);
        }
        Value::Object(class)
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[Expr; 2], site: Site) -> Value {
        let left = self.evaluate(left);
        let is_setting = left.hole().is_some_and(|it| it.is_setting);
        if operator == Operator::Coalesce || (operator == Operator::Or && is_setting) {
            return self.or_else(&left, &mut |this| this.evaluate(right));
        }
        if matches!(operator, Operator::And | Operator::Or) {
            let goes_on = |holds| holds == (operator == Operator::And);
            return self
                .branch(&left, |this, holds| {
                    (
                        Flow::Next,
                        if goes_on(holds) {
                            this.evaluate(right)
                        } else {
                            this.narrow(left.clone())
                        },
                    )
                })
                .1;
        }
        let right = self.evaluate(right);
        let is_text =
            |value: &Value| value.alternatives().iter().any(|it| matches!(it, Value::Text(_)));
        let is_list = |value: &Value| {
            value.alternatives().iter().any(|it| self.heap.object(it).is_some_and(Object::is_list))
        };
        match operator {
            Operator::Equal => self.equality(&left, &right),
            Operator::In => self.contains(&right, &left),
            Operator::Add if is_text(&left) || is_text(&right) => left.followed_by(&right, site),
            Operator::Add if is_list(&left) || is_list(&right) => {
                let items = [self.elements(&left), self.elements(&right)].concat();
                self.list(items)
            }
            Operator::Percent if let Some(template) = left.literal().filter(|_| is_text(&left)) => {
                let values = if is_list(&right) { self.elements(&right) } else { vec![right] };
                self.format(
                    &template.replace("%s", "{}").replace("%d", "{}"),
                    &Arguments::of(values),
                    site,
                )
            }
            Operator::BitOr if self.heap.object(&left).is_some() => {
                let mut merged = Object::default();
                [left, right].iter().for_each(|it| self.merge_into(&mut merged, it));
                Value::Object(self.heap.add(merged))
            }
            Operator::BitAnd | Operator::BitOr => {
                self.combine(&left, operator == Operator::BitAnd, &right)
            }
            _ => self.worked_out_from(&[left, right]),
        }
    }

    fn equality(&mut self, left: &Value, right: &Value) -> Value {
        let is_setting = |value: &Value| matches!(value, Value::Text(words) if words.is_setting);
        match (left, right) {
            (Value::Either(it), other) | (other, Value::Either(it))
                if !matches!(other, Value::Either(_)) =>
            {
                let [yes, no] = it.sides.each_ref().map(|side| self.equality(side, other));
                Value::either(it.choice, yes, no)
            }
            (Value::Unknown(hole), other) | (other, Value::Unknown(hole)) if other.is_nothing() => {
                Value::answer(hole.id, false)
            }
            (Value::Unknown(hole), other) | (other, Value::Unknown(hole))
                if let Some(text) = other.literal() =>
            {
                Value::answer(derived(hole.id, ("is", text)), true)
            }
            (Value::Either(_), _) | (_, Value::Either(_)) => self.unknown(),
            _ if left.is_nothing() || right.is_nothing() => {
                Value::Bool(left.is_nothing() && right.is_nothing())
            }
            (Value::Bool(a), Value::Bool(b)) => Value::Bool(a == b),
            _ => match left
                .literal()
                .zip(right.literal())
                .filter(|_| !is_setting(left) && !is_setting(right))
            {
                Some((a, b)) => Value::Bool(a == b),
                None => self.unknown(),
            },
        }
    }
}
