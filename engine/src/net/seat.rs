//! A [`Play`] in a netgame.
//!
//! The machine never stops, because its network has to run. To pause, a seat stops making tic
//! commands, and lockstep then brings every seat to rest at the same tic, native ones too.

use super::link::Link;
use super::message::Message;
use super::pace::Pace;
use super::{HOST_PEER, LinkHealth, NetReport, Netgame};
use crate::machine::NetStatus;
use crate::{Devices, Module, Play, Stat, Stats, Stop, Tic};

/// What a [`Play`] keeps in a netgame.
pub(crate) struct Seat {
    is_host: bool,
    link: Link,
    pace: Pace,
    health: LinkHealth,
    tics: i32,
    lobby_players: i32,
    /// Whether the last picture had the pause banner.
    shows_banner: bool,
}

impl Seat {
    /// `None` for a game that is played alone.
    pub fn of(devices: &mut Devices) -> Option<Self> {
        let seat = Self {
            is_host: devices.net? != Netgame::Join,
            link: Link::default(),
            pace: Pace::rested(),
            health: LinkHealth::Lobby,
            tics: 0,
            lobby_players: 0,
            shows_banner: false,
        };
        seat.gate_keys(devices);
        Some(seat)
    }

    pub fn add_stats(&self, stats: &mut Stats) {
        let in_lobby = self.health == LinkHealth::Lobby;
        if in_lobby {
            *stats = Stats::default();
            stats.0[Stat::NetPlayers as usize] = self.lobby_players;
        }
        stats.0[Stat::Netgame as usize] = 1;
        stats.0[Stat::InLobby as usize] = in_lobby.into();
        stats.0[Stat::RttMs as usize] = self.link.round_trip_ms();
        stats.0[Stat::Paused as usize] |= i32::from(self.link.is_held());
    }

    /// Nothing that is pressed while the game cannot move may happen once it does.
    fn gate_keys(&self, devices: &mut Devices) {
        let at_rest = self.health == LinkHealth::Lobby || self.link.is_held();
        devices.keys.suspend(at_rest);
    }

    fn after_step(&mut self, status: &NetStatus, drew: bool, devices: &mut Devices) {
        let peers = match (self.is_host, status.connected) {
            (true, _) => status.joiners.as_slice(),
            (false, true) => &[HOST_PEER],
            (false, false) => &[],
        };
        self.link.tic(peers, &mut devices.port);
        self.lobby_players = status.lobby_players;

        let tics = status.tics - std::mem::replace(&mut self.tics, status.tics);
        // A frame from before the first tic is blank.
        if self.health == LinkHealth::Lobby && !(drew && status.tics > 0) {
            return;
        }
        if status.wiping || self.link.is_held() {
            self.pace = Pace::rested();
        } else {
            self.pace.step(tics);
        }
        self.health = match (status.connected, self.pace.is_starved()) {
            (false, _) => LinkHealth::Disconnected,
            (true, true) => LinkHealth::Starved,
            (true, false) => LinkHealth::Healthy,
        };
    }
}

impl<M: Module> Play<M> {
    /// Sets the wall clock, which counts only for round trips and silence.
    pub fn set_time(&mut self, now_ms: f64) {
        if let Some(seat) = &mut self.seat {
            seat.link.now_ms = now_ms;
        }
    }

    /// Takes a packet from a peer. There may be answers to send at once.
    pub fn receive(&mut self, from: u32, payload: &[u8]) {
        let pass_on = self.with_seat(|seat, devices| {
            if from == 0 || seat.is_host == (from == HOST_PEER) {
                return false;
            }
            seat.link.hear(from, payload, &mut devices.port);
            if Message::is_ours(payload) {
                return false;
            }
            devices.port.deliver(from, payload);
            seat.is_host
        });
        if pass_on == Some(true) {
            // The machine remembers a stop, and the next tic reports it.
            let _ = self.machine.run_network();
        }
    }

    /// The packets to send, each with its peer. An engine that has ended leaves its farewells here.
    pub fn take_packets(&mut self) -> Vec<(u32, Vec<u8>)> {
        (self.machine.module()).with_devices(|devices| devices.port.take_sent())
    }

    /// Tells a host that a peer has gone for good, so that the rest need not wait for it or for its
    /// hold on the pause. In the lobby it may join again.
    pub fn peer_left(&mut self, peer: u32) {
        if self.seat.as_ref().is_some_and(|seat| seat.is_host) {
            self.with_seat(|seat, devices| {
                devices.port.forget(peer);
                seat.link.keep(|id| id != peer, &mut devices.port);
            });
            // The machine remembers a stop, and the next tic reports it.
            let _ = self.machine.drop_peer(peer);
        }
    }

    /// The netgame as this seat sees it; the default for a game that is played alone.
    pub fn net(&self) -> NetReport {
        let report = |seat: &Seat| NetReport {
            health: seat.health,
            others_pausing: seat.link.other_holders(),
            silent: seat.link.silent(),
        };
        self.seat.as_ref().map(report).unwrap_or_default()
    }

    pub(crate) fn hold_the_match(&mut self, holds: bool) {
        self.with_seat(|seat, devices| seat.link.hold(holds, &mut devices.port));
    }

    pub(crate) fn net_tic(&mut self) -> Result<Tic, Stop> {
        let held = self.seat.as_ref().is_some_and(|seat| seat.link.is_held());
        if !held && !self.is_in_lobby() {
            self.press_what_the_engine_lacks()?;
        }
        self.machine.hold_tics(held)?;
        let drew = self.machine.step()?;
        self.machine.run_network()?;
        let status = self.machine.net_status()?;
        self.with_seat(|seat, devices| seat.after_step(&status, drew, devices));
        if self.is_in_lobby() {
            return Ok(Tic::default());
        }

        let banner_moved = (self.seat.as_mut())
            .is_some_and(|seat| std::mem::replace(&mut seat.shows_banner, held) != held);
        // A waiting engine draws the same frame again several times a second.
        let is_new = drew && (!held || self.machine.screen_changed()?) || banner_moved;
        Ok(Tic {
            picture: self.picture(is_new, held)?,
            sound: if held { None } else { self.mix()? },
        })
    }

    fn is_in_lobby(&self) -> bool {
        (self.seat.as_ref()).is_some_and(|seat| seat.health == LinkHealth::Lobby)
    }

    fn with_seat<R>(&mut self, action: impl FnOnce(&mut Seat, &mut Devices) -> R) -> Option<R> {
        let seat = self.seat.as_mut()?;
        Some(self.machine.module().with_devices(|devices| {
            let result = action(seat, devices);
            seat.gate_keys(devices);
            result
        }))
    }
}
