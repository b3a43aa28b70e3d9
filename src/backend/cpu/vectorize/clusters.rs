//! The run-time test of a [`Hunch`].

use super::addresses::{Addresses, Bounds, Regular};
use super::simd::Mask;
use crate::backend::cpu::analysis::hunch::Hunch;
use crate::backend::cpu::analysis::indices::MAX_SPREAD;
use crate::ir::{IntPredicate, Opcode};

/// Whether lanes that are not active take part in an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touches {
    AllLanes,
    ActiveLanes,
}

impl<'c> Addresses<'_, 'c> {
    /// The clusters of an access of `bytes` for each lane of `mask`.
    pub fn clustered(
        &self,
        Hunch { cluster, pattern, .. }: &Hunch,
        bytes: u32,
        mask: Mask<'c>,
        touches: Touches,
    ) -> Regular<'c> {
        let (b, lowest) = (self.simd, pattern.bounds().0);
        let terms = b.expand(&self.term);
        let (ty, firsts) =
            (terms.ty(), b.swizzle(terms, (0..b.width).map(|lane| lane / cluster * cluster)));
        let distances = b.per_lane(|lane| ty.scalar().int(pattern.at(lane % cluster) as u64));
        let mut is_right = b.keep(b.equal(terms, b.add(firsts, distances)));
        // From its lowest offset, no valid offset of a cluster is reached by wrapping.
        let mut starts = b.with_constant(Opcode::Add, firsts, (self.displacement + lowest) as u64);
        let mut holds = b.flag(true);
        match &self.bounds {
            _ if touches == Touches::ActiveLanes || self.is_arena() => {}
            _ if mask.is_none() => {}
            Bounds::Known(range) | Bounds::Checked(range) => {
                let unusable = b.u32(pattern.span() as u32 + bytes - 1);
                let room = b.splat(b.math("usub.sat", &[range.bytes.value, unusable]), b.width);
                let fits = b.icmp(IntPredicate::ULT, starts, room);
                is_right = b.and(is_right, b.keep(fits));
                // If an active cluster fits, so does an idle one at the buffer's start.
                starts = b.select(fits, starts, ty.zero());
            }
            _ => holds = b.all(mask),
        }
        let right = b.narrow(self.admitted(mask, bytes), Some(is_right));
        // Where each first lane is itself valid, accesses that differ in their displacement share it.
        let (anchors, beyond) = match mask.is_none()
            && (0..=MAX_SPREAD).contains(&self.displacement)
            && !self.is_arena()
        {
            true => (terms, self.displacement),
            false => (starts, -lowest),
        };
        let pointer = |lane| {
            let anchor = b.offset(self.base, self.bounds.extended(b, b.lane(anchors, lane)));
            b.offset(anchor, b.u64(beyond as u64))
        };
        let regular = Regular {
            firsts: (0..b.width).step_by(*cluster as usize).map(pointer).collect(),
            cluster: *cluster,
            pattern: pattern.clone(),
            holds: b.both(holds, b.covers(right, mask)),
        };
        self.prefetch(&regular, bytes);
        regular
    }
}
