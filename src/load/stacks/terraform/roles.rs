//! What each IAM role of a configuration is granted, by its own policies and by those attached to it.

use rustc_hash::FxHashMap;

use super::deployment::{MODULE, Resources};
use super::shape::Resource;
use crate::load::stacks::cloudformation::{add_document, add_managed};
use crate::model::{Effect, Role, Statement};
use crate::source::{Entry, Kind, Node, Partial, Reference, SourceFile, Span, parse_json};

const ROLE: &str = "aws_iam_role";
const INLINE_POLICY: &str = "aws_iam_role_policy";
const POLICY: &str = "aws_iam_policy";
const DOCUMENT: &str = "aws_iam_policy_document";
/// Each with the arguments that hold its roles and its policies.
const ATTACHMENTS: [(&str, &[&str; 2]); 4] = [
    (INLINE_POLICY, &["role", "policy"]),
    ("aws_iam_role_policy_attachment", &["role", "policy_arn"]),
    ("aws_iam_policy_attachment", &["roles", "policy_arn"]),
    ("aws_iam_role_policy_attachments_exclusive", &["role_name", "policy_arns"]),
];

pub(super) fn arguments_of(block: &str, kind: &str) -> Option<&'static [&'static str]> {
    match (block, kind) {
        ("resource", ROLE) => Some(&["inline_policy", "managed_policy_arns", "name"]),
        (_, POLICY) => Some(&["arn", "policy"]),
        ("data", DOCUMENT) => Some(&[
            "override_json",
            "override_policy_documents",
            "source_json",
            "source_policy_documents",
            "statement",
        ]),
        _ => ATTACHMENTS.iter().find(|it| it.0 == kind).map(|it| it.1.as_slice()),
    }
}

pub(super) struct Roles<'a> {
    resources: &'a Resources<'a>,
    by_address: FxHashMap<&'a str, Role>,
}

impl<'a> Roles<'a> {
    pub fn new(resources: &'a Resources<'a>, mut is_whole: bool) -> Self {
        let mut by_address = FxHashMap::default();
        for Resource { address, arguments, .. } in resources.of_kind(ROLE) {
            let mut role = Role { statements: Vec::new(), is_complete: true };
            for inline in each(arguments.get("inline_policy")) {
                add_json(&mut role, inline.get("policy").unwrap_or(inline), resources);
            }
            each(arguments.get("managed_policy_arns"))
                .for_each(|it| add_attached(&mut role, it, resources));
            by_address.insert(address.as_str(), role);
        }
        for (kind, [roles, policies]) in ATTACHMENTS {
            let add = if kind == INLINE_POLICY { add_json } else { add_attached };
            for Resource { arguments, .. } in resources.of_kind(kind) {
                for name in each(arguments.get(roles)) {
                    let owner = resources.named(name, ROLE);
                    match owner.and_then(|it| by_address.get_mut(it.address.as_str())) {
                        Some(role) => {
                            each(arguments.get(policies)).for_each(|it| add(role, it, resources))
                        }
                        // It may be any of them.
                        None => is_whole &= !name.is_unknown(),
                    }
                }
            }
        }
        let inputs = resources.of_kind(MODULE).flat_map(|it| it.arguments.entries());
        for input in inputs.flat_map(|it| each(Some(&it.value))) {
            let owner = resources.named(input, ROLE);
            if let Some(role) = owner.and_then(|it| by_address.get_mut(it.address.as_str())) {
                role.is_complete = false;
            }
        }
        for role in by_address.values_mut() {
            role.is_complete &= is_whole;
            let named = role.statements.iter_mut().flat_map(|it| &mut it.resources);
            named.for_each(|it| *it = resources.filled(it));
        }
        Self { resources, by_address }
    }

    /// The role that an ARN refers to. Nothing is known of one that is made elsewhere.
    pub fn of(&self, arn: Option<&Node>) -> Role {
        let role = arn.and_then(|it| self.resources.referred(it));
        role.and_then(|it| self.by_address.get(it.address.as_str())).cloned().unwrap_or_default()
    }
}

/// The members of a list, or the one value, which may be an unknown list.
fn each(value: Option<&Node>) -> impl Iterator<Item = &Node> {
    value
        .into_iter()
        .flat_map(|it| if it.is_list() { it.items() } else { std::slice::from_ref(it) })
}

/// Takes a managed policy's ARN.
fn add_attached(role: &mut Role, arn: &Node, resources: &Resources<'_>) {
    let own = resources.referred(arn).filter(|it| it.kind == POLICY).map(|it| &it.arguments);
    match own.and_then(|it| it.get("policy")) {
        Some(policy) => add_json(role, policy, resources),
        None => add_managed(role, own.and_then(|it| it.get("arn")).unwrap_or(arn)),
    }
}

/// Takes a policy's JSON, or a reference to the `aws_iam_policy_document` that gives it.
fn add_json(role: &mut Role, policy: &Node, resources: &Resources<'_>) {
    let Some(document) = resources.referred(policy).filter(|it| it.kind == DOCUMENT) else {
        return add_document(role, decoded(policy).as_ref());
    };
    // Any other argument brings in another document's statements.
    role.is_complete &= document.arguments.entries().iter().all(|it| it.key.value == "statement");
    for block in each(document.arguments.get("statement")) {
        match statement(block) {
            Some(statement) => role.statements.push(statement),
            None => role.is_complete = false,
        }
    }
}

fn statement(block: &Node) -> Option<Statement> {
    let effect = match block.get("effect").map_or(Some("Allow"), Node::as_str)? {
        "Allow" => Effect::Allow,
        "Deny" => Effect::Deny,
        _ => return None,
    };
    let actions = each(Some(block.get("actions")?)).map(|it| it.as_str().map(Into::into));
    Some(Statement {
        span: block.span.clone(),
        effect,
        actions: actions.collect::<Option<_>>()?,
        resources: each(Some(block.get("resources")?))
            .map(Node::as_partial)
            .collect::<Option<_>>()?,
        resources_span: None,
        has_condition: each(block.get("condition")).next().is_some(),
    })
}

/// JSON whose unknown parts are all inside its strings. Each is numbered while the text is parsed.
fn decoded(json: &Node) -> Option<Node> {
    let mut holes = Vec::new();
    let numbered = json.as_partial()?.fill(|hole| {
        holes.push(hole.clone());
        Partial::hole(holes.len() - 1)
    });
    let tree = parse_json(&SourceFile::new("", numbered.to_string())).ok()?;
    Some(with_holes(&tree, &holes, &json.span))
}

fn with_holes(node: &Node, holes: &[Reference], span: &Span) -> Node {
    match &node.kind {
        Kind::Text(text) => {
            let text = Partial::scan(text).fill(|it| {
                let numbered = it.parse().ok().and_then(|at: usize| holes.get(at));
                Partial::hole(numbered.cloned().unwrap_or_else(|| Reference::Opaque((*it).into())))
            });
            Node::partial(text, "it is known only after apply", span)
        }
        Kind::List(items) => Node::list(items.iter().map(|it| with_holes(it, holes, span)), span),
        Kind::Map(_) => {
            let entry = |it: &Entry| {
                Entry::new(it.key.value.clone(), span, with_holes(&it.value, holes, span))
            };
            Node::map(node.entries().iter().map(entry), span)
        }
        other => Node::new(other.clone(), span),
    }
}
