//! A definition that CreateTable refuses.

use super::{Basis, Context, Edit, Finding, Label};
use crate::config::Severity;
use crate::engine::{Flaw, KeyFlaw, Limits, Violation};
use crate::model::{Deployer, Fact, Index, KeyElement, Listing, Table, Units};
use crate::proof::witness::Creation;
use crate::proof::{Candidate, Fix, defects, is_certain};
use crate::source::{Span, Text, nearest};

/// Each proof goes over the whole table, and nobody mends more than this at one sitting.
const MAX_FINDINGS: usize = 100;

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let table = &design.table;
    let mut found = defects(table, context.config);
    found.retain(|violation| {
        !matches!(violation.flaw, Flaw::TooManyIndexes(_)) && is_certain(violation, table)
    });
    found.truncate(MAX_FINDINGS);
    let unused = found.iter().filter_map(|it| {
        if let Flaw::UnusedDefinition(name) = &it.flaw { Some(name.as_str()) } else { None }
    });
    let meant = |violation: &Violation| match &violation.flaw {
        Flaw::UndefinedKey(name) => nearest(name, unused.clone()),
        _ => None,
    };
    // A misspelt key leaves its definition unused too, but it is one mistake.
    let misspelt: Vec<_> = found.iter().filter_map(meant).collect();
    for violation in &found {
        if matches!(&violation.flaw, Flaw::UnusedDefinition(name) if misspelt.contains(&name.as_str()))
        {
            continue;
        }
        let candidate = Candidate {
            design,
            witness: Creation(violation.clone()),
            fixes: vec![Fix::Repair(violation.clone())],
        };
        let Some(proved) = context.prover.prove(candidate) else { continue };
        let index = violation.index.and_then(|at| table.indexes.items.get(at));
        let Wording { fault, span, label, help } =
            Subject { table, index }.word(&violation.flaw, meant(violation));
        let message = format!("DynamoDB refuses table {}: {fault}", table.id);
        let finding = Finding::new(
            proved.proof,
            Severity::Error,
            Basis::Schema,
            message,
            Label::new(span, label),
        )
        .on_index(index.and_then(|index| index.name.value()))
        .story(
            "CreateTable was refused with a ValidationException, and accepted once this was mended",
        )
        .about(fault)
        .help(help);
        context.findings.push(finding.with_edit(safe_edit(table, &violation.flaw)));
    }
}

/// No key or index depends on an unused definition, so removing it changes nothing that is deployed.
fn safe_edit(table: &Table, flaw: &Flaw) -> Option<Edit> {
    let Flaw::UnusedDefinition(name) = flaw else { return None };
    Some(Edit::removal(
        format!("Remove the unused definition of `{name}`"),
        table.definition_of(name)?.span.with_separator(),
    ))
}

struct Wording<'a> {
    fault: String,
    span: &'a Span,
    label: &'static str,
    help: String,
}

/// The table, or the index, that a flaw is in.
#[derive(Clone, Copy)]
struct Subject<'a> {
    table: &'a Table,
    index: Option<&'a Index>,
}

fn wording<'a>(
    fault: impl Into<String>,
    span: &'a Span,
    label: &'static str,
    help: impl Into<String>,
) -> Wording<'a> {
    Wording { fault: fault.into(), span, label, help: help.into() }
}

fn shown(fact: &Fact<Text>) -> &str {
    fact.as_str().unwrap_or_default()
}

