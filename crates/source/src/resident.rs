//! glslang as a library in this process, for batches.
//!
//! The program spends over 100 ms of each run on its table of built-in functions. The library
//! builds that once. This is only a faster way to the program's own result: whatever does not
//! compile here goes to the program, which also words the errors.

#![allow(unsafe_code, reason = "this is the boundary with glslang's C interface")]

use crate::glslang::{self, GLSLANG};
use crate::{Options, Shader, Stage};
use libloading::Library;
use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// glslang recurses once for each operator of a long expression.
const STACK_BYTES: usize = 256 << 20;
const SPIRV_AND_VULKAN_RULES: c_int = 1 << 3 | 1 << 4;

type Handle = *mut c_void;
type Include =
    unsafe extern "C" fn(*mut Includer, *const c_char, *const c_char, usize) -> *const Header;

/// `glslang_input_t`.
#[repr(C)]
struct Input {
    language: c_int,
    stage: c_int,
    client: c_int,
    client_version: c_int,
    target_language: c_int,
    target_version: c_int,
    code: *const c_char,
    default_version: c_int,
    default_profile: c_int,
    force_defaults: c_int,
    forward_compatible: c_int,
    messages: c_int,
    limits: Handle,
    include_system: Option<Include>,
    include_local: Option<Include>,
    free_header: Option<unsafe extern "C" fn(*mut Includer, *mut Header) -> c_int>,
    includer: *mut Includer,
}

/// `glsl_include_result_t`, followed by what it points to.
#[repr(C)]
struct Header {
    name: *const c_char,
    text: *const u8,
    length: usize,
    owned: (CString, Vec<u8>),
}

macro_rules! interface {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case, reason = "the names are glslang's")]
        struct Interface {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            _libraries: [Library; 2],
        }

        impl Interface {
            /// # Safety
            /// The libraries are glslang 16 and its default limits.
            unsafe fn new(libraries: [Library; 2]) -> Option<Self> {
                // SAFETY: these are the types in that version's headers.
                unsafe {
                    Some(Self {
                        $($name: {
                            let name = concat!("glslang_", stringify!($name)).as_bytes();
                            *libraries.iter().find_map(|library| library.get(name).ok())?
                        },)*
                        _libraries: libraries,
                    })
                }
            }
        }
    };
}

interface! {
    initialize_process() -> c_int;
    default_resource() -> Handle;
    shader_create(*const Input) -> Handle;
    shader_set_preamble(Handle, *const c_char);
    shader_set_preprocessed_code(Handle, *const c_char);
    shader_preprocess(Handle, *const Input) -> c_int;
    shader_get_preprocessed_code(Handle) -> *const c_char;
    shader_parse(Handle, *const Input) -> c_int;
    shader_delete(Handle);
    program_create() -> Handle;
    program_add_shader(Handle, Handle);
    program_link(Handle, c_int) -> c_int;
    program_SPIRV_generate(Handle, c_int);
    program_SPIRV_get_messages(Handle) -> *const c_char;
    program_SPIRV_get_size(Handle) -> usize;
    program_SPIRV_get_ptr(Handle) -> *const u8;
    program_delete(Handle);
}

/// The library of the same installation as the program, if that has one of this version.
static INTERFACE: LazyLock<Option<Interface>> = LazyLock::new(|| {
    let program = GLSLANG.find().ok()?.canonicalize().ok()?;
    let [main, limits] = ["libglslang.so.16", "libglslang-default-resource-limits.so.16"]
        .map(|name| program.with_file_name("../lib").join(name));
    // SAFETY: the names give the libraries' version, and they need no set-up but this call.
    unsafe {
        let interface = Interface::new([Library::new(main).ok()?, Library::new(limits).ok()?])?;
        ((interface.initialize_process)() != 0).then_some(interface)
    }
});

/// Compiles GLSL without debug information. `folder` is where its includes are looked for first.
pub fn compile(text: &str, folder: &Path, options: &Options) -> Option<Shader> {
    let interface = INTERFACE.as_ref()?;
    let defines =
        options.defines.iter().map(|it| format!("#define {}\n", it.replacen('=', " ", 1)));
    let preamble =
        CString::new(glslang::preamble(text).to_owned() + &defines.collect::<String>()).ok()?;
    let code = CString::new(text).ok()?;
    let mut includer = Includer {
        open_folders: vec![folder.to_owned()],
        search_folders: options.include_dirs.clone(),
        read: Vec::new(),
    };
    let (vulkan, spirv) = glslang::versions(options);
    let input = Input {
        language: 1,
        stage: match options.stage {
            Stage::Vertex => 0,
            Stage::Fragment => 4,
            _ => 5,
        },
        client: 1,
        client_version: 1 << 22 | c_int::from(vulkan) << 12,
        target_language: 1,
        target_version: 1 << 16 | c_int::from(spirv) << 8,
        code: code.as_ptr(),
        default_version: 100,
        default_profile: 1,
        force_defaults: 0,
        forward_compatible: 0,
        messages: SPIRV_AND_VULKAN_RULES,
        // SAFETY: it returns the address of a constant.
        limits: unsafe { (interface.default_resource)() },
        include_system: Some(refuse_system_header),
        include_local: Some(include),
        free_header: Some(free_header),
        includer: &raw mut includer,
    };
    // SAFETY: all that `input` points to outlives the calls.
    let spirv = stacker::grow(STACK_BYTES, || unsafe {
        if !glslang::has_includes(text) {
            return interface.compile(&input, &preamble, &code);
        }
        // The macros are not defined a second time, as they have been expanded.
        interface.compile(
            &input,
            &CString::new(glslang::preamble(text)).ok()?,
            &interface.expand(&input, &preamble)?,
        )
    })?;
    includer.read.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    includer.read.dedup();
    Some(Shader { spirv, includes: includer.read })
}

