//! Every class of subgroup operation, in full, partial and divergent subgroups.
//!
//! Each invocation reports its subgroup and lane, so nothing here assumes how they are assigned.

use crate::device::{Device, Failures};
use crate::kernel::{Kernel, U32};
use crate::number::Scalar::{self, Bool, Float, Int, Uint};
use crate::number::{Binary, Domain, Expected, FLOATS, INTEGER_WIDTHS, Number, Type, admits_all};
use crate::operation::OPERATIONS_IN_A_SHADER;
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, GroupOperation, Op, Scope};
use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::collections::BTreeMap;
use std::ops::Range;

/// No multiple of any subgroup size, so that the last subgroup is partial.
const WORKGROUP_SIZE: usize = 75;
/// For each workgroup, the share of its invocations that take the branch.
const ACTIVE_SHARES: [f64; 5] = [1.0, 1.0, 0.9, 0.5, 0.1];
const ROWS: usize = WORKGROUP_SIZE * ACTIVE_SHARES.len();
const NUMBERS: [Scalar; 7] = [Uint(8), Int(16), Int(32), Uint(64), Float(16), Float(32), Float(64)];

/// What one invocation can see.
struct Lane<'a> {
    id: usize,
    size: usize,
    /// The scalars of the operands of each active lane.
    active: &'a BTreeMap<usize, Vec<Number>>,
}

impl Lane<'_> {
    fn own(&self, operand: usize) -> Number {
        self.active[&self.id][operand]
    }

    /// The first operand of another lane, which is undefined unless that is active.
    fn read(&self, id: usize) -> Vec<Expected> {
        vec![self.active.get(&id).map(|operands| operands[0]).into()]
    }

    fn values(&self, ids: Range<usize>) -> impl Iterator<Item = Number> {
        self.active.range(ids).map(|(_, operands)| operands[0])
    }

    /// The bits of a ballot operand that stand for lanes.
    fn ballot(&self) -> i128 {
        (self.own(0).int() | self.own(1).int() << 32) & ((1 << self.size) - 1)
    }

    /// The lanes that a group operation covers.
    fn span(&self, group: GroupOperation) -> Range<usize> {
        match group {
            GroupOperation::InclusiveScan => 0..self.id + 1,
            GroupOperation::ExclusiveScan => 0..self.id,
            GroupOperation::ClusteredReduce => self.id & !3..(self.id | 3) + 1,
            _ => 0..self.size,
        }
    }
}

#[derive(Clone)]
enum Argument {
    Varying(Type, Domain),
    Constant(u32),
    Group(GroupOperation),
    /// A built-in of the result's type.
    Input(BuiltIn),
}
use Argument::{Constant, Group, Input, Varying};

