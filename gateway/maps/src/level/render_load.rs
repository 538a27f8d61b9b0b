//! Estimates how much a level's busiest view asks of the renderer, whose tables have a fixed size.
//!
//! This follows the engine's bookkeeping for walls, floors and ceilings, and draws nothing.

use super::nodes::{Child, Seg};
use super::{Level, Picture, Sector};
use crate::grid::{COMPASS, Point, cross, difference, dot};

const WIDTH: usize = 320;
/// The view's height with no status bar, which is the larger load.
const HEIGHT: f64 = 200.0;
const EYES: f64 = 41.0;
const NEAR: f64 = 1.0;
const NATIVE_WALLS: usize = 256;
const VIEWPOINTS: usize = 96;

/// The most that any sampled view has needed.
#[derive(Clone, Copy, Default)]
pub struct RenderLoad {
    /// Areas of floor or ceiling: the engine's visplanes.
    planes: usize,
    /// Visible stretches of wall: its drawsegs.
    walls: usize,
    /// The planes of the native game, which ignores all walls after its last drawseg.
    native_planes: usize,
    /// The columns that it stores for clipping sprites: its openings.
    native_openings: usize,
    /// Separate spans of solid wall: its solidsegs.
    solid_spans: usize,
    /// Where the most walls are in sight.
    pub viewpoint: Point,
}

/// What makes two areas of floor or ceiling the same to the renderer.
type PlaneKey = (i16, Picture, i16);

struct View<'a> {
    level: &'a Level,
    position: Point,
    eyes: f64,
    forward: Point,
    /// For each column of the screen, the rows that are still open. `None` once a solid wall has it.
    open: [Option<[f64; 2]>; WIDTH],
    /// Each plane, with the columns that it has.
    planes: Vec<(PlaneKey, [bool; WIDTH])>,
    load: RenderLoad,
}

impl RenderLoad {
    /// Whether the native game runs. Views between the sampled ones may need more, so each of these
    /// tests leaves a margin.
    pub fn is_safe_for_native(self) -> bool {
        self.native_planes <= 112 && self.native_openings <= 18_000 && self.solid_spans <= 27
    }

    /// Whether it also draws the furthest walls.
    pub fn fits_native(self) -> bool {
        self.is_safe_for_native() && self.walls <= NATIVE_WALLS - 16
    }

    pub fn fits_ours(self) -> bool {
        self.planes <= 3000 && self.walls <= 7000
    }

    pub fn worst(level: &Level) -> Self {
        Self::of_views(level).fold(Self::default(), Self::max)
    }

    /// Gives up at the first view that would stop the native game, which in a large hall is an early one.
    pub fn worst_if_safe_for_native(level: &Level) -> Option<Self> {
        Self::of_views(level).try_fold(Self::default(), |worst, view| {
            view.is_safe_for_native().then(|| worst.max(view))
        })
    }

    fn max(self, other: Self) -> Self {
        Self {
            planes: self.planes.max(other.planes),
            walls: self.walls.max(other.walls),
            native_planes: self.native_planes.max(other.native_planes),
            native_openings: self.native_openings.max(other.native_openings),
            solid_spans: self.solid_spans.max(other.solid_spans),
            viewpoint: if other.walls > self.walls {
                other.viewpoint
            } else {
                self.viewpoint
            },
        }
    }

    fn of_views(level: &Level) -> impl Iterator<Item = Self> {
        let (spots, layout) = (&level.placement.spots, level.placement.steps.layout);
        let sampled = spots
            .iter()
            .copied()
            .step_by(spots.len().div_ceil(VIEWPOINTS));
        // The things are at the plan's far ends, from where the views are longest.
        let at_things = level
            .placement
            .things
            .iter()
            .filter_map(move |it| layout.cell_at(it.position.map(f64::from)));
        let cells = sampled.chain(at_things.take(VIEWPOINTS / 4));
        cells.flat_map(move |cell| {
            COMPASS.into_iter().map(move |forward| {
                let mut view = View {
                    level,
                    position: layout.centre(cell),
                    eyes: f64::from(level.reach.clearance.floor(cell)) + EYES,
                    forward,
                    open: [Some([0.0, HEIGHT]); WIDTH],
                    planes: Vec::new(),
                    load: Self::default(),
                };
                view.visit(level.tree.root());
                Self {
                    planes: view.planes.len(),
                    viewpoint: view.position,
                    ..view.load
                }
            })
        })
    }
}

/// A door is taken as open.
fn heights(sector: &Sector) -> [i16; 2] {
    [sector.floor, sector.cell.ceiling]
}

fn plane_keys(sector: &Sector) -> [PlaneKey; 2] {
    let [floor, ceiling] = heights(sector);
    [
        (floor, sector.floor_flat, sector.light),
        (ceiling, sector.ceiling_flat, sector.light),
    ]
}

