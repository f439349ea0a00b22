//! The parts of a fused compute shader that stand for the rasteriser and the render target.

use naga::common::wgsl::ToWgsl;
use naga::{Binding, BuiltIn, Expression, Function, Handle, SampleLevel, Scalar, VectorSize};
use wgpu_types::TextureFormat;

use super::{Inputs, Origin, Shader, rounding, stage::Called};
use crate::ShaderError;
use crate::ir::{self, build::vector_type};
use crate::texel::{Encoding, Layout};

/// The pixels of one workgroup. 64 invocations are within every device's limit.
pub const WORKGROUP_SIZE: [u32; 3] = [8, 8, 1];

/// The format of a storage texture that holds the same bytes. For an sRGB format the shader does the encoding.
pub fn storage_format(format: TextureFormat) -> Option<TextureFormat> {
    let linear = format.remove_srgb_suffix();
    Layout::of(format).and(wgpu_naga_bridge::map_storage_format_to_naga(linear)).map(|_| linear)
}

/// There is at least one, and all have the same size.
pub(super) struct Targets {
    id: Handle<Expression>,
    all: Vec<Target>,
}

impl Targets {
    pub fn new(shader: &mut Shader, targets: &[(u32, TextureFormat)]) -> Result<Self, ShaderError> {
        if targets.is_empty() {
            return Err(ShaderError::new("there is nothing to store to"));
        }
        let all = targets.iter().map(|&(location, format)| Target::new(shader, location, format));
        let all = all.collect::<Result<_, _>>()?;
        let vec3u = vector_type(&mut shader.module, VectorSize::Tri, Scalar::U32);
        Ok(Self { id: shader.main.argument(vec3u, Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId))), all })
    }

    pub fn inputs(&self, shader: &mut Shader) -> Inputs {
        let position = shader.main.call(self.all[0].centre, vec![self.id]);
        Inputs::computed(position, shader.main.call(self.all[0].uv, vec![position]))
    }

    pub fn store(&self, shader: &mut Shader, last: &Called) -> Result<(), ShaderError> {
        for target in &self.all {
            let color = shader.widened(last.result.as_ref(), target.location, target.scalar)?;
            shader.call_for_effect(target.store, vec![self.id, color]);
        }
        Ok(())
    }
}

struct Target {
    location: u32,
    scalar: Scalar,
    centre: Handle<Function>,
    uv: Handle<Function>,
    store: Handle<Function>,
}

impl Target {
    fn new(shader: &mut Shader, location: u32, format: TextureFormat) -> Result<Self, ShaderError> {
        let stored = storage_format(format).and_then(wgpu_naga_bridge::map_storage_format_to_naga);
        let (stored, layout) = stored
            .zip(Layout::of(format))
            .ok_or_else(|| ShaderError::new(format!("{format:?} cannot be stored to")))?;
        let (stored, scalar) = (stored.to_wgsl(), ir::text::scalar(layout.scalar()));
        let value = if layout.encoding == Encoding::Srgb {
            format!("vec4f({}, c.a)", rounding::TO_SRGB)
        } else {
            "color".into()
        };
        // Invocations past the edge repeat the last pixel, so that no stage sees a position outside the target.
        let linked = shader.link_wgsl(&format!(
            "@group(0) @binding(0) var image: texture_storage_2d<{stored}, write>;
             fn centre(id: vec3u) -> vec2f {{ return vec2f(min(id.xy, textureDimensions(image) - 1)) + 0.5; }}
             fn uv(position: vec2f) -> vec2f {{ return position / vec2f(textureDimensions(image)); }}
             fn store(id: vec3u, color: vec4<{scalar}>) {{
                 let c = max(color, vec4<{scalar}>());
                 if all(id.xy < textureDimensions(image)) {{ textureStore(image, id.xy, {value}); }}
             }}"
        ))?;
        shader.bind(linked.globals[0], Origin::Target(location));
        let find = |name: &str| {
            let mut functions = linked.functions.iter().copied();
            functions
                .find(|&it| shader.module.functions[it].name.as_deref() == Some(name))
                .ok_or_else(|| ShaderError::new(name))
        };
        Ok(Self { location, scalar: layout.scalar(), centre: find("centre")?, uv: find("uv")?, store: find("store")? })
    }
}

/// A compute shader has no derivatives to pick a level by.
pub(super) fn sample_first_level(module: &mut naga::Module) {
    for (_, expression) in ir::functions_mut(module).flat_map(|function| function.expressions.iter_mut()) {
        if let Expression::ImageSample { level: level @ (SampleLevel::Auto | SampleLevel::Bias(_)), .. } = expression {
            *level = SampleLevel::Zero;
        }
    }
}
