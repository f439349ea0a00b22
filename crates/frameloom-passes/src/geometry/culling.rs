//! Culls instances on the GPU, into indirect draws.

use super::meshes::DRAW_BYTES;
use crate::{CameraUniform, SteadyCamera, World};
use frameloom::{
    Buffer, BufferHandle, Declare, Dispatch, FrameData, NodeHandle, Pass, PassResult, Prepare, TextureHandle, Uniform,
    wgsl,
};

/// Lists the opaque instances whose boxes reach into the view, for the passes that draw them.
pub struct FrustumCulling(ViewCuller);

impl FrustumCulling {
    /// Every pass that draws opaque meshes from the camera needs this one before it.
    pub fn new(world: World) -> Self {
        Self(ViewCuller::new(world))
    }
}

impl<D: FrameData> Pass<D> for FrustumCulling {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.0.declare(d, "cull.frustum", None);
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.0.prepare(p)
    }
}

/// Lists the opaque instances again, without those that a [`HiZ`](crate::HiZ) pyramid shows to be hidden.
///
/// The pyramid is of this frame's depth, so nothing pops. Disabled, it leaves [`FrustumCulling`]'s lists in force.
pub struct OcclusionCulling {
    culler: ViewCuller,
    pyramid: TextureHandle,
}

impl OcclusionCulling {
    /// Add it after the pyramid is built.
    pub fn new(world: World, pyramid: TextureHandle) -> Self {
        Self { culler: ViewCuller::new(world), pyramid }
    }
}

impl<D: FrameData> Pass<D> for OcclusionCulling {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.culler.declare(d, "cull.occlusion", Some(self.pyramid));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.culler.prepare(p)
    }
}

/// What culling writes.
#[derive(Clone, Copy)]
pub(crate) struct DrawLists {
    /// The indirect draws of each batch.
    pub draws: BufferHandle,
    /// For each batch, room for all its members, with the visible ones first.
    pub visible: BufferHandle,
}

impl World {
    pub(crate) fn draw_lists(&self) -> DrawLists {
        DrawLists { draws: self.draws, visible: self.visible }
    }
}

/// Culls for a world's camera, into that world's lists.
struct ViewCuller {
    culler: Culler,
    camera: SteadyCamera,
}

impl ViewCuller {
    fn new(world: World) -> Self {
        Self { culler: Culler::new(world, world.draw_lists()), camera: SteadyCamera::new(world.camera) }
    }

    fn declare<P: 'static, D: FrameData>(&mut self, d: &mut Declare<P, D>, name: &str, pyramid: Option<TextureHandle>) {
        d.reads(self.culler.world.view);
        let camera = self.camera.declare(d);
        self.culler.declare(d, name, camera, pyramid);
    }

    fn prepare(&self, p: &mut Prepare) -> PassResult {
        self.camera.prepare(p)?;
        self.culler.prepare(p)
    }
}

/// One dispatch that culls for one camera.
pub(crate) struct Culler {
    world: World,
    lists: DrawLists,
    draw_count: Uniform<u32>,
    node: NodeHandle,
}

impl Culler {
    pub fn new(world: World, lists: DrawLists) -> Self {
        Self { world, lists, draw_count: Uniform::default(), node: NodeHandle::default() }
    }

    pub fn declare<P: 'static, D: FrameData>(
        &mut self,
        d: &mut Declare<P, D>,
        name: &str,
        camera: Uniform<CameraUniform>,
        pyramid: Option<TextureHandle>,
    ) {
        let (shared, DrawLists { draws, visible }) = (self.world.shared, self.lists);
        d.reads(shared.contents);
        self.draw_count = d.uniform("draw_count", 0);
        let shader = wgsl!("../../shaders/camera.wgsl", "../../shaders/geometry/cull.wgsl");
        let node = match pyramid {
            None => Dispatch::new(name, shader.and(wgsl!("../../shaders/geometry/frustum.wgsl"))),
            Some(pyramid) => Dispatch::new(name, shader.and(wgsl!("../../shaders/geometry/occlusion.wgsl")))
                .bind("hiz", pyramid.or([0.0; 4])),
        };
        let node = node.bind("camera", camera).bind("draw_count", self.draw_count);
        let node = node.bind("instances", shared.instances).bind("batches", shared.batches);
        let node = node.bind("members", shared.members);
        self.node = d.dispatch(node.bind("draws", draws.overwrite()).bind("visible", visible.overwrite()));
    }

    pub fn prepare(&self, p: &mut Prepare) -> PassResult {
        let batches = &p.get(self.world.shared.contents)?.batches;
        let (draw_count, member_count) = (batches.opaque_draws, batches.opaque_members);
        p.set(self.draw_count, draw_count);
        make_room(p, self.lists.draws, draw_count, DRAW_BYTES);
        make_room(p, self.lists.visible, member_count, 4);
        let columns = draw_count.clamp(1, u16::MAX.into());
        p.set_groups(self.node, [columns, draw_count.div_ceil(columns), 1]);
        Ok(())
    }
}

/// Sizes a buffer for `count` items. Sizes double, so that a growing scene is planned again only now and then.
pub(crate) fn make_room(p: &mut Prepare, buffer: BufferHandle, count: u32, item_bytes: u64) {
    let bytes = u64::from(count).next_power_of_two() * item_bytes;
    if p.buffer_size(buffer) != bytes {
        p.set_buffer(buffer, Buffer::new(bytes));
    }
}
