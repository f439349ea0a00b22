//! What a device can do, where it does not lead to its adapter: on wgpu 30, and in a browser.

use std::task::{Context, Poll, Waker};

use wgpu::{DownlevelFlags, TextureFormatFeatureFlags as Flags, TextureUsages};

use super::TEXTURE;
use crate::device::catch;

/// Every back end but GL is taken to be all that WebGPU asks for. wgpu still refuses what one is not.
pub(crate) fn downlevel(device: &wgpu::Device) -> DownlevelFlags {
    if device.adapter_info().backend != wgpu::Backend::Gl {
        return DownlevelFlags::compliant();
    }
    let limits = device.limits();
    let mut flags = DownlevelFlags::empty();
    let computes = limits.max_compute_workgroups_per_dimension > 0;
    flags.set(DownlevelFlags::COMPUTE_SHADERS | DownlevelFlags::INDIRECT_EXECUTION, computes);
    flags.set(DownlevelFlags::FRAGMENT_WRITABLE_STORAGE, limits.max_storage_buffers_per_shader_stage > 0);
    flags.set(DownlevelFlags::UNRESTRICTED_INDEX_BUFFER, !cfg!(target_family = "wasm"));
    flags
}

/// A lost device reports no errors, so one that takes an empty query set without a word is lost. The callback for a
/// loss is the user's, and a browser's loss is heard elsewhere.
pub(crate) fn is_lost(device: &wgpu::Device) -> bool {
    if cfg!(target_family = "wasm") {
        return false;
    }
    let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
    _ = device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Occlusion, count: 0 });
    matches!(std::pin::pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())), Poll::Ready(None))
}

/// What the adapter allows with a format, found by trying each use on one texel. A browser answers too late for that.
pub(crate) fn adapter_format_features(
    device: &wgpu::Device,
    format: wgpu::TextureFormat,
) -> Option<wgpu::TextureFormatFeatures> {
    if cfg!(target_family = "wasm") || format.is_compressed() || format.is_multi_planar_format() {
        return None;
    }
    let trial = Trial { device, format };
    let mut features = format.guaranteed_format_features(device.features());
    for usage in [TextureUsages::RENDER_ATTACHMENT, TextureUsages::STORAGE_BINDING, TextureUsages::STORAGE_ATOMIC] {
        features.allowed_usages.set(usage, trial.view(usage, 1).is_some());
    }
    let counts = [Flags::MULTISAMPLE_X2, Flags::MULTISAMPLE_X4, Flags::MULTISAMPLE_X8, Flags::MULTISAMPLE_X16];
    for (flag, samples) in counts.into_iter().zip([2, 4, 8, 16]) {
        features.flags.set(flag, trial.view(TextureUsages::RENDER_ATTACHMENT, samples).is_some());
    }
    let access = [
        (Flags::STORAGE_READ_ONLY, wgpu::StorageTextureAccess::ReadOnly),
        (Flags::STORAGE_WRITE_ONLY, wgpu::StorageTextureAccess::WriteOnly),
        (Flags::STORAGE_READ_WRITE, wgpu::StorageTextureAccess::ReadWrite),
    ];
    let view_dimension = wgpu::TextureViewDimension::D2;
    for (flag, access) in access {
        let ty = wgpu::BindingType::StorageTexture { access, format, view_dimension };
        features.flags.set(flag, trial.binds(TextureUsages::STORAGE_BINDING, ty));
    }
    if matches!(format.sample_type(None, None), Some(wgpu::TextureSampleType::Float { .. })) {
        let sample_type = wgpu::TextureSampleType::Float { filterable: true };
        let ty = wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false };
        features.flags.set(Flags::FILTERABLE, trial.binds(TextureUsages::TEXTURE_BINDING, ty));
        features.flags.set(Flags::MULTISAMPLE_RESOLVE, trial.resolves());
        features.flags.set(Flags::BLENDABLE, features.flags.contains(Flags::BLENDABLE) || trial.blends());
    }
    Some(features)
}

/// Asks wgpu to validate uses of a format. Nothing is submitted.
struct Trial<'a> {
    device: &'a wgpu::Device,
    format: wgpu::TextureFormat,
}

impl Trial<'_> {
    fn view(&self, usage: TextureUsages, sample_count: u32) -> Option<wgpu::TextureView> {
        let descriptor = wgpu::TextureDescriptor { format: self.format, usage, sample_count, ..TEXTURE };
        catch(self.device, || self.device.create_texture(&descriptor).create_view(&Default::default())).ok()
    }

    fn binds(&self, usage: TextureUsages, ty: wgpu::BindingType) -> bool {
        let Some(view) = self.view(usage, 1) else { return false };
        let entry =
            wgpu::BindGroupLayoutEntry { binding: 0, visibility: wgpu::ShaderStages::FRAGMENT, ty, count: None };
        let bind = || {
            let layout = wgpu::BindGroupLayoutDescriptor { label: None, entries: &[entry] };
            self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.device.create_bind_group_layout(&layout),
                entries: &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&view) }],
            })
        };
        catch(self.device, bind).is_ok()
    }

    fn resolves(&self) -> bool {
        let [Some(many), Some(one)] = [4, 1].map(|samples| self.view(TextureUsages::RENDER_ATTACHMENT, samples)) else {
            return false;
        };
        let color = wgpu::RenderPassColorAttachment {
            view: &many,
            depth_slice: None,
            resolve_target: Some(&one),
            ops: Default::default(),
        };
        let pass = wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
        let record = || {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            encoder.begin_render_pass(&pass);
            encoder.finish()
        };
        catch(self.device, record).is_ok()
    }

    fn blends(&self) -> bool {
        const SHADER: &str = "@vertex fn corner() -> @builtin(position) vec4f { return vec4f(); }
            @fragment fn shade() -> @location(0) vec4f { return vec4f(); }";
        let blend = Some(wgpu::BlendState::ALPHA_BLENDING);
        let targets = &[Some(wgpu::ColorTargetState { blend, ..self.format.into() })];
        let create = || {
            let source = wgpu::ShaderSource::Wgsl(SHADER.into());
            let module = &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
            let compilation_options = wgpu::PipelineCompilationOptions::default;
            self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: None,
                    compilation_options: compilation_options(),
                    buffers: &[],
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: None,
                    compilation_options: compilation_options(),
                    targets,
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        };
        catch(self.device, create).is_ok()
    }
}
