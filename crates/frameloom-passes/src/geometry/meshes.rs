//! What every pass that draws meshes shares: pipelines, bindings and the loop over batches.

use super::DrawLists;
use crate::gpu_scene::{Assets, Batch, Contents, Group, Variant};
use crate::scene::{Topology, Vertex};
use crate::{CameraUniform, World};
use frameloom::wgpu::{self, CompareFunction, FrontFace, PrimitiveTopology, vertex_attr_array};
use frameloom::{Draw, Pipeline, Prepare, Recorder, Shader, Uniform, wgsl};

const ATTRIBUTES: [wgpu::VertexAttribute; 5] =
    vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Float32x4, 4 => Unorm16x4];
const MATERIAL_GROUP: u32 = 1;
/// The bytes of one indexed indirect draw.
pub(super) const DRAW_BYTES: u64 = 20;

/// The variants that a pass has pipelines for.
pub(crate) struct Variants(Vec<Variant>);

impl Default for Variants {
    fn default() -> Self {
        Self(vec![Variant::PLAIN])
    }
}

impl Variants {
    /// Has the pass declare again if the group that `pick` chooses needs others.
    pub fn follow(&mut self, p: &mut Prepare, world: &World, pick: fn(&Contents) -> &Group) -> frameloom::PassResult {
        let needed = &pick(p.get(world.shared.contents)?).variants;
        if !needed.is_empty() && *needed != self.0 {
            self.0.clone_from(needed);
            p.declare_again();
        }
        Ok(())
    }

    /// A node with a pipeline for each variant, and with the camera and instances bound.
    pub fn node(
        &self,
        name: &str,
        world: &World,
        camera: Uniform<CameraUniform>,
        pipeline: impl Fn(Variant) -> Pipeline,
    ) -> Draw {
        let node = Draw::new(name).bind("camera", camera).bind("instances", world.instances);
        let node = node.bind("mip_bias", world.mip_bias);
        node.pipelines(self.0.iter().copied().map(pipeline))
    }
}

/// A pipeline whose fragment stage is in `more`.
pub(super) fn pipeline(more: Shader, variant: Variant) -> Pipeline {
    reading(&ATTRIBUTES, more, variant).vertex("place")
}

fn reading(attributes: &[wgpu::VertexAttribute], more: Shader, variant: Variant) -> Pipeline {
    let shader = wgsl!("../../shaders/camera.wgsl", "../../shaders/surface.wgsl", "../../shaders/geometry/mesh.wgsl");
    let primitive = wgpu::PrimitiveState {
        topology: match variant.topology {
            Topology::Triangles => PrimitiveTopology::TriangleList,
            Topology::Lines => PrimitiveTopology::LineList,
            Topology::Points => PrimitiveTopology::PointList,
        },
        front_face: if variant.is_mirrored { FrontFace::Cw } else { FrontFace::Ccw },
        cull_mode: (!variant.is_double_sided).then_some(wgpu::Face::Back),
        ..Default::default()
    };
    Pipeline::new(shader.and(more).constant("MASKED", variant.is_masked))
        .vertex_buffer::<Vertex>(attributes)
        .instance_buffer::<u32>(&vertex_attr_array![5 => Uint32])
        .material(MATERIAL_GROUP)
        .primitive(primitive)
        .depth_compare(CompareFunction::GreaterEqual)
}

/// Only masked variants have a fragment stage and a material.
pub(crate) fn depth_pipeline(variant: Variant) -> Pipeline {
    let shader = wgsl!("../../shaders/geometry/depth.wgsl");
    match variant.is_masked {
        true => pipeline(shader, variant),
        false => reading(&ATTRIBUTES[..1], shader, variant).vertex("place_solid").no_fragment(),
    }
}

/// Sets a batch's pipeline and material, unless they are set.
pub(super) struct Binder<'a> {
    assets: &'a Assets,
    variant: usize,
    material: Option<usize>,
}

impl<'a> Binder<'a> {
    pub fn new(recorder: &mut Recorder, assets: &'a Assets) -> Self {
        recorder.set_vertex_buffer(0, &assets.vertices, 0);
        recorder.set_index_buffer(&assets.indices, 0, wgpu::IndexFormat::Uint32);
        Self { assets, variant: 0, material: None }
    }

    pub fn bind(&mut self, recorder: &mut Recorder, variant: usize, material: Option<usize>) {
        if self.variant != variant {
            (self.variant, self.material) = (variant, None);
            recorder.set_pipeline(variant);
        }
        if let Some(material) = material
            && self.material.replace(material) != Some(material)
        {
            recorder.set_material(MATERIAL_GROUP, &self.assets.materials[material].bindings);
        }
    }
}

/// How much of the materials a pass needs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Full,
    Depth,
}

impl DrawLists {
    /// Lets `node` draw from these lists.
    pub fn feed(self, node: Draw) -> Draw {
        node.indirect(self.draws).vertices(self.visible)
    }

    /// Draws the opaque instances that culling left.
    pub fn record(self, recorder: &mut Recorder, contents: &Contents, detail: Detail) {
        let Group { variants, batches } = &contents.batches.opaque;
        let mut binder = Binder::new(recorder, &contents.assets);
        for batch in batches {
            let needs_material = detail == Detail::Full || variants[batch.variant].is_masked;
            binder.bind(recorder, batch.variant, needs_material.then_some(batch.material));
            self.draw(recorder, batch);
        }
    }

    /// Draws these opaque batches' depth, for a node whose pipelines differ only in whether they are masked.
    pub fn record_casters(self, recorder: &mut Recorder, contents: &Contents, order: &[usize]) {
        let Group { variants, batches } = &contents.batches.opaque;
        let mut binder = Binder::new(recorder, &contents.assets);
        for batch in order.iter().map(|&index| &batches[index]) {
            match variants[batch.variant].is_masked {
                true => binder.bind(recorder, batch.variant, Some(batch.material)),
                // Masked variants sort last, so the first is not one of them.
                false => binder.bind(recorder, 0, None),
            }
            self.draw(recorder, batch);
        }
    }

    fn draw(self, recorder: &mut Recorder, batch: &Batch) {
        // An indirect draw may not have a first instance in WebGPU, so the buffer's offset stands in for it.
        recorder.set_vertex_buffer(1, self.visible, u64::from(batch.members.start) * 4);
        recorder.draw_indexed_indirect(self.draws, u64::from(batch.draws.start) * DRAW_BYTES, batch.draws.len() as u32);
    }
}
