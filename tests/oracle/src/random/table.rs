//! Random tables, and the items and keys that suit them.

use serde_json::{Value as Json, json};

use super::Dice;
use super::value::{self, PLAIN};

const KEY_ATTRIBUTES: [&str; 6] = ["pk", "sk", "k1", "k2", "k3", "k4"];

pub struct Table {
    pub name: String,
    pub key: Key,
    pub indexes: Vec<Index>,
    types: [&'static str; KEY_ATTRIBUTES.len()],
    is_provisioned: bool,
    /// Its items fill pages and reach the item limit.
    is_heavy: bool,
}

pub struct Key {
    pub partition: Vec<&'static str>,
    pub sort: Vec<&'static str>,
}

pub struct Index {
    pub name: String,
    pub is_global: bool,
    pub key: Key,
    projection: Json,
}

impl Key {
    pub fn attributes(&self) -> impl Iterator<Item = &'static str> {
        self.partition.iter().chain(&self.sort).copied()
    }

    fn schema(&self) -> Json {
        let role = |name| if self.partition.contains(&name) { "HASH" } else { "RANGE" };
        self.attributes()
            .map(|name| json!({"AttributeName": name, "KeyType": role(name)}))
            .collect()
    }
}

impl Index {
    fn new(dice: &Dice, name: String, is_global: bool, attributes: &[&'static str]) -> Self {
        let key = if is_global {
            let mut partition = dice.distinct(if dice.percent(20) { 4 } else { 2 }, attributes);
            let sort = partition.split_off(1 + dice.below(partition.len().div_ceil(2)));
            Key { partition, sort }
        } else {
            Key { partition: vec!["pk"], sort: vec![dice.pick(&KEY_ATTRIBUTES[2..])] }
        };
        let projection = match dice.pick(&["ALL", "KEYS_ONLY", "INCLUDE"]) {
            "INCLUDE" => json!({
                "ProjectionType": "INCLUDE",
                "NonKeyAttributes": dice.distinct(4, &["title", "score", "doc", "tags", "filler", "k1"]),
            }),
            kind => json!({"ProjectionType": kind}),
        };
        Self { name, is_global, key, projection }
    }
}

impl Table {
    pub fn new(dice: &Dice, name: String) -> Self {
        let sort = if dice.percent(80) { vec!["sk"] } else { Vec::new() };
        let indexes: Vec<_> = (0..dice.below(5))
            .map(|n| {
                Index::new(
                    dice,
                    format!("index{n}"),
                    sort.is_empty() || dice.percent(65),
                    &KEY_ATTRIBUTES,
                )
            })
            .collect();
        Self {
            // See `lsi-item-size` among the known differences.
            is_heavy: dice.percent(1) && indexes.iter().all(|index| index.is_global),
            name,
            key: Key { partition: vec!["pk"], sort },
            indexes,
            types: KEY_ATTRIBUTES.map(|_| dice.pick(&["S", "S", "N", "B"])),
            is_provisioned: dice.percent(20),
        }
    }

    pub fn type_of(&self, attribute: &str) -> Option<&'static str> {
        let all = KEY_ATTRIBUTES.into_iter().zip(self.types).chain(PLAIN);
        all.into_iter().find(|(name, _)| *name == attribute).map(|(_, code)| code)
    }

