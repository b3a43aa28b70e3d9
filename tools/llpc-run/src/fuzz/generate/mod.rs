//! Makes a random program from a seed.
//!
//! Each program draws its own subset of features, so that those it has meet often. Variables have
//! roles that keep their values uniform, regular across invocations, or arbitrary, which are the
//! three cases that a vectoriser tells apart. A program need only be mostly defined: the reference
//! removes the rest.

mod expression;
mod index;
mod memory;
mod statement;

use super::program::{Function, Memory, Program, RESULT, Scalar, Type, WORD};
use fastrand::Rng;
use memory::Ownership;
use statement::Surroundings;
use std::ops::Range;

/// Variables that get uniform values, though perhaps under divergent control.
const UNIFORMS: Range<usize> = 1..3;
/// Variables that get regular values.
const PATTERNS: Range<usize> = 3..5;
/// A counter for each depth of loop.
const COUNTERS: Range<usize> = 5..8;
/// Variables of any type that get any value.
const DATA: Range<usize> = 8..12;

const WORKGROUPS: &[[u32; 3]] = &[
    [1, 1, 1],
    [3, 1, 1],
    [4, 1, 1],
    [7, 1, 1],
    [8, 1, 1],
    [13, 1, 1],
    [16, 1, 1],
    [24, 1, 1],
    [32, 1, 1],
    [32, 1, 1],
    [33, 1, 1],
    [64, 1, 1],
    [64, 1, 1],
    [70, 1, 1],
    [128, 1, 1],
    [1, 8, 1],
    [2, 2, 1],
    [2, 16, 1],
    [3, 5, 1],
    [4, 4, 1],
    [6, 4, 1],
    [8, 8, 1],
    [12, 3, 1],
    [16, 4, 1],
    [32, 2, 1],
    [1, 1, 16],
    [2, 3, 4],
    [4, 2, 4],
    [4, 4, 4],
    [8, 1, 3],
];

const GROUPS: &[[u32; 3]] =
    &[[1, 1, 1], [2, 1, 1], [3, 1, 1], [5, 1, 1], [1, 2, 1], [2, 2, 1], [1, 1, 2], [2, 1, 2]];

/// What a program may use, beyond 32-bit integers, branches, loops and buffers.
struct Features {
    other_widths: bool,
    vectors: bool,
    floats: bool,
    subgroups: bool,
    barriers: bool,
    atomics: bool,
    private_arrays: bool,
}

struct Generator {
    random: Rng,
    features: Features,
    program: Program,
    /// For each memory, which elements an invocation may write.
    owners: Vec<Option<Ownership>>,
    /// Whether the code up to the next barrier reads others' shared elements, and writes none.
    is_sharing: bool,
    /// How many more statements to make.
    budget: u32,
    last_id: u32,
}

/// The program with this seed, for a device that has these subgroup sizes.
pub fn program(seed: u64, subgroup_sizes: &[u32]) -> Program {
    let mut generator = Generator::new(seed, subgroup_sizes);
    generator.add_variables();
    generator.add_memories();
    for _ in 0..generator.pick(&[0, 0, 1, 2]) {
        generator.add_function();
    }
    generator.add_entry_point();
    generator.program
}

impl Generator {
    fn new(seed: u64, subgroup_sizes: &[u32]) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut percent = |chance| random.u32(..100) < chance;
        let features = Features {
            other_widths: percent(45),
            vectors: percent(45),
            floats: percent(20),
            subgroups: percent(35),
            barriers: percent(40),
            atomics: percent(30),
            private_arrays: percent(35),
        };
        let (robust, fixes_size) = (percent(15), percent(65) || features.subgroups);
        let size = subgroup_sizes[(random.f64() * subgroup_sizes.len() as f64) as usize];
        let program = Program {
            workgroup: WORKGROUPS[random.usize(..WORKGROUPS.len())],
            groups: GROUPS[random.usize(..GROUPS.len())],
            subgroup_size: fixes_size.then_some(size),
            uses_subgroups: features.subgroups,
            robust,
            variables: Vec::new(),
            memories: Vec::new(),
            functions: Vec::new(),
        };
        Self {
            random,
            features,
            program,
            owners: Vec::new(),
            is_sharing: false,
            budget: 0,
            last_id: 0,
        }
    }

    fn percent(&mut self, chance: u32) -> bool {
        self.random.u32(..100) < chance
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn integer_type(&mut self) -> Type {
        let bits = if self.features.other_widths { self.pick(&[8, 16, 32, 32, 64]) } else { 32 };
        let length = if self.features.vectors { self.pick(&[1, 1, 2, 3, 4]) } else { 1 };
        Type { scalar: Scalar::Int(bits), length }
    }

    fn add_variables(&mut self) {
        self.program.variables = vec![WORD; DATA.start];
        for _ in DATA {
            let ty = self.integer_type();
            self.program.variables.push(match self.random.u32(..10) {
                0 => ty.of(Scalar::Bool),
                1..4 if self.features.floats => ty.of(Scalar::Float),
                _ => ty,
            });
        }
    }

    fn memory(&self, index: usize) -> &Memory {
        &self.program.memories[index]
    }

    fn add_function(&mut self) {
        let mut function = Function::default();
        for variable in [RESULT].into_iter().chain(UNIFORMS).chain(PATTERNS).chain(DATA) {
            match self.random.u32(..10) {
                0..6 => function.by_value.push(variable),
                6..9 => function.by_reference.push(variable),
                _ => {}
            }
        }
        self.budget = self.random.u32(2..7);
        function.body = self.block(Surroundings::FUNCTION, u32::MAX);
        self.program.functions.push(function);
    }

    fn add_entry_point(&mut self) {
        let mut body = self.set_shared_memory();
        for variable in UNIFORMS.chain(PATTERNS).chain(DATA).chain([RESULT]) {
            let value = self.value_for(variable, 1);
            body.push(self.assign(variable, value));
        }
        self.budget = self.random.u32(4..22);
        body.extend(self.block(Surroundings::ENTRY_POINT, u32::MAX));
        body.extend(self.save_variables());
        self.program.functions.push(Function { body, ..Function::default() });
    }
}
