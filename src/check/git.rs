//! Reads a revision through the `git` command, without touching the work tree or the index.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{read_limited, repository_root};

/// The reference that stands for the merge base with the remote's default branch.
const AUTO: &str = "auto";
const SUBMODULE_MODE: &[u8] = b"160000";
const DEEPEN: &str = "fetch the history with `git fetch --unshallow`, or check out with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab";

/// A revision, as it differs from the work tree.
pub struct Revision {
    root: PathBuf,
    /// For each tracked file that may differ, its blob in the revision if it is there.
    pub(super) changed: FxHashMap<PathBuf, Option<String>>,
    /// From each renamed file's former path to its present one.
    pub(super) renames: FxHashMap<PathBuf, PathBuf>,
    /// The files in the index, from the root.
    tracked: FxHashSet<Vec<u8>>,
    submodules: Vec<PathBuf>,
    blobs: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
}

impl Revision {
    /// The merge base of `reference` and `HEAD` in the repository that holds some paths.
    pub fn find(reference: &str, paths: &[PathBuf]) -> io::Result<Self> {
        let root = paths
            .first()
            .and_then(|path| repository_root(path))
            .filter(|root| paths.iter().all(|path| path.starts_with(root)));
        let root = root.ok_or_else(|| {
            io::Error::other("--base needs every path to be in one git repository")
        })?;
        let mut revision = Self {
            root: root.to_owned(),
            changed: FxHashMap::default(),
            renames: FxHashMap::default(),
            tracked: FxHashSet::default(),
            submodules: Vec::new(),
            blobs: Mutex::default(),
        };
        let index = git(root)
            .args(["ls-files", "--stage", "-z"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(no_git)?;
        let Some(commit) = base_commit(root, reference)? else {
            return index.wait_with_output().map(|_| revision);
        };
        let difference = succeed(
            git(root)
                .args([
                    "diff-index",
                    "--raw",
                    "-z",
                    "--no-renames",
                    "--no-abbrev",
                    "--ignore-submodules",
                    &commit,
                    "--",
                ])
                .output(),
        )?;
        for entry in succeed(index.wait_with_output())?.split_str("\0") {
            let Some((details, path)) = entry.split_once_str("\t") else { continue };
            if details.starts_with(SUBMODULE_MODE) {
                revision.submodules.push(root.join(path.to_path_lossy()));
            }
            revision.tracked.insert(path.to_vec());
        }
        let mut fields = difference.split_str("\0");
        while let (Some(details), Some(path)) = (fields.next(), fields.next()) {
            // `:old-mode new-mode old-blob new-blob status`, where a regular file's mode is 100xxx.
            let blob = details.fields().nth(2).filter(|_| details.starts_with(b":100"));
            revision.changed.insert(
                root.join(path.to_path_lossy()),
                blob.map(|it| it.to_str_lossy().into_owned()),
            );
        }
        let renames = ["diff-index", "--cached", "-M", "--diff-filter=R", "--name-status", "-z"];
        let renames = succeed(git(root).args(renames).args([&commit, "--"]).output())?;
        for entry in renames.split_str("\0").collect::<Vec<_>>().chunks_exact(3) {
            let [from, to] = [entry[1], entry[2]].map(|it| root.join(it.to_path_lossy()));
            revision.renames.insert(from, to);
        }
        Ok(revision)
    }

    /// Whether git has the file now, here or in a submodule.
    pub(super) fn is_tracked(&self, path: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(&self.root) else { return true };
        let bytes = inside.as_os_str().as_encoded_bytes();
        let is_listed = if cfg!(windows) {
            self.tracked.contains(&bytes.replace("\\", "/"))
        } else {
            self.tracked.contains(bytes)
        };
        is_listed || self.submodules.iter().any(|it| path.starts_with(it))
    }

    pub(super) fn blob(&self, id: &str) -> io::Result<Vec<u8>> {
        let mut process = self.blobs.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut child, mut output) = match process.take() {
            Some(running) => running,
            None => {
                let mut child = git(&self.root)
                    .args(["cat-file", "--batch"])
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .stderr(Stdio::null())
                    .spawn()?;
                let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
                (child, BufReader::new(output))
            }
        };
        child
            .stdin
            .as_mut()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size: u64 =
            header.split_whitespace().nth(2).and_then(|it| it.parse().ok()).ok_or_else(|| {
                io::Error::other("this clone does not have it; fetch without `--filter`")
            })?;
        let bytes = read_limited(output.by_ref().take(size), size)?;
        output.read_line(&mut header)?;
        // After a failure the stream is out of step, so only a success keeps the process.
        *process = Some((child, output));
        Ok(bytes)
    }
}

/// `None` in a repository that has no commits.
fn base_commit(root: &Path, reference: &str) -> io::Result<Option<String>> {
    let ask = |arguments: &[&str]| -> io::Result<Option<String>> {
        let output = git(root).args(arguments).output().map_err(no_git)?;
        Ok(output.status.success().then(|| output.stdout.trim().to_str_lossy().into_owned()))
    };
    let chosen = if reference == AUTO { default_branch(root)? } else { Some(reference.to_owned()) };
    let name = chosen.as_deref().unwrap_or("HEAD");
    let is_shallow =
        || ask(&["rev-parse", "--is-shallow-repository"]).map(|it| it.as_deref() == Some("true"));
    if chosen.is_none() && is_shallow()? {
        return Err(io::Error::other(format!(
            "this shallow clone lacks the remote's default branch: {DEEPEN}"
        )));
    }
    // While a merge is being concluded, the work tree descends from both of its sides.
    let is_merging = git_directory(root).join("MERGE_HEAD").exists();
    let sides = ["HEAD", "MERGE_HEAD"];
    if let Some(commit) =
        ask(&[&["merge-base", "--end-of-options", name], &sides[..1 + usize::from(is_merging)]]
            .concat())?
    {
        return Ok(Some(commit));
    }
    let exists = |name: &str| {
        ask(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .map(|it| it.is_some())
    };
    succeed(git(root).args(["rev-parse", "--git-dir"]).output())?;
    let fault = match (exists(name)?, exists("HEAD")?) {
        (_, false) if reference == AUTO || name == "HEAD" => return Ok(None),
        (false, _) => format!("there is no revision `{name}` in this clone"),
        (true, _) => format!("`{name}` and HEAD have no commit in common"),
    };
    let remedy =
        if is_shallow()? { DEEPEN } else { "check the name, and fetch it if it is the remote's" };
    Err(io::Error::other(format!("{fault}: {remedy}")))
}

/// What `origin`, or failing that any remote, calls its default branch, or else its `main` or `master`.
fn default_branch(root: &Path) -> io::Result<Option<String>> {
    let endings = ["HEAD", "main", "master"];
    let listed = succeed(
        git(root)
            .args(["for-each-ref", "--format=%(refname)"])
            .args(endings.map(|it| format!("refs/remotes/*/{it}")))
            .output(),
    )?;
    let names = listed.fields().map(|name| name.to_str_lossy().into_owned());
    Ok(names.min_by_key(|name| {
        (
            !name.starts_with("refs/remotes/origin/"),
            endings.iter().position(|it| name.ends_with(it)),
        )
    }))
}

/// In a linked work tree, `.git` is a file that names the directory.
fn git_directory(root: &Path) -> PathBuf {
    let link = std::fs::read_to_string(root.join(".git")).unwrap_or_default();
    root.join(link.trim().strip_prefix("gitdir: ").unwrap_or(".git"))
}

fn git(root: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(root).args(["-c", "core.fsmonitor=false"]).stdin(Stdio::null());
    // A hook inherits these, with paths that are relative to where git was first run.
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"]
        .into_iter()
        .for_each(|name| _ = command.env_remove(name));
    command.env("GIT_NO_LAZY_FETCH", OsStr::new("1")).env("GIT_OPTIONAL_LOCKS", "0");
    command
}

fn succeed(output: io::Result<std::process::Output>) -> io::Result<Vec<u8>> {
    match output.map_err(no_git)? {
        output if output.status.success() => Ok(output.stdout),
        output => {
            Err(io::Error::other(format!("git failed: {}", output.stderr.trim().to_str_lossy())))
        }
    }
}

fn no_git(error: io::Error) -> io::Error {
    io::Error::other(format!("--base needs the git command: {error}"))
}
