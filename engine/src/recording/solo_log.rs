//! The log of a single player's game: every key and turn since the engine started.
//!
//! Tic commands would not do, because menus, dialogues, cheats and loading a save bypass them. Recordings
//! store this format. Each entry starts with one byte, and numbers are little-endian.
//!
//! | Byte | Then | Meaning |
//! | --- | --- | --- |
//! | 0 to 127 | | One more than so many tics run. The entries since the last tic belong to the first |
//! | 128 | The key | A key comes up |
//! | 129 | The key, the character | A key goes down |
//! | 130, 131 | The counts (1 or 2) | The player turns |
//! | 132 | The checksum (4) | The state after the last tic |
//! | 133 | The length of the rest (4); the path, a zero and the contents | A file of a save is as given |
//! | 134 | The length of the rest (4); the path | A file of a save is gone |
//! | 135 | The length of the rest (4); the kind, the skill, the tics (4) and the map | A [`Mark`] |
//! | 136 | The length of the rest (1); a [batch](crate::plant) | Tags move the objects of a plant map |

use super::{DamagedLog, MAX_LOG_BYTES, MAX_LOG_TICS};
use crate::key_table::KeyEvent;
use crate::{EngineEvent, TICS_PER_SECOND};

const MAX_RUN: u8 = 128;
const KEY_UP: u8 = 128;
const KEY_DOWN: u8 = 129;
const SHORT_TURN: u8 = 130;
const LONG_TURN: u8 = 131;
const CHECKSUM: u8 = 132;
const FILE: u8 = 133;
const REMOVAL: u8 = 134;
const MARK: u8 = 135;
const PLANT: u8 = 136;

/// Hashing reads the whole level, and a replay has to stop for each checksum.
pub(super) const CHECKSUM_INTERVAL: u32 = 5 * TICS_PER_SECOND;
/// A menu reads only the start of each save. The rest stays out of the log unless the save is loaded.
const FILE_HEAD_BYTES: usize = 2048;

/// What the player's own engine has reported. Only a replay can confirm it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant's doc covers its fields")]
pub enum Mark {
    /// A level started, at a `skill` from 1 to 5.
    LevelStarted { map: String, skill: i32 },
    /// The player left a level after `tics`.
    LevelCompleted { map: String, skill: i32, tics: i32 },
    /// The player died.
    Death,
}

pub(super) enum Entry<'a> {
    Tics(u32),
    Key(KeyEvent),
    Turn(i16),
    Checksum(u32),
    /// A path in the saves folder, and the file's contents or `None`.
    File(&'a str, Option<&'a [u8]>),
    Mark(&'a [u8]),
    Plant(&'a [u8]),
}

impl Mark {
    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let (&[kind, skill, a, b, c, d], map) = bytes.split_first_chunk()?;
        let is_lump_name = map.len() <= 8 && map.iter().all(u8::is_ascii_alphanumeric);
        let map = str::from_utf8(map).ok().filter(|_| is_lump_name)?.into();
        let (skill, tics) = (skill.into(), i32::from_le_bytes([a, b, c, d]));
        match kind {
            0 => Some(Self::LevelStarted { map, skill }),
            1 => Some(Self::LevelCompleted { map, skill, tics }),
            2 => Some(Self::Death),
            _ => None,
        }
    }
}

