use super::{Detail, Variants, depth_pipeline};
use crate::{SteadyCamera, World};
use frameloom::{Declare, FrameData, NodeHandle, Pass, PassResult, Prepare, TextureHandle};

/// Draws the depth of the opaque meshes, so that later passes shade each pixel once and can cull what is hidden.
pub struct DepthPrepass {
    world: World,
    camera: SteadyCamera,
    depth: TextureHandle,
    variants: Variants,
    node: NodeHandle,
}

impl DepthPrepass {
    /// Clears and fills `depth`, a [`World::depth_texture`].
    pub fn new(world: World, depth: TextureHandle) -> Self {
        Self {
            world,
            camera: SteadyCamera::new(world.camera),
            depth,
            variants: Variants::default(),
            node: NodeHandle::default(),
        }
    }
}

impl<D: FrameData> Pass<D> for DepthPrepass {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let (world, lists) = (self.world, self.world.draw_lists());
        d.reads(world.shared.contents);
        d.publishes(world.prepassed);
        let node = self
            .variants
            .node("prepass", &world, self.camera.declare(d), depth_pipeline)
            .depth(self.depth.clear_depth_to(0.0, 0));
        self.node = d.draw(lists.feed(node), move |_, recorder, frame| {
            lists.record(recorder, frame.get(world.shared.contents)?, Detail::Depth);
            Ok(())
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.camera.prepare(p)?;
        p.set_key(self.node, p.get(self.world.shared.contents)?.revision);
        p.publish(self.world.prepassed, Some(self.depth));
        self.variants.follow(p, &self.world, |contents| &contents.batches.opaque)
    }
}
