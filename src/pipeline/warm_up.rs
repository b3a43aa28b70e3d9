//! Paying ahead for what only a process's first compilation costs.

use super::ComputePipeline;
use crate::backend::Target;
use crate::model::{Optimization, Runner};
use crate::{Result, lower, stack};

/// A little of what most shaders do: a loop, a divergent branch, arithmetic and memory accesses.
const SAMPLE: &str = r#"; reflection: {"workgroup_size": [64, 1, 1]}
target datalayout = "e-p:64:64-p3:32:32-p5:32:32-i64:64-n32:64-A5"
@data = internal addrspace(3) global [256 x i8] poison, align 16
declare i32 @llpc.local.index.i32() memory(none)
define void @llpc.main() {
entry:
  %own = call i32 @llpc.local.index.i32()
  %offset = mul i32 %own, 4
  %place = getelementptr i8, ptr addrspace(3) @data, i32 %offset
  %first = load float, ptr addrspace(3) %place
  br label %round
round:
  %old = phi float [ %first, %entry ], [ %new, %round ]
  %square = fmul contract float %old, %old
  %new = fadd contract float %square, 1.0
  store float %new, ptr addrspace(3) %place
  %again = fcmp olt float %new, 9.0
  br i1 %again, label %round, label %end
end:
  ret void
}"#;

/// Compiles a tiny shader for `target`, and drops the code.
///
/// That maps LLVM's code and builds its tables, which takes as long as a small shader does. A
/// program can do it on another thread while it prepares other things.
pub fn warm_up(target: &Target) -> Result<()> {
    let mut pipeline = ComputePipeline::new(&[], target.clone());
    pipeline.options.optimization = Optimization::Quick;
    stack::compile_on_own(SAMPLE.as_bytes(), || {
        let mut runner = Runner::from_text(SAMPLE, &pipeline.options)?;
        runner.run(lower::LOWERING, &mut ())?;
        target.backend(&runner, &pipeline.shader(), None)?.generate(&mut runner).map(drop)
    })
}
