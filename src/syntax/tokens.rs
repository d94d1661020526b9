//! Splits Go or Java into words and signs, which is far quicker than parsing it.

use memchr::{memchr, memmem};

#[derive(Clone, Copy, Default)]
pub struct Token<'a> {
    /// A word, a string with its quotes, or one other character.
    pub text: &'a str,
    pub is_word: bool,
    pub starts_line: bool,
}

pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

const IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([true; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.trim_start_matches('\u{feff}'), at: 0 }
    }
}

/// The length of the string that some text starts with. One that is left open ends with its line.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at).filter(|it| **it != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    at.min(text.len())
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let mut starts_line = self.at == 0;
        loop {
            let (start, rest) = (self.at, &self.text.as_bytes()[self.at..]);
            let up_to = |from: usize, end: &[u8]| {
                memmem::find(&rest[from..], end).map_or(rest.len(), |it| from + it + end.len())
            };
            let is_word = IS_IN_WORD[usize::from(*rest.first()?)];
            let (length, is_token) = match rest {
                _ if is_word => {
                    (rest.iter().take_while(|it| IS_IN_WORD[usize::from(**it)]).count(), true)
                }
                [b' ' | b'\t' | b'\r', ..] => {
                    (1 + rest[1..].iter().take_while(|it| **it == b' ').count(), false)
                }
                [b'\n', ..] => {
                    starts_line = true;
                    (1, false)
                }
                [b'/', b'/', ..] => (memchr(b'\n', rest).unwrap_or(rest.len()), false),
                [b'/', b'*', ..] => (up_to(2, b"*/"), false),
                [b'"', b'"', b'"', ..] => (up_to(3, b"\"\"\""), true),
                [b'`', ..] => (up_to(1, b"`"), true),
                [b'"' | b'\'', ..] => (string_length(rest), true),
                _ => (1, true),
            };
            self.at += length;
            if is_token {
                let text = self.text.get(start..self.at).unwrap_or_default();
                return Some(Token { text, is_word, starts_line });
            }
        }
    }
}
