//! A random shader as a tree.
//!
//! Every node has the same few parts, whatever it does, so that shrinking needs no case for each.
//! Operations are named by their SPIR-V opcodes.

use spirv::{BuiltIn, GlslStd450Op, GroupOperation, Op};

/// A shader, its resources and its dispatch.
#[derive(Debug, Clone)]
pub struct Program {
    /// Invocations along each axis, at most 128 in all.
    pub workgroup: [u32; 3],
    pub groups: [u32; 3],
    /// `None` leaves it to the device, and means that the shader cannot tell.
    pub subgroup_size: Option<u32>,
    pub uses_subgroups: bool,
    /// Out-of-range reads of storage buffers give zero, and writes are dropped.
    pub robust: bool,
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
    /// A float that holds a whole number, so that no result depends on rounding.
    Float,
}

/// A scalar, or a vector of 2 to 4.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub length: usize,
}

pub const BOOL: Type = Type { scalar: Scalar::Bool, length: 1 };
pub const WORD: Type = Type { scalar: Scalar::Int(32), length: 1 };

impl Type {
    pub fn bits(self) -> u32 {
        match self.scalar {
            Scalar::Bool => 1,
            Scalar::Int(bits) => bits,
            Scalar::Float => 32,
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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    PushConstants,
    Uniform,
    /// A storage buffer that is only read.
    Input,
    /// A storage buffer that may be written. Barriers order accesses only if it is coherent.
    Output {
        coherent: bool,
    },
    Workgroup,
    Private,
}

impl Class {
    pub fn is_storage_buffer(self) -> bool {
        matches!(self, Self::Input | Self::Output { .. })
    }

    /// Whether the host supplies the bytes.
    pub fn is_external(self) -> bool {
        !matches!(self, Self::Workgroup | Self::Private)
    }
}

/// An array. Its elements are structs, unless there is only one field.
#[derive(Debug, Clone)]
pub struct Memory {
    pub class: Class,
    pub fields: Vec<Field>,
    pub stride: usize,
    pub length: usize,
    pub contents: Contents,
}

#[derive(Debug, Clone, Copy)]
pub struct Field {
    /// `None` is a struct with no members.
    pub ty: Option<Type>,
    pub offset: usize,
}

/// The words that external memory starts with.
#[derive(Debug, Clone)]
pub enum Contents {
    Listed(Vec<u32>),
    Series { first: u32, step: u32 },
}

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

/// A field of an array's element. Its operands are the index, then perhaps a vector's component.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub memory: usize,
    pub field: usize,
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
    Barrier,
    Break,
    Continue,
    Return,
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
    /// This value in every component.
    Constant(u64),
    Variable(usize),
    /// A built-in, or one axis of it.
    BuiltIn(BuiltIn, Option<u32>),
    Load(Access),
    /// Loads the whole element, and takes the field out of it.
    LoadWhole(Access),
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
}

pub const CLUSTER: u32 = 4;

impl Expression {
    pub fn new(ty: Type, operation: Operation, operands: impl Into<Vec<Self>>) -> Self {
        Self { ty, operation, operands: operands.into() }
    }

    pub fn constant(ty: Type, value: u64) -> Self {
        Self::new(ty, Operation::Constant(value & ty.ones()), [])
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
