//! Turns an SVG path's fill and stroke into polygons.

use i_overlay::core::fill_rule::FillRule;
use i_overlay::float::simplify::SimplifyShape;
use usvg::Transform;
use usvg::tiny_skia_path::{self, PathSegment};

use crate::grid::{Point, cross, difference, distance, offset};
use crate::scene::edges;

/// A curve becomes pieces of about this length, in map units.
const PIECE_LENGTH: f64 = 16.0;
const MAX_PIECES: f64 = 16.0;
/// Resolving a fill takes time for each crossing of its edges, so a larger path is filled as it is.
const MAX_RESOLVED_POINTS: usize = 500;

/// One path in map units, as lines.
pub struct Outline {
    lines: Vec<Vec<Point>>,
    is_closed: Vec<bool>,
    has_curve: bool,
}

impl Outline {
    /// `unit` is the map units in a pixel. Returns `None` if a coordinate is out of range.
    pub fn of(path: &tiny_skia_path::Path, transform: Transform, unit: f64) -> Option<Self> {
        let [a, b, c, d, e, f] = [
            transform.sx,
            transform.ky,
            transform.kx,
            transform.sy,
            transform.tx,
            transform.ty,
        ]
        .map(f64::from);
        // Rounding hides the last digits of the sines in a rotation, which differ between systems.
        let place = |point: tiny_skia_path::Point| {
            let (x, y) = (f64::from(point.x), f64::from(point.y));
            [a * x + c * y + e, -(b * x + d * y + f)].map(|it| (it * unit * 8.0).round() / 8.0)
        };
        let (mut lines, mut is_closed) = (Vec::<Vec<Point>>::new(), Vec::new());
        for segment in path.segments() {
            let controls = match segment {
                PathSegment::MoveTo(start) => {
                    lines.push(vec![place(start)]);
                    is_closed.push(false);
                    continue;
                }
                PathSegment::Close => {
                    *is_closed.last_mut()? = true;
                    continue;
                }
                PathSegment::LineTo(end) => vec![end],
                PathSegment::QuadTo(control, end) => vec![control, end],
                PathSegment::CubicTo(first, second, end) => vec![first, second, end],
            };
            let line = lines.last_mut()?;
            let curve: Vec<_> = line
                .last()
                .copied()
                .into_iter()
                .chain(controls.into_iter().map(place))
                .collect();
            line.extend(flatten(&curve));
        }
        let is_sane = lines.iter().flatten().flatten().all(|it| it.abs() < 1e12);
        let has_curve = path
            .segments()
            .any(|it| matches!(it, PathSegment::QuadTo(..) | PathSegment::CubicTo(..)));
        is_sane.then_some(Self {
            lines,
            is_closed,
            has_curve,
        })
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.iter().all(|&it| it)
    }

    /// Whether it is curved and open, and stays within `reach` of its start.
    pub fn is_arc(&self, reach: f64) -> bool {
        let is_small = |line: &Vec<Point>| line.iter().all(|&it| distance(it, line[0]) <= reach);
        self.has_curve && !self.is_closed() && self.lines.iter().all(is_small)
    }

    pub fn points(&self) -> usize {
        self.lines.iter().map(Vec::len).sum()
    }

    /// The filled area, as contours that neither cross nor overlap.
    pub fn fill(&self, rule: usvg::FillRule) -> Vec<Vec<Point>> {
        let contours: Vec<_> = self
            .lines
            .iter()
            .filter(|it| it.len() > 2)
            .cloned()
            .collect();
        if contours.is_empty() || self.points() > MAX_RESOLVED_POINTS {
            return contours;
        }
        let rule = match rule {
            usvg::FillRule::NonZero => FillRule::NonZero,
            usvg::FillRule::EvenOdd => FillRule::EvenOdd,
        };
        contours
            .simplify_shape(rule)
            .into_iter()
            .flatten()
            .collect()
    }

    /// A rectangle for each piece of the stroke. They overlap at the corners, so no gap opens there.
    pub fn stroke(&self, width: f64) -> Vec<Vec<Point>> {
        let pieces = self
            .lines
            .iter()
            .zip(&self.is_closed)
            .flat_map(|(line, &is_closed)| edges(line).take(line.len() - usize::from(!is_closed)));
        let half = (width / 2.0).max(0.5);
        let rectangle = |(from, to): (Point, Point)| {
            let along = difference(to, from).map(|it| it / distance(from, to));
            let (from, to, left) = (
                offset(from, along, -half),
                offset(to, along, half),
                [-along[1], along[0]],
            );
            [(from, -half), (to, -half), (to, half), (from, half)]
                .map(|(end, side)| offset(end, left, side))
                .into()
        };
        pieces
            .filter(|(from, to)| from != to)
            .map(rectangle)
            .collect()
    }
}

/// The points of a Bézier curve after its first.
fn flatten(curve: &[Point]) -> Vec<Point> {
    let length: f64 = curve.windows(2).map(|it| distance(it[0], it[1])).sum();
    let pieces = if curve.len() == 2 {
        1.0
    } else {
        (length / PIECE_LENGTH).ceil().clamp(2.0, MAX_PIECES)
    };
    let point_at = |piece: u32| {
        let mut points = curve.to_vec();
        while points.len() > 1 {
            let between =
                |it: &[Point]| offset(it[0], difference(it[1], it[0]), f64::from(piece) / pieces);
            points = points.windows(2).map(between).collect();
        }
        points[0]
    };
    (1..=pieces as u32).map(point_at).collect()
}

/// The area of a fill, and the length of its edge.
pub fn area_and_perimeter(contours: &[Vec<Point>]) -> (f64, f64) {
    let all = || contours.iter().flat_map(|it| edges(it));
    let area: f64 = all().map(|(from, to)| cross(from, to) / 2.0).sum();
    (area.abs(), all().map(|(from, to)| distance(from, to)).sum())
}
