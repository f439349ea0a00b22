//! Has wgpu validate a pipeline without the driver compiling it.
//!
//! wgpu has no call for that. But it looks at a stage's constants only in its back end, after all of its own checks and
//! before the driver sees anything. So a pipeline that is refused for a constant that no shader has is otherwise valid.

use std::sync::OnceLock;

use super::catch;
use crate::Error;

const UNKNOWN: &str = "frameloom dry run";

const STOP: wgpu::PipelineCompilationOptions =
    wgpu::PipelineCompilationOptions { constants: &[(UNKNOWN, 0.0)], zero_initialize_workgroup_memory: true };

/// Calls `create` with the options for the pipeline's first stage, and gives its error unless that is only the stop.
pub(crate) fn dry_run(
    device: &wgpu::Device,
    create: impl FnOnce(wgpu::PipelineCompilationOptions) -> Result<(), Error>,
) -> Result<(), Error> {
    static STOPS_LAST: OnceLock<bool> = OnceLock::new();
    if !STOPS_LAST.get_or_init(|| stops_last(device)) {
        return create(Default::default());
    }
    create(STOP).or_else(|error| if is_stop(&error) { Ok(()) } else { Err(error) })
}

fn is_stop(error: &Error) -> bool {
    matches!(error, Error::Gpu { cause, .. } if cause.contains(UNKNOWN))
}

/// wgpu does not promise that order, so it is tried: a mistake in the last stage must come before the stop in the first.
fn stops_last(device: &wgpu::Device) -> bool {
    const WGSL: &str = "
        @vertex fn vertex() -> @builtin(position) vec4f { return vec4f(); }
        @fragment fn fragment() -> @location(0) vec4f { return vec4f(); }";
    let refusal = catch(device, || {
        let source = wgpu::ShaderSource::Wgsl(WGSL.into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let targets = &[Some(wgpu::TextureFormat::Rgba8Uint.into())];
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options: STOP, buffers: &[] },
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    });
    matches!(refusal, Err(error @ Error::Gpu { .. }) if !is_stop(&error))
}
