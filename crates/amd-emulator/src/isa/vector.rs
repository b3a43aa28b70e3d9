//! Vector arithmetic.
//!
//! An instruction is one or two operations that all read before any writes. That covers packed
//! halves, conversions of pairs, swaps and dual issue alike.

use super::cross_lane::{Fetch, Swizzle};
use super::functions::{comparison, formula};
use super::operation::{Formula, Function, Mnemonic, Operation, Type};
use super::{Action, on_wave};
use crate::Generation;
use crate::error::{Fault, Result};
use crate::syntax::{EXEC, Operand, Part, Place, Text, VCC};
use crate::wave::{MAX_LANES, Wave, lanes, split};

const U32: Type = Type::Unsigned(32);
const F16: Type = Type::Float(16);
const F32: Type = Type::Float(32);

/// An operation over all active lanes.
struct Step {
    operation: Operation,
    register: usize,
    carry: Option<usize>,
    swizzle: Option<Swizzle>,
    /// Whether the operation's first source is the instruction's, which alone is swizzled.
    has_first_source: bool,
    insertion: Option<Insertion>,
}

/// Where gfx10's SDWA puts a result, and what becomes of the register's other bits.
#[derive(Clone, Copy)]
struct Insertion {
    part: Part,
    keeps_others: bool,
    extends_sign: bool,
}

impl Insertion {
    fn parse(text: &Text<'_>) -> Option<Self> {
        let others = text.modifier("dst_unused")?;
        let (keeps_others, extends_sign) = (others == "UNUSED_PRESERVE", others == "UNUSED_SEXT");
        Some(Self { part: text.part("dst_sel")?, keeps_others, extends_sign })
    }

    fn apply(self, old: u32, result: u32) -> u32 {
        let low = Part { first: 0, ..self.part }.extract(result, self.extends_sign);
        low << self.part.first | if self.keeps_others { old & !self.part.mask() } else { 0 }
    }
}

struct Results {
    values: [u64; MAX_LANES],
    written: u64,
    /// The lanes that compared true, or that carried.
    flags: u64,
}

impl Step {
    fn evaluate(&self, wave: &Wave) -> Results {
        let Self { operation, swizzle, .. } = self;
        let mut results = Results { values: [0; MAX_LANES], written: 0, flags: 0 };
        let exec = wave.exec();
        for lane in lanes(exec) {
            let mut sources = operation.sources(wave, lane);
            match swizzle.as_ref().map(|swizzle| swizzle.fetch(lane, exec)) {
                Some(Fetch::Skip) => continue,
                Some(_) if !self.has_first_source => {}
                Some(Fetch::Lane(other)) => sources[0] = operation.source(wave, 0, other),
                Some(Fetch::Zero) => sources[0] = 0,
                None => {}
            }
            let outcome = operation.formula.apply(sources, wave.mode);
            let flag = if self.carry.is_some() { outcome.overflow } else { outcome.bits != 0 };
            results.values[lane] = outcome.bits;
            results.written |= 1 << lane;
            results.flags |= u64::from(flag) << lane;
        }
        results
    }

    fn commit(&self, wave: &mut Wave, results: &Results) {
        let (result, high) = (self.operation.formula.result, self.operation.destination.high);
        if result == Type::Mask {
            return wave.set_mask(self.register, results.flags);
        }
        for lane in lanes(results.written) {
            let value = results.values[lane];
            match (self.insertion, result.width()) {
                (Some(insertion), _) => {
                    let dword = &mut wave.vgprs[self.register][lane];
                    *dword = insertion.apply(*dword, value as u32);
                }
                (_, 16) => wave.set_half(self.register, lane, high, value as u16),
                _ => wave.set_vector(self.register, lane, &split(value)[..result.dwords()]),
            }
        }
        if let Some(carry) = self.carry {
            wave.set_mask(carry, results.flags);
        }
    }
}

