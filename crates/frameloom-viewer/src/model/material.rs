//! Materials, their textures and samplers.

use super::{extension, item, known, limits};
use anyhow::{Context, Result, ensure};
use frameloom_passes::scene::{AlphaMode, Material, Sampler, TextureSlot};
use glam::{Affine2, Vec3};
use gltf::json::extensions::texture::TextureTransform;
use gltf::json::texture::{Info, MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, Index, Root, Texture};
use serde_json::{Map, Value};
use std::collections::HashMap;
use wgpu::{AddressMode, FilterMode};

/// Those that give a texture another image, to be read in place of its own.
pub const IMAGE_EXTENSIONS: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];

#[derive(serde::Deserialize)]
struct OtherImage {
    source: Option<Index<json::Image>>,
}

/// The file's materials and then glTF's default one, and the file's images in the order that they number them.
pub fn convert_all(root: &Root) -> Result<(Vec<Material>, Vec<usize>)> {
    limits::check(root.materials.len() as u64, limits::MATERIALS, "materials")?;
    let mut converter = Converter { root, images: Vec::new(), numbers: HashMap::new() };
    let default = json::Material::default();
    let materials = (root.materials.iter().chain([&default]).enumerate())
        .map(|(index, material)| converter.material(material).with_context(|| format!("material {index}")))
        .collect::<Result<_>>()?;
    Ok((materials, converter.images))
}

struct Converter<'a> {
    root: &'a Root,
    images: Vec<usize>,
    /// The inverse of `images`.
    numbers: HashMap<usize, usize>,
}

impl Converter<'_> {
    fn material(&mut self, material: &json::Material) -> Result<Material> {
        let (pbr, extensions) = (&material.pbr_metallic_roughness, material.extensions.as_ref());
        let strength =
            extensions.and_then(|all| all.emissive_strength.as_ref()).map_or(1.0, |it| it.emissive_strength.0);
        let (normal, occlusion) = (material.normal_texture.as_ref(), material.occlusion_texture.as_ref());
        let normal_texture = normal.map(|it| {
            self.slot(it.index, it.tex_coord, transform_among(it.extensions.as_ref().map(|all| &all.others))?)
        });
        let occlusion_texture = occlusion.map(|it| {
            self.slot(it.index, it.tex_coord, transform_among(it.extensions.as_ref().map(|all| &all.others))?)
        });
        Ok(Material {
            base_color: pbr.base_color_factor.0.into(),
            metallic: pbr.metallic_factor.0,
            roughness: pbr.roughness_factor.0,
            emissive: Vec3::from(material.emissive_factor.0) * strength,
            normal_scale: normal.map_or(1.0, |normal| normal.scale),
            occlusion_strength: occlusion.map_or(1.0, |occlusion| occlusion.strength.0),
            alpha: match known(&material.alpha_mode, "alphaMode")? {
                json::material::AlphaMode::Opaque => AlphaMode::Opaque,
                json::material::AlphaMode::Mask => AlphaMode::Mask(material.alpha_cutoff.unwrap_or_default().0),
                json::material::AlphaMode::Blend => AlphaMode::Blend,
            },
            double_sided: material.double_sided,
            unlit: extensions.is_some_and(|all| all.unlit.is_some()),
            base_color_texture: self.info(&pbr.base_color_texture)?,
            metallic_roughness_texture: self.info(&pbr.metallic_roughness_texture)?,
            normal_texture: normal_texture.transpose()?.flatten(),
            occlusion_texture: occlusion_texture.transpose()?.flatten(),
            emissive_texture: self.info(&material.emissive_texture)?,
        })
    }

    fn info(&mut self, info: &Option<Info>) -> Result<Option<TextureSlot>> {
        let Some(info) = info else { return Ok(None) };
        self.slot(info.index, info.tex_coord, info.extensions.as_ref().and_then(|all| all.texture_transform.clone()))
    }

    fn slot(
        &mut self,
        index: Index<Texture>,
        uv_set: u32,
        transform: Option<TextureTransform>,
    ) -> Result<Option<TextureSlot>> {
        let texture = item(&self.root.textures, index, "texture")?;
        let other: Option<OtherImage> =
            extension(texture.extensions.as_ref().map(|all| &all.others), &IMAGE_EXTENSIONS)?;
        let source = other.and_then(|other| other.source).unwrap_or(texture.source);
        // The gltf crate's mark for a texture without a source.
        if source.value() == u32::MAX as usize {
            return Ok(None);
        }
        item(&self.root.images, source, "image")?;
        let image = *self.numbers.entry(source.value()).or_insert_with(|| {
            self.images.push(source.value());
            self.images.len() - 1
        });
        let sampler = match texture.sampler {
            Some(index) => {
                sampler(item(&self.root.samplers, index, "sampler")?).with_context(|| format!("sampler {index}"))?
            }
            None => Sampler::default(),
        };
        let TextureTransform { offset, rotation, scale, tex_coord, .. } = transform.unwrap_or_default();
        let uv_set = tex_coord.unwrap_or(uv_set);
        ensure!(uv_set < 2, "it reads TEXCOORD_{uv_set}, and only sets 0 and 1 are supported");
        // v points down, so glTF's counter-clockwise is a negative angle.
        let transform = Affine2::from_scale_angle_translation(scale.0.into(), -rotation.0, offset.0.into());
        Ok(Some(TextureSlot { image, sampler, uv_set, transform }))
    }
}

/// The gltf crate leaves this extension unparsed on normal and occlusion textures.
fn transform_among(extensions: Option<&Map<String, Value>>) -> Result<Option<TextureTransform>> {
    extension(extensions, &["KHR_texture_transform"])
}

fn sampler(sampler: &json::texture::Sampler) -> Result<Sampler> {
    use FilterMode::{Linear, Nearest};
    let wrap = [known(&sampler.wrap_s, "wrapS")?, known(&sampler.wrap_t, "wrapT")?].map(|mode| match mode {
        WrappingMode::ClampToEdge => AddressMode::ClampToEdge,
        WrappingMode::MirroredRepeat => AddressMode::MirrorRepeat,
        WrappingMode::Repeat => AddressMode::Repeat,
    });
    let magnify = match sampler.mag_filter.as_ref().map(|filter| known(filter, "magFilter")).transpose()? {
        Some(MagFilter::Nearest) => Nearest,
        Some(MagFilter::Linear) | None => Linear,
    };
    let (minify, mipmap) = match sampler.min_filter.as_ref().map(|filter| known(filter, "minFilter")).transpose()? {
        Some(MinFilter::Nearest) => (Nearest, None),
        Some(MinFilter::Linear) => (Linear, None),
        Some(MinFilter::NearestMipmapNearest) => (Nearest, Some(Nearest)),
        Some(MinFilter::LinearMipmapNearest) => (Linear, Some(Nearest)),
        Some(MinFilter::NearestMipmapLinear) => (Nearest, Some(Linear)),
        Some(MinFilter::LinearMipmapLinear) | None => (Linear, Some(Linear)),
    };
    Ok(Sampler { wrap, magnify, minify, mipmap })
}
