//! LLVM's code generators.

use super::emitter::Emitter;
use inkwell::targets::{
    CodeModel, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ffi::CStr;
use std::rc::Rc;
use std::sync::{Mutex, Once, PoisonError};

pub use inkwell::OptimizationLevel as CodegenLevel;
pub use inkwell::targets::FileType as OutputKind;

/// LLVM's options hold for the whole process, and so for every target.
///
/// `-structurizecfg-skip-uniform-regions` must stay off: after a uniform loop inside a divergent
/// branch, LLVM 22 then sets a lane mask for the lanes that did not take the branch too.
/// So must `-amdgpu-atomic-optimizer-strategy=DPP`, whose scans share constants with other code.
const OPTIONS: &[&CStr] = &[
    // Pointers to workgroup and private memory have 32 bits in the lowered IR.
    c"-nvptx-short-ptr",
    // Unroll further where that keeps a private array out of scratch, but not for branches alone.
    c"-amdgpu-unroll-threshold-private=4000",
    c"-amdgpu-unroll-threshold-if=0",
    // Vector phis make register coalescing quadratic, and cost moves.
    c"-amdgpu-codegenprepare-force-break-large-phis",
    // Strength reduction takes a seventh of an x86 compile, and gains nothing on 32-bit offsets.
    c"-disable-lsr",
    // For PTX these take a fifth of the time, and seconds on a hash. They save under 1% of the code.
    c"-opt-disable=slsr,nary-reassociate",
    // Above this many blocks CodeGenPrepare revisits only what changed, and so stays linear.
    c"-cgpp-huge-func=200",
];

pub(super) fn set_options() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let arguments: Vec<_> = [c"llpc"].iter().chain(OPTIONS).map(|text| text.as_ptr()).collect();
        // SAFETY: the strings are static and NUL-terminated, and `ONCE` keeps other threads out of
        // LLVM until the options are set.
        #[allow(unsafe_code, reason = "the LLVM boundary")]
        unsafe {
            inkwell::llvm_sys::support::LLVMParseCommandLineOptions(
                arguments.len() as i32,
                arguments.as_ptr(),
                c"".as_ptr(),
            );
        }
    });
}

/// A family of machines that LLVM generates code for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Architecture {
    Amdgpu,
    /// The same GPUs under ROCm.
    AmdgpuHsa,
    Nvptx,
    X86,
}

impl Architecture {
    fn triple(self) -> TargetTriple {
        TargetTriple::create(match self {
            Self::Amdgpu => "amdgcn-unknown-amdpal",
            Self::AmdgpuHsa => "amdgcn-amd-amdhsa",
            Self::Nvptx => "nvptx64-nvidia-cuda",
            Self::X86 => "x86_64-unknown-linux-gnu",
        })
    }
}

/// Registers every back end at once: LLVM's registry must not change while a thread reads it.
fn register_targets() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let config = InitializationConfig::default();
        Target::initialize_amd_gpu(&config);
        Target::initialize_nvptx(&config);
        Target::initialize_x86(&config);
    });
}

/// A code generator for one processor.
pub struct Machine {
    /// For AMD, whose passes are made to run again. It refers to `inner`, so it is dropped first.
    pub(super) emitter: Option<RefCell<Emitter>>,
    pub(super) inner: TargetMachine,
}

type MachineKey = (Architecture, String, String, u32);

/// The machines of one thread. They are slow to make, so the next thread inherits them.
#[derive(Default)]
struct Machines(FxHashMap<MachineKey, Rc<Machine>>);

/// A machine that no thread uses.
struct Spare(MachineKey, Machine);

// SAFETY: between modules a machine uses no context and no thread, and a spare has no other owner.
#[allow(unsafe_code, reason = "the LLVM boundary")]
unsafe impl Send for Spare {}

static SPARES: Mutex<Vec<Spare>> = Mutex::new(Vec::new());

thread_local! {
    /// A machine is not thread-safe, so each thread keeps its own.
    static MACHINES: RefCell<Machines> = RefCell::default();
}

impl Drop for Machines {
    fn drop(&mut self) {
        let spare = |(key, machine)| Some(Spare(key, Rc::into_inner(machine)?));
        SPARES
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(self.0.drain().filter_map(spare));
    }
}

fn take_spare(key: &MachineKey) -> Option<Machine> {
    let mut spares = SPARES.lock().unwrap_or_else(PoisonError::into_inner);
    let found = spares.iter().position(|spare| spare.0 == *key)?;
    Some(spares.swap_remove(found).1)
}

impl Machine {
    /// This thread's machine for a processor and a feature list such as `+avx2,+fma`.
    pub fn get(
        architecture: Architecture,
        processor: &str,
        features: &str,
        level: CodegenLevel,
    ) -> crate::Result<Rc<Self>> {
        let key = (architecture, processor.to_owned(), features.to_owned(), level as u32);
        if let Some(machine) = MACHINES.with_borrow(|machines| machines.0.get(&key).cloned()) {
            return Ok(machine);
        }
        let machine = take_spare(&key)
            .or_else(|| Self::new(architecture, processor, features, level))
            .ok_or_else(|| crate::Error::unsupported(format!("the processor {processor}")))?;
        let machine = Rc::new(machine);
        MACHINES.with_borrow_mut(|machines| machines.0.insert(key, machine.clone()));
        Ok(machine)
    }

    fn new(
        architecture: Architecture,
        processor: &str,
        features: &str,
        level: CodegenLevel,
    ) -> Option<Self> {
        set_options();
        register_targets();
        let triple = architecture.triple();
        let (relocation, model) = (RelocMode::PIC, CodeModel::Default);
        let target = Target::from_triple(&triple).ok()?;
        let machine =
            target.create_target_machine(&triple, processor, features, level, relocation, model)?;
        let is_amd = matches!(architecture, Architecture::Amdgpu | Architecture::AmdgpuHsa);
        // Only its comments show which instructions are spills.
        machine.set_asm_verbosity(is_amd);
        Some(Self { emitter: is_amd.then(|| Emitter::new().into()), inner: machine })
    }

    /// Must come before each object with an AMD pixel shader, whose inputs LLVM then leaves out of
    /// the metadata.
    ///
    /// Passes that run again go on writing those to the metadata of their first pixel shader, whose
    /// keys point into its module. So the first is one with no such keys.
    pub fn expect_pixel_shaders(&self) -> Result<(), String> {
        const FIRST: &str = r#"define amdgpu_ps void @first() { ret void }
            !amdgpu.pal.metadata.msgpack = !{!0}
            !0 = !{!"\81\AEamdpal.version\92\03\00"}"#;
        let Some(emitter) = &self.emitter else { return Ok(()) };
        // That one may wear the emitter out, and then its successor needs one too.
        while !std::mem::replace(&mut emitter.borrow_mut().has_seen_pixel_shader, true) {
            super::Program::from_text(FIRST)?.emit(self, OutputKind::Object)?;
        }
        Ok(())
    }

    /// The command that makes an object of this machine's assembly.
    pub fn assembler_command(&self) -> String {
        format!(
            "llvm-mc -filetype=obj -triple={} -mcpu={} -mattr={}",
            self.inner.get_triple().as_str().to_string_lossy(),
            self.inner.get_cpu().to_string_lossy(),
            self.inner.get_feature_string().to_string_lossy()
        )
    }
}
