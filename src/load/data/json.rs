//! Reads one item from JSON in place: the name, type and size of each attribute, and no tree.

use std::borrow::Cow;

use crate::engine::{Number, VALUE_NESTING, Value};
use crate::model::AttributeKind;

/// Why reading stopped. No reason quotes the input, which holds personal data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stop {
    /// More input may complete what was being read.
    End,
    Bad(&'static str),
}

type Read<T> = Result<T, Stop>;

const NOT_JSON: Stop = Stop::Bad("it is not valid JSON");
const NOT_TYPED: Stop = Stop::Bad("a value is not in DynamoDB's JSON form");

/// A string as it is written, without its quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Written<'a> {
    pub raw: &'a [u8],
    /// Its length once escapes are undone.
    size: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub name: Written<'a>,
    pub value: Weighed<'a>,
}

#[derive(Clone, Copy)]
pub(super) struct Weighed<'a> {
    /// `None` for null.
    pub kind: Option<AttributeKind>,
    /// Empty unless it is a string, a number or a binary.
    pub text: Written<'a>,
    pub size: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a [u8],
}

impl<'a> Written<'a> {
    pub fn unescaped(&self) -> Cow<'a, [u8]> {
        if self.size == self.raw.len() {
            return Cow::Borrowed(self.raw);
        }
        let text = serde_json::from_slice::<String>(&[b"\"", self.raw, b"\""].concat());
        text.map_or(Cow::Borrowed(self.raw), |it| Cow::Owned(it.into_bytes()))
    }
}

impl Field<'_> {
    pub fn size(&self) -> usize {
        self.name.size + self.value.size
    }
}

impl<'a> Weighed<'a> {
    fn of(kind: Option<AttributeKind>, size: usize) -> Self {
        Self { kind, text: Written::default(), size }
    }

    fn scalar(kind: AttributeKind, text: Written<'a>) -> Read<Self> {
        let size = match kind {
            AttributeKind::Number => {
                Number::size_of(text.raw).ok_or(Stop::Bad("a number is not valid"))?
            }
            AttributeKind::Binary => {
                let digits = text.unescaped();
                let padding = digits.iter().rev().take_while(|it| **it == b'=').count();
                (digits.len() - padding) * 3 / 4
            }
            _ => text.size,
        };
        Ok(Self { kind: Some(kind), text, size })
    }
}

