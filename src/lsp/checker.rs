//! The thread that checks, publishes diagnostics, and answers the requests that need a fresh check.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use lsp_server::{ErrorCode, Message, Notification, Request};
use serde_json::json;

use super::diagnostics::Published;
use super::documents::Documents;
use super::hover_reply::HoverFormat;
use super::workspace::{Change, Checked, Workspace};
use super::{Outcome, actions, handle, names, respond};
use crate::load::catch_panic;

/// For a client that does not watch files, the disk is looked at this often at most...
pub(super) const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// ...and for no more than one part in this many of the time.
const POLL_RARITY: u32 = 50;

pub(super) enum Task {
    /// The documents after a change.
    Update(Documents, Change),
    Answer(Request),
}

/// The last check that was finished.
pub(super) type Finished = Arc<Mutex<Option<Arc<Checked>>>>;

pub(super) struct Checker {
    pub workspace: Workspace,
    pub client: Sender<Message>,
    pub finished: Finished,
    pub hover_format: HoverFormat,
    /// How long to wait for a task before looking at the disk. `None` if the client watches it.
    pub poll: Option<Duration>,
}

impl Checker {
    pub fn run(mut self, tasks: &Receiver<Task>) -> Outcome<()> {
        let (mut published, mut is_failing) = (Published::default(), false);
        loop {
            // Keystrokes that arrive during a check are taken together.
            if tasks.is_empty() {
                is_failing = self.publish(&mut published, is_failing)?;
            }
            match tasks.recv_timeout(self.poll.unwrap_or(Duration::MAX)) {
                Ok(Task::Answer(request)) => self.answer(request)?,
                Ok(Task::Update(documents, change)) => {
                    self.workspace.documents = documents;
                    if let Err(panic) = catch_panic(|| self.workspace.take_in(change)) {
                        self.workspace.warnings.push(format!("a change was missed: {panic}"));
                    }
                }
                Err(RecvTimeoutError::Timeout) => {
                    let start = Instant::now();
                    self.workspace.take_in(Change::Disk(Vec::new()));
                    self.poll = Some(POLL_INTERVAL.max(start.elapsed() * POLL_RARITY));
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    /// Tells whether the check panicked. That costs one check, and the user is told only once.
    fn publish(&mut self, published: &mut Published, was_failing: bool) -> Outcome<bool> {
        let updates = catch_panic(|| {
            let checked = self.workspace.checked_unless_outdated()?;
            let earlier = self.share(&checked);
            Some((published.updates(&checked, &self.workspace), earlier))
        });
        if let Some(panic) = updates.as_ref().err().filter(|_| !was_failing) {
            self.workspace.warnings.push(format!("the diagnostics are out of date: {panic}"));
        }
        for warning in self.workspace.warnings.drain(..) {
            let message = json!({ "type": 2, "message": format!("dynalint: {warning}") });
            self.client.send(Notification::new("window/showMessage".to_owned(), message).into())?;
        }
        let is_failing = updates.is_err();
        // The earlier check is freed only once the client has what it waits for.
        let (updates, _earlier) = updates.ok().flatten().unwrap_or_default();
        for update in updates {
            let method = "textDocument/publishDiagnostics".to_owned();
            self.client.send(Notification::new(method, update).into())?;
        }
        Ok(is_failing)
    }

    fn share(&self, checked: &Arc<Checked>) -> Option<Arc<Checked>> {
        self.finished.lock().ok()?.replace(Arc::clone(checked))
    }

    fn answer(&mut self, request: Request) -> Outcome<()> {
        let workspace = &mut self.workspace;
        let response = respond(request, |method, parameters| match method {
            "textDocument/hover" => handle(parameters, |it| {
                self.hover_format.reply(&workspace.checked(), &workspace.documents, &it)
            }),
            "textDocument/completion" => {
                handle(parameters, |it| names::completions(workspace, &it))
            }
            "textDocument/definition" => handle(parameters, |it| names::definition(workspace, &it)),
            "textDocument/codeAction" => handle(parameters, |it| actions::at(workspace, &it)),
            "shutdown" => Ok(json!(null)),
            _ => Err((ErrorCode::MethodNotFound, format!("{method} is not supported"))),
        });
        Ok(self.client.send(response.into())?)
    }
}
