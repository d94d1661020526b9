//! What each command prints: a file for each format of findings, and a module for each other command.

mod causes;
pub mod cost;
pub mod design;
mod excerpt;
mod full;
mod functions;
mod github;
mod gitlab;
mod grid;
mod json;
mod junit;
mod markdown;
pub mod measure;
pub mod patterns;
mod printable;
mod problems;
pub mod prove;
mod request;
mod sarif;
mod short;
pub mod starter;
mod statistics;
mod summary;
pub mod tables;

use std::hash::Hasher;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

pub use full::write_with_notes;
pub use markdown::escape as escape_markdown;
pub use printable::printable;
pub use problems::write as write_problems;
pub use statistics::write as write_statistics;
pub use summary::{NO_TABLE, summary};

use crate::check::Report;
use crate::rules::Finding;
use crate::source::{Span, display_path, repository_root};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each finding with its source lines, proof and help
    #[default]
    Full,
    /// One line for each finding
    Short,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// A GitLab Code Quality report
    Gitlab,
    Junit,
    /// For a job summary or a pull request
    Markdown,
}

/// Where output is going.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The directory that paths are shown from.
    pub base: &'a Path,
    pub colour: bool,
}

#[derive(Serialize)]
struct Location {
    file: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

impl Format {
    pub fn write(self, report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Full => full::write(report, view, out),
            Self::Short => short::write(report, view, out),
            Self::Json => json::write(report, view, out),
            Self::Sarif => sarif::write(report, view, out),
            Self::Github => github::write(report, view, out),
            Self::Gitlab => gitlab::write(report, view, out),
            Self::Junit => junit::write(report, view, out),
            Self::Markdown => markdown::write(report, view, out),
        }
    }

    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Full | Self::Short)
    }
}

impl View<'_> {
    /// CI services take paths from the repository's root, wherever the check was run.
    fn in_repository(self) -> Self {
        Self { base: repository_root(self.base).unwrap_or(self.base), ..self }
    }

    fn path(&self, span: &Span) -> String {
        display_path(span.path(), self.base)
    }

    fn location(&self, span: &Span) -> Location {
        let (start, end) = (span.start(), span.end());
        Location {
            file: self.path(span),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
        }
    }

    /// `path:line:column`, safe to print at the start of a line.
    pub fn place(&self, span: &Span) -> String {
        let (path, start) = (self.path(span), span.start());
        let guard = if path.trim_start().starts_with(':') { "./" } else { "" };
        format!("{guard}{}:{}:{}", printable(&path), start.line, start.column)
    }
}

/// A whole finding, for a format that has no excerpts.
fn plain_lines<'a>(finding: &'a Finding, view: View<'a>) -> impl Iterator<Item = String> + 'a {
    let related = finding
        .related
        .iter()
        .map(move |label| format!("{}: {}", view.place(&label.span), label.text));
    std::iter::once(finding.headline()).chain(related).chain(finding.notes())
}

/// For each finding, a name that is its alone and that outlives edits around it.
fn fingerprints(report: &Report, view: View<'_>) -> Vec<String> {
    let mut seen = rustc_hash::FxHashMap::<String, usize>::default();
    let fingerprint = |finding: &Finding| {
        let home = finding.stack.as_ref().map_or(finding.primary.span.path(), |stack| stack.path());
        let digest = digest(&[&finding.identity()[..], &[&display_path(home, view.base)]].concat());
        let repeat = seen.entry(digest.clone()).or_default();
        *repeat += 1;
        format!("{digest}:{repeat}")
    };
    report.findings.iter().map(fingerprint).collect()
}

/// FNV-1a, which unlike the standard hasher is the same in every release.
fn digest(parts: &[&str]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(parts.join("\0").as_bytes());
    format!("{:016x}", hasher.finish())
}

fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
