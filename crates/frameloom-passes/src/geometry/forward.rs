//! The passes that light meshes as they draw them.

use super::meshes::{self, Binder, Variants};
use super::opaque::Opaque;
use crate::lighting::shading::{self, Shading};
use crate::{SteadyCamera, World};
use frameloom::wgpu;
use frameloom::{Declare, Draw, FrameData, NodeHandle, Pass, PassResult, Prepare, Shader, TextureHandle, wgsl};

fn shader() -> Shader {
    shading::shader().and(wgsl!("../../shaders/geometry/forward.wgsl"))
}

/// Draws and lights the opaque meshes in one go. Give it multisampled targets for anti-aliasing.
///
/// It writes depth itself unless a [`DepthPrepass`](crate::DepthPrepass) has.
pub struct ForwardOpaque {
    opaque: Opaque,
    shading: Shading,
    color: TextureHandle,
}

impl ForwardOpaque {
    /// Clears and fills `color`, which should hold floats, and `depth`, a [`World::depth_texture`].
    pub fn new(world: World, color: TextureHandle, depth: TextureHandle) -> Self {
        Self { opaque: Opaque::new(world, depth), shading: Shading::new(world), color }
    }
}

impl<D: FrameData> Pass<D> for ForwardOpaque {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.shading.declare(d);
        let complete =
            |node: Draw| self.shading.bind(node.color(self.color.clear()), |node, name, it| node.bind(name, it));
        self.opaque.declare(d, "opaque", (shader(), "opaque"), complete);
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.shading.prepare(p)?;
        self.opaque.prepare(p)
    }
}

/// Blends the lit, see-through instances over the picture, from the farthest to the nearest by their middles.
pub struct Transparent {
    world: World,
    camera: SteadyCamera,
    shading: Shading,
    color: TextureHandle,
    depth: TextureHandle,
    variants: Variants,
    /// Each blended batch with its distance, farthest first.
    order: Vec<(f32, usize)>,
    node: NodeHandle,
}

impl Transparent {
    /// Draws over `color` where `depth` does not hide it. Add it after the sky.
    pub fn new(world: World, color: TextureHandle, depth: TextureHandle) -> Self {
        let (camera, shading) = (SteadyCamera::new(world.camera), Shading::new(world));
        Self {
            world,
            camera,
            shading,
            color,
            depth,
            variants: Variants::default(),
            order: Vec::new(),
            node: NodeHandle::default(),
        }
    }
}

impl<D: FrameData> Pass<D> for Transparent {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let world = self.world;
        d.reads(world.shared.contents);
        d.reads(world.view);
        self.shading.declare(d);
        let camera = self.camera.declare(d);
        let pipeline =
            |variant| meshes::pipeline(shader(), variant).fragment("blended").blend(wgpu::BlendState::ALPHA_BLENDING);
        let node = self.variants.node("transparent", &world, camera, pipeline).color(self.color).depth_read(self.depth);
        self.node = d.draw(
            self.shading.bind(node.vertices(world.shared.members), |node, name, it| node.bind(name, it)),
            move |this, recorder, frame| {
                let contents = frame.get(world.shared.contents)?;
                let mut binder = Binder::new(recorder, &contents.assets);
                recorder.set_vertex_buffer(1, world.shared.members, 0);
                for batch in this.order.iter().map(|&(_, index)| &contents.batches.blended.batches[index]) {
                    let mesh = &contents.assets.meshes[batch.mesh];
                    binder.bind(recorder, batch.variant, Some(batch.material));
                    recorder.draw_indexed(mesh.indices.clone(), mesh.base_vertex, batch.members.clone());
                }
                Ok(())
            },
        );
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.camera.prepare(p)?;
        self.shading.prepare(p)?;
        // The order follows the camera, which the node binds.
        p.set_key(self.node, p.get(self.world.shared.contents)?.revision);
        let (view, blended) = (p.get(self.world.view)?.view, &p.get(self.world.shared.contents)?.batches.blended);
        self.order.clear();
        self.order.extend(blended.batches.iter().map(|batch| -view.transform_point3(batch.center).z).zip(0..));
        self.order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        self.variants.follow(p, &self.world, |contents| &contents.batches.blended)
    }
}
