//! The outline of a key: the words in it that may be fixed text, with a mark for all else.

use crate::model::AttributeKind;

/// Stands in an outline for a part that varies.
pub(super) const FIELD: u8 = 0;
/// `-` and `_` are not among them, since names and ids have those too.
pub(super) const SEPARATORS: [char; 3] = ['#', '|', ':'];
const MAX_WORD_BYTES: usize = 32;
const MAX_SEGMENTS: usize = 8;

/// What a piece of text looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Timestamp,
    /// A day or a month.
    Date,
    RandomId,
    RisingId,
    Other,
}

/// Where a word stands in its key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    First,
    /// After a field, and before a separator.
    Between,
    /// After a field, at the end.
    Last,
    /// After a word, where a value is to be expected.
    OfValue,
}

/// What the values of a key attribute have in common.
#[derive(Clone, Default)]
pub(super) struct Common {
    pub outline: Vec<u8>,
    /// The value, if there is only one. It must not be shown unchecked.
    pub only_value: Option<Vec<u8>>,
    /// The form of the first field.
    pub form: Option<Form>,
    pub has_date: bool,
    /// Whether some value starts with a field and a `#`.
    pub leads_with_field: bool,
}

/// One value of a key attribute, taken apart.
#[derive(Default)]
pub(super) struct Parsed {
    pub common: Common,
    /// Where in the value a timestamp starts.
    pub time_at: Option<usize>,
}

pub(super) fn is_separator(byte: u8) -> bool {
    SEPARATORS.contains(&char::from(byte))
}

pub(super) fn is_upper_case(word: &[u8]) -> bool {
    !word.iter().any(u8::is_ascii_lowercase)
}

pub(super) fn is_word(text: &[u8]) -> bool {
    let only =
        |others: &[u8]| text.iter().all(|it| it.is_ascii_alphabetic() || others.contains(it));
    text.len() <= MAX_WORD_BYTES
        && match text.first() {
            // ElectroDB starts its keys so: `$order_1#`.
            Some(b'$') => only(b"$_0123456789"),
            Some(first) if first.is_ascii_alphabetic() || *first == b'_' => {
                only(b"_") || (only(b"_-") && is_upper_case(text))
            }
            _ => false,
        }
}

/// The word that an outline starts with, and whether a separator follows it.
pub(super) fn first_word(outline: &[u8]) -> Option<(&[u8], bool)> {
    let rest = &outline[outline.iter().position(|it| !is_separator(*it))?..];
    let word = rest.split(|it| is_separator(*it)).next()?;
    (word != [FIELD]).then_some((word, word.len() < rest.len()))
}

impl Form {
    pub fn of(text: &[u8]) -> Self {
        let has_digits =
            |range| text.get(range).is_some_and(|it: &[u8]| it.iter().all(u8::is_ascii_digit));
        let is = |at: usize, bytes: &[u8]| text.get(at).is_some_and(|it| bytes.contains(it));
        let ends_at = |at: usize| text.get(at).is_none_or(|it| is_separator(*it));
        if is(4, b"-") && has_digits(0..4) && has_digits(5..7) {
            match (is(7, b"-") && has_digits(8..10), is(10, b"T ") && is(13, b":")) {
                (true, true) => Self::Timestamp,
                (true, false) => Self::Date,
                (false, _) if ends_at(7) => Self::Date,
                _ => Self::Other,
            }
        } else if [8, 13, 18, 23].iter().all(|at| is(*at, b"-")) && text.len() >= 36 {
            if is(14, b"7") { Self::RisingId } else { Self::RandomId }
        } else if text.starts_with(b"01")
            && text.len() >= 26
            && ends_at(26)
            && is_upper_case(&text[..26])
        {
            Self::RisingId
        } else if text.starts_with(b"20")
            && has_digits(0..8)
            && is(4, b"01")
            && is(6, b"0123")
            && ends_at(8)
        {
            Self::Date
        } else {
            Self::Other
        }
    }

    pub fn and(self, other: Option<Self>) -> Self {
        if other.is_none_or(|it| it == self) { self } else { Self::Other }
    }

    pub fn kind(self) -> AttributeKind {
        match self {
            Self::Timestamp => AttributeKind::Timestamp,
            Self::Date => AttributeKind::Date,
            Self::RandomId | Self::RisingId => AttributeKind::Id,
            Self::Other => AttributeKind::String,
        }
    }
}

