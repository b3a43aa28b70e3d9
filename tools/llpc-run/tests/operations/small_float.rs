//! bfloat16 and the 8-bit floats, against a search among all values of each encoding.

use crate::kernel::Kernel;
use crate::number::Scalar::{Encoded, Float, Int, Uint};
use crate::number::{Domain, Expected, Number};
use crate::operation::{Operation, check};
use rspirv::dr::Operand;
use rspirv::spirv::FPEncoding::{self, BFloat16KHR, Float8E4M3EXT, Float8E5M2EXT};
use rspirv::spirv::{Capability, Decoration, FPRoundingMode, Op};

const ENCODINGS: [FPEncoding; 3] = [BFloat16KHR, Float8E4M3EXT, Float8E5M2EXT];

fn declare(kernel: &mut Kernel) {
    use Capability::{BFloat16DotProductKHR, BFloat16TypeKHR, Float8EXT};
    kernel.require(
        &[BFloat16TypeKHR, BFloat16DotProductKHR, Float8EXT],
        &["SPV_KHR_bfloat16", "SPV_EXT_float8"],
    );
}

/// The bits of the fraction, the bias of the exponent, and the code of the largest number.
fn format(encoding: FPEncoding) -> (u32, i32, u64) {
    match encoding {
        BFloat16KHR => (7, 127, 0x7f7f),
        Float8E4M3EXT => (3, 7, 0x7e),
        _ => (2, 15, 0x7b),
    }
}

fn sign_bit(encoding: FPEncoding) -> u64 {
    1 << (Encoded(encoding).width() - 1)
}

/// What a code without a sign would mean if no code were special.
fn magnitude(encoding: FPEncoding, code: u64) -> f64 {
    let (fraction_bits, bias, _) = format(encoding);
    let fraction = (code % (1 << fraction_bits)) as f64 / f64::from(1 << fraction_bits);
    match (code >> fraction_bits) as i32 {
        0 => fraction * 2f64.powi(1 - bias),
        exponent => (1.0 + fraction) * 2f64.powi(exponent - bias),
    }
}

fn decode(number: Number) -> f64 {
    let Encoded(encoding) = number.scalar else { panic!("{number:?} is no small float") };
    let code = number.bits % sign_bit(encoding);
    let value = match code.saturating_sub(format(encoding).2) {
        0 => magnitude(encoding, code),
        1 if encoding != Float8E4M3EXT => f64::INFINITY,
        _ => f64::NAN,
    };
    if code == number.bits { value } else { -value }
}

pub fn encode(encoding: FPEncoding, value: f64, mode: FPRoundingMode, saturates: bool) -> Expected {
    let (largest, size) = (format(encoding).2, value.abs());
    // A GPU may flush what is a denormal in 32 bits.
    if value.is_nan() || (size != 0.0 && size < f32::MIN_POSITIVE.into()) {
        return Expected::Anything;
    }
    let bits = (0..15).rev().map(|bit| 1 << bit);
    let fits = |code| code <= largest && magnitude(encoding, code) <= size;
    let low = bits.fold(0, |code, bit| if fits(code | bit) { code | bit } else { code });
    let (below, above) = (size - magnitude(encoding, low), magnitude(encoding, low + 1) - size);
    let grows = match mode {
        FPRoundingMode::RTE => above < below || (above == below && low % 2 == 1),
        FPRoundingMode::RTZ => false,
        FPRoundingMode::RTP => below > 0.0 && value > 0.0,
        FPRoundingMode::RTN => below > 0.0 && value < 0.0,
    };
    let code = (low + u64::from(grows || size.is_infinite())).min(largest + u64::from(!saturates));
    Expected::Bits((code + sign_bit(encoding) * u64::from(value.is_sign_negative())).into())
}

fn nearest(encoding: FPEncoding, value: f64) -> Expected {
    encode(encoding, value, FPRoundingMode::RTE, false)
}

#[test]
fn widening() {
    let mut operations = Vec::new();
    for encoding in ENCODINGS {
        let from = Encoded(encoding);
        let exact = |[a]: [Number; 1]| Some(decode(a)).filter(|a| !(*a as f32).is_subnormal());
        operations.extend(
            [16, 32, 64]
                .map(|width| Operation::scalar(Op::FConvert, from, exact).giving(Float(width))),
        );
        let truncated = |[a]: [Number; 1]| (decode(a).abs() < 2e9).then_some(decode(a) as i128);
        operations.push(Operation::scalar(Op::ConvertFToS, from, truncated).giving(Int(32)));
        for to in ENCODINGS.into_iter().filter(|&to| to != encoding) {
            let convert = Operation::scalar(Op::FConvert, from, move |[a]| nearest(to, decode(a)));
            operations.push(convert.giving(Encoded(to)));
        }
    }
    check(&operations, declare);
}

#[test]
fn narrowing() {
    use FPRoundingMode::*;
    let mut operations = Vec::new();
    for encoding in ENCODINGS {
        let narrow = |width, mode, saturates| {
            let reference = move |[a]: [f64; 1]| encode(encoding, a, mode, saturates);
            Operation::float(Op::FConvert, Float(width), reference).giving(Encoded(encoding))
        };
        operations.extend([16, 32, 64].map(|width| narrow(width, RTE, false)));
        operations.extend([RTZ, RTP, RTN].map(|mode| {
            let operand = Some(Operand::FPRoundingMode(mode));
            narrow(32, mode, false).decorated(Decoration::FPRoundingMode, operand)
        }));
        let from_int = |op: Op, int| {
            Operation::int(op, int, move |[a]| nearest(encoding, a as f64))
                .giving(Encoded(encoding))
        };
        operations
            .extend([from_int(Op::ConvertSToF, Int(32)), from_int(Op::ConvertUToF, Uint(16))]);
        if encoding != BFloat16KHR {
            let saturated = Decoration::SaturatedToLargestFloat8NormalConversionEXT;
            operations.push(narrow(32, RTE, true).decorated(saturated, None));
            let least_normal = magnitude(encoding, 1 << format(encoding).0);
            let largest = magnitude(encoding, format(encoding).2);
            operations.extend([least_normal, largest].map(|bound| {
                narrow(32, RTE, false).over(Domain::Range(-1.2 * bound, 1.2 * bound))
            }));
        }
    }
    // Just beyond a tie, which a first rounding to 32 bits would land on.
    let beyond_tie = Domain::OneOf(&[1.003_906_250_001, -1.011_718_749_999]);
    let rounded_once = Operation::float(Op::FConvert, Float(64), |[a]| nearest(BFloat16KHR, a));
    operations.push(rounded_once.giving(Encoded(BFloat16KHR)).over(beyond_tie));
    check(&operations, declare);
}

#[test]
fn dot_products() {
    let scalar = Encoded(BFloat16KHR);
    let dot = |count: u32| {
        let reference = move |all: &[Number]| {
            let (left, right) = all.split_at(count as usize);
            let products = left.iter().zip(right).map(|(&a, &b)| decode(a) * decode(b));
            vec![nearest(BFloat16KHR, products.sum())]
        };
        // The codes of 1 to 8, whose sums of products are exact in 32 bits.
        Operation::new(Op::Dot, [scalar.vector(count), scalar.vector(count)], scalar, reference)
            .over(Domain::Range(16256.0, 16640.0))
    };
    check(&[2, 3, 4].map(dot), declare);
}
