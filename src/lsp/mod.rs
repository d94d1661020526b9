//! The language server. This thread keeps the documents and answers hovers, so that neither waits
//! for a check.

mod actions;
mod checker;
mod diagnostics;
mod documents;
mod hover;
mod hover_reply;
mod names;
mod positions;
mod settings;
mod transport;
mod workspace;

use std::error::Error;
use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam_channel::Sender;
use gen_lsp_types as lsp;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};

use self::checker::{Checker, Finished, POLL_INTERVAL, Task};
use self::documents::{Documents, path_of};
use self::hover_reply::HoverFormat;
use self::positions::Encoding;
use self::workspace::{Change, Workspace};
use crate::load::catch_panic;

/// As much as the main thread has, on which the command line checks.
const CHECKER_STACK_BYTES: usize = 8 << 20;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;
type Answer = Result<Value, (ErrorCode, String)>;

struct Server {
    connection: Connection,
    documents: Documents,
    hover_format: HoverFormat,
    tasks: Sender<Task>,
    finished: Finished,
    checker: JoinHandle<Outcome<()>>,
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
        let documents = Documents::new(&parameters, encoding);
        let hover_format =
            HoverFormat::negotiate(&client["textDocument"]["hover"]["contentFormat"]);
        let (finished, (tasks, queue)) = (Finished::default(), crossbeam_channel::unbounded());
        let checker = Checker {
            workspace: Workspace::new(documents.clone(), &parameters["initializationOptions"]),
            client: connection.sender.clone(),
            finished: Arc::clone(&finished),
            hover_format,
            poll: (!is_watched).then_some(POLL_INTERVAL),
        };
        let checker = std::thread::Builder::new()
            .stack_size(CHECKER_STACK_BYTES)
            .spawn(move || checker.run(&queue))?;
        Ok(Self {
            connection,
            documents,
            hover_format,
            tasks,
            finished,
            checker,
            is_shut_down: false,
        })
    }

    fn run(mut self) -> Outcome<bool> {
        while let Ok(message) = self.connection.receiver.recv() {
            match message {
                Message::Request(request) => self.answer(request)?,
                Message::Notification(it) if it.method == "exit" => break,
                // A notification has no answer, so a malformed one can only be dropped.
                Message::Notification(it) if !self.is_shut_down => {
                    if let Ok(Some(change)) = catch_panic(|| self.apply_notification(it)) {
                        self.documents.files.outdate_copies();
                        self.send(Task::Update(self.documents.clone(), change))?;
                    }
                }
                Message::Notification(_) | Message::Response(_) => {}
            }
        }
        self.documents.files.outdate_copies();
        drop(self.tasks);
        self.checker.join().map_err(|_| "the checks have failed")??;
        Ok(self.is_shut_down)
    }

    fn send(&self, task: Task) -> Outcome<()> {
        Ok(self.tasks.send(task).map_err(|_| "the checks have stopped")?)
    }

    fn answer(&mut self, request: Request) -> Outcome<()> {
        let finished = self.finished.lock().ok().and_then(|it| it.clone());
        // A file that has just been opened may be new to the last check.
        let knows_file = |checked: &Arc<workspace::Checked>| {
            let path = request.params["textDocument"]["uri"].as_str();
            let path = path.and_then(|it| path_of(&it.parse().ok()?));
            path.is_none_or(|it| {
                checked.files.buffers.contains_key(&it) || self.documents.version(&it).is_none()
            })
        };
        let response = match finished.filter(knows_file) {
            _ if self.is_shut_down => respond(request, |_, _| {
                Err((ErrorCode::InvalidRequest, "the server is shut down".to_owned()))
            }),
            Some(checked) if request.method == "textDocument/hover" => {
                respond(request, |_, place| {
                    handle(place, |it| self.hover_format.reply(&checked, &self.documents, &it))
                })
            }
            _ => {
                self.is_shut_down = request.method == "shutdown";
                return self.send(Task::Answer(request));
            }
        };
        Ok(self.connection.sender.send(response.into())?)
    }

    fn apply_notification(
        &mut self,
        Notification { method, params }: Notification,
    ) -> Option<Change> {
        let documents = &mut self.documents;
        Some(match method.as_str() {
            "textDocument/didOpen" => {
                let opened: lsp::DidOpenTextDocumentParams = from_value(params).ok()?;
                Change::OpenedOrClosed(documents.open(opened.text_document)?)
            }
            "textDocument/didChange" => Change::Edited(documents.edit(from_value(params).ok()?)?),
            "textDocument/didClose" => {
                let closed: lsp::DidCloseTextDocumentParams = from_value(params).ok()?;
                Change::OpenedOrClosed(documents.close(&closed.text_document.uri)?)
            }
            "textDocument/didSave" => {
                documents.typed_in = None;
                Change::Disk(Vec::new())
            }
            "workspace/didChangeWatchedFiles" => {
                let events: lsp::DidChangeWatchedFilesParams = from_value(params).ok()?;
                Change::Disk(events.changes.iter().filter_map(|it| path_of(&it.uri)).collect())
            }
            "workspace/didChangeWorkspaceFolders" => {
                documents.change_folders(&params["event"]);
                Change::Folders
            }
            "workspace/didChangeConfiguration" if params["settings"]["dynalint"].is_object() => {
                Change::Settings(params["settings"]["dynalint"].clone())
            }
            _ => return None,
        })
    }
}

fn respond(request: Request, work: impl FnOnce(&str, Value) -> Answer) -> Response {
    let Request { id, method, params } = request;
    let answer = catch_panic(|| work(&method, params))
        .unwrap_or_else(|panic| Err((ErrorCode::InternalError, format!("{method}: {panic}"))));
    match answer {
        Ok(result) => Response::new_ok(id, result),
        Err((code, message)) => Response::new_err(id, code as i32, message),
    }
}

fn handle<P: DeserializeOwned, R: Serialize>(
    parameters: Value,
    work: impl FnOnce(P) -> R,
) -> Answer {
    let parameters =
        from_value(parameters).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    Ok(json!(work(parameters)))
}
