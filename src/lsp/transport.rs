//! The protocol's framing on standard input and output. The library's own reader ends the session at
//! the first message that it cannot parse, and prints that message, buffer and all.

use std::io::{self, BufRead, Read, Write};
use std::thread::{self, JoinHandle};

use bstr::ByteSlice;
use lsp_server::{Connection, ErrorCode, Message};
use serde_json::{Value, json};

use crate::source::read_limited;

/// The thread writes what is sent, and ends once the connection is dropped.
pub(super) fn over_standard_streams() -> (Connection, JoinHandle<io::Result<()>>) {
    let (incoming, receiver) = crossbeam_channel::unbounded();
    let (sender, outgoing) = crossbeam_channel::unbounded::<Message>();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(body) = next_body(&mut input) {
            let is_delivered = match parse(&body) {
                Ok(message) => incoming.send(message).is_ok(),
                Err(refusal) => write_frame(&refusal).is_ok(),
            };
            if !is_delivered {
                break;
            }
        }
    });
    let write_all = move || outgoing.iter().try_for_each(|it| it.write(&mut io::stdout().lock()));
    (Connection { sender, receiver }, thread::spawn(write_all))
}

/// Skips whatever precedes a `Content-Length`, which finds the next message after a broken one.
fn next_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let (mut line, mut length) = (Vec::new(), None);
    loop {
        line.clear();
        input.read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        line.make_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once_str("content-length:") {
            length = value.to_str().ok().and_then(|it| it.trim().parse::<u64>().ok());
        } else if line.trim().is_empty()
            && let Some(length) = length
        {
            return Some(read_limited(input.take(length), length).unwrap_or_default());
        }
    }
}

/// A message, or the error to answer with.
fn parse(body: &[u8]) -> Result<Message, Value> {
    let refusal = |id: &Value, code: ErrorCode, message: &str| json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code as i32, "message": message } });
    let text = body.to_str_lossy();
    let json: Value = serde_json::from_str(&text)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)))
        .map_err(|_| refusal(&Value::Null, ErrorCode::ParseError, "the message is not JSON"))?;
    let id = json.get("id").cloned().unwrap_or_default();
    let is_request = !id.is_null() && json.get("method").is_some();
    let message = serde_json::from_value(json).ok();
    message
        .filter(|it| !is_request || matches!(it, Message::Request(_)))
        .ok_or_else(|| refusal(&id, ErrorCode::InvalidRequest, "the message is not a request"))
}

/// An editor's buffer may hold half of a surrogate pair. U+FFFD is as long in every encoding, so
/// positions stay right.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        mended.push_str(&rest[..at]);
        rest = &rest[at..];
        let (escape, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (&rest[..12], 12),
            (Some(0xd800..=0xdfff), _) => ("\\ufffd", 6),
            _ if rest.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        mended.push_str(escape);
        rest = &rest[length..];
    }
    mended + rest
}

/// For an answer with a null id, which the library's types cannot hold.
fn write_frame(message: &Value) -> io::Result<()> {
    let (text, mut output) = (message.to_string(), io::stdout().lock());
    write!(output, "Content-Length: {}\r\n\r\n{text}", text.len())?;
    output.flush()
}
