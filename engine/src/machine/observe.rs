//! Read-only views of a running game besides its stats: events, positions and the map's lines.

use super::{EngineStop, Machine, Module, TICS_PER_SECOND};
use crate::EngineEvent;

const FIXED_POINT_ONE: f64 = 65_536.0;
const CIRCLE: f64 = 4_294_967_296.0;

/// Converts tics to seconds, rounded to a hundredth, which is enough to distinguish any two tics.
pub fn tics_to_seconds(tics: f64) -> f64 {
    (tics * 100.0 / f64::from(TICS_PER_SECOND)).round() / 100.0
}

/// The position and motion of a thing, such as a player or a monster, in 16.16 fixed point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThingState {
    /// The coordinates east, north and up.
    pub position: [i32; 3],
    /// The direction, anticlockwise from east. A full circle is 2^32.
    pub angle: u32,
    /// The movement per tic.
    pub velocity: [i32; 3],
    /// Whether the player has a line of sight to the thing.
    pub is_visible: bool,
}

impl ThingState {
    /// The position, angle and velocity, in the order in which the page socket sends them.
    pub fn words(&self) -> [i32; 7] {
        let ([x, y, z], [dx, dy, dz]) = (self.position, self.velocity);
        [x, y, z, self.angle.cast_signed(), dx, dy, dz]
    }

    /// Converts [`words`](Self::words) to map units and degrees, without rounding.
    pub fn in_map_units(words: [i32; 7]) -> [f64; 7] {
        let mut motion = words.map(|word| f64::from(word) / FIXED_POINT_ONE);
        motion[3] = f64::from(words[3].cast_unsigned()) * 360.0 / CIRCLE;
        motion
    }
}

/// The current state of one of a map's lines, in 16.16 fixed point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MapLine {
    /// The start and end points. The front side is on the right, looking from the start to the end.
    pub ends: [[i32; 2]; 2],
    /// The floor and ceiling heights of the front sector, and then of the back sector.
    pub sides: [[i32; 2]; 2],
    /// Whether the line is always impassable.
    pub is_wall: bool,
    /// The game's number for the action that using or crossing the line triggers.
    pub special: i32,
}

fn decode_thing([x, y, z, angle, dx, dy, dz, is_visible]: [i32; 8]) -> ThingState {
    ThingState {
        position: [x, y, z],
        angle: angle.cast_unsigned(),
        velocity: [dx, dy, dz],
        is_visible: is_visible != 0,
    }
}

/// Each of these methods fails once the engine has stopped.
impl<M: Module> Machine<M> {
    /// Takes the oldest queued event. The engine queues 64, which is more than one step produces.
    pub fn next_event(&mut self) -> Result<Option<EngineEvent>, EngineStop> {
        Ok(self
            .words("tf_next_event", &[])?
            .and_then(EngineEvent::decode))
    }

    /// The player's position and motion, or `None` outside a level.
    pub fn position(&mut self) -> Result<Option<ThingState>, EngineStop> {
        Ok(self.words("tf_position", &[])?.map(decode_thing))
    }

    /// The nearest living enemy in sight. If none is in sight, the nearest living enemy anywhere.
    pub fn nearest_enemy(&mut self) -> Result<Option<ThingState>, EngineStop> {
        Ok(self.words("tf_nearest_enemy", &[])?.map(decode_thing))
    }

    /// The current map's lines. The list is empty outside a level.
    pub fn lines(&mut self) -> Result<Vec<MapLine>, EngineStop> {
        let mut lines = Vec::new();
        while let Some([x1, y1, x2, y2, f1, c1, f2, c2, is_wall, special]) =
            self.words("tf_line", &[lines.len() as i32])?
        {
            lines.push(MapLine {
                ends: [[x1, y1], [x2, y2]],
                sides: [[f1, c1], [f2, c2]],
                is_wall: is_wall != 0,
                special,
            });
        }
        Ok(lines)
    }

    /// Turns rendering of the player's view on or off. That view is most of a frame's cost.
    pub fn set_view_rendering(&mut self, is_wanted: bool) -> Result<(), EngineStop> {
        self.call("tf_want_view", &[is_wanted.into()]).map(drop)
    }

    /// Calls an export that returns a pointer, and reads `N` words there. A null pointer gives
    /// `None`.
    pub(super) fn words<const N: usize>(
        &mut self,
        export: &'static str,
        arguments: &[i32],
    ) -> Result<Option<[i32; N]>, EngineStop> {
        let (address, mut words) = (self.call(export, arguments)?.cast_unsigned(), [0; N]);
        if address == 0 {
            return Ok(None);
        }
        (self.module).with_memory(|memory| memory.read_words(address, &mut words))?;
        Ok(Some(words))
    }
}
