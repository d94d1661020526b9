use std::rc::Rc;
use std::sync::Arc;

use super::heap::{Object, ObjectId, ObjectKind};
use super::hole::{Origin, derived};
use super::value::Closure;
use super::{Arguments, Element, Hole, Interpreter, Site, Value};
use crate::source::Text;
use crate::syntax::{Access, Expr, ExprKind, Function, Lookup, Member};

/// Room that one level of an expression may need on the stack, and how much more to take then.
const STACK_MARGIN: usize = 1 << 20;
const STACK_GROWTH: usize = 8 << 20;

impl Interpreter<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expr) -> Value {
        let site = self.site(expression.at);
        match &expression.kind {
            _ if !self.spend(1) => self.unknown(),
            ExprKind::Text(text) => Value::Text(text.clone(), site),
            kind => {
                stacker::maybe_grow(STACK_MARGIN, STACK_GROWTH, || self.evaluate_kind(kind, site))
            }
        }
    }

    fn evaluate_all(&mut self, expressions: &[Expr]) -> Vec<Value> {
        expressions.iter().map(|it| self.evaluate(it)).collect()
    }

    fn evaluate_kind(&mut self, kind: &ExprKind, site: Site) -> Value {
        match kind {
            ExprKind::Unknown(parts) => {
                let values = self.evaluate_all(parts);
                values
                    .iter()
                    .filter(|it| matches!(it, Value::Function(_)))
                    .for_each(|it| self.escape(it));
                self.computed(&values)
            }
            ExprKind::Undefined => Value::Undefined,
            ExprKind::Null => Value::Null,
            ExprKind::Bool(flag) => Value::Bool(*flag),
            ExprKind::Number(number) => Value::Number(*number),
            ExprKind::Text(text) => Value::Text(text.clone(), site),
            ExprKind::Template(parts) => {
                let values = self.evaluate_all(parts);
                self.concatenated(&values, site)
            }
            ExprKind::Name(name) => self.read_variable(name),
            ExprKind::Method(_) => self.unknown(),
            ExprKind::Composite(declared, members) => self.composite(declared, members, site),
            ExprKind::Outside(name) => self.outside(name),
            ExprKind::Setting(name) => self.setting(name),
            ExprKind::Module(name) => self.import(self.frame.module, name, None),
            ExprKind::Object(members) => self.map_of(ObjectKind::Map, members),
            ExprKind::Enum(members) => self.map_of(ObjectKind::Enum, members),
            ExprKind::List(members) => {
                let elements = members.iter().flat_map(|it| self.elements_of(it)).collect();
                self.list_of(elements)
            }
            ExprKind::Collect(body) => {
                let outer = std::mem::take(&mut self.frame.yields);
                self.scoped(true, |this| this.run(body));
                let yields = std::mem::replace(&mut self.frame.yields, outer);
                self.list_of(yields)
            }
            ExprKind::Yield(member) => {
                for element in self.elements_of(member) {
                    let when = self.logic.and(self.path, element.when);
                    self.frame.yields.push(Element { when, ..element });
                }
                self.unknown()
            }
            ExprKind::Access(access) => {
                let (object, key) = (self.evaluate(&access.object), self.evaluate(&access.key));
                self.access(&object, &key, access.lookup, self.site(access.key.at))
            }
            ExprKind::Call(callee, members) => self.evaluate_call(callee, members, site),
            ExprKind::Function(function) => self.closure(function, None),
            ExprKind::Class(class) if self.is_typed() => self.typed_class(class),
            ExprKind::Class(class) => self.class(class, site),
            ExprKind::Unary(operator, operand) => {
                let operand = self.evaluate(operand);
                self.unary(*operator, &operand)
            }
            ExprKind::Binary(operator, operands) => self.evaluate_binary(*operator, operands, site),
            ExprKind::Conditional(parts) => {
                let test = self.evaluate(&parts[0]);
                let test = self.test(&test);
                self.branch(test, |this, holds| this.evaluate(&parts[if holds { 1 } else { 2 }]))
            }
            ExprKind::Assign(target, expression) => {
                let value = self.evaluate(expression);
                self.assign(target, value.clone(), self.site(expression.at));
                value
            }
            ExprKind::Delete(access) => {
                let (object, key) = (self.evaluate(&access.object), self.evaluate(&access.key));
                self.store(&object, &key, Value::Absent, site);
                Value::Bool(true)
            }
            ExprKind::Sequence(parts, at) => {
                self.evaluate_all(parts).into_iter().nth(*at).unwrap_or_default()
            }
            ExprKind::Typed(inner, declared) => {
                let value = self.evaluate(inner);
                self.as_declared(value, declared)
            }
        }
    }

    /// A value that the program's environment gives.
    pub fn setting(&mut self, name: &str) -> Value {
        let origin = Origin::Setting { name: name.into(), fallback: None };
        Hole { id: derived(1, name), name: name.into(), origin, ..Hole::default() }.into()
    }

    pub(super) fn elements_of(&mut self, member: &Member) -> Vec<Element> {
        match member {
            Member::Spread(items) => {
                let items = self.evaluate(items);
                self.elements(&items)
            }
            Member::Plain(it) | Member::Keyed(_, it) | Member::Merged(it) => {
                vec![Element::one(self.evaluate(it))]
            }
        }
    }

    pub(super) fn map_of(&mut self, kind: ObjectKind, members: &[Member]) -> Value {
        let id = self.heap.add(Object::new(kind, self.path));
        members.iter().for_each(|member| self.add_member(id, member));
        Value::Object(id)
    }

    fn add_member(&mut self, id: ObjectId, member: &Member) {
        match member {
            Member::Keyed(key, expression) => {
                let (key, value) = (self.evaluate(key), self.evaluate(expression));
                // Nothing else can see the object yet, so no path matters but the current one.
                self.heap.unjournalled(id).born = self.path;
                self.store(&Value::Object(id), &key, value, self.site(expression.at));
            }
            Member::Merged(entries) | Member::Spread(entries) | Member::Plain(entries) => {
                let entries = self.evaluate(entries);
                self.heap.unjournalled(id).born = self.path;
                self.merge_into(id, &entries);
            }
        }
    }

    fn evaluate_call(&mut self, callee: &Expr, members: &[Member], site: Site) -> Value {
        let (receiver, method) = match &callee.kind {
            ExprKind::Access(access) => {
                let Access { object, key, lookup } = &**access;
                (self.evaluate(object), Some((self.evaluate(key), *lookup)))
            }
            ExprKind::Method(_) => (Value::Undefined, None),
            _ => (self.evaluate(callee), None),
        };
        let mut arguments = Arguments::new([], site);
        for member in members {
            match (member, &arguments.named) {
                (Member::Keyed(..) | Member::Merged(_), Value::Object(id)) => {
                    self.add_member(*id, member)
                }
                (Member::Keyed(..) | Member::Merged(_), _) => {
                    arguments.named = self.map_of(ObjectKind::Map, std::slice::from_ref(member))
                }
                (Member::Plain(value), _) if arguments.rest.is_none() => {
                    arguments.positional.push(self.evaluate(value))
                }
                _ => self.spread_arguments(member, &mut arguments),
            }
        }
        if self.is_dead() {
            return Value::Undefined;
        }
        self.note_reached(site);
        match method {
            Some((key, Lookup::Required)) => {
                let callee = self.access(&receiver, &key, Lookup::Required, site);
                self.call(&callee, &arguments)
            }
            Some((key, lookup)) => self.call_method(&receiver, &key, lookup, &arguments),
            None if let ExprKind::Method(name) = &callee.kind => {
                self.call_unqualified(name, &arguments)
            }
            None => self.call(&receiver, &arguments),
        }
    }

    fn spread_arguments(&mut self, member: &Member, arguments: &mut Arguments) {
        for element in self.elements_of(member) {
            match arguments.rest.take() {
                None if element.is_sure() => arguments.positional.push(element.value),
                None => arguments.rest = Some(element.value),
                Some(earlier) => {
                    arguments.rest = Some(self.any_of(vec![earlier, element.value], &[]))
                }
            }
        }
    }

    pub(super) fn closure(&mut self, function: &Arc<Function>, class: Option<ObjectId>) -> Value {
        let (module, scope) = (self.frame.module, self.frame.scope);
        let closure = Rc::new(Closure {
            function: Arc::clone(function),
            module,
            scope,
            class,
            receiver: None,
        });
        if self.is_relevant(module) && self.loading.last().is_none_or(|it| *it == self.entry) {
            self.closures.push(Rc::clone(&closure));
        }
        Value::Function(closure)
    }

    /// What a qualified name from outside the project stands for.
    pub fn outside(&mut self, name: &Text) -> Value {
        let hole = Hole::outside(name);
        let known = self.libraries().find_map(|it| it.value(self, hole.qualified()?));
        known.unwrap_or_else(|| hole.into())
    }
}
