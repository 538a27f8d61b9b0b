//! What a crowd of watchers costs the gateway, and the players of the match that it watches.

use std::io::Write;
use std::time::{Duration, Instant};

use tagfrag_e2e::Gateway;
use tagfrag_engine::recording::WatchMessage;
use tagfrag_protocol::{Reply, Request, WATCH_PATH, WatchClaim};

use crate::figure::{Figure, Target, percentile};
use crate::load::pause::frame;
use crate::load::websocket::{self, BINARY, TEXT};
use crate::load::{Cores, Sockets, Stopwatch, allow_open_files, each};
use crate::matches::seats::Seats;
use crate::options::RunOptions;

const WATCHERS: usize = 500;
const WINDOW: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(60);

/// Scripted watchers, each with a page socket and a socket for the log. They do not run the log.
struct Watchers {
    port: u16,
    sockets: Sockets,
    /// For each socket, how much of the log it has had. A page socket has `None`.
    received: Vec<Option<usize>>,
}

impl Watchers {
    /// Returns when every watcher has had a part of the log.
    fn join(port: u16) -> Self {
        let mut watchers = Self {
            port,
            sockets: Sockets::new(),
            received: Vec::new(),
        };
        let start = Instant::now();
        for number in 0..WATCHERS {
            let claim = Box::new(WatchClaim {
                source: "arena:a0".into(),
                session: format!("watcher{number:09}"),
                ..WatchClaim::default()
            });
            let requests = [
                Request::Hello { token: None },
                Request::Watch { id: 1, claim },
            ];
            let mut page = websocket::open(port, "/api/v1/socket");
            page.write_all(&requests.each_ref().map(frame).concat())
                .unwrap();
            watchers.sockets.add(page);
            watchers.received.push(None);
            while watchers.lengths().filter(|&length| length > 0).count() <= number {
                assert!(start.elapsed() < TIMEOUT, "watcher {number} got no log");
                watchers.poll();
            }
        }
        watchers
    }

    fn lengths(&self) -> impl Iterator<Item = usize> {
        self.received.iter().flatten().copied()
    }

    fn poll(&mut self) {
        let mut views = Vec::new();
        self.sockets.poll(|number, input, answer| {
            if let Some(length) = &mut self.received[number] {
                while let Some(frame) = websocket::take(input, BINARY, answer) {
                    *length += WatchMessage::decode(frame).unwrap().log.len();
                }
                return;
            }
            while let Some(frame) = websocket::take(input, TEXT, answer) {
                for reply in serde_json::from_slice::<Vec<Reply>>(frame).unwrap() {
                    match reply {
                        Reply::Watching { view, .. } => views.extend(view),
                        Reply::Refused { message, .. } => panic!("{message}"),
                        _ => {}
                    }
                }
            }
        });
        for view in views {
            let target = format!("/{WATCH_PATH}{}?ticket={}", view.recording, view.ticket);
            let (mut socket, mut offset) = (websocket::open(self.port, &target), Vec::new());
            websocket::put(&mut offset, BINARY, &0_u32.to_le_bytes());
            socket.write_all(&offset).unwrap();
            self.sockets.add(socket);
            self.received.push(Some(0));
        }
    }
}

/// One window of the match.
struct Window {
    core_percent: f64,
    /// For each frame that reached a seat, its time of arrival less its place in the match, in ms.
    arrivals: Vec<f64>,
}

fn play(gateway: &Gateway, seats: &mut Seats) -> Window {
    seats.time_frames();
    let stopwatch = Stopwatch::start(gateway.pid());
    seats.play(WINDOW);
    let usage = stopwatch.read();
    Window {
        core_percent: 100.0 * usage.server / usage.wall,
        arrivals: seats.time_frames(),
    }
}

/// The same match without watchers, and then with them.
fn observe(cores: &Cores) -> [Window; 2] {
    let gateway = cores.serve(Gateway::with_empty_page);
    let mut seats = Seats::join(gateway.port, 1);
    seats.play(WINDOW / 2);
    let alone = play(&gateway, &mut seats);

    let (port, (joined, has_joined)) = (gateway.port, std::sync::mpsc::channel());
    let (stop, is_stopped) = std::sync::mpsc::channel::<()>();
    let crowd = std::thread::spawn(move || {
        // The watchers share the seats' core, and must not delay the seats' reading.
        rustix::process::nice(19).unwrap();
        let mut watchers = Watchers::join(port);
        let at_first = watchers.lengths().max().unwrap();
        joined.send(()).unwrap();
        while is_stopped.try_recv().is_err() {
            watchers.poll();
        }
        let (least, most) = (watchers.lengths().min(), watchers.lengths().max());
        let [least, most] = [least, most].map(|length| length.unwrap() - at_first);
        assert!(most > 0 && least > most * 9 / 10, "a watcher fell behind");
    });
    while has_joined.try_recv().is_err() {
        assert!(!crowd.is_finished(), "the watchers could not join");
        seats.play(Duration::from_millis(100));
    }
    let watched = play(&gateway, &mut seats);
    stop.send(()).unwrap();
    crowd.join().unwrap();
    [alone, watched]
}

/// How late a share of the frames reached the players in each window. The earliest frame of both
/// windows counts as on time, so that a delay of every frame shows too.
fn lateness(windows: &[Window; 2], share: f64) -> [f64; 2] {
    let percentiles = |share| windows.each_ref().map(|it| percentile(&it.arrivals, share));
    let earliest = percentiles(0.0).into_iter().fold(f64::MAX, f64::min);
    percentiles(share).map(|arrival| arrival - earliest)
}

pub fn measure(run: RunOptions) {
    allow_open_files(4 * WATCHERS);
    let cores = Cores::pin();
    let repeats: Vec<_> = (0..run.repeats()).map(|_| observe(&cores)).collect();
    let [alone, watched] = [0, 1].map(|window| each(&repeats, |it| it[window].core_percent));
    let measure = format!("Use of the gateway's one core, with {WATCHERS} watchers of a match");
    Figure::new(&measure, "%", watched.clone()).print(Target::AtMost(25.0));
    (Figure::new(measure, "%", watched).against("No watchers", alone)).print(Target::None);
    for (name, share) in [("median", 0.5), ("99th percentile", 0.99)] {
        let [alone, watched] =
            [0, 1].map(|window| each(&repeats, |it| lateness(it, share)[window]));
        let added = watched
            .iter()
            .zip(&alone)
            .map(|(watched, alone)| watched - alone)
            .collect();
        Figure::new(
            format!("A frame's lateness at a player: {name}"),
            "ms",
            watched,
        )
        .against("No watchers", alone)
        .print(Target::None);
        // The gateway's timers tick once a millisecond, so anything less is no delay.
        Figure::new(format!("Delay that the watchers add: {name}"), "ms", added)
            .print(Target::AtMost(1.0));
    }
}