impl Parsed {
    /// Takes a value apart, reusing this one's memory. `is_fixed` says which segments are kept.
    pub fn read(&mut self, value: &[u8], mut is_fixed: impl FnMut(&[u8], Position) -> bool) {
        let Self { common, time_at } = self;
        common.outline.clear();
        let only_value = common.only_value.get_or_insert_default();
        only_value.clear();
        only_value.extend_from_slice(value);
        (common.form, common.has_date, common.leads_with_field, *time_at) =
            (None, false, false, None);
        let (mut at, mut is_after_word) = (0, false);
        for nth in 0..MAX_SEGMENTS {
            let rest = &value[at..];
            let length = memchr::memchr3(b'#', b'|', b':', rest).unwrap_or(rest.len());
            let (segment, separator) = (&rest[..length], rest.get(length).copied());
            let is_after_field = common.outline.last() == Some(&FIELD);
            let position = match () {
                () if is_after_word => Position::OfValue,
                () if is_after_field && separator.is_none() => Position::Last,
                () if is_after_field => Position::Between,
                () => Position::First,
            };
            let is_last_chance = nth + 1 == MAX_SEGMENTS;
            if segment.is_empty() && !is_after_field && !is_last_chance {
                common.outline.extend(separator);
            } else if !is_last_chance && !segment.is_empty() && is_fixed(segment, position) {
                common.outline.extend(is_after_field.then(|| value[at - 1]));
                common.outline.extend_from_slice(segment);
                common.outline.extend(separator);
                is_after_word = true;
            } else {
                let form = Form::of(rest);
                common.form = common.form.or(Some(form));
                common.has_date |= matches!(form, Form::Date | Form::Timestamp);
                common.leads_with_field |= nth == 0 && separator == Some(b'#');
                *time_at = time_at.or((form == Form::Timestamp).then_some(at));
                common.outline.extend((!is_after_field).then_some(FIELD));
                is_after_word = false;
            }
            if separator.is_none() {
                break;
            }
            at += length + 1;
        }
    }
}

impl Common {
    pub fn merge(&mut self, other: &Self) {
        if self.outline.is_empty() {
            return self.clone_from(other);
        } else if other.outline.is_empty() {
            return;
        }
        if self.only_value.is_some() && self.only_value != other.only_value {
            self.only_value = None;
        }
        self.form = self.form.map(|it| it.and(other.form)).or(other.form);
        self.has_date |= other.has_date;
        self.leads_with_field |= other.leads_with_field;
        if self.outline != other.outline {
            let shared =
                self.outline.iter().zip(&other.outline).take_while(|(a, b)| a == b).count();
            self.cut(shared);
        }
    }

    /// Makes a field of the segment that holds a position, and of all after it.
    pub fn cut(&mut self, at: usize) {
        let start =
            self.outline[..at].iter().rposition(|it| is_separator(*it)).map_or(0, |it| it + 1);
        let follows_field = start >= 2 && self.outline[start - 2] == FIELD;
        let kept = if follows_field { start - 2 } else { start };
        if !self.outline[..=kept.min(self.outline.len() - 1)].contains(&FIELD) {
            self.form = Some(Form::Other);
        }
        self.outline.truncate(kept);
        self.outline.push(FIELD);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline_of(values: &[&str]) -> String {
        let (mut all, mut parsed) = (Common::default(), Parsed::default());
        for value in values {
            parsed.read(value.as_bytes(), |it, position| {
                is_word(it) && matches!(position, Position::First | Position::Between)
            });
            all.merge(&parsed.common);
        }
        String::from_utf8_lossy(&all.outline).replace('\0', "*")
    }

    #[test]
    fn words_stay_and_values_go() {
        for (values, outline) in [
            (&["USER#ann"][..], "USER#*"),
            (&["#META#"], "#META#"),
            (&["ann@example.com#ORDER#7#gift"], "*#ORDER#*"),
            (&["AT#2026-01-01T10:00:00Z#9"], "AT#*"),
            (&["O#1#OPEN#2", "O#3#PAID#4"], "O#*"),
            (&["ORDER#1", "OTHER#1"], "*"),
            (&["PROFILE", "PROFILE"], "PROFILE"),
            (&["##########"], "#######*"),
        ] {
            assert_eq!(outline_of(values), outline);
        }
    }
}
