//! Gathers the policies of a function's role from all the resources that add to it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::Functions;
use super::policies::{self, one_or_many};
use super::resource::TableType;
use super::template::Scoped;
use crate::model::Role;
use crate::source::{Node, Partial, Reference, Text};

/// What a template's resources say about roles that they do not define.
#[derive(Default)]
pub(super) struct Attachments {
    /// The policies that are attached to a role, by its id.
    policies: FxHashMap<Text, Vec<Option<Node>>>,
    /// The properties of the connectors from a function, by its id.
    connectors: FxHashMap<Text, Vec<Node>>,
    /// Roles that other stacks are told of, and so may add to.
    shared: FxHashSet<Text>,
    /// Whether a policy or a connector goes to a role that is not known.
    has_stray: bool,
}

impl Functions<'_> {
    pub(super) fn find_attachments(&mut self) -> Attachments {
        let mut found = Attachments::default();
        for resource in self.resources {
            self.enter(resource);
            match resource.resource_type() {
                "AWS::IAM::Policy" | "AWS::IAM::ManagedPolicy" | "AWS::IAM::RolePolicy" => {
                    let roles =
                        self.value(resource.property("Roles").or(resource.property("RoleName")));
                    let document = self.value(resource.property("PolicyDocument"));
                    for role in roles.iter().flat_map(one_or_many) {
                        match self.local_id(role) {
                            Some(id) => {
                                found.policies.entry(id).or_default().push(document.clone())
                            }
                            None => found.has_stray = true,
                        }
                    }
                }
                "AWS::Serverless::Connector" => {
                    let properties = self.value(resource.value.get("Properties"));
                    let source = properties.as_ref().and_then(|it| it.get("Source")?.get_str("Id"));
                    match source.map(Text::from) {
                        Some(id) => found.connectors.entry(id).or_default().extend(properties),
                        None => found.has_stray = true,
                    }
                }
                kind if super::stack::NESTED_TYPES.contains(&kind) => {
                    let passed = self.value(resource.property("Parameters"));
                    let passed = passed.iter().flat_map(Node::entries);
                    found.shared.extend(passed.filter_map(|it| self.local_id(&it.value)));
                }
                _ => {}
            }
        }
        for output in self.evaluator.template.root.entries_at("Outputs") {
            let exported = output.value.get("Value").filter(|_| {
                output.value.get("Export").is_some() || self.evaluator.template.parent.is_some()
            });
            found.shared.extend(self.value(exported).and_then(|it| self.local_id(&it)));
        }
        found
    }

    /// The role of a Lambda function or a state machine, which SAM makes if it names none.
    pub(super) fn role_of(&mut self, resource: &Scoped<'_>) -> Role {
        let id = &resource.key.value;
        let mut role = match self.value(resource.property("Role").or(resource.property("RoleArn")))
        {
            Some(named) => self.named_role(&named),
            None if resource.resource_type().starts_with("AWS::Serverless::") => {
                let mut role = self.generated_role(&format!("{id}Role"));
                self.add_policies(&mut role, resource.property("Policies"));
                role
            }
            None => Role::default(),
        };
        let embedded = self.value(resource.value.get("Connectors"));
        role.is_complete &= !embedded.as_ref().is_some_and(Node::is_unknown);
        let embedded =
            embedded.iter().flat_map(Node::entries).filter_map(|it| it.value.get("Properties"));
        let separate = self.attachments.connectors.get(id).into_iter().flatten();
        embedded.chain(separate).for_each(|connector| self.add_connector(&mut role, connector));
        role
    }

    /// The role that an evaluated ARN refers to. Nothing is known of one from elsewhere.
    pub fn named_role(&mut self, arn: &Node) -> Role {
        self.local_id(arn).map(|id| self.role_by_id(&id)).unwrap_or_default()
    }

    pub fn role_by_id(&mut self, id: &str) -> Role {
        let Some(resource) = self.resource(id).filter(|it| it.resource_type() == "AWS::IAM::Role")
        else {
            return Role::default();
        };
        let mut role = self.generated_role(id);
        let outer = std::mem::replace(&mut self.evaluator.scope, resource.scope.clone());
        for policy in self.value(resource.property("Policies")).iter().flat_map(one_or_many) {
            policies::add_document(&mut role, policy.get("PolicyDocument"));
        }
        self.add_policies(&mut role, resource.property("ManagedPolicyArns"));
        self.evaluator.scope = outer;
        role.is_complete &= resource.property("AssumeRolePolicyDocument").is_some()
            && resource.property("Fn::Transform").is_none();
        role
    }

    /// A role with only the policies that other resources attach to it.
    pub fn generated_role(&self, id: &str) -> Role {
        let is_complete = !self.attachments.has_stray && !self.attachments.shared.contains(id);
        let mut role = Role { statements: Vec::new(), is_complete };
        for document in self.attachments.policies.get(id).into_iter().flatten() {
            policies::add_document(&mut role, document.as_ref());
        }
        role
    }

    pub fn add_statements(&mut self, role: &mut Role, statements: Option<&Node>) {
        self.value(statements).inspect(|it| policies::add_statements(role, it));
    }

    /// Takes managed policies, policy documents and SAM's policy templates, in any mix.
    pub fn add_policies(&mut self, role: &mut Role, written: Option<&Node>) {
        for policy in self.value(written).iter().flat_map(one_or_many) {
            if let Some(own) = self.local_id(policy).and_then(|id| self.resource(&id)) {
                policies::add_document(role, self.value(own.property("PolicyDocument")).as_ref());
            } else if policy.get("Statement").is_some() {
                policies::add_document(role, Some(policy));
            } else if policy.is_map() {
                policies::add_template(role, policy);
            } else {
                policies::add_managed(role, policy);
            }
        }
    }

    fn add_connector(&self, role: &mut Role, connector: &Node) {
        let Some((destinations, permissions)) =
            connector.get("Destination").zip(connector.get("Permissions"))
        else {
            return role.is_complete = false;
        };
        for destination in one_or_many(destinations) {
            let own = destination.get_str("Id").and_then(|id| self.resource(id));
            let kind = own.map(Scoped::resource_type).or(destination.get_str("Type"));
            let arn = own.map(|it| {
                let stack = self.evaluator.template.stack.clone();
                Partial::hole(Reference::Resource {
                    stack,
                    id: it.key.value.clone(),
                    attribute: Some("Arn".into()),
                })
            });
            match (kind.map(TableType::named), arn.or_else(|| destination.get("Arn")?.as_partial()))
            {
                (Some(None), _) => {}
                (Some(Some(_)), Some(arn)) => policies::add_connector(role, permissions, &arn),
                _ => role.is_complete = false,
            }
        }
    }
}
