//! Writes GLB files of boxes and cylinders, for the tests of plant maps. Lengths are in metres, and each
//! point is given as east, north and up.

use serde_json::{Value, json};

/// A glTF file that is being put together.
#[derive(Default)]
pub struct Model {
    /// The document, which a test may change before it asks for the [file](Self::glb).
    pub json: Value,
    binary: Vec<u8>,
    roots: Vec<usize>,
    unit_box: Option<usize>,
}

/// A point in glTF's own axes, in which y is up.
pub fn gltf_point([east, north, up]: [f64; 3]) -> [f64; 3] {
    [east, up, -north]
}

impl Model {
    fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = match self.json[list].take() {
            Value::Array(items) => items,
            _ => Vec::new(),
        };
        items.push(item);
        let index = items.len() - 1;
        self.json[list] = items.into();
        index
    }

    /// Adds an accessor for these floats, three to an element.
    pub fn vectors(&mut self, vectors: &[[f32; 3]]) -> usize {
        let extreme = |pick: fn(f32, f32) -> f32| {
            [0, 1, 2].map(|axis| vectors.iter().map(|it| it[axis]).reduce(pick))
        };
        let accessor = json!({ "componentType": 5126, "type": "VEC3", "count": vectors.len(), "min": extreme(f32::min), "max": extreme(f32::max) });
        self.accessor(
            accessor,
            vectors
                .as_flattened()
                .iter()
                .flat_map(|it| it.to_le_bytes()),
        )
    }

    fn accessor(&mut self, mut accessor: Value, bytes: impl Iterator<Item = u8>) -> usize {
        let start = self.binary.len();
        self.binary.extend(bytes);
        let view =
            json!({ "buffer": 0, "byteOffset": start, "byteLength": self.binary.len() - start });
        accessor["bufferView"] = self.push("bufferViews", view).into();
        self.push("accessors", accessor)
    }

    /// Adds the mesh of a closed prism that is 1 tall, on this convex outline, which runs anticlockwise.
    /// Its wall is cut into `rings`.
    pub fn prism(&mut self, outline: &[[f64; 2]], rings: usize) -> usize {
        let corner = |ring: usize| {
            move |&[east, north]: &[f64; 2]| {
                gltf_point([east, north, ring as f64 / rings as f64]).map(|it| it as f32)
            }
        };
        let positions: Vec<_> = (0..=rings)
            .flat_map(|ring| outline.iter().map(corner(ring)))
            .collect();
        let (sides, top) = (outline.len(), rings * outline.len());
        let mut indices = Vec::new();
        for at in 0..top {
            let next = at / sides * sides + (at + 1) % sides;
            indices.extend([at, next, next + sides, at, next + sides, at + sides]);
        }
        (1..sides - 1).for_each(|at| indices.extend([0, at + 1, at, top, top + at, top + at + 1]));
        let accessor = json!({ "componentType": 5125, "type": "SCALAR", "count": indices.len() });
        let indices = self.accessor(
            accessor,
            indices.into_iter().flat_map(|it| (it as u32).to_le_bytes()),
        );
        let primitive =
            json!({ "attributes": { "POSITION": self.vectors(&positions) }, "indices": indices });
        self.push("meshes", json!({ "primitives": [primitive] }))
    }

    /// Adds the mesh of a cylinder that is 1 tall and 1 wide, with about this many triangles.
    pub fn cylinder(&mut self, triangles: usize) -> usize {
        const SIDES: usize = 32;
        let point = |side: usize| (side as f64 * std::f64::consts::TAU / SIDES as f64).sin_cos();
        let outline: Vec<_> = (0..SIDES)
            .map(point)
            .map(|(sin, cos)| [cos / 2.0, sin / 2.0])
            .collect();
        self.prism(&outline, (triangles / (2 * SIDES)).max(2) - 1)
    }

    /// The mesh of a box that is 1 each way, and stands on its origin.
    pub fn unit_box(&mut self) -> usize {
        let outline = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];
        let mesh = self.unit_box.unwrap_or_else(|| self.prism(&outline, 1));
        *self.unit_box.insert(mesh)
    }

    /// Adds a node that is not in the scene, to be the child of another.
    pub fn child(&mut self, node: Value) -> usize {
        self.push("nodes", node)
    }

    /// Adds a node to the scene, and returns it.
    pub fn node(&mut self, node: Value) -> &mut Value {
        let index = self.child(node);
        self.roots.push(index);
        &mut self.json["nodes"][index]
    }

    /// Adds a mesh that stands at `base`, with this size.
    pub fn place(
        &mut self,
        name: &str,
        mesh: usize,
        base: [f64; 3],
        [east, north, up]: [f64; 3],
    ) -> &mut Value {
        self.node(json!({ "name": name, "mesh": mesh, "translation": gltf_point(base), "scale": [east, up, north] }))
    }

    /// Adds a box between two corners.
    pub fn block(&mut self, name: &str, low: [f64; 3], high: [f64; 3]) -> &mut Value {
        let (mesh, base) = (
            self.unit_box(),
            [low[0].midpoint(high[0]), low[1].midpoint(high[1]), low[2]],
        );
        self.place(
            name,
            mesh,
            base,
            [0, 1, 2].map(|axis| high[axis] - low[axis]),
        )
    }

    /// Adds a node with no mesh, on the floor.
    pub fn empty(&mut self, name: &str, [east, north]: [f64; 2]) -> &mut Value {
        self.node(json!({ "name": name, "translation": gltf_point([east, north, 0.0]) }))
    }

    /// A model with a floor from the origin to the north-east, four walls and a roof.
    pub fn room([width, depth, height]: [f64; 3]) -> Self {
        let mut model = Self::default();
        model.block("Floor", [0.0, 0.0, -0.25], [width, depth, 0.0]);
        model.block("Roof", [0.0, 0.0, height], [width, depth, height + 0.25]);
        model.block("South", [0.0, -0.25, 0.0], [width, 0.0, height]);
        model.block("North", [0.0, depth, 0.0], [width, depth + 0.25, height]);
        model.block("West", [-0.25, 0.0, 0.0], [0.0, depth, height]);
        model.block("East", [width, 0.0, 0.0], [width + 0.25, depth, height]);
        model
    }

    /// The document and its one buffer, which has no `uri` yet.
    pub fn parts(&self) -> (Value, &[u8]) {
        let mut json = self.json.clone();
        json["asset"] = json!({ "version": "2.0" });
        json["scenes"] = json!([{ "nodes": self.roots }]);
        json["buffers"] = json!([{ "byteLength": self.binary.len() }]);
        (json, &self.binary)
    }

    /// The binary file.
    pub fn glb(&self) -> Vec<u8> {
        let (json, binary) = self.parts();
        let mut text = json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let length = word(28 + text.len() + binary.len());
        [
            b"glTF",
            &word(2)[..],
            &length,
            &word(text.len()),
            b"JSON",
            &text,
            &word(binary.len()),
            b"BIN\0",
            binary,
        ]
        .concat()
    }
}
