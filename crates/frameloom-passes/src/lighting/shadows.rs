use super::Cascades;
use crate::geometry::{Culler, Detail, DrawLists, Variants, depth_pipeline};
use crate::gpu_scene::{LightingUniform, Variant};
use crate::scene::Topology;
use crate::{CameraUniform, World};
use bytemuck::Zeroable;
use frameloom::{Buffer, Declare, FrameData, Pass, PassResult, Prepare, Uniform};

/// The sun's shadows: culls and draws the opaque triangles into a cascade on each layer of [`World::shadow_map`].
pub struct Shadows {
    /// How far from the camera shadows reach. By default they cover the scene; less makes them sharper.
    pub reach: f32,
    world: World,
    size: u32,
    count: u32,
    culler: Culler,
    variants: Variants,
    cameras: Vec<Uniform<CameraUniform>>,
}

impl Shadows {
    /// Four cascades of 2048 by 2048 texels.
    pub fn new(world: World) -> Self {
        let (culler, variants) = (Culler::new(world), Variants::default());
        Self { reach: f32::INFINITY, world, size: 2048, count: 4, culler, variants, cameras: Vec::new() }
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
        let [draws, visible] = ["shadow.draws", "shadow.visible"].map(|name| d.buffer(name, Buffer::new(4)));
        let lists = DrawLists { draws, visible };
        self.culler.lists = lists;
        self.culler.declare(d, "shadow.cull", None);

        // Both faces cast, since models are often not closed. Depth is reversed, and so is the bias.
        let pipeline = |Variant { is_masked, .. }| {
            let variant =
                Variant { is_masked, topology: Topology::Triangles, is_double_sided: true, is_mirrored: false };
            depth_pipeline(variant).depth_bias(-2, -1.5)
        };
        self.cameras.clear();
        for layer in 0..self.count {
            let name = format!("shadow.{layer}");
            let camera = d.uniform(&name, CameraUniform::zeroed());
            self.cameras.push(camera);
            let node = self.variants.node(&name, &world, pipeline).bind("camera", camera);
            d.draw(lists.feed(node.depth(world.shadow_map.layer(layer).clear())), move |_, recorder, frame| {
                lists.record(recorder, frame.get(world.contents)?, layer, Detail::Shadow);
                Ok(())
            });
        }
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let (contents, camera, count) = (p.get(self.world.contents)?, p.get(self.world.view)?, self.cameras.len());
        let cascades = Cascades::fit(camera, contents.lighting.to_sun, contents.bounds, self.reach, count, self.size);
        p.set(self.world.lighting, LightingUniform { cascades, ..contents.lighting });
        for (&uniform, view_projection) in self.cameras.iter().zip(cascades.view_projections) {
            p.set(uniform, CameraUniform { view_projection, ..CameraUniform::zeroed() });
        }
        self.culler.prepare(p, &cascades.view_projections[..count])?;
        self.variants.follow(p, &self.world, |contents| &contents.batches.opaque)
    }
}
