//! Cooperative matrices of every component type, in both layouts and in each kind of memory.

use crate::device::{Bindings, Device, Failures};
use crate::number::Scalar::{self, Encoded, Float, Int, Uint};
use crate::number::{Expected, Number};
use crate::small_float;
use fastrand::Rng;
use rspirv::binary::Assemble;
use rspirv::spirv::FPEncoding::{BFloat16KHR, Float8E4M3EXT, Float8E5M2EXT};
use rspirv::spirv::{FPRoundingMode, Op};
use std::ops::RangeInclusive;

const BFLOAT16: Scalar = Encoded(BFloat16KHR);
const E4M3: Scalar = Encoded(Float8E4M3EXT);
const E5M2: Scalar = Encoded(Float8E5M2EXT);
const WITH_ARITHMETIC: [Scalar; 11] = [
    Float(16),
    Float(32),
    Float(64),
    Int(8),
    Int(16),
    Int(32),
    Int(64),
    Uint(8),
    Uint(16),
    Uint(32),
    Uint(64),
];
const ROLES: [&str; 3] = ["A", "B", "Accumulator"];

/// The bytes before each line, which hold [`FILLING`] and must keep it.
const GAP: usize = 16;
const FILLING: u8 = 0x3c;

/// Each shader runs on so many of the devices, by lot.
const DEVICES: usize = 3;

const PREAMBLE: &str = "#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e5m2 : require
layout(local_size_x = 64) in;
layout(buffer_reference) buffer Words { uint words[]; };
";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Memory {
    Buffer,
    Workgroup,
    Address,
}

#[derive(Debug, Clone)]
struct Matrix {
    scalar: Scalar,
    role: &'static str,
    size: [usize; 2],
    is_column_major: bool,
    memory: Memory,
    /// Row after row.
    values: Vec<i128>,
}

/// GLSL has no matrices of 64-bit numbers. Those of 16 bits stand in, until [`compile`] widens them.
fn glsl_name(scalar: Scalar) -> String {
    let width = if scalar.width() == 64 { 16 } else { scalar.width() };
    match scalar {
        BFLOAT16 => "bfloat16_t".into(),
        E4M3 => "floate4m3_t".into(),
        E5M2 => "floate5m2_t".into(),
        Int(_) => format!("int{width}_t"),
        Uint(_) => format!("uint{width}_t"),
        _ => format!("float{width}_t"),
    }
}

/// The number nearest to `value`, or that with its low bits.
fn number(scalar: Scalar, value: i128) -> Number {
    match scalar {
        Float(_) => scalar.round(value as f64),
        Encoded(encoding) => {
            match small_float::encode(encoding, value as f64, FPRoundingMode::RTE, false) {
                Expected::Bits(bits) => scalar.wrap(bits),
                _ => panic!("{value} is beyond {scalar:?}"),
            }
        }
        _ => scalar.wrap(value),
    }
}

/// Numbers that every type of its signedness holds exactly.
fn small(scalar: Scalar) -> RangeInclusive<i128> {
    if matches!(scalar, Uint(_)) { 0..=4 } else { -4..=4 }
}

/// All of an integer type, and otherwise [`small`] numbers.
fn any(scalar: Scalar) -> RangeInclusive<i128> {
    match scalar {
        Int(..=32) | Uint(..=32) => scalar.min()..=scalar.max(),
        _ => small(scalar),
    }
}

impl Matrix {
    /// Its layout and its memory are by lot too.
    fn random(
        rng: &mut Rng,
        scalar: Scalar,
        role: &'static str,
        size: [usize; 2],
        range: RangeInclusive<i128>,
    ) -> Self {
        let memory = [Memory::Buffer, Memory::Workgroup, Memory::Address][rng.usize(..3)];
        let values = (0..size[0] * size[1]).map(|_| rng.i128(range.clone())).collect();
        Self { scalar, role, size, is_column_major: rng.bool(), memory, values }
    }

    /// One of this shape, with `value` of each place.
    fn like(&self, rng: &mut Rng, scalar: Scalar, value: impl Fn(usize) -> i128) -> Self {
        let values = (0..self.values.len()).map(value).collect();
        Self { values, ..Self::random(rng, scalar, self.role, self.size, 0..=0) }
    }

    fn ty(&self) -> String {
        let (component, [rows, columns]) = (glsl_name(self.scalar), self.size);
        format!(
            "coopmat<{component}, gl_ScopeSubgroup, {rows}, {columns}, gl_MatrixUse{}>",
            self.role
        )
    }

    fn stride(&self) -> usize {
        let line = self.size[usize::from(!self.is_column_major)] * self.scalar.width() as usize / 8;
        GAP + line.next_multiple_of(16)
    }

    fn bytes(&self) -> Vec<u8> {
        let (major, width) = (usize::from(self.is_column_major), self.scalar.width() as usize / 8);
        let mut bytes = vec![FILLING; self.size[major] * self.stride()];
        for (at, &value) in self.values.iter().enumerate() {
            let place = [at / self.size[1], at % self.size[1]];
            let start = place[major] * self.stride() + GAP + place[1 - major] * width;
            let bits = number(self.scalar, value).bits.to_le_bytes();
            bytes[start..][..width].copy_from_slice(&bits[..width]);
        }
        bytes
    }