impl<'a> Entry<'a> {
    /// Reads the entry at the start of `bytes`, with its length. Returns `None` if it is incomplete.
    pub fn read(bytes: &'a [u8]) -> Result<Option<(Self, usize)>, DamagedLog> {
        let key = |key, down, typed| Self::Key(KeyEvent { key, down, typed });
        Ok(Some(match *bytes {
            [run @ ..MAX_RUN, ..] => (Self::Tics(u32::from(run) + 1), 1),
            [KEY_UP, code, ..] => (key(code, false, 0), 2),
            [KEY_DOWN, code, typed, ..] => (key(code, true, typed), 3),
            [SHORT_TURN, counts, ..] => (Self::Turn(counts.cast_signed().into()), 2),
            [LONG_TURN, low, high, ..] => (Self::Turn(i16::from_le_bytes([low, high])), 3),
            [CHECKSUM, a, b, c, d, ..] => (Self::Checksum(u32::from_le_bytes([a, b, c, d])), 5),
            [kind @ FILE..=MARK, a, b, c, d, ref rest @ ..] => {
                let length = u32::from_le_bytes([a, b, c, d]) as usize;
                match rest.get(..length) {
                    _ if length > MAX_LOG_BYTES => return Err(DamagedLog::TooLong),
                    None => return Ok(None),
                    Some(body) if kind == MARK => (Self::Mark(body), 5 + length),
                    Some(body) => (Self::read_file(kind, body)?, 5 + length),
                }
            }
            [PLANT, length, ref rest @ ..] => match rest.get(..length.into()) {
                Some(part) => (Self::Plant(part), 2 + part.len()),
                None => return Ok(None),
            },
            [] | [KEY_UP..=PLANT, ..] => return Ok(None),
            _ => return Err(DamagedLog::BadEntry),
        }))
    }

    fn read_file(kind: u8, body: &'a [u8]) -> Result<Self, DamagedLog> {
        let mut parts = body.splitn(2, |&byte| byte == 0);
        let path = parts.next().filter(|path| (1..=64).contains(&path.len()));
        match (path.map(str::from_utf8), parts.next()) {
            (Some(Ok(path)), contents) if contents.is_some() == (kind == FILE) => {
                Ok(Self::File(path, contents))
            }
            _ => Err(DamagedLog::BadEntry),
        }
    }
}

/// Writes the log of the game that is being played.
#[derive(Default)]
pub(crate) struct SoloLogWriter {
    untaken: Vec<u8>,
    taken_bytes: usize,
    /// The tics since the last entry.
    run: u8,
    /// All the tics that the engine has run.
    tics: u32,
    /// The saves' files that a replay would not have whole, each with how much of it the log has.
    partial_files: Vec<(String, usize)>,
}

impl SoloLogWriter {
    /// Goes on from a log that has `tics` and `bytes` already.
    pub fn after(tics: u32, bytes: usize) -> Self {
        Self {
            tics,
            taken_bytes: bytes,
            ..Self::default()
        }
    }

    fn end_run(&mut self) {
        if let Some(run) = std::mem::take(&mut self.run).checked_sub(1) {
            self.add(&[&[run]]);
        }
    }

    fn add(&mut self, parts: &[&[u8]]) {
        self.end_run();
        let entry = parts.concat();
        if self.tics > MAX_LOG_TICS
            || self.taken_bytes + self.untaken.len() + entry.len() > MAX_LOG_BYTES
        {
            // No later entry would make sense without this one.
            self.taken_bytes = MAX_LOG_BYTES;
        } else {
            self.untaken.extend(entry);
        }
    }

    fn add_sized(&mut self, kind: u8, parts: &[&[u8]]) {
        let body = parts.concat();
        self.add(&[&[kind], &(body.len() as u32).to_le_bytes(), &body]);
    }

    pub fn add_key(&mut self, KeyEvent { key, down, typed }: KeyEvent) {
        if down {
            self.add(&[&[KEY_DOWN, key, typed]]);
        } else {
            self.add(&[&[KEY_UP, key]]);
        }
    }

    pub fn add_turn(&mut self, counts: i16) {
        match i8::try_from(counts) {
            Ok(counts) => self.add(&[&[SHORT_TURN, counts.cast_unsigned()]]),
            Err(_) => self.add(&[&[LONG_TURN], &counts.to_le_bytes()]),
        }
    }

    pub fn add_plant_inputs(&mut self, part: &[u8]) {
        self.add(&[&[PLANT, part.len() as u8], part]);
    }

    /// Notes that the engine has run `tics` in all. Returns whether a checksum is due.
    pub fn count_tics(&mut self, tics: u32) -> bool {
        let has_run = self.tics < tics;
        while self.tics < tics {
            if self.run == MAX_RUN {
                self.end_run();
            }
            (self.run, self.tics) = (self.run + 1, self.tics + 1);
        }
        has_run && tics.is_multiple_of(CHECKSUM_INTERVAL)
    }

