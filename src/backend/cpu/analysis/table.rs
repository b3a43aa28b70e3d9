//! Loads whose lanes all pick from a few neighbouring elements, which then fit in registers.

use super::access::Access;
use super::bits;
use super::shapes::Shapes;
use crate::ir::{Affine, Value};
use smallvec::SmallVec;

/// Values, each with its factor.
pub type Terms<'c> = SmallVec<[(Value<'c>, i64); 4]>;

/// The offset of a load, as the start of a table and a distance into it.
pub struct Table<'c> {
    /// The same in all lanes, with `constant` added.
    pub start: Terms<'c>,
    pub constant: i64,
    pub distance: Terms<'c>,
    /// How many elements the distance can reach.
    pub length: u32,
}

impl<'c> Table<'c> {
    pub fn of(access: &Access<'c>, shapes: &Shapes<'c>, longest: u32) -> Option<Self> {
        let size = u64::from(access.ty.bytes());
        (size <= 4).then_some(())?;
        let Affine { terms, constant } = Affine::of(access.term);
        let (start, distance): (Terms<'c>, Terms<'c>) =
            terms.into_iter().partition(|&(value, _)| shapes.of(value).is_uniform());
        let mut farthest = 0u64;
        for &(value, factor) in &distance {
            let (bits, factor) = (bits::possible(value), u64::try_from(factor).ok()?);
            (bits.trailing_zeros() + factor.trailing_zeros() >= size.ilog2()).then_some(())?;
            farthest = farthest.checked_add(bits.checked_mul(factor)?)?;
        }
        let length = u32::try_from(farthest / size).ok().filter(|&last| last < longest)? + 1;
        let constant = (constant.wrapping_add(access.displacement) as i32).into();
        Some(Self { start, constant, distance, length })
    }
}
