//! The `squall` command, as a user runs it.
#![cfg(target_os = "linux")]

mod check;
mod clock;
mod debugging;
mod docs;
mod downloads;
mod engine;
mod exec;
mod go_module;
mod hosts;
mod mishaps;
mod place;
mod plain;
mod reports;
mod serve;
mod shim;
mod snapshots;
mod user_files;
