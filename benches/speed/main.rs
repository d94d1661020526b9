//! Times dynalint beside its peers, with proofs on, and prints a table. docs/performance.md says how
//! to run it.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a benchmark that cannot run should stop")]

mod applications;
#[path = "../../tests/it/editor/client.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod client;
mod export;
mod inputs;
mod limits;
mod shapes;
mod timing;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::json;

use self::client::Client;
use self::timing::{Timing, any_check, dynalint, median, time};

const TABLES: usize = 500;

type Build = fn(&Path, usize);
type Group = (&'static str, fn(&Path));

fn main() {
    let groups: [Group; 13] = [
        ("applications", applications::beside_ripgrep),
        ("keystrokes", applications::keystrokes),
        ("templates", templates),
        ("terraform", terraform),
        ("cdk", cdk),
        ("repository", repository),
        ("base", base),
        ("scaling", scaling),
        ("limits", limits),
        ("commands", commands),
        ("export", export),
        ("editor", editor),
        // Last, since a process starts out with the peak memory of this one.
        ("plan", plan),
    ];
    let wanted: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    println!("| Work | dynalint | Beside | Ratio |\n|---|---|---|---|");
    for (_, run) in
        groups.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name))
    {
        run(tempfile::tempdir().unwrap().path());
    }
}

fn faster(work: &str, ours: Timing, peer: &str, theirs: Option<Timing>) {
    match theirs {
        Some(theirs) => println!(
            "| {work} | {ours} | {peer}: {theirs} | {:.1}x faster |",
            theirs.milliseconds / ours.milliseconds
        ),
        None => println!("| {work} | {ours} | {peer}: not run | |"),
    }
}

fn as_long_as(work: &str, ours: Timing, other: &str, theirs: Timing) {
    println!(
        "| {work} | {ours} | {other}: {theirs} | {:.2}x the time |",
        ours.milliseconds / theirs.milliseconds
    );
}

fn templates(root: &Path) {
    let rules =
        std::env::var_os("GUARD_RULES").map(|path| Path::new(&path).canonicalize().unwrap());
    let cases = [
        ("One template with its access patterns", 3..4, true),
        ("500 templates", 0..TABLES, false),
        ("500 templates with their access patterns", 0..TABLES, true),
    ];
    for (work, numbers, with_patterns) in cases {
        let directory = root.join(work);
        let templates = inputs::services(&directory, numbers, with_patterns);
        let guard = rules.clone().and_then(|rules| {
            let arguments: Vec<PathBuf> =
                ["validate".into(), "--rules".into(), rules, "--data".into()]
                    .into_iter()
                    .chain(templates)
                    .collect();
            time("cfn-guard", &directory, &arguments, &[0, 19])
        });
        faster(work, dynalint(&directory, &["check"]), "cfn-guard", guard);
    }
}

fn terraform(root: &Path) {
    inputs::terraform(root, TABLES);
    faster(
        "500 Terraform tables",
        dynalint(root, &["check"]),
        "tflint",
        time("tflint", root, &[""; 0], &[0, 2]),
    );
}

/// Synthesis alone, with no compiler before it and no linter after.
fn cdk(root: &Path) {
    let modules = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools/cdk/node_modules");
    let modules = std::env::var_os("NODE_PATH").map_or(modules, PathBuf::from);
    for (work, tables) in [("A CDK app with one table", 1), ("A CDK app with 20 tables", 20)] {
        let (app, output) = (root.join(work), root.join(format!("{tables}.out")));
        inputs::cdk_app(&app, tables);
        let command = [
            format!("NODE_PATH={}", modules.display()),
            format!("CDK_OUTDIR={}", output.display()),
            "node".to_owned(),
            "app.js".to_owned(),
        ];
        let synth = modules.is_dir().then(|| time("env", &app, &command, &[0])).flatten();
        faster(work, dynalint(&app, &["check"]), "its synthesis", synth);
    }
}

fn repository(_: &Path) {
    let Some(root) = std::env::var_os("LARGE_REPOSITORY").map(PathBuf::from) else { return };
    let Some(ripgrep) = time("rg", &root, &["-li", "dynamodb", "."], &[0]) else { return };
    as_long_as("A large repository", any_check(&root), "`rg -li dynamodb`", ripgrep);
}

