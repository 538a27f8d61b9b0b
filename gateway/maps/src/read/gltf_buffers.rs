//! Reads numbers and meshes from a glTF file's buffers.
//!
//! The `gltf` crate's own reader takes only floats, and panics on counts and offsets that do not fit.

use std::borrow::Cow;
use std::path::{Component, Path};

use gltf::json::accessor::{ComponentType, Type};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Root};

use super::{MAX_BYTES, read_file, too_many_bytes};
use crate::error::{MapError, MapErrorCode, quoted};
use crate::scene::Mesh;

/// The limit on the triangles, and on the vertices, that are read. Instances count each time.
pub const MAX_TRIANGLES: usize = 20_000_000;

pub struct Buffers<'a> {
    root: &'a Root,
    folder: Option<&'a Path>,
    /// The buffers that have been read. A buffer that only textures use is never opened.
    loaded: Vec<Option<Cow<'a, [u8]>>>,
    bytes_left: u64,
    elements_left: usize,
}

pub fn damaged(object: &str, cause: &str) -> MapError {
    MapErrorCode::Damaged.because(format!(
        "{} {cause}; export the model again.",
        quoted(object)
    ))
}

pub fn too_many_triangles(object: &str) -> MapError {
    MapErrorCode::TooLarge.because(format!(
        "{} takes the model over {MAX_TRIANGLES} triangles; simplify it, or start the names of small parts with nocol_.",
        quoted(object)
    ))
}

fn compressed(object: &str, method: &str) -> MapError {
    MapErrorCode::CompressedMesh.because(format!(
        "{} is compressed with {method}. Export it without compression, or start its name with nocol_.",
        quoted(object)
    ))
}

impl<'a> Buffers<'a> {
    pub fn new(root: &'a Root, embedded: Option<Cow<'a, [u8]>>, folder: Option<&'a Path>) -> Self {
        let mut loaded = vec![None; root.buffers.len()];
        if root.buffers.first().is_some_and(|it| it.uri.is_none()) {
            loaded[0] = embedded;
        }
        Self {
            root,
            folder,
            loaded,
            bytes_left: MAX_BYTES,
            elements_left: 4 * MAX_TRIANGLES,
        }
    }

    fn open(&self, uri: &str, object: &str) -> Result<Vec<u8>, MapError> {
        if let Ok(data) = data_url::DataUrl::process(uri) {
            let decoded = data.decode_to_vec().map(|(bytes, _)| bytes);
            return decoded.map_err(|_| damaged(object, "has embedded data that is not Base64"));
        }
        let outside = || {
            MapErrorCode::OutsideFolder.because(format!(
                "{} refers to {}, which is outside the model's folder. Put that file beside the model, or export a GLB file.",
                quoted(object),
                quoted(uri)
            ))
        };
        let name = percent_encoding::percent_decode_str(uri)
            .decode_utf8_lossy()
            .replace('\\', "/");
        let is_below = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let folder = (self.folder)
            .filter(|_| !name.contains(':') && Path::new(&name).components().all(is_below));
        let folder = folder
            .and_then(|it| it.canonicalize().ok())
            .ok_or_else(outside)?;
        let path = folder.join(&name);
        // A link may lead out of the folder.
        if path
            .canonicalize()
            .is_ok_and(|real| !real.starts_with(&folder))
        {
            return Err(outside());
        }
        read_file(&path)
    }

    fn view(&mut self, index: usize, object: &str) -> Result<(&[u8], Option<usize>), MapError> {
        let missing = || damaged(object, "refers to data that the file does not have");
        let view = self.root.buffer_views.get(index).ok_or_else(missing)?;
        let mut extensions = view.extensions.iter().flat_map(|it| it.others.keys());
        if extensions.any(|name| name.ends_with("meshopt_compression")) {
            return Err(compressed(object, "meshopt"));
        }
        let number = view.buffer.value();
        let buffer = self.root.buffers.get(number).ok_or_else(missing)?;
        if self.loaded[number].is_none() {
            let bytes = self.open(buffer.uri.as_ref().ok_or_else(missing)?, object)?;
            let left = self.bytes_left.checked_sub(bytes.len() as u64);
            self.bytes_left = left.ok_or_else(|| too_many_bytes(&quoted(object)))?;
            self.loaded[number] = Some(bytes.into());
        }
        let (bytes, start) = (
            self.loaded[number].as_deref(),
            view.byte_offset.unwrap_or_default().0,
        );
        let bytes =
            bytes.and_then(|it| it.get(start as usize..)?.get(..view.byte_length.0 as usize));
        Ok((bytes.ok_or_else(missing)?, view.byte_stride.map(|it| it.0)))
    }

