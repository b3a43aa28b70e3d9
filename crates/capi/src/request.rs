//! Compiling a pipeline of either kind.

use crate::error::create;
use crate::growth::{self, growing};
use crate::output::Owner;
use crate::pointer::{required, text, wrong};
use crate::{
    LlpcCanceller, LlpcCompiler, LlpcError, LlpcGraphicsState, LlpcOptions, LlpcOutput,
    LlpcPipelineInfo,
};
use llpc::cache::Key;
use llpc::{ComputePipeline, GraphicsPipeline, Result, Stop, Target};
use std::ffi::c_char;
use std::path::Path;
use std::time::Duration;

/// A pipeline to compile: a compute shader, or else a vertex shader, a fragment shader or both.
#[repr(C)]
pub struct LlpcRequest {
    /// `sizeof(LlpcRequest)`.
    pub struct_size: usize,
    /// The compute shader, or `NULL`.
    pub compute: *const LlpcPipelineInfo,
    /// The vertex shader, or `NULL`.
    pub vertex: *const LlpcPipelineInfo,
    /// The fragment shader, or `NULL`. It shares the vertex shader's form of code and layout, so
    /// one of them may leave the layout out.
    pub fragment: *const LlpcPipelineInfo,
    /// How to compile them, or `NULL` for the defaults.
    pub options: *const LlpcOptions,
    /// Replaces `options` for the fragment shader, unless `NULL`.
    pub fragment_options: *const LlpcOptions,
    /// What stands around the vertex and fragment shaders, or `NULL` for the defaults.
    pub graphics: *const LlpcGraphicsState,
    /// Lets another thread end the compilation, or `NULL`.
    pub canceller: *const LlpcCanceller,
    /// After so many milliseconds the call ends with `LLPC_ERROR_TIMED_OUT`. 0 is no limit.
    pub time_limit_ms: u64,
    /// A folder that gets the pipeline as a `.pipe` file for `amdllpc-rs`, or `NULL`.
    pub dump_folder: *const c_char,
}

growing!(LlpcRequest, ends with dump_folder: *const c_char);

impl LlpcRequest {
    /// # Safety
    /// Each pointer, also within what it points to, is null or valid for its count.
    unsafe fn compile(&self, compiler: &LlpcCompiler) -> Result<Box<Owner>> {
        // SAFETY: the caller promises that, and vouches for the cache.
        unsafe {
            let (stop, target) = (self.stop(), &compiler.target);
            let own = Some(self.fragment_options).filter(|options| !options.is_null());
            let compute = shader(self.compute, self.options, target)?;
            let vertex = shader(self.vertex, self.options, target)?;
            let fragment = shader(self.fragment, own.unwrap_or(self.options), target)?;
            // An entry of the cache holds no IR.
            let mut all = compute.iter().chain(&vertex).chain(&fragment);
            let prints = all.any(|shader| !shader.options.dump_after.is_empty());
            let cache = if prints { Default::default() } else { compiler.cache };
            let folder = text(self.dump_folder, "dump_folder")?.map(Path::new);
            let Some(pipeline) = compute else {
                let state = growth::read(self.graphics)?.map(|it| it.describe()).transpose()?;
                let pipeline =
                    GraphicsPipeline::of_stages(vertex, fragment, state.unwrap_or_default())?;
                folder.map(|folder| pipeline.dump(folder)).transpose()?;
                let compile = || llpc::compile_graphics_until(&pipeline, &stop);
                let made = cache.get_or_make(|| Key::of_graphics(&pipeline), compile)?;
                return Ok(Owner::of_graphics(made.0, made.1));
            };
            if vertex.is_some() || fragment.is_some() {
                return Err(wrong("the request has both a compute and a graphics shader"));
            }
            folder.map(|folder| pipeline.dump(folder)).transpose()?;
            let compile = || llpc::compile_until(&pipeline, &stop);
            let (compiled, from_cache) = cache.get_or_make(|| Key::new(&pipeline), compile)?;
            Ok(Owner::of_shader(compiled, from_cache))
        }
    }

    /// # Safety
    /// The canceller is null or live.
    unsafe fn stop(&self) -> Stop {
        let mut stop = Stop::new();
        if self.time_limit_ms != 0 {
            stop = stop.after(Duration::from_millis(self.time_limit_ms));
        }
        // SAFETY: the caller promises that.
        if let Some(canceller) = unsafe { self.canceller.as_ref() } {
            stop = stop.on(&canceller.0);
        }
        stop
    }
}

/// One shader, described as if it were alone.
///
/// # Safety
/// Each pointer, also within what it points to, is null or valid for as long as the result.
unsafe fn shader<'a>(
    info: *const LlpcPipelineInfo,
    options: *const LlpcOptions,
    target: &Target,
) -> Result<Option<ComputePipeline<'a>>> {
    // SAFETY: the caller promises that.
    unsafe {
        let Some(info) = info.as_ref() else { return Ok(None) };
        let mut shader = info.describe(target.clone())?;
        if let Some(options) = growth::read(options)? {
            options.apply(&mut shader)?;
        }
        Ok(Some(shader))
    }
}

/// Compiles a pipeline, or finds it in the cache, into `*output`. Returns `NULL`, or an error.
/// The modules need not have been validated.
///
/// # Safety
/// Each pointer, also within `request`, is `NULL` or valid for its count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_compile_request(
    compiler: *const LlpcCompiler,
    request: *const LlpcRequest,
    output: *mut *mut LlpcOutput,
) -> *mut LlpcError {
    // SAFETY: the caller promises that the pointers are null or valid.
    unsafe {
        create(output, || {
            let compiler = required(compiler.as_ref(), "compiler")?;
            required(growth::read(request)?, "request")?.compile(compiler).map(Owner::publish)
        })
    }
}

/// Short for a request that has only a compute shader.
///
/// # Safety
/// Each pointer, also within `info`, is `NULL` or valid for its count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_compile(
    compiler: *const LlpcCompiler,
    info: *const LlpcPipelineInfo,
    output: *mut *mut LlpcOutput,
) -> *mut LlpcError {
    // SAFETY: the caller promises that the pointers are null or valid. Zeros are a valid request.
    unsafe {
        create(output, || {
            let compiler = required(compiler.as_ref(), "compiler")?;
            let compute = required(info.as_ref(), "info")?;
            LlpcRequest { compute, ..std::mem::zeroed() }.compile(compiler).map(Owner::publish)
        })
    }
}
