//! Functions and their blocks.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use super::sys::partial;
use super::{Builder, Edge, Module, Opcode, Type, Value};
use inkwell::llvm_sys::prelude::LLVMAttributeRef;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage};
use smallvec::SmallVec;
use std::iter::successors;

handle! {
    /// A defined or declared function.
    Function(LLVMValueRef)
}

handle! {
    /// A basic block.
    Block(LLVMBasicBlockRef)
}

impl<'c> Function<'c> {
    pub fn value(self) -> Value<'c> {
        Value::wrap(self.0)
    }

    pub fn name(self) -> &'c str {
        self.value().name()
    }

    pub fn module(self) -> Module<'c> {
        Module::wrap(llvm!(LLVMGetGlobalParent(self.0) if is_a!(LLVMIsAGlobalValue, self)))
    }

    pub fn ty(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMGlobalGetValueType(self.0) if is_a!(LLVMIsAGlobalValue, self)))
    }

    pub fn parameters(self) -> Vec<Value<'c>> {
        let count = llvm!(LLVMCountParams(self.0));
        (0..count).map(|i| Value::wrap(llvm!(LLVMGetParam(self.0, i) if i < count))).collect()
    }

    /// The first block; `None` for a declaration.
    pub fn entry(self) -> Option<Block<'c>> {
        Block::nullable(llvm!(LLVMGetFirstBasicBlock(self.0)))
    }

    /// The first instruction after the variables.
    pub fn start(self) -> Option<Value<'c>> {
        self.entry()?.instructions().find(|instruction| !instruction.is(Opcode::Alloca))
    }

    pub fn blocks(self) -> Vec<Block<'c>> {
        successors(self.entry(), |block| Block::nullable(llvm!(LLVMGetNextBasicBlock(block.0))))
            .collect()
    }

    /// Every instruction, collected so that the caller may erase as it goes.
    pub fn instructions(self) -> Vec<Value<'c>> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// Replaces each instruction with what `better` builds before it, if anything.
    pub fn rewrite(self, mut better: impl FnMut(&Builder<'c>, Value<'c>) -> Option<Value<'c>>) {
        let b = Builder::new(self.module());
        for instruction in self.instructions() {
            b.move_before(instruction);
            better(&b, instruction).into_iter().for_each(|new| instruction.replace_with(new));
        }
    }

    pub fn append_block(self) -> Block<'c> {
        let context = self.module().context();
        // SAFETY: the name ends in NUL.
        Block::wrap(unsafe {
            partial::LLVMAppendBasicBlockInContext(context, self.0, c"".as_ptr())
        })
    }

    /// Moves all blocks of `other` to the end of this function.
    pub fn take_blocks(self, other: Self) {
        other.blocks().into_iter().for_each(|block| self.take_block(block));
    }

    /// Moves a block to the end of this function.
    pub fn take_block(self, block: Block<'c>) {
        // SAFETY: the block is in a function before and after.
        unsafe {
            partial::LLVMRemoveBasicBlockFromParent(block.0);
            partial::LLVMAppendExistingBasicBlock(self.0, block.0);
        }
    }

    /// Whether it is a shader's entry: defined, and visible outside the module.
    pub fn is_exported(self) -> bool {
        let linkage = llvm!(LLVMGetLinkage(self.0) if is_a!(LLVMIsAGlobalValue, self));
        self.entry().is_some() && linkage == LLVMLinkage::LLVMExternalLinkage
    }

    pub fn set_internal(self) {
        llvm!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMInternalLinkage) if is_a!(LLVMIsAGlobalValue, self));
    }

    /// Sets the calling convention, by its number in LLVM's `CallingConv.h`.
    pub fn set_calling_convention(self, convention: u32) {
        llvm!(LLVMSetFunctionCallConv(self.0, convention));
    }

    /// Adds one of LLVM's own attributes. `value` is 0 for those that take none.
    pub fn add_attribute(self, name: &str, value: u64) {
        self.add_attribute_at(LLVMAttributeFunctionIndex, name, value);
    }

    pub fn add_parameter_attribute(self, parameter: u32, name: &str, value: u64) {
        self.add_attribute_at(parameter + 1, name, value);
    }

    /// Promises that an `i32` parameter is below `bound`, which is not 0.
    pub fn set_parameter_bound(self, parameter: u32, bound: u32) {
        let (context, bound) = (self.module().context(), u64::from(bound));
        let range = llvm!(LLVMCreateConstantRangeAttribute(context, attribute_kind("range"), 32, &0, &bound) if bound != 0);
        self.attach(parameter + 1, range);
    }

    /// Makes a pointer parameter stand for a `ty`, by an attribute such as `byval`.
    pub fn set_parameter_type(self, parameter: u32, attribute: &str, ty: Type<'c>) {
        let (context, kind) = (self.module().context(), attribute_kind(attribute));
        self.attach(
            parameter + 1,
            llvm!(LLVMCreateTypeAttribute(context, kind, ty.0) if kind != 0 && ty.is_sized()),
        );
    }

    fn add_attribute_at(self, index: u32, name: &str, value: u64) {
        let (context, kind) = (self.module().context(), attribute_kind(name));
        self.attach(index, llvm!(LLVMCreateEnumAttribute(context, kind, value) if kind != 0));
    }

    /// Adds an attribute of the form `"key"="value"`.
    pub fn add_string_attribute(self, key: &str, value: &str) {
        // SAFETY: both strings are passed with their lengths.
        let attribute = unsafe {
            partial::LLVMCreateStringAttribute(
                self.module().context(),
                key.as_ptr().cast(),
                key.len() as u32,
                value.as_ptr().cast(),
                value.len() as u32,
            )
        };
        self.attach(LLVMAttributeFunctionIndex, attribute);
    }

    fn attach(self, index: u32, attribute: LLVMAttributeRef) {
        let exists = index == LLVMAttributeFunctionIndex || index <= llvm!(LLVMCountParams(self.0));
        llvm!(LLVMAddAttributeAtIndex(self.0, index, attribute) if exists);
    }

    /// Whether it has one of LLVM's own attributes.
    pub fn has_attribute(self, name: &str) -> bool {
        self.has_attribute_at(LLVMAttributeFunctionIndex, name)
    }

    pub fn has_parameter_attribute(self, parameter: u32, name: &str) -> bool {
        self.has_attribute_at(parameter + 1, name)
    }

    fn has_attribute_at(self, index: u32, name: &str) -> bool {
        let kind = attribute_kind(name);
        !llvm!(LLVMGetEnumAttributeAtIndex(self.0, index, kind) if kind != 0).is_null()
    }

    /// Adds the attributes that `other` has as a whole.
    pub fn copy_attributes(self, other: Self) {
        let index = LLVMAttributeFunctionIndex;
        // SAFETY: `other` is a function, and there is room for each of its attributes.
        let attributes = unsafe {
            let count = partial::LLVMGetAttributeCountAtIndex(other.0, index);
            let mut attributes = vec![std::ptr::null_mut(); count as usize];
            partial::LLVMGetAttributesAtIndex(other.0, index, attributes.as_mut_ptr());
            attributes
        };
        attributes.into_iter().for_each(|attribute| self.attach(index, attribute));
    }

    /// Takes over the debug information of `other`, whose instructions this function replaces.
    pub fn take_subprogram(self, other: Self) {
        use inkwell::llvm_sys::debuginfo::{LLVMGetSubprogram, LLVMSetSubprogram};
        // SAFETY: both are functions of a live context, and a null subprogram means none.
        unsafe {
            LLVMSetSubprogram(self.0, LLVMGetSubprogram(other.0));
            LLVMSetSubprogram(other.0, std::ptr::null_mut());
        }
    }

    /// Removes a function that has no uses left, when the edit ends.
    pub fn erase(self) {
        super::program::free_later(self.value());
    }
}

