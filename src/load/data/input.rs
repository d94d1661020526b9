//! Finds the data files among some paths, and tells from its start what each one is.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use walkdir::WalkDir;

use super::export::{self, Export};
use super::stream;
use crate::load::patterns::is_pattern_file;
use crate::source::{Problem, directory_of, read_limited};

const HEAD_BYTES: u64 = 64 << 10;
const DATA_EXTENSIONS: [&str; 4] = ["json", "jsonl", "ndjson", "gz"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Items,
    Description,
    Workbench,
    Metrics,
    Insights,
}

/// A reply of the `aws` command, or a model: a file that is small enough to hold whole.
pub(super) struct Document {
    pub path: PathBuf,
    pub form: Form,
    pub json: Json,
}

/// The files that `measure` was given, by what they hold.
#[derive(Default)]
pub struct Data {
    /// Each with the parts that are to be read.
    pub(super) exports: Vec<(Export, Vec<PathBuf>)>,
    /// Files of items that no manifest lists.
    pub(super) loose: Vec<PathBuf>,
    pub(super) documents: Vec<Document>,
}

impl Data {
    pub fn find(paths: &[PathBuf]) -> Result<Self, Problem> {
        let mut files = Vec::new();
        for path in paths {
            let found = files_in(path)?;
            if found.is_empty() {
                return Err(Problem::in_file("this directory holds no data file", path));
            }
            files.extend(found);
        }
        files.sort();
        files.dedup();
        let (mut data, mut exports) = (Self::default(), BTreeMap::<_, Vec<_>>::new());
        for path in &files {
            if is_manifest(path) {
                exports.entry(directory_of(path)).or_default();
            } else if let Some(directory) = export::directory_of_part(path) {
                exports.entry(directory).or_default().push(path.clone());
            } else {
                data.add(path)?;
            }
        }
        for (directory, mut parts) in exports {
            let export = Export::read(directory)?;
            if parts.is_empty() || paths.iter().any(|it| directory.starts_with(it)) {
                export.check_whole()?;
                parts = export.parts.iter().map(|it| it.0.clone()).collect();
            } else if let Some(stray) =
                parts.iter().find(|path| export.parts.iter().all(|it| it.0 != **path))
            {
                return Err(Problem::in_file(
                    "the export's manifest does not list this file",
                    stray,
                ));
            }
            data.exports.push((export, parts));
        }
        Ok(data)
    }

    fn add(&mut self, path: &Path) -> Result<(), Problem> {
        let mut head = Vec::new();
        let read = File::open(path)
            .and_then(stream::decoded)
            .and_then(|it| it.take(HEAD_BYTES).read_to_end(&mut head));
        read.map_err(|it| Problem::in_file(stream::failure(&it), path))?;
        let head = String::from_utf8_lossy(&head);
        let head = head.trim_start();
        if head.starts_with("$ion") || head.starts_with("{Item:") {
            return Err(export::in_ion(path));
        } else if head.contains("\"WriteTimestampMicros\"") {
            return Err(export::incremental(path));
        } else if head.is_empty() && path.extension().is_none_or(|it| it != "gz") {
            return Err(Problem::in_file("this file is empty", path));
        } else if !head.is_empty() && !head.starts_with(['{', '[']) {
            let help = "give the `aws` command `--output json`; `dynalint measure` with no argument prints the commands";
            return Err(Problem::in_file("this file is not JSON", path).with_help(help));
        }
        match form_of(head) {
            Form::Items => self.loose.push(path.to_owned()),
            form => {
                let document = |json| Document { path: path.to_owned(), form, json };
                self.documents.extend(read_documents(path)?.into_iter().map(document));
            }
        }
        Ok(())
    }

    pub fn includes(&self, path: &Path) -> bool {
        self.loose.iter().chain(self.documents.iter().map(|it| &it.path)).any(|it| it == path)
    }

    pub fn models(&self) -> impl Iterator<Item = &PathBuf> {
        self.documents.iter().filter(|it| it.form == Form::Workbench).map(|it| &it.path)
    }

