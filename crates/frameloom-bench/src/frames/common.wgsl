struct Params { frame: u32, salt: u32, width: u32, height: u32 }

struct Words { words: array<u32> }

fn stir(a: u32, b: u32) -> u32 {
    var x = (a ^ (b + 0x9e3779b9u)) * 0x85ebca6bu;
    x = (x ^ (x >> 15u)) * 0xc2b2ae35u;
    return x ^ (x >> 13u);
}

fn stir_codes(hash: u32, codes: vec4u) -> u32 {
    return stir(hash, dot(codes, vec4u(1u, 1031u, 1062961u, 1095912791u)));
}

fn spread(hash: u32) -> vec4u {
    return vec4u(hash, hash >> 7u, hash >> 14u, hash >> 22u);
}

// The texel of `size` that lies one further than pixel `p` of the target.
fn beside(p: vec2u, size: vec2u) -> vec2i {
    return vec2i((p * size / vec2u(params.width, params.height) + 1u) % size);
}

fn to_srgb(c: vec4f) -> vec4f {
    let high = 1.055 * pow(max(c.rgb, vec3f(0.003)), vec3f(1.0 / 2.4)) - 0.055;
    return vec4f(select(high, c.rgb * 12.92, c.rgb <= vec3f(0.0031308)), c.a);
}

fn from_srgb(c: vec4f) -> vec4f {
    return vec4f(select(pow((c.rgb + 0.055) / 1.055, vec3f(2.4)), c.rgb / 12.92, c.rgb <= vec3f(0.04045)), c.a);
}

// A corner of a rectangle whose edges lie between pixels, so that all samples of a pixel agree and resolves are exact.
fn corner(index: u32, whole: bool) -> vec4f {
    let hash = stir(params.frame, params.salt);
    let size = vec2u(params.width, params.height);
    let start = select(spread(hash).xz % (size / 3u + 1u), vec2u(0u), whole);
    let end = select(start + size - size / 3u, size, whole);
    let at = vec2f(select(start, end, vec2(((0x32u >> index) & 1u) == 1u, ((0x2cu >> index) & 1u) == 1u)));
    return vec4f(at / vec2f(size) * 2.0 - 1.0, (f32(hash >> 26u) + 32.5) / 256.0, 1.0);
}
