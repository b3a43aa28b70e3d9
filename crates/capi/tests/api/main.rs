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

#[test]
fn the_header_is_current() {
    let folder = env!("CARGO_MANIFEST_DIR");
    let config = cbindgen::Config::from_root_or_default(folder);
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(format!("{folder}/src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    let path = format!("{folder}/include/llpc.h");
    if std::env::var_os("LLPC_BLESS").is_some() {
        std::fs::write(&path, &header).unwrap();
    }
    assert!(std::fs::read(&path).unwrap() == header, "run this test with LLPC_BLESS=1");
}

#[test]
fn each_target_gives_what_the_rust_api_gives() {
    use llpc::{Target, amdgpu, cpu, nvptx};
    let amd = amdgpu::Settings { gpu: "gfx1030".parse().unwrap(), ..Default::default() };
    for (number, processor, target) in [
        (LLPC_TARGET_AMDGPU, c"gfx1030", Target::Amdgpu(amd)),
        (LLPC_TARGET_NVPTX, c"sm_80", Target::Nvptx(nvptx::Settings { sm: 80 })),
        (LLPC_TARGET_CPU, c"avx512", Target::Cpu(cpu::Settings { isa: cpu::Isa::Avx512 })),
        (LLPC_TARGET_SPIRV, c"", Target::Spirv),
    ] {
        // The output outlives its compiler.
        let output =
            Compiler::new(number, processor, zeroed!()).unwrap().compile(&pipeline()).unwrap();
        let expected = llpc::compile(&llpc::ComputePipeline::new(&SPIRV, target)).unwrap();
        assert!(output.code() == expected.code, "{processor:?}");
        assert_eq!(output.fields().statistics.code_bytes, expected.statistics.code_bytes);
    }
}

#[test]
fn specialization_goes_in_and_reflection_comes_out() {
    let data = [0u32, 48];
    let entry = LlpcSpecializationEntry { constant_id: 7, offset: 4, size: 4 };
    let mut values = LlpcSpecializationInfo {
        entry_count: 1,
        entries: &entry,
        data_size: 8,
        data: data.as_ptr().cast(),
    };
    let compile = |values: &_| {
        Compiler::amd().compile(&LlpcPipelineInfo { specialization: values, ..pipeline() })
    };
    let output = compile(&values).unwrap();
    let fields = output.fields();
    assert_eq!(
        (fields.workgroup_size, fields.push_constant_bytes, fields.resource_count),
        ([48, 1, 1], 8, 1)
    );
    // SAFETY: there is one resource.
    let resource = unsafe { &*fields.resources };
    assert_eq!(
        (resource.set, resource.binding, resource.descriptor_type, resource.block_bytes),
        (2, 5, 7, 4)
    );

    values.data_size = 7;
    assert_eq!(compile(&values).err().unwrap().0, LLPC_ERROR_INVALID_ARGUMENT);
}

#[test]
fn the_layout_decides_the_code() {
    let compile = |binding, offset| {
        let buffer = LlpcLayoutNode {
            kind: LLPC_NODE_BUFFER,
            offset,
            size: 4,
            set: 2,
            binding,
            ..zeroed!()
        };
        let root = [
            LlpcLayoutNode {
                kind: LLPC_NODE_TABLE,
                size: 1,
                children: &buffer,
                child_count: 1,
                ..zeroed!()
            },
            LlpcLayoutNode { kind: LLPC_NODE_PUSH_CONSTANTS, offset: 1, size: 2, ..zeroed!() },
        ];
        let info = LlpcPipelineInfo {
            layout: root.as_ptr(),
            layout_count: 2,
            assembly: true,
            ..pipeline()
        };
        Compiler::amd().compile(&info).map(|output| String::from_utf8(output.code()).unwrap())
    };
    let loads_at_dword_64 =
        |code: String| code.lines().any(|it| it.contains("s_load") && it.ends_with("0x100"));
    assert!(loads_at_dword_64(compile(5, 64).unwrap()));
    assert!(!loads_at_dword_64(compile(5, 0).unwrap()));
    assert_eq!(compile(6, 0).unwrap_err().0, LLPC_ERROR_INVALID_ARGUMENT);
}

#[test]
fn wrong_arguments_are_errors() {
    for (target, processor) in
        [(9, c""), (LLPC_TARGET_AMDGPU, c"gfx1"), (LLPC_TARGET_NVPTX, c"\xFF")]
    {
        let failure = Compiler::new(target, processor, zeroed!()).err().unwrap();
        assert_eq!(failure.0, LLPC_ERROR_INVALID_ARGUMENT);
    }
    let kind = |info| Compiler::amd().compile(&info).err().unwrap().0;
    assert_eq!(kind(LlpcPipelineInfo { spirv_size: 40, ..pipeline() }), LLPC_ERROR_INVALID_SHADER);
    assert_eq!(kind(LlpcPipelineInfo { spirv: null(), ..pipeline() }), LLPC_ERROR_INVALID_ARGUMENT);
    assert_eq!(
        kind(LlpcPipelineInfo { layout_count: 1, ..pipeline() }),
        LLPC_ERROR_INVALID_ARGUMENT
    );
    assert_eq!(
        Compiler(null_mut()).compile(&pipeline()).err().unwrap().1,
        "invalid pipeline: `compiler` is NULL"
    );
}

#[test]
fn the_cache_serves_repeats_and_damage_is_a_miss() {
    let entries = Store::default();
    let compiler = Compiler::cached(&entries);
    let expected = compiler.compile(&pipeline()).unwrap().code();
    let is_hit = || {
        let output = compiler.compile(&pipeline()).unwrap();
        assert!(output.code() == expected);
        output.fields().from_cache
    };
    assert!(is_hit());
    entries.lock().unwrap().values_mut().for_each(|entry| entry[50] ^= 1);
    assert!(!is_hit());
    entries.lock().unwrap().values_mut().for_each(|entry| entry.truncate(60));
    assert!(!is_hit());
    assert!(is_hit());
    let robust = LlpcPipelineInfo { robust_buffer_access: true, ..pipeline() };
    assert!(!compiler.compile(&robust).unwrap().fields().from_cache);
}

#[test]
fn one_compiler_serves_many_threads_with_small_stacks() {
    let compiler = &Compiler::amd();
    let expected = &compiler.compile(&pipeline()).unwrap().code();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            let work = move || {
                (0..4).for_each(|_| {
                    assert!(compiler.compile(&pipeline()).unwrap().code() == *expected)
                })
            };
            std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work).unwrap();
        }
    });
}
