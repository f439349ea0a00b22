//! A scene of one triangle for a pass's ray queries. Bit 0 of the pass's number moves its vertices, and bit 1 its
//! instance, so a shader without rays can work out the same hits.

use frameloom::{
    BlasHandle, Buffer, Build, Declare, Dispatch, Prepare, Shader, TlasHandle, Triangles, Uniform, compat,
};

use super::{SpecPass, Tick};

const SKIN: &str = "
    @group(0) @binding(0) var<uniform> params: vec4u;
    @group(0) @binding(1) var<storage, read_write> vertices: array<vec4f, 3>;
    @compute @workgroup_size(1) fn main() {
        let x = f32(params.x & 1u) * 4.0;
        vertices = array(vec4f(x - 1.0, -1, 0, 0), vec4f(x + 1.0, -1, 0, 0), vec4f(x, 1, 0, 0));
    }";

pub(super) struct Rays {
    pub scene: TlasHandle,
    mesh: BlasHandle,
    /// Where the instance is, once it has been placed.
    y: Option<f32>,
}

impl Rays {
    /// Adds the nodes that move and build the scene.
    pub fn declare(d: &mut Declare<SpecPass, Tick>, name: &str, params: Uniform<[u32; 4]>) -> Self {
        let size = wgpu::BlasTriangleGeometrySizeDescriptor {
            vertex_format: wgpu::VertexFormat::Float32x3,
            vertex_count: 3,
            index_format: None,
            index_count: None,
            flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
        };
        let (label, flags) = (None, wgpu::AccelerationStructureFlags::PREFER_FAST_BUILD);
        let update_mode = wgpu::AccelerationStructureUpdateMode::Build;
        let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![size.clone()] };
        let blas = d.device().create_blas(&wgpu::CreateBlasDescriptor { label, flags, update_mode }, sizes);
        let tlas = d.device().create_tlas(&wgpu::CreateTlasDescriptor { label, max_instances: 1, flags, update_mode });
        let (mesh, scene) = (d.import_blas("mesh", &blas), d.import_tlas("scene", tlas));
        let vertices = d.buffer("vertices", Buffer::new(48));
        let skin = Dispatch::new(&format!("{name}.skin"), Shader::new("skin", SKIN));
        d.dispatch(skin.bind("params", params).bind("vertices", vertices));
        d.build(Build::new(&format!("{name}.mesh")).triangles(&mesh, [Triangles::new(&size, vertices, 16)]));
        d.build(Build::new(&format!("{name}.scene")).instances(&scene, [&mesh]));
        Self { scene, mesh, y: None }
    }

    pub fn place(&mut self, p: &mut Prepare, number: u32) {
        let y = (number & 2) as f32 * 2.0;
        if self.y.replace(y) != Some(y) {
            let transform = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, y, 0.0, 0.0, 1.0, 0.0];
            p.edit_tlas(&self.scene, |tlas| tlas[0] = Some(compat::tlas_instance(self.mesh.blas(), transform)));
        }
    }
}
