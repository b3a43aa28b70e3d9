//! Cooperative matrices in terms of the other calls, where a target's [`Hardware`] has no better way.

mod access;
mod layout;
mod product;
mod split;
mod stage;
mod tiles;

pub use access::position;
pub use layout::{Bit, Layout};
pub use split::run as split;
pub use stage::{STAGE_ALIGNMENT, STAGE_BARRIER, Stage, declare_stages};
pub use tiles::{Factor, run as lower_tiles};

use crate::Result;
use crate::ir::{
    Builder, Encoding, Fragment, Function, MatrixAccess, MatrixProduct, MatrixShape, TiledProduct,
    Type, Value,
};
use crate::model::{Component, Unit};

/// What a target does with matrices by itself. Each `None` leaves that to the expansion.
pub trait Hardware {
    /// LLVM's passes that take the vectors of matrices apart.
    const SPLIT: &str = "function(scalarizer,instsimplify,dce)";

    /// The bits that stay together in a load or a store of a vector. `None` leaves those whole.
    const ACCESS_BITS: Option<u32> = Some(0);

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

    /// The workgroup memory that tiled matrices may take only to need fewer barriers.
    fn room_for_stages(&self) -> u32 {
        32 << 10
    }

    fn multiplies_tiles(&self, _: &TiledProduct<'_>) -> bool {
        false
    }

    /// Only for a product that it [multiplies](Self::multiplies_tiles). It has to call `meet` before
    /// it reads a stage.
    fn multiply_tiles<'c>(
        &self,
        _: &Builder<'c>,
        product: &TiledProduct<'c>,
        _factors: [Factor<'c>; 2],
        _meet: &dyn Fn(),
    ) -> Value<'c> {
        unreachable!("no hardware multiplies {product:?}")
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

/// Replaces every `llpc.matrix` call. Must come first but for [`lower_tiles`], as the lowering leaves the vectors of matrices whole.
pub fn run<H: Hardware>(unit: &mut Unit<'_>, function: Function<'_>, hardware: &H) -> Result<()> {
    if !function.has_matrices() && !unit.has_tiles {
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
    split::<H>(unit, function);
    crate::lower::classify_buffer_accesses(unit, function, &[]);
    Ok(())
}
