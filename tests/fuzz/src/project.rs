//! Runs the commands on a project held in memory. A line `@@@ NAME` starts another file.

use std::collections::BTreeMap;
use std::io::{self, sink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dynalint::internals::{
    Costing, Files, Format, Options, Problem, Session, SourceFile, View, cost, patterns, prove,
    starter, tables, write_problems,
};

const ROOT: &str = "/no-such-directory";

struct Memory(BTreeMap<PathBuf, Arc<SourceFile>>);

impl Files for Memory {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        self.0.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        self.0.keys().filter(|path| path.parent() == Some(directory)).cloned().collect()
    }
}

impl Memory {
    fn new(data: &[u8], first_name: &str) -> Self {
        let mut contents = BTreeMap::<&str, Vec<u8>>::new();
        let mut name = first_name;
        for line in data.split_inclusive(|byte| *byte == b'\n') {
            match file_name(line) {
                Some(next) => name = next,
                None => contents.entry(name).or_default().extend(line),
            }
        }
        let files = contents.into_iter().map(|(name, bytes)| {
            let path = Path::new(ROOT).join(name);
            (path.clone(), SourceFile::from_bytes(path, bytes))
        });
        Self(files.collect())
    }
}

/// No name may lead out of the root, to something that is on the disk.
fn file_name(line: &[u8]) -> Option<&str> {
    let name = str::from_utf8(line.strip_prefix(b"@@@ ")?).ok()?.trim();
    name.split('/').all(|part| !["", ".", ".."].contains(&part)).then_some(name)
}

pub fn view() -> View<'static> {
    View { base: Path::new(ROOT), colour: false }
}

pub fn show(problems: &[Problem]) {
    write_problems(problems, view(), &mut sink()).expect("a problem cannot be shown");
}

pub fn run(data: &[u8], first_name: &str) {
    commands(&Memory::new(data, first_name), data.len()).expect("a result cannot be shown");
}

/// The outputs take turns, since writing them all would cost more than the check.
fn commands(files: &Memory, turn: usize) -> io::Result<()> {
    let paths = files.0.keys().filter(|it| dynalint::internals::is_checked(it)).cloned().collect();
    let turn = turn % 12;
    let mut options = Options { paths, records_proofs: turn < 2, ..Options::default() };
    options.inputs.roots = vec![ROOT.into()];
    let mut session = Session::new(options);
    let project = session.load(files);
    let report = session.check(&project, None, files);
    show(&report.problems);
    let (view, out) = (view(), &mut sink());
    match turn {
        0 => prove::write_text(&report, view, out),
        1 => prove::write_json(&report, view, out),
        2 => cost::write_text(&Costing::new(&project, None, files), view, out),
        3 => cost::write_json(&Costing::new(&project, None, files), view, out),
        4 => cost::write_html(&Costing::new(&project, None, files), &report, view, out),
        5 => patterns::write_text(&project, view, out),
        6 => tables::write_text(&project, view, out),
        7 => {
            starter::text(&project.subjects.iter().collect::<Vec<_>>(), view.base);
            Ok(())
        }
        8 => Format::Sarif.write(&report, view, out),
        9 => Format::Markdown.write(&report, view, out),
        _ => Format::Full.write(&report, view, out),
    }
}
