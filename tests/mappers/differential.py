"""Checks that the requests and tables which dynalint predicts are those that the real mappers build.

Usage: differential.py DYNALINT. It needs pynamodb for this Python, and on NODE_PATH the AWS SDK, electrodb,
dynamoose, dynamodb-toolbox, and version 0 of that as toolbox0. Nothing is sent anywhere.
"""

import contextlib
import inspect
import json
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

Json = dict[str, Any]
# A function's name, and the operation and the input of each request that it made.
Recording = dict[str, list[tuple[str, Json]]]

# The first page is never the last, and the first batch leaves all of its work.
NODE = """
const { DynamoDB } = require('@aws-sdk/client-dynamodb');
const { DynamoDBDocumentClient } = require('@aws-sdk/lib-dynamodb');
const [file] = process.argv.slice(1), recording = { setup: [] };
let sent = recording.setup;
const handle = async (request) => {
  const operation = request.headers['x-amz-target'].split('.')[1];
  const input = JSON.parse(typeof request.body == 'string' ? request.body : new TextDecoder().decode(request.body));
  const more = sent.push([operation, input]) == 1, left = more ? input.RequestItems : {};
  const body = { Items: [], Count: 0, Responses: {}, UnprocessedItems: left, UnprocessedKeys: left };
  if (more) body.LastEvaluatedKey = { pk: { S: 'a' } };
  body.TimeToLiveDescription = { TimeToLiveStatus: 'ENABLED' };
  if (operation == 'BatchGetItem') for (const table in input.RequestItems) body.Responses[table] = [];
  const isMissing = operation == 'DescribeTable';
  const text = JSON.stringify(isMissing ? { __type: 'ResourceNotFoundException' } : body);
  return { response: { statusCode: isMissing ? 400 : 200, headers: {}, body: Buffer.from(text) } };
};
const raw = new DynamoDB({ region: 'none', endpoint: 'http://127.0.0.1:1', requestHandler: { handle },
  credentials: { accessKeyId: 'none', secretAccessKey: 'none' } });
if (file == 'moose.js') require('dynamoose').aws.ddb.set(raw);
const program = {}, load = (name) => require(file == 'toolbox0.js' ? 'toolbox0' : name);
new Function('require', 'exports', 'client', require('fs').readFileSync(file, 'utf8'))(
  load, program, DynamoDBDocumentClient.from(raw));
(async () => {
  await new Promise((done) => setTimeout(done, file == 'moose.js' ? 300 : 0));
  for (const name in program) {
    sent = recording[name] = [];
    await program[name]().catch((error) => { if (!sent.length) throw error; });
  }
  console.log(JSON.stringify(recording));
  process.exit();
})();
"""
# What a mapper adds to a read to pick out its own entities, which drops next to nothing.
ENTITY_NAMES = {"__edb_e__", "__edb_v__", "_et"}
SETUP = {"CreateTable", "DescribeTable", "DescribeTimeToLive", "UpdateTimeToLive"}


def record_python(path: Path) -> Recording:
    recording: Recording = {"setup": []}
    sent = recording["setup"]

    def handle(_: object, operation: str, request: Json) -> Json:
        sent.append((operation, json.loads(json.dumps(request))))
        left = request.get("RequestItems") if len(sent) == 1 else {}
        more = {"LastEvaluatedKey": {"pk": {"S": "a"}}} if len(sent) == 1 else {}
        found: Json = {table: [] for table in request.get("RequestItems", {})}
        page = {"Items": [], "Count": 0, "ScannedCount": 0, **more}
        return {**page, "Responses": found, "UnprocessedItems": left, "UnprocessedKeys": left}

    with mock.patch("pynamodb.connection.base.Connection._make_api_call", handle):
        program = runpy.run_path(str(path))
        with mock.patch.object(program["Order"], "exists", lambda: False):
            program["Order"].create_table(ignore_update_ttl_errors=True)
        for name, function in program.items():
            if inspect.isfunction(function):
                sent = recording[name] = []
                # The answers hold no items, which some calls cannot do without.
                with contextlib.suppress(KeyError, program["Order"].DoesNotExist):
                    function()
    return recording


