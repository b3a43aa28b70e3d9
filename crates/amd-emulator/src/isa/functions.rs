//! What each arithmetic mnemonic computes, by its stem.

use super::operation::{Formula, Function, Mnemonic, Type, class_test};
use crate::error::{Fault, Result};
use crate::float::{Mode, frexp, ldexp, maximum, minimum};
use crate::wave::whole_quads;
use std::f64::consts::TAU;

const U32: Type = Type::Unsigned(32);

/// The formula of an arithmetic mnemonic.
pub fn formula(mnemonic: Mnemonic<'_>) -> Result<Formula> {
    let Mnemonic { stem, result, source } = mnemonic;
    let floating = matches!(result, Type::Float(_)) || matches!(source, Type::Float(_));
    let function = match floating {
        true => fused(stem).or_else(|| float(stem)).or_else(|| cube(stem)),
        false => arithmetic(stem).or_else(|| bitwise(stem)).or_else(|| bit_field(stem)),
    };
    let sources = match stem {
        "cndmask" | "add_co_ci" | "sub_co_ci" | "subrev_co_ci" => [source, source, Type::Mask],
        "ldexp" => [source, Type::Signed(source.width().min(32)), U32],
        "cvt_pk" if result.width() == 8 => return Ok(insert_byte()),
        "pack_ll" | "pack_lh" | "pack_hl" | "pack_hh" => [U32; 3],
        _ => [source, source, result],
    };
    let mut formula = Formula::new(function.ok_or(Fault::Unknown)?, result, sources);
    formula.mode_override = match stem {
        "rcp" | "rcp_iflag" | "rsq" | "sqrt" | "exp" | "log" => (Mode::F32_DENORMALS, 0),
        "cvt_pk_rtz" => (0, Mode::F16_TOWARD_ZERO),
        // A fraction never rounds up to one.
        "fract" => (0, Mode::TOWARD_ZERO),
        _ => (0, 0),
    };
    Ok(formula)
}

/// The formula of a comparison such as `lt_f32`.
pub fn comparison(name: &str) -> Result<Formula> {
    const RELATIONS: [&str; 16] = [
        "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq",
        "nlt", "t",
    ];
    let Mnemonic { stem, source, .. } = Mnemonic::parse(name)?;
    let stem = match stem {
        "class" => return Ok(class_test(source)),
        "ne" => "lg",
        _ => stem,
    };
    let relations = RELATIONS.iter().position(|&known| known == stem).ok_or(Fault::Unknown)?;
    Ok(Formula::new(Function::Compare(relations as u8), Type::Mask, [source; 3]))
}

/// The formula of an atomic, over the old value, the operand and the value to compare with.
pub fn atomic(stem: &str, ty: Type) -> Result<Formula> {
    let function = Function::Integer(match stem {
        "swap" | "storexchg" => |[_, new, _], _| new,
        "cmpswap" | "cmpstore" => |[old, new, expected], _| if old == expected { new } else { old },
        // Before gfx11, LDS takes the two the other way round.
        "cmpst" => |[old, expected, new], _| if old == expected { new } else { old },
        "inc" => |[old, limit, _], _| if old >= limit { 0 } else { old + 1 },
        "dec" => |[old, limit, _], _| if old == 0 || old > limit { limit } else { old - 1 },
        "add" | "sub" | "min" | "max" | "and" | "or" | "xor" => {
            return formula(Mnemonic { stem, result: ty, source: ty });
        }
        _ => return Err(Fault::Unknown),
    });
    Ok(Formula::new(function, ty, [ty; 3]))
}

