//! The C API, called as C calls it. `make test` also builds the example against both libraries.

#![allow(unsafe_code, reason = "the API under test is C's")]

use llpc_capi::*;
use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::{LazyLock, Mutex};

static SPIRV: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let source = "#version 450
        layout(local_size_x_id = 7) in;
        layout(set = 2, binding = 5) buffer Data { uint count; float values[]; };
        layout(push_constant) uniform Push { vec2 scale; };
        void main() { values[gl_GlobalInvocationID.x] *= scale.y; }";
    llpc_source::glsl(source).unwrap()
});

type Store = Mutex<HashMap<[u8; LLPC_CACHE_KEY_BYTES], Vec<u8>>>;
type Failure = (LlpcErrorKind, String);

struct Compiler(*mut LlpcCompiler);
struct Output(*mut LlpcOutput);

// SAFETY: the API promises that one compiler serves many threads.
unsafe impl Sync for Compiler {}

/// `{0}` in C.
macro_rules! zeroed {
    () => {
        // SAFETY: the API's structures hold only numbers, pointers and optional functions.
        unsafe { std::mem::zeroed() }
    };
}

mod compiling;
mod requests;
mod versions;

/// The tests read these only while the output that they belong to lives.
fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: the library gave both.
    unsafe { std::slice::from_raw_parts(start, count) }
}

fn text<'a>(start: *const c_char) -> &'a str {
    // SAFETY: the library gave a C string.
    unsafe { CStr::from_ptr(start) }.to_str().unwrap()
}

fn outcome(error: *mut LlpcError) -> Result<(), Failure> {
    // SAFETY: the error is null or fresh from the library.
    unsafe {
        let failure = error.as_ref().map(|it| (it.kind, text(it.message).into()));
        llpc_error_destroy(error);
        failure.map_or(Ok(()), Err)
    }
}

impl Compiler {
    fn new(target: LlpcTarget, processor: &CStr, cache: LlpcCache) -> Result<Self, Failure> {
        let info = LlpcCompilerInfo { target, processor: processor.as_ptr(), cache, ..zeroed!() };
        let mut compiler = null_mut();
        // SAFETY: the pointers are valid.
        outcome(unsafe { llpc_compiler_create(&info, &mut compiler) }).map(|()| Self(compiler))
    }

    fn amd() -> Self {
        Self::new(LLPC_TARGET_AMDGPU, c"gfx1100", zeroed!()).unwrap()
    }

    fn cached(entries: &Store) -> Self {
        let user = std::ptr::from_ref(entries).cast_mut().cast();
        let cache = LlpcCache { user, load: Some(load), store: Some(store) };
        Self::new(LLPC_TARGET_AMDGPU, c"gfx1100", cache).unwrap()
    }

    fn request(&self, request: *const LlpcRequest) -> Result<Output, Failure> {
        let mut output = null_mut();
        // SAFETY: the tests put only null or valid pointers into a request.
        outcome(unsafe { llpc_compile_request(self.0, request, &mut output) })
            .map(|()| Output(output))
    }

    fn compile_with(
        &self,
        compute: &LlpcPipelineInfo,
        options: &LlpcOptions,
    ) -> Result<Output, Failure> {
        self.request(&LlpcRequest { compute, options, ..request() })
    }

    fn compile(&self, info: &LlpcPipelineInfo) -> Result<Output, Failure> {
        let mut output = null_mut();
        // SAFETY: the tests put only null or valid pointers into `info`.
        outcome(unsafe { llpc_compile(self.0, info, &mut output) }).map(|()| Output(output))
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: this is the last use.
        unsafe { llpc_compiler_destroy(self.0) }
    }
}

impl Output {
    fn fields(&self) -> &LlpcOutput {
        // SAFETY: the output lives until the drop.
        unsafe { &*self.0 }
    }

    fn code(&self) -> Vec<u8> {
        items(self.fields().code.cast(), self.fields().code_size).to_vec()
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // SAFETY: this is the last use.
        unsafe { llpc_output_destroy(self.0) }
    }
}

fn shader(spirv: &[u8]) -> LlpcPipelineInfo {
    LlpcPipelineInfo { spirv: spirv.as_ptr().cast(), spirv_size: spirv.len(), ..zeroed!() }
}

fn pipeline() -> LlpcPipelineInfo {
    shader(&SPIRV)
}

fn request() -> LlpcRequest {
    LlpcRequest { struct_size: size_of::<LlpcRequest>(), ..zeroed!() }
}

fn options() -> LlpcOptions {
    LlpcOptions { struct_size: size_of::<LlpcOptions>(), ..zeroed!() }
}

unsafe extern "C" fn load(
    user: *mut c_void,
    key: *const u8,
    data: *mut c_void,
    capacity: usize,
) -> usize {
    // SAFETY: `user` is a `Store`, and the library gives a whole key and `capacity` bytes.
    unsafe {
        let store = (*user.cast::<Store>()).lock().unwrap();
        let Some(entry) = store.get(&*key.cast::<[u8; LLPC_CACHE_KEY_BYTES]>()) else { return 0 };
        if entry.len() <= capacity {
            data.copy_from(entry.as_ptr().cast(), entry.len());
        }
        entry.len()
    }
}

unsafe extern "C" fn store(user: *mut c_void, key: *const u8, data: *const c_void, size: usize) {
    // SAFETY: `user` is a `Store`, and the library gives a whole key and `size` bytes.
    unsafe {
        let entry = std::slice::from_raw_parts(data.cast(), size).to_vec();
        (*user.cast::<Store>()).lock().unwrap().insert(*key.cast(), entry);
    }
}
