//! Builds SPIR-V that reads operands from one table and writes results to another.
//!
//! A table is a storage buffer of 64-bit cells, column after column. Each invocation has a row.

use crate::number::{Scalar, Type};
use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, InsertPoint, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FPFastMathMode, FunctionControl, GlslStd450Op, MemoryModel, Op, SelectionControl, StorageClass,
    Word,
};

pub const U32: Scalar = Scalar::Uint(32);
const CELL: Scalar = Scalar::Uint(64);

/// An instruction of SPIR-V or of GLSL.std.450.
#[derive(Debug, Clone, Copy)]
pub enum Opcode {
    Core(Op),
    Glsl(GlslStd450Op),
}

impl From<Op> for Opcode {
    fn from(op: Op) -> Self {
        Self::Core(op)
    }
}

impl From<GlslStd450Op> for Opcode {
    fn from(op: GlslStd450Op) -> Self {
        Self::Glsl(op)
    }
}

#[derive(Default, Clone, Copy)]
struct Table {
    variable: Word,
    columns: u32,
}

pub struct Kernel {
    builder: Builder,
    function: Word,
    glsl: Word,
    interface: Vec<Word>,
    operands: Table,
    results: Table,
    rows: u32,
    row: Word,
}

impl Kernel {
    /// Starts a shader whose row is the x of the built-in `row`.
    pub fn new(workgroup_size: u32, rows: u32, row: BuiltIn) -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 5);
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let glsl = builder.ext_inst_import("GLSL.std.450");
        let void = builder.type_void();
        let signature = builder.type_function(void, []);
        let function =
            builder.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
        builder.execution_mode(function, ExecutionMode::LocalSize, [workgroup_size, 1, 1]);
        builder.begin_block(None).unwrap();
        let (operands, results) = Default::default();
        let interface = Vec::new();
        let mut kernel =
            Self { builder, function, glsl, interface, operands, results, rows, row: 0 };
        use Capability::{Float16, Float64, Int8, Int16, Int64, Shader};
        kernel.require(&[Shader, Int8, Int16, Int64, Float16, Float64], &[]);
        kernel.declare_tables();
        let id = kernel.built_in(row, &U32.vector(3));
        kernel.row = kernel.extract(&U32.into(), id, 0);
        kernel
    }

    pub fn require(&mut self, capabilities: &[Capability], extensions: &[&str]) {
        capabilities.iter().for_each(|&capability| self.builder.capability(capability));
        extensions.iter().for_each(|&extension| self.builder.extension(extension));
    }

    pub fn execution_mode(&mut self, mode: ExecutionMode, width: u32) {
        self.builder.execution_mode(self.function, mode, [width]);
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, operand: Option<Operand>) {
        self.builder.decorate(id, decoration, operand);
    }

    /// Sets the liberties that operations on floats of type `scalar` may take.
    pub fn fast_math_default(&mut self, scalar: Scalar, mode: FPFastMathMode) {
        let operands = [self.type_id(&scalar.into()), self.constant(mode.bits())];
        self.builder.execution_mode_id(self.function, ExecutionMode::FPFastMathDefault, operands);
    }

    pub fn private_variable(&mut self, ty: &Type) -> Word {
        let pointee = self.type_id(ty);
        self.global(StorageClass::Private, pointee)
    }

    pub fn constant(&mut self, value: u32) -> Word {
        let ty = self.type_id(&U32.into());
        self.builder.constant_bit32(ty, value)
    }

    pub fn built_in(&mut self, built_in: BuiltIn, ty: &Type) -> Word {
        let pointee = self.type_id(ty);
        let variable = self.global(StorageClass::Input, pointee);
        self.builder.decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
        self.apply(Op::Load, ty, &[variable])
    }

    pub fn apply(&mut self, opcode: impl Into<Opcode>, result: &Type, operands: &[Word]) -> Word {
        self.instruction(
            opcode.into(),
            result,
            operands.iter().map(|&id| Operand::IdRef(id)).collect(),
        )
    }

    pub fn instruction(
        &mut self,
        opcode: Opcode,
        result: &Type,
        mut operands: Vec<Operand>,
    ) -> Word {
        let op = match opcode {
            Opcode::Core(op) => op,
            Opcode::Glsl(op) => {
                let head = [Operand::IdRef(self.glsl), Operand::LiteralExtInstInteger(op as u32)];
                operands.splice(0..0, head);
                Op::ExtInst
            }
        };
        let (ty, id) = (self.type_id(result), self.builder.id());
        let instruction = dr::Instruction::new(op, Some(ty), Some(id), operands);
        self.builder.insert_into_block(InsertPoint::End, instruction).unwrap();
        id
    }

    /// Reads a value from the next columns of the operand table.
    pub fn load(&mut self, ty: &Type) -> Word {
        let &Type::Scalar(scalar) = ty else {
            let parts: Vec<_> = ty.parts().iter().map(|part| self.load(part)).collect();
            return self.apply(Op::CompositeConstruct, ty, &parts);
        };
        let pointer = self.cell(self.operands);
        self.operands.columns += 1;
        let cell = self.apply(Op::Load, &CELL.into(), &[pointer]);
        if scalar == Scalar::Bool {
            let (word, zero) = (self.convert(Op::UConvert, cell, CELL, U32), self.constant(0));
            return self.apply(Op::INotEqual, ty, &[word, zero]);
        }
        let bits = Scalar::Uint(scalar.width());
        let narrow = self.convert(Op::UConvert, cell, CELL, bits);
        self.convert(Op::Bitcast, narrow, bits, scalar)
    }

    /// Writes a value to the next columns of the result table.
    pub fn store(&mut self, ty: &Type, value: Word) {
        let &Type::Scalar(scalar) = ty else {
            for (index, part) in (0..).zip(ty.parts()) {
                let member = self.extract(&part, value, index);
                self.store(&part, member);
            }
            return;
        };
        if scalar == Scalar::Bool {
            let operands = [value, self.constant(1), self.constant(0)];
            let word = self.apply(Op::Select, &U32.into(), &operands);
            return self.store(&U32.into(), word);
        }
        let bits = Scalar::Uint(scalar.width());
        let narrow = self.convert(Op::Bitcast, value, scalar, bits);
        let cell = self.convert(Op::UConvert, narrow, bits, CELL);
        let pointer = self.cell(self.results);
        self.results.columns += 1;
        self.builder.store(pointer, cell, None, []).unwrap();
    }

    pub fn when(&mut self, condition: Word, body: impl FnOnce(&mut Self)) {
        let (taken, merge) = (self.builder.id(), self.builder.id());
        self.builder.selection_merge(merge, SelectionControl::NONE).unwrap();
        self.builder.branch_conditional(condition, taken, merge, []).unwrap();
        self.builder.begin_block(Some(taken)).unwrap();
        body(self);
        self.builder.branch(merge).unwrap();
        self.builder.begin_block(Some(merge)).unwrap();
    }

    /// The module, and the number of cells in its result table.
    pub fn finish(mut self) -> (Vec<u8>, usize) {
        self.builder.ret().unwrap();
        self.builder.end_function().unwrap();
        self.builder.entry_point(ExecutionModel::GLCompute, self.function, "main", self.interface);
        let words = self.builder.module().assemble();
        (bytemuck::cast_slice(&words).to_vec(), (self.results.columns * self.rows) as usize)
    }

    fn declare_tables(&mut self) {
        let cell = self.type_id(&CELL.into());
        let array = self.builder.type_runtime_array(cell);
        self.builder.decorate(array, Decoration::ArrayStride, [Operand::LiteralBit32(8)]);
        let block = self.builder.type_struct([array]);
        self.decorate(block, Decoration::Block, None);
        self.builder.member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);
        [self.operands.variable, self.results.variable] = [0, 1].map(|binding| {
            let variable = self.global(StorageClass::StorageBuffer, block);
            self.builder.decorate(variable, Decoration::DescriptorSet, [Operand::LiteralBit32(0)]);
            self.builder.decorate(variable, Decoration::Binding, [Operand::LiteralBit32(binding)]);
            variable
        });
    }

    fn global(&mut self, class: StorageClass, pointee: Word) -> Word {
        let (pointer, id) = (self.builder.type_pointer(None, class, pointee), self.builder.id());
        let operands = vec![Operand::StorageClass(class)];
        let variable = dr::Instruction::new(Op::Variable, Some(pointer), Some(id), operands);
        self.builder.insert_types_global_values(InsertPoint::End, variable);
        self.interface.push(id);
        id
    }

    /// A pointer to this row's cell in the table's next column.
    fn cell(&mut self, table: Table) -> Word {
        let (member, start) = (self.constant(0), self.constant(table.columns * self.rows));
        let index = self.apply(Op::IAdd, &U32.into(), &[start, self.row]);
        let cell = self.type_id(&CELL.into());
        let pointer = self.builder.type_pointer(None, StorageClass::StorageBuffer, cell);
        self.builder.access_chain(pointer, None, table.variable, [member, index]).unwrap()
    }

    fn convert(&mut self, op: Op, value: Word, from: Scalar, to: Scalar) -> Word {
        if from == to { value } else { self.apply(op, &to.into(), &[value]) }
    }

    fn extract(&mut self, part: &Type, composite: Word, index: u32) -> Word {
        let operands = vec![Operand::IdRef(composite), Operand::LiteralBit32(index)];
        self.instruction(Op::CompositeExtract.into(), part, operands)
    }

    fn type_id(&mut self, ty: &Type) -> Word {
        let parts: Vec<_> = ty.parts().iter().map(|part| self.type_id(part)).collect();
        match *ty {
            Type::Scalar(Scalar::Bool) => self.builder.type_bool(),
            Type::Scalar(Scalar::Int(width)) => self.builder.type_int(width, 1),
            Type::Scalar(Scalar::Uint(width)) => self.builder.type_int(width, 0),
            Type::Scalar(Scalar::Float(width)) => self.builder.type_float(width, None),
            Type::Scalar(scalar @ Scalar::Encoded(encoding)) => {
                self.builder.type_float(scalar.width(), Some(encoding))
            }
            Type::Vector(_, count) => self.builder.type_vector(parts[0], count),
            Type::Matrix { columns, .. } => self.builder.type_matrix(parts[0], columns),
            Type::Struct(_) => self.builder.type_struct(parts),
        }
    }
}