fn arithmetic(stem: &str) -> Option<Function> {
    Some(Function::Integer(match stem {
        "mov" | "cvt" | "sext" | "pack" | "cvt_pk" => |[a, ..], _| a,
        "cndmask" => |[a, b, c], _| if c != 0 { b } else { a },
        "cselect" => |[a, b, c], _| if c != 0 { a } else { b },
        "add" | "add_nc" | "add_co" => |[a, b, _], _| a + b,
        "add3" | "addc" | "add_co_ci" => |[a, b, c], _| a + b + c,
        "sub" | "sub_nc" | "sub_co" => |[a, b, _], _| a - b,
        "subb" | "sub_co_ci" => |[a, b, c], _| a - b - c,
        "subrev_nc" | "subrev_co" | "subrev_co_ci" => |[a, b, c], _| b - a - c,
        "mul" | "mul_lo" => |[a, b, _], _| a.wrapping_mul(b),
        "mul_hi" => |[a, b, _], _| (a * b) >> 32,
        "mad" => |[a, b, c], _| a * b + c,
        "abs" => |[a, ..], _| a.abs(),
        "absdiff" => |[a, b, _], _| i128::from((a - b) as i32).abs(),
        "min" => |[a, b, _], _| a.min(b),
        "max" => |[a, b, _], _| a.max(b),
        "min3" => |[a, b, c], _| a.min(b).min(c),
        "max3" => |[a, b, c], _| a.max(b).max(c),
        "med3" => |[a, b, c], _| c.clamp(a.min(b), a.max(b)),
        "minmax" => |[a, b, c], _| a.min(b).max(c),
        "maxmin" => |[a, b, c], _| a.max(b).min(c),
        "xad" => |[a, b, c], _| (a ^ b) + c,
        "lshl_add" => |[a, b, c], _| (a << (b & 31)) + c,
        "add_lshl" => |[a, b, c], _| (a + b) << (c & 31),
        "lshl1_add" => |[a, b, _], _| (a << 1) + b,
        "lshl2_add" => |[a, b, _], _| (a << 2) + b,
        "lshl3_add" => |[a, b, _], _| (a << 3) + b,
        "lshl4_add" => |[a, b, _], _| (a << 4) + b,
        _ => return None,
    }))
}

fn bitwise(stem: &str) -> Option<Function> {
    Some(Function::Integer(match stem {
        "not" => |[a, ..], _| !a,
        "and" => |[a, b, _], _| a & b,
        "or" | "or3" => |[a, b, c], _| a | b | c,
        "xor" | "xor3" => |[a, b, c], _| a ^ b ^ c,
        "nand" => |[a, b, _], _| !(a & b),
        "nor" => |[a, b, _], _| !(a | b),
        "xnor" => |[a, b, _], _| !(a ^ b),
        "and_not0" => |[a, b, _], _| !a & b,
        "and_not1" => |[a, b, _], _| a & !b,
        "or_not0" => |[a, b, _], _| !a | b,
        "or_not1" => |[a, b, _], _| a | !b,
        "and_or" => |[a, b, c], _| a & b | c,
        "lshl_or" => |[a, b, c], _| a << (b & 31) | c,
        "wqm" => |[a, ..], _| whole_quads(a as u64).into(),
        "quadmask" => {
            |[a, ..], _| (0..16).map(|at| i128::from(a >> (4 * at) & 15 != 0) << at).sum()
        }
        "lshl" => |[a, b, _], width| a << position(b, width),
        "lshr" | "ashr" => |[a, b, _], width| a >> position(b, width),
        "bitset0" => |[a, b, _], width| a & !(1 << position(b, width)),
        "bitset1" => |[a, b, _], width| a | 1 << position(b, width),
        "bitcmp0" => |[a, b, _], width| !a >> position(b, width) & 1,
        "bitcmp1" => |[a, b, _], width| a >> position(b, width) & 1,
        "lshlrev" => |[a, b, _], width| b << position(a, width),
        "lshrrev" | "ashrrev" => |[a, b, _], width| b >> position(a, width),
        _ => return None,
    }))
}

