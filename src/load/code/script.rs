//! A module, with what can be told about its requests without running it.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{states, velocity};
use crate::load::clients::{self, suspects};
use crate::load::mentions;
use crate::model::Api;
use crate::source::{Node, SourceFile, Span, Text};
use crate::syntax::{Extent, Language, Module, for_each_call};

/// A line this long, with this many calls and blocks in it, is a minifier's work. Data has no calls.
const MINIFIED_LINE_BYTES: usize = 2000;
const MINIFIED_MARKS: usize = 30;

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
const TEST_AND_BUILD_NAMES: [&str; 9] =
    [".test.", ".spec.", "-spec.", ".e2e.", "_test.", ".d.", ".min.", ".bundle.", "conftest."];

/// Libraries whose calls are not followed.
const UNREAD_MAPPERS: [&str; 7] = [
    "dynamodb-onetable",
    "dynamodb-data-mapper",
    "@typedorm",
    "nestjs-dynamoose",
    "spring.data.dynamodb",
    "awspring.cloud.dynamodb",
    "common-fate/ddb",
];

/// What a piece of code is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Program(Language),
    Velocity,
    /// A state machine, in JSON or YAML.
    States,
    /// A language that is not read. Its mention of DynamoDB is a gap.
    Other,
}

pub struct Script {
    pub module: Arc<Module>,
    pub is_read: bool,
    pub(super) may_make_requests: bool,
    /// Whether it defines infrastructure, and so is not run for its requests.
    pub(super) is_stack: bool,
    outline: OnceLock<Outline>,
}

/// The calls that a module has written in it.
#[derive(Default)]
pub(super) struct Outline {
    /// The functions that have any, in order.
    pub functions: Vec<Extent>,
    /// Those that look like requests, each with the functions that it is in, outermost first.
    pub suspects: Vec<(Extent, Api, Vec<Extent>)>,
    /// In Go and Java, for each name that is called, the functions that call it and their own names.
    pub callers: FxHashMap<Text, Vec<(Extent, Text)>>,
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

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        Language::of(path).map(Self::Program).or_else(|| match path.extension()?.to_str()? {
            "vtl" => Some(Self::Velocity),
            other => Self::unread_language(other).map(|_| Self::Other),
        })
    }

    /// The name of a language that is not read, by its files' extension.
    pub fn unread_language(extension: &str) -> Option<&'static str> {
        Some(match extension {
            "kt" => "Kotlin",
            "scala" => "Scala",
            "groovy" => "Groovy",
            "clj" => "Clojure",
            "cs" => "C#",
            "fs" => "F#",
            "rb" => "Ruby",
            "rs" => "Rust",
            "php" => "PHP",
            "swift" => "Swift",
            "dart" => "Dart",
            "ex" => "Elixir",
            "cpp" => "C++",
            _ => return None,
        })
    }

    pub fn comment_sign(self) -> &'static str {
        match self {
            Self::Program(Language::Python) | Self::States => "#",
            Self::Velocity => "##",
            _ => "//",
        }
    }

    /// `embedded` is the text, unless that is just as it stands at `span`.
    pub(in crate::load) fn module(self, span: Span, embedded: Option<String>) -> Module {
        let text = embedded.as_deref().unwrap_or(span.text());
        let body = match self {
            Self::Program(language) => return Module::new(language, span, embedded),
            Self::Velocity => velocity::lower(text),
            Self::States => states::lower(text),
            Self::Other => Default::default(),
        };
        Module::lowered(span, embedded, body)
    }

    /// A state machine that is part of a template's own tree.
    pub(in crate::load) fn states_module(definition: &Node) -> Module {
        let body = states::from_tree(std::slice::from_ref(definition), definition.span.text());
        Module::lowered(definition.span.clone(), None, (body, None))
    }
}

fn is_minified(text: &str) -> bool {
    let is_code = |line: &str| {
        line.matches([';', '{']).nth(MINIFIED_MARKS).is_some()
            && line.matches('(').nth(MINIFIED_MARKS).is_some()
    };
    let mut start = 0;
    memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]).any(|end| {
        let line = &text[std::mem::replace(&mut start, end)..end];
        line.len() > MINIFIED_LINE_BYTES && is_code(line)
    })
}

impl Script {
    /// `None` for a bundle, and for a file in a language that is not read which is no concern.
    pub fn of_file(file: &Arc<SourceFile>, format: Format) -> Option<Self> {
        let is_wanted = match format {
            Format::Other => mentions(file.text(), "ynamo"),
            Format::Program(Language::JavaScript) => !is_minified(file.text()),
            _ => true,
        };
        let module = || Arc::new(format.module(Span::new(file, 0..file.text().len()), None));
        is_wanted.then(|| Self::new(module(), format != Format::Other))
    }

    pub(super) fn new(module: Arc<Module>, is_read: bool) -> Self {
        let imports_any = |names: &[&str]| {
            module.imports.iter().any(|it| names.iter().any(|name| it.starts_with(name)))
        };
        // A CDK stack speaks of tables all the time, and sends them nothing.
        let is_stack = imports_any(&[
            "aws-cdk-lib",
            "@aws-cdk/",
            "aws_cdk",
            "software.amazon.awscdk",
            "github.com/aws/aws-cdk-go",
        ]) && !imports_any(&[
            "aws-sdk",
            "@aws-sdk/",
            "boto3",
            "software.amazon.awssdk",
            "github.com/aws/aws-sdk-go",
        ]);
        let may_make_requests = is_read && !is_stack && clients::may_make_requests(&module);
        Self { module, is_read, may_make_requests, is_stack, outline: OnceLock::new() }
    }

    pub(super) fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let mut outline = Outline::default();
            for_each_call(self.module.body(), &mut |call| {
                outline.functions.extend(call.functions.last());
                if self.module.language.is_typed()
                    && let Some((callee, function)) =
                        call.callee.last_name().zip(call.functions.first())
                {
                    outline
                        .callers
                        .entry(callee.clone())
                        .or_default()
                        .push((*function, call.function_name.into()));
                }
                let api = suspects::written_call(&call, self.module.language)
                    .filter(|_| self.may_make_requests);
                outline.suspects.extend(api.map(|api| (call.at, api, call.functions.to_vec())));
            });
            outline.functions.sort_unstable();
            outline.functions.dedup();
            outline
        })
    }

    /// Why some of the script's requests may not be found, if they may not.
    pub(super) fn obstacle(&self) -> Option<String> {
        let mapper = UNREAD_MAPPERS
            .iter()
            .find(|name| self.module.imports.iter().any(|it| it.contains(**name)));
        match mapper {
            _ if !self.is_read => Some("its language is not read".to_owned()),
            Some(library) => Some(format!("calls through {library} are not followed")),
            None => Some(self.may_make_requests.then(|| self.module.flaw())??.to_string()),
        }
    }
}
