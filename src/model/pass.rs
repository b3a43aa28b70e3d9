//! Passes as data, so that dumping, timing, verifying and running one alone are each written once.

use super::{Options, Reflection, Statistics};
use crate::Result;
use crate::ir::{Function, Machine};
use std::rc::Rc;

/// All that is known about a shader on its way through the compiler, but for its IR.
pub struct Unit<'a> {
    pub options: &'a Options,
    pub reflection: Reflection,
    pub statistics: Statistics,
    pub remarks: Vec<String>,
    /// Whether some invocations store and return while the others go on to a barrier.
    pub returns_before_barrier: bool,
    /// Whether it has [tiled matrices](crate::ir::Spread).
    pub has_tiles: bool,
    /// LLVM's passes that end the current pass, in the syntax of `opt -passes=`. They may free any
    /// value, so they run once the pass has returned.
    pub follow_up: Option<&'static str>,
}

impl<'a> Unit<'a> {
    /// That of a shader of which nothing is known yet.
    pub fn new(options: &'a Options) -> Self {
        let (reflection, statistics, remarks) = Default::default();
        let (returns_before_barrier, has_tiles, follow_up) = (false, false, None);
        Self {
            options,
            reflection,
            statistics,
            remarks,
            returns_before_barrier,
            has_tiles,
            follow_up,
        }
    }
}

/// One named step over the IR. `S` is what a back end's passes keep between them.
pub struct Pass<S = ()> {
    pub name: &'static str,
    pub(super) action: Action<S>,
    pub(super) condition: fn(&Unit<'_>, &S) -> bool,
}

pub(super) enum Action<S> {
    Llvm(&'static str),
    Rust(for<'c> fn(&mut Unit<'_>, Function<'c>) -> Result<()>),
    WithState(for<'c> fn(&mut Unit<'_>, Function<'c>, &mut S) -> Result<()>),
    Retarget(fn(&Unit<'_>, &S) -> Result<Rc<Machine>>),
}

impl<S> Pass<S> {
    const fn new(name: &'static str, action: Action<S>) -> Self {
        Self { name, action, condition: |_, _| true }
    }

    /// A pass list in the syntax of `opt -passes=`.
    pub const fn llvm(name: &'static str, passes: &'static str) -> Self {
        Self::new(name, Action::Llvm(passes))
    }

    /// Runs on each function that the module exports.
    pub const fn rust(
        name: &'static str,
        run: for<'c> fn(&mut Unit<'_>, Function<'c>) -> Result<()>,
    ) -> Self {
        Self::new(name, Action::Rust(run))
    }

    /// The same, with the back end's state.
    pub const fn with_state(
        name: &'static str,
        run: for<'c> fn(&mut Unit<'_>, Function<'c>, &mut S) -> Result<()>,
    ) -> Self {
        Self::new(name, Action::WithState(run))
    }

    /// Gives the module a machine's triple and data layout, and later LLVM passes its costs.
    pub const fn retarget(machine: fn(&Unit<'_>, &S) -> Result<Rc<Machine>>) -> Self {
        Self::new("retarget", Action::Retarget(machine))
    }

    /// A compilation leaves the pass out unless `condition` holds. By name it always runs.
    pub const fn when(self, condition: fn(&Unit<'_>, &S) -> bool) -> Self {
        Self { condition, ..self }
    }
}
