//! The log of one level: how the level starts, and then its frames.
//!
//! The gateway stores this format, and `platform/match_log.c` reads it. Numbers are little-endian.
//!
//! | Part | Bytes |
//! | --- | --- |
//! | Start | The format's version; the length of the rest (4); episode, map, skill, rules; the carry-over |
//! | Frame | The length of the rest; flags; a bit for each seat whose command has changed |
//! | | If flagged: a count of seat changes, and for each the seat, the change, the class, frags (2) |
//! | | For each changed command: a bit for each byte that has changed, and then those bytes |
//! | | If flagged: the checksum of the state after this frame (4) |
//! | Plant inputs | The length of the rest; the flag 8; a [batch](crate::plant) for the next frame |

use super::{MAX_SEATS, TicCommand};
use crate::{Rules, Warp};

const PREFIX_BYTES: usize = 5;

const RUNS: u8 = 1;
const HAS_CHECKSUM: u8 = 2;
const HAS_SEAT_CHANGES: u8 = 4;
const PLANT_INPUTS: u8 = 8;

/// Everything that a level starts from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LevelStart {
    /// The level's map.
    pub map: Warp,
    /// The skill level, from 1 to 5.
    pub skill: u8,
    /// The rules of the match.
    pub rules: Rules,
    /// What the previous level's engine wrote about the players' inventories and Hexen's hub.
    pub carry_over: Vec<u8>,
}

impl LevelStart {
    /// The first byte of a log.
    pub(crate) const VERSION: u8 = 1;

    /// The first bytes of the level's log.
    pub fn encode(&self) -> Vec<u8> {
        let settings = [self.map.episode, self.map.map, self.skill, self.rules as u8];
        let length = (settings.len() + self.carry_over.len()) as u32;
        [
            &[Self::VERSION][..],
            &length.to_le_bytes(),
            &settings,
            &self.carry_over,
        ]
        .concat()
    }

    /// Splits a log into the start as the engine reads it, and the frames. Returns `None` if the start
    /// is incomplete or has an unknown version.
    pub fn split(log: &[u8]) -> Option<(&[u8], &[u8])> {
        let (&[Self::VERSION, a, b, c, d], rest) = log.split_first_chunk::<PREFIX_BYTES>()? else {
            return None;
        };
        rest.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize)
    }

    /// Reads the start of a log.
    pub fn decode(log: &[u8]) -> Option<Self> {
        let (&[episode, map, skill, rules], carry_over) =
            Self::split(log)?.0.split_first_chunk()?;
        Some(Self {
            map: Warp { episode, map },
            skill,
            rules: *Rules::ALL.get(usize::from(rules))?,
            carry_over: carry_over.into(),
        })
    }
}

/// A change to who is in the level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeatChange {
    /// A player enters the level.
    Join {
        /// Hexen's class, from 0.
        class: u8,
        /// The score that the player had in this level before.
        frags: i16,
        /// Whether the player had this seat in the previous level, and so gets its inventory.
        has_inventory: bool,
    },
    /// The player leaves for good.
    Leave,
    /// The player is taken out of the world, and keeps everything.
    StepAway,
    /// The player comes back.
    Return,
}

/// What happens in one tic.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// Whether the world moves. Seats can also change while it stands still.
    pub runs: bool,
    /// At most three changes for each seat.
    pub changes: Vec<(u8, SeatChange)>,
    /// Each seat's command.
    pub commands: [TicCommand; MAX_SEATS],
}

/// Appends frames to a log.
#[derive(Default)]
pub struct FrameEncoder {
    /// The commands of the last frame. `None` makes the next frame state every command in full.
    previous: Option<[TicCommand; MAX_SEATS]>,
}

impl FrameEncoder {
    /// Appends `frame`, with no checksum.
    pub fn append(&mut self, frame: &Frame, log: &mut Vec<u8>) {
        let start = log.len();
        log.extend([0, if frame.runs { RUNS } else { 0 }, 0]);
        if !frame.changes.is_empty() {
            log[start + 1] |= HAS_SEAT_CHANGES;
            log.push(frame.changes.len() as u8);
        }
        for &(seat, change) in &frame.changes {
            let (kind, class, frags) = match change {
                SeatChange::Join {
                    class,
                    frags,
                    has_inventory,
                } => (has_inventory.into(), class, frags),
                SeatChange::Leave => (2, 0, 0),
                SeatChange::StepAway => (3, 0, 0),
                SeatChange::Return => (4, 0, 0),
            };
            log.extend([seat, kind, class]);
            log.extend(frags.to_le_bytes());
        }
        let previous = self.previous.replace(frame.commands);
        for (seat, command) in frame.commands.iter().enumerate() {
            let before = previous.map(|commands| commands[seat]);
            if before == Some(*command) {
                continue;
            }
            log[start + 2] |= 1 << seat;
            let mask = log.len();
            log.push(0);
            for (index, &byte) in command.0.iter().enumerate() {
                if before.is_none_or(|before| before.0[index] != byte) {
                    log[mask] |= 1 << index;
                    log.push(byte);
                }
            }
        }
        log[start] = (log.len() - start - 1) as u8;
    }

