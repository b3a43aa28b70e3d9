#version 450
// Sphere tracing of a signed distance field, with normals and soft shadows.
// Rounding decides whether a grazing ray hits, hence the outliers.
//
// buffer 0 f32 786432 zero out
// push u32 512 384
// dispatch 64 48 1
// tolerance 2e-2
// outliers 0.005
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) writeonly buffer Image { vec4 pixels[]; };
layout(push_constant) uniform Params { uvec2 size; } p;

const float FAR = 20.0;

float box(vec3 at, vec3 extent) {
    vec3 q = abs(at) - extent;
    return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
}

float smoothUnion(float a, float b, float k) {
    float h = clamp(0.5 + 0.5 * (b - a) / k, 0.0, 1.0);
    return mix(b, a, h) - k * h * (1.0 - h);
}

float scene(vec3 at) {
    vec3 cell = vec3(mod(at.x + 1.5, 3.0) - 1.5, at.y, mod(at.z + 1.5, 3.0) - 1.5);
    float ball = length(cell - vec3(0.0, 0.9, 0.0)) - 0.45;
    float plinth = box(cell - vec3(0.0, 0.25, 0.0), vec3(0.5, 0.25, 0.5)) - 0.03;
    return min(at.y, smoothUnion(ball, plinth, 0.2));
}

vec3 normalAt(vec3 at) {
    const vec2 e = vec2(0.005, -0.005);
    return normalize(e.xyy * scene(at + e.xyy) + e.yyx * scene(at + e.yyx) +
                     e.yxy * scene(at + e.yxy) + e.xxx * scene(at + e.xxx));
}

float shadow(vec3 from, vec3 toLight) {
    float light = 1.0, t = 0.05;
    for (int i = 0; i < 24 && t < 4.0; i++) {
        float d = scene(from + toLight * t);
        if (d < 0.001) return 0.0;
        light = min(light, 8.0 * d / t);
        t += clamp(d, 0.02, 0.4);
    }
    return light;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, p.size))) return;

    vec2 uv = (2.0 * vec2(pixel) - vec2(p.size)) / float(p.size.y);
    vec3 eye = vec3(1.3, 2.2, -4.0);
    vec3 ray = normalize(vec3(uv.x, -uv.y - 0.5, 1.8));

    float t = 0.0;
    for (int i = 0; i < 80 && t < FAR; i++) {
        float d = scene(eye + ray * t);
        if (d < 0.001 * t) break;
        t += d;
    }

    vec3 sky = vec3(0.6, 0.7, 0.9), colour = sky;
    if (t < FAR) {
        vec3 at = eye + ray * t, toLight = normalize(vec3(0.6, 0.7, -0.4));
        float diffuse = max(dot(normalAt(at), toLight), 0.0) * shadow(at, toLight);
        colour = mix(sky, vec3(0.9, 0.7, 0.5) * (0.15 + diffuse), exp(-0.01 * t * t));
    }
    pixels[pixel.y * p.size.x + pixel.x] = vec4(pow(colour, vec3(1.0 / 2.2)), 1.0);
}
