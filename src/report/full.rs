//! Findings for a terminal, with their source lines.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use codespan_reporting::diagnostic::{self, Diagnostic, LabelStyle};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term::termcolor::{Ansi, NoColor};
use codespan_reporting::term::{self, Config};
use indexmap::IndexMap;

use super::causes::Cause;
use super::excerpt::Excerpt;
use super::{View, printable, short, statistics};
use crate::check::Report;
use crate::config::Severity;
use crate::rules::Label;
use crate::rules::words::counted;

/// More notes than this take one line each.
const MOST_NOTES_IN_FULL: usize = 5;
/// More notes than this are only counted.
const MOST_NOTES_LISTED: usize = 20;
/// A cause shows this many of its other places, and counts the rest.
const MOST_OTHER_PLACES: usize = 5;

pub(super) fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let causes = Cause::gather(&report.findings);
    let is_note = |cause: &Cause<'_>| cause.finding.severity() == Severity::Note;
    let (notes, graver) = causes.split_at(causes.partition_point(is_note));
    if notes.len() <= MOST_NOTES_IN_FULL {
        return write_causes(&causes, view, out);
    }
    if notes.len() <= MOST_NOTES_LISTED {
        for cause in notes {
            let more = match cause.size() - 1 {
                0 => String::new(),
                others => format!(" (and {} like it)", counted(others as f64, "note")),
            };
            writeln!(out, "{}{more}", short::line(cause.finding, view))?;
        }
        writeln!(out, "`--show-notes` gives these notes in full.\n")?;
    } else {
        statistics::write(
            report.findings.iter().filter(|it| it.severity() == Severity::Note),
            out,
        )?;
        writeln!(
            out,
            "`--format short` lists these notes, and `--show-notes` gives them in full.\n"
        )?;
    }
    write_causes(graver, view, out)
}

/// Every finding in full, however many notes there are.
pub fn write_with_notes(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    write_causes(&Cause::gather(&report.findings), view, out)
}

fn write_causes(causes: &[Cause<'_>], view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let config = Config::default();
    for cause in causes {
        let (excerpts, diagnostic) = diagnostic(cause, view);
        let written = if view.colour {
            term::emit_to_write_style(&mut Ansi::new(&mut *out), &config, &excerpts, &diagnostic)
        } else {
            term::emit_to_write_style(&mut NoColor::new(&mut *out), &config, &excerpts, &diagnostic)
        };
        written.map_err(|error| match error {
            files::Error::Io(error) => error,
            other => io::Error::other(other.to_string()),
        })?;
    }
    Ok(())
}

fn diagnostic(cause: &Cause<'_>, view: View<'_>) -> (Excerpts, Diagnostic<usize>) {
    let (finding, others) = (cause.finding, cause.other_places());
    let (shown, unshown) = others.split_at(others.len().min(MOST_OTHER_PLACES));
    let mut by_file: IndexMap<_, BTreeMap<usize, Vec<(LabelStyle, &Label)>>> = IndexMap::new();
    let related = finding.related.iter().chain(shown).map(|label| (LabelStyle::Secondary, label));
    for (style, label) in std::iter::once((LabelStyle::Primary, &finding.primary)).chain(related) {
        by_file
            .entry(view.path(&label.span))
            .or_default()
            .entry(label.span.start().line)
            .or_default()
            .push((style, label));
    }
    let mut labels = Vec::new();
    let mut excerpts = Excerpts(Vec::new());
    for (id, (name, lines)) in by_file.into_iter().enumerate() {
        let mut file =
            ExcerptFile { name: printable(&name).into_owned(), ..ExcerptFile::default() };
        for (number, on_line) in lines {
            let excerpt =
                Excerpt::new(&on_line.iter().map(|(_, label)| &label.span).collect::<Vec<_>>());
            let start = file.push_line(number, &excerpt.text);
            for ((style, label), mark) in on_line.into_iter().zip(excerpt.marks) {
                file.columns.push((start + mark.start, label.span.start().column));
                labels.push(
                    diagnostic::Label::new(style, id, start + mark.start..start + mark.end)
                        .with_message(printable(&label.text)),
                );
            }
        }
        excerpts.0.push(file);
    }
    let severity = match finding.severity() {
        Severity::Error => diagnostic::Severity::Error,
        Severity::Warning => diagnostic::Severity::Warning,
        Severity::Note => diagnostic::Severity::Note,
    };
    let rest = (!unshown.is_empty())
        .then(|| format!("and {} more, which `--format short` lists", unshown.len()));
    let notes = rest.into_iter().chain(finding.notes()).map(|note| printable(&note).into_owned());
    let diagnostic = Diagnostic::new(severity)
        .with_code(finding.rule)
        .with_message(printable(&finding.headline()));
    (excerpts, diagnostic.with_labels(labels).with_notes(notes.collect()))
}

/// Files that hold only the labelled lines, under their true numbers. The renderer can then show
/// nothing else.
struct Excerpts(Vec<ExcerptFile>);

#[derive(Default)]
struct ExcerptFile {
    name: String,
    text: String,
    /// Each line's true number and its place in `text`.
    lines: Vec<(usize, Range<usize>)>,
    /// The true column of each offset at which a label starts.
    columns: Vec<(usize, usize)>,
}

impl ExcerptFile {
    fn push_line(&mut self, number: usize, text: &str) -> usize {
        // The renderer fills a gap of one line, and marks a gap of two as a break.
        let gap = if self.lines.last().is_some_and(|(last, _)| last + 1 < number) { 2 } else { 0 };
        let mut start = 0;
        for text in std::iter::repeat_n("", gap).chain([text]) {
            start = self.text.len();
            self.text.push_str(text);
            self.text.push('\n');
            self.lines.push((number, start..self.text.len()));
        }
        start
    }
}

impl Excerpts {
    fn file(&self, id: usize) -> Result<&ExcerptFile, files::Error> {
        self.0.get(id).ok_or(files::Error::FileMissing)
    }

    fn line(&self, id: usize, index: usize) -> Result<&(usize, Range<usize>), files::Error> {
        let lines = &self.file(id)?.lines;
        lines.get(index).ok_or(files::Error::LineTooLarge { given: index, max: lines.len() })
    }
}

impl<'a> Files<'a> for Excerpts {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<&'a str, files::Error> {
        Ok(&self.file(id)?.name)
    }

    fn source(&'a self, id: usize) -> Result<&'a str, files::Error> {
        Ok(&self.file(id)?.text)
    }

    fn line_index(&'a self, id: usize, offset: usize) -> Result<usize, files::Error> {
        Ok(self
            .file(id)?
            .lines
            .partition_point(|(_, range)| range.start <= offset)
            .saturating_sub(1))
    }

    fn line_number(&'a self, id: usize, index: usize) -> Result<usize, files::Error> {
        Ok(self.line(id, index)?.0)
    }

    fn column_number(&'a self, id: usize, _: usize, offset: usize) -> Result<usize, files::Error> {
        Ok(self
            .file(id)?
            .columns
            .iter()
            .find(|(at, _)| *at == offset)
            .map_or(1, |(_, column)| *column))
    }

    fn line_range(&'a self, id: usize, index: usize) -> Result<Range<usize>, files::Error> {
        Ok(self.line(id, index)?.1.clone())
    }
}
