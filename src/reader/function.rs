//! Functions and calls.
//!
//! An argument is passed as its fields. An aggregate is passed through private memory, and so is
//! any result but a scalar or vector. Inlining and promotion then remove that memory.

use super::control::PhiVariable;
use super::operand::Fields;
use super::pointer::{Base, Pointer};
use super::{Data, Dominance, Id, Instruction, Kind, Operand, Translator, Ty, marks};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::{Block, Builder, Function, Space, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use spirv::Op;

/// The name of the entry function, until a back end replaces it.
const ENTRY: &str = "llpc.main";

#[derive(Clone, Copy)]
struct Signature<'a> {
    function: Function<'a>,
    result: Ty<'a>,
    parameters: &'a [Ty<'a>],
}

/// A function that a matrix instruction calls for its components.
#[derive(Clone, Copy)]
pub struct Callback<'a>(Signature<'a>);

impl<'a> Callback<'a> {
    pub fn parameters(self) -> &'a [Ty<'a>] {
        self.0.parameters
    }

    pub fn call(self, b: &Builder<'a>, arguments: &[Value<'a>]) -> Result<Value<'a>> {
        let expected = self.0.function.parameters().into_iter().map(Value::ty);
        let fits = expected.eq(arguments.iter().map(|argument| argument.ty()));
        ensure!(fits, "the function's parameters do not fit the instruction");
        Ok(b.call(self.0.function, arguments))
    }
}

/// How the function that is being translated hands back its result.
#[derive(Clone, Copy, Default)]
enum Returns<'a> {
    #[default]
    Nothing,
    Value(Ty<'a>),
    Through(Pointer<'a>),
}

/// The functions that the entry point reaches.
#[derive(Default)]
pub struct Functions<'a> {
    signatures: FxHashMap<Id, Signature<'a>>,
    returns: Returns<'a>,
    /// Where the entry function of a graphics stage ends, while that is being translated.
    exit: Option<Block<'a>>,
    pub phis: FxHashMap<Id, PhiVariable<'a>>,
}

fn returns_through_memory(result: Ty<'_>) -> bool {
    result.is_sized && result.llvm.is_none()
}

impl<'a> Translator<'a> {
    /// Translates callers first. LLVM inlines in the module's order, and so copies each body only
    /// into the entry function.
    pub(super) fn functions(&mut self) -> Result<()> {
        let order = &self.usage.order;
        for &id in order {
            let inst = self.index.definition(id)?;
            self.declare_function(inst).map_err(|error| self.index.locate(error, inst))?;
        }
        for &id in order {
            let signature = self.functions.signatures[&id];
            if id == order[0] || signature.function.value().is_used() {
                let inst = self.index.definition(id)?;
                self.define_function(id, signature)
                    .map_err(|error| error.at_word(inst.position))?;
            } else {
                signature.function.erase();
            }
        }
        Ok(())
    }

    fn declare_function(&mut self, inst: Instruction<'a>) -> Result<()> {
        let Kind::Function(ty) = self.ty(inst.word(1)?)?.kind else {
            return Err(invalid!("the function's type is not an OpTypeFunction"));
        };
        let result = self.ty(ty.word(0)?)?;
        ensure!(
            result.is_sized || matches!(result.kind, Kind::Void),
            "the result type has no size"
        );
        self.check_variable_pointer(result, "a function that returns a pointer")?;
        self.charge(ty.operands.len() as u64)?;
        let parameters =
            &*self.arena.alloc_slice_try_fill_iter(ty.rest(1).iter().map(|&id| self.ty(id)))?;
        ensure!(parameters.iter().all(|ty| ty.is_sized), "a parameter's type has no size");
        let mut types: Vec<_> = parameters.iter().flat_map(|ty| self.argument_types(ty)).collect();
        types.extend(returns_through_memory(result).then(|| self.b.pointer(Space::PRIVATE)));
        let llvm = result.llvm.unwrap_or(self.b.void()).function(&types, false);
        let is_entry = inst.id == self.usage.order[0];
        let function = self.b.add_function(if is_entry { ENTRY } else { "function" }, llvm);
        function.add_attribute("convergent", 0);
        function.add_attribute("nounwind", 0);
        if is_entry {
            ensure!(
                !result.is_sized && types.is_empty(),
                "an entry point has parameters or a result"
            );
        } else {
            function.set_internal();
            function.add_attribute("alwaysinline", 0);
        }
        self.functions.signatures.insert(inst.id, Signature { function, result, parameters });
        Ok(())
    }

