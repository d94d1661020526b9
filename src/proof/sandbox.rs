//! One run of the engine, and the tables set up in it.

use std::sync::Arc;
use std::time::Duration;

use super::create_request::{CreateRequest, valid_name};
use super::scenario::Scenario;
use super::transcript::{Exchange, Interaction, Modelled, Recorder};
use crate::engine::{
    Consumed, Database, Error, Focus, IndexKind, IndexSchema, Item, KeySchema, Limits, Loaded,
    Name, Offered, Path, Permission, Request, Response, Schema, UpdateAction, UpdateTable, Write,
    WriteAction, wire,
};
use crate::model::{Design, Index};

/// Starts the name of every table, so that a proof replayed in a real account never meets a real one.
const TABLE_PREFIX: &str = "dynalint-proof-";

/// Replication normally takes less than this, and has no upper bound.
pub(super) const LAG: Duration = Duration::from_millis(500);

pub(super) struct Sandbox {
    /// For inspection only. Requests must go through the sandbox, which records them.
    pub database: Database,
    limits: Limits,
    /// The tables that exist and can be deleted.
    tables: Vec<Name>,
    recorder: Option<Recorder>,
    is_lagging: bool,
    /// The time that has passed since the last request.
    waited: Option<Duration>,
    is_cleaning: bool,
    /// Whether the tables hold what a modelled request left.
    is_modelled: bool,
}

/// A design's table as the engine created it.
pub(super) struct TestTable<'a> {
    pub design: &'a Design,
    pub schema: Arc<Schema>,
    origins: Vec<usize>,
}

