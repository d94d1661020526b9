//! Signs of DynamoDB in a file from which no table was read.

mod signs;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

pub(super) use self::signs::DESCRIBE;
use self::signs::{SIGNS, TEMPLATED};
use super::{Unchecked, mentions};
use crate::source::{Problem, SourceFile, Span, parse_documents};
use crate::syntax::Flaw;

struct Sign {
    /// Completes "a table is defined here in".
    form: &'static str,
    extensions: &'static [&'static str],
    /// A file with none of these is not searched.
    words: &'static [&'static str],
    /// A regular expression for the place to report.
    pattern: &'static str,
    /// Another, which must match anywhere in the file.
    also: &'static str,
    way_round: &'static str,
    /// The directory in which the tool writes a form that is read.
    output: Option<&'static str>,
    strength: Strength,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// The file deploys a table.
    Definition,
    /// It creates one, perhaps only as a local copy of a table that is defined elsewhere.
    Creation,
    /// It imports a client.
    Use,
}

/// A place that shows a sign.
#[derive(Clone)]
pub struct Sighting {
    pub span: Span,
    sign: &'static Sign,
}

/// Whether files of this name are read for their signs alone.
pub fn is_unread_form(path: &Path) -> bool {
    TEMPLATED.contains(&extension(path))
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|it| it.to_str()).unwrap_or_default()
}

impl Sighting {
    pub fn first_in(file: &Arc<SourceFile>) -> Option<Self> {
        static COMPILED: [OnceLock<Option<[Regex; 2]>>; SIGNS.len()] =
            [const { OnceLock::new() }; SIGNS.len()];
        let (text, extension) = (file.text(), extension(file.path()));
        let is_comment = |at: usize| {
            let line = text[file.line_range(file.line_of(at))].trim_start();
            ["#", "//", "/*", "* "].iter().any(|it| line.starts_with(it))
        };
        SIGNS.iter().zip(&COMPILED).find_map(|(sign, compiled)| {
            if !sign.extensions.contains(&extension)
                || !sign.words.iter().any(|it| mentions(text, it))
            {
                return None;
            }
            let [pattern, also] = compiled.get_or_init(|| sign.compile()).as_ref()?;
            let found = pattern.find_iter(text.as_bytes()).find(|it| !is_comment(it.end() - 1))?;
            let start = found.end() - found.as_bytes().trim_ascii_start().len();
            also.is_match(text.as_bytes())
                .then(|| Self { span: Span::new(file, start..found.end()), sign })
        })
    }

    pub fn strength(&self) -> Strength {
        self.sign.strength
    }

    /// Whether a file is what the sighted tool generates.
    pub fn is_output(&self, path: &Path) -> bool {
        self.sign.output.is_some_and(|directory| path.iter().any(|it| it == directory))
    }

    /// `flaw` is what is wrong with the file, if its language is one that is read.
    pub fn unchecked_table(&self, flaw: Option<Flaw>) -> Unchecked {
        let Sign { form, way_round, .. } = self.sign;
        let (outcome, way_round) = match flaw {
            Some(flaw) => (format!("but {flaw}"), format!("mend the file; or {way_round}")),
            None => ("which is not read".to_owned(), (*way_round).to_owned()),
        };
        let cause = format!("a table is defined here in {form}, {outcome}");
        Unchecked { span: self.span.clone(), cause, way_round }
    }
}

impl Sign {
    fn compile(&self) -> Option<[Regex; 2]> {
        // Unicode classes would take longer to compile than most projects take to check.
        let compile = |pattern| RegexBuilder::new(pattern).unicode(false).build().ok();
        Some([compile(self.pattern)?, compile(self.also)?])
    }
}

/// What is wrong with a file that was named for its tables, and gave none. Unless `must_have_tables`,
/// only a file that speaks of a table is at fault, since a script may name every changed file.
pub fn misunderstood(file: &Arc<SourceFile>, must_have_tables: bool) -> Option<Problem> {
    /// Keys by which a document is a stack, a plan or a state, even one without tables.
    const STACK_KEYS: [&str; 5] =
        ["Resources", "service", "format_version", "terraform_version", "DataModel"];
    const TABLE_WORDS: [&str; 3] = ["aws_dynamodb_table", "KeySchema", "AWS::DynamoDB::"];
    let text = file.text();
    let is_binary_plan = text.starts_with("PK\u{3}\u{4}") && mentions(text, "tfplan");
    let is_prose = ["md", "mdx", "rst", "adoc"].contains(&extension(file.path()));
    let speaks_of_table =
        is_binary_plan || (!is_prose && TABLE_WORDS.iter().any(|it| mentions(text, it)));
    if !speaks_of_table && !must_have_tables {
        return None;
    }
    if !speaks_of_table && super::data::is_data(text) {
        let problem =
            Problem::in_file("this file holds a table's data, and defines no table", file.path());
        return Some(problem.with_help(
            "give it to `dynalint measure`, which keeps its figures for every command",
        ));
    }
    // Parsing a plan whole would take many times its size in memory.
    if text.trim_start().starts_with('{') && mentions(text, "\"terraform_version\"") {
        return None;
    }
    let documents = parse_documents(file).unwrap_or_default();
    let is_understood = documents.iter().any(|root| {
        STACK_KEYS.iter().any(|key| root.get(key).is_some())
            || (!speaks_of_table && !root.entries().is_empty())
    });
    let help = match Sighting::first_in(file) {
        _ if is_understood => return None,
        Some(sighting) => sighting.sign.way_round,
        None if is_binary_plan || mentions(text, "aws_dynamodb_table") => {
            "give a plan as `terraform show -json PLAN` prints it"
        }
        None => {
            "name a template, Terraform source, a plan or a state as JSON, or an access-pattern file"
        }
    };
    let fault =
        if text.trim().is_empty() { "is empty" } else { "is in no form that is understood" };
    Some(Problem::in_file(format!("this file was named, but {fault}"), file.path()).with_help(help))
}

/// A project that uses DynamoDB at `sighting`, and of which nothing was read.
pub fn nothing_read(sighting: &Sighting, reason: Option<&str>) -> Unchecked {
    Unchecked {
        span: sighting.span.clone(),
        cause: format!(
            "this code uses DynamoDB, but no table was found and no call was read: {}",
            reason.unwrap_or("no request was found in it")
        ),
        way_round: format!("name the directory that defines the tables too; or {DESCRIBE}"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_sign_compiles() {
        assert!(super::SIGNS.iter().all(|sign| sign.compile().is_some()));
    }
}
