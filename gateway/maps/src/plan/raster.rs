//! Finds the cells that a shape touches, and its heights in each.

use super::Footprint;
use super::columns::{HIGHEST, LOWEST};
use crate::error::{MapError, MapErrorCode, quoted};
use crate::grid::{Layout, Point, Regions, difference, dot};
use crate::scene::{Bounds, Mark, Shape, Triangle, Vertex, edges, normal};

/// The limit on the work of drawing, in cells. A hall that is covered fifty times over is within it.
const MAX_DRAWN_CELLS: usize = 300_000_000;
/// The limit on the cells of all marks together.
const MAX_MARKED_CELLS: usize = 24_000_000;
/// A shape that overlaps a cell by less than this share of its side does not touch it.
const OVERLAP: f64 = 0.004;
/// A side is moved this many cells inwards, so that one on a grid line lands in its own solid.
const INSET: f64 = 0.016;

/// A part of a shape's surface in one cell.
#[derive(Clone, Copy)]
pub struct Sample {
    pub cell: usize,
    pub heights: [f64; 2],
    pub faces_down: bool,
}

pub struct Rasteriser {
    layout: Layout,
    shift: Vertex,
    drawn_cells: usize,
    marked_cells: usize,
}

/// A triangle that has been cut up to four times.
#[derive(Clone, Copy)]
struct Polygon {
    corners: [Vertex; 8],
    count: usize,
}

impl Polygon {
    /// The part where this coordinate, times `sign`, is at least `limit` times `sign`.
    fn cut(&self, axis: usize, limit: f64, sign: f64) -> Self {
        let mut part = Self { count: 0, ..*self };
        let mut add = |corner| {
            if part.count < part.corners.len() {
                part.corners[part.count] = corner;
                part.count += 1;
            }
        };
        for index in 0..self.count {
            let (from, to) = (self.corners[index], self.corners[(index + 1) % self.count]);
            let (here, there) = ((from[axis] - limit) * sign, (to[axis] - limit) * sign);
            if here >= 0.0 {
                add(from);
            }
            if here * there < 0.0 {
                add([0, 1, 2].map(|it| from[it] + (to[it] - from[it]) * here / (here - there)));
            }
        }
        part
    }

    fn range(&self, axis: usize) -> [f64; 2] {
        let values = self.corners[..self.count].iter().map(|it| it[axis]);
        values.fold([f64::MAX, f64::MIN], |[low, high], it| {
            [low.min(it), high.max(it)]
        })
    }

    /// The rows or columns that the polygon touches, of `count`.
    fn span(&self, axis: usize, count: usize) -> std::ops::Range<usize> {
        let [low, high] = self.range(axis);
        let first = (low + OVERLAP).min(high).floor();
        let last = (high - OVERLAP).floor().max(first);
        if self.count == 0 {
            0..0
        } else {
            (first as usize).max(1)..((last + 1.0) as usize).min(count - 1)
        }
    }

    fn slice(&self, axis: usize, index: usize, span: &std::ops::Range<usize>) -> Self {
        if span.len() == 1 {
            *self
        } else {
            self.cut(axis, index as f64, 1.0)
                .cut(axis, index as f64 + 1.0, -1.0)
        }
    }
}

impl Rasteriser {
    pub fn new(layout: Layout, shift: Vertex) -> Self {
        Self {
            layout,
            shift,
            drawn_cells: 0,
            marked_cells: 0,
        }
    }

    fn in_cells(&self, [x, y]: Point) -> Point {
        self.layout.in_cells([x + self.shift[0], y + self.shift[1]])
    }

    pub fn draw(
        &mut self,
        name: &str,
        shape: &Shape,
        mut visit: impl FnMut(Sample),
    ) -> Result<(), MapError> {
        shape.for_each_triangle(|triangle| self.draw_triangle(triangle, &mut visit));
        if let Shape::Prism { contours, top } = shape {
            self.fill(contours, |cell| {
                visit(Sample {
                    cell,
                    heights: [0.0, *top],
                    faces_down: false,
                })
            });
        }
        if self.drawn_cells > MAX_DRAWN_CELLS {
            return Err(MapErrorCode::TooLarge.because(format!(
                "With {}, the model's surfaces cover the plan too many times over. Remove duplicates, or start their names with nocol_.",
                quoted(name)
            )));
        }
        Ok(())
    }

    fn draw_triangle(&mut self, triangle: &Triangle, visit: &mut impl FnMut(Sample)) {
        let [x, y, z] = normal(triangle);
        let across = (x * x + y * y).sqrt();
        let inset = if across > z.abs() {
            [x, y].map(|it| it * INSET / across)
        } else {
            [0.0; 2]
        };
        let mut whole = Polygon {
            corners: [[0.0; 3]; 8],
            count: 3,
        };
        for (corner, &[x, y, z]) in whole.corners.iter_mut().zip(triangle) {
            let [x, y] = difference(self.in_cells([x, y]), inset);
            *corner = [x, y, z + self.shift[2]];
        }
        let heights = whole.range(2);
        if heights[1] < f64::from(LOWEST) || self.drawn_cells > MAX_DRAWN_CELLS {
            return;
        }
        let (faces_down, is_level) = (
            z < -0.1 * across,
            heights[1] - heights[0] < 0.5 || heights[0] > f64::from(HIGHEST),
        );
        let rows = whole.span(1, self.layout.rows);
        for row in rows.clone() {
            let strip = whole.slice(1, row, &rows);
            let columns = strip.span(0, self.layout.columns);
            // Cutting a row or a cell costs several times as much as marking a cell.
            self.drawn_cells += 4 + columns.len() * if is_level { 1 } else { 4 };
            for column in columns.clone() {
                let heights = if is_level {
                    heights
                } else {
                    strip.slice(0, column, &columns).range(2)
                };
                if heights[0] <= heights[1] {
                    visit(Sample {
                        cell: row * self.layout.columns + column,
                        heights,
                        faces_down,
                    });
                }
            }
        }
    }

