//! Barriers, and the fences that memory semantics ask for.

use super::{Id, Instruction, Translator};
use crate::Result;
use crate::error::invalid;
use crate::ir::{Call, FenceScope, FenceSemantics};
use spirv::{Capability, MemorySemantics, Scope};

const BOTH_WAYS: FenceSemantics = FenceSemantics::ACQUIRE.union(FenceSemantics::RELEASE);

/// A memory scope with its semantics.
#[derive(Clone, Copy)]
pub struct Order {
    /// `None` for a single invocation, which needs no fence.
    scope: Option<FenceScope>,
    semantics: FenceSemantics,
}

impl<'a> Translator<'a> {
    pub(super) fn scope(&self, id: Id) -> Result<Scope> {
        let scope = self.constant_u32(id)?;
        Scope::from_u32(scope).ok_or_else(|| invalid!("{scope} is not a scope"))
    }

    pub(super) fn order(&self, scope: Id, semantics: Id) -> Result<Order> {
        use MemorySemantics as Spirv;
        let both = Spirv::ACQUIRE_RELEASE | Spirv::SEQUENTIALLY_CONSISTENT;
        let meanings = [
            (Spirv::ACQUIRE | both, FenceSemantics::ACQUIRE),
            (Spirv::RELEASE | both, FenceSemantics::RELEASE),
            (Spirv::WORKGROUP_MEMORY, FenceSemantics::WORKGROUP_MEMORY),
            (Spirv::UNIFORM_MEMORY | Spirv::IMAGE_MEMORY, FenceSemantics::GLOBAL_MEMORY),
        ];
        let given = Spirv::from_bits_truncate(self.constant_u32(semantics)?);
        let meant = meanings.into_iter().filter(|(bits, _)| given.intersects(*bits));
        let mut semantics: FenceSemantics = meant.map(|(_, meaning)| meaning).collect();
        let has_workgroup = self.reflection.graphics.is_none();
        if !has_workgroup {
            semantics -= FenceSemantics::WORKGROUP_MEMORY;
        }
        let scope = match self.scope(scope)? {
            Scope::Invocation => None,
            Scope::Subgroup => Some(FenceScope::Subgroup),
            _ if !has_workgroup => Some(FenceScope::Device),
            Scope::Workgroup => Some(FenceScope::Workgroup),
            _ if !semantics.contains(FenceSemantics::GLOBAL_MEMORY) => Some(FenceScope::Workgroup),
            _ => Some(FenceScope::Device),
        };
        Ok(Order { scope, semantics })
    }

    /// Before the Vulkan memory model, compilers left the direction out of barriers that order.
    fn barrier_order(&self, inst: Instruction<'a>) -> Result<Order> {
        let mut order = self.order(inst.word(0)?, inst.word(1)?)?;
        if !order.semantics.intersects(BOTH_WAYS)
            && !self.index.declares(Capability::VulkanMemoryModel)
        {
            order.semantics |= BOTH_WAYS;
        }
        Ok(order)
    }

    /// The part of `order` that goes in the given `directions`, if there is one.
    pub(super) fn fence(&self, order: Order, directions: FenceSemantics) {
        let (b, memory) = (self.b, order.semantics - BOTH_WAYS);
        let directions = order.semantics & directions;
        if let Some(scope) = order.scope.filter(|_| !directions.is_empty() && !memory.is_empty()) {
            b.llpc(
                Call::Fence,
                b.void(),
                &[b.u32(scope as u32), b.u32((directions | memory).bits())],
            );
        }
    }

    pub(super) fn memory_barrier(&mut self, inst: Instruction<'a>) -> Result<()> {
        let order = self.barrier_order(inst)?;
        self.reflection.uses_subgroups |= order.scope == Some(FenceScope::Subgroup);
        self.fence(order, BOTH_WAYS);
        Ok(())
    }

    pub(super) fn control_barrier(&self, inst: Instruction<'a>) -> Result<()> {
        let wait = match self.scope(inst.word(0)?)? {
            Scope::Workgroup if self.reflection.graphics.is_none() => Call::Barrier,
            Scope::Subgroup => Call::SubgroupBarrier,
            scope => return Err(invalid!("a barrier cannot wait for the scope {scope:?}")),
        };
        let order = self.barrier_order(inst.skip(1))?;
        // Early glslang wrote GLSL's `barrier()` with no semantics at all.
        match wait == Call::Barrier && order.semantics == BOTH_WAYS {
            true => self.workgroup_barrier(),
            false => self.barrier(wait, order),
        }
        Ok(())
    }

    /// GLSL's `barrier()`.
    pub(super) fn workgroup_barrier(&self) {
        let semantics = BOTH_WAYS | FenceSemantics::WORKGROUP_MEMORY;
        self.barrier(Call::Barrier, Order { scope: Some(FenceScope::Workgroup), semantics });
    }

    fn barrier(&self, wait: Call, order: Order) {
        self.fence(order, FenceSemantics::RELEASE);
        self.b.llpc(wait, self.b.void(), &[]);
        self.fence(order, FenceSemantics::ACQUIRE);
    }
}
