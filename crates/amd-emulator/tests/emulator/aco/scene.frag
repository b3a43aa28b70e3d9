#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) uniform sampler2D levels;
layout(location = 0) in vec2 place;
layout(location = 1) noperspective in float ramp;
layout(location = 2) flat in vec4 colour;
layout(location = 3) flat in int first;
layout(location = 0) out vec4 tinted;   // R8G8B8A8_UNORM
layout(location = 2) out vec4 values;   // R32G32B32A32_SFLOAT
layout(location = 3) out ivec4 numbers; // R16G16B16A16_SINT

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    if ((pixel.x + pixel.y) % 5 == 0) demote;
    int helpers = int(dFdxFine(float(helperInvocationEXT())));
    float level = texture(levels, gl_FragCoord.xy / vec2(2, 8), -1.0).x;
    tinted = colour;
    values = vec4(place.x, dFdxFine(ramp), interpolateAtOffset(ramp, vec2(0.25, 0)), gl_FragCoord.w);
    numbers = ivec4(first, helpers, level, gl_FrontFacing);
    gl_FragDepth = gl_FragCoord.z / 2;
}
