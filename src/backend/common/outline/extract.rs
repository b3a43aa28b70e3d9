//! Moves one region to a function of its own.
//!
//! ```text
//! head -> region -> many exits        head, with the call -> hub -> many exits
//! ```
//!
//! All exits first go through one block. Its phis are the results, and among them is the number of
//! the exit, on which the hub branches.

use super::Outlined;
use crate::ir::{Block, Builder, Cfg, Function, Opcode, Space, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// For a value that outlining has made, the one that it stands for.
type Origins<'c> = FxHashMap<Value<'c>, Value<'c>>;

/// `cfg` may date from before other regions were moved. A region that never ends stays.
pub fn run<'c>(cfg: &Cfg<'c>, region: &[usize], origins: &mut Origins<'c>) -> Option<Outlined<'c>> {
    let mut blocks: Vec<_> = region.iter().map(|&block| cfg.blocks[block]).collect();
    let mut inside: FxHashSet<_> = blocks.iter().copied().collect();
    let root = blocks[0];
    let head = root.split_before(root.instructions().find(|first| !first.is(Opcode::Phi))?);
    let b = Builder::at_end(head);
    let mut exits: Vec<_> = blocks.iter().flat_map(|block| block.edges()).collect();
    exits.retain(|edge| !inside.contains(&edge.to));
    if exits.is_empty() {
        b.jump(root);
        return None;
    }
    let branch = b.funnel(&exits);
    let hub = branch.block()?;
    let last = hub.split_before(branch);
    let ways = last.predecessors();
    inside.extend(ways.iter().chain([&last]));
    let is_outside = |value: Value<'c>| value.block().is_none_or(|block| !inside.contains(&block));

    drop_unchanged(last, is_outside);
    let sources: Vec<_> = ways.iter().map(|way| cfg.index(way.predecessors()[0])).collect();
    for &block in region {
        for value in cfg.blocks[block].instructions() {
            let users: Vec<_> =
                value.users().into_iter().filter(|&user| is_outside(user)).collect();
            if !users.is_empty() {
                let on_way = |(source, &way): (&Option<usize>, _)| {
                    let is_made = source.is_some_and(|source| cfg.dominates(block, source));
                    (if is_made { value } else { value.ty().zero() }, way)
                };
                b.move_to_end(last);
                let result =
                    b.phi(value.ty(), &Vec::from_iter(sources.iter().zip(&ways).map(on_way)));
                origins.insert(result, origin(origins, value));
                users.into_iter().for_each(|user| user.replace_operand(value, result));
            }
        }
    }

    blocks.extend(ways.into_iter().chain([last]));
    let (inputs, results) = (inputs_of(&blocks, is_outside), last.phis());
    let function = declare(head.function(), &inputs, &results);
    blocks.iter().for_each(|&block| function.take_block(block));
    let parameters: FxHashMap<_, _> = inputs.iter().copied().zip(function.parameters()).collect();
    for instruction in function.instructions() {
        for (index, operand) in (0..).zip(instruction.operands_and_callee()) {
            parameters.get(&operand).inspect(|&&own| instruction.set_operand(index, own));
        }
    }

    b.move_to_end(head);
    let call = b.call(function, &inputs);
    for (index, &result) in (0..).zip(&results) {
        let returned = b.extract_value(call, index);
        origins.insert(returned, origin(origins, result));
        result.replace_uses(returned);
    }
    b.jump(hub);
    Builder::at_end(last).ret_struct(&results);
    Some(Outlined { call, origins: inputs.iter().map(|&input| origin(origins, input)).collect() })
}

fn origin<'c>(origins: &Origins<'c>, value: Value<'c>) -> Value<'c> {
    origins.get(&value).copied().unwrap_or(value)
}

/// A value that only passes by the region need not pass through it.
fn drop_unchanged<'c>(last: Block<'c>, is_outside: impl Fn(Value<'c>) -> bool) {
    for phi in last.phis() {
        let first = phi.operand(0);
        if is_outside(first) && phi.operands().iter().all(|&other| other == first) {
            phi.replace_with(first);
        }
    }
}

fn inputs_of<'c>(blocks: &[Block<'c>], is_outside: impl Fn(Value<'c>) -> bool) -> Vec<Value<'c>> {
    let instructions = blocks.iter().flat_map(|block| block.instructions());
    let mut seen = FxHashSet::default();
    let is_input = |&value: &Value<'c>| {
        let is_local = value.is_instruction() || value.is_parameter();
        (is_local || names_workgroup_memory(value)) && is_outside(value) && seen.insert(value)
    };
    instructions.flat_map(Value::operands_and_callee).filter(is_input).collect()
}

/// Workgroup memory is laid out for an entry point, so only that may name it.
fn names_workgroup_memory(constant: Value<'_>) -> bool {
    match constant.opcode() {
        Some(_) => constant.operands().into_iter().any(names_workgroup_memory),
        None => constant.is_global() && constant.ty().space() == Some(Space::WORKGROUP),
    }
}

fn declare<'c>(caller: Function<'c>, inputs: &[Value<'c>], results: &[Value<'c>]) -> Function<'c> {
    let module = caller.module();
    let types = |values: &[Value<'c>]| values.iter().map(|value| value.ty()).collect::<Vec<_>>();
    let result = if results.is_empty() { module.void() } else { module.struct_of(&types(results)) };
    let function = module.add_function("region", result.function(&types(inputs), false));
    function.set_internal();
    function.copy_attributes(caller);
    ["noinline", "norecurse"].into_iter().for_each(|name| function.add_attribute(name, 0));
    function
}
