//! What every generated function needs of its stack frame.

use crate::Result;
use crate::ir::Function;
use crate::model::Unit;

pub fn run(_: &mut Unit<'_>, kernel: Function<'_>) -> Result<()> {
    let functions = kernel.module().functions().into_iter();
    for function in functions.filter(|function| function.entry().is_some()) {
        function.add_string_attribute("probe-stack", "inline-asm");
        // Without one LLVM does not align the frame, and each spilled vector spans two cache lines.
        function.add_string_attribute("frame-pointer", "all");
    }
    Ok(())
}
