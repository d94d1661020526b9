//! The grammar of conditions. From loosest to tightest: OR, AND, NOT, then a test.

use super::parser::{Parsed, Parser};
use super::token::Kind;
use crate::engine::{Comparator, Condition, Operand};

// The rules that recurse pass boxes, which keeps their stack frames small.
impl Parser<'_> {
    pub fn condition(&mut self) -> Parsed<Condition> {
        self.disjunction().map(|condition| *condition)
    }

    fn disjunction(&mut self) -> Parsed<Box<Condition>> {
        self.chain("OR", Condition::Or, |parser| {
            parser.chain("AND", Condition::And, Self::negation)
        })
    }

    fn chain(
        &mut self,
        keyword: &str,
        join: fn(Box<Condition>, Box<Condition>) -> Condition,
        link: fn(&mut Self) -> Parsed<Box<Condition>>,
    ) -> Parsed<Box<Condition>> {
        let mut left = link(self)?;
        while self.eat_operator(keyword)? {
            left = Box::new(join(left, link(self)?));
        }
        Ok(left)
    }

    fn negation(&mut self) -> Parsed<Box<Condition>> {
        // Before a comparator, `not` is an attribute that lacks its placeholder.
        if !self.starts_comparison(1) && self.eat_operator("NOT")? {
            return self.negation().map(|inner| Box::new(Condition::Not(inner)));
        }
        let groups_operand = self.closing(0).is_some_and(|end| self.starts_comparison(end + 1));
        if self.peek().is("(") && !groups_operand {
            return self.group(Self::disjunction);
        }
        self.test()
    }

    fn starts_comparison(&self, distance: usize) -> bool {
        let symbols = Comparator::ALL.map(Comparator::symbol);
        symbols.iter().chain(&["BETWEEN", "IN"]).any(|it| self.ahead(distance).is(it))
    }

    fn test(&mut self) -> Parsed<Box<Condition>> {
        let test = match self.function() {
            Some("attribute_exists") => Condition::Exists(self.call(Self::path)?),
            Some("attribute_not_exists") => Condition::NotExists(self.call(Self::path)?),
            Some("attribute_type") => {
                let (path, code) = self.call_with_two(Self::path, Self::operand)?;
                Condition::HasType(path, code)
            }
            Some("begins_with") => {
                let (whole, prefix) = self.call_with_two(Self::operand, Self::operand)?;
                Condition::BeginsWith(whole, prefix)
            }
            Some("contains") => {
                let (whole, part) = self.call_with_two(Self::operand, Self::operand)?;
                Condition::Contains(whole, part)
            }
            _ => self.comparison()?,
        };
        Ok(Box::new(test))
    }

    fn comparison(&mut self) -> Parsed<Condition> {
        let left = self.operand()?;
        if self.eat_operator("BETWEEN")? {
            let low = self.operand()?;
            self.expect("AND", "AND")?;
            return Ok(Condition::Between(left, low, self.operand()?));
        }
        if self.eat_operator("IN")? {
            let options = self.parenthesized(|parser| parser.separated(Self::operand))?;
            return Ok(Condition::In(left, options));
        }
        for comparator in Comparator::ALL {
            if self.eat_operator(comparator.symbol())? {
                return Ok(Condition::Compare(left, comparator, self.operand()?));
            }
        }
        Err(self.expected("a comparator, BETWEEN or IN"))
    }

    fn operand(&mut self) -> Parsed<Operand> {
        match self.function() {
            Some("size") => self.call(Self::path).map(Operand::Size),
            Some(_) => Err(self.misplaced_function()),
            None if self.peek().is("(") => self.group(Self::operand),
            None if self.peek().kind == Kind::ValuePlaceholder => self.value().map(Operand::Value),
            None => self.path().map(Operand::Path),
        }
    }
}
