//! A piece of code: a file, or text inside another file.

use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use super::packages::Names;
use super::{Extent, Language, Stmt};
use crate::source::{Span, Text, mentions};

/// People do not write files this long.
const MAX_BYTES: usize = 1 << 20;

pub struct Module {
    pub language: Language,
    pub span: Span,
    /// Its text, unless that is just as it stands in the file.
    embedded: Option<String>,
    /// What it may import, found without parsing it.
    pub imports: Vec<Text>,
    names: OnceLock<Names>,
    /// Parsed when it is first needed.
    lowered: OnceLock<(Vec<Stmt>, Option<Flaw>)>,
}

/// Why some of a module's text is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Syntax,
    TooDeep,
    TooLarge,
}

impl Module {
    pub fn new(language: Language, span: Span, embedded: Option<String>) -> Self {
        let imports = language.imports(embedded.as_deref().unwrap_or(span.text()));
        Self { language, span, embedded, imports, names: OnceLock::new(), lowered: OnceLock::new() }
    }

    /// A module that was not written in a programming language. It runs as JavaScript does.
    pub fn lowered(span: Span, embedded: Option<String>, body: (Vec<Stmt>, Option<Flaw>)) -> Self {
        let language = Language::JavaScript;
        Self {
            language,
            span,
            embedded,
            imports: Vec::new(),
            names: OnceLock::new(),
            lowered: body.into(),
        }
    }

    pub fn path(&self) -> &Path {
        self.span.path()
    }

    pub fn text(&self) -> &str {
        self.embedded.as_deref().unwrap_or(self.span.text())
    }

    /// Whether it is all of its file, so that others can import it.
    pub fn is_file(&self) -> bool {
        self.embedded.is_none() && self.span.range().len() == self.span.file().text().len()
    }

    pub fn mentions(&self, word: &str) -> bool {
        mentions(self.text(), word)
    }

    /// False only if it surely has no such name, and takes over no other module's names.
    pub fn may_export(&self, name: &str) -> bool {
        self.mentions(name) || self.mentions("export *") || self.mentions("import *")
    }

    pub(super) fn names(&self) -> &Names {
        self.names.get_or_init(|| self.language.names(self.text()))
    }

    pub fn body(&self) -> &[Stmt] {
        &self.parse().0
    }

    pub fn flaw(&self) -> Option<Flaw> {
        self.parse().1
    }

    fn parse(&self) -> &(Vec<Stmt>, Option<Flaw>) {
        self.lowered.get_or_init(|| match self.text() {
            text if text.len() > MAX_BYTES => (Vec::new(), Some(Flaw::TooLarge)),
            text => self.language.lower(text),
        })
    }

    pub fn locate(&self, at: Extent) -> Span {
        let (start, end) = (at.start as usize, at.end as usize);
        let Some(text) = &self.embedded else { return Span::new(self.span.file(), start..end) };
        // The file has the same words in the same order, with other indentation or escapes between.
        let words = text.get(start..end).and_then(|it| it.lines().next()).unwrap_or_default();
        let earlier = text.get(..start).map_or(0, |it| it.matches(words).count());
        match self.span.text().match_indices(words).nth(earlier).filter(|_| !words.is_empty()) {
            Some((offset, _)) => {
                let start = self.span.range().start + offset;
                Span::new(self.span.file(), start..start + words.len())
            }
            None => self.span.clone(),
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.span.fmt(f)
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Syntax => "it does not parse",
            Self::TooDeep => "it is nested too deeply",
            Self::TooLarge => "it is larger than the limit of 1 MB",
        })
    }
}
