use frameloom::wgpu::{AddressMode, FilterMode};
use glam::{Affine2, Vec3, Vec4};

/// A picture of 8-bit RGBA. It is read as sRGB for base colour and emission, and as linear otherwise.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    /// Width and height.
    pub size: [u32; 2],
    /// Four bytes a pixel, top row first.
    pub pixels: Vec<u8>,
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Image").field("size", &self.size).finish_non_exhaustive()
    }
}

/// How an image is filtered and repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Along u and v.
    pub wrap: [AddressMode; 2],
    /// When a texel covers many pixels.
    pub magnify: FilterMode,
    /// When a pixel covers many texels.
    pub minify: FilterMode,
    /// Between mip levels. `None` reads only the full-size image.
    pub mipmap: Option<FilterMode>,
}

impl Default for Sampler {
    fn default() -> Self {
        let linear = FilterMode::Linear;
        Self { wrap: [AddressMode::Repeat; 2], magnify: linear, minify: linear, mipmap: Some(linear) }
    }
}

/// A material's use of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureSlot {
    /// An index into [`Scene::images`](super::Scene::images).
    pub image: usize,
    /// Filtering and wrapping.
    pub sampler: Sampler,
    /// Which of a vertex's coordinates it uses: 0 or 1.
    pub uv_set: u32,
    /// Applied to those coordinates.
    pub transform: Affine2,
}

impl TextureSlot {
    /// The image, repeated and smoothly filtered, at the first coordinates.
    pub fn new(image: usize) -> Self {
        Self { image, sampler: Sampler::default(), uv_set: 0, transform: Affine2::IDENTITY }
    }
}

/// What the base colour's alpha means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Nothing.
    Opaque,
    /// The surface has holes where alpha is below this.
    Mask(f32),
    /// The surface is blended over what lies behind, and casts no shadow.
    Blend,
}

/// A metallic-roughness surface, as in glTF. Each texture multiplies its factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// Linear RGBA.
    pub base_color: Vec4,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// 0 for a mirror, 1 for chalk.
    pub roughness: f32,
    /// Light given off. Values above 1 glow.
    pub emissive: Vec3,
    /// Scales the normal texture's x and y.
    pub normal_scale: f32,
    /// How much of the occlusion texture applies.
    pub occlusion_strength: f32,
    /// What alpha means.
    pub alpha: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Shows the base colour as it is, without lighting.
    pub unlit: bool,
    /// sRGB colour, and alpha.
    pub base_color_texture: Option<TextureSlot>,
    /// Roughness in green and metalness in blue.
    pub metallic_roughness_texture: Option<TextureSlot>,
    /// A tangent-space normal, with green pointing up the image.
    pub normal_texture: Option<TextureSlot>,
    /// Ambient occlusion in red.
    pub occlusion_texture: Option<TextureSlot>,
    /// sRGB colour.
    pub emissive_texture: Option<TextureSlot>,
}

/// A white, opaque dielectric of medium roughness.
impl Default for Material {
    fn default() -> Self {
        Self {
            base_color: Vec4::ONE,
            metallic: 0.0,
            roughness: 0.6,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha: AlphaMode::Opaque,
            double_sided: false,
            unlit: false,
            base_color_texture: None,
            metallic_roughness_texture: None,
            normal_texture: None,
            occlusion_texture: None,
            emissive_texture: None,
        }
    }
}
