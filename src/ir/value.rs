//! What all values have, and what constants and globals add.

use super::{Type, text};
use std::fmt;
use std::iter::successors;

handle! {
    /// An instruction, constant, argument or global.
    Value(LLVMValueRef)
}

/// Whether LLVM's `LLVMIsA...` function accepts the value.
macro_rules! is_a {
    ($test:ident, $value:expr) => {
        !llvm!($test($value.0)).is_null()
    };
}
pub(super) use is_a;

impl<'c> Value<'c> {
    pub fn ty(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMTypeOf(self.0)))
    }

    /// The name, or nothing if it is not UTF-8.
    pub fn name(self) -> &'c str {
        let bytes = text::borrowed(|length| llvm!(LLVMGetValueName2(self.0, length)));
        std::str::from_utf8(bytes).unwrap_or_default()
    }

    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// The user of each use. Not for plain constants, whose uses LLVM does not list.
    pub fn users(self) -> Vec<Self> {
        let first = Some(llvm!(LLVMGetFirstUse(self.0))).filter(|raw| !raw.is_null());
        successors(first, |&raw| Some(llvm!(LLVMGetNextUse(raw))).filter(|raw| !raw.is_null()))
            .map(|raw| Self::wrap(llvm!(LLVMGetUser(raw))))
            .collect()
    }

    pub fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn has_one_use(self) -> bool {
        let first = llvm!(LLVMGetFirstUse(self.0));
        !first.is_null() && llvm!(LLVMGetNextUse(first)).is_null()
    }

    pub fn replace_uses(self, new: Self) {
        llvm!(LLVMReplaceAllUsesWith(self.0, new.0));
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
        self.is_small_int().then(|| llvm!(LLVMConstIntGetZExtValue(self.0)))
    }

    /// The same, sign-extended.
    pub fn as_i64(self) -> Option<i64> {
        self.is_small_int().then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    fn is_small_int(self) -> bool {
        is_a!(LLVMIsAConstantInt, self) && self.ty().is_int() && self.ty().bits() <= 64
    }

    /// A scalar float constant.
    pub fn as_f64(self) -> Option<f64> {
        (is_a!(LLVMIsAConstantFP, self) && self.ty().is_float())
            .then(|| llvm!(LLVMConstRealGetDouble(self.0, &mut 0)))
    }

    /// The bits of a scalar integer or float constant.
    pub fn as_bits(self) -> Option<u64> {
        match self.as_f64() {
            Some(_) => Self::wrap(llvm!(LLVMConstBitCast(self.0, self.ty().as_int().0))).as_u64(),
            None => self.as_u64(),
        }
    }

    /// An element of a constant vector, array or struct.
    pub fn element(self, index: u32) -> Option<Self> {
        self.is_constant().then(|| Self::nullable(llvm!(LLVMGetAggregateElement(self.0, index))))?
    }

    /// The bytes of a constant `[N x i8]`. Undefined ones are zero.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let (_, length) = self.ty().as_array().filter(|(element, _)| element.bits() == 8)?;
        if is_a!(LLVMIsAConstantDataArray, self) {
            return Some(text::borrowed(|length| llvm!(LLVMGetAsString(self.0, length))).to_vec());
        }
        (self.is_zero() || self.is_undefined()).then(|| vec![0; length as usize])
    }

    pub fn const_vector(lanes: &[Self]) -> Self {
        Self::wrap(llvm!(LLVMConstVector(Self::array(lanes), lanes.len() as u32)))
    }

    /// Whether it is a global variable.
    pub fn is_global(self) -> bool {
        is_a!(LLVMIsAGlobalVariable, self)
    }

    /// The type that a global or an `alloca` holds.
    pub fn allocated_type(self) -> Option<Type<'c>> {
        if self.is_global() {
            return Some(Type::wrap(llvm!(LLVMGlobalGetValueType(self.0))));
        }
        is_a!(LLVMIsAAllocaInst, self).then(|| Type::wrap(llvm!(LLVMGetAllocatedType(self.0))))
    }

    pub fn initializer(self) -> Option<Self> {
        self.is_global().then(|| Self::nullable(llvm!(LLVMGetInitializer(self.0))))?
    }

    /// The alignment of a global, an `alloca` or a memory access.
    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0))
    }

    pub fn set_alignment(self, bytes: u32) -> Self {
        llvm!(LLVMSetAlignment(self.0, bytes));
        self
    }

    /// Makes a global visible in the object file.
    pub fn export_as(self, name: &str) {
        self.set_name(name);
        llvm!(LLVMSetLinkage(self.0, inkwell::llvm_sys::LLVMLinkage::LLVMExternalLinkage));
    }

    /// Puts a global in a named section.
    pub fn set_section(self, name: &std::ffi::CStr) {
        llvm!(LLVMSetSection(self.0, name.as_ptr()));
    }

    /// Removes an instruction or a global that has no uses left.
    pub fn erase(self) {
        match self.is_global() {
            true => llvm!(LLVMDeleteGlobal(self.0)),
            false => llvm!(LLVMInstructionEraseFromParent(self.0)),
        }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(text::owned(llvm!(LLVMPrintValueToString(self.0))).trim())
    }
}
