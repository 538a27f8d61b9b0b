//! What an engine shows besides its stats: what has happened, and where things are.

use super::{Machine, Module, Stop, TICS_PER_SECOND};
use crate::Stat;
use crate::props::Value;

/// The words of `tf_event_t` in `platform/watch.h`: two texts, six numbers and the stats.
const MAP_WORDS: usize = 2;
const TEXT_WORDS: usize = MAP_WORDS + 6;
const EVENT_WORDS: usize = TEXT_WORDS + 6 + Stat::ALL.len();

const CAUSES: [&str; 4] = ["world", "monster", "self", "player"];

/// What a level's end counts.
pub const TALLIES: [Stat; 6] = [
    Stat::Kills,
    Stat::Items,
    Stat::Secrets,
    Stat::TotalKills,
    Stat::TotalItems,
    Stat::TotalSecrets,
];

const FIXED_POINT_ONE: f64 = 65_536.0;
const CIRCLE: f64 = 4_294_967_296.0;

/// So many tics in seconds, to the hundredth, which tells any two tics apart.
pub fn seconds(tics: f64) -> f64 {
    (tics * 100.0 / f64::from(TICS_PER_SECOND)).round() / 100.0
}

/// Something that happened in one tic, as the page socket names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Happening {
    /// `level_started`, `level_completed`, `death`, or on a netgame's host `frag`.
    pub kind: &'static str,
    /// What is known of it.
    pub facts: Vec<(&'static str, Value)>,
}

/// A thing's place and motion, in the game's 16.16 fixed point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Body {
    /// East, north and up.
    pub place: [i32; 3],
    /// Anticlockwise from east, where 2^32 is a circle.
    pub angle: u32,
    /// For each tic.
    pub velocity: [i32; 3],
    /// Whether the player can see it.
    pub is_seen: bool,
}

impl Body {
    /// As the page socket has it: the place, the angle and the velocity.
    pub fn words(&self) -> [i32; 7] {
        let ([x, y, z], [dx, dy, dz]) = (self.place, self.velocity);
        [x, y, z, self.angle.cast_signed(), dx, dy, dz]
    }

    /// Such [`words`](Self::words) in map units and degrees, with nothing rounded.
    pub fn in_map_units(words: [i32; 7]) -> [f64; 7] {
        let mut motion = words.map(|word| f64::from(word) / FIXED_POINT_ONE);
        motion[3] = f64::from(words[3].cast_unsigned()) * 360.0 / CIRCLE;
        motion
    }
}

/// One of a level's lines as it stands, in fixed point too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its two ends. The front is to the right of the way from the first to the second.
    pub ends: [[i32; 2]; 2],
    /// The floor and the ceiling in front, and behind.
    pub sides: [[i32; 2]; 2],
    /// Whether nobody can ever cross it.
    pub is_wall: bool,
    /// What using or crossing it does, by the game's own numbers.
    pub special: i32,
}

fn text(words: &[i32]) -> Value {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    Value::Text(bytes.take_while(|&b| b != 0).map(char::from).collect())
}

fn happening(words: [i32; EVENT_WORDS]) -> Option<Happening> {
    let (texts, numbers) = words.split_at(TEXT_WORDS);
    let (&[kind, skill, tics, cause, killer, victim], stats) = numbers.split_first_chunk()?;
    let weapon = ("weapon", text(&texts[MAP_WORDS..]));
    let mut facts = vec![("map", text(&texts[..MAP_WORDS]))];
    let kind = match kind {
        0 => {
            facts.push(("skill", Value::Int(skill)));
            "level_started"
        }
        1 => {
            facts.extend([("skill", Value::Int(skill)), ("tics", Value::Int(tics))]);
            facts.extend(TALLIES.map(|stat| (stat.name(), Value::Int(stats[stat as usize]))));
            "level_completed"
        }
        2 => {
            facts.extend([("cause", (*CAUSES.get(cause as usize)?).into()), weapon]);
            "death"
        }
        _ => {
            let peers = [("killer", killer), ("victim", victim)];
            facts.extend(peers.map(|(name, peer)| (name, Value::Int(peer))));
            facts.push(weapon);
            "frag"
        }
    };
    Some(Happening { kind, facts })
}

fn body([x, y, z, angle, dx, dy, dz, is_seen]: [i32; 8]) -> Body {
    Body {
        place: [x, y, z],
        angle: angle.cast_unsigned(),
        velocity: [dx, dy, dz],
        is_seen: is_seen != 0,
    }
}

/// Each of these fails when the engine has ended.
impl<M: Module> Machine<M> {
    /// The oldest that has not been taken. The engine holds 64, which outlast any one step.
    pub fn next_happening(&mut self) -> Result<Option<Happening>, Stop> {
        Ok(self.words("tf_next_event", &[])?.and_then(happening))
    }

    /// The player, while in a level.
    pub fn position(&mut self) -> Result<Option<Body>, Stop> {
        Ok(self.words("tf_position", &[])?.map(body))
    }

    /// The nearest living enemy in sight, or else the nearest of all.
    pub fn quarry(&mut self) -> Result<Option<Body>, Stop> {
        Ok(self.words("tf_quarry", &[])?.map(body))
    }

    /// The level's lines; none outside a level.
    pub fn lines(&mut self) -> Result<Vec<Line>, Stop> {
        let mut lines = Vec::new();
        while let Some([x1, y1, x2, y2, f1, c1, f2, c2, is_wall, special]) =
            self.words("tf_line", &[lines.len() as i32])?
        {
            lines.push(Line {
                ends: [[x1, y1], [x2, y2]],
                sides: [[f1, c1], [f2, c2]],
                is_wall: is_wall != 0,
                special,
            });
        }
        Ok(lines)
    }

    /// Whether frames have the player's view in them, which is most of their cost.
    pub fn want_view(&mut self, is_wanted: bool) -> Result<(), Stop> {
        self.call("tf_want_view", &[is_wanted.into()]).map(drop)
    }

    /// The words at the address that an export gives, unless that is null.
    pub(super) fn words<const N: usize>(
        &mut self,
        export: &'static str,
        arguments: &[i32],
    ) -> Result<Option<[i32; N]>, Stop> {
        let (address, mut words) = (self.call(export, arguments)?.cast_unsigned(), [0; N]);
        if address == 0 {
            return Ok(None);
        }
        let read = (self.module).with_memory(|memory| memory.read_words(address, &mut words));
        read.map_err(|fault| Stop::Failed(fault.to_string()))?;
        Ok(Some(words))
    }
}
