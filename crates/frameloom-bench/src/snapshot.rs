//! Reads textures and buffers back, to compare what two renderers made.

use std::hash::{DefaultHasher, Hasher};

use anyhow::{Result, bail, ensure};
use wgpu::{BufferUsages, TextureAspect};

use crate::gpu;

/// A texture or a buffer.
#[derive(Clone, Debug)]
pub enum Object {
    /// A texture.
    Texture(wgpu::Texture),
    /// A buffer.
    Buffer(wgpu::Buffer),
}

impl Object {
    /// The buffer, if it is one.
    pub fn buffer(&self) -> Option<&wgpu::Buffer> {
        if let Self::Buffer(buffer) = self { Some(buffer) } else { None }
    }
}

/// Copies that are on their way from the GPU. Later frames may be submitted before they are [read](Self::read).
pub struct Pending {
    submission: Option<wgpu::SubmissionIndex>,
    parts: Vec<(String, wgpu::Buffer)>,
}

impl Pending {
    /// Submits a copy of each mip and aspect that can be copied.
    pub fn new<'a>(device: &wgpu::Device, objects: impl IntoIterator<Item = (&'a str, Object)>) -> Self {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut parts = Vec::new();
        let mut staging = |name, size| {
            let buffer = gpu::buffer(device, size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            parts.push((name, buffer.clone()));
            buffer
        };
        for (name, object) in objects {
            let texture = match object {
                Object::Texture(texture) => texture,
                Object::Buffer(buffer) => {
                    encoder.copy_buffer_to_buffer(&buffer, 0, &staging(format!("{name:?}"), buffer.size()), 0, None);
                    continue;
                }
            };
            for (aspect, texel) in copyable_aspects(device, &texture) {
                for mip_level in 0..texture.mip_level_count() {
                    let size = texture.size().mip_level_size(mip_level, texture.dimension());
                    let row = (size.width * texel).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
                    let bytes = u64::from(row) * u64::from(size.height) * u64::from(size.depth_or_array_layers);
                    let buffer = &staging(format!("{name:?} (mip {mip_level}, {aspect:?}, rows of {row})"), bytes);
                    let (bytes_per_row, rows_per_image) = (Some(row), Some(size.height));
                    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image };
                    let from = wgpu::TexelCopyTextureInfo { mip_level, aspect, ..texture.as_image_copy() };
                    encoder.copy_texture_to_buffer(from, wgpu::TexelCopyBufferInfo { buffer, layout }, size);
                }
            }
        }
        #[allow(clippy::useless_conversion)] // On wgpu 30 it is no `Option` yet.
        let submission = frameloom_testing::queue_of(device).submit([encoder.finish()]).into();
        parts.iter().for_each(|(_, buffer)| buffer.map_async(wgpu::MapMode::Read, .., drop));
        Self { submission, parts }
    }

    /// Waits for the copies.
    pub fn read(self, device: &wgpu::Device) -> Result<Snapshot> {
        device.poll(wgpu::PollType::Wait { submission_index: self.submission, timeout: None })?;
        let mut snapshot = Snapshot::default();
        for (name, buffer) in self.parts {
            snapshot.add(name, &buffer.get_mapped_range(..)?);
        }
        Ok(snapshot)
    }
}

/// Each aspect with the size of its texels.
fn copyable_aspects(device: &wgpu::Device, texture: &wgpu::Texture) -> Vec<(TextureAspect, u32)> {
    let format = texture.format();
    let aspects = match format.is_combined_depth_stencil_format() {
        true => &[TextureAspect::DepthOnly, TextureAspect::StencilOnly][..],
        false => &[TextureAspect::All],
    };
    let copyable = texture.sample_count() == 1 && !(gpu::is_gl(device) && format.is_depth_stencil_format());
    let sized = |&aspect| Some((aspect, format.block_copy_size(Some(aspect)).filter(|_| copyable)?));
    aspects.iter().filter_map(sized).collect()
}

/// Named contents. Large ones are kept as a digest.
#[derive(Clone, Debug, Default)]
pub struct Snapshot(Vec<(String, Vec<u8>)>);

impl Snapshot {
    const MOST_BYTES: usize = 1 << 20;

    /// Reads objects back now.
    pub fn take<'a>(device: &wgpu::Device, objects: impl IntoIterator<Item = (&'a str, Object)>) -> Result<Self> {
        Pending::new(device, objects).read(device)
    }

    /// Adds contents that were read in another way.
    pub fn add(&mut self, name: String, bytes: &[u8]) {
        if bytes.len() <= Self::MOST_BYTES {
            return self.0.push((name, bytes.to_vec()));
        }
        let mut digest = DefaultHasher::new();
        digest.write(bytes);
        self.0.push((format!("the digest of {name}"), digest.finish().to_le_bytes().into()));
    }

    /// Each name with its contents.
    pub fn parts(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(name, bytes)| (&**name, &**bytes))
    }

    /// Fails with the first difference.
    pub fn compare(&self, expected: &Self) -> Result<()> {
        let count = expected.0.len();
        ensure!(self.0.len() == count, "{} contents were read where {count} were expected", self.0.len());
        for ((name, ours), (_, theirs)) in self.0.iter().zip(&expected.0).filter(|(a, b)| a.1 != b.1) {
            ensure!(ours.len() == theirs.len(), "{name} has {} bytes, not {}", ours.len(), theirs.len());
            let mut differing = (0..ours.len()).filter(|&at| ours[at] != theirs[at]);
            if let Some(at) = differing.next() {
                let (count, got, wanted) = (differing.count() + 1, ours[at], theirs[at]);
                bail!("{name} differs in {count} of {} bytes: byte {at} is {got}, not {wanted}", ours.len());
            }
        }
        Ok(())
    }
}
