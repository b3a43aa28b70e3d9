//! Variables, and the memory that each storage class gives them.

use super::pointer::{Base, Pointer};
use super::{Data, Flags, Id, Instruction, Kind, Operand, Translator, Ty, marks};
use crate::abi::BUFFER_ALIGNMENT;
use crate::error::{ensure, invalid};
use crate::ir::{Call, IntPredicate, Opcode, Space, Value};
use crate::model::Stage;
use crate::{Error, Result, limits};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Op, StorageClass};

/// The module-level variables that are not complete when they are declared.
#[derive(Default)]
pub struct Variables<'a> {
    /// `Private`, `Input` and `Output` variables, which the entry function allocates.
    private: Vec<Instruction<'a>>,
    /// The globals through which other functions find them.
    private_addresses: FxHashMap<Id, Value<'a>>,
    /// Whether workgroup memory has an explicit layout.
    pub has_workgroup_blocks: bool,
    /// The storage classes, but those of buffers, that have a variable with a `Volatile` part.
    pub volatile_classes: FxHashSet<StorageClass>,
    /// The `Aliased` workgroup blocks, which share one piece of memory.
    aliased_blocks: Vec<Instruction<'a>>,
    /// Workgroup memory that starts as zero, with its size.
    zeroed: Vec<(Value<'a>, u32)>,
    workgroup_bytes: u64,
}

impl<'a> Translator<'a> {
    /// The storage class of a variable, and the type that it holds.
    pub(super) fn held_type(&self, inst: Instruction<'a>) -> Result<(StorageClass, Ty<'a>)> {
        match self.ty(inst.result_type)?.kind {
            Kind::Pointer(..)
                if inst.operands.len() == 1
                    && inst.op != Op::Variable
                    && self.index.declares(spirv::Capability::DescriptorHeapEXT) =>
            {
                Err(Error::unsupported("the capability DescriptorHeapEXT"))
            }
            Kind::Pointer(class, pointee) if class as u32 == inst.word(0)? => {
                let pointee =
                    self.ty(if inst.op == Op::Variable { pointee } else { inst.word(1)? })?;
                self.check_variable_pointer(pointee, "a variable that holds a pointer")?;
                Ok((class, pointee))
            }
            _ => Err(invalid!("a variable's type is not a pointer of its storage class")),
        }
    }

