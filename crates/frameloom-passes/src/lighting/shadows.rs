use super::cascades::{Layout, Placement};
use super::casters::Casters;
use crate::geometry::{Culler, DrawLists, Variants, depth_pipeline};
use crate::gpu_scene::Variant;
use crate::scene::Topology;
use crate::{CameraUniform, World};
use bytemuck::Zeroable;
use frameloom::{Buffer, Declare, FrameData, NodeHandle, Pass, PassResult, Prepare, Uniform};
use glam::Vec3;

/// The sun's shadows: culls and draws the opaque triangles into a cascade on each layer of [`World::shadow_map`].
///
/// A cascade stays where it is while its part of the view is still inside it, so most frames of a walk can reuse it.
pub struct Shadows {
    /// How far from the camera shadows reach. By default they cover the scene; less makes them sharper.
    pub reach: f32,
    /// Whether to draw from the sun downwards, which leaves fewer fragments to write. The shadows are the same without.
    pub sorts_casters: bool,
    world: World,
    size: u32,
    count: u32,
    placement: Placement,
    casters: Casters,
    variants: Variants,
    layers: Vec<Layer>,
}

/// What draws one cascade.
struct Layer {
    camera: Uniform<CameraUniform>,
    culler: Culler,
    node: NodeHandle,
}

impl Shadows {
    /// Four cascades of 2048 by 2048 texels.
    pub fn new(world: World) -> Self {
        let (placement, casters, variants, layers) = Default::default();
        Self {
            reach: f32::INFINITY,
            sorts_casters: true,
            world,
            size: 2048,
            count: 4,
            placement,
            casters,
            variants,
            layers,
        }
    }

    /// Has `count` cascades, from 1 to 4, of `size` by `size` texels.
    #[must_use]
    pub fn cascades(self, count: u32, size: u32) -> Self {
        Self { count, size, ..self }
    }
}

impl<D: FrameData> Pass<D> for Shadows {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let world = self.world;
        if !(1..=4).contains(&self.count) {
            return Err(format!("{} cascades were asked for: have from 1 to 4", self.count).into());
        }
        d.set_texture(world.shadow_map, World::depth_texture().size(self.size, self.size).layers(self.count));
        d.reads(world.view);
        d.publishes(world.cascades);

        // Both faces cast, since models are often not closed. Depth is reversed, and so is the bias.
        let pipeline = |Variant { is_masked, .. }| {
            let variant =
                Variant { is_masked, topology: Topology::Triangles, is_double_sided: true, is_mirrored: false };
            depth_pipeline(variant).depth_bias(-2, -1.5)
        };
        // The render scale has no say in a cascade.
        let mip_bias = d.uniform("shadow.mip_bias", 0.0_f32);
        self.layers.clear();
        for layer in 0..self.count {
            let name = format!("shadow.{layer}");
            let camera = d.uniform(&format!("cascade {layer}"), CameraUniform::zeroed());
            let [draws, visible] = ["draws", "visible"].map(|list| d.buffer(&format!("{name}.{list}"), Buffer::new(4)));
            let lists = DrawLists { draws, visible };
            let mut culler = Culler::new(world, lists);
            culler.declare(d, &format!("{name}.cull"), camera, None);

            let node = self.variants.node(&name, &world, camera, pipeline).bind("mip_bias", mip_bias);
            let node =
                d.draw(lists.feed(node.depth(world.shadow_map.layer(layer).clear())), move |this, recorder, frame| {
                    lists.record_casters(recorder, frame.get(world.shared.contents)?, &this.casters.order);
                    Ok(())
                });
            self.layers.push(Layer { camera, culler, node });
        }
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let (contents, camera) = (p.get(self.world.shared.contents)?, p.get(self.world.view)?);
        let layout = Layout { reach: self.reach, count: self.layers.len(), texels: self.size };
        let cascades = self.placement.fit(camera, contents.sun.towards, contents.bounds, layout);
        self.casters.sort(&contents.batches, if self.sorts_casters { contents.sun.towards } else { Vec3::ZERO });
        // The order of the casters makes no difference to the depth that they leave.
        let key = contents.revision;
        p.publish(self.world.cascades, cascades);
        for (Layer { camera, culler, node }, view_projection) in self.layers.iter().zip(cascades.view_projections) {
            p.set(*camera, CameraUniform { view_projection, ..CameraUniform::zeroed() });
            p.set_key(*node, key);
            culler.prepare(p)?;
        }
        self.variants.follow(p, &self.world, |contents| &contents.batches.opaque)
    }
}
