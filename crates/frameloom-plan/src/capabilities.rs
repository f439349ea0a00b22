//! What the device and its executor can do.

use std::fmt;

use wgpu_types::{DownlevelFlags, Limits, TextureFormat, TextureFormatFeatures};

use crate::{Frame, Optimizations, Plan, PlanError, ResourceId, Shape, TextureShape, Usage, formats::Known};

/// What the device and its executor can do.
#[derive(Clone)]
pub struct Capabilities<'a> {
    /// The device's limits.
    pub limits: Limits,
    /// What a back end short of WebGPU still offers.
    pub downlevel: DownlevelFlags,
    /// What the device can do with a format, or `None` if it lacks the format.
    pub format_features: &'a dyn Fn(TextureFormat) -> Option<TextureFormatFeatures>,
    /// Whether textures may have `TRANSIENT_ATTACHMENT` usage.
    pub transient_attachments: bool,
    /// Whether the GPU is tile-based. Only then do memoryless textures cost no memory, and subpass chains form.
    pub tile_based: bool,
    /// Whether a full-screen shader runs faster as a dispatch than as a draw.
    pub prefer_compute: bool,
    /// What the native executor adds, if it is on.
    pub native: Option<NativeCapabilities<'a>>,
}

/// What an executor that records the native API adds.
#[derive(Clone)]
pub struct NativeCapabilities<'a> {
    /// Bits a pixel that a subpass chain may hold on the tile, depth included.
    pub tile_bits: u32,
    /// The most input attachments that a subpass or a shader may have. Vulkan promises 4.
    pub max_inputs: u32,
    /// The memory that the driver wants for a texture. The flag says whether it is an input attachment too.
    pub requirements: &'a dyn Fn(&TextureShape, Usage, bool) -> MemoryRequirements,
    /// The imports that only wgpu may touch, each with a cause that follows its name, as in "is imported twice".
    pub wgpu_only: &'a [(ResourceId, &'static str)],
}

/// The memory that a texture needs in a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryRequirements {
    /// Its size.
    pub bytes: u64,
    /// What its offset must be a multiple of.
    pub alignment: u64,
    /// The memory type that it goes in. Each type gets heaps of its own.
    pub memory_type: u32,
}

impl Capabilities<'_> {
    /// GL alone has no texture views, and so lacks this flag.
    pub(crate) fn is_gl(&self) -> bool {
        !self.downlevel.contains(crate::compat::TEXTURE_VIEWS)
    }
}

impl fmt::Debug for Capabilities<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capabilities").field("tile_based", &self.tile_based).finish_non_exhaustive()
    }
}

/// What a plan was made under, without the device, so that a report can plan a changed frame.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Conditions {
    pub optimizations: Optimizations,
    limits: Limits,
    downlevel: DownlevelFlags,
    formats: Known,
    transient_attachments: bool,
    tile_based: bool,
    prefer_compute: bool,
    native: Option<NativeConditions>,
}

#[derive(Clone, Debug, PartialEq)]
struct NativeConditions {
    tile_bits: u32,
    max_inputs: u32,
    wgpu_only: Vec<(ResourceId, &'static str)>,
}

impl Conditions {
    pub fn new(optimizations: Optimizations, capabilities: &Capabilities, formats: Known) -> Self {
        let native = capabilities.native.as_ref().map(|native| NativeConditions {
            tile_bits: native.tile_bits,
            max_inputs: native.max_inputs,
            wgpu_only: native.wgpu_only.to_vec(),
        });
        let Capabilities { downlevel, transient_attachments, tile_based, prefer_compute, .. } = *capabilities;
        let limits = capabilities.limits.clone();
        Self { optimizations, limits, downlevel, formats, transient_attachments, tile_based, prefer_compute, native }
    }

    /// Whether a plan would be made under these again.
    pub fn are(&self, optimizations: Optimizations, capabilities: &Capabilities) -> bool {
        let has_same_formats = || self.formats.iter().all(|&(format, it)| (capabilities.format_features)(format) == it);
        self.optimizations == optimizations
            && *self == Self::new(optimizations, capabilities, self.formats.clone())
            && has_same_formats()
    }

    /// Lifts a limit that [`Reason::Limit`](crate::Reason::Limit) names, if it is one that users choose.
    pub fn lift_limit(&mut self, name: &str) {
        let limits = &mut self.limits;
        let limit = match (name, &mut self.native) {
            ("tile_bits", Some(native)) => &mut native.tile_bits,
            ("max_color_attachment_bytes_per_sample", _) => &mut limits.max_color_attachment_bytes_per_sample,
            ("max_sampled_textures_per_shader_stage", _) => &mut limits.max_sampled_textures_per_shader_stage,
            ("max_samplers_per_shader_stage", _) => &mut limits.max_samplers_per_shader_stage,
            ("max_uniform_buffers_per_shader_stage", _) => &mut limits.max_uniform_buffers_per_shader_stage,
            ("max_storage_buffers_per_shader_stage", _) => &mut limits.max_storage_buffers_per_shader_stage,
            ("max_storage_textures_per_shader_stage", _) => &mut limits.max_storage_textures_per_shader_stage,
            _ => return,
        };
        *limit = u32::MAX;
    }

    /// A plan whose traffic is right. Its heaps are not laid out with the driver's figures.
    pub fn plan(&self, frame: &Frame) -> Result<Plan, PlanError> {
        let requirements = |texture: &TextureShape, _, _| MemoryRequirements {
            bytes: Shape::Texture(texture.clone()).bytes(),
            alignment: 1,
            memory_type: 0,
        };
        let capabilities = Capabilities {
            limits: self.limits.clone(),
            downlevel: self.downlevel,
            format_features: &|format| self.formats.iter().find(|(known, _)| *known == format)?.1,
            transient_attachments: self.transient_attachments,
            tile_based: self.tile_based,
            prefer_compute: self.prefer_compute,
            native: self.native.as_ref().map(|native| NativeCapabilities {
                tile_bits: native.tile_bits,
                max_inputs: native.max_inputs,
                requirements: &requirements,
                wgpu_only: &native.wgpu_only,
            }),
        };
        crate::plan(frame, self.optimizations, &capabilities)
    }
}
