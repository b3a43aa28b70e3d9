//! Damaging SPIR-V modules.

use super::{CHOICES, HEADER_WORDS, split, split_pair};
use fastrand::Rng;

/// Changes a few instructions. The result still splits into instructions, so it gets past decoding.
pub fn mutate(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    match split_pair(bytes) {
        (first, second) if second.is_empty() || random.bool() => {
            [&mutate_module(first, random), second].concat()
        }
        (first, second) => [first, &mutate_module(second, random)].concat(),
    }
}

fn mutate_module(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut header: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
    header.resize(header.len().max(HEADER_WORDS + 1), 0);
    let mut instructions = split(&header.split_off(HEADER_WORDS));
    header[CHOICES] = random.u32(..1 << 16);
    for _ in 0..random.usize(1..=2) {
        mutate_one(&mut instructions, random);
    }
    for mut instruction in instructions {
        instruction[0] = (instruction.len() as u32) << 16 | instruction[0] & 0xffff;
        header.extend(instruction);
    }
    bytemuck::pod_collect_to_vec(&header)
}

fn mutate_one(instructions: &mut Vec<Vec<u32>>, random: &mut Rng) {
    const EDGES: [u32; 12] = [0, 1, 2, 3, 4, 8, 16, 64, 255, 1 << 16, 1 << 31, u32::MAX];
    let (at, other) = (random.usize(..instructions.len()), random.usize(..instructions.len()));
    let opcode = instructions[at][0];
    // The same operand of a like instruction is the likeliest to leave the module nearly valid.
    let alike: Vec<_> = instructions.iter().filter(|other| other[0] == opcode).collect();
    let (twin, donor) = (alike[random.usize(..alike.len())].clone(), instructions[other].clone());
    let instruction = &mut instructions[at];
    let operand = random.usize(..instruction.len()).max(1).min(instruction.len() - 1);
    match random.u32(..12) {
        0..=2 => instruction[operand] = twin[operand.min(twin.len() - 1)],
        3 => instruction[operand] = donor[random.usize(..donor.len())],
        4 => instruction[operand] = instruction[operand].wrapping_add_signed(random.i32(-3..=3)),
        5 => instruction[operand] = EDGES[random.usize(..EDGES.len())],
        6 => instruction[0] = opcode.wrapping_add_signed(random.i32(-8..=8)),
        7 => instruction[0] = donor[0],
        8 => instruction.truncate(operand.max(1)),
        9 => instruction.push(donor[donor.len() - 1]),
        10 => instructions.swap(at, other),
        _ if instructions.len() > 1 => drop(instructions.remove(at)),
        _ => {}
    }
}
