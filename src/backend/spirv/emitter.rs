//! Writes the instructions of a block, and keeps track of what each LLVM value has become.
//!
//! A value is used by its ids within the selection that computed it. Phis, and values that are
//! used after their selection has closed, go through function variables.

use super::matrix::Wholes;
use super::memory::Memories;
use super::scalar::{Kind, Scalar};
use super::stage::Ports;
use super::writer::{Writer, ids};
use super::{arithmetic, intrinsic};
use crate::ir::{Block, Call, ImageCall, Opcode, StageCall, Value};
use crate::{Error, Result};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, GlslStd450Op, Op, StorageClass, Word};

pub fn unexpected(value: Value<'_>) -> Error {
    Error::internal("write-spirv", format!("cannot write `{value:?}`"))
}

/// A constant argument of a call.
pub fn immediate(call: Value<'_>, index: u32) -> Result<u64> {
    call.operand(index).as_u64().ok_or_else(|| unexpected(call))
}

struct Definition {
    scalars: Vec<Scalar>,
    /// The output block that computes them.
    block: usize,
    /// The innermost selection around that block.
    scope: Option<Word>,
    /// Variables that hold copies, once a use needs them.
    copies: Option<Vec<Word>>,
}

pub struct Emitter<'w, 'c> {
    pub w: &'w Writer,
    pub memories: Memories<'w, 'c>,
    pub built_ins: FxHashMap<BuiltIn, Word>,
    /// The variable of each resource that is not a buffer, by its index and type.
    pub handles: FxHashMap<(usize, Word), Word>,
    pub matrices: Wholes,
    pub ports: Ports<'w>,
    definitions: FxHashMap<Value<'c>, Definition>,
    /// The variables through which each phi gets its value.
    phis: FxHashMap<Value<'c>, Vec<Word>>,
    /// The open arms of selections, by their labels.
    scopes: Vec<Word>,
}

impl<'w, 'c> Emitter<'w, 'c> {
    pub fn new(w: &'w Writer, memories: Memories<'w, 'c>) -> Self {
        let (built_ins, handles, matrices, ports, definitions, phis, scopes) = Default::default();
        Self { w, memories, built_ins, handles, matrices, ports, definitions, phis, scopes }
    }

    /// Returns the number of scopes that are now open.
    pub fn open_scope(&mut self, label: Word) -> usize {
        self.scopes.push(label);
        self.scopes.len()
    }

    pub fn close_scope(&mut self) {
        self.scopes.pop();
    }

    /// Writes all of a block but its terminator.
    pub fn block(&mut self, block: Block<'c>) -> Result<()> {
        for instruction in block.instructions().filter(|&last| Some(last) != block.terminator()) {
            let scalars = self.instruction(instruction)?;
            let (block, scope) = (self.w.block(), self.scopes.last().copied());
            self.definitions
                .insert(instruction, Definition { scalars, block, scope, copies: None });
        }
        Ok(())
    }

    /// Gives the phis of `to` their values from `from`. That is harmless if the edge is not taken.
    pub fn feed_phis(&mut self, from: Block<'c>, to: Block<'c>) -> Result<()> {
        for phi in to.phis() {
            let scalars = self.scalars(phi.incoming_from(from).ok_or_else(|| unexpected(phi))?)?;
            for (variable, scalar) in self.phi_variables(phi).into_iter().zip(scalars) {
                self.w.perform(Op::Store, ids(&[variable, scalar.id]));
            }
        }
        Ok(())
    }

    fn phi_variables(&mut self, phi: Value<'c>) -> Vec<Word> {
        self.phis.entry(phi).or_insert_with(|| variables_for(self.w, phi)).clone()
    }

    /// The lanes of a value, or the members of a struct.
    pub fn scalars(&mut self, value: Value<'c>) -> Result<Vec<Scalar>> {
        let w = self.w;
        let Some(definition) = self.definitions.get_mut(&value) else {
            return self.constant(value);
        };
        if definition.scope.is_none_or(|scope| self.scopes.contains(&scope)) {
            return Ok(definition.scalars.clone());
        }
        let copies = definition.copies.get_or_insert_with(|| {
            let variables = variables_for(w, value);
            for (&variable, scalar) in variables.iter().zip(&definition.scalars) {
                w.store_in(definition.block, variable, scalar.id);
            }
            variables
        });
        Ok(load_all(w, value, copies))
    }

    pub fn scalar(&mut self, value: Value<'c>) -> Result<Scalar> {
        self.scalars(value)?.first().copied().ok_or_else(|| unexpected(value))
    }

    pub fn argument(&mut self, instruction: Value<'c>, index: u32) -> Result<Scalar> {
        self.scalar(instruction.operand(index))
    }

    fn constant(&mut self, value: Value<'c>) -> Result<Vec<Scalar>> {
        let (w, kinds) = (self.w, Kind::all_of(value.ty()));
        if value.is_instruction() || kinds.iter().any(|kind| !(1..=64).contains(&kind.bits())) {
            Err(unexpected(value))
        } else if value.is_undefined() || value.is_zero() {
            Ok(kinds.into_iter().map(|kind| w.constant(kind, 0)).collect())
        } else if let Some(bits) = value.as_bits().or_else(|| self.memories.offset_of(value)) {
            Ok(vec![w.constant(kinds[0], bits)])
        } else if value.opcode().is_some() {
            self.instruction(value)
        } else {
            let elements = (0..).map_while(|index| value.element(index));
            Ok(elements.map(|element| self.constant(element)).collect::<Result<Vec<_>>>()?.concat())
        }
    }

