//! Turns samples into the `data` of a row of `tail` or `blocks`, and back, exact to the bit.
//!
//! The types here are stored, as `postcard` writes them, and with a CRC-32 after them. So a released
//! variant or field must never change.

use std::io::{Read, Write};

use pco::data_types::Number;
use pco::{ChunkConfig, DeltaSpec, ModeSpec};
use serde::{Deserialize, Serialize};
use tagfrag_protocol::{Quality, Value};

use crate::series::{Cursor, SampleRecord};

/// `pco`'s default is 8. With a thousand numbers, more than this gains under 1%.
const LEVEL: usize = 4;
/// The low bits of a sample's entry in [`Packed::Columns`] `kinds`. Its quality is above them.
const KIND_BITS: u32 = 3;
const NULL: u32 = 0;
const FALSE: u32 = 1;
const TRUE: u32 = 2;
const INT: u32 = 3;
const FLOAT: u32 = 4;
const TEXT: u32 = 5;

#[derive(Serialize, Deserialize)]
enum Packed<'a> {
    /// Quick to write and to read.
    #[serde(borrow)]
    Rows(Vec<Row<'a>>),
    /// Small. `pco` compresses the numbers, and the texts are a deflated list.
    Columns {
        times: &'a [u8],
        seqs: &'a [u8],
        kinds: &'a [u8],
        ints: &'a [u8],
        floats: &'a [u8],
        texts: &'a [u8],
    },
}

/// The key and the time are differences from the row before.
#[derive(Serialize, Deserialize)]
struct Row<'a> {
    /// A tag's id in the tail, and a `seq` in a block.
    key: i64,
    time: i64,
    quality: u16,
    #[serde(borrow)]
    value: StoredValue<'a>,
}

#[derive(Serialize, Deserialize)]
enum StoredValue<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'a str),
}

impl<'a> From<&'a Value> for StoredValue<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(*value),
            Value::Int(value) => Self::Int(*value),
            Value::Float(value) => Self::Float(*value),
            Value::Text(value) => Self::Text(value),
        }
    }
}

impl From<StoredValue<'_>> for Value {
    fn from(value: StoredValue) -> Self {
        match value {
            StoredValue::Null => Self::Null,
            StoredValue::Bool(value) => Self::Bool(value),
            StoredValue::Int(value) => Self::Int(value),
            StoredValue::Float(value) => Self::Float(value),
            StoredValue::Text(value) => Self::Text(value.into()),
        }
    }
}

fn serialise(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("these types have a known length")
}

fn wrap(packed: &Packed) -> Vec<u8> {
    let mut data = serialise(packed);
    data.extend(crc32fast::hash(&data).to_le_bytes());
    data
}

fn unwrap(data: &[u8]) -> Option<Packed<'_>> {
    let (body, &checksum) = data.split_last_chunk()?;
    (crc32fast::hash(body) == u32::from_le_bytes(checksum))
        .then(|| postcard::from_bytes(body).ok())?
}

/// Each row is a key, a time, a value and a quality.
pub(super) fn pack_rows<'a>(rows: impl Iterator<Item = (i64, i64, &'a Value, Quality)>) -> Vec<u8> {
    let mut before = (0, 0);
    let row = |(key, time, value, quality): (i64, i64, &'a Value, Quality)| {
        let (last_key, last_time) = std::mem::replace(&mut before, (key, time));
        Row {
            key: key.wrapping_sub(last_key),
            time: time.wrapping_sub(last_time),
            quality: quality.0,
            value: value.into(),
        }
    };
    wrap(&Packed::Rows(rows.map(row).collect()))
}

/// Each row's key, with its sample. The sample's `seq` is the key too.
fn restore(rows: Vec<Row>) -> impl Iterator<Item = SampleRecord> {
    let mut at = Cursor { time: 0, seq: 0 };
    rows.into_iter().map(move |row| {
        at = Cursor {
            time: at.time.wrapping_add(row.time),
            seq: at.seq.wrapping_add(row.key),
        };
        SampleRecord {
            at,
            value: row.value.into(),
            quality: Quality(row.quality),
        }
    })
}

/// Reverses [`pack_rows`], with each key in the place of its sample's `seq`. Returns `None` if the data
/// is damaged.
pub(super) fn unpack_rows(data: &[u8]) -> Option<impl Iterator<Item = SampleRecord>> {
    match unwrap(data)? {
        Packed::Rows(rows) => Some(restore(rows)),
        Packed::Columns { .. } => None,
    }
}

