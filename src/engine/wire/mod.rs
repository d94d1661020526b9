//! DynamoDB's wire JSON, in both directions.
//!
//! [`answer`] serves a request as an endpoint would. [`encode`] and its kin write typed requests
//! and responses so that any endpoint can replay them. PartiQL, streams and the parameters that
//! came before expressions are not spoken.

mod decode;
mod encode;
mod fields;
mod print;
mod respond;
mod serve;
mod table;
mod value;

use serde_json::Value as Json;

pub use self::decode::{Command, DataCommand, decode};
pub use self::encode::encode;
pub use self::respond::encode_response;
pub use self::serve::{Refusal, answer};
pub use self::table::{
    encode_create_table, encode_delete_table, encode_table_response, encode_update_table,
};
pub use self::value::encode_item;

/// A request as it is sent.
#[derive(Clone, Debug, PartialEq)]
pub struct RawRequest {
    pub operation: &'static str,
    pub request: Json,
}

/// An object of the members that have something to say: not null, and not an empty list.
fn object<'a>(members: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
    let is_blank = |json: &Json| json.is_null() || json.as_array().is_some_and(Vec::is_empty);
    members.into_iter().filter(|(_, json)| !is_blank(json)).collect()
}
