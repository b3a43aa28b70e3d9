//! What each subgroup operation gives for one invocation.

use super::{Mask, Result, Value, Values, arithmetic, defined_if, invocations, those};
use crate::fuzz::program::{CLUSTER, Expression, Operation, Type};
use spirv::{GroupOperation, Op};

/// An invocation, and the active ones of its subgroup.
pub struct Peers {
    id: usize,
    /// The invocation in lane 0.
    first: usize,
    size: usize,
    active: Mask,
}

impl Peers {
    pub fn of(id: usize, mask: Mask, size: u32) -> Self {
        let size = size as usize;
        let first = id - id % size;
        Self { id, first, size, active: mask & Mask::MAX >> (Mask::BITS as usize - size) << first }
    }

    pub fn evaluate(&self, expression: &Expression, operands: &[Values]) -> Result<Value> {
        match expression.operation {
            Operation::Fold(op, extent) => Ok(self.fold(op, extent, expression.ty, &operands[0])),
            Operation::Subgroup(op) => self.exchange(op, operands),
            other => unreachable!("{other:?} is no subgroup operation"),
        }
    }

    fn fold(&self, op: Op, extent: GroupOperation, ty: Type, values: &Values) -> Value {
        let takes_part = |&peer: &usize| match extent {
            GroupOperation::InclusiveScan => peer <= self.id,
            GroupOperation::ExclusiveScan => peer < self.id,
            GroupOperation::ClusteredReduce => (peer ^ self.id) < CLUSTER as usize,
            _ => true,
        };
        let mut total = [arithmetic::identity(op, ty); 4];
        for peer in invocations(self.active).filter(takes_part) {
            for (total, value) in total.iter_mut().zip(values[peer]).take(ty.length) {
                *total = arithmetic::combine(op, ty, *total, value);
            }
        }
        total
    }

    fn exchange(&self, op: Op, operands: &[Values]) -> Result<Value> {
        let lowest = self.active.trailing_zeros() as usize;
        let voters = || those(self.active, |peer| operands[0][peer][0] != 0);
        let truth = |holds: bool| Ok([holds.into(); 4]);
        let (lane, argument) = ((self.id - self.first) as u64, || operands[1][self.id][0]);
        let source = match op {
            Op::GroupNonUniformElect => return truth(self.id == lowest),
            Op::GroupNonUniformAll => return truth(voters() == self.active),
            Op::GroupNonUniformAny => return truth(voters() != 0),
            Op::GroupNonUniformAllEqual => {
                let value = |peer: usize| operands[0][peer][0];
                return truth(invocations(self.active).all(|peer| value(peer) == value(lowest)));
            }
            Op::GroupNonUniformBallot => {
                let bits = voters() >> self.first;
                return Ok([0, 32, 64, 96].map(|shift| ((bits >> shift) as u32).into()));
            }
            Op::GroupNonUniformBroadcastFirst => return Ok(operands[0][lowest]),
            Op::GroupNonUniformShuffle => argument(),
            _ => {
                // The remaining operations take one argument for the whole subgroup.
                defined_if(operands[1][lowest][0] == argument())?;
                match op {
                    Op::GroupNonUniformShuffleXor => lane ^ argument(),
                    _broadcast => argument(),
                }
            }
        };
        let peer = self.first + source as usize;
        defined_if(source < self.size as u64 && self.active >> peer & 1 == 1)?;
        Ok(operands[0][peer])
    }
}
