//! A piece of code: a file, or text inside a template.

use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::AhoCorasick;

use super::languages::{Language, states};
use super::syntax::{Extent, Lowered};
use crate::load::mentions;
use crate::source::{Node, SourceFile, Span, Text};

/// People do not write files this long, or lines this long on average.
const MAX_BYTES: usize = 512 << 10;
const MAX_MEAN_LINE_BYTES: usize = 500;

const TEST_AND_BUILD_DIRECTORIES: [&str; 24] = [
    "test",
    "tests",
    "__tests__",
    "__test__",
    "__mocks__",
    "mocks",
    "spec",
    "e2e",
    "integ",
    "integration-tests",
    "integration_tests",
    "cypress",
    "vendor",
    "vendored",
    "third_party",
    "dist",
    "build",
    "cdk.out",
    ".next",
    ".build",
    "coverage",
    "venv",
    "boto3",
    "botocore",
];
const TEST_AND_BUILD_NAMES: [&str; 8] =
    [".test.", ".spec.", ".e2e.", "_test.", ".d.", ".min.", ".bundle.", "conftest."];

/// A script without any of these can make no request by itself.
const SIGNS: [&str; 20] = [
    "ynamo",
    "YNAMO",
    "TableName",
    "RequestItems",
    "TransactItems",
    "electrodb",
    ".get_item(",
    ".put_item(",
    ".update_item(",
    ".delete_item(",
    "KeyCondition",
    "FilterExpression",
    "batch_writer",
    ".Table(",
    "able.scan(",
    "able.query(",
    "\"operation\"",
    "@aws-appsync/utils",
    ".go(",
    "DocumentClient",
];
/// Libraries whose calls are not followed.
const MAPPERS: [&str; 6] = [
    "pynamodb",
    "dynamoose",
    "dynamodb-toolbox",
    "dynamodb-onetable",
    "dynamodb-data-mapper",
    "@typedorm",
];

pub struct Script {
    pub(super) language: Language,
    /// Where the script is.
    pub(super) span: Span,
    /// Its text, unless that is just as it stands in the file.
    embedded: Option<String>,
    pub(super) imports: Vec<Text>,
    pub(super) may_make_requests: bool,
    lowered: OnceLock<Lowered>,
}

/// Whether a file, given from the root of its project, is the application's own code.
pub fn is_application_code(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_elsewhere = path
        .iter()
        .any(|part| TEST_AND_BUILD_DIRECTORIES.iter().any(|it| part.eq_ignore_ascii_case(it)));
    // CDK copies each function's code into its output.
    let is_copy =
        path.iter().any(|part| part.as_encoded_bytes().starts_with(b"asset.") && part.len() > 40);
    !is_elsewhere
        && !is_copy
        && !name.starts_with("test_")
        && !TEST_AND_BUILD_NAMES.iter().any(|it| name.contains(it))
}

impl Script {
    /// `None` for a bundle, and for a file in a language that is not read which is no concern.
    pub fn of_file(file: &Arc<SourceFile>, language: Language) -> Option<Self> {
        let text = file.text();
        let mean_line = |end| text.len() / (memchr::memchr_iter(end, text.as_bytes()).count() + 1);
        let is_bundled =
            text.len() > 4096 && b"\n\r".iter().all(|end| mean_line(*end) > MAX_MEAN_LINE_BYTES);
        let is_relevant = language != Language::Other || mentions(text, "ynamo");
        (is_relevant && (!is_bundled || language == Language::States))
            .then(|| Self::new(language, Span::new(file, 0..text.len()), None))
    }

    pub(in crate::load) fn embedded(text: &str, span: &Span, language: Language) -> Self {
        Self::new(language, span.clone(), Some(text.to_owned()))
    }

    /// A state machine that is part of a template's own tree.
    pub(in crate::load) fn of_states(definition: &Node) -> Self {
        let lowered = states::from_tree(std::slice::from_ref(definition), definition.span.text());
        let may_make_requests = !lowered.body.is_empty();
        Self {
            language: Language::States,
            span: definition.span.clone(),
            embedded: None,
            imports: Vec::new(),
            may_make_requests,
            lowered: lowered.into(),
        }
    }

    fn new(language: Language, span: Span, embedded: Option<String>) -> Self {
        static FINDER: LazyLock<Option<AhoCorasick>> =
            LazyLock::new(|| AhoCorasick::new(SIGNS).ok());
        let text = embedded.as_deref().unwrap_or(span.text());
        let imports = language.imports(text);
        let imports_any =
            |names: &[&str]| imports.iter().any(|it| names.iter().any(|name| it.starts_with(name)));
        // A CDK stack speaks of tables all the time, and sends them nothing.
        let is_stack = imports_any(&["aws-cdk-lib", "@aws-cdk/", "aws_cdk"])
            && !imports_any(&["aws-sdk", "@aws-sdk/", "boto3"]);
        let may_make_requests = !is_stack && FINDER.as_ref().is_none_or(|it| it.is_match(text));
        Self { language, span, embedded, imports, may_make_requests, lowered: OnceLock::new() }
    }

    pub fn is_read(&self) -> bool {
        self.language != Language::Other
    }

    pub fn path(&self) -> &Path {
        self.span.path()
    }

    pub(super) fn text(&self) -> &str {
        self.embedded.as_deref().unwrap_or(self.span.text())
    }

    pub(super) fn lowered(&self) -> &Lowered {
        self.lowered.get_or_init(|| {
            if self.text().len() > MAX_BYTES {
                Lowered::default()
            } else {
                self.language.lower(self.text())
            }
        })
    }

    /// Why some of the script's requests may not be found, if they may not.
    pub(super) fn obstacle(&self) -> Option<String> {
        let mapper = MAPPERS.iter().find(|name| self.imports.iter().any(|it| it.contains(**name)));
        match (self.language, mapper) {
            (Language::Other, _) => Some("its language is not read".to_owned()),
            (_, Some(library)) => Some(format!("calls through {library} are not followed")),
            _ if self.may_make_requests => self.flaw().map(str::to_owned),
            _ => None,
        }
    }

    /// Why not all of the text is read, if it is not.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        (!self.lowered().is_whole).then(|| match self.text().len() {
            ..=MAX_BYTES => "it does not parse, or is nested too deeply",
            _ => "it is larger than the limit of 512 KB",
        })
    }

    pub(super) fn locate(&self, at: Extent) -> Span {
        let (start, end) = (at.start as usize, at.end as usize);
        let Some(text) = &self.embedded else { return Span::new(self.span.file(), start..end) };
        // The file has the same words in the same order, with other indentation or escapes between.
        let words = text.get(start..end).and_then(|it| it.lines().next()).unwrap_or_default();
        let earlier = text.get(..start).map_or(0, |it| it.matches(words).count());
        let found =
            self.span.text().match_indices(words).nth(earlier).filter(|_| !words.is_empty());
        found.map_or_else(
            || self.span.clone(),
            |(offset, _)| {
                let start = self.span.range().start + offset;
                Span::new(self.span.file(), start..start + words.len())
            },
        )
    }
}
