//! What a recording says about its log.

use serde::{Deserialize, Serialize};
use tagfrag_protocol::{RecordedGame, RosterEntry};

const TICS_PER_SECOND: i64 = 35;

/// Everything in a recording except its log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    /// The recording's id on the gateway that made it.
    pub id: String,
    /// How to start an engine that plays the log.
    pub game: RecordedGame,
    /// The arena, if the log is a level of a hosted match.
    pub arena: Option<String>,
    /// The lump name of the first map. It is empty if no level was played.
    pub map: String,
    /// When the first tic began, in epoch milliseconds by the gateway's clock.
    pub started_at: i64,
    /// How many tics the log has.
    pub tics: u32,
    /// Every change of players, in order.
    pub roster: Vec<RosterEntry>,
    /// Where the log's pace left 35 tics a second, in order.
    pub clock: Vec<ClockPoint>,
    /// What a seek bar shows, in order.
    pub marks: Vec<TimelineMark>,
}

/// From this point on, the log runs at 35 tics a second until the next point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockPoint {
    /// How many tics of the log come before the point.
    pub tic: u32,
    /// The gateway's time, in epoch milliseconds.
    pub time: i64,
}

/// Something that happened in a game. It names seats and not players, so that hiding a player from a
/// reader takes only a change to the roster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TimelineMark {
    /// How many tics of the log had run when it happened.
    pub tic: u32,
    /// What happened.
    pub kind: MarkKind,
    /// The seat that it happened to, or that scored a frag.
    pub seat: u8,
    /// A frag's victim.
    pub other_seat: Option<u8>,
    /// The map that was started or completed.
    pub map: Option<String>,
}

/// The kinds of [`TimelineMark`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MarkKind {
    /// A level started.
    Level,
    /// A level was completed.
    Completed,
    /// A player died.
    Death,
    /// A player killed another.
    Frag,
}

impl Header {
    /// The tic that was being played at `time`, in epoch milliseconds. During a pause or an outage it
    /// is the tic at which the game stood. Outside the recording it is the nearer end.
    pub fn tic_at(&self, time: i64) -> u32 {
        let passed = self.clock.iter().rposition(|point| point.time <= time);
        let from = passed.map_or(self.start(), |index| self.clock[index]);
        let next = self.clock.get(passed.map_or(0, |index| index + 1));
        let last = next.map_or(self.tics, |point| point.tic.min(self.tics));
        let elapsed = time.saturating_sub(from.time).max(0);
        let tic = i64::from(from.tic) + elapsed.saturating_mul(TICS_PER_SECOND) / 1000;
        tic.min(last.into()) as u32
    }

    /// When `tic` began, in epoch milliseconds.
    pub fn time_at(&self, tic: u32) -> i64 {
        let passed = self.clock.iter().rfind(|point| point.tic <= tic);
        let from = passed.copied().unwrap_or(self.start());
        // Rounding up makes `tic_at` give the same tic back.
        let elapsed = (i64::from(tic - from.tic) * 1000 + TICS_PER_SECOND - 1) / TICS_PER_SECOND;
        from.time.saturating_add(elapsed)
    }

    /// The name of the player who had `seat` once `tic` tics had run.
    pub fn player_at(&self, seat: u8, tic: u32) -> Option<&str> {
        let mut changes = self.roster.iter();
        let entry = changes.rfind(|entry| entry.seat == seat && entry.tic <= tic)?;
        Some(entry.player.as_str()).filter(|name| !name.is_empty())
    }

    fn start(&self) -> ClockPoint {
        ClockPoint {
            tic: 0,
            time: self.started_at,
        }
    }
}
