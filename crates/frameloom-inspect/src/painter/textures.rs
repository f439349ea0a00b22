//! egui's own textures: its fonts, and the images that it was given.

use std::{collections::HashMap, ops::Range, sync::Arc};

use egui::{ColorImage, ImageData, TextureFilter, TextureId, TextureOptions, TextureWrapMode, TexturesDelta};
use frameloom::{Error, Material, Resources, Sampler, Tracked, compat, wgpu};

#[derive(Default)]
pub(super) struct Textures {
    images: HashMap<TextureId, Image>,
    /// The last picture may still use these.
    freed: Vec<TextureId>,
}

struct Image {
    /// They stay on the CPU too, since egui sends each only once and a new device needs them again.
    pixels: Arc<ColorImage>,
    options: TextureOptions,
    unsent_rows: Range<usize>,
    on_gpu: Option<(wgpu::Texture, Tracked, Material)>,
}

impl Textures {
    pub fn change(&mut self, delta: &TexturesDelta) {
        self.freed.drain(..).for_each(|id| _ = self.images.remove(&id));
        self.freed.extend(&delta.free);
        for (&id, change) in delta.set.iter().flat_map(|(id, changes)| changes.iter().map(move |change| (id, change))) {
            let ImageData::Color(pixels) = &change.image;
            match (change.pos, self.images.get_mut(&id)) {
                (Some(corner), Some(image)) => image.patch(corner, pixels),
                _ => {
                    // A video's frames go into one texture.
                    let is_alike =
                        |old: &Image| old.pixels.resolution() == pixels.resolution() && old.options == change.options;
                    let on_gpu = self.images.remove(&id).filter(is_alike).and_then(|old| old.on_gpu);
                    let (options, unsent_rows) = (change.options, 0..pixels.height());
                    self.images.insert(id, Image { pixels: pixels.clone(), options, unsent_rows, on_gpu });
                }
            }
        }
    }

    pub fn forget_device(&mut self) {
        self.images.values_mut().for_each(|image| image.on_gpu = None);
    }

    pub fn upload(&mut self, resources: &mut Resources) -> Result<(), Error> {
        self.images.values_mut().try_for_each(|image| image.upload(resources))
    }

    pub fn material(&self, id: TextureId) -> Option<&Material> {
        self.images.get(&id)?.on_gpu.as_ref().map(|(.., material)| material)
    }
}

impl Image {
    fn patch(&mut self, [x, y]: [usize; 2], patch: &ColorImage) {
        let (width, height) = (self.pixels.width(), self.pixels.height());
        let rows = Arc::make_mut(&mut self.pixels).pixels_mut().chunks_mut(width.max(1)).skip(y);
        for (to, from) in rows.zip(patch.pixels().chunks(patch.width().max(1))) {
            to.iter_mut().skip(x).zip(from).for_each(|(to, from)| *to = *from);
        }
        let (rows, unsent) = (y.min(height)..(y + patch.height()).min(height), &self.unsent_rows);
        self.unsent_rows =
            if unsent.is_empty() { rows } else { unsent.start.min(rows.start)..unsent.end.max(rows.end) };
    }

    fn upload(&mut self, resources: &mut Resources) -> Result<(), Error> {
        let [width, height] = self.pixels.resolution();
        if width == 0 || height == 0 {
            return Ok(());
        }
        if self.on_gpu.is_none() {
            self.on_gpu = Some(self.create(resources)?);
            self.unsent_rows = 0..height;
        }
        let rows = std::mem::take(&mut self.unsent_rows);
        let Some((texture, tracked, _)) = self.on_gpu.as_ref().filter(|_| !rows.is_empty()) else { return Ok(()) };
        let origin = wgpu::Origin3d { x: 0, y: rows.start as u32, z: 0 };
        resources.queue().write_texture(
            wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
            &self.pixels.as_raw()[4 * width * rows.start..4 * width * rows.end],
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * width as u32), ..Default::default() },
            wgpu::Extent3d { height: rows.len() as u32, ..texture.size() },
        );
        tracked.changed();
        Ok(())
    }

    fn create(&self, resources: &mut Resources) -> Result<(wgpu::Texture, Tracked, Material), Error> {
        let ([width, height], most) = (self.pixels.resolution(), resources.device().limits().max_texture_dimension_2d);
        if width.max(height) > most as usize {
            return Err(Error::Setup(format!("an egui image is {width}x{height}: no side may be above {most}")));
        }
        let texture = resources.device().create_texture(&wgpu::TextureDescriptor {
            label: Some("egui image"),
            size: wgpu::Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 },
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            ..compat::TEXTURE
        });
        let material = Material::new("egui image")
            .bind("image", &texture.create_view(&Default::default()))
            .bind("image_sampler", sampler(self.options));
        let tracked = resources.track(&texture);
        Ok((texture, tracked, material))
    }
}

fn sampler(options: TextureOptions) -> Sampler {
    let filter = |filter| match filter {
        TextureFilter::Nearest => wgpu::FilterMode::Nearest,
        TextureFilter::Linear => wgpu::FilterMode::Linear,
    };
    let mut sampler = Sampler::NEAREST;
    (sampler.mag, sampler.min) = (filter(options.magnification), filter(options.minification));
    sampler.address = [match options.wrap_mode {
        TextureWrapMode::ClampToEdge => wgpu::AddressMode::ClampToEdge,
        TextureWrapMode::Repeat => wgpu::AddressMode::Repeat,
        TextureWrapMode::MirroredRepeat => wgpu::AddressMode::MirrorRepeat,
    }; 3];
    sampler
}
