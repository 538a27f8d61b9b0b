//! The gateway as its users meet it: the real binary, over real sockets.

mod access;
mod alarms;
mod embedding;
mod headless;
mod history;
mod lifecycle;
mod ownership;
mod pages;
mod players;
mod relay;
mod rights;
mod roles;
mod saves;
mod socket;
mod support;
mod tags;
mod tickets;
mod users;
mod wads;
