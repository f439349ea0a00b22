//! Culls instances on the GPU, into indirect draws.

use super::meshes::DRAW_BYTES;
use crate::World;
use bytemuck::{Pod, Zeroable};
use frameloom::{
    Buffer, BufferHandle, Declare, Dispatch, FrameData, NodeHandle, Pass, PassResult, Prepare, TextureHandle, Uniform,
    wgsl,
};
use glam::{Mat4, Vec2};

/// Lists the opaque instances whose boxes reach into the view, for the passes that draw them.
pub struct FrustumCulling(Culler);

impl FrustumCulling {
    /// Every pass that draws opaque meshes from the camera needs this one before it.
    pub fn new(world: World) -> Self {
        Self(Culler::new(world))
    }
}

impl<D: FrameData> Pass<D> for FrustumCulling {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.0.declare(d, "cull.frustum", None);
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.0.prepare_for_camera(p)
    }
}

/// Lists the opaque instances again, without those that a [`HiZ`](crate::HiZ) pyramid shows to be hidden.
///
/// The pyramid is of this frame's depth, so nothing pops. Disabled, it leaves [`FrustumCulling`]'s lists in force.
pub struct OcclusionCulling {
    culler: Culler,
    pyramid: TextureHandle,
}

impl OcclusionCulling {
    /// Add it after the pyramid is built.
    pub fn new(world: World, pyramid: TextureHandle) -> Self {
        Self { culler: Culler::new(world), pyramid }
    }
}

impl<D: FrameData> Pass<D> for OcclusionCulling {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.culler.declare(d, "cull.occlusion", Some(self.pyramid));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.culler.prepare_for_camera(p)
    }
}

/// What culling writes, view after view.
#[derive(Clone, Copy)]
pub(crate) struct DrawLists {
    /// An indirect draw for each batch.
    pub draws: BufferHandle,
    /// For each batch, room for all its members, with the visible ones first.
    pub visible: BufferHandle,
}

impl World {
    pub(crate) fn draw_lists(&self) -> DrawLists {
        DrawLists { draws: self.draws, visible: self.visible }
    }
}

/// `Views` in `shaders/geometry/cull.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Views {
    view_projections: [Mat4; 4],
    size: Vec2,
    batch_count: u32,
    member_count: u32,
}

/// One dispatch that culls for up to four views.
pub(crate) struct Culler {
    pub lists: DrawLists,
    world: World,
    views: Uniform<Views>,
    node: NodeHandle,
}

impl Culler {
    pub fn new(world: World) -> Self {
        Self { lists: world.draw_lists(), world, views: Uniform::default(), node: NodeHandle::default() }
    }

    pub fn declare<P: 'static, D: FrameData>(
        &mut self,
        d: &mut Declare<P, D>,
        name: &str,
        pyramid: Option<TextureHandle>,
    ) {
        let world = self.world;
        d.reads(world.contents);
        d.reads(world.view);
        self.views = d.uniform("views", Views::zeroed());
        let shader = wgsl!("../../shaders/camera.wgsl", "../../shaders/geometry/cull.wgsl");
        let node = match pyramid {
            None => Dispatch::new(name, shader.and(wgsl!("../../shaders/geometry/frustum.wgsl"))),
            Some(pyramid) => Dispatch::new(name, shader.and(wgsl!("../../shaders/geometry/occlusion.wgsl")))
                .bind("hiz", pyramid.or([0.0; 4])),
        };
        let node = node.bind("views", self.views).bind("instances", world.instances);
        let node = node.bind("batches", world.batches).bind("members", world.members);
        self.node = d
            .dispatch(node.bind("draws", self.lists.draws.overwrite()).bind("visible", self.lists.visible.overwrite()));
    }

    fn prepare_for_camera(&self, p: &mut Prepare) -> PassResult {
        let view_projection = p.get(self.world.view)?.view_projection;
        self.prepare(p, &[view_projection])
    }

    pub fn prepare(&self, p: &mut Prepare, view_projections: &[Mat4]) -> PassResult {
        let batches = &p.get(self.world.contents)?.batches;
        let (batch_count, member_count) = (batches.opaque.batches.len() as u32, batches.opaque_members);
        let mut views = Views { size: p.get(self.world.view)?.size, batch_count, member_count, ..Views::zeroed() };
        views.view_projections[..view_projections.len()].copy_from_slice(view_projections);
        p.set(self.views, views);

        // Sizes double, so that a growing scene is planned again only now and then.
        let room = |count: u32| u64::from(count).next_power_of_two() * view_projections.len() as u64;
        p.set_buffer(self.lists.draws, Buffer::new(room(batch_count) * DRAW_BYTES));
        p.set_buffer(self.lists.visible, Buffer::new(room(member_count) * 4));
        let columns = batch_count.clamp(1, u16::MAX.into());
        p.set_groups(self.node, [columns, batch_count.div_ceil(columns), view_projections.len() as u32]);
        Ok(())
    }
}
