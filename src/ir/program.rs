//! The owner of a module, which lends it to Rust code and to LLVM's passes in turn.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use super::emitter::Emitter;
use super::{Function, Machine, Module, OutputKind, Value, text};
use inkwell::llvm_sys::prelude::{LLVMDiagnosticInfoRef, LLVMModuleRef, LLVMValueRef};
use inkwell::llvm_sys::transforms::pass_builder;
use inkwell::llvm_sys::{LLVMDiagnosticSeverity, core, error, ir_reader, linker};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_void};
use std::mem::ManuallyDrop;
use std::rc::Rc;

/// The layout of the lowered IR: see `docs/ir.md`.
const NEUTRAL_LAYOUT: &CStr = c"e-p:64:64-p3:32:32-p5:32:32-i64:64-n32:64-A5";

thread_local! {
    /// The errors that LLVM has reported on this thread. Without a handler it would exit.
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    /// What the open edit has erased, if one is open.
    static ERASED: RefCell<Option<Vec<LLVMValueRef>>> = const { RefCell::new(None) };
}

extern "C" fn collect_diagnostic(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: only LLVM calls this, with a live diagnostic, and the description is a new message.
    let (severity, describe) = unsafe {
        let describe = || text::owned(core::LLVMGetDiagInfoDescription(diagnostic));
        (core::LLVMGetDiagInfoSeverity(diagnostic), describe)
    };
    match severity {
        LLVMDiagnosticSeverity::LLVMDSError => ERRORS.with_borrow_mut(|all| all.push(describe())),
        LLVMDiagnosticSeverity::LLVMDSWarning => log::debug!("LLVM: {}", describe()),
        _ => {}
    }
}

/// Fails with the errors that LLVM has reported since the last call.
fn take_errors() -> Result<(), String> {
    let errors = ERRORS.take();
    if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
}

/// Keeps an erased instruction, variable or function until the edit ends and its handles are gone.
pub(super) fn free_later(value: Value<'_>) {
    ERASED.with_borrow_mut(|erased| erased.as_mut().map(|erased| erased.push(value.0)));
}

pub(super) fn will_free(value: Value<'_>) -> bool {
    ERASED.with_borrow(|erased| erased.as_ref().is_some_and(|erased| erased.contains(&value.0)))
}

/// One module, with the context that owns it.
pub struct Program {
    module: LLVMModuleRef,
    context: Rc<inkwell::context::Context>,
}

fn new_context() -> inkwell::context::Context {
    super::machine::set_options();
    let context = inkwell::context::Context::create();
    // SAFETY: the handler takes no state, and only reads the diagnostic.
    unsafe {
        core::LLVMContextSetDiagnosticHandler(
            context.raw(),
            Some(collect_diagnostic),
            std::ptr::null_mut(),
        )
    };
    context
}

impl Program {
    /// An empty module with the layout of the lowered IR.
    pub fn new() -> Self {
        Self::empty_in(Rc::new(new_context()))
    }

    /// Has LLVM's passes leave the instructions of this module and its siblings unnamed, which is faster.
    pub fn discard_names(&self) {
        // SAFETY: the context is live.
        unsafe { core::LLVMContextSetDiscardValueNames(self.context.raw(), 1) };
    }

    /// Another empty module, which this one can [absorb](Self::absorb).
    pub fn sibling(&self) -> Self {
        Self::empty_in(self.context.clone())
    }

    /// Links in all of a sibling, and leaves that empty. No exported name may be in both.
    pub fn absorb(&mut self, other: &mut Self) -> Result<(), String> {
        assert!(Rc::ptr_eq(&self.context, &other.context), "the modules are not siblings");
        let source = std::mem::replace(other, self.sibling());
        // SAFETY: both are of one context, no handle exists, and the source, which the linker
        // frees, is not used again.
        let failed = unsafe { linker::LLVMLinkModules2(self.module, source.module) } != 0;
        take_errors()?;
        if failed { Err("the modules do not link".into()) } else { Ok(()) }
    }

    fn empty_in(context: Rc<inkwell::context::Context>) -> Self {
        // SAFETY: the context is live, and both strings end in NUL.
        let module = unsafe {
            let module = core::LLVMModuleCreateWithNameInContext(c"shader".as_ptr(), context.raw());
            core::LLVMSetDataLayout(module, NEUTRAL_LAYOUT.as_ptr());
            module
        };
        Self { module, context }
    }

    /// Reads IR text, and refuses it unless it [verifies](Self::verify).
    pub fn from_text(text: &str) -> Result<Self, String> {
        // SAFETY: the parser of text checks its input. Bitcode starts with bytes that are no UTF-8.
        let mut program = unsafe { Self::parse(text.as_bytes()) }?;
        program.verify()?;
        Ok(program)
    }

