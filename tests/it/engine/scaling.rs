//! A request that stands for many gives what the many give one by one.

use dynalint::engine::{
    Access, Database, Focus, Gauge, Item, Limits, Partition, Read, Request, Scalar, Select,
    UpdateAction, Value, WriteAction,
};
use proptest::prelude::*;

use super::{TABLE, database, definition, get, item, put, query, send, sized, write};
use crate::support::seeded;

/// Like requests, each on an item of its own in one collection.
#[derive(Clone, Debug)]
struct Stream {
    operation: u8,
    partition: u8,
    index_keys: &'static str,
    bytes: usize,
    times: u64,
}

impl Stream {
    fn key(&self, stream: usize, n: u64) -> String {
        format!("pk={} sk={stream}.{n:03}", self.partition)
    }

    fn item(&self, stream: usize, n: u64) -> Item {
        sized(
            &format!("{} {}", self.key(stream, n), self.index_keys),
            if self.bytes.is_multiple_of(2) { "proj" } else { "rest" },
            self.bytes,
        )
    }

    /// Sends the `n`th request, having stored the item that it meets.
    fn offer(&self, database: &mut Database, stream: usize, n: u64, times: u64) -> f64 {
        let key = self.key(stream, n);
        if self.operation > 0 {
            send(database, put(self.item(stream, n))).unwrap();
        }
        let request = match self.operation {
            0 => put(self.item(stream, n)).into(),
            1 => write(WriteAction::Update {
                key: item(&key),
                actions: vec![UpdateAction::set("g", Value::string("b"))],
            })
            .into(),
            2 => Request::TransactWrite(vec![write(WriteAction::Delete { key: item(&key) })]),
            _ => Request::Get(get(&key, false)),
        };
        database.offer(&request, times as f64, Focus::Everything).unwrap().admitted
    }
}

fn streams(most_bytes: usize) -> impl Strategy<Value = Vec<Stream>> {
    let index_keys = prop::sample::select(&["", "g=a", "l=1", "g=a l=1", "g=b l=2"][..]);
    let stream = (0..4u8, 0..2u8, index_keys, 40..most_bytes, 1..60u64);
    let stream = stream.prop_map(|(operation, partition, index_keys, bytes, times)| Stream {
        operation,
        partition,
        index_keys,
        bytes,
        times,
    });
    prop::collection::vec(stream, 1..5)
}

fn string_key(value: &str) -> Vec<Scalar> {
    vec![Scalar::String(value.into())]
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn scaled_traffic_is_throttled_and_charged_as_single_requests_are(streams in streams(6000)) {
        let limits = Limits { partition_write_units: 150.0, partition_read_units: 30.0, ..Limits::default() };
        let [mut scaled, mut single] = [(); 2].map(|()| database(&definition(Some("ALL")), limits));
        for (at, stream) in streams.iter().enumerate() {
            let one_by_one: f64 = (0..stream.times).map(|n| stream.offer(&mut single, at, n, 1)).sum();
            prop_assert_eq!(stream.offer(&mut scaled, at, 0, stream.times), one_by_one);
        }
        for (index, key) in [(None, "0"), (None, "1"), (Some("gsi"), "a"), (Some("gsi"), "b")] {
            let gauge = Gauge::Partition(Partition { table: TABLE.into(), global_index: index.map(Into::into), key: string_key(key) });
            for access in [Access::Read, Access::Write] {
                prop_assert_eq!(scaled.demand(&gauge, access), single.demand(&gauge, access));
            }
        }
    }

    #[test]
    fn copies_are_stored_and_read_as_single_items_are(streams in streams(90_000), limit in prop::option::of(1..150u64)) {
        let limits = Limits { collection_bytes: 4 << 20, ..Limits::default() };
        let [mut scaled, mut single] = [(); 2].map(|()| database(&definition(Some("INCLUDE")), limits));
        for (at, stream) in streams.iter().enumerate() {
            let one_by_one = (0..stream.times).filter(|n| send(&mut single, put(stream.item(at, *n))).is_ok()).count();
            prop_assert_eq!(scaled.load(TABLE, &stream.item(at, 0), stream.times).unwrap().stored, one_by_one as u64);
        }
        prop_assert_eq!(scaled.collection_bytes(TABLE, &string_key("0")), single.collection_bytes(TABLE, &string_key("0")));
        for (index, select) in [(None, Select::Projected), (Some("gsi"), Select::Count), (Some("lsi"), Select::All)] {
            prop_assert_eq!(scaled.stored_bytes(TABLE, index), single.stored_bytes(TABLE, index));
            let scan = Read { key_condition: None, select, limit, ..query(index) };
            let whole = send(&mut scaled, Read { every_page: true, ..scan.clone() }).unwrap();
            let (mut next, mut totals) = (scan, (0, 0, 0.0));
            loop {
                let response = send(&mut single, next.clone()).unwrap();
                totals = (totals.0 + 1, totals.1 + response.page.count, totals.2 + response.consumed.total());
                next = Read { start_after: response.page.last_key, limit: limit.map(|it| it - totals.1), ..next };
                if next.start_after.is_none() || next.limit == Some(0) {
                    break;
                }
            }
            prop_assert_eq!((whole.page.requests, whole.page.count, whole.consumed.total()), totals);
        }
    }
}
