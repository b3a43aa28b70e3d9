//! Takes vectors and structs apart, and turns pointers into integers.
//!
//! Afterwards every value is a scalar number, but for the `inttoptr` that gives an access its
//! address space. A pointer to global memory is its address, and any other an offset into its
//! arena. Private memory is accessed in whole 32-bit words, so that it can be interleaved by lane.

use super::arenas::{self, Offsets};
use crate::backend::cpu::analysis::access::{compare_exchange, is_compare_exchange};
use crate::backend::cpu::{Cpu, elementwise};
use crate::ir::{Block, Builder, Call, Cfg, Function, IntPredicate, Opcode, Space, Type, Value};
use crate::model::Unit;
use crate::{Error, Result};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

type Parts<'c> = SmallVec<[Value<'c>; 4]>;

struct Scalarizer<'c> {
    b: Builder<'c>,
    offsets: Offsets<'c>,
    parts: FxHashMap<Value<'c>, Parts<'c>>,
}

pub fn run(_: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    let offsets;
    (cpu.arenas, offsets) = arenas::allocate(function)?;
    take_apart(function, offsets)
}

/// The same once LLVM has been at the scalar function, and may have made phis of pointers.
pub fn again(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    take_apart(function, Offsets::default())
}

fn take_apart<'c>(function: Function<'c>, offsets: Offsets<'c>) -> Result<()> {
    let b = Builder::new(function.module());
    let mut this = Scalarizer { b, offsets, parts: FxHashMap::default() };
    let instructions = Cfg::new(function).blocks.into_iter().flat_map(Block::instructions);
    let compound: Vec<_> = instructions.filter(|&instruction| needs_rewrite(instruction)).collect();
    for &instruction in &compound {
        this.b.move_before(instruction);
        let parts = this.rewrite(instruction)?;
        if is_compound(instruction.ty()) {
            this.parts.insert(instruction, parts);
        } else if let Some(&value) = parts.first() {
            instruction.replace_uses(value);
        }
    }
    for &phi in compound.iter().filter(|instruction| instruction.is(Opcode::Phi)) {
        for (value, from) in phi.incoming() {
            let incoming = this.parts(value)?;
            this.parts[&phi].iter().zip(incoming).for_each(|(part, v)| part.add_incoming(v, from));
        }
    }
    for instruction in compound.into_iter().rev() {
        match instruction.is_used() {
            true => instruction.replace_with(instruction.ty().poison()),
            false => instruction.erase(),
        }
    }
    Ok(())
}

fn is_compound(ty: Type<'_>) -> bool {
    ty.is_vector() || ty.is_struct() || ty.is_pointer()
}

fn is_hint(instruction: Value<'_>) -> bool {
    let name = instruction.intrinsic().unwrap_or_default();
    name == "assume" || name.starts_with("lifetime.") || name.starts_with("experimental.noalias")
}

fn needs_rewrite(instruction: Value<'_>) -> bool {
    is_compound(instruction.ty())
        || instruction.operands().iter().any(|operand| is_compound(operand.ty()))
        || is_hint(instruction)
}

fn unexpected(value: Value<'_>) -> Error {
    Error::internal("scalarize", format!("cannot take apart `{value:?}`"))
}

