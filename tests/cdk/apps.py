"""Random CDK apps, each written in JavaScript or in Python."""

import json
import random
import re


class App:
    def __init__(self, seed: int, is_python: bool) -> None:
        self.random = random.Random(seed)
        self.is_python = is_python
        self.lines: list[str] = []
        self.count = 0

    def name(self, camel: str) -> str:
        return re.sub("[A-Z]", lambda it: "_" + it[0].lower(), camel) if self.is_python else camel

    def options(self, entries: dict[str, str]) -> str:
        if self.is_python:
            return ", ".join(f"{self.name(key)}={value}" for key, value in entries.items())
        return "{" + ", ".join(f"{key}: {value}" for key, value in entries.items()) + "}"

    def struct(self, kind: str, entries: dict[str, str]) -> str:
        return f"db.{kind}({self.options(entries)})" if self.is_python else self.options(entries)

    def attribute(self, name: str) -> str:
        kind = self.random.choice(["STRING", "NUMBER", "BINARY"])
        return self.struct("Attribute", {"name": name, "type": f"db.AttributeType.{kind}"})

    def make(self, kind: str, scope: str, entries: dict[str, str]) -> str:
        self.count += 1
        variable = f"c{self.count}"
        word = self.random.choice(["Data", "my-table", "Table", "Resource", "a_b"])
        # Plain words exercise the ids that the CDK hides or merges. Each is used once in an app.
        is_plain = kind != "cdk.Stack" and f'"{word}"' not in "".join(self.lines)
        construct_id = word if is_plain else f"{word.replace('_', '')}{self.count}"
        arguments = [scope, json.dumps(construct_id)] + ([self.options(entries)] if entries else [])
        start = f"{variable} = " if self.is_python else f"const {variable} = new "
        self.lines.append(f"{start}{kind}({', '.join(arguments)})")
        return variable

    def call(self, receiver: str, method: str, *arguments: str) -> str:
        return f"{receiver}.{self.name(method)}({', '.join(arguments)})"

    def some(self, entries: dict[str, str]) -> dict[str, str]:
        return {key: value for key, value in entries.items() if self.random.random() < 0.5}

    def index(self, name: str, is_global: bool) -> str:
        entries = {"indexName": f'"by-" + {name}', "sortKey": self.attribute(f'{name} + "At"')}
        if is_global:
            entries["partitionKey"] = self.attribute(name)
        projection = self.random.choice(["", "ALL", "KEYS_ONLY", "INCLUDE"])
        if projection:
            entries["projectionType"] = f"db.ProjectionType.{projection}"
        if projection == "INCLUDE":
            entries["nonKeyAttributes"] = '["total", "note"]'
        return self.options(entries)

    def table(self, scope: str) -> str:
        kind = self.random.choice(["db.Table", "db.TableV2", "Own"])
        entries = {"partitionKey": self.attribute('"pk"'), "sortKey": self.attribute('"sk"')}
        entries |= self.some({"tableName": f'"table-{self.count}"', "timeToLiveAttribute": '"ttl"'})
        if kind == "db.TableV2":
            entries |= self.some({"dynamoStream": "db.StreamViewType.KEYS_ONLY"})
        else:
            entries |= self.some({"stream": "db.StreamViewType.NEW_IMAGE"})
            entries |= self.some({"billingMode": "db.BillingMode.PAY_PER_REQUEST"})
            entries |= {} if "billingMode" in entries else self.some({"readCapacity": "7"})
        table = self.make(kind, scope, entries)
        names = json.dumps(self.random.sample(["user", "team", "day"], self.random.randrange(4)))
        add = self.call(table, "addGlobalSecondaryIndex", self.index("it", True))
        loop = f"for it in {names}: {add}" if self.is_python else f"for (const it of {names}) {add}"
        self.lines.append(loop)
        resource = f"{table}.node.{self.name('defaultChild')}"
        path = '"TimeToLiveSpecification"'
        extras = [
            self.call(table, "addLocalSecondaryIndex", self.index('"rank"', False)),
            self.call(resource, "overrideLogicalId", f'"Pinned{self.count}"'),
            self.call(resource, "addPropertyDeletionOverride", path),
        ]
        self.lines += [it for it in extras if self.random.random() < 0.25]
        return table

    def function(self, scope: str, tables: list[str]) -> None:
        def name() -> str:
            return f"{self.random.choice(tables)}.{self.name('tableName')}"

        entries = {
            "runtime": "fn.Runtime.PYTHON_3_13",
            "handler": '"index.main"',
            "code": self.call("fn.Code", "fromInline", '"def main(): pass"'),
            "environment": f'{{"TABLE": {name()}, "MODE": "live"}}',
        }
        function = self.make("fn.Function", scope, entries)
        self.lines.append(self.call(function, "addEnvironment", '"OTHER"', name()))

    def source(self) -> str:
        for _ in range(self.random.randint(1, 2)):
            scopes, tables = [self.make("cdk.Stack", "app", {})], []
            for _ in range(self.random.randint(1, 3)):
                scopes.append(self.make("Construct", self.random.choice(scopes), {}))
                tables.append(self.table(self.random.choice(scopes)))
            self.function(self.random.choice(scopes), tables)
        if self.is_python:
            return PYTHON + "\n".join(self.lines) + "\n"
        return JAVASCRIPT + ";\n".join(self.lines) + ";\nmodule.exports = app;\n"


PYTHON = """import aws_cdk as cdk
from aws_cdk import aws_dynamodb as db, aws_lambda as fn
from constructs import Construct
class Own(db.Table):
    def __init__(self, scope, name, **properties):
        super().__init__(scope, name + "Own", **properties)
app = cdk.App()
"""
JAVASCRIPT = """const cdk = require("aws-cdk-lib");
const db = require("aws-cdk-lib/aws-dynamodb");
const { aws_lambda: fn } = require("aws-cdk-lib");
const { Construct } = require("constructs");
class Own extends db.Table {
  constructor(scope, name, properties) { super(scope, `${name}Own`, { ...properties }); }
}
const app = new cdk.App();
"""