    fn argument_types(&self, ty: Ty<'a>) -> Fields<Type<'a>> {
        if ty.is_aggregate() {
            smallvec![self.b.pointer(Space::PRIVATE)]
        } else {
            self.field_types(ty)
        }
    }

    fn define_function(&mut self, id: Id, signature: Signature<'a>) -> Result<()> {
        self.b.move_to_end(signature.function.append_block());
        self.start_lines(id, signature.function);
        self.place = self.dominance.add(Dominance::ROOT);
        self.copies = self.usage.functions[&id].copies;
        self.functions.phis.clear();
        self.receive_arguments(id, signature)?;
        if id != self.usage.order[0] {
            self.import_variables(id)?;
            return self.blocks(id);
        }
        self.initialize_variables()?;
        self.functions.exit =
            self.reflection.graphics.is_some().then(|| signature.function.append_block());
        self.blocks(id)?;
        if let Some(exit) = self.functions.exit.take() {
            exit.move_after(self.b.block());
            self.b.move_to_end(exit);
            self.write_outputs()?;
            self.b.ret(None);
        }
        Ok(())
    }

    fn receive_arguments(&mut self, id: Id, signature: Signature<'a>) -> Result<()> {
        let mut incoming = signature.function.parameters().into_iter();
        let head =
            self.index.instructions(self.index.body(id)?).take_while(|inst| inst.op != Op::Label);
        let declared: Vec<_> = head.filter(|inst| inst.op == Op::FunctionParameter).collect();
        ensure!(
            declared.len() == signature.parameters.len(),
            "the parameters do not match the type"
        );
        let in_memory = |memory, ty: Ty<'a>| Pointer::new(Base::Private(memory), ty, ty.alignment);
        for (inst, &ty) in declared.into_iter().zip(signature.parameters) {
            let fields: Fields<_> = incoming.by_ref().take(self.argument_types(ty).len()).collect();
            let mut operand = match ty.is_aggregate() {
                true => self.read(&in_memory(fields[0], ty))?,
                false => self.join_fields(ty, &fields)?,
            };
            if let Data::Pointer(pointer) = operand.data {
                let flags = self.index.decorations(inst.id).flags;
                operand.data = Data::Pointer(self.arena.alloc(pointer.decorated(flags)));
            }
            self.define(inst.id, operand);
        }
        self.functions.returns = match incoming.next() {
            Some(memory) => Returns::Through(in_memory(memory, signature.result)),
            None if signature.result.is_sized => Returns::Value(signature.result),
            None => Returns::Nothing,
        };
        Ok(())
    }

    pub(super) fn call(&mut self, inst: Instruction<'a>) -> Result<()> {
        let signature = self.functions.signatures[&inst.word(0)?];
        ensure!(
            inst.rest(1).len() == signature.parameters.len(),
            "the number of arguments is wrong"
        );
        self.charge(signature.parameters.len() as u64)?;
        let mut arguments = Vec::new();
        for (&id, &ty) in inst.rest(1).iter().zip(signature.parameters) {
            arguments.extend(self.pass(self.operand(id)?.expect(ty)?)?);
        }
        let ty = signature.result;
        let memory = returns_through_memory(ty).then(|| self.temporary(ty)).transpose()?;
        arguments.extend(memory.map(|memory| self.private_base(&memory)));
        let value = self.b.call(signature.function, &arguments);
        self.mark(marks::JOIN, inst.id);
        let result = match memory {
            Some(memory) => self.read(&memory)?,
            None if ty.is_sized => Operand::new(ty, value.into())?,
            None => return Ok(()),
        };
        self.define(inst.id, result.expect(self.ty(inst.result_type)?)?);
        Ok(())
    }

    /// The arguments that stand for `operand`.
    pub(super) fn pass(&mut self, operand: Operand<'a>) -> Result<Fields<Value<'a>>> {
        if !operand.ty.is_aggregate() {
            return self.fields(operand);
        }
        let copy = self.copy_in_memory(operand)?;
        Ok(smallvec![self.private_base(&copy)])
    }

    /// The function `id`, which a matrix instruction will call about so many times for a `result`.
    pub(super) fn callback(&mut self, id: Id, calls: u32, result: Ty<'a>) -> Result<Callback<'a>> {
        let signature = self.functions.signatures.get(&id).copied();
        let signature = signature.ok_or_else(|| invalid!("%{id} is not a function"))?;
        ensure!(signature.result.shape == result.shape, "the function does not give a component");
        let usage = &self.usage.functions[&id];
        ensure!(!usage.calls_back, "the function has a matrix instruction itself");
        self.charge(usage.inlined_size.saturating_mul(calls.into()))?;
        Ok(Callback(signature))
    }

    pub(super) fn private_base(&self, temporary: &Pointer<'a>) -> Value<'a> {
        self.pointer_fields(temporary)[0]
    }

    /// Translates a terminator that leaves the function. `OpUnreachable` returns too, so that a
    /// shader that does reach it cannot run off the end of its code, and so does a
    /// fragment that is discarded, which does nothing more wherever it goes.
    pub(super) fn leave_function(&mut self, inst: Instruction<'a>) -> Result<()> {
        let result = |this: &Self| this.operand(inst.word(0)?);
        let op = match inst.op {
            Op::Kill | Op::TerminateInvocation => {
                self.discard(inst.op).map(|()| Op::Unreachable)?
            }
            other => other,
        };
        let value = match (op, self.functions.returns) {
            (Op::Return, Returns::Nothing) => None,
            (Op::ReturnValue, Returns::Value(ty)) => Some(result(self)?.expect(ty)?.value()?),
            (Op::ReturnValue, Returns::Through(memory)) => {
                self.store(&memory, result(self)?)?;
                None
            }
            (Op::Return | Op::ReturnValue, _) => {
                return Err(invalid!("the return does not match the function's type"));
            }
            (Op::Unreachable, Returns::Value(ty)) => Some(ty.numeric()?.zero()),
            (Op::Unreachable, _) => None,
            _ => return Err(super::unsupported_instruction(self.index, inst)),
        };
        match self.functions.exit {
            Some(exit) => self.b.jump(exit),
            None => self.b.ret(value),
        };
        Ok(())
    }
}
