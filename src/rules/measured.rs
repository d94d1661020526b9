//! What a finding says of the measurements that it rests on, and which findings do.

use super::{Basis, Context, Finding, Label, words};
use crate::config::Severity;
use crate::model::{Design, Input, Measurement};
use crate::proof::Prover;

impl Context<'_> {
    /// Runs a part of a rule on a design that was made from measured figures, and gives its findings.
    pub(super) fn judge_on(
        &self,
        design: &Design,
        judge: impl FnOnce(&mut Context<'_>),
    ) -> Vec<Finding> {
        let prover = Prover::new(self.config, self.prover.records());
        let mut context = Context { design, config: self.config, prover, findings: Vec::new() };
        judge(&mut context);
        context.findings
    }
}

impl Finding {
    /// Says where its figures are from. What a sample only suggests is no error.
    pub(super) fn measured_from(mut self, measurement: &Measurement, input: &Input) -> Self {
        if matches!(self.basis, Basis::Schema | Basis::Declared) {
            self.basis = Basis::Measured;
        }
        self.message += &format!(" ({})", words::provenance(measurement, input));
        if words::is_old(measurement, input) {
            self.help.push("these figures are old; run `dynalint measure` again".to_owned());
        }
        self.is_dated = true;
        let is_shown = self
            .related
            .iter()
            .chain([&self.primary])
            .any(|it| it.span.path() == measurement.span.path());
        self.related((!is_shown).then(|| Label::new(&measurement.span, "measured here")))
    }

    pub(super) fn at_most(mut self, severity: Severity) -> Self {
        self.set_severity(self.severity().min(severity));
        self
    }
}

/// A finding rests on the measured file if it would not be the same without it. `unmeasured` holds
/// the findings that there would be.
pub(super) fn mark(
    findings: Vec<Finding>,
    unmeasured: &[Finding],
    measurement: &Measurement,
) -> Vec<Finding> {
    let figures = &measurement.figures;
    let Some(input) = figures.item_input().or(figures.inputs.first()) else { return findings };
    let mark = |finding: Finding| {
        let is_same = |it: &Finding| {
            it.identity() == finding.identity()
                && it.severity() == finding.severity()
                && it.message == finding.message
        };
        if finding.is_dated
            || matches!(finding.basis, Basis::Schema | Basis::Assumed)
            || unmeasured.iter().any(is_same)
        {
            finding
        } else {
            finding.measured_from(measurement, input)
        }
    };
    findings.into_iter().map(mark).collect()
}
