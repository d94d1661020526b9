//! Signs of a table that is defined in a form which no loader reads.

use std::sync::Arc;

use super::Unchecked;
use crate::source::{SourceFile, Span};

/// The first sign that a file, from which no table was read, defines one.
pub fn unread_table(file: &Arc<SourceFile>) -> Option<Unchecked> {
    const TYPE: &str = "aws:dynamodb:Table";
    let at = file.path().ends_with("Pulumi.yaml").then(|| file.text().find(TYPE))??;
    Some(Unchecked {
        span: Span::new(file, at..at + TYPE.len()),
        cause: "this table is defined with Pulumi, which is not read".into(),
        way_round: "check the output of `aws dynamodb describe-table`".into(),
    })
}
