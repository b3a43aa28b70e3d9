#version 460
// Every built-in of a vertex, and inputs and outputs of each kind of type.
#extension GL_ARB_shader_viewport_layer_array : require
#extension GL_EXT_multiview : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require

layout(location = 0) in vec4 position;
layout(location = 1) in mat2 turn;
layout(location = 3) in dvec3 distant;
layout(location = 5, component = 1) in ivec2 tags;

struct Light { vec3 towards; float strength[2]; };
layout(location = 0) out Light light;
layout(location = 3) flat out dvec3 origin;
layout(location = 5) out f16vec2 small;
layout(location = 6) flat out i16vec2 narrow;
out float gl_ClipDistance[2];
out float gl_CullDistance[1];
invariant gl_Position;

void main() {
    gl_Position = vec4(turn * position.xy, position.zw);
    gl_PointSize = float(gl_VertexIndex - gl_BaseVertex + gl_ViewIndex);
    gl_ClipDistance[gl_DrawID & 1] = position.x;
    gl_CullDistance[0] = position.y;
    gl_Layer = gl_InstanceIndex - gl_BaseInstance;
    gl_ViewportIndex = tags.y;
    light = Light(position.xyz, float[2](turn[0][1], turn[1][0]));
    origin = distant * 2.0;
    small = f16vec2(position.xy);
    narrow = i16vec2(tags);
}
