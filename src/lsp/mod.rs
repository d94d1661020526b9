//! The language server.

mod actions;
mod diagnostics;
mod hover;
mod names;
mod positions;
mod transport;
mod workspace;

use std::error::Error;
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;
use gen_lsp_types as lsp;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::diagnostics::Published;
use self::positions::Encoding;
use self::workspace::Workspace;
use crate::load::catch_panic;

/// For a client that does not watch files, the disk is looked at this often at most...
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// ...and for no more than one part in this many of the time.
const POLL_RARITY: u32 = 50;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

struct Server {
    connection: Connection,
    workspace: Workspace,
    published: Published,
    /// How long to wait for a message before looking at the disk. `None` if the client watches it.
    poll: Option<Duration>,
    /// Whether the last check panicked, which the user is told only once.
    is_failing: bool,
    is_shut_down: bool,
}

/// Serves one client on standard input and output, and tells whether it shut down in good order.
pub fn serve() -> Outcome<bool> {
    let (connection, writer) = transport::over_standard_streams();
    let is_orderly = Server::start(connection)?.run()?;
    writer.join().map_err(|_| "the last messages could not be written")??;
    Ok(is_orderly)
}

impl Server {
    fn start(connection: Connection) -> Outcome<Self> {
        let (id, parameters) = connection.initialize_start()?;
        let client = &parameters["capabilities"];
        let encoding = Encoding::negotiate(&client["general"]["positionEncodings"]);
        let capabilities = json!({
            "positionEncoding": encoding.name(),
            "textDocumentSync": { "openClose": true, "change": 2, "save": true },
            "hoverProvider": true,
            "definitionProvider": true,
            "completionProvider": { "triggerCharacters": ["{", "["] },
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        });
        let about = json!({ "name": "dynalint", "version": env!("CARGO_PKG_VERSION") });
        let result = json!({ "capabilities": capabilities, "serverInfo": about });
        connection.sender.send(Response::new_ok(id, result).into())?;

        let is_watched =
            client["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
        if is_watched {
            let watch = json!({ "id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": { "watchers": [{ "globPattern": "**/*" }] } });
            let request = Request::new(
                0.into(),
                "client/registerCapability".to_owned(),
                json!({ "registrations": [watch] }),
            );
            connection.sender.send(request.into())?;
        }
        let workspace = Workspace::new(&parameters, encoding);
        Ok(Self {
            connection,
            workspace,
            published: Published::default(),
            poll: (!is_watched).then_some(POLL_INTERVAL),
            is_failing: false,
            is_shut_down: false,
        })
    }

    fn run(mut self) -> Outcome<bool> {
        loop {
            // Keystrokes that arrive during a check are taken together.
            if self.connection.receiver.is_empty() && !self.is_shut_down {
                self.publish()?;
            }
            match self.connection.receiver.recv_timeout(self.poll.unwrap_or(Duration::MAX)) {
                Ok(Message::Request(request)) => {
                    let response = self.answer(request);
                    self.connection.sender.send(response.into())?;
                }
                Ok(Message::Notification(notification)) if notification.method == "exit" => {
                    return Ok(self.is_shut_down);
                }
                // A notification has no answer, so a malformed one can only be dropped.
                Ok(Message::Notification(notification)) => {
                    if let Err(panic) = catch_panic(|| self.take_note(notification)) {
                        self.workspace.warnings.push(format!("a change was missed: {panic}"));
                    }
                }
                Ok(Message::Response(_)) => {}
                Err(RecvTimeoutError::Timeout) => {
                    let start = Instant::now();
                    self.workspace.look_at_disk(Vec::new());
                    self.poll = Some(POLL_INTERVAL.max(start.elapsed() * POLL_RARITY));
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(self.is_shut_down),
            }
        }
    }

    fn publish(&mut self) -> Outcome<()> {
        // A fault in one check costs that check, and not the editor's whole session.
        let updates = catch_panic(|| self.published.updates(&mut self.workspace));
        if let Some(panic) = updates.as_ref().err().filter(|_| !self.is_failing) {
            self.workspace.warnings.push(format!("the diagnostics are out of date: {panic}"));
        }
        self.is_failing = updates.is_err();
        for warning in self.workspace.warnings.drain(..) {
            let message = json!({ "type": 2, "message": format!("dynalint: {warning}") });
            self.connection
                .sender
                .send(Notification::new("window/showMessage".to_owned(), message).into())?;
        }
        for update in updates.unwrap_or_default() {
            self.connection.sender.send(
                Notification::new("textDocument/publishDiagnostics".to_owned(), update).into(),
            )?;
        }
        Ok(())
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let workspace = &mut self.workspace;
        let outcome = catch_panic(|| match method.as_str() {
            _ if self.is_shut_down => {
                Err((ErrorCode::InvalidRequest, "the server is shut down".to_owned()))
            }
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            "textDocument/hover" => handle(params, |it| hover::at(workspace, &it)),
            "textDocument/completion" => handle(params, |it| names::completions(workspace, &it)),
            "textDocument/definition" => handle(params, |it| names::definition(workspace, &it)),
            "textDocument/codeAction" => handle(params, |it| actions::at(workspace, &it)),
            _ => Err((ErrorCode::MethodNotFound, format!("{method} is not supported"))),
        });
        match outcome
            .unwrap_or_else(|panic| Err((ErrorCode::InternalError, format!("{method}: {panic}"))))
        {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    fn take_note(
        &mut self,
        Notification { method, params }: Notification,
    ) -> serde_json::Result<()> {
        let workspace = &mut self.workspace;
        match method.as_str() {
            "textDocument/didOpen" => workspace.open(
                serde_json::from_value::<lsp::DidOpenTextDocumentParams>(params)?.text_document,
            ),
            "textDocument/didChange" => workspace.edit(serde_json::from_value(params)?),
            "textDocument/didClose" => workspace.close(
                &serde_json::from_value::<lsp::DidCloseTextDocumentParams>(params)?
                    .text_document
                    .uri,
            ),
            "textDocument/didSave" => workspace.look_at_disk(Vec::new()),
            "workspace/didChangeWatchedFiles" => workspace.look_at_disk(
                serde_json::from_value::<lsp::DidChangeWatchedFilesParams>(params)?.changes,
            ),
            "workspace/didChangeWorkspaceFolders" => workspace.change_folders(&params["event"]),
            "workspace/didChangeConfiguration" if params["settings"]["dynalint"].is_object() => {
                workspace.configure(&params["settings"]["dynalint"])
            }
            _ => {}
        }
        Ok(())
    }
}

fn handle<P: DeserializeOwned, R: Serialize>(
    parameters: Value,
    work: impl FnOnce(P) -> R,
) -> Result<Value, (ErrorCode, String)> {
    let parameters = serde_json::from_value(parameters)
        .map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    Ok(json!(work(parameters)))
}
