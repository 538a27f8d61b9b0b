//! Walks a glTF file's tree of nodes, and finds their marks and transforms.

use std::borrow::Cow;
use std::rc::Rc;

use gltf::json::{self, Node, Root};
use serde_json::Value;

use super::Scale;
use super::gltf_buffers::{Buffers, MAX_TRIANGLES, damaged, too_many_triangles};
use crate::error::{MapError, MapErrorCode, quoted};
use crate::marks::MarkKind;
use crate::scene::{Mesh, Owner, Scene, Shape, Transform, Vertex};
use crate::{METRE, Source};

const MAX_JSON_BYTES: usize = 256 << 20;
const MAX_INSTANCES: usize = 1_000_000;
const MAX_DEPTH: usize = 1000;
const GLB_HEADER_BYTES: u32 = 12;

/// The part of a GLB file that has its meshes.
type BinaryChunk<'a> = Cow<'a, [u8]>;

struct Walker<'a> {
    root: &'a Root,
    buffers: Buffers<'a>,
    meshes: Vec<Option<Rc<Mesh>>>,
    scene: Scene,
    triangles: usize,
    instances: usize,
}

fn not_gltf(cause: impl std::fmt::Display) -> MapError {
    let cause = cause.to_string().replace(char::is_control, " ");
    MapErrorCode::NotGltf.because(format!(
        "The file is not glTF 2.0, GLB or SVG ({cause:.160}). Export it in one of those formats."
    ))
}

fn parse(bytes: &[u8]) -> Result<(Root, Option<BinaryChunk<'_>>), MapError> {
    let (text, embedded) = match *bytes {
        [b'g', b'l', b'T', b'F', _, _, _, _, a, b, c, d, ..]
            if u32::from_le_bytes([a, b, c, d]) >= GLB_HEADER_BYTES =>
        {
            let glb = gltf::Glb::from_slice(bytes).map_err(not_gltf)?;
            (glb.json, glb.bin)
        }
        _ => (bytes.into(), None),
    };
    if text.len() > MAX_JSON_BYTES {
        return Err(MapErrorCode::TooLarge.because(format!(
            "The model's JSON is over {} MiB; export a GLB file.",
            MAX_JSON_BYTES >> 20
        )));
    }
    let root = Root::from_str(&encoding_rs::UTF_8.decode(&text).0).map_err(not_gltf)?;
    if !root.asset.version.starts_with('2') {
        return Err(not_gltf(format!(
            "its version is {}",
            quoted(&root.asset.version)
        )));
    }
    Ok((root, embedded))
}

pub fn read(source: &Source, scale: Option<Scale>) -> Result<Scene, MapError> {
    let (root, embedded) = parse(source.bytes)?;
    let (Scale::MetresPerUnit(metres) | Scale::Ratio(metres)) = scale.unwrap_or(Scale::Ratio(1.0));
    let unit = metres * METRE;
    // In glTF, y is up and z points south.
    let to_map = Transform([
        [unit, 0.0, 0.0],
        [0.0, 0.0, unit],
        [0.0, -unit, 0.0],
        [0.0; 3],
    ]);
    let mut walker = Walker {
        root: &root,
        buffers: Buffers::new(&root, embedded, source.folder.as_deref()),
        meshes: vec![None; root.meshes.len()],
        scene: Scene::default(),
        triangles: 0,
        instances: 0,
    };
    let shown = root.scenes.get(root.scene.map_or(0, |it| it.value()));
    for node in shown.iter().flat_map(|it| &it.nodes) {
        walker.visit(node.value(), &to_map, Owner::Solids, 0)?;
    }
    Ok(walker.scene)
}

/// A mark among custom properties: a text value, or the name of a property that is not off.
fn mark_in_extras(extras: &json::Extras) -> Option<String> {
    fn search(value: &Value) -> Option<&str> {
        match value {
            Value::String(text) => MarkKind::of(text).map(|_| &**text),
            Value::Object(properties) => properties.iter().find_map(|(name, value)| {
                let is_on = *value == true || *value == 1;
                search(value).or(MarkKind::of(name).filter(|_| is_on).map(|_| &**name))
            }),
            _ => None,
        }
    }
    search(&serde_json::from_str(extras.as_ref()?.get()).ok()?).map(String::from)
}

fn transform_of(translation: Vertex, [x, y, z, w]: [f64; 4], scale: Vertex) -> Transform {
    let axes = [
        [
            1.0 - 2.0 * (y * y + z * z),
            2.0 * (x * y + z * w),
            2.0 * (x * z - y * w),
        ],
        [
            2.0 * (x * y - z * w),
            1.0 - 2.0 * (x * x + z * z),
            2.0 * (y * z + x * w),
        ],
        [
            2.0 * (x * z + y * w),
            2.0 * (y * z - x * w),
            1.0 - 2.0 * (x * x + y * y),
        ],
    ];
    let [a, b, c] = [0, 1, 2].map(|axis| axes[axis].map(|it| it * scale[axis]));
    Transform([a, b, c, translation])
}

fn local_transform(node: &Node) -> Transform {
    match node.matrix {
        Some(matrix) => {
            Transform([0, 4, 8, 12].map(|at| [0, 1, 2].map(|row| matrix[at + row].into())))
        }
        None => transform_of(
            node.translation.unwrap_or_default().map(f64::from),
            node.rotation.unwrap_or_default().0.map(f64::from),
            node.scale.unwrap_or([1.0; 3]).map(f64::from),
        ),
    }
}

