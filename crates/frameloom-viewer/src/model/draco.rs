//! `KHR_draco_mesh_compression`: a primitive whose indices and attributes are one compressed stream.

use super::accessor::Accessor;
use super::files::Files;
use super::mesh::Extent;
use super::{damaged, extension, item};
use anyhow::{Context, Result, bail, ensure};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder, PointAttribute, PointIndex};
use gltf::json::accessor::ComponentType;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::{Index, Root, buffer, validation::Checked};
use std::collections::BTreeMap;

pub const EXTENSION: &str = "KHR_draco_mesh_compression";

/// Of all a vertex's attributes together: sixteen of four floats.
const MOST_VERTEX_BYTES: u64 = 256;

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stream {
    buffer_view: Index<buffer::View>,
    /// The unique id that each has in the stream.
    attributes: BTreeMap<Checked<Semantic>, u32>,
}

/// What takes the place of a primitive's mode and accessors.
pub struct Decoded {
    pub mode: Mode,
    pub indices: Option<Accessor<'static>>,
    pub attributes: BTreeMap<Semantic, Accessor<'static>>,
}

impl Stream {
    pub fn of(primitive: &Primitive) -> Result<Option<Self>> {
        extension(primitive.extensions.as_ref().map(|all| &all.others), &[EXTENSION])
    }

    pub fn decode(&self, root: &Root, files: &Files, primitive: &Primitive, declared: Extent) -> Result<Decoded> {
        let mode = match declared.mode {
            // A stream holds faces, however they were listed.
            Mode::Triangles | Mode::TriangleStrip => Mode::Triangles,
            // The extension has no point clouds, but Draco's own tools write them.
            Mode::Points => Mode::Points,
            _ => bail!("Draco cannot hold lines or fans"),
        };
        let mesh = decode_mesh(files.view(self.buffer_view)?.0, declared)?;
        ensure!(mode == Mode::Points || mesh.num_faces() > 0, "its Draco stream has no triangles");

        let mut attributes = BTreeMap::new();
        for (key, &id) in &self.attributes {
            let (Checked::Valid(semantic), Some(&accessor)) = (key, primitive.attributes.get(key)) else { continue };
            let normalized = item(&root.accessors, accessor, "accessor")?.normalized;
            let values = (mesh.attribute_by_unique_id(id).with_context(|| format!("it has no attribute {id}")))
                .and_then(|attribute| by_vertex(attribute, mesh.num_points(), normalized))
                .with_context(|| format!("{} in its Draco stream", semantic.to_string()))?;
            attributes.insert(semantic.clone(), values);
        }
        let indices = (mode == Mode::Triangles).then(|| {
            let bytes = mesh.faces().as_flattened().iter().flat_map(|index| index.0.to_le_bytes());
            Accessor::packed(bytes.collect(), ComponentType::U32, 1, false)
        });
        Ok(Decoded { mode, indices, attributes })
    }
}

/// The declared sizes are within the viewer's limits, so the decoder is held to them.
fn decode_mesh(bytes: &[u8], declared: Extent) -> Result<draco_core::Mesh> {
    const TOO_LARGE: &str = "its Draco stream is damaged: it holds more than its accessors declare";
    // Some exporters declare the count from before Draco split vertices along seams.
    let most_vertices = 2 * declared.positions + 1024;
    let limits = DecodeLimits::default()
        .with_max_faces(declared.index_count() / 3)
        .with_max_points(most_vertices)
        .with_max_decoded_bytes(most_vertices * MOST_VERTEX_BYTES);
    let mut mesh = draco_core::Mesh::new();
    match MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh) {
        Err(error) if error.kind() == ErrorKind::LimitExceeded => bail!(TOO_LARGE),
        decoded => decoded.map_err(|error| damaged("its Draco stream", error))?,
    }
    ensure!(mesh.num_points() as u64 <= most_vertices, TOO_LARGE);
    Ok(mesh)
}

/// Draco keeps each distinct value once, and maps vertices to those.
fn by_vertex(attribute: &PointAttribute, vertices: usize, normalized: bool) -> Result<Accessor<'static>> {
    let component = match attribute.data_type() {
        DataType::Int8 => ComponentType::I8,
        DataType::Uint8 => ComponentType::U8,
        DataType::Int16 => ComponentType::I16,
        DataType::Uint16 => ComponentType::U16,
        DataType::Uint32 => ComponentType::U32,
        DataType::Float32 => ComponentType::F32,
        other => bail!("its components are {other:?}, which glTF does not have"),
    };
    let width = usize::from(attribute.num_components());
    ensure!((1..=4).contains(&width), "it has {width} components");
    let (size, stride) = (width * component.size(), attribute.byte_stride() as u64);
    let mut bytes = Vec::with_capacity(vertices * size);
    for vertex in 0..vertices as u32 {
        let offset = u64::from(attribute.mapped_index(PointIndex(vertex)).0).saturating_mul(stride);
        let value = super::files::slice(attribute.buffer().data(), offset, size as u64);
        bytes.extend_from_slice(value.with_context(|| format!("it is damaged: vertex {vertex} has no value"))?);
    }
    Ok(Accessor::packed(bytes, component, width, normalized))
}
