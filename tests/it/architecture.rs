//! The rules of docs/architecture.md, held against the source.

use walkdir::WalkDir;

use crate::support::repository;

/// Each module, with all the others that it may name.
const LAYERS: [(&str, &[&str]); 15] = [
    ("source", &[]),
    ("engine", &[]),
    ("syntax", &["source"]),
    ("interpret", &["source", "syntax"]),
    ("model", &["source", "engine", "syntax", "interpret"]),
    ("config", &["source", "engine", "model"]),
    ("load", &["source", "engine", "syntax", "interpret", "model", "config"]),
    ("link", &["source", "engine", "interpret", "model", "config", "load"]),
    ("cost", &["source", "engine", "model", "config"]),
    ("proof", &["source", "engine", "interpret", "model", "config", "cost"]),
    ("rules", &["source", "engine", "interpret", "model", "config", "cost", "proof"]),
    (
        "check",
        &[
            "source", "engine", "syntax", "model", "config", "load", "link", "cost", "proof",
            "rules",
        ],
    ),
    ("report", &["source", "engine", "model", "config", "link", "cost", "proof", "rules", "check"]),
    ("lsp", &["source", "engine", "model", "config", "load", "proof", "rules", "check", "report"]),
    ("cli", &["source", "config", "load", "rules", "check", "report", "lsp"]),
];

/// What a module could reach through the standard library or an allowed import, and must not.
const UNKNOWN_TO: [(&[&str], &[&str]); 8] = [
    (&["syntax", "interpret"], &["Dynamo", "dynamo", "TableName"]),
    (&["link"], &["load::stacks", "load::terraform", "load::patterns"]),
    (&["source"], &["DynamoDB"]),
    (
        &["engine", "model", "cost", "proof", "rules"],
        &["std::fs", "std::io", "std::env", "std::process", "println!"],
    ),
    (&["engine"], &["std::path"]),
    (&["model", "link", "cost", "proof", "rules"], &["Node", "parse_documents", "parse_yaml"]),
    (&["rules"], &["Database", "serde_json", "item_size(", "capacity::"]),
    (&["report", "lsp", "cli"], &["witness", "Prover", "Candidate"]),
];

/// The lines of a module's files that hold any of some words, leaving out its unit tests.
fn lines_with(module: &str, words: &[&str]) -> Vec<String> {
    let root = repository().join("src").join(module);
    assert!(root.is_dir(), "{module}");
    let files = WalkDir::new(root).into_iter().map(|it| it.unwrap().into_path());
    let mut found = Vec::new();
    for path in files.filter(|it| it.extension().is_some_and(|it| it == "rs")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests").next().unwrap().lines();
        found.extend(
            lines
                .filter(|line| words.iter().any(|it| line.contains(it)))
                .map(|line| format!("{}: {line}", path.display())),
        );
    }
    found
}

#[test]
fn imports_run_one_way() {
    assert_eq!(
        repository()
            .join("src")
            .read_dir()
            .unwrap()
            .filter(|it| it.as_ref().unwrap().path().is_dir())
            .count(),
        LAYERS.len()
    );
    for (module, allowed) in LAYERS {
        let others = LAYERS
            .iter()
            .map(|(name, _)| *name)
            .filter(|it| *it != module && !allowed.contains(it));
        let paths: Vec<_> =
            others.map(|name| format!("crate::{name}")).chain(["crate::{".to_owned()]).collect();
        assert_eq!(
            lines_with(module, &paths.iter().map(String::as_str).collect::<Vec<_>>()),
            [""; 0]
        );
    }
}

#[test]
fn each_module_keeps_to_its_own_concerns() {
    for (modules, words) in UNKNOWN_TO {
        modules.iter().for_each(|module| assert_eq!(lines_with(module, words), [""; 0]));
    }
}
