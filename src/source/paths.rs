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

/// The directory out of which nothing is read on behalf of `path`: its repository, or else the
/// outermost of `roots` that holds it.
pub fn boundary_of<'a>(path: &'a Path, roots: &'a [PathBuf]) -> Option<&'a Path> {
    let outermost = || roots.iter().filter(|root| path.starts_with(root)).min();
    repository_root(path).or_else(|| outermost().map(PathBuf::as_path))
}

/// Whether a path lies under a boundary, and not in `.git`. Links are not looked at.
pub fn is_inside(path: &Path, boundary: &Path) -> bool {
    path.strip_prefix(boundary)
        .is_ok_and(|inside| !inside.iter().any(|name| name.eq_ignore_ascii_case(".git")))
}

/// Whether following a path's links leaves a boundary, or enters `.git`.
pub fn leads_out(path: &Path, boundary: &Path) -> bool {
    path.canonicalize()
        .is_ok_and(|real| boundary.canonicalize().is_ok_and(|it| !is_inside(&real, &it)))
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
