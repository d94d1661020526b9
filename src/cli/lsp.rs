use std::io;

use super::Status;

pub(super) fn run() -> io::Result<Status> {
    // The protocol asks for status 1 when the client leaves without a shutdown.
    let is_orderly = crate::lsp::serve().map_err(io::Error::other)?;
    Ok(if is_orderly { Status::Clean } else { Status::Findings })
}