    /// Reads an accessor whose elements have `N` numbers each.
    pub fn read<const N: usize, T>(
        &mut self,
        index: usize,
        object: &str,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>, MapError> {
        let wrong = || damaged(object, "has data of the wrong kind or length");
        let accessor = self.root.accessors.get(index).ok_or_else(wrong)?;
        let (
            Valid(component),
            Valid(kind @ (Type::Scalar | Type::Vec3 | Type::Vec4)),
            Some(view),
            None,
        ) = (
            accessor.component_type,
            accessor.type_,
            accessor.buffer_view,
            &accessor.sparse,
        )
        else {
            return Err(damaged(object, "has sparse or missing data"));
        };
        let (count, size) = (accessor.count.0 as usize, component.0.size());
        let left = self.elements_left.checked_sub(count);
        self.elements_left = left.ok_or_else(|| too_many_triangles(object))?;
        let (bytes, stride) = self.view(view.value(), object)?;
        let stride = stride.unwrap_or(N * size);
        let bytes = bytes
            .get(accessor.byte_offset.unwrap_or_default().0 as usize..)
            .ok_or_else(wrong)?;
        let end = stride
            .saturating_mul(count.saturating_sub(1))
            .saturating_add(N * size);
        if kind.multiplicity() != N || stride < N * size || count > 0 && end > bytes.len() {
            return Err(wrong());
        }
        let element = |at: usize| {
            std::array::from_fn(|part| {
                let (value, unit) = number(component.0, &bytes[at * stride + part * size..]);
                if accessor.normalized {
                    (value / unit).max(-1.0)
                } else {
                    value
                }
            })
        };
        Ok((0..count).map(element).map(convert).collect())
    }

    pub fn mesh(&mut self, mesh: &json::Mesh, object: &str) -> Result<Mesh, MapError> {
        let mut whole = Mesh::default();
        for primitive in &mesh.primitives {
            self.add_primitive(primitive, object, &mut whole)?;
        }
        Ok(whole)
    }

    fn add_primitive(
        &mut self,
        primitive: &Primitive,
        object: &str,
        mesh: &mut Mesh,
    ) -> Result<(), MapError> {
        let (
            Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)),
            Some(positions),
        ) = (
            primitive.mode,
            primitive.attributes.get(&Valid(Semantic::Positions)),
        )
        else {
            return Ok(());
        };
        let mut extensions = primitive.extensions.iter().flat_map(|it| it.others.keys());
        if extensions.any(|name| name == "KHR_draco_mesh_compression") {
            return Err(compressed(object, "Draco"));
        }
        let positions = self.read(positions.value(), object, |it: [f64; 3]| {
            it.map(|it| it as f32)
        })?;
        let indices = match primitive.indices {
            Some(indices) => self.read(indices.value(), object, |[index]| index as u32)?,
            None => (0..positions.len() as u32).collect(),
        };
        if indices
            .iter()
            .any(|&index| index as usize >= positions.len())
        {
            return Err(damaged(
                object,
                "has a triangle whose corner does not exist",
            ));
        } else if !positions.as_flattened().iter().all(|it| it.is_finite()) {
            return Err(damaged(object, "has a coordinate that is not a number"));
        }
        let first = mesh.positions.len() as u32;
        let count = if mode == Mode::Triangles {
            indices.len() / 3
        } else {
            indices.len().saturating_sub(2)
        };
        if mesh.triangles.len() + count > MAX_TRIANGLES
            || first as usize + positions.len() > 2 * MAX_TRIANGLES
        {
            return Err(too_many_triangles(object));
        }
        mesh.triangles.extend((0..count).map(|at| {
            let corners = match mode {
                Mode::Triangles => [3 * at, 3 * at + 1, 3 * at + 2],
                Mode::TriangleStrip => [at, at + 1 + at % 2, at + 2 - at % 2],
                _ => [at + 1, at + 2, 0],
            };
            corners.map(|corner| first + indices[corner])
        }));
        mesh.positions.extend(positions);
        Ok(())
    }
}

/// The number at the start of `bytes`, and the number that stands for 1 if it is normalised.
fn number(component: ComponentType, bytes: &[u8]) -> (f64, f64) {
    let word = || [bytes[0], bytes[1], bytes[2], bytes[3]];
    match component {
        ComponentType::I8 => (bytes[0].cast_signed().into(), 127.0),
        ComponentType::U8 => (bytes[0].into(), 255.0),
        ComponentType::I16 => (i16::from_le_bytes([bytes[0], bytes[1]]).into(), 32_767.0),
        ComponentType::U16 => (u16::from_le_bytes([bytes[0], bytes[1]]).into(), 65_535.0),
        ComponentType::U32 => (u32::from_le_bytes(word()).into(), 1.0),
        ComponentType::F32 => (f32::from_le_bytes(word()).into(), 1.0),
    }
}
