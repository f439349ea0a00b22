//! The passes that cull and draw the scene's meshes.

mod culling;
mod forward;
mod gbuffer;
mod hiz;
mod meshes;
mod opaque;
mod prepass;

pub(crate) use self::{
    culling::{Culler, DrawLists, make_room},
    meshes::{Detail, Variants, depth_pipeline},
};
pub use self::{
    culling::{FrustumCulling, OcclusionCulling},
    forward::{ForwardOpaque, Transparent},
    gbuffer::{GBuffer, GBufferTargets},
    hiz::HiZ,
    prepass::DepthPrepass,
};
