//! AppSync's request templates. They are JSON with directives and references in it, so this reads
//! the JSON that it can, takes a reference for an unknown value, and a directive for a doubt.

use crate::load::clients::appsync::{TEMPLATE, UTILITIES};
use crate::syntax::{Expr, ExprKind, Extent, Flaw, Member, Nesting, Stmt};

/// The most members and calls that are followed in one reference.
const MAX_CHAIN: usize = 16;

pub(super) fn lower(text: &str) -> (Vec<Stmt>, Option<Flaw>) {
    let depth = Nesting::default();
    let mut reader =
        Reader { text, at: 0, depth: &depth, open_directives: 0, requests: Vec::new() };
    while reader.at < text.len() {
        reader.value();
    }
    let send = |request: Expr| Stmt::Expr(Expr::outside_call(request.at, TEMPLATE, vec![request]));
    depth.finish(reader.requests.into_iter().map(send).collect())
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    depth: &'a Nesting,
    /// How many `#if` and `#foreach` enclose the place.
    open_directives: usize,
    requests: Vec<Expr>,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn since(&self, start: usize) -> Extent {
        Extent { start: start as u32, end: self.at as u32 }
    }

    fn take_while(&mut self, holds: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|it| !holds(it)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn eat(&mut self, start: &str) -> bool {
        let is_there = self.rest().starts_with(start);
        self.at += if is_there { start.len() } else { 0 };
        is_there
    }

    /// Passes over space, separators, comments and directives.
    fn skip(&mut self) {
        loop {
            self.take_while(|it| it.is_whitespace() || it == ',');
            if self.eat("##") {
                self.take_while(|it| it != '\n' && it != '\r');
            } else if self.eat("#*") {
                self.at += self.rest().find("*#").map_or(self.rest().len(), |end| end + 2);
            } else if self.eat("#") {
                self.directive();
            } else {
                return;
            }
        }
    }

    fn directive(&mut self) {
        let is_braced = self.eat("{");
        let word = self.take_while(char::is_alphabetic);
        _ = is_braced && self.eat("}");
        match word {
            "if" | "foreach" => self.open_directives += 1,
            "end" => self.open_directives = self.open_directives.saturating_sub(1),
            _ => {}
        }
        self.take_while(|it| it == ' ');
        let known = self.requests.len();
        if self.eat("(") {
            self.members(")");
        }
        // A request that is put in a variable may be added to before it is sent.
        for request in &mut self.requests[known..] {
            if let Expr { at, kind: ExprKind::Object(members) } = request {
                members.insert(0, Member::Merged(Expr::unknown(*at)));
            }
        }
    }

    /// Always moves on, unless the text has ended.
    fn value(&mut self) -> Expr {
        self.skip();
        let start = self.at;
        let Some(first) = self.rest().chars().next() else {
            return Expr::unknown(self.since(start));
        };
        self.at += first.len_utf8();
        let kind = match first {
            '{' => self.object(),
            '[' => ExprKind::List(self.members("]")),
            '(' => ExprKind::Unknown(self.members(")").into_iter().filter_map(plain).collect()),
            '"' | '\'' => self.string(first),
            '$' => self.reference(),
            _ if first.is_alphanumeric() => {
                self.take_while(|it| it.is_alphanumeric() || it == '.');
                match &self.text[start..self.at] {
                    "null" => ExprKind::Null,
                    word @ ("true" | "false") => ExprKind::Bool(word == "true"),
                    word => word
                        .parse::<f64>()
                        .map_or(ExprKind::Unknown(Vec::new()), |it| ExprKind::Number(it.into())),
                }
            }
            _ => ExprKind::Unknown(Vec::new()),
        };
        Expr::new(self.since(start), kind)
    }

    fn members(&mut self, closer: &str) -> Vec<Member> {
        let (depth, outer_directives) = (self.depth, self.open_directives);
        let read = || {
            let mut members = Vec::new();
            loop {
                self.skip();
                if self.eat(closer) || self.at == self.text.len() {
                    return members;
                }
                let (first, is_doubtful) = (self.value(), self.open_directives > outer_directives);
                let doubt = |value: Expr| match is_doubtful {
                    true => {
                        let at = value.at;
                        Expr::new(
                            at,
                            ExprKind::Conditional(Box::new([
                                Expr::unknown(at),
                                value,
                                Expr::new(at, ExprKind::Undefined),
                            ])),
                        )
                    }
                    false => value,
                };
                self.take_while(char::is_whitespace);
                members.push(match closer {
                    "}" if self.eat(":") => Member::Keyed(first, doubt(self.value())),
                    "}" => Member::Merged(first),
                    _ => Member::Plain(doubt(first)),
                });
            }
        };
        depth.within(read).unwrap_or_default()
    }

    fn object(&mut self) -> ExprKind {
        let known = self.requests.len();
        let members = self.members("}");
        let operation = members.iter().find_map(|member| match member {
            Member::Keyed(Expr { at, kind: ExprKind::Text(key) }, value) if key == "operation" => {
                Some(Extent { start: at.start, end: value.at.end })
            }
            _ => None,
        });
        let has = |wanted: &str| {
            members.iter().any(|it| matches!(it, Member::Keyed(Expr { kind: ExprKind::Text(key), .. }, _) if key == wanted))
        };
        // The members of a transaction have an operation too, beside their table.
        let Some(at) = operation.filter(|_| !has("table")) else {
            return ExprKind::Object(members);
        };
        self.requests.truncate(known);
        self.requests.push(Expr::new(at, ExprKind::Object(members)));
        ExprKind::Null
    }

    fn string(&mut self, quote: char) -> ExprKind {
        let mut parts = Vec::new();
        loop {
            let start = self.at;
            let literal = self.take_while(|it| it != quote && it != '$' && it != '\n');
            parts.push(Expr::text(self.since(start), literal));
            if !self.eat("$") {
                _ = self.eat(quote.encode_utf8(&mut [0; 4]));
                let is_directed = parts.iter().any(|it| matches!(&it.kind, ExprKind::Text(text) if ["#if", "#foreach", "#{"].iter().any(|it| text.contains(it))));
                return match parts.as_slice() {
                    _ if is_directed => ExprKind::Unknown(Vec::new()),
                    [only] => only.kind.clone(),
                    _ => ExprKind::Template(parts),
                };
            }
            let reference = self.reference();
            parts.push(Expr::new(self.since(start), reference));
        }
    }

    /// `${Name}` may be filled in on deployment. A utility is called as it would be in JavaScript.
    fn reference(&mut self) -> ExprKind {
        let start = self.at;
        self.eat("!");
        let is_braced = self.eat("{");
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        let root = self.take_while(is_word);
        if is_braced && self.eat("}") {
            return ExprKind::Setting(root.into());
        }
        let at = self.since(start);
        let mut value = if matches!(root, "util" | "utils") {
            Expr::new(at, ExprKind::Outside(UTILITIES.into()))
        } else {
            Expr::unknown(at).member(root)
        };
        for _ in 0..MAX_CHAIN {
            let kind = if self.rest().strip_prefix('.').is_some_and(|it| it.starts_with(is_word))
                && self.eat(".")
            {
                let name = self.take_while(is_word);
                value.member(name).kind
            } else if self.eat("(") {
                ExprKind::Call(Box::new(value), self.members(")"))
            } else if self.eat("[") {
                ExprKind::Unknown(self.members("]").into_iter().filter_map(plain).collect())
            } else {
                break;
            };
            value = Expr::new(self.since(start), kind);
        }
        _ = is_braced && self.eat("}");
        value.kind
    }
}

fn plain(member: Member) -> Option<Expr> {
    if let Member::Plain(value) = member { Some(value) } else { None }
}