    fn instruction(&mut self, instruction: Value<'c>) -> Result<Vec<Scalar>> {
        let (w, ty) = (self.w, instruction.ty());
        let opcode = instruction.opcode().filter(|_| ty.scalar().bits() <= 64);
        match opcode.ok_or_else(|| unexpected(instruction))? {
            Opcode::Phi => Ok(load_all(w, instruction, &self.phi_variables(instruction))),
            Opcode::Alloca => {
                let offset =
                    self.memories.offset_of(instruction).ok_or_else(|| unexpected(instruction))?;
                Ok(vec![w.constant(Kind::of(ty), offset)])
            }
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
                self.pointer_access(instruction)
            }
            Opcode::Call => self.call(instruction),
            Opcode::Freeze => self.scalars(instruction.operand(0)),
            Opcode::BitCast => {
                Ok(w.repack(&self.scalars(instruction.operand(0))?, Kind::of(ty), ty.lanes()))
            }
            Opcode::ExtractElement
            | Opcode::InsertElement
            | Opcode::ShuffleVector
            | Opcode::ExtractValue => {
                self.rearrange(instruction)?.ok_or_else(|| unexpected(instruction))
            }
            opcode => {
                self.each_lane(instruction, |lane| arithmetic::apply(w, opcode, instruction, lane))
            }
        }
    }

    /// Applies `function` to each lane of the operands. A scalar operand goes to every lane.
    fn each_lane<R: IntoIterator<Item = Scalar>>(
        &mut self,
        instruction: Value<'c>,
        function: impl Fn(&[Scalar]) -> Option<R>,
    ) -> Result<Vec<Scalar>> {
        let operands = instruction.operands().into_iter().map(|operand| self.scalars(operand));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let lanes = operands.iter().map(Vec::len).max().unwrap_or(1);
        let mut members = [Vec::new(), Vec::new()];
        for lane in 0..lanes {
            let arguments: Vec<_> =
                operands.iter().map(|operand| operand[lane % operand.len()]).collect();
            let results = function(&arguments).ok_or_else(|| unexpected(instruction))?;
            members.iter_mut().zip(results).for_each(|(member, result)| member.push(result));
        }
        Ok(members.concat())
    }

    /// The instructions that only move lanes, and so need no code.
    fn rearrange(&mut self, instruction: Value<'c>) -> Result<Option<Vec<Scalar>>> {
        let mut lanes = self.scalars(instruction.operand(0))?;
        Ok(match instruction.opcode() {
            Some(Opcode::ExtractElement) => {
                lanes.get(immediate(instruction, 1)? as usize).map(|&lane| vec![lane])
            }
            Some(Opcode::InsertElement) => {
                let (index, new) =
                    (immediate(instruction, 2)? as usize, self.argument(instruction, 1)?);
                lanes.get_mut(index).map(|lane| *lane = new).map(|()| lanes)
            }
            Some(Opcode::ShuffleVector) => {
                lanes.extend(self.scalars(instruction.operand(1))?);
                let picks = instruction.shuffle_mask().into_iter();
                picks.map(|pick| lanes.get(pick.unwrap_or(0) as usize).copied()).collect()
            }
            // Both members of an intrinsic's or a `cmpxchg`'s result have the same length.
            _ => lanes
                .chunks(instruction.ty().lanes() as usize)
                .nth(instruction.member_index() as usize)
                .map(<[_]>::to_vec),
        })
    }

    fn call(&mut self, instruction: Value<'c>) -> Result<Vec<Scalar>> {
        let w = self.w;
        if let Some(name) = instruction.intrinsic() {
            if ["assume", "lifetime.start", "lifetime.end"].contains(&name) {
                return Ok(Vec::new());
            }
            return self.each_lane(instruction, |lane| intrinsic::apply(w, name, lane));
        }
        if let Some(image_call) = ImageCall::of(instruction) {
            return self.image(&image_call, instruction);
        }
        if let Some(call) = StageCall::of(instruction) {
            return Ok(self.stage_call(call, instruction)?.into_iter().collect());
        }
        let function = match Call::of(instruction).ok_or_else(|| unexpected(instruction))? {
            Call::Exp2 => GlslStd450Op::Exp2,
            Call::Log2 => GlslStd450Op::Log2,
            Call::Sin => GlslStd450Op::Sin,
            Call::Cos => GlslStd450Op::Cos,
            Call::Rsqrt => GlslStd450Op::InverseSqrt,
            Call::Opaque => return self.scalars(instruction.operand(0)),
            Call::Printf => return Ok(Vec::new()),
            Call::MatrixAccess | Call::MatrixProduct | Call::MatrixConvert | Call::MatrixLength => {
                return self.matrix(instruction);
            }
            call @ (Call::PushLoad | Call::BufferRange) => {
                return self.buffer_access(call, instruction);
            }
            call if call.accesses_buffer() => return self.buffer_access(call, instruction),
            call => return Ok(self.invocation_call(call, instruction)?.into_iter().collect()),
        };
        self.each_lane(instruction, |lane| Some([w.glsl(function, lane)]))
    }
}

fn variables_for(w: &Writer, value: Value<'_>) -> Vec<Word> {
    let variable = |kind| w.variable(StorageClass::Function, w.ty(kind), None);
    Kind::all_of(value.ty()).into_iter().map(variable).collect()
}

fn load_all(w: &Writer, value: Value<'_>, variables: &[Word]) -> Vec<Scalar> {
    let kinds = Kind::all_of(value.ty()).into_iter();
    kinds.zip(variables).map(|(kind, &variable)| w.load_variable(kind, variable)).collect()
}
