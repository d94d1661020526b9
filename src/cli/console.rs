//! Results go to standard output, and everything else to standard error.

use std::cell::Cell;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};

use super::Status;
use super::progress::Progress;
use crate::check::Project;
use crate::report::{self, View, printable};
use crate::source::{Problem, display_path, normalize};

pub(super) struct Console {
    working_directory: PathBuf,
    progress: Cell<Option<Progress>>,
}

impl Console {
    pub fn new() -> io::Result<Self> {
        Ok(Self { working_directory: std::env::current_dir()?, progress: Cell::new(None) })
    }

    /// Names the work that starts now. A terminal shows that once the run has taken a second.
    pub fn begin(&self, stage: &'static str) {
        let start = || {
            (io::stderr().is_terminal() && !log::log_enabled!(log::Level::Info))
                .then(|| Progress::after(Duration::from_secs(1), io::stderr()))
        };
        self.progress.set(self.progress.take().or_else(start).inspect(|it| it.begin(stage)));
    }

    /// The same, for work that says what percentage of it is done. Drop the result before any output.
    pub fn begin_counted(&self, stage: &'static str) -> impl Fn(u64) + Sync + use<> {
        self.begin(stage);
        let progress = self.progress.take();
        let stages = progress.as_ref().and_then(Progress::stages);
        self.progress.set(progress);
        move |percent| stages.iter().for_each(|it| _ = it.send(format!("{stage}, {percent}%")))
    }

    pub fn absolute(&self, path: &Path) -> PathBuf {
        normalize(&self.working_directory.join(path))
    }

    pub fn relative(&self, path: &Path) -> String {
        display_path(path, &self.working_directory)
    }

    pub fn results(
        &self,
        write: impl FnOnce(View<'_>, &mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        self.write_to(io::stdout(), write)
    }

    pub fn remark(&self, text: &str) -> io::Result<()> {
        self.write_to(io::stderr(), |_, out| writeln!(out, "{}", printable(text)))
    }

    pub fn problems(&self, problems: &[Problem]) -> io::Result<Status> {
        self.write_to(io::stderr(), |view, out| report::write_problems(problems, view, out))?;
        Ok(if problems.is_empty() { Status::Clean } else { Status::Trouble })
    }

    /// For a command with no findings: tells what could not be read, or that there was nothing to read.
    pub fn loading_notes(&self, project: &Project) -> io::Result<Status> {
        let status = self.problems(&project.problems)?;
        let unchecked: Vec<_> = project.unchecked().chain(&project.nothing_read).collect();
        self.write_to(io::stderr(), |view, out| {
            unchecked.iter().try_for_each(|(it, _)| {
                let [cause, way_round] = [&it.cause, &it.way_round].map(|it| printable(it));
                writeln!(out, "{}: {cause}; {way_round}", view.place(&it.span))
            })
        })?;
        if status == Status::Clean && unchecked.is_empty() && project.subjects.is_empty() {
            self.remark(report::NO_TABLE)?;
        }
        Ok(status)
    }

    /// A reader that stops early, as `head` does, is not an error.
    fn write_to<S: RawStream + AsLockedWrite>(
        &self,
        stream: S,
        write: impl FnOnce(View<'_>, &mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        self.progress.take();
        let colour = AutoStream::choice(&stream) != ColorChoice::Never;
        let stream =
            if colour { AutoStream::always(stream) } else { AutoStream::always_ansi(stream) };
        let mut out = BufWriter::with_capacity(64 << 10, stream);
        match write(View { base: &self.working_directory, colour }, &mut out)
            .and_then(|()| out.flush())
        {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result,
        }
    }
}

pub(super) fn fail(error: &io::Error) -> Status {
    // If this cannot be written either, the exit status is all that is left.
    _ = writeln!(io::stderr(), "error: {}", printable(&error.to_string()));
    Status::Trouble
}
