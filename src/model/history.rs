//! What a stack says about its own past: moves, imports and plans.

use super::{Definition, Environment};
use crate::source::{Located, Stack, Text};

#[derive(Clone, Debug, Default)]
pub struct History {
    /// Addresses, or their beginnings, from and to.
    pub moves: Vec<(Text, Text)>,
    /// Addresses that leave the stack without being destroyed.
    pub released: Vec<Text>,
    /// Addresses that take over an existing table.
    pub imported: Vec<Text>,
    /// Resources that are still written, with `prevent_destroy`, whether or not they have instances.
    pub guarded: Vec<Text>,
    /// Modules whose tables could not be read.
    pub unread: Vec<Text>,
    /// All the environments that the stack has, if it names them.
    pub environments: Vec<Environment>,
    /// The nested stacks that were read.
    pub nested: Vec<Stack>,
    /// The addresses of those that could not be read.
    pub unread_stacks: Vec<Located<Text>>,
    /// For a plan: the tables as they are before it is applied, and whether it replaces each.
    pub planned: Vec<(Definition, bool)>,
}

impl History {
    /// Where an address ends up after every move that applies to it.
    pub fn destination(&self, address: &str) -> Text {
        let mut address = Text::from(address);
        let mut unused: Vec<_> = self.moves.iter().collect();
        while let Some((at, rest)) = unused.iter().enumerate().find_map(|(at, (from, to))| {
            Some((
                at,
                rest_after(&address, from)
                    .filter(|rest| !(rest.starts_with('[') && to.ends_with(']')))?,
            ))
        }) {
            address = format!("{}{rest}", unused.remove(at).1).into();
        }
        address
    }

    pub fn releases(&self, address: &str) -> bool {
        self.released.iter().any(|it| {
            rest_after(address, it).or(rest_after(&without_keys(address), it).map(|_| "")).is_some()
        })
    }

    /// Whether a table at an address would be in a nested stack that could not be read.
    pub fn hides(&self, address: &str) -> bool {
        self.hiding_stack(address).is_some()
            || self.unread.iter().any(|it| rest_after(address, it).is_some())
    }

    pub fn hiding_stack(&self, address: &str) -> Option<&Located<Text>> {
        self.unread_stacks
            .iter()
            .find(|it| address.strip_prefix(&*it.value).is_some_and(|it| it.starts_with('/')))
    }

    /// Whether a stack that was deployed in an environment can still be.
    pub fn still_has(&self, earlier: &Environment) -> bool {
        self.environments.is_empty() || self.environments.iter().any(|it| it.can_follow(earlier))
    }

    pub fn guards(&self, address: &str) -> bool {
        self.guarded.iter().any(|it| without_keys(it) == without_keys(address))
    }

    /// Whether a `moved` block names any instance of a resource. Terraform then makes no move of its own.
    pub fn mentions(&self, address: &str) -> bool {
        let named = self.moves.iter().flat_map(|(from, to)| [from, to]);
        named.map(|it| without_keys(it)).any(|it| it == without_keys(address))
    }

    pub fn imports(&self, address: &str) -> bool {
        self.imported.iter().any(|it| without_keys(it) == without_keys(address))
    }
}

/// What follows `start` in an address, if that is the resource or the module that it begins with.
fn rest_after<'a>(address: &'a str, start: &str) -> Option<&'a str> {
    address.strip_prefix(start).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

fn without_keys(address: &str) -> String {
    address
        .split('[')
        .enumerate()
        .map(
            |(at, part)| {
                if at == 0 { part } else { part.rsplit_once(']').map_or("", |(_, rest)| rest) }
            },
        )
        .collect()
}