fn base(root: &Path) {
    for (work, tables) in [("one table", 3..4), ("500 tables, one of them changed", 0..TABLES)] {
        let root = root.join(work);
        inputs::services(&root, tables, true);
        for arguments in [
            "init",
            "add --all",
            "-c user.name=bench -c user.email=bench@example.com commit --message=Start",
        ] {
            assert!(
                Command::new("git")
                    .current_dir(&root)
                    .args(arguments.split(' '))
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
        }
        inputs::write(
            root.join("service-3/template.yaml"),
            inputs::template(3..4).replace("by-status", "by-state"),
        );
        as_long_as(
            &format!("`--base HEAD --new-only`, {work}"),
            dynalint(&root, &["check", "--base", "HEAD", "--new-only"]),
            "plain check",
            dynalint(&root, &["check"]),
        );
    }
}

/// Each input at some size, and at ten times that.
fn scaling(root: &Path) {
    let cases: [(&str, usize, Build); 8] = [
        ("tables", 200, |root, size| _ = inputs::services(root, 0..size, true)),
        ("patterns of one table", 50, inputs::many_patterns),
        ("indexes of one table", 2, inputs::many_indexes),
        ("findings in one file", 200, inputs::many_findings),
        ("source files", 200, inputs::application),
        ("handlers behind one index", 20, shapes::barrel),
        ("modules in each of eight layers", 10, shapes::layers),
        ("entities of one table", 10, shapes::entities),
    ];
    for (work, size, build) in cases {
        let [small, large] = [size, size * 10].map(|size| {
            let root = root.join(format!("{size} {work}"));
            build(&root, size);
            dynalint(&root, &["check"])
        });
        let (time, memory) =
            (large.milliseconds / small.milliseconds, large.megabytes / small.megabytes);
        println!(
            "| {} {work} | {large} | {size}: {small} | {time:.1}x the time, {memory:.1}x the memory |",
            size * 10
        );
    }
}

fn limits(root: &Path) {
    for (work, name, text) in limits::inputs() {
        let directory = root.join(work);
        inputs::write(directory.join(name), text);
        let ours = any_check(&directory);
        println!("| A limit used up by {work} | {ours} | | |");
    }
}

fn commands(root: &Path) {
    inputs::services(&root.join("declared"), 0..TABLES, true);
    inputs::services(&root.join("bare"), 0..TABLES, false);
    let formats = [
        ("check", "short json sarif github gitlab junit"),
        ("cost", "text json markdown html"),
        ("prove", "text json"),
        ("tables", "json"),
        ("patterns", "json"),
    ];
    let plain = dynalint(&root.join("declared"), &["check"]);
    for (command, format) in formats
        .iter()
        .flat_map(|(command, formats)| formats.split(' ').map(move |it| (command, it)))
    {
        let timing = dynalint(&root.join("declared"), &[command, "--format", format]);
        as_long_as(
            &format!("`{command} --format {format}`, 500 tables"),
            timing,
            "plain check",
            plain,
        );
    }
    as_long_as(
        "`init --stdout`, 500 tables",
        dynalint(&root.join("bare"), &["init", "--stdout"]),
        "plain check",
        plain,
    );
}

fn plan(root: &Path) {
    inputs::plan(root, 200_000_000);
    let Some(ripgrep) = time("rg", root, &["--count-matches", "dynamodb", "plan.json"], &[0])
    else {
        return;
    };
    as_long_as(
        "A one-line plan of 200 MB",
        dynalint(root, &["check"]),
        "`rg --count-matches`",
        ripgrep,
    );
}

fn export(root: &Path) {
    let [small, large] = [200_000, 2_000_000].map(|items| {
        let root = root.join(items.to_string());
        export::make(&root, items);
        let ours = dynalint(&root, &["measure", "export"]);
        let theirs = (items < 1_000_000)
            .then(|| time("duckdb", &root, &["-c", export::QUERY], &[0]))
            .flatten();
        faster(&format!("`measure`, an export of {items} items"), ours, "DuckDB", theirs);
        ours
    });
    println!(
        "| Ten times the items | {large} | {small} | {:.2}x the memory |",
        large.megabytes / small.megabytes
    );
}

fn editor(root: &Path) {
    inputs::services(&root.join("templates"), 0..TABLES, true);
    keystrokes(
        "500 templates with patterns",
        &root.join("templates"),
        "service-3/template.yaml",
        ("AttributeType: S", "AttributeType: X"),
        2000,
    );
    inputs::application(&root.join("code"), 500);
    keystrokes(
        "500 source files",
        &root.join("code"),
        "service-0/src/orders3.ts",
        ("ByEmail", "ByMail"),
        1000,
    );
    inputs::terraform(&root.join("terraform"), TABLES);
    keystrokes(
        "500 tables in one Terraform module",
        &root.join("terraform"),
        "table_3.tf",
        ("type = \"S\"", "type = \"X\""),
        1000,
    );
}

/// Types a fault into a file and takes it out again, many times.
fn keystrokes(work: &str, root: &Path, file: &str, (right, wrong): (&str, &str), edits: usize) {
    let text = std::fs::read_to_string(root.join(file)).unwrap();
    let mut client = Client::start(
        root,
        &json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } }),
    );
    client.open(file, &text);
    let mut type_keys = |count: usize| {
        let keystroke = |at: usize| {
            let (is_faulty, start) = (at.is_multiple_of(2), Instant::now());
            client.change(file, &json!({ "text": if is_faulty { text.replacen(right, wrong, 1) } else { text.clone() } }));
            client.wait_for(file, |found| {
                found
                    .iter()
                    .any(|it| it["code"] == "invalid-table" || it["code"] == "invalid-request")
                    == is_faulty
            });
            start.elapsed().as_secs_f64() * 1e3
        };
        let milliseconds = median((0..count).map(keystroke).collect());
        Timing { milliseconds, megabytes: resident_megabytes(client.server.id()) }
    };
    let (early, late) = (type_keys(200), type_keys(edits));
    as_long_as(
        &format!("Keystroke to diagnostics, {work}"),
        early,
        "cold check",
        dynalint(root, &["check"]),
    );
    println!(
        "| The same after {edits} edits | {late} | | {:.2}x the memory |",
        late.megabytes / early.megabytes
    );
}

fn resident_megabytes(process: u32) -> f64 {
    let output =
        Command::new("ps").args(["-o", "rss=", "-p", &process.to_string()]).output().unwrap();
    String::from_utf8_lossy(&output.stdout).trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}
