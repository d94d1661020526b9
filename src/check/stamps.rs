//! Notices changes on disk from the sizes and modification times of files and directories.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

type Stamp = Option<(u64, SystemTime)>;

#[derive(Default)]
pub struct Stamps(FxHashMap<PathBuf, Stamp>);

impl Stamps {
    /// Starts to follow those of some paths that are not followed yet.
    pub fn follow<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        for path in paths {
            if !self.0.contains_key(path) {
                self.0.insert(path.to_owned(), stamp(path));
            }
        }
    }

    /// The paths that have changed since the last look. A directory changes when it gains or loses an entry.
    pub fn changed(&mut self) -> Vec<PathBuf> {
        let has_changed = |(path, old): (&PathBuf, &mut Stamp)| {
            let new = stamp(path);
            (std::mem::replace(old, new) != new).then(|| path.clone())
        };
        self.0.iter_mut().filter_map(has_changed).collect()
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