fn bit_field(stem: &str) -> Option<Function> {
    Some(Function::Integer(match stem {
        "bfi" => |[a, b, c], _| a & b | !a & c,
        "bfm" => |[a, b, _], width| ones(position(a, width)) << position(b, width),
        "bfe" => |[a, b, c], _| a >> (b & 31) & ones(position(c, 32)),
        "bfe_signed" => |[a, b, c], _| sign_extend(a >> (b & 31), position(c, 32)),
        "bfe_packed" => |[a, b, _], width| a >> position(b, width) & ones(packed_width(b)),
        "bfe_packed_signed" => {
            |[a, b, _], width| sign_extend(a >> position(b, width), packed_width(b))
        }
        "alignbit" => |[a, b, c], _| (a << 32 | b) >> (c & 31),
        "alignbyte" => |[a, b, c], _| (a << 32 | b) >> (8 * (c & 3)),
        "perm" => |[a, b, c], _| permute_bytes(a << 32 | b, c),
        "brev" | "bfrev" => |[a, ..], width| ((a as u64).reverse_bits() >> (64 - width)).into(),
        "bitreplicate" => |[a, ..], _| (0..32).map(|bit| (a >> bit & 1) * (3 << (2 * bit))).sum(),
        "bcnt" | "bcnt1" => |[a, b, _], _| i128::from(a.count_ones()) + b,
        "bcnt0" => |[a, ..], width| (width - a.count_ones()).into(),
        "mbcnt_lo" => |[a, b, lane], _| i128::from((a & ones(lane as u32)).count_ones()) + b,
        "mbcnt_hi" => |[a, b, lane], _| i128::from((a << 32 & ones(lane as u32)).count_ones()) + b,
        "ctz" => |[a, ..], _| if a == 0 { -1 } else { a.trailing_zeros().into() },
        "clz" | "cls" => |[a, ..], width| leading_sign_bits(a, width),
        "pack_ll" => |[a, b, _], _| a & 0xffff | b << 16,
        "pack_lh" => |[a, b, _], _| a & 0xffff | b & !0xffff,
        "pack_hl" => |[a, b, _], _| a >> 16 | b << 16,
        "pack_hh" => |[a, b, _], _| a >> 16 | b & !0xffff,
        _ => return None,
    }))
}

fn fused(stem: &str) -> Option<Function> {
    Some(Function::Fused(match stem {
        "add" => |[a, b, _]| [a, 1.0, b],
        "sub" => |[a, b, _]| [b, -1.0, a],
        "subrev" => |[a, b, _]| [a, -1.0, b],
        "mul" => |[a, b, _]| [a, b, -0.0],
        "fma" | "fmac" | "fmaak" | "fmamk" | "div_fmas" => |operands| operands,
        "mul_dx9_zero" => |[a, b, _]| if a == 0.0 || b == 0.0 { [0.0; 3] } else { [a, b, -0.0] },
        "fma_dx9_zero" | "fmac_dx9_zero" => {
            |[a, b, c]| if a == 0.0 || b == 0.0 { [0.0, -0.0, c] } else { [a, b, c] }
        }
        _ => return None,
    }))
}

fn float(stem: &str) -> Option<Function> {
    Some(Function::Float(match stem {
        "cvt" | "cvt_pk" | "cvt_pk_rtz" => |[a, ..]| a,
        "cvt_floor" | "floor" => |[a, ..]| a.floor(),
        "cvt_nearest" => |[a, ..]| (a + 0.5).floor(),
        "cvt_off" => |[a, ..]| a / 16.0,
        "cvt_pk_unorm" => |[a, ..]| (a.clamp(0.0, 1.0) * 65535.0).round_ties_even(),
        "cvt_pk_snorm" => |[a, ..]| (a.clamp(-1.0, 1.0) * 32767.0).round_ties_even(),
        "ceil" => |[a, ..]| a.ceil(),
        "trunc" => |[a, ..]| a.trunc(),
        "rndne" => |[a, ..]| a.round_ties_even(),
        "fract" => |[a, ..]| (a - a.floor()).clamp(0.0, 1_f64.next_down()),
        "min" => |[a, b, _]| minimum(a, b),
        "max" => |[a, b, _]| maximum(a, b),
        "min3" => |[a, b, c]| minimum(minimum(a, b), c),
        "max3" => |[a, b, c]| maximum(maximum(a, b), c),
        "minmax" => |[a, b, c]| maximum(minimum(a, b), c),
        "maxmin" => |[a, b, c]| minimum(maximum(a, b), c),
        "med3" => median,
        "minimum" => |[a, b, _]| strictly(minimum, a, b),
        "maximum" => |[a, b, _]| strictly(maximum, a, b),
        "minimum3" => |[a, b, c]| strictly(minimum, strictly(minimum, a, b), c),
        "maximum3" => |[a, b, c]| strictly(maximum, strictly(maximum, a, b), c),
        "minimummaximum" => |[a, b, c]| strictly(maximum, strictly(minimum, a, b), c),
        "maximumminimum" => |[a, b, c]| strictly(minimum, strictly(maximum, a, b), c),
        "rcp" | "rcp_iflag" => |[a, ..]| a.recip(),
        "rsq" => |[a, ..]| a.sqrt().recip(),
        "sqrt" => |[a, ..]| a.sqrt(),
        "exp" => |[a, ..]| a.exp2(),
        "log" => |[a, ..]| a.log2(),
        "sin" => |[turns, ..]| (turns.fract() * TAU).sin(),
        "cos" => |[turns, ..]| (turns.fract() * TAU).cos(),
        "ldexp" => |[a, b, _]| ldexp(a, b),
        "frexp_mant" => |[a, ..]| frexp(a).0,
        "frexp_exp" => |[a, ..]| frexp(a).1,
        // The division sequence only refines a quotient, which its last step can simply compute.
        "div_scale" => |[a, ..]| a,
        "div_fixup" => |[_, divisor, dividend]| dividend / divisor,
        _ => return None,
    }))
}

