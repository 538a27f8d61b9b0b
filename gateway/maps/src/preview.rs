//! Draws a level from above, with its marks and with what no player can reach.

use font8x8::legacy::BASIC_LEGACY;
use tagfrag_engine::plant::ObjectKind;

use crate::grid::{Point, difference, distance, offset};
use crate::level::Level;
use crate::plan::{Fixture, FloorPlan, HIGHEST_STEP, Light};

type Colour = [u8; 3];

/// The length of the plan's longer side, in pixels.
const SIZE: f64 = 1600.0;
const MIN_WIDTH: usize = 720;
const LEGEND_HEIGHT: usize = 40;
const GLYPH: usize = 8;
const INK: Colour = [20, 20, 20];
const PAPER: Colour = [255, 255, 255];
const WALL: Colour = [70, 74, 80];
const FLOOR: Colour = [236, 236, 230];
const OBSTACLE: Colour = [165, 170, 178];
const UNREACHABLE: Colour = [240, 120, 120];
const START: Colour = [0, 90, 220];
const EXIT: Colour = [0, 160, 60];
const ITEM: Colour = [130, 90, 30];

fn colour_of(kind: ObjectKind) -> Colour {
    match kind {
        ObjectKind::Door => [240, 150, 0],
        ObjectKind::Light => [255, 246, 170],
        ObjectKind::Level => [110, 180, 250],
        ObjectKind::Conveyor => [60, 170, 160],
        ObjectKind::Sign => [150, 60, 200],
        ObjectKind::Alarm => [210, 0, 0],
        ObjectKind::Zone => [150, 215, 150],
    }
}

struct Canvas {
    width: usize,
    pixels: Vec<Colour>,
    /// The north-west corner of the plan, and the pixels in a map unit.
    corner: Point,
    scale: f64,
}

impl Canvas {
    fn pixel_of(&self, point: Point) -> [usize; 2] {
        let [east, north] = difference(point, self.corner);
        [east, -north].map(|it| (it * self.scale) as usize)
    }

    fn fill(&mut self, [left, top]: [usize; 2], [width, height]: [usize; 2], colour: Colour) {
        for row in self.pixels.chunks_mut(self.width).skip(top).take(height) {
            row.iter_mut()
                .skip(left)
                .take(width)
                .for_each(|it| *it = colour);
        }
    }

    fn dot(&mut self, point: Point, size: usize, colour: Colour) {
        self.fill(
            self.pixel_of(point).map(|it| it.saturating_sub(size / 2)),
            [size; 2],
            colour,
        );
    }

    fn line(&mut self, [from, to]: [Point; 2], size: usize, colour: Colour) {
        let steps = (distance(from, to) * self.scale).ceil().max(1.0);
        for step in 0..=steps as u32 {
            self.dot(
                offset(from, difference(to, from), f64::from(step) / steps),
                size,
                colour,
            );
        }
    }

    fn text(&mut self, [left, top]: [usize; 2], text: &str) {
        self.fill(
            [left, top],
            [GLYPH * text.chars().count() + 2, GLYPH + 2],
            PAPER,
        );
        for (index, letter) in text.chars().enumerate() {
            let glyph = BASIC_LEGACY
                .get(letter as usize)
                .unwrap_or(&BASIC_LEGACY[usize::from(b'?')]);
            for at in (0..GLYPH * GLYPH).filter(|at| glyph[at / GLYPH] >> (at % GLYPH) & 1 == 1) {
                self.fill(
                    [left + 1 + index * GLYPH + at % GLYPH, top + 1 + at / GLYPH],
                    [1, 1],
                    INK,
                );
            }
        }
    }

    fn label(&mut self, point: Point, text: &str) {
        let ([x, y], width) = (self.pixel_of(point), GLYPH * text.chars().count());
        self.text(
            [
                x.saturating_sub(width / 2)
                    .min(self.width.saturating_sub(width + 2)),
                y + 7,
            ],
            text,
        );
    }