type Reference = Box<dyn Fn(&Lane<'_>) -> Vec<Expected>>;

struct Case {
    op: Op,
    arguments: Vec<Argument>,
    result: Type,
    reference: Reference,
}

fn case(
    op: Op,
    arguments: &[Argument],
    result: impl Into<Type>,
    reference: impl Fn(&Lane<'_>) -> Vec<Expected> + 'static,
) -> Case {
    Case { op, arguments: arguments.into(), result: result.into(), reference: Box::new(reference) }
}

impl Case {
    fn emit(&self, kernel: &mut Kernel) {
        let scope = Operand::IdScope(kernel.constant(Scope::Subgroup as u32));
        let mut operands = Vec::from_iter((self.op != Op::CopyObject).then_some(scope));
        operands.extend(self.arguments.iter().map(|argument| match argument {
            Varying(ty, _) => Operand::IdRef(kernel.load(ty)),
            Constant(value) => Operand::IdRef(kernel.constant(*value)),
            Group(group) => Operand::GroupOperation(*group),
            Input(built_in) => Operand::IdRef(kernel.built_in(*built_in, &self.result)),
        }));
        let value = kernel.instruction(self.op.into(), &self.result, operands);
        kernel.store(&self.result, value);
    }

    fn columns(&self, rng: &mut fastrand::Rng) -> Vec<Vec<Number>> {
        let mut columns = Vec::new();
        for argument in &self.arguments {
            let Varying(ty, domain) = argument else { continue };
            for scalar in ty.scalars() {
                let mut column: Vec<_> = (0..ROWS).map(|_| domain.random(scalar, rng)).collect();
                // One workgroup agrees on its operands, or no vote would ever be unanimous.
                let agreed = if scalar == Bool { Bool.wrap(1) } else { column[0] };
                column[..WORKGROUP_SIZE].fill(agreed);
                columns.push(column);
            }
        }
        columns
    }

    /// `subgroup` maps its active lanes to their rows.
    fn mismatch(
        &self,
        (subgroup, size): (&BTreeMap<usize, usize>, usize),
        columns: &[Vec<Number>],
        results: &[u64],
    ) -> Option<String> {
        let operands = |row: usize| columns.iter().map(|column| column[row]).collect();
        let active = subgroup.iter().map(|(&id, &row)| (id, operands(row))).collect();
        subgroup.iter().find_map(|(&id, &row)| {
            let actual = self.result.read_row(results, row, ROWS);
            let expected = (self.reference)(&Lane { id, size, active: &active });

            let Self { op, result, .. } = self;
            (!admits_all(&expected, &actual)).then(|| {
                format!(
                    "{op:?} {result:?} in lane {id} is {actual:?}, not {expected:?}, of {active:?}"
                )
            })
        })
    }
}

fn shader(cases: &[Case]) -> (Vec<u8>, usize) {
    let mut kernel = Kernel::new(WORKGROUP_SIZE as u32, ROWS as u32, BuiltIn::GlobalInvocationId);
    let classes = [
        Capability::GroupNonUniformVote,
        Capability::GroupNonUniformBallot,
        Capability::GroupNonUniformArithmetic,
        Capability::GroupNonUniformShuffle,
        Capability::GroupNonUniformShuffleRelative,
        Capability::GroupNonUniformClustered,
        Capability::GroupNonUniformQuad,
        Capability::GroupNonUniformRotateKHR,
    ];
    kernel.require(&classes, &["SPV_KHR_subgroup_rotate"]);
    for built_in in [BuiltIn::SubgroupSize, BuiltIn::SubgroupId, BuiltIn::SubgroupLocalInvocationId]
    {
        let value = kernel.built_in(built_in, &U32.into());
        kernel.store(&U32.into(), value);
    }
    let active = kernel.load(&Bool.into());
    kernel.when(active, |kernel| cases.iter().for_each(|case| case.emit(kernel)));
    kernel.finish()
}

fn check(cases: &[Case]) {
    let mut failures = Failures::default();
    cases.chunks(OPERATIONS_IN_A_SHADER).for_each(|batch| check_batch(batch, &mut failures));
    failures.assert_none();
}

fn check_batch(cases: &[Case], failures: &mut Failures) {
    let mut rng = fastrand::Rng::with_seed(2);
    let active: Vec<_> =
        (0..ROWS).map(|row| rng.f64() < ACTIVE_SHARES[row / WORKGROUP_SIZE]).collect();
    let columns: Vec<_> = cases.iter().map(|case| case.columns(&mut rng)).collect();
    let numbers = columns.iter().flatten().flatten().map(|number| number.bits);
    let operands: Vec<_> = active.iter().map(|&active| active.into()).chain(numbers).collect();
    let (spirv, cells) = shader(cases);
    failures.on_each(&Device::every_subgroup_size(), |device| {
        let results = device.run_tables(&spirv, ACTIVE_SHARES.len() as u32, &operands, cells)?;
        let (ids, mut rest) = results.split_at(3 * ROWS);
        let mut subgroups = BTreeMap::<_, BTreeMap<_, _>>::new();
        for row in (0..ROWS).filter(|&row| active[row]) {
            let subgroup = subgroups.entry((row / WORKGROUP_SIZE, ids[ROWS + row])).or_default();
            let (size, lane) = (ids[row], ids[2 * ROWS + row]);
            let unique = subgroup.insert(lane as usize, row).is_none();
            anyhow::ensure!(unique && lane < size, "row {row} has lane {lane} of {size}");
        }
        let mismatches = cases.iter().zip(&columns).filter_map(|(case, columns)| {
            let results = rest.split_off(..case.result.scalars().len() * ROWS)?;
            subgroups
                .values()
                .find_map(|subgroup| case.mismatch((subgroup, ids[0] as usize), columns, results))
        });
        Ok(mismatches.collect())
    });
}

#[test]
fn votes_and_ballots() {
    let flag = [Varying(Bool.into(), Domain::All)];
    let ballot = Varying(U32.vector(4), Domain::All);
    let lowest = |lane: &Lane<'_>| lane.active.keys().next().copied();
    let highest_bit = |bits: i128| vec![bits.checked_ilog2().map(i128::from).into()];
    let mut cases = vec![
        case(Op::GroupNonUniformElect, &[], Bool, move |lane| {
            vec![(lowest(lane) == Some(lane.id)).into()]
        }),
        case(Op::GroupNonUniformAll, &flag, Bool, |lane| {
            vec![lane.values(0..64).all(|flag| flag.bits == 1).into()]
        }),
        case(Op::GroupNonUniformAny, &flag, Bool, |lane| {
            vec![lane.values(0..64).any(|flag| flag.bits == 1).into()]
        }),
        case(Op::GroupNonUniformBallot, &flag, U32.vector(4), |lane| {
            let bits: i128 = lane.active.iter().map(|(id, operands)| operands[0].int() << id).sum();
            (0..4).map(|word| (bits >> (32 * word)).into()).collect()
        }),
        case(
            Op::GroupNonUniformInverseBallot,
            &[Varying(U32.vector(4), Domain::OneOf(&[1234567890.0]))],
            Bool,
            |lane| vec![(lane.ballot() >> lane.id).into()],
        ),
        case(
            Op::GroupNonUniformBallotBitExtract,
            &[ballot.clone(), Varying(U32.into(), Domain::Range(0.0, 3.0))],
            Bool,
            |lane| vec![(lane.ballot() >> lane.own(4).bits).into()],
        ),
        case(Op::GroupNonUniformBallotFindLSB, std::slice::from_ref(&ballot), U32, move |lane| {
            highest_bit(lane.ballot() & -lane.ballot())
        }),
        case(Op::GroupNonUniformBallotFindMSB, std::slice::from_ref(&ballot), U32, move |lane| {
            highest_bit(lane.ballot())
        }),
    ];
    for group in
        [GroupOperation::Reduce, GroupOperation::InclusiveScan, GroupOperation::ExclusiveScan]
    {
        cases.push(case(
            Op::GroupNonUniformBallotBitCount,
            &[Group(group), ballot.clone()],
            U32,
            move |lane| {
                vec![lane.span(group).map(|id| lane.ballot() >> id & 1).sum::<i128>().into()]
            },
        ));
    }
    for scalar in NUMBERS {
        cases.push(case(
            Op::GroupNonUniformAllEqual,
            &[Varying(scalar.into(), Domain::Range(1.0, 2.0))],
            Bool,
            |lane| vec![lane.values(0..64).all(|value| value == lane.own(0)).into()],
        ));
    }
    check(&cases);
}

#[test]
fn lane_masks() {
    let masks: [(BuiltIn, &[Ordering]); 5] = [
        (BuiltIn::SubgroupEqMask, &[Equal]),
        (BuiltIn::SubgroupGeMask, &[Greater, Equal]),
        (BuiltIn::SubgroupGtMask, &[Greater]),
        (BuiltIn::SubgroupLeMask, &[Less, Equal]),
        (BuiltIn::SubgroupLtMask, &[Less]),
    ];
    check(&masks.map(|(built_in, orders)| {
        case(Op::CopyObject, &[Input(built_in)], U32.vector(4), move |lane| {
            let lanes = (0..lane.size).filter(|id| orders.contains(&id.cmp(&lane.id)));
            let bits: i128 = lanes.map(|id| 1 << id).sum();
            (0..4).map(|word| (bits >> (32 * word)).into()).collect()
        })
    }));
}

#[test]
fn movement() {
    let mut cases = Vec::new();
    for scalar in NUMBERS.into_iter().chain([Bool]) {
        let mut reads = |op, more: &[Argument], source: fn(&Lane<'_>) -> usize| {
            let arguments =
                [&[Varying(scalar.into(), Domain::Range(-100.0, 101.0))], more].concat();
            cases.push(case(op, &arguments, scalar, move |lane| lane.read(source(lane))));
        };
        let index = |greatest| [Varying(U32.into(), Domain::Range(0.0, greatest))];
        reads(Op::GroupNonUniformBroadcastFirst, &[], |lane| *lane.active.keys().next().unwrap());
        reads(Op::GroupNonUniformBroadcast, &[Constant(2)], |_| 2);
        reads(Op::GroupNonUniformShuffle, &index(63.0), |lane| lane.own(1).bits as usize);
        reads(Op::GroupNonUniformShuffle, &index(3.0), |lane| lane.own(1).bits as usize);
        reads(Op::GroupNonUniformShuffleXor, &index(7.0), |lane| {
            lane.id ^ lane.own(1).bits as usize
        });
        reads(Op::GroupNonUniformShuffleXor, &[Constant(1)], |lane| lane.id ^ 1);
        reads(Op::GroupNonUniformShuffleXor, &[Constant(16)], |lane| lane.id ^ 16);
        reads(Op::GroupNonUniformShuffleUp, &index(5.0), |lane| {
            lane.id.wrapping_sub(lane.own(1).bits as usize)
        });
        reads(Op::GroupNonUniformShuffleDown, &[Constant(3)], |lane| lane.id + 3);
        reads(Op::GroupNonUniformQuadBroadcast, &[Constant(1)], |lane| lane.id & !3 | 1);
        reads(Op::GroupNonUniformQuadSwap, &[Constant(0)], |lane| lane.id ^ 1);
        reads(Op::GroupNonUniformQuadSwap, &[Constant(1)], |lane| lane.id ^ 2);
        reads(Op::GroupNonUniformQuadSwap, &[Constant(2)], |lane| lane.id ^ 3);
        reads(Op::GroupNonUniformRotateKHR, &[Constant(5)], |lane| (lane.id + 5) % lane.size);
        reads(Op::GroupNonUniformRotateKHR, &[Constant(3), Constant(4)], |lane| {
            lane.id & !3 | (lane.id + 3) & 3
        });
    }
    check(&cases);
}

/// The reduction, both scans and a clustered reduction by `combine`.
fn folds(
    op: Op,
    domain: Domain,
    identity: Number,
    combine: impl Fn(Number, Number) -> Number + Copy + 'static,
) -> [Case; 4] {
    use GroupOperation::{ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
    let scalar = identity.scalar;
    [Reduce, InclusiveScan, ExclusiveScan, ClusteredReduce].map(|group| {
        let arguments = [Group(group), Varying(scalar.into(), domain), Constant(4)];
        case(op, &arguments[..if group == ClusteredReduce { 3 } else { 2 }], scalar, move |lane| {
            let total = lane.values(lane.span(group)).fold(identity, combine);
            vec![if let Float(_) = scalar { total.float().into() } else { total.into() }]
        })
    })
}

#[test]
fn integer_arithmetic() {
    let odd = Domain::OneOf(&[1.0, -1.0, 3.0, 5.0, -77.0, 1234567.0, -2.0]);
    for width in INTEGER_WIDTHS {
        let (int, uint) = (Int(width), Uint(width));
        let mut table: Vec<(Op, Domain, Number, Binary<i128>)> = vec![
            (Op::GroupNonUniformIAdd, Domain::All, int.wrap(0), i128::wrapping_add),
            (Op::GroupNonUniformIMul, odd, int.wrap(1), i128::wrapping_mul),
            (Op::GroupNonUniformSMin, Domain::All, int.wrap(int.max()), i128::min),
            (Op::GroupNonUniformUMin, Domain::All, uint.wrap(-1), i128::min),
            (Op::GroupNonUniformSMax, Domain::All, int.wrap(int.min()), i128::max),
            (Op::GroupNonUniformUMax, Domain::All, uint.wrap(0), i128::max),
            (Op::GroupNonUniformBitwiseAnd, odd, uint.wrap(-1), |a, b| a & b),
            (
                Op::GroupNonUniformBitwiseOr,
                Domain::OneOf(&[0.0, 1.0, 2.0, 8.0, 64.0, -128.0, 0.0]),
                uint.wrap(0),
                |a, b| a | b,
            ),
            (Op::GroupNonUniformBitwiseXor, Domain::All, uint.wrap(0), |a, b| a ^ b),
        ];
        if width == 8 {
            table.push((Op::GroupNonUniformLogicalAnd, Domain::All, Bool.wrap(1), |a, b| a & b));
            table.push((Op::GroupNonUniformLogicalOr, Domain::All, Bool.wrap(0), |a, b| a | b));
            table.push((Op::GroupNonUniformLogicalXor, Domain::All, Bool.wrap(0), |a, b| a ^ b));
        }
        let cases = table.into_iter().flat_map(|(op, domain, identity, combine)| {
            folds(op, domain, identity, move |a, b| a.scalar.wrap(combine(a.int(), b.int())))
        });
        check(&cases.collect::<Vec<_>>());
    }
}

#[test]
fn float_arithmetic() {
    // Sums and products of these are exact, so their order does not matter.
    let terms = Domain::OneOf(&[1.0, -2.0, 0.5, 7.0, -3.5, 0.0, 4.0]);
    let factors = Domain::OneOf(&[-1.0, 1.0, 2.0, -0.5, 1.0, -1.0, 1.0]);
    let table: [(Op, Domain, f64, Binary<f64>); 4] = [
        (Op::GroupNonUniformFAdd, terms, 0.0, |a, b| a + b),
        (Op::GroupNonUniformFMul, factors, 1.0, |a, b| a * b),
        (Op::GroupNonUniformFMin, Domain::Range(-1e3, 1e3), f64::INFINITY, f64::min),
        (Op::GroupNonUniformFMax, Domain::Range(-1e3, 1e3), f64::NEG_INFINITY, f64::max),
    ];
    let cases = FLOATS.into_iter().flat_map(|scalar| {
        table.into_iter().flat_map(move |(op, domain, identity, combine)| {
            folds(op, domain, scalar.round(identity), move |a, b| {
                scalar.round(combine(a.float(), b.float()))
            })
        })
    });
    check(&cases.collect::<Vec<_>>());
}
