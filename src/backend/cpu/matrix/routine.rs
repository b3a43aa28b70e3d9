//! The functions that load, store and multiply matrices. A shader has one for each kind of call.

use super::product::Product;
pub use super::transfer::{Reach, Transfer};
use crate::backend::cpu::Isa;
use crate::ir::{Builder, Encoding, Fragment, Function, Module, Type, Value};

/// What `llpc.matrix.routine` calls. Its first operand is the routine's number, and four follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    Transfer(Transfer),
    Product(Product),
}

impl Routine {
    /// The function of routine `index`, which is built on its first call.
    pub fn function<'c>(
        self,
        module: Module<'c>,
        isa: Isa,
        index: usize,
        arguments: &[Value<'c>],
    ) -> Function<'c> {
        let name = format!("matrix.{index}");
        module.function(&name).unwrap_or_else(|| {
            let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
            let function = module.add_function(&name, module.void().function(&types, false));
            function.set_internal();
            function.add_attribute("nounwind", 0);
            let (b, parameters) =
                (&Builder::at_end(function.append_block()), function.parameters());
            let parameters = std::array::from_fn(|index| parameters[index]);
            match self {
                Self::Transfer(transfer) => transfer.build(b, isa, parameters),
                Self::Product(product) => product.build(b, isa, parameters),
            }
            b.ret(None);
            function
        })
    }
}

/// The type of a component. In private memory a half is a float, and anything else the low bits of
/// a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element {
    pub bits: u32,
    pub is_float: bool,
    pub encoding: Encoding,
}

impl Element {
    pub fn of(Fragment { shape, value }: Fragment<'_>) -> Self {
        let ty = value.ty().scalar();
        Self { bits: ty.bits(), is_float: ty.is_float(), encoding: shape.encoding }
    }

    pub fn scalar<'c>(self, b: &Builder<'c>) -> Type<'c> {
        if self.is_float { b.float(self.bits) } else { b.int(self.bits) }
    }
}
