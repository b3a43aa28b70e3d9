//! The registers that hold a value which some later instruction may read.

use super::operands::{Effect, Registers};
use super::{Class, Line};
use std::collections::HashMap;

/// The registers that one instruction needs: those live before it, or after it if they are more.
#[derive(Clone, Copy)]
pub struct Live {
    pub vectors: u32,
    pub scalars: u32,
}

pub fn at_each_line(lines: &[Line<'_>]) -> Vec<Live> {
    let effects: Vec<_> = lines.iter().map(Effect::of).collect();
    let successors = successors(lines);
    let mut before = vec![Registers::default(); lines.len() + 1];
    let after = |before: &[Registers], line: usize| {
        let next = successors[line].iter().flatten();
        next.fold(Registers::default(), |all, &next| all.union(before[next]))
    };
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (line, effect) in effects.iter().enumerate().rev() {
            let kept = after(&before, line).without(effect.writes).without(effect.forgets);
            let live = kept.union(effect.reads);
            has_changed |= std::mem::replace(&mut before[line], live) != live;
        }
    }
    let count = |(line, effect): (usize, &Effect)| {
        let (before, after) = (before[line], after(&before, line).union(effect.writes));
        let vectors = before.vectors().max(after.vectors());
        Live { vectors, scalars: before.scalars().max(after.scalars()) }
    };
    effects.iter().enumerate().map(count).collect()
}

/// For each line, the next one unless it never gets there, and the label that it may jump to.
fn successors(lines: &[Line<'_>]) -> Vec<[Option<usize>; 2]> {
    let labels =
        lines.iter().zip(0..).filter_map(|(it, at)| Some((it.code.strip_suffix(':')?, at)));
    let labels: HashMap<_, usize> = labels.collect();
    let of_line = |(index, line): (usize, &Line<'_>)| {
        let stops = ["s_branch", "s_endpgm", "s_setpc_b64"].contains(&line.opcode());
        // A far branch first adds `(.LBB0_1-.Lpost_getpc0)` to the program counter.
        let may_jump = line.class == Some(Class::Branch) || line.code.contains("-.Lpost_getpc");
        let mut words = line.code.split([' ', '(', '-']).filter(|_| may_jump);
        [(!stops).then_some(index + 1), words.find_map(|word| labels.get(word).copied())]
    };
    lines.iter().enumerate().map(of_line).collect()
}
