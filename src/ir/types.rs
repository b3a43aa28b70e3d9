//! Types, and the constants of each.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use super::sys::partial;
use super::{Space, Value, text};
use inkwell::llvm_sys::LLVMTypeKind::{self, *};
use smallvec::{SmallVec, smallvec};
use std::fmt;

/// The widest integer that LLVM has.
const MAX_INT_BITS: u32 = 1 << 23;

/// No vector of the lowered IR is longer.
pub const MOST_COMPONENTS: u32 = 4;

handle! {
    /// An LLVM type. [`Module`](super::Module) has the basic ones.
    Type(LLVMTypeRef)
}

impl<'c> Type<'c> {
    fn kind(self) -> LLVMTypeKind {
        llvm!(LLVMGetTypeKind(self.0))
    }

    pub fn is_void(self) -> bool {
        self.kind() == LLVMVoidTypeKind
    }

    /// Whether it is a scalar integer, `i1` included.
    pub fn is_int(self) -> bool {
        self.kind() == LLVMIntegerTypeKind
    }

    /// Whether it is `i1`.
    pub fn is_bool(self) -> bool {
        self.is_int() && self.bits() == 1
    }

    /// Whether it is a scalar float.
    pub fn is_float(self) -> bool {
        matches!(self.kind(), LLVMHalfTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind)
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMPointerTypeKind
    }

    /// Whether a vector can hold it.
    pub fn is_scalar(self) -> bool {
        self.is_int() || self.is_float() || self.is_pointer()
    }

    /// Whether memory can hold it.
    pub fn is_sized(self) -> bool {
        llvm!(LLVMTypeIsSized(self.0)) != 0
    }

    pub fn is_vector(self) -> bool {
        self.kind() == LLVMVectorTypeKind
    }

    pub fn is_array(self) -> bool {
        self.kind() == LLVMArrayTypeKind
    }

    pub fn is_struct(self) -> bool {
        self.kind() == LLVMStructTypeKind
    }

    /// The width of a number or of a whole vector of numbers, and 0 for any other type.
    pub fn bits(self) -> u32 {
        match self.kind() {
            LLVMIntegerTypeKind => llvm!(LLVMGetIntTypeWidth(self.0) if self.is_int()),
            LLVMHalfTypeKind | LLVMBFloatTypeKind => 16,
            LLVMFloatTypeKind => 32,
            LLVMDoubleTypeKind => 64,
            LLVMVectorTypeKind => self.lanes() * self.scalar().bits(),
            _ => 0,
        }
    }

    /// [`bits`](Self::bits) in whole bytes.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The length of a vector, and 1 for any other type.
    pub fn lanes(self) -> u32 {
        if self.is_vector() { llvm!(LLVMGetVectorSize(self.0) if self.is_vector()) } else { 1 }
    }

    /// The element of a vector, or the type itself.
    pub fn scalar(self) -> Self {
        if self.is_vector() {
            Self::wrap(llvm!(LLVMGetElementType(self.0) if self.is_vector() || self.is_array()))
        } else {
            self
        }
    }

    /// The address space of a pointer.
    pub fn space(self) -> Option<Space> {
        self.is_pointer()
            .then(|| Space(llvm!(LLVMGetPointerAddressSpace(self.0) if self.is_pointer())))
    }

    /// The element and the length of an array.
    pub fn as_array(self) -> Option<(Self, u64)> {
        self.is_array().then(|| {
            (
                Self::wrap(
                    llvm!(LLVMGetElementType(self.0) if self.is_vector() || self.is_array()),
                ),
                llvm!(LLVMGetArrayLength2(self.0) if self.is_array()),
            )
        })
    }

    /// The members of a struct, and none for any other type.
    pub fn members(self) -> Vec<Self> {
        let count = if self.is_struct() {
            llvm!(LLVMCountStructElementTypes(self.0) if self.is_struct())
        } else {
            0
        };
        (0..count)
            .map(|i| Self::wrap(llvm!(LLVMStructGetTypeAtIndex(self.0, i) if i < count)))
            .collect()
    }

