//! Decides whether a shape with no mark is floor, a wall or an obstacle.

use std::rc::Rc;

use super::svg_outlines::area_and_perimeter;
use crate::METRE;
use crate::grid::{Point, difference, distance, offset};
use crate::scene::{Bounds, Owner, Scene, Shape, edges};

const WALL_HEIGHT: f64 = 5.0 * METRE;
const OBSTACLE_HEIGHT: f64 = 1.5 * METRE;
/// A fill that is thinner than this on average is a wall, if it is long.
const MAX_WALL_THICKNESS: f64 = 0.6 * METRE;
const MIN_WALL_PERIMETER: f64 = 8.0 * METRE;
const MIN_ROOM_AREA: f64 = 6.0 * METRE * METRE;
/// A fill's edge is probed at so many places, and so far to each side.
const PROBES: usize = 24;
const PROBE_DEPTH: f64 = 0.1 * METRE;
/// A probe may visit each of a drawing's points. This bounds the fills that are probed, times those points.
const PROBING_BUDGET: usize = 10_000_000;

/// What a label says that a shape is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Floor,
    Wall,
}

/// A shape with no mark.
pub struct Drawn {
    pub name: Rc<str>,
    pub height: Option<f64>,
    pub role: Option<Role>,
    pub fill: Vec<Vec<Point>>,
    pub is_pale: bool,
    pub stroke: Vec<Vec<Point>>,
}

fn is_inside(contours: &[Vec<Point>], [x, y]: Point) -> bool {
    let is_crossed = |&(from, to): &(Point, Point)| {
        (from[1] > y) != (to[1] > y)
            && x < from[0] + (to[0] - from[0]) * (y - from[1]) / (to[1] - from[1])
    };
    contours
        .iter()
        .flat_map(|it| edges(it))
        .filter(is_crossed)
        .count()
        % 2
        == 1
}

impl Drawn {
    fn covers(&self, point: Point) -> bool {
        is_inside(&self.fill, point) || self.stroke.chunks(1).any(|it| is_inside(it, point))
    }

    /// Whether walls or other rooms lie along two thirds of its edge. A machine has more free sides.
    fn is_enclosed(&self, all: &[Self]) -> bool {
        let spacing = area_and_perimeter(&self.fill).1 / PROBES as f64;
        let mut bounds = Bounds::EMPTY;
        self.fill
            .iter()
            .flatten()
            .for_each(|&[x, y]| bounds.add([x, y, 0.0]));
        let middle = Some(bounds.centre()).filter(|&it| is_inside(&self.fill, it));
        let (mut ahead, mut bordered) = (spacing / 2.0, 0);
        for (from, to) in self.fill.iter().flat_map(|it| edges(it)) {
            let length = distance(from, to);
            while ahead < length {
                let along = difference(to, from).map(|it| it / length);
                let mut sides = [1.0, -1.0].map(|side| {
                    offset(
                        offset(from, along, ahead),
                        [-along[1], along[0]],
                        side * PROBE_DEPTH,
                    )
                });
                sides.sort_by_key(|&it| is_inside(&self.fill, it));
                // The floor that a machine stands on is no neighbour.
                let is_beside = |other: &Self| {
                    other.covers(sides[0]) && !is_inside(&other.fill, middle.unwrap_or(sides[1]))
                };
                bordered += usize::from(
                    all.iter()
                        .any(|other| !std::ptr::eq(other, self) && is_beside(other)),
                );
                ahead += spacing;
            }
            ahead -= length;
        }
        3 * bordered >= 2 * PROBES
    }
}

pub fn add_solids(scene: &mut Scene, drawn: Vec<Drawn>) {
    let points = || {
        drawn
            .iter()
            .flat_map(|it| it.fill.iter().chain(&it.stroke))
            .flatten()
    };
    let mut bounds = Bounds::EMPTY;
    points().for_each(|&[x, y]| bounds.add([x, y, 0.0]));
    if !drawn.is_empty() && drawn.iter().all(|it| it.role != Some(Role::Floor)) {
        let ([west, south, _], [east, north, _]) = (bounds.low, bounds.high);
        let contours = vec![vec![
            [west, south],
            [east, south],
            [east, north],
            [west, north],
        ]];
        scene.add(
            Owner::Solids,
            &"the drawing".into(),
            Shape::Prism { contours, top: 0.0 },
        );
    }
    let mut probings = 0..PROBING_BUDGET / points().count().max(1);
    // The heights of a shape's fill and of its stroke.
    let heights_of = |shape: &Drawn| {
        let (area, perimeter) = area_and_perimeter(&shape.fill);
        let is_thin =
            2.0 * area < MAX_WALL_THICKNESS * perimeter && perimeter >= MIN_WALL_PERIMETER;
        let is_large = area >= MIN_ROOM_AREA;
        match (shape.height, shape.role) {
            (Some(height), _) => [height; 2],
            (_, Some(Role::Floor)) => [0.0, WALL_HEIGHT],
            _ if shape.fill.is_empty() || is_thin => [WALL_HEIGHT; 2],
            _ if area > bounds.area() / 4.0 || is_large && shape.is_pale => [0.0, WALL_HEIGHT],
            (_, Some(Role::Wall)) => [WALL_HEIGHT; 2],
            _ if is_large && probings.next().is_some() && shape.is_enclosed(&drawn) => {
                [0.0, WALL_HEIGHT]
            }
            _ => [OBSTACLE_HEIGHT; 2],
        }
    };
    let heights: Vec<_> = drawn.iter().map(heights_of).collect();
    for (shape, [fill_top, stroke_top]) in drawn.into_iter().zip(heights) {
        let strokes = shape.stroke.into_iter().map(|it| (vec![it], stroke_top));
        for (contours, top) in strokes.chain([(shape.fill, fill_top)]) {
            scene.add(Owner::Solids, &shape.name, Shape::Prism { contours, top });
        }
    }
}