fn compress<T: Number>(numbers: &[T], mode: ModeSpec, delta: DeltaSpec) -> Vec<u8> {
    if numbers.is_empty() {
        return Vec::new();
    }
    let config = ChunkConfig::default()
        .with_compression_level(LEVEL)
        .with_mode_spec(mode)
        .with_delta_spec(delta);
    pco::standalone::simple_compress(numbers, &config).expect("the configuration is valid")
}

fn decompress<T: Number>(data: &[u8]) -> Option<Vec<T>> {
    match data {
        [] => Some(Vec::new()),
        _ => pco::standalone::simple_decompress(data).ok(),
    }
}

pub(super) fn pack_columns(samples: &[SampleRecord]) -> Vec<u8> {
    let (mut ints, mut floats, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    let mut kinds = Vec::with_capacity(samples.len());
    for sample in samples {
        let kind = match &sample.value {
            Value::Null => NULL,
            Value::Bool(false) => FALSE,
            Value::Bool(true) => TRUE,
            Value::Int(value) => {
                ints.push(*value);
                INT
            }
            Value::Float(value) => {
                floats.push(*value);
                FLOAT
            }
            Value::Text(value) => {
                texts.push(value.as_str());
                TEXT
            }
        };
        kinds.push(u32::from(sample.quality.0) << KIND_BITS | kind);
    }
    let rising = |of: fn(&SampleRecord) -> i64| {
        compress(
            &Vec::from_iter(samples.iter().map(of)),
            ModeSpec::Classic,
            DeltaSpec::TryConsecutive(1),
        )
    };
    let deflate = || {
        let mut encoder =
            flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder
            .write_all(&serialise(&texts))
            .and_then(|()| encoder.finish())
            .expect("it writes to memory")
    };
    wrap(&Packed::Columns {
        times: &rising(|it| it.at.time),
        seqs: &rising(|it| it.at.seq),
        kinds: &compress(&kinds, ModeSpec::Classic, DeltaSpec::NoOp),
        ints: &compress(&ints, ModeSpec::Auto, DeltaSpec::Auto),
        floats: &compress(&floats, ModeSpec::Auto, DeltaSpec::Auto),
        texts: &if texts.is_empty() {
            Vec::new()
        } else {
            deflate()
        },
    })
}

/// The `seq` of each of a sealed block's samples, which is far quicker than [`unpack`].
pub(super) fn unpack_seqs(data: &[u8]) -> Option<Vec<i64>> {
    match unwrap(data)? {
        Packed::Rows(_) => None,
        Packed::Columns { seqs, .. } => decompress(seqs),
    }
}

/// A block's samples, or `None` if its data is damaged.
pub(super) fn unpack(data: &[u8]) -> Option<Vec<SampleRecord>> {
    let (times, seqs, kinds, ints, floats, texts) = match unwrap(data)? {
        Packed::Rows(rows) => return Some(restore(rows).collect()),
        Packed::Columns {
            times,
            seqs,
            kinds,
            ints,
            floats,
            texts,
        } => (times, seqs, kinds, ints, floats, texts),
    };
    let (times, seqs, kinds) = (
        decompress(times)?,
        decompress(seqs)?,
        decompress::<u32>(kinds)?,
    );
    let (mut ints, mut floats) = (
        decompress(ints)?.into_iter(),
        decompress(floats)?.into_iter(),
    );
    let mut texts = match texts {
        [] => Vec::new(),
        _ => {
            let mut list = Vec::new();
            flate2::read::DeflateDecoder::new(texts)
                .read_to_end(&mut list)
                .ok()?;
            postcard::from_bytes(&list).ok()?
        }
    }
    .into_iter();
    let mut samples = Vec::with_capacity(times.len());
    for ((time, seq), kind) in times.into_iter().zip(seqs).zip(kinds) {
        let value = match kind % (1 << KIND_BITS) {
            FALSE => Value::Bool(false),
            TRUE => Value::Bool(true),
            INT => Value::Int(ints.next()?),
            FLOAT => Value::Float(floats.next()?),
            TEXT => Value::Text(texts.next()?),
            _ => Value::Null,
        };
        samples.push(SampleRecord {
            at: Cursor { time, seq },
            value,
            quality: Quality((kind >> KIND_BITS) as u16),
        });
    }
    Some(samples)
}
