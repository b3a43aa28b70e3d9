//! What ROCm and the GPU's command processor do with an HSA code object: map its segments, lay out
//! the arguments as its metadata says, and start waves as the kernel's descriptor says.

use crate::elf::{self, Elf, INSTRUCTION_LIMIT, Loaded, load_error};
use crate::program::Code;
use crate::wave::{GARBAGE, split};
use crate::{
    Allocation, Error, Generation, Gpu, Heap, Kernel, Memory, SCRATCH_ADDRESS, Setup, memory,
};
use object::elf::{ET_DYN, PF_X, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian as Le, Object, ObjectSymbol};
use serde::Deserialize;

const OS_ABI: u8 = 64;
/// That of version 5 of code objects.
const ABI_VERSION: u8 = 3;
const DESCRIPTOR_BYTES: usize = 64;
const ENTRY_ALIGNMENT: u64 = 256;

/// Bits of a descriptor's properties. The others ask for what is not emulated.
const ARGUMENTS_POINTER: u32 = 1 << 3;
const FLAT_SCRATCH_INIT: u32 = 1 << 5;
const WAVE32: u32 = 1 << 10;

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: (Signature,),
}

#[derive(Deserialize)]
struct Signature {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".symbol")]
    descriptor: String,
    #[serde(rename = ".args", default)]
    arguments: Vec<Argument>,
    #[serde(rename = ".kernarg_segment_size")]
    argument_bytes: usize,
    #[serde(rename = ".max_flat_workgroup_size")]
    most_invocations: u64,
}

#[derive(Deserialize)]
struct Argument {
    #[serde(rename = ".offset")]
    offset: usize,
    #[serde(rename = ".size")]
    bytes: usize,
    #[serde(rename = ".value_kind")]
    kind: String,
}

/// The fields of a kernel descriptor.
struct Descriptor {
    lds_bytes: u32,
    scratch_bytes: u32,
    entry_offset: u64,
    /// The registers `COMPUTE_PGM_RSRC1` and `COMPUTE_PGM_RSRC2`.
    resources: [u32; 2],
    properties: u32,
}

impl Descriptor {
    fn read(bytes: &[u8]) -> Self {
        let dword = |at: usize| memory::load(&bytes[at..at + 4]) as u32;
        Self {
            lds_bytes: dword(0),
            scratch_bytes: dword(4),
            entry_offset: memory::load(&bytes[16..24]),
            resources: [dword(48), dword(52)],
            properties: dword(56),
        }
    }

    fn setup(&self, gpu: Gpu) -> Setup {
        let ([first, second], is_wave32) = (self.resources, self.properties & WAVE32 != 0);
        let has = |bit: u32| second >> bit & 1 == 1;
        let allocation = Allocation {
            gpu,
            wave_size: if is_wave32 { 32 } else { 64 },
            vgprs: ((first as usize & 0x3f) + 1) * if is_wave32 { 8 } else { 4 },
            lds_bytes: self.lds_bytes,
            scratch_bytes: has(0).then_some(self.scratch_bytes),
            float_mode: (first >> 12) as u8,
            instruction_limit: INSTRUCTION_LIMIT,
        };
        Setup {
            allocation,
            workgroup_size: [1; 3],
            workgroup_ids: [7, 8, 9].map(has),
            group_info: has(10),
            local_ids: (second as usize >> 11 & 3) + 1,
        }
    }

    fn user_sgprs(&self, arguments: u64) -> Vec<u32> {
        let offered = [(ARGUMENTS_POINTER, arguments), (FLAT_SCRATCH_INIT, SCRATCH_ADDRESS)];
        let asked = offered.into_iter().filter(|(bit, _)| self.properties & bit != 0);
        let count = self.resources[1] as usize >> 1 & 31;
        asked.flat_map(|(_, value)| split(value)).chain([GARBAGE; 32]).take(count).collect()
    }
}

/// A loaded code object, which has one kernel.
pub struct CodeObject {
    signature: Signature,
    descriptor: Descriptor,
    kernel: Kernel,
    address: u64,
}

impl CodeObject {
    /// Maps a shared object that is for `gpu`.
    pub fn load(bytes: &[u8], gpu: Gpu, memory: &mut Memory) -> Result<Self, Error> {
        Self::map(bytes, gpu, memory).map_err(load_error)
    }

