//! Makes `dp4a` of each dot product of bytes.

use crate::Result;
use crate::backend::common::dot;
use crate::ir::Function;
use crate::model::Unit;

pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    dot::replace(function, |b, [x, y], addend| {
        let [first, second] = [x, y].map(|factor| if factor.is_signed { 's' } else { 'u' });
        let name = format!("nvvm.idp4a.{first}.{second}");
        Some(b.call_intrinsic(&name, &[], &[x.dword(b), y.dword(b), addend]))
    });
    Ok(())
}
