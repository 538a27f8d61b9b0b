//! An unmodified Chocolate Doom joins one of our hosts over loopback UDP.
//!
//! Each command that it sends carries a byte of where it had its player 128 tics earlier, and each
//! of ours the same, so either side stops if the two games differ.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tagfrag_engine::{Control, Game, GameData, GameFile, Input, Rules, Stat, Stop};
use tagfrag_native::Native;

use super::arena::hosting;
use super::bot::Bot;
use crate::headless::rig::{A_SECOND, Rig, settings, shareware};
use crate::support::{PATIENCE, eventually};

const NATIVE_PEER: u32 = 0x8000_0001;
const A_TIC: Duration = Duration::from_micros(1_000_000 / A_SECOND as u64);

/// A host that keeps to the wall clock.
struct UdpHost {
    rig: Rig,
    bot: Bot,
    socket: UdpSocket,
    joiner: Option<SocketAddr>,
    start: Instant,
    next_tic: Instant,
    /// From tic 1.
    checksums: Vec<u32>,
}

impl UdpHost {
    fn new() -> Self {
        let mut rig = Rig::new(&hosting(Game::Doom, 2, Rules::Coop), shareware());
        rig.0.machine().checksum(1).unwrap();
        rig.run(A_SECOND);
        Self {
            rig,
            bot: Bot::new(1),
            socket: UdpSocket::bind("127.0.0.1:0").unwrap(),
            joiner: None,
            start: Instant::now(),
            next_tic: Instant::now(),
            checksums: Vec::new(),
        }
    }

    fn step(&mut self) -> Result<(), Stop> {
        self.next_tic += A_TIC;
        let mut buffer = [0; 1500];
        loop {
            let wait = self.next_tic.saturating_duration_since(Instant::now());
            let wait = wait.max(Duration::from_micros(1));
            self.socket.set_read_timeout(Some(wait)).unwrap();
            let Ok((length, from)) = self.socket.recv_from(&mut buffer) else {
                break;
            };
            self.joiner = Some(from);
            self.rig.0.receive(NATIVE_PEER, &buffer[..length]);
            self.send();
        }

        self.rig
            .0
            .set_time(self.start.elapsed().as_secs_f64() * 1e3);
        let stepped = self.rig.0.tic();
        self.send();
        stepped?;
        extend_checksums(&mut self.rig, &mut self.checksums);
        Ok(())
    }

    fn send(&mut self) {
        for (to, payload) in self.rig.0.take_packets() {
            assert_eq!(to, NATIVE_PEER);
            self.socket.send_to(&payload, self.joiner.unwrap()).unwrap();
        }
    }

    fn play_to(&mut self, tic: usize, native: &Native) {
        let start = Instant::now();
        while self.checksums.len() < tic {
            assert!(start.elapsed() < PATIENCE, "{}", native.log());
            self.bot.tic(&mut self.rig);
            self.step().unwrap();
        }
        assert_eq!(self.rig.stat(Stat::NetPlayers), 2, "{}", native.log());
    }

    fn wait(&mut self, steps: usize) {
        (0..steps).for_each(|_| self.step().unwrap());
    }
}

fn extend_checksums(rig: &mut Rig, checksums: &mut Vec<u32>) {
    let machine = rig.0.machine();
    while let Some(sum) = machine.checksum(checksums.len() as i32 + 1).unwrap() {
        checksums.push(sum);
    }
}

/// The checksums of a demo's first tics.
fn replay(demo: Vec<u8>, tics: usize) -> Vec<u32> {
    let data = GameData {
        companion: Some(GameFile {
            name: "match.lmp".into(),
            bytes: Arc::new(demo),
        }),
        ..shareware().into()
    };
    let mut rig = Rig::new(&settings(Game::Doom, None, "-playdemo match"), data);
    let mut checksums = Vec::new();
    extend_checksums(&mut rig, &mut checksums);
    while checksums.len() < tics {
        rig.run(1);
        extend_checksums(&mut rig, &mut checksums);
    }
    checksums[..tics].to_vec()
}

#[test]
fn chocolate_doom_joins_and_stays_in_sync_through_a_pause() {
    const TICS: usize = 12 * A_SECOND;
    let native = Native::new(Game::Doom, &shareware());
    let mut host = UdpHost::new();
    let mut joiner = native.join(host.socket.local_addr().unwrap(), "-record match");
    host.play_to(TICS / 2, &native);

    host.rig.0.apply(Input::Paused(true));
    host.wait(A_SECOND);
    let frozen = host.checksums.len();
    host.wait(2 * A_SECOND);
    assert_eq!(host.checksums.len(), frozen);
    host.rig.0.apply(Input::Paused(false));
    host.play_to(TICS + A_SECOND, &native);
    assert!(host.bot.activity.rounds_fired > 0);

    // It writes its demo when another player leaves.
    host.rig.key("F10", 0);
    host.wait(5);
    host.rig.pulse(Control::Confirm);
    let stop = (0..A_SECOND).find_map(|_| host.step().err());
    assert_eq!(stop, Some(Stop::Exited));
    eventually("the native game's end", || joiner.status());
    let demo = std::fs::read(native.path("match.lmp"));
    let demo = demo.unwrap_or_else(|error| panic!("{error}: {}", native.log()));

    // After the header, each tic has four bytes for each player, and ours start with its speed.
    let walking = demo[13..].chunks(8).filter(|tic| tic[0] != 0).count();
    assert!(walking > TICS / 2, "{walking}");
    assert!(replay(demo, TICS) == host.checksums[..TICS]);
}
