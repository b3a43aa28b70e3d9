//! The reference: an interpreter that gives a program's results, or says why it has none.
//!
//! A workgroup runs in lock step under a mask, which is what maximal reconvergence asks of each
//! subgroup. The generator does not have to prove its programs free of races, stray indices or
//! divergent barriers: the statements at fault are found here and removed. That also keeps every
//! step of shrinking defined.

mod arithmetic;
mod composite;
mod float;
mod fragment;
mod memory;
mod subgroup;

use super::program::{
    Access, Action, Block, Case, Expression, Operation, Program, RESULT, Spin, Statement,
};
use memory::{Moment, Storage, Touch};
use spirv::{BuiltIn, Op};

/// Statements that one workgroup may run before its loops count as endless.
const FUEL: u32 = 1500;

/// A bit for each invocation of the workgroup.
type Mask = u128;
/// The bits of each component of a value, zero-extended.
type Value = [u64; 4];
/// A value for each invocation of the workgroup.
type Values = Vec<Value>;

/// Vulkan does not say what a statement does.
struct Undefined;
type Result<T> = std::result::Result<T, Undefined>;

fn defined_if(condition: bool) -> Result<()> {
    if condition { Ok(()) } else { Err(Undefined) }
}

fn invocations(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// Those of `mask` for which `test` holds.
fn those(mask: Mask, test: impl Fn(usize) -> bool) -> Mask {
    invocations(mask).filter(|&id| test(id)).fold(0, |found, id| found | 1 << id)
}

/// What a program leaves.
pub struct Results {
    /// The bytes of each memory. Where results cannot depend on it, a storage buffer ends soon after
    /// the last element that is used.
    pub memories: Vec<Vec<u8>>,
    /// For each target of a fragment shader, each pixel that is known.
    pub colours: Vec<Vec<Option<Value>>>,
}

/// Removes statements until `program` is defined, and gives its results.
pub fn settle(program: &mut Program) -> Results {
    loop {
        let mut machine = Machine::new(program);
        machine.dispatch();
        let Machine { faults, memories, pixels, .. } = machine;
        if faults.is_empty() {
            let memories = memories.into_iter().map(Storage::into_bytes).collect();
            return Results { memories, colours: pixels.into_colours() };
        }
        program
            .for_each_block(&mut |block| block.retain(|statement| !faults.contains(&statement.id)));
    }
}

/// The invocations that have left the innermost loop or switch early.
#[derive(Default)]
struct Exits {
    broke: Mask,
    continued: Mask,
}

struct Machine<'p> {
    program: &'p Program,
    memories: Vec<Storage<'p>>,
    /// The invocations that a barrier waits for.
    everyone: Mask,
    pixels: fragment::Pixels,
    group: [u32; 3],
    moment: Moment,
    /// The variables of all running functions.
    stack: Vec<Values>,
    /// Where on the stack each variable of the current function is.
    frame: Vec<usize>,
    /// Inside a divergent switch, Vulkan leaves open which invocations run together.
    in_divergent_switch: bool,
    fuel: u32,
    faults: Vec<u32>,
}

impl<'p> Machine<'p> {
    fn new(program: &'p Program) -> Self {
        Self {
            program,
            memories: program.memories.iter().map(|memory| Storage::new(memory, program)).collect(),
            everyone: 0,
            pixels: Default::default(),
            group: [0; 3],
            moment: Moment::default(),
            stack: Vec::new(),
            frame: Vec::new(),
            in_divergent_switch: false,
            fuel: 0,
            faults: Vec::new(),
        }
    }

    fn zeros(&self) -> Values {
        vec![Value::default(); self.program.invocations() as usize]
    }

    fn dispatch(&mut self) {
        let program = self.program;
        for group in 0..program.groups.iter().product() {
            self.group = [0, 1, 2].map(|axis| coordinate(group, program.groups, axis));
            self.moment = Moment { group, barriers: 0 };
            self.fuel = FUEL;
            self.everyone = Mask::MAX >> (Mask::BITS - program.invocations());
            self.memories.iter_mut().for_each(Storage::start_workgroup);
            self.rasterise();
            self.call(program.functions.len() - 1, Vec::new(), &[], self.everyone);
        }
    }

    fn call(
        &mut self,
        index: usize,
        values: Vec<Values>,
        references: &[usize],
        mask: Mask,
    ) -> Values {
        let function = &self.program.functions[index];
        self.memories.iter_mut().for_each(|storage| storage.start_call(index));
        let base = self.stack.len();
        self.stack.resize(base + self.program.variables.len(), self.zeros());
        let mut frame: Vec<_> = (base..self.stack.len()).collect();
        for (&variable, value) in function.by_value.iter().zip(values) {
            self.stack[base + variable] = value;
        }
        for (&variable, &target) in function.by_reference.iter().zip(references) {
            frame[variable] = self.frame[target];
        }
        let caller = std::mem::replace(&mut self.frame, frame);
        self.block(&function.body, mask, &mut Exits::default());
        let result = self.stack[self.frame[RESULT]].clone();
        self.frame = caller;
        self.stack.truncate(base);
        result
    }

