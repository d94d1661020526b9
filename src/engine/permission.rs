//! Enough of IAM to allow or deny a request.

use super::{Error, ErrorKind, Request, Write, WriteAction};

/// A statement that allows or denies some actions. Both lists may have the wildcards `*` and `?`.
#[derive(Clone, Debug)]
pub struct Permission {
    pub denies: bool,
    pub actions: Vec<String>,
    /// What follows `table/` in each ARN.
    pub resources: Vec<String>,
}

impl Permission {
    pub fn has_action(&self, action: &str) -> bool {
        let wanted = format!("dynamodb:{}", action.to_ascii_lowercase());
        self.actions.iter().any(|it| matches(&it.to_ascii_lowercase(), &wanted))
    }

    /// Whether some statement of a role allows an action, and none denies it.
    pub fn is_granted(role: &[Self], action: &str, resource: &str) -> bool {
        role.iter().filter(|it| it.covers(action, resource)).map(|it| it.denies).max()
            == Some(false)
    }

    pub fn covers(&self, action: &str, resource: &str) -> bool {
        self.has_action(action) && self.resources.iter().any(|it| matches(it, resource))
    }
}

impl Request {
    /// Each action that it takes, with its table or index. A transaction has those of its members.
    fn actions(&self) -> Vec<(&'static str, String)> {
        let own = |write: &Write| {
            let action = match write.action {
                WriteAction::Put(_) => "PutItem",
                WriteAction::Update { .. } => "UpdateItem",
                WriteAction::Delete { .. } => "DeleteItem",
                WriteAction::Check { .. } => "ConditionCheckItem",
            };
            (action, write.table.to_string())
        };
        match self {
            Self::Get(get) => vec![("GetItem", get.table.to_string())],
            Self::Write(write) => vec![own(write)],
            Self::Read(read) => {
                let index = read.index.as_ref().map(|it| format!("/index/{it}"));
                let action = if read.key_condition.is_some() { "Query" } else { "Scan" };
                vec![(action, format!("{}{}", read.table, index.unwrap_or_default()))]
            }
            Self::BatchGet(all) => {
                all.iter().map(|it| ("BatchGetItem", it.table.to_string())).collect()
            }
            Self::BatchWrite(all) => {
                all.iter().map(|it| ("BatchWriteItem", it.table.to_string())).collect()
            }
            Self::TransactGet(all) => {
                all.iter().map(|it| ("GetItem", it.table.to_string())).collect()
            }
            Self::TransactWrite(all) => all.iter().map(own).collect(),
        }
    }

    pub fn authorize(&self, role: &[Permission]) -> Result<(), Error> {
        let mut actions = self.actions().into_iter();
        match actions.find(|(action, on)| !Permission::is_granted(role, action, on)) {
            Some((action, on)) => Err(ErrorKind::AccessDenied
                .because(format!("the role does not allow dynamodb:{action} on table/{on}"))),
            None => Ok(()),
        }
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    // For each start of the text, whether the pattern so far can spell it.
    let mut spelt: Vec<_> = (0..=text.len()).map(|length| length == 0).collect();
    for sign in pattern.bytes() {
        if sign == b'*' {
            let shortest = spelt.iter().position(|it| *it).unwrap_or(spelt.len());
            spelt[shortest..].fill(true);
        } else {
            let longer =
                text.bytes().zip(&spelt).map(|(it, was)| *was && (sign == b'?' || sign == it));
            spelt = std::iter::once(false).chain(longer).collect();
        }
    }
    spelt.last() == Some(&true)
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_spans_slashes_and_a_name_is_no_prefix() {
        for pattern in ["*", "T*", "T/*", "T/index/*", "T/*/By?ay", "T/index/ByDay"] {
            assert!(matches(pattern, "T/index/ByDay"), "{pattern}");
        }
        for pattern in ["", "T", "T/stream/*", "T/index/By", "t/*", "T/index/ByDay?"] {
            assert!(!matches(pattern, "T/index/ByDay"), "{pattern}");
        }
    }
}
