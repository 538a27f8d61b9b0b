//! The inputs through which tags move the objects of a plant map.
//!
//! Logs store this format, and `platform/plant_inputs.c` reads it. A *batch* is a row of inputs, each of
//! which is the length of the rest, the object's number (2, little-endian), and one of these:
//!
//! | Byte | Then | Meaning |
//! | --- | --- | --- |
//! | 0 | | The object has no tag |
//! | 1 | The value (2), where 256 is full | The tag has good quality |
//! | 2 | | The tag has bad quality |
//! | 3 to 5 | Up to 16 characters | A line of a sign |

use serde::{Deserialize, Serialize};

/// The most objects that a map may have.
pub const MAX_OBJECTS: usize = 1000;
/// The engine tells signs apart by their texture columns, which have 15 bits.
pub const MAX_SIGNS: usize = 250;
/// A sign's width in map units.
pub const SIGN_WIDTH: i16 = 128;
/// A sign's height in map units.
pub const SIGN_HEIGHT: i16 = 32;
/// The most characters in a line of a sign.
pub const SIGN_COLUMNS: usize = 16;
/// The value of a door that is open, a tank that is full, and so on.
pub const FULL: i16 = 256;
/// A log's entry has one byte for its length, so a batch is stored in parts of at most this size.
pub const MAX_PART_BYTES: usize = 240;

const FIRST_LINE: u8 = 3;
const MAX_INPUT_BYTES: usize = 4 + SIGN_COLUMNS;

/// What a marked object is. Maps store these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "docs/reference/plant-maps.md describes each")]
pub enum ObjectKind {
    Door,
    Light,
    Level,
    Conveyor,
    Sign,
    Alarm,
    Zone,
}

impl ObjectKind {
    /// Every kind, in order.
    pub const ALL: [Self; 7] = {
        use ObjectKind::*;
        [Door, Light, Level, Conveyor, Sign, Alarm, Zone]
    };

    /// The word with which its mark starts.
    pub fn name(self) -> &'static str {
        [
            "door", "light", "level", "conveyor", "sign", "alarm", "zone",
        ][self as usize]
    }
}

/// A marked object that a tag can be bound to. Gateways store this type, so its field names are fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlantObject {
    /// The mark, as the file spells it.
    pub name: String,
    /// What it is.
    pub kind: ObjectKind,
    /// A zone's area, as rectangles in map units: west, south, east and north.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub area: Vec<[i16; 4]>,
}

impl PlantObject {
    /// Whether this is a zone that has the point.
    pub fn contains(&self, [x, y]: [i16; 2]) -> bool {
        let has_point = |it: &[i16; 4]| (it[0]..it[2]).contains(&x) && (it[1]..it[3]).contains(&y);
        self.area.iter().any(has_point)
    }
}

/// What one object is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlantInput<'a> {
    /// It has no tag, and behaves as in the native game.
    Unbound,
    /// Its tag has this value, from 0 to [`FULL`]. A conveyor's may be negative.
    Good(i16),
    /// Its tag has no value that can be trusted.
    Bad,
    /// This line of a sign, from 0 to 2, has this text in ASCII.
    Line(u8, &'a str),
}

impl PlantInput<'_> {
    /// Appends this input for `object` to a batch.
    pub fn append(self, object: u16, batch: &mut Vec<u8>) {
        let (kind, rest): (u8, &[u8]) = match self {
            Self::Unbound => (0, &[]),
            Self::Good(value) => (1, &value.to_le_bytes()),
            Self::Bad => (2, &[]),
            Self::Line(line, text) => (
                FIRST_LINE + line,
                &text.as_bytes()[..text.len().min(SIGN_COLUMNS)],
            ),
        };
        let [low, high] = object.to_le_bytes();
        batch.extend([3 + rest.len() as u8, low, high, kind]);
        batch.extend(rest);
    }
}

/// The latest input for each object's state, and for each line of each sign.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlantInputs(Vec<[u8; MAX_INPUT_BYTES]>);

impl PlantInputs {
    /// Takes a batch, as far as it is well formed. `on_change` gets each input that is news.
    pub fn merge(&mut self, mut batch: &[u8], mut on_change: impl FnMut(&[u8])) {
        let key = |it: &[u8; MAX_INPUT_BYTES]| {
            u32::from_le_bytes([it[3].max(FIRST_LINE - 1), it[1], it[2], 0])
        };
        while let Some(&length @ 3..20) = batch.first()
            && let Some((bytes, rest)) = batch.split_at_checked(1 + usize::from(length))
        {
            let mut input = [0; MAX_INPUT_BYTES];
            input
                .iter_mut()
                .zip(bytes)
                .for_each(|(to, &from)| *to = from);
            batch = rest;
            match self.0.binary_search_by_key(&key(&input), key) {
                Ok(index) if self.0[index] == input => continue,
                Ok(index) => self.0[index] = input,
                Err(index) => self.0.insert(index, input),
            }
            on_change(bytes);
        }
    }

    /// Takes a batch, as far as it is well formed.
    pub fn add(&mut self, batch: &[u8]) {
        self.merge(batch, |_| {});
    }

    /// Removes the inputs, and returns them as batches of at most [`MAX_PART_BYTES`].
    pub fn take_parts(&mut self) -> Vec<Vec<u8>> {
        let mut parts = Vec::<Vec<u8>>::new();
        for input in std::mem::take(&mut self.0) {
            let bytes = input.get(..=input[0].into()).unwrap_or_default();
            match parts.last_mut() {
                Some(part) if part.len() + bytes.len() <= MAX_PART_BYTES => part.extend(bytes),
                _ => parts.push(bytes.into()),
            }
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_state_and_lines_are_kept_and_their_bytes_are_fixed() {
        let (mut inputs, mut batch, mut changes) = (PlantInputs::default(), Vec::new(), 0);
        for input in [
            PlantInput::Bad,
            PlantInput::Line(1, "7 BAR"),
            PlantInput::Good(-2),
            PlantInput::Good(-2),
        ] {
            input.append(258, &mut batch);
        }
        batch.extend([200, 1, 2]);
        inputs.merge(&batch, |_| changes += 1);
        assert_eq!(changes, 3);
        assert_eq!(
            inputs.take_parts(),
            [b"\x05\x02\x01\x01\xfe\xff\x08\x02\x01\x047 BAR"]
        );
    }

    #[test]
    fn a_long_batch_is_cut_between_inputs() {
        let (mut inputs, mut batch) = (PlantInputs::default(), Vec::new());
        (0..100).for_each(|object| {
            PlantInput::Line(0, "A NAME THAT IS TOO LONG").append(object, &mut batch)
        });
        inputs.add(&batch);
        let parts = inputs.take_parts();
        assert!(
            parts
                .iter()
                .all(|it| it.len() <= MAX_PART_BYTES && it[0] == 19)
        );
        assert_eq!(parts.concat(), batch);
    }
}