    fn map(bytes: &[u8], gpu: Gpu, memory: &mut Memory) -> Loaded<Self> {
        let file = Elf::parse(bytes)?;
        let header = file.elf_header();
        if elf::gpu(&file, OS_ABI) != Some(gpu) || header.e_ident().abi_version != ABI_VERSION {
            return Err(format!("not an HSA code object of version 5 for {}", gpu.name()).into());
        } else if header.e_type(Le) != ET_DYN
            || file.dynamic_relocations().into_iter().flatten().count() > 0
        {
            return Err("the code object is not fully linked".into());
        }
        let (mut image, mut code) = (Vec::new(), 0..0);
        for segment in file.elf_program_headers().iter().filter(|it| it.p_type(Le) == PT_LOAD) {
            let start = segment.p_vaddr(Le);
            if start < image.len() as u64 || start > 2 * bytes.len() as u64 + (1 << 20) {
                return Err("the segments are out of order".into());
            }
            image.resize(start as usize, GARBAGE as u8);
            image.extend(segment.data(Le, bytes).map_err(|()| "a segment is cut short")?);
            if segment.p_flags(Le) & PF_X != 0 {
                code = start..image.len() as u64;
            }
        }
        let Metadata { kernels: (signature,) } = elf::metadata(&file)?;
        let symbol = file.dynamic_symbols().find(|it| it.name() == Ok(&signature.descriptor));
        let place = symbol.ok_or("the kernel's descriptor is not exported")?.address();
        let descriptor = image.get(place as usize..).and_then(|rest| rest.get(..DESCRIPTOR_BYTES));
        let descriptor = Descriptor::read(descriptor.ok_or("the descriptor is not loaded")?);
        let entry = place.wrapping_add(descriptor.entry_offset);
        let scratch = if gpu.generation() == Generation::Rdna2 { FLAT_SCRATCH_INIT } else { 0 };
        if !code.contains(&entry) || !entry.is_multiple_of(ENTRY_ALIGNMENT) {
            return Err("the entry point is not in the code, or not aligned".into());
        } else if descriptor.properties & !(ARGUMENTS_POINTER | WAVE32 | scratch) != 0 {
            return Err(
                format!("the kernel has the properties {:#x}", descriptor.properties).into()
            );
        }
        let address = memory.allocate(Heap::Tables, image);
        let code = Code { range: address + code.start..address + code.end, entry: address + entry };
        let kernel = Kernel::with_entry(code, descriptor.setup(gpu))?;
        Ok(Self { signature, descriptor, kernel, address })
    }

    /// Unmaps it.
    pub fn unload(self, memory: &mut Memory) {
        memory.free(self.address);
    }

    /// The kernel's name.
    pub fn name(&self) -> &str {
        &self.signature.name
    }

    /// The size of each argument that the caller gives.
    pub fn argument_sizes(&self) -> impl Iterator<Item = usize> {
        let given = self.signature.arguments.iter().filter(|it| !it.kind.starts_with("hidden_"));
        given.map(|argument| argument.bytes)
    }

    /// Runs `groups` workgroups of `threads` invocations along x, y and z.
    pub fn launch(
        &mut self,
        memory: &mut Memory,
        arguments: &[Vec<u8>],
        groups: [u32; 3],
        threads: [u32; 3],
    ) -> Result<(), Error> {
        let block = self.lay_out(arguments, groups, threads).map_err(load_error)?;
        self.kernel.resize_workgroups(threads)?;
        let address = memory.allocate(Heap::Data, block);
        let outcome = self.kernel.dispatch(memory, &self.descriptor.user_sgprs(address), groups);
        memory.free(address);
        outcome
    }

    fn lay_out(&self, given: &[Vec<u8>], groups: [u32; 3], threads: [u32; 3]) -> Loaded<Vec<u8>> {
        let Signature { arguments, argument_bytes, most_invocations, .. } = &self.signature;
        if threads.map(u128::from).iter().product::<u128>() > u128::from(*most_invocations) {
            return Err(format!("the kernel is not for workgroups of {threads:?}").into());
        }
        // A scalar load is rounded up to as many as 16 dwords.
        let mut block = vec![GARBAGE as u8; argument_bytes + 60];
        let mut given = given.iter();
        for Argument { offset, bytes, kind } in arguments {
            let field = block.get_mut(*offset..offset + bytes).ok_or("an argument lies outside")?;
            let Some(hidden) = kind.strip_prefix("hidden_") else {
                let value = given.next().filter(|value| value.len() == *bytes);
                field.copy_from_slice(value.ok_or("an argument is missing")?);
                continue;
            };
            let (what, axis) = hidden.rsplit_once('_').unwrap_or_default();
            let value = match (what, "xyz".find(axis)) {
                ("block_count", Some(axis)) => groups[axis],
                ("group_size", Some(axis)) => threads[axis],
                ("remainder" | "global_offset", Some(_)) => 0,
                _ if hidden == "grid_dims" => 3,
                _ => return Err(format!("the kernel asks for {kind}").into()),
            };
            memory::store(field, value.into());
        }
        Ok(block)
    }
}
