//! The records that a table's stream gives for its changes.

use std::sync::Arc;

use super::Item;
use super::write::Change;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamEvent {
    Insert,
    Modify,
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Image {
    Old,
    New,
}

/// The images that a stream's records carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamView(&'static [Image]);

#[derive(Clone, Debug)]
pub struct StreamRecord {
    pub event: StreamEvent,
    old: Option<Arc<Item>>,
    new: Option<Arc<Item>>,
}

impl StreamEvent {
    pub const ALL: [Self; 3] = [Self::Insert, Self::Modify, Self::Remove];

    /// As a record's `eventName` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Insert => "INSERT",
            Self::Modify => "MODIFY",
            Self::Remove => "REMOVE",
        }
    }
}

impl Image {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Old, Self::New].into_iter().find(|it| it.name() == name)
    }

    pub fn name(self) -> &'static str {
        if self == Self::Old { "OldImage" } else { "NewImage" }
    }
}

impl StreamView {
    pub const BOTH_IMAGES: &str = "NEW_AND_OLD_IMAGES";

    pub fn named(name: &str) -> Option<Self> {
        Some(Self(match name {
            "KEYS_ONLY" => &[],
            "NEW_IMAGE" => &[Image::New],
            "OLD_IMAGE" => &[Image::Old],
            Self::BOTH_IMAGES => &[Image::Old, Image::New],
            _ => return None,
        }))
    }

    pub fn has(self, image: Image) -> bool {
        self.0.contains(&image)
    }

    /// `None` for a write that changes nothing.
    pub(super) fn record_of(self, change: &Change) -> Option<StreamRecord> {
        let [old, new] = [&change.before, &change.after].map(|it| it.as_ref().map(|row| &row.item));
        let event = match (old, new) {
            _ if old == new => return None,
            (None, _) => StreamEvent::Insert,
            (_, None) => StreamEvent::Remove,
            _ => StreamEvent::Modify,
        };
        Some(StreamRecord {
            event,
            old: old.filter(|_| self.has(Image::Old)).cloned(),
            new: new.filter(|_| self.has(Image::New)).cloned(),
        })
    }
}

impl StreamRecord {
    pub fn image(&self, image: Image) -> Option<&Item> {
        if image == Image::Old { self.old.as_deref() } else { self.new.as_deref() }
    }
}
