//! Room on the stack for the parsers, which recurse for each level of nesting and set no limit.

use std::sync::Mutex;

const BYTES_PER_LEVEL: usize = if cfg!(debug_assertions) { 8192 } else { 2048 };
const BASE_BYTES: usize = 1 << 20;
/// The system may refuse more than this, which only a new thread can be told without a panic.
const SURE_BYTES: usize = 32 << 20;
/// Far past the nesting that is read, since brackets in strings and comments are counted too.
const MAX_OPEN_BRACKETS: usize = 5000;

/// Runs a parser of `text`. `None` if the text may be nested more deeply than there is room for.
pub(super) fn with_room_for<T: Send>(text: &str, parse: impl FnOnce() -> T + Send) -> Option<T> {
    let bytes = BASE_BYTES + most_levels(text)? * BYTES_PER_LEVEL;
    if bytes <= SURE_BYTES {
        return Some(stacker::maybe_grow(bytes, bytes, parse));
    }
    // One at a time, so that whether there is room does not depend on what else is being parsed.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, parse).ok()?;
        Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Each level takes a word, an operator or an opening bracket.
fn most_levels(text: &str) -> Option<usize> {
    let (mut levels, mut open, mut is_in_word) = (0, 0usize, false);
    for byte in text.bytes() {
        let was_in_word = std::mem::replace(&mut is_in_word, byte.is_ascii_alphabetic());
        match byte {
            b'(' | b'[' | b'{' if open == MAX_OPEN_BRACKETS => return None,
            b'(' | b'[' | b'{' => (levels, open) = (levels + 1, open + 1),
            b')' | b']' | b'}' => open = open.saturating_sub(1),
            b',' | b';' | b'_' | b'"' | b'\'' => {}
            _ => levels += usize::from(byte.is_ascii_punctuation() || (is_in_word && !was_in_word)),
        }
    }
    Some(levels)
}
