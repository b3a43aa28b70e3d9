//! Shaders so large that their calls are shared, or that they are cut into functions.

use crate::device::{Bindings, Device, assert_words};
use llpc::{ComputePipeline, Emit, Target, amdgpu, cpu, nvptx};

const INVOCATIONS: u32 = 64;

/// A shader whose `body` changes `x`, which starts as the invocation's own word.
fn shader(declarations: &str, body: &str) -> Vec<u8> {
    let source = format!(
        "#version 460
        #extension GL_KHR_shader_subgroup_clustered : require
        layout(local_size_x = {INVOCATIONS}) in;
        layout(binding = 0) buffer Words {{ uint words[]; }};
        {declarations}
        void main() {{
            uint own = gl_LocalInvocationIndex, x = words[own];
            {body}
            words[own] = x;
        }}"
    );
    llpc_source::glsl(&source).unwrap()
}

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn inputs() -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..INVOCATIONS).map(|_| rng.u32(..)).collect()
}

fn check(spirv: &[u8], bind_more: impl Fn(&mut Bindings), expected: &[u32]) {
    let mut bound = Bindings::default();
    let words = bound.buffer(&inputs());
    bind_more(&mut bound);
    assert_words(&Device::one_of_each_place(), spirv, &bound, words, expected);
}

/// Checks that no target hands LLVM a function of more lines than `most`.
fn assert_functions_within(spirv: &[u8], most: usize, targets: &[Target]) {
    for target in targets {
        let mut pipeline = ComputePipeline::new(spirv, target.clone());
        pipeline.options.emit = Emit::LlvmIr;
        let text = String::from_utf8(llpc::compile(&pipeline).unwrap().code).unwrap();
        let longest = text.split("\ndefine ").map(|function| function.lines().count()).max();
        assert!(longest.unwrap() <= most, "{target:?} has a function of {longest:?} lines");
    }
}

fn targets() -> [Target; 3] {
    [
        Target::Amdgpu(amdgpu::Settings::default()),
        Target::Cpu(cpu::Settings::host()),
        Target::Nvptx(nvptx::Settings { sm: 90 }),
    ]
}

#[test]
fn a_tree_of_calls_with_variables_as_arguments() {
    const DEPTH: u32 = 11;
    fn walk(level: u32, x: u32, sum: &mut u32) -> u32 {
        if level == 0 {
            *sum = sum.wrapping_add(x >> 8);
            return x.wrapping_mul(2_654_435_761) ^ x >> 13;
        }
        let first = walk(level - 1, x, sum);
        walk(level - 1, first.wrapping_add(level), sum) ^ first >> 1
    }
    let leaf = "struct Tally { uint sum; float unused; };
        uint f0(uint x, inout Tally t) { t.sum += x >> 8; return x * 2654435761u ^ x >> 13; }\n";
    let callers = lines(DEPTH, |below| {
        let level = below + 1;
        format!(
            "uint f{level}(uint x, inout Tally t) {{
                uint first = f{below}(x, t);
                return f{below}(first + {level}u, t) ^ first >> 1;
            }}"
        )
    });
    let body = format!("Tally t = Tally(0, 0); x = f{DEPTH}(x, t); x ^= t.sum;");
    let spirv = shader(&(leaf.to_owned() + &callers), &body);
    let reference = |x| {
        let mut sum = 0;
        walk(DEPTH, x, &mut sum) ^ sum
    };
    check(&spirv, |_| {}, &inputs().into_iter().map(reference).collect::<Vec<_>>());
    assert_functions_within(&spirv, 2000, &targets());
}

#[test]
fn many_fetches_from_one_image() {
    const FETCHES: u32 = 100;
    let texels: Vec<u8> = (0..=255u8).map(|at| at.wrapping_mul(77)).collect();
    let body =
        lines(FETCHES, |n| format!("x = x * 3u + texelFetch(image, int(x + {n}u & 255u), 0).x;"));
    let spirv = shader("layout(binding = 1) uniform usampler1D image;", &body);
    let fetch = |x: u32, n| {
        x.wrapping_mul(3).wrapping_add(texels[usize::from(x.wrapping_add(n) as u8)].into())
    };
    let expected: Vec<_> = inputs().into_iter().map(|x| (0..FETCHES).fold(x, fetch)).collect();
    let bind = |bound: &mut Bindings| {
        bound.image("R8_UINT", &[256], &texels, Some(Default::default()));
    };
    check(&spirv, bind, &expected);
    assert_functions_within(&spirv, 6000, &targets()[2..]);
}

#[test]
fn a_switch_of_many_cases_in_a_loop() {
    const CASES: u32 = 1300;
    let cases = lines(CASES, |n| match n % 3 {
        0 => format!("case {n}: x = x * 5u + {n}u; break;"),
        1 => format!("case {n}: y = y * {n}u + x; break;"),
        _ => format!("case {n}: if (y % 7u == 0) {{ words[own] = {n}u; return; }} x += y; break;"),
    });
    let body = format!(
        "uint y = own; for (uint i = 0; i < 4; i++) switch ((x + y) % {CASES}u) {{ {cases} }} x ^= y;"
    );
    let reference = |(mut x, mut y): (u32, u32)| {
        for _ in 0..4 {
            match x.wrapping_add(y) % CASES {
                n if n % 3 == 0 => x = x.wrapping_mul(5).wrapping_add(n),
                n if n % 3 == 1 => y = y.wrapping_mul(n).wrapping_add(x),
                n if y % 7 == 0 => return n,
                _ => x = x.wrapping_add(y),
            }
        }
        x ^ y
    };
    let spirv = shader("", &body);
    check(&spirv, |_| {}, &inputs().into_iter().zip(0..).map(reference).collect::<Vec<_>>());
    assert_functions_within(&spirv, 10_000, &targets()[..2]);
}

#[test]
fn one_long_block_with_reductions_and_workgroup_memory() {
    const ROUNDS: u32 = 170;
    const STEPS: u32 = 25;
    let round = |n| {
        lines(STEPS, |step| format!("x = (x ^ x >> {}) * 9u + {n}u;", step + 1))
            + "tile[own] = x; barrier(); x = subgroupClusteredAdd(x, 4) ^ tile[63 - own]; barrier();"
    };
    let spirv = shader("shared uint tile[64];", &lines(ROUNDS, round));
    let mut all = inputs();
    for n in 0..ROUNDS {
        let mix = |x: u32, step: u32| (x ^ x >> (step + 1)).wrapping_mul(9).wrapping_add(n);
        let tile: Vec<_> = all.iter().map(|&x| (0..STEPS).fold(x, mix)).collect();
        let sum = |own: usize| tile[own & !3..][..4].iter().fold(0, |sum, &x| x.wrapping_add(sum));
        all = (0..tile.len()).map(|own| sum(own) ^ tile[63 - own]).collect();
    }
    check(&spirv, |_| {}, &all);
    let [amdgpu, _, nvptx] = targets();
    assert_functions_within(&spirv, 5000, &[amdgpu, nvptx]);
}
