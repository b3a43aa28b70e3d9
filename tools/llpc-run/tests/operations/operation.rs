//! An instruction with its reference, and the loop that checks a table of them.

use crate::device::{Device, Failures};
use crate::kernel::{Kernel, Opcode, U32};
use crate::number::{Domain, EDGES, Expected, Number, Scalar, Type, admits_all};
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, Op, Word};
use std::rc::Rc;

/// Every pair of edge values, then as many random rows.
const ROWS: usize = 2 * EDGES * EDGES;
/// Few enough that LLVM's scheduler, which is quadratic in a block's length, stays quick.
pub const OPERATIONS_IN_A_SHADER: usize = 16;

/// From the scalars of all operands to the scalars of the result.
type Reference = Rc<dyn Fn(&[Number]) -> Vec<Expected>>;

#[derive(Clone)]
pub struct Operation {
    opcode: Opcode,
    operands: Vec<(Type, Domain)>,
    result: Type,
    /// An instruction on the result and the last operand.
    follower: Option<Op>,
    /// For the instruction and its follower.
    decoration: Option<(Decoration, Option<Operand>)>,
    /// Whether the second member of the result leaves through a pointer operand.
    has_pointer: bool,
    per_component: bool,
    /// An operand after the ids.
    literal: Option<Operand>,
    reference: Reference,
}

impl Operation {
    pub fn new(
        opcode: impl Into<Opcode>,
        operands: impl IntoIterator<Item = impl Into<Type>>,
        result: impl Into<Type>,
        reference: impl Fn(&[Number]) -> Vec<Expected> + 'static,
    ) -> Self {
        Self {
            opcode: opcode.into(),
            operands: operands.into_iter().map(|ty| (ty.into(), Domain::All)).collect(),
            result: result.into(),
            follower: None,
            decoration: None,
            has_pointer: false,
            per_component: false,
            literal: None,
            reference: Rc::new(reference),
        }
    }

    /// An operation from `N` scalars of type `ty` to one more.
    pub fn scalar<const N: usize, E: Into<Expected>>(
        opcode: impl Into<Opcode>,
        ty: Scalar,
        reference: impl Fn([Number; N]) -> E + 'static,
    ) -> Self {
        let reference =
            move |operands: &[Number]| vec![reference(operands.try_into().unwrap()).into()];
        Self { per_component: true, ..Self::new(opcode, [ty; N], ty, reference) }
    }

    pub fn int<const N: usize, E: Into<Expected>>(
        opcode: impl Into<Opcode>,
        ty: Scalar,
        reference: impl Fn([i128; N]) -> E + 'static,
    ) -> Self {
        Self::scalar(opcode, ty, move |operands| reference(operands.map(Number::int)))
    }

    pub fn float<const N: usize, E: Into<Expected>>(
        opcode: impl Into<Opcode>,
        ty: Scalar,
        reference: impl Fn([f64; N]) -> E + 'static,
    ) -> Self {
        Self::scalar(opcode, ty, move |operands| reference(operands.map(Number::float)))
    }

    pub fn giving(self, result: impl Into<Type>) -> Self {
        Self { result: result.into(), ..self }
    }

    pub fn followed_by(self, op: Op) -> Self {
        Self { follower: Some(op), ..self }
    }

    pub fn decorated(self, decoration: Decoration, operand: Option<Operand>) -> Self {
        Self { decoration: Some((decoration, operand)), ..self }
    }

    /// The form of an instruction that stores the second member of its result.
    pub fn through_pointer(self, opcode: impl Into<Opcode>) -> Self {
        Self { opcode: opcode.into(), has_pointer: true, ..self }
    }

    /// Makes the operands from `first` on the offset and the count of a bit field.
    pub fn with_field(self, first: usize) -> Self {
        let bits = Domain::Range(0.0, self.result.scalars()[0].width().into());
        let operation = self.operand(first, U32, bits).operand(first + 1, Scalar::Uint(16), bits);
        Self { per_component: false, ..operation }
    }

    pub fn with_literal(self, literal: Operand) -> Self {
        Self { literal: Some(literal), ..self }
    }

    /// Confines every operand.
    pub fn over(mut self, domain: Domain) -> Self {
        self.operands.iter_mut().for_each(|operand| operand.1 = domain);
        self
    }

    pub fn operand(mut self, index: usize, ty: impl Into<Type>, domain: Domain) -> Self {
        self.operands[index] = (ty.into(), domain);
        self
    }

    /// The same on vectors of three, if it works on each component of them.
    fn on_vectors(&self) -> Option<Self> {
        let widen =
            |ty: &Type| if let Type::Scalar(scalar) = ty { Some(scalar.vector(3)) } else { None };
        if !self.per_component {
            return None;
        }
        let operands = self.operands.iter().map(|(ty, domain)| Some((widen(ty)?, *domain)));
        let scalar = self.reference.clone();
        let reference = Rc::new(move |all: &[Number]| {
            let component = |index| all.iter().copied().skip(index).step_by(3).collect::<Vec<_>>();
            (0..3).flat_map(|index| scalar(&component(index))).collect()
        });
        let (operands, result) = (operands.collect::<Option<_>>()?, widen(&self.result)?);
        Some(Self { operands, result, reference, ..self.clone() })
    }

