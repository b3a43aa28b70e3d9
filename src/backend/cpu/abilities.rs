//! What each level of instructions can do. The vectoriser asks these, and never for the level.

use super::Isa;

impl Isa {
    pub(super) fn has_fma(self) -> bool {
        self >= Self::Avx2
    }

    pub(super) fn converts_halves(self) -> bool {
        self >= Self::Avx2
    }

    /// The vector registers.
    pub(super) fn registers(self) -> u32 {
        if self >= Self::Avx512 { 32 } else { 16 }
    }

    /// Whether truths have registers of their own, under which any instruction can run.
    pub(super) fn has_mask_registers(self) -> bool {
        self >= Self::Avx512
    }

    /// Whether a vector of elements of this size can be loaded and stored under a mask.
    pub(super) fn masks_moves(self, element_bytes: u32) -> bool {
        self.has_mask_registers() || (self >= Self::Avx2 && element_bytes >= 4)
    }

    pub(super) fn has_gather(self) -> bool {
        self >= Self::Avx2
    }

    /// Whether a gather beats a load for each lane.
    pub(super) fn gathers_quickly(self) -> bool {
        self >= Self::Avx512
    }

    pub(super) fn has_scatter(self) -> bool {
        self >= Self::Avx512
    }

    /// Whether one instruction picks any words from a register, by indices in another.
    pub(super) fn permutes(self) -> bool {
        self >= Self::Avx2
    }

    /// Whether one instruction picks any words from two registers.
    pub(super) fn permutes_two_registers(self) -> bool {
        self >= Self::Avx512
    }

    /// Whether one instruction adds up the products of four unsigned and four signed bytes.
    pub(super) fn has_byte_dots(self) -> bool {
        self >= Self::Avx512Vnni
    }

    /// Whether one instruction adds up the products of two pairs of bfloat16.
    pub(super) fn has_bfloat16_dots(self) -> bool {
        self >= Self::Avx512Bf16
    }

    /// Whether the estimate of a reciprocal root has 14 bits, and not just 12.
    pub(super) fn has_fine_estimates(self) -> bool {
        self >= Self::Avx512
    }
}
