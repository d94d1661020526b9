//! Keeps text from the checked project from acting on a terminal or a CI log.

use std::borrow::Cow;

/// GitHub's runner and Azure Pipelines obey these wherever they stand in a line.
pub(super) const LOG_COMMANDS: [(&str, &str); 2] = [("##[", "##\\["), ("##vso[", "##vso\\[")];

/// Text on one line, with control characters written as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(|letter| letter == '#' || is_unprintable(letter)) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_unprintable(letter) {
            safe.extend(letter.escape_default())
        } else {
            safe.push(letter)
        }
    }
    LOG_COMMANDS.iter().fold(safe, |safe, (command, defused)| safe.replace(command, defused)).into()
}

/// Control characters, and those that break a line or reverse the direction of text.
pub(super) fn is_unprintable(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}
