//! The gateway as its users meet it: the real binary, over real sockets.

mod access;
mod alarm_settings;
mod alarms;
mod durability;
mod embedding;
mod headless;
mod history;
mod lifecycle;
mod ownership;
mod pages;
mod players;
mod relay;
mod reload;
mod restart;
mod rights;
mod roles;
mod sampling;
mod saves;
mod socket;
mod starter;
mod support;
mod system;
mod tags;
mod tickets;
mod users;
mod wads;
