//! The `Resource` of SST's SDK, through which code finds what is linked to it.

use crate::interpret::{Interpreter, Library, Value};
use crate::source::Text;

pub const SIGNS: &[&str] = &[];

pub struct Client;

/// The setting that stands for the deployed name of a component.
pub fn resource_setting(component: &str) -> Text {
    format!("Resource.{component}").into()
}

impl Library for Client {
    fn value(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        let component = name.strip_prefix("sst.Resource.")?.strip_suffix(".name")?;
        Some(run.setting(&resource_setting(component)))
    }
}
