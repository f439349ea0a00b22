//! Lets one shader read any texture that a pass writes.

use frameloom::{
    Error, Resources, Shader, TextureHandle, TextureInfo,
    wgpu::{TextureAspect, TextureDimension, TextureSampleType, TextureUsages},
};

/// A texture that shaders can read.
pub(crate) struct Readable {
    pub handle: TextureHandle,
    pub info: TextureInfo,
    scalar: &'static str,
}

impl Readable {
    /// `None` for a stale handle, and for a surface or an import that was not made to be sampled.
    pub fn new(resources: &Resources, handle: TextureHandle) -> Option<Self> {
        let info = resources.texture_info(handle).filter(|info| info.usage.contains(TextureUsages::TEXTURE_BINDING))?;
        let aspect = if handle == handle.stencil() { TextureAspect::StencilOnly } else { TextureAspect::DepthOnly };
        let aspect = info.shape.format.is_combined_depth_stencil_format().then_some(aspect);
        let scalar = match info.shape.format.sample_type(aspect, None)? {
            TextureSampleType::Uint => "u32",
            TextureSampleType::Sint => "i32",
            TextureSampleType::Float { .. } | TextureSampleType::Depth => "f32",
        };
        Some(Self { handle, info, scalar })
    }

    /// WGSL for the binding `name`, with `name_size()`, `name_samples` and `name_load(xy, slice, sample)`.
    /// They see the handle's first mip and first layer. The slice is for a 3D texture.
    pub fn wgsl(&self, name: &str, binding: u32) -> String {
        let shape = &self.info.shape;
        let (kind, arguments) = match shape.dimension {
            TextureDimension::D1 => ("1d", "xy.x, 0"),
            TextureDimension::D3 => ("3d", "vec3u(xy, slice), 0"),
            TextureDimension::D2 if shape.samples > 1 => ("multisampled_2d", "xy, sample"),
            TextureDimension::D2 if shape.layers() > 1 => ("2d_array", "xy, 0, 0"),
            TextureDimension::D2 => ("2d", "xy, 0"),
        };
        let size = match shape.dimension {
            TextureDimension::D1 => format!("vec2u(textureDimensions({name}), 1)"),
            _ => format!("textureDimensions({name}).xy"),
        };
        let (scalar, samples) = (self.scalar, shape.samples);
        format!(
            "@group(0) @binding({binding}) var {name}: texture_{kind}<{scalar}>;
             const {name}_samples = {samples}u;
             fn {name}_size() -> vec2u {{ return {size}; }}
             fn {name}_load(xy: vec2u, slice: u32, sample: u32) -> vec4<{scalar}> {{
                 return textureLoad({name}, {arguments});
             }}\n"
        )
    }

    /// Whether its texels are integers.
    pub fn is_integer(&self) -> bool {
        self.scalar != "f32"
    }
}

/// A shader that draws sRGB colours to `target`, through a function `encoded(color)`.
pub(crate) fn drawing_to(resources: &Resources, target: TextureHandle, shader: Shader) -> Result<Shader, Error> {
    let linear = frameloom::compat::holds_linear_light(resources.format(target)?);
    Ok(shader.and(frameloom::wgsl!("encode.wgsl")).constant("linear_target", linear))
}
