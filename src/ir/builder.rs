//! Building instructions. Operations on constants fold to constants.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use super::sys::partial;
use super::{
    AtomicOp, Block, FloatPredicate, Function, IntPredicate, Metadata, Module, Opcode, Ordering,
    Space, Type, Value, rules,
};
use inkwell::llvm_sys::prelude::{LLVMBuilderRef, LLVMValueRef};
use std::cell::Cell;
use std::ffi::c_char;
use std::ptr::null_mut;

const UNNAMED: *const c_char = c"".as_ptr();

/// An insertion point. It dereferences to its [`Module`], for types and constants.
pub struct Builder<'c> {
    raw: LLVMBuilderRef,
    module: Module<'c>,
    /// The instruction that it inserts before, unless it stands at the end of a block.
    anchor: Cell<LLVMValueRef>,
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder is not used again.
        unsafe { partial::LLVMDisposeBuilder(self.raw) };
    }
}

impl<'c> std::ops::Deref for Builder<'c> {
    type Target = Module<'c>;

    fn deref(&self) -> &Module<'c> {
        &self.module
    }
}

macro_rules! binary_operations {
    ($($name:ident = $opcode:ident),*) => {
        $(pub fn $name(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
            self.binary(Opcode::$opcode, left, right)
        })*
    };
}

macro_rules! casts {
    ($($name:ident = $opcode:ident),*) => {
        $(pub fn $name(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
            self.cast(Opcode::$opcode, value, to)
        })*
    };
}

impl<'c> Builder<'c> {
    /// A builder with no position yet.
    pub fn new(module: Module<'c>) -> Self {
        Self {
            raw: llvm!(LLVMCreateBuilderInContext(module.context())),
            module,
            anchor: Cell::new(null_mut()),
        }
    }

    /// LLVM's builder. It loses its position if its anchor has left the block, and can then only
    /// fold constants.
    fn raw(&self) -> LLVMBuilderRef {
        if Value::nullable(self.anchor.get())
            .is_some_and(|anchor| anchor.block() != self.position())
        {
            self.anchor.set(null_mut());
            llvm!(LLVMClearInsertionPosition(self.raw));
        }
        self.raw
    }

