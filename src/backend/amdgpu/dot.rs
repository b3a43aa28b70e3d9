//! Dot products of four bytes, which are one instruction on most GPUs.

use super::Plan;
use crate::Result;
use crate::backend::common::dot::{self, Factor};
use crate::ir::Function;
use crate::model::Unit;

pub fn run(_: &mut Unit<'_>, function: Function<'_>, plan: &mut Plan) -> Result<()> {
    let gpu = plan.gpu;
    dot::replace(function, |b, [x, y], addend| {
        let dword = |factor| Factor::dword(factor, b);
        let (name, mut arguments) = match (x.is_signed, y.is_signed) {
            _ if !gpu.has_byte_dot_product() => return None,
            (false, false) => ("amdgcn.udot4", vec![dword(x), dword(y)]),
            (of_x, of_y) if gpu.has_mixed_sign_dot_product() => {
                ("amdgcn.sudot4", vec![b.flag(of_x), dword(x), b.flag(of_y), dword(y)])
            }
            (true, true) => ("amdgcn.sdot4", vec![dword(x), dword(y)]),
            _ => return None,
        };
        let saturates = b.flag(false);
        arguments.extend([addend, saturates]);
        Some(b.call_intrinsic(name, &[], &arguments))
    });
    Ok(())
}
