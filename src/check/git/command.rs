//! Runs git. No command here makes git read the work tree, so none runs a filter or a monitor that
//! the repository's settings name.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Output, Stdio};
use std::sync::{Mutex, PoisonError};

use bstr::ByteSlice;

use crate::source::read_limited;

pub(super) struct Git {
    pub root: PathBuf,
    blobs: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
}

impl Git {
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), blobs: Mutex::default() }
    }

    /// In a linked work tree or a submodule, `.git` is a file that names the directory.
    pub fn directory(&self) -> PathBuf {
        let link = std::fs::read_to_string(self.root.join(".git")).unwrap_or_default();
        self.root.join(link.trim().strip_prefix("gitdir: ").unwrap_or(".git"))
    }

    /// The output of a command that must succeed.
    pub fn run(&self, arguments: &[&str]) -> io::Result<Vec<u8>> {
        stdout_of(self.command(arguments).output().map_err(no_git)?)
    }

    /// The answer to a question, or `None` if git has none.
    pub fn ask(&self, arguments: &[&str]) -> io::Result<Option<String>> {
        let output = self.command(arguments).output().map_err(no_git)?;
        Ok(output.status.success().then(|| output.stdout.trim().to_str_lossy().into_owned()))
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> io::Result<Vec<u8>> {
        let mut child = self.spawn(arguments, Stdio::piped())?;
        let mut stdin = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        // Git answers as it reads, so writing everything first could fill both pipes.
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            stdout_of(child.wait_with_output()?)
        })
    }

    pub fn commit(&self, name: &str) -> io::Result<Option<String>> {
        let peeled = format!("{name}^{{commit}}");
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled])
    }

    pub fn blob(&self, id: &str) -> io::Result<Vec<u8>> {
        let mut process = self.blobs.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut child, mut output) = match process.take() {
            Some(running) => running,
            None => {
                let mut child = self.spawn(&["cat-file", "--batch"], Stdio::null())?;
                let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
                (child, BufReader::new(output))
            }
        };
        let stdin = child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        stdin.write_all(format!("{id}\n").as_bytes())?;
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

    fn spawn(&self, arguments: &[&str], stderr: Stdio) -> io::Result<Child> {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr).spawn().map_err(no_git)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        log::debug!("git {}", arguments.join(" "));
        let mut command = Command::new("git");
        command.current_dir(&self.root).stdin(Stdio::null());
        command.args(["-c", "core.fsmonitor=false"]).args(arguments);
        // A hook inherits these, with paths that are relative to where git was first run.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
            command.env_remove(name);
        }
        // A partial clone would fetch what it lacks. Older versions of git know only the second.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        command.env("GIT_OPTIONAL_LOCKS", "0");
        command
    }
}

fn stdout_of(output: Output) -> io::Result<Vec<u8>> {
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(io::Error::other(format!("git failed: {}", output.stderr.trim().to_str_lossy())))
    }
}

fn no_git(error: io::Error) -> io::Error {
    io::Error::other(format!("the git command cannot be run: {error}"))
}
