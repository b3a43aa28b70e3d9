//! Has the driver assemble PTX.

use super::context::Context;
use crate::device::gpu::library::Library;
use crate::error::{Error, Result};
use cudarc::driver::sys::{self, CUjit_option};
use std::ffi::CStr;
use std::ptr::null_mut;

/// Leaves out the other kernels.
fn only_kernel(ptx: &str, name: &str) -> String {
    let (mut is_other, mut depth) = (false, 0);
    let is_kept = |line: &&str| {
        if let Some(rest) = line.strip_prefix(".visible .entry ") {
            is_other = rest.split_once('(').is_none_or(|(own, _)| own != name);
        }
        let was_other = is_other;
        depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
        is_other &= depth > 0 || !line.contains('}');
        !was_other
    };
    ptx.split_inclusive('\n').filter(is_kept).collect()
}

pub fn assemble(context: &Context, ptx: &str, name: &str) -> Result<Vec<u8>> {
    let (mut text, mut report) = ((only_kernel(ptx, name) + "\0").into_bytes(), [0u8; 1024]);
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [report.as_mut_ptr().cast(), std::ptr::without_provenance_mut(report.len())];
    // SAFETY: the text ends in NUL, each option has its value and outlives the linker, and the
    // image is copied before the linker that owns it is destroyed.
    let cubin = context.enter(|| unsafe {
        let linker = Context::output(|new| {
            sys::cuLinkCreate_v2(2, options.as_mut_ptr(), values.as_mut_ptr(), new)
        })?;
        let (kind, start, mut length) =
            (sys::CUjitInputType::CU_JIT_INPUT_PTX, text.as_mut_ptr().cast(), 0);
        let added = sys::cuLinkAddData_v2(
            linker,
            kind,
            start,
            text.len(),
            c"ptx".as_ptr(),
            0,
            null_mut(),
            null_mut(),
        );
        let image = Context::check(added).and_then(|()| {
            Context::output(|image| sys::cuLinkComplete(linker, image, &mut length))
        });
        let cubin = image.map(|image| std::slice::from_raw_parts(image.cast(), length).to_vec());
        sys::cuLinkDestroy(linker);
        cubin
    });
    cubin.map_err(|error| {
        let report = CStr::from_bytes_until_nul(&report).unwrap_or_default().to_string_lossy();
        Error::new(error.code, format!("the PTX was refused: {} {report}", error.reason()))
    })
}

#[cfg(test)]
mod tests {
    use llpc::{ComputePipeline, Target, nvptx};

    #[test]
    fn the_kernels_of_a_module_come_apart_whole() {
        let source = "#version 450
            layout(local_size_x = 128) in;
            layout(binding = 0) buffer Words { uint words[]; };
            void main() { words[gl_GlobalInvocationID.x] += 1; }";
        let (spirv, target) = (llpc_source::glsl(source).unwrap(), nvptx::Settings { sm: 90 });
        let compiled = llpc::compile(&ComputePipeline::new(&spirv, Target::Nvptx(target))).unwrap();
        let (ptx, kernels) =
            (String::from_utf8(compiled.code).unwrap(), compiled.launch.unwrap().kernels);
        assert_eq!(kernels.len(), 3);
        for name in kernels.iter().map(|shape| shape.name()) {
            let alone = super::only_kernel(&ptx, &name);
            let counts = [".version", ".entry", &format!(".entry {name}("), "ret;"]
                .map(|text| alone.matches(text).count());
            assert_eq!(counts, [1; 4], "{alone}");
            assert_eq!(alone.matches('{').count(), alone.matches('}').count());
        }
    }
}