impl<'a> Cursor<'a> {
    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Read<u8> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.first().copied().ok_or(Stop::End)
    }

    /// Takes a byte if it comes next, and tells whether it did.
    pub fn take(&mut self, byte: u8) -> Read<bool> {
        let is_next = self.peek()? == byte;
        self.rest = &self.rest[usize::from(is_next)..];
        Ok(is_next)
    }

    pub fn expect(&mut self, byte: u8) -> Read<()> {
        if self.take(byte)? { Ok(()) } else { Err(NOT_JSON) }
    }

    /// Moves to the next member of a list or an object, or past its end if it has no more.
    pub fn has_member(&mut self, is_first: bool, close: u8) -> Read<bool> {
        if self.take(close)? {
            return Ok(false);
        }
        if is_first { Ok(true) } else { self.expect(b',').map(|()| true) }
    }

    /// A member's name, with the colon after it.
    pub fn name(&mut self) -> Read<Written<'a>> {
        let name = self.string()?;
        self.expect(b':').map(|()| name)
    }

    fn string(&mut self) -> Read<Written<'a>> {
        self.expect(b'"')?;
        let (text, mut at, mut saved) = (self.rest, 0, 0);
        loop {
            at += quote_or_escape(&text[at..]).ok_or(Stop::End)?;
            if text[at] == b'"' {
                self.rest = &text[at + 1..];
                return Ok(Written { raw: &text[..at], size: at - saved });
            }
            let (written, size) = escape(&text[at..])?;
            (at, saved) = (at + written, saved + written - size);
        }
    }

    /// An item, with its values typed as in `{"S": "text"}` or plain.
    pub fn item(&mut self, fields: &mut Vec<Field<'a>>) -> Read<()> {
        fields.clear();
        if !self.take(b'{')? {
            return Err(Stop::Bad("an item is not a JSON object"));
        }
        let mut is_typed = false;
        while self.has_member(fields.is_empty(), b'}')? {
            let name = self.name()?;
            is_typed = if fields.is_empty() { self.is_at_typed_value()? } else { is_typed };
            let value = if is_typed { self.typed(0)? } else { self.plain(0)? };
            fields.push(Field { name, value });
        }
        Ok(())
    }

    pub fn is_at_typed_value(mut self) -> Read<bool> {
        if !self.take(b'{')? || self.peek()? != b'"' {
            return Ok(false);
        }
        let code = self.name()?.raw;
        Ok(Value::TYPE_CODES.iter().any(|it| it.as_bytes() == code))
    }

    fn typed(&mut self, depth: usize) -> Read<Weighed<'a>> {
        if !self.take(b'{')? {
            return Err(NOT_TYPED);
        }
        let value = match self.name()?.raw {
            b"S" => Weighed::scalar(AttributeKind::String, self.string()?)?,
            // Some tools leave the quotes off a number.
            b"N" if self.peek()? != b'"' => self.number()?,
            b"N" => Weighed::scalar(AttributeKind::Number, self.string()?)?,
            b"B" => Weighed::scalar(AttributeKind::Binary, self.string()?)?,
            b"BOOL" => self.plain(depth).map(|_| Weighed::of(Some(AttributeKind::Boolean), 1))?,
            b"NULL" => self.plain(depth).map(|_| Weighed::of(None, 1))?,
            b"L" => self.list(depth, Self::typed)?,
            b"M" => self.map(depth, Self::typed)?,
            b"SS" => self.set(AttributeKind::String)?,
            b"NS" => self.set(AttributeKind::Number)?,
            b"BS" => self.set(AttributeKind::Binary)?,
            _ => return Err(NOT_TYPED),
        };
        if self.take(b'}')? { Ok(value) } else { Err(NOT_TYPED) }
    }

    /// Any JSON value, weighed as a document client would store it.
    pub fn plain(&mut self, depth: usize) -> Read<Weighed<'a>> {
        match self.peek()? {
            b'"' => Weighed::scalar(AttributeKind::String, self.string()?),
            b'[' => self.list(depth, Self::plain),
            b'{' => self.map(depth, Self::plain),
            b't' => self.word(b"true", Some(AttributeKind::Boolean)),
            b'f' => self.word(b"false", Some(AttributeKind::Boolean)),
            b'n' => self.word(b"null", None),
            b'-' | b'0'..=b'9' => self.number(),
            _ => Err(NOT_JSON),
        }
    }

    fn word(&mut self, word: &[u8], kind: Option<AttributeKind>) -> Read<Weighed<'a>> {
        let stop = if word.starts_with(self.rest) { Stop::End } else { NOT_JSON };
        self.rest = self.rest.strip_prefix(word).ok_or(stop)?;
        Ok(Weighed::of(kind, 1))
    }

    fn number(&mut self) -> Read<Weighed<'a>> {
        let is_past = |it: &u8| !(it.is_ascii_digit() || b"+-.eE".contains(it));
        let (raw, rest) = self.rest.split_at(self.rest.iter().position(is_past).ok_or(Stop::End)?);
        self.rest = rest;
        Weighed::scalar(AttributeKind::Number, Written { raw, size: raw.len() })
    }

    fn list(&mut self, depth: usize, value: ValueReader<'a>) -> Read<Weighed<'a>> {
        let (count, size) = self.members(b"[]", |it| Ok(value(it, deeper(depth)?)?.size))?;
        Ok(Weighed::of(Some(AttributeKind::List), Value::document_size(count, size)))
    }

    fn map(&mut self, depth: usize, value: ValueReader<'a>) -> Read<Weighed<'a>> {
        let (count, size) =
            self.members(b"{}", |it| Ok(it.name()?.size + value(it, deeper(depth)?)?.size))?;
        Ok(Weighed::of(Some(AttributeKind::Map), Value::document_size(count, size)))
    }

    fn set(&mut self, kind: AttributeKind) -> Read<Weighed<'a>> {
        let (_, size) = self.members(b"[]", |it| Ok(Weighed::scalar(kind, it.string()?)?.size))?;
        Ok(Weighed::of(Some(AttributeKind::Set), size))
    }

    /// How many members lie between two brackets, and the sum of their sizes.
    fn members(
        &mut self,
        &[open, close]: &[u8; 2],
        weigh: impl Fn(&mut Self) -> Read<usize>,
    ) -> Read<(usize, usize)> {
        self.expect(open)?;
        let (mut count, mut size) = (0, 0);
        while self.has_member(count == 0, close)? {
            (count, size) = (count + 1, size + weigh(self)?);
        }
        Ok((count, size))
    }
}

type ValueReader<'a> = fn(&mut Cursor<'a>, usize) -> Read<Weighed<'a>>;

fn deeper(depth: usize) -> Read<usize> {
    if depth < VALUE_NESTING {
        Ok(depth + 1)
    } else {
        Err(Stop::Bad("a value is nested deeper than DynamoDB allows"))
    }
}

fn quote_or_escape(text: &[u8]) -> Option<usize> {
    // Names and type codes end before a vector search has paid for its start.
    const SHORT: usize = 8;
    let near = text.iter().take(SHORT).position(|it| matches!(it, b'"' | b'\\'));
    near.or_else(|| memchr::memchr2(b'"', b'\\', text))
}

/// How many bytes an escape takes as it is written, and in UTF-8.
fn escape(text: &[u8]) -> Read<(usize, usize)> {
    match text.get(1).ok_or(Stop::End)? {
        b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Ok((2, 1)),
        b'u' => {
            let mut digits = text.get(2..6).ok_or(Stop::End)?.iter();
            let unit = digits.try_fold(0, |sum, it| Some(sum * 16 + char::from(*it).to_digit(16)?));
            // Each half of a surrogate pair stands for two of its four bytes.
            Ok((6, char::from_u32(unit.ok_or(NOT_JSON)?).map_or(2, char::len_utf8)))
        }
        _ => Err(NOT_JSON),
    }
}
