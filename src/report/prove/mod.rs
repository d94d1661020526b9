//! The requests that each proof ran.

mod json;
mod story;

pub use json::write as write_json;
pub use story::write as write_text;

use crate::engine::wire;
use crate::proof::Interaction;

/// `None` if the wire has no way to say it, as with a change to a vector index.
fn on_the_wire(interaction: &Interaction) -> Option<wire::RawRequest> {
    match interaction {
        Interaction::Create(request, _) => Some(wire::encode_create_table(request)),
        Interaction::Update(request, _) => wire::encode_update_table(request),
        Interaction::Delete(name, _) => Some(wire::encode_delete_table(name)),
        Interaction::Data(request, _) => wire::encode(request),
        Interaction::Unreadable(raw, _) => Some(raw.clone()),
    }
}
