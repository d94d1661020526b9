//! Where file contents come from.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{SourceFile, boundary_of, directory_of, leads_out};

const MAX_FILE_MEGABYTES: u64 = 512;

/// A tree of files, addressed by absolute paths.
pub trait Files: Sync {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>>;

    /// The files directly inside a directory, sorted. A missing directory is empty.
    fn list(&self, directory: &Path) -> Vec<PathBuf>;

    /// The folders directly inside a directory, less links to folders.
    fn folders(&self, directory: &Path) -> Vec<PathBuf> {
        let entries = directory.read_dir().into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
        folders.map(|entry| entry.path()).collect()
    }

    /// Whether the files have changed since, so that work on them may stop half done.
    fn is_outdated(&self) -> bool {
        false
    }
}

struct Disk<'a> {
    roots: &'a [PathBuf],
}

impl Files for Disk<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        let mut metadata = path.symlink_metadata()?;
        if metadata.is_symlink() {
            if boundary_of(directory_of(path), self.roots).is_some_and(|it| leads_out(path, it)) {
                return Err(io::Error::other("it is a link that leads out of the project"));
            }
            metadata = path.metadata()?;
        }
        if is_stream(&metadata) {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(SourceFile::from_bytes(path, read_limited(File::open(path)?, metadata.len())?))
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        let entries = directory.read_dir().into_iter().flatten().flatten();
        let is_file = |entry: &std::fs::DirEntry| {
            entry.file_type().is_ok_and(|it| it.is_file() || entry.path().is_file())
        };
        let mut paths: Vec<_> = entries.filter(is_file).map(|entry| entry.path()).collect();
        paths.sort();
        paths
    }
}

/// Files held in memory, such as standard input or an editor's buffers, laid over the disk.
#[derive(Clone, Default)]
pub struct Overlay {
    pub buffers: BTreeMap<PathBuf, Arc<SourceFile>>,
    /// Outside a repository, the directories that no link is followed out of.
    pub roots: Vec<PathBuf>,
    pub outdated: Arc<AtomicBool>,
}

impl Overlay {
    /// Tells every copy made so far that it is out of date.
    pub fn outdate_copies(&mut self) {
        std::mem::take(&mut self.outdated).store(true, Ordering::Relaxed);
    }

    /// Reads a path if it is a stream, as `<(command)` is. Only one that the user names is read.
    pub fn take_in_stream(&mut self, path: &Path) -> io::Result<()> {
        if path.metadata().is_ok_and(|it| is_stream(&it)) && !self.buffers.contains_key(path) {
            let bytes = File::open(path).and_then(|it| read_limited(it, 0)).map_err(|error| {
                io::Error::other(format!("{} cannot be read: {error}", path.display()))
            })?;
            self.buffers.insert(path.to_owned(), SourceFile::from_bytes(path, bytes));
        }
        Ok(())
    }
}

impl Files for Overlay {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        self.buffers
            .get(path)
            .map_or_else(|| Disk { roots: &self.roots }.read(path), |file| Ok(Arc::clone(file)))
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        let mut paths = Disk { roots: &self.roots }.list(directory);
        paths.extend(self.buffers.keys().filter(|path| path.parent() == Some(directory)).cloned());
        paths.sort();
        paths.dedup();
        paths
    }

    fn is_outdated(&self) -> bool {
        self.outdated.load(Ordering::Relaxed)
    }
}

/// A pipe or a device, which may never end.
fn is_stream(metadata: &Metadata) -> bool {
    !metadata.is_file() && !metadata.is_dir()
}

/// Reads a stream to its end, refusing one that is past the size limit.
pub fn read_limited(stream: impl Read, expected_size: u64) -> io::Result<Vec<u8>> {
    let limit = MAX_FILE_MEGABYTES << 20;
    if expected_size <= limit {
        let mut bytes = Vec::with_capacity(expected_size as usize + 1);
        if stream.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    let message = format!("it is larger than the limit of {MAX_FILE_MEGABYTES} MB");
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}
