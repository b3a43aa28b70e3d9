#version 450
// The shader of example.amber: replaces each number with its count of Collatz steps.
layout(local_size_x = 16) in;
layout(binding = 0) buffer Numbers { uint numbers[]; };

void main() {
    uint n = numbers[gl_GlobalInvocationID.x];
    uint steps = 0;
    for (; n != 1; steps++) {
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    }
    numbers[gl_GlobalInvocationID.x] = steps;
}
