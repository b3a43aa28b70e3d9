//! Turns the entry point into a kernel. LLVM then writes its descriptor and its metadata.

use crate::Result;
use crate::backend::amdgpu::Plan;
use crate::backend::amdgpu::calls::malformed;
use crate::backend::amdgpu::inputs::Input;
use crate::backend::common::built_ins::below;
use crate::backend::common::parameter::SLOT_BYTES;
use crate::ir::{Builder, Function, Space};
use crate::model::Unit;

/// `amdgpu_kernel` in LLVM's `CallingConv.h`.
const KERNEL_CONVENTION: u32 = 91;

/// LLVM's default is 6, which ROCm refuses up to 6.1.
const CODE_OBJECT_VERSION: u32 = 500;

/// What the entry point takes until it is a kernel.
pub const INPUTS: [Input; 10] = [
    Input::Parameter(0),
    Input::Parameter(1),
    Input::NumWorkgroups(0),
    Input::NumWorkgroups(1),
    Input::WorkgroupId(0),
    Input::WorkgroupId(1),
    Input::WorkgroupId(2),
    Input::LocalId(0),
    Input::LocalId(1),
    Input::LocalId(2),
];

/// What LLVM would ask the runtime for. The buffer for calls to the host needs PCIe atomics.
const NEVER_USED: [&str; 9] = [
    "dispatch-ptr",
    "queue-ptr",
    "dispatch-id",
    "hostcall-ptr",
    "heap-ptr",
    "multigrid-sync-arg",
    "default-queue",
    "completion-action",
    "lds-kernel-id",
];

/// Needs to come after outlining, since only a kernel itself can ask for its inputs.
pub fn run(unit: &mut Unit<'_>, entry: Function<'_>, plan: &mut Plan) -> Result<()> {
    let launch = plan.launch.as_ref().ok_or_else(|| malformed("PAL shader"))?;
    let (module, inputs) = (entry.module(), entry.parameters());
    let ty = module.void().function(&[module.pointer(Space::CONSTANT)], false);
    let kernel = module.add_function(&launch.kernels[0].name(), ty);
    kernel.set_calling_convention(KERNEL_CONVENTION);
    kernel.set_parameter_type(0, "byref", module.i8().array_of(launch.parameter_bytes.into()));
    kernel.add_parameter_attribute(0, "align", SLOT_BYTES.into());
    kernel.copy_attributes(entry);
    kernel.take_blocks(entry);
    kernel.take_subprogram(entry);

    let b = Builder::new(module);
    b.move_to_start(kernel.entry().ok_or_else(|| malformed("empty function"))?);
    let half =
        |pointer, half| b.lane(b.bitcast(b.ptr_to_int(pointer, b.i64()), b.i32().vector(2)), half);
    let id = |of: &str, axis: u32| {
        b.call_intrinsic(&format!("amdgcn.{of}.id.{}", AXES[axis as usize]), &[], &[])
    };
    let mut unused: Vec<_> = NEVER_USED.map(String::from).into();
    for (input, register) in INPUTS.into_iter().zip(&inputs) {
        match (input, register.is_used()) {
            (Input::Parameter(at), true) => register.replace_uses(half(kernel.parameters()[0], at)),
            // The arguments that the runtime adds start with the number of workgroups.
            (Input::NumWorkgroups(at), true) => register
                .replace_uses(half(b.call_intrinsic("amdgcn.implicitarg.ptr", &[], &[]), at)),
            (Input::WorkgroupId(axis), true) => register.replace_uses(id("workgroup", axis)),
            (Input::LocalId(axis), true) => {
                let size = unit.reflection.workgroup_size[axis as usize];
                register.replace_uses(below(&b, id("workitem", axis), size))
            }
            (Input::NumWorkgroups(0), false) => unused.push("implicitarg-ptr".into()),
            (Input::WorkgroupId(axis), false) => {
                let axis = AXES[axis as usize];
                unused.extend([format!("workgroup-id-{axis}"), format!("cluster-id-{axis}")])
            }
            (Input::LocalId(axis), false) => {
                unused.push(format!("workitem-id-{}", AXES[axis as usize]))
            }
            _ => {}
        }
    }
    entry.erase();
    unused.iter().for_each(|input| kernel.add_string_attribute(&format!("amdgpu-no-{input}"), ""));
    kernel.add_string_attribute("uniform-work-group-size", "true");
    // As for a shader. Kernels would quiet signalling NaNs, with more instructions.
    kernel.add_string_attribute("amdgpu-ieee", "false");

    let (must_agree, version) = (b.u32(1).as_metadata(), b.u32(CODE_OBJECT_VERSION).as_metadata());
    let flag = [must_agree, b.metadata_string(b"amdhsa_code_object_version"), version];
    module.add_named_metadata(c"llvm.module.flags", b.metadata_node(&flag));
    Ok(())
}

const AXES: [&str; 3] = ["x", "y", "z"];
