//! The gateway as its users meet it: the real binary, over real sockets.

mod access;
mod alarms;
mod embedding;
mod headless;
mod history;
mod lifecycle;
mod pages;
mod players;
mod socket;
mod support;
mod tags;
