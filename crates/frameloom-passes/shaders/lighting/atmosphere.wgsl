// The sky in every direction: sunlight scattered by air and haze, thin clouds, and a plain ground. In kilometres.

struct Weather {
    ground_color: vec3f,
    clouds: f32,
    brightness: f32,
    rows: f32,
}

@group(0) @binding(0) var<uniform> sun: Sun;
@group(0) @binding(1) var<uniform> weather: Weather;

const EARTH_RADIUS = 6360.0;
// Of air and of haze: the scattering at sea level, and the height over which it thins by e.
const AIR = vec3f(0.0058, 0.0135, 0.0331);
const HAZE = 0.006;
const THINNING = vec2f(8.0, 1.2);
const STEPS = 12;

fn extinction(amounts: vec2f) -> vec3f {
    return AIR * amounts.x + HAZE * 1.1 * amounts.y;
}

// How much air and haze lies between a point and space, as a length at sea level.
fn amounts_to_space(density: vec2f, sine: f32) -> vec2f {
    let grazing = sqrt(PI / 2.0 * EARTH_RADIUS / THINNING);
    // Below the horizon the Earth soon takes all light away.
    let eclipse = exp(clamp(-sine * 25.0, 0.0, 20.0));
    return density * THINNING * grazing / ((grazing - 1.0) * max(sine, 0.0) + 1.0) * eclipse;
}

fn haze_phase(cosine: f32, forward: f32) -> f32 {
    return (1.0 - forward * forward) / (4.0 * PI * pow(1.0 + forward * forward - 2.0 * forward * cosine, 1.5));
}

fn clear_sky(direction: vec3f) -> vec3f {
    let cosine = dot(direction, sun.towards);
    let phases = vec2f((1.0 + cosine * cosine) * 3.0 / (16.0 * PI), haze_phase(cosine, 0.7));
    let rise = EARTH_RADIUS * direction.y;
    let reach = sqrt(rise * rise + 2.0 * EARTH_RADIUS * 40.0) - rise;
    var through = vec3f(1.0);
    var light = vec3f();
    for (var step = 0; step < STEPS; step++) {
        let ends = vec2f(f32(step), f32(step + 1)) / f32(STEPS);
        let span = ends * ends * reach;
        let middle = (span.x + span.y) / 2.0;
        let density = exp(-(middle * direction.y + middle * middle / (2.0 * EARTH_RADIUS)) / THINNING);
        let sunlight = exp(-extinction(amounts_to_space(density, sun.towards.y)));
        let once = AIR * density.x * phases.x + HAZE * density.y * phases.y;
        // Light that was scattered before comes from all sides, and is bluer.
        let again = (AIR * density.x + HAZE * density.y) * vec3f(0.008, 0.016, 0.034) * sunlight.r;
        let loss = extinction(density);
        let passed = exp(-loss * (span.y - span.x));
        light += through * (once * sunlight + again) * (1.0 - passed) / loss;
        through *= passed;
    }
    return light;
}

fn cell(at: vec2i) -> f32 {
    let seed = bitcast<u32>(at.x) * 0x8da6b343u + bitcast<u32>(at.y) * 0xd8163841u;
    return f32(((seed ^ (seed >> 15)) * 0x2c1b3c6du) >> 16) / 65535.0;
}

fn billows(at: vec2f) -> f32 {
    var sum = 0.0;
    var place = at;
    for (var weight = 0.5; weight > 0.02; weight *= 0.5) {
        let corner = vec2i(floor(place));
        let blend = smoothstep(vec2f(), vec2f(1.0), fract(place));
        let left = vec2f(cell(corner), cell(corner + vec2(0, 1)));
        let rows = mix(left, vec2f(cell(corner + vec2(1, 0)), cell(corner + 1)), blend.x);
        sum += weight * mix(rows.x, rows.y, blend.y);
        place = mat2x2f(1.6, 1.2, -1.2, 1.6) * place + 7.0;
    }
    return sum;
}

@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    let direction = panorama_direction(uv, weather.rows);
    let upward = normalize(vec3f(direction.x, max(direction.y, 0.02), direction.z));
    var color = clear_sky(upward) * max(sun.color.r, max(sun.color.g, sun.color.b)) * 2.5;

    let thickness = billows(upward.xz / (upward.y + 0.12) * vec2f(0.9, 1.7)) + weather.clouds - 1.0;
    let daylight = sun.color * smoothstep(-0.1, 0.1, sun.towards.y);
    let glow = 0.22 + 0.5 * haze_phase(dot(upward, sun.towards), 0.5);
    let cloud = color * 0.6 + daylight * glow * (1.0 - thickness);
    color = mix(color, cloud, smoothstep(0.0, 0.3, thickness) * smoothstep(0.02, 0.2, upward.y));

    let ground = weather.ground_color * daylight * (max(sun.towards.y, 0.0) + 0.35) / PI;
    color = mix(ground, color, exp(min(direction.y, 0.0) * 14.0));
    return vec4f(min(color * weather.brightness, vec3f(60000.0)), 1.0);
}
