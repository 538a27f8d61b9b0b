//! Writes a level in Doom's format.

use std::collections::BTreeMap;

use tagfrag_engine::wad::assemble;

use super::nodes::Child;
use super::{Level, Picture, Side, flats};
use crate::grid::{Point, difference, distance};

const ALL_SKILLS: i16 = 0b111;
const NO_SIDE: i16 = -1;
const SUBSECTOR: u16 = 0x8000;

#[derive(Default)]
struct Lump(Vec<u8>);

impl Lump {
    fn words(&mut self, words: impl IntoIterator<Item = i16>) -> &mut Self {
        self.0.extend(words.into_iter().flat_map(i16::to_le_bytes));
        self
    }

    fn names(&mut self, names: impl IntoIterator<Item = Picture>) -> &mut Self {
        self.0.extend(
            names
                .into_iter()
                .flat_map(|name| name.bytes().chain([0; 8]).take(8)),
        );
        self
    }
}

#[derive(Default)]
struct Vertices {
    numbers: BTreeMap<[i16; 2], i16>,
    lump: Lump,
}

impl Vertices {
    fn number(&mut self, point: [i16; 2]) -> i16 {
        let next = self.numbers.len() as i16;
        *self.numbers.entry(point).or_insert_with(|| {
            self.lump.words(point);
            next
        })
    }
}

fn rounded(point: Point) -> [i16; 2] {
    point.map(|it| it.round() as i16)
}

impl Level {
    pub fn wad(&self) -> Vec<u8> {
        let (mut vertices, [mut things, mut lines, mut sides, mut sectors]) =
            (Vertices::default(), <[Lump; 4]>::default());
        for thing in &self.placement.things {
            things
                .words(thing.position)
                .words([thing.degrees, thing.kind, ALL_SKILLS]);
        }
        let mut side_count = 0;
        let mut add_side = |side: &Side| {
            sides
                .words(side.offset)
                .names([side.upper, side.lower, side.middle])
                .words([side.sector as i16]);
            side_count += 1;
            side_count - 1
        };
        for line in &self.lines {
            lines.words(line.ends.map(|it| vertices.number(it)));
            lines.words([
                line.flags as i16,
                line.special as i16,
                0,
                add_side(&line.front),
            ]);
            lines.words([line.back.as_ref().map_or(NO_SIDE, &mut add_side)]);
        }
        for sector in &self.sectors {
            sectors
                .words([sector.floor, sector.ceiling])
                .names([sector.floor_flat, sector.ceiling_flat]);
            sectors.words([sector.light, 0, 0]);
        }
        let [segs, subsectors, nodes] = self.tree_lumps(&mut vertices);
        let mut blockmap = Lump::default();
        blockmap.words(self.blockmap.iter().copied());
        let level = [
            ("MAP01", Lump::default()),
            ("THINGS", things),
            ("LINEDEFS", lines),
            ("SIDEDEFS", sides),
            ("VERTEXES", vertices.lump),
            ("SEGS", segs),
            ("SSECTORS", subsectors),
            ("NODES", nodes),
            ("SECTORS", sectors),
            // Zeros say that any sector may be in sight of any other.
            (
                "REJECT",
                Lump(vec![0; self.sectors.len().pow(2).div_ceil(8)]),
            ),
            ("BLOCKMAP", blockmap),
            ("TFPLANT", self.objects_lump()),
        ];
        let lumps = level
            .into_iter()
            .map(|(name, lump)| (name, lump.0))
            .chain(flats::lumps());
        assemble(b"PWAD", &lumps.collect::<Vec<_>>())
    }

    fn tree_lumps(&self, vertices: &mut Vertices) -> [Lump; 3] {
        let [mut segs, mut subsectors, mut nodes] = <[Lump; 3]>::default();
        for seg in &self.tree.segs {
            let [x, y] = difference(seg.side[1], seg.side[0]);
            let angle = (libm::atan2(y, x) / std::f64::consts::TAU * 65_536.0).round() as i32;
            segs.words(seg.ends.map(|it| vertices.number(rounded(it))));
            segs.words([
                angle as i16,
                seg.line as i16,
                seg.is_back.into(),
                distance(seg.side[0], seg.ends[0]).round() as i16,
            ]);
        }
        for range in &self.tree.subsectors {
            subsectors.words([range.len() as i16, range.start as i16]);
        }
        for node in &self.tree.nodes {
            let [from, to] = node.partition;
            nodes
                .words(rounded(from))
                .words(rounded(difference(to, from)));
            for (_, [low, high]) in node.children {
                nodes.words(
                    [
                        high[1].ceil(),
                        low[1].floor(),
                        low[0].floor(),
                        high[0].ceil(),
                    ]
                    .map(|it| it as i16),
                );
            }
            nodes.words(node.children.map(|(child, _)| match child {
                Child::Node(index) => index as i16,
                Child::Subsector(index) => (index as u16 | SUBSECTOR).cast_signed(),
            }));
        }
        [segs, subsectors, nodes]
    }

    /// The number of objects, a `plant_object_t` for each, and then all their parts.
    fn objects_lump(&self) -> Lump {
        let (mut lump, mut first) = (Lump::default(), 0);
        lump.words([self.objects.len() as i16]);
        for object in &self.objects {
            lump.words([object.kind as i16, first, object.parts.len() as i16])
                .words(object.heights);
            lump.words(rounded(object.point))
                .words(rounded(object.way_out))
                .names([object.look.0, object.look.1]);
            first += object.parts.len() as i16;
        }
        lump.words(
            self.objects
                .iter()
                .flat_map(|it| &it.parts)
                .map(|&it| it as i16),
        );
        lump
    }
}
