//! Takes the pipeline and the bindings off a pass, so that a raw node finds a merged pass as it would find its own.

use std::sync::Arc;

use smallvec::SmallVec;
use wgpu::TextureFormat;

use super::{Cache, Gpu, catch};
use crate::Error;

/// The attachments that a render bundle has to match.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PassFormats {
    pub colors: SmallVec<[Option<TextureFormat>; 8]>,
    pub depth_stencil: Option<TextureFormat>,
    pub samples: u32,
    pub multiview_mask: Option<std::num::NonZeroU32>,
}

/// wgpu has no call that unsets a pipeline, so these stand in for one.
#[derive(Default)]
pub(super) struct Blanks {
    bundles: Cache<PassFormats, wgpu::RenderBundle>,
    pipeline: Cache<(), wgpu::ComputePipeline>,
}

impl Gpu {
    /// A bundle with no commands. Executing one leaves a render pass with no pipeline, bind group or buffer.
    pub fn blank_bundle(&self, formats: PassFormats) -> Result<Arc<wgpu::RenderBundle>, Error> {
        self.blanks.bundles.get(formats, 0, |formats| {
            let descriptor = wgpu::RenderBundleEncoderDescriptor {
                label: None,
                color_formats: &formats.colors,
                depth_stencil: formats.depth_stencil.map(|format| wgpu::RenderBundleDepthStencil {
                    format,
                    depth_read_only: true,
                    stencil_read_only: true,
                }),
                sample_count: formats.samples,
                multiview: formats.multiview_mask,
            };
            catch(&self.device, || self.device.create_render_bundle_encoder(&descriptor).finish(&Default::default()))
        })
    }

    /// Unsets a compute pass's bind groups, and sets a pipeline that no bind group fits, since its layout is implicit.
    pub fn blank_compute_pass(&self, pass: &mut wgpu::ComputePass) -> Result<(), Error> {
        const SOURCE: &str =
            "@group(0) @binding(0) var<uniform> unset: vec4u; @compute @workgroup_size(1) fn main() { _ = unset; }";
        let create = || {
            let source = wgpu::ShaderSource::Wgsl(SOURCE.into());
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some("none: call set_pipeline"),
                layout: None,
                module: &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        };
        pass.set_pipeline(&*self.blanks.pipeline.get((), 0, |()| catch(&self.device, create))?);
        for group in 0..self.limits.max_bind_groups {
            pass.set_bind_group(group, None, &[]);
        }
        Ok(())
    }
}
