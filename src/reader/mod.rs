//! SPIR-V to LLVM IR.
//!
//! The reader indexes the module's words, finds what the entry point reaches, and translates only
//! that: declarations in order, with specialization applied, and then each function in structured
//! order. Constants fold as it goes, and a block that a folded branch cuts off is never built.
//!
//! Only scalars and vectors become LLVM values. Aggregates and pointers are [`Operand`]s of the
//! reader's own, so one SPIR-V type has one translation, whatever memory it came from.
//!
//! It trusts nothing in the module. Every operand's type and dominance is checked before LLVM sees
//! it, and [`crate::limits`] bounds the work.

mod access;
mod amd_ballot;
mod atomic;
mod barrier;
mod built_in;
mod composite;
mod constant;
mod control;
mod convert;
mod cooperative;
mod decorations;
mod derivative;
mod describe;
mod dominance;
mod elementary;
mod extended;
mod float;
mod fragment;
mod function;
mod glsl;
mod graph;
mod image;
mod index;
mod integer;
mod lines;
mod logical;
mod matrix;
mod memory;
mod modes;
mod operand;
mod partition;
mod pointer;
mod position;
mod raw_chain;
mod resource;
mod rounding;
mod small_float;
mod stage_built_in;
mod subgroup;
mod tiled;
mod types;
mod usage;
mod variable;
mod varying;
mod words;

use crate::error::ensure;
use crate::ir::{Builder, Module};
use crate::model::{Interface, Options, Reflection, Shader, Stage, Unit, marks};
use crate::{Error, Result, limits};
use bumpalo::Bump;
use decorations::Flags;
use dominance::Dominance;
use index::Index;
use operand::{Data, Operand};
use rustc_hash::FxHashMap;
use spirv::Op;
use types::{Kind, Ty};
use usage::Usage;
use words::{Id, Instruction};

/// What the reader is told of the target and the pipeline.
#[derive(Clone, Copy)]
pub struct Setting {
    /// If it is known, it folds as any constant does.
    pub subgroup_size: Option<u32>,
    /// The lanes that share the factors of a cooperative matrix product, if fewer than the subgroup.
    pub factor_lanes: Option<u32>,
    /// Whether an input attachment has a layer for each view.
    pub multiview: bool,
}

/// Translates a shader into `module`, and fills `unit.reflection`.
pub fn read(
    unit: &mut Unit<'_>,
    module: Module<'_>,
    shader: &Shader<'_>,
    Setting { subgroup_size, factor_lanes, multiview }: Setting,
) -> Result<()> {
    let words = words::from_bytes(shader.spirv)?;
    let index = Index::new(&words)?;
    let (entry, entry_point) = index.entry_point(shader.stage, shader.entry_point)?;
    index.check_memory_model()?;
    let usage = Usage::of(&index, entry, shader.stage)?;
    let (builder, arena) = (Builder::new(module), Bump::new());
    let uses_subgroups = usage.has_subgroup_operations;
    let stage = shader.stage;
    let graphics = (stage != Stage::Compute).then(|| Interface { stage, ..Interface::default() });
    let mut translator = Translator {
        b: &builder,
        arena: &arena,
        index: &index,
        usage: &usage,
        shader,
        options: unit.options,
        subgroup_size,
        factor_lanes,
        multiview,
        reflection: Reflection { entry_point, uses_subgroups, graphics, ..Reflection::default() },
        described_structs: FxHashMap::default(),
        freedom: [rounding::DEFAULT_FREEDOM; 3],
        fuses_nothing: index.declares(spirv::Capability::ArithmeticFenceEXT),
        quads: (stage == Stage::Fragment).then_some(derivative::QuadLayout::Pixels),
        types: types::Types::default(),
        operands: FxHashMap::default(),
        refused: FxHashMap::default(),
        products: FxHashMap::default(),
        variables: variable::Variables::default(),
        ports: varying::Ports::default(),
        tables: constant::Tables::default(),
        functions: function::Functions::default(),
        dominance: Dominance::new(),
        place: Dominance::ROOT,
        lines: unit.options.line_tables.then(|| lines::Lines::new(module, &index)).flatten(),
        entry,
        has_tiles: false,
        matrix_invocations: None,
        copies: 1,
        work: 0,
    };
    translator.declarations(entry)?;
    translator.functions()?;
    unit.has_tiles = translator.has_tiles;
    unit.reflection = std::mem::take(&mut translator.reflection);
    Ok(())
}

