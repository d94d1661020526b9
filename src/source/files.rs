//! Where file contents come from.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::SourceFile;

const MAX_FILE_MEGABYTES: u64 = 512;

/// A tree of files, addressed by absolute paths.
pub trait Files: Sync {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>>;

    /// The files directly inside a directory, sorted. A missing directory is empty.
    fn list(&self, directory: &Path) -> Vec<PathBuf>;
}

struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        Ok(SourceFile::from_bytes(path, &read_limited(file, size)?))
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
#[derive(Default)]
pub struct Overlay {
    pub buffers: BTreeMap<PathBuf, Arc<SourceFile>>,
}

impl Files for Overlay {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        self.buffers.get(path).map_or_else(|| Disk.read(path), |file| Ok(Arc::clone(file)))
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        let mut paths = Disk.list(directory);
        paths.extend(self.buffers.keys().filter(|path| path.parent() == Some(directory)).cloned());
        paths.sort();
        paths.dedup();
        paths
    }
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
