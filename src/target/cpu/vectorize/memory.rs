//! Loads and stores: finding their place, and packing rows.

use super::Vectorizer;
use super::control::communicates;
use super::place::{Bounds, Place};
use super::simd::Spread;
use crate::abi::{BufferDescriptor, descriptor_stride};
use crate::ir::{Opcode, Ordering, Space, Type, Value};
use crate::target::cpu::analysis::access::{Access, Memory, Operation};
use crate::target::cpu::analysis::{prefetch, rows::Row};
use std::mem::offset_of;

impl<'a, 'c> Vectorizer<'a, 'c> {
    /// Translates an access, and gives its result unless it has none or is part of a row.
    pub(super) fn access(
        &mut self,
        instruction: Value<'c>,
        access: &Access<'c>,
    ) -> Option<Value<'c>> {
        if communicates(access) {
            self.storage.communicate();
        }
        if let Some(row) = self.rows.get(&instruction).cloned() {
            if row.leader == instruction {
                self.transfer_row(&row);
            }
            return None;
        }
        if let Some(value) = self.load_in_prologue(access) {
            return Some(value);
        }
        if access.coherent {
            // It only keeps LLVM from moving or merging the access. x86 needs nothing more.
            self.simd.fence(Ordering::AcquireRelease).set_sync_scope("singlethread");
        }
        let place = self.approach(instruction, access, access.ty.bytes());
        match access.operation {
            Operation::Load => Some(self.load(&place, access.ty, access.invariant).value),
            Operation::Store(value) => {
                self.store(&place, value);
                None
            }
            _ => Some(self.atomic(access, &place)),
        }
    }

    /// The place of an access of `bytes` for each lane, with its prefetch and its remark.
    fn approach(
        &mut self,
        instruction: Value<'c>,
        access: &Access<'c>,
        bytes: u32,
    ) -> Place<'a, 'c> {
        let place = self.place(access).with_guess(access.displacement, || self.guess(access.term));
        if let Some(distance) = prefetch::distance(access) {
            self.simd.prefetch(&place, bytes, distance);
        }
        self.remark(instruction, access, &place);
        place
    }

    /// Loads what is always there and never changes once, ahead of all workgroups.
    fn load_in_prologue(&self, access: &Access<'c>) -> Option<Value<'c>> {
        let base = match access.memory {
            _ if !access.term.is_zero() => return None,
            Memory::PushConstants => self.frame.push_constants(),
            Memory::Descriptor { resource, element } if element.is_zero() => {
                (self.frame.resources[resource as usize].count == Some(1))
                    .then(|| self.frame.descriptors(resource))?
            }
            _ => return None,
        };
        let b = &self.frame.prologue;
        Some(b.load_invariant(access.ty, b.offset(base, b.u64(access.displacement as u64)), 1))
    }

    fn place(&mut self, access: &Access<'c>) -> Place<'a, 'c> {
        let b = self.simd;
        let mut term = self.operand(access.term);
        let (base, bounds) = match access.memory {
            Memory::Buffer { resource, element } => {
                return self.buffer_place(access, resource, element, term);
            }
            Memory::Descriptor { resource, element } => {
                let element = self.operand(element);
                let stride = descriptor_stride(self.frame.resources[resource as usize].kind) as u64;
                term = match element.shape.is_uniform() {
                    true => Spread::uniform(b.with_constant(Opcode::Mul, element.value, stride)),
                    false => {
                        Spread::varying(b.with_constant(Opcode::Mul, b.expand(&element), stride))
                    }
                };
                (self.frame.descriptors(resource), Bounds::Trusted)
            }
            Memory::PushConstants => (self.frame.push_constants(), Bounds::Trusted),
            Memory::Constants => (self.frame.constants, Bounds::Trusted),
            Memory::Workgroup => {
                (self.frame.workgroup, Bounds::Workgroup(self.frame.arenas.workgroup))
            }
            Memory::Private => {
                let arena = self.frame.arenas.private;
                let owner = if self.workgroup.is_some() {
                    self.storage.first_invocation()
                } else {
                    b.u32(0)
                };
                let own = b.with_constant(Opcode::Mul, b.zext(owner, b.i64()), arena.bytes.into());
                (b.offset(self.frame.private, own), Bounds::Private(arena))
            }
            Memory::Global => (b.address_zero(), Bounds::Trusted),
        };
        Place::new(b, base, term, access.displacement, bounds)
    }

    fn buffer_place(
        &mut self,
        access: &Access<'c>,
        resource: u32,
        element: Value<'c>,
        term: Spread<'c>,
    ) -> Place<'a, 'c> {
        let b = self.simd;
        let address = self.descriptor_field(
            resource,
            element,
            b.i64(),
            offset_of!(BufferDescriptor, address),
        );
        let is_one_buffer = address.shape.is_uniform();
        let (mut offsets, mut displacement) = (term, access.displacement);
        if !is_one_buffer {
            let moved = std::mem::take(&mut displacement) as u64;
            offsets = Spread::varying(b.with_constant(Opcode::Add, b.expand(&offsets), moved));
        }
        let range =
            self.descriptor_field(resource, element, b.i32(), offset_of!(BufferDescriptor, range));
        let bounds = match self.frame.robust {
            true => Bounds::Checked { offsets: offsets.clone(), range },
            false if is_one_buffer => Bounds::Known { range: range.value },
            false => Bounds::Trusted,
        };
        if is_one_buffer {
            return Place::new(
                b,
                b.int_to_ptr(address.value, b.pointer(Space::FLAT)),
                offsets,
                displacement,
                bounds,
            );
        }
        let addresses = b.add(address.value, b.zext(offsets.value, address.value.ty()));
        Place::new(b, b.address_zero(), Spread::varying(addresses), 0, bounds)
    }

    fn descriptor_field(
        &mut self,
        resource: u32,
        element: Value<'c>,
        ty: Type<'c>,
        offset: usize,
    ) -> Spread<'c> {
        let field = Access {
            memory: Memory::Descriptor { resource, element },
            term: self.simd.u32(0),
            displacement: offset as i64,
            ty,
            operation: Operation::Load,
            coherent: false,
            invariant: true,
        };
        self.load_in_prologue(&field).map(Spread::uniform).unwrap_or_else(|| {
            let place = self.place(&field);
            self.load(&place, ty, true)
        })
    }

    fn load(&self, place: &Place<'a, 'c>, ty: Type<'c>, invariant: bool) -> Spread<'c> {
        let b = self.simd;
        match place.single(ty.bytes(), || self.frame.zeros()) {
            Some(pointer) if invariant => Spread::uniform(b.load_invariant(ty, pointer, 1)),
            Some(pointer) => Spread::uniform(b.load(ty, pointer, 1)),
            None => Spread::varying(b.load_columns(place, ty, 1, self.storage.mask)[0]),
        }
    }

    fn store(&mut self, place: &Place<'a, 'c>, source: Value<'c>) {
        let (b, value, mask) = (self.simd, self.operand(source), self.storage.mask);
        match place.single(source.ty().bytes(), || b.sink()) {
            Some(pointer) => _ = b.store(b.first_active(&value, mask), pointer, 1),
            None => b.store_columns(place, &[b.expand(&value)], mask),
        }
    }

    fn transfer_row(&mut self, row: &Row<'c>) {
        let (b, mask, first) = (self.simd, self.storage.mask, &row.members[0].1);

        let words = b.i32().vector(b.width);
        let count = row.members.iter().map(|(_, member)| member.ty.bytes()).sum::<u32>() / 4;
        let place = self.approach(row.leader, first, 4 * count);
        let position = |member: &Access<'c>| {
            let at = (member.displacement - first.displacement) as u64;
            (at as usize / 4, at % 4 * 8)
        };
        if first.is_load() {
            let columns = b.load_columns(&place, b.i32(), count, mask);
            for (instruction, member) in &row.members {
                let ((column, shift), ty) = (position(member), member.ty.vector(b.width));
                let bits =
                    b.trunc(b.with_constant(Opcode::LShr, columns[column], shift), ty.as_int());
                self.storage.define(*instruction, b.bitcast(bits, ty), false);
            }
            return;
        }
        let mut columns = vec![words.zero(); count as usize];
        for (_, member) in &row.members {
            let Operation::Store(source) = member.operation else { continue };
            let (column, shift) = position(member);
            let bits = b.zext(b.to_bits(b.expand(&self.operand(source))), words);
            columns[column] = if shift == 0 {
                bits
            } else {
                b.or(columns[column], b.with_constant(Opcode::Shl, bits, shift))
            };
        }
        b.store_columns(&place, &columns, mask);
    }

    /// Tells the shader's author about an access whose lanes have no pattern.
    fn remark(&mut self, instruction: Value<'c>, access: &Access<'c>, place: &Place<'a, 'c>) {
        let verb = match access.operation {
            _ if place.pattern().is_some() => return,
            Operation::Load => "gather from",
            Operation::Store(_) => "scatter to",
            _ => return,
        };
        let memory = match access.memory {
            Memory::Buffer { resource, .. } | Memory::Descriptor { resource, .. } => {
                let resource = &self.frame.resources[resource as usize];
                format!("set {}, binding {}", resource.set, resource.binding)
            }
            Memory::PushConstants => "push constants".into(),
            Memory::Constants => "a constant table".into(),
            Memory::Workgroup => "workgroup memory".into(),
            Memory::Private => "a private array".into(),
            Memory::Global => "a buffer address or an image".into(),
        };
        let line = instruction.line().map(|line| format!("line {line}: ")).unwrap_or_default();
        self.remarks.push(format!(
            "{line}{verb} {memory}: neighbouring invocations' addresses have no known pattern"
        ));
    }
}
