//! What `Ref` and `Fn::GetAtt` give: loop values, parameters, and references to resources.

use std::path::Path;

use super::branch::Subject;
use super::evaluate::{Evaluator, function};
use super::template::Template;
use crate::source::{Kind, Node, Partial, Reference, Span};

/// Whether a parameter may be given a value.
pub(super) fn allows(parameter: &Node, value: &str) -> bool {
    let allowed = parameter.items_at("AllowedValues");
    allowed.is_empty() || is_list(parameter) || allowed.iter().any(|it| it.as_str() == Some(value))
}

fn is_list(parameter: &Node) -> bool {
    parameter
        .get_str("Type")
        .is_some_and(|it| it == "CommaDelimitedList" || it.starts_with("List<"))
}

fn is_stored(parameter: &Node) -> bool {
    parameter.get_str("Type").is_some_and(|it| it.starts_with("AWS::SSM::Parameter::Value"))
}

fn is_secret(parameter: &Node) -> bool {
    parameter.get("NoEcho").is_some_and(|it| it.as_bool() != Some(false))
}

impl<'a> Template<'a> {
    /// The value from the command line or from the project's named environment.
    fn given(&self, name: &str) -> Option<&'a str> {
        let chosen = self.run.context.inputs.parameters.get(name).map(String::as_str);
        let configured = || self.run.configured.filter(|_| self.parent.is_none())?.get(name);
        let declared = self.parameter(name)?;
        chosen.filter(|it| allows(declared, it)).or_else(|| Some(configured()?.as_str()))
    }

    /// What the parent passes for a parameter, as it is written.
    fn passed(&self, name: &str) -> Option<&'a Node> {
        let parameters = self.parent?.1.value.get_path(&["Properties", "Parameters"])?;
        // If a function makes the whole map, it may pass anything.
        parameters.get(name).or(function(parameters).map(|_| parameters))
    }

    /// The root stack's parameter that an expression is, if each deployment may choose it.
    pub fn open_parameter(&self, node: &Node) -> Option<Subject<'a>> {
        let ("Ref", name) = function(node)? else { return None };
        let name = name.as_str()?;
        let declared = self.parameter(name).filter(|it| !is_stored(it) && !is_secret(it))?;
        match self.parent {
            _ if self.given(name).is_some() => None,
            Some((parent, _)) => parent.open_parameter(self.passed(name)?),
            None => Some(subject(name, declared))
                .filter(|it| self.run.configured.is_none() || it.default.is_none()),
        }
    }
}

fn subject<'a>(name: &str, parameter: &'a Node) -> Subject<'a> {
    let allowed = parameter.items_at("AllowedValues").iter().filter(|_| !is_list(parameter));
    Subject {
        name: name.into(),
        default: parameter.get_str("Default"),
        allowed: allowed.filter_map(Node::as_str).collect(),
    }
}

impl Evaluator<'_> {
    pub(super) fn reference(&mut self, name: &str, span: &Span) -> Node {
        if let Some((_, value)) = self.scope.iter().rfind(|(identifier, _)| identifier == name) {
            return value.clone();
        }
        let reference = match self.template.parameter(name) {
            Some(declared) => return self.parameter(name, declared, span),
            None if name == "AWS::NoValue" => return Node::new(Kind::Null, span),
            None if name.starts_with("AWS::") => Reference::Input(name.into()),
            None => match name.split_once('.') {
                Some((id, attribute)) => return self.attribute(id, attribute, span),
                None => {
                    let stack = self.template.stack.clone();
                    Reference::Resource { stack, id: name.into(), attribute: None }
                }
            },
        };
        Node::reference(reference, format!("{name} is known only at deployment"), span)
    }

    pub(super) fn attribute(&self, id: &str, attribute: &str, span: &Span) -> Node {
        let stack = self.template.stack.clone();
        let reference = match attribute.strip_prefix("Outputs.") {
            Some(name) => Reference::Output {
                stack: stack.nested(id.into(), Path::new("")),
                name: name.into(),
            },
            None => Reference::Resource { stack, id: id.into(), attribute: Some(attribute.into()) },
        };
        Node::reference(reference, format!("{id}.{attribute} is known only at deployment"), span)
    }

    fn parameter(&mut self, name: &str, declared: &Node, span: &Span) -> Node {
        let unknown = |why: &str| {
            let input = Reference::Input(self.template.stack.address(&name.into()));
            Node::reference(input, format!("parameter {name} {why}"), span)
        };
        if is_secret(declared) {
            return unknown("is NoEcho");
        }
        let has_default = declared.get("Default").is_some();
        let missing =
            unknown(if has_default { "is set to something else" } else { "has no default" });
        let value = self.parameter_value(name, declared, span).unwrap_or(missing);
        match value.as_str() {
            _ if is_stored(declared) => Node::reference(
                Reference::Stored(value.as_partial().unwrap_or_else(|| Partial::literal(name))),
                format!("parameter {name} is read from Systems Manager"),
                span,
            ),
            Some(text) if is_list(declared) && self.template.spend(text.len()) => Node::list(
                text.split(',').map(|it| Node::text(it.trim(), &value.span)),
                &value.span,
            ),
            _ => value,
        }
    }

    fn parameter_value(&mut self, name: &str, declared: &Node, span: &Span) -> Option<Node> {
        let (template, default) = (self.template, declared.get("Default"));
        let given = template.given(name).map(|text| Node::text(text, span));
        let Some((parent, resource)) = template.parent else {
            return given.or_else(|| match default {
                Some(default) if default.as_str().is_none() => Some(default.clone()),
                _ => {
                    let value = self.branch.value_of(&subject(name, declared))?;
                    let written = default.filter(|it| it.as_str() == Some(&value));
                    Some(written.cloned().unwrap_or_else(|| Node::text(value, span)))
                }
            });
        };
        let passed = template.passed(name).and_then(|node| {
            let value = self.in_template(parent, resource, |parent| parent.evaluate(node));
            let is_whole_map =
                resource.property("Parameters").is_some_and(|it| std::ptr::eq(it, node));
            match is_whole_map {
                true if value.is_unknown() => Some(Node::unknown("its parent may pass it", span)),
                true => value.get(name).cloned(),
                false => Some(value).filter(|it| !it.is_null()),
            }
        });
        match passed {
            Some(value) if !value.is_unknown() => Some(value),
            passed => given.or(passed).or_else(|| default.cloned()),
        }
    }
}
