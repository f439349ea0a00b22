//! `shaders/lighting/shade.wgsl` and its bindings, for forward and deferred passes alike.

use crate::World;
use frameloom::{Binding, Sampler, Shader, wgsl};
use wgpu::AddressMode::{ClampToEdge, Repeat};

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

/// Every input is optional, so the pass that writes it can be disabled or left out.
pub fn bind<Node>(world: &World, node: Node, bind: impl Fn(Node, &str, Binding) -> Node) -> Node {
    let bindings = [
        ("lighting", world.lighting.into()),
        ("lights", world.lights.into()),
        ("light_bins", world.light_bins.or_zeros().into()),
        ("shadow_map", world.shadow_map.or([0.0; 4]).into()),
        ("shadow_sampler", Sampler::LINEAR.compare(wgpu::CompareFunction::GreaterEqual).into()),
        ("sky", world.sky.or([0.0; 4]).into()),
        ("blurred_sky", world.blurred_sky.or([0.0; 4]).into()),
        ("sky_sampler", SKY_SAMPLER.into()),
    ];
    bindings.into_iter().fold(node, |node, (name, binding)| bind(node, name, binding))
}
