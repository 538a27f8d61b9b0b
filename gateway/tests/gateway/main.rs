//! Integration tests of the gateway as its users meet it: the real binary, over real sockets.

mod access;
mod administration;
mod alarm_settings;
mod alarms;
mod caller_limits;
mod durability;
mod embed_page;
mod feed;
mod flood;
mod guests;
mod headless;
mod historian;
mod history;
mod holds;
mod idle_guests;
mod in_process;
mod leaderboard;
mod lifecycle;
mod manual;
mod manual_links;
mod matches;
mod operating;
mod origins;
mod ownership;
mod pages;
mod plant;
mod play_rules;
mod players;
mod project_files;
mod proxies;
mod recordings;
mod relay;
mod released;
mod reload;
mod replay;
#[cfg(target_os = "linux")]
mod resource_limits;
mod restart;
#[cfg(target_os = "linux")]
mod retention;
mod rights;
mod roles;
mod sampling;
mod saves;
mod simulator;
#[cfg(target_os = "linux")]
mod small_disk;
mod socket;
mod starter;
mod status;
mod support;
mod system;
mod tags;
mod tickets;
mod users;
mod wads;
