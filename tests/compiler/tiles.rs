//! `SPV_NV_cooperative_matrix2`: its values on the CPU, and the form of its PTX.

use crate::cpu;
use crate::support::load;
use llpc::cpu::Isa;
use llpc::{ComputePipeline, Options, Target, nvptx};

/// The words before this one count up, and are the input. The output follows.
const INPUT: u32 = 4096;

/// Runs `main`, which leaves a matrix `result` of `size`, and expects `component(row, column)`.
fn check(
    scope: &str,
    invocations: u32,
    size: [u32; 2],
    main: &str,
    component: impl Fn(u32, u32) -> u32,
) {
    let [rows, columns] = size;
    let body = format!(
        "#extension GL_KHR_cooperative_matrix : require
        #extension GL_NV_cooperative_matrix2 : require
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_EXT_buffer_reference : require
        #define Matrix(Use, rows, columns) coopmat<uint, gl_Scope{scope}, rows, columns, gl_MatrixUse##Use>
        #define LOAD(matrix, stride) coopMatLoad(matrix, words, 0, stride, gl_CooperativeMatrixLayoutRowMajor)
        layout(local_size_x = {invocations}) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Block {{ uint first, second; }};
        uint decode(const in Block block, const in uint at[2], const in uint within[2]) {{
            return block.second + 10000 * within[1] + 1000000 * (at[0] + at[1]);
        }}
        uint add(const in uint x, const in uint y) {{ return x + y; }}
        uint mark(const in uint row, const in uint column, const in uint x, const in uint y, const in uint z) {{
            return 3 * row + 5 * column + x * y + z;
        }}
        void main() {{
            const uint one = words[1];
            Matrix(Accumulator, {rows}, {columns}) result;
            {main}
            coopMatStore(result, words, {INPUT}, {columns}, gl_CooperativeMatrixLayoutRowMajor);
        }}"
    );
    let output = (0..rows * columns).map(|index| component(index / columns, index % columns));
    let mut words: Vec<_> = (0..INPUT + rows * columns).collect();
    cpu::run_in_place(&cpu::compile(&body, Isa::host(), &Options::default()), [1; 3], &mut words);
    assert_eq!(words, (0..INPUT).chain(output).collect::<Vec<_>>(), "{main}");
}

#[test]
fn products_have_any_size_that_the_invocations_divide() {
    for (scope, invocations, [m, n, k]) in [
        ("Workgroup", 128, [96, 16, 48]),
        ("Workgroup", 256, [32, 96, 16]),
        ("Subgroup", 32, [16, 8, 24]),
    ] {
        let main = format!(
            "Matrix(Accumulator, {m}, {k}) a;
            Matrix(B, {k}, {n}) b;
            LOAD(a, 4);
            coopMatLoad(b, words, 0, 8, gl_CooperativeMatrixLayoutColumnMajor);
            result = Matrix(Accumulator, {m}, {n})(7);
            for (uint round = 0; round < 3 * one; round++) result = coopMatMulAdd(Matrix(A, {m}, {k})(a), b, result);"
        );
        let sum = |row, column| (0..k).map(|k| (4 * row + k) * (8 * column + k)).sum::<u32>();
        check(scope, invocations, [m, n], &main, |row, column| 7 + 3 * sum(row, column));
    }
}

#[test]
fn a_sum_goes_on_as_either_factor() {
    let main = "Matrix(Accumulator, 32, 32) sum;
        Matrix(B, 32, 32) turned;
        LOAD(sum, 4);
        coopMatTransposeNV(turned, sum);
        result = coopMatMulAdd(Matrix(A, 32, 32)(sum), turned, sum);
        result = coopMatMulAdd(Matrix(A, 32, 32)(1), Matrix(B, 32, 32)(sum), result);";
    check("Workgroup", 128, [32, 32], main, |row, column| {
        4 * row
            + column
            + (0..32).map(|k| (4 * row + k) * (4 * column + k) + 4 * k + column).sum::<u32>()
    });
}

#[test]
fn reductions_reach_across_lanes_and_subgroups() {
    type Covers = fn([u32; 2], [u32; 2]) -> bool;
    let cases: [(&str, [u32; 2], Covers); 4] = [
        ("Row", [64, 32], |from, to| from[0] == to[0]),
        ("Column", [32, 64], |from, to| from[1] == to[1]),
        ("RowAndColumn", [32, 96], |_, _| true),
        ("2x2", [32, 32], |from, to| from.map(|it| it / 2) == to),
    ];
    for ((mode, size, covers), invocations) in
        cases.into_iter().flat_map(|it| [(it, 128), (it, 256)])
    {
        let main = format!(
            "Matrix(Accumulator, 64, 64) all;
            LOAD(all, 64);
            coopMatReduceNV(result, all, gl_CooperativeMatrixReduce{mode}NV, add);"
        );
        check("Workgroup", invocations, size, &main, |row, column| {
            (0..64 * 64).filter(|word| covers([word / 64, word % 64], [row, column])).sum()
        });
    }
}

