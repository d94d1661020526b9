//! Follows the symbolic links that a walk met, so that no file is found twice and none from outside.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::discover::{Omission, Reason};
use super::walk::{Found, Walker, is_skipped};
use crate::load::terraform;
use crate::source::is_inside;

impl Walker<'_> {
    /// Replaces each link that a walk of `root` found by what it leads to, or by nothing.
    pub(super) fn follow_links(&self, found: Vec<Found>, root: &Path) -> Vec<Found> {
        if !found.iter().any(|it| matches!(it, Found::Link(..))) {
            return found;
        }
        let (Ok(real_root), Ok(boundary)) = (root.canonicalize(), self.boundary.canonicalize())
        else {
            return found;
        };
        let (mut seen, mut followed) = (FxHashSet::default(), Vec::new());
        let mut links = VecDeque::new();
        // What lies in its own place comes first, and then what each link leads to.
        let mut batch = (found, root.to_owned(), real_root);
        loop {
            let (found, base, real_base) = batch;
            for entry in found {
                let real = |path: &Path| real_base.join(path.strip_prefix(&base).unwrap_or(path));
                match &entry {
                    Found::Link(..) => links.push_back(entry),
                    Found::File(path, _) | Found::Directory(path) if !seen.insert(real(path)) => {}
                    _ => followed.push(entry),
                }
            }
            let Some(Found::Link(link, filter)) = links.pop_front() else { return followed };
            let target: PathBuf = link.canonicalize().unwrap_or_default();
            let is_wanted_file = target.is_file() && (self.is_wanted)(&link);
            let found = if !is_wanted_file && !target.is_dir() {
                Vec::new()
            } else if !is_inside(&target, &boundary) {
                vec![Found::Omission(Omission { path: link.clone(), reason: Reason::LeadsOut })]
            } else if is_wanted_file {
                // A Terraform file means something else in each module that links to it.
                if terraform::is_of_module(&link) || seen.insert(target.clone()) {
                    followed.push(Found::File(link.clone(), filter.config));
                }
                Vec::new()
            } else if seen.contains(&target)
                || target.strip_prefix(&boundary).is_ok_and(|it| it.iter().any(is_skipped))
            {
                Vec::new()
            } else {
                self.visit(&link, filter, false)
            };
            batch = (found, link, target);
        }
    }
}
