//! The `llpc.*` calls: all that is particular to GPUs in the lowered IR. See `docs/ir.md`.

use super::instruction::without_type_suffixes;
use super::signature::{Kind::*, Signature};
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
    /// It reads any memory. Only a back end's own functions do.
    ReadsAnything,
    /// It reads or writes any memory.
    WritesAnything,
    /// Its result depends on which invocations make it together.
    Convergent,
    /// It reads the other invocations of its quad, so it stays under the conditions that it has.
    Quad,
    /// The same, and it reads images.
    QuadReads,
    /// It orders all memory accesses, and invocations make it together.
    Synchronizes,
}

/// Among which invocations a call's result can differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Varies {
    /// Only where its operands do.
    WithOperands,
    /// The same within a subgroup. Another subgroup makes the call at another time.
    WithTime,
    /// Only between subgroups, whatever its operands.
    BySubgroup,
    /// Only between the clusters of lanes whose size is its last operand.
    ByCluster,
    /// Within a subgroup, only where its last operand, a lane, does.
    WithLane,
    /// Between any two, whatever its operands.
    ByInvocation,
}

macro_rules! calls {
    ($($variant:ident = $name:literal ($($parameter:ident),*) -> $result:ident, $effects:ident, $varies:ident;)*) => {
        /// A call that every back end implements.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Call { $($variant),* }

        impl Call {
            /// The name without `llpc.` and without type suffixes.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub(super) fn signature(self) -> Signature {
                match self {
                    $(Self::$variant => Signature { parameters: &[$($parameter),*], result: $result }),*
                }
            }

            pub fn effects(self) -> Effects {
                match self { $(Self::$variant => Effects::$effects),* }
            }

            pub fn varies(self) -> Varies {
                match self { $(Self::$variant => Varies::$varies),* }
            }

            fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

// The one table of calls. `docs/ir.md` says what each means.
calls! {
    LocalId = "local.id" (Axis) -> I32, Speculatable, ByInvocation;
    LocalIndex = "local.index" () -> I32, Speculatable, ByInvocation;
    WorkgroupId = "workgroup.id" (Axis) -> I32, Speculatable, WithOperands;
    NumWorkgroups = "num.workgroups" (Axis) -> I32, Speculatable, WithOperands;
    SubgroupId = "subgroup.id" () -> I32, Speculatable, BySubgroup;
    Lane = "lane" () -> I32, Speculatable, ByInvocation;
    SubgroupSize = "subgroup.size" () -> I32, Speculatable, WithOperands;
    Multiprocessor = "multiprocessor" (Constant) -> I32, Speculatable, BySubgroup;

    Exp2 = "exp2" (F32) -> F32, Speculatable, WithOperands;
    Log2 = "log2" (F32) -> F32, Speculatable, WithOperands;
    Sin = "sin" (F32) -> F32, Speculatable, WithOperands;
    Cos = "cos" (F32) -> F32, Speculatable, WithOperands;
    Rsqrt = "rsqrt" (F32) -> F32, Speculatable, WithOperands;

    PushLoad = "push.load" (I32) -> Data, Pure, WithOperands;
    DescriptorCount = "descriptor.count" (I32) -> I32, Speculatable, WithOperands;
    DescriptorLoad = "descriptor.load" (I32, I32, Constant) -> Data, Pure, WithOperands;

    BufferOffset = "buffer.offset" (I32, I32, Positive, Constant) -> I32, Speculatable, WithOperands;
    BufferRange = "buffer.range" (I32, I32) -> I32, Pure, WithOperands;
    BufferLoadInvariant = "buffer.load.invariant" (I32, I32, I32, Positive) -> Data, Pure, WithOperands;
    BufferLoad = "buffer.load" (I32, I32, I32, Positive) -> Data, Reads, WithOperands;
    BufferLoadCoherent = "buffer.load.coherent" (I32, I32, I32, Positive) -> Data, Writes, WithTime;
    BufferStore = "buffer.store" (I32, I32, I32, Positive, Data) -> Void, Writes, WithOperands;
    BufferStoreCoherent = "buffer.store.coherent" (I32, I32, I32, Positive, Data) -> Void, Writes, WithOperands;
    BufferAtomic = "buffer.atomic" (I32, I32, I32, Positive, Constant, Scalar) -> Scalar, Writes, ByInvocation;
    BufferCompareExchange = "buffer.compare.exchange" (I32, I32, I32, Positive, Scalar, Scalar) -> Scalar, Writes, ByInvocation;

    Texture = "texture" (Constant) -> I64, Speculatable, WithOperands;
    ImageQuery = "image.query" (I32, ImageOperands) -> Data, Pure, WithOperands;
    ImageRead = "image.read" (I32, ImageOperands) -> Data, Reads, WithOperands;
    ImageImplicit = "image.implicit" (I32, ImageOperands) -> Data, QuadReads, ByInvocation;
    ImageAccess = "image.access" (I32, ImageOperands) -> DataOrVoid, Writes, ByInvocation;

    MatrixAccess = "matrix.access" (MatrixOperands) -> DataOrVoid, Synchronizes, ByInvocation;
    MatrixProduct = "matrix.product" (MatrixOperands) -> Data, Convergent, ByInvocation;
    MatrixConvert = "matrix.convert" (MatrixOperands) -> Data, Convergent, ByInvocation;
    MatrixRoutine = "matrix.routine" (MatrixOperands) -> Void, Synchronizes, WithOperands;
    TilesDeal = "tiles.deal" (MatrixOperands) -> Data, Convergent, ByInvocation;
    TilesProduct = "tiles.product" (MatrixOperands) -> Data, Convergent, ByInvocation;
    MatrixLength = "matrix.length" (MatrixOperands) -> I32, Speculatable, WithOperands;

    Ballot = "ballot" (I1) -> I64, Convergent, BySubgroup;
    Broadcast = "broadcast" (Scalar, I32) -> Scalar, Convergent, BySubgroup;
    BroadcastFirst = "broadcast.first" (Scalar) -> Scalar, Convergent, BySubgroup;
    Shuffle = "shuffle" (Scalar, I32) -> Scalar, Convergent, WithLane;
    ShuffleXor = "shuffle.xor" (Scalar, I32) -> Scalar, Convergent, ByInvocation;
    Reduce = "reduce" (Scalar, Constant, Constant) -> Scalar, Convergent, ByCluster;
    ScanInclusive = "scan.inclusive" (Scalar, Constant) -> Scalar, Convergent, ByInvocation;
    ScanExclusive = "scan.exclusive" (Scalar, Constant) -> Scalar, Convergent, ByInvocation;
    Opaque = "opaque" (I1) -> I1, Convergent, WithOperands;

    Barrier = "barrier" () -> Void, Synchronizes, WithOperands;
    SubgroupBarrier = "subgroup.barrier" () -> Void, Synchronizes, WithOperands;
    Fence = "fence" (Constant, Constant) -> Void, Synchronizes, WithOperands;

    Input = "input" (Constant, Constant) -> Word, Speculatable, ByInvocation;
    InputOfVertex = "input.vertex" (Constant, Constant, Axis) -> Word, Speculatable, ByInvocation;
    Interpolate = "interpolate" (Constant, Constant, Constant, Constant) -> F32, Speculatable, ByInvocation;
    InterpolateAtSample = "interpolate.sample" (Constant, Constant, Constant, I32) -> F32, Quad, ByInvocation;
    InterpolateAtOffset = "interpolate.offset" (Constant, Constant, Constant, F32, F32) -> F32, Quad, ByInvocation;
    BuiltIn = "built.in" (Constant, Constant) -> Word, Speculatable, ByInvocation;
    Output = "output" (Constant, Constant, Constant, Word) -> Void, Writes, WithOperands;
    BuiltInOutput = "output.built.in" (Constant, Constant, Word) -> Void, Writes, WithOperands;
    Derivative = "derivative" (F32, Axis, Constant) -> F32, Quad, ByInvocation;
    QuadSwap = "quad.swap" (Scalar, Positive) -> Scalar, Quad, ByInvocation;
    QuadBroadcast = "quad.broadcast" (Scalar, I32) -> Scalar, Quad, ByInvocation;
    Discard = "discard" (I1, Constant) -> Void, Synchronizes, WithOperands;
    IsHelper = "is.helper" () -> I1, Reads, ByInvocation;

    Clock = "clock" (Constant) -> I64, Writes, WithTime;
    Printf = "printf" (Constant, Scalars) -> Void, Writes, WithOperands;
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

    /// Whether they begin with a resource and an element, in a call that is not of images or matrices.
    pub fn names_descriptor(self) -> bool {
        self.accesses_buffer() || matches!(self, Self::BufferRange | Self::DescriptorLoad)
    }

    /// Whether [`ImageCall`](super::ImageCall) describes it.
    pub fn is_image(self) -> bool {
        matches!(self, Self::ImageQuery | Self::ImageRead | Self::ImageImplicit | Self::ImageAccess)
    }

    /// Whether [`StageCall`](super::StageCall) describes it.
    pub fn is_of_graphics(self) -> bool {
        (Self::Input as u32..=Self::IsHelper as u32).contains(&(self as u32))
    }

    /// Whether the active invocations of a subgroup make it together.
    pub fn is_subgroup_operation(self) -> bool {
        matches!(
            self,
            Self::SubgroupBarrier | Self::MatrixAccess | Self::QuadSwap | Self::QuadBroadcast
        ) || (self.effects() == Effects::Convergent && self != Self::Opaque)
    }

    /// Whether the other fragments of a quad must run it too, be they only helpers.
    pub fn reads_quad(self) -> bool {
        matches!(self.effects(), Effects::Quad | Effects::QuadReads)
    }

    pub fn loads_buffer(self) -> bool {
        matches!(self, Self::BufferLoad | Self::BufferLoadInvariant | Self::BufferLoadCoherent)
    }

    pub fn stores_buffer(self) -> bool {
        matches!(self, Self::BufferStore | Self::BufferStoreCoherent)
    }
}

/// Values of LLVM's `memory` attribute.
const READ_ALL: u64 = 0b01_01_01_01;
const MODIFY_ALL: u64 = 0b11_11_11_11;

impl Effects {
    fn apply(self, function: Function<'_>) {
        // LLVM's `memory` attribute has a read and a write bit for each kind of memory. Buffers
        // count as the inaccessible kind, so that they never alias workgroup or private memory,
        // and physical pointers, which can alias them, are left to `Module::alias_buffers`.
        const READ_INACCESSIBLE: u64 = 0b01 << 2;
        const MODIFY_INACCESSIBLE: u64 = 0b11 << 2;
        let (memory, extra) = match self {
            Self::ReadsAnything => (Some(READ_ALL), None),
            Self::WritesAnything => (Some(MODIFY_ALL), None),
            Self::Speculatable => (Some(0), Some("speculatable")),
            Self::Pure => (Some(0), None),
            Self::Reads => (Some(READ_INACCESSIBLE), None),
            Self::Writes => (Some(MODIFY_INACCESSIBLE), None),
            Self::Convergent => (Some(MODIFY_INACCESSIBLE), Some("convergent")),
            Self::Quad => (Some(0), Some("convergent")),
            Self::QuadReads => (Some(READ_INACCESSIBLE), Some("convergent")),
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

    /// A new function that only this module calls. It has no blocks yet.
    pub fn add_routine(self, name: &str, effects: Effects, ty: Type<'c>) -> Function<'c> {
        let function = self.add_function(name, ty);
        function.set_internal();
        effects.apply(function);
        function
    }

    /// Tells LLVM that the calls declared so far may touch what physical pointers point to.
    /// A module that has both needs this before any optimisation.
    pub fn alias_buffers(self) {
        for function in self.functions() {
            match Call::declared_by(function).map(Call::effects) {
                Some(Effects::Reads | Effects::QuadReads) => {
                    function.add_attribute("memory", READ_ALL)
                }
                Some(Effects::Writes) => function.add_attribute("memory", MODIFY_ALL),
                _ => {}
            }
        }
    }
}

impl<'c> Builder<'c> {
    /// Makes `call`. Its name is overloaded on the result, or else on the last argument.
    pub fn llpc(&self, call: Call, result: Type<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let (signature, variadic) = (call.signature(), call.signature().is_variadic());
        let fixed = if variadic { &arguments[..signature.parameters.len() - 1] } else { arguments };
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
