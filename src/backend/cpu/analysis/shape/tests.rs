//! What a shape claims as exact must hold for real lanes, through any chain of operations.

use super::*;
use Opcode::*;

#[derive(Clone, Debug)]
struct Sample {
    lanes: Vec<u64>,
    shape: Shape,
}

fn edgy_number(random: &mut fastrand::Rng, bits: u32) -> u64 {
    let near_power = (1u64 << random.u32(..bits)).wrapping_add_signed(random.i64(-1..=1));
    let number = [random.u64(..10), near_power, random.u64(..)][random.usize(..3)];
    truncated(if random.u8(..4) == 0 { number.wrapping_neg() } else { number }, bits)
}

fn leaf(random: &mut fastrand::Rng, rules @ Rules { width, bits, .. }: Rules) -> Sample {
    let number = edgy_number(random, bits);
    let uniform = |shape| Sample { lanes: vec![number; width as usize], shape };
    let consecutive = |first: u64, from_zero| Sample {
        lanes: (0..width.into()).map(|lane| first + lane).collect(),
        shape: Rules { bits: 32, ..rules }.resize(
            &Shape::consecutive(width, from_zero),
            bits,
            false,
        ),
    };
    match random.u8(..6) {
        0 => uniform(Shape::UNIFORM),
        1 => consecutive(0, true),
        2 => consecutive(number & !u64::from(width - 1), false),
        _ => uniform(Shape::constant(number, bits)),
    }
}

fn evaluate(opcode: Opcode, a: u64, b: u64, bits: u32) -> Option<u64> {
    let (x, y) = (sign_extended(a, bits), sign_extended(b, bits));
    let shift = (b < bits.into()).then_some(b);
    let result = match opcode {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << shift?,
        LShr => a >> shift?,
        AShr => (x >> shift?) as u64,
        UDiv => a.checked_div(b)?,
        URem => a.checked_rem(b)?,
        SDiv => x.checked_div(y)? as u64,
        _ => x.checked_rem(y)? as u64,
    };
    Some(truncated(result, bits))
}

fn assert_holds(sample: &Sample, bits: u32, origin: impl Fn() -> String) {
    let Shape::Exact(pattern, low) = &sample.shape else { return };
    let first = sample.lanes[0];
    let claimed = (0..sample.lanes.len() as u32)
        .map(|lane| truncated(first.wrapping_add_signed(pattern.at(lane)), bits));
    assert!(claimed.eq(sample.lanes.iter().copied()), "{sample:?} from {}", origin());
    assert_eq!(truncated(first, low.count), low.value, "{sample:?} from {}", origin());
}

fn assert_resizes(rules: Rules, sample: &Sample) {
    for (to, signed) in [(8, false), (16, true), (32, false), (64, false), (64, true)] {
        let extend = |x| if signed { sign_extended(x, rules.bits) as u64 } else { x };
        let lanes = sample.lanes.iter().map(|&x| truncated(extend(x), to)).collect();
        let resized = Sample { lanes, shape: rules.resize(&sample.shape, to, signed) };
        assert_holds(&resized, to, || format!("{sample:?} resized to {to}"));
    }
}

fn assert_compares(rules: Rules, left: &Sample, right: &Sample) {
    use IntPredicate::*;
    let signed = |x| sign_extended(x, rules.bits);
    for predicate in [EQ, ULT, UGT, SLT, SGT] {
        let mut outcomes = left.lanes.iter().zip(&right.lanes).map(|(&a, &b)| match predicate {
            ULT => a < b,
            UGT => a > b,
            SLT => signed(a) < signed(b),
            SGT => signed(a) > signed(b),
            _ => a == b,
        });
        let first = outcomes.next();
        let alike = outcomes.all(|outcome| Some(outcome) == first);
        assert!(
            alike || !rules.compares_alike(predicate, &left.shape, &right.shape),
            "{left:?} {predicate:?} {right:?}"
        );
    }
}

