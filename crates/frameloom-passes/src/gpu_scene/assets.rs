//! What does not change from frame to frame: one vertex buffer, one index buffer, and the materials.

use super::materials::{self, GpuMaterial};
use crate::scene::{Bounds, Mesh, Scene, Topology};
use frameloom::Error;
use frameloom::wgpu;
use frameloom::wgpu::BufferUsages;
use std::ops::Range;

pub(crate) struct Assets {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub meshes: Vec<MeshRange>,
    pub materials: Vec<GpuMaterial>,
}

/// A mesh's place in the shared buffers.
pub(crate) struct MeshRange {
    pub topology: Topology,
    pub bounds: Bounds,
    pub indices: Range<u32>,
    pub base_vertex: i32,
    /// Stretches of its indices that can be culled apart. A small mesh has none.
    pub parts: Vec<Part>,
}

#[derive(Clone)]
pub(crate) struct Part {
    pub bounds: Bounds,
    pub indices: Range<u32>,
}

/// Triangles stay in their order, in which neighbours are mostly close, so that the picture stays the same.
fn parts(mesh: &Mesh, first_index: u32, part_triangles: u32) -> Vec<Part> {
    let triangles = mesh.indices.len() / 3;
    let count = triangles / part_triangles.max(1) as usize;
    if mesh.topology != Topology::Triangles || count < 2 {
        return Vec::new();
    }
    let length = triangles.div_ceil(count) * 3;
    let part = |(indices, start): (&[u32], u32)| Part {
        bounds: Bounds::around(indices.iter().map(|&index| mesh.vertices[index as usize].position.into())),
        indices: start..start + indices.len() as u32,
    };
    mesh.indices.chunks(length).zip((first_index..).step_by(length)).map(part).collect()
}

impl Assets {
    pub fn upload(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        scene: &Scene,
        anisotropy: u16,
        part_triangles: u32,
    ) -> Result<Self, Error> {
        // Nothing checks indices once they are on the GPU.
        let is_broken =
            |mesh: &Mesh| mesh.indices.iter().max().is_some_and(|&most| most as usize >= mesh.vertices.len());
        if let Some(mesh) = scene.meshes.iter().position(is_broken) {
            return Err(Error::Setup(format!("mesh {mesh} has an index past its last vertex")));
        }
        let vertices =
            joined(device, "vertices", BufferUsages::VERTEX, scene.meshes.iter().map(|mesh| &mesh.vertices[..]))?;
        let indices =
            joined(device, "indices", BufferUsages::INDEX, scene.meshes.iter().map(|mesh| &mesh.indices[..]))?;
        let (mut first_index, mut base_vertex) = (0, 0);
        let range = |mesh: &Mesh| {
            let indices = first_index..first_index + mesh.indices.len() as u32;
            let parts = parts(mesh, first_index, part_triangles);
            let range = MeshRange { topology: mesh.topology, bounds: mesh.bounds, indices, base_vertex, parts };
            (first_index, base_vertex) = (range.indices.end, base_vertex + mesh.vertices.len() as i32);
            range
        };
        let meshes = scene.meshes.iter().map(range).collect();
        Ok(Self { vertices, indices, meshes, materials: materials::upload(device, queue, scene, anisotropy)? })
    }
}

fn joined<'a, T: bytemuck::Pod>(
    device: &wgpu::Device,
    label: &str,
    usage: BufferUsages,
    parts: impl Iterator<Item = &'a [T]> + Clone,
) -> Result<wgpu::Buffer, Error> {
    let size = parts.clone().map(|part| size_of_val(part) as u64).sum::<u64>().max(size_of::<T>() as u64);
    let limit = device.limits().max_buffer_size.min(size_of::<T>() as u64 * i32::MAX as u64);
    if size > limit {
        let problem = format!("the scene's {label} take {size} bytes, past the device's limit of {limit}");
        return Err(Error::Setup(format!("{problem}: raise `max_buffer_size` or simplify the meshes")));
    }
    let buffer =
        device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: true });
    {
        let mut mapped = buffer.get_mapped_range_mut(..).map_err(|_| Error::OutOfMemory)?;
        let mut start = 0;
        for bytes in parts.map(bytemuck::cast_slice::<T, u8>) {
            mapped.slice(start..start + bytes.len()).copy_from_slice(bytes);
            start += bytes.len();
        }
    }
    buffer.unmap();
    Ok(buffer)
}
