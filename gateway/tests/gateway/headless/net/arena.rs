//! Seats on one wire, stepped together, whose checksums are compared at every tic.

use std::collections::BTreeMap;

use tagfrag_engine::{
    Game, GameData, HOST_PEER, Input, LinkHealth, Netgame, Rules, Settings, Stat, Stop, Tic,
};

use super::bot::Bot;
use super::wire::{Packet, Quality, Wire};
use crate::headless::rig::{A_SECOND, E1M1, Rig, data, settings};

pub fn hosting(game: Game, players: u8, rules: Rules) -> Settings {
    Settings {
        net: Some(Netgame::Host { players, rules }),
        ..settings(game, E1M1, "")
    }
}

pub fn joining(game: Game) -> Settings {
    Settings {
        net: Some(Netgame::Join),
        ..settings(game, None, "")
    }
}

#[derive(Debug, PartialEq)]
pub enum Failure {
    Desynchronised { peer: u32, tic: i32 },
    Stopped { peer: u32, stop: Stop },
}

pub struct Seat {
    pub rig: Rig,
    pub bot: Option<Bot>,
    /// What its last step gave.
    pub output: Tic,
    /// The game tic that it has reached.
    pub tics: i32,
}

pub struct Arena {
    pub wire: Wire,
    pub seats: BTreeMap<u32, Seat>,
    /// From tic 1, as the first seat to get there had them.
    checksums: Vec<u32>,
    steps: u64,
}

impl Arena {
    pub fn empty(quality: Quality) -> Self {
        Self {
            wire: Wire::new(quality, 1993),
            seats: BTreeMap::new(),
            checksums: Vec::new(),
            steps: 0,
        }
    }

    /// Peers 1 to `players` in a deathmatch that has yet to take its first step.
    pub fn seated(game: Game, players: u8, quality: Quality) -> Self {
        let mut arena = Self::empty(quality);
        let host = hosting(game, players, Rules::Deathmatch);
        arena.seat(HOST_PEER, &host, data(game));
        for peer in 2..=players {
            let settings = Settings {
                player_class: peer % 3,
                ..joining(game)
            };
            arena.seat(peer.into(), &settings, data(game));
        }
        arena
    }

    /// The same, past its opening wipe and with weapons ready.
    pub fn playing(game: Game, players: u8, quality: Quality) -> Self {
        let mut arena = Self::seated(game, players, quality);
        arena.play(2 * A_SECOND);
        arena
    }

    pub fn seat(&mut self, peer: u32, settings: &Settings, data: impl Into<GameData>) {
        let mut rig = Rig::new(settings, data);
        assert_eq!(rig.0.machine().checksum(1), Ok(None));
        let seat = Seat {
            rig,
            bot: None,
            output: Tic::default(),
            tics: 0,
        };
        self.seats.insert(peer, seat);
    }

    pub fn add_bots(&mut self) {
        for (&peer, seat) in &mut self.seats {
            seat.bot = Some(Bot::new(peer.into()));
        }
    }

    pub fn rig(&mut self, peer: u32) -> &mut Rig {
        &mut self.seats.get_mut(&peer).unwrap().rig
    }

    pub fn pause(&mut self, peer: u32, holds: bool) {
        self.rig(peer).0.apply(Input::Paused(holds));
    }

    /// Ends a joiner without a word from its engine, as when its page is closed.
    pub fn leave(&mut self, peer: u32) {
        self.seats.remove(&peer);
        self.rig(HOST_PEER).0.peer_left(peer);
    }

    pub fn stats(&mut self, stat: Stat) -> Vec<i32> {
        let seats = self.seats.values_mut();
        seats.map(|seat| seat.rig.stat(stat)).collect()
    }

    pub fn healths(&self) -> Vec<LinkHealth> {
        let seats = self.seats.values();
        seats.map(|seat| seat.rig.0.net().health).collect()
    }

    /// The tic that every seat has reached.
    pub fn tics(&self) -> i32 {
        self.seats.values().map(|seat| seat.tics).min().unwrap()
    }

    /// A thirty-fifth of a second.
    pub fn step(&mut self) -> Result<(), Failure> {
        self.steps += 1;
        let now_ms = self.steps * 1000 / A_SECOND as u64;
        while let Some((at_ms, packet)) = self.wire.arrival(now_ms) {
            if let Some(seat) = self.seats.get_mut(&packet.to) {
                seat.rig.0.set_time(at_ms as f64);
                seat.rig.0.receive(packet.from, &packet.payload);
                seat.send(packet.to, at_ms, &mut self.wire);
            }
        }
        for (&peer, seat) in &mut self.seats {
            if let Some(bot) = &mut seat.bot {
                bot.tic(&mut seat.rig);
            }
            seat.rig.0.set_time(now_ms as f64);
            let output = seat.rig.0.tic();
            seat.send(peer, now_ms, &mut self.wire);
            seat.output = output.map_err(|stop| Failure::Stopped { peer, stop })?;
            seat.compare(peer, &mut self.checksums)?;
        }
        Ok(())
    }

    /// Returns how many tics the match moved on.
    pub fn run(&mut self, steps: usize) -> i32 {
        let before = self.tics();
        (0..steps).for_each(|_| self.step().unwrap());
        self.tics() - before
    }

    #[track_caller]
    pub fn run_until(&mut self, seconds: usize, mut reached: impl FnMut(&mut Self) -> bool) {
        let in_time = (0..seconds * A_SECOND).any(|_| {
            self.run(1);
            reached(self)
        });
        assert!(in_time, "at tic {}: {:?}", self.tics(), self.healths());
    }

    /// Runs until every seat has played this many more tics.
    #[track_caller]
    pub fn play(&mut self, tics: usize) {
        let goal = self.tics() + tics as i32;
        self.run_until(20 + tics / 10, |arena| arena.tics() >= goal);
    }

    pub fn run_to_failure(&mut self, seconds: usize) -> Failure {
        let failure = (0..seconds * A_SECOND).find_map(|_| self.step().err());
        failure.expect("nothing failed")
    }
}

impl Seat {
    fn send(&mut self, from: u32, now_ms: u64, wire: &mut Wire) {
        for (to, payload) in self.rig.0.take_packets() {
            wire.send(now_ms, Packet { from, to, payload });
        }
    }

    fn compare(&mut self, peer: u32, checksums: &mut Vec<u32>) -> Result<(), Failure> {
        let is_alone = self.rig.0.net().health == LinkHealth::Disconnected;
        let machine = self.rig.0.machine();
        let reached = machine.game_tics().unwrap();
        let first = std::mem::replace(&mut self.tics, reached) + 1;
        for tic in (first..=reached).filter(|_| !is_alone) {
            let sum = machine.checksum(tic).unwrap().unwrap();
            match checksums.get(tic as usize - 1) {
                None => checksums.push(sum),
                Some(&agreed) if agreed == sum => {}
                Some(_) => return Err(Failure::Desynchronised { peer, tic }),
            }
        }
        Ok(())
    }
}
