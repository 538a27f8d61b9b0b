//! Checks a log and counts its tics, without an engine.

use super::solo_log::Entry;
use super::{LogKind, MAX_LOG_BYTES, MAX_LOG_TICS, Mark};
use crate::hosted::{LevelStart, count_frames, whole_frames};

/// Several times what the key table lets through in one tic.
pub(super) const MAX_INPUTS_PER_TIC: usize = 256;

/// Why a log cannot be played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum DamagedLog {
    #[error("The game's log is damaged: it has an entry that no game writes.")]
    BadEntry,
    #[error("The game's log is damaged: it has more keys in one tic than a player can press.")]
    TooManyInputs,
    #[error("The game's log is over its limit of 32 MiB or 24 hours.")]
    TooLong,
}

/// Goes through a log once, as that log grows.
#[derive(Clone, Debug)]
pub struct LogScanner {
    kind: LogKind,
    bytes: usize,
    tics: u32,
    /// The keys and turns since the last tic.
    inputs: usize,
}

impl LogScanner {
    /// Starts at the beginning of a log.
    pub fn new(kind: LogKind) -> Self {
        Self {
            kind,
            bytes: 0,
            tics: 0,
            inputs: 0,
        }
    }

    /// The length of the whole entries so far.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The tics in those entries.
    pub fn tics(&self) -> u32 {
        self.tics
    }

    /// Scans the whole entries of `unscanned`, which is the log from [`bytes`](Self::bytes) on.
    /// `on_mark` gets each mark, with the number of tics before it.
    ///
    /// # Errors
    /// At the first entry that is damaged or over a limit. What comes before it has been counted.
    pub fn scan(
        &mut self,
        mut unscanned: &[u8],
        mut on_mark: impl FnMut(u32, Mark),
    ) -> Result<(), DamagedLog> {
        if self.kind == LogKind::Hosted {
            return self.scan_frames(unscanned);
        }
        while let Some((entry, length)) = Entry::read(unscanned)? {
            let tics = if let Entry::Tics(tics) = entry {
                tics
            } else {
                0
            };
            match entry {
                Entry::Tics(_) => self.inputs = 0,
                Entry::Key(_) | Entry::Turn(_) if self.inputs == MAX_INPUTS_PER_TIC => {
                    return Err(DamagedLog::TooManyInputs);
                }
                Entry::Key(_) | Entry::Turn(_) => self.inputs += 1,
                Entry::Mark(mark) => {
                    on_mark(self.tics, Mark::decode(mark).ok_or(DamagedLog::BadEntry)?);
                }
                Entry::Checksum(_) | Entry::File(..) | Entry::Plant(_) => {}
            }
            self.count(length, tics)?;
            unscanned = unscanned.get(length..).unwrap_or_default();
        }
        Ok(())
    }

    fn scan_frames(&mut self, mut unscanned: &[u8]) -> Result<(), DamagedLog> {
        if self.bytes == 0 {
            let Some((_, frames)) = LevelStart::split(unscanned) else {
                let is_start = unscanned
                    .first()
                    .is_none_or(|&it| it == LevelStart::VERSION);
                return is_start.then_some(()).ok_or(DamagedLog::BadEntry);
            };
            self.count(unscanned.len() - frames.len(), 0)?;
            unscanned = frames;
        }
        let frames = whole_frames(unscanned, usize::MAX);
        self.count(frames.len(), count_frames(frames).0)
    }

    fn count(&mut self, bytes: usize, tics: u32) -> Result<(), DamagedLog> {
        if self.bytes + bytes > MAX_LOG_BYTES || self.tics.saturating_add(tics) > MAX_LOG_TICS {
            return Err(DamagedLog::TooLong);
        }
        (self.bytes, self.tics) = (self.bytes + bytes, self.tics + tics);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::solo_log::SoloLogWriter;
    use super::*;
    use crate::EngineEvent;

    #[test]
    fn a_log_that_comes_byte_by_byte_gives_the_same_tics_and_marks() {
        let (mut writer, map) = (SoloLogWriter::default(), String::from("E1M1"));
        writer.add_file("doomsav8.dsg");
        writer.count_tics(200);
        writer.add_mark(&EngineEvent::LevelStarted {
            map: map.clone(),
            skill: 3,
        });
        writer.add_turn(500);
        writer.count_tics(201);
        let log = writer.take();
        let (mut scanner, mut marks) = (LogScanner::new(LogKind::Solo), Vec::new());
        for end in 0..=log.len() {
            let unscanned = &log[scanner.bytes()..end];
            (scanner.scan(unscanned, |tic, mark| marks.push((tic, mark)))).unwrap();
        }
        assert_eq!((scanner.bytes(), scanner.tics()), (log.len(), 201));
        assert_eq!(marks, [(200, Mark::LevelStarted { map, skill: 3 })]);
    }

    #[test]
    fn damage_and_excess_are_refused() {
        use DamagedLog::*;
        for (kind, log, expected) in [
            (LogKind::Solo, b"\0\xff".to_vec(), BadEntry),
            (LogKind::Solo, b"\x85\x01\0\0\0a".to_vec(), BadEntry),
            (
                LogKind::Solo,
                b"\x87\x08\0\0\0\0\0\0\0\0\0<b".to_vec(),
                BadEntry,
            ),
            (LogKind::Solo, b"\x85\xff\xff\xff\xff".to_vec(), TooLong),
            (LogKind::Solo, vec![127; 30_000], TooLong),
            (LogKind::Solo, b"\x80w".repeat(300), TooManyInputs),
            (LogKind::Hosted, b"\x09".to_vec(), BadEntry),
        ] {
            assert_eq!(LogScanner::new(kind).scan(&log, |_, _| {}), Err(expected));
        }
    }
}
