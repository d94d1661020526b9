"""Checks that random apps are read from source as the real CDK's templates for them are.

Usage: differential.py DYNALINT [APPS]. It needs aws-cdk-lib for this Python, and on NODE_PATH.
"""

import json
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from apps import App

SYNTH = """for (const it of process.argv.slice(1)) {
  process.env.CDK_OUTDIR = require("path").dirname(it) + ".out";
  console.log(require(it).synth().directory);
}"""
DESIGN = ["id", "name", "partition_key", "sort_key"]
FIELDS = [*DESIGN, "billing_mode", "capacity", "time_to_live", "regions", "stream", "unknown"]


def understood(dynalint: str, directory: str) -> list[str]:
    command = [dynalint, "tables", "--format", "json"]
    listing = json.loads(subprocess.check_output(command, cwd=directory, stderr=subprocess.DEVNULL))
    facts: list[Any] = []
    for table in listing["tables"]:
        facts.append([table[it] for it in FIELDS])
        facts += [[table["id"], it] for it in table["indexes"] + table["attributes"]]
    for function in listing["functions"]:
        facts.append([function["id"], function["runtime"], function["settings"]])
    return sorted(json.dumps(it, sort_keys=True) for it in facts)


def main(dynalint: str, count: int, root: Path) -> int:
    apps = [root / str(seed) / ("app.py" if seed % 2 else "app.js") for seed in range(count)]
    for seed, path in enumerate(apps):
        path.parent.mkdir()
        path.write_text(App(seed, path.suffix == ".py").source())
    scripts = [str(it) for it in apps[::2]]
    outputs = subprocess.Popen(["node", "-e", SYNTH, *scripts], stdout=subprocess.PIPE, text=True)
    synthesized = {str(it): runpy.run_path(str(it))["app"].synth().directory for it in apps[1::2]}
    synthesized |= zip(scripts, outputs.communicate()[0].splitlines(), strict=True)
    failures = 0
    for path in apps:
        ours = understood(dynalint, str(path.parent))
        theirs = understood(dynalint, synthesized[str(path)])
        if ours != theirs or not theirs:
            failures += 1
            print(f"seed {path.parent.name}:", *sorted(set(ours) ^ set(theirs)), sep="\n  ")
    print(f"{count - failures} of {count} apps agree")
    return int(failures > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        total = int(sys.argv[2]) if len(sys.argv) > 2 else 12
        sys.exit(main(str(Path(sys.argv[1]).resolve()), total, Path(scratch)))
