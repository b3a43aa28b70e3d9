//! A compiled pipeline, as plain fields.

use crate::pointer::c_text;
use crate::{LlpcResource, LlpcStatistics, LlpcVarying, reflection};
use llpc::{Compiled, CompiledGraphics, Reflection, Varying};
use std::ffi::{CString, c_char, c_void};
use std::ptr::null;
use std::sync::OnceLock;

/// One step of the compiler that ran.
#[repr(C)]
pub struct LlpcPass {
    /// Its name.
    pub name: *const c_char,
    /// The time that it took.
    pub nanoseconds: u64,
    /// The IR that it left, if `print_after` names it, or else `NULL`.
    pub ir: *const c_char,
}

/// A compiled pipeline, or one stage of it. What it points to lives as long as it does.
///
/// A graphics pipeline has only `from_cache`, its stages and, for AMD, the code of both. Each stage
/// has the rest, and for SPIR-V its own code.
#[repr(C)]
pub struct LlpcOutput {
    /// The code. A NUL follows it, so that text is a C string.
    pub code: *const c_void,
    /// Its size in bytes, without that NUL.
    pub code_size: usize,
    /// What the code costs.
    pub statistics: LlpcStatistics,
    /// Invocations in a workgroup along x, y and z.
    pub workgroup_size: [u32; 3],
    /// The size of the push constant block in bytes.
    pub push_constant_bytes: u32,
    /// The resources, in the order in which NVIDIA and CPU code takes them.
    pub resources: *const LlpcResource,
    /// The number of resources.
    pub resource_count: usize,
    /// Whether it came from the cache.
    pub from_cache: bool,
    /// The inputs of a graphics stage. This and what follows came with API version 2.
    pub inputs: *const LlpcVarying,
    /// Their number.
    pub input_count: usize,
    /// Its outputs.
    pub outputs: *const LlpcVarying,
    /// Their number.
    pub output_count: usize,
    /// The vertex stage of a graphics pipeline, or `NULL`. It is freed with the pipeline.
    pub vertex: *const LlpcOutput,
    /// The fragment stage, likewise.
    pub fragment: *const LlpcOutput,
    /// Notes on code that will run slowly, for the shader's author.
    pub remarks: *const *const c_char,
    /// Their number.
    pub remark_count: usize,
    /// The passes in the order that they ran. An output from the cache has none.
    pub passes: *const LlpcPass,
    /// Their number.
    pub pass_count: usize,
}

/// An output, followed by what it points to.
#[repr(C)]
pub(crate) struct Owner {
    output: LlpcOutput,
    kept: Kept,
}

/// Moving this does not move what an output points to.
#[derive(Default)]
struct Kept {
    code: Vec<u8>,
    /// All but the code, unless the output is a whole graphics pipeline.
    shader: Option<Compiled>,
    json: OnceLock<CString>,
    resources: Vec<LlpcResource>,
    varyings: [Vec<LlpcVarying>; 2],
    remarks: Vec<*const c_char>,
    passes: Vec<LlpcPass>,
    /// What the remarks and the passes point to.
    _texts: Vec<CString>,
}

impl Owner {
    pub fn of_shader(mut compiled: Compiled, from_cache: bool) -> Box<Self> {
        let (mut texts, code) = (Vec::new(), std::mem::take(&mut compiled.code));
        let mut keep = |text: &str| {
            texts.push(c_text(text));
            texts[texts.len() - 1].as_ptr()
        };
        let remarks = compiled.remarks.iter().map(|remark| keep(remark)).collect();
        let mut dumps = std::mem::take(&mut compiled.dumps).into_iter().peekable();
        let pass = |&(name, time): &(&str, std::time::Duration)| LlpcPass {
            name: keep(name),
            nanoseconds: time.as_nanos() as u64,
            ir: dumps.next_if(|(after, _)| *after == name).map_or(null(), |(_, ir)| keep(&ir)),
        };
        let passes = compiled.timings.iter().map(pass).collect();
        let resources = reflection::resources(&compiled.reflection);
        let convert = |all: &Vec<Varying>| all.iter().map(LlpcVarying::from).collect();
        let interface = compiled.reflection.graphics.as_ref();
        let varyings = interface.map(|it| [&it.inputs, &it.outputs].map(convert));
        let (varyings, shader, json) =
            (varyings.unwrap_or_default(), Some(compiled), OnceLock::new());
        Self::new(
            Kept { code, shader, json, resources, varyings, remarks, passes, _texts: texts },
            from_cache,
        )
    }

