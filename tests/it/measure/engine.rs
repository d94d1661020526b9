//! Items that the engine stores, exported, must measure as the engine counts them.

use std::collections::BTreeSet;

use dynalint::engine::wire::{answer, encode_item};
use dynalint::engine::{Database, Item, Limits, Number, Read, Request, Scalar, Value, item_size};
use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;

use crate::support::{Project, Table, seeded};

const NUMBER: &str = "-?[0-9]{1,12}(\\.[0-9]{1,12})?(E-?[0-9]{1,2})?";
/// With what JSON escapes, and letters of two, three and four bytes.
const TEXT: &str = "[a-zA-Z0-9#: \"\\\\/\n\u{1}é€𝄞]{0,24}";

fn number() -> impl Strategy<Value = Scalar> {
    NUMBER.prop_map(|it| Scalar::Number(it.parse().unwrap()))
}

fn value() -> impl Strategy<Value = Value> {
    let text = || TEXT.prop_map(|it| Scalar::String(it.into()));
    let binary = || vec(any::<u8>(), 0..9).prop_map(|it| Scalar::Binary(it.into()));
    let leaf = prop_oneof![
        prop_oneof![text(), number(), binary()].prop_map(Value::Scalar),
        any::<bool>().prop_map(Value::Bool),
        Just(Value::Null),
        prop_oneof![btree_set(text(), 1..4), btree_set(number(), 1..4), btree_set(binary(), 1..4)]
            .prop_map(Value::Set),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::List),
            btree_map("[SMLé\"]{1,2}".prop_map(Into::into), inner, 0..4).prop_map(Value::Map),
        ]
    })
}

fn item() -> impl Strategy<Value = Item> {
    let text = |pattern: &'static str| pattern.prop_map(Value::string);
    let others = btree_map("S|M|Item|Items|Count|kept|é\n".prop_map(Into::into), value(), 0..5);
    let keys = (text("(USER#|é\")?[a-c]"), text("[A-Z]{0,3}#[a-z€]{0,3}"));
    let sparse = (
        proptest::option::of(text("[x-z]#?")),
        proptest::option::of(number().prop_map(Value::Scalar)),
    );
    (others, keys, sparse).prop_map(|(mut item, (partition, sort), (group, rank)): (Item, _, _)| {
        let keys = [("PK", Some(partition)), ("SK", Some(sort)), ("group", group), ("rank", rank)];
        item.extend(keys.into_iter().filter_map(|(name, it)| Some((name.into(), it?))));
        item
    })
}

fn scan(database: &mut Database, index: Option<&str>) -> Vec<Item> {
    let read = Read {
        table: "orders".into(),
        index: index.map(Into::into),
        every_page: true,
        ..Read::default()
    };
    let page = database.execute(&Request::from(read)).unwrap().page;
    page.items.iter().map(|it| Item::clone(it)).collect()
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn an_export_gives_the_engines_own_counts_and_sizes(
        items in vec(item(), 1..60),
        projections in vec(prop::sample::select(&["ALL", "KEYS_ONLY", "kept Count"][..]), 2),
    ) {
        let table = Table::new("PK SK")
            .gsi("Grouped", "group SK", projections[0])
            .lsi("Ranked", "PK rank:N", projections[1])
            .set("/TableName", "orders".into());
        let mut database = Database::new(Limits::default());
        answer(&mut database, "CreateTable", &table.0).ok().unwrap();
        for item in &items {
            let request = serde_json::json!({ "TableName": "orders", "Item": encode_item(item) });
            answer(&mut database, "PutItem", &request).ok().unwrap();
        }
        let stored = scan(&mut database, None);
        let parts: Vec<Vec<_>> = stored.chunks(17).map(|it| it.iter().map(encode_item).collect()).collect();
        let measured = Project::of(&table, "").with_export(&parts).measure(&["export"]);

        let stores = [(None, "PK", &measured), (Some("Grouped"), "group", &measured["indexes"][0]), (Some("Ranked"), "PK", &measured["indexes"][1])];
        for (index, key, figures) in stores {
            let entries = scan(&mut database, index);
            let keys: BTreeSet<_> = entries.iter().map(|it| it[key].as_scalar().unwrap()).collect();
            let bytes = database.stored_bytes("orders", index).unwrap() - 100 * entries.len() as u64;
            prop_assert_eq!(&figures["items"], entries.len());
            prop_assert_eq!(&figures["bytes"], bytes);
            prop_assert_eq!(&figures["partition_keys"], keys.len());
        }
        let collection = |it: &Item| database.collection_bytes("orders", &vec![it["PK"].as_scalar().unwrap().clone()]).unwrap();
        prop_assert_eq!(&measured["largest_collection_bytes"], stored.iter().map(collection).max().unwrap());
        prop_assert_eq!(&measured["largest_item_bytes"], stored.iter().map(item_size).max().unwrap());
        let in_entities: u64 = measured["entities"].as_array().unwrap().iter().map(|it| it["items"].as_u64().unwrap()).sum();
        prop_assert_eq!(in_entities, stored.len() as u64);
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_number_has_the_same_size_parsed_or_not(text in "[-+]?[0-2]{0,6}\\.?[0-2]{0,6}(e[0-3])?|[0-9]{37,40}|[-.1x]{0,4}") {
        prop_assert_eq!(Number::size_of(text.as_bytes()), text.parse::<Number>().ok().map(|it| it.size()));
    }
}
