//! The `tagfrag` program: its command line, its HTTP API and the page socket.
//!
//! A [`gateway::Gateway`] holds the parts that the other crates provide. [`http`] and [`page`] are the
//! ways in, and [`cli`] starts and stops it all.

mod arena_bots;
mod background_threads;
pub mod cli;
mod data_folder;
pub mod gateway;
pub mod http;
mod matches;
mod metrics;
pub mod page;
mod plant_maps;
mod replays;
mod watching;