/// What a mark with no mesh covers: the two units by two that Blender shows for an empty.
fn square() -> Mesh {
    Mesh {
        positions: vec![
            [-1.0, 0.0, 1.0],
            [1.0, 0.0, 1.0],
            [1.0, 0.0, -1.0],
            [-1.0, 0.0, -1.0],
        ],
        triangles: vec![[0, 1, 2], [0, 2, 3]],
    }
}

impl Walker<'_> {
    fn count_instances(&mut self, count: usize, name: &str) -> Result<(), MapError> {
        self.instances += count;
        if self.instances > MAX_INSTANCES {
            return Err(MapErrorCode::TooLarge.because(format!(
                "{} takes the model over {MAX_INSTANCES} objects; join or remove small parts.",
                quoted(name)
            )));
        }
        Ok(())
    }

    fn visit(
        &mut self,
        index: usize,
        parent: &Transform,
        outer: Owner,
        depth: usize,
    ) -> Result<(), MapError> {
        let unnamed = || format!("node {index}");
        let node =
            (self.root.nodes.get(index)).ok_or_else(|| damaged(&unnamed(), "does not exist"))?;
        let mesh = node.mesh.and_then(|it| self.root.meshes.get(it.value()));
        let mesh_name = mesh.and_then(|it| it.name.as_deref());
        let name = node.name.as_deref().or(mesh_name);
        let name: Rc<str> = name.map_or_else(unnamed, |it| format!("{it:.200}")).into();
        self.count_instances(1, &name)?;
        if depth > MAX_DEPTH {
            return Err(damaged(
                &name,
                &format!("is its own parent, or has over {MAX_DEPTH} parents"),
            ));
        }
        let transform = parent.after(&local_transform(node));
        // Copies share a mesh, so its name marks only a node that has no marked parent.
        let mark = (MarkKind::of(&name).map(|_| name.to_string()))
            .or_else(|| mark_in_extras(&node.extras))
            .or_else(|| mark_in_extras(&mesh?.extras))
            .or_else(|| {
                mesh_name
                    .filter(|_| outer == Owner::Solids)
                    .map(String::from)
            });
        let owner = self.scene.owner_of(mark.as_deref(), outer)?;
        self.scene.check_name(owner, &name);
        let marks_so_far = self.scene.marks.len();
        if let Some(mesh) = node.mesh.filter(|_| owner != Owner::Nobody) {
            self.add_mesh(node, mesh.value(), &name, &transform, owner)?;
        }
        for child in node.children.iter().flatten() {
            self.visit(child.value(), &transform, owner, depth + 1)?;
        }
        if let Owner::Mark(mark) = owner
            && owner != outer
            && self.scene.marks[mark].shapes.is_empty()
            && self.scene.marks.len() == marks_so_far
        {
            self.scene
                .add(owner, &name, Shape::Mesh(square().into(), transform));
        }
        Ok(())
    }

    fn add_mesh(
        &mut self,
        node: &Node,
        index: usize,
        name: &Rc<str>,
        transform: &Transform,
        owner: Owner,
    ) -> Result<(), MapError> {
        if node.skin.is_some() {
            return Err(MapErrorCode::SkinnedMesh.because(format!(
                "{} is a skinned mesh, whose shape depends on its pose. Apply its armature, or start its name with nocol_.",
                quoted(name)
            )));
        }
        let source = (self.root.meshes.get(index))
            .ok_or_else(|| damaged(name, "has a mesh that does not exist"))?;
        let mesh = match &self.meshes[index] {
            Some(mesh) => mesh.clone(),
            None => self.buffers.mesh(source, name)?.into(),
        };
        self.meshes[index] = Some(mesh.clone());
        for placed in self.instances_of(node, name, transform)? {
            self.triangles += mesh.triangles.len();
            if self.triangles > MAX_TRIANGLES {
                return Err(too_many_triangles(name));
            } else if !placed.0.as_flattened().iter().all(|it| it.abs() < 1e12) {
                return Err(damaged(name, "has a transform that is out of range"));
            }
            self.scene
                .add(owner, name, Shape::Mesh(mesh.clone(), placed));
        }
        Ok(())
    }

    /// The node's own transform, or one for each instance of `EXT_mesh_gpu_instancing`.
    fn instances_of(
        &mut self,
        node: &Node,
        name: &str,
        transform: &Transform,
    ) -> Result<Vec<Transform>, MapError> {
        let extensions = node.extensions.as_ref();
        let Some(instancing) = extensions.and_then(|it| it.others.get("EXT_mesh_gpu_instancing"))
        else {
            return Ok(vec![*transform]);
        };
        let accessor = |key| instancing["attributes"][key].as_u64().map(|it| it as usize);
        let mut vectors = |key| {
            accessor(key).map_or(Ok(Vec::new()), |at| {
                self.buffers.read(at, name, |it: Vertex| it)
            })
        };
        let (translations, scales) = (vectors("TRANSLATION")?, vectors("SCALE")?);
        let rotations = accessor("ROTATION")
            .map_or(Ok(Vec::new()), |at| self.buffers.read(at, name, |it| it))?;
        let count = translations.len().max(scales.len()).max(rotations.len());
        self.count_instances(count, name)?;
        let instance = |at: usize| {
            transform.after(&transform_of(
                translations.get(at).copied().unwrap_or_default(),
                rotations.get(at).copied().unwrap_or([0.0, 0.0, 0.0, 1.0]),
                scales.get(at).copied().unwrap_or([1.0; 3]),
            ))
        };
        Ok((0..count).map(instance).collect())
    }
}