    /// The arguments of a load or a store. A stride in a buffer is not known until the shader runs.
    fn arguments(&self, index: usize) -> String {
        let (array, unknown_zero) = match self.memory {
            Memory::Buffer => (format!("buffer{index}"), "gl_WorkGroupID.x"),
            Memory::Workgroup => (format!("shared{index}"), "0"),
            Memory::Address => (format!("address{index}.words"), "0"),
        };
        let (start, stride, layout) = (GAP / 4, self.stride() / 4, u8::from(self.is_column_major));
        format!("m{index}, {array}, {start}, {stride} + {unknown_zero}, {layout}")
    }
}

/// Loads all but the last of `matrices` as `m0` and so on, and stores the last after `body`.
fn shader(matrices: &[Matrix], body: &str) -> String {
    let [mut globals, mut addresses, mut copy_in, mut loads, mut copy_out] = Default::default();
    let add = |text: &mut String, line: String| text.push_str(&(line + "\n"));
    let last = matrices.len() - 1;
    for (i, matrix) in matrices.iter().enumerate() {
        add(&mut globals, format!("layout(binding = {i}) buffer B{i} {{ uint buffer{i}[]; }};"));
        add(&mut addresses, format!("Words address{i};"));
        add(&mut loads, format!("{} m{i};", matrix.ty()));
        if i != last {
            add(&mut loads, format!("coopMatLoad({});", matrix.arguments(i)));
        }
        if matrix.memory == Memory::Workgroup {
            let words = matrix.bytes().len() / 4;
            let each = format!("for (uint i = gl_LocalInvocationIndex; i < {words}; i += 64)");
            add(&mut globals, format!("shared uint shared{i}[{words}];"));
            add(&mut copy_in, format!("{each} shared{i}[i] = buffer{i}[i];"));
            add(&mut copy_out, format!("{each} buffer{i}[i] = shared{i}[i];"));
        }
    }
    let store = matrices[last].arguments(last);
    format!(
        "{PREAMBLE}{globals}layout(push_constant) uniform Addresses {{ {addresses} }};
        void main() {{
            {copy_in} barrier();
            if (gl_SubgroupID == 0) {{ {loads} {body} coopMatStore({store}); }}
            barrier(); {copy_out}
        }}"
    )
}

fn compile(source: &str, matrices: &[Matrix]) -> Vec<u8> {
    let spirv = llpc_source::glsl(source).unwrap_or_else(|error| panic!("{source}: {error}"));
    let spirv = convert_in_products(&spirv);
    if matrices.iter().all(|matrix| matrix.scalar.width() != 64) {
        return spirv;
    }
    let text = llpc_source::disassemble(&spirv).unwrap();
    let text = text.replace("Int 16", "Int 64").replace("Float 16\n", "Float 64\n");
    llpc_source::assemble(&text).unwrap()
}

/// GLSL gives a product the type of C. This gives it that of a conversion that follows at once.
fn convert_in_products(spirv: &[u8]) -> Vec<u8> {
    let mut module = rspirv::dr::load_bytes(spirv).unwrap();
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.instructions.dedup_by(|next, product| {
            let folds =
                product.class.opcode == Op::CooperativeMatrixMulAddKHR && next.result_id.is_some();
            if folds {
                (product.result_type, product.result_id) = (next.result_type, next.result_id);
            }
            folds
        });
    }
    bytemuck::cast_slice(&module.assemble()).to_vec()
}

/// Checks that `body` makes the last of `matrices` from the others.
fn check(failures: &mut Failures, rng: &mut Rng, matrices: &[Matrix], body: &str) {
    let (result, operands) = matrices.split_last().unwrap();
    let (expected, mut bound) = (result.bytes(), Bindings::default());
    for bytes in operands.iter().map(Matrix::bytes).chain([vec![FILLING; expected.len()]]) {
        let buffer = bound.buffer(&bytes);
        bound.push_address(buffer);
    }
    let source = shader(matrices, body);
    let spirv = compile(&source, matrices);
    let devices = rng.choose_multiple(Device::every_subgroup_size(), DEVICES);
    failures.on_each(&devices, |device| {
        let actual = &device.run(&spirv, 1, &bound)?[operands.len()];
        let [actual, expected] = [actual, &expected].map(|bytes| result.scalar.read_all(bytes));
        let is_zero = |it: Number| {
            it.bits == 0
                || !matches!(it.scalar, Int(_) | Uint(_)) && it.bits == 1 << (it.scalar.width() - 1)
        };
        let differs = |(x, y): &(Number, Number)| x != y && !(is_zero(*x) && is_zero(*y));
        let wrong = actual.into_iter().zip(expected).enumerate().find(|(_, pair)| differs(pair));
        Ok(Vec::from_iter(wrong.map(|(at, (actual, expected))| {
            format!("number {at} is {actual:?}, not {expected:?}, in {}", &source[PREAMBLE.len()..])
        })))
    });
}

