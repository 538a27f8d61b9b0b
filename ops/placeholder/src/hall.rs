//! Generates factory halls from a seed, for the tests and the benchmark of plant maps.

use fastrand::Rng;
use serde_json::json;

use crate::model::Model;

/// Each bay is a square of this many metres, with one station in its middle and an aisle all round.
pub const BAY: f64 = 10.0;
const HEIGHT: f64 = 7.0;
/// A wall with doorways crosses the hall after so many bays.
const BAYS_PER_SECTION: usize = 4;

/// A generated hall.
pub struct Hall {
    /// The model.
    pub glb: Vec<u8>,
    /// The marks of its objects.
    pub objects: Vec<String>,
}

struct Builder {
    model: Model,
    random: Rng,
    objects: Vec<String>,
    triangles_per_bay: usize,
}

impl Builder {
    fn mark(&mut self, kind: &str) -> String {
        self.objects.push(format!("{kind}_{}", self.objects.len()));
        self.objects[self.objects.len() - 1].clone()
    }

    /// A vessel has a mesh of its own, so that the file grows with its triangles.
    fn vessel(&mut self, [east, north]: [f64; 2], width: f64) {
        let (mesh, height) = (
            self.model.cylinder(self.triangles_per_bay),
            1.0 + 3.0 * self.random.f64(),
        );
        self.model
            .place("Vessel", mesh, [east, north, 0.0], [width, width, height]);
    }

    /// A fenced cell with a zone, behind a door that is narrower than a player.
    fn guarded_cell(&mut self, [east, north]: [f64; 2]) {
        let (door, zone) = (self.mark("door"), self.mark("zone"));
        for (name, low, high) in [
            ("Fence", [-3.0, 2.95], [3.0, 3.0]),
            ("Fence", [-3.0, -3.0], [-2.95, 3.0]),
            ("Fence", [2.95, -3.0], [3.0, 3.0]),
            ("Fence", [-3.0, -3.0], [-0.45, -2.95]),
            ("Fence", [0.45, -3.0], [3.0, -2.95]),
            (&door, [-0.45, -3.0], [0.45, -2.95]),
            (&zone, [-2.0, -1.5], [2.0, 0.0]),
        ] {
            self.model.block(
                name,
                [east + low[0], north + low[1], 0.0],
                [east + high[0], north + high[1], 2.0],
            );
        }
        self.vessel([east, north + 1.75], 1.5);
    }

    /// A platform with a zone, up a flight of stairs.
    fn platform(&mut self, [east, north]: [f64; 2]) {
        for step in 1..=8 {
            let (west, top) = (east - 3.3 + 0.3 * f64::from(step), 0.18 * f64::from(step));
            self.model.block(
                "Step",
                [west, north - 1.0, 0.0],
                [east + 2.5, north + 1.0, top],
            );
        }
        let zone = self.mark("zone");
        self.model.block(
            &zone,
            [east + 0.5, north - 1.0, 1.44],
            [east + 2.5, north + 1.0, 3.0],
        );
        self.vessel([east + 1.5, north + 2.25], 1.5);
    }

    /// A machine at any angle, with one of the objects that follow a tag.
    fn machine(&mut self, [east, north]: [f64; 2], kind: &str) {
        let (mesh, (sin, cos)) = (
            self.model.unit_box(),
            (self.random.f64() * std::f64::consts::PI).sin_cos(),
        );
        let size = [
            1.5 + self.random.f64(),
            1.0 + self.random.f64(),
            1.0 + 2.0 * self.random.f64(),
        ];
        self.model
            .place("Machine", mesh, [east - 1.0, north + 1.0, 0.0], size)["rotation"] =
            json!([0.0, sin, 0.0, cos]);
        self.vessel([east + 2.0, north + 1.5], 1.5);
        let name = self.mark(kind);
        match kind {
            "conveyor" | "level" => self.model.block(
                &name,
                [east - 3.0, north - 3.0, 0.0],
                [east + 3.0, north - 1.75, 0.9],
            ),
            _ => self.model.empty(&name, [east, north - 2.5]),
        };
    }

    /// A wall across the hall, with a doorway of 0.9 m in every other bay.
    fn cross_wall(&mut self, east: f64, bays: usize) {
        let mut south = 0.0;
        for doorway in (0..bays).step_by(2).map(|bay| (bay as f64 + 0.1) * BAY) {
            self.model.block(
                "Wall",
                [east - 0.1, south, 0.0],
                [east + 0.1, doorway, HEIGHT],
            );
            self.model.block(
                "Lintel",
                [east - 0.1, doorway, 2.1],
                [east + 0.1, doorway + 0.9, HEIGHT],
            );
            south = doorway + 0.9;
        }
        self.model.block(
            "Wall",
            [east - 0.1, south, 0.0],
            [east + 0.1, bays as f64 * BAY, HEIGHT],
        );
    }
}

/// A hall of so many bays to the east and to the north, with about so many triangles. It has a start in
/// each corner.
pub fn hall(seed: u64, bays: [usize; 2], triangles: usize) -> Hall {
    let [width, depth] = bays.map(|it| it as f64 * BAY);
    let mut builder = Builder {
        model: Model::room([width, depth, HEIGHT]),
        random: Rng::with_seed(seed),
        objects: Vec::new(),
        triangles_per_bay: triangles / (bays[0] * bays[1]),
    };
    let mut stations: Vec<_> = [
        "door", "stairs", "conveyor", "level", "sign", "alarm", "light",
    ]
    .into_iter()
    .cycle()
    .take(bays[0] * bays[1])
    .collect();
    builder.random.shuffle(&mut stations);
    for (bay, station) in stations.into_iter().enumerate() {
        let centre = [bay % bays[0], bay / bays[0]]
            .map(|it| (it as f64 + 0.5) * BAY + builder.random.f64() / 2.0 - 0.25);
        match station {
            "door" => builder.guarded_cell(centre),
            "stairs" => builder.platform(centre),
            kind => builder.machine(centre, kind),
        }
    }
    (BAYS_PER_SECTION..bays[0])
        .step_by(BAYS_PER_SECTION)
        .for_each(|bay| builder.cross_wall(bay as f64 * BAY, bays[1]));
    for (number, corner) in [
        [1.0, 1.0],
        [width - 1.0, 1.0],
        [1.0, depth - 1.0],
        [width - 1.0, depth - 1.0],
    ]
    .into_iter()
    .enumerate()
    {
        builder.model.empty(&format!("spawn_{number}"), corner);
    }
    Hall {
        glb: builder.model.glb(),
        objects: builder.objects,
    }
}