def outline(sent: list[tuple[str, Json]], key_names: set[str]) -> Json:
    operation, request = sent[0]
    if "TransactItems" in request:
        [request] = request["TransactItems"][0].values()
    elif "RequestItems" in request:
        [(table, members)] = request["RequestItems"].items()
        member = {"Key": members["Keys"][0]} if "Keys" in members else next(iter(members[0].values()))
        request = {"TableName": table, **member}
    names, values = (request.get(f"ExpressionAttribute{it}", {}) for it in ("Names", "Values"))

    def text(value: Json) -> str:
        return str(next(iter(value.values())))

    def attributes(field: str) -> set[str]:
        return {names[it] for it in re.findall(r"#\w+", request.get(field, ""))}

    given = request.get("Item") or request.get("Key", {})
    key = {name: text(value) for name, value in given.items() if name in key_names}
    condition = request.get("KeyConditionExpression", "")
    key |= {names[a]: text(values[b]) for a, b in re.findall(r"(#\w+) = (:\w+)", condition)}
    prefixes = {names[a]: text(values[b]) for a, b in re.findall(r"begins_with ?\((#\w+), ?(:\w+)", condition)}
    return {
        "operation": operation,
        "table": request["TableName"],
        "index": request.get("IndexName"),
        "key": key,
        "range": {it: prefixes.get(it) for it in attributes("KeyConditionExpression") - set(key)},
        "writes": sorted(set(request.get("Item", {})) | attributes("UpdateExpression")),
        "filter": sorted(attributes("FilterExpression") - ENTITY_NAMES),
        "condition": sorted(attributes("ConditionExpression")),
        "consistent": bool(request.get("ConsistentRead")),
        "limit": request.get("Limit"),
        "repeats": len(sent) > 1,
    }


def design(table: Json) -> list[Any]:
    def key(it: Json) -> list[str]:
        return [part["AttributeName"] for part in sorted(it["KeySchema"], key=lambda part: part["KeyType"])]

    indexes = [
        [it["IndexName"], kind, key(it), it["Projection"]["ProjectionType"]]
        for kind in ("global", "local")
        for it in table.get(f"{kind.title()}SecondaryIndexes", [])
    ]
    return [key(table), sorted(indexes)]


def compare(dynalint: str, path: Path) -> list[tuple[str, Any, Any]]:
    """Each function and each table, as it is predicted and as it is."""

    def output(*command: str) -> Any:
        return json.loads(subprocess.check_output(command, cwd=path.parent))

    recording = record_python(path) if path.suffix == ".py" else output("node", "-e", NODE, path.name)
    tables = {it["name"]: it for it in output(dynalint, "tables", "--format", "json")["tables"]}
    rows = output(dynalint, "patterns", "--format", "json")["requests"]
    keyed = [it for table in tables.values() for it in [table, *table["indexes"]]]
    key_names = {name for it in keyed for name in it["partition_key"] + it["sort_key"]}
    pairs: list[tuple[str, Any, Any]] = []
    for name, sent in recording.items():
        for created in (request for operation, request in sent if operation == "CreateTable"):
            table = tables[created["TableName"]]
            indexes = [
                [it["name"], it["kind"], it["partition_key"] + it["sort_key"], it["projection"]]
                for it in table["indexes"]
            ]
            pairs.append((table["name"], [table["partition_key"] + table["sort_key"], sorted(indexes)], design(created)))
        if name != "setup":
            own = [it for it in rows if it["pattern"] == f"{path.stem}.{name}"]
            ours = [{field: it[field] for field in ("operation", "table", "index")} | (it["sends"] or {}) for it in own]
            pairs.append((name, ours, [outline([it for it in sent if it[0] not in SETUP], key_names)]))
    return pairs


def main(dynalint: str, root: Path) -> int:
    programs = re.findall(r"```\w+ (\S+)\n(.*?)```", Path(__file__).with_name("programs.md").read_text(), re.DOTALL)
    failures = total = 0
    for file, source in programs:
        path = root / Path(file).stem / file
        path.parent.mkdir()
        path.write_text(source)
        for name, ours, theirs in compare(dynalint, path):
            total += 1
            if ours != theirs:
                failures += 1
                print(f"{file} {name}:\n  ours   {ours}\n  theirs {theirs}")
    print(f"{total - failures} of {total} requests and tables agree")
    return int(failures > 0 or total == 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(str(Path(sys.argv[1]).resolve()), Path(scratch)))
