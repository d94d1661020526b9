//! The libraries and services through which code reaches DynamoDB. Each records a request in the
//! shape of DynamoDB's own API, which `request` then reads in one way.

mod encoding;
mod expressions;
pub(super) mod mapping;
mod request;

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

pub use self::request::requests_of;
use crate::interpret::{Detail, Interpreter, Library, Place, Recording, Site, Value};
use crate::model::Api;
use crate::syntax::{Language, Module};

/// Each module has a `Client`, which is its library, and `SIGNS`: code that uses it directly has one
/// of those words.
macro_rules! clients {
    ($($module:ident,)*) => {
        $(pub(super) mod $module;)*
        pub const LIBRARIES: &[&dyn Library] = &[$(&$module::Client),*];
        const SIGNS: &[&[&str]] = &[$($module::SIGNS),*];
    };
}

// The last two take what no other has claimed.
clients! {
    javascript_sdk,
    boto3,
    go_sdk,
    guregu,
    java_sdk,
    electrodb,
    toolbox,
    dynamoose,
    pynamodb,
    architect,
    appsync,
    sst_table,
    sst_resource,
    step_functions,
    streams,
    suspects,
    unknown_models,
}

/// The clients whose schemas describe tables.
pub(super) const MAPPERS: [mapping::Mapper; 4] =
    [electrodb::MAPPER, toolbox::MAPPER, dynamoose::MAPPER, pynamodb::MAPPER];

/// False only if the text can make no request by itself.
pub fn may_make_requests(module: &Module) -> bool {
    // In Go and Java, code cannot name a library's types without an import.
    if module.language.is_typed() {
        let signs = || go_sdk::IMPORTS.iter().chain(&java_sdk::IMPORTS).chain(&[guregu::IMPORT]);
        let has_images = || streams::SIGNS.iter().any(|it| module.mentions(it));
        return module.imports.iter().any(|it| {
            signs().any(|sign| it.contains(sign)) || (it.contains("events") && has_images())
        });
    }
    has_signs(module.text())
}

/// In Go or Java, whether a method of that name may make a request.
pub fn may_send(method: &str, module: &Module) -> bool {
    match module.language {
        Language::Go => {
            go_sdk::operation(method.trim_end_matches("Request")).is_some()
                || ["Paginator", "QueryInput"].iter().any(|it| method.ends_with(it))
                || (guregu::VERBS.contains(&method)
                    && module.imports.iter().any(|it| it.starts_with(guregu::IMPORT)))
        }
        _ => {
            java_sdk::operation(method.trim_end_matches("WithResponse")).is_some()
                || (java_sdk::VERBS.contains(&method) && module.mentions("apper"))
        }
    }
}

fn has_signs(text: &str) -> bool {
    static FINDER: LazyLock<Option<AhoCorasick>> =
        LazyLock::new(|| AhoCorasick::new(SIGNS.concat()).ok());
    let is_in_comment = |at: usize| {
        let near = &text[text.floor_char_boundary(at.saturating_sub(400))..at];
        let line = near.rsplit(['\n', '\r']).next().unwrap_or_default().trim_start();
        ["//", "* ", "# "].iter().any(|it| line.starts_with(it))
            || (line.starts_with("/*") && !line.contains("*/"))
    };
    FINDER.as_ref().is_none_or(|it| it.find_iter(text).any(|it| !is_in_comment(it.start())))
}

/// A request that is ready to go.
struct Outgoing<'v> {
    api: Api,
    request: &'v Value,
    tags: &'static [&'static str],
    site: Site,
}

impl Outgoing<'_> {
    /// Gives the response.
    fn send(self, run: &mut Interpreter<'_>) -> Value {
        let place = run.place_of(self.request, self.site);
        self.send_from(run, place)
    }

    fn send_from(self, run: &mut Interpreter<'_>, place: Place) -> Value {
        let Self { api, request, tags, site } = self;
        run.record(Recording {
            operation: api.name(),
            tags,
            argument: request,
            detail_of,
            place,
            made_at: site,
        })
    }
}

/// Requests that differ only in the values that they carry are one request.
fn detail_of(field: &str) -> Detail {
    match field {
        "Item" | "Keys" | "ExclusiveStartKey" | "Limit" | "ScanIndexForward" | "ReturnValues" => {
            Detail::None
        }
        "Key" | "ExpressionAttributeValues" => Detail::Keys,
        _ => Detail::Whole,
    }
}

/// A batch request on one table.
fn batch(run: &mut Interpreter<'_>, table: &Value, members: Value) -> Value {
    let tables = run.map([]);
    run.store(&tables, table, members, Site::default());
    run.map([("RequestItems", tables)])
}

/// A member of a batch of writes: a put of an item, or a delete by a key.
fn batch_write(run: &mut Interpreter<'_>, is_put: bool, subject: Value) -> Value {
    let (kind, field) = if is_put { ("PutRequest", "Item") } else { ("DeleteRequest", "Key") };
    let write = run.map([(field, subject)]);
    run.map([(kind, write)])
}

/// The list of pages that a paginator gives.
fn pages(run: &mut Interpreter<'_>, response: Value) -> Value {
    use crate::interpret::{Count, Element};
    run.list_of(vec![Element { count: Count::ANY, ..Element::one(response) }])
}
