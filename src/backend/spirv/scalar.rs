//! Scalars, the only values that the output computes with.
//!
//! LLVM makes integers of any width. Each is held zero-extended in 32 or 64 bits, so the output
//! needs no narrow arithmetic. A pointer is an integer: an address, or an offset into its space.

use super::writer::{Writer, ids};
use crate::ir::{Space, Type};
use rspirv::dr::Operand;
use spirv::{GlslStd450Op, Op, Word};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool,
    Int(u32),
    Float(u32),
}

pub const U32: Kind = Kind::Int(32);
pub const U64: Kind = Kind::Int(64);

impl Kind {
    /// The kind of a scalar, or of a vector's lanes.
    pub fn of(ty: Type<'_>) -> Self {
        let scalar = ty.scalar();
        match scalar.space() {
            Some(Space::GLOBAL) => U64,
            Some(_) => U32,
            None if scalar.is_float() => Self::Float(scalar.bits()),
            None if scalar.is_bool() => Self::Bool,
            None => Self::Int(scalar.bits()),
        }
    }

    /// The kinds of the scalars in a value of `ty`.
    pub fn all_of(ty: Type<'_>) -> Vec<Self> {
        match ty.is_struct() {
            true => ty.members().into_iter().flat_map(Self::all_of).collect(),
            false => vec![Self::of(ty); ty.lanes() as usize],
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(bits) | Self::Float(bits) => bits,
        }
    }

    /// The integer that holds this many bits.
    pub fn container(self) -> Self {
        if self.bits() <= 32 { U32 } else { U64 }
    }

    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Scalar {
    pub id: Word,
    pub kind: Kind,
}

impl Scalar {
    /// The same id under another width of the same container.
    pub fn relabel(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }
}

pub fn operands(scalars: &[Scalar]) -> Vec<Operand> {
    scalars.iter().map(|scalar| Operand::IdRef(scalar.id)).collect()
}

impl Writer {
    pub fn constant(&self, kind: Kind, bits: u64) -> Scalar {
        let (op, literal) = match (kind, bits & kind.ones()) {
            (Kind::Bool, 0) => (Op::ConstantFalse, Vec::new()),
            (Kind::Bool, _) => (Op::ConstantTrue, Vec::new()),
            (_, bits) if kind.bits() > 32 => (Op::Constant, vec![bits.into()]),
            (_, bits) => (Op::Constant, vec![(bits as u32).into()]),
        };
        Scalar { id: self.declare(op, Some(self.ty(kind)), literal), kind }
    }

    pub fn u32(&self, value: u32) -> Scalar {
        self.constant(U32, value.into())
    }

    pub fn op(&self, op: Op, kind: Kind, arguments: &[Scalar]) -> Scalar {
        Scalar { id: self.compute(op, self.ty(kind), operands(arguments)), kind }
    }

    /// An operation whose result is of the left operand's kind. It may leave high bits set.
    pub fn binary(&self, op: Op, left: Scalar, right: Scalar) -> Scalar {
        self.op(op, left.kind, &[left, right])
    }

    pub fn with_constant(&self, op: Op, left: Scalar, right: u64) -> Scalar {
        self.binary(op, left, self.constant(left.kind.container(), right))
    }

    pub fn test(&self, op: Op, left: Scalar, right: Scalar) -> Scalar {
        self.op(op, Kind::Bool, &[left, right])
    }

    pub fn select(&self, condition: Scalar, yes: Scalar, no: Scalar) -> Scalar {
        self.op(Op::Select, yes.kind, &[condition, yes, no])
    }

    pub fn glsl(&self, function: GlslStd450Op, arguments: &[Scalar]) -> Scalar {
        let kind = arguments[0].kind;
        Scalar { id: self.extended(function, self.ty(kind), operands(arguments)), kind }
    }

    pub fn load_variable(&self, kind: Kind, pointer: Word) -> Scalar {
        Scalar { id: self.compute(Op::Load, self.ty(kind), ids(&[pointer])), kind }
    }

    /// The vector of `lanes`, or the one scalar.
    pub fn compose(&self, lanes: &[Scalar]) -> Word {
        match lanes {
            [only] => only.id,
            _ => self.compute(
                Op::CompositeConstruct,
                self.vector_type(self.ty(lanes[0].kind), lanes.len()),
                operands(lanes),
            ),
        }
    }

