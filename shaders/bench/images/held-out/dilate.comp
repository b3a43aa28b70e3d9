#version 450
// The brightest value within a disc around each pixel.
//
// image 0 rgba8 1024 512 storage
// image 1 rgba8 1024 512 out
// push i32 2
// dispatch 64 32 1
// tolerance 0.005
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0, rgba8) uniform readonly image2D picture;
layout(set = 0, binding = 1, rgba8) uniform writeonly image2D result;
layout(push_constant) uniform Params { int radius; } p;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), last = imageSize(picture) - 1;
    vec4 brightest = vec4(0.0);
    for (int y = -p.radius; y <= p.radius; y++)
        for (int x = -p.radius; x <= p.radius; x++)
            if (x * x + y * y <= p.radius * p.radius)
                brightest = max(brightest, imageLoad(picture, clamp(at + ivec2(x, y), ivec2(0), last)));
    imageStore(result, at, brightest);
}
