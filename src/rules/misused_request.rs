//! The part of `invalid-request` that looks at a call's values, size and parameters.

use rustc_hash::FxHashSet;

use super::growth::{self, Extent};
use super::{Basis, Context, Finding, Label};
use crate::config::Severity;
use crate::engine::{Condition, Operand, Scalar, SetValue, UpdateAction, UpdateOperand, Value};
use crate::interpret::{Count, Data, DataElement, DataKind, Guard, Kind, Selector};
use crate::model::{
    Api, Design, Found, Occurrence, Operation, Reach, Remedy, Request, Sent, Table, is_same_value,
    member_lists, plain, tag,
};
use crate::proof::witness::{Misuse, Misused};
use crate::proof::{Candidate, Fix};
use crate::source::Text;

const EXPRESSIONS: [&str; 5] = [
    "KeyConditionExpression",
    "FilterExpression",
    "ConditionExpression",
    "UpdateExpression",
    "ProjectionExpression",
];
const LEGACY_PARAMETERS: [&str; 6] = [
    "KeyConditions",
    "QueryFilter",
    "ScanFilter",
    "Expected",
    "AttributeUpdates",
    "AttributesToGet",
];

/// A misuse, and whether the request has it whatever its inputs are.
type Suspicion = (Misuse, bool);

pub(super) fn check(context: &mut Context<'_>) {
    let (design, mut tried) = (context.design, FxHashSet::default());
    for sent in design.sent().filter(|it| !it.occurrence.has_tag(tag::MAPPED)) {
        let it = sent.occurrence;
        let Some((misuse, is_sure)) = suspect(sent.call.api, it, &it.request, design) else {
            continue;
        };
        let has_fault = |variant| {
            let mut own = it.requests[it.at].iter().filter(|it| it.variant == variant);
            own.any(|request| suspect(sent.call.api, it, request, design).is_some())
        };
        let severity = match it.reach(has_fault) {
            Reach::Unknown => continue,
            Reach::Always | Reach::OnOneTest if is_sure => Severity::Error,
            _ => Severity::Warning,
        };
        if tried.insert((sent.step.span.order(), severity)) {
            report(context, sent, &misuse, severity);
        }
    }
}

fn suspect(api: Api, it: &Occurrence, request: &Request, design: &Design) -> Option<Suspicion> {
    let table = &design.table;
    let argument = &it.event().variants.get(request.variant)?.argument;
    let sure = |misuse| (misuse, true);
    parameters(request)
        .or_else(|| same_item_twice(api, it, request, argument, table))
        .or_else(|| float(it, request))
        .map(sure)
        .or_else(|| too_many(api, it, argument, design))
        .or_else(|| key_value(it, request, table))
}

/// The entries that a map surely has, unless something that is not known may replace them.
fn sure_entries(map: Option<&Data>) -> impl Iterator<Item = &(Text, Data)> {
    let closed = map.and_then(Data::as_map).filter(|it| !it.is_open());
    closed.into_iter().flat_map(|it| &it.entries).filter(|(_, it)| !it.is_optional)
}

fn parameters(request: &Request) -> Option<Misuse> {
    if request.operation() == Some(Operation::Query)
        && !request.may_have(&["KeyConditionExpression", "KeyConditions"])
    {
        return Some(Misuse::NoKeyCondition);
    }
    let is_given = |name: &&str| {
        sure_entries(Some(&request.fields)).any(|(given, value)| {
            given == name
                && matches!(value.kind, DataKind::Text(_) | DataKind::Map(_) | DataKind::List(_))
        })
    };
    let parameter = LEGACY_PARAMETERS.into_iter().find(is_given)?;
    Some(Misuse::Legacy { parameter, expression: EXPRESSIONS.into_iter().find(is_given)? })
}

fn is_sure(element: &DataElement) -> bool {
    element.count == Count::One && !element.data.is_optional && element.data.as_map().is_some()
}

fn same_item_twice(
    api: Api,
    it: &Occurrence,
    request: &Request,
    argument: &Data,
    table: &Table,
) -> Option<Misuse> {
    let members =
        argument.get("TransactItems").filter(|_| api == Api::TransactWriteItems)?.elements()?;
    let is_twin = |other: &Request| {
        let is_same = |name: &Text| {
            let values = request.value_of(name).zip(other.value_of(name));
            values.is_some_and(|(a, b)| is_same_value(a, b))
        };
        other.variant == request.variant
            && other.table == request.table
            && table.key.names().all(is_same)
    };
    let twins = it.requests[it.at].iter().filter(|it| is_twin(it)).count();
    (twins > 1 && table.key.is_known() && members.iter().all(is_sure))
        .then_some(Misuse::SameItemTwice)
}

