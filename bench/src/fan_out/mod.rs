//! Tag changes on their way to many subscribers, against Mosquitto. Each server has one core.
//!
//! Change number `n` gives the value `n` to tag `n % tags`. Every subscriber has every tag, and has
//! to get every change in order, or the run fails.

mod gateway;
mod mosquitto;

use std::net::TcpStream;
use std::ops::Range;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::Run;
use crate::figure::{Figure, Target};
use crate::load::{Cores, Sockets, Stopwatch, allow_open_files, each};

const SUBSCRIBERS: usize = 100;
const TAGS: usize = 100;
/// How many changes are published together.
const BATCHES: [(u64, &str); 2] = [(100, "written 100 at a time"), (1, "written one at a time")];
/// How far the publisher may be ahead of the slowest subscriber, so that neither server drops.
const LEAD: u64 = 1000;
const WARM_UP: Duration = Duration::from_millis(300);
/// Whole seconds, as the gateway's limit on a page's frames has them.
const WINDOW: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(30);

/// A server whose tags hold the changes `0..tags` at its start.
trait Hub: Sync {
    const NAME: &str;

    fn start(tags: usize) -> Self;

    fn pid(&self) -> u32;

    /// A socket that is about to get the present value of each tag, in order.
    fn subscribe(&self) -> TcpStream;

    /// What makes changes.
    fn publisher(&self) -> impl FnMut(Range<u64>);

    /// Takes whole messages off `input`, and gives `hear` the tag and the value of each change.
    fn read(input: &mut &[u8], answer: &mut Vec<u8>, hear: impl FnMut(u64, u64));
}

/// Takes `before` and the digits after it off `input`. A JSON parser would cost more than a server.
fn number(input: &mut &[u8], before: &[u8]) -> u64 {
    let Some(mut rest) = input.strip_prefix(before) else {
        panic!("not a change: {}", String::from_utf8_lossy(input));
    };
    let mut number = 0;
    while let [digit @ b'0'..=b'9', more @ ..] = rest {
        (number, rest) = (number * 10 + u64::from(digit - b'0'), more);
    }
    *input = rest;
    number
}

/// Takes a good sample off `input`, up to its closing brace, and returns its value.
fn sample(input: &mut &[u8]) -> u64 {
    let value = number(input, br#"{"value":"#);
    number(input, br#","quality":192,"timestamp":"#);
    value
}

struct Audience {
    sockets: Sockets,
    tags: u64,
    /// How many changes each subscriber has had.
    heard: Vec<u64>,
}

impl Audience {
    fn turn<H: Hub>(&mut self) {
        self.sockets.turn(|subscriber, input, answer| {
            let next = &mut self.heard[subscriber];
            let mut next_tag = *next % self.tags;
            H::read(input, answer, |tag, value| {
                assert_eq!((tag, value), (next_tag, *next), "a change was skipped");
                *next += 1;
                next_tag = if tag + 1 == self.tags { 0 } else { tag + 1 };
            });
        });
    }

    fn slowest(&self) -> u64 {
        self.heard.iter().copied().min().unwrap()
    }

    fn catch_up<H: Hub>(&mut self, changes: u64) {
        let start = Instant::now();
        while self.slowest() < changes {
            assert!(start.elapsed() < PATIENCE, "changes were lost");
            self.turn::<H>();
        }
    }

    /// Has changes published for this long, and returns how many a second everybody had by its
    /// end. The rest are then checked too.
    fn follow<H: Hub>(&mut self, hub: &H, batch: u64, time: Duration) -> f64 {
        let (first, start) = (self.slowest(), Instant::now());
        let mut next = first;
        let (orders, ordered) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(|| ordered.into_iter().for_each(hub.publisher()));
            while start.elapsed() < time {
                let limit = self.slowest() + LEAD;
                while next + batch <= limit {
                    orders.send(next..next + batch).unwrap();
                    next += batch;
                }
                self.turn::<H>();
            }
            let rate = (self.slowest() - first) as f64 / start.elapsed().as_secs_f64();
            self.catch_up::<H>(next);
            drop(orders);
            rate
        })
    }
}

/// Thousands of deliveries a second, for each size of batch.
fn deliver<H: Hub>(cores: &Cores, subscribers: usize, tags: usize) -> [f64; 2] {
    let hub = cores.serve(|| H::start(tags));
    let mut audience = Audience {
        sockets: Sockets::new(),
        tags: tags as u64,
        heard: Vec::new(),
    };
    for _ in 0..subscribers {
        audience.sockets.add(hub.subscribe());
        audience.heard.push(0);
        audience.catch_up::<H>(tags as u64);
    }
    BATCHES.map(|(batch, shape)| {
        // This also uses up the burst that the gateway's limit on frames allows.
        audience.follow(&hub, batch, WARM_UP);
        let stopwatch = Stopwatch::start(hub.pid());
        let rate = audience.follow(&hub, batch, WINDOW);
        stopwatch.read().report(&format!("{}, {shape}", H::NAME));
        rate * subscribers as f64 / 1e3
    })
}

pub fn measure(run: Run) {
    let (subscribers, tags) = (SUBSCRIBERS * run.scale, TAGS * run.scale);
    allow_open_files(subscribers);
    let cores = Cores::divide();
    let repeat = |_| {
        let ours = deliver::<gateway::Pages>(&cores, subscribers, tags);
        (
            ours,
            deliver::<mosquitto::Broker>(&cores, subscribers, tags),
        )
    };
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..run.repeats()).map(repeat).unzip();
    for (place, (_, shape)) in BATCHES.iter().enumerate() {
        let measure =
            format!("Changes of {tags} tags delivered to {subscribers} subscribers, {shape}");
        Figure::new(measure, "k/s", each(&ours, |rates| rates[place]))
            .against(mosquitto::Broker::NAME, each(&theirs, |rates| rates[place]))
            .print(Target::AtLeast(2.0));
    }
}
