//! Traces the borders between a grid's regions, and straightens their staircases.
//!
//! A shortcut is taken only if no corner of another border lies between it and the border that it
//! replaces. So no two lines cross, and every region stays closed.

use std::collections::{BTreeSet, HashMap};

use crate::grid::Grid;

/// A shortcut stays within this many cells of its border. That is enough for a staircase of any slope.
const TOLERANCE: f64 = 1.3;
/// A corner between two runs of this many cells is a real one.
const REAL_CORNER_RUN: i32 = 3;
/// So are both corners of a U-turn next to a run of this many, as at the end of a thin wall.
const WALL_END_RUN: i32 = 6;
/// A plan with more corners could not be simplified to what the engine holds.
const MAX_CORNERS: usize = 600_000;

/// A point at which four cells meet, as its column and row.
type Corner = [i32; 2];
/// East, north, west and south.
const STEPS: [Corner; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

/// A straight piece of a border.
pub struct Segment {
    pub ends: [[usize; 2]; 2],
    /// The regions on its right and on its left.
    pub regions: [u16; 2],
}

/// A border from one junction to the next, or a closed loop.
struct Border {
    corners: Vec<Corner>,
    regions: [u16; 2],
}

struct Tracer<'a> {
    grid: &'a Grid<u16>,
    /// For each corner, a bit for each direction in which its edge has been traced.
    traced: Vec<u8>,
}

impl Tracer<'_> {
    fn index(&self, [column, row]: Corner) -> usize {
        row as usize * self.grid.layout.columns + column as usize
    }

    /// The regions on the right and the left of the edge from a corner.
    fn sides(&self, corner: Corner, direction: usize) -> [u16; 2] {
        let (north_east, columns) = (self.index(corner), self.grid.layout.columns);
        let around = [
            north_east - columns,
            north_east,
            north_east - 1,
            north_east - columns - 1,
        ];
        [direction, (direction + 1) % 4].map(|it| self.grid[around[it]])
    }

    fn exits(&self, corner: Corner) -> impl Iterator<Item = usize> {
        (0..4).filter(move |&it| self.sides(corner, it)[0] != self.sides(corner, it)[1])
    }

    fn follow(&mut self, start: Corner, mut direction: usize) -> Border {
        let (mut corners, regions, mut here) = (vec![start], self.sides(start, direction), start);
        loop {
            let (from, back) = (self.index(here), (direction + 2) % 4);
            here = [here[0] + STEPS[direction][0], here[1] + STEPS[direction][1]];
            let to = self.index(here);
            self.traced[from] |= 1 << direction;
            self.traced[to] |= 1 << back;
            let mut onward = self.exits(here).filter(|&it| it != back);
            let next = onward
                .next()
                .filter(|_| onward.next().is_none() && here != start);
            if next != Some(direction) {
                corners.push(here);
            }
            match next {
                Some(next) => direction = next,
                None => return Border { corners, regions },
            }
        }
    }
}

/// The grid's outermost cells must all be of one region.
fn borders(grid: &Grid<u16>) -> Option<Vec<Border>> {
    let mut tracer = Tracer {
        grid,
        traced: vec![0; grid.layout.len()],
    };
    let (mut borders, mut corners) = (Vec::new(), 0);
    // Junctions come first, so that what remains is loops.
    for least_exits in [3, 2] {
        for row in 1..grid.layout.rows as i32 {
            for corner in (1..grid.layout.columns as i32).map(|column| [column, row]) {
                if tracer.exits(corner).count() < least_exits {
                    continue;
                }
                for direction in tracer.exits(corner).collect::<Vec<_>>() {
                    if tracer.traced[tracer.index(corner)] >> direction & 1 == 0 {
                        let border = tracer.follow(corner, direction);
                        corners += border.corners.len();
                        borders.push(border);
                    }
                }
                if corners > MAX_CORNERS {
                    return None;
                }
            }
        }
    }
    Some(borders)
}

fn turn(a: Corner, b: Corner, c: Corner) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1])
        - i64::from(b[1] - a[1]) * i64::from(c[0] - a[0])
}

fn distance_to_segment(point: Corner, from: Corner, to: Corner) -> f64 {
    use crate::grid::{difference, distance, dot, offset};
    let [point, from, to] = [point, from, to].map(|it| it.map(f64::from));
    let along = difference(to, from);
    let share = dot(difference(point, from), along) / dot(along, along).max(1.0);
    distance(point, offset(from, along, share.clamp(0.0, 1.0)))
}