impl<'a> Subject<'a> {
    fn word(self, flaw: &Flaw, meant: Option<&str>) -> Wording<'a> {
        let (table, it) = (self.table, self.describe());
        let name = self.index.map_or(&table.name, |index| &index.name);
        let definitions = self.term("AttributeDefinitions", "the `attribute` blocks");
        let definition = |name: &str| table.attributes.iter().rfind(|it| it.name.is(name));
        let defined_at =
            |name: &str| definition(name).map_or(&table.attributes.span, |it| &it.name.span);
        let used_at = |name: &str| {
            self.key()
                .iter()
                .find(|it| shown(&it.name) == name)
                .map_or(&self.key().span, |it| &it.name.span)
        };
        match flaw {
            Flaw::Name if name.is_unset() => {
                wording("an index has no name", &name.span, "no name", "give the index a name")
            }
            Flaw::Name => wording(
                format!("\"{}\" is not a valid name", shown(name)),
                &name.span,
                "not a valid name",
                "use 3 to 255 letters, digits, `_`, `-` and `.`",
            ),
            Flaw::DuplicateIndexName => wording(
                format!("two indexes are named {}", shown(name)),
                &name.span,
                "the second one",
                "rename or remove one of them",
            ),
            Flaw::AttributeName(attribute) => wording(
                format!("a key attribute of {it} has no name, or one over 255 bytes"),
                used_at(attribute),
                "not a valid name",
                "give it a name of 1 to 255 bytes",
            ),
            Flaw::AttributeType(attribute) => {
                let kind = definition(attribute).map_or(&table.name, |it| &it.attribute_type);
                let fault = format!("key attribute `{attribute}` has type \"{}\"", shown(kind));
                wording(
                    fault,
                    &kind.span,
                    "not S, N or B",
                    "a key is a string (S), a number (N) or binary (B); store a flag as one of those",
                )
            }
            Flaw::DuplicateDefinition(attribute) => wording(
                format!("`{attribute}` is defined twice"),
                defined_at(attribute),
                "defined again",
                "keep one definition; any number of keys can share it",
            ),
            Flaw::UnusedDefinition(attribute) => {
                let help = format!(
                    "remove it from {definitions}, which list only key attributes; items can hold it all the same"
                );
                wording(
                    format!("`{attribute}` is defined, but no key uses it"),
                    defined_at(attribute),
                    "not part of any key",
                    help,
                )
            }
            Flaw::UndefinedKey(attribute) => {
                let help = meant.map_or_else(
                    || format!("add it to {definitions}, with its type"),
                    |it| format!("did you mean `{it}`, which is defined but not used?"),
                );
                wording(
                    format!("`{attribute}` is in the key of {it}, but is not defined"),
                    used_at(attribute),
                    "has no definition",
                    help,
                )
            }
            Flaw::Key(flaw) => self.word_key(flaw),
            Flaw::LocalWithoutTableSortKey => wording(
                format!("{it} is local, which needs a table with a sort key"),
                &name.span,
                "an LSI",
                "make it a GSI, or give the table a sort key",
            ),
            Flaw::LocalWithOtherPartitionKey => {
                let ([own, tables], help) = (
                    [self.key(), &table.key].map(|key| key.partition().next().unwrap_or(name)),
                    "use the table's, or make it a GSI",
                );
                let fault = format!(
                    "{it} is local, but its partition key is `{}` and the table's is `{}`",
                    shown(own),
                    shown(tables)
                );
                wording(fault, &own.span, "not the table's partition key", help)
            }
            Flaw::LocalWithoutSortKey => wording(
                format!("{it} is local, but has no sort key"),
                &name.span,
                "an LSI",
                "add the attribute to sort by as its sort key",
            ),
            Flaw::BillingMode => {
                let fault = format!("\"{}\" is not a billing mode", shown(&table.billing_mode));
                wording(
                    fault,
                    &table.billing_mode.span,
                    "not a billing mode",
                    "use PAY_PER_REQUEST or PROVISIONED",
                )
            }
            Flaw::MissingCapacity | Flaw::CapacityOnDemand | Flaw::MaximumWhenProvisioned => {
                self.word_capacity(flaw)
            }
            _ => self.word_projection(flaw),
        }
    }

    fn word_key(self, flaw: &KeyFlaw) -> Wording<'a> {
        let (key, it) = (self.key(), self.describe());
        let element =
            |at: usize| key.items.get(at).map_or(&key.span, |element| &element.key_type.span);
        match flaw {
            KeyFlaw::KeyType(at) => {
                let fault = format!(
                    "the key of {it} has the key type \"{}\"",
                    key.items.get(*at).map_or("", |it| shown(&it.key_type))
                );
                wording(
                    fault,
                    element(*at),
                    "not HASH or RANGE",
                    "use HASH for the partition key and RANGE for the sort key",
                )
            }
            KeyFlaw::NoPartitionKey => wording(
                format!("{it} has no partition key"),
                &key.span,
                "no partition key",
                self.term("add a HASH attribute to KeySchema", "set `hash_key`"),
            ),
            KeyFlaw::RangeBeforeHash => wording(
                format!("the key of {it} lists its sort key first"),
                element(0),
                "comes too early",
                "list HASH before RANGE",
            ),
            KeyFlaw::TooManyAttributes => {
                let help = if self.index.is_some_and(Index::is_global) {
                    "a GSI's key takes at most four HASH and four RANGE attributes"
                } else {
                    "use one HASH and at most one RANGE attribute; join several values into one, or put them in a GSI's key"
                };
                wording(
                    format!("the key of {it} has too many attributes"),
                    &key.span,
                    "too many attributes",
                    help,
                )
            }
            KeyFlaw::Repeated(name) => {
                let span =
                    key.iter().rfind(|it| it.name.is(name)).map_or(&key.span, |it| &it.name.span);
                wording(
                    format!("the key of {it} uses `{name}` twice"),
                    span,
                    "used again",
                    "use another attribute, or leave the sort key out",
                )
            }
        }
    }

    fn word_projection(self, flaw: &Flaw) -> Wording<'a> {
        let list = self.term("NonKeyAttributes", "`non_key_attributes`");
        let Some(index) = self.index else {
            let included = self.table.indexes.iter().filter(|it| it.projection_type.is("INCLUDE"));
            let total: usize = included.map(|it| it.non_key_attributes.items.len()).sum();
            let fault = format!(
                "its indexes list {total} attributes to project, and the limit is {}",
                Limits::PROJECTED_PER_TABLE
            );
            return wording(
                fault,
                &self.table.indexes.span,
                "too many in all",
                "list fewer, or project ALL in the widest index, which does not count",
            );
        };
        let (it, kind, listed) =
            (self.describe(), &index.projection_type, &index.non_key_attributes);
        match flaw {
            Flaw::IncludeWithoutAttributes => wording(
                format!("{it} projects INCLUDE, but lists no attributes"),
                &kind.span,
                "needs a list",
                format!("add {list}, or project KEYS_ONLY"),
            ),
            Flaw::AttributesWithoutInclude => {
                let fault = format!("{it} projects {}, but also lists attributes", shown(kind));
                wording(
                    fault,
                    &listed.span,
                    "allowed only with INCLUDE",
                    format!("remove {list}, or project INCLUDE"),
                )
            }
            Flaw::TooManyProjected => {
                let fault = format!(
                    "{it} lists {} attributes to project, and the limit is {}",
                    listed.items.len(),
                    Limits::PROJECTED_PER_INDEX
                );
                wording(fault, &listed.span, "too many", "list fewer, or project ALL")
            }
            _ => wording(
                format!("{it} has no valid projection type"),
                &kind.span,
                "needs a projection type",
                "project ALL, KEYS_ONLY or INCLUDE",
            ),
        }
    }

    fn word_capacity(self, flaw: &Flaw) -> Wording<'a> {
        let (it, table) = (self.describe(), self.table);
        let capacity = self.index.map_or(&table.capacity, |index| &index.capacity);
        let written = |units: &'a Units| {
            if units.read.value().is_some() { &units.read.span } else { &units.write.span }
        };
        let provisioned =
            self.term("ProvisionedThroughput", "`read_capacity` and `write_capacity`");
        let billing = self.term("BillingMode", "`billing_mode`");
        match flaw {
            Flaw::CapacityOnDemand => {
                let fault = format!("it is billed on demand, but {it} has provisioned capacity");
                wording(
                    fault,
                    written(&capacity.provisioned),
                    "not allowed on demand",
                    format!("remove {provisioned}, or set {billing} to PROVISIONED"),
                )
            }
            Flaw::MaximumWhenProvisioned => {
                let fault = format!("it is provisioned, but {it} has an on-demand maximum");
                wording(
                    fault,
                    written(&capacity.on_demand_maximum),
                    "allowed only on demand",
                    format!("remove the maximum, or set {billing} to PAY_PER_REQUEST"),
                )
            }
            _ => {
                let default = if table.billing_mode.is_unset() { " by default" } else { "" };
                let fault =
                    format!("it is provisioned{default}, but {it} has no read and write capacity");
                let help = format!(
                    "set {billing} to PAY_PER_REQUEST, or give {provisioned} of at least 1"
                );
                wording(
                    fault,
                    self.index.map_or(&table.span, |index| &index.name.span),
                    "needs capacity",
                    help,
                )
            }
        }
    }

    fn key(self) -> &'a Listing<KeyElement> {
        self.index.map_or(&self.table.key, |index| &index.key)
    }

    fn describe(self) -> String {
        match self.index.map(|index| index.name.as_str()) {
            None => "the table".to_owned(),
            Some(None) => "an index".to_owned(),
            Some(Some(name)) => format!("index {name}"),
        }
    }

    /// A property by the name that the user's tool gives it.
    fn term(self, in_the_api: &'static str, in_terraform: &'static str) -> &'static str {
        if self.table.deployer == Deployer::Terraform { in_terraform } else { in_the_api }
    }
}
