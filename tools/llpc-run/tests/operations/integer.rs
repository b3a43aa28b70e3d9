//! Integer and Boolean operations at each width.

use crate::kernel::U32;
use crate::number::Scalar::{self, Bool, Int, Uint};
use crate::number::{Domain, INTEGER_WIDTHS, Number, Type};
use crate::operation::{Operation, check};
use rspirv::dr::Operand;
use rspirv::spirv::{Capability, GlslStd450Op as Glsl, Op, PackedVectorFormat};

fn at_each_width(table: fn(Scalar, Scalar) -> Vec<Operation>) -> Vec<Operation> {
    INTEGER_WIDTHS.into_iter().flat_map(|width| table(Int(width), Uint(width))).collect()
}

#[test]
fn arithmetic() {
    let table = |int: Scalar, uint: Scalar| {
        let divisible = move |a, b| b != 0 && (a, b) != (int.min(), -1);
        let shift = Domain::Range(0.0, f64::from(int.width() - 1));
        vec![
            Operation::int(Op::IAdd, int, |[a, b]| a + b),
            Operation::int(Op::ISub, uint, |[a, b]| a - b),
            Operation::int(Op::IMul, int, |[a, b]| a * b),
            Operation::int(Op::SNegate, int, |[a]| -a),
            Operation::int(Op::UDiv, uint, |[a, b]| a.checked_div(b)),
            Operation::int(Op::UMod, uint, |[a, b]| a.checked_rem(b)),
            Operation::int(Op::SDiv, int, move |[a, b]| divisible(a, b).then(|| a / b)),
            Operation::int(Op::SRem, int, move |[a, b]| divisible(a, b).then(|| a % b)),
            Operation::int(Op::SMod, int, move |[a, b]| divisible(a, b).then(|| (a % b + b) % b)),
            Operation::int(Op::Not, int, |[a]| !a),
            Operation::int(Op::BitwiseAnd, int, |[a, b]| a & b),
            Operation::int(Op::BitwiseOr, int, |[a, b]| a | b),
            Operation::int(Op::BitwiseXor, int, |[a, b]| a ^ b),
            Operation::int(Op::ShiftLeftLogical, int, |[a, b]| a << b).operand(1, U32, shift),
            Operation::int(Op::ShiftRightLogical, uint, |[a, b]| a >> b).operand(1, uint, shift),
            Operation::int(Op::ShiftRightArithmetic, int, |[a, b]| a >> b).operand(
                1,
                Uint(8),
                shift,
            ),
            Operation::int(Glsl::SAbs, int, |[a]| a.abs()),
            Operation::int(Glsl::SSign, int, |[a]| a.signum()),
            Operation::int(Glsl::SMin, int, |[a, b]| a.min(b)),
            Operation::int(Glsl::UMin, uint, |[a, b]| a.min(b)),
            Operation::int(Glsl::SMax, int, |[a, b]| a.max(b)),
            Operation::int(Glsl::UMax, uint, |[a, b]| a.max(b)),
            Operation::int(Glsl::SClamp, int, |[x, a, b]| (a <= b).then(|| x.clamp(a, b))),
            Operation::int(Glsl::UClamp, uint, |[x, a, b]| (a <= b).then(|| x.clamp(a, b))),
            Operation::int(Op::Select, int, |[c, a, b]| if c == 1 { a } else { b }).operand(
                0,
                Bool,
                Domain::All,
            ),
        ]
    };
    check(&at_each_width(table), |_| {});
}

#[test]
fn comparisons() {
    let mut operations = at_each_width(|int, uint| {
        type Test = fn(&i128, &i128) -> bool;
        let tests: [(Op, Scalar, Test); 10] = [
            (Op::IEqual, int, i128::eq),
            (Op::INotEqual, uint, i128::ne),
            (Op::SLessThan, int, i128::lt),
            (Op::ULessThan, uint, i128::lt),
            (Op::SLessThanEqual, int, i128::le),
            (Op::ULessThanEqual, uint, i128::le),
            (Op::SGreaterThan, int, i128::gt),
            (Op::UGreaterThan, uint, i128::gt),
            (Op::SGreaterThanEqual, int, i128::ge),
            (Op::UGreaterThanEqual, uint, i128::ge),
        ];
        tests
            .map(|(op, ty, test)| Operation::int(op, ty, move |[a, b]| test(&a, &b)).giving(Bool))
            .into()
    });
    operations.extend([
        Operation::int(Op::LogicalNot, Bool, |[a]| a == 0),
        Operation::int(Op::LogicalAnd, Bool, |[a, b]| a & b),
        Operation::int(Op::LogicalOr, Bool, |[a, b]| a | b),
        Operation::int(Op::LogicalEqual, Bool, |[a, b]| a == b),
        Operation::int(Op::LogicalNotEqual, Bool, |[a, b]| a != b),
        Operation::new(Op::Any, [Bool.vector(3)], Bool, |v| {
            vec![v.iter().any(|b| b.bits == 1).into()]
        }),
        Operation::new(Op::All, [Bool.vector(3)], Bool, |v| {
            vec![v.iter().all(|b| b.bits == 1).into()]
        }),
    ]);
    check(&operations, |_| {});
}