    fn variable(&mut self, inst: Instruction<'a>, pointer: Pointer<'a>) -> Result<Operand<'a>> {
        let (class, held) = self.held_type(inst)?;
        // A volatile built-in only matters where an invocation can move to another subgroup.
        let flags = match class {
            StorageClass::Input => Flags::empty(),
            _ => self.index.decorations(inst.id).flags,
        };
        let is_volatile = flags.contains(Flags::VOLATILE) || held.has_volatile_member;
        if is_volatile && matches!(pointer.base, Base::Workgroup(_) | Base::Private(_)) {
            self.variables.volatile_classes.insert(class);
            // Such variables are how invocations that run in step talk without a barrier.
            self.reflection.uses_subgroups |= class == StorageClass::Workgroup;
        }
        let data = Data::Pointer(self.arena.alloc(pointer.decorated(flags)));
        Ok(Operand { ty: self.ty(inst.result_type)?, data })
    }

    fn define_variable(&mut self, inst: Instruction<'a>, pointer: Pointer<'a>) -> Result<()> {
        let variable = self.variable(inst, pointer)?;
        self.define(inst.id, variable);
        Ok(())
    }

    pub(super) fn global_variable(&mut self, inst: Instruction<'a>) -> Result<()> {
        if !self.usage.variables.contains(&inst.id) {
            return Ok(());
        }
        let (class, ty) = self.held_type(inst)?;
        let is_compute = self.shader.stage == Stage::Compute;
        let pointer = match class {
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                Pointer::new(
                    Base::Descriptor(self.resource(inst.id, class, ty)?),
                    ty,
                    BUFFER_ALIGNMENT,
                )
            }
            StorageClass::PushConstant => {
                let block = self.block_layout(ty)?;
                let largest =
                    self.reflection.push_constants.take().filter(|other| other.size > block.size);
                self.reflection.push_constants = largest.or(Some(block));
                Pointer::new(Base::PushConstants, ty, 4)
            }
            StorageClass::Workgroup if is_compute => {
                let is_block = ty.without_arrays().is_block();
                self.variables.has_workgroup_blocks |= is_block;
                ty.check_fits_variable()?;
                if is_block && self.index.decorations(inst.id).flags.contains(Flags::ALIASED) {
                    self.variables.aliased_blocks.push(inst);
                    return Ok(());
                }
                let size = if is_block { self.explicit_size(ty)? } else { ty.size };
                let memory =
                    self.workgroup_memory(size, ty.alignment, initializer(inst).is_some())?;
                Pointer::new(Base::Workgroup(memory), ty, memory.alignment())
            }
            StorageClass::Private | StorageClass::Input | StorageClass::Output
                if class != StorageClass::Output || !is_compute =>
            {
                if class != StorageClass::Private {
                    self.declare_ports(inst.id, class, ty)?;
                }
                self.variables.private.push(inst);
                return Ok(());
            }
            _ => {
                return Err(Error::unsupported(format!(
                    "the storage class {class:?} in a {} shader",
                    self.shader.stage
                )));
            }
        };
        self.define_variable(inst, pointer)
    }

    /// Lays the aliased workgroup blocks over each other, now that the largest is known.
    pub(super) fn finish_variables(&mut self) -> Result<()> {
        let blocks = std::mem::take(&mut self.variables.aliased_blocks);
        let mut size = 0;
        for &inst in &blocks {
            let own = self.held_type(inst).and_then(|(_, ty)| self.explicit_size(ty));
            size = size.max(own.map_err(|error| self.index.locate(error, inst))?);
        }
        if !blocks.is_empty() {
            let memory = self.workgroup_memory(
                size,
                16,
                blocks.iter().any(|&inst| initializer(inst).is_some()),
            )?;
            for inst in blocks {
                let (_, ty) = self.held_type(inst)?;
                self.define_variable(inst, Pointer::new(Base::Workgroup(memory), ty, 16))?;
            }
        }
        Ok(())
    }

    pub(super) fn workgroup_memory(
        &mut self,
        size: u32,
        alignment: u32,
        zeroed: bool,
    ) -> Result<Value<'a>> {
        self.variables.workgroup_bytes += u64::from(size);
        limits::WORKGROUP_BYTES.check(self.variables.workgroup_bytes)?;
        let size = size.next_multiple_of(4).max(4);
        // More alignment lets targets merge accesses, and here it costs no padding.
        let alignment = if size.is_multiple_of(16) { 16 } else { alignment.max(4) };
        let bytes = self.b.i8().array_of(size.into());
        let memory = self.b.add_global("data", bytes.poison(), Space::WORKGROUP, alignment);
        self.variables.zeroed.extend(zeroed.then_some((memory, size)));
        Ok(memory)
    }

    pub(super) fn local_variable(&mut self, inst: Instruction<'a>) -> Result<Operand<'a>> {
        ensure!(
            inst.word(0)? == StorageClass::Function as u32,
            "the storage class is not Function"
        );
        let pointer = self.private_memory(inst)?;
        self.variable(inst, pointer)
    }

    /// Allocates and initializes a variable. An array that is only ever one constant is a table.
    fn private_memory(&mut self, inst: Instruction<'a>) -> Result<Pointer<'a>> {
        let (class, ty) = self.held_type(inst)?;
        if let (Kind::Array(..), Some(constant)) = (ty.kind, self.usage.constant_value(inst.id))
            && !matches!(class, StorageClass::Input | StorageClass::Output)
            && let Some(table) = self.table(self.operand(constant)?.expect(ty)?)?
        {
            return Ok(*table);
        }
        let pointer = self.temporary(ty)?;
        if class == StorageClass::Input {
            self.fill_input(inst.id, &pointer, None)?;
        } else if let Some(initializer) = initializer(inst) {
            self.store(&pointer, self.operand(initializer)?)?;
        }
        if class == StorageClass::Output {
            self.add_output(inst, pointer);
        }
        Ok(pointer)
    }

    /// Starts the entry function: sets up the variables that live as long as the invocation.
    pub(super) fn initialize_variables(&mut self) -> Result<()> {
        let b = self.b;
        let others = self.usage.order[1..].iter().map(|id| &self.usage.functions[id].variables);
        let shared: FxHashSet<Id> = others.flatten().copied().collect();
        for inst in std::mem::take(&mut self.variables.private) {
            let pointer =
                self.private_memory(inst).map_err(|error| self.index.locate(error, inst))?;
            self.define_variable(inst, pointer)?;
            match pointer.base {
                Base::Private(memory) if shared.contains(&inst.id) => {
                    let address = b.add_global(
                        marks::PRIVATE_ADDRESS,
                        memory.ty().poison(),
                        Space::GLOBAL,
                        4,
                    );
                    b.store(memory, address, 4);
                    self.variables.private_addresses.insert(inst.id, address);
                }
                Base::Table(_) => self.make_global(inst.id),
                _ => {}
            }
        }
        self.zero_workgroup_memory();
        Ok(())
    }

    /// Starts any other function: finds the entry function's variables that it names.
    pub(super) fn import_variables(&mut self, function: Id) -> Result<()> {
        for id in &self.usage.functions[&function].variables {
            if let Some(&address) = self.variables.private_addresses.get(id) {
                let inst = self.index.definition(*id)?;

                let (_, ty) = self.held_type(inst)?;
                let memory = self.b.load(self.b.pointer(Space::PRIVATE), address, 4);
                self.define_variable(inst, Pointer::new(Base::Private(memory), ty, ty.alignment))?;
            }
        }
        Ok(())
    }

    /// Each invocation clears every n-th word, and then all wait.
    fn zero_workgroup_memory(&self) {
        let b = self.b;
        for &(memory, size) in &self.variables.zeroed {
            let first = b.with_constant(Opcode::Mul, b.llpc(Call::LocalIndex, b.i32(), &[]), 4);
            let inside = |offset| b.icmp(IntPredicate::ULT, offset, b.u32(size));
            let clear = |offset: &[Value<'a>]| {
                b.store(b.u32(0), b.offset(memory, offset[0]), 4);
                let next = b.add(offset[0], b.u32(4 * self.reflection.invocations()));
                (vec![next], inside(next))
            };
            let clear_all = || {
                b.do_while(&[first], clear);
                Vec::new()
            };
            b.if_else(inside(first), clear_all, Vec::new);
        }
        if !self.variables.zeroed.is_empty() {
            self.workgroup_barrier();
        }
    }
}

pub fn initializer(variable: Instruction<'_>) -> Option<Id> {
    variable.operands.get(if variable.op == Op::Variable { 1 } else { 2 }).copied()
}
