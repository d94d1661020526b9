//! A minimal LSP client.

use std::collections::HashMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use gen_lsp_types::Uri;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client {
    pub server: Child,
    pub capabilities: Value,
    /// What the server asked to show to the user.
    pub shown: Vec<String>,
    root: PathBuf,
    messages: Receiver<Message>,
    diagnostics: HashMap<String, Vec<Value>>,
    version: i32,
}

impl Client {
    pub fn start(root: &Path, capabilities: &Value) -> Self {
        let mut server = Command::new(env!("CARGO_BIN_EXE_dynalint"))
            .arg("lsp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            // The library cannot read an answer whose id is null.
            std::iter::from_fn(|| Message::read(&mut output).transpose())
                .flatten()
                .try_for_each(|it| sender.send(it).ok())
        });
        let mut client = Self {
            server,
            capabilities: Value::Null,
            shown: Vec::new(),
            root: root.to_owned(),
            messages,
            diagnostics: HashMap::new(),
            version: 0,
        };
        let result = client.request(
            "initialize",
            json!({ "rootUri": client.uri(""), "capabilities": capabilities }),
        );
        client.capabilities = result["capabilities"].clone();
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        Uri::from_file_path(self.root.join(name)).unwrap().into()
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.to_owned(), parameters))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        Message::from(Request::new(1.into(), method.to_owned(), parameters))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                return response
                    .response_result
                    .unwrap_or_else(|error| json!({ "error": error.code }));
            }
        }
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": self.uri(name), "languageId": "", "version": 0, "text": text } }));
    }

    pub fn change(&mut self, name: &str, change: &Value) {
        self.version += 1;
        self.notify("textDocument/didChange", json!({ "textDocument": { "uri": self.uri(name), "version": self.version }, "contentChanges": [change] }));
    }

    /// Waits until a file's diagnostics are as wanted.
    pub fn wait_for(&mut self, name: &str, is_wanted: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let uri = self.uri(name);
        while !is_wanted(self.diagnostics.entry(uri.clone()).or_default()) {
            self.receive();
        }
        self.diagnostics[&uri].clone()
    }

    fn receive(&mut self) -> Message {
        let message = self
            .messages
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|_| panic!("no message; the diagnostics are {:#?}", self.diagnostics));
        if let Message::Notification(Notification { params, .. }) = &message {
            if let Some(text) = params["message"].as_str() {
                self.shown.push(text.to_owned());
                return message;
            }
            self.diagnostics.insert(
                params["uri"].as_str().unwrap().to_owned(),
                params["diagnostics"].as_array().unwrap().clone(),
            );
        }
        message
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
