//! JSON tokens into the tree.

use std::sync::Arc;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::tree::too_deep;
use super::{Entry, Kind, MAX_NESTING, Node, Problem, SourceFile, Span};

pub fn parse_json(file: &Arc<SourceFile>) -> Result<Node, Problem> {
    parse_json_keeping(file, &|_, _| true)
}

/// Parses JSON, but lets go of each list item for which `keep(key of the list, item)` is false, so
/// that a huge file need not become a huge tree.
pub fn parse_json_keeping(
    file: &Arc<SourceFile>,
    keep: &dyn Fn(&str, &Node) -> bool,
) -> Result<Node, Problem> {
    let strict = ScannerOptions {
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let mut parser = Parser { file, keep, scanner: Scanner::new(file.text(), &strict) };
    let first = parser.next()?;
    let root = parser.value(first, "", 0)?;
    match parser.next()? {
        None => Ok(root),
        Some(_) => Err(parser.expected("the end of the file")),
    }
}

struct Parser<'a> {
    file: &'a Arc<SourceFile>,
    keep: &'a dyn Fn(&str, &Node) -> bool,
    scanner: Scanner<'a>,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Result<Option<Token<'a>>, Problem> {
        self.scanner.scan().map_err(|error| {
            let span = Span::new(self.file, error.range().start..error.range().end);
            Problem::new(format!("not valid JSON: {}", error.kind()), &span)
        })
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.file, start..self.scanner.token_end())
    }

    fn token_span(&self) -> Span {
        self.span_from(self.scanner.token_start())
    }

    fn expected(&self, what: &str) -> Problem {
        Problem::new(format!("not valid JSON: expected {what}"), &self.token_span())
    }

    fn value(
        &mut self,
        token: Option<Token<'a>>,
        key: &str,
        depth: usize,
    ) -> Result<Node, Problem> {
        let start = self.scanner.token_start();
        let kind = match token {
            Some(Token::OpenBrace | Token::OpenBracket) if depth >= MAX_NESTING => {
                return Err(too_deep(&self.token_span()));
            }
            Some(Token::OpenBrace) => self.object(depth + 1)?,
            Some(Token::OpenBracket) => self.array(key, depth + 1)?,
            Some(Token::String(text)) => Kind::Text(text.into()),
            Some(Token::Number(digits)) => Kind::Number(digits.into()),
            Some(Token::Boolean(value)) => Kind::Bool(value),
            Some(Token::Null) => Kind::Null,
            _ => return Err(self.expected("a value")),
        };
        Ok(Node { span: self.span_from(start), kind })
    }

    fn object(&mut self, depth: usize) -> Result<Kind, Problem> {
        let mut entries = Vec::new();
        self.members(&Token::CloseBrace, |parser, token| {
            let Some(Token::String(key)) = token else {
                return Err(parser.expected("a name in double quotes"));
            };
            let span = parser.token_span();
            if parser.next()? != Some(Token::Colon) {
                return Err(parser.expected("`:`"));
            }
            let token = parser.next()?;
            entries.push(Entry::new(&*key, &span, parser.value(token, &key, depth)?));
            Ok(())
        })?;
        Ok(Kind::Map(Arc::new(entries.into_iter().collect())))
    }

    fn array(&mut self, key: &str, depth: usize) -> Result<Kind, Problem> {
        let mut items = Vec::new();
        self.members(&Token::CloseBracket, |parser, token| {
            let item = parser.value(token, "", depth)?;
            if (parser.keep)(key, &item) {
                items.push(item);
            }
            Ok(())
        })?;
        Ok(Kind::List(items.into()))
    }

    /// Reads comma-separated members up to `close`, handing each one's first token to `member`.
    fn members(
        &mut self,
        close: &Token<'a>,
        mut member: impl FnMut(&mut Self, Option<Token<'a>>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let mut token = self.next()?;
        if token.as_ref() == Some(close) {
            return Ok(());
        }
        loop {
            member(self, token)?;
            match self.next()? {
                Some(Token::Comma) => token = self.next()?,
                Some(last) if last == *close => return Ok(()),
                _ => return Err(self.expected(&format!("`,` or `{}`", close.as_str()))),
            }
        }
    }
}
