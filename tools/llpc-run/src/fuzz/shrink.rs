//! Makes a failing case smaller, one edit at a time, for as long as it still fails.

use super::case::Case;
use super::program::{Action, BLOCK, Block, Expression, Manner, Operation, Program, Route};
use anyhow::Result;
use std::time::{Duration, Instant};

/// When to settle for what has been reached, since a try may be a hang.
const TIME_LIMIT: Duration = Duration::from_secs(180);

/// Counts down through the possible edits of a program, to the one that is to be made.
struct Countdown(Option<usize>);

impl Countdown {
    fn is_due(&mut self) -> bool {
        let is_due = self.0 == Some(0);
        self.0 = self.0.and_then(|left| left.checked_sub(1));
        is_due
    }
}

/// The kinds of edit, those that remove most first.
const EDITS: &[fn(&mut Program, &mut Countdown)] = &[
    shrink_dispatch,
    remove_statement,
    unwrap_block,
    simplify_expression,
    simplify_copy,
    bind_buffer,
];

pub fn shrink(mut case: Case, mut still_fails: impl FnMut(&Case) -> Result<bool>) -> Result<Case> {
    let deadline = Instant::now() + TIME_LIMIT;
    let mut is_shrinking = true;
    while std::mem::take(&mut is_shrinking) {
        for edit in EDITS {
            let mut number = 0;
            while Instant::now() < deadline {
                let (mut program, mut countdown) = (case.program.clone(), Countdown(Some(number)));
                edit(&mut program, &mut countdown);
                if countdown.0.is_some() {
                    break;
                }
                let smaller = Case::new(program);
                if still_fails(&smaller)? {
                    (case, is_shrinking) = (smaller, true);
                } else {
                    number += 1;
                }
            }
        }
    }
    Ok(case)
}

fn shrink_dispatch(program: &mut Program, countdown: &mut Countdown) {
    let least = if program.fragment.is_some() { BLOCK } else { 1 };
    for length in program.groups.iter_mut().chain(&mut program.workgroup) {
        if *length > least && countdown.is_due() {
            *length /= 2;
        }
    }
    if program.robust && countdown.is_due() {
        program.robust = false;
    }
}

fn remove_statement(program: &mut Program, countdown: &mut Countdown) {
    program.for_each_block(&mut |block| block.retain(|_| !countdown.is_due()));
}

/// Whether a block may leave the loop or switch around it. Nested ones are not told apart.
fn has_exit(block: &Block) -> bool {
    block.iter().any(|statement| {
        matches!(statement.action, Action::Break | Action::Continue)
            || statement.blocks.iter().any(has_exit)
    })
}

/// Replaces a statement by one of its blocks.
fn unwrap_block(program: &mut Program, countdown: &mut Countdown) {
    program.for_each_block(&mut |block| {
        let chosen = block.iter().enumerate().find_map(|(at, statement)| {
            let can_stand_alone =
                |inner: &&Block| matches!(statement.action, Action::If) || !has_exit(inner);
            let inner =
                statement.blocks.iter().filter(can_stand_alone).find(|_| countdown.is_due())?;
            Some((at, inner.clone()))
        });
        if let Some((at, inner)) = chosen {
            block.splice(at..=at, inner);
        }
    });
}

/// Replaces an expression by a constant or by one of its operands.
fn simplify_expression(program: &mut Program, countdown: &mut Countdown) {
    fn simplify(expression: &mut Expression, countdown: &mut Countdown) {
        let Expression { ty, operation, ref operands } = *expression;
        let values: &[f64] =
            if matches!(operation, Operation::Constant(_)) { &[] } else { &[0.0, 1.0] };
        let constant =
            values.iter().find(|_| countdown.is_due()).map(|&value| Expression::number(ty, value));
        let operand = operands.iter().find(|operand| operand.ty == ty && countdown.is_due());
        match constant.or(operand.cloned()) {
            Some(simpler) => *expression = simpler,
            None => expression.operands.iter_mut().for_each(|operand| simplify(operand, countdown)),
        }
    }
    program.for_each_block(&mut |block| {
        let operands = block.iter_mut().flat_map(|statement| &mut statement.operands);
        operands.for_each(|operand| simplify(operand, countdown));
    });
}

/// Takes the choice out of a copy.
fn simplify_copy(program: &mut Program, countdown: &mut Countdown) {
    program.for_each_block(&mut |block| {
        for statement in block {
            if let Action::Copy(copy) = &mut statement.action
                && copy.manner.chooses()
                && countdown.is_due()
            {
                copy.manner = Manner::Value;
                statement.operands.truncate(2);
            }
        }
    });
}

/// Reaches a buffer through a binding in place of an address.
fn bind_buffer(program: &mut Program, countdown: &mut Countdown) {
    let chosen = program.addressed().find(|_| countdown.is_due());
    if let Some(path) = chosen {
        program.memories[path.memory].views[path.view].route = Route::Variable;
    }
}
