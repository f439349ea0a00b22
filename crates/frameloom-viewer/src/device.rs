//! Opens the GPU.

use anyhow::{Context, Result};
use wgpu::{Features, Instance, InstanceDescriptor};

/// An instance that follows wgpu's environment variables, with the driver's validation off unless they ask for it.
pub fn instance(descriptor: InstanceDescriptor) -> Instance {
    Instance::new(InstanceDescriptor { flags: wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL, ..descriptor }.with_env())
}

/// The fastest adapter and a device with WebGPU's default limits. It has larger buffers, timestamps and pipeline caches
/// where the adapter does.
pub async fn open(
    instance: &Instance,
    compatible_surface: Option<&wgpu::Surface<'_>>,
) -> Result<(wgpu::Adapter, wgpu::Device, wgpu::Queue)> {
    let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
    let adapter = instance
        .request_adapter(&wgpu::RequestAdapterOptions { power_preference, compatible_surface, ..Default::default() })
        .await
        .context("there is no GPU driver: on Debian, install mesa-vulkan-drivers and libvulkan1 for a software one")?;
    let timestamps =
        Features::TIMESTAMP_QUERY | Features::TIMESTAMP_QUERY_INSIDE_ENCODERS | Features::TIMESTAMP_QUERY_INSIDE_PASSES;
    let descriptor = wgpu::DeviceDescriptor {
        required_features: adapter.features()
            & (timestamps | Features::PIPELINE_CACHE | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES),
        required_limits: wgpu::Limits { max_buffer_size: adapter.limits().max_buffer_size, ..Default::default() },
        ..Default::default()
    };
    let (device, queue) = (adapter.request_device(&descriptor).await)
        .with_context(|| format!("{} cannot run the viewer", adapter.get_info().name))?;
    Ok((adapter, device, queue))
}
