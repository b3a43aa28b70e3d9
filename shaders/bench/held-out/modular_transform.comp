#version 450
// Number-theoretic transforms of 512 residues, with Montgomery products.
//
// buffer 0 u32 524288 random 0 998244353
// buffer 1 u32 512 random 0 998244353
// buffer 2 u32 524288 zero out
// dispatch 1024 1 1
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Residues { uint residues[]; };
layout(std430, set = 0, binding = 1) readonly buffer Roots { uint roots[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Spectrum { uint spectrum[]; };
const uint PRIME = 998244353u, INVERSE = 3296722945u;
shared uint row[512];

uint multiply(uint a, uint b) {
    uint high, low, excess;
    umulExtended(a, b, high, low);
    umulExtended(low * INVERSE, PRIME, excess, low);
    return high < excess ? high - excess + PRIME : high - excess;
}

uint reduce(uint x) { return x >= PRIME ? x - PRIME : x; }

void main() {
    uint t = gl_LocalInvocationID.x, start = gl_WorkGroupID.x * 512;
    row[t] = residues[start + t];
    row[t + 256] = residues[start + t + 256];
    barrier();
    for (uint groups = 1, reach = 256; reach > 0; groups *= 2, reach /= 2) {
        uint group = t / reach, i = 2 * group * reach + t % reach;
        uint a = row[i], b = multiply(row[i + reach], roots[groups + group]);
        row[i] = reduce(a + b);
        row[i + reach] = reduce(a + PRIME - b);
        barrier();
    }
    spectrum[start + t] = row[t];
    spectrum[start + t + 256] = row[t + 256];
}
