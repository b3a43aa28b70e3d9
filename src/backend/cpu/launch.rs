//! How invocations are dealt out to vectors.

use super::{Isa, MIN_SUBGROUP_SIZE, costs};
use crate::ir::{Call, Cfg, Function, Opcode, Space, Uniformity, Value};
use crate::model::Reflection;

#[derive(Debug, Clone, Copy)]
pub struct Launch {
    /// The shader's workgroup size.
    pub size: [u32; 3],
    /// The subgroup size that the shader sees.
    pub subgroup_size: u32,
    /// Workgroups too small to fill a vector run side by side, so many at a time along x.
    pub packed_groups: u32,
    /// `None` unless the vectoriser will meet image calls.
    pub images: Option<Images>,
    /// The invocations in a row of the packed workgroups, if they run row by row, not one by one.
    pub row: Option<u32>,
}

/// What a shader's image calls mean for its vectors.
#[derive(Debug, Clone, Copy)]
pub struct Images {
    /// Whether workgroups along x are likely to be many, and to use texels that lie side by side.
    pub have_rows: bool,
    /// Whether what each read takes from memory is known to fill few registers.
    pub are_light: bool,
}

impl Launch {
    pub fn new(size: [u32; 3], subgroup_size: u32) -> Self {
        Self { size, subgroup_size, packed_groups: 1, images: None, row: None }
    }

    /// Puts as many workgroups side by side as fit a register, unless their invocations cooperate.
    /// With images and other grids, it is as many as make a long row.
    pub fn pack(
        &mut self,
        function: Function<'_>,
        reflection: &Reflection,
        isa: Isa,
        has_global_ids: impl FnOnce() -> bool,
    ) {
        let mut globals = function.module().globals().into_iter();
        let cooperates = reflection.uses_subgroups
            || reflection.may_wait
            || Call::all_in(function).iter().any(|&(call, _)| call == Call::Barrier)
            || globals.any(|global| global.ty().space() == Some(Space::WORKGROUP));
        if cooperates {
            return;
        }
        let walks_images = self.images.is_some_and(|images| images.have_rows);
        let has_pattern = self.size[0].is_power_of_two() || has_global_ids();
        let has_rows = has_pattern && (walks_images || self.walks_grid(function, isa));
        // A row is whole workgroups and whole vectors.
        let step =
            self.size[0] << costs::WIDEST.ilog2().saturating_sub(self.size[0].trailing_zeros());
        self.row = (has_rows && step <= costs::IMAGE_ROW).then(|| costs::IMAGE_ROW / step * step);
        self.packed_groups = match self.row {
            Some(row) => row / self.size[0],
            None => (isa.lanes() / self.size.iter().product::<u32>()).max(1),
        };
    }

    /// Whether the workgroup is a tile of a grid, with rows too short for a vector. Where lanes leave
    /// a loop at different times, a tile is better, since its lanes are more alike.
    fn walks_grid(self, function: Function<'_>, isa: Isa) -> bool {
        let stays_together =
            || !Uniformity::of_subgroup(&Cfg::new(function)).divergence.loops.contains(&true);
        let is_tile = self.size[1] * self.size[2] > 1
            && (MIN_SUBGROUP_SIZE..2 * isa.lanes()).contains(&self.size[0]);
        is_tile && stays_together()
    }

    /// The instructions that give `gl_GlobalInvocationID.x`.
    pub fn global_ids(self, function: Function<'_>) -> Vec<Value<'_>> {
        let reads_x =
            |value: Value<'_>, call| Call::of(value) == Some(call) && value.operand(0).is_zero();
        let is_start = |start: Value<'_>| {
            start.is(Opcode::Mul)
                && reads_x(start.operand(0), Call::WorkgroupId)
                && start.operand(1).as_u64() == Some(self.size[0].into())
        };
        let is_id = |sum: &Value<'_>| {
            sum.is(Opcode::Add)
                && is_start(sum.operand(0))
                && reads_x(sum.operand(1), Call::LocalId)
        };
        function.instructions().into_iter().filter(is_id).collect()
    }

    /// The invocations that run as one workgroup. Each row of packed workgroups does.
    pub fn invocations(self) -> u32 {
        self.row.unwrap_or(self.size.iter().product::<u32>() * self.packed_groups)
    }

    /// How many such rows there are.
    pub fn rows(self) -> u32 {
        self.row.map_or(1, |_| self.size[1] * self.size[2])
    }
}
