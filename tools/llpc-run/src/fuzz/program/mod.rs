//! A random shader as a tree.
//!
//! Every node has the same few parts, whatever it does, so that shrinking needs no case for each.
//! Operations are named by their SPIR-V opcodes.

mod fragment;
mod memory;

pub use fragment::*;
pub use memory::*;

use half::f16;
use spirv::{BuiltIn, GlslStd450Op, GroupOperation, Op};

/// A shader, its resources and its dispatch.
#[derive(Debug, Clone)]
pub struct Program {
    /// `None` in a compute shader.
    pub fragment: Option<Fragment>,
    /// Invocations along each axis, at most 128 in all.
    pub workgroup: [u32; 3],
    pub groups: [u32; 3],
    /// `None` leaves it to the device, and means that the shader cannot tell.
    pub subgroup_size: Option<u32>,
    pub uses_subgroups: bool,
    /// Out-of-range reads of storage buffers give zero, and writes are dropped.
    pub robust: bool,
    /// Barriers wait only for the invocations that have not ended. Vulkan does not promise it.
    pub returns_before_barriers: bool,
    /// Every function has its own copy of these, which start as zero.
    pub variables: Vec<Type>,
    pub memories: Vec<Memory>,
    /// Each calls only those before it. The last is the entry point.
    pub functions: Vec<Function>,
}

impl Program {
    /// The invocations of one workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup.iter().product()
    }

    pub fn view(&self, path: Path) -> View {
        self.memories[path.memory].views[path.view]
    }

    pub fn field(&self, access: Access) -> Field {
        self.memories[access.path.memory].fields[access.field]
    }

    /// The views whose addresses come before the pushed words, in their order.
    pub fn addressed(&self) -> impl Iterator<Item = Path> {
        let paths = |memory: usize| {
            (0..self.memories[memory].views.len()).map(move |view| Path { memory, view })
        };
        (0..self.memories.len()).flat_map(paths).filter(|&path| self.view(path).route.is_physical())
    }

    /// Whether an index may lie outside `memory`.
    pub fn is_robust(&self, memory: &Memory) -> bool {
        let is_bound = |view: &View| view.route == Route::Variable;
        self.robust && memory.class.is_storage_buffer() && memory.views.iter().all(is_bound)
    }

    /// Calls `visit` on every block, outer ones first.
    pub fn for_each_block(&mut self, visit: &mut impl FnMut(&mut Block)) {
        fn walk(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
            visit(block);
            for inner in block.iter_mut().flat_map(|statement| &mut statement.blocks) {
                walk(inner, visit);
            }
        }
        self.functions.iter_mut().rev().for_each(|function| walk(&mut function.body, visit));
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// An integer of this many bits. The operation decides whether it has a sign.
    Int(u32),
    /// A float of this many bits.
    Float(u32),
}

/// A scalar, or a vector of 2 to 4.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub length: usize,
}

pub const BOOL: Type = Type { scalar: Scalar::Bool, length: 1 };
pub const WORD: Type = Type { scalar: Scalar::Int(32), length: 1 };
pub const ADDRESS: Type = Type { scalar: Scalar::Int(64), length: 1 };
pub const FLOAT: Type = Type { scalar: Scalar::Float(32), length: 1 };

impl Type {
    pub fn bits(self) -> u32 {
        match self.scalar {
            Scalar::Bool => 1,
            Scalar::Int(bits) | Scalar::Float(bits) => bits,
        }
    }

    /// The bytes of one component.
    pub fn component_size(self) -> usize {
        self.bits() as usize / 8
    }

    /// A component with every bit set.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn of(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    pub fn with_length(self, length: usize) -> Self {
        Self { length, ..self }
    }

    /// The same kind of number in another width.
    pub fn with_bits(self, bits: u32) -> Self {
        self.of(if self.is_float() { Scalar::Float(bits) } else { Scalar::Int(bits) })
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::Float(_))
    }

    /// An integer component, taken to have a sign.
    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        ((bits << unused) as i64) >> unused
    }

    /// The bits of the component that is nearest to `number`. Halves go by way of floats.
    pub fn encode(self, number: f64) -> u64 {
        match self.scalar {
            Scalar::Float(16) => f16::from_f32(number as f32).to_bits().into(),
            Scalar::Float(32) => (number as f32).to_bits().into(),
            Scalar::Float(_) => number.to_bits(),
            _ => number as i64 as u64 & self.ones(),
        }
    }

    /// The value of a float component.
    pub fn decode(self, bits: u64) -> f64 {
        match self.bits() {
            16 => f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }
}

/// The memory that holds the push constants.
pub const PUSH_CONSTANTS: usize = 0;

/// The variable whose value a function returns.
pub const RESULT: usize = 0;

#[derive(Debug, Clone, Default)]
pub struct Function {
    /// The variables that start with the values of the first parameters.
    pub by_value: Vec<usize>,
    /// The variables that the remaining parameters point to.
    pub by_reference: Vec<usize>,
    pub body: Block,
}

pub type Block = Vec<Statement>;

