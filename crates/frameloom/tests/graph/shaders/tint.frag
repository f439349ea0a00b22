#version 450

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(set = 0, binding = 0) uniform texture2D source;
layout(set = 0, binding = 1) uniform sampler linear;
layout(set = 0, binding = 2) uniform Params {
    vec4 tint;
};

vec4 tap(vec2 at) {
    return texture(sampler2D(source, linear), at);
}

void main() {
    color = (tap(uv) + tint).CHANNELS;
}
