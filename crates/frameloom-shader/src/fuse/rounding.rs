//! What a value becomes when it is stored in a texture and read back, as WGSL.
//!
//! `min`, `max` and `clamp` may do anything with NaN, so a comparison, which is false for it, decides instead.

use crate::ir::text;
use crate::texel::{Encoding, Layout, largest, largest_ufloat};

/// Above this are only infinity and numbers that no picture has.
const FINITE: &str = "vec4f(3.4e38)";

/// The colour `c`, which is not negative, on the sRGB curve.
pub(super) const TO_SRGB: &str =
    "select(1.055 * pow(c.rgb, vec3f(1 / 2.4)) - 0.055, c.rgb * 12.92, c.rgb <= vec3f(0.0031308))";

/// Whether the function takes [`Origin::TargetSize`](super::Origin::TargetSize) after the value.
pub(super) fn takes_size(layout: Layout) -> bool {
    layout.encoding == Encoding::Float
}

/// A function from four channels to four.
pub(super) fn wgsl(layout: Layout) -> String {
    let ty = format!("vec4<{}>", text::scalar(layout.scalar()));
    let size = if takes_size(layout) { ", size: vec4u" } else { "" };
    let channels = ["r.x, 0, 0, 1", "r.xy, 0, 1", "r.xyz, 1", "r"][layout.bits.len() - 1];
    format!("fn stored(v: {ty}{size}) -> {ty} {{ {}; return {ty}({channels}); }}", statements(layout).join("; "))
}

/// Statements that round `v` into `r`. Drivers drop the work on channels that the format lacks.
fn statements(layout: Layout) -> Vec<String> {
    let vector = |ty: &str, number: fn(u32) -> u32| {
        let bits = (0..4).map(|channel| layout.bits[channel.min(layout.bits.len() - 1)]);
        format!("{ty}({})", bits.map(|bits| number(bits).to_string()).collect::<Vec<_>>().join(", "))
    };
    let positive = |most: &str| format!("let c = select(vec4f(), min(v, {most}), v > vec4f())");
    match layout.encoding {
        // The zero from the uniform keeps a driver from simplifying across the join, as from `(x + k) - k` to `x`.
        Encoding::Float => vec!["let r = bitcast<vec4f>(bitcast<vec4u>(v) ^ vec4u(size.z))".into()],
        Encoding::Uint => vec![format!("let r = min(v, {})", vector("vec4u", largest))],
        Encoding::Sint => {
            vec![
                format!("const most = {}", vector("vec4i", |bits| largest(bits - 1))),
                "let r = clamp(v, ~most, most)".into(),
            ]
        }
        Encoding::Unorm => vec![
            format!("const steps = {}", vector("vec4f", largest)),
            positive("vec4f(1)"),
            "let r = round(c * steps) / steps".into(),
        ],
        Encoding::Snorm => vec![
            format!("const steps = {}", vector("vec4f", |bits| largest(bits - 1))),
            "let c = select(vec4f(), clamp(v, vec4f(-1), vec4f(1)), abs(v) > vec4f())".into(),
            // Through integers, which have no negative zero.
            "let r = vec4f(vec4i(round(c * steps))) / steps".into(),
        ],
        Encoding::Srgb => vec![
            positive("vec4f(1)"),
            format!("let e = {TO_SRGB}"),
            "let k = round(vec4f(e, c.a) * 255)".into(),
            // In this form, code 255 is exactly 1.
            "let curve = pow(1 - (255 - k.rgb) * (1 / (255 * 1.055)), vec3f(2.4))".into(),
            "let r = vec4f(select(curve, k.rgb * (1 / (255 * 12.92)), k.rgb <= vec3f(10)), k.a / 255)".into(),
        ],
        // `quantizeToF16` would overflow, and may flush small numbers to zero. One test spares most pixels the clamp.
        // Channels go one at a time, because Mesa 22 gets a swizzled pair of constants wrong.
        Encoding::Half => vec![
            "let a = abs(v)".into(),
            "var c = v".into(),
            format!(
                "if !(max(max(a.x, a.y), max(a.z, a.w)) <= 65504) {{ \
                 c = select(v, clamp(v, vec4f(-65504), vec4f(65504)), a < {FINITE}); }}"
            ),
            format!(
                "let r = vec4f({})",
                ["x", "y", "z", "w"].map(|c| format!("unpack2x16float(pack2x16float(vec2f(c.{c}, 0))).x")).join(", ")
            ),
        ],
        Encoding::Ufloat => vec![
            positive(&vector("vec4f", largest_ufloat)),
            // The bits of the power of two that lies between neighbouring values, and of its reciprocal.
            "let exponent = max(bitcast<vec4u>(c) & vec4u(0x7f800000), vec4u(113 << 23))".into(),
            format!("let gap = exponent - {}", vector("vec4u", |bits| (bits - 5) << 23)),
            // Towards zero, as Direct3D demands and as lavapipe and NVIDIA's Vulkan driver do. A step here is 1 in 32.
            "let f = floor(c * bitcast<vec4f>(vec4u(254 << 23) - gap)) * bitcast<vec4f>(gap)".into(),
            format!("let r = select(v, f, v < {FINITE})"),
        ],
    }
}
