//! What passes between a vertex or fragment wave and the fixed hardware.

use crate::wave::MAX_LANES;
use std::rc::Rc;

/// Where an export goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Colour(usize),
    /// From gfx11 on: both sources of blending, for the even lanes or for the odd.
    Sources(usize),
    /// Depth, stencil and the sample mask.
    Depth,
    /// Nowhere. It only tells which fragments live.
    Null,
    Position(usize),
    Primitive,
    Parameter(usize),
}

/// One export instruction that a wave has executed.
pub struct Export {
    pub target: Target,
    /// The lanes that were on.
    pub lanes: u64,
    /// A channel that is off holds garbage.
    pub channels: [[u32; MAX_LANES]; 4],
    /// Whether every channel is off.
    pub is_empty: bool,
    /// gfx10's mark that the first two channels hold pairs of 16 bits.
    pub compressed: bool,
    /// Whether `lanes` are the fragments that live. Only gfx10 has a choice.
    pub tells_coverage: bool,
    pub done: bool,
}

impl Export {
    pub fn lane(&self, lane: usize) -> [u32; 4] {
        [0, 1, 2, 3].map(|channel| self.channels[channel][lane])
    }
}

/// For each channel of an input: its value at vertex 0, and the steps to vertices 1 and 2.
pub type Attribute = [[u32; 3]; 4];

/// The inputs of a fragment wave, which hardware keeps in LDS.
pub struct Parameters {
    /// What `M0` must be to reach them.
    pub primitive_mask: u32,
    /// The attributes of each quad's primitive.
    pub quads: Vec<Rc<[Attribute]>>,
}
