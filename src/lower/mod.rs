//! The target-neutral passes, which turn the reader's output into the IR of `docs/ir.md`.

mod access_chain;
mod buffer_access;
mod costs;
mod discards;
mod early_returns;
mod locks;
mod long_vectors;
mod overlay;
mod pins;
mod private;
mod promote;
mod reconvergence;
mod settle;
mod share_calls;
mod stage_effects;
mod unroll_hints;
mod wide_joins;

pub use buffer_access::{classify as classify_buffer_accesses, constant_buffers};

pub use promote::whole_variables as promote_whole_variables;

use crate::model::{Pass, Stage};

/// Short on purpose: each target runs the optimisations that pay off for it.
pub const LOWERING: &[Pass] = &[
    Pass::rust("keep-reconvergence", reconvergence::run),
    Pass::rust("share-calls", share_calls::run),
    Pass::llvm("inline", "always-inline"),
    Pass::llvm("remove-dead-functions", "globaldce"),
    Pass::rust("localize-private-variables", private::run),
    Pass::rust("narrow-joins", wide_joins::run),
    Pass::rust("promote-variables", promote::run),
    Pass::rust("split-long-vectors", long_vectors::run),
    Pass::rust("lower-access-chains", access_chain::run),
    Pass::rust("classify-buffer-accesses", buffer_access::run),
    Pass::rust("overlay-private-arrays", overlay::run),
    Pass::rust("settle-values", settle::run),
    // Simplifying conditional branches threads jumps, which can make a loop irreducible.
    Pass::llvm("simplify", "function(early-cse,dce,simplifycfg<no-simplify-cond-branch>)"),
    Pass::rust("release-locks-in-step", locks::run),
    Pass::rust("finish-early-returns", early_returns::run),
    Pass::rust("flatten-discards", discards::run)
        .when(|unit, _| unit.reflection.stage() == Stage::Fragment),
    Pass::rust("reflect-effects", stage_effects::run)
        .when(|unit, _| unit.reflection.graphics.is_some()),
    Pass::rust("limit-unroll-hints", unroll_hints::run),
];