impl<'c> Scalarizer<'c> {
    fn part_type(&self, ty: Type<'c>) -> Type<'c> {
        match ty.scalar().space() {
            Some(Space::GLOBAL) => self.b.i64(),
            Some(_) => self.b.i32(),
            None => ty.scalar(),
        }
    }

    fn part_types(&self, ty: Type<'c>) -> Vec<Type<'c>> {
        let members = if ty.is_struct() { ty.members() } else { vec![ty] };
        let repeat = |ty: Type<'c>| std::iter::repeat_n(self.part_type(ty), ty.lanes() as usize);
        members.into_iter().flat_map(repeat).collect()
    }

    fn parts(&self, value: Value<'c>) -> Result<Parts<'c>> {
        let ty = value.ty();
        if let Some(parts) = self.parts.get(&value) {
            return Ok(parts.clone());
        }
        if let Some(&offset) = self.offsets.get(&value) {
            return Ok(smallvec![self.b.u32(offset)]);
        }
        if value.is_undefined() || value.is_zero() {
            return Ok(self.part_types(ty).into_iter().map(Type::zero).collect());
        }
        if value.is_constant() && value.opcode().is_some() {
            return self.rewrite(value);
        }
        if !is_compound(ty) {
            return Ok(smallvec![value]);
        }
        let count = if ty.is_struct() { ty.members().len() as u32 } else { ty.lanes() };
        let elements =
            (0..count).map(|i| self.parts(value.element(i).ok_or_else(|| unexpected(value))?));
        Ok(elements.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn rewrite(&self, instruction: Value<'c>) -> Result<Parts<'c>> {
        let (b, ty) = (&self.b, instruction.ty());
        let opcode = instruction.opcode().ok_or_else(|| unexpected(instruction))?;
        match opcode {
            Opcode::Phi => {
                return Ok(self.part_types(ty).iter().map(|&ty| b.phi(ty, &[])).collect());
            }
            Opcode::Alloca => {
                return Ok(smallvec![b.u32(*self.offsets.get(&instruction).unwrap_or(&0))]);
            }
            Opcode::Call if is_hint(instruction) => return Ok(Parts::new()),
            _ => {}
        }
        let operands = instruction.operands().into_iter().map(|operand| self.parts(operand));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let part = self.part_type(ty);
        Ok(match opcode {
            Opcode::ExtractElement => smallvec![self.pick(&operands[0], operands[1][0])],
            Opcode::InsertElement => self.put(&operands[0], operands[1][0], operands[2][0]),
            Opcode::ShuffleVector => {
                let both: Parts<'c> = operands[0].iter().chain(&operands[1]).copied().collect();
                let pick = |lane: Option<u32>| lane.map_or(part.zero(), |lane| both[lane as usize]);
                instruction.shuffle_mask().into_iter().map(pick).collect()
            }
            Opcode::ExtractValue => {
                let lanes = ty.lanes() as usize;
                operands[0][instruction.member_index() as usize * lanes..][..lanes].into()
            }
            Opcode::BitCast => b.repack(&operands[0], part, ty.lanes()).into(),
            Opcode::PtrToInt | Opcode::IntToPtr => {
                operands[0].iter().map(|&value| b.resize(value, part, false)).collect()
            }
            Opcode::Gep => smallvec![self.address(instruction, &operands)?],
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
                self.access(instruction, &operands)?
            }
            _ if is_compare_exchange(instruction) => {
                let pointer = b.int_to_ptr(operands[0][0], instruction.operand(0).ty());
                smallvec![compare_exchange(b, pointer, operands[1][0], operands[2][0])]
            }
            _ => match (Call::of(instruction), instruction.intrinsic()) {
                (Some(call @ Call::MatrixRoutine), _) => {
                    b.llpc(call, ty, &operands.iter().flatten().copied().collect::<Vec<_>>());
                    Parts::new()
                }
                (Some(call), _) => self.call(call, instruction, &operands),
                (_, Some(name)) if name.ends_with(".with.overflow") => {
                    self.overflow(name, &operands)
                }
                _ => {
                    let lane = |lane: usize| {
                        let at = |parts: &Parts<'c>| parts[lane.min(parts.len() - 1)];
                        let operands: Parts<'c> = operands.iter().map(at).collect();
                        let value = elementwise::build(b, instruction, &operands, part)?;
                        let is_new = !operands.contains(&value);
                        Ok(if is_new {
                            value.with_fast_math(instruction.fast_math())
                        } else {
                            value
                        })
                    };
                    (0..self.part_types(ty).len()).map(lane).collect::<Result<_>>()?
                }
            },
        })
    }

    fn pick(&self, lanes: &[Value<'c>], index: Value<'c>) -> Value<'c> {
        if let Some(index) = index.as_u64() {
            return *lanes.get(index as usize).unwrap_or(&lanes[0]);
        }
        self.b.pick_lane(index, lanes.len() as u32, |lane| lanes[lane as usize])
    }

    fn put(&self, lanes: &[Value<'c>], new: Value<'c>, index: Value<'c>) -> Parts<'c> {
        let lane = |(i, &old)| match index.as_u64() {
            Some(index) if index == i => new,
            Some(_) => old,
            None => self.b.select(self.b.equal(index, index.ty().int(i)), new, old),
        };
        (0..).zip(lanes).map(lane).collect()
    }

    fn address(&self, gep: Value<'c>, operands: &[Parts<'c>]) -> Result<Value<'c>> {
        let (b, mut address) = (&self.b, operands[0][0]);
        let mut stepped = Some(gep.gep_source_type());
        for index in &operands[1..] {
            let ty = stepped.ok_or_else(|| unexpected(gep))?;
            let index = b.resize(index[0], address.ty(), true);
            address = b.add(b.with_constant(Opcode::Mul, index, b.size_of(ty)), address);
            stepped = ty.as_array().map(|(element, _)| element);
        }
        Ok(address)
    }

    fn access(&self, access: Value<'c>, operands: &[Parts<'c>]) -> Result<Parts<'c>> {
        let b = &self.b;
        let pointer_type = access.address().ok_or_else(|| unexpected(access))?.ty();
        let is_store = access.is(Opcode::Store);
        let start = operands[usize::from(is_store)][0];
        let pointer = |offset| b.int_to_ptr(offset, pointer_type);
        let is_private = pointer_type.space() == Some(Space::PRIVATE);
        let at = |lane: u64, ty: Type<'c>| {
            b.with_constant(Opcode::Add, start, lane * u64::from(ty.bytes()))
        };
        if access.is(Opcode::Load) {
            let load = |(lane, ty)| match is_private {
                true => self.load_private(ty, at(lane, ty)),
                false => b.load(ty, pointer(at(lane, ty)), 1).set_volatile(access.is_volatile()),
            };
            return Ok((0..).zip(self.part_types(access.ty())).map(load).collect());
        }
        if is_store {
            for (lane, &value) in (0..).zip(&operands[0]) {
                let offset = at(lane, value.ty());
                match is_private {
                    true => self.store_private(value, offset),
                    false => {
                        _ = b.store(value, pointer(offset), 1).set_volatile(access.is_volatile())
                    }
                }
            }
            return Ok(Parts::new());
        }
        if access.is(Opcode::CmpXchg) {
            // As a call its result is the old value alone, so no struct remains.
            let (expected, new) = (operands[1][0], operands[2][0]);
            let old = compare_exchange(b, pointer(start), expected, new);
            return Ok(smallvec![old, b.equal(old, expected)]);
        }
        let op = access.atomic_op().ok_or_else(|| unexpected(access))?;
        Ok(smallvec![b.atomic(op, pointer(start), operands[1][0])])
    }

    /// The pointer to the private word that holds `offset`, and the offset's bit position in it.
    fn private_word(&self, offset: Value<'c>, ty: Type<'c>) -> (Value<'c>, Value<'c>) {
        let b = &self.b;
        let (word, shift) = match ty.bytes() {
            4.. => (offset, b.u32(0)),
            _ => (b.and(offset, b.u32(!3)), b.shl(b.and(offset, b.u32(3)), b.u32(3))),
        };
        (b.int_to_ptr(word, b.pointer(Space::PRIVATE)), shift)
    }

    fn load_private(&self, ty: Type<'c>, offset: Value<'c>) -> Value<'c> {
        let b = &self.b;
        let (word, shift) = self.private_word(offset, ty);
        match ty.bytes() {
            4 => b.load(ty, word, 4),
            ..4 => b.bitcast(b.trunc(b.lshr(b.load(b.i32(), word, 4), shift), ty.as_int()), ty),
            bytes => {
                let load = |i: u32| self.load_private(b.i32(), b.add(offset, b.u32(4 * i)));
                b.repack(&(0..bytes / 4).map(load).collect::<Parts<'c>>(), ty, 1)[0]
            }
        }
    }

    fn store_private(&self, value: Value<'c>, offset: Value<'c>) {
        let (b, ty) = (&self.b, value.ty());
        let (word, shift) = self.private_word(offset, ty);
        match ty.bytes() {
            4 => _ = b.store(value, word, 4),
            ..4 => {
                let placed = |bits| b.shl(b.zext(bits, b.i32()), shift);
                let kept = b.and(b.load(b.i32(), word, 4), b.not(placed(ty.as_int().ones())));
                b.store(b.or(kept, placed(b.to_bits(value))), word, 4);
            }
            bytes => {
                for (i, part) in (0..).zip(b.repack(&[value], b.i32(), bytes / 4)) {
                    self.store_private(part, b.add(offset, b.u32(4 * i)));
                }
            }
        }
    }

    /// A load or store call for each lane of a vector. Narrow lanes that fill whole words go as
    /// words, which robust access may check as one.
    fn call(&self, call: Call, instruction: Value<'c>, operands: &[Parts<'c>]) -> Parts<'c> {
        let b = &self.b;
        let stored = operands.last().filter(|_| call.stores_buffer());
        let (element, lanes) = match stored {
            Some(parts) => (parts[0].ty(), parts.len() as u32),
            None => (instruction.ty().scalar(), instruction.ty().lanes()),
        };
        let bytes = lanes * element.bytes();
        let unit = if element.bytes() < 4 && bytes.is_multiple_of(4) { b.i32() } else { element };
        let count = bytes / unit.bytes();
        let stored = stored.map(|parts| b.repack(parts, unit, count));
        let offset_index = if call == Call::PushLoad { 0 } else { 2 };
        let transfer = |index: u32| {
            let mut arguments: Vec<_> = operands.iter().map(|parts| parts[0]).collect();
            let step = u64::from(index * unit.bytes());
            arguments[offset_index] = b.with_constant(Opcode::Add, arguments[offset_index], step);
            let Some(stored) = &stored else { return b.llpc(call, unit, &arguments) };
            arguments[operands.len() - 1] = stored[index as usize];
            b.llpc(call, b.void(), &arguments)
        };
        let results: Parts<'c> = (0..count).map(transfer).collect();
        if stored.is_some() { Parts::new() } else { b.repack(&results, element, lanes).into() }
    }

    /// The results of `llvm.{s,u}{add,sub,mul}.with.overflow`, then its flags.
    fn overflow(&self, name: &str, operands: &[Parts<'c>]) -> Parts<'c> {
        let (b, signed) = (&self.b, name.starts_with('s'));
        let opcode = match &name[1..4] {
            "add" => Opcode::Add,
            "sub" => Opcode::Sub,
            _ => Opcode::Mul,
        };
        let lane = |(&left, &right): (&Value<'c>, &Value<'c>)| {
            let widen = |value| b.resize(value, b.int(2 * left.ty().bits()), signed);
            let result = b.binary(opcode, left, right);
            let overflowed = match (opcode, signed) {
                (Opcode::Add, false) => b.icmp(IntPredicate::ULT, result, left),
                (Opcode::Sub, false) => b.icmp(IntPredicate::ULT, left, right),
                _ => b.icmp(
                    IntPredicate::NE,
                    b.binary(opcode, widen(left), widen(right)),
                    widen(result),
                ),
            };
            (result, overflowed)
        };
        let (results, flags): (Parts<'c>, Parts<'c>) =
            operands[0].iter().zip(&operands[1]).map(lane).unzip();
        results.into_iter().chain(flags).collect()
    }
}
