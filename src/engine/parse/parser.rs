//! What every kind of expression is made of: paths, placeholders, parentheses and limits.

use super::token::{Kind, Token, tokens};
use super::{Fault, ParseError, Placeholders, is_reserved};
use crate::engine::limits::{EXPRESSION_BYTES, EXPRESSION_OPERATORS, VALUE_NESTING};
use crate::engine::{Name, Path, Segment, Value};

pub(super) type Parsed<T> = Result<T, ParseError>;

pub(super) struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    end: Token<'a>,
    position: usize,
    placeholders: &'a mut dyn Placeholders,
    operators: usize,
    depth: usize,
    first_reserved: Option<Token<'a>>,
}

impl Token<'_> {
    pub fn blame(&self, fault: Fault) -> ParseError {
        ParseError { fault, span: self.span() }
    }
}

impl<'a> Parser<'a> {
    pub fn run<T>(
        text: &'a str,
        placeholders: &'a mut dyn Placeholders,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if text.len() > EXPRESSION_BYTES {
            return Err(ParseError { fault: Fault::TooLong, span: 0..text.len() });
        }
        let mut parser = Self {
            tokens: tokens(text),
            end: Token { kind: Kind::End, text: "", start: text.len() },
            position: 0,
            placeholders,
            operators: 0,
            depth: 0,
            first_reserved: None,
        };
        let parsed = rule(&mut parser)?;
        if parser.peek().kind != Kind::End {
            return Err(parser.expected("the end of the expression"));
        }
        match parser.first_reserved {
            Some(word) => Err(word.blame(Fault::ReservedWord(word.text.into()))),
            None => Ok(parsed),
        }
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn ahead(&self, distance: usize) -> Token<'a> {
        *self.tokens.get(self.position + distance).unwrap_or(&self.end)
    }

    pub fn expected(&self, what: &'static str) -> ParseError {
        self.peek().blame(Fault::Expected(what))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek().is(text);
        self.position += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, text: &str, what: &'static str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(what)) }
    }

    /// Takes an operator or a function's name if it comes next, and counts it toward the limit.
    pub fn eat_operator(&mut self, text: &str) -> Parsed<bool> {
        let token = self.peek();
        let is_next = self.eat(text);
        self.operators += usize::from(is_next);
        if self.operators > EXPRESSION_OPERATORS {
            return Err(token.blame(Fault::TooManyOperators));
        }
        Ok(is_next)
    }

    pub fn separated<T>(&mut self, rule: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut all = vec![rule(self)?];
        while self.eat(",") {
            all.push(rule(self)?);
        }
        Ok(all)
    }

    /// How far ahead the parenthesis is that closes the one `distance` ahead.
    pub fn closing(&self, distance: usize) -> Option<usize> {
        let mut open = 0_isize;
        let rest =
            self.tokens.get(self.position + distance..).filter(|_| self.ahead(distance).is("("));
        let length = rest?.iter().position(|token| {
            open += isize::from(token.is("(")) - isize::from(token.is(")"));
            open == 0
        });
        Some(distance + length?)
    }

    /// Parentheses that only group. DynamoDB refuses a pair that holds nothing but another pair.
    pub fn group<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if let Some(inner) = self.closing(1).filter(|inner| self.ahead(inner + 1).is(")")) {
            let span = self.peek().start..self.ahead(inner + 1).span().end;
            return Err(ParseError { fault: Fault::RedundantParentheses, span });
        }
        self.parenthesized(rule)
    }

    pub fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        // Parentheses that are not redundant hold an operator, so this refuses little else.
        if self.depth > EXPRESSION_OPERATORS {
            return Err(self.peek().blame(Fault::TooDeep));
        }
        self.expect("(", "`(`")?;
        self.depth += 1;
        let inside = rule(self)?;
        self.depth -= 1;
        self.expect(")", "`)`")?;
        Ok(inside)
    }

    /// The name of the function that is called next. Unlike a keyword's, its letter case matters.
    pub fn function(&self) -> Option<&'a str> {
        let name = self.peek();
        (name.kind == Kind::Word && self.ahead(1).is("(")).then_some(name.text)
    }

    pub fn call<T>(&mut self, arguments: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.eat_operator(self.peek().text)?;
        self.parenthesized(arguments)
    }

    pub fn call_with_two<A, B>(
        &mut self,
        first: impl FnOnce(&mut Self) -> Parsed<A>,
        second: impl FnOnce(&mut Self) -> Parsed<B>,
    ) -> Parsed<(A, B)> {
        self.call(|parser| {
            let first = first(parser)?;
            parser.expect(",", "a second argument")?;
            Ok((first, second(parser)?))
        })
    }

    pub fn misplaced_function(&self) -> ParseError {
        self.peek().blame(Fault::Function(self.peek().text.into()))
    }

    pub fn path(&mut self) -> Parsed<Path> {
        let mut path = Path::top(self.name()?);
        loop {
            let token = self.peek();
            if self.eat(".") {
                path.nested.push(Segment::Member(self.name()?));
            } else if self.eat("[") {
                let position = self.peek().text.parse::<u32>();
                let position = position.map_err(|_| self.expected("a position in a list"))?;
                self.position += 1;
                self.expect("]", "`]`")?;
                path.nested.push(Segment::Element(position as usize));
            } else {
                return Ok(path);
            }
            if path.nested.len() >= VALUE_NESTING {
                return Err(token.blame(Fault::TooDeep));
            }
        }
    }

    fn name(&mut self) -> Parsed<Name> {
        let token = self.peek();
        let name = match token.kind {
            Kind::Word => {
                self.first_reserved =
                    self.first_reserved.or(is_reserved(token.text).then_some(token));
                Some(token.text.into())
            }
            Kind::NamePlaceholder => self.placeholders.name(token.text),
            _ => return Err(self.expected("an attribute")),
        };
        self.defined(name)
    }

    pub fn value(&mut self) -> Parsed<Value> {
        let token = self.peek();
        if token.kind != Kind::ValuePlaceholder {
            return Err(self.expected("a `:value` placeholder"));
        }
        let value = self.placeholders.value(token.text);
        self.defined(value)
    }

    fn defined<T>(&mut self, meaning: Option<T>) -> Parsed<T> {
        let token = self.peek();
        self.position += 1;
        meaning.ok_or_else(|| token.blame(Fault::Undefined(token.text.into())))
    }
}