    pub fn add_checksum(&mut self, checksum: u32) {
        self.add(&[&[CHECKSUM], &checksum.to_le_bytes()]);
    }

    pub fn add_mark(&mut self, event: &EngineEvent) {
        let (kind, skill, tics) = match *event {
            EngineEvent::LevelStarted { skill, .. } => (0, skill, 0),
            EngineEvent::LevelCompleted { skill, tics, .. } => (1, skill, tics),
            EngineEvent::Death { .. } => (2, 0, 0),
            EngineEvent::Frag { .. } => return,
        };
        let (head, tics) = ([kind, skill as u8], i32::to_le_bytes(tics));
        self.add_sized(MARK, &[&head, &tics, event.map().as_bytes()]);
    }

    /// Notes a file that the engine has been given. Its contents follow as they are read.
    pub fn add_file(&mut self, path: &str) {
        self.add_sized(FILE, &[path.as_bytes(), &[0]]);
        self.partial_files.push((path.into(), 0));
    }

    pub fn add_removal(&mut self, path: &str) {
        self.add_sized(REMOVAL, &[path.as_bytes()]);
    }

    /// Notes that the engine has read a file of the saves folder up to `end`.
    pub fn on_read(&mut self, path: &str, contents: &[u8], end: usize) {
        let is_lacking = |(name, logged): &(String, usize)| name == path && *logged < end;
        let Some(index) = self.partial_files.iter().position(is_lacking) else {
            return;
        };
        let logged = match contents.get(..FILE_HEAD_BYTES) {
            Some(head) if end <= FILE_HEAD_BYTES => {
                self.partial_files[index].1 = FILE_HEAD_BYTES;
                head
            }
            _ => {
                self.partial_files.swap_remove(index);
                contents
            }
        };
        self.add_sized(FILE, &[path.as_bytes(), &[0], logged]);
    }

    /// The part of the log that has not been taken yet.
    pub fn take(&mut self) -> Vec<u8> {
        self.end_run();
        self.taken_bytes += self.untaken.len();
        std::mem::take(&mut self.untaken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_of_each_entry_are_fixed() {
        let mut log = SoloLogWriter::default();
        let (key, typed) = (b'w', b'W');
        for down in [true, false] {
            log.add_key(KeyEvent { key, down, typed });
        }
        log.add_turn(-2);
        log.add_turn(300);
        assert!(!log.count_tics(130));
        log.add_checksum(1);
        log.add_removal("a");
        let expected = b"\x81wW\x80w\x82\xfe\x83\x2c\x01\x7f\x01\x84\x01\0\0\0\x86\x01\0\0\0a";
        assert_eq!(log.take(), expected);
        assert!(log.count_tics(CHECKSUM_INTERVAL) && !log.count_tics(CHECKSUM_INTERVAL));
    }

    #[test]
    fn a_save_is_logged_only_as_far_as_it_is_read() {
        let (mut log, save) = (SoloLogWriter::default(), [7; 3 * FILE_HEAD_BYTES]);
        log.add_file("s");
        let mut logged_after = |path, end| {
            log.on_read(path, &save, end);
            log.take().iter().filter(|&&byte| byte == 7).count()
        };
        assert_eq!(logged_after("other", 10), 0);
        assert_eq!(logged_after("s", 24), FILE_HEAD_BYTES);
        assert_eq!(logged_after("s", 1024), 0);
        assert_eq!(logged_after("s", FILE_HEAD_BYTES + 1), save.len());
        assert_eq!(logged_after("s", save.len()), 0);
    }

    #[test]
    fn a_full_log_ends_with_a_whole_entry() {
        let mut log = SoloLogWriter::after(0, MAX_LOG_BYTES - 4);
        log.add_turn(1);
        log.add_turn(1000);
        log.count_tics(1);
        assert_eq!(log.take(), [SHORT_TURN, 1]);
    }
}
