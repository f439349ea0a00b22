struct Settings {
    range: vec2f,
    percentiles: vec2f,
    key: f32,
}

// Eight bins to a stop, from 2^-16 to 2^16. The first holds black.
const BINS = 256u;
const BINS_A_STOP = 8.0;
const DARKEST = -16.0;

@group(0) @binding(0) var color: texture_2d<f32>;
@group(0) @binding(1) var<storage, read_write> tally: array<atomic<u32>, BINS>;
@group(0) @binding(2) var<storage> histogram: array<u32, BINS>;
@group(0) @binding(3) var<uniform> settings: Settings;
// The share of the last frame's exposure that stays.
@group(0) @binding(4) var<uniform> retention: f32;
@group(0) @binding(5) var<storage> previous: f32;
@group(0) @binding(6) var<storage, read_write> stops: f32;
@group(0) @binding(7) var exposure: texture_storage_2d<r32float, write>;

var<workgroup> group_tally: array<atomic<u32>, BINS>;
var<workgroup> counts: array<f32, BINS>;

@compute @workgroup_size(16, 16)
fn count(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let pixel = (2u * id.xy + 1u) * textureDimensions(color) / (32u * groups.xy);
    let light = max(luminance(straight_color(textureLoad(color, vec2i(pixel), 0))), exp2(DARKEST));
    atomicAdd(&group_tally[min(u32((log2(light) - DARKEST) * BINS_A_STOP + 0.5), BINS - 1u)], 1u);
    workgroupBarrier();
    let found = atomicLoad(&group_tally[lane]);
    if found > 0u {
        atomicAdd(&tally[lane], found);
    }
}

// The mean logarithm of the pixels between the percentiles, and how many they are.
fn measure() -> vec2f {
    var total = 0.0;
    for (var bin = 1u; bin < BINS; bin++) {
        total += counts[bin];
    }
    let kept = settings.percentiles * total;
    var darker = 0.0;
    var sum = vec2f(0.0);
    for (var bin = 1u; bin < BINS; bin++) {
        let inside = max(min(darker + counts[bin], kept.y) - max(darker, kept.x), 0.0);
        sum += inside * vec2f(f32(bin) / BINS_A_STOP + DARKEST, 1.0);
        darker += counts[bin];
    }
    return vec2f(sum.x / max(sum.y, 1e-6), sum.y);
}

@compute @workgroup_size(BINS)
fn adapt(@builtin(local_invocation_index) lane: u32) {
    counts[lane] = f32(histogram[lane]);
    workgroupBarrier();
    if lane == 0u {
        let measured = measure();
        // A black picture says nothing about the light.
        let wanted = select(previous, log2(settings.key) - measured.x, measured.y > 0.0);
        let allowed = min(max(wanted, settings.range.x), settings.range.y);
        let now = select(mix(allowed, previous, retention), previous, retention >= 1.0);
        stops = now;
        textureStore(exposure, vec2i(0), vec4f(exp2(now)));
    }
}