#[test]
fn exact_shapes_hold_for_real_lanes() {
    const OPCODES: [Opcode; 13] =
        [Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, UDiv, URem, SDiv, SRem];
    let mut random = fastrand::Rng::with_seed(1);
    let mut patterns_seen = 0;
    for _ in 0..3000 {
        let rules = Rules {
            width: 4 << random.u32(..3),
            bits: 8 << random.u32(..4),
            is_bold: random.bool(),
        };
        let mut pool: Vec<_> = (0..6).map(|_| leaf(&mut random, rules)).collect();
        for _ in 0..12 {
            let (left, right) =
                (&pool[random.usize(..pool.len())], &pool[random.usize(..pool.len())]);
            assert_compares(rules, left, right);
            assert_holds(
                &Sample { shape: left.shape.meet(&right.shape), ..right.clone() },
                rules.bits,
                || "a meet".into(),
            );
            let opcode = OPCODES[random.usize(..OPCODES.len())];
            let lanes = left
                .lanes
                .iter()
                .zip(&right.lanes)
                .map(|(&a, &b)| evaluate(opcode, a, b, rules.bits));
            let Some(lanes) = lanes.collect() else { continue };
            let result = Sample { lanes, shape: rules.binary(opcode, &left.shape, &right.shape) };
            assert_holds(&result, rules.bits, || format!("{left:?} {opcode:?} {right:?}"));
            assert_resizes(rules, &result);
            patterns_seen += usize::from(result.shape.is_exact() && !result.shape.is_uniform());
            pool.push(result);
        }
    }
    assert!(patterns_seen > 2000, "only {patterns_seen} exact patterns were tried");
}

#[test]
fn an_aligned_index_divides_exactly_and_an_unaligned_one_only_likely() {
    let rules = Rules { width: 8, bits: 32, is_bold: false };
    let (index, four) = (Shape::consecutive(8, false), Shape::constant(4, 32));
    let quarters = Pattern::of(8, 32, |lane| u64::from(lane / 4));
    let aligned = rules.binary(UDiv, &index, &four);
    assert!(aligned.is_exact() && aligned.pattern() == Some(&quarters));
    let unaligned = rules.binary(Add, &index, &Shape::UNIFORM);
    assert_eq!(rules.binary(UDiv, &unaligned, &four), Shape::Likely(quarters));
}

#[test]
fn a_first_lane_that_meets_the_demands_gives_the_likely_pattern() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut met = 0;
    for _ in 0..30_000 {
        let rules @ Rules { width, bits, .. } =
            Rules { width: 8, bits: 8 << random.u32(..4), is_bold: false };
        let (step, group) = (random.i64(-9..=9), 1 << random.u32(..3));
        let pattern = rules.pattern(|lane| (i64::from(lane / group) * step) as u64);
        let first = edgy_number(&mut random, bits);
        let operand = match random.bool() {
            true => Shape::Likely(pattern.clone()),
            false => Shape::Exact(pattern.clone(), LowBits::new(random.u32(..6), first, bits)),
        };
        let opcode = [And, Or, Xor, LShr, AShr, UDiv, URem, SDiv, SRem][random.usize(..9)];
        let constant = edgy_number(&mut random, bits);
        let Shape::Likely(likely) =
            rules.binary(opcode, &operand, &Shape::constant(constant, bits))
        else {
            continue;
        };
        let Some(demands) = rules.demands(opcode, &operand, constant, &likely) else { continue };
        if demands.iter().all(|demand| {
            let value = demand.modulus.map_or(first, |modulus| first % modulus);
            truncated(value.wrapping_sub(demand.least), bits) <= demand.room
        }) {
            let input = |lane| truncated(first.wrapping_add_signed(pattern.at(lane)), bits);
            let real = Pattern::of(width, bits, |lane| {
                evaluate(opcode, input(lane), constant, bits).unwrap()
            });
            assert_eq!(real, likely, "{first} in {operand:?} {opcode:?} {constant}");
            met += 1;
        }
    }
    assert!(met > 3000, "the demands were met only {met} times");
}
