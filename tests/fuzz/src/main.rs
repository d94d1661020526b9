//! The fuzz targets. They share one binary, and `TARGET` in the environment picks one.

#![no_main]

mod data;
mod project;
mod requests;
mod tree;

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("TARGET").as_deref() {
    Ok("expressions") => requests::run,
    Ok("tree") => tree::run,
    Ok("patterns") => |data| project::run(data, "a.dynalint.yaml"),
    Ok("templates") => |data| project::run(data, "template.yaml"),
    Ok("terraform") => |data| project::run(data, "main.tf"),
    Ok("code") => |data| project::run(data, "app.ts"),
    Ok("go") => |data| project::run(data, "main.go"),
    Ok("java") => |data| project::run(data, "App.java"),
    Ok("data") => data::run,
    _ => panic!(
        "TARGET must be expressions, tree, patterns, templates, terraform, code, go, java or data"
    ),
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| TARGET(data));
