//! Measures a table from one file, and then checks the table with the measured file that results.

use std::io::sink;
use std::sync::LazyLock;

use dynalint::internals::{Costing, Data, Options, Overlay, Session, SourceFile, cost, measure};

use crate::project::view;

const TEMPLATE_PATH: &str = "/no-such-directory/template.yaml";
const TEMPLATE: &str = "Resources:
  Main:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: PK, AttributeType: S }
        - { AttributeName: SK, AttributeType: S }
        - { AttributeName: feed, AttributeType: S }
        - { AttributeName: rank, AttributeType: N }
      KeySchema: [{ AttributeName: PK, KeyType: HASH }, { AttributeName: SK, KeyType: RANGE }]
      LocalSecondaryIndexes:
        - IndexName: Ranked
          KeySchema: [{ AttributeName: PK, KeyType: HASH }, { AttributeName: rank, KeyType: RANGE }]
          Projection: { ProjectionType: KEYS_ONLY }
      GlobalSecondaryIndexes:
        - IndexName: Feed
          KeySchema: [{ AttributeName: feed, KeyType: HASH }, { AttributeName: SK, KeyType: RANGE }]
          Projection: { ProjectionType: ALL }
      TimeToLiveSpecification: { AttributeName: expiresAt, Enabled: true }
";

/// `measure` streams its data from the disk.
static DIRECTORY: LazyLock<tempfile::TempDir> =
    LazyLock::new(|| tempfile::tempdir().expect("no directory"));

fn session(files: &Overlay) -> Session {
    Session::new(Options { paths: files.buffers.keys().cloned().collect(), ..Options::default() })
}

pub fn run(bytes: &[u8]) {
    let path = DIRECTORY.path().join("data.json");
    std::fs::write(&path, bytes).expect("the input cannot be written");
    let Ok(data) = Data::find(&[path]) else { return };
    let mut files = Overlay::default();
    files.buffers.insert(TEMPLATE_PATH.into(), SourceFile::new(TEMPLATE_PATH, TEMPLATE));
    let project = session(&files).load(&files);
    let Ok(tables) = project.measure(&data, Some("Main"), &|_| {}) else { return };
    measure::write_text(&tables, &mut sink()).expect("the figures cannot be shown");
    for table in tables.iter().filter(|it| !it.measured.inputs.is_empty()) {
        let text = measure::file_text(&table.measured);
        files.buffers.insert(table.path.clone(), SourceFile::new(&table.path, &text));
        let mut session = session(&files);
        let project = session.load(&files);
        let report = session.check(&project, None, &files);
        assert!(report.problems.is_empty(), "{:?} in\n{text}", report.problems);
        cost::write_html(&Costing::new(&project, None, &files), &report, view(), &mut sink())
            .expect("no page");
    }
}
