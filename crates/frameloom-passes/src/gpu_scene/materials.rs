//! Uploads materials, and their images with mipmaps.

use super::{mipmaps::Mipmapper, missing};
use crate::scene::{AlphaMode, Image, Material, Sampler, Scene, TextureSlot};
use bytemuck::{Pod, Zeroable};
use frameloom::Error;
use frameloom::wgpu::util::{BufferInitDescriptor, DeviceExt};
use frameloom::wgpu::{self, FilterMode, MipmapFilterMode, TextureFormat, TextureUsages};
use glam::{Mat3, Vec3, Vec4};
use std::collections::HashMap;

pub(crate) struct GpuMaterial {
    pub bindings: frameloom::Material,
    pub images: Vec<wgpu::TextureView>,
    pub alpha: AlphaMode,
    pub double_sided: bool,
}

/// `Material` in `shaders/geometry/mesh.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MaterialUniform {
    base_color: Vec4,
    emissive: Vec3,
    alpha_cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    slots: [[Vec4; 2]; 5],
    lit: Vec4,
}

pub(super) fn upload(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    scene: &Scene,
    anisotropy: u16,
) -> Result<Vec<GpuMaterial>, Error> {
    let used = scene.materials.iter().flat_map(slots).filter_map(|(_, slot, _)| slot);
    used.map(|slot| slot.image).try_for_each(|image| check(scene, image, device))?;
    let encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("mipmaps") });
    let mut uploader =
        Uploader { device, queue, scene, anisotropy, encoder, views: HashMap::new(), mipmappers: HashMap::new() };
    let materials =
        scene.materials.iter().enumerate().map(|(index, material)| uploader.material(index, material)).collect();
    uploader.submit();
    Ok(materials)
}

struct Uploader<'a> {
    device: &'a wgpu::Device,
    queue: &'a wgpu::Queue,
    scene: &'a Scene,
    anisotropy: u16,
    encoder: wgpu::CommandEncoder,
    /// By image (`None` is plain white), format, and whether it has mipmaps.
    views: HashMap<(Option<usize>, TextureFormat, bool), wgpu::TextureView>,
    mipmappers: HashMap<TextureFormat, Mipmapper>,
}

impl Uploader<'_> {
    fn material(&mut self, index: usize, material: &Material) -> GpuMaterial {
        let slots = slots(material);
        let parameters = MaterialUniform {
            base_color: material.base_color,
            emissive: material.emissive,
            alpha_cutoff: if let AlphaMode::Mask(cutoff) = material.alpha { cutoff } else { 0.0 },
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_texture.map_or(0.0, |_| material.normal_scale),
            occlusion_strength: material.occlusion_strength,
            slots: slots.map(|(_, slot, _)| slot.map(uv_rows).unwrap_or_default()),
            lit: Vec4::splat((!material.unlit).into()),
        };
        let name = format!("material {index}");
        let (contents, usage) = (bytemuck::bytes_of(&parameters), wgpu::BufferUsages::UNIFORM);
        let buffer = self.device.create_buffer_init(&BufferInitDescriptor { label: Some(&name), contents, usage });
        let mut bindings = frameloom::Material::new(&name).bind("material", &buffer);
        let mut images = Vec::new();
        for (name, slot, format) in slots {
            let view = self.view(slot, format);
            let sampler = slot.map_or(frameloom::Sampler::NEAREST, |slot| sampler(slot.sampler, self.anisotropy));
            bindings = bindings.bind(&format!("{name}_texture"), &view).bind(&format!("{name}_sampler"), sampler);
            images.push(view);
        }
        GpuMaterial { bindings, images, alpha: material.alpha, double_sided: material.double_sided }
    }

    fn view(&mut self, slot: Option<TextureSlot>, format: TextureFormat) -> wgpu::TextureView {
        let key @ (index, _, has_mips) =
            (slot.map(|slot| slot.image), format, slot.is_some_and(|slot| slot.sampler.mipmap.is_some()));
        if let Some(view) = self.views.get(&key) {
            return view.clone();
        }
        let white = Image { size: [1, 1], pixels: vec![255; 4] };
        let image = index.map_or(&white, |index| &self.scene.images[index]);
        let view = self.texture(image, format, has_mips).create_view(&Default::default());
        self.views.insert(key, view.clone());
        // Lets the GPU work while we copy, and keeps a submit below Metal's limit on command buffers.
        if self.views.len().is_multiple_of(8) {
            self.submit();
        }
        view
    }

    fn texture(&mut self, image: &Image, format: TextureFormat, has_mips: bool) -> wgpu::Texture {
        let (device, [width, height]) = (self.device, image.size);
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("material image"),
            size,
            mip_level_count: if has_mips { size.max_mips(wgpu::TextureDimension::D2) } else { 1 },
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::RENDER_ATTACHMENT,
            ..frameloom::compat::TEXTURE
        });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(width * 4), ..Default::default() };
        self.queue.write_texture(texture.as_image_copy(), &image.pixels, layout, size);
        if has_mips {
            let mipmapper = self.mipmappers.entry(format).or_insert_with(|| Mipmapper::new(device, format));
            mipmapper.fill(device, &mut self.encoder, &texture);
        }
        texture
    }

    fn submit(&mut self) {
        let encoder = std::mem::replace(&mut self.encoder, self.device.create_command_encoder(&Default::default()));
        self.queue.submit([encoder.finish()]);
    }
}

fn check(scene: &Scene, index: usize, device: &wgpu::Device) -> Result<(), Error> {
    let image = scene.images.get(index).ok_or_else(|| missing("image", index, scene.images.len()))?;
    let ([width, height], limit) = (image.size, device.limits().max_texture_dimension_2d);
    let problem = if width.min(height) == 0 || width.max(height) > limit {
        format!("each side must be from 1 to {limit}")
    } else if image.pixels.len() as u64 != u64::from(width) * u64::from(height) * 4 {
        format!("its {} bytes must be 4 for each pixel", image.pixels.len())
    } else {
        return Ok(());
    };
    Err(Error::Setup(format!("image {index} is {width}x{height}: {problem}")))
}

fn uv_rows(slot: TextureSlot) -> [Vec4; 2] {
    [0, 1].map(|row| Mat3::from(slot.transform).row(row).extend(slot.uv_set as f32))
}

fn sampler(Sampler { wrap: [u, v], magnify, minify, mipmap }: Sampler, anisotropy: u16) -> frameloom::Sampler {
    let is_smooth = [Some(magnify), Some(minify), mipmap] == [Some(FilterMode::Linear); 3];
    frameloom::Sampler {
        address: [u, v, u],
        mag: magnify,
        min: minify,
        mip: if mipmap == Some(FilterMode::Linear) { MipmapFilterMode::Linear } else { MipmapFilterMode::Nearest },
        compare: None,
        anisotropy: if is_smooth { anisotropy.max(1) } else { 1 },
        ..frameloom::Sampler::NEAREST
    }
}

fn slots(material: &Material) -> [(&'static str, Option<TextureSlot>, TextureFormat); 5] {
    let (color, data) = (TextureFormat::Rgba8UnormSrgb, TextureFormat::Rgba8Unorm);
    [
        ("base_color", material.base_color_texture, color),
        ("metallic_roughness", material.metallic_roughness_texture, data),
        ("normal", material.normal_texture, data),
        ("occlusion", material.occlusion_texture, data),
        ("emissive", material.emissive_texture, color),
    ]
}
