//! Tests of the command, as its users run it, and of the engine. One binary links faster than many.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod command;
mod discovery;
mod engine;
mod examples;
mod formats;
mod pattern_files;
mod rules;
mod settings;
mod support;
