//! Creates the deployed table, puts items in it, applies a change as the tool would, and reads.

use std::sync::Arc;

use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::engine::{
    BACKFILL_TIME, CreateTable, ErrorKind, IndexUpdate, Name, Read, Select, UpdateTable,
};
use crate::model::{Change, Deployer, Design, Fate, Table};
use crate::proof::ReplayContext;
use crate::proof::create_request::CreateRequest;
use crate::proof::difference::Difference;
use crate::proof::item_group::ItemGroup;
use crate::proof::sandbox::Sandbox;
use crate::proof::{ProofKind, sample, with_small_stand_in_writes};
use crate::source::Text;

const ITEMS: u64 = 3;

pub enum Deployment {
    /// Looks for items that the application can no longer reach.
    Items,
    /// Looks for an update that is refused.
    Update,
    /// Reads after every call, from whichever of these indexes answers.
    Reads(Vec<Text>),
}

#[derive(Default)]
pub struct Deployed {
    pub refusal: Option<Refusal>,
    pub items_put: u64,
    pub items_lost: u64,
    /// Items that survive in a table which the stack no longer has.
    pub items_orphaned: u64,
    pub failed_reads: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    PreventDestroy,
    DeletionProtection,
    NameTaken,
    /// The table cannot be brought to its new form in place.
    Update,
}

impl Sealed for Deployment {}

impl Witness for Deployment {
    type Reading = Deployed;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Deployed> {
        let change = design.change.as_deref()?;
        let watched = if let Self::Reads(indexes) = self { indexes.as_slice() } else { &[] };
        let mut run = Run::start(&change.before, watched, context)?;
        let original = run.live.clone()?;
        let revisions: Vec<&Table> = std::iter::once(change.before.as_ref())
            .chain(&change.via)
            .chain([design.table.as_ref()])
            .collect();
        let refusal =
            revisions.windows(2).try_for_each(|pair| run.deploy(pair[0], pair[1], change)).err();

        let reachable = run.live.clone().and_then(|name| run.count(&name, None)).unwrap_or(0);
        let surviving = run.count(&original, None).unwrap_or(0);
        Some(Deployed {
            refusal,
            items_put: ITEMS,
            items_lost: ITEMS - reachable.max(surviving),
            items_orphaned: surviving.saturating_sub(reachable),
            failed_reads: run.failed_reads,
        })
    }

    fn shows_fault(&self, deployed: &Deployed) -> bool {
        self.figure(deployed) > 0
    }

    fn is_cured(&self, _: &Deployed, after: &Deployed, _: &Config) -> bool {
        after.refusal.is_none() && after.items_lost + after.items_orphaned + after.failed_reads == 0
    }

    fn measure(&self, before: &Deployed, after: &Deployed) -> (&'static str, [f64; 2]) {
        let measure = match self {
            Self::Items if before.refusal.is_some() => "rejected deploys",
            Self::Items if before.items_lost > 0 => "items lost",
            Self::Items => "items orphaned",
            Self::Update => "rejected requests",
            Self::Reads(_) => "failed reads",
        };
        (measure, [before, after].map(|it| self.figure(it) as f64))
    }
}

impl Deployment {
    fn figure(&self, deployed: &Deployed) -> u64 {
        match (self, deployed.refusal) {
            (Self::Items, None | Some(Refusal::Update)) => {
                deployed.items_lost + deployed.items_orphaned
            }
            (Self::Items, Some(_)) | (Self::Update, Some(Refusal::Update)) => 1,
            (Self::Update, _) => 0,
            (Self::Reads(_), _) => deployed.failed_reads,
        }
    }
}

struct Run<'a> {
    sandbox: Sandbox,
    /// The table that the stack, and so the application, refers to.
    live: Option<Name>,
    watched: &'a [Text],
    failed_reads: u64,
}

impl<'a> Run<'a> {
    fn start(
        deployed: &Arc<Table>,
        watched: &'a [Text],
        context: &ReplayContext<'_>,
    ) -> Option<Self> {
        let design = with_small_stand_in_writes(&Design::new(Arc::clone(deployed)));
        let (mut sandbox, entity) = (context.sandbox(), design.entities.first()?);
        let test_table = sandbox.create_as_deployed(&design)?;
        for serial in 0..ITEMS {
            let item = sample::item(
                &test_table,
                entity,
                &ItemGroup::with_key(entity, &test_table.schema.key).member(|_| serial),
                serial,
            );

            sandbox.put(&test_table, &item).ok()?;
        }
        Some(Self { sandbox, live: Some(test_table.schema.name.clone()), watched, failed_reads: 0 })
    }