pub fn decode(parts: &[Text<'_>], generation: Generation) -> Result<Action> {
    let mut steps = Vec::new();
    for text in parts {
        let name = text.name.trim_start_matches("v_").trim_start_matches("dual_");
        for mut operation in operations(name, text, generation)? {
            operation.formula = operation.formula.modified(text);
            let register = match operation.formula.result {
                Type::Mask => operation.destination.scalar()?,
                _ => operation.destination.vector()?,
            };
            let carry = has_carry(name).then(|| text.operand(1)?.scalar()).transpose()?;
            let (swizzle, insertion) = (Swizzle::parse(text), Insertion::parse(text));
            let has_first_source = steps.is_empty() || name.starts_with("pk_");
            steps.push(Step { operation, register, carry, swizzle, has_first_source, insertion });
        }
    }
    if steps.len() > 1 && steps[0].insertion.take().is_some_and(|it| it.part.width < 32) {
        return Err(Fault::Unknown);
    }
    steps.iter_mut().skip(1).for_each(|step| step.insertion = None);
    on_wave(move |wave| {
        let first = steps[0].evaluate(wave);
        if let Some(second) = steps.get(1) {
            second.commit(wave, &second.evaluate(wave));
        }
        steps[0].commit(wave, &first);
    })
}

/// Whether the second operand is a mask that receives the carries.
fn has_carry(name: &str) -> bool {
    name.contains("_co_")
        || ["div_scale", "mad_u64", "mad_i64"].iter().any(|stem| name.starts_with(stem))
}

fn operations(name: &str, text: &Text<'_>, generation: Generation) -> Result<Vec<Operation>> {
    if let Some(name) = name.strip_prefix("pk_") {
        return packed(Mnemonic::parse(name)?, text, generation);
    }
    if name.starts_with("fma_mix") {
        return Ok(vec![mixed(name, text)?]);
    }
    if name.starts_with("dot") {
        return Ok(vec![dot(name, text)?]);
    }
    let mut operands = select_halves(text);
    let results = usize::from(!name.starts_with("cmpx_")) + usize::from(has_carry(name));
    for (source, key) in operands.iter_mut().skip(results).zip(["src0_sel", "src1_sel"]) {
        source.part = text.part(key);
    }
    let (&destination, sources) = operands.split_first().ok_or(Fault::Unknown)?;
    let single =
        |formula, destination, sources| Ok(vec![Operation::new(formula, destination, sources)]);
    if let Some(relation) = name.strip_prefix("cmpx_") {
        return single(comparison(relation)?, Place::Scalar(EXEC).into(), &operands);
    }
    if let Some(relation) = name.strip_prefix("cmp_") {
        return single(comparison(relation)?, destination, sources);
    }
    if let Some(byte) = name.strip_prefix("cvt_f32_ubyte") {
        let index = Place::Integer(byte.parse().map_err(|_| Fault::Unknown)?).into();
        let convert = Function::Float(|[dword, index, _]| {
            f64::from((dword as u32 >> (8 * index as u32)) as u8)
        });
        return single(
            Formula::new(convert, F32, [U32; 3]),
            destination,
            &[*sources.first().ok_or(Fault::Unknown)?, index],
        );
    }
    let sources = sources.get(usize::from(has_carry(name))..).ok_or(Fault::Unknown)?;
    regular(Mnemonic::parse(name)?, destination, sources)
}

/// The operands, with the halves that `op_sel` picks. It lists the sources, then the destination.
fn select_halves(text: &Text<'_>) -> Vec<Operand> {
    let mut operands = text.operands.clone();
    let mut selects = text.list("op_sel");
    if text.name.starts_with("v_cmp") {
        operands
            .iter_mut()
            .skip(usize::from(text.name.starts_with("v_cmp_")))
            .zip(selects)
            .for_each(select);
    } else if !selects.is_empty() {
        selects.rotate_right(1);
        operands.iter_mut().zip(selects).for_each(select);
    }
    operands
}

fn select((operand, high): (&mut Operand, usize)) {
    operand.high |= high == 1;
}

fn regular(
    mnemonic: Mnemonic<'_>,
    destination: Operand,
    sources: &[Operand],
) -> Result<Vec<Operation>> {
    let signed = matches!(mnemonic.result, Type::Signed(_));
    let named = |stem| formula(Mnemonic { stem, ..mnemonic });
    let implied = |extra: Operand| [sources, &[extra]].concat();
    let pair = |formula: Formula| {
        let halves = sources.iter().zip([false, true]);
        Ok(halves
            .map(|(&source, high)| Operation::new(formula, destination.half(high), &[source]))
            .collect())
    };
    let (formula, sources) = match (mnemonic.stem, sources) {
        ("swap", &[other]) => {
            let copy = named("mov")?;
            return Ok(vec![
                Operation::new(copy, destination, sources),
                Operation::new(copy, other, &[destination]),
            ]);
        }
        ("pack", _) => {
            return pair(Formula::new(
                Function::Integer(|[a, ..], _| a),
                Type::Unsigned(16),
                [F16; 3],
            ));
        }
        ("cvt_pk_norm", _) => {
            return pair(named(if signed { "cvt_pk_snorm" } else { "cvt_pk_unorm" })?);
        }
        ("cvt_pk", [_, _]) => return pair(Formula { clamp: true, ..named("cvt_pk")? }),
        ("cvt_pk_rtz", _) => return pair(formula(mnemonic)?),
        ("bfe", _) if signed => (named("bfe_signed")?, sources.to_vec()),
        ("fmac" | "fmac_dx9_zero", _) => (formula(mnemonic)?, implied(destination)),
        ("mbcnt_lo" | "mbcnt_hi", _) => (formula(mnemonic)?, implied(Place::Lane.into())),
        ("cndmask", [_, _]) => (formula(mnemonic)?, implied(Place::Scalar(VCC).into())),
        _ => (formula(mnemonic)?, sources.to_vec()),
    };
    Ok(vec![Operation::new(formula, destination, &sources)])
}

/// The `v_pk_` forms: one operation for each half.
fn packed(
    mnemonic: Mnemonic<'_>,
    text: &Text<'_>,
    generation: Generation,
) -> Result<Vec<Operation>> {
    let (formula, destination) = (formula(mnemonic)?, text.operand(0)?);
    let accumulates = mnemonic.stem == "fmac";
    let half = |high: bool, select: &str, negate: &str| {
        let mut sources = text.operands[1..].to_vec();
        sources.extend(accumulates.then_some(destination));
        for (index, source) in sources.iter_mut().enumerate() {
            source.high = if text.has(select) { text.flag(select, index) } else { high };
            source.negate = text.flag(negate, index);
            // Only `v_pk_fmac_f16` gives an inline constant to both halves, from gfx11 on.
            let is_inline = matches!(source.place, Place::Integer(_) | Place::Float(_));
            source.high &= !(accumulates && is_inline && generation >= Generation::Rdna3);
        }
        Operation::new(formula, destination.half(high), &sources)
    };
    Ok(vec![half(false, "op_sel", "neg_lo"), half(true, "op_sel_hi", "neg_hi")])
}

/// The `v_fma_mix` forms, where each source is a float or either half of a register.
fn mixed(name: &str, text: &Text<'_>) -> Result<Operation> {
    let [destination, sources @ ..] = text.first::<4>()?;
    let types = [0, 1, 2].map(|index| if text.flag("op_sel_hi", index) { F16 } else { F32 });
    let sources = [0, 1, 2]
        .map(|index| sources[index].half(types[index] == F16 && text.flag("op_sel", index)));
    let formula =
        Formula::new(Function::Fused(|operands| operands), Mnemonic::parse(name)?.result, types);
    Ok(Operation::new(formula, destination.half(name.starts_with("fma_mixhi")), &sources))
}

fn dot(name: &str, text: &Text<'_>) -> Result<Operation> {
    let either = |width| {
        [0, 1].map(|side| {
            if text.flag("neg_lo", side) { Type::Signed(width) } else { Type::Unsigned(width) }
        })
    };
    let plain = !["neg_lo", "neg_hi", "op_sel", "op_sel_hi"].iter().any(|key| text.has(key));
    let (result, elements) = match name {
        "dot4_i32_iu8" => (Type::Signed(32), either(8)),
        "dot8_i32_iu4" => (Type::Signed(32), either(4)),
        "dot4_i32_i8" if plain => (Type::Signed(32), [Type::Signed(8); 2]),
        "dot8_i32_i4" if plain => (Type::Signed(32), [Type::Signed(4); 2]),
        "dot2_i32_i16" if plain => (Type::Signed(32), [Type::Signed(16); 2]),
        "dot2_u32_u16" if plain => (U32, [Type::Unsigned(16); 2]),
        "dot4_u32_u8" => (U32, [Type::Unsigned(8); 2]),
        "dot8_u32_u4" => (U32, [Type::Unsigned(4); 2]),
        "dot2_f32_f16" | "dot2acc_f32_f16" if plain => (F32, [F16; 2]),
        "dot2_f16_f16" if plain => (F16, [F16; 2]),
        _ => return Err(Fault::Unknown),
    };
    let [destination, a, b] = text.first()?;
    let formula = Formula::new(Function::Dot(elements), result, [U32, U32, result]);
    Ok(Operation::new(formula, destination, &[a, b, text.operand(3).unwrap_or(destination)]))
}
