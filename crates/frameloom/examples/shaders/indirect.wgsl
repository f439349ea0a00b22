struct Arguments {
    vertices: u32,
    instances: atomic<u32>,
}

@group(0) @binding(0) var<storage, read_write> arguments: Arguments;
@group(0) @binding(1) var<storage, read_write> primes: array<u32>;

@compute @workgroup_size(64)
fn sieve(@builtin(global_invocation_id) id: vec3u) {
    let number = id.x;
    if number == 0 {
        arguments.vertices = 6;
    }
    var prime = number >= 2;
    for (var divisor = 2u; divisor * divisor <= number; divisor++) {
        prime &= number % divisor != 0;
    }
    if prime {
        primes[atomicAdd(&arguments.instances, 1)] = number;
    }
}

@vertex
fn square(@builtin(vertex_index) index: u32, @location(0) prime: u32) -> @builtin(position) vec4f {
    let corner = array(0u, 1, 2, 2, 1, 3)[index];
    let uv = vec2f(vec2u(prime % 32 + (corner & 1), prime / 32 + (corner >> 1))) / 32.0;
    return vec4f(uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0);
}

@fragment
fn gold() -> @location(0) vec4f {
    return vec4f(1.0, 0.6, 0.0, 1.0);
}
