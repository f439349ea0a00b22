import package::util::color::{tinted, gain};

@group(0) @binding(0) var source: texture_2d<f32>;

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    var color = tinted(textureLoad(source, vec2i(position.xy), 0)) * gain;
    @if(SWAP) {
        color = color.brga;
    }
    return color;
}
