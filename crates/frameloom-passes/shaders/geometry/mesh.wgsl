// Places vertices and evaluates materials, for every pass that draws the scene's meshes.

struct TextureSlot {
    // The rows of the affine transform of uv. `u.w` picks the set of coordinates.
    u: vec4f,
    v: vec4f,
}

struct Material {
    base_color: vec4f,
    emissive: vec3f,
    alpha_cutoff: f32,
    metallic: f32,
    roughness: f32,
    // 0 without a normal texture.
    normal_scale: f32,
    occlusion_strength: f32,
    base_color_slot: TextureSlot,
    metallic_roughness_slot: TextureSlot,
    normal_slot: TextureSlot,
    occlusion_slot: TextureSlot,
    emissive_slot: TextureSlot,
    lit: f32,
}

@group(0) @binding(0) var<uniform> camera: Camera;
// The rows of each instance's transform.
@group(0) @binding(1) var<storage> instances: array<mat3x4f>;
// Below 0 while the picture is upscaled. The vertex stage hands it on, since a fragment stage that shades has no
// uniform buffer to spare: see `Lighting`.
@group(0) @binding(2) var<uniform> mip_bias: f32;

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var base_color_texture: texture_2d<f32>;
@group(1) @binding(2) var base_color_sampler: sampler;
@group(1) @binding(3) var metallic_roughness_texture: texture_2d<f32>;
@group(1) @binding(4) var metallic_roughness_sampler: sampler;
@group(1) @binding(5) var normal_texture: texture_2d<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
@group(1) @binding(7) var occlusion_texture: texture_2d<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
@group(1) @binding(9) var emissive_texture: texture_2d<f32>;
@group(1) @binding(10) var emissive_sampler: sampler;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec4f,
    @location(4) color: vec4f,
    @location(5) instance: u32,
}

struct Fragment {
    // Invariant, because the G-buffer tests for equality with the prepass's depth.
    @builtin(position) @invariant clip: vec4f,
    // Relative to the camera, which keeps its derivatives precise far from the origin.
    @location(0) offset: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec4f,
    @location(4) color: vec4f,
    @location(5) @interpolate(flat, either) mip_bias: f32,
}

fn world_position(position: vec3f, instance: u32) -> vec4f {
    return vec4f(vec4f(position, 1.0) * instances[instance], 1.0);
}

fn normalize_or_zero(v: vec3f) -> vec3f {
    let largest = max(abs(v.x), max(abs(v.y), abs(v.z)));
    return select(vec3f(), normalize(v / largest), largest > 1e-30);
}

@vertex
fn place(vertex: Vertex) -> Fragment {
    let world = world_position(vertex.position, vertex.instance);
    let rows = instances[vertex.instance];
    // Cofactors turn normals correctly under any scale, and need no inverse.
    let linear = mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
    let cofactors = mat3x3f(cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1]));
    let handedness = select(1.0, -1.0, dot(rows[0].xyz, cofactors[0]) < 0.0);
    return Fragment(
        camera.view_projection * world,
        world.xyz - camera.position,
        normalize_or_zero(vertex.normal * cofactors) * handedness,
        vec4f(normalize_or_zero(vec4f(vertex.tangent.xyz, 0.0) * rows), vertex.tangent.w * handedness),
        vertex.uv,
        vertex.color,
        mip_bias,
    );
}

fn slot_uv(slot: TextureSlot, sets: vec4f) -> vec2f {
    let uv = vec3f(select(sets.xy, sets.zw, slot.u.w > 0.0), 1.0);
    return vec2f(dot(slot.u.xyz, uv), dot(slot.v.xyz, uv));
}

fn look_up_slot(image: texture_2d<f32>, filtering: sampler, slot: TextureSlot, fragment: Fragment) -> vec4f {
    return textureSampleBias(image, filtering, slot_uv(slot, fragment.uv), fragment.mip_bias);
}

fn base_color(fragment: Fragment) -> vec4f {
    let texel = look_up_slot(base_color_texture, base_color_sampler, material.base_color_slot, fragment);
    // Multisampling evaluates a pixel's centre even outside the triangle, where a tint can leave its range.
    return material.base_color * saturate(fragment.color) * texel;
}

// Whether the pipeline draws masked materials. Others keep early depth testing by never discarding.
override MASKED: bool = false;

fn cut_out(alpha: f32) {
    if MASKED && alpha < material.alpha_cutoff {
        discard;
    }
}

fn mapped_normal(fragment: Fragment, normal: vec3f) -> vec3f {
    let uv = slot_uv(material.normal_slot, fragment.uv);
    let texel = look_up_slot(normal_texture, normal_sampler, material.normal_slot, fragment).xyz * 2.0 - 1.0;

    // Where the mesh has no tangents, they follow from how uv changes across the screen.
    let position_per_pixel = mat2x3f(dpdx(fragment.offset), dpdy(fragment.offset));
    let uv_per_pixel = mat2x2f(dpdx(uv), dpdy(uv));
    let orientation = sign(determinant(uv_per_pixel));
    let along_u = position_per_pixel * vec2f(uv_per_pixel[1].y, -uv_per_pixel[0].y) * orientation;
    let against_v = position_per_pixel * vec2f(uv_per_pixel[1].x, -uv_per_pixel[0].x) * orientation;
    let derived = vec4f(along_u, dot(cross(normal, along_u), against_v));

    let frame = select(derived, fragment.tangent, fragment.tangent.w != 0.0);
    let tangent = normalize_or_zero(frame.xyz - normal * dot(normal, frame.xyz));
    let bitangent = cross(normal, tangent) * sign(frame.w);
    let lean = (tangent * texel.x + bitangent * texel.y) * material.normal_scale;
    return normalize_or_zero(lean + normal * max(texel.z, 0.01));
}

fn evaluate(fragment: Fragment, is_front: bool) -> Surface {
    let color = base_color(fragment);
    let packed_slot = material.metallic_roughness_slot;
    let packed = look_up_slot(metallic_roughness_texture, metallic_roughness_sampler, packed_slot, fragment);
    let occlusion = look_up_slot(occlusion_texture, occlusion_sampler, material.occlusion_slot, fragment).r;
    let emissive = look_up_slot(emissive_texture, emissive_sampler, material.emissive_slot, fragment).rgb;

    var normal = normalize_or_zero(fragment.normal);
    let is_lit = material.lit > 0.0 && any(normal != vec3f());
    // A highlight narrower than a pixel would sparkle, so curvature widens it.
    let curvature = min(dot(dpdx(normal), dpdx(normal)) + dot(dpdy(normal), dpdy(normal)), 0.5) * 0.25;
    let roughness = material.roughness * packed.g;
    if material.normal_scale != 0.0 {
        normal = mapped_normal(fragment, normal);
    }
    cut_out(color.a);
    return Surface(
        color.rgb,
        color.a,
        select(-normal, normal, is_front),
        mix(1.0, occlusion, material.occlusion_strength),
        saturate(sqrt(sqrt(roughness * roughness * roughness * roughness + curvature))),
        saturate(material.metallic * packed.b),
        material.emissive * emissive + select(color.rgb, vec3f(), is_lit),
        is_lit,
    );
}