impl Interface {
    /// Runs the preprocessor, which alone reads includes in the C interface.
    ///
    /// # Safety
    /// The pointers in `input` are valid.
    unsafe fn expand(&self, input: &Input, preamble: &CStr) -> Option<CString> {
        // SAFETY: the text is copied before its shader is deleted.
        let expanded = unsafe {
            let shader = (self.shader_create)(input);
            (self.shader_set_preamble)(shader, preamble.as_ptr());
            let expanded = ((self.shader_preprocess)(shader, input) != 0)
                .then(|| CStr::from_ptr((self.shader_get_preprocessed_code)(shader)).to_owned());
            (self.shader_delete)(shader);
            expanded?.into_string().ok()?
        };
        // The preamble's `#extension` comes out first, where GLSL does not allow it.
        CString::new(&expanded[expanded.find("#version")?..]).ok()
    }

    /// # Safety
    /// The pointers in `input` are valid.
    unsafe fn compile(&self, input: &Input, preamble: &CStr, code: &CStr) -> Option<Vec<u8>> {
        // SAFETY: the calls come in the order that the interface asks for, each only after the one
        // before has succeeded, and the words are copied before their program is deleted.
        unsafe {
            let (shader, program) = ((self.shader_create)(input), (self.program_create)());
            (self.shader_set_preamble)(shader, preamble.as_ptr());
            (self.shader_set_preprocessed_code)(shader, code.as_ptr());
            let is_linked = (self.shader_parse)(shader, input) != 0 && {
                (self.program_add_shader)(program, shader);
                (self.program_link)(program, input.messages) != 0
            };
            let is_generated = is_linked && {
                (self.program_SPIRV_generate)(program, input.stage);
                (self.program_SPIRV_get_messages)(program).is_null()
            };
            let spirv = is_generated.then(|| {
                let bytes = (self.program_SPIRV_get_size)(program) * 4;
                std::slice::from_raw_parts((self.program_SPIRV_get_ptr)(program), bytes).to_vec()
            });
            (self.program_delete)(program);
            (self.shader_delete)(shader);
            spirv
        }
    }
}

/// Finds headers as the program does: beside each open file, innermost first, then by `-I`.
struct Includer {
    open_folders: Vec<PathBuf>,
    search_folders: Vec<PathBuf>,
    read: Vec<PathBuf>,
}

impl Includer {
    /// Deeper includes are taken to be a cycle.
    const MAX_DEPTH: usize = 200;

    fn open(&mut self, name: &Path, depth: usize) -> Option<Header> {
        self.open_folders.truncate(depth);
        let folders = self.open_folders.iter().rev().chain(&self.search_folders);
        let path = folders.map(|folder| folder.join(name)).find(|path| path.is_file())?;
        let text =
            std::fs::read(&path).ok().filter(|_| name.is_relative() && depth < Self::MAX_DEPTH)?;
        let name = CString::new(path.as_os_str().as_bytes()).ok()?;
        self.open_folders.push(path.parent()?.to_owned());
        self.read.push(path);
        Some(Header {
            name: name.as_ptr(),
            text: text.as_ptr(),
            length: text.len(),
            owned: (name, text),
        })
    }
}

/// An empty name tells glslang that the header was not found.
fn publish(header: Option<Header>) -> *const Header {
    let missing =
        Header { name: c"".as_ptr(), text: c"".as_ptr().cast(), length: 0, owned: <_>::default() };
    Box::into_raw(Box::new(header.unwrap_or(missing)))
}

unsafe extern "C" fn include(
    includer: *mut Includer,
    name: *const c_char,
    _from: *const c_char,
    depth: usize,
) -> *const Header {
    // SAFETY: glslang passes back the includer of `Input`, and a C string.
    let (includer, name) = unsafe { (&mut *includer, CStr::from_ptr(name)) };
    publish(includer.open(Path::new(OsStr::from_bytes(name.to_bytes())), depth))
}

extern "C" fn refuse_system_header(
    _: *mut Includer,
    _: *const c_char,
    _: *const c_char,
    _: usize,
) -> *const Header {
    publish(None)
}

unsafe extern "C" fn free_header(_: *mut Includer, header: *mut Header) -> c_int {
    // SAFETY: glslang gives back each header of `publish` once.
    drop(unsafe { Box::from_raw(header) });
    0
}
