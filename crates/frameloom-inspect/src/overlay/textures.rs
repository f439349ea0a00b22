//! egui's own textures, which for the overlay are its fonts.

use std::{collections::HashMap, sync::Arc};

use egui::{ColorImage, ImageData, TextureId, TexturesDelta};
use frameloom::{Material, Resources, wgpu};
use wgpu::util::DeviceExt;

/// The images stay on the CPU too, since egui sends each only once and a new device needs them again.
#[derive(Default)]
pub(super) struct Textures {
    images: HashMap<TextureId, (Arc<ColorImage>, Option<Material>)>,
    /// The last picture may still use these.
    freed: Vec<TextureId>,
}

impl Textures {
    pub fn change(&mut self, delta: &TexturesDelta) {
        self.freed.drain(..).for_each(|id| _ = self.images.remove(&id));
        self.freed.extend(&delta.free);
        for (&id, change) in delta.set.iter().flat_map(|(id, changes)| changes.iter().map(move |change| (id, change))) {
            let ImageData::Color(patch) = &change.image;
            match (change.pos, self.images.get_mut(&id)) {
                (Some([x, y]), Some((image, material))) => {
                    let (width, pixels) = (image.width(), Arc::make_mut(image).pixels_mut());
                    for (to, from) in pixels.chunks_mut(width).skip(y).zip(patch.pixels().chunks(patch.width().max(1)))
                    {
                        to.iter_mut().skip(x).zip(from).for_each(|(to, from)| *to = *from);
                    }
                    *material = None;
                }
                _ => _ = self.images.insert(id, (patch.clone(), None)),
            }
        }
    }

    pub fn forget_device(&mut self) {
        self.images.values_mut().for_each(|(_, material)| *material = None);
    }

    pub fn upload(&mut self, resources: &Resources) {
        for (image, material) in self.images.values_mut().filter(|(_, material)| material.is_none()) {
            let [width, height] = image.resolution().map(|side| side as u32);
            let descriptor = wgpu::TextureDescriptor {
                label: Some("overlay texture"),
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rgba8Unorm,
                usage: wgpu::TextureUsages::TEXTURE_BINDING,
                ..frameloom::compat::TEXTURE
            };
            let texture = resources.device().create_texture_with_data(
                resources.queue(),
                &descriptor,
                Default::default(),
                image.as_raw(),
            );
            *material = Some(Material::new("overlay texture").bind("image", &texture.create_view(&Default::default())));
        }
    }

    pub fn material(&self, id: TextureId) -> Option<&Material> {
        self.images.get(&id)?.1.as_ref()
    }
}
