//! A real texture or buffer.

use frameloom_plan::{Aspect, ClearValue, Part, Shape, TextureShape, Usage};
use wgpu::{BufferUsages, TextureUsages};

use super::{Gpu, catch};
use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    Texture(wgpu::Texture),
    Buffer(wgpu::Buffer),
}

pub(crate) fn wgpu_aspect(aspect: Aspect) -> wgpu::TextureAspect {
    match aspect {
        Aspect::All => wgpu::TextureAspect::All,
        Aspect::Depth => wgpu::TextureAspect::DepthOnly,
        Aspect::Stencil => wgpu::TextureAspect::StencilOnly,
    }
}

pub(crate) fn copy_info<'a>(texture: &'a wgpu::Texture, part: &Part) -> wgpu::TexelCopyTextureInfo<'a> {
    let origin = wgpu::Origin3d { x: 0, y: 0, z: part.layers.start };
    wgpu::TexelCopyTextureInfo { texture, mip_level: part.mips.start, origin, aspect: wgpu_aspect(part.aspect) }
}

/// Copies layer by layer, since of an array wgpu's GL back end copies only the first.
pub(crate) fn copy_to_buffer(
    encoder: &mut wgpu::CommandEncoder,
    mut from: wgpu::TexelCopyTextureInfo,
    mut to: wgpu::TexelCopyBufferInfo,
    size: wgpu::Extent3d,
) {
    if from.texture.dimension() == wgpu::TextureDimension::D3 {
        return encoder.copy_texture_to_buffer(from, to, size);
    }
    let [pitch, rows] = [to.layout.bytes_per_row, to.layout.rows_per_image].map(|count| u64::from(count.unwrap_or(0)));
    for _ in 0..size.depth_or_array_layers {
        encoder.copy_texture_to_buffer(from, to, wgpu::Extent3d { depth_or_array_layers: 1, ..size });
        from.origin.z += 1;
        to.layout.offset += pitch * rows;
    }
}

pub(crate) fn wgpu_color(value: ClearValue) -> wgpu::Color {
    let [r, g, b, a] = value.color.map(f64::from);
    wgpu::Color { r, g, b, a }
}

pub(crate) fn texture_descriptor<'a>(
    label: &'a str,
    shape: &'a TextureShape,
    usage: Usage,
) -> wgpu::TextureDescriptor<'a> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: shape.size,
        mip_level_count: shape.mips,
        sample_count: shape.samples,
        dimension: shape.dimension,
        format: shape.format,
        usage: usage.texture,
        view_formats: shape.view_format.as_slice(),
        #[cfg(feature = "wgpu-31")]
        texture_binding_view_dimension: None,
    }
}

/// What a new object holds.
#[derive(Clone, Copy)]
pub(crate) enum Initial<'a> {
    CopyOf(&'a Object),
    Clear(ClearValue),
    /// Left to wgpu, which zeroes it in the submit that first uses it.
    Zeros,
}

impl Initial<'_> {
    /// Spares a plain colour texture that starts from zero a submit of its own, which it would need after each resize.
    pub fn lazily(shape: &Shape, value: ClearValue) -> Self {
        let is_plain = shape.texture().is_some_and(|texture| {
            texture.format.has_color_aspect() && texture.samples == 1 && texture.dimension == wgpu::TextureDimension::D2
        });
        if is_plain && value.color.map(f32::to_bits) == [0; 4] { Self::Zeros } else { Self::Clear(value) }
    }
}

/// What an object needs so that it can be given a value, read back and moved to another.
fn housekeeping(gpu: &Gpu, shape: &Shape) -> Usage {
    let Shape::Texture(texture) = shape else {
        return Usage { buffer: BufferUsages::COPY_SRC | BufferUsages::COPY_DST, ..Usage::NONE };
    };
    let mut wanted = TextureUsages::COPY_SRC | TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING;
    wanted.set(TextureUsages::RENDER_ATTACHMENT, texture.dimension == wgpu::TextureDimension::D2);
    // With any other usage, wgpu's GL back end loses every draw to a multisampled texture.
    if texture.samples > 1 && gpu.device.adapter_info().backend == wgpu::Backend::Gl {
        wanted = TextureUsages::RENDER_ATTACHMENT;
    }
    let allowed =
        gpu.format_features(texture.format).map_or(TextureUsages::empty(), |features| features.allowed_usages);
    Usage { texture: wanted & allowed, ..Usage::NONE }
}

impl Object {
    /// Creates an object and submits its first contents at once, so that a frame that fails has nothing to undo.
    pub fn with_contents(gpu: &Gpu, label: &str, shape: &Shape, usage: Usage, initial: Initial) -> Result<Self, Error> {
        let object = catch(&gpu.device, || Self::new(&gpu.device, label, shape, usage | housekeeping(gpu, shape)))?;
        catch(&gpu.device, || {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            match initial {
                Initial::CopyOf(earlier) => object.copy_from(&mut encoder, earlier),
                Initial::Clear(value) => object.fill(gpu, &mut encoder, value),
                Initial::Zeros => return,
            }
            gpu.queue.submit([encoder.finish()]);
        })?;
        Ok(object)
    }

