//! Lets image calls in a row share one copy of their long code, in a shader that has very many.

use super::costs::IMAGE_CALLS_APART;
use crate::Result;
use crate::ir::{Function, ImageCall, share_calls};
use crate::model::Unit;
use rustc_hash::FxHashMap;
use spirv::ImageFormat;

/// Needs to come before the calls are lowered.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let mut calls = ImageCall::all_in(function);
    calls.retain(|(call, _)| call.op.converts() && call.shape.format == ImageFormat::Unknown);
    if calls.len() <= IMAGE_CALLS_APART {
        return Ok(());
    }
    let mut numbers = FxHashMap::default();
    let classed = calls.into_iter().map(|(_, instruction)| {
        let operands = instruction.operands();
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let fixed = ImageCall::CONSTANT_OPERANDS.map(|index| operands[index]);
        let next = numbers.len();
        (instruction, *numbers.entry((instruction.callee(), types, fixed)).or_insert(next))
    });
    let classed: Vec<_> = classed.collect();
    let runs: Vec<_> = classed.chunk_by(|a, b| a.0.block() == b.0.block()).collect();
    runs.into_iter().for_each(share_calls);
    unit.follow_up = Some("function(mem2reg)");
    Ok(())
}