    /// Appends one part of a batch of plant inputs. It travels like a frame, but is not counted as one.
    pub fn append_plant_inputs(part: &[u8], log: &mut Vec<u8>) {
        log.extend([1 + part.len() as u8, PLANT_INPUTS]);
        log.extend(part);
    }

    /// Adds a checksum to the log's last frame, which begins at `start`.
    pub fn add_checksum(log: &mut Vec<u8>, start: usize, checksum: u32) {
        log[start] += 4;
        log[start + 1] |= HAS_CHECKSUM;
        log.extend(checksum.to_le_bytes());
    }
}

/// The whole frames at the start of `frames` that fit in `max_bytes`.
pub fn whole_frames(frames: &[u8], max_bytes: usize) -> &[u8] {
    let (limit, mut length) = (frames.len().min(max_bytes), 0);
    while let Some(end) = frames
        .get(length)
        .map(|&size| length + 1 + usize::from(size))
        && end <= limit
    {
        length = end;
    }
    frames.get(..length).unwrap_or_default()
}

/// The first `count` frames, with the plant inputs before each. The last may be incomplete.
pub fn first_frames(frames: &[u8], mut count: u32) -> &[u8] {
    let mut length = 0;
    while count > 0
        && let Some(&[size, flags, ..]) = frames.get(length..)
    {
        count -= u32::from(flags & PLANT_INPUTS == 0);
        length += 1 + usize::from(size);
    }
    frames.get(..length).unwrap_or(frames)
}

/// How many whole frames there are, and in how many of them the world moves.
pub fn count_frames(mut frames: &[u8]) -> (u32, u32) {
    let (mut all, mut running) = (0, 0);
    while let [size, flags, ..] = *frames
        && let Some(rest) = frames.get(1 + usize::from(size)..)
    {
        all += u32::from(flags & PLANT_INPUTS == 0);
        (running, frames) = (running + u32::from(flags & RUNS), rest);
    }
    (all, running)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_is_read_back_only_when_it_is_whole() {
        let start = LevelStart {
            map: Warp { episode: 2, map: 7 },
            skill: 4,
            rules: Rules::Altdeath,
            carry_over: vec![9; 300],
        };
        let log = start.encode();
        assert_eq!(LevelStart::decode(&log), Some(start));
        assert!((0..log.len()).all(|length| LevelStart::decode(&log[..length]).is_none()));
    }

    #[test]
    fn a_frame_has_only_the_bytes_that_changed() {
        let (mut encoder, mut frame, mut log) = (FrameEncoder::default(), Frame::default(), vec![]);
        encoder.append(&frame, &mut log);
        let first = log.len();
        (frame.runs, frame.commands[2]) = (true, TicCommand::new(0, 24, 0));
        encoder.append(&frame, &mut log);
        FrameEncoder::add_checksum(&mut log, first, 0x0403_0201);
        assert_eq!(
            log[first..],
            [8, RUNS | HAS_CHECKSUM, 0b100, 0b10, 24, 1, 2, 3, 4]
        );
        assert_eq!(count_frames(&log), (2, 1));
        assert_eq!(whole_frames(&log, usize::MAX), log);
        assert_eq!(whole_frames(&log, log.len() - 1).len(), first);
        assert_eq!(whole_frames(&log[..log.len() - 1], usize::MAX).len(), first);
    }

    #[test]
    fn the_largest_frame_fits_its_length_byte() {
        let changes = (0..3 * MAX_SEATS as u8).map(|seat| (seat / 3, SeatChange::Leave));
        let frame = Frame {
            changes: changes.collect(),
            ..Frame::default()
        };
        let mut log = Vec::new();
        FrameEncoder::default().append(&frame, &mut log);
        FrameEncoder::add_checksum(&mut log, 0, 0);
        assert_eq!(usize::from(log[0]) + 1, log.len());
    }
}
