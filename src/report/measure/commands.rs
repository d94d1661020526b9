//! The `aws` commands that fetch a table's data, for a POSIX shell. None of them is run here.

use std::io::{self, Write};

use serde_json::json;

use crate::check::Subject;
use crate::model::Table;
use crate::report::{printable, write_json};

const METRICS: [&str; 4] = [
    "ConsumedReadCapacityUnits",
    "ConsumedWriteCapacityUnits",
    "ReadThrottleEvents",
    "WriteThrottleEvents",
];
/// CloudWatch keeps sums by the minute for 15 days.
const METRIC_DAYS: u32 = 14;

const HEADER: &str = "\
# dynalint runs none of these. Run those that you want, with your profile and Region set, outside
# the repository: the files hold your items and keys. Each kind of data is optional.
";

pub fn write(subjects: &[&Subject], out: &mut dyn Write) -> io::Result<()> {
    out.write_all(HEADER.as_bytes())?;
    subjects.iter().try_for_each(|it| write!(out, "\n{}", script(&it.design.table)))
}

pub fn write_as_json(subjects: &[&Subject], out: &mut dyn Write) -> io::Result<()> {
    let tables = subjects
        .iter()
        .map(|it| json!({ "id": *it.design.table.id, "commands": script(&it.design.table) }));
    write_json(&json!({ "version": 1, "tables": tables.collect::<Vec<_>>() }), out)
}

/// Whether text is a valid name of a table or an index, and so is safe in a command.
fn is_name(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_')
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-.".contains(it))
}

fn script(table: &Table) -> String {
    let id = printable(&table.id);
    let name = match table.name.as_str().filter(|it| is_name(it)) {
        Some(name) => name.to_owned(),
        None => "NAME  # the name that it is deployed under".to_owned(),
    };
    let chosen =
        if is_name(&id) { id.to_string() } else { format!("'{}'", id.replace('\'', "'\\''")) };
    let indexes =
        table.indexes.iter().filter(|it| it.is_global()).filter_map(|it| it.name.as_str());
    let stores: Vec<_> =
        std::iter::once(None).chain(indexes.filter(|it| is_name(it)).map(Some)).collect();
    let queries = stores.iter().flat_map(|index| METRICS.map(|it| (*index, it))).enumerate();
    let queries: String = queries.map(|(nth, (index, metric))| query(nth, index, metric)).collect();
    let reports: String = stores.iter().map(|it| report(*it)).collect();
    format!(
        r#"# Table {id}
table={name}
now=$(date +%s)
mkdir -p "$table"
aws dynamodb describe-table --table-name "$table" --output json > "$table/description.json"

# All items. An export needs point-in-time recovery and a bucket, and takes none of the table's capacity.
bucket=BUCKET
arn=$(aws dynamodb describe-table --table-name "$table" --query Table.TableArn --output text)
export_arn=$(aws dynamodb export-table-to-point-in-time --table-arn "$arn" --s3-bucket "$bucket" \
  --export-format DYNAMODB_JSON --query ExportDescription.ExportArn --output text)
# Once `aws dynamodb describe-export --export-arn "$export_arn"` says COMPLETED:
aws s3 sync "s3://$bucket/AWSDynamoDB/${{export_arn##*/}}" "$table/export"

# Or, in place of the export, a sample of a hundredth. It takes read capacity.
# aws dynamodb scan --table-name "$table" --segment 0 --total-segments 100 --output json > "$table/scan.json"

# Units and throttling, by the minute.
aws cloudwatch get-metric-data --start-time $((now - {METRIC_DAYS} * 86400)) --end-time "$now" --metric-data-queries \
{queries}  --output json > "$table/metrics.json"

# The hottest keys, where Contributor Insights is on.
{reports}
# Then, in the project:
# dynalint measure "PATH/$table" --table {chosen}
"#
    )
}

fn query(nth: usize, index: Option<&str>, metric: &str) -> String {
    let label = index.map(|it| format!("{it} ")).unwrap_or_default();
    let dimension = index
        .map(|it| format!(",{{Name=GlobalSecondaryIndexName,Value={it}}}"))
        .unwrap_or_default();
    format!(
        "  \"Id=m{nth},Label=$table {label}{metric},MetricStat={{Stat=Sum,Period=60,Metric={{Namespace=AWS/DynamoDB,MetricName={metric},Dimensions=[{{Name=TableName,Value=$table}}{dimension}]}}}}\" \\\n"
    )
}

fn report(index: Option<&str>) -> String {
    let [option, member, suffix] = index.map_or_else(Default::default, |it| {
        [format!(" --index-name {it}"), format!(", IndexName: '{it}'"), format!("-{it}")]
    });
    format!(
        r#"rule=$(aws dynamodb describe-contributor-insights --table-name "$table"{option} \
  --query "ContributorInsightsRuleList[?contains(@, '-PKC-')] | [0]" --output text)
[ "$rule" = None ] || aws cloudwatch get-insight-rule-report --rule-name "$rule" --period 60 \
  --start-time $((now - 86400)) --end-time "$now" \
  --query "merge(@, {{TableName: '$table'{member}}})" --output json > "$table/insights{suffix}.json"
"#
    )
}