/// LLVM's number for an attribute, or 0.
pub(super) fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the name is passed with its length.
    unsafe { partial::LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

impl<'c> Block<'c> {
    pub fn function(self) -> Function<'c> {
        Function::wrap(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn value(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMBasicBlockAsValue(self.0)))
    }

    pub fn first(self) -> Option<Value<'c>> {
        Value::nullable(llvm!(LLVMGetFirstInstruction(self.0)))
    }

    /// Walks the instructions. Collect them first if any is to be erased.
    pub fn instructions(self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        successors(self.first(), |instruction| instruction.next())
    }

    pub fn phis(self) -> Vec<Value<'c>> {
        self.instructions().take_while(|instruction| instruction.is(Opcode::Phi)).collect()
    }

    pub fn terminator(self) -> Option<Value<'c>> {
        Value::nullable(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    pub fn successors(self) -> SmallVec<[Self; 2]> {
        self.terminator().map(Value::successors).unwrap_or_default()
    }

    /// One edge for each distinct successor.
    pub fn edges(self) -> Vec<Edge<'c>> {
        let targets = self.successors();
        let firsts = (0..targets.len()).filter(|&at| !targets[..at].contains(&targets[at]));
        firsts.map(|at| Edge { from: self, to: targets[at] }).collect()
    }

    /// Branches to `new` in place of `old`. Their phis are the caller's to mend.
    pub fn redirect(self, old: Self, new: Self) {
        let Some(branch) = self.terminator() else { return };
        let cases = (0..).zip(branch.successors()).filter(|&(_, target)| target == old);
        cases.for_each(|(index, _)| branch.set_successor(index, new));
    }

    /// The source of each edge into this block.
    pub fn predecessors(self) -> Vec<Self> {
        self.value().users().into_iter().filter_map(Value::block).collect()
    }

    /// Adds an empty block right after this one.
    pub fn append_after(self) -> Self {
        let block = self.function().append_block();
        block.move_after(self);
        block
    }

    pub fn move_after(self, other: Self) {
        llvm!(LLVMMoveBasicBlockAfter(self.0, other.0) if self.function() == other.function());
    }

    /// Moves all that stands before `instruction` to a new block, which takes this block's
    /// predecessors and is returned without a terminator. Successors' phis stay right.
    pub fn split_before(self, instruction: Value<'c>) -> Self {
        let head = self.function().append_block();
        llvm!(LLVMMoveBasicBlockBefore(head.0, self.0) if head.function() == self.function());
        // Edge by edge: replacing all uses of a block would also rewrite its successors' phis.
        self.predecessors().into_iter().for_each(|source| source.redirect(self, head));
        let builder = Builder::at_end(head);
        while let Some(first) = self.first().filter(|&first| first != instruction) {
            builder.insert(first.detach());
        }
        head
    }
}
