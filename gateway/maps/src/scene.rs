//! What a file holds, whatever its format: solids and marks, in map units with z up.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::error::{MapError, MapErrorCode, quoted};
use crate::grid::Point;
use crate::marks::{MarkKind, suggested_mark};

const MAX_MARKS: usize = tagfrag_engine::plant::MAX_OBJECTS;

pub type Vertex = [f64; 3];
/// Anticlockwise when seen from outside.
pub type Triangle = [Vertex; 3];

/// The images of the three axes, and then of the origin.
#[derive(Clone, Copy)]
pub struct Transform(pub [Vertex; 4]);

impl Transform {
    pub fn apply(&self, [x, y, z]: Vertex) -> Vertex {
        let [a, b, c, origin] = self.0;
        [0, 1, 2].map(|axis| a[axis] * x + b[axis] * y + c[axis] * z + origin[axis])
    }

    /// The transform that applies `inner` first.
    pub fn after(&self, inner: &Self) -> Self {
        let [a, b, c, _] = self.0;
        let linear = Self([a, b, c, [0.0; 3]]);
        let [a, b, c, origin] = inner.0;
        Self([
            linear.apply(a),
            linear.apply(b),
            linear.apply(c),
            self.apply(origin),
        ])
    }

    fn is_mirrored(&self) -> bool {
        let normal = normal(&[[0.0; 3], self.0[0], self.0[1]]);
        (0..3)
            .map(|axis| normal[axis] * self.0[2][axis])
            .sum::<f64>()
            < 0.0
    }
}

/// Points outwards, and is twice as long as the triangle's area.
pub fn normal([a, b, c]: &Triangle) -> Vertex {
    let [u, v] = [b, c].map(|end| [0, 1, 2].map(|axis| end[axis] - a[axis]));
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i])
}

#[derive(Default)]
pub struct Mesh {
    pub positions: Vec<[f32; 3]>,
    pub triangles: Vec<[u32; 3]>,
}

pub enum Shape {
    Mesh(Rc<Mesh>, Transform),
    /// Stands on the floor. The inside is on the left of each contour.
    Prism {
        contours: Vec<Vec<Point>>,
        top: f64,
    },
}

impl Shape {
    /// A prism has only its walls here.
    pub fn for_each_triangle(&self, mut visit: impl FnMut(&Triangle)) {
        match self {
            Self::Mesh(mesh, transform) => {
                let is_mirrored = transform.is_mirrored();
                for &[a, b, c] in &mesh.triangles {
                    let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
                    visit(
                        &corners
                            .map(|it| transform.apply(mesh.positions[it as usize].map(f64::from))),
                    );
                }
            }
            Self::Prism { contours, top } => {
                for ([x, y], [to_x, to_y]) in contours.iter().flat_map(|it| edges(it)) {
                    visit(&[[x, y, 0.0], [to_x, to_y, 0.0], [to_x, to_y, *top]]);
                    visit(&[[x, y, 0.0], [to_x, to_y, *top], [x, y, *top]]);
                }
            }
        }
    }
}

/// Each point of a closed contour, with the next.
pub fn edges(contour: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    contour
        .iter()
        .copied()
        .zip(contour.iter().copied().cycle().skip(1))
}

pub struct Solid {
    pub name: Rc<str>,
    pub shape: Shape,
}

/// A start, or an object for a tag.
pub struct Mark {
    pub name: Rc<str>,
    pub kind: MarkKind,
    pub shapes: Vec<Shape>,
}

#[derive(Default)]
pub struct Scene {
    pub solids: Vec<Solid>,
    pub marks: Vec<Mark>,
    /// Whether this is a drawing, which has one storey at height 0.
    pub is_flat: bool,
    /// The quoted names of the objects that are marked as movable.
    pub movables: Vec<String>,
    /// The names that are marks but for their underscore.
    pub near_marks: BTreeSet<Rc<str>>,
}

/// Where the shapes of a node and of its children go.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Solids,
    Nobody,
    Mark(usize),
}

impl Scene {
    /// The owner of a node that has this `mark`, and whose parent's owner is `outer`.
    pub fn owner_of(&mut self, mark: Option<&str>, outer: Owner) -> Result<Owner, MapError> {
        let Some((name, kind)) = mark.and_then(|name| Some((name.trim(), MarkKind::of(name)?)))
        else {
            return Ok(outer);
        };
        match (kind, outer) {
            (_, Owner::Mark(outer)) if self.marks[outer].name.eq_ignore_ascii_case(name) => {
                Ok(Owner::Mark(outer))
            }
            (MarkKind::NoCollision, _) => Ok(Owner::Nobody),
            (MarkKind::Movable, _) => {
                self.movables.push(quoted(name));
                Ok(Owner::Nobody)
            }
            _ if self.marks.len() == MAX_MARKS => Err(MapErrorCode::TooLarge.because(format!(
                "{} is one mark too many. A map may have {MAX_MARKS}; rename some.",
                quoted(name)
            ))),
            _ => {
                let (name, shapes) = (name.into(), Vec::new());
                self.marks.push(Mark { name, kind, shapes });
                Ok(Owner::Mark(self.marks.len() - 1))
            }
        }
    }

    /// Remembers the name of an unmarked node, if it was probably meant as a mark.
    pub fn check_name(&mut self, owner: Owner, name: &Rc<str>) {
        if owner == Owner::Solids && suggested_mark(name).is_some() {
            self.near_marks.insert(name.clone());
        }
    }

    pub fn add(&mut self, owner: Owner, name: &Rc<str>, shape: Shape) {
        match owner {
            Owner::Solids => self.solids.push(Solid {
                name: name.clone(),
                shape,
            }),
            Owner::Nobody => {}
            Owner::Mark(index) => self.marks[index].shapes.push(shape),
        }
    }
}

/// A box whose sides are along the axes.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: Vertex,
    pub high: Vertex,
}

impl Bounds {
    pub const EMPTY: Self = Self {
        low: [f64::INFINITY; 3],
        high: [f64::NEG_INFINITY; 3],
    };

    pub fn of<'a>(shapes: impl IntoIterator<Item = &'a Shape>) -> Self {
        let mut bounds = Self::EMPTY;
        for shape in shapes {
            shape.for_each_triangle(|triangle| triangle.iter().for_each(|&it| bounds.add(it)));
        }
        bounds
    }

    pub fn add(&mut self, vertex: Vertex) {
        for (axis, value) in vertex.into_iter().enumerate() {
            self.low[axis] = self.low[axis].min(value);
            self.high[axis] = self.high[axis].max(value);
        }
    }

    pub fn join(mut self, other: Self) -> Self {
        if other.low[0] <= other.high[0] {
            self.add(other.low);
            self.add(other.high);
        }
        self
    }

    /// The width and the depth, which are 0 for an empty box.
    pub fn size(&self) -> Point {
        [0, 1].map(|axis| (self.high[axis] - self.low[axis]).max(0.0))
    }

    pub fn area(&self) -> f64 {
        self.size()[0] * self.size()[1]
    }

    pub fn longer_side(&self) -> f64 {
        self.size()[0].max(self.size()[1])
    }

    pub fn centre(&self) -> Point {
        [0, 1].map(|axis| (self.low[axis] + self.high[axis]) / 2.0)
    }
}