/// Whether a member is one of those made for each item of a page that may be long, and that nothing
/// limits or measures.
fn is_for_whole_page(it: &Occurrence, member: &DataElement, design: &Design) -> bool {
    let is_unlimited = |at: usize| {
        let is_page = |read: &Request| {
            matches!(read.operation(), Some(Operation::Query | Operation::Scan))
                && !read.may_have(&["Limit", "FilterExpression"])
                && growth::of_query(design, read, &[]) > Extent::Parts
        };
        let is_length = |it: &Guard| {
            it.source.event == at && it.is_present.is_none() && Found::at(&it.source.path).is_none()
        };
        it.requests.get(at).is_some_and(|all| all.iter().all(|it| is_page(it)))
            && !it.event().guards.iter().any(is_length)
    };
    let copies = member.data.unknowns().into_iter().filter(|it| it.is_source);
    member.count == Count::Each
        && copies.flat_map(|it| &it.sources).any(|it| {
            it.top() == Some("Items")
                && it.path.get(1) == Some(&Selector::Any)
                && is_unlimited(it.event)
        })
}

fn too_many(api: Api, it: &Occurrence, argument: &Data, design: &Design) -> Option<Suspicion> {
    let lists = member_lists(argument);
    let elements = || lists.iter().copied().flatten();
    let listed = elements().filter(|it| is_sure(it)).count();
    // Several elements may stand for the members of one slice, so their bounds are not added.
    let bounds = elements().filter_map(|it| match it.count {
        Count::Many { at_most } => at_most,
        Count::One | Count::Each => None,
    });
    let members = listed.saturating_add(bounds.max().unwrap_or(0));
    let limit = if api == Api::BatchWriteItem { 25 } else { 100 };
    if members > limit {
        return Some((Misuse::TooMany { members: Some(members), limit }, listed > limit));
    }
    elements()
        .any(|member| is_for_whole_page(it, member, design))
        .then_some((Misuse::TooMany { members: None, limit }, false))
}

fn float(it: &Occurrence, request: &Request) -> Option<Misuse> {
    fn holds_float(value: &Data) -> bool {
        match &value.kind {
            DataKind::Number(number) => number.is_float,
            DataKind::Unknown(it) => it.facts.sure_kind() == Kind::Float,
            DataKind::OneOf(all) => all.iter().all(holds_float),
            DataKind::List(all) => {
                all.iter().any(|it| !it.data.is_optional && holds_float(&it.data))
            }
            _ => sure_entries(Some(value)).any(|(_, it)| holds_float(it)),
        }
    }
    let holders = ["Item", "Key", "ExpressionAttributeValues"].into_iter();
    let mut values = holders.flat_map(|name| sure_entries(request.fields.get(name)));
    let (name, _) =
        values.find(|(_, value)| it.has_tag(tag::PLAIN_VALUES) && holds_float(value))?;
    Some(Misuse::Float { attribute: name.clone() })
}

/// The values that a request gives to attributes or compares keys with, as the client gets them.
fn given_values(request: &Request) -> Vec<(&Text, &Data)> {
    let given = |marker: &Value| match marker.as_scalar()? {
        Scalar::String(name) => request.placeholder(name).filter(|it| !it.is_optional),
        _ => None,
    };
    let named = ["Item", "Key"].into_iter().flat_map(|name| sure_entries(request.fields.get(name)));
    let mut values: Vec<_> = named.map(|(name, value)| (name, value)).collect();
    for action in request.expressions.update.iter().flat_map(|it| &it.value) {
        if let UpdateAction::Set(path, SetValue::Operand(UpdateOperand::Value(marker))) = action {
            values.extend(
                given(marker).filter(|_| path.nested.is_empty()).map(|it| (&path.attribute, it)),
            );
        }
    }
    for test in request.expressions.key_condition.iter().flat_map(|it| Condition::tests(&it.value))
    {
        for operand in test.operands() {
            if let (Operand::Value(marker), Some(&path)) = (operand, test.paths().first()) {
                values.extend(given(marker).map(|it| (&path.attribute, it)));
            }
        }
    }
    values
}

/// A value of the type that one is sure to be sent as, and empty if that one is.
fn example(value: &Data, takes_plain_values: bool) -> Option<Value> {
    let (text, number) = (Value::string("text"), Value::number(1_u64));
    if !std::ptr::eq(plain(value), value) {
        return match value.as_map()?.entries.first().filter(|_| !takes_plain_values)? {
            (code, inner) if code == "S" && inner.as_str() == Some("") => Some(Value::string("")),
            (code, _) if code == "S" => Some(text),
            (code, _) if code == "N" => Some(number),
            (code, _) if code == "BOOL" => Some(Value::Bool(true)),
            (code, _) => (code == "NULL").then_some(Value::Null),
        };
    }
    let kind = match &value.kind {
        DataKind::Null => return Some(Value::Null),
        DataKind::Text(_) => return Some(value.as_str().map_or(text, Value::string)),
        DataKind::Bool(_) => Kind::Bool,
        DataKind::Number(_) => Kind::Number,
        DataKind::Unknown(it) => it.facts.sure_kind(),
        _ => Kind::Any,
    };
    match kind {
        Kind::Text => Some(text),
        Kind::Number | Kind::Float => Some(number),
        Kind::Bool => Some(Value::Bool(true)),
        Kind::Any => None,
    }
}

