//! Arenas full of players. As in a match, joiners talk to their host and the host to each joiner.

use std::sync::mpsc::{self, TryRecvError};
use std::time::{Duration, Instant};

use super::server::Server;
use crate::load::websocket::{self, BINARY};
use crate::load::{Sockets, http_client};

pub const SEATS_PER_ARENA: usize = 4;
/// About a game packet's.
const PAYLOAD_BYTES: usize = 32;
/// How many arenas fill at the same time.
const USHERS: usize = 16;
/// A frame that has not come after this much silence was dropped.
const PATIENCE: Duration = Duration::from_secs(2);

struct Seat {
    id: u32,
    /// These two count frames, by the other seat's place in the arena.
    sent: [u64; SEATS_PER_ARENA],
    heard: [u64; SEATS_PER_ARENA],
}

/// The seats, in the order of their sockets, and what has passed between them.
struct Books {
    seats: Vec<Seat>,
    epoch: Instant,
    sent: u64,
    heard: u64,
}

pub struct Players {
    sockets: Sockets,
    books: Books,
    output: Vec<u8>,
}

/// What a player does with a frame.
pub enum Reaction<'a> {
    Nothing,
    Answer,
    /// Notes its delay, in microseconds.
    Time(&'a mut Vec<f64>),
}

fn host_of(seat: usize) -> usize {
    seat - seat % SEATS_PER_ARENA
}

impl Books {
    fn now(&self) -> u64 {
        self.epoch.elapsed().as_nanos() as u64
    }

    fn put(&mut self, output: &mut Vec<u8>, from: usize, place: usize, time: u64) {
        let to = self.seats[host_of(from) + place].id;
        let seat = &mut self.seats[from];
        seat.sent[place] += 1;
        self.sent += 1;
        let mut frame = [0; 8 + PAYLOAD_BYTES];
        frame[..4].copy_from_slice(&to.to_le_bytes());
        frame[4..8].copy_from_slice(&seat.id.to_le_bytes());
        frame[8..16].copy_from_slice(&seat.sent[place].to_le_bytes());
        frame[16..24].copy_from_slice(&time.to_le_bytes());
        websocket::put(output, BINARY, &frame);
    }

    /// Checks a frame that reached seat `to`, and returns its sender's place and its time.
    fn hear(&mut self, to: usize, frame: &[u8]) -> (usize, u64) {
        assert_eq!(frame.len(), 4 + PAYLOAD_BYTES);
        let from = u32::from_le_bytes(*frame.first_chunk().unwrap());
        let [number, time] =
            [4, 12].map(|at| u64::from_le_bytes(*frame[at..].first_chunk().unwrap()));
        let mut arena = self.seats[host_of(to)..][..SEATS_PER_ARENA].iter();
        let place = arena.position(|seat| seat.id == from);
        let place = place.expect("a frame from this arena");
        let last = std::mem::replace(&mut self.seats[to].heard[place], number);
        assert!(number > last, "a frame came twice or out of order");
        self.heard += 1;
        (place, time)
    }
}

impl Players {
    pub fn seat(server: &Server, arenas: usize) -> Self {
        let mut players = Self {
            sockets: Sockets::new(),
            books: Books {
                seats: Vec::new(),
                epoch: Instant::now(),
                sent: 0,
                heard: 0,
            },
            output: Vec::new(),
        };
        let (filled, arrivals) = mpsc::channel::<[_; SEATS_PER_ARENA]>();
        std::thread::scope(|scope| {
            for (first, filled) in vec![filled; USHERS].into_iter().enumerate() {
                scope.spawn(move || {
                    let http = http_client();
                    for arena in (first..arenas).step_by(USHERS) {
                        let seats = std::array::from_fn(|place| server.seat(&http, arena, place));
                        filled.send(seats).unwrap();
                    }
                });
            }
            loop {
                match arrivals.try_recv() {
                    Ok(seats) => seats.into_iter().for_each(|(id, stream)| {
                        let (sent, heard) = Default::default();
                        players.books.seats.push(Seat { id, sent, heard });
                        players.sockets.add(stream);
                    }),
                    // Those who are seated have pings to answer.
                    Err(TryRecvError::Empty) => players.turn(Reaction::Nothing),
                    Err(TryRecvError::Disconnected) => break,
                }
            }
        });
        players
    }

    pub fn count(&self) -> usize {
        self.books.seats.len()
    }

    /// How many frames have arrived.
    pub fn heard(&self) -> u64 {
        self.books.heard
    }

    /// Has a seat send this many frames to each of those that it talks to, in one write.
    pub fn speak(&mut self, seat: usize, frames: usize) {
        let is_host = seat == host_of(seat);
        let now = self.books.now();
        self.output.clear();
        for place in if is_host { 1..SEATS_PER_ARENA } else { 0..1 } {
            (0..frames).for_each(|_| self.books.put(&mut self.output, seat, place, now));
        }
        self.sockets.send(seat, &self.output);
    }

    /// Reads some of what has arrived.
    pub fn turn(&mut self, mut reaction: Reaction) {
        let books = &mut self.books;
        self.sockets.turn(|seat, input, answer| {
            let now = books.now();
            while let Some(frame) = websocket::take(input, BINARY, answer) {
                let (place, time) = books.hear(seat, frame);
                match &mut reaction {
                    Reaction::Nothing => {}
                    Reaction::Answer => books.put(answer, seat, place, now),
                    Reaction::Time(delays) => delays.push((now - time) as f64 / 1e3),
                }
            }
        });
    }

    /// Waits for the frames that are on their way, notes their delays, and returns how many have
    /// been dropped since the start.
    pub fn settle(&mut self, delays: &mut Vec<f64>) -> u64 {
        let mut heard_at = Instant::now();
        while self.books.heard < self.books.sent && heard_at.elapsed() < PATIENCE {
            let before = self.books.heard;
            self.turn(Reaction::Time(delays));
            if self.books.heard > before {
                heard_at = Instant::now();
            }
        }
        self.books.sent - self.books.heard
    }
}
