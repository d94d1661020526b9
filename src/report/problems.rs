//! Input that could not be read, for a terminal.

use std::io::{self, Write};

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError,
    MietteSpanContents, SourceCode, SourceSpan, SpanContents,
};

use super::excerpt::Excerpt;
use super::{View, printable};
use crate::source::{Position, Problem};

pub fn write(problems: &[Problem], view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let theme =
        if view.colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    // A wrapped line could start with text that a CI runner takes for a command.
    let handler =
        GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_context_lines(0);
    for problem in problems {
        let mut text = String::new();
        handler
            .render_report(&mut text, report(problem, view).as_ref())
            .map_err(io::Error::other)?;
        writeln!(out, "{text}")?;
    }
    Ok(())
}

fn report(problem: &Problem, view: View<'_>) -> miette::Report {
    let (span, message) = (&problem.span, printable(&problem.message));
    let name = printable(&view.path(span)).into_owned();
    let diagnostic = |message: String| MietteDiagnostic {
        help: problem.help.as_deref().map(|it| printable(it).into_owned()),
        ..MietteDiagnostic::new(message)
    };
    if span.file().text().is_empty() {
        return diagnostic(format!("{name}: {message}")).into();
    }
    // Where a plan is broken may be in the middle of a secret.
    if span.file().is_confidential() {
        return diagnostic(format!("{}: {message}", view.place(span))).into();
    }
    let excerpt = Excerpt::new(&[span]);
    let labelled = diagnostic(message.into_owned())
        .with_labels(excerpt.marks.into_iter().map(LabeledSpan::underline));
    miette::Report::from(labelled).with_source_code(Line {
        name,
        text: excerpt.text + "\n",
        position: span.start(),
    })
}

/// One line of a file, under its true number.
struct Line {
    name: String,
    text: String,
    position: Position,
}

impl SourceCode for Line {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (bytes, Position { line, column }) = (self.text.as_bytes(), self.position);
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            bytes,
            (0, bytes.len()).into(),
            line - 1,
            column - 1,
            1,
        )))
    }
}