    fn deploy(&mut self, before: &Table, after: &Table, change: &Change) -> Result<(), Refusal> {
        let Some(old_name) = self.live.clone() else { return Ok(()) };
        let difference = Difference::between(before, after);
        let mut create_request = CreateRequest::new(after, |_| true);
        create_request.repair(self.sandbox.limits(), None);
        let is_replaced = change.is_replacement_planned.unwrap_or(!difference.causes.is_empty());
        if change.fate == Fate::Kept && !is_replaced {
            self.update_indexes(&old_name, &create_request.request, &difference, after.deployer)?;
            // The tools send no request for these: CloudFormation refuses, and Terraform sees no change.
            let is_made = difference.replicas.len() <= 1 && difference.unapplied.is_empty();
            return if is_made { Ok(()) } else { Err(Refusal::Update) };
        }

        create_request.request.name =
            if difference.keeps_name { old_name.clone() } else { format!("{old_name}.new").into() };
        let successor = Some(&create_request).filter(|_| !matches!(change.fate, Fate::Removed(_)));
        let is_same_resource = change.fate == Fate::Kept;
        let is_kept = if is_same_resource {
            after.lifecycle.is_retained_on_replacement || change.is_released
        } else {
            change.is_released
        };
        match after.deployer {
            // `prevent_destroy` is in the resource's block, so it goes when the block does.
            Deployer::Terraform
                if change.is_guarded || (is_same_resource && after.lifecycle.prevents_destroy) =>
            {
                return Err(Refusal::PreventDestroy);
            }
            Deployer::Terraform if is_same_resource && after.lifecycle.creates_before_destroy => {
                self.create(successor)?;
                self.delete(&old_name, is_kept)
                    .inspect_err(|_| self.live = Some(old_name.clone()))?;
            }
            // Pulumi's state remembers `protect`.
            Deployer::Pulumi if before.lifecycle.prevents_destroy => {
                return Err(Refusal::PreventDestroy);
            }
            // It deletes first only where the name would clash.
            Deployer::Pulumi if !(is_same_resource && difference.keeps_name) => {
                self.create(successor)?;
                self.delete(&old_name, is_kept)?
            }
            Deployer::Terraform | Deployer::Pulumi | Deployer::Amplify => {
                self.delete(&old_name, is_kept).and_then(|()| self.create(successor))?
            }
            // CloudFormation deletes last, and gives up on a table that will not be deleted.
            _ => _ = self.create(successor).map(|()| self.delete(&old_name, is_kept))?,
        }
        Ok(())
    }

    fn create(&mut self, table: Option<&CreateRequest>) -> Result<(), Refusal> {
        let created =
            table.map(|create_request| self.sandbox.create_table(create_request)).transpose();
        self.live = created.map_err(|_| Refusal::NameTaken)?.map(|schema| schema.name.clone());
        Ok(())
    }

    fn delete(&mut self, name: &Name, is_kept: bool) -> Result<(), Refusal> {
        if is_kept {
            Ok(())
        } else {
            self.sandbox.delete_table(name).map_err(|_| Refusal::DeletionProtection)
        }
    }

    /// CloudFormation sends all changes in one call. The others make a call for each, with every
    /// deletion first, and take an edit for a deletion and a creation.
    fn update_indexes(
        &mut self,
        table: &Name,
        wanted: &CreateTable,
        difference: &Difference<'_>,
        deployer: Deployer,
    ) -> Result<(), Refusal> {
        let is_stepwise = deployer != Deployer::CloudFormation;
        let deleted =
            difference.removed.iter().chain(difference.edited.iter().filter(|_| is_stepwise));
        let deletions =
            deleted.filter_map(|index| index.name.value().cloned()).map(IndexUpdate::Delete);
        let created = difference.added.iter().chain(&difference.edited);
        let creations = created
            .filter_map(|index| wanted.indexes.iter().find(|it| index.name.is(&it.name)).cloned())
            .map(IndexUpdate::Create);
        let updates: Vec<_> = deletions
            .chain(creations)
            .chain(difference.vector_indexes.iter().map(|it| IndexUpdate::Vector(Text::clone(it))))
            .collect();
        for call in updates.chunks(if is_stepwise { 1 } else { usize::MAX }) {
            let update = UpdateTable {
                table: table.clone(),
                attributes: wanted.attributes.clone(),
                indexes: call.to_vec(),
            };
            match self.sandbox.update_table(&update).map_err(|error| error.kind) {
                // The billing mode, which may change in the same deploy, is not followed here.
                Ok(()) | Err(ErrorKind::InvalidTable(_)) => {}
                Err(_) => return Err(Refusal::Update),
            }
            let watched = self.watched;
            self.failed_reads += u64::from(
                !watched.is_empty()
                    && watched.iter().all(|index| self.count(table, Some(index)).is_none()),
            );
            self.sandbox.database.advance(BACKFILL_TIME);
        }
        Ok(())
    }

    /// How many items a Scan finds, or `None` if it fails.
    fn count(&mut self, table: &Name, index: Option<&Text>) -> Option<u64> {
        let scan = Read {
            table: table.clone(),
            index: index.cloned(),
            select: Select::Count,
            ..Read::default()
        };
        Some(self.sandbox.send(scan).ok()?.page.count)
    }
}