    pub fn of_graphics(compiled: CompiledGraphics, from_cache: bool) -> Box<Self> {
        let mut owner = Self::new(Kept { code: compiled.code, ..Kept::default() }, from_cache);
        [owner.output.vertex, owner.output.fragment] = [compiled.vertex, compiled.fragment]
            .map(|stage| stage.map_or(null(), |it| Self::of_shader(it, from_cache).publish()));
        owner
    }

    fn new(mut kept: Kept, from_cache: bool) -> Box<Self> {
        kept.code.push(0);
        let none = (Reflection::default(), Default::default());
        let shader = kept.shader.as_ref().map(|it| (&it.reflection, &it.statistics));
        let (reflection, statistics) = shader.unwrap_or((&none.0, &none.1));
        let output = LlpcOutput {
            code: kept.code.as_ptr().cast(),
            code_size: kept.code.len() - 1,
            statistics: statistics.into(),
            workgroup_size: reflection.workgroup_size,
            push_constant_bytes: reflection.push_constants.as_ref().map_or(0, |block| block.size),
            resources: kept.resources.as_ptr(),
            resource_count: kept.resources.len(),
            from_cache,
            inputs: kept.varyings[0].as_ptr(),
            input_count: kept.varyings[0].len(),
            outputs: kept.varyings[1].as_ptr(),
            output_count: kept.varyings[1].len(),
            vertex: null(),
            fragment: null(),
            remarks: kept.remarks.as_ptr(),
            remark_count: kept.remarks.len(),
            passes: kept.passes.as_ptr(),
            pass_count: kept.passes.len(),
        };
        Box::new(Self { output, kept })
    }

    /// Gives an output that `llpc_output_destroy` frees.
    pub fn publish(self: Box<Self>) -> *mut LlpcOutput {
        Box::into_raw(self).cast()
    }
}

/// All that is known of a compute shader or a stage, as a JSON object that lives as long as the
/// output. It has `reflection`, `statistics` and `remarks` as `amdllpc-rs -json` gives them, and for
/// PTX and HSA code `launch`. A whole graphics pipeline, or `NULL`, gives `NULL`.
///
/// # Safety
/// The output came from this library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_output_json(output: *const LlpcOutput) -> *const c_char {
    // SAFETY: each output is the start of an `Owner`.
    let kept = unsafe { output.cast::<Owner>().as_ref() }.map(|owner| &owner.kept);
    let Some(Kept { shader: Some(shader), json, .. }) = kept else { return null() };
    let describe = || {
        let object = serde_json::json!({
            "reflection": shader.reflection,
            "statistics": shader.statistics,
            "remarks": shader.remarks,
            "launch": shader.launch,
        });
        c_text(&object.to_string())
    };
    json.get_or_init(describe).as_ptr()
}

/// Frees an output with its stages. `NULL` is allowed.
///
/// # Safety
/// The output came from this library, is not a stage of another, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_output_destroy(output: *mut LlpcOutput) {
    if !output.is_null() {
        // SAFETY: `publish` boxed an `Owner`, which begins with the output and alone has its stages.
        unsafe {
            let owner = Box::from_raw(output.cast::<Owner>());
            llpc_output_destroy(owner.output.vertex.cast_mut());
            llpc_output_destroy(owner.output.fragment.cast_mut());
        }
    }
}
