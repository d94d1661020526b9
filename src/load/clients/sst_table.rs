//! The names of the tables that version 2 of SST binds to a function.

use crate::interpret::{Interpreter, Library, Value};

pub const SIGNS: &[&str] = &[];

pub struct Client;

impl Library for Client {
    fn value(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        let packages = ["sst/node/table.Table.", "@serverless-stack/node/table.Table."];
        let table = packages.iter().find_map(|it| name.strip_prefix(it))?;
        Some(run.setting(&format!("SST_Table_tableName_{}", table.strip_suffix(".tableName")?)))
    }
}
