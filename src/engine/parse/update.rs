//! The grammar of updates: the clauses SET, REMOVE, ADD and DELETE, each at most once.

use super::Fault;
use super::parser::{Parsed, Parser};
use super::token::Kind;
use crate::engine::{SetValue, UpdateAction, UpdateOperand};

type Action<'a> = fn(&mut Parser<'a>) -> Parsed<UpdateAction>;

impl<'a> Parser<'a> {
    pub fn update(&mut self) -> Parsed<Vec<UpdateAction>> {
        let clauses: [(&str, Action<'a>); 4] = [
            ("SET", Self::assignment),
            ("REMOVE", |parser| parser.path().map(UpdateAction::Remove)),
            ("ADD", |parser| Ok(UpdateAction::Add(parser.path()?, parser.value()?))),
            ("DELETE", |parser| Ok(UpdateAction::Delete(parser.path()?, parser.value()?))),
        ];
        let (mut actions, mut seen) = (Vec::new(), Vec::new());
        while seen.is_empty() || self.peek().kind != Kind::End {
            let token = self.peek();
            let Some((keyword, action)) = clauses.into_iter().find(|(it, _)| self.eat(it)) else {
                return Err(self.expected("SET, REMOVE, ADD or DELETE"));
            };
            if seen.contains(&keyword) {
                return Err(token.blame(Fault::RepeatedClause(keyword)));
            }
            seen.push(keyword);
            actions.extend(self.separated(action)?);
        }
        Ok(actions)
    }

    fn assignment(&mut self) -> Parsed<UpdateAction> {
        let path = self.path()?;
        self.expect("=", "`=`")?;
        Ok(UpdateAction::Set(path, self.set_value()?))
    }

    fn set_value(&mut self) -> Parsed<SetValue> {
        let is_last = |end: usize| !["+", "-"].contains(&self.ahead(end + 1).text);
        if self.closing(0).is_some_and(is_last) {
            return self.group(Self::set_value);
        }
        let left = *self.update_operand()?;
        Ok(if self.eat_operator("+")? {
            SetValue::Plus(left, *self.update_operand()?)
        } else if self.eat_operator("-")? {
            SetValue::Minus(left, *self.update_operand()?)
        } else {
            SetValue::Operand(left)
        })
    }

    fn update_operand(&mut self) -> Parsed<Box<UpdateOperand>> {
        let operand = match self.function() {
            Some("if_not_exists") => self
                .call_with_two(Self::path, Self::update_operand)
                .map(|(path, fallback)| UpdateOperand::IfNotExists(path, fallback)),
            Some("list_append") => self
                .call_with_two(Self::update_operand, Self::update_operand)
                .map(|(front, back)| UpdateOperand::ListAppend(front, back)),
            Some(_) => Err(self.misplaced_function()),
            None if self.peek().is("(") => return self.group(Self::update_operand),
            None if self.peek().kind == Kind::ValuePlaceholder => {
                self.value().map(UpdateOperand::Value)
            }
            None => self.path().map(UpdateOperand::Path),
        };
        operand.map(Box::new)
    }
}
