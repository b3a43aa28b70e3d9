//! Building instructions. Operations on constants fold to constants.

use super::{
    AtomicOp, Block, FloatPredicate, Function, IntPredicate, Metadata, Module, Opcode, Ordering,
    Space, Type, Value,
};
use inkwell::llvm_sys::prelude::LLVMBuilderRef;
use std::ffi::c_char;

const UNNAMED: *const c_char = c"".as_ptr();

/// An insertion point. It dereferences to its [`Module`], for types and constants.
pub struct Builder<'c> {
    raw: LLVMBuilderRef,
    module: Module<'c>,
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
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
        Self { raw: llvm!(LLVMCreateBuilderInContext(module.context())), module }
    }

    pub fn at_end(block: Block<'c>) -> Self {
        let builder = Self::new(block.function().module());
        builder.move_to_end(block);
        builder
    }

    pub fn move_to_end(&self, block: Block<'c>) {
        llvm!(LLVMPositionBuilderAtEnd(self.raw, block.0));
    }

    /// Also takes over the source location of `instruction`.
    pub fn move_before(&self, instruction: Value<'c>) {
        llvm!(LLVMPositionBuilderBefore(self.raw, instruction.0));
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
        let block = Block::wrap(llvm!(LLVMGetInstructionParent(instruction.0)));
        match instruction.next() {
            Some(_) if instruction.is(Opcode::Phi) => self.move_to_start(block),
            Some(next) => self.move_before(next),
            None => self.move_to_end(block),
        }
    }

    /// The block that is being built.
    pub fn block(&self) -> Block<'c> {
        Block::wrap(llvm!(LLVMGetInsertBlock(self.raw)))
    }

    /// Sets the `DILocation` of the instructions to come.
    pub fn set_location(&self, location: Option<Metadata<'c>>) {
        llvm!(LLVMSetCurrentDebugLocation2(
            self.raw,
            location.map_or(std::ptr::null_mut(), |l| l.0)
        ));
    }

    /// Inserts an instruction that is in no block.
    pub fn insert(&self, instruction: Value<'c>) -> Value<'c> {
        llvm!(LLVMInsertIntoBuilder(self.raw, instruction.0));
        instruction
    }

    pub fn binary(&self, opcode: Opcode, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildBinOp(self.raw, opcode.raw(), left.0, right.0, UNNAMED)))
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

    pub fn neg(&self, value: Value<'c>) -> Value<'c> {
        self.sub(value.ty().zero(), value)
    }

    pub fn not(&self, value: Value<'c>) -> Value<'c> {
        self.xor(value, value.ty().ones())
    }

    pub fn fneg(&self, value: Value<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildFNeg(self.raw, value.0, UNNAMED)))
    }

    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }

    /// A cast to the value's own type gives the value.
    pub fn cast(&self, opcode: Opcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildCast(self.raw, opcode.raw(), value.0, to.0, UNNAMED)))
    }

    casts! {
        trunc = Trunc, zext = ZExt, sext = SExt, bitcast = BitCast,
        fptoui = FPToUI, uitofp = UIToFP, sitofp = SIToFP,
        ptr_to_int = PtrToInt, int_to_ptr = IntToPtr
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Value<'c>, to: Type<'c>, signed: bool) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildIntCast2(self.raw, value.0, to.0, signed.into(), UNNAMED)))
    }

    /// Rounds or extends a float.
    pub fn resize_float(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildFPCast(self.raw, value.0, to.0, UNNAMED)))
    }

    /// The bits of a number, as an integer.
    pub fn to_bits(&self, value: Value<'c>) -> Value<'c> {
        self.bitcast(value, value.ty().as_int())
    }

    pub fn icmp(&self, predicate: IntPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildICmp(self.raw, predicate.into(), left.0, right.0, UNNAMED)))
    }

    pub fn fcmp(&self, predicate: FloatPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildFCmp(self.raw, predicate.into(), left.0, right.0, UNNAMED)))
    }

    pub fn equal(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.icmp(IntPredicate::EQ, left, right)
    }

    pub fn is_nonzero(&self, value: Value<'c>) -> Value<'c> {
        self.icmp(IntPredicate::NE, value, value.ty().zero())
    }

    pub fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED)))
    }

    pub fn extract_element(&self, vector: Value<'c>, index: Value<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildExtractElement(self.raw, vector.0, index.0, UNNAMED)))
    }

    pub fn insert_element(&self, vector: Value<'c>, new: Value<'c>, index: Value<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildInsertElement(self.raw, vector.0, new.0, index.0, UNNAMED)))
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
        let picks: Vec<_> = picks.into_iter().map(|pick| self.u32(pick)).collect();
        let mask = Value::const_vector(&picks);
        Value::wrap(llvm!(LLVMBuildShuffleVector(self.raw, left.0, right.0, mask.0, UNNAMED)))
    }

    pub fn swizzle(&self, vector: Value<'c>, picks: impl IntoIterator<Item = u32>) -> Value<'c> {
        self.shuffle(vector, vector.ty().poison(), picks)
    }

    pub fn extract_value(&self, aggregate: Value<'c>, index: u32) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildExtractValue(self.raw, aggregate.0, index, UNNAMED)))
    }

    /// Adds a variable at the start of the function, wherever the builder stands.
    pub fn alloca(&self, ty: Type<'c>, alignment: u32) -> Value<'c> {
        let at_entry = Self::new(self.module);
        at_entry.move_to_start(self.block().function().entry().unwrap_or(self.block()));
        Value::wrap(llvm!(LLVMBuildAlloca(at_entry.raw, ty.0, UNNAMED))).set_alignment(alignment)
    }

    /// `pointer` plus a signed number of bytes. Either may be a vector.
    pub fn offset(&self, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        if bytes.is_zero() && !bytes.ty().is_vector() {
            return pointer;
        }
        let index = Value::array(std::slice::from_ref(&bytes));
        Value::wrap(llvm!(LLVMBuildGEP2(self.raw, self.i8().0, pointer.0, index, 1, UNNAMED)))
    }

    /// A pointer to global memory, from a 64-bit address.
    pub fn global_pointer(&self, address: Value<'c>) -> Value<'c> {
        self.int_to_ptr(address, self.pointer(Space::GLOBAL))
    }

    pub fn load(&self, ty: Type<'c>, pointer: Value<'c>, alignment: u32) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED)))
            .set_alignment(alignment)
    }

    /// A load from memory that never changes.
    pub fn load_invariant(&self, ty: Type<'c>, pointer: Value<'c>, alignment: u32) -> Value<'c> {
        self.load(ty, pointer, alignment).set_metadata("invariant.load", self.metadata_node(&[]))
    }

    pub fn store(&self, value: Value<'c>, pointer: Value<'c>, alignment: u32) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildStore(self.raw, value.0, pointer.0))).set_alignment(alignment)
    }

    /// A monotonic `atomicrmw`.
    pub fn atomic(&self, op: AtomicOp, pointer: Value<'c>, value: Value<'c>) -> Value<'c> {
        let order = Ordering::Monotonic.into();
        Value::wrap(llvm!(LLVMBuildAtomicRMW(self.raw, op.raw(), pointer.0, value.0, order, 0)))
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
            self.raw,
            pointer.0,
            expected.0,
            new.0,
            order(),
            order(),
            0
        ));
        Value::wrap(raw)
    }

    pub fn fence(&self, ordering: Ordering) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildFence(self.raw, ordering.into(), 0, UNNAMED)))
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
        Value::wrap(llvm!(LLVMBuildCall2(self.raw, ty.0, callee.0, array, count, UNNAMED)))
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
        let assembly = llvm!(LLVMGetInlineAsm(
            ty.0,
            text.as_ptr().cast(),
            text.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            has_side_effects,
            aligns_stack,
            inkwell::llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            can_throw,
        ));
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
        let phi = Value::wrap(llvm!(LLVMBuildPhi(self.raw, ty.0, UNNAMED)));
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    pub fn jump(&self, to: Block<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildBr(self.raw, to.0)))
    }

    pub fn branch(&self, condition: Value<'c>, yes: Block<'c>, no: Block<'c>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0)))
    }

    pub fn switch(
        &self,
        on: Value<'c>,
        default: Block<'c>,
        cases: &[(Value<'c>, Block<'c>)],
    ) -> Value<'c> {
        let switch = llvm!(LLVMBuildSwitch(self.raw, on.0, default.0, cases.len() as u32));
        cases.iter().for_each(|(value, block)| llvm!(LLVMAddCase(switch, value.0, block.0)));
        Value::wrap(switch)
    }

    pub fn ret(&self, value: Option<Value<'c>>) -> Value<'c> {
        Value::wrap(llvm!(LLVMBuildRet(self.raw, value.map_or(std::ptr::null_mut(), |v| v.0))))
    }

    /// Builds an if-else at the end of the current block, and merges the values of its two arms.
    pub fn if_else(
        &self,
        condition: Value<'c>,
        yes: impl FnOnce() -> Vec<Value<'c>>,
        no: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        if let Some(known) = condition.as_u64() {
            return if known != 0 { yes() } else { no() };
        }
        let yes_block = self.block().append_after();
        let no_block = yes_block.append_after();
        let merge = no_block.append_after();
        self.branch(condition, yes_block, no_block);
        self.move_to_end(yes_block);
        let (yes_values, yes_end) = (yes(), self.block());
        self.jump(merge);
        self.move_to_end(no_block);
        let (no_values, no_end) = (no(), self.block());
        self.jump(merge);
        self.move_to_end(merge);
        let merged = |(a, b): (Value<'c>, _)| self.phi(a.ty(), &[(a, yes_end), (b, no_end)]);
        yes_values.into_iter().zip(no_values).map(merged).collect()
    }

    /// Builds a loop that runs at least once, at the end of the current block. `body` gets the
    /// carried values, and gives their next values and whether to go on. Returns the last values.
    pub fn do_while(
        &self,
        initial: &[Value<'c>],
        body: impl FnOnce(&[Value<'c>]) -> (Vec<Value<'c>>, Value<'c>),
    ) -> Vec<Value<'c>> {
        let (before, header) = (self.block(), self.block().append_after());
        self.jump(header);
        self.move_to_end(header);
        let phis: Vec<_> = initial.iter().map(|&v| self.phi(v.ty(), &[(v, before)])).collect();
        let (next, again) = body(&phis);
        let (latch, exit) = (self.block(), self.block().append_after());
        phis.iter().zip(&next).for_each(|(phi, &value)| phi.add_incoming(value, latch));
        self.branch(again, header, exit);
        self.move_to_end(exit);
        next
    }

    /// Runs `build` at the end of a block that leads to `instruction`, so that it may add control
    /// flow. The cost grows with the instructions before `instruction` in its block.
    pub fn with_control_flow<T>(&self, instruction: Value<'c>, build: impl FnOnce() -> T) -> T {
        let tail = Block::wrap(llvm!(LLVMGetInstructionParent(instruction.0)));
        self.move_to_end(tail.split_before(instruction));
        self.set_location(instruction.location());
        let result = build();
        self.jump(tail);
        self.move_before(instruction);
        result
    }
}
