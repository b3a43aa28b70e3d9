//! A module's types, constants, functions and variables.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use super::sys::partial;
use super::{Function, Space, Type, Value, text};
use inkwell::llvm_sys::prelude::LLVMContextRef;
use inkwell::llvm_sys::{LLVMLinkage, LLVMUnnamedAddr, target};
use std::ffi::{CStr, CString};
use std::fmt;

handle! {
    /// The module of a [`Program`](super::Program), during an edit.
    Module(LLVMModuleRef)
}

handle! {
    /// A metadata node, string or constant.
    Metadata(LLVMMetadataRef)
}

macro_rules! int_types {
    ($($name:ident = $bits:literal),*) => {
        $(pub fn $name(self) -> Type<'c> { self.int($bits) })*
    };
}

impl<'c> Module<'c> {
    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetModuleContext(self.0))
    }

    /// The bytes that a value of `ty` takes in memory, padding included.
    pub fn size_of(self, ty: Type<'c>) -> u64 {
        assert!(ty.is_sized());
        // SAFETY: the type has a size, and the layout belongs to the module.
        unsafe { target::LLVMABISizeOfType(target::LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    pub fn void(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMVoidTypeInContext(self.context())))
    }

    pub fn int(self, bits: u32) -> Type<'c> {
        self.void().with_int(bits)
    }

    int_types!(bool = 1, i8 = 8, i16 = 16, i32 = 32, i64 = 64);

    /// The float type of 16, 32 or else 64 bits.
    pub fn float(self, bits: u32) -> Type<'c> {
        Type::wrap(match bits {
            16 => llvm!(LLVMHalfTypeInContext(self.context())),
            32 => llvm!(LLVMFloatTypeInContext(self.context())),
            _ => llvm!(LLVMDoubleTypeInContext(self.context())),
        })
    }

    pub fn f16(self) -> Type<'c> {
        self.float(16)
    }

    pub fn f32(self) -> Type<'c> {
        self.float(32)
    }

    pub fn f64(self) -> Type<'c> {
        self.float(64)
    }

    pub fn pointer(self, space: Space) -> Type<'c> {
        Type::wrap(llvm!(LLVMPointerTypeInContext(self.context(), space.0)))
    }

    pub fn struct_of(self, members: &[Type<'c>]) -> Type<'c> {
        let (array, count) = (Type::array(members), members.len() as u32);
        Type::wrap(
            llvm!(LLVMStructTypeInContext(self.context(), array, count, 0) if members.iter().all(|ty| ty.is_sized())),
        )
    }

    /// An `i32` constant.
    pub fn u32(self, value: u32) -> Value<'c> {
        self.i32().int(value.into())
    }

    /// An `i64` constant.
    pub fn u64(self, value: u64) -> Value<'c> {
        self.i64().int(value)
    }

    /// An `i1` constant.
    pub fn flag(self, value: bool) -> Value<'c> {
        self.bool().int(value.into())
    }

    /// A constant `[N x i8]`.
    pub fn bytes(self, bytes: &[u8]) -> Value<'c> {
        let start = bytes.as_ptr().cast();
        // SAFETY: the bytes are passed with their length.
        Value::wrap(unsafe {
            partial::LLVMConstStringInContext2(self.context(), start, bytes.len(), 1)
        })
    }

    pub fn function(self, name: &str) -> Option<Function<'c>> {
        let start = name.as_ptr().cast();
        // SAFETY: the name is passed with its length.
        Function::nullable(unsafe {
            partial::LLVMGetNamedFunctionWithLength(self.0, start, name.len())
        })
    }

    pub fn functions(self) -> Vec<Function<'c>> {
        let first = Function::nullable(llvm!(LLVMGetFirstFunction(self.0)));
        std::iter::successors(first, |f| Function::nullable(llvm!(LLVMGetNextFunction(f.0))))
            .collect()
    }

    /// Adds an external function. A name that is taken gets a suffix.
    pub fn add_function(self, name: &str, ty: Type<'c>) -> Function<'c> {
        let name = CString::new(name).unwrap_or_default();
        Function::wrap(
            llvm!(LLVMAddFunction(self.0, name.as_ptr(), ty.0) if ty.as_function().is_some()),
        )
    }

    /// Declares `llvm.{name}` for the given overloaded types.
    pub fn intrinsic(self, name: &str, overloads: &[Type<'c>]) -> Function<'c> {
        let name = format!("llvm.{name}");
        // SAFETY: the name is passed with its length.
        let id = unsafe { partial::LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) };
        assert_ne!(id, 0, "LLVM has no intrinsic `{name}`");
        let is_overloaded = llvm!(LLVMIntrinsicIsOverloaded(id) if id != 0) != 0;
        let types = Type::array(overloads);
        Function::wrap(
            llvm!(LLVMGetIntrinsicDeclaration(self.0, id, types, overloads.len()) if is_overloaded != overloads.is_empty()),
        )
    }

    pub fn globals(self) -> Vec<Value<'c>> {
        let first = Value::nullable(llvm!(LLVMGetFirstGlobal(self.0)));
        std::iter::successors(first, |g| {
            Value::nullable(llvm!(LLVMGetNextGlobal(g.0) if g.is_global()))
        })
        .collect()
    }

    /// Adds an internal variable that starts as `initializer`. A name that is taken gets a suffix.
    pub fn add_global(
        self,
        name: &str,
        initializer: Value<'c>,
        space: Space,
        alignment: u32,
    ) -> Value<'c> {
        let (name, ty) = (CString::new(name).unwrap_or_default(), initializer.ty());
        assert!(initializer.is_constant() && ty.is_sized());
        // SAFETY: the name ends in NUL, and the new variable gets a constant of its own type.
        let global = unsafe {
            let global = partial::LLVMAddGlobalInAddressSpace(self.0, ty.0, name.as_ptr(), space.0);
            partial::LLVMSetInitializer(global, initializer.0);
            partial::LLVMSetLinkage(global, LLVMLinkage::LLVMInternalLinkage);
            partial::LLVMSetUnnamedAddress(global, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
            global
        };
        Value::wrap(global).set_alignment(alignment)
    }

    /// Adds a variable of unknown size that something else defines.
    pub fn declare_global(self, name: &CStr, space: Space, alignment: u32) -> Value<'c> {
        let ty = self.i8().array_of(0);
        // SAFETY: the name ends in NUL, and the type has a size.
        let global =
            unsafe { partial::LLVMAddGlobalInAddressSpace(self.0, ty.0, name.as_ptr(), space.0) };
        Value::wrap(global).set_alignment(alignment)
    }

    /// Adds an internal constant.
    pub fn add_constant(
        self,
        name: &str,
        value: Value<'c>,
        space: Space,
        alignment: u32,
    ) -> Value<'c> {
        let global = self.add_global(name, value, space, alignment);
        llvm!(LLVMSetGlobalConstant(global.0, 1) if global.is_global());
        global
    }

    pub fn metadata_string(self, bytes: &[u8]) -> Metadata<'c> {
        let start = bytes.as_ptr().cast();
        // SAFETY: the bytes are passed with their length.
        Metadata::wrap(unsafe {
            partial::LLVMMDStringInContext2(self.context(), start, bytes.len())
        })
    }

    pub fn metadata_node(self, operands: &[Metadata<'c>]) -> Metadata<'c> {
        let array = Metadata::array(operands);
        // SAFETY: the operands are passed with their number.
        Metadata::wrap(unsafe {
            partial::LLVMMDNodeInContext2(self.context(), array, operands.len())
        })
    }

    /// A node for `!llvm.loop`, with properties such as `llvm.loop.unroll.disable`.
    pub fn loop_metadata(self, properties: &[&str]) -> Metadata<'c> {
        let property = |name: &&str| self.metadata_node(&[self.metadata_string(name.as_bytes())]);
        self.loop_metadata_of(properties.iter().map(property))
    }

    /// The same, where each property is a node, and so may have a value.
    pub fn loop_metadata_of(
        self,
        properties: impl IntoIterator<Item = Metadata<'c>>,
    ) -> Metadata<'c> {
        // SAFETY: the context is live. Replacing the placeholder frees it, and makes the node name
        // itself first, as a loop's must.
        unsafe {
            use inkwell::llvm_sys::debuginfo::*;
            let placeholder = LLVMTemporaryMDNode(self.context(), std::ptr::null_mut(), 0);
            let mut operands = vec![Metadata::wrap(placeholder)];
            operands.extend(properties);
            let node = self.metadata_node(&operands);
            LLVMMetadataReplaceAllUsesWith(placeholder, node.0);
            node
        }
    }

    pub fn add_named_metadata(self, name: &CStr, node: Metadata<'c>) {
        let node = llvm!(LLVMMetadataAsValue(self.context(), node.0));
        llvm!(LLVMAddNamedMetadataOperand(self.0, name.as_ptr(), node) if !llvm!(LLVMIsAMDNode(node)).is_null());
    }
}

impl fmt::Display for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: printing gives a new message.
        f.write_str(&unsafe { text::owned(llvm!(LLVMPrintModuleToString(self.0))) })
    }
}
