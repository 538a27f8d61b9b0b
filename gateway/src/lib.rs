//! The TagFrag gateway.
//!
//! [`tags`] is the hub: [`alarms`], [`players`], the [`plant`] and the [`historian`] meet only there. A
//! [`gateway::Gateway`] holds them, [`page`] and [`http`] are the ways in, and both ask [`access`].

pub mod access;
pub mod accounts;
pub mod alarms;
pub mod assets;
pub mod cli;
pub mod clock;
pub mod data_folder;
pub mod database;
pub mod feed;
pub mod gateway;
pub mod headless;
pub mod historian;
pub mod http;
pub mod linger;
pub mod meter;
pub mod metrics;
pub mod page;
pub mod plant;
pub mod players;
pub mod project;
pub mod refusal;
pub mod relay;
pub mod replay;
pub mod saves;
pub mod secret;
pub mod simulator;
mod suggestion;
pub mod system;
pub mod tags;
mod text_file;
pub mod tickets;
mod tls;
pub mod wads;
