//! A table of device readings with its export to S3, and the query that asks DuckDB the same of it.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;

use crate::inputs::write;

const FILES: u64 = 8;
const TAKEN_AT: u64 = 1_793_923_200;

const TEMPLATE: &str = "Resources:
  Readings:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: readings
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: PK, AttributeType: S }
        - { AttributeName: SK, AttributeType: S }
        - { AttributeName: site, AttributeType: S }
        - { AttributeName: createdAt, AttributeType: S }
      KeySchema: [{ AttributeName: PK, KeyType: HASH }, { AttributeName: SK, KeyType: RANGE }]
      GlobalSecondaryIndexes:
        - IndexName: BySite
          KeySchema: [{ AttributeName: site, KeyType: HASH }, { AttributeName: createdAt, KeyType: RANGE }]
          Projection: { ProjectionType: ALL }
";

/// Counts and sizes by entity, the table's keys with the largest, and the index's busiest minute, in
/// one pass. It is given the attributes, which dynalint finds for itself.
pub const QUERY: &str = "
SELECT grouping_id, count(*) AS groups, sum(items), max(bytes), max(largest)
FROM (
  SELECT grouping_id(device, entity, site) AS grouping_id, count(*) AS items, sum(size) AS bytes, max(size) AS largest
  FROM (
    SELECT Item.PK.S AS device, split_part(Item.SK.S, '#', 1) AS entity, Item.site.S AS site,
      Item.createdAt.S[:16] AS minute,
      strlen(concat(Item.PK.S, Item.SK.S, Item.site.S, Item.createdAt.S, Item.log.S, Item.level.N)) AS size
    FROM read_json('export/data/*.json.gz', format = 'newline_delimited', columns = {Item:
      'STRUCT(PK STRUCT(S TEXT), SK STRUCT(S TEXT), site STRUCT(S TEXT), createdAt STRUCT(S TEXT), log STRUCT(S TEXT), level STRUCT(N TEXT))'})
  )
  GROUP BY GROUPING SETS (device, entity, (site, minute))
)
GROUP BY grouping_id";

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % bound
    }
}

/// Writes `template.yaml` and `export/`. Items average a little over 1 KB, and a fifth are one device's.
pub fn make(root: &Path, items: u64) {
    write(root.join("template.yaml"), TEMPLATE);
    let each = items / FILES;
    let line = |n| format!("{{\"itemCount\":{each},\"dataFileS3Key\":\"data/{n}.json.gz\"}}\n");
    write(root.join("export/manifest-files.json"), (0..FILES).map(line).collect::<String>());
    let summary = serde_json::json!({
        "tableArn": "arn:aws:dynamodb:us-east-1:111122223333:table/readings",
        "exportTime": TAKEN_AT,
        "itemCount": each * FILES,
    });
    write(root.join("export/manifest-summary.json"), summary.to_string());
    (0..FILES)
        .into_par_iter()
        .for_each(|n| part(&write(root.join(format!("export/data/{n}.json.gz")), ""), n, each));
}

fn part(path: &Path, seed: u64, items: u64) {
    let mut random = Random(seed);
    let word = |random: &mut Random| {
        (0..3 + random.below(6)).map(|_| char::from(b'a' + random.below(16) as u8)).collect()
    };
    let words: Vec<String> = (0..2000).map(|_| word(&mut random)).collect();
    let mut out = BufWriter::new(GzEncoder::new(File::create(path).unwrap(), Compression::new(4)));
    for n in 0..items {
        let device = if random.below(5) == 0 { 0 } else { seed + FILES * random.below(items / 10) };
        let entity = if n % 10 == 0 { "ALARM" } else { "READING" };
        let time =
            jiff::Timestamp::from_second((TAKEN_AT - random.below(7 * 86_400)) as i64).unwrap();
        let log: Vec<_> = (0..100 + random.below(150))
            .map(|_| words[random.below(2000) as usize].as_str())
            .collect();
        writeln!(
            out,
            r#"{{"Item":{{"PK":{{"S":"DEVICE#{device}"}},"SK":{{"S":"{entity}#{:016x}"}},"site":{{"S":"SITE#{}"}},"createdAt":{{"S":"{time}"}},"level":{{"N":"{}"}},"log":{{"S":"{}"}}}}}}"#,
            random.below(u64::MAX),
            device % 20,
            random.below(100_000),
            log.join(" ")
        )
        .unwrap();
    }
    out.into_inner().ok().unwrap().finish().unwrap();
}
