//! JUnit XML. A finding fails its test case if it fails the check, and is skipped if it does not.

use std::io::{self, Write};

use quick_xml::escape::escape;

use super::{View, plain_lines, printable};
use crate::check::Report;
use crate::source::Span;

pub(super) fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let failures = report.findings.iter().filter(|finding| finding.fails).count();
    let (errors, skipped) = (report.problems.len(), report.findings.len() - failures);
    let tests = errors + failures + skipped;
    let counts = format!(
        r#"name="dynalint" tests="{}" failures="{failures}" errors="{errors}""#,
        tests.max(1)
    );
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {counts}>\n  <testsuite {counts} skipped=\"{skipped}\">")?;
    let mut case = |outcome: &str, name: &str, message: &str, span: &Span, body: Vec<String>| {
        let (name, file) = (xml(&format!("{name} at {}", view.place(span))), xml(&view.path(span)));
        let body: Vec<_> = body.iter().map(|line| xml(line)).collect();
        writeln!(
            out,
            r#"    <testcase name="{name}" classname="{file}" file="{file}" line="{}">"#,
            span.start().line
        )?;
        writeln!(
            out,
            "      <{outcome} message=\"{}\">{}</{outcome}>\n    </testcase>",
            xml(message),
            body.join("\n")
        )
    };
    for problem in &report.problems {
        case(
            "error",
            "unreadable input",
            &problem.message,
            &problem.span,
            problem.help.iter().cloned().collect(),
        )?;
    }
    for finding in &report.findings {
        let (outcome, name) = (
            if finding.fails { "failure" } else { "skipped" },
            format!("{}[{}]", finding.severity(), finding.rule),
        );
        let body = plain_lines(finding, view);
        case(outcome, &name, &finding.headline(), &finding.primary.span, body.collect())?;
    }
    // Some readers take a report with no test for a broken one.
    if tests == 0 {
        writeln!(out, r#"    <testcase name="no findings" classname="dynalint"/>"#)?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}

fn xml(text: &str) -> String {
    escape(printable(text)).into_owned()
}
