//! A WAD's maps, and what would stop the original engines from running one.

use std::fmt;

use super::{Directory, Lump, Source};
use crate::Game;

/// As many lines as a map can number.
pub(super) const MAX_LUMP_BYTES: usize = 65_536 * 16;

const PARTS: [&str; 11] = [
    "THINGS", "LINEDEFS", "SIDEDEFS", "VERTEXES", "SEGS", "SSECTORS", "NODES", "SECTORS", "REJECT",
    "BLOCKMAP", "BEHAVIOR",
];

/// How the node formats of later ports begin.
const EXTENDED_NODES: [&[u8]; 5] = [b"XNOD", b"ZNOD", b"XGL", b"ZGL", b"xNd4"];

/// `E1M2` or `MAP02`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MapName {
    /// `None` in games that have no episodes.
    pub episode: Option<u8>,
    /// From 1.
    pub number: u8,
}

impl MapName {
    fn parse(name: &str) -> Option<Self> {
        let (episode, number) = match *name.as_bytes() {
            [b'E', e @ b'1'..=b'9', b'M', m @ b'1'..=b'9'] => (Some(e - b'0'), m - b'0'),
            [b'M', b'A', b'P', a @ b'0'..=b'9', b @ b'0'..=b'9'] => {
                (None, (a - b'0') * 10 + b - b'0')
            }
            _ => return None,
        };
        (number > 0).then_some(Self { episode, number })
    }
}

impl fmt::Display for MapName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.episode {
            Some(episode) => write!(f, "E{episode}M{}", self.number),
            None => write!(f, "MAP{:02}", self.number),
        }
    }
}

/// Why a map cannot be run. Each message follows the map's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Obstacle {
    #[error("is in the UDMF format, which needs a port such as GZDoom")]
    Udmf,
    #[error(
        "has extended nodes, which the original engines cannot read; rebuild them as normal nodes"
    )]
    ExtendedNodes,
    #[error("has no nodes or lacks one of its lumps; run a node builder on it")]
    Incomplete,
    #[error("is in Hexen format, which only Hexen can run")]
    HexenFormat,
    #[error("is not in Hexen format, which Hexen needs")]
    NotHexenFormat,
    #[error("uses line type {0}, so it needs a Boom-compatible port")]
    BoomLine(u16),
    #[error("uses sector type {0}, so it needs a Boom-compatible port")]
    BoomSector(u16),
    #[error(
        "uses thing type {0}, which this game does not have, so it needs another game or a Boom-compatible port"
    )]
    UnknownThing(u16),
}

/// What is known of a map before any game is chosen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    /// The name of its marker lump.
    pub name: MapName,
    layout: Result<Layout, Obstacle>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Layout {
    hexen_format: bool,
    /// The types that appear in a single-player game at some skill.
    things: Vec<u16>,
    boom_line: Option<u16>,
    highest_sector_type: u16,
}

impl Map {
    /// What stops `game` from running it, given the thing types that patches add.
    pub fn obstacle(&self, game: Game, patched_things: &[u16]) -> Option<Obstacle> {
        let layout = match &self.layout {
            Ok(layout) => layout,
            Err(obstacle) => return Some(*obstacle),
        };
        let format = &game.info().maps;
        match (layout.hexen_format, format.hexen_format) {
            (true, false) => return Some(Obstacle::HexenFormat),
            (false, true) => return Some(Obstacle::NotHexenFormat),
            _ => {}
        }
        let is_known = |thing: &u16| {
            patched_things.contains(thing) || format.things.iter().any(|r| r.contains(thing))
        };
        let unknown = layout.things.iter().find(|thing| !is_known(thing));
        let boom_line = layout
            .boom_line
            .filter(|_| !format.has_lines_in_booms_range);
        let boom_sector =
            Some(layout.highest_sector_type).filter(|&kind| kind > format.last_sector_type);
        unknown
            .copied()
            .map(Obstacle::UnknownThing)
            .or(boom_line.map(Obstacle::BoomLine))
            .or(boom_sector.map(Obstacle::BoomSector))
    }
}

/// Of two maps with one name, the engine takes the later.
pub(super) fn all(directory: &Directory, source: &dyn Source) -> Vec<Map> {
    let mut maps: Vec<Map> = Vec::new();
    for (index, marker) in directory.lumps().iter().enumerate().rev() {
        if let Some(name) = MapName::parse(&marker.name)
            && !maps.iter().any(|map| map.name == name)
        {
            let layout = layout(&directory.lumps()[index + 1..], source);
            maps.push(Map { name, layout });
        }
    }
    maps.sort_by_key(|map| map.name);
    maps
}

fn layout(following: &[Lump], source: &dyn Source) -> Result<Layout, Obstacle> {
    if following.first().is_some_and(|lump| lump.name == "TEXTMAP") {
        return Err(Obstacle::Udmf);
    }
    // The engine finds a map's lumps by their places, so they must all be there in order.
    let parts = following
        .iter()
        .zip(PARTS)
        .take_while(|(lump, name)| lump.name == *name);
    let (hexen_format, read) = match parts.count() {
        count @ 10.. => (count == 11, |part: usize, most| {
            following[part].read(source, most)
        }),
        _ => return Err(Obstacle::Incomplete),
    };
    let [segs, subsectors, nodes] = [4, 5, 6].map(|part| read(part, 4).unwrap_or_default());
    if EXTENDED_NODES
        .iter()
        .any(|sign| nodes.starts_with(sign) || subsectors.starts_with(sign))
    {
        return Err(Obstacle::ExtendedNodes);
    }
    // A map of one convex room has one subsector of four bytes, and needs no node.
    let lacks_nodes = nodes.is_empty() && following[5].size > 4;
    if segs.is_empty() || subsectors.is_empty() || lacks_nodes || following[9].size < 8 {
        return Err(Obstacle::Incomplete);
    }

    let [things, lines, sectors] =
        [0, 1, 7].map(|part| read(part, MAX_LUMP_BYTES).unwrap_or_default());
    let field = |record: &[u8], at: usize| u16::from_le_bytes([record[at], record[at + 1]]);
    let (thing_bytes, type_at) = if hexen_format { (20, 10) } else { (10, 6) };
    let appears = |thing: &&[u8]| {
        let flags = field(thing, type_at + 2);
        let alone = if hexen_format {
            flags & 0x100 != 0
        } else {
            flags & 0x10 == 0
        };
        alone && flags & 0b111 != 0
    };
    let things = things.chunks_exact(thing_bytes).filter(appears);
    let mut things: Vec<u16> = things.map(|thing| field(thing, type_at)).collect();
    things.retain(|thing| thing.cast_signed() > 0);
    things.sort_unstable();
    things.dedup();

    // Types 271 and 272 only change the sky in ports, and maps for the originals use them too.
    let is_booms = |kind: &u16| matches!(kind, 142..=269 | 0x2f80..=0x7fff);
    let boom_line = lines
        .chunks_exact(14)
        .map(|line| field(line, 6))
        .find(is_booms);
    let sector_types = sectors.chunks_exact(26).map(|sector| field(sector, 22));
    Ok(Layout {
        highest_sector_type: sector_types.max().unwrap_or(0),
        hexen_format,
        things,
        boom_line: boom_line.filter(|_| !hexen_format),
    })
}
