//! Finds a template's tags, and the blocks that they open and close.

use std::ops::Range;

/// A value that is filled in is written over with this, and then with `_` to its length.
pub(super) const FILLED: &str = "_qJq";

pub(super) struct Markup<'a> {
    text: &'a str,
    pub tags: Vec<Tag>,
    pub blocks: Vec<Block>,
}

pub(super) struct Tag {
    pub range: Range<usize>,
    pub kind: TagKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TagKind {
    /// It gives part of a line.
    Value,
    /// It gives whole lines, as `include` does.
    Lines,
    /// It gives nothing by itself.
    Control,
}

pub(super) struct Block {
    pub range: Range<usize>,
    /// Where its first `else` or `elif` starts.
    pub otherwise: Option<usize>,
    pub kind: BlockKind,
}

pub(super) enum BlockKind {
    /// `if` with no `elif`. The test is without its negation.
    Choice { test: String, is_negated: bool },
    /// A loop or a longer choice, of which the first part is read once.
    Other,
    /// A macro or the like, whose text does not appear where it is written.
    Stored,
}

impl<'a> Markup<'a> {
    pub fn scan(text: &'a str) -> Self {
        let mut markup = Self { text, tags: Vec::new(), blocks: Vec::new() };
        let (mut at, mut open, mut is_raw) = (0, Vec::new(), false);
        while let Some(start) = text[at..].find('{').map(|it| it + at) {
            at = start + 1;
            let closer = match text.as_bytes().get(at) {
                Some(b'%') => "%}",
                // CloudFormation's dynamic references have double braces too.
                Some(b'{') if !is_raw && !text[at + 1..].starts_with("resolve:") => "}}",
                // A shell has `${#list}`.
                Some(b'#') if !is_raw && !text[..start].ends_with('$') => "#}",
                _ => continue,
            };
            let Some(length) = text[start + 2..].find(closer) else { break };
            let inside = text[start + 2..][..length].trim_matches(['-', '+']).trim();
            if is_raw && inside != "endraw" {
                continue;
            }
            at = start + length + 4;
            is_raw = closer == "%}" && inside == "raw";
            let kind = match closer {
                "%}" => markup.statement(inside, start..at, &mut open),
                "}}" if markup.is_alone(start..at) => TagKind::Lines,
                "}}" => TagKind::Value,
                _ => TagKind::Control,
            };
            markup.tags.push(Tag { range: start..at, kind });
        }
        markup
    }

    fn is_alone(&self, range: Range<usize>) -> bool {
        let before = self.text[..range.start].trim_end_matches([' ', '\t']);
        let after = self.text[range.end..].trim_start_matches([' ', '\t']);
        (before.is_empty() || before.ends_with('\n'))
            && (after.is_empty() || after.starts_with(['\r', '\n']))
    }

    fn statement(&mut self, inside: &str, range: Range<usize>, open: &mut Vec<usize>) -> TagKind {
        let (word, rest) = inside.split_once(char::is_whitespace).unwrap_or((inside, ""));
        let innermost = open.last().map(|at| &mut self.blocks[*at]);
        let kind = match (word, innermost) {
            ("include" | "extends", _) => return TagKind::Lines,
            ("if", _) => choice(rest),
            ("for" | "filter", _) => BlockKind::Other,
            ("macro" | "call", _) => BlockKind::Stored,
            ("set", _) if !rest.contains('=') => BlockKind::Stored,
            ("else" | "elif", Some(block)) => {
                block.otherwise.get_or_insert(range.start);
                if word == "elif" {
                    block.kind = BlockKind::Other;
                }
                return TagKind::Control;
            }
            ("endif" | "endfor" | "endfilter" | "endmacro" | "endcall" | "endset", Some(block)) => {
                block.range.end = range.end;
                open.pop();
                return TagKind::Control;
            }
            _ => return TagKind::Control,
        };
        open.push(self.blocks.len());
        self.blocks.push(Block { range: range.start..self.text.len(), otherwise: None, kind });
        if word == "call" { TagKind::Lines } else { TagKind::Control }
    }

    /// The text with each tag written over, so that everything else stays at its offset. `answer` is
    /// what every test gives; without one, all parts of all blocks are kept.
    pub fn render(&self, answer: Option<bool>) -> String {
        let mut bytes = self.text.as_bytes().to_vec();
        for Tag { range, kind } in &self.tags {
            let tag = &mut bytes[range.clone()];
            tag.fill(if *kind == TagKind::Value { b'_' } else { b' ' });
            if *kind == TagKind::Value {
                tag[..FILLED.len()].copy_from_slice(FILLED.as_bytes());
            }
        }
        let mut unused: Vec<_> =
            self.blocks.iter().filter_map(|it| Some(it.unused(answer?))).collect();
        unused.sort_by_key(|it| it.start);
        let mut done = 0;
        for range in unused {
            let part = bytes.get_mut(range.start.max(done)..range.end).unwrap_or_default();
            part.iter_mut().filter(|it| **it != b'\n').for_each(|it| *it = b' ');
            done = done.max(range.end);
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Block {
    fn unused(&self, answer: bool) -> Range<usize> {
        let middle = self.otherwise.unwrap_or(self.range.end);
        match self.kind {
            BlockKind::Choice { is_negated, .. } if is_negated == answer => {
                self.range.start..middle
            }
            BlockKind::Stored => self.range.clone(),
            _ => middle..self.range.end,
        }
    }
}

fn choice(test: &str) -> BlockKind {
    let test = test.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_simple = ![" and ", " or ", " if "].iter().any(|it| test.contains(it));
    let positive = match test.strip_prefix("not ") {
        _ if !is_simple => test.clone(),
        Some(rest) => rest.to_owned(),
        None => test.replace("!=", "==").replace(" not ", " "),
    };
    BlockKind::Choice { is_negated: positive != test, test: positive }
}
