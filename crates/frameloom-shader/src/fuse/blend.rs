//! What a render target does with a fragment's colour before it rounds it, as WGSL.

use wgpu_types::{BlendComponent, BlendFactor, BlendOperation, BlendState, ColorWrites};

use super::Over;
use crate::texel::{Encoding, Layout};
use crate::{ShaderError, ir::text};

/// Whether a shader can do this blending: it needs neither the blend constant nor a second output.
pub fn can_fuse_blend(blend: &BlendState) -> bool {
    equation(&blend.color).and(equation(&blend.alpha)).is_some()
}

/// A function of the colour, what the texture held, and whether the fragment was discarded.
pub(super) fn wgsl(over: &Over, layout: Layout) -> Result<String, ShaderError> {
    let ty = format!("vec4<{}>", text::scalar(layout.scalar()));
    let blended = match &over.blend {
        None => "color".into(),
        Some(blend) => {
            let (color, alpha) = (equation(&blend.color).zip(equation(&blend.alpha)))
                .ok_or_else(|| ShaderError::new("it blends with a constant or a second output"))?;
            format!("vec4f(({color}).rgb, ({alpha}).a)")
        }
    };
    // A normalised target clamps the colour before it blends. NaN becomes 0.
    let color = match layout.encoding {
        Encoding::Unorm | Encoding::Srgb => "select(vec4f(), min(given, vec4f(1)), given > vec4f())",
        Encoding::Snorm => "select(vec4f(), clamp(given, vec4f(-1), vec4f(1)), abs(given) > vec4f())",
        _ => "given",
    };
    let channels = [ColorWrites::RED, ColorWrites::GREEN, ColorWrites::BLUE, ColorWrites::ALPHA];
    let written =
        channels.map(|channel| if over.channels.contains(channel) { "!discarded" } else { "false" }).join(", ");
    Ok(format!(
        "fn blend(given: {ty}, below: {ty}, discarded: bool) -> {ty} {{
            let color = {color};
            return select(below, {blended}, vec4<bool>({written}));
        }}"
    ))
}

/// The result for all four channels, of which the caller takes those that this component is for.
fn equation(component: &BlendComponent) -> Option<String> {
    let (source, destination) = (term("color", component.src_factor)?, term("below", component.dst_factor)?);
    Some(match component.operation {
        BlendOperation::Add => format!("{source} + {destination}"),
        BlendOperation::Subtract => format!("{source} - {destination}"),
        BlendOperation::ReverseSubtract => format!("{destination} - {source}"),
        BlendOperation::Min => "min(color, below)".into(),
        BlendOperation::Max => "max(color, below)".into(),
    })
}

fn term(value: &str, factor: BlendFactor) -> Option<String> {
    let factor = match factor {
        BlendFactor::Zero => return Some("vec4f()".into()),
        BlendFactor::One => return Some(value.into()),
        BlendFactor::Src => "color",
        BlendFactor::OneMinusSrc => "(1 - color)",
        BlendFactor::SrcAlpha => "color.a",
        BlendFactor::OneMinusSrcAlpha => "(1 - color.a)",
        BlendFactor::Dst => "below",
        BlendFactor::OneMinusDst => "(1 - below)",
        BlendFactor::DstAlpha => "below.a",
        BlendFactor::OneMinusDstAlpha => "(1 - below.a)",
        BlendFactor::SrcAlphaSaturated => "vec4f(vec3f(min(color.a, 1 - below.a)), 1)",
        _ => return None,
    };
    Some(format!("{value} * {factor}"))
}