    /// Visits the cells whose centres are inside an odd number of the contours.
    fn fill(&mut self, contours: &[Vec<Point>], mut visit: impl FnMut(usize)) {
        let mut crossings = Vec::new();
        let first_past = |at: f64, count: usize| ((at - 0.5).ceil() as usize).clamp(1, count - 1);
        for (from, to) in contours.iter().flat_map(|it| edges(it)) {
            let (from, to) = (self.in_cells(from), self.in_cells(to));
            let [first, end] =
                [from[1].min(to[1]), from[1].max(to[1])].map(|it| first_past(it, self.layout.rows));
            self.drawn_cells += 16 * (end - first);
            for row in (first..end).filter(|_| self.drawn_cells <= MAX_DRAWN_CELLS) {
                let x =
                    from[0] + (to[0] - from[0]) * (row as f64 + 0.5 - from[1]) / (to[1] - from[1]);
                crossings
                    .push((row * self.layout.columns + first_past(x, self.layout.columns)) as u32);
            }
        }
        crossings.sort_unstable();
        for &[first, end] in crossings
            .as_chunks()
            .0
            .iter()
            .filter(|_| self.drawn_cells <= MAX_DRAWN_CELLS)
            .collect::<Vec<_>>()
        {
            self.drawn_cells += (end - first) as usize;
            (first as usize..end as usize).for_each(&mut visit);
        }
    }

    pub fn footprint(&mut self, mark: &Mark) -> Result<Footprint, MapError> {
        let bounds = Bounds::of(&mark.shapes);
        let layout = self.layout;
        // The mark's own part of the grid, with a free cell all round.
        let [low, high] = [bounds.low, bounds.high].map(|[x, y, _]| self.in_cells([x, y]));
        let counts = [layout.columns, layout.rows];
        let first = [0, 1].map(|axis| ((low[axis] - 2.0) as usize).min(counts[axis] - 1));
        let [columns, rows] = [0, 1].map(|axis| {
            ((high[axis] + 3.0) as usize).clamp(first[axis] + 1, counts[axis]) - first[axis]
        });
        let own = Layout {
            columns,
            rows,
            ..layout
        };
        self.marked_cells += own.len();
        if self.marked_cells > MAX_MARKED_CELLS {
            return Err(MapErrorCode::TooLarge.because(format!(
                "With {}, the marks cover the plan too many times over; remove some, or make them smaller.",
                quoted(&mark.name)
            )));
        }
        let mut is_touched = vec![false; own.len()];
        for shape in &mark.shapes {
            self.draw(&mark.name, shape, |sample| {
                let [column, row] = layout.column_and_row(sample.cell);
                is_touched[(row - first[1]) * columns + column - first[0]] = true;
            })?;
        }
        // A mesh may be a tube with no ends, so its holes count as inside.
        let free = Regions::find(own, |cell| !is_touched[cell], |_, _| true);
        let is_mesh = matches!(mark.shapes[0], Shape::Mesh(..));
        let cells =
            (0..own.len()).filter(|&it| is_touched[it] || is_mesh && free.of(it) != Some(0));
        let cells: Vec<_> = cells
            .map(|it| (it / columns + first[1]) * layout.columns + it % columns + first[0])
            .collect();
        let centre = [0, 1].map(|axis| bounds.centre()[axis] + self.shift[axis]);
        let offsets = || {
            cells
                .iter()
                .map(|&it| difference(layout.centre(it), centre))
        };
        let axis = long_axis(offsets(), cells.len());
        let reach = |direction| {
            offsets()
                .map(|it| dot(it, direction).abs())
                .fold(0.0, f64::max)
                + f64::from(layout.cell_size / 2)
        };
        let [bottom, top] = [bounds.low, bounds.high]
            .map(|it| (it[2] + self.shift[2]).clamp(-1000.0, 1000.0).round() as i16);
        Ok(Footprint {
            name: mark.name.clone(),
            half_size: [reach(axis), reach([-axis[1], axis[0]])],
            centre,
            axis,
            bottom,
            top,
            cells,
        })
    }
}

/// The direction in which points are spread most. It points east, or north if it is nearer to that.
fn long_axis(points: impl Iterator<Item = Point>, count: usize) -> Point {
    let sums = points.fold([0.0; 5], |[a, b, c, d, e], [x, y]| {
        [a + x, b + y, c + x * x, d + y * y, e + x * y]
    });
    let [x, y, xx, yy, xy] = sums.map(|it| it / count.max(1) as f64);
    let (xx, yy, xy) = (xx - x * x, yy - y * y, xy - x * y);
    let spread = ((xx - yy) * (xx - yy) + 4.0 * xy * xy).sqrt();
    let axis = if xx >= yy {
        [xx - yy + spread, 2.0 * xy]
    } else {
        [2.0 * xy, yy - xx + spread]
    };
    match axis.map(|it| it / dot(axis, axis).sqrt()) {
        _ if spread <= 0.05 * (xx + yy) => [1.0, 0.0],
        [x, _] if x > 0.995 => [1.0, 0.0],
        [_, y] if y > 0.995 => [0.0, 1.0],
        axis => axis,
    }
}
