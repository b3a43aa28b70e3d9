//! Finds the [`Addresses`] of an access, in whichever memory it goes to.

use super::Vectorizer;
use super::addresses::{Addresses, Bounds};
use super::guess::Guess;
use super::range::{BufferRange, SpreadIndex};
use super::simd::Spread;
use crate::abi::{BufferDescriptor, MAX_BUFFER_RANGE, descriptor_stride};
use crate::backend::cpu::analysis::access::{Access, Memory};
use crate::backend::cpu::analysis::indices::MAX_SPREAD;
use crate::backend::cpu::analysis::shape::Pattern;
use crate::ir::{Opcode, Space, Type, Value};
use std::mem::offset_of;

/// A valid offset less this is still a positive 32-bit number.
const LOWEST_DISPLACEMENT: i64 = MAX_BUFFER_RANGE as i64 - (1 << 31);

impl<'a, 'c> Vectorizer<'a, 'c> {
    pub(super) fn locate(&mut self, access: &Access<'c>) -> Addresses<'a, 'c> {
        let b = self.simd;
        let (base, bounds) = match access.memory {
            Memory::Buffer { resource, element } => {
                return self.locate_in_buffer(access, resource, element);
            }
            Memory::Descriptor { resource, element } => {
                return self.locate_in_descriptor(resource, element, access.displacement);
            }
            Memory::PushConstants => (self.frame.push_constants(), Bounds::Trusted),
            Memory::Constants => (self.frame.constants, Bounds::Trusted),
            Memory::Workgroup => {
                (self.frame.workgroup, Bounds::Workgroup(self.frame.arenas.workgroup))
            }
            Memory::Private => (self.private_base(), Bounds::Private(self.frame.arenas.private)),
            Memory::Global => (b.address_zero(), Bounds::Trusted),
        };
        self.locate_by_term(access, base, bounds)
    }

