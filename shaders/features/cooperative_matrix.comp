#version 460
// Cooperative matrices.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };

void main() {
    coopmat<bfloat16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
    coopmat<bfloat16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> c;
    coopMatLoad(a, data, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, data, 128, 8, gl_CooperativeMatrixLayoutColumnMajor);
    coopMatLoad(c, data, 256, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopMatStore(coopmat<floate4m3_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(coopMatMulAdd(a, b, c)),
                 data, 256, 16, gl_CooperativeMatrixLayoutRowMajor);
}
