// The scene's lights, and the bins that say which reach where.

struct Cascades {
    // From the world to the shadow map's device coordinates.
    view_projections: array<mat4x4f, 4>,
    // The width of a texel in the world. 0 for a cascade that is not there.
    texel_sizes: vec4f,
}

struct Lighting {
    to_sun: vec3f,
    light_count: u32,
    sun_color: vec3f,
    // 32 lights to a word.
    words_per_bin: u32,
    // Not a buffer of its own: lavapipe 22.3 crashes on a branch that depends on a stage's fourth uniform buffer.
    cascades: Cascades,
}

struct Light {
    position: vec3f,
    // Negative for a directional light.
    range: f32,
    color: vec3f,
    // The cone's fade is `cosine * cone_scale + cone_offset`.
    cone_scale: f32,
    direction: vec3f,
    cone_offset: f32,
}

// The view is cut into this many columns, rows and depth slices. Each has a bit for every light, and a pixel's
// lights are those set in all three of its bins: 192 lists stand for 262,144 clusters, and none can overflow.
const BINS = 64u;
