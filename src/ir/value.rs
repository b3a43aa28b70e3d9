//! What all values have, and what constants and globals add.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use super::sys::partial;
use super::{Opcode, Type, program, text};
use std::fmt;

handle! {
    /// An instruction, constant, argument or global.
    Value(LLVMValueRef)
}

impl<'c> Value<'c> {
    pub fn ty(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMTypeOf(self.0)))
    }

    /// The name of a variable or a function. It is empty for other values, or if it is not UTF-8.
    pub fn name(self) -> &'c str {
        if !is_a!(LLVMIsAGlobalValue, self) {
            return "";
        }
        // SAFETY: a global gets its name when it is made, and nothing here renames one.
        let bytes = unsafe { text::borrowed(|length| partial::LLVMGetValueName2(self.0, length)) };
        std::str::from_utf8(bytes).unwrap_or_default()
    }

    /// The user of each use. Not for plain constants, whose uses LLVM does not list.
    pub fn users(self) -> Vec<Self> {
        let (mut users, mut next) = (Vec::new(), llvm!(LLVMGetFirstUse(self.0)));
        while !next.is_null() {
            users.push(Self::wrap(llvm!(LLVMGetUser(next) if !next.is_null())));
            next = llvm!(LLVMGetNextUse(next) if !next.is_null());
        }
        users
    }

    pub fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn has_one_use(self) -> bool {
        let first = llvm!(LLVMGetFirstUse(self.0));
        !first.is_null() && llvm!(LLVMGetNextUse(first) if !first.is_null()).is_null()
    }

    /// Only for an instruction or a parameter. LLVM would free the constants that use a global.
    pub fn replace_uses(self, new: Self) {
        let is_local = self.is_instruction() || self.is_parameter();
        llvm!(LLVMReplaceAllUsesWith(self.0, new.0) if is_local && self != new && self.ty() == new.ty());
    }

    pub fn is_parameter(self) -> bool {
        is_a!(LLVMIsAArgument, self)
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }

    /// Whether it is a constant with all bits zero.
    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    /// A scalar integer constant of up to 64 bits, zero-extended.
    pub fn as_u64(self) -> Option<u64> {
        self.is_small_int().then(|| llvm!(LLVMConstIntGetZExtValue(self.0) if self.is_small_int()))
    }

    /// The same, sign-extended.
    pub fn as_i64(self) -> Option<i64> {
        self.is_small_int().then(|| llvm!(LLVMConstIntGetSExtValue(self.0) if self.is_small_int()))
    }

    fn is_small_int(self) -> bool {
        is_a!(LLVMIsAConstantInt, self) && self.ty().is_int() && self.ty().bits() <= 64
    }

    /// A scalar float constant.
    pub fn as_f64(self) -> Option<f64> {
        (is_a!(LLVMIsAConstantFP, self) && self.ty().is_float()).then(
            || llvm!(LLVMConstRealGetDouble(self.0, &mut 0) if is_a!(LLVMIsAConstantFP, self)),
        )
    }

    /// The bits of a scalar integer or float constant.
    pub fn as_bits(self) -> Option<u64> {
        match self.as_f64() {
            Some(_) => Self::wrap(
                llvm!(LLVMConstBitCast(self.0, self.ty().as_int().0) if self.is_constant()),
            )
            .as_u64(),
            None => self.as_u64(),
        }
    }

    /// An element of a constant vector, array or struct.
    pub fn element(self, index: u32) -> Option<Self> {
        let is_compound = self.is_constant() && !self.ty().is_scalar();
        is_compound
            .then(|| Self::nullable(llvm!(LLVMGetAggregateElement(self.0, index) if is_compound)))?
    }

    /// The bytes of a constant `[N x i8]`. Undefined ones are zero.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let (_, length) =
            self.ty().as_array().filter(|(element, _)| element.is_int() && element.bits() == 8)?;
        if is_a!(LLVMIsAConstantDataArray, self) {
            // SAFETY: it is an array of bytes, and a constant never changes.
            return Some(
                unsafe { text::borrowed(|length| partial::LLVMGetAsString(self.0, length)) }
                    .to_vec(),
            );
        }
        (self.is_zero() || self.is_undefined()).then(|| vec![0; length as usize])
    }

    pub fn const_vector(lanes: &[Self]) -> Self {
        let is_like_first = |lane: &Self| lane.is_constant() && lane.ty() == lanes[0].ty();
        let are_alike = lanes.iter().all(is_like_first) && lanes[0].ty().is_scalar();
        Self::wrap(llvm!(LLVMConstVector(Self::array(lanes), lanes.len() as u32) if are_alike))
    }

    /// Whether it is a global variable.
    pub fn is_global(self) -> bool {
        is_a!(LLVMIsAGlobalVariable, self)
    }

    /// The type that a global or an `alloca` holds.
    pub fn allocated_type(self) -> Option<Type<'c>> {
        if self.is_global() {
            return Some(Type::wrap(llvm!(LLVMGlobalGetValueType(self.0) if self.is_global())));
        }
        is_a!(LLVMIsAAllocaInst, self).then(|| {
            Type::wrap(llvm!(LLVMGetAllocatedType(self.0) if is_a!(LLVMIsAAllocaInst, self)))
        })
    }

    pub fn initializer(self) -> Option<Self> {
        self.is_global()
            .then(|| Self::nullable(llvm!(LLVMGetInitializer(self.0) if self.is_global())))?
    }

    /// Replaces it with a constant of the same type.
    pub fn set_initializer(self, new: Self) {
        let fits = new.is_constant() && self.initializer().is_some_and(|old| old.ty() == new.ty());
        llvm!(LLVMSetInitializer(self.0, new.0) if fits);
    }

    /// The alignment of a global, an `alloca` or a memory access.
    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0) if self.has_alignment())
    }

    pub fn set_alignment(self, bytes: u32) -> Self {
        llvm!(LLVMSetAlignment(self.0, bytes) if self.has_alignment() && bytes.is_power_of_two());
        self
    }

    /// Makes a variable visible in the object file.
    pub fn export(self) {
        llvm!(LLVMSetLinkage(self.0, inkwell::llvm_sys::LLVMLinkage::LLVMExternalLinkage) if self.is_global());
    }

    /// Puts a global in a named section.
    pub fn set_section(self, name: &std::ffi::CStr) {
        llvm!(LLVMSetSection(self.0, name.as_ptr()) if self.is_global());
    }

    /// Whether an instruction that is in no block is waiting to be freed.
    pub(super) fn is_erased(self) -> bool {
        match self.operand_count() {
            0 => program::will_free(self),
            count => llvm!(LLVMGetOperand(self.0, 0) if count > 0).is_null(),
        }
    }

    fn has_alignment(self) -> bool {
        self.is_global() || self.is(Opcode::Alloca) || self.address().is_some()
    }

    /// Removes an instruction at once, or a variable when the edit ends. It must have no uses left.
    pub fn erase(self) {
        if !self.is_global() {
            for index in 0..self.detach().operand_count() {
                llvm!(LLVMSetOperand(self.0, index, std::ptr::null_mut()) if self.is_instruction());
            }
        }
        program::free_later(self);
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: printing gives a new message.
        f.write_str(unsafe { text::owned(llvm!(LLVMPrintValueToString(self.0))) }.trim())
    }
}
