//! Reads a WAD's map, with none of the builder's code.

use tagfrag_engine::wad::Directory;

pub type Point = [f64; 2];

/// Each lump, as records of 16-bit words.
pub struct Level {
    pub things: Vec<Vec<i16>>,
    pub lines: Vec<Vec<i16>>,
    pub segs: Vec<Vec<i16>>,
    pub subsectors: Vec<Vec<i16>>,
    pub nodes: Vec<Vec<i16>>,
    pub blockmap: Vec<i16>,
    sides: Vec<Vec<i16>>,
    vertices: Vec<Vec<i16>>,
    sectors: Vec<Vec<i16>>,
}

/// Positive if `point` is on the left of the line.
pub fn side_of([from, to]: [Point; 2], point: Point) -> f64 {
    (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0])
}

/// How far along a ray, from 0 to 1, it crosses a line.
pub fn crossing(ray: [Point; 2], line: [Point; 2]) -> Option<f64> {
    let [start, end] = ray.map(|it| side_of(line, it));
    (start * end < 0.0 && side_of(ray, line[0]) * side_of(ray, line[1]) < 0.0)
        .then(|| start / (start - end))
}

impl Level {
    pub fn read(wad: &[u8]) -> Self {
        let directory = Directory::read(&wad).unwrap();
        let records = |name, words: usize| {
            let bytes = directory
                .find(name)
                .unwrap()
                .read(&wad, usize::MAX)
                .unwrap();
            let all: Vec<_> = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&it| i16::from_le_bytes(it))
                .collect();
            all.chunks(words).map(<[i16]>::to_vec).collect::<Vec<_>>()
        };
        Self {
            things: records("THINGS", 5),
            lines: records("LINEDEFS", 7),
            segs: records("SEGS", 6),
            subsectors: records("SSECTORS", 2),
            nodes: records("NODES", 14),
            blockmap: records("BLOCKMAP", 1).concat(),
            sides: records("SIDEDEFS", 15),
            vertices: records("VERTEXES", 2),
            sectors: records("SECTORS", 13),
        }
    }

    /// The ends of a line or a seg.
    pub fn ends(&self, record: &[i16]) -> [Point; 2] {
        [0, 1].map(|end| [0, 1].map(|axis| self.vertices[record[end] as usize][axis].into()))
    }

    fn sector_on(&self, line: &[i16], is_back: bool) -> Option<usize> {
        let side = usize::try_from(line[5 + usize::from(is_back)]).ok()?;
        Some(self.sides[side][14] as usize)
    }

    /// The sector that the first line in the way of a ray shows to it, or `None` outside the level.
    pub fn sector_by_ray(&self, ray: [Point; 2]) -> Option<usize> {
        let hits = self
            .lines
            .iter()
            .filter_map(|line| Some((crossing(ray, self.ends(line))?, line)));
        let (_, line) = hits.min_by(|one, other| one.0.total_cmp(&other.0))?;
        self.sector_on(line, side_of(self.ends(line), ray[0]) > 0.0)
    }

    pub fn partition(node: &[i16]) -> [Point; 2] {
        let [x, y, across, up] = [0, 1, 2, 3].map(|it| f64::from(node[it]));
        [[x, y], [x + across, y + up]]
    }

    pub fn sector_by_nodes(&self, point: Point) -> usize {
        let mut child = self.nodes.len() as i16 - 1;
        while let Ok(index) = usize::try_from(child) {
            let node = &self.nodes[index];
            child = node[12 + usize::from(side_of(Self::partition(node), point) > 0.0)];
        }
        let seg = &self.segs[self.subsectors[(child & i16::MAX) as usize][1] as usize];
        self.sector_on(&self.lines[seg[3] as usize], seg[4] == 1)
            .unwrap()
    }

    /// The floor and the ceiling at a point in metres, in map units. `None` is a wall.
    pub fn heights(&self, metres: Point) -> Option<[i16; 2]> {
        let point = metres.map(|it| it * 32.0 + 0.3);
        let sector =
            &self.sectors[self.sector_by_ray([point, [point[0] + 40_000.0, point[1] + 7001.0]])?];
        Some([sector[0], sector[1]])
    }

    pub fn floor(&self, metres: Point) -> Option<i16> {
        self.heights(metres).map(|it| it[0])
    }

    /// Where the things of this type are, in metres.
    pub fn places_of(&self, kind: i16) -> Vec<Point> {
        let found = self.things.iter().filter(|it| it[3] == kind);
        found
            .map(|it| [0, 1].map(|axis| f64::from(it[axis]) / 32.0))
            .collect()
    }
}