    /// Gives the invocations that reach the end.
    fn block(&mut self, block: &Block, mut mask: Mask, exits: &mut Exits) -> Mask {
        for statement in block {
            if mask != 0 && !self.faults.contains(&statement.id) {
                self.fuel = self.fuel.saturating_sub(1);
                match self.statement(statement, mask, exits) {
                    Ok(remaining) => mask = remaining & !self.pixels.killed,
                    Err(Undefined) => self.faults.push(statement.id),
                }
            }
        }
        mask
    }

    fn statement(&mut self, statement: &Statement, mask: Mask, exits: &mut Exits) -> Result<Mask> {
        let Statement { action, operands, blocks, .. } = statement;
        match action {
            Action::If => {
                let taken = self.test(&operands[0], mask)?;
                let after_then = self.block(&blocks[0], taken, exits);
                Ok(after_then | self.block(&blocks[1], mask & !taken, exits))
            }
            Action::Loop { tests_first } => self.repeat(statement, *tests_first, mask),
            Action::Switch(cases) => self.switch(statement, cases, mask, exits),
            Action::Break => {
                exits.broke |= mask;
                Ok(0)
            }
            Action::Continue => {
                exits.continued |= mask;
                Ok(0)
            }
            Action::Return => {
                let is_entry_point = self.stack.len() == self.program.variables.len();
                if is_entry_point && self.program.returns_before_barriers {
                    self.everyone &= !mask;
                }
                Ok(0)
            }
            Action::Discard(Op::Kill | Op::TerminateInvocation) => {
                self.pixels.killed |= mask;
                Ok(0)
            }
            _ => self.effect(statement, mask).map(|()| mask),
        }
    }

    fn test(&mut self, condition: &Expression, mask: Mask) -> Result<Mask> {
        let values = self.evaluate(condition, mask)?;
        Ok(those(mask, |id| values[id][0] != 0))
    }

    fn repeat(&mut self, statement: &Statement, mut tests: bool, mut mask: Mask) -> Result<Mask> {
        let mut finished = 0;
        while mask != 0 {
            defined_if(self.fuel > 0)?;
            self.fuel -= 1;
            if tests {
                let going_on = self.test(&statement.operands[0], mask)?;
                finished |= mask & !going_on;
                mask = going_on;
            }
            let mut exits = Exits::default();
            mask = self.block(&statement.blocks[0], mask, &mut exits) | exits.continued;
            mask = self.block(&statement.blocks[1], mask, &mut exits);
            finished |= exits.broke;
            tests = true;
        }
        Ok(finished)
    }

    fn switch(
        &mut self,
        statement: &Statement,
        cases: &[Case],
        mask: Mask,
        outer: &mut Exits,
    ) -> Result<Mask> {
        let selector = self.evaluate(&statement.operands[0], mask)?;
        let matching = |label: u64| those(mask, |id| selector[id][0] == label);
        let labels = cases.iter().filter_map(|case| case.label);
        let mut unmatched = labels.fold(mask, |rest, label| rest & !matching(label.into()));
        let was_divergent = self.in_divergent_switch;
        self.in_divergent_switch |= matching(selector[mask.trailing_zeros() as usize][0]) != mask;
        let (mut exits, mut falling) = (Exits::default(), 0);
        for (case, block) in cases.iter().zip(&statement.blocks) {
            let entering = match case.label {
                Some(label) => matching(label.into()),
                None => std::mem::take(&mut unmatched),
            };
            falling = self.block(block, entering | falling, &mut exits);
            if !case.falls_through {
                exits.broke |= std::mem::take(&mut falling);
            }
        }
        self.in_divergent_switch = was_divergent;
        outer.continued |= exits.continued;
        Ok(exits.broke | falling | unmatched)
    }

    /// Runs a statement that every invocation gets past.
    fn effect(&mut self, statement: &Statement, mask: Mask) -> Result<()> {
        let operands = self.evaluate_all(&statement.operands, mask)?;
        let moment = self.moment;
        match statement.action {
            Action::Assign(variable) => self.assign(variable, &operands[0], mask),
            Action::Store(Access { path, field }) => {
                for id in invocations(mask) {
                    let storage = &mut self.memories[path.memory];
                    let spot = storage.locate(field, &operands[1..], id)?;
                    storage.update(spot, moment, Touch::Write, |_| operands[0][id])?;
                }
            }
            Action::Atomic(access, op, result) => {
                defined_if(result.is_none() || mask & self.pixels.helpers == 0)?;
                // The order of the invocations shows in old values, and in what an exchange leaves.
                let commutes = result.is_none() && op != Op::AtomicExchange;
                let touch = if commutes { Touch::Combine(op as u32) } else { Touch::Modify };
                let old = self.atomic(access, op, touch, &operands, mask)?;
                result.into_iter().for_each(|variable| self.assign(variable, &old, mask));
            }
            Action::Ticket(memory) => {
                let touch = Touch::Combine(!statement.id);
                let mut operands = [vec![[1; 4]; operands[0].len()], operands[0].clone()];
                let old =
                    self.atomic(Access::new(memory, 0), Op::AtomicIAdd, touch, &operands, mask)?;
                operands[0] = old.iter().map(|old| [old[0].wrapping_mul(old[0]); 4]).collect();
                self.atomic(Access::new(memory, 1), Op::AtomicIAdd, touch, &operands, mask)?;
            }
            Action::LockedSum(memory, spin) => {
                defined_if(spin != Spin::Wait || mask.count_ones() == 1)?;
                let touch = Touch::Combine(Op::AtomicIAdd as u32);
                self.atomic(Access::new(memory, 1), Op::AtomicIAdd, touch, &operands, mask)?;
            }
            Action::Copy(copy) => {
                invocations(mask).try_for_each(|id| self.copy(copy, &operands, id))?
            }
            Action::Call { function, ref references, result } => {
                let values = self.call(function, operands, references, mask);
                self.assign(result, &values, mask);
            }
            Action::Export(location) => self.export(location, &operands[0], mask),
            Action::Discard(_) => self.demote(mask),
            Action::Barrier => {
                defined_if(mask == self.everyone && !self.in_divergent_switch)?;
                self.moment.barriers += 1;
            }
            _ => unreachable!("control flow is no mere effect"),
        }
        Ok(())
    }

