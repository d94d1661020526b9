//! Someone who follows each finding's first help, a deploy at a time, and commits through the hook.

use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::{design, files, findings};
use crate::check::{Options, Revision, Session};
use crate::config::Severity;
use crate::model::{Design, Fact, Index, Table};
use crate::proof::Difference;
use crate::source::{Overlay, Text};

/// Far more than any random design has faults.
const MAX_FIXES: usize = 40;

pub struct User {
    repository: TempDir,
    /// Each finding that was followed, with its first help.
    pub followed: Vec<String>,
    pub commits: usize,
}

impl User {
    pub fn new() -> Self {
        let user = Self { repository: TempDir::new().unwrap(), followed: Vec::new(), commits: 0 };
        user.git(&["init", "--quiet"]);
        user
    }

    /// Follows advice until a deployed table has no error or warning.
    pub fn mend(&mut self, mut deployed: Design) -> Result<(), String> {
        self.write(&[&deployed], &[&deployed], None);
        self.commit();
        while let Some(fixed) = self.next_fix(&deployed)? {
            deployed = if Difference::between(&deployed.table, &fixed.table).causes.is_empty() {
                self.change_in_place(&deployed, fixed)?
            } else {
                self.move_to_new_table(&deployed, fixed)?
            };
        }
        Ok(())
    }

    /// The design with one finding's first help applied, as it reads back from files.
    fn next_fix(&mut self, current: &Design) -> Result<Option<Design>, String> {
        let mut failing = findings(current);
        failing.retain(|it| it.severity() > Severity::Note);
        // Findings are taken in no particular order, as people take them.
        let Some(finding) =
            failing.get(files::access_patterns(&[current]).len() % failing.len().max(1))
        else {
            return Ok(None);
        };
        self.followed
            .push(format!("{}: {}\n    {}", finding.rule, finding.message, finding.help[0]));
        let proof = finding.proof().unwrap();
        if self.followed.len() > MAX_FIXES || !proof.is_fixed() {
            return Err("the advice does not end clean".to_owned());
        }
        let first = finding.preliminary().and_then(|it| it.mend(current));
        let fixed = first.or_else(|| finding.mend(current)).ok_or("the fix cannot be applied")?;
        design(&files::template(&[&fixed], None), &files::access_patterns(&[&fixed])).map(Some)
    }

    /// Adds each index, moves the reads, and removes each old index. An edited index is replaced.
    fn change_in_place(&mut self, deployed: &Design, mut fixed: Design) -> Result<Design, String> {
        let name_of = |index: &Index| index.name.value().cloned().unwrap();
        let difference = Difference::between(&deployed.table, &fixed.table);
        for old in difference.edited.iter().map(|it| name_of(it)).collect::<Vec<_>>() {
            let new = Text::from(format!("{old}V{}", self.commits));
            let index = indexes(&mut fixed).iter_mut().find(|it| it.name.is(&old)).unwrap();
            index.name = Fact::known(new.clone(), &index.name.span);
            fixed.edit_steps(
                |step| step.index_name() == Some(&old),
                |step| step.index.iter_mut().for_each(|it| it.value = new.clone()),
            );
        }
        let only_in = |one: &Table, other: &Table| -> Vec<Index> {
            one.indexes.iter().filter(|it| other.index(&name_of(it)).is_none()).cloned().collect()
        };
        let mut current = deployed.clone();
        Arc::make_mut(&mut current.table).attributes.append(fixed.table.attributes.clone());
        for added in only_in(&fixed.table, &deployed.table) {
            indexes(&mut current).push(added);
            self.deploy("adding an index", &[&current], &[&current], None)?;
        }
        let mut current = Design { table: current.table, ..fixed.clone() };
        for removed in only_in(&deployed.table, &fixed.table) {
            self.deploy("moving off an index", &[&current], &[&current], None)?;
            indexes(&mut current).retain(|it| !it.name.is(&name_of(&removed)));
        }
        self.deploy("the last step", &[&fixed], &[&fixed], None)?;
        design(&files::template(&[&fixed], None), &files::access_patterns(&[&fixed]))
    }

    /// The new table is not deployed yet, so all of its faults are mended before it is added.
    fn move_to_new_table(&mut self, old: &Design, mut new: Design) -> Result<Design, String> {
        Arc::make_mut(&mut new.table).id = format!("Table{}", self.commits).into();
        while let Some(fixed) = self.next_fix(&new)? {
            new = fixed;
        }
        self.deploy("adding the new table", &[old, &new], &[old, &new], None)?;
        let idle = Design { patterns: Vec::new(), ..old.clone() };
        self.deploy("retaining the old table", &[old, &new], &[&idle, &new], Some(&old.table.id))?;
        self.deploy("removing the old table", &[&new], &[&new], None)?;
        Ok(new)
    }

    fn deploy(
        &mut self,
        step: &str,
        defined: &[&Design],
        used: &[&Design],
        retained: Option<&Text>,
    ) -> Result<(), String> {
        self.write(defined, used, retained);
        let paths = vec![self.repository.path().canonicalize().unwrap()];
        let revision = Revision::find("HEAD", &paths).unwrap();
        let mut options = Options { paths, new_only: true, ..Options::default() };
        options.inputs.needs_history = true;
        let (mut session, files) = (Session::new(options), Overlay::default());
        let mut project = session.load(&files);
        let baseline = session.load_base(revision, &mut project, &files).unwrap();
        let report = session.check(&project, Some(&baseline), &files);
        assert_eq!(report.summary.tables.min(defined.len()), defined.len());
        let failing = report.findings.iter().filter(|it| it.fails);
        let mut objections = (failing.map(|it| format!("{}: {}", it.rule, it.message)))
            .chain(report.problems.iter().map(|it| it.message.clone()));
        match objections.next() {
            Some(objection) => Err(format!("the hook stops {step}: {objection}")),
            None => {
                self.commit();
                Ok(())
            }
        }
    }

    fn write(&self, defined: &[&Design], used: &[&Design], retained: Option<&Text>) {
        let path = self.repository.path();
        std::fs::write(path.join("template.json"), files::template(defined, retained)).unwrap();
        std::fs::write(path.join("app.dynalint.json"), files::access_patterns(used)).unwrap();
    }

    fn commit(&mut self) {
        if self.commits == 0 {
            self.git(&["add", "."]);
        }
        self.git(&["commit", "--all", "--quiet", "--allow-empty", "--message=Step"]);
        self.commits += 1;
    }

    fn git(&self, arguments: &[&str]) {
        let status = Command::new("git")
            .current_dir(self.repository.path())
            .env("GIT_CONFIG_GLOBAL", self.repository.path().join("none"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(arguments)
            .status();
        assert!(status.unwrap().success(), "git {arguments:?}");
    }
}

fn indexes(design: &mut Design) -> &mut Vec<Index> {
    &mut Arc::make_mut(&mut design.table).indexes.items
}
