//! An export to S3: its two manifests, and the data files that they list.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::input::{read_documents, time_of};
use crate::source::Problem;

pub(super) const SUMMARY: &str = "manifest-summary.json";
pub(super) const FILES: &str = "manifest-files.json";
const EXPORT_AGAIN: &str = "export the table again, in full and as DYNAMODB_JSON; `dynalint measure` with no argument prints the command";

pub(super) struct Export {
    pub summary: PathBuf,
    pub table: Option<String>,
    pub taken_at: Option<i64>,
    pub items: u64,
    /// Each data file, with the number of its items.
    pub parts: Vec<(PathBuf, Option<u64>)>,
}

pub(super) fn in_ion(path: &Path) -> Problem {
    Problem::in_file("this export is in Amazon Ion, which is not read", path)
        .with_help(EXPORT_AGAIN)
}

pub(super) fn incremental(path: &Path) -> Problem {
    let message = "this is an incremental export, which holds changes and not the table";
    Problem::in_file(message, path).with_help(EXPORT_AGAIN)
}

/// The directory of the export that a data file is part of, if its manifest is there too.
pub(super) fn directory_of_part(path: &Path) -> Option<&Path> {
    let is_named_so = path.as_os_str().as_encoded_bytes().ends_with(b".gz");
    path.ancestors().skip(1).take(2).find(|it| is_named_so && it.join(SUMMARY).is_file())
}

impl Export {
    pub fn read(directory: &Path) -> Result<Self, Problem> {
        let (summary, files) = (directory.join(SUMMARY), directory.join(FILES));
        let manifest = read_documents(&summary)?.pop().unwrap_or_default();
        if manifest["exportType"] == "INCREMENTAL_EXPORT"
            || manifest.get("exportFromTime").is_some()
        {
            return Err(incremental(&summary));
        }
        if manifest["outputFormat"] == "ION" {
            return Err(in_ion(&summary));
        }
        let Some(items) = manifest["itemCount"].as_u64() else {
            return Err(Problem::in_file("this manifest has no `itemCount`", &summary));
        };
        let part = |line: &Json| {
            let name = Path::new(line["dataFileS3Key"].as_str()?).file_name()?;
            let beside = Some(directory.join(name)).filter(|it| it.is_file());
            Some((
                beside.unwrap_or_else(|| directory.join("data").join(name)),
                line["itemCount"].as_u64(),
            ))
        };
        let parts = read_documents(&files)?.iter().map(part).collect::<Option<Vec<_>>>();
        let parts =
            parts.ok_or_else(|| Problem::in_file("a line has no `dataFileS3Key`", &files))?;
        let listed = parts.iter().try_fold(0u64, |sum, it| sum.checked_add(it.1?));
        if let Some(listed) = listed.filter(|it| *it != items) {
            let message = format!("this manifest lists {listed} items, but the export has {items}");
            return Err(Problem::in_file(message, &files).with_help("download the export again"));
        }
        let table = manifest["tableArn"].as_str().and_then(|it| it.split_once(":table/"));
        let (table, taken_at) = (table.map(|it| it.1.to_owned()), time_of(&manifest["exportTime"]));
        Ok(Self { summary, table, taken_at, items, parts })
    }

    pub fn check_whole(&self) -> Result<(), Problem> {
        let missing: Vec<_> = self.parts.iter().filter(|(path, _)| !path.is_file()).collect();
        let Some((first, _)) = missing.first() else { return Ok(()) };
        let message = format!(
            "the export lacks {} of its {} data files, this one among them",
            missing.len(),
            self.parts.len()
        );
        let help =
            "download the rest, or name the data files that you have to measure them as a sample";
        Err(Problem::in_file(message, first).with_help(help))
    }
}
