//! Turns a floor plan into a level that the engine can hold and draw.

mod blockmap;
mod flats;
mod geometry;
mod lumps;
mod nodes;
mod objects;
mod outlines;
mod placement;
mod render_load;
mod signs;

use std::cmp::Reverse;

use self::nodes::Tree;
use self::objects::ObjectRecord;
use self::placement::Placement;
use self::render_load::RenderLoad;
use crate::Progress;
use crate::error::{MapError, MapErrorCode};
use crate::plan::walking::Reach;
use crate::plan::{Cell, FloorPlan, simplify};

/// The engine numbers lines, sides, segs and vertices in 16 bits with a sign.
const MAX_COUNT: usize = i16::MAX as usize;
/// Each line has up to two sides, and building the nodes splits about half of those.
const MAX_LINES: usize = 10_000;
/// The reject table grows with the square of this.
const MAX_SECTORS: usize = 4000;

/// Lamps cost planes, and a larger hall has none to spare.
const MAX_AREA_FOR_LAMPS: f64 = 4000.0 * crate::METRE * crate::METRE;

/// The name of a wall's texture or of a floor's flat.
type Picture = &'static str;
const NO_TEXTURE: Picture = "-";

pub struct Sector {
    /// The cells that it is made of.
    pub cell: Cell,
    floor: i16,
    ceiling: i16,
    floor_flat: Picture,
    ceiling_flat: Picture,
    light: i16,
}

pub struct Side {
    pub sector: usize,
    offset: [i16; 2],
    upper: Picture,
    lower: Picture,
    middle: Picture,
}

/// Its front side is on its right.
pub struct Line {
    pub ends: [[i16; 2]; 2],
    flags: u16,
    special: u16,
    pub front: Side,
    pub back: Option<Side>,
}

#[derive(Clone, Copy)]
pub struct Thing {
    pub position: [i16; 2],
    degrees: i16,
    pub kind: i16,
}

pub struct Level {
    pub sectors: Vec<Sector>,
    pub lines: Vec<Line>,
    pub objects: Vec<ObjectRecord>,
    pub placement: Placement,
    pub reach: Reach,
    tree: Tree,
    blockmap: Vec<i16>,
}

/// How much of a plan is kept, from the most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Detail {
    WithLamps,
    Full,
    OneHeightEach,
    TwoHeights,
    /// Only so many of the largest obstacles are kept.
    Largest(Reverse<usize>),
}

struct Attempt {
    plan: FloorPlan,
    level: Level,
    load: RenderLoad,
    notes: Vec<String>,
}

/// Returns `None` if the level is over a limit of the format.
fn attempt(plan: &FloorPlan, detail: Detail) -> Result<Option<Attempt>, MapError> {
    let (mut plan, mut notes) = (plan.clone(), Vec::new());
    let mut reach = Reach::new(&plan)?;
    if detail == Detail::WithLamps {
        simplify::add_lamps(&mut plan, &reach);
    } else if detail >= Detail::OneHeightEach {
        simplify::merge_obstacles(&mut plan, &reach, detail >= Detail::TwoHeights);
        if let Detail::Largest(Reverse(count)) = detail {
            let removed = simplify::keep_largest(&mut plan, &reach, count);
            notes.push(format!(
                "The engine cannot hold so many obstacles, so the {removed} smallest are left out."
            ));
        }
        reach = Reach::new(&plan)?;
        notes.push(if detail >= Detail::TwoHeights {
            "The plan has more detail than the engine can draw, so each obstacle is flattened to 2 m or 4.5 m.".into()
        } else {
            "The plan has more detail than the engine can draw, so each obstacle is flattened to its mean height.".into()
        });
    }
    simplify::open_columns(&mut plan);
    let placement = Placement::new(&mut plan, &reach, &mut notes);
    let Some((sectors, mut lines)) = geometry::trace(&plan, &reach) else {
        return Ok(None);
    };
    let objects = objects::describe(&plan, &reach, &placement, &sectors, &mut lines, &mut notes);
    let (tree, Some(blockmap)) = (nodes::build(&lines), blockmap::build(&lines)) else {
        return Ok(None);
    };
    if tree.segs.len() + lines.len() > MAX_COUNT {
        return Ok(None);
    }
    let mut level = Level {
        sectors,
        lines,
        objects,
        placement,
        reach,
        tree,
        blockmap,
    };
    let load = protect_native_game(&mut level);
    Ok(Some(Attempt {
        plan,
        level,
        load,
        notes,
    }))
}

/// The native game stops at its 129th plane, but only ignores walls after the 256th. The pieces of one wall
/// share a plane, so cutting the walls makes it reach the harmless limit first. Returns the resulting load.
fn protect_native_game(level: &mut Level) -> RenderLoad {
    let uncut = RenderLoad::worst(level);
    if uncut.is_safe_for_native() {
        return uncut;
    }
    let tree = level.tree.clone();
    for pieces in [2, 4] {
        level.tree.cut_segs(pieces);
        if level.tree.segs.len() + level.lines.len() <= MAX_COUNT
            && let Some(load) = RenderLoad::worst_if_safe_for_native(level)
            && load.fits_ours()
        {
            return load;
        }
    }
    level.tree = tree;
    uncut
}

/// The most detailed level that the native game can run. Its limits are far lower than our engine's, so if
/// no flattening meets them, this is the most detailed level that ours can draw.
pub fn build(
    plan: &FloorPlan,
    progress: Progress,
    notes: &mut Vec<String>,
) -> Result<(FloorPlan, Level), MapError> {
    let is_small = plan.cells.size().iter().product::<f64>() <= MAX_AREA_FOR_LAMPS;
    let details = [
        Detail::WithLamps,
        Detail::Full,
        Detail::OneHeightEach,
        Detail::TwoHeights,
    ]
    .into_iter();
    let details = details
        .skip(usize::from(!is_small))
        .chain([600, 200, 50].map(|it| Detail::Largest(Reverse(it))));
    let mut chosen: Option<Attempt> = None;
    for (tries, detail) in details.enumerate() {
        if chosen.is_some() && detail > Detail::TwoHeights {
            break;
        }
        progress(if tries == 0 {
            "Building lines and nodes"
        } else {
            "Building them again, with less detail"
        });
        match attempt(plan, detail)?.filter(|it| it.load.fits_ours()) {
            Some(new) if detail == Detail::WithLamps && !new.load.fits_native() => {}
            Some(new) if new.load.is_safe_for_native() => {
                chosen = Some(new);
                break;
            }
            new => chosen = chosen.or(new),
        }
    }
    let chosen = chosen.ok_or_else(|| {
        MapErrorCode::TooLarge.because(format!(
            "Even with few obstacles, the plan needs over {MAX_LINES} lines, or shows more at once than the engine can draw. Build a part of it, or start the names of small things with nocol_."
        ))
    })?;
    notes.extend(chosen.notes);
    notes.extend(chosen.level.reach.describe_rest(&chosen.plan));
    if !chosen.load.fits_native() {
        notes.push(format!(
            "From places such as {}, more is in sight than native Chocolate Doom can draw, so that program {}. TagFrag draws it all.",
            crate::plan::describe_place(chosen.load.viewpoint),
            if chosen.load.is_safe_for_native() { "leaves out the furthest walls" } else { "may stop" }
        ));
    }
    Ok((chosen.plan, chosen.level))
}
