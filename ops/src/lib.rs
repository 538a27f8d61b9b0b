//! The build tools: they fetch TagFrag's pinned inputs, build the assets that the gateway embeds,
//! and run the lints, the tests and the benchmarks.
//!
//! The `ops/` scripts run this crate's binary. Under a plain `cargo build` or `cargo install`, the
//! build script of `gateway/assets` calls the library instead. Both use the same [`Cache`].

pub mod adapters;
mod archive;
pub mod assets;
pub mod bench;
mod cache;
pub mod certificates;
#[cfg(unix)]
pub mod database;
mod download;
pub mod engines;
mod error;
mod filesystem;
pub mod freedoom;
pub mod gateway;
mod glue;
pub mod inputs;
pub mod lint;
mod manifest;
pub mod npm;
pub mod peers;
pub mod pictures;
pub mod process;
pub mod test_report;
pub mod testing;
pub mod tools;
mod typings;
pub mod web;

#[cfg(test)]
mod test_server;

pub use cache::{Cache, sha256};
pub use error::{Error, Result};
use filesystem::files_in;
pub use filesystem::{files, read, write};
pub use process::announce;
pub use tagfrag_bootstrap::{Profile, root, target_dir};
