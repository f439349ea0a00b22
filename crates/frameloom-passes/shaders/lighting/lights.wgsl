// The scene's lights, and the bins that say which reach where.

struct Sun {
    // The direction in which it stands.
    towards: vec3f,
    color: vec3f,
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
