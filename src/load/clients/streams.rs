//! The records that Lambda hands to a stream's handler, and the images that the handler needs of them.

use crate::engine::{Image, StreamEvent};
use crate::interpret::{Arguments, Hole, Interpreter, Library, Selector, Site, Value};
use crate::syntax::Language;

pub const SIGNS: &[&str] = &["OldImage", "NewImage"];

pub struct Client;

/// The record that a value is an image of.
fn record_of(image: &Hole) -> Option<&std::rc::Rc<Hole>> {
    let (change, _) = image.holder().filter(|(_, name)| Image::named(name).is_some())?;
    change
        .holder()
        .filter(|(_, name)| *name == "dynamodb" || *name == "Change")
        .map(|(record, _)| record)
}

/// What a converter gives that takes a missing image for an empty one.
pub(super) fn converted(run: &mut Interpreter<'_>, value: Value) -> Value {
    if value.as_hole().is_some_and(|it| record_of(it).is_some()) {
        run.part(&value, Selector::Member("".into()))
    } else {
        value
    }
}

impl Library for Client {
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let hole =
            receiver.as_hole().filter(|it| it.is_input() && run.module().language.is_typed())?;
        match name {
            "getOldImage" | "getNewImage" => Some(run.member(receiver, &name[3..])),
            // In Go a missing image is an empty map, and these panic on what that gives.
            "Number" | "Integer" | "Float" | "Boolean" | "Map" | "List" | "StringSet" => {
                self.requires(run, hole.holder()?.0, arguments.site);
                None
            }
            _ => None,
        }
    }

    fn requires(&self, run: &mut Interpreter<'_>, input: &std::rc::Rc<Hole>, site: Site) {
        if let Some(record) = record_of(input) {
            run.note_need(
                input,
                record,
                if run.module().language == Language::Go { "EventName" } else { "eventName" },
                &StreamEvent::ALL.map(StreamEvent::name),
                site,
            );
        }
    }
}
