//! Collects a drawing's marks, and the shapes that have none.

use std::rc::Rc;

use usvg::{Group, Node, Paint, Transform};

use super::Scale;
use super::svg_labels::{self, Drawing};
use super::svg_outlines::Outline;
use super::svg_solids::{Drawn, Role, add_solids};
use crate::METRE;
use crate::error::{MapError, MapErrorCode, quoted};
use crate::scene::{Owner, Scene, Shape};

const MAX_POINTS: usize = 1_000_000;
/// An open curve that is no larger than this, and no thicker than the next, shows how a door swings.
const MAX_SWING: f64 = 2.5 * METRE;
const MAX_SWING_LINE: f64 = 0.08 * METRE;

/// What a shape takes over from the groups that it is in.
#[derive(Clone)]
struct Inherited {
    transform: Transform,
    owner: Owner,
    name: Rc<str>,
    height: Option<f64>,
    role: Option<Role>,
}

struct Walker<'a> {
    drawing: &'a Drawing,
    scene: Scene,
    drawn: Vec<Drawn>,
    points: usize,
    dashed_lines: usize,
    door_swings: usize,
}

pub fn read(
    bytes: &[u8],
    scale: Option<Scale>,
    notes: &mut Vec<String>,
) -> Result<Scene, MapError> {
    let drawing = svg_labels::parse(bytes, scale)?;
    let mut walker = Walker {
        drawing: &drawing,
        scene: Scene {
            is_flat: true,
            ..Scene::default()
        },
        drawn: Vec::new(),
        points: 0,
        dashed_lines: 0,
        door_swings: 0,
    };
    let outermost = Inherited {
        transform: Transform::identity(),
        owner: Owner::Solids,
        name: "a shape with no name".into(),
        height: None,
        role: None,
    };
    walker.visit_group(drawing.tree.root(), &outermost)?;
    for (what, count) in [
        ("Dashed lines", walker.dashed_lines),
        ("Door swings", walker.door_swings),
    ] {
        notes.extend((count > 0).then(|| format!("{what} that were left out: {count}.")));
    }
    add_solids(&mut walker.scene, walker.drawn);
    Ok(walker.scene)
}

fn is_pale(paint: &Paint) -> bool {
    let Paint::Color(colour) = paint else {
        return false;
    };
    3 * u32::from(colour.red) + 6 * u32::from(colour.green) + u32::from(colour.blue) >= 10 * 224
}

impl Walker<'_> {
    fn inherit(&mut self, id: &str, outer: &Inherited) -> Result<Inherited, MapError> {
        let Some(label) = self.drawing.labels.get(id) else {
            return Ok(outer.clone());
        };
        let word = label
            .name
            .split(|it: char| !it.is_ascii_alphabetic())
            .next();
        let role = match &*word.unwrap_or_default().to_ascii_lowercase() {
            "floor" | "floors" => Some(Role::Floor),
            "wall" | "walls" => Some(Role::Wall),
            _ => None,
        };
        let owner = self.scene.owner_of(Some(&label.name), outer.owner)?;
        self.scene.check_name(owner, &label.name);
        Ok(Inherited {
            transform: outer.transform,
            owner,
            name: label.name.clone(),
            height: label.height.or(outer.height),
            role: role.or(outer.role),
        })
    }

    fn visit_group(&mut self, group: &Group, outer: &Inherited) -> Result<(), MapError> {
        let mut inherited = self.inherit(group.id(), outer)?;
        // A group that is called "Floor 1" is a layer, with the walls in it.
        inherited.role = inherited.role.filter(|&role| role == Role::Wall);
        inherited.transform = outer.transform.pre_concat(group.transform());
        for child in group.children() {
            match child {
                Node::Group(group) => self.visit_group(group, &inherited)?,
                Node::Path(path) => self.visit_path(path, &inherited)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn visit_path(&mut self, path: &usvg::Path, outer: &Inherited) -> Result<(), MapError> {
        let inherited = self.inherit(path.id(), outer)?;
        let Inherited {
            transform,
            owner,
            ref name,
            height,
            ..
        } = inherited;
        if owner == Owner::Nobody || owner == Owner::Solids && !path.is_visible() {
            return Ok(());
        }
        let outline = Outline::of(path.data(), transform, self.drawing.unit);
        self.points += outline.as_ref().map_or(0, Outline::points);
        let Some(outline) = outline.filter(|_| self.points <= MAX_POINTS) else {
            return Err(MapErrorCode::TooLarge.because(format!(
                "{} is far off the page, or takes the drawing over {MAX_POINTS} points; remove hatching and details.",
                quoted(name)
            )));
        };
        let stretch = f64::from(transform.sx * transform.sy - transform.kx * transform.ky)
            .abs()
            .sqrt();
        let width = path.stroke().map_or(0.0, |it| {
            f64::from(it.width().get()) * stretch * self.drawing.unit
        });
        let fill = outline.fill(path.fill().map(usvg::Fill::rule).unwrap_or_default());
        if owner != Owner::Solids {
            let parts = if fill.is_empty() {
                outline
                    .stroke(width)
                    .into_iter()
                    .map(|it| vec![it])
                    .collect()
            } else {
                vec![fill]
            };
            for contours in parts {
                let top = height.unwrap_or(0.0);
                self.scene.add(owner, name, Shape::Prism { contours, top });
            }
            return Ok(());
        }
        let stroke = path.stroke().filter(|it| it.opacity().get() > 0.0);
        let is_dashed = stroke.is_some_and(|it| it.dasharray().is_some());
        self.dashed_lines += usize::from(is_dashed);
        let paint = path.fill().filter(|it| it.opacity().get() > 0.0);
        let is_unexplained = height.is_none() && inherited.role.is_none();
        if is_unexplained
            && stroke.is_some()
            && paint.is_none()
            && width <= MAX_SWING_LINE
            && outline.is_arc(MAX_SWING)
        {
            self.door_swings += 1;
            return Ok(());
        }
        let has_height =
            height.is_some() && outline.is_closed() && inherited.role != Some(Role::Wall);
        self.drawn.push(Drawn {
            is_pale: paint.is_some_and(|it| is_pale(it.paint()) || it.opacity().get() < 0.5),
            fill: if paint.is_some() || has_height || inherited.role == Some(Role::Floor) {
                fill
            } else {
                Vec::new()
            },
            stroke: if stroke.is_some() && !is_dashed {
                outline.stroke(width)
            } else {
                Vec::new()
            },
            name: inherited.name,
            height,
            role: inherited.role,
        });
        Ok(())
    }
}
