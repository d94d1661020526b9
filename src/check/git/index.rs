//! The files that git tracks, and which of them have been edited since they were staged.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::command::Git;
use crate::load::map_in_parallel;

/// The paths in a repository's index.
#[derive(Default)]
pub struct Tracked {
    root: PathBuf,
    /// From the root, sorted.
    names: Vec<Vec<u8>>,
}

impl Tracked {
    pub fn read(root: &Path) -> io::Result<Self> {
        let git = Git::at(root);
        if !git.directory().join("index").exists() {
            return Ok(Self::default());
        }
        let names = git.run(&["ls-files", "-z"])?;
        Ok(Self::new(root, names.split_str("\0").filter(|it| !it.is_empty())))
    }

    pub(super) fn new<'a>(root: &Path, names: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut names: Vec<_> = names.map(<[u8]>::to_vec).collect();
        names.sort();
        Self { root: root.to_owned(), names }
    }

    /// Whether a path is a tracked file, or a directory with one below it.
    pub fn holds(&self, path: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(&self.root) else { return false };
        let mut name =
            inside.as_os_str().as_encoded_bytes().replace(std::path::MAIN_SEPARATOR_STR, "/");
        if self.names.binary_search(&name).is_ok() {
            return true;
        }
        name.extend((!name.is_empty()).then_some(b'/'));
        let next = self.names.partition_point(|it| *it < name);
        self.names.get(next).is_some_and(|it| it.starts_with(&name))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    File,
    Link,
    Submodule,
}

impl Mode {
    pub fn parse(octal: &[u8]) -> Option<Self> {
        match octal.get(..2)? {
            b"10" => Some(Self::File),
            b"12" => Some(Self::Link),
            b"16" => Some(Self::Submodule),
            _ => None,
        }
    }
}

pub(super) struct Entry {
    pub name: Vec<u8>,
    pub mode: Mode,
    pub object: String,
    /// A sparse checkout leaves such a file off the disk.
    may_be_absent: bool,
    /// The modification time and size that the file had when it was staged.
    stamp: Option<(SystemTime, u32)>,
}

/// A tracked file that may differ from what is staged.
pub(super) struct Edited<'a> {
    pub entry: &'a Entry,
    /// Whether git stores it through a filter, so that its blob need not be its text.
    pub is_filtered: bool,
}

pub(super) fn entries(git: &Git) -> io::Result<Vec<Entry>> {
    let listing = git.run(&["ls-files", "-t", "--stage", "--debug", "-z"])?;
    let (mut entries, mut rest) = (Vec::new(), listing.as_slice());
    // Each is `tag mode object stage<TAB>name<NUL>`, and then indented lines of details.
    while let Some((head, tail)) = rest.split_once_str("\0") {
        let lines = tail.lines_with_terminator().take_while(|line| line.starts_with(b" "));
        let details;
        (details, rest) = tail.split_at(lines.map(<[u8]>::len).sum());
        entries.extend(Entry::parse(head, details));
    }
    Ok(entries)
}

impl Entry {
    fn parse(head: &[u8], details: &[u8]) -> Option<Self> {
        let (fields, name) = head.split_once_str("\t")?;
        let mut fields = fields.fields();
        let (tag, mode, object) = (fields.next()?, fields.next()?, fields.next()?);
        Some(Self {
            name: name.to_vec(),
            mode: Mode::parse(mode)?,
            object: object.to_str_lossy().into_owned(),
            may_be_absent: tag == b"S",
            stamp: parse_stamp(details),
        })
    }

    pub fn path(&self, git: &Git) -> PathBuf {
        git.root.join(self.name.to_path_lossy())
    }
}

/// Git does not promise the form of these lines. Without a stamp a file counts as edited, which
/// costs only time.
fn parse_stamp(details: &[u8]) -> Option<(SystemTime, u32)> {
    let after = |label: &[u8]| details.fields().skip_while(|it| *it != label).nth(1)?.to_str().ok();
    let (seconds, nanoseconds) = after(b"mtime:")?.split_once(':')?;
    let age = Duration::new(seconds.parse::<u32>().ok()?.into(), nanoseconds.parse().ok()?);
    Some((UNIX_EPOCH + age, after(b"size:")?.parse().ok()?))
}

/// Compares stamps itself, because git would trust `assume-unchanged` and run clean filters.
pub(super) fn edited<'a>(git: &Git, entries: &'a [Entry]) -> io::Result<Vec<Edited<'a>>> {
    #[derive(PartialEq)]
    enum State {
        Same,
        /// Staged within the same tick of the clock as it was written, so an edit may not show.
        Racy,
        Different,
    }
    let staged_at = git.directory().join("index").metadata().and_then(|it| it.modified()).ok();
    let states = map_in_parallel(entries, |entry| {
        let Ok(metadata) = entry.path(git).symlink_metadata() else {
            return if entry.may_be_absent { State::Same } else { State::Different };
        };
        // The index keeps only the low 32 bits of a size.
        match metadata.modified().ok().map(|time| (time, metadata.len() as u32)) {
            stamp if stamp.is_none() || stamp != entry.stamp => State::Different,
            Some((time, _)) if Some(time) < staged_at => State::Same,
            _ => State::Racy,
        }
    });
    let suspects: Vec<_> = (entries.iter().zip(states))
        .filter(|(entry, state)| entry.mode != Mode::Submodule && *state != State::Same)
        .collect();
    let filtered = filtered(git, suspects.iter().map(|(entry, _)| entry.name.as_slice()))?;
    let edit = |(entry, state): (&'a Entry, State)| {
        let is_filtered = filtered.contains(&entry.name);
        (state == State::Different || !is_filtered).then_some(Edited { entry, is_filtered })
    };
    Ok(suspects.into_iter().filter_map(edit).collect())
}

/// Those of some files that have a `filter` attribute.
pub(super) fn filtered<'a>(
    git: &Git,
    names: impl Iterator<Item = &'a [u8]>,
) -> io::Result<FxHashSet<Vec<u8>>> {
    let input = bstr::join("\0", names);
    if input.is_empty() {
        return Ok(FxHashSet::default());
    }
    let answer = git.run_with_input(&["check-attr", "-z", "--stdin", "filter"], &input)?;
    let fields: Vec<_> = answer.split_str("\0").collect();
    let has_filter = |it: &&[&[u8]]| !matches!(it[2], b"unspecified" | b"unset");
    Ok(fields.chunks_exact(3).filter(has_filter).map(|it| it[0].to_vec()).collect())
}

impl Edited<'_> {
    /// Whether the text differs, and not only the stamp or the line endings.
    pub fn is_really_edited(&self, git: &Git) -> bool {
        let path = self.entry.path(git);
        let present = match path.read_link() {
            Ok(target) => Ok(target.into_os_string().into_encoded_bytes()),
            Err(_) if path.is_file() && !self.is_filtered => std::fs::read(path),
            Err(error) => Err(error),
        };
        let [present, staged] = [present, git.blob(&self.entry.object)]
            .map(|bytes| bytes.ok().map(|it| it.replace("\r\n", "\n")));
        present.is_none() || present != staged
    }
}
