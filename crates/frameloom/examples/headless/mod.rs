//! What the examples without a window share: a device, and a way to save a picture.

use frameloom::{Graph, Readback, Resources, wgpu};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub const SIZE: [u32; 2] = [256, 256];

#[allow(dead_code)]
pub fn open() -> Result<(wgpu::Device, wgpu::Queue)> {
    open_with(wgpu::Features::empty())
}

/// A device with these features, and with the adapter's limits if it asks for any.
pub fn open_with(required_features: wgpu::Features) -> Result<(wgpu::Device, wgpu::Queue)> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let descriptor = wgpu::DeviceDescriptor {
        required_features,
        required_limits: if required_features.is_empty() { Default::default() } else { adapter.limits() },
        // SAFETY: wgpu warns that its experimental features may have bugs. An example can live with that.
        experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
        ..Default::default()
    };
    Ok(pollster::block_on(adapter.request_device(&descriptor))?)
}

/// Saves a texture as a PNG file, through a second graph whose only pass reads it back.
pub fn save(beside: &Resources, texture: &wgpu::Texture, file: &str) -> Result {
    let mut graph: Graph = Graph::new(beside.device(), beside.queue(), FORMAT);
    let readback = graph.add_pass(Readback::new(graph.output()).every_frame());
    graph.render(&(), texture)?;
    let picture = graph[readback].wait()?;
    image::save_buffer(file, &picture.bytes, picture.size[0], picture.size[1], image::ColorType::Rgba8)?;
    println!("wrote {file}");
    Ok(())
}
