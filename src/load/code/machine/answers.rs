//! Follows what is done with the answer to a call.

use super::Machine;
use super::value::{Hole, Role, Site, Value};
use crate::load::code::found::Use;
use crate::model::Api;

impl Machine<'_> {
    /// The answer to a call that has just been found.
    pub fn answer(&mut self, call: usize, role: Role) -> Value {
        let answer = Hole { role: Some((call, role)), sources: vec![call], ..self.hole("") };
        if role != Role::Response {
            self.outcome.calls[call].follows_pages = true;
        }
        answer.into()
    }

    pub(super) fn of_answer(
        &mut self,
        hole: &Hole,
        call: usize,
        role: Role,
        key: &Value,
        site: Site,
        must_exist: bool,
    ) -> Value {
        let name = key.literal().filter(|_| matches!(key, Value::Text(_)));
        let part = |role: Option<Role>| Hole {
            role: role.map(|it| (call, it)),
            ..hole.part(key.literal().map_or("", |it| it))
        };
        let span = name.filter(|_| role == Role::Item).map(|_| self.locate(site));
        let found = &mut self.outcome.calls[call];
        match (role, name.map(|it| it.as_str())) {
            (Role::Response, Some("Items" | "Responses")) => part(Some(Role::Items)),
            (Role::Response, Some("data"))
                if found.api.has_pages() || found.api == Api::BatchGetItem =>
            {
                part(Some(Role::Items))
            }
            (Role::Response, Some("Item" | "data")) => part(Some(Role::Item)),
            (Role::Response, Some("LastEvaluatedKey" | "cursor")) => {
                let marker = part(Some(Role::Marker));
                found.marker = Some(marker.id);
                marker
            }
            (Role::Response, Some("UnprocessedItems" | "UnprocessedKeys" | "unprocessed")) => {
                found.retries = true;
                Hole { sources: Vec::new(), ..part(None) }
            }
            (Role::Response, Some("Count")) => {
                found.uses_many = true;
                Hole { sources: Vec::new(), ..part(None) }
            }
            (Role::Response, None) => {
                self.note_escape(hole);
                part(None)
            }
            (Role::Items, Some("length")) | (Role::Response, _) => {
                Hole { sources: Vec::new(), ..part(None) }
            }
            // A batch's items come under the name of their table.
            (Role::Items, _)
                if found.api == Api::BatchGetItem && !matches!(key, Value::Number(_)) =>
            {
                part(Some(Role::Items))
            }
            (Role::Items, None) => {
                found.uses_many |= key.literal().is_none_or(|at| at != "0");
                part(Some(Role::Item))
            }
            (Role::Item, Some(name)) => {
                // Every object has these.
                let is_built_in = name == "constructor" || name.starts_with("__");
                found.uses.extend(
                    span.filter(|_| !is_built_in && !found.items_may_grow).map(|span| Use {
                        attribute: name.into(),
                        span,
                        must_exist,
                    }),
                );
                part(None)
            }
            (Role::Item, None) => {
                found.items_escape = true;
                part(None)
            }
            _ => part(None),
        }
        .into()
    }

    /// What going through a part of an answer gives, if it is one that can be gone through.
    pub(super) fn element_of_answer(&mut self, hole: &Hole) -> Option<Hole> {
        let (call, role) = hole.role?;
        self.outcome.calls[call].uses_many = true;
        let element = match role {
            Role::Pages => Role::Response,
            Role::Items => Role::Item,
            _ => {
                self.note_escape(hole);
                return None;
            }
        };
        Some(Hole { id: self.new_choice(), role: Some((call, element)), ..hole.part("") })
    }

    /// Notes that a part of an answer goes where anything may be done with it.
    pub(super) fn note_escape(&mut self, hole: &Hole) {
        self.note_copy(hole);
        if let Some((call, _)) = hole.role.filter(|(_, role)| *role != Role::Marker) {
            self.outcome.calls[call].items_may_grow = true;
        }
    }

    /// The same, where the part itself stays as it is.
    pub(super) fn note_copy(&mut self, hole: &Hole) {
        let Some((call, role)) = hole.role else { return };
        let found = &mut self.outcome.calls[call];
        found.items_escape |= role != Role::Marker;
        found.uses_many |= !matches!(role, Role::Item | Role::Marker);
        if role == Role::Response {
            (found.follows_pages, found.retries) = (true, true);
        }
    }
}
