//! A call to DynamoDB as one run of the code made it, before its table is known.

use std::ops::Range;

use crate::model::{Api, Attribute, Operation, Part, Step, Template, Written};
use crate::source::{Located, Span, Text, directory_of};

/// A request is read in at most this many forms.
pub(super) const MAX_FORMS: usize = 16;

#[derive(Debug)]
pub(super) struct Found {
    pub api: Api,
    pub span: Span,
    /// The functions that it is in, innermost first, each with the place that called it.
    pub stack: Vec<(Text, Option<Span>)>,
    /// One for each member of a batch or a transaction, and for each form that the request may take.
    pub requests: Vec<Request>,
    /// The choice of whether there is another page, if the code looks at that.
    pub marker: Option<u64>,
    pub follows_pages: bool,
    pub is_stuck: bool,
    /// Whether anything looks at what a batch left undone.
    pub retries: bool,
    pub uses: Vec<Use>,
    /// Attributes that the code puts into the items, or asks whether they have.
    pub supplied: Vec<Text>,
    /// Whether the items go where any of their attributes may be used.
    pub items_escape: bool,
    /// Whether they have been where they may have been given more.
    pub items_may_grow: bool,
    /// Whether a library renames the attributes, so that `uses` says nothing of what is stored.
    pub has_own_names: bool,
    /// Whether more than the first item is used.
    pub uses_many: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Use {
    pub attribute: Text,
    pub span: Span,
    pub must_exist: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Request {
    /// With no entity and no index yet. `None` for a statement, or where the request is unknown.
    pub step: Option<Step>,
    pub table: Name,
    pub index: Option<Located<Name>>,
    /// The item of a put, the key of another single request, or what a Query asks to be equal.
    pub key: Vec<(Text, Shape)>,
    /// Whether `key` has every attribute.
    pub is_key_whole: bool,
    /// The attributes that a Query asks for a range of.
    pub ranged: Vec<Text>,
    /// What an update sets.
    pub assigned: Vec<(Text, Shape)>,
    pub has_filter: bool,
    pub has_limit: bool,
    /// Whether it may start after the first page.
    pub may_resume: bool,
    pub is_exact: bool,
    pub written: Option<Written>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Name {
    Known(Text),
    /// With what the code calls it, and what it is if no setting says otherwise.
    Unknown {
        hint: Text,
        fallback: Option<Text>,
    },
}

/// A value, as constant parts and unknown ones.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub template: Template,
    pub fields: Vec<Attribute>,
    pub span: Span,
    /// The calls, of the same run, whose items it was worked out from.
    pub sources: Vec<usize>,
}

impl Found {
    pub fn new(
        api: Api,
        span: Span,
        stack: Vec<(Text, Option<Span>)>,
        requests: Vec<Request>,
    ) -> Self {
        Self {
            api,
            span,
            stack,
            requests,
            marker: None,
            follows_pages: false,
            is_stuck: false,
            retries: false,
            uses: Vec::new(),
            supplied: Vec::new(),
            items_escape: false,
            items_may_grow: false,
            has_own_names: false,
            uses_many: false,
        }
    }

    /// Its file and its function. A file with a name that any may have goes by its directory.
    pub fn name(&self) -> Text {
        let path = self.span.path();
        let stem = path.file_stem().filter(|it| {
            ["index", "main", "app", "__init__", "lambda_function"]
                .iter()
                .all(|common| it != common)
        });
        let directory = directory_of(path).file_name().filter(|it| *it != "src");
        let file = stem.or(directory).or(path.file_stem()).unwrap_or_default().to_string_lossy();
        let function = self.stack.iter().map(|(name, _)| name.as_str()).find(|it| !it.is_empty());
        format!("{file}.{}", function.unwrap_or(self.api.name())).into()
    }

    pub fn callers(&self) -> impl Iterator<Item = &Span> {
        self.stack.iter().filter_map(|(_, caller)| caller.as_ref())
    }
}

impl Request {
    pub fn unknown(table: Name) -> Self {
        Self {
            step: None,
            table,
            index: None,
            key: Vec::new(),
            is_key_whole: false,
            ranged: Vec::new(),
            assigned: Vec::new(),
            has_filter: false,
            has_limit: false,
            may_resume: true,
            is_exact: false,
            written: None,
        }
    }

    /// What tells it from other requests that are made at the same place.
    pub fn identity(&self) -> impl std::hash::Hash + Eq + use<'_> {
        let shapes: Vec<_> = self
            .key
            .iter()
            .chain(&self.assigned)
            .map(|(name, it)| (name, skeleton(Some(&it.template))))
            .collect();
        let texts: Vec<_> =
            self.written.iter().flat_map(|it| &it.expressions).map(|(_, it)| &it.value).collect();
        let step = self.step.as_ref().map(|it| (it.operation.word(), it.consistent, it.condition));
        (step, self.index_name(), shapes, texts, &self.ranged, self.is_exact)
    }

    pub fn operation(&self) -> Option<Operation> {
        self.step.as_ref().map(|step| step.operation)
    }

    pub fn index_name(&self) -> Option<&Text> {
        self.index.as_ref()?.value.known()
    }

    pub fn shape_of(&self, attribute: &str) -> Option<&Shape> {
        self.key.iter().find(|(name, _)| name == attribute).map(|(_, shape)| shape)
    }

    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.key.iter().chain(&self.assigned).map(|(_, shape)| shape)
    }
}

impl Name {
    pub const UNKNOWN: Self = Self::Unknown { hint: Text::new_static(""), fallback: None };

    pub fn known(&self) -> Option<&Text> {
        if let Self::Known(name) = self { Some(name) } else { None }
    }
}

impl Shape {
    pub fn constant(&self) -> Option<&Text> {
        if let [Part::Literal(text)] = self.template.parts.as_slice() { Some(text) } else { None }
    }
}

/// Marks each read in a loop's first pass on whose next page the loop waits, but which is the same
/// in the second. A loop that writes may be emptying what it reads, and then that is right.
pub(super) fn mark_stuck(calls: &mut [Found], first_pass: Range<usize>, ends_on: &[u64]) {
    let in_loop = first_pass.start..calls.len();
    let writes = calls[in_loop.clone()]
        .iter()
        .flat_map(|it| &it.requests)
        .any(|it| it.operation().is_none_or(Operation::is_write));
    let moves_on = |request: &Request| {
        request.may_resume
            || request.written.is_none()
            || !request.ranged.is_empty()
            || request.shapes().flat_map(|it| &it.sources).any(|it| in_loop.contains(it))
    };
    for at in first_pass.filter(|_| !writes) {
        let mut repeats = calls[at..].iter().filter(|it| it.span == calls[at].span);
        let is_awaited =
            repeats.clone().any(|it| it.marker.is_some_and(|marker| ends_on.contains(&marker)));
        calls[at].is_stuck = is_awaited
            && repeats.clone().count() > 1
            && !repeats.any(|it| it.requests.iter().any(moves_on));
    }
}

/// A template's constant parts, with `None` for each run of fields.
pub(super) type Skeleton = Vec<Option<Text>>;

pub(super) fn skeleton(template: Option<&Template>) -> Skeleton {
    let parts = template
        .iter()
        .flat_map(|it| &it.parts)
        .map(|part| if let Part::Literal(text) = part { Some(text.clone()) } else { None });
    let mut skeleton: Vec<_> = parts.collect();
    skeleton.dedup();
    if skeleton.is_empty() { vec![None] } else { skeleton }
}