    fn emit(&self, kernel: &mut Kernel) {
        let mut operands: Vec<Word> = self.operands.iter().map(|(ty, _)| kernel.load(ty)).collect();
        if let (true, [first, second]) = (self.has_pointer, &self.result.parts()[..]) {
            let pointer = kernel.private_variable(second);
            let returned = kernel.apply(self.opcode, first, &[operands[0], pointer]);
            let stored = kernel.apply(Op::Load, second, &[pointer]);
            kernel.store(first, returned);
            return kernel.store(second, stored);
        }
        let decorate = |kernel: &mut Kernel, id| {
            if let Some((decoration, operand)) = self.decoration.clone() {
                kernel.decorate(id, decoration, operand);
            }
        };
        let follower = self.follower.and_then(|op| Some((op, operands.pop()?)));
        let operands = operands.into_iter().map(Operand::IdRef).chain(self.literal.clone());
        let mut value = kernel.instruction(self.opcode, &self.result, operands.collect());
        decorate(kernel, value);
        if let Some((op, last)) = follower {
            value = kernel.apply(op, &self.result, &[value, last]);
            decorate(kernel, value);
        }
        kernel.store(&self.result, value);
    }

    /// A column for each scalar of each operand.
    fn columns(&self, rng: &mut fastrand::Rng) -> Vec<Vec<Number>> {
        let mut columns = Vec::new();
        for (position, (ty, domain)) in self.operands.iter().enumerate() {
            for (component, scalar) in ty.scalars().into_iter().enumerate() {
                let number = |row| match position {
                    _ if row >= EDGES * EDGES => domain.random(scalar, rng),
                    0 => domain.edge(scalar, (row + component) % EDGES),
                    1 => domain.edge(scalar, (row / EDGES + component) % EDGES),
                    _ => domain.edge(scalar, rng.usize(..EDGES)),
                };
                columns.push((0..ROWS).map(number).collect());
            }
        }
        columns
    }

    /// The first row whose result is wrong, described.
    fn mismatch(&self, columns: &[Vec<Number>], results: &[u64]) -> Option<String> {
        (0..ROWS).find_map(|row| {
            let operands: Vec<_> = columns.iter().map(|column| column[row]).collect();
            let (actual, expected) = (self.result.read_row(results, row, ROWS), (self.reference)(&operands));
let Self { opcode, result, .. } = self;
            let from = &self.operands[0].0;
            (!admits_all(&expected, &actual)).then(|| {
                format!("{opcode:?} {from:?} -> {result:?} of {operands:?} is {actual:?}, not {expected:?}")
            })
        })
    }
}

/// Checks `operations` on scalars, on vectors, and on operands that a whole workgroup shares,
/// which back ends compute with other instructions. `prepare` declares what they need.
pub fn check(operations: &[Operation], prepare: impl Fn(&mut Kernel)) {
    let vectors: Vec<_> = operations.iter().filter_map(Operation::on_vectors).collect();
    let mut failures = Failures::default();
    for (operations, workgroup_size, row, devices) in [
        (operations, 64, BuiltIn::GlobalInvocationId, Device::every_subgroup_size()),
        (&vectors, 64, BuiltIn::GlobalInvocationId, Device::default_subgroup_size()),
        (operations, 2, BuiltIn::WorkgroupId, Device::default_subgroup_size()),
    ] {
        let groups = ROWS as u32 / if row == BuiltIn::WorkgroupId { 1 } else { workgroup_size };
        for batch in operations.chunks(OPERATIONS_IN_A_SHADER) {
            let mut kernel = Kernel::new(workgroup_size, ROWS as u32, row);
            prepare(&mut kernel);
            check_batch(batch, kernel, groups, &devices, &mut failures);
        }
    }
    failures.assert_none();
}

fn check_batch(
    batch: &[Operation],
    mut kernel: Kernel,
    groups: u32,
    devices: &[Device],
    failures: &mut Failures,
) {
    batch.iter().for_each(|operation| operation.emit(&mut kernel));
    let (spirv, cells) = kernel.finish();
    let mut rng = fastrand::Rng::with_seed(1);
    let columns: Vec<_> = batch.iter().map(|operation| operation.columns(&mut rng)).collect();
    let operands: Vec<_> = columns.iter().flatten().flatten().map(|number| number.bits).collect();
    failures.on_each(devices, |device| {
        let results = device.run_tables(&spirv, groups, &operands, cells)?;
        let mut rest = results.as_slice();
        let mismatches = batch.iter().zip(&columns).filter_map(|(operation, columns)| {
            operation.mismatch(columns, rest.split_off(..operation.result.scalars().len() * ROWS)?)
        });
        Ok(mismatches.collect())
    });
}