    /// Reads IR text or bitcode.
    ///
    /// # Safety
    /// Bitcode must be what [`bitcode`](Self::bitcode) gave: LLVM's reader trusts it.
    pub unsafe fn parse(source: &[u8]) -> Result<Self, String> {
        use inkwell::memory_buffer::MemoryBuffer;
        let (context, buffer) =
            (new_context(), MemoryBuffer::create_from_memory_range_copy(source, "shader"));
        let (mut module, mut report) = (std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: the buffer outlives the call, which only reads it. inkwell's wrapper leaks it.
        unsafe {
            match ir_reader::LLVMParseIRInContext2(
                context.raw(),
                buffer.as_mut_ptr(),
                &mut module,
                &mut report,
            ) {
                0 => Ok(Self { module, context: Rc::new(context) }),
                _ => Err(text::owned(report)),
            }
        }
    }

    /// Lends the module to `action`, whose handles cannot leave it.
    ///
    /// Every handle stays live for as long as it exists, since nothing is freed during an edit: what
    /// is erased waits for its end, and LLVM's passes need the program back. A thread has one edit
    /// open at a time, so the handles of two programs never meet.
    pub fn edit<R>(&mut self, action: impl for<'c> FnOnce(Module<'c>) -> R) -> R {
        struct Open;
        impl Drop for Open {
            fn drop(&mut self) {
                let mut erased = ERASED.take().unwrap_or_default();
                // A variable or function that is erased twice is listed twice.
                let mut seen = rustc_hash::FxHashSet::default();
                erased.retain(|&raw| Value::wrap(raw).is_instruction() || seen.insert(raw));
                // SAFETY: the edit is over, so no handle is left, and each value is listed once.
                erased.into_iter().for_each(|raw| unsafe { free(Value::wrap(raw)) });
            }
        }
        assert!(ERASED.with_borrow(Option::is_none), "an edit is open already");
        ERASED.set(Some(Vec::new()));
        let _open = Open;
        action(Module::wrap(self.module))
    }

    fn with_inkwell<T>(&self, action: impl FnOnce(&inkwell::module::Module<'_>) -> T) -> T {
        // SAFETY: the module is live, and is not dropped here.
        action(&ManuallyDrop::new(unsafe { inkwell::module::Module::new(self.module) }))
    }

    /// Checks LLVM's rules, and each `llpc.*` call against the table of calls.
    pub fn verify(&mut self) -> Result<(), String> {
        self.with_inkwell(|module| module.verify().map_err(|report| report.to_string()))?;
        self.edit(|module| module.functions().into_iter().try_for_each(Function::verify_calls))
    }

    pub fn bitcode(&self) -> Vec<u8> {
        self.with_inkwell(|module| module.write_bitcode_to_memory().as_slice().to_vec())
    }

    pub fn text(&mut self) -> String {
        self.edit(|module| module.to_string())
    }

    /// Gives the module this machine's triple and data layout.
    pub fn retarget(&mut self, machine: &Machine) {
        self.with_inkwell(|module| {
            module.set_triple(&machine.inner.get_triple());
            module.set_data_layout(&machine.inner.get_target_data().get_data_layout());
        });
    }

    /// Runs a list in the syntax of `opt -passes=`, with `machine`'s costs if there is one.
    pub fn run_passes(&mut self, passes: &str, machine: Option<&Machine>) -> Result<(), String> {
        let passes = CString::new(passes).map_err(|error| error.to_string())?;
        let machine = machine.map_or(std::ptr::null_mut(), |machine| machine.inner.as_mut_ptr());
        let options = inkwell::passes::PassBuilderOptions::create();
        // SAFETY: no handle exists, the machine may be null, and the message is freed once. The IR
        // is valid: text is verified when it is read, and each pass of ours leaves valid IR.
        unsafe {
            let failure = pass_builder::LLVMRunPasses(
                self.module,
                passes.as_ptr(),
                machine,
                options.as_mut_ptr(),
            );
            if !failure.is_null() {
                let message = error::LLVMGetErrorMessage(failure);
                let report = CStr::from_ptr(message).to_string_lossy().into_owned();
                error::LLVMDisposeErrorMessage(message);
                return Err(report);
            }
        }
        take_errors()
    }

    /// Generates code. The module is of no further use afterwards.
    pub fn emit(&mut self, machine: &Machine, kind: OutputKind) -> Result<Vec<u8>, String> {
        if let (Some(emitter), OutputKind::Object) = (&machine.emitter, kind) {
            self.retarget(machine);
            // SAFETY: the machine owns the emitter, and each pass of ours leaves valid IR.
            let object =
                unsafe { emitter.borrow_mut().emit(machine.inner.as_mut_ptr(), self.module) };
            let outcome = take_errors();
            // After an error, the passes may have stopped half way.
            if outcome.is_err() || emitter.borrow().is_worn() {
                emitter.replace(Emitter::new());
            }
            return outcome.and(object.map_err(|cause| cause.to_string()));
        }
        let buffer = self.with_inkwell(|module| machine.inner.write_to_memory_buffer(module, kind));
        take_errors()?;
        buffer.map(|buffer| buffer.as_slice().to_vec()).map_err(|report| report.to_string())
    }
}

/// # Safety
/// No handle to the value, or to anything in it, may be used again.
unsafe fn free(value: Value<'_>) {
    // SAFETY: it is an instruction in no block, a function or a variable, and nothing uses it.
    unsafe {
        if value.is_used() {
            core::LLVMReplaceAllUsesWith(value.0, value.ty().poison().0);
        }
        match (value.is_instruction(), value.is_global()) {
            (true, _) => core::LLVMDeleteInstruction(value.0),
            (_, true) => core::LLVMDeleteGlobal(value.0),
            _ => core::LLVMDeleteFunction(value.0),
        }
    }
}
