//! Frames for each second of the server's processor time, when every frame is answered at once.

use std::time::{Duration, Instant};

use super::players::{Players, Reaction, SEATS_PER_ARENA};
use super::server::{Kind, Server};
use crate::Run;
use crate::figure::{Figure, Target};
use crate::load::{Cores, Stopwatch, each};

/// How many frames are under way between a host and each joiner. With many, the server's own code
/// counts most, and with one, the system's cost of a write.
const DEPTHS: [(usize, &str); 2] = [(16, "in bursts of 16"), (1, "one at a time")];
/// Long enough for Node's compiler.
const WARM_UP: Duration = Duration::from_millis(400);
/// Short enough for a host to stay within the relay's limit on its rate.
const WINDOW: Duration = Duration::from_millis(800);

fn answer_for(players: &mut Players, time: Duration) -> u64 {
    let (start, before) = (Instant::now(), players.heard());
    while start.elapsed() < time {
        players.turn(Reaction::Answer);
    }
    players.heard() - before
}

/// Thousands of frames, at each depth.
fn saturate(cores: &Cores, kind: Kind, arenas: usize) -> [f64; 2] {
    let server = cores.serve(|| Server::start(kind, arenas));
    let mut players = Players::seat(&server, arenas);
    DEPTHS.map(|(depth, shape)| {
        for host in (0..players.count()).step_by(SEATS_PER_ARENA) {
            players.speak(host, depth);
        }
        answer_for(&mut players, WARM_UP);
        let stopwatch = Stopwatch::start(server.pid());
        let frames = answer_for(&mut players, WINDOW);
        let used = stopwatch.read();
        used.report(&format!("{}, {shape}", kind.name()));
        assert_eq!(players.settle(&mut Vec::new()), 0, "frames were dropped");
        frames as f64 / used.server / 1e3
    })
}

pub fn measure(run: Run) {
    let (cores, arenas) = (Cores::divide(), super::arenas(run));
    let kinds = [Kind::TagFrag, Kind::Tungstenite, Kind::Node];
    let repeat = |_| kinds.map(|kind| saturate(&cores, kind, arenas));
    let repeats: Vec<_> = (0..run.repeats()).map(repeat).collect();
    for (depth, (_, shape)) in DEPTHS.iter().enumerate() {
        let rates = |kind: usize| each(&repeats, |repeat| repeat[kind][depth]);
        let seats = arenas * SEATS_PER_ARENA;
        let measure = format!("Relay frames per core, {seats} seats, {shape}");
        for (baseline, least) in [(1, 1.0), (2, 3.0)] {
            Figure::new(&measure, "k/s", rates(0))
                .against(kinds[baseline].name(), rates(baseline))
                .print(Target::AtLeast(least));
        }
    }
}