    /// The private memory of the subgroup.
    pub(super) fn private_base(&self) -> Value<'c> {
        let (b, bytes) = (self.simd, self.frame.arenas.private.bytes);
        let owner = match self.workgroup {
            Some(_) => self.storage.first_invocation(),
            None => b.u32(0),
        };
        b.offset(
            self.frame.private,
            b.with_constant(Opcode::Mul, b.zext(owner, b.i64()), bytes.into()),
        )
    }

    fn addresses(&self, base: Value<'c>, term: Spread<'c>, displacement: i64) -> Addresses<'a, 'c> {
        let guess = term.shape.is_exact().then(|| Guess::certain(self.simd, term.value));
        let (simd, bounds, window, own_offsets) = (self.simd, Bounds::Trusted, None, None);
        Addresses {
            simd,
            base,
            term,
            displacement,
            bounds,
            unit: 8,
            lead: None,
            guess,
            hunch: None,
            may_be_near: false,
            is_quad: false,
            window,
            own_offsets,
        }
    }

    /// Displacements and distances are added to the first lane's term in 64 bits. That equals the
    /// wrapping sum of a valid offset as long as they are small, so large ones go into the term.
    fn locate_by_term(
        &mut self,
        access: &Access<'c>,
        base: Value<'c>,
        bounds: Bounds<'c>,
    ) -> Addresses<'a, 'c> {
        let (b, mut term) = (self.simd, self.operand(access.term));
        let small = match bounds {
            Bounds::Workgroup(arena) | Bounds::Private(arena) => {
                -i64::from(arena.reach())..=arena.reach().into()
            }
            _ => LOWEST_DISPLACEMENT..=MAX_SPREAD,
        };
        let is_too_wide = |pattern: &Pattern| match bounds {
            Bounds::Private(_) => !pattern.is_uniform(),
            _ => pattern.span() > *small.end() as u64,
        };
        if term.shape.pattern().is_some_and(is_too_wide) {
            term = Spread::varying(b.expand(&term));
        }
        let guess = term.shape.pattern().and_then(|_| self.guess(access.term));
        let kept = if small.contains(&access.displacement) { access.displacement } else { 0 };
        let moved =
            |value| b.with_constant(Opcode::Add, value, (access.displacement - kept) as u64);
        let guess = guess.map(|guess| Guess { first: moved(guess.first), ..guess });
        term.value = moved(term.value);
        Addresses { bounds, guess, ..self.addresses(base, term, kept) }
    }

    fn locate_in_descriptor(
        &mut self,
        resource: u32,
        element: Value<'c>,
        field: i64,
    ) -> Addresses<'a, 'c> {
        let (b, element) = (self.simd, self.operand(element));
        let stride = descriptor_stride(self.frame.resources[resource as usize].kind) as u64;
        let term = match element.shape.is_uniform() {
            true => Spread::uniform(b.with_constant(Opcode::Mul, element.value, stride)),
            false => Spread::varying(b.with_constant(Opcode::Mul, b.expand(&element), stride)),
        };
        self.addresses(self.frame.descriptors(resource), term, field)
    }

    fn locate_in_buffer(
        &mut self,
        access: &Access<'c>,
        resource: u32,
        element: Value<'c>,
    ) -> Addresses<'a, 'c> {
        let b = self.simd;
        let mut address = self.descriptor_field(
            resource,
            element,
            b.i64(),
            offset_of!(BufferDescriptor, address),
        );
        if let Some(tally) = self.frame.tally(resource) {
            address = Spread::uniform(b.select(
                b.is_nonzero(tally),
                tally,
                b.first_active(&address, self.storage.mask),
            ));
        }
        let bytes = match self.repeated.and_then(|repeated| repeated.buffer(resource)?.range) {
            Some(range) => Spread::uniform(b.u32(range)),
            None => self.descriptor_field(
                resource,
                element,
                b.i32(),
                offset_of!(BufferDescriptor, range),
            ),
        };
        let (mut addresses, range) = match access.mark {
            Some(_) => self.locate_by_indices(access, bytes),
            None => {
                let addresses = self.locate_by_term(access, b.address_zero(), Bounds::Trusted);
                let first = addresses.guess.map(|guess| guess.first);
                let index = SpreadIndex { lanes: addresses.term.clone(), first, stride: 1 };
                (addresses, BufferRange { bytes, floor: 0, indices: [index].into_iter().collect() })
            }
        };
        let is_one_buffer = address.shape.is_uniform();
        addresses.bounds = match self.frame.robust {
            true => Bounds::Checked(range),
            false if is_one_buffer => Bounds::Known(range),
            false => Bounds::Trusted,
        };
        if is_one_buffer {
            return Addresses {
                base: b.int_to_ptr(address.value, b.pointer(Space::FLAT)),
                ..addresses
            };
        }
        // The displacement is added in 64 bits later, so it is taken off again once the sum has wrapped.
        let offsets = b.zext(addresses.offsets(), address.value.ty());
        let terms = b.with_constant(Opcode::Sub, offsets, addresses.displacement as u64);
        let whole = Spread::varying(b.add(address.value, terms));
        let own_offsets = Some(std::mem::replace(&mut addresses.term, whole));
        Addresses { guess: None, own_offsets, ..addresses }
    }

    /// Here nothing wraps, so any displacement is exact.
    fn locate_by_indices(
        &mut self,
        access: &Access<'c>,
        bytes: Spread<'c>,
    ) -> (Addresses<'a, 'c>, BufferRange<'c>) {
        let (b, shape, indices) = (self.simd, self.shapes.of_address(access), access.indices());
        let mut term = self.operand(access.term);
        if !shape.is_exact() {
            term = Spread { value: b.expand(&term), shape };
        }
        let mut holds = b.flag(true);
        let mut range = BufferRange { bytes, floor: indices.floor, indices: Default::default() };
        for index in indices.list {
            let guess = term.shape.pattern().and_then(|_| self.guess(index.value));
            holds = guess.map_or(holds, |guess| b.both(holds, guess.holds));
            let (lanes, first) = (self.operand(index.value), guess.map(|guess| guess.first));
            range.indices.push(SpreadIndex { lanes, first, stride: index.stride });
        }
        let guess = range.first_term(b).map(|first| Guess { first, holds });
        (Addresses { guess, ..self.addresses(b.address_zero(), term, access.displacement) }, range)
    }

    fn descriptor_field(
        &mut self,
        resource: u32,
        element: Value<'c>,
        ty: Type<'c>,
        offset: usize,
    ) -> Spread<'c> {
        let memory = Memory::Descriptor { resource, element };
        self.load_in_prologue(memory, ty, offset as i64).map(Spread::uniform).unwrap_or_else(|| {
            let addresses = self.locate_in_descriptor(resource, element, offset as i64);
            self.load(&addresses, ty, true)
        })
    }

    /// Loads what is always there and never changes once, ahead of all workgroups.
    pub(super) fn load_in_prologue(
        &self,
        memory: Memory<'c>,
        ty: Type<'c>,
        offset: i64,
    ) -> Option<Value<'c>> {
        let base = match memory {
            Memory::PushConstants => self.frame.push_constants(),
            Memory::Descriptor { resource, element } if element.is_zero() => {
                (self.frame.resources[resource as usize].count == Some(1))
                    .then(|| self.frame.descriptors(resource))?
            }
            _ => return None,
        };
        let b = &self.frame.prologue;
        Some(b.load_invariant(ty, b.offset(base, b.u64(offset as u64)), 1))
    }
}
