//! Passes whose pixels are known.

use frameloom::{Draw, Graph, PassId, Pipeline, Pixel, Shader, TextureHandle};

/// With six vertices, covers the viewport at a depth of 0.5.
pub fn cover(color: &str) -> String {
    format!(
        "@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{
             let corner = i % 3u + i / 3u;
             return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0 - 1.0, 0.5, 1.0);
         }}
         @fragment fn shade() -> @location(0) vec4f {{ return vec4f({color}); }}"
    )
}

pub fn flat(color: &str) -> Pipeline {
    Pipeline::new(Shader::new("flat", cover(color)))
}

/// Adds a pass that draws one rectangle, given as left, top, width and height.
pub fn rectangle(graph: &mut Graph, name: &str, node: Draw, area: [impl Into<f64>; 4]) -> PassId {
    let [x, y, width, height] = area.map(|edge| edge.into() as f32);
    let pass = graph.add_fn(name, move |d| {
        d.draw(node.clone(), move |_, recorder, _| {
            recorder.set_viewport(x, y, width, height, 0.0..1.0);
            recorder.draw(0..6, 0..1);
            Ok(())
        });
        Ok(())
    });
    pass.into()
}

pub fn fill(name: &str, color: &str) -> Pixel {
    Pixel::new(
        name,
        Shader::new("fill", format!("@fragment fn main() -> @location(0) vec4f {{ return vec4f({color}); }}")),
    )
}

/// Draws an expression of `c`, the source's colour at the same pixel.
pub fn effect(name: &str, source: TextureHandle, expression: &str) -> Pixel {
    let text = format!(
        "@group(0) @binding(0) var source: texture_2d<f32>;
         @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {{
             let c = textureLoad(source, vec2i(at.xy), 0);
             return {expression};
         }}"
    );
    Pixel::new(name, Shader::new("effect", text)).bind("source", source)
}
