//! In TypeScript, `a<b` may begin type arguments or a comparison. The parser tries both, so each
//! such `<` inside another can double its work.

const MAX_OPEN: usize = 16;

/// A guess, since it does not know strings and comments from code.
pub(super) fn are_nested_too_deeply(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    // How many were open at each enclosing bracket.
    let (mut open, mut outer) = (0, Vec::new());
    for (at, byte) in bytes.iter().enumerate() {
        let floor = outer.last().copied().unwrap_or(0);
        match byte {
            b'<' if bytes[..at].trim_ascii_end().last().is_some_and(is_word)
                && !matches!(bytes.get(at + 1), Some(b'=' | b'<' | b'-' | b'/')) =>
            {
                open += 1;
                if open > MAX_OPEN {
                    return true;
                }
            }
            b'>' if open > floor => open -= 1,
            b'(' | b'[' | b'{' => outer.push(open),
            b')' | b']' | b'}' => open = outer.pop().unwrap_or(0),
            b';' => open = floor,
            b'&' | b'|' if bytes.get(at + 1) == Some(byte) => open = floor,
            _ => {}
        }
    }
    false
}