    /// The files that also define the tables that they have data of.
    pub fn definitions(&self) -> impl Iterator<Item = &PathBuf> {
        let defining = self
            .documents
            .iter()
            .filter(|it| matches!(it.form, Form::Description | Form::Workbench));
        defining.map(|it| &it.path)
    }
}

fn is_manifest(path: &Path) -> bool {
    path.ends_with(export::SUMMARY) || path.ends_with(export::FILES)
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>, Problem> {
    let metadata = path.metadata().map_err(|it| Problem::unreadable(path, &it))?;
    if metadata.is_file() {
        return Ok(vec![path.to_owned()]);
    } else if !metadata.is_dir() {
        return Err(
            Problem::in_file("this is not a file", path).with_help("save the data to a file first")
        );
    }
    let mut files = Vec::new();
    let is_hidden = |it: &walkdir::DirEntry| {
        it.depth() > 0 && it.file_name().as_encoded_bytes().starts_with(b".")
    };
    for entry in WalkDir::new(path).into_iter().filter_entry(|it| !is_hidden(it)) {
        let file = entry.map_err(|it| Problem::unreadable(path, &it.into()))?.into_path();
        let is_data =
            file.extension().is_some_and(|it| DATA_EXTENSIONS.iter().any(|known| it == *known));
        files.extend((is_data && file.is_file() && !is_pattern_file(&file)).then_some(file));
    }
    Ok(files)
}

/// Whether a member of this name holds a list. In DynamoDB's JSON no attribute does.
fn has_list(text: &str, name: &str) -> bool {
    let quoted = format!("\"{name}\"");
    let mut values = text.split(&quoted).skip(1).filter_map(|it| it.trim_start().strip_prefix(':'));
    values.any(|it| it.trim_start().starts_with('['))
}

fn form_of(head: &str) -> Form {
    let signs = [
        ("DataModel", Form::Workbench),
        ("Items", Form::Items),
        ("MetricDataResults", Form::Metrics),
        ("KeyLabels", Form::Insights),
        ("AttributeDefinitions", Form::Description),
    ];
    signs.into_iter().find(|(name, _)| has_list(head, name)).map_or(Form::Items, |it| it.1)
}

/// Whether a file's text is data for `measure`, and defines no table.
pub fn is_data(text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(HEAD_BYTES as usize)];
    ["Items", "MetricDataResults", "KeyLabels"].iter().any(|it| has_list(head, it))
        || ["{\"Item\":", "\"manifestFilesS3Key\"", "\"dataFileS3Key\""]
            .iter()
            .any(|it| head.contains(it))
}

/// The JSON values of a file, of which there are several if it holds lines or pages.
pub(super) fn read_documents(path: &Path) -> Result<Vec<Json>, Problem> {
    let bytes = File::open(path).and_then(stream::decoded).and_then(|it| read_limited(it, 0));
    let bytes = bytes.map_err(|it| Problem::in_file(stream::failure(&it), path))?;
    let values = serde_json::Deserializer::from_slice(&bytes).into_iter();
    values.collect::<Result<_, _>>().map_err(|error| {
        let message = if error.is_eof() {
            "this file is cut short".to_owned()
        } else {
            format!("this file is not valid JSON, from line {}", error.line())
        };
        Problem::in_file(message, path)
    })
}

/// Seconds since 1970. The `aws` command prints a time as text, or in version 1 as a number.
pub(super) fn time_of(json: &Json) -> Option<i64> {
    let number = json.as_f64().filter(|it| (0.0..1e11).contains(it)).map(|it| it as i64);
    number.or_else(|| super::times::second_in(json.as_str()?.as_bytes()))
}

/// When a file was last written, in seconds since 1970.
pub(super) fn written_at(path: &Path) -> i64 {
    let time = path.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.try_into().ok());
    time.unwrap_or_else(jiff::Timestamp::now).as_second()
}

pub(super) fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}
