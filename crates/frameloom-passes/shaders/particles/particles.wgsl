struct Emitter {
    color: array<vec4f, 2>,
    position: vec3f,
    radius: f32,
    velocity: vec3f,
    spread: f32,
    acceleration: vec3f,
    lifetime: f32,
    size: vec2f,
    first: u32,
    count: u32,
}

struct Particle {
    position: vec3f,
    // From 0 at birth to 1 at death, when it is born again.
    age: f32,
    velocity: vec3f,
    // 0 in a new buffer.
    births: u32,
}

struct Counts {
    emitters: u32,
    particles: u32,
}

@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var<uniform> counts: Counts;
@group(0) @binding(2) var<storage> emitters: array<Emitter>;
@group(0) @binding(3) var<storage, read_write> moving: array<Particle>;
@group(0) @binding(4) var<storage, read_write> unsorted: array<vec2u>;
@group(0) @binding(5) var<storage> particles: array<Particle>;
@group(0) @binding(6) var<storage> order: array<vec2u>;
@group(0) @binding(7) var<uniform> time_step: f32;

// The last emitter that starts at or before the particle, which passes over the empty ones.
fn emitter_of(particle: u32) -> Emitter {
    var low = 0u;
    var high = counts.emitters;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if emitters[middle].first <= particle {
            low = middle;
        } else {
            high = middle;
        }
    }
    return emitters[low];
}

// A PCG generator: from 0 to 1.
fn random(state: ptr<function, u32>) -> f32 {
    *state = *state * 747796405u + 2891336453u;
    let word = ((*state >> ((*state >> 28u) + 4u)) ^ *state) * 277803737u;
    return f32(((word >> 22u) ^ word) >> 8u) / 16777216.0;
}

fn in_ball(state: ptr<function, u32>) -> vec3f {
    let z = 2.0 * random(state) - 1.0;
    let angle = 6.2831853 * random(state);
    let radius = pow(max(random(state), 1e-9), 1.0 / 3.0);
    return radius * vec3f(sqrt(max(1.0 - z * z, 0.0)) * vec2f(cos(angle), sin(angle)), z);
}

@compute @workgroup_size(128)
fn simulate(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= counts.particles {
        return;
    }
    let emitter = emitter_of(id.x);
    var particle = moving[id.x];
    var seconds = time_step;
    particle.age += seconds / emitter.lifetime;
    if particle.births == 0u {
        particle.age = (f32(id.x - emitter.first) + 0.5) / f32(emitter.count);
    }
    if particle.births == 0u || particle.age >= 1.0 {
        particle.births += 1u;
        particle.age = fract(particle.age);
        seconds = particle.age * emitter.lifetime;
        var state = (id.x * 0x9e3779b9u) ^ (particle.births * 0x85ebca6bu);
        particle.position = emitter.position + emitter.radius * in_ball(&state);
        particle.velocity = emitter.velocity + emitter.spread * in_ball(&state);
    }
    particle.position += (particle.velocity + 0.5 * seconds * emitter.acceleration) * seconds;
    particle.velocity += seconds * emitter.acceleration;
    moving[id.x] = particle;
}

@compute @workgroup_size(128)
fn sort_keys(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= counts.particles {
        return;
    }
    // The bits of positive floats are ordered as the floats are. Inverted, the farthest comes first.
    let away = max(-(camera.view * vec4f(particles[id.x].position, 1.0)).z, 1e-30);
    unsorted[id.x] = vec2u(~bitcast<u32>(away), id.x);
}

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) offset: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn corner(@builtin(vertex_index) vertex: u32) -> Corner {
    let index = order[vertex / 6u].y;
    let particle = particles[index];
    let emitter = emitter_of(index);
    // Two triangles, with a bit for each vertex that is on the right, and for each at the top.
    let offset = vec2f((vec2u(0x32u, 0x2cu) >> vec2u(vertex % 6u)) & vec2u(1u)) * 2.0 - 1.0;

    let centre = camera.view * vec4f(particle.position, 1.0);
    let radius = mix(emitter.size.x, emitter.size.y, particle.age);
    // A disc much smaller than this would twinkle as it crosses pixels, so it grows and fades instead.
    let pixel = 2.0 * (camera.projection * centre).w / (camera.projection[1].y * camera.size.y);
    let drawn = max(radius, max(1.5 * pixel, 1e-20));
    var color = mix(emitter.color[0], emitter.color[1], particle.age);
    color.a *= (radius / drawn) * (radius / drawn) * saturate(particle.age * 10.0);
    return Corner(camera.projection * (centre + vec4f(offset * drawn, 0.0, 0.0)), offset, color);
}

@fragment
fn disc(in: Corner) -> @location(0) vec4f {
    let inside = saturate(1.0 - dot(in.offset, in.offset));
    return vec4f(in.color.rgb, saturate(in.color.a) * inside * inside);
}