    /// The attributes that are not in the table's own key.
    pub fn changeable() -> Vec<&'static str> {
        KEY_ATTRIBUTES[2..].iter().copied().chain(PLAIN.map(|(name, _)| name)).collect()
    }

    pub fn definition(&self) -> Json {
        let mut json = json!({
            "TableName": self.name,
            "KeySchema": self.key.schema(),
            "AttributeDefinitions": self.attribute_definitions(),
        });
        match self.throughput() {
            Some(units) => json["ProvisionedThroughput"] = units,
            None => json["BillingMode"] = json!("PAY_PER_REQUEST"),
        }
        for (member, is_global) in
            [("GlobalSecondaryIndexes", true), ("LocalSecondaryIndexes", false)]
        {
            let indexes = self.indexes.iter().filter(|index| index.is_global == is_global);
            let indexes: Vec<_> = indexes.map(|index| self.index_definition(index)).collect();
            if !indexes.is_empty() {
                json[member] = indexes.into();
            }
        }
        json
    }

    /// The definition with one part replaced, which mostly makes it one to refuse.
    pub fn damaged_definition(&self, dice: &Dice) -> Json {
        let index = format!("/{}SecondaryIndexes/0", dice.pick(&["Global", "Local"]));
        let (pointer, part) = match dice.below(10) {
            0 => ("/TableName".into(), json!(dice.pick(&["ab", "a b c"]))),
            1 => (
                format!("/KeySchema/{}/KeyType", dice.below(2)),
                json!(dice.pick(&["HASH", "RANGE", "SORT"])),
            ),
            2 => ("/KeySchema/1/AttributeName".into(), json!(dice.pick(&["pk", "other"]))),
            3 => ("/AttributeDefinitions/0/AttributeType".into(), json!("BOOL")),
            4 => ("/AttributeDefinitions/1/AttributeName".into(), json!("other")),
            5 => ("/BillingMode".into(), json!(dice.pick(&["PROVISIONED", "FREE"]))),
            6 => (format!("{index}/IndexName"), json!(dice.pick(&["index1", "i"]))),
            7 => (format!("{index}/KeySchema/0/AttributeName"), json!("sk")),
            8 => (
                format!("{index}/Projection/ProjectionType"),
                json!(dice.pick(&["ALL", "INCLUDE", "SOME"])),
            ),
            _ => (
                format!("{index}/Projection/NonKeyAttributes"),
                (0..21).map(|n| format!("a{n}")).collect(),
            ),
        };
        let mut json = self.definition();
        if let Some(place) = json.pointer_mut(&pointer) {
            *place = part;
        }
        json
    }

    /// Drops a GSI or adds one, and gives the UpdateTable request that does the same.
    pub fn alter(&mut self, dice: &Dice) -> Json {
        let mut json = json!({"TableName": self.name});
        let dropped = self.indexes.iter().position(|index| index.is_global && dice.percent(30));
        json["GlobalSecondaryIndexUpdates"] = match dropped {
            Some(position) => {
                json!([{"Delete": {"IndexName": self.indexes.remove(position).name}}])
            }
            None => {
                // Only these are sure to hold values of the right type: see `backfill-violation`.
                let attributes = self.key_attributes();
                let index =
                    Index::new(dice, format!("added{}", dice.below(1 << 30)), true, &attributes);
                let change = json!([{"Create": self.index_definition(&index)}]);
                self.indexes.push(index);
                json["AttributeDefinitions"] = self.attribute_definitions();
                change
            }
        };
        json
    }

    fn key_attributes(&self) -> Vec<&'static str> {
        let keys = self.indexes.iter().map(|index| &index.key).chain([&self.key]);
        let used: Vec<_> = keys.flat_map(Key::attributes).collect();
        KEY_ATTRIBUTES.into_iter().filter(|name| used.contains(name)).collect()
    }

    fn attribute_definitions(&self) -> Json {
        let definition = |name| json!({"AttributeName": name, "AttributeType": self.type_of(name)});
        self.key_attributes().into_iter().map(definition).collect()
    }

    fn index_definition(&self, index: &Index) -> Json {
        let mut json = json!({"IndexName": index.name, "KeySchema": index.key.schema(), "Projection": index.projection});
        if let Some(units) = self.throughput().filter(|_| index.is_global) {
            json["ProvisionedThroughput"] = units;
        }
        json
    }

    fn throughput(&self) -> Option<Json> {
        self.is_provisioned.then(|| json!({"ReadCapacityUnits": 1000, "WriteCapacityUnits": 1000}))
    }

    /// A value for an attribute, nearly always of the type that the attribute should have.
    pub fn value_for(&self, dice: &Dice, attribute: &str) -> Json {
        match self.type_of(attribute) {
            _ if dice.slips() => value::any(dice, 0),
            Some(code) if attribute == "pk" => value::scalar(dice, code, 3),
            Some(code) if KEY_ATTRIBUTES.contains(&attribute) => {
                value::scalar(dice, code, if dice.percent(60) { 2 } else { usize::MAX })
            }
            Some(code) if dice.percent(92) => value::of_type(dice, code, 0),
            _ => value::any(dice, 0),
        }
    }

    pub fn padding(&self, dice: &Dice, may_overflow: bool) -> Json {
        let edges: &[usize] = match self.is_heavy {
            true if may_overflow => &[300, 400],
            true => &[300],
            false => &[1, 1, 2, 4],
        };
        value::padding(dice, edges)
    }

    pub fn any_key(&self, dice: &Dice) -> Json {
        let names =
            self.key.attributes().filter(|_| !dice.slips()).chain(dice.slips().then_some("title"));
        let mut key = json!({});
        names.for_each(|name| key[name] = self.value_for(dice, name));
        key
    }

    pub fn any_item(&self, dice: &Dice) -> Json {
        let mut item = self.any_key(dice);
        for name in Self::changeable().into_iter().filter(|_| dice.percent(70)) {
            item[name] = self.value_for(dice, name);
        }
        if dice.percent(40) {
            item["filler"] = self.padding(dice, true);
        }
        item
    }
}