#[derive(Debug, Clone)]
pub struct Statement {
    /// Different for each statement of a program.
    pub id: u32,
    pub action: Action,
    pub operands: Vec<Expression>,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
pub enum Action {
    /// Sets a variable.
    Assign(usize),
    /// Operands: the value, then the access's.
    Store(Access),
    /// Operands as for a store. The old value may go to a variable.
    Atomic(Access, Op, Option<usize>),
    /// Counts field 0 of a memory's element up, and adds the square of the old count to field 1.
    /// Which invocation draws which ticket is open, but the sum is not. Operand: the index.
    Ticket(usize),
    /// Takes the lock in field 0 of a memory's element, adds to field 1 with a plain load and store,
    /// and releases the lock. Operands: the addend and the index.
    LockedSum(usize, Spin),
    /// Operands: the index of `to` and of `from`. If the manner chooses, also that of `other`, and
    /// the condition for taking `from`.
    Copy(Transfer),
    /// Operand: the condition. Blocks: then and else.
    If,
    /// Operand: the condition to go on. Blocks: the body, and what follows it or a `Continue`.
    Loop {
        tests_first: bool,
    },
    /// Operand: the selector. A block for each case.
    Switch(Vec<Case>),
    /// Operands: the values to pass.
    Call {
        function: usize,
        references: Vec<usize>,
        result: usize,
    },
    /// Sets the colour at a location. Operand: the value.
    Export(usize),
    /// `OpKill`, `OpTerminateInvocation` or `OpDemoteToHelperInvocation`.
    Discard(Op),
    Barrier,
    Break,
    Continue,
    Return,
}

/// Where a lock is released.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spin {
    /// In the loop that tries to take it, before a `break`.
    Break,
    /// In that loop, which then ends on a flag.
    Flag,
    /// After that loop. Only one invocation of a workgroup may wait in it.
    Wait,
}

/// A copy between memories that have the same fields, in whatever layout.
#[derive(Debug, Clone, Copy)]
pub struct Transfer {
    pub to: Access,
    pub from: Access,
    pub other: Access,
    pub manner: Manner,
}

/// How a copy travels. All but the last two take the whole element.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Value,
    /// By `OpCopyMemory`, if the layouts are the same.
    Memory,
    Select,
    Phi,
    Call,
    Matrix,
    Transpose,
}

impl Manner {
    /// Whether it has two sources.
    pub fn chooses(self) -> bool {
        matches!(self, Self::Select | Self::Phi | Self::Call)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Case {
    /// `None` is the default.
    pub label: Option<u32>,
    pub falls_through: bool,
}

#[derive(Debug, Clone)]
pub struct Expression {
    pub ty: Type,
    pub operation: Operation,
    pub operands: Vec<Expression>,
}

#[derive(Debug, Clone, Copy)]
pub enum Operation {
    /// These bits in every component.
    Constant(u64),
    Variable(usize),
    /// A built-in, or one axis of it.
    BuiltIn(BuiltIn, Option<u32>),
    Load(Access),
    /// Loads the whole element, and takes the field out of it.
    LoadWhole(Access),
    /// Multiplies a matrix and a vector. Operands: the element's index, and the vector.
    Product(Access, Op),
    /// An instruction that works on each component.
    Core(Op),
    Extended(GlslStd450Op),
    Construct,
    /// These components of a vector.
    Swizzle([u32; 4]),
    /// A vote, a ballot, a broadcast or a shuffle.
    Subgroup(Op),
    /// A reduction or a scan. A clustered one has clusters of [`CLUSTER`].
    Fold(Op, GroupOperation),
    /// One of [`Fragment::inputs`].
    Input(usize),
    Derivative(Op),
    IsHelper,
}

pub const CLUSTER: u32 = 4;

impl Expression {
    pub fn new(ty: Type, operation: Operation, operands: impl Into<Vec<Self>>) -> Self {
        Self { ty, operation, operands: operands.into() }
    }

    pub fn constant(ty: Type, value: u64) -> Self {
        Self::new(ty, Operation::Constant(value & ty.ones()), [])
    }

    pub fn number(ty: Type, value: f64) -> Self {
        Self::constant(ty, ty.encode(value))
    }

    pub fn word(value: u32) -> Self {
        Self::constant(WORD, value.into())
    }

    pub fn built_in(name: BuiltIn, axis: Option<u32>) -> Self {
        Self::new(WORD, Operation::BuiltIn(name, axis), [])
    }

    /// `self op other`, in the type of `self`.
    pub fn with(self, op: Op, other: Self) -> Self {
        Self::new(self.ty, Operation::Core(op), [self, other])
    }

    /// `self op value`, in the type of `self`.
    pub fn by(self, op: Op, value: impl Into<u64>) -> Self {
        let other = Self::constant(self.ty, value.into());
        self.with(op, other)
    }

    pub fn compare(self, op: Op, other: Self) -> Self {
        Self::new(self.ty.of(Scalar::Bool), Operation::Core(op), [self, other])
    }

    /// The same vector in another scalar type, if it is not in that already.
    pub fn convert(self, op: Op, scalar: Scalar) -> Self {
        if self.ty.scalar == scalar {
            return self;
        }
        Self::new(self.ty.of(scalar), Operation::Core(op), [self])
    }
}
