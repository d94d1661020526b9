//! Reads `dynalint.toml`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use toml::Spanned;

use super::{Config, Dollars, FILE_NAME, FailOn, Ignore, Limits, PriceOverrides, Severity};
use crate::source::{Files, Located, Problem, SourceFile, Span, did_you_mean, directory_of};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
struct Written {
    fail_on: FailOn,
    exclude: Vec<Spanned<String>>,
    rules: BTreeMap<Spanned<String>, Level>,
    limits: WrittenLimits,
    prices: PriceOverrides,
    ignore: Vec<WrittenIgnore>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Off,
    Note,
    Warning,
    Error,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct WrittenLimits {
    gsi_quota: Option<usize>,
    max_indexes: Option<usize>,
    min_saving: Option<Dollars>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenIgnore {
    rule: Spanned<String>,
    table: Option<String>,
    index: Option<String>,
    pattern: Option<String>,
    /// For whoever reads the file.
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

impl Config {
    /// The nearest `dynalint.toml` at or above a directory, or the defaults.
    pub fn nearest(
        directory: &Path,
        files: &dyn Files,
        rule_ids: &[&str],
    ) -> Result<Self, Problem> {
        let path = directory.ancestors().map(|it| it.join(FILE_NAME)).find(|path| path.is_file());
        path.map_or_else(|| Ok(Self::default()), |path| Self::read(&path, files, rule_ids))
    }

    pub fn read(path: &Path, files: &dyn Files, rule_ids: &[&str]) -> Result<Self, Problem> {
        let file = &files.read(path).map_err(|error| Problem::unreadable(path, &error))?;
        let written: Written = toml::from_str(file.text()).map_err(|error| {
            Problem::new(error.message(), &Span::new(file, error.span().unwrap_or(0..0)))
        })?;
        let mut rules = BTreeMap::new();
        for (rule, level) in written.rules {
            let id = rule.get_ref().as_str();
            if !rule_ids.contains(&id) {
                let problem =
                    Problem::new(format!("there is no rule `{id}`"), &Span::new(file, rule.span()));
                return Err(problem.with_help(did_you_mean(id, rule_ids.iter().copied())));
            }
            rules.insert(rule.into_inner(), level.severity());
        }
        let defaults = Limits::default();
        let ignore = |WrittenIgnore { rule, table, index, pattern, .. }| {
            let rule_span = Span::new(file, rule.span());
            Ignore { rule: Located::new(rule.into_inner(), &rule_span), table, index, pattern }
        };
        Ok(Self {
            path: Some(path.to_owned()),
            fail_on: written.fail_on,
            exclude: exclusions(file, &written.exclude)?,
            rules,
            limits: Limits {
                gsi_quota: written.limits.gsi_quota.unwrap_or(defaults.gsi_quota),
                max_indexes: written.limits.max_indexes,
                min_saving: written.limits.min_saving.map_or(defaults.min_saving, |it| it.0),
            },
            prices: written.prices,
            ignores: written.ignore.into_iter().map(ignore).collect(),
        })
    }
}

impl Level {
    fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Note => Some(Severity::Note),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}

fn exclusions(
    file: &Arc<SourceFile>,
    globs: &[Spanned<String>],
) -> Result<Option<Gitignore>, Problem> {
    let Some(first) = globs.first() else { return Ok(None) };
    let problem = |error: ignore::Error, glob: &Spanned<String>| {
        Problem::new(error.to_string(), &Span::new(file, glob.span()))
    };
    let mut builder = GitignoreBuilder::new(directory_of(file.path()));
    builder.allow_unclosed_class(false);
    for glob in globs {
        // `./build` is how people write a path, but a gitignore line needs `/build`.
        let line = glob
            .get_ref()
            .strip_prefix('.')
            .filter(|rest| rest.starts_with('/'))
            .unwrap_or(glob.get_ref());
        builder.add_line(None, line).map_err(|error| problem(error, glob))?;
    }
    builder.build().map(Some).map_err(|error| problem(error, first))
}
