//! The settings that an editor gives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::load::Inputs;
use crate::source::normalize;

/// What the command line takes as flags. Paths start from the first folder.
#[derive(Default)]
pub(super) struct Settings {
    var_files: Vec<PathBuf>,
    parameters: BTreeMap<String, String>,
}

impl Settings {
    /// Takes what is usable, and gives the names of the settings that are not.
    pub fn read(settings: &Value) -> (Self, Vec<String>) {
        let (mut read, mut faults) = (Self::default(), Vec::new());
        let (files, parameters) = (&settings["varFiles"], &settings["parameters"]);
        faults.extend((!files.is_array() && !files.is_null()).then(|| "varFiles".to_owned()));
        faults.extend(
            (!parameters.is_object() && !parameters.is_null()).then(|| "parameters".to_owned()),
        );
        for (at, file) in files.as_array().into_iter().flatten().enumerate() {
            match file.as_str() {
                Some(path) => read.var_files.push(path.into()),
                None => faults.push(format!("varFiles[{at}]")),
            }
        }
        for (name, value) in parameters.as_object().into_iter().flatten() {
            match value {
                Value::String(text) => _ = read.parameters.insert(name.clone(), text.clone()),
                Value::Number(_) | Value::Bool(_) => {
                    _ = read.parameters.insert(name.clone(), value.to_string())
                }
                _ => faults.push(format!("parameters.{name}")),
            }
        }
        (read, faults)
    }

    pub fn inputs(&self, folders: &[PathBuf]) -> Inputs {
        let base = folders.first().map_or(Path::new(""), PathBuf::as_path);
        Inputs {
            parameters: self.parameters.clone(),
            variable_files: self.var_files.iter().map(|path| normalize(&base.join(path))).collect(),
            roots: folders.to_vec(),
            needs_history: false,
        }
    }
}
