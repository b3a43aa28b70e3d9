//! Conversions between every pair of types, bit casts, and packing.

use crate::kernel::U32;
use crate::number::Scalar::{self, Float, Int, Uint};
use crate::number::{Domain, Expected, FLOATS, INTEGER_WIDTHS, Number, Type, ulps};
use crate::operation::{Operation, check};
use rspirv::spirv::{Capability, GlslStd450Op as Glsl, Op};

#[test]
fn between_widths() {
    let mut operations = Vec::new();
    for from in INTEGER_WIDTHS {
        for to in INTEGER_WIDTHS.into_iter().filter(|&to| to != from) {
            operations.push(Operation::int(Op::SConvert, Int(from), |[a]| a).giving(Int(to)));
            operations.push(Operation::int(Op::UConvert, Uint(from), |[a]| a).giving(Uint(to)));
        }
    }
    for from in FLOATS {
        let others = FLOATS.into_iter().filter(|&to| to != from);
        let convert = |to| Operation::float(Op::FConvert, from, |[a]| ulps(a, 0.5)).giving(to);
        operations.extend(others.map(convert));
    }
    operations.push(Operation::float(Op::QuantizeToF16, Float(32), |[a]| {
        let half = Float(16).round(a).float();
        if half.abs() < Float(16).least_normal() { 0.0 } else { half }
    }));
    check(&operations, |_| {});
}

#[test]
fn between_integers_and_floats() {
    let mut operations = Vec::new();
    for (float, width) in
        FLOATS.into_iter().flat_map(|float| INTEGER_WIDTHS.map(|width| (float, width)))
    {
        for (int, to_float, from_float) in [
            (Int(width), Op::ConvertSToF, Op::ConvertFToS),
            (Uint(width), Op::ConvertUToF, Op::ConvertFToU),
        ] {
            let fits =
                move |a: f64| a.is_finite() && (int.min()..=int.max()).contains(&(a as i128));
            let truncate =
                Operation::float(from_float, float, move |[a]| fits(a).then_some(a as i128));
            let range = Domain::Range(int.min() as f64, int.max() as f64);
            operations.push(truncate.clone().giving(int));
            operations.push(truncate.over(range).giving(int));
            operations.push(Operation::int(to_float, int, |[a]| ulps(a as f64, 0.5)).giving(float));
        }
    }
    check(&operations, |_| {});
}

/// The bits of all `parts`, lowest first, cut into the scalars of `to`.
fn recut(parts: &[Number], to: &Type) -> Vec<Number> {
    let whole = parts
        .iter()
        .rev()
        .fold(0, |whole, part| whole << part.scalar.width() | i128::from(part.bits));
    (0..)
        .zip(to.scalars())
        .map(|(index, scalar)| scalar.wrap(whole >> (index * scalar.width())))
        .collect()
}

fn reinterpretation(opcode: impl Into<crate::kernel::Opcode>, from: Type, to: Type) -> Operation {
    Operation::new(opcode, [from], to.clone(), move |parts| {
        // Hardware may quieten a signalling NaN that passes through it.
        let is_nan = |number: &Number| matches!(number.scalar, Float(_)) && number.float().is_nan();
        let defined = |piece: &Number| !is_nan(piece) && !parts.iter().any(is_nan);
        recut(parts, &to).into_iter().map(|piece| Some(piece).filter(defined).into()).collect()
    })
}

#[test]
fn bit_casts() {
    let pairs: [(Type, Type); 7] = [
        (Uint(8).vector(4), Float(32).into()),
        (Uint(8).vector(2), Float(16).into()),
        (Float(16).vector(2), U32.into()),
        (Int(16).vector(4), Float(32).vector(2)),
        (Int(16).vector(4), Uint(64).into()),
        (U32.vector(2), Float(64).into()),
        (U32.vector(4), Int(64).vector(2)),
    ];
    let both_ways = pairs.into_iter().flat_map(|(a, b)| [(a.clone(), b.clone()), (b, a)]);
    let mut operations: Vec<_> =
        both_ways.map(|(from, to)| reinterpretation(Op::Bitcast, from, to)).collect();
    operations.push(reinterpretation(Glsl::PackDouble2x32, U32.vector(2), Float(64).into()));
    operations.push(reinterpretation(Glsl::UnpackDouble2x32, Float(64).into(), U32.vector(2)));
    check(&operations, |_| {});
}

#[test]
fn bit_casts_of_long_vectors() {
    let pairs: [(Type, Type); 3] = [
        (Uint(8).vector(8), Uint(64).into()),
        (Int(16).vector(6), Float(32).vector(3)),
        (Uint(8).vector(16), Uint(16).vector(8)),
    ];
    let both_ways = pairs.into_iter().flat_map(|(a, b)| [(a.clone(), b.clone()), (b, a)]);
    let operations: Vec<_> =
        both_ways.map(|(from, to)| reinterpretation(Op::Bitcast, from, to)).collect();
    check(&operations, |kernel| {
        kernel.require(&[Capability::LongVectorEXT], &["SPV_EXT_long_vector"]);
    });
}

/// Packing into and unpacking from fields of type `field`.
fn normalized(pack: Glsl, unpack: Glsl, field: Scalar) -> [Operation; 2] {
    let count = 32 / field.width();
    let (scale, least) = (field.max() as f64, field.min().signum() as f64);
    let packed = move |floats: &[Number]| {
        let scaled = floats.iter().map(|float| float.float().clamp(least, 1.0) * scale);
        let near_tie = scaled.clone().any(|value| (value.fract().abs() - 0.5).abs() < 0.01);
        let fields: Vec<_> = scaled.map(|value| field.wrap(value.round() as i128)).collect();
        vec![(!near_tie).then(|| recut(&fields, &U32.into())[0]).into()]
    };
    let unpacked = move |word: &[Number]| -> Vec<Expected> {
        let fields = recut(word, &field.vector(count));
        fields.iter().map(|field| ulps((field.int() as f64 / scale).max(-1.0), 2.5)).collect()
    };
    [
        Operation::new(pack, [Float(32).vector(count)], U32, packed)
            .over(Domain::Range(-1.25, 1.25)),
        Operation::new(unpack, [U32], Float(32).vector(count), unpacked),
    ]
}

#[test]
fn packing() {
    let halves = [
        Operation::new(Glsl::PackHalf2x16, [Float(32).vector(2)], U32, |floats| {
            let halves: Vec<_> =
                floats.iter().map(|float| Float(16).round(float.float())).collect();
            vec![recut(&halves, &U32.into())[0].into()]
        })
        .over(Domain::OneOf(&[
            0.0,
            -0.0,
            1.0,
            -2.5,
            65504.0,
            0.333251953125,
            f64::INFINITY,
        ])),
        Operation::new(Glsl::UnpackHalf2x16, [U32], Float(32).vector(2), |word| {
            let halves = recut(word, &Float(16).vector(2));
            halves.iter().map(|half| half.float().into()).collect()
        }),
    ];
    let operations = [
        halves,
        normalized(Glsl::PackUnorm4x8, Glsl::UnpackUnorm4x8, Uint(8)),
        normalized(Glsl::PackSnorm4x8, Glsl::UnpackSnorm4x8, Int(8)),
        normalized(Glsl::PackUnorm2x16, Glsl::UnpackUnorm2x16, Uint(16)),
        normalized(Glsl::PackSnorm2x16, Glsl::UnpackSnorm2x16, Int(16)),
    ];
    check(operations.as_flattened(), |_| {});
}
