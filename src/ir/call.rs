//! The `llpc.*` calls: all that is particular to GPUs in the lowered IR. See `docs/ir.md`.

use super::instruction::without_type_suffixes;
use super::{Builder, Function, Module, Type, Value};

/// What LLVM may assume about a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effects {
    /// None at all: it may run even where the shader would not run it.
    Speculatable,
    /// It reads only memory that never changes, so equal calls give equal results.
    Pure,
    /// It reads buffers or images.
    Reads,
    /// It reads or writes buffers or images, or must not be merged with an equal call.
    Writes,
    /// Its result depends on which invocations make it together.
    Convergent,
    /// It orders all memory accesses, and invocations make it together.
    Synchronizes,
}

macro_rules! calls {
    ($($effects:ident { $($variant:ident = $name:literal),* $(,)? })*) => {
        /// A call that every back end implements.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Call { $($($variant,)*)* }

        impl Call {
            /// The name without `llpc.` and without type suffixes.
            pub fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            pub fn effects(self) -> Effects {
                match self { $($(Self::$variant)|* => Effects::$effects,)* }
            }

            fn named(name: &str) -> Option<Self> {
                match name { $($($name => Some(Self::$variant),)*)* _ => None }
            }
        }
    };
}

calls! {
    Speculatable {
        LocalId = "local.id",
        LocalIndex = "local.index",
        WorkgroupId = "workgroup.id",
        NumWorkgroups = "num.workgroups",
        SubgroupId = "subgroup.id",
        Lane = "lane",
        SubgroupSize = "subgroup.size",
        DescriptorCount = "descriptor.count",
        BufferOffset = "buffer.offset",
        Exp2 = "exp2",
        Log2 = "log2",
        Sin = "sin",
        Cos = "cos",
        Rsqrt = "rsqrt",
    }
    Pure {
        PushLoad = "push.load",
        BufferLoadInvariant = "buffer.load.invariant",
        BufferRange = "buffer.range",
        DescriptorLoad = "descriptor.load",
        ImageQuery = "image.query",
    }
    Reads {
        BufferLoad = "buffer.load",
        ImageRead = "image.read",
    }
    Writes {
        BufferLoadCoherent = "buffer.load.coherent",
        BufferStore = "buffer.store",
        BufferStoreCoherent = "buffer.store.coherent",
        BufferAtomic = "buffer.atomic",
        BufferCompareExchange = "buffer.compare.exchange",
        ImageAccess = "image.access",
        Clock = "clock",
        Printf = "printf",
    }
    Convergent {
        Ballot = "ballot",
        Broadcast = "broadcast",
        BroadcastFirst = "broadcast.first",
        Shuffle = "shuffle",
        ShuffleXor = "shuffle.xor",
        Reduce = "reduce",
        ScanInclusive = "scan.inclusive",
        ScanExclusive = "scan.exclusive",
        Opaque = "opaque",
    }
    Synchronizes {
        Barrier = "barrier",
        SubgroupBarrier = "subgroup.barrier",
        Fence = "fence",
    }
}

impl Call {
    /// The call that `instruction` makes, if it is one of these.
    pub fn of(instruction: Value<'_>) -> Option<Self> {
        Self::declared_by(instruction.callee()?)
    }

    pub fn declared_by(function: Function<'_>) -> Option<Self> {
        Self::named(without_type_suffixes(function.name().strip_prefix("llpc.")?))
    }

    /// Each of these calls in `function`, in order.
    pub fn all_in(function: Function<'_>) -> Vec<(Self, Value<'_>)> {
        let instructions = function.blocks().into_iter().flat_map(|block| block.instructions());
        instructions.filter_map(|call| Some((Self::of(call)?, call))).collect()
    }

    /// Whether the arguments begin with a buffer's resource, element, offset and alignment.
    pub fn accesses_buffer(self) -> bool {
        self.loads_buffer()
            || self.stores_buffer()
            || matches!(self, Self::BufferAtomic | Self::BufferCompareExchange)
    }

    /// Whether [`ImageCall`](super::ImageCall) describes it.
    pub fn is_image(self) -> bool {
        matches!(self, Self::ImageQuery | Self::ImageRead | Self::ImageAccess)
    }

    /// Whether the active invocations of a subgroup make it together.
    pub fn is_subgroup_operation(self) -> bool {
        self == Self::SubgroupBarrier
            || (self.effects() == Effects::Convergent && self != Self::Opaque)
    }

    pub fn loads_buffer(self) -> bool {
        matches!(self, Self::BufferLoad | Self::BufferLoadInvariant | Self::BufferLoadCoherent)
    }

    pub fn stores_buffer(self) -> bool {
        matches!(self, Self::BufferStore | Self::BufferStoreCoherent)
    }
}

