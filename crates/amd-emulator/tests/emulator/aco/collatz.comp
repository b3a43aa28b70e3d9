#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { uint values[128]; uint total; };
shared uint steps[128];

void main() {
    uint i = gl_LocalInvocationID.x, count = 0;
    for (uint n = values[i]; n > 1; count++)
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    steps[i] = count;
    barrier();
    values[i] = subgroupInclusiveAdd(steps[127 - i]) / (i + 1) + uint(sqrt(float(count * count)));
    atomicAdd(total, count);
}
