//! The registers that an instruction reads and writes.

use super::{Class, Line};
use std::ops::RangeInclusive;

/// Opcodes that keep some of their destination, or add to it.
const UPDATING: &str = "v_fmac v_mac_ v_pk_fmac v_dual_fmac v_dual_dot2acc v_dot2acc v_dot2c \
    v_dot4c v_dot8c v_writelane v_permlane16 v_permlanex16 v_fma_mixlo v_fma_mixhi v_mad_mixlo \
    v_mad_mixhi v_movreld v_swap s_movreld s_cmov s_addk s_mulk s_bitset s_fmac \
    v_interp_p2_f32_e";

/// Opcodes of the arithmetic units whose first operand is no destination. A `v_cmpx` that names
/// one names `vcc` or `exec`, which are not counted.
const ONLY_READING: &str = "s_cmp s_bitcmp s_setreg s_set_gpr v_cmpx";

/// Opcodes whose second operand is a destination too.
const WITH_CARRY: &str = "v_add_co v_sub_co v_subrev_co v_addc v_subb v_div_scale v_mad_u64 \
    v_mad_i64 v_mad_co";

/// A set of vector registers, in the first two words, and scalar ones.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Registers([u128; 3]);

impl Registers {
    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    pub fn vectors(self) -> u32 {
        self.0[0].count_ones() + self.0[1].count_ones()
    }

    pub fn scalars(self) -> u32 {
        self.0[2].count_ones()
    }

    /// Those that `text` names, as `v3`, `s[4:7]` or `vgpr3`.
    fn named_in(text: &str) -> Self {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"[:".contains(c));
        let mut set = Self::default();
        for bit in words.filter_map(bits_of).flatten() {
            set.0[bit / 128] |= 1 << (bit % 128);
        }
        set
    }
}

fn bits_of(word: &str) -> Option<RangeInclusive<usize>> {
    let (start, end, numbers) = match word.trim_start_matches('[').split_at_checked(1)? {
        ("v", numbers) => (0, 256, numbers),
        ("s", numbers) => (256, 384, numbers),
        _ => return None,
    };
    let numbers = numbers.trim_start_matches("gpr").trim_start_matches('[');
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let bit = |number: &str| Some(start + usize::from(number.parse::<u8>().ok()?));
    Some(bit(first)?..=bit(last).filter(|&bit| bit < end)?)
}

#[derive(Default)]
pub struct Effect {
    pub reads: Registers,
    pub writes: Registers,
    /// What LLVM says has no value from here on.
    pub forgets: Registers,
}

impl Effect {
    pub fn of(line: &Line<'_>) -> Self {
        let Some(class) = line.class else {
            let undefined = line.comment.strip_prefix("implicit-def:").unwrap_or_default();
            return Self { forgets: Registers::named_in(undefined), ..Self::default() };
        };
        let mut effect = Self::default();
        for half in line.code.split(" :: ") {
            let (opcode, operands) = half.split_once(' ').unwrap_or((half, ""));
            let destinations = destinations(class, opcode, operands);
            let is_updated = is_among(opcode, UPDATING)
                || (opcode.contains("_d16") && !opcode.contains("_xy"))
                || (opcode.ends_with("_dpp") && !operands.contains("bound_ctrl"));
            for (index, operand) in operands.split(',').enumerate() {
                let registers = Registers::named_in(operand);
                if index < destinations {
                    effect.writes = effect.writes.union(registers);
                }
                if index >= destinations || is_updated {
                    effect.reads = effect.reads.union(registers);
                }
            }
        }
        effect
    }
}

pub fn is_among(opcode: &str, prefixes: &str) -> bool {
    prefixes.split(' ').any(|prefix| opcode.starts_with(prefix))
}

/// How many of the first operands are written. An atomic that returns its result in the place of
/// its data is taken to read it only, which leaves the same registers live.
fn destinations(class: Class, opcode: &str, operands: &str) -> usize {
    let has = |parts: &[&str]| parts.iter().any(|part| opcode.contains(part));
    let has_one = match class {
        _ if is_among(opcode, WITH_CARRY) => return 2,
        Class::Branch | Class::Control => is_among(opcode, "s_swappc s_sendmsg_rtn"),
        Class::Export => false,
        Class::Lds => has(&["load", "read", "_rtn", "swizzle", "permute"]),
        _ if opcode.starts_with("global_atomic") => {
            operands.contains("glc") || operands.contains("RETURN")
        }
        _ => !has(&["store", "atomic"]) && !is_among(opcode, ONLY_READING),
    };
    has_one.into()
}
