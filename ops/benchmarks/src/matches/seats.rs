//! Scripted players, who run, turn, fire and respawn. They count the frames, and do not run them.

use std::io::Write;
use std::time::{Duration, Instant};

use tagfrag_engine::TICS_PER_SECOND;
use tagfrag_engine::hosted::{GatewayMessage, SeatMessage, TicCommand, count_frames};
use tagfrag_protocol::{GameDataRequest, MatchOpening, PlayClaim, Reply, Request};

use crate::load::Sockets;
use crate::load::pause::frame;
use crate::load::websocket::{self, BINARY, TEXT};

pub const SEATS_PER_MATCH: usize = 4;
/// How long the gateway may take to seat one match's players.
const TIMEOUT: Duration = Duration::from_secs(60);

enum Socket {
    /// The page of a seat in this arena.
    Page(usize),
    Seat {
        tics: u32,
        command: TicCommand,
    },
}

pub struct Counts {
    /// The tics that each seat has been sent.
    pub tics: Vec<u32>,
    /// The bytes of all WebSocket frames, in both directions.
    pub bytes: usize,
}

pub struct Seats {
    port: u16,
    sockets: Sockets,
    kinds: Vec<Socket>,
    bytes: usize,
    random: fastrand::Rng,
    started: Instant,
    /// When each frame came, less its place in the match, in milliseconds. `None` until it is asked for.
    arrivals: Option<Vec<f64>>,
}

fn claim(arena: usize, seat: usize) -> Request {
    let claim = PlayClaim {
        arena: format!("a{arena}"),
        player: format!("P{arena}x{seat}"),
        session: format!("{arena:08}{seat:08}"),
        stats_interval_ms: 250,
        opening: MatchOpening {
            data: GameDataRequest {
                game: "doom".into(),
                ..GameDataRequest::default()
            },
            rules: "deathmatch".into(),
            skill: 3,
            ..MatchOpening::default()
        },
        ..PlayClaim::default()
    };
    Request::Play {
        id: 1,
        claim: Box::new(claim),
    }
}

impl Seats {
    /// Opens the matches one after the other, and returns when everybody is playing.
    pub fn join(port: u16, matches: usize) -> Self {
        let (sockets, random) = (Sockets::new(), fastrand::Rng::with_seed(1));
        let mut seats = Self {
            port,
            sockets,
            kinds: Vec::new(),
            bytes: 0,
            random,
            started: Instant::now(),
            arrivals: None,
        };
        for arena in 0..matches {
            for seat in 0..SEATS_PER_MATCH {
                let mut page = websocket::open(port, "/api/v1/socket");
                page.write_all(
                    &[
                        frame(&Request::Hello { token: None }),
                        frame(&claim(arena, seat)),
                    ]
                    .concat(),
                )
                .unwrap();
                seats.sockets.add(page);
                seats.kinds.push(Socket::Page(arena));
            }
            let start = Instant::now();
            while seats.counts().tics.iter().filter(|&&tics| tics > 0).count()
                < (arena + 1) * SEATS_PER_MATCH
            {
                assert!(start.elapsed() < TIMEOUT, "match {arena} did not start");
                seats.poll();
            }
        }
        seats
    }

    pub fn counts(&self) -> Counts {
        let tics = self.kinds.iter().filter_map(|kind| match kind {
            Socket::Seat { tics, .. } => Some(*tics),
            Socket::Page(_) => None,
        });
        Counts {
            tics: tics.collect(),
            bytes: self.bytes,
        }
    }

    /// Starts to time the frames, and returns the times since the last call.
    pub fn time_frames(&mut self) -> Vec<f64> {
        self.arrivals.replace(Vec::new()).unwrap_or_default()
    }

    pub fn play(&mut self, time: Duration) {
        let start = Instant::now();
        while start.elapsed() < time {
            self.poll();
        }
    }

    /// Answers each message with a command.
    fn poll(&mut self) {
        let (mut seated, random) = (Vec::new(), &mut self.random);
        self.sockets.poll(|number, input, answer| {
            let (unread, unsent) = (input.len(), answer.len());
            match &mut self.kinds[number] {
                Socket::Page(arena) => {
                    while let Some(frame) = websocket::take(input, TEXT, answer) {
                        for reply in serde_json::from_slice::<Vec<Reply>>(frame).unwrap() {
                            match reply {
                                Reply::Seated { ticket, .. } => seated.push((*arena, ticket)),
                                Reply::Refused { message, .. } => panic!("{message}"),
                                _ => {}
                            }
                        }
                    }
                }
                Socket::Seat { tics, command } => {
                    while let Some(frame) = websocket::take(input, BINARY, answer) {
                        let message = GatewayMessage::decode(frame).unwrap();
                        if let Some(arrivals) = &mut self.arrivals {
                            let due = f64::from(message.clock) / f64::from(TICS_PER_SECOND);
                            arrivals.push(1000.0 * (self.started.elapsed().as_secs_f64() - due));
                        }
                        // The first message begins with the level's start, which is not a frame.
                        *tics += if message.offset > 0 {
                            count_frames(message.log).1
                        } else {
                            0
                        };
                        if random.u8(..8) == 0 {
                            let [forward, side] = [random.i8(-25..=50), random.i8(-40..=40)];
                            *command = TicCommand::new(forward, side, random.i16(-1280..=1280))
                                .with_buttons(random.bool(), random.bool());
                        }
                        let reply = SeatMessage {
                            level: message.level,
                            is_ready: true,
                            first_command: message.clock as u16,
                            commands: vec![*command],
                            ..SeatMessage::default()
                        };
                        websocket::put(answer, BINARY, &reply.encode());
                    }
                }
            }
            self.bytes += unread - input.len() + answer.len() - unsent;
        });
        for (arena, ticket) in seated {
            let mut socket = websocket::open(
                self.port,
                &format!("/system/doom-match/a{arena}?ticket={ticket}"),
            );
            let mut first = Vec::new();
            websocket::put(&mut first, BINARY, &SeatMessage::default().encode());
            socket.write_all(&first).unwrap();
            self.sockets.add(socket);
            self.kinds.push(Socket::Seat {
                tics: 0,
                command: TicCommand::default(),
            });
        }
    }
}