    pub fn new(device: &wgpu::Device, label: &str, shape: &Shape, mut usage: Usage) -> Self {
        // Otherwise wgpu makes it a render target, to be able to clear it, and a driver may lay it out for drawing.
        if usage.texture.contains(TextureUsages::STORAGE_BINDING) {
            usage.texture |= TextureUsages::COPY_DST;
        }
        match shape {
            Shape::Texture(shape) => Self::Texture(device.create_texture(&texture_descriptor(label, shape, usage))),
            &Shape::Buffer { bytes: size } => Self::Buffer(device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(label),
                size,
                usage: usage.buffer,
                mapped_at_creation: false,
            })),
        }
    }

    pub fn texture(&self) -> Option<&wgpu::Texture> {
        match self {
            Self::Texture(texture) => Some(texture),
            Self::Buffer(_) => None,
        }
    }

    pub fn buffer(&self) -> Option<&wgpu::Buffer> {
        match self {
            Self::Buffer(buffer) => Some(buffer),
            Self::Texture(_) => None,
        }
    }

    /// wgpu does not tell a texture's view formats, so this allows its twin and leaves the check to wgpu.
    pub fn shape(&self) -> Shape {
        match self {
            Self::Texture(texture) => {
                let format = texture.format();
                Shape::Texture(TextureShape {
                    format,
                    size: texture.size(),
                    mips: texture.mip_level_count(),
                    samples: texture.sample_count(),
                    dimension: texture.dimension(),
                    view_format: [format.add_srgb_suffix(), format.remove_srgb_suffix()]
                        .into_iter()
                        .find(|&twin| twin != format),
                })
            }
            Self::Buffer(buffer) => Shape::Buffer { bytes: buffer.size() },
        }
    }

    pub fn usage(&self) -> Usage {
        match self {
            Self::Texture(texture) => Usage { texture: texture.usage(), ..Usage::NONE },
            Self::Buffer(buffer) => Usage { buffer: buffer.usage(), ..Usage::NONE },
        }
    }

    pub fn allows(&self, usage: Usage) -> bool {
        self.usage() | usage == self.usage()
    }

    /// Gives every texel a value. A texture needs `RENDER_ATTACHMENT`, or else `COPY_DST` and one sample.
    ///
    /// With very many layers it submits the encoder on the way, and leaves a new one.
    pub fn fill(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, value: ClearValue) {
        self.fill_part(&gpu.device, &gpu.queue, encoder, &Part::whole(&self.shape()), value);
    }

    /// Like [`fill`](Self::fill), for some mips, layers and aspects.
    pub fn fill_part(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        part: &Part,
        value: ClearValue,
    ) {
        /// Each clear takes two of Metal's 4,096 command buffers.
        const MOST_CLEARS: u32 = 256;
        let texture = match self {
            Self::Buffer(buffer) => return encoder.clear_buffer(buffer, 0, None),
            Self::Texture(texture) => texture,
        };
        let is_volume = texture.dimension() == wgpu::TextureDimension::D3;
        let attachable = texture.usage().contains(wgpu::TextureUsages::RENDER_ATTACHMENT);
        let (aspects, mut clears) = ([part.aspect != Aspect::Stencil, part.aspect != Aspect::Depth], 0_u32);
        for mip in part.mips.clone() {
            if attachable && texture.dimension() == wgpu::TextureDimension::D2 {
                for layer in part.layers.clone() {
                    clear_view(encoder, &layer_view(texture, mip, layer), value, aspects);
                    clears += 1;
                    if clears.is_multiple_of(MOST_CLEARS) {
                        let next = device.create_command_encoder(&Default::default());
                        queue.submit([std::mem::replace(encoder, next).finish()]);
                    }
                }
            } else if let Some(texel) = frameloom_shader::encode_texel(texture.format(), value.color) {
                let mut size = texture.size().mip_level_size(mip, texture.dimension());
                if !is_volume {
                    size.depth_or_array_layers = part.layers.len() as u32;
                }
                let layout = wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(size.width * texel.len() as u32),
                    rows_per_image: Some(size.height),
                };
                let texels =
                    texel.repeat(size.width as usize * size.height as usize * size.depth_or_array_layers as usize);
                let to = wgpu::TexelCopyTextureInfo { mip_level: mip, ..copy_info(texture, part) };
                queue.write_texture(to, &texels, layout, size);
            }
        }
    }

    /// Copies all of an equally shaped object.
    pub fn copy_from(&self, encoder: &mut wgpu::CommandEncoder, source: &Self) {
        match (source, self) {
            (Self::Buffer(from), Self::Buffer(to)) => encoder.copy_buffer_to_buffer(from, 0, to, 0, from.size()),
            (Self::Texture(from), Self::Texture(to)) => {
                for mip_level in 0..from.mip_level_count() {
                    let size = from.size().mip_level_size(mip_level, from.dimension()).physical_size(from.format());
                    let [from, to] =
                        [from, to].map(|texture| wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() });
                    encoder.copy_texture_to_texture(from, to, size);
                }
            }
            _ => {}
        }
    }
}

/// One mip of one layer, to attach.
pub(crate) fn layer_view(texture: &wgpu::Texture, mip: u32, layer: u32) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2),
        base_mip_level: mip,
        mip_level_count: Some(1),
        base_array_layer: layer,
        array_layer_count: Some(1),
        ..Default::default()
    })
}

/// Clears an attachable view: its colour or depth if `aspects[0]`, and its stencil if `aspects[1]`.
pub(crate) fn clear_view(
    encoder: &mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    value: ClearValue,
    aspects: [bool; 2],
) {
    fn ops<V>(clear: bool, value: V) -> wgpu::Operations<V> {
        wgpu::Operations {
            load: if clear { wgpu::LoadOp::Clear(value) } else { wgpu::LoadOp::Load },
            store: wgpu::StoreOp::Store,
        }
    }
    let format = view.texture().format();
    let color = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: ops(aspects[0], wgpu_color(value)),
    };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(color)][..usize::from(format.has_color_aspect())],
        depth_stencil_attachment: format.is_depth_stencil_format().then(|| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: format.has_depth_aspect().then(|| ops(aspects[0], value.depth)),
            stencil_ops: format.has_stencil_aspect().then(|| ops(aspects[1], value.stencil)),
        }),
        ..Default::default()
    });
}