/// A, B, C and the result.
fn product(rng: &mut Rng, scalars: [Scalar; 4], [m, n, k]: [usize; 3]) -> [Matrix; 4] {
    let sizes = [[m, k], [k, n], [m, n]];
    let [a, b, c] =
        [0, 1, 2].map(|i| Matrix::random(rng, scalars[i], ROLES[i], sizes[i], any(scalars[i])));
    let result = c.like(rng, scalars[3], |at| {
        let terms = (0..k).map(|i| a.values[at / n * k + i] * b.values[i * n + at % n]);
        terms.sum::<i128>() + c.values[at]
    });
    [a, b, c, result]
}

#[test]
fn products() {
    let alike = [
        (Float(16), Float(16)),
        (Float(16), Float(32)),
        (Float(32), Float(32)),
        (Float(64), Float(64)),
        (BFLOAT16, Float(32)),
        (BFLOAT16, BFLOAT16),
        (E4M3, Float(16)),
        (E5M2, Float(32)),
        (E5M2, E5M2),
        (Int(8), Int(8)),
        (Int(8), Int(32)),
        (Uint(8), Uint(32)),
        (Int(16), Int(32)),
        (Uint(32), Uint(32)),
        (Int(32), Int(64)),
    ];
    let mixed = [
        [Uint(8), Int(8), Int(32), Int(32)],
        [Int(8), Uint(8), Int(32), Uint(32)],
        [Int(8), Int(8), Int(16), Int(32)],
        [E4M3, E5M2, Float(32), Float(16)],
        [Float(16), Float(16), Float(16), Float(32)],
    ];
    let others = [[16, 8, 8], [16, 8, 32], [32, 16, 16], [32, 32, 16], [16, 32, 32]];
    let (mut failures, rng) = (Failures::default(), &mut Rng::with_seed(1));
    for scalars in alike.map(|(factor, sum)| [factor, factor, sum, sum]).into_iter().chain(mixed) {
        // The expansion of a large product takes seconds to compile.
        let choices = if scalars[2].width() == 64 { 1 } else { others.len() };
        for size in [[16; 3], others[rng.usize(..choices)]] {
            let matrices = product(rng, scalars, size);
            let body = format!("m3 = {}(coopMatMulAdd(m0, m1, m2));", matrices[3].ty());
            check(&mut failures, rng, &matrices, &body);
        }
    }
    failures.assert_none();
}

#[test]
fn saturating_products() {
    let (mut failures, rng) = (Failures::default(), &mut Rng::with_seed(2));
    for [factor, sum] in [[Int(8), Int(32)], [Uint(8), Uint(32)]] {
        let [a, b, mut c, mut result] = product(rng, [factor, factor, sum, sum], [16, 16, 32]);
        for (addend, total) in c.values.iter_mut().zip(&mut result.values) {
            let distance = rng.i128(0..1 << 19);
            let near_a_limit = if rng.bool() { sum.min() + distance } else { sum.max() - distance };
            *total = (*total - *addend + near_a_limit).clamp(sum.min(), sum.max());
            *addend = near_a_limit;
        }
        let body = "m3 = coopMatMulAdd(m0, m1, m2, gl_MatrixOperandsSaturatingAccumulation);";
        check(&mut failures, rng, &[a, b, c, result], body);
    }
    failures.assert_none();
}

#[test]
fn arithmetic_on_components() {
    let (mut failures, rng) = (Failures::default(), &mut Rng::with_seed(3));
    for (&scalar, role) in WITH_ARITHMETIC.iter().zip(ROLES.into_iter().cycle()) {
        let [x, y] =
            [small(scalar), 1..=4].map(|range| Matrix::random(rng, scalar, role, [16, 16], range));
        let result = x.like(rng, scalar, |at| {
            let (x, y) = (x.values[at], y.values[at]);
            3 * (x + y) + (x - 2) + x.max(y)
        });
        let (ty, component) = (x.ty(), glsl_name(scalar));
        let body = format!(
            "m2 = (m0 + m1) * {component}(3) - -(m0 * m1 / m1 - {ty}(2));
            for (int i = 0; i < m2.length(); i++) m2[i] += max(m0[i], m1[i]);"
        );
        check(&mut failures, rng, &[x, y, result], &body);
    }
    failures.assert_none();
}

#[test]
fn conversions() {
    let (mut failures, rng) = (Failures::default(), &mut Rng::with_seed(4));
    let mut scalars = [WITH_ARITHMETIC.as_slice(), &[BFLOAT16, E4M3, E5M2]].concat();
    for role in ROLES {
        rng.shuffle(&mut scalars);
        let pairs = scalars.iter().zip(scalars.iter().cycle().skip(1));
        // One shader cannot have both a type and what it stands in for.
        for (&from, &to) in pairs.filter(|(from, to)| from.width().abs_diff(to.width()) != 64 - 16)
        {
            let range = if matches!(to, Uint(_)) { small(to) } else { small(from) };
            let source = Matrix::random(rng, from, role, [16, 16], range);
            let result = source.like(rng, to, |at| source.values[at]);
            let body = format!("m1 = {}(m0);", result.ty());
            check(&mut failures, rng, &[source, result], &body);
        }
    }
    failures.assert_none();
}
