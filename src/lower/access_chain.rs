//! Traces each access back to the resource that its access chain starts from.
//!
//! The reader passes a pointer's resource along as a number. Inlining and promotion make nearly
//! all of these constant. What remains is a variable pointer: its access becomes a switch over the
//! resources that can reach it.

use crate::ir::{Builder, Call, Function, ImageCall, Opcode, Value};
use crate::model::{ResourceKind, Unit};
use crate::{Error, Result, limits};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const NAME: &str = "lower-access-chains";

/// Needs calls inlined and dead functions removed, so that no chain starts at a parameter. Leaves
/// every resource operand a constant. An access through a null pointer reaches some resource or
/// none.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let mut tracer = Tracer { unit, steps: 0 };
    for function in function.module().functions() {
        for (call, instruction) in Call::all_in(function) {
            tracer.resolve(instruction, &resource_operands(call, instruction))?;
        }
    }
    Ok(())
}

/// What an operand has to name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Buffer,
    Image,
    Sampler,
}

impl Role {
    fn accepts(self, kind: ResourceKind) -> bool {
        match self {
            Self::Buffer => kind.is_buffer(),
            Self::Image => !kind.is_buffer() && kind != ResourceKind::Sampler,
            Self::Sampler => {
                matches!(kind, ResourceKind::Sampler | ResourceKind::CombinedImageSampler)
            }
        }
    }
}

fn resource_operands(call: Call, instruction: Value<'_>) -> smallvec::SmallVec<[(u32, Role); 2]> {
    let mut operands = smallvec::SmallVec::new();
    match call {
        _ if call.is_image() => {
            operands.push((0, Role::Image));
            let sampler = ImageCall::SAMPLER_OPERAND;
            operands.extend(
                (!instruction.operand(sampler).ty().is_bool()).then_some((sampler, Role::Sampler)),
            );
        }
        Call::MatrixAccess if !instruction.operand(0).ty().is_bool() => {
            operands.push((0, Role::Buffer))
        }
        _ if call.names_descriptor() => operands.push((0, Role::Buffer)),
        _ => {}
    }
    operands
}

struct Tracer<'u> {
    unit: &'u Unit<'u>,
    /// The values visited and the accesses copied so far.
    steps: usize,
}

impl<'c> Tracer<'_> {
    fn resolve(&mut self, access: Value<'c>, operands: &[(u32, Role)]) -> Result<()> {
        let Some((&(operand, role), rest)) = operands.split_first() else { return Ok(()) };
        let resource = access.operand(operand);
        if resource.as_u64().is_some_and(|known| self.fits(known, role)) {
            return self.resolve(access, rest);
        }
        let candidates = self.candidates(resource, role)?;
        branch_on_resource(access, operand, &candidates)
            .into_iter()
            .try_for_each(|copy| self.resolve(copy, rest))
    }

    /// Whether `resource` is one that `role` can use. IR that was read from text lists none.
    fn fits(&self, resource: u64, role: Role) -> bool {
        match self.unit.reflection.resources.get(resource as usize) {
            Some(resource) => role.accepts(resource.kind),
            None => self.unit.reflection.entry_point.is_empty() && resource != u64::from(u32::MAX),
        }
    }

    /// The resources that `start` can be.
    fn candidates(&mut self, start: Value<'c>, role: Role) -> Result<Vec<u64>> {
        let (mut found, mut seen, mut pending) =
            (BTreeSet::new(), FxHashSet::default(), vec![start]);
        while let Some(value) = pending.pop() {
            self.steps += 1;
            match value.opcode() {
                _ if !seen.insert(value) => {}
                _ if value.is_constant() => found.extend(value.as_u64()),
                Some(Opcode::Phi) => pending.extend(value.operands()),
                Some(Opcode::Select) => pending.extend([value.operand(1), value.operand(2)]),
                // It went through an array that is still in memory.
                Some(_) => {
                    found.extend(0..self.unit.reflection.resources.len() as u64);
                    break;
                }
                None => return Err(Error::internal(NAME, "an access chain starts at a parameter")),
            }
        }
        self.steps += 8 * found.len();
        limits::INLINED_SIZE.check(self.steps)?;
        Ok(found.into_iter().filter(|&resource| self.fits(resource, role)).collect())
    }
}

/// Replaces `access` with a copy for each candidate, and gives the copies.
fn branch_on_resource<'c>(access: Value<'c>, operand: u32, candidates: &[u64]) -> Vec<Value<'c>> {
    let (b, ty) = (Builder::before(access), access.ty());
    let constant = |resource: u64| b.u32(resource as u32);
    let Some((&last, others)) = candidates.split_last() else {
        match ty.is_void() {
            true => access.erase(),
            false => access.replace_with(ty.zero()),
        }
        return Vec::new();
    };
    if others.is_empty() {
        access.set_operand(operand, constant(last));
        return vec![access];
    }
    let copies = b.with_control_flow(access, || {
        let (head, join) = (b.block(), b.block().append_after());
        let arm = |&resource: &u64| {
            let block = head.append_after();
            b.move_to_end(block);
            let copy = b.insert(access.duplicate());
            copy.set_operand(operand, constant(resource));
            b.jump(join);
            (copy, block)
        };
        let arms: Vec<_> = candidates.iter().map(arm).collect();
        let cases: Vec<_> =
            others.iter().zip(&arms).map(|(&resource, arm)| (constant(resource), arm.1)).collect();
        b.move_to_end(head);
        b.switch(access.operand(operand), arms[others.len()].1, &cases);
        b.move_to_end(join);
        if !ty.is_void() {
            access.replace_uses(b.phi(ty, &arms));
        }
        arms.into_iter().map(|(copy, _)| copy).collect()
    });
    access.erase();
    copies
}