impl Sandbox {
    pub fn new(limits: Limits, recorder: Option<Recorder>) -> Self {
        Self {
            database: Database::new(limits),
            limits,
            tables: Vec::new(),
            recorder,
            is_lagging: false,
            waited: None,
            is_cleaning: false,
            is_modelled: false,
        }
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Creates a table with all of its indexes, and with any validity faults repaired.
    pub fn create<'a>(&mut self, design: &'a Design) -> Option<TestTable<'a>> {
        self.create_with(design, |_| true, false)
    }

    /// The same, with the table's deletion protection.
    pub fn create_as_deployed<'a>(&mut self, design: &'a Design) -> Option<TestTable<'a>> {
        self.create_with(design, |_| true, design.table.lifecycle.is_protected)
    }

    /// Creates a table with its LSIs and at most one GSI. The other GSIs do not affect what those
    /// are charged.
    pub fn create_around<'a>(
        &mut self,
        design: &'a Design,
        index: Option<&str>,
    ) -> Option<TestTable<'a>> {
        self.create_with(
            design,
            |it| it.kind == IndexKind::Local || index.is_some_and(|name| it.name.is(name)),
            false,
        )
    }

    fn create_with<'a>(
        &mut self,
        design: &'a Design,
        keeps: impl Fn(&Index) -> bool,
        is_protected: bool,
    ) -> Option<TestTable<'a>> {
        let mut create_request = CreateRequest::new(&design.table, keeps);
        self.adopt(&mut create_request);
        create_request.request.deletion_protection = is_protected;
        create_request.repair(&self.limits, None);
        let schema = self.create_table(&create_request).ok()?;
        Some(TestTable { design, schema, origins: create_request.origins })
    }

    /// Gives a table a unique name and turns off its deletion protection.
    pub fn adopt(&self, create_request: &mut CreateRequest) {
        let request = &mut create_request.request;
        let serial = if self.tables.is_empty() {
            String::new()
        } else {
            format!("{}-", self.tables.len() + 1)
        };
        request.name = valid_name(&[TABLE_PREFIX, &serial, &request.name].concat());
        request.deletion_protection = false;
    }

    pub fn create_table(&mut self, create_request: &CreateRequest) -> Result<Arc<Schema>, Error> {
        let (request, result) =
            (&create_request.request, self.database.create_table(&create_request.request));
        self.tables
            .extend((result.is_ok() && !request.deletion_protection).then(|| request.name.clone()));
        self.record(None, || Interaction::Create(request.clone(), result.clone()));
        result
    }

    pub fn update_table(&mut self, update: &UpdateTable) -> Result<(), Error> {
        let result = self.database.update_table(update);
        self.record(Some(Modelled::Deployment), || {
            Interaction::Update(
                update.clone(),
                result.clone().and_then(|()| self.database.schema(&update.table)),
            )
        });
        self.is_modelled = true;
        result
    }

    pub fn delete_table(&mut self, name: &str) -> Result<(), Error> {
        let schema = self.database.schema(name);
        let result = self.database.delete_table(name);
        self.tables.retain(|it| it != name);
        self.record(None, || Interaction::Delete(name.into(), result.clone().and(schema)));
        result
    }

    pub fn set_replication_lag(&mut self, lag: Duration) {
        self.database.set_replication_lag(lag);
        self.is_lagging = true;
    }

    /// Lets time pass, in which the table's TTL is at work.
    pub fn wait(&mut self, test_table: &TestTable<'_>, time: Duration) {
        if let Some(attribute) = test_table.design.table.time_to_live.value() {
            self.database.set_time_to_live(&test_table.schema.name, attribute);
        }
        self.database.advance(time);
        self.waited = Some(time);
    }

    pub fn execute_as(
        &mut self,
        role: &[Permission],
        request: &Request,
    ) -> Result<Response, Error> {
        let result = request.authorize(role).and_then(|()| self.database.execute(request));
        self.record(Some(Modelled::Role), || Interaction::Data(request.clone(), result.clone()));
        result
    }

    pub fn send(&mut self, request: impl Into<Request>) -> Result<Response, Error> {
        self.execute(&request.into())
    }

    pub fn execute(&mut self, request: &Request) -> Result<Response, Error> {
        let result = self.database.execute(request);
        let lags = self.is_lagging
            && (request.is_eventual()
                || matches!(request, Request::Read(read) if read.index.is_some()));
        let pages = result
            .as_ref()
            .ok()
            .map(|it| it.page.requests)
            .filter(|it| *it > 1)
            .map(Modelled::Pages);
        let later = self.waited.take().map(|it| Modelled::Later { seconds: it.as_secs() });
        self.record(lags.then_some(Modelled::Lag).or(later).or(pages), || {
            Interaction::Data(request.clone(), result.clone())
        });
        result
    }

    /// Reads a request as an endpoint would.
    pub fn decode(&self, raw: wire::RawRequest) -> Result<Option<Request>, Error> {
        let command = wire::decode(raw.operation, &raw.request).inspect_err(|error| {
            self.record(None, || Interaction::Unreadable(raw.clone(), error.clone()))
        })?;
        Ok(if let wire::Command::Data(it) = command { Some(it.request) } else { None })
    }

    pub fn offer(
        &mut self,
        request: &Request,
        times: f64,
        focus: Focus<'_>,
    ) -> Result<Offered, Error> {
        let result = self.database.offer(request, times, focus);
        let load =
            Modelled::Load { sent: times, admitted: result.as_ref().map_or(0.0, |it| it.admitted) };
        self.record(Some(load), || {
            Interaction::Data(request.clone(), result.clone().map(|it| it.response))
        });
        self.is_modelled = true;
        result
    }

    pub fn load(
        &mut self,
        test_table: &TestTable<'_>,
        item: &Item,
        copies: u64,
    ) -> Result<Loaded, Error> {
        self.load_by(Database::load, test_table, item, copies)
    }

    fn load_by(
        &mut self,
        load: fn(&mut Database, &str, &Item, u64) -> Result<Loaded, Error>,
        test_table: &TestTable<'_>,
        item: &Item,
        copies: u64,
    ) -> Result<Loaded, Error> {
        let put = || Request::from(test_table.write(WriteAction::Put(item.clone())));
        // The transcript shows the answer to one of the puts.
        let answer = self
            .recorder
            .is_some()
            .then(|| self.database.offer(&put(), 0.0, Focus::Everything).map(|it| it.response));
        let result = load(&mut self.database, &test_table.schema.name, item, copies);
        if let Some(answer) = answer {
            let stored = result.as_ref().map_or(0, |it| it.stored);
            self.record(Some(Modelled::Copies { sent: copies, stored }), || {
                Interaction::Data(put(), answer)
            });
        }
        self.is_modelled = true;
        result
    }

    fn record(&self, modelled: Option<Modelled>, interaction: impl FnOnce() -> Interaction) {
        if let Some(recorder) = &self.recorder {
            let modelled = modelled.or(self.is_modelled.then_some(Modelled::Aftermath));
            recorder.borrow_mut().push(Exchange {
                interaction: interaction(),
                modelled,
                is_cleanup: self.is_cleaning,
            });
        }
    }

    pub fn put(&mut self, test_table: &TestTable<'_>, item: &Item) -> Result<Response, Error> {
        self.send(test_table.write(WriteAction::Put(item.clone())))
    }

    /// Runs a scenario's request once.
    pub fn play(&mut self, test_table: &TestTable<'_>, scenario: &Scenario) -> Option<Response> {
        self.stage(test_table, scenario, |sandbox| sandbox.execute(&scenario.request).ok())
    }

    /// What a scenario's request is charged; nothing if it is refused.
    pub fn charges(&mut self, test_table: &TestTable<'_>, scenario: &Scenario) -> Consumed {
        self.play(test_table, scenario).map(|response| response.consumed).unwrap_or_default()
    }

    /// Stores one item, runs a function, and deletes the item.
    pub fn holding<T>(
        &mut self,
        test_table: &TestTable<'_>,
        item: &Item,
        look: impl FnOnce(&Self) -> Option<T>,
    ) -> Option<T> {
        self.put(test_table, item).ok()?;
        let seen = look(self);
        self.clear(test_table, &[test_table.key_of(item)]);
        seen
    }

    /// Stores a scenario's items, does something, and leaves the table empty again.
    pub fn stage<T>(
        &mut self,
        test_table: &TestTable<'_>,
        scenario: &Scenario,
        act: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let is_scan = matches!(&scenario.request, Request::Read(it) if it.key_condition.is_none());
        let load = if is_scan { Database::load_spread } else { Database::load };
        let is_stored = scenario.stored.iter().all(|(item, copies)| match copies {
            1 => self.put(test_table, item).is_ok(),
            _ => self.load_by(load, test_table, item, *copies).is_ok(),
        });
        let result = if is_stored { act(self) } else { None };
        self.clear(test_table, &scenario.keys);
        result
    }

    fn clear(&mut self, test_table: &TestTable<'_>, keys: &[Item]) {
        self.is_cleaning = true;
        for key in keys {
            // A key that cannot be deleted was never stored.
            _ = self.send(test_table.write(WriteAction::Delete { key: key.clone() }));
        }
        (self.is_cleaning, self.is_modelled) = (false, false);
    }
}

impl Drop for Sandbox {
    /// Deletes the tables, so that replaying a transcript leaves nothing at the endpoint.
    fn drop(&mut self) {
        (self.is_cleaning, self.is_modelled) = (true, false);
        while let Some(name) = self.tables.pop_if(|_| self.recorder.is_some()) {
            _ = self.delete_table(&name);
        }
    }
}

impl TestTable<'_> {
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

    pub fn write(&self, mut action: WriteAction) -> Write {
        // A transaction refuses an update with no action, so it gets one that changes nothing.
        if let WriteAction::Update { actions, .. } = &mut action
            && actions.is_empty()
        {
            actions.push(UpdateAction::Remove(Path::top("nothing")));
        }
        Write::new(&self.schema.name, action)
    }
}
