//! Reading and changing instructions.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use super::function::attribute_kind;
use super::sys::partial;
use super::{
    AtomicOp, Block, FastMath, FloatPredicate, Function, IntPredicate, Metadata, Opcode, Type,
    Value,
};
use inkwell::llvm_sys::debuginfo;
use smallvec::SmallVec;

impl<'c> Value<'c> {
    pub fn is_instruction(self) -> bool {
        is_a!(LLVMIsAInstruction, self)
    }

    /// The opcode of an instruction or of a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is_instruction() {
            return Opcode::from_raw(
                llvm!(LLVMGetInstructionOpcode(self.0) if self.is_instruction()),
            );
        }
        is_a!(LLVMIsAConstantExpr, self).then(|| {
            Opcode::from_raw(llvm!(LLVMGetConstOpcode(self.0) if is_a!(LLVMIsAConstantExpr, self)))
        })?
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The block of an instruction.
    pub fn block(self) -> Option<Block<'c>> {
        self.is_instruction().then(|| {
            Block::nullable(llvm!(LLVMGetInstructionParent(self.0) if self.is_instruction()))
        })?
    }

    pub fn next(self) -> Option<Self> {
        Self::nullable(llvm!(LLVMGetNextInstruction(self.0) if self.block().is_some()))
    }

    pub fn previous(self) -> Option<Self> {
        Self::nullable(llvm!(LLVMGetPreviousInstruction(self.0) if self.block().is_some()))
    }

    /// The operands of an instruction or a constant expression, with the callee of a call.
    pub(super) fn operand_count(self) -> u32 {
        llvm!(LLVMGetNumOperands(self.0) if is_a!(LLVMIsAUser, self)) as u32
    }

    pub fn operand(self, index: u32) -> Self {
        Self::wrap(llvm!(LLVMGetOperand(self.0, index) if index < self.operand_count()))
    }

    /// The operands, without the callee of a call.
    pub fn operands(self) -> SmallVec<[Self; 6]> {
        self.first_operands(self.operand_count() - u32::from(self.is(Opcode::Call)))
    }

    pub fn operands_and_callee(self) -> SmallVec<[Self; 6]> {
        self.first_operands(self.operand_count())
    }

    fn first_operands(self, count: u32) -> SmallVec<[Self; 6]> {
        (0..count)
            .map(|index| Self::wrap(llvm!(LLVMGetOperand(self.0, index) if index < count)))
            .collect()
    }

    pub fn set_operand(self, index: u32, value: Self) {
        let is_block = |value: Self| llvm!(LLVMValueIsBasicBlock(value.0)) != 0;
        let fits = self.is_instruction() && is_block(self.operand(index)) == is_block(value);
        llvm!(LLVMSetOperand(self.0, index, value.0) if fits);
    }

    /// Uses `new` wherever this instruction used `old`.
    pub fn replace_operand(self, old: Self, new: Self) {
        let uses = (0..).zip(self.operands()).filter(|&(_, operand)| operand == old);
        uses.for_each(|(index, _)| self.set_operand(index, new));
    }

    /// Gives the uses of this instruction to `new`, and erases it.
    pub fn replace_with(self, new: Self) {
        if self.is_used() {
            self.replace_uses(new);
        }
        self.erase();
    }

    /// Takes the instruction out of its block, for [`Builder::insert`](super::Builder::insert).
    pub fn detach(self) -> Self {
        llvm!(LLVMInstructionRemoveFromParent(self.0) if self.block().is_some());
        self
    }

    /// A copy that is in no block, for [`Builder::insert`](super::Builder::insert).
    pub fn duplicate(self) -> Self {
        let is_whole = self.block().is_some();
        Self::wrap(llvm!(LLVMInstructionClone(self.0) if is_whole))
    }

    /// The function that a direct call calls.
    pub fn callee(self) -> Option<Function<'c>> {
        let called = self
            .is(Opcode::Call)
            .then(|| llvm!(LLVMGetCalledValue(self.0) if self.is(Opcode::Call)))?;
        Function::nullable(llvm!(LLVMIsAFunction(called)))
    }

    /// The text that a call of inline assembly runs.
    pub fn assembly_text(self) -> Option<&'c str> {
        let called = self.is(Opcode::Call).then(|| self.operand(self.operand_count() - 1))?;
        // SAFETY: the value is live, and its text is read only if it is assembly, which never changes.
        let bytes = unsafe {
            let assembly = Self::nullable(partial::LLVMIsAInlineAsm(called.0))?;
            super::text::borrowed(|length| partial::LLVMGetInlineAsmAsmString(assembly.0, length))
        };
        std::str::from_utf8(bytes).ok()
    }

    /// Sets the convention of a call, which has to be its callee's.
    pub fn set_calling_convention(self, convention: u32) {
        llvm!(LLVMSetInstructionCallConv(self.0, convention) if self.is(Opcode::Call));
    }

    /// Adds one of LLVM's attributes that take no value to an argument of a call.
    pub fn add_argument_attribute(self, argument: u32, name: &str) {
        let (context, kind) = (llvm!(LLVMGetValueContext(self.0)), attribute_kind(name));
        let attribute = llvm!(LLVMCreateEnumAttribute(context, kind, 0) if kind != 0);
        llvm!(LLVMAddCallSiteAttribute(self.0, argument + 1, attribute) if self.is(Opcode::Call));
    }

    /// For a call of `llvm.fabs.f32`, `fabs`: the name without its prefix and type suffixes.
    pub fn intrinsic(self) -> Option<&'c str> {
        self.callee()?.name().strip_prefix("llvm.").map(without_type_suffixes)
    }

    pub fn int_predicate(self) -> IntPredicate {
        IntPredicate::from(llvm!(LLVMGetICmpPredicate(self.0) if self.is(Opcode::ICmp)))
    }

    pub fn float_predicate(self) -> FloatPredicate {
        FloatPredicate::from(llvm!(LLVMGetFCmpPredicate(self.0) if self.is(Opcode::FCmp)))
    }

    pub fn atomic_op(self) -> Option<AtomicOp> {
        AtomicOp::from_raw(llvm!(LLVMGetAtomicRMWBinOp(self.0) if self.is(Opcode::AtomicRmw)))
    }

    fn takes_fast_math(self) -> bool {
        self.is_instruction()
            && llvm!(LLVMCanValueUseFastMathFlags(self.0) if self.is_instruction()) != 0
    }

    pub fn fast_math(self) -> FastMath {
        let bits = if self.takes_fast_math() {
            llvm!(LLVMGetFastMathFlags(self.0) if self.takes_fast_math())
        } else {
            0
        };
        FastMath::from_bits_truncate(bits)
    }

    /// Adds flags, if this is an instruction that takes them.
    pub fn with_fast_math(self, flags: FastMath) -> Self {
        if !flags.is_empty() && self.takes_fast_math() {
            llvm!(LLVMSetFastMathFlags(self.0, flags.bits()) if self.takes_fast_math());
        }
        self
    }

    /// Whether it is a sum, a product or a left shift that is known not to wrap, as unsigned.
    pub fn cannot_wrap(self) -> bool {
        let has_flag = self.is_instruction()
            && matches!(self.opcode(), Some(Opcode::Add | Opcode::Mul | Opcode::Shl));
        has_flag && llvm!(LLVMGetNUW(self.0) if has_flag) != 0
    }

    /// Whether it is an `or` of values with no bit in common, and so an addition.
    pub fn is_disjoint_or(self) -> bool {
        self.is_instruction()
            && self.is(Opcode::Or)
            && llvm!(LLVMGetIsDisjoint(self.0) if self.is(Opcode::Or)) != 0
    }

    /// Whether a load, store or atomic is volatile.
    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.0) if self.address().is_some()) != 0
    }

    pub fn set_volatile(self, volatile: bool) -> Self {
        llvm!(LLVMSetVolatile(self.0, volatile.into()) if self.address().is_some());
        self
    }

    /// Sets the scope of an atomic instruction, by the target's name for it.
    pub fn set_sync_scope(self, scope: &str) -> Self {
        let context = llvm!(LLVMGetValueContext(self.0));
        // SAFETY: the name is passed with its length.
        let id =
            unsafe { partial::LLVMGetSyncScopeID(context, scope.as_ptr().cast(), scope.len()) };
        let is_atomic =
            matches!(self.opcode(), Some(Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence));
        llvm!(LLVMSetAtomicSyncScopeID(self.0, id) if is_atomic);
        self
    }

    /// The address of a load, store or atomic instruction.
    pub fn address(self) -> Option<Self> {
        match self.opcode()? {
            Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg => Some(self.operand(0)),
            Opcode::Store => Some(self.operand(1)),
            _ => None,
        }
    }

    /// Points a load, store or atomic instruction elsewhere.
    pub fn set_address(self, pointer: Self) {
        self.set_operand(self.is(Opcode::Store).into(), pointer);
    }

    /// The type that a load gives or a store takes.
    pub fn moved_type(self) -> Type<'c> {
        if self.is(Opcode::Store) { self.operand(0).ty() } else { self.ty() }
    }

    /// The base and the offset of a `getelementptr i8`.
    pub fn as_byte_offset(self) -> Option<(Self, Self)> {
        let steps_bytes = self.is(Opcode::Gep) && self.gep_source_type().bits() == 8;
        steps_bytes.then(|| (self.operand(0), self.operand(1)))
    }

    /// Whether it is one of the calls that inlining puts around a callee's variables.
    pub fn is_lifetime_marker(self) -> bool {
        self.intrinsic().is_some_and(|name| name.starts_with("lifetime."))
    }

    /// The type that a `getelementptr` steps over.
    pub fn gep_source_type(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMGetGEPSourceElementType(self.0) if self.is(Opcode::Gep)))
    }

    /// The first index of an `extractvalue` or `insertvalue`.
    pub fn member_index(self) -> u32 {
        let indices = llvm!(LLVMGetIndices(self.0) if matches!(self.opcode(), Some(Opcode::ExtractValue | Opcode::InsertValue)));
        // SAFETY: both instructions have at least one index.
        unsafe { *indices }
    }

    /// The mask of a `shufflevector`; `None` for an undefined lane.
    pub fn shuffle_mask(self) -> Vec<Option<u32>> {
        let is_shuffle = self.is_instruction() && self.is(Opcode::ShuffleVector);
        let count = llvm!(LLVMGetNumMaskElements(self.0) if is_shuffle);
        (0..count)
            .map(|lane| u32::try_from(llvm!(LLVMGetMaskValue(self.0, lane) if lane < count)).ok())
            .collect()
    }

    /// The values of a phi, each with the block that it comes from.
    pub fn incoming(self) -> Vec<(Self, Block<'c>)> {
        let count = llvm!(LLVMCountIncoming(self.0) if self.is(Opcode::Phi));
        (0..count)
            .map(|i| {
                (self.operand(i), Block::wrap(llvm!(LLVMGetIncomingBlock(self.0, i) if i < count)))
            })
            .collect()
    }

    /// The value that a phi takes from `block`.
    pub fn incoming_from(self, block: Block<'c>) -> Option<Self> {
        let count = llvm!(LLVMCountIncoming(self.0) if self.is(Opcode::Phi));
        let is_its = |&i: &u32| llvm!(LLVMGetIncomingBlock(self.0, i) if i < count) == block.0;
        (0..count).find(is_its).map(|i| self.operand(i))
    }

    pub fn add_incoming(self, value: Self, from: Block<'c>) {
        llvm!(LLVMAddIncoming(self.0, Self::array(&[value]), Block::array(&[from]), 1) if self.is(Opcode::Phi) && self.ty() == value.ty());
    }

    fn successor_count(self) -> u32 {
        llvm!(LLVMGetNumSuccessors(self.0) if is_a!(LLVMIsATerminatorInst, self) && self.block().is_some())
    }

    /// The targets of a terminator. A conditional branch lists true first, a switch its default.
    pub fn successors(self) -> SmallVec<[Block<'c>; 2]> {
        let count = self.successor_count();
        (0..count)
            .map(|index| Block::wrap(llvm!(LLVMGetSuccessor(self.0, index) if index < count)))
            .collect()
    }

    pub fn set_successor(self, index: u32, block: Block<'c>) {
        llvm!(LLVMSetSuccessor(self.0, index, block.0) if index < self.successor_count());
    }

    /// What a conditional branch or a switch tests.
    pub fn condition(self) -> Option<Self> {
        match self.opcode()? {
            Opcode::Br if llvm!(LLVMIsConditional(self.0) if self.is(Opcode::Br)) != 0 => {
                Some(Self::wrap(llvm!(LLVMGetCondition(self.0) if self.operand_count() == 3)))
            }
            Opcode::Switch => Some(self.operand(0)),
            _ => None,
        }
    }

    /// The cases of a switch, without the default.
    pub fn cases(self) -> Vec<(Self, Block<'c>)> {
        let value = |index| {
            Self::wrap(
                llvm!(LLVMGetSwitchCaseValue(self.0, index as u32) if self.is(Opcode::Switch) && index > 0),
            )
        };
        let targets = self.successors().into_iter().enumerate().skip(1);
        targets.map(|(index, block)| (value(index), block)).collect()
    }

    fn metadata_kind(self, name: &str) -> u32 {
        let context = llvm!(LLVMGetValueContext(self.0));
        // SAFETY: the name is passed with its length.
        unsafe {
            partial::LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32)
        }
    }

    pub fn metadata(self, kind: &str) -> Option<Metadata<'c>> {
        let node = Self::nullable(
            llvm!(LLVMGetMetadata(self.0, self.metadata_kind(kind)) if self.is_instruction()),
        )?;
        Some(node.as_metadata())
    }

    /// Attaches `node` to an instruction, as in `!invariant.load !{}`.
    pub fn set_metadata(self, kind: &str, node: Metadata<'c>) -> Self {
        let node = llvm!(LLVMMetadataAsValue(llvm!(LLVMGetValueContext(self.0)), node.0));
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(kind), node) if self.is_instruction() && !llvm!(LLVMIsAMDNode(node)).is_null());
        self
    }

    pub fn as_metadata(self) -> Metadata<'c> {
        Metadata::wrap(llvm!(LLVMValueAsMetadata(self.0)))
    }

    /// The source line of an instruction, if the module has line tables.
    pub fn line(self) -> Option<u32> {
        Some(llvm!(LLVMGetDebugLocLine(self.0) if self.is_instruction())).filter(|&line| line != 0)
    }

    /// The `DILocation` of an instruction.
    pub fn location(self) -> Option<Metadata<'c>> {
        assert!(self.is_instruction());
        // SAFETY: it is an instruction.
        Metadata::nullable(unsafe { debuginfo::LLVMInstructionGetDebugLoc(self.0) })
    }
}

/// Drops the trailing parts of an overloaded name, such as `.v4f32.p1`.
pub(super) fn without_type_suffixes(mut name: &str) -> &str {
    let is_type =
        |part: &str| matches!(part.as_bytes(), [b'i' | b'f' | b'v' | b'p', b'0'..=b'9', ..]);
    while let Some((front, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = front;
    }
    name
}
