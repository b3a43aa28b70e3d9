//! Writes a program as SPIR-V. Going through GLSL would cost more than the test itself, and GLSL
//! has no empty structs.

mod module;

use super::program::{
    Access, Action, Block, CLUSTER, Case, Expression, Operation, Program, RESULT, Statement, Type,
    WORD,
};
use module::{Code, EXTENDED, Module};
use spirv::{GroupOperation, MemorySemantics, Op, Scope, StorageClass, Word};
use std::collections::BTreeMap;

/// The control mask of a function, selection or loop that asks for nothing.
const NO_CONTROL: Word = 0;

/// A program's module.
pub struct Shader {
    pub spirv: Vec<u8>,
    /// The memories that it uses.
    pub memories: Vec<usize>,
}

pub fn shader(program: &Program) -> Shader {
    let mut module = Module::default();
    let mut functions = BTreeMap::new();
    let entry = Writer::function(program, program.functions.len() - 1, &mut module, &mut functions);
    Shader { spirv: module.assemble(program, entry), memories: module.arrays.into_keys().collect() }
}

/// The labels that `Break` and `Continue` go to.
#[derive(Clone, Copy, Default)]
struct Targets {
    merge: Word,
    next_round: Word,
}

/// Writes one function.
struct Writer<'a> {
    program: &'a Program,
    module: &'a mut Module,
    /// The ids of the functions written so far.
    functions: &'a mut BTreeMap<usize, Word>,
    is_entry_point: bool,
    variables: BTreeMap<usize, Word>,
    declarations: Code,
    body: Code,
}

impl<'a> Writer<'a> {
    /// The id of a function, which is written if this is its first use.
    fn function(
        program: &'a Program,
        index: usize,
        module: &'a mut Module,
        functions: &'a mut BTreeMap<usize, Word>,
    ) -> Word {
        if let Some(&id) = functions.get(&index) {
            return id;
        }
        let id = module.id();
        functions.insert(index, id);
        let is_entry_point = index + 1 == program.functions.len();
        let (variables, declarations, body) = Default::default();
        Self { program, module, functions, is_entry_point, variables, declarations, body }
            .define(index, id);
        id
    }

    fn define(mut self, index: usize, id: Word) {
        let function = &self.program.functions[index];
        let mut parameters = Vec::new();
        for &variable in &function.by_value {
            let (ty, id) =
                (self.module.type_of(self.program.variables[variable]), self.module.id());
            self.assign(variable, id);
            parameters.push([ty, id]);
        }
        for &variable in &function.by_reference {
            let (ty, id) = (self.pointer_type(variable), self.module.id());
            self.variables.insert(variable, id);
            parameters.push([ty, id]);
        }
        if self.statements(&function.body, Targets::default()) {
            self.leave();
        }

        let module = self.module;
        let result = if self.is_entry_point {
            module.intern(Op::TypeVoid, None, &[])
        } else {
            module.type_of(WORD)
        };
        let signature: Vec<_> =
            [result].into_iter().chain(parameters.iter().map(|[ty, _]| *ty)).collect();
        let (signature, start) = (module.intern(Op::TypeFunction, None, &signature), module.id());
        let code = &mut module.functions;
        code.push(Op::Function, &[&[result, id, NO_CONTROL, signature]]);
        parameters.iter().for_each(|parameter| code.push(Op::FunctionParameter, &[parameter]));
        code.push(Op::Label, &[&[start]]);
        code.0.extend(self.declarations.0.iter().chain(&self.body.0));
        code.push(Op::FunctionEnd, &[]);
    }

    fn push(&mut self, op: Op, operands: &[Word]) {
        self.body.push(op, &[operands]);
    }

    fn result(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.module.id();
        self.body.push(op, &[&[ty, id], operands]);
        id
    }

    fn value(&mut self, op: Op, ty: Type, operands: &[Word]) -> Word {
        let ty = self.module.type_of(ty);
        self.result(op, ty, operands)
    }

    fn pointer_type(&mut self, variable: usize) -> Word {
        let ty = self.module.type_of(self.program.variables[variable]);
        self.module.pointer(StorageClass::Function, ty)
    }

    fn variable(&mut self, index: usize) -> Word {
        if !self.variables.contains_key(&index) {
            let (ty, id) = (self.pointer_type(index), self.module.id());
            let zero = self.module.constant(self.program.variables[index], 0);
            self.declarations
                .push(Op::Variable, &[&[ty, id, StorageClass::Function as Word, zero]]);
            self.variables.insert(index, id);
        }
        self.variables[&index]
    }

    fn assign(&mut self, variable: usize, value: Word) {
        let pointer = self.variable(variable);
        self.push(Op::Store, &[pointer, value]);
    }

