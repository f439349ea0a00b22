// Lights a surface: glTF's metallic-roughness model under the sun, the punctual lights and the sky.
// The file joined to this one declares `camera`.

struct Cascades {
    // From the world to the shadow map's device coordinates.
    view_projections: array<mat4x4f, 4>,
    // The width of a texel in the world. 0 for a cascade that is not there.
    texel_sizes: vec4f,
}

// One buffer for all three: lavapipe 22.3 crashes on a branch that depends on a stage's fourth uniform buffer.
struct Lighting {
    sun: Sun,
    cascades: Cascades,
    // 32 lights to a word.
    words_per_bin: u32,
}

@group(0) @binding(10) var<uniform> lighting: Lighting;
@group(0) @binding(11) var<storage> lights: array<Light>;
@group(0) @binding(12) var<storage> light_bins: array<u32>;
@group(0) @binding(14) var shadow_map: texture_depth_2d_array;
@group(0) @binding(15) var shadow_sampler: sampler_comparison;
@group(0) @binding(16) var sky: texture_2d<f32>;
@group(0) @binding(17) var blurred_sky: texture_2d_array<f32>;
@group(0) @binding(18) var sky_sampler: sampler;

struct Reflector {
    normal: vec3f,
    to_eye: vec3f,
    diffuse: vec3f,
    // The reflectance seen straight on.
    specular: vec3f,
    roughness: f32,
}

// The light sent to the eye for each unit that arrives from `to_light`.
fn reflected(surface: Reflector, to_light: vec3f) -> vec3f {
    let between = surface.to_eye + to_light;
    let facet = between * inverseSqrt(max(dot(between, between), 1e-12));
    let n_l = saturate(dot(surface.normal, to_light));
    let n_v = max(dot(surface.normal, surface.to_eye), 1e-3);
    let n_h = saturate(dot(surface.normal, facet));
    // A light has no size, so a perfect mirror would never show it.
    let alpha = max(surface.roughness * surface.roughness, 0.02);
    let alpha2 = alpha * alpha;
    let spread = n_h * n_h * (alpha2 - 1.0) + 1.0;
    let distribution = alpha2 / (PI * spread * spread);
    let visibility = 0.5 / (n_l * sqrt(mix(n_v * n_v, 1.0, alpha2)) + n_v * sqrt(mix(n_l * n_l, 1.0, alpha2)));
    let grazing = pow(max(1.0 - dot(surface.to_eye, facet), 1e-6), 5.0);
    let fresnel = mix(surface.specular, vec3f(1.0), grazing);
    return (surface.diffuse / PI * 0.96 * (1.0 - grazing) + fresnel * distribution * visibility) * n_l;
}

// A point in the shadow map: its device coordinates, and its layer or -1.
struct Shadowed {
    place: vec3f,
    layer: i32,
}

// Finds the point in one cascade, or leaves it where it was found before.
fn refine(found: Shadowed, layer: i32, view_projection: mat4x4f, position: vec3f, normal: vec3f) -> Shadowed {
    let texel_size = lighting.cascades.texel_sizes[layer];
    // Lifted off the surface by more than the filter's reach, so that it does not shadow itself.
    let lifted = position + (normal * 1.2 + lighting.sun.towards) * texel_size;
    let place = (view_projection * vec4f(lifted, 1.0)).xyz;
    let edge = 1.0 - 4.0 / f32(textureDimensions(shadow_map).x);
    if texel_size > 0.0 && all(abs(place.xy) < vec2f(edge)) {
        return Shadowed(place, layer);
    }
    return found;
}

// From the finest cascade that covers the point.
fn sunlit(position: vec3f, normal: vec3f) -> f32 {
    // Not a loop: lavapipe 26 crashes on a uniform array's varying index in a branch that no pixel takes.
    var found = Shadowed(vec3f(), -1);
    found = refine(found, 3, lighting.cascades.view_projections[3], position, normal);
    found = refine(found, 2, lighting.cascades.view_projections[2], position, normal);
    found = refine(found, 1, lighting.cascades.view_projections[1], position, normal);
    found = refine(found, 0, lighting.cascades.view_projections[0], position, normal);
    if found.layer < 0 {
        return 1.0;
    }
    let texel = 1.0 / f32(textureDimensions(shadow_map).x);
    var sum = 0.0;
    for (var tap = 0; tap < 4; tap++) {
        let uv = ndc_to_uv(found.place.xy) + (vec2f(vec2(tap % 2, tap / 2)) - 0.5) * texel * 1.2;
        sum += textureSampleCompareLevel(shadow_map, shadow_sampler, uv, found.layer, saturate(found.place.z));
    }
    return sum / 4.0;
}

