//! A design's load and cost: one file for each format, and the sheet that they share.

mod charts;
mod design;
mod html;
mod json;
mod markdown;
mod metered;
mod sheet;
mod text;

pub use html::write as write_html;
pub use json::write as write_json;
pub use markdown::write as write_markdown;
pub use text::write as write_text;