impl Effects {
    fn apply(self, function: Function<'_>) {
        // LLVM's `memory` attribute has a read and a write bit for each kind of memory. Buffers
        // count as the inaccessible kind, so that they never alias workgroup or private memory,
        // and physical pointers, which can alias them, are left to `Module::alias_buffers`.
        const READ_INACCESSIBLE: u64 = 0b01 << 2;
        const MODIFY_INACCESSIBLE: u64 = 0b11 << 2;
        let (memory, extra) = match self {
            Self::Speculatable => (Some(0), Some("speculatable")),
            Self::Pure => (Some(0), None),
            Self::Reads => (Some(READ_INACCESSIBLE), None),
            Self::Writes => (Some(MODIFY_INACCESSIBLE), None),
            Self::Convergent => (Some(MODIFY_INACCESSIBLE), Some("convergent")),
            Self::Synchronizes => (None, Some("convergent")),
        };
        if let Some(memory) = memory {
            function.add_attribute("memory", memory);
        }
        for name in ["nounwind", "willreturn"].into_iter().chain(extra) {
            function.add_attribute(name, 0);
        }
    }
}

impl<'c> Module<'c> {
    /// The function `name`, declared with `effects` if the module does not have it yet.
    pub fn declare(
        self,
        name: &str,
        effects: Effects,
        ty: impl FnOnce() -> Type<'c>,
    ) -> Function<'c> {
        self.function(name).unwrap_or_else(|| {
            let function = self.add_function(name, ty());
            effects.apply(function);
            function
        })
    }

    /// Tells LLVM that the calls declared so far may touch what physical pointers point to.
    /// A module that has both needs this before any optimisation.
    pub fn alias_buffers(self) {
        const READ_ALL: u64 = 0b01_01_01_01;
        const MODIFY_ALL: u64 = 0b11_11_11_11;
        for function in self.functions() {
            match Call::declared_by(function).map(Call::effects) {
                Some(Effects::Reads) => function.add_attribute("memory", READ_ALL),
                Some(Effects::Writes) => function.add_attribute("memory", MODIFY_ALL),
                _ => {}
            }
        }
    }
}

impl<'c> Builder<'c> {
    /// Makes `call`. Its name is overloaded on the result, or else on the last argument.
    pub fn llpc(&self, call: Call, result: Type<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let variadic = call == Call::Printf || call.is_image();
        let fixed = if variadic { &arguments[..1] } else { arguments };
        let overload = if result.is_void() {
            fixed.last().filter(|_| !variadic).map(|last| last.ty())
        } else {
            Some(result)
        };
        let name = match overload {
            Some(ty) => format!("llpc.{}.{}", call.name(), ty.mangled()),
            None => format!("llpc.{}", call.name()),
        };
        let ty = || result.function(&fixed.iter().map(|a| a.ty()).collect::<Vec<_>>(), variadic);
        self.call(self.declare(&name, call.effects(), ty), arguments)
    }
}

/// The operation of a subgroup reduction or scan. Calls carry it as `op as u32`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReduceOp {
    Add,
    Mul,
    SMin,
    SMax,
    UMin,
    UMax,
    And,
    Or,
    Xor,
    FAdd,
    FMul,
    FMin,
    FMax,
}

impl ReduceOp {
    pub fn from_code(code: u64) -> Option<Self> {
        use ReduceOp::*;
        [Add, Mul, SMin, SMax, UMin, UMax, And, Or, Xor, FAdd, FMul, FMin, FMax]
            .get(code as usize)
            .copied()
    }

    /// The value of `ty` that changes nothing, as SPIR-V defines it.
    pub fn identity(self, ty: Type<'_>) -> Value<'_> {
        let sign = 1 << (ty.scalar().bits() - 1);
        match self {
            Self::Add | Self::UMax | Self::Or | Self::Xor | Self::FAdd => ty.zero(),
            Self::Mul => ty.int(1),
            Self::SMin => ty.int(sign - 1),
            Self::SMax => ty.int(sign),
            Self::UMin | Self::And => ty.ones(),
            Self::FMul => ty.float(1.0),
            Self::FMin => ty.float(f64::INFINITY),
            Self::FMax => ty.float(f64::NEG_INFINITY),
        }
    }

    pub fn combine<'c>(self, b: &Builder<'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match self {
            Self::Add => b.add(left, right),
            Self::Mul => b.mul(left, right),
            Self::SMin => b.math("smin", &[left, right]),
            Self::SMax => b.math("smax", &[left, right]),
            Self::UMin => b.math("umin", &[left, right]),
            Self::UMax => b.math("umax", &[left, right]),
            Self::And => b.and(left, right),
            Self::Or => b.or(left, right),
            Self::Xor => b.xor(left, right),
            Self::FAdd => b.fadd(left, right),
            Self::FMul => b.fmul(left, right),
            Self::FMin => b.math("minnum", &[left, right]),
            Self::FMax => b.math("maxnum", &[left, right]),
        }
    }
}

/// Who sees the order that an `llpc.fence` makes. Calls carry it as `scope as u32`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FenceScope {
    Subgroup,
    Workgroup,
    Device,
}

impl FenceScope {
    pub fn from_code(code: u64) -> Option<Self> {
        [Self::Subgroup, Self::Workgroup, Self::Device].get(code as usize).copied()
    }
}

bitflags::bitflags! {
    /// What an `llpc.fence` orders.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct FenceSemantics: u32 {
        const ACQUIRE = 1;
        const RELEASE = 2;
        const WORKGROUP_MEMORY = 4;
        /// Buffers and images.
        const GLOBAL_MEMORY = 8;
    }
}
