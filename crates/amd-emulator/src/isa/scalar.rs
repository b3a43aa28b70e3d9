//! Scalar arithmetic: where its operands are, and what it leaves in `SCC`.

use super::functions::{comparison, formula};
use super::operation::{Formula, Mnemonic, Operation, Type};
use super::{Action, on_wave};
use crate::error::Result;
use crate::syntax::{EXEC, Operand, Place, Text};

/// What `SCC` becomes.
#[derive(Clone, Copy)]
enum Condition {
    Unchanged,
    NonZero,
    Overflow,
    /// Whether the first operand is below the second, or the opposite.
    Below(bool),
}

pub fn decode(name: &str, text: &Text<'_>) -> Result<Action> {
    let first = text.operand(0)?;
    if let Some(relation) = name.strip_prefix("cmp_") {
        return test(comparison(relation)?, &text.operands);
    }
    if let Some(relation) = name.strip_prefix("cmpk_") {
        let formula = comparison(relation)?;
        return test(formula, &[first, short_constant(text, formula.sources[1])]);
    }
    let mnemonic = Mnemonic::parse(name)?;
    if let Some(stem) = mnemonic.stem.strip_suffix("_saveexec") {
        return update_exec(Mnemonic { stem, ..mnemonic }, text, true);
    }
    if let Some(stem) = mnemonic.stem.strip_suffix("_wrexec") {
        return update_exec(Mnemonic { stem, ..mnemonic }, text, false);
    }
    if mnemonic.stem.starts_with("bitcmp") {
        return test(formula(mnemonic)?, &text.operands);
    }
    let (stem, sources) = spell_out(mnemonic, text)?;
    let formula = formula(Mnemonic { stem, ..mnemonic })?.modified(text);
    if stem == "cvt_pk_rtz" {
        return pack_halves(
            [0, 1].map(|half| Operation::new(formula, first, &sources[half..=half])),
        );
    }
    let is_float = [mnemonic.source, mnemonic.result].iter().any(|ty| matches!(ty, Type::Float(_)));
    let condition = if is_float { Condition::Unchanged } else { condition(stem) };
    arithmetic(Operation::new(formula, first, &sources), condition)
}

/// The function of a mnemonic and all of its sources, including those that are implied.
fn spell_out<'t>(mnemonic: Mnemonic<'t>, text: &Text<'_>) -> Result<(&'t str, Vec<Operand>)> {
    let [destination, source] = text.first()?;
    let (constant, scc) = (short_constant(text, mnemonic.source), Place::Scc.into());
    let written = text.operands[1..].to_vec();
    Ok(match mnemonic.stem {
        "movk" => ("mov", vec![constant]),
        "addk" => ("add", vec![destination, constant]),
        "mulk" => ("mul", vec![destination, constant]),
        "fmac" => ("fmac", vec![source, text.operand(2)?, destination]),
        "cvt_hi" => ("cvt", vec![source.half(true)]),
        "cmovk" => ("cselect", vec![constant, destination, scc]),
        "cmov" => ("cselect", vec![source, destination, scc]),
        stem @ ("bitset0" | "bitset1") => (stem, vec![destination, source]),
        stem @ ("addc" | "subb" | "cselect") => (stem, vec![source, text.operand(2)?, scc]),
        "bfe" if matches!(mnemonic.source, Type::Signed(_)) => ("bfe_packed_signed", written),
        "bfe" => ("bfe_packed", written),
        stem => (stem, written),
    })
}

fn condition(stem: &str) -> Condition {
    match stem {
        "add" | "addc" | "sub" | "subb" => Condition::Overflow,
        _ if stem.ends_with("_add") => Condition::Overflow,
        "min" => Condition::Below(true),
        "max" => Condition::Below(false),
        "mov" | "cselect" | "mul" | "mul_hi" | "bfm" | "brev" | "ctz" | "clz" | "cls" | "sext"
        | "bitset0" | "bitset1" | "bitreplicate" | "add_nc" | "sub_nc" => Condition::Unchanged,
        _ if stem.starts_with("pack_") => Condition::Unchanged,
        _ => Condition::NonZero,
    }
}

/// The 16-bit constant of the `k` forms.
fn short_constant(text: &Text<'_>, ty: Type) -> Operand {
    match ty {
        Type::Signed(_) => Place::Integer((text.immediate as i16).into()).into(),
        _ => Place::Integer(text.immediate.into()).into(),
    }
}

fn arithmetic(operation: Operation, condition: Condition) -> Result<Action> {
    let (register, formula) = (operation.destination.scalar()?, operation.formula);
    on_wave(move |wave| {
        let sources = operation.sources(wave, 0);
        let outcome = formula.apply(sources, wave.mode);
        let value = |index: usize| formula.sources[index].integer(sources[index]);
        wave.set_scalar(register, formula.result.dwords(), outcome.bits);
        wave.scc = match condition {
            Condition::Unchanged => wave.scc,
            Condition::NonZero => outcome.bits != 0,
            Condition::Overflow => outcome.overflow,
            Condition::Below(wanted) => (value(0) < value(1)) == wanted,
        };
    })
}

fn pack_halves(halves: [Operation; 2]) -> Result<Action> {
    let register = halves[0].destination.scalar()?;
    on_wave(move |wave| {
        let [low, high] = halves.map(|it| it.formula.apply(it.sources(wave, 0), wave.mode).bits);
        wave.set_scalar(register, 1, high << 16 | low);
    })
}

fn test(formula: Formula, sources: &[Operand]) -> Result<Action> {
    let operation = Operation::new(formula, Place::Scc.into(), sources);
    on_wave(move |wave| wave.scc = formula.apply(operation.sources(wave, 0), wave.mode).bits != 0)
}

/// Combines a mask with `EXEC`, and keeps the old or the new `EXEC` in the destination.
fn update_exec(mnemonic: Mnemonic<'_>, text: &Text<'_>, keep_old: bool) -> Result<Action> {
    let [destination, mask] = text.first()?;
    let (register, dwords) = (destination.scalar()?, mnemonic.result.dwords());
    let exec = Operand { dwords, ..Place::Scalar(EXEC).into() };
    let operation = Operation::new(formula(mnemonic)?, exec, &[mask, exec]);
    on_wave(move |wave| {
        let old = wave.scalar(EXEC, dwords);
        let new = operation.formula.apply(operation.sources(wave, 0), wave.mode).bits;
        wave.set_scalar(EXEC, dwords, new);
        wave.set_scalar(register, dwords, if keep_old { old } else { new });
        wave.scc = new != 0;
    })
}
