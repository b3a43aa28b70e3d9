//! Leads the thousands of edges that may end at one block through a tree of joins.
//!
//! LLVM searches all inputs of a phi whenever one of them changes.

use super::costs::{NARROW_JOIN, WIDEST_JOIN};
use super::pins;
use crate::Result;
use crate::ir::{Builder, Cfg, Edge, Function};
use crate::model::Unit;

/// Needs calls inlined. It is quickest before variables are promoted, while there are few phis.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    if function.blocks().len() <= WIDEST_JOIN {
        return Ok(());
    }
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    for (join, sources) in cfg.predecessors.iter().enumerate() {
        if sources.len() > WIDEST_JOIN && cfg.headed_by(join).is_none() {
            let edge = |&from: &usize| Edge { from: cfg.blocks[from], to: cfg.blocks[join] };
            let edges: Vec<_> = sources.iter().map(edge).collect();
            edges.chunks(NARROW_JOIN).for_each(|edges| _ = pins::meet(&b, edges));
        }
    }
    Ok(())
}