    fn atomic(
        &mut self,
        access: Access,
        op: Op,
        touch: Touch,
        operands: &[Values],
        mask: Mask,
    ) -> Result<Values> {
        let mut old = self.zeros();
        let storage = &mut self.memories[access.path.memory];
        for id in invocations(mask) {
            let spot = storage.locate(access.field, &operands[1..], id)?;
            defined_if(spot.is_inside)?;
            let combine =
                |old: Value| [arithmetic::combine(op, spot.ty, old[0], operands[0][id][0]); 4];
            old[id] = storage.update(spot, self.moment, touch, combine)?;
        }
        Ok(old)
    }

    fn assign(&mut self, variable: usize, values: &Values, mask: Mask) {
        let slot = &mut self.stack[self.frame[variable]];
        invocations(mask).for_each(|id| slot[id] = values[id]);
    }

    fn evaluate_all(&mut self, expressions: &[Expression], mask: Mask) -> Result<Vec<Values>> {
        expressions.iter().map(|expression| self.evaluate(expression, mask)).collect()
    }

    fn evaluate(&mut self, expression: &Expression, mask: Mask) -> Result<Values> {
        let operands = self.evaluate_all(&expression.operands, mask)?;
        let mut results = self.zeros();
        for id in invocations(mask) {
            results[id] = match expression.operation {
                Operation::Constant(value) => [value; 4],
                Operation::Variable(variable) => self.stack[self.frame[variable]][id],
                Operation::BuiltIn(name, axis) => {
                    [self.built_in(name, axis.unwrap_or(0) as usize, id as u32).into(); 4]
                }
                Operation::Load(access) | Operation::LoadWhole(access) => {
                    let storage = &mut self.memories[access.path.memory];
                    let spot = storage.locate(access.field, &operands, id)?;
                    storage.update(spot, self.moment, Touch::Read, |old| old)?
                }
                Operation::Product(access, op) => {
                    self.product((access, op), expression.ty, &operands, id)?
                }
                Operation::Subgroup(_) | Operation::Fold(..) => {
                    defined_if(!self.in_divergent_switch)?;
                    let peers = subgroup::Peers::of(id, mask, self.subgroup_size());
                    peers.evaluate(expression, &operands)?
                }
                Operation::Input(index) => self.input(index, id),
                Operation::Derivative(op) => {
                    self.derivative(op, expression.ty, &operands[0], id, mask)?
                }
                Operation::IsHelper => [(self.pixels.helpers >> id & 1) as u64; 4],
                Operation::Construct => [0, 1, 2, 3].map(|at| operands[at % operands.len()][id][0]),
                Operation::Swizzle(picks) => picks.map(|pick| operands[0][id][pick as usize]),
                Operation::Core(_) | Operation::Extended(_) => {
                    arithmetic::evaluate(expression, &operands, id)?
                }
            };
        }
        Ok(results)
    }

    fn subgroup_size(&self) -> u32 {
        self.program.subgroup_size.unwrap_or(1)
    }

    /// Subgroups are taken to be runs of `LocalInvocationIndex`, as on every device known.
    fn built_in(&self, name: BuiltIn, axis: usize, id: u32) -> u32 {
        let Program { workgroup, groups, .. } = *self.program;
        let local = coordinate(id, workgroup, axis);
        match name {
            BuiltIn::LocalInvocationId => local,
            BuiltIn::GlobalInvocationId => self.group[axis] * workgroup[axis] + local,
            BuiltIn::WorkgroupId => self.group[axis],
            BuiltIn::NumWorkgroups => groups[axis],
            BuiltIn::SubgroupSize => self.subgroup_size(),
            BuiltIn::SubgroupId => id / self.subgroup_size(),
            BuiltIn::SubgroupLocalInvocationId => id % self.subgroup_size(),
            _local_invocation_index => id,
        }
    }
}

fn coordinate(index: u32, extent: [u32; 3], axis: usize) -> u32 {
    index / extent[..axis].iter().product::<u32>() % extent[axis]
}
