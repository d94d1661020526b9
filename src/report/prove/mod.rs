//! The requests that each proof ran.

mod json;
mod story;

pub use json::write as write_json;
pub use story::write as write_text;

use crate::engine::wire;
use crate::proof::Call;

/// `None` if the wire has no way to say it, as with a change to a vector index.
fn on_the_wire(call: &Call) -> Option<wire::Call> {
    match call {
        Call::Create(request, _) => Some(wire::encode_create_table(request)),
        Call::Update(request, _) => wire::encode_update_table(request),
        Call::Delete(name, _) => Some(wire::encode_delete_table(name)),
        Call::Data(request, _) => wire::encode(request),
        Call::Unreadable(call, _) => Some(call.clone()),
    }
}
