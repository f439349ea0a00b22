//! Has wgpu validate a pipeline without the driver compiling it.
//!
//! wgpu has no call for that. But one mistake comes to light only after all its other checks, and before the driver sees
//! anything: on wgpu 31 an invalid pipeline cache, and on wgpu 30 a constant that the shader lacks. A pipeline that is
//! refused for that planted mistake is otherwise valid.

use super::{catch, compat::WGPU_VERSION};
use crate::Error;

/// What a pipeline is created with besides its description. The options are those of its first stage.
pub(crate) type Extras<'a> = (Option<&'a wgpu::PipelineCache>, wgpu::PipelineCompilationOptions<'a>);

#[derive(Clone)]
pub(crate) struct DryRun {
    invalid_cache: wgpu::PipelineCache,
}

impl DryRun {
    /// The name of the cache and of the constant, by which their errors are known.
    pub const NAME: &str = "frameloom dry run";

    /// `None` unless wgpu is seen to keep that order, which it does not promise.
    pub fn new(device: &wgpu::Device, invalid_cache: wgpu::PipelineCache) -> Option<Self> {
        let this = Self { invalid_cache };
        matches!(this.run(|extras| mismatched_pipeline(device, extras)), Err(Error::Gpu { .. })).then_some(this)
    }

    /// Gives the error of `create`, unless that is only the planted one.
    pub fn run(&self, create: impl FnOnce(Extras) -> Result<(), Error>) -> Result<(), Error> {
        let extras = match WGPU_VERSION {
            30 => (None, wgpu::PipelineCompilationOptions { constants: &[(Self::NAME, 0.0)], ..Default::default() }),
            _ => (Some(&self.invalid_cache), Default::default()),
        };
        match create(extras) {
            Err(Error::Gpu { cause, .. }) if cause.contains(Self::NAME) => Ok(()),
            created => created,
        }
    }
}

/// Its mistake is one of the last that wgpu looks for: the target does not suit the fragment stage.
fn mismatched_pipeline(device: &wgpu::Device, (cache, compilation_options): Extras) -> Result<(), Error> {
    const WGSL: &str = "
        @vertex fn vertex() -> @builtin(position) vec4f { return vec4f(); }
        @fragment fn fragment() -> @location(0) vec4f { return vec4f(); }";
    catch(device, || {
        let source = wgpu::ShaderSource::Wgsl(WGSL.into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let targets = &[Some(wgpu::TextureFormat::Rgba8Uint.into())];
        _ = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options, buffers: &[] },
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
            cache,
        });
    })
}
