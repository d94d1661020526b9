//! Tests of the command, as its users run it, and of the engine. One binary links faster than many.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod architecture;
mod changes;
mod clients;
mod code;
mod command;
mod cost;
mod discovery;
mod editor;
mod engine;
mod examples;
mod formats;
mod guide;
mod init;
mod measure;
mod one_design;
mod pattern_files;
mod prove;
mod reports;
mod robustness;
mod rules;
mod settings;
mod support;
mod suppressions;
mod terminal;
mod terraform;
mod unread;
