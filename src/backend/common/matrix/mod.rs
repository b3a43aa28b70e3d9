//! Cooperative matrices in terms of the other calls, where a target's [`Hardware`] has no better way.

mod access;
mod layout;
mod product;

pub use access::position;
pub use layout::{Bit, Layout};

use crate::Result;
use crate::ir::{
    Builder, Encoding, Fragment, Function, MatrixAccess, MatrixProduct, MatrixShape, Type, Value,
};
use crate::model::{Component, Unit};

/// What a target does with matrices by itself. Each `None` leaves that to the expansion.
pub trait Hardware {
    /// LLVM's passes that take the vectors of matrices apart.
    const SPLIT: &str = "function(scalarizer<load-store>,instsimplify,dce)";

    /// The first bits of a slot, for [`Layout::new`]. Conversions keep components where they are,
    /// so these must not depend on the encoding.
    fn first_bits(&self, _: MatrixShape) -> &[Bit] {
        &[]
    }

    fn load<'c>(
        &self,
        _: &Builder<'c>,
        _: &MatrixAccess<'c>,
        _: &Layout,
        _: Type<'c>,
    ) -> Option<Value<'c>> {
        None
    }

    /// `layouts` are those of A, B and C.
    fn multiply<'c>(
        &self,
        _: &Builder<'c>,
        _: &MatrixProduct<'c>,
        _layouts: &[Layout; 3],
    ) -> Option<Value<'c>> {
        None
    }
}

/// No hardware at all.
impl Hardware for () {}

/// The type of an operand's components, if it is one that hardware multiplies.
pub fn component(Fragment { shape, value }: Fragment<'_>) -> Option<Component> {
    let ty = value.ty().scalar();
    Some(match (shape.encoding, ty.is_float(), ty.bits()) {
        (Encoding::BFloat16, ..) => Component::BFloat16,
        (_, true, 16) => Component::F16,
        (_, true, 32) => Component::F32,
        (Encoding::Signed, _, 8) => Component::I8,
        (Encoding::Plain, _, 8) => Component::U8,
        (Encoding::Signed, _, 32) => Component::I32,
        (Encoding::Plain, _, 32) => Component::U32,
        _ => return None,
    })
}

/// Replaces every matrix call. Must come first, as the lowering leaves the vectors of matrices whole.
pub fn run<H: Hardware>(unit: &mut Unit<'_>, function: Function<'_>, hardware: &H) -> Result<()> {
    if !function.has_matrices() {
        return Ok(());
    }
    let b = &Builder::new(function.module());
    let layout = |shape: MatrixShape, ty: Type<'_>| {
        Layout::new(shape, shape.rows * shape.columns / ty.lanes(), hardware.first_bits(shape))
    };
    for instruction in function.instructions() {
        b.move_before(instruction);
        if let Some(product) = MatrixProduct::of(instruction) {
            let layouts =
                [product.a, product.b, product.c].map(|it| layout(it.shape, it.value.ty()));
            let own = hardware.multiply(b, &product, &layouts);
            instruction.replace_with(own.unwrap_or_else(|| product::expand(b, &product, &layouts)));
        } else if let Some(access) = MatrixAccess::of(instruction) {
            let ty = access.value.unwrap_or(instruction).ty();
            let layout = layout(access.shape, ty);
            let own = access.value.is_none().then(|| hardware.load(b, &access, &layout, ty));
            match own.flatten().or_else(|| access::expand(b, &access, &layout, ty)) {
                Some(loaded) => instruction.replace_with(loaded),
                None => instruction.erase(),
            }
        }
    }
    unit.follow_up = Some(H::SPLIT);
    crate::lower::classify_buffer_accesses(unit, function, &[]);
    Ok(())
}
