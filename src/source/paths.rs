//! Paths are absolute inside the program, and relative to the working directory in its output.

use std::path::{Component, Path, PathBuf};

/// Removes `.` and `..` without touching the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

pub fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The nearest directory at or above `path` that holds `.git`.
pub fn repository_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|directory| directory.join(".git").exists())
}

/// `path` as seen from `base`, with forward slashes.
pub fn display_path(path: &Path, base: &Path) -> String {
    let relative = pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_owned());
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The steps up and down from one directory to another.
pub fn distance(from: &Path, to: &Path) -> usize {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().count() + to.components().count() - 2 * shared
}
