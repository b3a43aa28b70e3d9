//! Makes a random program from a seed.
//!
//! Each program draws its own subset of features, so that those it has meet often. Variables have
//! roles that keep their values uniform, regular across invocations, or arbitrary, which are the
//! three cases that a vectoriser tells apart. A program need only be mostly defined: the reference
//! removes the rest.

mod access;
mod expression;
mod float;
mod fragment;
mod idiom;
mod index;
mod layout;
mod memory;
mod ownership;
mod record;
mod statement;
mod view;

use super::program::{Function, Memory, Program, RESULT, Scalar, Type, WORD};
use fastrand::Rng;
use memory::Role;
use ownership::Ownership;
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
/// A scalar that is set once, in programs that have floats.
const UNIFORM_FLOAT: usize = 12;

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
    /// Most floats are halves. Implies `floats`.
    halves: bool,
    /// Structs that are copied whole.
    records: bool,
    /// Implies `floats` and `records`.
    matrices: bool,
    addresses: bool,
    images: bool,
    /// Outputs are bound several times.
    aliases: bool,
    locks: bool,
    /// Each function has a large array, and one is called many times.
    large_locals: bool,
    /// These two are for fragment shaders.
    demotes: bool,
    kills: bool,
}

struct Generator {
    random: Rng,
    features: Features,
    program: Program,
    /// The functions besides the entry point.
    helpers: usize,
    /// What each memory is for.
    roles: Vec<Role>,
    /// For each memory, which elements an invocation may write.
    owners: Vec<Option<Ownership>>,
    /// Whether the code up to the next barrier reads others' shared elements, and writes none.
    is_sharing: bool,
    /// Whether every invocation should reach the statement that is being made.
    is_uniform_here: bool,
    /// How many more statements to make.
    budget: u32,
    last_id: u32,
}

/// The program with this seed, for a device that has these subgroup sizes. Only a `lenient` one is
/// given aliases, locks and returns before barriers, on which Vulkan promises nothing.
pub fn program(seed: u64, subgroup_sizes: &[u32], lenient: bool) -> Program {
    Generator::new(seed, subgroup_sizes, lenient).finish()
}

/// The fragment shader with this seed.
pub fn fragment_program(seed: u64, subgroup_sizes: &[u32]) -> Program {
    let mut generator = Generator::new(seed, subgroup_sizes, false);
    generator.become_fragment_shader();
    generator.finish()
}

impl Generator {
    fn finish(mut self) -> Program {
        self.add_variables();
        self.add_outputs();
        self.add_memories();
        for _ in 0..self.helpers {
            self.add_function();
        }
        self.add_entry_point();
        self.program
    }

    fn new(seed: u64, subgroup_sizes: &[u32], lenient: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut percent = |chance| random.u32(..100) < chance;
        let (halves, matrices, returns_before_barriers) =
            (percent(16), percent(10), percent(6) && lenient);
        let features = Features {
            other_widths: percent(45),
            vectors: percent(45),
            floats: percent(15) || halves || matrices,
            subgroups: percent(30),
            barriers: percent(35) || returns_before_barriers,
            atomics: percent(25),
            private_arrays: percent(30),
            halves,
            records: percent(if halves { 40 } else { 10 }) || matrices,
            matrices,
            addresses: percent(15),
            images: percent(15),
            aliases: percent(16) && lenient,
            locks: percent(8) && lenient,
            large_locals: percent(6),
            demotes: false,
            kills: false,
        };
        let robust = percent(17) && !features.addresses;
        let fixes_size = percent(if features.locks { 30 } else { 65 }) || features.subgroups;
        // Records are large, and small workgroups may share a vector while they wait for a lock.
        let most_invocations = match features {
            Features { locks: true, .. } if percent(50) => 4,
            Features { records: true, .. } => 64,
            _ => 128,
        };
        let fits = |size: &&[u32; 3]| size.iter().product::<u32>() <= most_invocations;
        let workgroups: Vec<_> = WORKGROUPS.iter().filter(fits).collect();
        let helpers = [0, 0, 1, 2][random.usize(if features.large_locals { 2..4 } else { 0..4 })];
        let size = subgroup_sizes[(random.f64() * subgroup_sizes.len() as f64) as usize];
        let program = Program {
            fragment: None,
            workgroup: *workgroups[random.usize(..workgroups.len())],
            groups: GROUPS[random.usize(..GROUPS.len())],
            subgroup_size: fixes_size.then_some(size),
            uses_subgroups: features.subgroups,
            robust,
            returns_before_barriers,
            variables: Vec::new(),
            memories: Vec::new(),
            functions: Vec::new(),
        };
        Self {
            random,
            features,
            program,
            helpers,
            roles: Vec::new(),
            owners: Vec::new(),
            is_sharing: false,
            is_uniform_here: true,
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

    /// A type that memory can hold.
    fn value_type(&mut self) -> Type {
        let chance = if self.features.halves { 60 } else { 35 };
        if self.features.floats && self.percent(chance) {
            self.float_type()
        } else {
            self.integer_type()
        }
    }

    fn add_variables(&mut self) {
        self.program.variables = vec![WORD; DATA.start];
        for variable in DATA {
            let ty = match self.random.u32(..10) {
                _ if self.features.floats && variable == DATA.start => self.float_type(),
                0 => self.integer_type().of(Scalar::Bool),
                _ => self.value_type(),
            };
            self.program.variables.push(ty);
        }
        if self.features.floats {
            self.program.variables.push(self.program.variables[DATA.start].with_length(1));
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
        // A function that is inlined many times is kept short.
        function.body = match self.features.large_locals {
            true => self.scratch_work(),
            false => self.block(Surroundings::FUNCTION, u32::MAX),
        };
        self.program.functions.push(function);
    }

    fn add_entry_point(&mut self) {
        let mut body = self.set_shared_memory();
        body.extend(self.set_records());
        let float = self.features.floats.then_some(UNIFORM_FLOAT);
        for variable in UNIFORMS.chain(float).chain(PATTERNS).chain(DATA).chain([RESULT]) {
            let value = self.value_for(variable, 1);
            body.push(self.assign(variable, value));
        }
        if self.features.aliases && self.percent(40) {
            body.extend(self.in_place_across_barrier());
        }
        if self.features.large_locals {
            body.extend((0..self.random.u32(2..12)).map(|_| self.call()));
        }
        self.budget = self.random.u32(4..if self.features.floats { 16 } else { 20 });
        body.extend(self.block(Surroundings::ENTRY_POINT, u32::MAX));
        body.extend(self.save_variables());
        body.extend(self.save_records());
        self.program.functions.push(Function { body, ..Function::default() });
    }
}
