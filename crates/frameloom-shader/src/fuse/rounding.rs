//! What a value becomes when it is stored in a texture and read back, as WGSL.
//!
//! `min`, `max` and `clamp` may do anything with NaN, so a comparison, which is false for it, decides instead.

use super::text;
use crate::texel::{Encoding, Layout, largest, largest_ufloat};

/// Above this are only infinity and numbers that no picture has.
const FINITE: &str = "vec4f(3.4e38)";

/// A function from four channels to four.
pub(super) struct Rounding {
    pub name: String,
    pub source: String,
}

impl Rounding {
    pub fn of(layout: Layout) -> Self {
        let bits: Vec<_> = layout.bits.iter().map(u32::to_string).collect();
        let name = format!("round_{}_{}", format!("{:?}", layout.encoding).to_lowercase(), bits.join("_"));
        let ty = format!("vec4<{}>", text::scalar(layout.scalar()));
        let channels = ["r.x, 0, 0, 1", "r.xy, 0, 1", "r.xyz, 1", "r"][layout.bits.len() - 1];
        let body: String = statements(layout).iter().map(|statement| format!("    {statement};\n")).collect();
        let source = format!("fn {name}(v: {ty}) -> {ty} {{\n{body}    return {ty}({channels});\n}}\n");
        Self { name, source }
    }
}

/// Statements that round `v` into `r`. Drivers drop the work on channels that the format lacks.
fn statements(layout: Layout) -> Vec<String> {
    let vector = |ty: &str, number: fn(u32) -> u32| {
        let bits = (0..4).map(|channel| layout.bits[channel.min(layout.bits.len() - 1)]);
        format!("{ty}({})", bits.map(|bits| number(bits).to_string()).collect::<Vec<_>>().join(", "))
    };
    let positive = |most: &str| format!("let c = select(vec4f(), min(v, {most}), v > vec4f())");
    match layout.encoding {
        Encoding::Float => vec!["let r = v".into()],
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
            "let e = select(1.055 * pow(c.rgb, vec3f(1 / 2.4)) - 0.055, c.rgb * 12.92, c.rgb <= vec3f(0.0031308))"
                .into(),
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
            "let f = round(c * bitcast<vec4f>(vec4u(254 << 23) - gap)) * bitcast<vec4f>(gap)".into(),
            format!("let r = select(v, f, v < {FINITE})"),
        ],
    }
}
