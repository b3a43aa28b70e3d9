//! Contexts and modules.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use super::{Function, Machine, Space, Type, Value, text};
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef};
use inkwell::llvm_sys::transforms::pass_builder;
use inkwell::llvm_sys::{
    LLVMDiagnosticSeverity, LLVMLinkage, LLVMUnnamedAddr, error, ir_reader, target,
};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_void};
use std::fmt;
use std::mem::ManuallyDrop;

/// The layout of the lowered IR: see `docs/ir.md`.
const NEUTRAL_LAYOUT: &CStr = c"e-p:64:64-p3:32:32-p5:32:32-i64:64-n32:64-A5";

thread_local! {
    /// The errors that LLVM has reported on this thread. Without a handler it would exit.
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

extern "C" fn collect_diagnostic(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    let describe = || text::owned(llvm!(LLVMGetDiagInfoDescription(diagnostic)));
    match llvm!(LLVMGetDiagInfoSeverity(diagnostic)) {
        LLVMDiagnosticSeverity::LLVMDSError => ERRORS.with_borrow_mut(|all| all.push(describe())),
        LLVMDiagnosticSeverity::LLVMDSWarning => log::debug!("LLVM: {}", describe()),
        _ => {}
    }
}

/// Fails with the errors that LLVM has reported since the last call.
pub(super) fn take_errors() -> Result<(), String> {
    let errors = ERRORS.take();
    if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
}

/// Owns the modules, types and constants of one compilation.
pub struct Context(inkwell::context::Context);

impl Context {
    pub fn new() -> Self {
        super::machine::set_options();
        let context = inkwell::context::Context::create();
        let no_state = std::ptr::null_mut();
        llvm!(LLVMContextSetDiagnosticHandler(context.raw(), Some(collect_diagnostic), no_state));
        Self(context)
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

handle! {
    /// A module. Its context frees it.
    Module(LLVMModuleRef)
}

handle! {
    /// A metadata node, string or constant.
    Metadata(LLVMMetadataRef)
}

macro_rules! int_types {
    ($($name:ident = $bits:literal),*) => {
        $(pub fn $name(self) -> Type<'c> { self.int($bits) })*
    };
}

impl<'c> Module<'c> {
    /// An empty module with the layout of the lowered IR.
    pub fn new(context: &'c Context) -> Self {
        let module = llvm!(LLVMModuleCreateWithNameInContext(c"shader".as_ptr(), context.0.raw()));
        llvm!(LLVMSetDataLayout(module, NEUTRAL_LAYOUT.as_ptr()));
        Self::wrap(module)
    }

    /// Reads IR text or bitcode.
    pub fn parse(context: &'c Context, source: impl AsRef<[u8]>) -> Result<Self, String> {
        let buffer = inkwell::memory_buffer::MemoryBuffer::create_from_memory_range_copy(
            source.as_ref(),
            "shader",
        );
        let (mut module, mut report) = (std::ptr::null_mut(), std::ptr::null_mut());
        let (context, bytes) = (context.0.raw(), buffer.as_mut_ptr());
        // SAFETY: the buffer outlives the call, which only reads it. inkwell's wrapper leaks it.
        match unsafe { ir_reader::LLVMParseIRInContext2(context, bytes, &mut module, &mut report) }
        {
            0 => Ok(Self::wrap(module)),
            _ => Err(text::owned(report)),
        }
    }

    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetModuleContext(self.0))
    }

    /// Lends the module to inkwell.
    pub fn with_inkwell<T>(self, action: impl FnOnce(&inkwell::module::Module<'c>) -> T) -> T {
        // SAFETY: the module is live, and is not dropped here.
        action(&ManuallyDrop::new(unsafe { inkwell::module::Module::new(self.0) }))
    }

    pub fn verify(self) -> Result<(), String> {
        self.with_inkwell(|module| module.verify().map_err(|report| report.to_string()))
    }

    pub fn bitcode(self) -> Vec<u8> {
        self.with_inkwell(|module| module.write_bitcode_to_memory().as_slice().to_vec())
    }

    /// Runs a list in the syntax of `opt -passes=`, with `machine`'s costs if there is one.
    pub fn run_passes(self, passes: &str, machine: Option<&Machine>) -> Result<(), String> {
        let passes = CString::new(passes).map_err(|error| error.to_string())?;
        let machine = machine.map_or(std::ptr::null_mut(), Machine::raw);
        let options = inkwell::passes::PassBuilderOptions::create();
        // SAFETY: the handles are live, the machine may be null, and the message is freed once.
        unsafe {
            let failure =
                pass_builder::LLVMRunPasses(self.0, passes.as_ptr(), machine, options.as_mut_ptr());
            if !failure.is_null() {
                let message = error::LLVMGetErrorMessage(failure);
                let report = CStr::from_ptr(message).to_string_lossy().into_owned();
                error::LLVMDisposeErrorMessage(message);
                return Err(report);
            }
        }
        take_errors()
    }

    /// The bytes that a value of `ty` takes in memory, padding included.
    pub fn size_of(self, ty: Type<'c>) -> u64 {
        // SAFETY: the layout belongs to the live module.
        unsafe { target::LLVMABISizeOfType(target::LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    pub fn void(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMVoidTypeInContext(self.context())))
    }

    pub fn int(self, bits: u32) -> Type<'c> {
        Type::wrap(llvm!(LLVMIntTypeInContext(self.context(), bits)))
    }

    int_types!(bool = 1, i8 = 8, i16 = 16, i32 = 32, i64 = 64);

    /// The float type of 16, 32 or else 64 bits.
    pub fn float(self, bits: u32) -> Type<'c> {
        Type::wrap(match bits {
            16 => llvm!(LLVMHalfTypeInContext(self.context())),
            32 => llvm!(LLVMFloatTypeInContext(self.context())),
            _ => llvm!(LLVMDoubleTypeInContext(self.context())),
        })
    }

    pub fn f16(self) -> Type<'c> {
        self.float(16)
    }

    pub fn f32(self) -> Type<'c> {
        self.float(32)
    }

    pub fn f64(self) -> Type<'c> {
        self.float(64)
    }

    pub fn pointer(self, space: Space) -> Type<'c> {
        Type::wrap(llvm!(LLVMPointerTypeInContext(self.context(), space.0)))
    }

    /// An `i32` constant.
    pub fn u32(self, value: u32) -> Value<'c> {
        self.i32().int(value.into())
    }

    /// An `i64` constant.
    pub fn u64(self, value: u64) -> Value<'c> {
        self.i64().int(value)
    }

    /// An `i1` constant.
    pub fn flag(self, value: bool) -> Value<'c> {
        self.bool().int(value.into())
    }

    /// A constant `[N x i8]`.
    pub fn bytes(self, bytes: &[u8]) -> Value<'c> {
        let start = bytes.as_ptr().cast();
        Value::wrap(llvm!(LLVMConstStringInContext2(self.context(), start, bytes.len(), 1)))
    }

    pub fn function(self, name: &str) -> Option<Function<'c>> {
        let start = name.as_ptr().cast();
        Function::nullable(llvm!(LLVMGetNamedFunctionWithLength(self.0, start, name.len())))
    }

    pub fn functions(self) -> Vec<Function<'c>> {
        let first = Function::nullable(llvm!(LLVMGetFirstFunction(self.0)));
        std::iter::successors(first, |f| Function::nullable(llvm!(LLVMGetNextFunction(f.0))))
            .collect()
    }

    /// Adds an external function. A name that is taken gets a suffix.
    pub fn add_function(self, name: &str, ty: Type<'c>) -> Function<'c> {
        let name = CString::new(name).unwrap_or_default();
        Function::wrap(llvm!(LLVMAddFunction(self.0, name.as_ptr(), ty.0)))
    }

    /// Declares `llvm.{name}` for the given overloaded types.
    pub fn intrinsic(self, name: &str, overloads: &[Type<'c>]) -> Function<'c> {
        let name = format!("llvm.{name}");
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "LLVM has no intrinsic `{name}`");
        let types = Type::array(overloads);
        Function::wrap(llvm!(LLVMGetIntrinsicDeclaration(self.0, id, types, overloads.len())))
    }

    pub fn globals(self) -> Vec<Value<'c>> {
        let first = Value::nullable(llvm!(LLVMGetFirstGlobal(self.0)));
        std::iter::successors(first, |g| Value::nullable(llvm!(LLVMGetNextGlobal(g.0)))).collect()
    }

    /// Adds an internal variable that starts as `initializer`.
    pub fn add_global(self, initializer: Value<'c>, space: Space, alignment: u32) -> Value<'c> {
        let ty = initializer.ty();
        let global = llvm!(LLVMAddGlobalInAddressSpace(self.0, ty.0, c"data".as_ptr(), space.0));
        llvm!(LLVMSetInitializer(global, initializer.0));
        llvm!(LLVMSetLinkage(global, LLVMLinkage::LLVMInternalLinkage));
        llvm!(LLVMSetUnnamedAddress(global, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr));
        Value::wrap(global).set_alignment(alignment)
    }

    /// Adds an internal constant.
    pub fn add_constant(self, value: Value<'c>, space: Space, alignment: u32) -> Value<'c> {
        let global = self.add_global(value, space, alignment);
        llvm!(LLVMSetGlobalConstant(global.0, 1));
        global
    }

    pub fn metadata_string(self, bytes: &[u8]) -> Metadata<'c> {
        let start = bytes.as_ptr().cast();
        Metadata::wrap(llvm!(LLVMMDStringInContext2(self.context(), start, bytes.len())))
    }

    pub fn metadata_node(self, operands: &[Metadata<'c>]) -> Metadata<'c> {
        let array = Metadata::array(operands);
        Metadata::wrap(llvm!(LLVMMDNodeInContext2(self.context(), array, operands.len())))
    }

    /// A node for `!llvm.loop`, with properties such as `llvm.loop.unroll.disable`.
    pub fn loop_metadata(self, properties: &[&str]) -> Metadata<'c> {
        let property = |name: &&str| self.metadata_node(&[self.metadata_string(name.as_bytes())]);
        // SAFETY: the context is live. Replacing the placeholder frees it, and makes the node name
        // itself first, as a loop's must.
        unsafe {
            use inkwell::llvm_sys::debuginfo::*;
            let placeholder = LLVMTemporaryMDNode(self.context(), std::ptr::null_mut(), 0);
            let mut operands = vec![Metadata::wrap(placeholder)];
            operands.extend(properties.iter().map(property));
            let node = self.metadata_node(&operands);
            LLVMMetadataReplaceAllUsesWith(placeholder, node.0);
            node
        }
    }

    pub fn add_named_metadata(self, name: &CStr, node: Metadata<'c>) {
        let node = llvm!(LLVMMetadataAsValue(self.context(), node.0));
        llvm!(LLVMAddNamedMetadataOperand(self.0, name.as_ptr(), node));
    }
}

impl fmt::Display for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::owned(llvm!(LLVMPrintModuleToString(self.0))))
    }
}