    fn position(&self) -> Option<Block<'c>> {
        Block::nullable(llvm!(LLVMGetInsertBlock(self.raw)))
    }

    /// LLVM's builder, for an instruction that never folds.
    fn placed(&self) -> LLVMBuilderRef {
        let raw = self.raw();
        assert!(self.position().is_some(), "the builder has no position");
        raw
    }

    /// Wraps what was built, which must be a constant if it went into no block.
    fn built(&self, raw: LLVMValueRef) -> Value<'c> {
        let value = Value::wrap(raw);
        assert!(
            self.position().is_some() || !value.is_instruction() || value.block().is_some(),
            "the builder has no position"
        );
        value
    }

    pub fn before(instruction: Value<'c>) -> Self {
        let builder = Self::at_end(instruction.block().expect("the instruction is in no block"));
        builder.move_before(instruction);
        builder
    }

    pub fn at_end(block: Block<'c>) -> Self {
        let builder = Self::new(block.function().module());
        builder.move_to_end(block);
        builder
    }

    pub fn move_to_end(&self, block: Block<'c>) {
        self.anchor.set(null_mut());
        llvm!(LLVMPositionBuilderAtEnd(self.raw, block.0));
    }

    /// Also takes over the source location of `instruction`.
    pub fn move_before(&self, instruction: Value<'c>) {
        llvm!(LLVMPositionBuilderBefore(self.raw, instruction.0) if instruction.block().is_some());
        self.anchor.set(instruction.0);
    }

    /// Moves to the first place after the phis of `block`.
    pub fn move_to_start(&self, block: Block<'c>) {
        match block.instructions().find(|instruction| !instruction.is(Opcode::Phi)) {
            Some(first) => self.move_before(first),
            None => self.move_to_end(block),
        }
    }

    /// Moves to the first place where the result of `instruction` can be used.
    pub fn move_after(&self, instruction: Value<'c>) {
        let block = instruction.block().expect("the instruction is in no block");
        match instruction.next() {
            Some(_) if instruction.is(Opcode::Phi) => self.move_to_start(block),
            Some(next) => self.move_before(next),
            None => self.move_to_end(block),
        }
    }

    /// The block that is being built.
    pub fn block(&self) -> Block<'c> {
        Block::wrap(llvm!(LLVMGetInsertBlock(self.raw())))
    }

    /// Sets the `DILocation` of the instructions to come.
    pub fn set_location(&self, location: Option<Metadata<'c>>) {
        let raw = location.map_or(null_mut(), |location| location.0);
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, raw) if location.is_none_or(Metadata::is_location));
    }

    /// Inserts an instruction that is in no block.
    pub fn insert(&self, instruction: Value<'c>) -> Value<'c> {
        let is_loose = instruction.is_instruction()
            && instruction.block().is_none()
            && !instruction.is_erased();
        llvm!(LLVMInsertIntoBuilder(self.placed(), instruction.0) if is_loose);
        instruction
    }

    pub fn binary(&self, opcode: Opcode, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.built(llvm!(LLVMBuildBinOp(self.raw(), opcode.raw(), left.0, right.0, UNNAMED) if rules::allow_binary(opcode, left.ty(), right.ty())))
    }

    binary_operations! {
        add = Add, sub = Sub, mul = Mul, udiv = UDiv, sdiv = SDiv, urem = URem, srem = SRem,
        shl = Shl, lshr = LShr, ashr = AShr, and = And, or = Or, xor = Xor,
        fadd = FAdd, fsub = FSub, fmul = FMul, fdiv = FDiv
    }

    /// An integer operation with a constant on the right.
    pub fn with_constant(&self, opcode: Opcode, left: Value<'c>, right: u64) -> Value<'c> {
        match (opcode, right) {
            (Opcode::Add | Opcode::Or | Opcode::Shl | Opcode::LShr, 0) => left,
            (Opcode::Mul | Opcode::UDiv, 1) => left,
            _ => self.binary(opcode, left, left.ty().int(right)),
        }
    }

    /// So many `bits` of an integer, from bit `first` up.
    pub fn bit_field(&self, value: Value<'c>, first: u32, bits: u32) -> Value<'c> {
        let shifted = self.with_constant(Opcode::LShr, value, first.into());
        self.with_constant(Opcode::And, shifted, (1 << bits) - 1)
    }

    pub fn neg(&self, value: Value<'c>) -> Value<'c> {
        self.sub(value.ty().zero(), value)
    }

    pub fn not(&self, value: Value<'c>) -> Value<'c> {
        self.xor(value, value.ty().ones())
    }

    pub fn fneg(&self, value: Value<'c>) -> Value<'c> {
        self.built(
            llvm!(LLVMBuildFNeg(self.raw(), value.0, UNNAMED) if value.ty().scalar().is_float()),
        )
    }

    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        Value::wrap(
            llvm!(LLVMBuildFreeze(self.placed(), value.0, UNNAMED) if value.ty().is_sized()),
        )
    }

    /// A cast to the value's own type gives the value.
    pub fn cast(&self, opcode: Opcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        self.built(llvm!(LLVMBuildCast(self.raw(), opcode.raw(), value.0, to.0, UNNAMED) if rules::allow_cast(opcode, value.ty(), to)))
    }

    casts! {
        trunc = Trunc, zext = ZExt, sext = SExt, bitcast = BitCast,
        fptoui = FPToUI, uitofp = UIToFP, sitofp = SIToFP,
        ptr_to_int = PtrToInt, int_to_ptr = IntToPtr
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Value<'c>, to: Type<'c>, signed: bool) -> Value<'c> {
        let extension = if signed { Opcode::SExt } else { Opcode::ZExt };
        self.cast(if to.bits() < value.ty().bits() { Opcode::Trunc } else { extension }, value, to)
    }

    /// Rounds or extends a float.
    pub fn resize_float(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        self.cast(
            if to.bits() < value.ty().bits() { Opcode::FPTrunc } else { Opcode::FPExt },
            value,
            to,
        )
    }

    /// Floats or integers at another width.
    pub fn resize_number(&self, value: Value<'c>, to: Type<'c>, signed: bool) -> Value<'c> {
        match to.scalar().is_float() {
            true => self.resize_float(value, to),
            false => self.resize(value, to, signed),
        }
    }

    /// The bits of a number, as an integer.
    pub fn to_bits(&self, value: Value<'c>) -> Value<'c> {
        self.bitcast(value, value.ty().as_int())
    }

    pub fn icmp(&self, predicate: IntPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.built(llvm!(LLVMBuildICmp(self.raw(), predicate.into(), left.0, right.0, UNNAMED) if left.ty() == right.ty() && (left.ty().scalar().is_int() || left.ty().is_pointer())))
    }

    pub fn fcmp(&self, predicate: FloatPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.built(llvm!(LLVMBuildFCmp(self.raw(), predicate.into(), left.0, right.0, UNNAMED) if left.ty() == right.ty() && left.ty().scalar().is_float()))
    }

    pub fn equal(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.icmp(IntPredicate::EQ, left, right)
    }

    pub fn is_nonzero(&self, value: Value<'c>) -> Value<'c> {
        self.icmp(IntPredicate::NE, value, value.ty().zero())
    }

    pub fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        self.built(llvm!(LLVMBuildSelect(self.raw(), condition.0, yes.0, no.0, UNNAMED) if rules::allow_select(condition.ty(), yes.ty(), no.ty())))
    }

    pub fn extract_element(&self, vector: Value<'c>, index: Value<'c>) -> Value<'c> {
        self.built(llvm!(LLVMBuildExtractElement(self.raw(), vector.0, index.0, UNNAMED) if vector.ty().is_vector() && index.ty().is_int()))
    }

    pub fn insert_element(&self, vector: Value<'c>, new: Value<'c>, index: Value<'c>) -> Value<'c> {
        let fits =
            vector.ty().is_vector() && vector.ty().scalar() == new.ty() && index.ty().is_int();
        self.built(
            llvm!(LLVMBuildInsertElement(self.raw(), vector.0, new.0, index.0, UNNAMED) if fits),
        )
    }

    /// One lane of a vector. A scalar is its own lane.
    pub fn lane(&self, value: Value<'c>, lane: u32) -> Value<'c> {
        if value.ty().is_vector() { self.extract_element(value, self.u32(lane)) } else { value }
    }

    /// All lanes of a vector or scalar.
    pub fn lanes(&self, value: Value<'c>) -> Vec<Value<'c>> {
        (0..value.ty().lanes()).map(|lane| self.lane(value, lane)).collect()
    }

    /// The vector of one or more scalars. One scalar stays a scalar.
    pub fn vector(&self, lanes: &[Value<'c>]) -> Value<'c> {
        if let [only] = lanes {
            return *only;
        }
        let empty = lanes[0].ty().vector(lanes.len() as u32).poison();
        (0..)
            .zip(lanes)
            .fold(empty, |vector, (i, &lane)| self.insert_element(vector, lane, self.u32(i)))
    }

    /// A vector with `scalar` in each of `lanes`.
    pub fn splat(&self, scalar: Value<'c>, lanes: u32) -> Value<'c> {
        let first = self.insert_element(scalar.ty().vector(lanes).poison(), scalar, self.u32(0));
        self.swizzle(first, std::iter::repeat_n(0, lanes as usize))
    }

    /// Picks from the lanes of `left` followed by those of `right`.
    pub fn shuffle(
        &self,
        left: Value<'c>,
        right: Value<'c>,
        picks: impl IntoIterator<Item = u32>,
    ) -> Value<'c> {
        let (picks, lanes): (Vec<_>, _) = (picks.into_iter().collect(), left.ty().lanes());
        let fits = left.ty().is_vector()
            && left.ty() == right.ty()
            && picks.iter().all(|&pick| pick < 2 * lanes);
        let mask =
            Value::const_vector(&picks.into_iter().map(|pick| self.u32(pick)).collect::<Vec<_>>());
        self.built(
            llvm!(LLVMBuildShuffleVector(self.raw(), left.0, right.0, mask.0, UNNAMED) if fits),
        )
    }

    pub fn swizzle(&self, vector: Value<'c>, picks: impl IntoIterator<Item = u32>) -> Value<'c> {
        self.shuffle(vector, vector.ty().poison(), picks)
    }

    pub fn extract_value(&self, aggregate: Value<'c>, index: u32) -> Value<'c> {
        self.built(llvm!(LLVMBuildExtractValue(self.raw(), aggregate.0, index, UNNAMED) if (index as usize) < aggregate.ty().members().len()))
    }

    /// Adds a variable at the start of the function, wherever the builder stands.
    pub fn alloca(&self, ty: Type<'c>, alignment: u32) -> Value<'c> {
        let at_entry = Self::new(self.module);
        at_entry.move_to_start(self.block().function().entry().unwrap_or(self.block()));
        Value::wrap(llvm!(LLVMBuildAlloca(at_entry.placed(), ty.0, UNNAMED) if ty.is_sized()))
            .set_alignment(alignment)
    }

    /// `pointer` plus a signed number of bytes. Either may be a vector.
    pub fn offset(&self, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        if bytes.is_zero() && !bytes.ty().is_vector() {
            return pointer;
        }
        let index = Value::array(std::slice::from_ref(&bytes));
        self.built(llvm!(LLVMBuildGEP2(self.raw(), self.i8().0, pointer.0, index, 1, UNNAMED) if rules::allow_offset(pointer.ty(), bytes.ty())))
    }

    /// A pointer to global memory, from a 64-bit address.
    pub fn global_pointer(&self, address: Value<'c>) -> Value<'c> {
        self.int_to_ptr(address, self.pointer(Space::GLOBAL))
    }

    pub fn load(&self, ty: Type<'c>, pointer: Value<'c>, alignment: u32) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildLoad2(self.placed(), ty.0, pointer.0, UNNAMED) if pointer.ty().is_pointer() && ty.is_sized()))
            .set_alignment(alignment)
    }

    /// A load from memory that never changes.
    pub fn load_invariant(&self, ty: Type<'c>, pointer: Value<'c>, alignment: u32) -> Value<'c> {
        self.load(ty, pointer, alignment).set_metadata("invariant.load", self.metadata_node(&[]))
    }

    pub fn store(&self, value: Value<'c>, pointer: Value<'c>, alignment: u32) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildStore(self.placed(), value.0, pointer.0) if pointer.ty().is_pointer() && value.ty().is_sized())).set_alignment(alignment)
    }

    /// Asks for data that will be read. `nearness` goes up to 3, which is the first cache.
    pub fn prefetch(&self, pointer: Value<'c>, nearness: u32) {
        let [read, nearness, data] = [0, nearness, 1].map(|number| self.u32(number));
        self.call_intrinsic("prefetch", &[pointer.ty()], &[pointer, read, nearness, data]);
    }

    /// A monotonic `atomicrmw`.
    pub fn atomic(&self, op: AtomicOp, pointer: Value<'c>, value: Value<'c>) -> Value<'c> {
        let order = Ordering::Monotonic.into();
        Value::wrap(
            llvm!(LLVMBuildAtomicRMW(self.placed(), op.raw(), pointer.0, value.0, order, 0) if pointer.ty().is_pointer() && value.ty().is_scalar()),
        )
    }

    /// A monotonic `cmpxchg`. Member 0 of its result is the old value.
    pub fn compare_exchange(
        &self,
        pointer: Value<'c>,
        expected: Value<'c>,
        new: Value<'c>,
    ) -> Value<'c> {
        let order = || Ordering::Monotonic.into();
        let raw = llvm!(LLVMBuildAtomicCmpXchg(
            self.placed(),
            pointer.0,
            expected.0,
            new.0,
            order(),
            order(),
            0
        ) if pointer.ty().is_pointer() && new.ty().is_int() && expected.ty() == new.ty());
        Value::wrap(raw)
    }

    pub fn fence(&self, ordering: Ordering) -> Value<'c> {
        Value::wrap(
            llvm!(LLVMBuildFence(self.placed(), ordering.into(), 0, UNNAMED) if ordering >= Ordering::Acquire),
        )
    }

    pub fn call(&self, function: Function<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        self.call_indirect(function.ty(), function.value(), arguments)
    }

    pub fn call_indirect(
        &self,
        ty: Type<'c>,
        callee: Value<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let (array, count) = (Value::array(arguments), arguments.len() as u32);
        Value::wrap(
            llvm!(LLVMBuildCall2(self.placed(), ty.0, callee.0, array, count, UNNAMED) if callee.ty().is_pointer() && rules::allow_call(ty, arguments)),
        )
    }

    /// Runs assembly text, which LLVM neither moves nor removes.
    pub fn inline_assembly(
        &self,
        text: &str,
        constraints: &str,
        result: Type<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let ty = result.function(&arguments.iter().map(|a| a.ty()).collect::<Vec<_>>(), false);
        let (has_side_effects, aligns_stack, can_throw) = (1, 0, 0);
        // SAFETY: the type is a function's, and both strings are passed with their lengths.
        let assembly = unsafe {
            partial::LLVMGetInlineAsm(
                ty.0,
                text.as_ptr().cast(),
                text.len(),
                constraints.as_ptr().cast(),
                constraints.len(),
                has_side_effects,
                aligns_stack,
                inkwell::llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
                can_throw,
            )
        };
        self.call_indirect(ty, Value::wrap(assembly), arguments)
    }

    /// Calls `llvm.{name}`, declared for the given overloaded types.
    pub fn call_intrinsic(
        &self,
        name: &str,
        overloads: &[Type<'c>],
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        self.call(self.module.intrinsic(name, overloads), arguments)
    }

    /// Calls an intrinsic that is overloaded on the type of its first argument, such as `fabs`.
    pub fn math(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        self.call_intrinsic(name, &[arguments[0].ty()], arguments)
    }

    pub fn phi(&self, ty: Type<'c>, incoming: &[(Value<'c>, Block<'c>)]) -> Value<'c> {
        let phi = Value::wrap(llvm!(LLVMBuildPhi(self.placed(), ty.0, UNNAMED) if ty.is_sized()));
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    pub fn jump(&self, to: Block<'c>) -> Value<'c> {
        Value::wrap(
            llvm!(LLVMBuildBr(self.placed(), to.0) if to.function() == self.block().function()),
        )
    }

    pub fn branch(&self, condition: Value<'c>, yes: Block<'c>, no: Block<'c>) -> Value<'c> {
        Value::wrap(
            llvm!(LLVMBuildCondBr(self.placed(), condition.0, yes.0, no.0) if condition.ty().is_bool()),
        )
    }

    pub fn switch(
        &self,
        on: Value<'c>,
        default: Block<'c>,
        cases: &[(Value<'c>, Block<'c>)],
    ) -> Value<'c> {
        let switch = llvm!(LLVMBuildSwitch(self.placed(), on.0, default.0, cases.len() as u32) if on.ty().is_int());
        for (value, block) in cases {
            llvm!(LLVMAddCase(switch, value.0, block.0) if value.ty() == on.ty() && value.as_u64().is_some());
        }
        Value::wrap(switch)
    }

    /// Returns a struct of `members`, or nothing if there are none.
    pub fn ret_struct(&self, members: &[Value<'c>]) -> Value<'c> {
        let ty = self.struct_of(&members.iter().map(|member| member.ty()).collect::<Vec<_>>());
        let insert = |so_far: Value<'c>, (index, member): (u32, &Value<'c>)| {
            self.built(llvm!(LLVMBuildInsertValue(self.raw(), so_far.0, member.0, index, UNNAMED) if so_far.ty() == ty))
        };
        self.ret((!members.is_empty()).then(|| (0..).zip(members).fold(ty.poison(), insert)))
    }

    pub fn ret(&self, value: Option<Value<'c>>) -> Value<'c> {
        let raw = value.map_or(null_mut(), |value| value.0);
        Value::wrap(
            llvm!(LLVMBuildRet(self.placed(), raw) if value.is_none_or(|value| value.ty().is_sized())),
        )
    }
}
