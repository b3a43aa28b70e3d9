//! Loads and stores, alone or as rows.

use super::Vectorizer;
use super::addresses::{Addresses, Bounds};
use super::control::communicates;
use super::simd::Spread;
use super::storage::Sharing;
use crate::backend::cpu::analysis::access::{Access, Memory, Operation};
use crate::backend::cpu::analysis::{groups::Row, hunch, shape::Pattern};
use crate::ir::{Opcode, Ordering, Type, Value};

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
        if self.quads.is_broadcast(instruction) {
            self.broadcast(instruction, access);
        }
        let result = match self.groups.rows.get(&instruction).cloned() {
            Some(row) if row.leader == instruction => {
                self.transfer_row(&row);
                None
            }
            Some(_) => None,
            None => self.access_alone(instruction, access),
        };
        self.close_window(instruction);
        result
    }

    fn access_alone(&mut self, instruction: Value<'c>, access: &Access<'c>) -> Option<Value<'c>> {
        if access.term.is_zero()
            && let Some(value) =
                self.load_in_prologue(access.memory, access.ty, access.displacement)
        {
            return Some(value);
        }
        if !self.is_quick
            && let Some(result) =
                self.load_from_table(access).map(Some).or_else(|| self.visit_private_rows(access))
        {
            return result;
        }
        if access.coherent {
            // It only keeps LLVM from moving or merging the access. x86 needs nothing more.
            self.simd.fence(Ordering::AcquireRelease).set_sync_scope("singlethread");
        }
        let addresses = match self.is_quick {
            true => self.approach_plainly(access),
            false => self.approach(instruction, access, access.ty.bytes()),
        };
        match access.operation {
            Operation::Load => Some(self.load(&addresses, access.ty, access.invariant).value),
            Operation::Store(value) => {
                self.store(&addresses, value);
                None
            }
            _ => Some(self.atomic(access, &addresses, instruction.is_used())),
        }
    }

    /// Addresses for which there is only one form of access, and so the shortest code.
    fn approach_plainly(&mut self, access: &Access<'c>) -> Addresses<'a, 'c> {
        let addresses = Addresses { unit: access.ty.bytes(), ..self.locate(access) };
        let needs_no_test = |pattern: Pattern| {
            pattern.is_uniform() || (addresses.is_arena() && pattern.has_stride(addresses.unit))
        };
        if addresses.pattern().is_some_and(needs_no_test) {
            return addresses;
        }
        Addresses {
            term: Spread::varying(self.simd.expand(&addresses.term)),
            guess: None,
            ..addresses
        }
    }

    /// The addresses of an access of `bytes` for each lane, with its window, prefetch and remark.
    fn approach(
        &mut self,
        instruction: Value<'c>,
        access: &Access<'c>,
        bytes: u32,
    ) -> Addresses<'a, 'c> {
        let mut addresses = Addresses { unit: access.ty.bytes(), ..self.locate(access) };
        if let Some(window) = self.groups.windows.get(&instruction).cloned()
            // A lone load with a guess has a gather to fall back on anyway.
            && (window.loads > 1 || addresses.is_exact())
            && let Bounds::Checked(range) | Bounds::Known(range) = &addresses.bounds
            && (addresses.is_checked() || self.may_overreach(&addresses, access.ty, bytes))
        {
            addresses.window = self.look_through(&window, addresses.base, range);
        }
        if addresses.guess.is_none() && addresses.own_offsets.is_none() {
            addresses.hunch = self.hunches.about(access, bytes, self.simd.width);
        }
        addresses.may_be_near = match addresses.guess {
            Some(_) => access.memory == Memory::Workgroup && !addresses.is_exact(),
            None => {
                addresses.own_offsets.is_none()
                    && access.is_load()
                    && hunch::is_computed(access.term, self.shapes)
            }
        };
        if addresses.guess.is_some() || addresses.hunch.is_some() {
            addresses.lead = self.lead(instruction, access);
        }
        if let Some(regular) = addresses.lead.and_then(|_| addresses.regular()) {
            addresses.prefetch(&regular, bytes);
        }
        self.remark(instruction, access, &addresses);
        addresses
    }

    /// Whether the quick form of a load reads for inactive lanes, which may be out of range.
    fn may_overreach(&self, addresses: &Addresses<'a, 'c>, ty: Type<'c>, bytes: u32) -> bool {
        let spares_them = |pattern: Pattern| {
            pattern.is_uniform()
                || self.simd.loads_under_mask(&pattern, ty.bytes(), bytes / ty.bytes())
        };
        self.storage.mask.is_some() && !addresses.pattern().is_none_or(spares_them)
    }

    pub(super) fn load(
        &self,
        addresses: &Addresses<'a, 'c>,
        ty: Type<'c>,
        invariant: bool,
    ) -> Spread<'c> {
        let b = self.simd;
        match addresses.single(ty.bytes(), || self.frame.zeros()) {
            Some(pointer) if invariant && addresses.window.is_none() => {
                Spread::uniform(b.load_invariant(ty, pointer, 1))
            }
            Some(pointer) => Spread::uniform(b.load(ty, pointer, 1)),
            None => Spread::varying(b.load_columns(addresses, ty, 1, self.storage.mask)[0]),
        }
    }

    fn store(&mut self, addresses: &Addresses<'a, 'c>, source: Value<'c>) {
        let (b, value, mask) = (self.simd, self.operand(source), self.storage.mask);
        match addresses.single(source.ty().bytes(), || b.sink()) {
            Some(pointer) => _ = b.store(b.first_active(&value, mask), pointer, 1),
            None => b.store_columns(addresses, &[b.expand(&value)], mask),
        }
    }

    fn transfer_row(&mut self, row: &Row<'c>) {
        let (b, mask, first) = (self.simd, self.storage.mask, &row.members[0].1);

        let words = b.i32().vector(b.width);
        let count = row.members.iter().map(|(_, member)| member.ty.bytes()).sum::<u32>() / 4;
        let is_quad = self.quads.part(row.leader).is_some();
        let addresses = Addresses { is_quad, ..self.approach(row.leader, first, 4 * count) };
        let position = |member: &Access<'c>| {
            let at = (member.displacement - first.displacement) as u64;
            (at as usize / 4, at % 4 * 8)
        };
        if first.is_load() {
            let columns = b.load_columns(&addresses, b.i32(), count, mask);
            for (instruction, member) in &row.members {
                let (column, shift) = position(member);
                let value = b.fields(columns[column], member.ty, |_| shift as u32);
                self.storage.define(*instruction, value, Sharing::PerSubgroup);
            }
            return;
        }
        let mut columns = vec![words.zero(); count as usize];
        for (store, member) in &row.members {
            let stored = self.operand_of(*store, |store| Access::stored_by(store).unwrap_or(store));
            let (column, shift) = position(member);
            let bits = b.zext(b.to_bits(b.expand(&stored)), words);
            columns[column] = if shift == 0 {
                bits
            } else {
                b.or(columns[column], b.with_constant(Opcode::Shl, bits, shift))
            };
        }
        b.store_columns(&addresses, &columns, mask);
    }

    /// Tells the shader's author about an access whose lanes have no pattern.
    fn remark(
        &mut self,
        instruction: Value<'c>,
        access: &Access<'c>,
        addresses: &Addresses<'a, 'c>,
    ) {
        let verb = match access.operation {
            _ if addresses.pattern().is_some()
                || addresses.hunch.as_ref().is_some_and(|hunch| hunch.is_firm) =>
            {
                return;
            }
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
