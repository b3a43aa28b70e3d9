//! The module under construction: ids, shared declarations, and the blocks of its one function.
//!
//! Methods take `&self`, so that calls nest as expressions do.

use super::scalar::Kind;
use crate::model::Reflection;
use rspirv::dr::{self, Instruction, Operand};
use rustc_hash::FxHashMap;
use spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, GlslStd450Op, Op, SelectionControl,
    StorageClass, Word,
};
use std::cell::{Cell, RefCell};

/// The id of the GLSL.std.450 import.
const GLSL: Word = 1;

/// A list of ids, as operands.
pub fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().map(|&word| Operand::IdRef(word)).collect()
}

fn instruction(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

/// An opcode, a result type and operands.
type Declaration = (Op, Option<Word>, Vec<Operand>);

#[derive(Default)]
pub struct Writer {
    last_id: Cell<Word>,
    module: RefCell<dr::Module>,
    declared: RefCell<FxHashMap<Declaration, Word>>,
    blocks: RefCell<Vec<dr::Block>>,
    locals: RefCell<Vec<Instruction>>,
    /// The global variables, which the entry point must list.
    interface: RefCell<Vec<Word>>,
    modes: RefCell<Vec<Vec<Operand>>>,
}

impl Writer {
    pub fn new() -> Self {
        let writer = Self { last_id: GLSL.into(), ..Self::default() };
        writer.require(Capability::Shader);
        writer.require(Capability::VulkanMemoryModel);
        writer.begin_block(writer.id());
        writer
    }

    pub fn id(&self) -> Word {
        self.last_id.update(|last| last + 1);
        self.last_id.get()
    }

    /// Declares a capability, and the extension that it comes from.
    pub fn require(&self, capability: Capability) {
        let declaration = instruction(Op::Capability, vec![capability.into()]);
        let is_new = push_new(&mut self.module.borrow_mut().capabilities, declaration);
        if is_new {
            extension(capability).into_iter().for_each(|name| self.require_extension(name));
        }
    }

    pub fn require_extension(&self, name: &str) {
        let declaration = instruction(Op::Extension, vec![name.to_owned().into()]);
        push_new(&mut self.module.borrow_mut().extensions, declaration);
    }

    pub fn add_mode(&self, mode: ExecutionMode) {
        push_new(&mut self.modes.borrow_mut(), vec![mode.into()]);
    }

    /// Makes each four invocations in a row a quad, as they are in the lowered IR.
    pub fn require_derivatives(&self) {
        self.require(Capability::ComputeDerivativeGroupLinearKHR);
        self.add_mode(ExecutionMode::DerivativeGroupLinearKHR);
    }

    /// Makes invocations reconverge wherever the structure allows, as the lowered IR promises.
    pub fn require_reconvergence(&self) {
        self.require_extension("SPV_KHR_maximal_reconvergence");
        self.add_mode(ExecutionMode::MaximallyReconvergesKHR);
    }

    /// Adds a type, constant or variable that is distinct from all others.
    pub fn declare_distinct(&self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.module.borrow_mut().types_global_values.push(Instruction::new(
            op,
            ty,
            Some(id),
            operands,
        ));
        id
    }

    /// A type or constant, declared on its first use.
    pub fn declare(&self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut declared = self.declared.borrow_mut();
        let entry = declared.entry((op, ty, operands));
        *entry
            .or_insert_with_key(|(_, _, operands)| self.declare_distinct(op, ty, operands.clone()))
    }

    pub fn ty(&self, kind: Kind) -> Word {
        match kind {
            Kind::Bool => self.declare(Op::TypeBool, None, Vec::new()),
            Kind::Int(..=32) => self.integer_type(32, false),
            Kind::Int(_) => self.integer_type(64, false),
            Kind::Float(bits) => {
                match bits {
                    16 => self.require(Capability::Float16),
                    64 => self.require(Capability::Float64),
                    _ => {}
                }
                self.declare(Op::TypeFloat, None, vec![bits.into()])
            }
        }
    }

    pub fn integer_type(&self, bits: u32, signed: bool) -> Word {
        if bits == 64 {
            self.require(Capability::Int64);
        }
        self.declare(Op::TypeInt, None, vec![bits.into(), u32::from(signed).into()])
    }

    /// A vector of `lanes`, or the scalar itself for one.
    pub fn vector_type(&self, scalar: Word, lanes: usize) -> Word {
        match lanes {
            1 => scalar,
            _ => self.declare(
                Op::TypeVector,
                None,
                vec![Operand::IdRef(scalar), (lanes as u32).into()],
            ),
        }
    }

    /// A new array type, so that it may take a stride of its own. `None` is a runtime array.
    pub fn array_type(&self, element: Word, length: Option<u32>) -> Word {
        match length {
            Some(length) => {
                self.declare_distinct(Op::TypeArray, None, ids(&[element, self.u32(length).id]))
            }
            None => self.declare_distinct(Op::TypeRuntimeArray, None, ids(&[element])),
        }
    }

    pub fn pointer_type(&self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    pub fn variable(&self, class: StorageClass, ty: Word, initializer: Option<Word>) -> Word {
        let pointer = Some(self.pointer_type(class, ty));
        let operands = [vec![class.into()], ids(initializer.as_slice())].concat();
        if class == StorageClass::Function {
            let id = self.id();
            self.locals.borrow_mut().push(Instruction::new(
                Op::Variable,
                pointer,
                Some(id),
                operands,
            ));
            return id;
        }
        let id = self.declare_distinct(Op::Variable, pointer, operands);
        self.interface.borrow_mut().push(id);
        id
    }

    pub fn decorate(&self, target: Word, decoration: Decoration, argument: Option<Operand>) {
        let operands = [Operand::IdRef(target), decoration.into()].into_iter().chain(argument);
        self.module.borrow_mut().annotations.push(instruction(Op::Decorate, operands.collect()));
    }

    /// A block whose one member is `contents`.
    pub fn block_type(&self, contents: Word) -> Word {
        let block = self.declare_distinct(Op::TypeStruct, None, ids(&[contents]));
        self.decorate(block, Decoration::Block, None);
        let offset =
            vec![Operand::IdRef(block), 0_u32.into(), Decoration::Offset.into(), 0_u32.into()];
        self.module.borrow_mut().annotations.push(instruction(Op::MemberDecorate, offset));
        block
    }

    pub fn begin_block(&self, label: Word) {
        let label = Some(Instruction::new(Op::Label, None, Some(label), Vec::new()));
        self.blocks.borrow_mut().push(dr::Block { label, instructions: Vec::new() });
    }

    /// The number of the block that is being written.
    pub fn block(&self) -> usize {
        self.blocks.borrow().len() - 1
    }

    /// Adds an instruction that has a result.
    pub fn compute(&self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let (id, block) = (self.id(), self.block());
        self.blocks.borrow_mut()[block].instructions.push(Instruction::new(
            op,
            Some(ty),
            Some(id),
            operands,
        ));
        id
    }

    /// Adds an instruction of GLSL.std.450.
    pub fn extended(&self, function: GlslStd450Op, ty: Word, operands: Vec<Operand>) -> Word {
        let callee = vec![Operand::IdRef(GLSL), Operand::LiteralExtInstInteger(function as u32)];
        self.compute(Op::ExtInst, ty, [callee, operands].concat())
    }

    /// Ends a block with the branch of a selection.
    pub fn begin_selection(&self, condition: Word, [yes, no]: [Word; 2], merge: Word) {
        self.perform(
            Op::SelectionMerge,
            vec![Operand::IdRef(merge), SelectionControl::NONE.into()],
        );
        self.perform(Op::BranchConditional, ids(&[condition, yes, no]));
    }

    /// Adds an instruction that has none.
    pub fn perform(&self, op: Op, operands: Vec<Operand>) {
        let block = self.block();
        self.blocks.borrow_mut()[block].instructions.push(instruction(op, operands));
    }

    /// Adds a store to a finished block, before its branch.
    pub fn store_in(&self, block: usize, pointer: Word, value: Word) {
        let instructions = &mut self.blocks.borrow_mut()[block].instructions;
        let ending = [Op::SelectionMerge, Op::Branch, Op::BranchConditional];
        let branch =
            instructions.iter().rev().take_while(|last| ending.contains(&last.class.opcode));
        instructions.insert(
            instructions.len() - branch.count(),
            instruction(Op::Store, ids(&[pointer, value])),
        );
    }

    pub fn finish(self, reflection: &Reflection) -> dr::Module {
        self.perform(Op::Return, Vec::new());
        self.control_floats(reflection);
        let void = self.declare(Op::TypeVoid, None, Vec::new());
        let signature = Operand::IdRef(self.declare(Op::TypeFunction, None, ids(&[void])));
        let (main, bound) = (self.id(), self.id());
        let (mut module, mut blocks) = (self.module.take(), self.blocks.take());
        blocks[0].instructions.splice(..0, self.locals.take());
        let header = vec![spirv::FunctionControl::NONE.into(), signature];
        module.functions.push(dr::Function {
            def: Some(Instruction::new(Op::Function, Some(void), Some(main), header)),
            end: Some(instruction(Op::FunctionEnd, Vec::new())),
            parameters: Vec::new(),
            blocks,
        });
        self.write_preamble(&mut module, main, reflection);
        module.header.insert(dr::ModuleHeader::new(bound)).set_version(1, 5);
        module
    }

    fn write_preamble(&self, module: &mut dr::Module, main: Word, reflection: &Reflection) {
        let import = vec!["GLSL.std.450".to_owned().into()];
        module.ext_inst_imports.push(Instruction::new(Op::ExtInstImport, None, Some(GLSL), import));
        let addresses =
            instruction(Op::Capability, vec![Capability::PhysicalStorageBufferAddresses.into()]);
        let addressing = match module.capabilities.contains(&addresses) {
            true => AddressingModel::PhysicalStorageBuffer64,
            false => AddressingModel::Logical,
        };
        let model = vec![addressing.into(), spirv::MemoryModel::Vulkan.into()];
        module.memory_model = Some(instruction(Op::MemoryModel, model));

        let name = reflection.entry_point.clone().into();
        let entry = vec![reflection.stage().execution_model().into(), Operand::IdRef(main), name];
        module
            .entry_points
            .push(instruction(Op::EntryPoint, [entry, ids(&self.interface.take())].concat()));
        let [x, y, z] = reflection.workgroup_size.map(Operand::from);
        let size =
            reflection.graphics.is_none().then(|| vec![ExecutionMode::LocalSize.into(), x, y, z]);
        let modes = size.into_iter().chain(self.modes.take());
        let modes = modes.map(|mode| instruction(Op::ExecutionMode, [ids(&[main]), mode].concat()));
        module.execution_modes.extend(modes);
    }

    /// Asks for what LLVM's floats promise, in each width that the module uses.
    fn control_floats(&self, reflection: &Reflection) {
        for (bits, controls) in [16_u32, 32, 64].into_iter().zip(reflection.float_controls) {
            if !self.declared.borrow().contains_key(&(Op::TypeFloat, None, vec![bits.into()])) {
                continue;
            }
            let ask = |capability, mode: ExecutionMode| {
                self.require(capability);
                self.modes.borrow_mut().push(vec![mode.into(), bits.into()]);
            };
            ask(Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve);
            ask(Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE);
            if controls.needs_denormals() {
                ask(Capability::DenormPreserve, ExecutionMode::DenormPreserve);
            }
        }
    }
}

/// Returns whether the item was new.
fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) -> bool {
    let new = !list.contains(&item);
    list.extend(new.then_some(item));
    new
}

/// The extension of a capability that SPIR-V 1.5 lacks.
fn extension(capability: Capability) -> Option<&'static str> {
    use Capability::*;
    Some(match capability {
        AtomicFloat16AddEXT => "SPV_EXT_shader_atomic_float16_add",
        AtomicFloat32AddEXT | AtomicFloat64AddEXT => "SPV_EXT_shader_atomic_float_add",
        AtomicFloat16MinMaxEXT | AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => {
            "SPV_EXT_shader_atomic_float_min_max"
        }
        Int64ImageEXT => "SPV_EXT_shader_image_int64",
        CooperativeMatrixKHR => "SPV_KHR_cooperative_matrix",
        BFloat16TypeKHR => "SPV_KHR_bfloat16",
        ComputeDerivativeGroupLinearKHR => "SPV_KHR_compute_shader_derivatives",
        Float8EXT => "SPV_EXT_float8",
        DemoteToHelperInvocation => "SPV_EXT_demote_to_helper_invocation",
        FragmentBarycentricKHR => "SPV_KHR_fragment_shader_barycentric",
        FragmentFullyCoveredEXT => "SPV_EXT_fragment_fully_covered",
        FragmentShadingRateKHR => "SPV_KHR_fragment_shading_rate",
        ImageGatherBiasLodAMD => "SPV_AMD_texture_gather_bias_lod",
        QuadControlKHR => "SPV_KHR_quad_control",
        SampleMaskPostDepthCoverage => "SPV_KHR_post_depth_coverage",
        StencilExportEXT => "SPV_EXT_shader_stencil_export",
        ShaderClockKHR => "SPV_KHR_shader_clock",
        WorkgroupMemoryExplicitLayoutKHR => "SPV_KHR_workgroup_memory_explicit_layout",
        _ => return None,
    })
}