/// The state of one translation. Each opcode family adds its methods in its own file.
struct Translator<'a> {
    b: &'a Builder<'a>,
    arena: &'a Bump,
    index: &'a Index<'a>,
    usage: &'a Usage,
    shader: &'a Shader<'a>,
    options: &'a Options,
    subgroup_size: Option<u32>,
    factor_lanes: Option<u32>,
    multiview: bool,
    reflection: Reflection,
    /// The place of each struct type in [`Reflection::structs`].
    described_structs: FxHashMap<Id, u32>,
    /// The fast-math mode of undecorated operations, for each float width.
    freedom: [spirv::FPFastMathMode; 3],
    /// What is fused depends on the code around it, which neither an invariant output nor a value
    /// behind an arithmetic fence may.
    fuses_nothing: bool,
    /// How invocations are grouped for derivatives, if they are.
    quads: Option<derivative::QuadLayout>,
    types: types::Types<'a>,
    /// Each value, with the place in `dominance` that defines it.
    operands: FxHashMap<Id, (Operand<'a>, usize)>,
    /// Declarations that are an error only if they are used.
    refused: FxHashMap<Id, Error>,
    /// The products of matrices that may be regrouped.
    products: FxHashMap<Id, matrix::Product<'a>>,
    variables: variable::Variables<'a>,
    ports: varying::Ports<'a>,
    tables: constant::Tables<'a>,
    functions: function::Functions<'a>,
    lines: Option<lines::Lines<'a>>,
    dominance: Dominance,
    /// The place of the block that is being translated.
    place: usize,
    entry: Id,
    has_tiles: bool,
    /// The workgroup's size, as the matrices of that scope took it to be.
    matrix_invocations: Option<u32>,
    /// How many times inlining will copy the function that is being translated.
    copies: u64,
    /// The operations that aggregates have expanded to.
    work: u64,
}

/// An opcode family. It gives `None` for an opcode of another.
type Family<'a> = fn(&mut Translator<'a>, Instruction<'a>, Ty<'a>) -> Result<Option<Data<'a>>>;

impl<'a> Translator<'a> {
    fn declarations(&mut self, entry: Id) -> Result<()> {
        // Spec constant operations fold through the builder, which needs somewhere to stand.
        let scratch = self.b.add_function("scratch", self.b.void().function(&[], false));
        self.b.move_to_end(scratch.append_block());
        self.float_controls(entry)?;
        for inst in self.index.declarations() {
            match self.declaration(inst) {
                Err(error)
                    if matters_only_if_used(&error) && !self.usage.variables.contains(&inst.id) =>
                {
                    self.refused.insert(inst.id, error);
                }
                outcome => outcome.map_err(|error| self.index.locate(error, inst))?,
            }
            limits::DECLARATIONS
                .check(self.operands.len() + self.types.len() + self.refused.len())?;
        }
        scratch.erase();
        self.modes_with_ids(entry)?;
        self.finish_variables()
    }

    fn declaration(&mut self, inst: Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::ExtInstImport | Op::String | Op::DecorationGroup => Ok(()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => Ok(()),
            Op::TypeForwardPointer => self.forward_pointer(inst),
            Op::Variable | Op::UntypedVariableKHR => self.global_variable(inst),
            _ if inst.id == 0 => Ok(()),
            _ if inst.result_type == 0 => self.declare_type(inst),
            _ => self.declare_constant(inst),
        }
    }

