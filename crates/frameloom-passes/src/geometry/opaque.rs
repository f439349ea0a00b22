//! Draws the opaque meshes with their materials, after a depth prepass or without one.

use super::meshes::{self, Detail, Variants};
use crate::gpu_scene::Variant;
use crate::{SteadyCamera, World};
use frameloom::wgpu;
use frameloom::{Declare, Draw, FrameData, NodeHandle, PassResult, Prepare, Shader, TextureHandle};

pub(super) struct Opaque {
    world: World,
    camera: SteadyCamera,
    depth: TextureHandle,
    variants: Variants,
    is_prepassed: bool,
    node: NodeHandle,
}

impl Opaque {
    pub fn new(world: World, depth: TextureHandle) -> Self {
        Self {
            world,
            camera: SteadyCamera::new(world.camera),
            depth,
            variants: Variants::default(),
            is_prepassed: false,
            node: NodeHandle::default(),
        }
    }

    /// `complete` adds the colour targets and what else the fragment stage binds.
    pub fn declare<P: 'static, D: FrameData>(
        &mut self,
        d: &mut Declare<P, D>,
        name: &str,
        (shader, entry): (Shader, &str),
        complete: impl FnOnce(Draw) -> Draw,
    ) {
        let (world, lists) = (self.world, self.world.draw_lists());
        d.reads(world.shared.contents);
        d.reads(world.prepassed);
        let camera = self.camera.declare(d);
        let pipeline = |variant| meshes::pipeline(shader.clone(), variant).fragment(entry);
        let node = if self.is_prepassed {
            // The prepass has cut the holes already.
            let equal =
                |variant| pipeline(Variant { is_masked: false, ..variant }).depth_compare(wgpu::CompareFunction::Equal);
            self.variants.node(name, &world, camera, equal).depth_read(self.depth)
        } else {
            self.variants.node(name, &world, camera, pipeline).depth(self.depth.clear_depth_to(0.0, 0))
        };
        self.node = d.draw(lists.feed(complete(node)), move |_, recorder, frame| {
            lists.record(recorder, frame.get(world.shared.contents)?, Detail::Full);
            Ok(())
        });
    }

    pub fn prepare(&mut self, p: &mut Prepare) -> PassResult {
        self.camera.prepare(p)?;
        p.set_key(self.node, p.get(self.world.shared.contents)?.revision);
        let is_prepassed = *p.get(self.world.prepassed)? == Some(self.depth);
        if std::mem::replace(&mut self.is_prepassed, is_prepassed) != is_prepassed {
            p.declare_again();
        }
        self.variants.follow(p, &self.world, |contents| &contents.batches.opaque)
    }
}
