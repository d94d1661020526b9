//! A line on the terminal that says what a long run is doing.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(250);
const WIDTH: usize = 40;

/// Takes its line away when it is dropped.
pub(super) struct Progress(Option<(Sender<String>, JoinHandle<()>)>);

impl Progress {
    pub fn after(delay: Duration, mut out: impl Write + Send + 'static) -> Self {
        let (sender, stages) = mpsc::channel();
        let show = move || {
            let (start, mut stage, mut is_shown) = (Instant::now(), String::new(), false);
            loop {
                match stages.recv_timeout(TICK) {
                    Ok(next) => stage = next,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if start.elapsed() >= delay {
                    let line = format!("{stage}... {} s", start.elapsed().as_secs());
                    is_shown |= write!(out, "\r{line:WIDTH$}").is_ok();
                }
            }
            if is_shown {
                _ = write!(out, "\r{:WIDTH$}\r", "");
            }
        };
        Self(thread::Builder::new().spawn(show).ok().map(|thread| (sender, thread)))
    }

    pub fn begin(&self, stage: &str) {
        self.stages().iter().for_each(|it| _ = it.send(stage.to_owned()));
    }

    /// Lets any thread set the line's text. Drop it before `self`, which waits for every sender.
    pub fn stages(&self) -> Option<Sender<String>> {
        self.0.as_ref().map(|(sender, _)| sender.clone())
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown_after(delay: Duration) -> std::io::Result<String> {
        let (reader, writer) = std::io::pipe()?;
        Progress::after(delay, writer).begin("Reading");
        std::io::read_to_string(reader)
    }

    #[test]
    fn only_long_work_shows_a_line_and_then_clears_it() -> std::io::Result<()> {
        assert_eq!(shown_after(Duration::MAX)?, "");
        let shown = shown_after(Duration::ZERO)?;
        assert!(shown.contains("\rReading... "), "{shown:?}");
        assert!(shown.ends_with(&format!("\r{}\r", " ".repeat(WIDTH))), "{shown:?}");
        Ok(())
    }
}
