//! `shaders/lighting/shade.wgsl` and its bindings, for forward and deferred passes alike.

use super::Cascades;
use crate::World;
use crate::gpu_scene::SunUniform;
use bytemuck::{Pod, Zeroable};
use frameloom::wgpu;
use frameloom::wgpu::AddressMode::{ClampToEdge, Repeat};
use frameloom::{Binding, Declare, FrameData, PassResult, Prepare, Sampler, Shader, Uniform, wgsl};

/// Wraps around in longitude.
pub const SKY_SAMPLER: Sampler = Sampler { address: [Repeat, ClampToEdge, ClampToEdge], ..Sampler::LINEAR };

/// It needs `camera.wgsl` and `surface.wgsl` beside it.
pub fn shader() -> Shader {
    wgsl!(
        "../../shaders/lighting/lights.wgsl",
        "../../shaders/lighting/panorama.wgsl",
        "../../shaders/lighting/shade.wgsl"
    )
}

/// `Lighting` in `shaders/lighting/shade.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Lighting {
    sun: SunUniform,
    cascades: Cascades,
    words_per_bin: u32,
    padding: [u32; 3],
}

/// The lights of a pass that shades.
pub struct Shading {
    world: World,
    lighting: Uniform<Lighting>,
}

impl Shading {
    pub fn new(world: World) -> Self {
        Self { world, lighting: Uniform::default() }
    }

    pub fn declare<P: 'static, D: FrameData>(&mut self, d: &mut Declare<P, D>) {
        d.reads(self.world.shared.contents);
        d.reads(self.world.cascades);
        self.lighting = d.uniform("lighting", Lighting::zeroed());
    }

    /// Every input is optional, so the pass that writes it can be disabled or left out.
    pub fn bind<Node>(&self, node: Node, bind: impl Fn(Node, &str, Binding) -> Node) -> Node {
        let world = &self.world;
        let bindings = [
            ("lighting", self.lighting.into()),
            ("lights", world.shared.lights.into()),
            ("light_bins", world.light_bins.or_zeros().into()),
            ("shadow_map", world.shadow_map.or([0.0; 4]).into()),
            ("shadow_sampler", Sampler::LINEAR.compare(wgpu::CompareFunction::GreaterEqual).into()),
            ("sky", world.sky.or([0.0; 4]).into()),
            ("blurred_sky", world.shared.blurred_sky.or([0.0; 4]).into()),
            ("sky_sampler", SKY_SAMPLER.into()),
        ];
        bindings.into_iter().fold(node, |node, (name, binding)| bind(node, name, binding))
    }

    pub fn prepare(&self, p: &mut Prepare) -> PassResult {
        let (contents, cascades) = (p.get(self.world.shared.contents)?, *p.get(self.world.cascades)?);
        let lighting =
            Lighting { sun: contents.sun, cascades, words_per_bin: contents.words_per_bin(), padding: [0; 3] };
        p.set(self.lighting, lighting);
        Ok(())
    }
}
