//! Text of which some parts are not known.

use std::fmt;

use super::Text;

/// Literal text with holes in it. No literal is empty, and no two are side by side, so equal texts
/// have equal pieces.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Partial<H>(Vec<Piece<H>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece<H> {
    Literal(Text),
    Hole(H),
}

impl<H> Partial<H> {
    pub fn literal(text: impl Into<Text>) -> Self {
        std::iter::once(Piece::Literal(text.into())).collect()
    }

    pub fn hole(hole: H) -> Self {
        Self(vec![Piece::Hole(hole)])
    }

    /// Texts end to end, in time that grows only with their length.
    pub fn join(texts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let (mut joined, mut literal) = (Self::default(), String::new());
        for (at, text) in texts.into_iter().enumerate() {
            literal.push_str(if at > 0 { separator } else { "" });
            for piece in text {
                match piece {
                    Piece::Literal(text) => literal.push_str(&text),
                    hole => {
                        joined.extend([Piece::Literal(std::mem::take(&mut literal).into()), hole])
                    }
                }
            }
        }
        joined.push(Piece::Literal(literal.into()));
        joined
    }

    pub fn pieces(&self) -> &[Piece<H>] {
        &self.0
    }

    pub fn holes(&self) -> impl Iterator<Item = &H> {
        self.0.iter().filter_map(|it| if let Piece::Hole(hole) = it { Some(hole) } else { None })
    }

    /// The whole text, if it has no holes.
    pub fn as_literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Piece::Literal(text)] => Some(text),
            _ => None,
        }
    }

    /// The hole, if that is all there is.
    pub fn as_hole(&self) -> Option<&H> {
        if let [Piece::Hole(hole)] = self.0.as_slice() { Some(hole) } else { None }
    }

    /// What the text is known to start with.
    pub fn prefix(&self) -> &str {
        if let Some(Piece::Literal(text)) = self.0.first() { text } else { "" }
    }

    /// What the text is known to end with.
    pub fn suffix(&self) -> &str {
        if let Some(Piece::Literal(text)) = self.0.last() { text } else { "" }
    }

    pub fn push(&mut self, piece: Piece<H>) {
        match (self.0.last_mut(), piece) {
            (_, Piece::Literal(next)) if next.is_empty() => {}
            (Some(Piece::Literal(last)), Piece::Literal(next)) => {
                *last = [last.as_str(), &next].concat().into()
            }
            (_, piece) => self.0.push(piece),
        }
    }

    /// The text with each hole replaced by what `fill` gives for it.
    pub fn fill<G>(&self, mut fill: impl FnMut(&H) -> Partial<G>) -> Partial<G> {
        let mut filled = Partial::default();
        for piece in &self.0 {
            match piece {
                Piece::Literal(text) => filled.push(Piece::Literal(text.clone())),
                Piece::Hole(hole) => filled.extend(fill(hole)),
            }
        }
        filled
    }

    /// The text before and after the first place where a literal part holds `separator`.
    pub fn split_once(&self, separator: &str) -> Option<(Self, Self)>
    where
        H: Clone,
    {
        self.0.iter().enumerate().find_map(|(at, piece)| {
            let Piece::Literal(text) = piece else { return None };
            let (before, after) = text.split_once(separator)?;
            let before = self.0[..at].iter().cloned().chain([Piece::Literal(before.into())]);
            let after =
                [Piece::Literal(after.into())].into_iter().chain(self.0[at + 1..].iter().cloned());
            Some((before.collect(), after.collect()))
        })
    }

    /// The literal parts, with one nameless hole for each run of holes.
    pub fn outline(&self) -> Partial<()> {
        let mut outline = self.fill(|_| Partial::hole(()));
        outline.0.dedup();
        outline
    }

    /// Whether the two could be the same text, as far as their starts and ends tell.
    pub fn may_equal<G>(&self, other: &Partial<G>) -> bool {
        match (self.as_literal(), other.as_literal()) {
            (Some(a), Some(b)) => a == b,
            (Some(whole), None) => other.may_spell(whole),
            (None, Some(whole)) => self.may_spell(whole),
            (None, None) => {
                let ((a, b), (x, y)) =
                    ((self.prefix(), other.prefix()), (self.suffix(), other.suffix()));
                (a.starts_with(b) || b.starts_with(a)) && (x.ends_with(y) || y.ends_with(x))
            }
        }
    }

    /// Whether some filling of the holes gives `whole`.
    fn may_spell(&self, whole: &str) -> bool {
        let inside =
            whole.strip_prefix(self.prefix()).and_then(|it| it.strip_suffix(self.suffix()));
        let middle = self.0.get(1..self.0.len().saturating_sub(1)).unwrap_or_default();
        let after = |rest: &'_ str, piece: &Piece<H>| match piece {
            Piece::Literal(text) => Some(rest.find(text.as_str())? + text.len()),
            Piece::Hole(_) => Some(0),
        };
        inside
            .and_then(|it| {
                middle.iter().try_fold(it, |rest, piece| rest.get(after(rest, piece)?..))
            })
            .is_some()
    }
}

impl<'a> Partial<&'a str> {
    /// Makes a hole of each outermost `${...}`. One that is never closed stays text.
    pub fn scan(mut text: &'a str) -> Self {
        let mut partial = Self::default();
        while let Some((before, rest)) = text.split_once("${") {
            let mut depth = 0usize;
            let closes = |letter| {
                depth += usize::from(letter == '{');
                letter == '}' && depth.checked_sub(1).map(|less| depth = less).is_none()
            };
            let Some(end) = rest.find(closes) else { break };
            partial.extend([Piece::Literal(before.into()), Piece::Hole(&rest[..end])]);
            text = &rest[end + 1..];
        }
        partial.push(Piece::Literal(text.into()));
        partial
    }
}

impl<H> Default for Partial<H> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<H> Extend<Piece<H>> for Partial<H> {
    fn extend<I: IntoIterator<Item = Piece<H>>>(&mut self, pieces: I) {
        pieces.into_iter().for_each(|piece| self.push(piece));
    }
}

impl<H> FromIterator<Piece<H>> for Partial<H> {
    fn from_iter<I: IntoIterator<Item = Piece<H>>>(pieces: I) -> Self {
        let mut partial = Self::default();
        partial.extend(pieces);
        partial
    }
}

impl<H> IntoIterator for Partial<H> {
    type Item = Piece<H>;
    type IntoIter = std::vec::IntoIter<Piece<H>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<H: fmt::Display> fmt::Display for Partial<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Literal(text) => f.write_str(text),
            Piece::Hole(hole) => write!(f, "${{{hole}}}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_braces_make_holes() {
        let partial = Partial::scan("a-${x, ${y}}${z}-${open");
        assert_eq!(partial.holes().collect::<Vec<_>>(), [&"x, ${y}", &"z"]);
        assert_eq!((partial.prefix(), partial.suffix()), ("a-", "-${open"));
    }

    #[test]
    fn texts_may_be_equal_only_where_their_literals_agree() {
        let may_equal = |a, b| Partial::scan(a).may_equal(&Partial::scan(b));
        assert!(may_equal("${a}-users-${b}", "shop-users-dev"));
        assert!(may_equal("users${a}", "${b}-dev"));
        assert!(!may_equal("${a}-users-${b}", "shop-orders-dev"));
        assert!(!may_equal("ab${a}ba", "aba"));
        assert!(!may_equal("polls${a}", "attendees${a}"));
    }
}