    /// Translates an instruction of a block, other than its label and its terminator.
    fn instruction(&mut self, inst: Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Nop | Op::Line | Op::NoLine | Op::LoopMerge | Op::SelectionMerge => Ok(()),
            Op::AssumeTrueKHR | Op::UntypedPrefetchKHR => Ok(()),
            // Nothing can use a value that has no size.
            Op::Undef if !self.ty(inst.result_type)?.is_sized => Ok(()),
            Op::Store => self.store_instruction(inst),
            Op::CooperativeMatrixStoreKHR => self.store_matrix(inst),
            Op::CooperativeMatrixStoreTensorNV => self.store_tensor(inst),
            Op::CopyMemory => self.copy_memory(inst),
            Op::CopyMemorySized => self.copy_bytes(inst),
            Op::AtomicStore => self.atomic_store(inst),
            Op::ControlBarrier => self.control_barrier(inst),
            Op::MemoryBarrier => self.memory_barrier(inst),
            Op::ImageWrite => self.image_write(inst),
            Op::DemoteToHelperInvocation => self.discard(inst.op),
            Op::FunctionCall => self.call(inst),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.extended(inst),
            _ if inst.result_type == 0 => Err(unsupported_instruction(self.index, inst)),
            _ => {
                let operand = self.expression(inst)?;
                self.define(inst.id, operand);
                Ok(())
            }
        }
    }

    /// Translates an instruction that has a result.
    fn expression(&mut self, inst: Instruction<'a>) -> Result<Operand<'a>> {
        let families: [Family<'a>; _] = [
            Self::cooperative_family,
            Self::fragment_family,
            Self::memory_family,
            Self::pointer_family,
            Self::integer_family,
            Self::float_family,
            Self::composite_family,
            Self::logical_family,
            Self::conversion_family,
            Self::matrix_family,
            Self::atomic_family,
            Self::subgroup_family,
            Self::image_family,
            Self::derivative_family,
            Self::tiled_family,
        ];
        let ty = self.ty(inst.result_type)?;
        ensure!(ty.is_sized, "the result type has no size");
        self.charge_long_vector(ty)?;
        for family in families {
            if let Some(data) = family(self, inst, ty)? {
                return Operand::new(ty, data);
            }
        }
        Err(unsupported_instruction(self.index, inst))
    }

    /// Counts an operation on a long vector as one on each of its components.
    fn charge_long_vector(&mut self, ty: Ty<'a>) -> Result<()> {
        let is_split = ty.is_long_vector() || matches!(ty.kind, Kind::Cooperative(..));
        if is_split { self.charge(ty.part_count().into()) } else { Ok(()) }
    }

    /// Counts operations that one instruction expands to, before they are built.
    fn charge(&mut self, operations: u64) -> Result<()> {
        self.work = self.work.saturating_add(operations.saturating_mul(self.copies));
        limits::INLINED_SIZE.check(self.work)
    }
}

/// A type's size can depend on specialization constants that only other entry points set.
fn matters_only_if_used(error: &Error) -> bool {
    match error {
        Error::Limit { what, .. } => what == limits::TYPE_BYTES.what,
        other => matches!(other, Error::Unsupported { .. }),
    }
}

/// Names the feature that an instruction belongs to: of several, one that the module declares.
fn unsupported_instruction(index: &Index<'_>, inst: Instruction<'_>) -> Error {
    match inst.capabilities() {
        [] => crate::error::invalid!("the instruction is not allowed here"),
        [spirv::Capability::Shader, ..] => Error::unsupported("an instruction of another stage"),
        [spirv::Capability::Kernel, capability, ..] | [capability, ..] => {
            let declared = inst.capabilities().iter().find(|&&any| index.declares(any));
            Error::unsupported(format!("the capability {:?}", declared.unwrap_or(capability)))
        }
    }
}