impl View<'_> {
    /// A point's distance to the right, and ahead.
    fn project(&self, point: Point) -> Point {
        let from_eyes = difference(point, self.position);
        [
            -cross(self.forward, from_eyes),
            dot(self.forward, from_eyes),
        ]
    }

    fn may_see(&self, [low, high]: [Point; 2]) -> bool {
        let corners = [low, high, [low[0], high[1]], [high[0], low[1]]].map(|it| self.project(it));
        if corners.iter().any(|it| it[1] < NEAR) {
            return corners.iter().any(|it| it[1] > it[0])
                && corners.iter().any(|it| it[1] > -it[0]);
        }
        let columns = corners.map(column_of);
        let (first, end) = (columns.iter().min(), columns.iter().max());
        first
            .zip(end)
            .is_some_and(|(&first, &end)| self.open[first..end].iter().any(Option::is_some))
    }

    fn visit(&mut self, child: Child) {
        let tree = &self.level.tree;
        match child {
            Child::Node(index) => {
                let [from, to] = tree.nodes[index].partition;
                let near =
                    usize::from(cross(difference(to, from), difference(self.position, from)) > 0.0);
                let children = &tree.nodes[index].children;
                self.visit(children[near].0);
                if self.may_see(children[1 - near].1) {
                    self.visit(children[1 - near].0);
                }
            }
            Child::Subsector(index) => {
                let segs = &tree.segs[tree.subsectors[index].clone()];
                let sector = self.sectors_of(&segs[0]).0;
                let [floor, ceiling] = heights(sector).map(f64::from);
                let [below, above] = plane_keys(sector);
                let mut planes = [
                    (floor < self.eyes).then_some(below),
                    (ceiling > self.eyes).then_some(above),
                ]
                .map(|key| key.map(|key| self.find_plane(key)));
                segs.iter().for_each(|seg| self.add_seg(seg, &mut planes));
            }
        }
    }

    fn sectors_of<'a>(&self, seg: &Seg) -> (&'a Sector, Option<&'a Sector>)
    where
        Self: 'a,
    {
        let (level, line): (&'a Level, _) = (self.level, &self.level.lines[seg.line]);
        let (front, back) = (
            &level.sectors[line.front.sector],
            line.back.as_ref().map(|it| &level.sectors[it.sector]),
        );
        match back {
            Some(back) if seg.is_back => (back, Some(front)),
            _ => (front, back),
        }
    }

    fn find_plane(&mut self, key: PlaneKey) -> usize {
        self.planes
            .iter()
            .position(|it| it.0 == key)
            .unwrap_or_else(|| {
                self.load.native_planes += 1;
                self.new_plane(key)
            })
    }

    fn new_plane(&mut self, key: PlaneKey) -> usize {
        self.planes.push((key, [false; WIDTH]));
        self.planes.len() - 1
    }

    fn add_seg(&mut self, seg: &Seg, planes: &mut [Option<usize>; 2]) {
        let [mut left, mut right] = seg.ends.map(|it| self.project(it));
        if cross(left, right) >= 0.0 || left[1].max(right[1]) <= NEAR {
            return;
        }
        let at_near =
            |a: Point, b: Point| [a[0] + (b[0] - a[0]) * (NEAR - a[1]) / (b[1] - a[1]), NEAR];
        if left[1] < NEAR {
            left = at_near(left, right);
        } else if right[1] < NEAR {
            right = at_near(left, right);
        }
        let (front, back) = self.sectors_of(seg);
        let is_solid = back.is_none_or(|back| {
            heights(back)[0] >= heights(front)[1] || heights(back)[1] <= heights(front)[0]
        });
        let is_marked = [0, 1].map(|it| {
            is_solid || back.is_some_and(|back| plane_keys(back)[it] != plane_keys(front)[it])
        });
        let (mut column, end) = (column_of(left), column_of(right));
        while column < end {
            let run = column
                ..column
                    + self.open[column..end]
                        .iter()
                        .take_while(|it| it.is_some())
                        .count();
            column = run.end + 1;
            if run.is_empty() {
                continue;
            }
            self.load.walls += 1;
            let is_native = usize::from(self.load.walls <= NATIVE_WALLS);
            self.load.native_openings +=
                is_native * run.len() * is_marked.iter().filter(|&&it| it && !is_solid).count();
            for plane in planes
                .iter_mut()
                .zip(is_marked)
                .filter(|it| it.1)
                .filter_map(|it| it.0.as_mut())
            {
                // A plane has one span in each column.
                if self.planes[*plane].1[run.clone()].contains(&true) {
                    self.load.native_planes += is_native;
                    *plane = self.new_plane(self.planes[*plane].0);
                }
            }
            for column in run {
                let (ray, along) = (
                    [(column as f64 + 0.5) / (WIDTH / 2) as f64 - 1.0, 1.0],
                    difference(right, left),
                );
                let depth = (cross(left, along) / cross(ray, along)).max(NEAR);
                let row_of = |height: i16| {
                    HEIGHT / 2.0 - (f64::from(height) - self.eyes) * (WIDTH / 2) as f64 / depth
                };
                let ([floor, ceiling], [top, bottom]) = (
                    heights(front).map(row_of),
                    self.open[column].unwrap_or_default(),
                );
                let has_pixels =
                    [bottom - floor.max(top), ceiling.min(bottom) - top].map(|rows| rows >= 0.5);
                for side in (0..2).filter(|&it| is_marked[it] && has_pixels[it]) {
                    planes[side].inspect(|&plane| self.planes[plane].1[column] = true);
                }
                let [back_floor, back_ceiling] =
                    back.map_or([floor, ceiling], |it| heights(it).map(row_of));
                self.open[column] = (!is_solid).then(|| {
                    [
                        if is_marked[1] {
                            top.max(ceiling).max(back_ceiling)
                        } else {
                            top
                        },
                        if is_marked[0] {
                            bottom.min(floor).min(back_floor)
                        } else {
                            bottom
                        },
                    ]
                });
            }
        }
        if is_solid {
            let spans = self
                .open
                .windows(2)
                .filter(|it| it[0].is_some() && it[1].is_none())
                .count();
            self.load.solid_spans = self.load.solid_spans.max(spans + 2);
        }
    }
}

fn column_of([right, ahead]: Point) -> usize {
    (((right / ahead + 1.0) * (WIDTH / 2) as f64).round() as usize).min(WIDTH)
}