fn key_value(it: &Occurrence, request: &Request, table: &Table) -> Option<Suspicion> {
    let is_write = request.operation().is_some_and(Operation::is_write);
    given_values(request).into_iter().filter(|_| !table.is_stand_in).find_map(|(name, value)| {
        let is_key = table.keys().any(|key| key.names().any(|it| it == name));
        let wanted = table.definition_of(name).filter(|_| is_key)?.attribute_type.as_str();
        let wanted = wanted.filter(|it| *it != "B")?;
        let wrong = |value: &Data| {
            example(value, it.has_tag(tag::PLAIN_VALUES))
                .filter(|it| it.type_code() != wanted || it.size() == 0)
        };
        let options = value.alternatives();
        let is_sure = options.iter().all(|it| wrong(it).is_some());
        // An index key that falls back on an empty value was meant to be left out. Python's `get`
        // gives None unasked, for inputs that may never be missing.
        let is_python = it.event().span.path().extension().is_some_and(|it| it == "py");
        let is_fallback = |value: &Value| {
            is_write
                && it.is_from_handler
                && table.key.names().all(|it| it != name)
                && if *value == Value::Null { !is_python } else { value.size() == 0 }
        };
        let value = options.iter().filter_map(wrong).find(|it| is_sure || is_fallback(it))?;
        Some((Misuse::KeyValue { attribute: name.clone(), value }, is_sure))
    })
}

fn report(context: &mut Context<'_>, sent: Sent<'_>, misuse: &Misuse, severity: Severity) {
    let Sent { pattern, step, call, occurrence } = sent;
    let (design, witness) = (context.design, Misused { step: step.id(), occurrence, misuse });
    let fixes = vec![Fix::remedy(step, Remedy::Conform)];
    let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else { return };
    let (fault, help) = match misuse {
        Misuse::KeyValue { attribute, value } => (
            proved.before.unwrap_or_default(),
            if *value == Value::Null || value.size() == 0 {
                format!(
                    "give `{attribute}` a value; to keep an item out of an index, leave the attribute out or REMOVE it"
                )
            } else {
                format!("convert `{attribute}` to the type that the table defines for it")
            },
        ),
        Misuse::Float { attribute } => (
            format!("`{attribute}` holds a float"),
            "pass `Decimal(str(value))`, or `int(value)` for a whole number".to_owned(),
        ),
        Misuse::TooMany { members, limit } => (
            match members {
                Some(members) => {
                    format!("it holds up to {members} items, and the limit is {limit}")
                }
                None => format!("it holds every item of a page, and the limit is {limit}"),
            },
            format!("send at most {limit} at a time"),
        ),
        Misuse::SameItemTwice => (
            "two of its actions are on one item".to_owned(),
            "make them one action; a ConditionCheck becomes the ConditionExpression of the write"
                .to_owned(),
        ),
        Misuse::NoKeyCondition => (
            "it has no KeyConditionExpression".to_owned(),
            "name a partition in a KeyConditionExpression, or use a Scan".to_owned(),
        ),
        Misuse::Legacy { parameter, expression } => (
            format!("it has both {parameter}, a legacy parameter, and {expression}"),
            format!("write {parameter} as an expression too"),
        ),
    };
    let (refuser, story) = match misuse {
        Misuse::Float { .. } => (
            "boto3",
            "boto3 raises a TypeError and sends nothing; with a Decimal the request is sent",
        ),
        _ => (
            "DynamoDB",
            "the request was refused with a ValidationException; mended, it was no longer refused for this",
        ),
    };
    let when = if severity == Severity::Error { "" } else { ", for some of its inputs" };
    let message =
        format!("{refuser} refuses the {} in {}: {fault}{when}", call.api.name(), pattern.name);
    let finding = Finding::new(
        proved.proof,
        severity,
        Basis::Code,
        message,
        Label::new(&step.span, "refused"),
    )
    .at_step(pattern, step)
    .on_any_table(!matches!(misuse, Misuse::KeyValue { .. } | Misuse::SameItemTwice))
    .about(format!("{fault} in {}", pattern.name))
    .story(story)
    .help(help);
    context.findings.push(finding);
}
