//! Real applications: each folder inside the one that `APPLICATIONS` names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::client::Client;
use crate::timing::{any_check, median, time};

/// The files of one application that are typed in, and the keystrokes in each.
const FILES: usize = 12;
const KEYSTROKES: usize = 5;

fn checkouts() -> Vec<(String, PathBuf)> {
    let Some(root) = std::env::var_os("APPLICATIONS") else { return Vec::new() };
    let entries = std::fs::read_dir(root).unwrap().map(Result::unwrap);
    let named = |it: std::fs::DirEntry| {
        (it.file_name().into_string().unwrap(), it.path().canonicalize().unwrap())
    };
    BTreeSet::from_iter(entries.map(named)).into_iter().collect()
}

pub fn beside_ripgrep(_: &Path) {
    let (mut ratios, mut megabytes) = (Vec::new(), 0.0_f64);
    for (name, root) in checkouts() {
        let Some(ripgrep) = time("rg", &root, &["-li", "dynamodb", "."], &[0]) else { return };
        let ours = any_check(&root);
        crate::as_long_as(&name, ours, "`rg -li dynamodb`", ripgrep);
        ratios.push(ours.milliseconds / ripgrep.milliseconds);
        megabytes = megabytes.max(ours.megabytes);
    }
    if let Some(worst) = ratios.iter().copied().reduce(f64::max) {
        let (count, median) = (ratios.len(), median(ratios));
        println!(
            "| {count} applications | at most {megabytes:.0} MB | | median {median:.1}x, worst {worst:.1}x the time |"
        );
    }
}

/// Types in the applications whose names are in `TYPED_IN`, with commas between.
pub fn keystrokes(_: &Path) {
    let wanted = std::env::var("TYPED_IN").unwrap_or_default();
    let is_wanted = |name: &str| wanted.split(',').any(|it| !it.is_empty() && name.contains(it));
    for (name, root) in checkouts().into_iter().filter(|(name, _)| is_wanted(name)) {
        let cold = any_check(&root);
        let watching =
            json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
        let mut client = Client::start(&root, &watching);
        let timed = files_with_calls(&root).into_iter().map(|it| type_in(&mut client, &root, &it));
        let (diagnostics, hovers): (Vec<_>, Vec<_>) = timed.unzip();
        for (work, times) in
            [("Keystroke to diagnostics", diagnostics), ("Hover during that check", hovers)]
        {
            let (worst, median) = (times.iter().copied().fold(0.0, f64::max), median(times));
            let [share, worst_share] = [median, worst].map(|it| it / cold.milliseconds);
            println!(
                "| {work}, {name} | median {median:.1} ms, worst file {worst:.1} ms | cold check: {cold} | {share:.2}x, {worst_share:.2}x the time |"
            );
        }
    }
}

/// An even sample, by path.
fn files_with_calls(root: &Path) -> Vec<String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dynalint"));
    let output = command.current_dir(root).args(["patterns", "--format", "json"]).output().unwrap();
    let listing: Value = serde_json::from_slice(&output.stdout).unwrap();
    let requests = listing["requests"].as_array().unwrap().iter();
    let is_code =
        |name: &&str| [".ts", ".js", ".py", ".go", ".java"].iter().any(|it| name.ends_with(it));
    let files: BTreeSet<_> =
        requests.filter_map(|it| it["location"]["file"].as_str()).filter(is_code).collect();
    files.iter().step_by(files.len().div_ceil(FILES)).map(|it| (*it).to_owned()).collect()
}

/// The milliseconds until diagnostics, and until a hover's answer. Each keystroke moves every line of
/// the file, and changes a suppression that names no rule, so that there is a diagnostic to wait for.
fn type_in(client: &mut Client, root: &Path, file: &str) -> (f64, f64) {
    let text = std::fs::read_to_string(root.join(file)).unwrap();
    let sign = if file.ends_with(".py") { "#" } else { "//" };
    let hover = json!({ "textDocument": { "uri": client.uri(file) }, "position": { "line": 9, "character": 9 } });
    client.open(file, &text);
    let keystroke = |count: usize| {
        let (rule, start) = (format!("{}-rule", "x".repeat(count + 1)), Instant::now());
        client.change(
            file,
            &json!({ "text": format!("{sign} dynalint: ignore[{rule}] typed\n{text}") }),
        );
        client.request("textDocument/hover", hover.clone());
        let hovered = start.elapsed();
        client.wait_for(file, |found| {
            found.iter().any(|it| it["message"].to_string().contains(&rule))
        });
        (start.elapsed().as_secs_f64() * 1e3, hovered.as_secs_f64() * 1e3)
    };
    // The first also waits for the check that opening the file starts.
    let (diagnostics, hovers) = (0..=KEYSTROKES).map(keystroke).skip(1).unzip();
    client.notify("textDocument/didClose", json!({ "textDocument": hover["textDocument"] }));
    (median(diagnostics), median(hovers))
}
