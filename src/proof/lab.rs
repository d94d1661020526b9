//! One run of the engine, and the tables set up in it.

use std::sync::Arc;

use super::blueprint::Blueprint;
use super::scene::Scene;
use crate::engine::{
    Consumed, Database, Error, IndexKind, IndexSchema, Item, KeySchema, Limits, Request, Response,
    Schema, UpdateTable, Write, WriteAction,
};
use crate::model::{Design, Index};

pub(super) struct Lab {
    pub database: Database,
    limits: Limits,
    tables: usize,
}

/// A design's table as the engine created it.
pub(super) struct Site<'a> {
    pub design: &'a Design,
    pub schema: Arc<Schema>,
    origins: Vec<usize>,
}

impl Lab {
    /// A lab with no quota on GSIs, since that is a fault with a proof of its own.
    pub fn new() -> Self {
        Self::with_limits(Limits { global_indexes: usize::MAX, ..Limits::default() })
    }

    pub fn with_limits(limits: Limits) -> Self {
        Self { database: Database::new(limits), limits, tables: 0 }
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Creates a table with all of its indexes, and with any validity faults repaired.
    pub fn create<'a>(&mut self, design: &'a Design) -> Option<Site<'a>> {
        self.create_with(design, |_| true)
    }

    /// Creates a table with its LSIs and at most one GSI. The others bear on nothing but themselves.
    pub fn create_around<'a>(
        &mut self,
        design: &'a Design,
        index: Option<&str>,
    ) -> Option<Site<'a>> {
        self.create_with(design, |it| {
            it.kind == IndexKind::Local || index.is_some_and(|name| it.name.is(name))
        })
    }

    fn create_with<'a>(
        &mut self,
        design: &'a Design,
        keeps: impl Fn(&Index) -> bool,
    ) -> Option<Site<'a>> {
        let mut blueprint = Blueprint::new(&design.table, keeps);
        if self.tables > 0 {
            blueprint.request.name = format!("{}.{}", blueprint.request.name, self.tables).into();
        }
        self.tables += 1;
        blueprint.repair(&self.limits, None);
        let schema = self.create_table(&blueprint).ok()?;
        Some(Site { design, schema, origins: blueprint.origins })
    }

    pub fn create_table(&mut self, blueprint: &Blueprint) -> Result<Arc<Schema>, Error> {
        self.database.create_table(&blueprint.request)
    }

    pub fn update_table(&mut self, update: &UpdateTable) -> Result<(), Error> {
        self.database.update_table(update)
    }

    pub fn delete_table(&mut self, name: &str) -> Result<(), Error> {
        self.database.delete_table(name)
    }

    pub fn send(&mut self, request: impl Into<Request>) -> Result<Response, Error> {
        self.database.execute(&request.into())
    }

    pub fn put(&mut self, site: &Site<'_>, item: &Item) -> Result<Response, Error> {
        self.send(site.write(WriteAction::Put(item.clone())))
    }

    /// Runs a scene's request once.
    pub fn play(&mut self, site: &Site<'_>, scene: &Scene) -> Option<Response> {
        self.stage(site, scene, |lab| lab.database.execute(&scene.request).ok())
    }

    /// What a scene's request is charged; nothing if it is refused.
    pub fn charges(&mut self, site: &Site<'_>, scene: &Scene) -> Consumed {
        self.play(site, scene).map(|response| response.consumed).unwrap_or_default()
    }

    /// Looks at the table while it holds one item.
    pub fn holding<T>(
        &mut self,
        site: &Site<'_>,
        item: &Item,
        look: impl FnOnce(&Self) -> Option<T>,
    ) -> Option<T> {
        self.put(site, item).ok()?;
        let seen = look(self);
        self.send(site.write(WriteAction::Delete { key: site.key_of(item) })).ok()?;
        seen
    }

    /// Stores a scene's items, does something, and leaves the table empty again.
    pub fn stage<T>(
        &mut self,
        site: &Site<'_>,
        scene: &Scene,
        act: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let is_stored = scene.stored.iter().all(|(item, copies)| match copies {
            1 => self.put(site, item).is_ok(),
            _ => self.database.load(&site.schema.name, item, *copies).is_ok(),
        });
        let result = if is_stored { act(self) } else { None };
        for key in &scene.keys {
            // A key that cannot be deleted was never stored.
            _ = self.send(site.write(WriteAction::Delete { key: key.clone() }));
        }
        result
    }
}

impl Site<'_> {
    /// An index by the name that the design gives it, which a repair may have changed.
    pub fn index(&self, name: &str) -> Option<&IndexSchema> {
        let origin = self.design.table.indexes.iter().position(|index| index.name.is(name))?;
        self.schema.indexes.get(self.origins.binary_search(&origin).ok()?)
    }

    /// The key of an index, or of the table for `None`.
    pub fn key(&self, index: Option<&str>) -> Option<&KeySchema> {
        index.map_or(Some(&self.schema.key), |name| Some(&self.index(name)?.key))
    }

    pub fn key_of(&self, item: &Item) -> Item {
        self.schema.key.pick(item)
    }

    pub fn write(&self, action: WriteAction) -> Write {
        Write::new(&self.schema.name, action)
    }
}
