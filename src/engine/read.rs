//! GetItem, Query and Scan.

use std::sync::Arc;

use super::capacity::{Consistency, READ_UNIT_BYTES};
use super::expression::project;
use super::limits::PAGE_BYTES;
use super::segment::ScanSegment;
use super::store::{Address, Row, Rows, Store};
use super::table::Table;
use super::{
    Access, Charge, Condition, Consumed, Error, Get, IndexKind, IndexSchema, Invalid, Item, Page,
    Projection, Read, Response, Select, key_condition,
};

impl Table {
    pub fn get(
        &self,
        get: &Get,
        consistency: Consistency,
    ) -> Result<(Option<Arc<Item>>, Charge), Error> {
        let address = self.address_of_key(&get.key)?;
        let row = self.rows.get(&address);
        let units = consistency.read_units(row.map_or(0, |row| row.bytes));
        let item = row.map(|row| match &get.projection {
            Some(paths) => Arc::new(project(&row.item, paths)),
            None => Arc::clone(&row.item),
        });
        Ok((item, self.charge(Access::Read, units, None, &address)))
    }

    pub fn read(&self, read: &Read, segment: Option<ScanSegment>) -> Result<Response, Error> {
        let (index, store) = self.source(read)?;
        let fetches = self.validate_read(read, index)?;
        let (mut start, rows) = self.rows_for(read, index, store)?;
        let consistency = Consistency::new(read.consistent);
        let mut pager = Pager::new(read, consistency);
        let mut page = Page::default();
        let mut fetch_units = 0.0;
        for (partition, position, entry) in
            rows.filter(|(partition, ..)| segment.is_none_or(|it| it.holds(partition)))
        {
            if pager.scanned == 0 {
                start = Address { partition: partition.clone(), position: position.clone() };
            }
            let fetched = fetches.then(|| self.row_behind(entry)).flatten();
            let fetched_bytes =
                fetched.map_or(0, |row| row.bytes.next_multiple_of(READ_UNIT_BYTES));
            let copies = pager.take(entry, fetched_bytes);
            fetch_units +=
                fetched.map_or(0.0, |row| consistency.read_units(row.bytes)) * copies as f64;
            let whole = &fetched.unwrap_or(entry).item;
            if read.filter.as_ref().is_none_or(|filter| filter.holds(whole)) {
                page.count = page.count.saturating_add(copies);
                page.items.extend(match &read.select {
                    Select::Projected => Some(Arc::clone(&entry.item)),
                    Select::All => Some(Arc::clone(whole)),
                    Select::Paths(paths) => Some(Arc::new(project(whole, paths))),
                    Select::Count => None,
                });
            }
            if pager.is_done() {
                let mut key = self.schema.key.pick(&entry.item);
                key.extend(index.into_iter().flat_map(|index| index.key.pick(&entry.item)));
                page.last_key = Some(key);
                break;
            }
        }
        page.scanned_count = pager.scanned;
        let units;
        (page.requests, units) = pager.finish();
        let mut charges = vec![self.charge(Access::Read, units, index, &start)];
        if fetch_units > 0.0 {
            charges.push(self.charge(Access::Read, fetch_units, None, &start));
        }
        Ok(Response { consumed: Consumed(charges), page, ..Response::default() })
    }

    fn source(&self, read: &Read) -> Result<(Option<&IndexSchema>, &Store), Error> {
        let Some(name) = &read.index else { return Ok((None, &self.rows)) };
        let found =
            self.schema.indexes.iter().zip(&self.entries).find(|(index, _)| index.name == *name);
        found.map(|(index, store)| (Some(index), store)).ok_or_else(|| {
            Invalid::UnknownIndex.because(format!("the table has no index `{name}`"))
        })
    }

    /// Checks a read, and tells whether it must fetch each item from the table.
    fn validate_read(&self, read: &Read, index: Option<&IndexSchema>) -> Result<bool, Error> {
        let filtered: Vec<_> = read.filter.iter().flat_map(Condition::paths).collect();
        let is_query = read.key_condition.is_some();
        let key = index.map_or(&self.schema.key, |index| &index.key);
        if let Some(path) = filtered.iter().find(|path| is_query && key.contains(&path.attribute)) {
            let message =
                format!("a Query cannot filter on its key attribute `{}`", path.attribute);
            return Err(Invalid::KeyCondition.because(message));
        }

        let Some(index) = index else { return Ok(false) };
        let is_global = index.kind == IndexKind::Global;
        if is_global && read.consistent {
            return Err(
                Invalid::ConsistentIndexRead.because("a GSI cannot be read with ConsistentRead")
            );
        }
        // A Scan's filter sees an unprojected attribute as missing.
        let mut wanted = read.selected().iter().chain(filtered.into_iter().filter(|_| is_query));
        let lacking = match wanted.find(|path| !index.projection.holds(&path.attribute)) {
            Some(path) => format!("`{}`", path.attribute),
            None if read.select == Select::All && index.projection != Projection::All => {
                "all attributes".to_owned()
            }
            None => return Ok(false),
        };
        if is_global {
            return Err(Invalid::Unprojected
                .because(format!("index {} does not project {lacking}", index.name)));
        }
        Ok(true)
    }