    pub fn extract(&self, kind: Kind, composite: Word, index: u32) -> Scalar {
        let operands = vec![Operand::IdRef(composite), index.into()];
        Scalar { id: self.compute(Op::CompositeExtract, self.ty(kind), operands), kind }
    }

    /// Clears the container's bits above the integer's width.
    pub fn wrap(&self, value: Scalar) -> Scalar {
        match value.kind == value.kind.container() {
            true => value,
            false => self.with_constant(Op::BitwiseAnd, value, value.kind.ones()),
        }
    }

    /// Shifts by the container's unused bits.
    pub fn shift_by_padding(&self, op: Op, value: Scalar) -> Scalar {
        match value.kind.container().bits() - value.kind.bits() {
            0 => value,
            padding => self.with_constant(op, value, padding.into()),
        }
    }

    /// Fills the container with the integer's sign.
    pub fn sign_fill(&self, value: Scalar) -> Scalar {
        self.shift_by_padding(
            Op::ShiftRightArithmetic,
            self.shift_by_padding(Op::ShiftLeftLogical, value),
        )
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Scalar, bits: u32, signed: bool) -> Scalar {
        let (kind, grows) = (Kind::Int(bits), bits >= value.kind.bits());
        let value = if signed && grows { self.sign_fill(value) } else { value };
        let moved = match kind.container() == value.kind.container() {
            true => value.relabel(kind),
            false => self.op(if signed { Op::SConvert } else { Op::UConvert }, kind, &[value]),
        };
        if grows && !signed { moved } else { self.wrap(moved) }
    }

    /// The bits of any scalar, as an integer.
    pub fn bits_of(&self, value: Scalar) -> Scalar {
        let kind = Kind::Int(value.kind.bits());
        match value.kind {
            Kind::Int(_) => value,
            Kind::Bool => self.select(value, self.constant(kind, 1), self.constant(kind, 0)),
            Kind::Float(16) => {
                let pair = self.compose(&[value, self.constant(value.kind, 0)]);
                Scalar { id: self.compute(Op::Bitcast, self.ty(kind), ids(&[pair])), kind }
            }
            Kind::Float(_) => self.op(Op::Bitcast, kind, &[value]),
        }
    }

    /// The scalar of `kind` that has the bits of an integer of its width.
    pub fn with_bits(&self, kind: Kind, bits: Scalar) -> Scalar {
        match kind {
            Kind::Int(_) => bits,
            Kind::Bool => self.test(Op::INotEqual, bits, self.u32(0)),
            Kind::Float(16) => {
                let pair = self.compute(
                    Op::Bitcast,
                    self.vector_type(self.ty(kind), 2),
                    operands(&[bits]),
                );
                self.extract(kind, pair, 0)
            }
            Kind::Float(_) => self.op(Op::Bitcast, kind, &[bits]),
        }
    }

    /// Reads the bits of equal `pieces`, lowest first, as `count` scalars of `kind`.
    pub fn repack(&self, pieces: &[Scalar], kind: Kind, count: u32) -> Vec<Scalar> {
        if pieces[0].kind == kind {
            return pieces.to_vec();
        }
        let (from, to) = (pieces[0].kind.bits(), kind.bits());
        let pieces: Vec<_> = pieces.iter().map(|&piece| self.bits_of(piece)).collect();
        let shifted = |op, value, by: u32| {
            if by == 0 { value } else { self.with_constant(op, value, by.into()) }
        };
        let gather = |start: u32| {
            let overlapping = (0..)
                .step_by(from as usize)
                .zip(&pieces)
                .filter(|&(at, _): &(u32, _)| at < start + to && start < at + from);
            let parts = overlapping.map(|(at, &piece)| {
                let low = self.resize(
                    shifted(Op::ShiftRightLogical, piece, start.saturating_sub(at)),
                    to,
                    false,
                );
                let placed = shifted(Op::ShiftLeftLogical, low, at.saturating_sub(start));
                if at > start && at + from > start + to { self.wrap(placed) } else { placed }
            });
            let bits = parts.reduce(|low, high| self.binary(Op::BitwiseOr, low, high));
            self.with_bits(kind, bits.unwrap_or_else(|| self.constant(Kind::Int(to), 0)))
        };
        (0..count).map(|lane| gather(lane * to)).collect()
    }
}