    fn read(&mut self, variable: usize) -> Word {
        let pointer = self.variable(variable);
        self.value(Op::Load, self.program.variables[variable], &[pointer])
    }

    fn leave(&mut self) {
        if self.is_entry_point {
            return self.push(Op::Return, &[]);
        }
        let result = self.read(RESULT);
        self.push(Op::ReturnValue, &[result]);
    }

    fn labels<const N: usize>(&mut self) -> [Word; N] {
        [(); N].map(|()| self.module.id())
    }

    /// Says whether control reaches the end.
    fn statements(&mut self, block: &Block, targets: Targets) -> bool {
        block.iter().all(|statement| self.statement(statement, targets))
    }

    /// Writes `block` under `label`, and goes on to `next`.
    fn block(&mut self, label: Word, block: &Block, targets: Targets, next: Word) {
        self.push(Op::Label, &[label]);
        if self.statements(block, targets) {
            self.push(Op::Branch, &[next]);
        }
    }

    fn statement(&mut self, statement: &Statement, targets: Targets) -> bool {
        match statement.action {
            Action::Break => self.push(Op::Branch, &[targets.merge]),
            Action::Continue => self.push(Op::Branch, &[targets.next_round]),
            Action::Return => self.leave(),
            Action::If => self.branch(statement, targets),
            Action::Loop { tests_first } => self.repetition(statement, tests_first),
            Action::Switch(ref cases) => self.switch(statement, cases, targets),
            _ => self.effect(statement),
        }
        !matches!(statement.action, Action::Break | Action::Continue | Action::Return)
    }

    fn branch(&mut self, Statement { operands, blocks, .. }: &Statement, targets: Targets) {
        let (condition, [then, merge]) = (self.expression(&operands[0]), self.labels());
        let otherwise = if blocks[1].is_empty() { merge } else { self.module.id() };
        self.push(Op::SelectionMerge, &[merge, NO_CONTROL]);
        self.push(Op::BranchConditional, &[condition, then, otherwise]);
        self.block(then, &blocks[0], targets, merge);
        if otherwise != merge {
            self.block(otherwise, &blocks[1], targets, merge);
        }
        self.push(Op::Label, &[merge]);
    }

    fn repetition(&mut self, Statement { operands, blocks, .. }: &Statement, tests_first: bool) {
        let [header, body, next_round, merge] = self.labels();
        let targets = Targets { merge, next_round };
        let go_on = |this: &mut Self, condition: Option<Word>, next| match condition {
            Some(condition) => this.push(Op::BranchConditional, &[condition, next, merge]),
            None => this.push(Op::Branch, &[next]),
        };
        self.push(Op::Branch, &[header]);
        self.push(Op::Label, &[header]);
        let condition = tests_first.then(|| self.expression(&operands[0]));
        self.push(Op::LoopMerge, &[merge, next_round, NO_CONTROL]);
        go_on(self, condition, body);
        self.block(body, &blocks[0], targets, next_round);
        self.push(Op::Label, &[next_round]);
        self.statements(&blocks[1], targets);
        let condition = (!tests_first).then(|| self.expression(&operands[0]));
        go_on(self, condition, header);
        self.push(Op::Label, &[merge]);
    }

    fn switch(&mut self, statement: &Statement, cases: &[Case], targets: Targets) {
        let selector = self.expression(&statement.operands[0]);
        let labels: Vec<_> = (0..=cases.len()).map(|_| self.module.id()).collect();
        let merge = labels[cases.len()];
        let mut operands = vec![selector, merge];
        for (case, &label) in cases.iter().zip(&labels) {
            match case.label {
                Some(value) => operands.extend([value, label]),
                None => operands[1] = label,
            }
        }
        self.push(Op::SelectionMerge, &[merge, NO_CONTROL]);
        self.push(Op::Switch, &operands);
        for ((case, block), pair) in cases.iter().zip(&statement.blocks).zip(labels.windows(2)) {
            let next = if case.falls_through { pair[1] } else { merge };
            self.block(pair[0], block, Targets { merge, ..targets }, next);
        }
        self.push(Op::Label, &[merge]);
    }

