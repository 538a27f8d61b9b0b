//! Reads a file into a [`Scene`]. A file is hostile input, so every count has a limit.

mod gltf_buffers;
mod gltf_nodes;
mod svg_labels;
mod svg_outlines;
mod svg_shapes;
mod svg_solids;

use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use tagfrag_engine::plant::ObjectKind;

use crate::Source;
use crate::error::{MapError, MapErrorCode, listed, quoted};
use crate::marks::{MarkKind, suggested_mark};
use crate::scene::{Bounds, Owner, Scene};

/// The limit on a file, and on all the files that it refers to.
const MAX_BYTES: u64 = 512 << 20;

/// How long a file's units are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// One unit of the file's coordinates is so many metres.
    MetresPerUnit(f64),
    /// A length on paper, or in the model, stands for so many times that length.
    Ratio(f64),
}

impl FromStr for Scale {
    type Err = &'static str;

    /// Takes `0.001`, `0,001`, `mm`, `25 mm` or `1:100`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const UNITS: [(&str, f64); 5] = [
            ("mm", 0.001),
            ("cm", 0.01),
            ("m", 1.0),
            ("in", 0.0254),
            ("ft", 0.3048),
        ];
        let text = text.trim().to_lowercase().replace(',', ".");
        let number = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|it: &f64| it.is_normal() && *it > 0.0)
        };
        let with_unit = |(unit, metres): (&str, f64)| match text.strip_suffix(unit)? {
            "" => Some(metres),
            count => Some(number(count)? * metres),
        };
        let scale = match text.split_once(':') {
            Some((drawn, real)) => {
                (number(real).zip(number(drawn))).map(|(real, drawn)| Self::Ratio(real / drawn))
            }
            None => {
                (UNITS.into_iter().find_map(with_unit).or(number(&text))).map(Self::MetresPerUnit)
            }
        };
        scale.ok_or("Give the scale as the length of one unit, such as 0.001, mm or 5cm, or as a ratio such as 1:100.")
    }
}

/// Reads a source's file.
///
/// # Errors
/// If it is not a readable file, or is over the limit.
pub fn read_file(path: &Path) -> Result<Vec<u8>, MapError> {
    let name = quoted(&path.file_name().unwrap_or_default().to_string_lossy());
    let unreadable = |cause: &dyn std::fmt::Display| {
        MapErrorCode::Unreadable
            .because(format!("{name} cannot be read ({cause}); check its path."))
    };
    let metadata = path.metadata().map_err(|error| unreadable(&error))?;
    if !metadata.is_file() {
        return Err(unreadable(&"it is not a file"));
    } else if metadata.len() > MAX_BYTES {
        return Err(too_many_bytes(&name));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let read = std::fs::File::open(path).and_then(|it| it.take(MAX_BYTES).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| unreadable(&error))
}

fn too_many_bytes(name: &str) -> MapError {
    MapErrorCode::TooLarge.because(format!(
        "{name} takes the model over {} MiB; export it without textures and small parts.",
        MAX_BYTES >> 20
    ))
}

pub fn scene(
    source: &Source,
    scale: Option<Scale>,
    notes: &mut Vec<String>,
) -> Result<Scene, MapError> {
    let start = &source.bytes[..source.bytes.len().min(1024)];
    let is_xml = encoding_rs::UTF_8
        .decode(start)
        .0
        .trim_start()
        .starts_with('<');
    let mut scene = if is_xml {
        svg_shapes::read(source.bytes, scale, notes)?
    } else {
        gltf_nodes::read(source, scale)?
    };
    scene.marks.retain(|mark| !mark.shapes.is_empty());
    unmark_storeys(&mut scene, notes);
    if !scene.movables.is_empty() {
        notes.push(format!("Left out as movable: {}.", listed(&scene.movables)));
    }
    if let Some(example) = scene.near_marks.first().and_then(|it| suggested_mark(it)) {
        let names = Vec::from_iter(scene.near_marks.iter().map(|it| quoted(it)));
        notes.push(format!(
            "Taken as ordinary shapes: {}. A mark needs an underscore, as in {}.",
            listed(&names),
            quoted(&example)
        ));
    }
    Ok(scene)
}

/// Architects' tools call their storeys `Level_1` and so on, and such a group is no tank.
fn unmark_storeys(scene: &mut Scene, notes: &mut Vec<String>) {
    let is_level = |kind| kind == MarkKind::Object(ObjectKind::Level);
    if !scene.marks.iter().any(|mark| is_level(mark.kind)) {
        return;
    }
    let marked = scene.marks.iter().flat_map(|mark| &mark.shapes);
    let area = Bounds::of(scene.solids.iter().map(|it| &it.shape).chain(marked)).area();
    let storeys = (scene.marks).extract_if(.., |mark| {
        is_level(mark.kind) && Bounds::of(&mark.shapes).area() > area / 2.0
    });
    for mark in storeys.collect::<Vec<_>>() {
        notes.push(format!(
            "{} covers most of the plan, so it is taken as a storey and not as a tank.",
            quoted(&mark.name)
        ));
        for shape in mark.shapes {
            scene.add(Owner::Solids, &mark.name, shape);
        }
    }
}
