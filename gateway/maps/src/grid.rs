//! A rectangle of square cells, in map units.

use std::ops::{Index, IndexMut};

/// East and north, in map units.
pub type Point = [f64; 2];

/// Where a grid lies. Its cells are numbered row by row, from the south-west.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub origin: [i32; 2],
    pub cell_size: i32,
    pub columns: usize,
    pub rows: usize,
}

impl Layout {
    pub fn len(self) -> usize {
        self.columns * self.rows
    }

    pub fn cell_area(self) -> f64 {
        f64::from(self.cell_size * self.cell_size)
    }

    pub fn column_and_row(self, cell: usize) -> [usize; 2] {
        [cell % self.columns, cell / self.columns]
    }

    /// The south-west corner of the cell in this column and row.
    pub fn corner(self, place: [usize; 2]) -> [i32; 2] {
        [0, 1].map(|axis| self.origin[axis] + place[axis] as i32 * self.cell_size)
    }

    pub fn centre(self, cell: usize) -> Point {
        (self.corner(self.column_and_row(cell))).map(|it| f64::from(it + self.cell_size / 2))
    }

    /// A point's distance from the origin, in cells.
    pub fn in_cells(self, point: Point) -> Point {
        [0, 1].map(|axis| (point[axis] - f64::from(self.origin[axis])) / f64::from(self.cell_size))
    }

    pub fn cell_at(self, point: Point) -> Option<usize> {
        let [x, y] = self.in_cells(point);
        let is_inside = x >= 0.0 && y >= 0.0 && x < self.columns as f64 && y < self.rows as f64;
        is_inside.then(|| y as usize * self.columns + x as usize)
    }

    /// The cells within `reach` of a point along both axes, less the outermost ones, which stay solid.
    pub fn around(self, point: Point, reach: f64) -> impl Iterator<Item = usize> {
        let [low, high] = [-reach, reach].map(|it| self.in_cells([point[0] + it, point[1] + it]));
        let span = |axis: usize, count: usize| {
            (low[axis] as usize).max(1)..((high[axis] + 1.0) as usize).min(count - 1)
        };
        let columns = span(0, self.columns);
        span(1, self.rows)
            .flat_map(move |row| columns.clone().map(move |it| row * self.columns + it))
    }

    /// The cells that share an edge with this one. The first and last columns count as neighbours,
    /// which does no harm since both are solid.
    pub fn neighbours(self, cell: usize) -> impl Iterator<Item = usize> {
        let (columns, count) = (self.columns, self.len());
        let all = [
            cell + 1,
            cell + columns,
            cell.wrapping_sub(1),
            cell.wrapping_sub(columns),
        ];
        all.into_iter().filter(move |&it| it < count)
    }
}

#[derive(Clone)]
pub struct Grid<T> {
    pub layout: Layout,
    pub values: Vec<T>,
}

impl<T> Grid<T> {
    pub fn from_fn(layout: Layout, value: impl FnMut(usize) -> T) -> Self {
        let values = (0..layout.len()).map(value).collect();
        Self { layout, values }
    }

    /// The width and the depth, in map units.
    pub fn size(&self) -> Point {
        [self.layout.columns, self.layout.rows]
            .map(|it| it as f64 * f64::from(self.layout.cell_size))
    }

    pub fn at(&self, point: Point) -> Option<&T> {
        Some(&self[self.layout.cell_at(point)?])
    }
}

impl<T> Index<usize> for Grid<T> {
    type Output = T;

    fn index(&self, cell: usize) -> &T {
        &self.values[cell]
    }
}

impl<T> IndexMut<usize> for Grid<T> {
    fn index_mut(&mut self, cell: usize) -> &mut T {
        &mut self.values[cell]
    }
}

/// Groups of connected cells.
pub struct Regions {
    /// Each cell's region, or [`Regions::NONE`].
    labels: Vec<u32>,
    /// How many cells each region has.
    pub sizes: Vec<usize>,
    /// One cell of each region.
    pub first_cells: Vec<usize>,
}

impl Regions {
    const NONE: u32 = u32::MAX;

    pub fn find(
        layout: Layout,
        is_member: impl Fn(usize) -> bool,
        are_joined: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut labels = vec![Self::NONE; layout.len()];
        let (mut sizes, mut first_cells, mut open) = (Vec::new(), Vec::new(), Vec::new());
        for first in 0..layout.len() {
            if labels[first] != Self::NONE || !is_member(first) {
                continue;
            }
            let (label, mut size) = (sizes.len() as u32, 0);
            labels[first] = label;
            open.push(first);
            while let Some(cell) = open.pop() {
                size += 1;
                for next in layout.neighbours(cell) {
                    if labels[next] == Self::NONE && is_member(next) && are_joined(cell, next) {
                        labels[next] = label;
                        open.push(next);
                    }
                }
            }
            sizes.push(size);
            first_cells.push(first);
        }
        Self {
            labels,
            sizes,
            first_cells,
        }
    }

    pub fn of(&self, cell: usize) -> Option<usize> {
        (self.labels[cell] != Self::NONE).then(|| self.labels[cell] as usize)
    }

    /// Each cell that is in a region, with that region.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.labels.len()).filter_map(|cell| Some((cell, self.of(cell)?)))
    }
}

/// Union-find over numbered things.
pub struct Sets(Vec<usize>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    pub fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    /// Both must be roots.
    pub fn merge_into(&mut self, merged: usize, kept: usize) {
        self.0[merged] = kept;
    }
}

pub fn offset(from: Point, direction: Point, distance: f64) -> Point {
    [0, 1].map(|axis| from[axis] + direction[axis] * distance)
}

pub fn difference(to: Point, from: Point) -> Point {
    [to[0] - from[0], to[1] - from[1]]
}

pub fn dot(one: Point, other: Point) -> f64 {
    one[0] * other[0] + one[1] * other[1]
}

/// Positive if `other` points to the left of `one`.
pub fn cross(one: Point, other: Point) -> f64 {
    one[0] * other[1] - one[1] * other[0]
}

pub fn distance(one: Point, other: Point) -> f64 {
    dot(difference(one, other), difference(one, other)).sqrt()
}

/// East, and then every 45 degrees anticlockwise.
pub const COMPASS: [Point; 8] = {
    const HALF: f64 = std::f64::consts::FRAC_1_SQRT_2;
    [
        [1.0, 0.0],
        [HALF, HALF],
        [0.0, 1.0],
        [-HALF, HALF],
        [-1.0, 0.0],
        [-HALF, -HALF],
        [0.0, -1.0],
        [HALF, -HALF],
    ]
};
