//! What a device can do, as wgpu 31 tells it outside a browser.

pub(crate) fn downlevel(device: &wgpu::Device) -> wgpu::DownlevelFlags {
    device.as_core().map_or(wgpu::DownlevelFlags::all(), |device| device.downlevel().flags)
}

pub(crate) fn is_lost(device: &wgpu::Device) -> bool {
    device.as_core().is_some_and(|device| !device.is_valid())
}

/// What the adapter allows with a format, if that can be found out.
pub(crate) fn adapter_format_features(
    device: &wgpu::Device,
    format: wgpu::TextureFormat,
) -> Option<wgpu::TextureFormatFeatures> {
    Some(device.as_core()?.adapter().get_texture_format_features(format))
}