fn punctual(surface: Reflector, light: Light, position: vec3f) -> vec3f {
    if light.range < 0.0 {
        return reflected(surface, -light.direction) * light.color;
    }
    let offset = light.position - position;
    let distance2 = max(dot(offset, offset), 1e-8);
    let reach = distance2 / (light.range * light.range);
    if reach >= 1.0 {
        return vec3f();
    }
    let to_light = offset * inverseSqrt(distance2);
    let cone = saturate(-dot(light.direction, to_light) * light.cone_scale + light.cone_offset);
    return reflected(surface, to_light) * light.color * (cone * cone * (1.0 - reach * reach) / distance2);
}

fn all_punctual(surface: Reflector, position: vec3f, uv: vec2f) -> vec3f {
    let depth = max(-(camera.view * vec4f(position, 1.0)).z, camera.near);
    let place = vec3f(uv, log2(depth / camera.near) / log2(camera.far / camera.near));
    let bins = min(vec3u(saturate(place) * f32(BINS)), vec3u(BINS - 1)) + vec3u(0, 1, 2) * BINS;
    var sum = vec3f();
    for (var word = 0u; word < min(lighting.words_per_bin, arrayLength(&light_bins) / (3 * BINS)); word++) {
        let at = bins + word * 3 * BINS;
        for (var bits = light_bins[at.x] & light_bins[at.y] & light_bins[at.z]; bits != 0; bits &= bits - 1) {
            sum += punctual(surface, lights[word * 32 + firstTrailingBit(bits)], position);
        }
    }
    return sum;
}

// The layers of `blurred_sky` have the roughnesses 0.25, 0.5, 0.75 and 1.
fn sky_layer(direction: vec3f, layer: i32) -> vec3f {
    let uv = panorama_uv(direction, f32(textureDimensions(blurred_sky).y));
    return textureSampleLevel(blurred_sky, sky_sampler, uv, layer, 0.0).rgb;
}

fn ambient(surface: Reflector) -> vec3f {
    // A rough surface's lobe leans from the mirror direction towards the normal.
    let alpha = surface.roughness * surface.roughness;
    let leaning = mix(reflect(-surface.to_eye, surface.normal), surface.normal, alpha * alpha);
    let mirror = normalize(leaning + surface.normal * 1e-4);
    let level = min(surface.roughness * 4.0, 3.999);
    var sharper = sky_layer(mirror, max(i32(level) - 1, 0));
    if level < 1.0 {
        sharper = look_up(sky, sky_sampler, mirror);
    }
    let mirrored = mix(sharper, sky_layer(mirror, i32(level)), fract(level));

    // Karis's fit to the integral of the specular lobe.
    let fit = surface.roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let edge = min(fit.x * fit.x, exp2(-9.28 * saturate(dot(surface.normal, surface.to_eye)))) * fit.x + fit.y;
    let lobe = vec2f(-1.04, 1.04) * edge + fit.zw;
    let once = max(surface.specular * lobe.x + lobe.y, vec3f());
    // What bounces between facets before it leaves.
    let specular = once * (1.0 + surface.specular * (1.0 / (lobe.x + lobe.y) - 1.0));
    return mirrored * specular + sky_layer(surface.normal, 3) * surface.diffuse * (1.0 - specular);
}

fn shade(surface: Surface, position: vec3f, uv: vec2f) -> vec3f {
    var color = surface.emissive;
    if surface.is_lit {
        let reflector = Reflector(
            surface.normal,
            towards_eye(camera.inverse_view, camera.projection, position),
            surface.albedo * (1.0 - surface.metallic),
            mix(vec3f(0.04), surface.albedo, surface.metallic),
            surface.roughness,
        );
        color += ambient(reflector) * surface.occlusion + all_punctual(reflector, position, uv);
        if dot(surface.normal, lighting.sun.towards) > 0.0 {
            color += reflected(reflector, lighting.sun.towards) * lighting.sun.color * sunlit(position, surface.normal);
        }
    }
    // Half floats overflow just above this.
    return clamp(color, vec3f(), vec3f(60000.0));
}