    /// Writes a statement that has no control flow.
    fn effect(&mut self, statement: &Statement) {
        let ids = self.expressions(&statement.operands);
        match statement.action {
            Action::Assign(variable) => self.assign(variable, ids[0]),
            Action::Store(access) => {
                let pointer = self.address(access, statement.operands[0].ty, &ids[1..]);
                self.push(Op::Store, &[pointer, ids[0]]);
            }
            Action::Atomic(access, op, result) => {
                let old = self.atomic(access, op, statement.operands[0].ty, &ids);
                result.into_iter().for_each(|variable| self.assign(variable, old));
            }
            Action::Ticket(memory) => {
                let one = self.module.word(1);
                let old =
                    self.atomic(Access { memory, field: 0 }, Op::AtomicIAdd, WORD, &[one, ids[0]]);
                let square = self.value(Op::IMul, WORD, &[old, old]);
                self.atomic(Access { memory, field: 1 }, Op::AtomicIAdd, WORD, &[square, ids[0]]);
            }
            Action::Call { function, ref references, result } => {
                let callee = Writer::function(self.program, function, self.module, self.functions);
                let pointers = references.iter().map(|&variable| self.variable(variable)).collect();
                let value =
                    self.value(Op::FunctionCall, WORD, &[vec![callee], ids, pointers].concat());
                self.assign(result, value);
            }
            _ => {
                let semantics = MemorySemantics::ACQUIRE_RELEASE
                    | MemorySemantics::WORKGROUP_MEMORY
                    | MemorySemantics::UNIFORM_MEMORY;
                let (scope, semantics) = (
                    self.module.word(Scope::Workgroup as Word),
                    self.module.word(semantics.bits()),
                );
                self.push(Op::ControlBarrier, &[scope, scope, semantics]);
            }
        }
    }

    fn atomic(&mut self, access: Access, op: Op, ty: Type, ids: &[Word]) -> Word {
        let pointer = self.address(access, ty, &ids[1..]);
        let (scope, relaxed) = (self.module.word(Scope::Device as Word), self.module.word(0));
        self.value(op, ty, &[pointer, scope, relaxed, ids[0]])
    }

    /// The number of an access's field, unless the elements are no structs.
    fn member(&self, access: Access) -> Option<Word> {
        (self.program.memories[access.memory].fields.len() > 1).then_some(access.field as Word)
    }

    /// A pointer to the `target` at `path` within a memory's array.
    fn chain(&mut self, index: usize, target: Word, path: &[Word]) -> Word {
        let memory = &self.program.memories[index];
        let base = [self.module.array(index, memory).variable, self.module.word(0)];
        let pointer = self.module.pointer(module::storage_class(memory.class), target);
        self.result(Op::AccessChain, pointer, &[&base, path].concat())
    }

    fn address(&mut self, access: Access, ty: Type, indices: &[Word]) -> Word {
        let (member, ty) =
            (self.member(access).map(|field| self.module.word(field)), self.module.type_of(ty));
        self.chain(access.memory, ty, &[&indices[..1], member.as_slice(), &indices[1..]].concat())
    }

    fn load_whole(&mut self, access: Access, ty: Type, index: Word) -> Word {
        let element =
            self.module.array(access.memory, &self.program.memories[access.memory]).element_type;
        let pointer = self.chain(access.memory, element, &[index]);
        let whole = self.result(Op::Load, element, &[pointer]);
        self.member(access)
            .map_or(whole, |member| self.value(Op::CompositeExtract, ty, &[whole, member]))
    }

    fn expressions(&mut self, expressions: &[Expression]) -> Vec<Word> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    fn expression(&mut self, &Expression { ty, operation, ref operands }: &Expression) -> Word {
        let ids = self.expressions(operands);
        let (op, operands) = match operation {
            Operation::Constant(value) => return self.module.constant(ty, value),
            Operation::Variable(variable) => return self.read(variable),
            Operation::LoadWhole(access) => return self.load_whole(access, ty, ids[0]),
            Operation::Load(access) => (Op::Load, vec![self.address(access, ty, &ids)]),
            Operation::BuiltIn(name, axis) => {
                let whole =
                    self.module.type_of(WORD.with_length(if axis.is_some() { 3 } else { 1 }));
                let variable = self.module.built_in(name, whole);
                let value = self.result(Op::Load, whole, &[variable]);
                let Some(axis) = axis else { return value };
                (Op::CompositeExtract, vec![value, axis])
            }
            Operation::Core(op) => (op, ids),
            Operation::Extended(op) => (Op::ExtInst, [vec![EXTENDED, op as Word], ids].concat()),
            Operation::Construct => {
                (Op::CompositeConstruct, ids.into_iter().cycle().take(ty.length).collect())
            }
            Operation::Swizzle([pick, ..]) if ty.length == 1 => {
                (Op::CompositeExtract, vec![ids[0], pick])
            }
            Operation::Swizzle(picks) => {
                (Op::VectorShuffle, [&[ids[0]; 2], &picks[..ty.length]].concat())
            }
            Operation::Subgroup(op) => {
                (op, [vec![self.module.word(Scope::Subgroup as Word)], ids].concat())
            }
            Operation::Fold(op, extent) => {
                let mut operands =
                    vec![self.module.word(Scope::Subgroup as Word), extent as Word, ids[0]];
                operands.extend(
                    (extent == GroupOperation::ClusteredReduce).then(|| self.module.word(CLUSTER)),
                );
                (op, operands)
            }
        };
        self.value(op, ty, &operands)
    }
}