#[test]
fn bit_fields() {
    let mut operations = at_each_width(|int, uint| {
        let width = i128::from(int.width());
        let extract = move |[base, offset, count]: [i128; 3]| {
            let field =
                || if count == 0 { 0 } else { base << (128 - offset - count) >> (128 - count) };
            (offset + count <= width).then(field)
        };
        let insert = move |[base, field, offset, count]: [i128; 4]| {
            let mask = ((1_i128 << count) - 1) << offset;
            (offset + count <= width).then_some(base & !mask | field << offset & mask)
        };
        let unsigned =
            move |operands: [i128; 3]| Some(extract(operands)? & ((1 << operands[2]) - 1));
        vec![
            Operation::int(Op::BitCount, uint, |[a]| i128::from(a.count_ones())).giving(U32),
            Operation::int(Op::BitReverse, uint, move |[a]| a.reverse_bits() >> (128 - width)),
            Operation::int(Op::BitFieldSExtract, int, extract).with_field(1),
            Operation::int(Op::BitFieldUExtract, uint, unsigned).with_field(1),
            Operation::int(Op::BitFieldInsert, uint, insert).with_field(2),
        ]
    });
    let highest = |a: i128| a.checked_ilog2().map_or(-1, i128::from);
    operations.extend([
        Operation::int(Glsl::FindILsb, Int(32), move |[a]| highest(a & -a)),
        Operation::int(Glsl::FindUMsb, U32, move |[a]| highest(a)),
        Operation::int(Glsl::FindSMsb, Int(32), move |[a]| highest(a.max(!a))),
    ]);
    check(&operations, |_| {});
}

#[test]
fn extended_arithmetic() {
    let table = |int: Scalar, uint: Scalar| {
        let both_halves = |op, ty: Scalar, whole: fn(i128, i128) -> i128, mask: i128| {
            Operation::new(op, [ty; 2], Type::Struct(vec![ty.into(); 2]), move |operands| {
                let whole = whole(operands[0].int(), operands[1].int());
                vec![whole.into(), (whole >> ty.width() & mask).into()]
            })
        };
        vec![
            both_halves(Op::IAddCarry, uint, i128::wrapping_add, 1),
            both_halves(Op::ISubBorrow, uint, i128::wrapping_sub, 1),
            both_halves(Op::UMulExtended, uint, i128::wrapping_mul, -1),
            both_halves(Op::SMulExtended, int, i128::wrapping_mul, -1),
        ]
    };
    check(&at_each_width(table), |_| {});
}

/// The dot product of two vectors of `count`, plus any accumulator after them.
fn dot(operands: &[Number], count: usize, result: Scalar) -> Option<i128> {
    let products = (0..count).map(|index| operands[index].int() * operands[count + index].int());
    let Some(accumulator) = operands.get(2 * count) else { return Some(products.sum()) };
    // Only the last addition saturates; an earlier overflow is undefined.
    let (negative, positive): (Vec<_>, Vec<_>) = products.partition(|&product| product < 0);
    let (negative, positive): (i128, i128) = (negative.iter().sum(), positive.iter().sum());
    let sum = (negative + positive + accumulator.int()).clamp(result.min(), result.max());
    (result.min() <= negative && positive <= result.max()).then_some(sum)
}

/// The same on two words, each of which packs four of its `bytes`.
fn packed_dot(op: Op, operands: &[Scalar], bytes: [Scalar; 2], result: Scalar) -> Operation {
    let reference = move |words: &[Number]| {
        let unpack = |side: usize| bytes[side].read_all(&words[side].bits.to_le_bytes()[..4]);
        vec![dot(&[&unpack(0), &unpack(1), &words[2..]].concat(), 4, result).into()]
    };
    let format = Operand::PackedVectorFormat(PackedVectorFormat::PackedVectorFormat4x8Bit);
    Operation::new(op, operands.iter().copied(), result, reference).with_literal(format)
}

#[test]
fn dot_products() {
    let mut operations = Vec::new();
    for (from, count, to) in
        [(8, 4, 32), (8, 2, 8), (8, 3, 16), (16, 2, 32), (16, 4, 64), (32, 3, 64), (32, 2, 32)]
    {
        for (plain, saturating, left, right, result) in [
            (Op::SDot, Op::SDotAccSat, Int(from), Int(from), Int(to)),
            (Op::UDot, Op::UDotAccSat, Uint(from), Uint(from), Uint(to)),
            (Op::SUDot, Op::SUDotAccSat, Int(from), Uint(from), Int(to)),
        ] {
            let reference =
                move |operands: &[Number]| vec![dot(operands, count as usize, result).into()];
            let types = [left.vector(count), right.vector(count), result.into()];
            operations.push(Operation::new(plain, types[..2].to_vec(), result, reference));
            operations.push(Operation::new(saturating, types, result, reference));
            if (from, count) == (8, 4) {
                operations.push(packed_dot(plain, &[U32, U32], [left, right], result));
                operations.push(packed_dot(saturating, &[U32, U32, result], [left, right], result));
            }
        }
    }
    let capabilities = [
        Capability::DotProduct,
        Capability::DotProductInputAll,
        Capability::DotProductInput4x8BitPacked,
    ];
    check(&operations, |kernel| kernel.require(&capabilities, &["SPV_KHR_integer_dot_product"]));
}
