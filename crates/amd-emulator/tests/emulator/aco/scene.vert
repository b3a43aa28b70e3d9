#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 tint; // Four normalised bytes for each instance.
layout(location = 0) out vec2 place;
layout(location = 1) noperspective out float ramp;
layout(location = 2) flat out vec4 colour;
layout(location = 3) flat out int first;
out float gl_ClipDistance[1];

void main() {
    gl_Position = position;
    gl_Position.y += float(gl_InstanceIndex - 1) * position.w;
    gl_ClipDistance[0] = 0.75 * position.w - position.x;
    place = position.xy;
    ramp = position.x / position.w;
    colour = tint;
    first = gl_VertexIndex;
}