    /// The rows that a read goes through, and where it is charged if there are none.
    fn rows_for<'a>(
        &self,
        read: &'a Read,
        index: Option<&IndexSchema>,
        store: &'a Store,
    ) -> Result<(Address, Rows<'a>), Error> {
        let after =
            read.start_after.as_ref().map(|key| self.start_address(key, index)).transpose()?;
        let Some(condition) = &read.key_condition else {
            return Ok((
                Address { partition: Vec::new(), position: Vec::new() },
                store.scan(after.as_ref()),
            ));
        };
        let key = index.map_or(&self.schema.key, |index| &index.key);
        let partition = key_condition::partition_of(condition, key)?;
        if read.start_after.as_ref().is_some_and(|key| !condition.holds(key)) {
            return Err(Invalid::Key.because("the starting key lies outside the key condition"));
        }
        let rows =
            store.partition(&partition, after.as_ref().map(|it| &it.position), read.descending);
        let rows = rows.filter(|(_, _, row)| condition.holds(&row.item));
        Ok((Address { partition, position: Vec::new() }, Box::new(rows)))
    }

    fn start_address(&self, key: &Item, index: Option<&IndexSchema>) -> Result<Address, Error> {
        let Some(index) = index else { return self.address_of_key(key) };
        let only_keys =
            key.keys().all(|name| self.schema.key.contains(name) || index.key.contains(name));
        let address = Self::address_in(index, key, &self.address_of_item(key)?)?;
        address
            .filter(|_| only_keys)
            .ok_or_else(|| Invalid::Key.because("the starting key does not match the index"))
    }

    fn row_behind(&self, entry: &Row) -> Option<&Row> {
        self.rows.get(&self.address_of_item(&entry.item).ok()?)
    }
}

/// Cuts rows into 1 MB pages, each rounded to read units once.
struct Pager {
    consistency: Consistency,
    every_page: bool,
    limit: u64,
    scanned: u64,
    full_pages: u64,
    full_page_units: f64,
    /// The open page's entries, and those together with what they fetched.
    entry_bytes: u64,
    filled_bytes: u64,
}

impl Pager {
    fn new(read: &Read, consistency: Consistency) -> Self {
        Self {
            consistency,
            every_page: read.every_page,
            limit: read.limit.unwrap_or(u64::MAX),
            scanned: 0,
            full_pages: 0,
            full_page_units: 0.0,
            entry_bytes: 0,
            filled_bytes: 0,
        }
    }

    /// Reads as many of a row's copies as the limit and the page allow, and returns how many.
    fn take(&mut self, entry: &Row, fetched_bytes: u64) -> u64 {
        let each = entry.bytes + fetched_bytes;
        let wanted = entry.copies.min(self.limit - self.scanned);
        let mut taken = self.fill(entry.bytes, each, wanted);
        if self.every_page && taken < wanted {
            // Pages that hold only this row are all alike, so they are counted and not walked.
            let per_page = PAGE_BYTES.div_ceil(each);
            let pages = (wanted - taken) / per_page;
            self.close(pages, per_page * entry.bytes);
            taken += pages * per_page;
            taken += self.fill(entry.bytes, each, wanted - taken);
        }
        self.scanned += taken;
        taken
    }

    /// The item that crosses the page's edge is the last one on it.
    fn fill(&mut self, entry_bytes: u64, each: u64, wanted: u64) -> u64 {
        let taken = wanted.min((PAGE_BYTES - self.filled_bytes).div_ceil(each));
        self.entry_bytes += taken * entry_bytes;
        self.filled_bytes += taken * each;
        if self.filled_bytes >= PAGE_BYTES {
            self.close(1, self.entry_bytes);
        }
        taken
    }

    fn close(&mut self, pages: u64, entry_bytes_each: u64) {
        self.full_pages += pages;
        self.full_page_units += pages as f64 * self.consistency.read_units(entry_bytes_each);
        (self.entry_bytes, self.filled_bytes) = (0, 0);
    }

    fn is_done(&self) -> bool {
        self.scanned == self.limit || (!self.every_page && self.full_pages > 0)
    }

    /// The requests made and the units used. A caller learns that nothing is left only by asking.
    fn finish(mut self) -> (u64, f64) {
        if self.filled_bytes > 0 || !self.is_done() {
            self.close(1, self.entry_bytes);
        }
        (self.full_pages, self.full_page_units)
    }
}
