#version 460
// A product of a workgroup's matrices, with a decoded factor, that is normalized and goes on as a factor.
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#define Matrix(Use) coopmat<float16_t, gl_ScopeWorkgroup, 64, 64, gl_MatrixUse##Use>
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Weights { uint8_t weights[]; };
layout(binding = 1) readonly buffer Inputs { float16_t inputs[]; };
layout(binding = 2) writeonly buffer Outputs { float16_t outputs[]; };
layout(push_constant) uniform Sizes { uint steps; };
layout(buffer_reference, buffer_reference_align = 2) buffer Block { float16_t scale; uint16_t nibbles[8]; };

float16_t decode(const in Block block, const in uint blocks[2], const in uint within[2]) {
    return block.scale * float16_t((block.nibbles[within[1] >> 1 & 7] >> (within[1] & 1) * 8 + (within[1] >> 4) * 4) & 15u);
}

float16_t larger(const in float16_t x, const in float16_t y) { return max(x, y); }

float16_t less(const in uint row, const in uint column, const in float16_t x, const in float16_t y) { return x - y; }

void main() {
    tensorLayoutNV<2> plain = setTensorLayoutDimensionNV(createTensorLayoutNV(2), 64, 64 * steps);
    tensorLayoutNV<2> blocks = setTensorLayoutBlockSizeNV(createTensorLayoutNV(2), 1, 32);
    blocks = setTensorLayoutDimensionNV(blocks, 64, 64 * steps);
    tensorViewNV<2, false, 1, 0> turned = createTensorViewNV(2, false, 1, 0);
    Matrix(Accumulator) sum = Matrix(Accumulator)(0), top;
    Matrix(A) a;
    Matrix(B) b;
    for (uint step = 0; step < steps; step++) {
        coopMatLoadTensorNV(a, weights, 0, sliceTensorLayoutNV(blocks, 0, 64, 64 * step, 64), decode);
        coopMatLoadTensorNV(b, inputs, 0, sliceTensorLayoutNV(plain, 0, 64, 64 * step, 64), turned);
        sum = coopMatMulAdd(a, b, sum);
    }
    coopMatReduceNV(top, sum, gl_CooperativeMatrixReduceRowNV, larger);
    coopMatPerElementNV(sum, sum, less, top);
    sum = coopMatMulAdd(Matrix(A)(sum), Matrix(B)(1), top);
    coopMatStoreTensorNV(sum, outputs, 0, sliceTensorLayoutNV(plain, 0, 64, 0, 64));
}