    /// The parameters of a function type, and whether it takes more.
    pub fn as_function(self) -> Option<(SmallVec<[Self; 8]>, bool)> {
        let is_function = self.kind() == LLVMFunctionTypeKind;
        let count = is_function.then(|| llvm!(LLVMCountParamTypes(self.0) if is_function))?;
        let mut parameters: SmallVec<[Self; 8]> = smallvec![self; count as usize];
        // SAFETY: there is room for each parameter, and a handle is laid out as its pointer.
        unsafe { partial::LLVMGetParamTypes(self.0, SmallVec::as_mut_ptr(&mut parameters).cast()) };
        Some((parameters, llvm!(LLVMIsFunctionVarArg(self.0) if is_function) != 0))
    }

    /// A vector of this scalar.
    pub fn vector(self, lanes: u32) -> Self {
        Self::wrap(llvm!(LLVMVectorType(self.0, lanes) if self.is_scalar() && lanes > 0))
    }

    /// The same, but one lane is the scalar itself.
    pub fn times(self, lanes: u32) -> Self {
        if lanes == 1 { self } else { self.vector(lanes) }
    }

    /// What so many neighbours of this scalar move as. More than a vector may have go as dwords.
    pub fn run_of(self, count: u32) -> Self {
        match count {
            ..=MOST_COMPONENTS => self.times(count),
            _ => self.with_int(32).vector(count * self.bytes() / 4),
        }
    }

    pub fn array_of(self, length: u64) -> Self {
        Self::wrap(llvm!(LLVMArrayType2(self.0, length) if self.is_sized()))
    }

    /// `scalar`, as a vector of the same length if this is one.
    pub fn with_scalar(self, scalar: Self) -> Self {
        if self.is_vector() { scalar.vector(self.lanes()) } else { scalar }
    }

    /// Integers of `bits`, in this type's shape.
    pub fn with_int(self, bits: u32) -> Self {
        let context = llvm!(LLVMGetTypeContext(self.0));
        self.with_scalar(Self::wrap(
            llvm!(LLVMIntTypeInContext(context, bits) if (1..=MAX_INT_BITS).contains(&bits)),
        ))
    }

    /// The integer type of the same shape and width.
    pub fn as_int(self) -> Self {
        self.with_int(self.scalar().bits())
    }

    /// The type of a function that returns this.
    pub fn function(self, parameters: &[Self], variadic: bool) -> Self {
        let count = parameters.len() as u32;
        Self::wrap(
            llvm!(LLVMFunctionType(self.0, Self::array(parameters), count, variadic.into()) if parameters.iter().all(|ty| ty.is_sized())),
        )
    }

    /// The suffix of an overloaded name, as in `v4f32`.
    pub fn mangled(self) -> String {
        match self.space() {
            Some(space) => format!("p{}", space.0),
            None if self.is_vector() => format!("v{}{}", self.lanes(), self.scalar().mangled()),
            None => format!("{}{}", if self.is_float() { 'f' } else { 'i' }, self.bits()),
        }
    }

    fn splat(self, scalar: Value<'c>) -> Value<'c> {
        match self.is_vector() {
            true => Value::const_vector(&vec![scalar; self.lanes() as usize]),
            false => scalar,
        }
    }

    /// The low bits of `value`, in each lane of an integer type.
    pub fn int(self, value: u64) -> Value<'c> {
        let scalar = self.scalar();
        let value = value & (u64::MAX >> 64u32.saturating_sub(scalar.bits()));
        self.splat(Value::wrap(llvm!(LLVMConstInt(scalar.0, value, 0) if scalar.is_int())))
    }

    /// `value`, rounded, in each lane of a float type.
    pub fn float(self, value: f64) -> Value<'c> {
        self.splat(Value::wrap(
            llvm!(LLVMConstReal(self.scalar().0, value) if self.scalar().is_float()),
        ))
    }

    /// The number with these bits, in each lane.
    pub fn with_bits(self, bits: u64) -> Value<'c> {
        Value::wrap(llvm!(LLVMConstBitCast(self.as_int().int(bits).0, self.0) if self.bits() != 0))
    }

    pub fn zero(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMConstNull(self.0) if self.is_sized()))
    }

    pub fn ones(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMConstAllOnes(self.0) if self.bits() != 0))
    }

    pub fn undef(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMGetUndef(self.0)))
    }

    pub fn poison(self) -> Value<'c> {
        Value::wrap(llvm!(LLVMGetPoison(self.0)))
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: printing gives a new message.
        f.write_str(&unsafe { text::owned(llvm!(LLVMPrintTypeToString(self.0))) })
    }
}
