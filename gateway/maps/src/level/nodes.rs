//! Builds the tree of partitions through which the engine finds its way to each part of a level.
//!
//! Each partition lies on one of the level's lines, whose ends are whole numbers. So the engine has the
//! same partition as the builder, and only the ends of split segs are rounded.

use super::Line;
use crate::grid::{Point, cross, difference, distance, dot, offset};

/// How many partitions are tried at each node.
const CANDIDATES: usize = 24;
/// A split costs as much as this many segs of imbalance.
const SPLIT_COST: usize = 12;
/// A point that is nearer to a partition is on it.
const ON_LINE: f64 = 0.01;

/// One side of a line, or a part of that.
#[derive(Clone, Copy)]
pub struct Seg {
    pub ends: [Point; 2],
    pub line: usize,
    pub is_back: bool,
    /// The ends of the whole side.
    pub side: [Point; 2],
}

#[derive(Clone, Copy)]
pub enum Child {
    Node(usize),
    Subsector(usize),
}

#[derive(Clone)]
pub struct Node {
    pub partition: [Point; 2],
    /// The right and the left child, each with its south-west and north-east corner.
    pub children: [(Child, [Point; 2]); 2],
}

/// The root is the last node. A level of one subsector has no node.
#[derive(Clone, Default)]
pub struct Tree {
    pub segs: Vec<Seg>,
    pub subsectors: Vec<std::ops::Range<usize>>,
    pub nodes: Vec<Node>,
}

enum Placing {
    Right,
    Left,
    /// At this share of its length, with whether it starts on the right.
    Split(f64, bool),
}

fn placing(seg: &Seg, [from, to]: [Point; 2]) -> Placing {
    let (along, length) = (difference(to, from), distance(from, to));
    let [start, end] = seg
        .ends
        .map(|it| cross(along, difference(it, from)) / length);
    match (start.min(end) < -ON_LINE, start.max(end) > ON_LINE) {
        (true, true) => Placing::Split(start / (start - end), start < 0.0),
        (true, false) => Placing::Right,
        (false, false) if dot(along, difference(seg.side[1], seg.side[0])) > 0.0 => Placing::Right,
        (false, _) => Placing::Left,
    }
}

/// Returns `None` if nothing is on the partition's left.
fn cost(segs: &[Seg], partition: [Point; 2]) -> Option<usize> {
    let (mut right, mut left, mut splits) = (0_usize, 0, 0);
    for seg in segs {
        match placing(seg, partition) {
            Placing::Right => right += 1,
            Placing::Left => left += 1,
            Placing::Split(..) => splits += 1,
        }
    }
    // A slanted partition splits segs between whole numbers, which shows as a thin streak.
    let is_slanted = partition[0][0] != partition[1][0] && partition[0][1] != partition[1][1];
    (left + splits > 0)
        .then(|| right.abs_diff(left) + splits * SPLIT_COST * (1 + usize::from(is_slanted)))
}

/// Returns `None` if the segs are all in front of each other, and so make a subsector.
fn choose_partition(segs: &[Seg]) -> Option<[Point; 2]> {
    let rated = |seg: &Seg| Some((cost(segs, seg.side)?, seg.side));
    let sampled = segs
        .iter()
        .step_by(segs.len().div_ceil(CANDIDATES))
        .filter_map(rated);
    let best = sampled
        .min_by_key(|it| it.0)
        .or_else(|| segs.iter().find_map(rated));
    best.map(|it| it.1)
}

impl Tree {
    pub fn root(&self) -> Child {
        self.nodes
            .len()
            .checked_sub(1)
            .map_or(Child::Subsector(0), Child::Node)
    }

    /// Cuts the segs at every such share of their side. Sides end on a grid of four units, so halves and
    /// quarters need no rounding.
    pub fn cut_segs(&mut self, pieces: u8) {
        let whole = std::mem::take(&mut self.segs);
        for subsector in &mut self.subsectors {
            let first = self.segs.len();
            for &(mut seg) in &whole[subsector.clone()] {
                let along = difference(seg.side[1], seg.side[0]);
                for piece in 1..pieces {
                    let cut = offset(seg.side[0], along, f64::from(piece) / f64::from(pieces));
                    let [start, end] = seg.ends.map(|it| distance(seg.side[0], it));
                    if (start + 1.0..end - 1.0).contains(&distance(seg.side[0], cut)) {
                        self.segs.push(Seg {
                            ends: [seg.ends[0], cut],
                            ..seg
                        });
                        seg.ends[0] = cut;
                    }
                }
                self.segs.push(seg);
            }
            *subsector = first..self.segs.len();
        }
    }

    fn add(&mut self, segs: Vec<Seg>) -> (Child, [Point; 2]) {
        let extreme = |pick: fn(f64, f64) -> f64, axis: usize| {
            segs.iter()
                .flat_map(|it| it.ends)
                .map(|it| it[axis])
                .reduce(pick)
        };
        let bounds =
            [f64::min, f64::max].map(|pick| [0, 1].map(|axis| extreme(pick, axis).unwrap_or(0.0)));
        // Past the limit the level is refused, so the rest need not be built.
        let Some(partition) = (self.segs.len() <= super::MAX_COUNT)
            .then(|| choose_partition(&segs))
            .flatten()
        else {
            self.subsectors
                .push(self.segs.len()..self.segs.len() + segs.len());
            self.segs.extend(segs);
            return (Child::Subsector(self.subsectors.len() - 1), bounds);
        };
        let mut halves = [Vec::new(), Vec::new()];
        for seg in segs {
            match placing(&seg, partition) {
                Placing::Right => halves[0].push(seg),
                Placing::Left => halves[1].push(seg),
                Placing::Split(share, starts_right) => {
                    let [from, to] = seg.ends;
                    let middle = offset(from, difference(to, from), share);
                    halves[usize::from(!starts_right)].push(Seg {
                        ends: [from, middle],
                        ..seg
                    });
                    halves[usize::from(starts_right)].push(Seg {
                        ends: [middle, to],
                        ..seg
                    });
                }
            }
        }
        let children = halves.map(|half| self.add(half));
        self.nodes.push(Node {
            partition,
            children,
        });
        (Child::Node(self.nodes.len() - 1), bounds)
    }
}

pub fn build(lines: &[Line]) -> Tree {
    let mut segs = Vec::new();
    for (line, Line { ends, back, .. }) in lines.iter().enumerate() {
        let [from, to] = ends.map(|it| it.map(f64::from));
        let seg = |side, is_back| Seg {
            ends: side,
            line,
            is_back,
            side,
        };
        segs.push(seg([from, to], false));
        segs.extend(back.as_ref().map(|_| seg([to, from], true)));
    }
    let mut tree = Tree::default();
    tree.add(segs);
    tree
}
