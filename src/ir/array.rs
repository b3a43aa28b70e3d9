//! Private variables that stay in memory, and all that is done with them.

use super::{Function, Opcode, Type, Value};

/// An `alloca` whose address goes nowhere but into loads, stores and lifetime markers.
pub struct PrivateArray<'c> {
    pub alloca: Value<'c>,
    pub bytes: u64,
    /// The `getelementptr i8` instructions that lead to the accesses.
    pub steps: Vec<Value<'c>>,
    /// The loads and stores. None moves a pointer.
    pub accesses: Vec<Value<'c>>,
    pub lifetime_markers: Vec<Value<'c>>,
}

impl<'c> PrivateArray<'c> {
    pub fn all_in(function: Function<'c>) -> Vec<Self> {
        let entry = function.entry().into_iter().flat_map(|entry| entry.instructions());
        entry.filter_map(Self::of).collect()
    }

    pub fn of(alloca: Value<'c>) -> Option<Self> {
        let ty = alloca.allocated_type()?;
        let bytes = alloca.block()?.function().module().size_of(ty);
        let (steps, accesses, lifetime_markers) = Default::default();
        let mut array = Self { alloca, bytes, steps, accesses, lifetime_markers };
        let mut pointers = vec![alloca];
        while let Some(pointer) = pointers.pop() {
            for user in pointer.users() {
                match user.opcode()? {
                    Opcode::Gep if user.as_byte_offset().is_some() => {
                        array.steps.push(user);
                        pointers.push(user);
                    }
                    Opcode::Load | Opcode::Store if !user.moved_type().is_pointer() => {
                        array.accesses.push(user)
                    }
                    Opcode::Call if user.is_lifetime_marker() => array.lifetime_markers.push(user),
                    _ => return None,
                }
            }
        }
        Some(array)
    }

    /// The scalar type of each access.
    pub fn elements(&self) -> impl Iterator<Item = Type<'c>> {
        self.accesses.iter().map(|access| access.moved_type().scalar())
    }
}