fn cube(stem: &str) -> Option<Function> {
    Some(Function::Float(match stem {
        "cubeid" => |direction| cube_face(direction)[0],
        "cubesc" => |direction| cube_face(direction)[1],
        "cubetc" => |direction| cube_face(direction)[2],
        "cubema" => |direction| cube_face(direction)[3] * 2.0,
        _ => return None,
    }))
}

/// The face that a direction hits, the two coordinates on it, and the major axis.
fn cube_face([x, y, z]: [f64; 3]) -> [f64; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, z] } else { [4.0, x, -y, z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, y] } else { [2.0, x, z, y] }
    } else if x < 0.0 {
        [1.0, z, -y, x]
    } else {
        [0.0, -z, -y, x]
    }
}

/// Gives a NaN if either operand is one.
fn strictly(choose: fn(f64, f64) -> f64, a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { a + b } else { choose(a, b) }
}

fn median([a, b, c]: [f64; 3]) -> f64 {
    match a.is_nan() || b.is_nan() || c.is_nan() {
        true => minimum(minimum(a, b), c),
        false => maximum(minimum(a, b), minimum(maximum(a, b), c)),
    }
}

/// `v_cvt_pk_u8_f32`.
fn insert_byte() -> Formula {
    let insert = |[value, index, dword]: [f64; 3]| {
        let mut bytes = (dword as u32).to_le_bytes();
        bytes[index as usize & 3] = value.round_ties_even() as u8;
        u32::from_le_bytes(bytes).into()
    };
    Formula::new(Function::Float(insert), U32, [Type::Float(32), U32, U32])
}

/// A shift amount or bit index, of which the hardware reads only the low bits.
fn position(operand: i128, width: u32) -> u32 {
    operand as u32 & (width - 1)
}

/// The width of a field, from the second operand of `s_bfe`.
fn packed_width(operand: i128) -> u32 {
    (operand as u32 >> 16 & 0x7f).min(64)
}

fn ones(count: u32) -> i128 {
    (1 << count) - 1
}

fn sign_extend(value: i128, width: u32) -> i128 {
    if width == 0 { 0 } else { value << (128 - width) >> (128 - width) }
}

fn leading_sign_bits(value: i128, width: u32) -> i128 {
    match if value < 0 { !value } else { value } {
        0 => -1,
        magnitude => (width - 1 - magnitude.ilog2()).into(),
    }
}

fn permute_bytes(bytes: i128, selectors: i128) -> i128 {
    let pick = |selector: u8| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => 0xff * (bytes >> (16 * (selector - 8) + 15) & 1) as u8,
        12 => 0,
        _ => 0xff,
    };
    u32::from_le_bytes((selectors as u32).to_le_bytes().map(pick)).into()
}