#[test]
fn a_function_gets_each_component_with_its_place() {
    let main = "LOAD(result, 48); coopMatPerElementNV(result, result, mark, result, 9 * one);";
    check("Workgroup", 128, [32, 48], main, |row, column| {
        3 * row + 5 * column + (48 * row + column).pow(2) + 9
    });
}

/// Loads from a tensor of 40 by 44, from `top` and `left` on.
fn slice(mode: &str, [top, left]: [i32; 2], rest: &str) -> String {
    let clamp = format!("gl_CooperativeMatrixClampMode{mode}NV");
    format!(
        "tensorLayoutNV<2, {clamp}> tensor = createTensorLayoutNV(2, {clamp});
        tensor = setTensorLayoutClampValueNV(setTensorLayoutDimensionNV(tensor, 40, 44), 77777);
        tensor = sliceTensorLayoutNV(tensor, {top} * one, 32, {left} * one, 32);
        {rest}"
    )
}

#[test]
fn what_lies_outside_a_tensor_follows_its_mode() {
    type Clamp = fn(i32, i32) -> Option<i32>;
    let modes: [(&str, Clamp); 4] = [
        ("Constant", |at, size| (0..size).contains(&at).then_some(at)),
        ("ClampToEdge", |at, size| Some(at.clamp(0, size - 1))),
        ("Repeat", |at, size| Some(at.rem_euclid(size))),
        ("MirrorRepeat", |at, size| {
            Some(size - 1 - (at.rem_euclid(2 * size - 2) - size + 1).abs())
        }),
    ];
    for ((mode, clamp), [top, left]) in
        modes.into_iter().flat_map(|it| [(it, [20, 16]), (it, [-5, -3])])
    {
        let main = slice(mode, [top, left], "coopMatLoadTensorNV(result, words, 0, tensor);");
        check("Workgroup", 128, [32, 32], &main, |row, column| {
            let place = clamp(top + row as i32, 40).zip(clamp(left + column as i32, 44));
            place.map_or(77777, |(row, column)| (44 * row + column) as u32)
        });
    }
}

#[test]
fn a_view_turns_and_clips() {
    let rest = "result = Matrix(Accumulator, 32, 32)(5);
        coopMatLoadTensorNV(result, words, 0, tensor, setTensorViewClipNV(createTensorViewNV(2, false, 1, 0), 3, 20, 0, 32));";
    check("Workgroup", 128, [32, 32], &slice("Undefined", [2, 4], rest), |row, column| {
        if (3..23).contains(&row) { 44 * (2 + column) + 4 + row - 3 } else { 5 }
    });
}

#[test]
fn a_decode_function_gets_its_block_and_coordinates() {
    // Lines that start a block, lie in one, and do neither.
    for (block, left) in [(8, 16), (64, 32), (8, 3), (48, 32)] {
        let main = format!(
            "tensorLayoutNV<2> tensor = setTensorLayoutBlockSizeNV(createTensorLayoutNV(2), 2, {block});
            tensor = sliceTensorLayoutNV(setTensorLayoutDimensionNV(tensor, 64, 192), 5, 32, {left} * one, 32);
            coopMatLoadTensorNV(result, words, 4, tensor, decode);"
        );
        check("Workgroup", 128, [32, 32], &main, |row, column| {
            let (down, along) = ((5 + row) / 2, (left + column) / block);
            5 + 2 * (192 / block * down + along)
                + 10_000 * ((left + column) % block)
                + 1_000_000 * (down + along)
        });
    }
}

fn ptx(sm: u32) -> String {
    let spirv = load("shaders/features/workgroup_matrices.comp");
    let pipeline = ComputePipeline::new(&spirv, Target::Nvptx(nvptx::Settings { sm }));
    String::from_utf8(llpc::compile(&pipeline).unwrap().code).unwrap()
}

#[test]
fn only_sm_90_multiplies_by_warpgroups() {
    let [older, hopper] = [80, 90].map(ptx);
    assert!(older.contains("ldmatrix") && !older.contains("wgmma"), "{older}");
    assert!(
        hopper.contains(".target sm_90a") && hopper.matches("m64n64k16").count() == 4,
        "{hopper}"
    );
}

#[test]
fn a_round_has_one_barrier_and_loads_each_word_once() {
    let text = ptx(90);
    let round = text.split("$L__BB").find(|block| block.contains("wgmma.mma_async")).unwrap();
    let count = |name| round.matches(name).count();
    // Two rows in two blocks with a scale and two words each, and four runs of B.
    assert_eq!([count("bar.sync"), count("ld.global"), count("cvt.rn")], [1, 12 + 4, 0], "{round}");
    assert!(
        round.rfind("ld.global") < round.find("bar.sync")
            && round.find("st.shared") < round.find("ld.global")
    );
}