/// Whether a point is inside the polygon of `corners`, or on its closing edge.
fn encloses(corners: &[Corner], point: Corner) -> bool {
    let (first, last) = (corners[0], corners[corners.len() - 1]);
    let edges = corners
        .windows(2)
        .map(|it| (it[0], it[1]))
        .chain([(last, first)]);
    let crosses = |&(from, to): &(Corner, Corner)| {
        (from[1] > point[1]) != (to[1] > point[1])
            && (turn(from, to, point) > 0) == (to[1] > from[1])
    };
    distance_to_segment(point, first, last) < 1e-6 || edges.filter(crosses).count() % 2 == 1
}

fn is_real_corner(corners: &[Corner], at: usize) -> bool {
    let run = |from: usize| {
        (0..2)
            .map(|axis| (corners[from + 1][axis] - corners[from][axis]).abs())
            .sum::<i32>()
    };
    let side = |at: usize| {
        (1..corners.len() - 1)
            .contains(&at)
            .then(|| turn(corners[at - 1], corners[at], corners[at + 1]) > 0)
    };
    let (before, after) = (run(at - 1), run(at));
    before.min(after) >= REAL_CORNER_RUN
        || before >= WALL_END_RUN && side(at + 1) == side(at)
        || after >= WALL_END_RUN && side(at - 1) == side(at)
}

struct Straightener {
    /// The border that has each corner, and the corner's index in it.
    owners: HashMap<Corner, (usize, usize)>,
    /// The lines so far, each with its lesser end first.
    taken: BTreeSet<[Corner; 2]>,
}

impl Straightener {
    /// Whether a line may replace these corners of a border, which are all close to it.
    fn is_clear(&self, border: usize, first: usize, corners: &[Corner]) -> bool {
        let (from, to) = (corners[0], corners[corners.len() - 1]);
        let is_own = |(owner, at): (usize, usize)| {
            owner == border && (first..first + corners.len()).contains(&at)
        };
        let is_in_the_way = |point: Corner| {
            point != from
                && point != to
                && self.owners.get(&point).is_some_and(|&it| !is_own(it))
                && encloses(corners, point)
        };
        let major = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
        let slope = f64::from(to[1 - major] - from[1 - major]) / f64::from(to[major] - from[major]);
        let mut nearby = (from[major].min(to[major]) - 2..=from[major].max(to[major]) + 2)
            .flat_map(|along| {
                let middle =
                    from[1 - major] + (f64::from(along - from[major]) * slope).round() as i32;
                (middle - 3..=middle + 3).map(move |across| {
                    if major == 0 {
                        [along, across]
                    } else {
                        [across, along]
                    }
                })
            });
        from != to
            && !self.taken.contains(&[from.min(to), from.max(to)])
            && !nearby.any(is_in_the_way)
    }

    /// Douglas and Peucker's method. Returns the corners that are kept.
    fn straighten(&mut self, border: usize, corners: &[Corner]) -> Vec<Corner> {
        let last = corners.len() - 1;
        let mut targets: Vec<_> = (1..=last)
            .rev()
            .filter(|&at| at == last || is_real_corner(corners, at))
            .collect();
        let (mut kept, mut first) = (vec![corners[0]], 0);
        while let Some(&end) = targets.last() {
            let (from, to) = (corners[first], corners[end]);
            let distances =
                (first + 1..end).map(|at| (distance_to_segment(corners[at], from, to), at));
            match distances.max_by(|one, other| one.0.total_cmp(&other.0)) {
                Some((furthest, at))
                    if furthest > TOLERANCE
                        || !self.is_clear(border, first, &corners[first..=end]) =>
                {
                    targets.push(at)
                }
                _ => {
                    self.taken.insert([from.min(to), from.max(to)]);
                    kept.push(to);
                    targets.pop();
                    first = end;
                }
            }
        }
        kept
    }
}

/// Returns `None` if the grid has far too much detail.
pub fn trace(grid: &Grid<u16>) -> Option<Vec<Segment>> {
    let borders = borders(grid)?;
    let mut straightener = Straightener {
        owners: HashMap::new(),
        taken: BTreeSet::new(),
    };
    for (index, Border { corners, .. }) in borders.iter().enumerate() {
        straightener.owners.extend(
            corners
                .iter()
                .enumerate()
                .map(|(at, &corner)| (corner, (index, at))),
        );
        // A straight run may have to stay as it is, so no shortcut may take its place.
        straightener.taken.extend(
            corners
                .windows(2)
                .map(|it| [it[0].min(it[1]), it[0].max(it[1])]),
        );
    }
    let mut segments = Vec::new();
    for (index, border) in borders.iter().enumerate() {
        let kept = straightener.straighten(index, &border.corners);
        segments.extend(kept.windows(2).map(|it| Segment {
            ends: [it[0], it[1]].map(|end| end.map(|it| it as usize)),
            regions: border.regions,
        }));
    }
    Some(segments)
}
