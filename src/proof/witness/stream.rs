//! Stream records that lack an image which their handler needs.

use super::{Witness, sealed::Sealed};
use crate::engine::{Image, StreamEvent, StreamView, Value, WriteAction};
use crate::model::{Design, Operation};
use crate::proof::item_group::ItemGroup;
use crate::proof::{ProofKind, ReplayContext, sample, with_small_stand_in_writes};

/// Puts an item, changes it and, if the application removes any, deletes it. The reading is the
/// records that come to one of the design's `stream_readers` without its image.
pub struct MissingImage(pub usize);

impl Sealed for MissingImage {}

impl Witness for MissingImage {
    type Reading = Vec<StreamEvent>;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Vec<StreamEvent>> {
        let reader = design.stream_readers.get(self.0)?;
        let view = StreamView::named(design.table.stream_view.value()?)?;
        let (stand_in, mut sandbox) = (with_small_stand_in_writes(design), context.sandbox());
        let (table, entity) = (sandbox.create_around(&stand_in, None)?, stand_in.entities.first()?);
        sandbox.database.open_stream(&table.schema.name, view);
        let values = ItemGroup::with_key(entity, &table.schema.key).member(|_| 0);
        let mut item = sample::item(&table, entity, &values, 0);
        sandbox.put(&table, &item).ok()?;
        item.insert("isChanged".into(), Value::Bool(true));
        sandbox.put(&table, &item).ok()?;
        let is_deleted_from = design.every_step().any(|(_, it)| {
            it.operation == Operation::Delete && it.call.as_ref().is_none_or(|it| !it.is_guess())
        });
        if is_deleted_from || design.table.time_to_live.value().is_some() {
            sandbox.send(table.write(WriteAction::Delete { key: table.key_of(&item) })).ok()?;
        }
        // A filter is taken to keep out the events that cannot have the image.
        let never_has_it =
            if reader.image == Image::Old { StreamEvent::Insert } else { StreamEvent::Remove };
        let counts = |event: &StreamEvent| {
            reader.events.contains(event)
                && (*event != never_has_it
                    || (*event == StreamEvent::Remove && !reader.source.has_filter))
        };
        let lacking = sandbox
            .database
            .stream(&table.schema.name)
            .iter()
            .filter(|it| it.image(reader.image).is_none());
        Some(lacking.map(|it| it.event).filter(counts).collect())
    }

    fn shows_fault(&self, failed: &Vec<StreamEvent>) -> bool {
        !failed.is_empty()
    }

    fn measure(
        &self,
        before: &Vec<StreamEvent>,
        after: &Vec<StreamEvent>,
    ) -> (&'static str, [f64; 2]) {
        ("failed records", [before, after].map(|it| it.len() as f64))
    }
}
