//! The limits of `docs/limits.md`. Each keeps a hostile module from costing much time or memory.

use crate::{Error, Result};

/// A bound on one measure of a module.
#[derive(Debug, Clone, Copy)]
pub struct Limit {
    /// What is measured, as messages and the manual name it.
    pub what: &'static str,
    /// The largest value allowed.
    pub most: u64,
}

impl Limit {
    const fn new(what: &'static str, most: u64) -> Self {
        Self { what, most }
    }

    /// Refuses a value past the limit.
    pub(crate) fn check(self, value: impl TryInto<u64>) -> Result<()> {
        match value.try_into() {
            Ok(value) if value <= self.most => Ok(()),
            _ => Err(Error::Limit { what: self.what.into(), limit: self.most }),
        }
    }
}

/// The length of the longest vector that a module may declare.
pub const MOST_VECTOR_COMPONENTS: u32 = 1024;

pub(crate) const MODULE_BYTES: Limit = Limit::new("the module's size in bytes", 16 << 20);
pub(crate) const ID_BOUND: Limit = Limit::new("the id bound", 4_194_303);
pub(crate) const DECLARATIONS: Limit =
    Limit::new("the number of types, constants, names or decorated ids", 1 << 18);
pub(crate) const TYPE_DEPTH: Limit = Limit::new("the nesting of a type", 255);
pub(crate) const COMPONENTS: Limit =
    Limit::new("the number of components in a vector", MOST_VECTOR_COMPONENTS as u64);
pub(crate) const CONTROL_DEPTH: Limit = Limit::new("the nesting of control flow", 1023);
pub(crate) const CALL_DEPTH: Limit = Limit::new("the nesting of calls", 255);
pub(crate) const INLINED_SIZE: Limit =
    Limit::new("the number of operations after inlining", 1 << 20);
pub(crate) const BLOCKS: Limit = Limit::new("the number of blocks after inlining", 1 << 15);
pub(crate) const LOOPS: Limit = Limit::new("the number of loops after inlining", 4096);
pub(crate) const TYPE_BYTES: Limit = Limit::new("the size of a type in bytes", u32::MAX as u64);
pub(crate) const PRIVATE_BYTES: Limit =
    Limit::new("an invocation's private memory in bytes", 1 << 20);
pub(crate) const WORKGROUP_BYTES: Limit = Limit::new("workgroup memory in bytes", 1 << 20);
pub(crate) const TABLE_BYTES: Limit = Limit::new("constant tables in bytes", 16 << 20);
pub(crate) const INVOCATIONS: Limit = Limit::new("the number of invocations in a workgroup", 1024);
pub(crate) const RESOURCES: Limit = Limit::new("the number of resources", 4096);
pub(crate) const LOCATIONS: Limit = Limit::new("the number of input or output locations", 128);

/// Every limit on a module.
pub const LIMITS: &[Limit] = &[
    MODULE_BYTES,
    ID_BOUND,
    DECLARATIONS,
    TYPE_DEPTH,
    COMPONENTS,
    CONTROL_DEPTH,
    CALL_DEPTH,
    INLINED_SIZE,
    BLOCKS,
    LOOPS,
    TYPE_BYTES,
    PRIVATE_BYTES,
    WORKGROUP_BYTES,
    TABLE_BYTES,
    INVOCATIONS,
    RESOURCES,
    LOCATIONS,
];