    fn legend(&mut self, top: usize) {
        let building = [
            ("floor", FLOOR),
            ("wall", WALL),
            ("obstacle", OBSTACLE),
            ("unreachable", UNREACHABLE),
            ("start", START),
            ("exit", EXIT),
            ("item", ITEM),
        ];
        for (row, entries) in [
            building,
            ObjectKind::ALL.map(|it| (it.name(), colour_of(it))),
        ]
        .into_iter()
        .enumerate()
        {
            let (mut left, top) = (8, top + 6 + 16 * row);
            for (name, colour) in entries {
                self.fill([left, top], [12, 10], colour);
                self.text([left + 14, top], name);
                left += 36 + GLYPH * name.len();
            }
        }
    }

    fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(
            &mut file,
            self.width as u32,
            (self.pixels.len() / self.width) as u32,
        );
        encoder.set_color(png::ColorType::Rgb);
        encoder
            .write_header()?
            .write_image_data(self.pixels.as_flattened())?;
        Ok(file)
    }
}

fn cell_colours(plan: &FloorPlan, level: &Level) -> Vec<Colour> {
    let trodden = level.reach.trodden_cells(plan);
    let colour = |index: usize| match plan.cells[index] {
        cell if cell.is_solid() || cell.floor >= plan.roof - 16 => WALL,
        cell if cell.fixture == Fixture::Exit => EXIT,
        cell => match plan.kind_of(cell) {
            Some(kind) => colour_of(kind),
            None if !trodden[index] && cell.floor <= HIGHEST_STEP => UNREACHABLE,
            None if !trodden[index] => OBSTACLE,
            None if matches!(cell.light, Light::Object(_)) => colour_of(ObjectKind::Light),
            None => FLOOR,
        },
    };
    let mut colours: Vec<_> = (0..plan.cells.layout.len()).map(colour).collect();
    for (_, zone) in plan.objects.iter().filter(|it| it.0 == ObjectKind::Zone) {
        for &cell in zone
            .cells
            .iter()
            .filter(|&&it| plan.cells.layout.column_and_row(it).iter().sum::<usize>() % 4 == 0)
        {
            colours[cell] = colour_of(ObjectKind::Zone);
        }
    }
    colours
}

pub fn draw(plan: &FloorPlan, level: &Level) -> Vec<u8> {
    let (layout, size, colours) = (
        plan.cells.layout,
        plan.cells.size(),
        cell_colours(plan, level),
    );
    let scale = (SIZE / size[0].max(size[1])).min(2.0);
    let [width, height] = size.map(|it| (it * scale) as usize);
    let (width, corner) = (
        width.max(MIN_WIDTH),
        [
            f64::from(layout.origin[0]),
            f64::from(layout.origin[1]) + size[1],
        ],
    );
    let colour = |pixel: usize| {
        let point = [
            corner[0] + ((pixel % width) as f64 + 0.5) / scale,
            corner[1] - ((pixel / width) as f64 + 0.5) / scale,
        ];
        layout.cell_at(point).map_or(PAPER, |it| colours[it])
    };
    let pixels = (0..width * (height + LEGEND_HEIGHT)).map(colour).collect();
    let mut canvas = Canvas {
        width,
        pixels,
        corner,
        scale,
    };
    let ends_of = |line: usize| level.lines[line].ends.map(|it| it.map(f64::from));
    (0..level.lines.len()).for_each(|line| canvas.line(ends_of(line), 1, INK));
    for sign in level
        .objects
        .iter()
        .filter(|it| it.kind == ObjectKind::Sign)
    {
        sign.parts
            .iter()
            .for_each(|&line| canvas.line(ends_of(line), 4, colour_of(sign.kind)));
    }
    for thing in &level.placement.things {
        let (size, colour) = if thing.is_start() {
            (10, START)
        } else {
            (5, ITEM)
        };
        canvas.dot(thing.position.map(f64::from), size, colour);
    }
    for mark in plan
        .starts
        .iter()
        .chain(plan.objects.iter().map(|it| &it.1))
    {
        canvas.label(mark.centre, &format!("{:.32}", mark.name));
    }
    level
        .placement
        .exit
        .inspect(|&exit| canvas.label(exit, "exit"));
    canvas.legend(height);
    canvas
        .png()
        .expect("a picture of this size can be written to memory")
}
