//! The target-neutral passes.

use crate::pipeline::passes::Pass;

pub const LOWERING: &[Pass] = &[];
