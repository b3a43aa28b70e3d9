//! Gives the instructions that other generations only spell differently the mnemonics of gfx11.

use crate::Generation;

/// Runs of whole words in a mnemonic, each with what stands for it. The first that fits is taken.
type Table = &'static [(&'static str, &'static str)];

const RDNA2_ARITHMETIC: Table = &[
    ("andn1", "and_not0"),
    ("andn2", "and_not1"),
    ("orn1", "or_not0"),
    ("orn2", "or_not1"),
    ("ff1", "ctz"),
    ("flbit_i32_b32", "clz_i32_u32"),
    ("flbit_i32_b64", "clz_i32_u64"),
    ("flbit", "cls"),
    ("ffbl_b32", "ctz_i32_b32"),
    ("ffbh_u32", "clz_i32_u32"),
    ("ffbh_i32", "cls_i32"),
    ("pkrtz", "pk_rtz"),
    ("pknorm", "pk_norm"),
    ("rpi", "nearest"),
    ("flr", "floor"),
    ("legacy", "dx9_zero"),
    ("tru", "t"),
    ("dot2c", "dot2acc"),
    ("dot4c", "dot4"),
    ("dot8c", "dot8"),
];

const RDNA2_LDS: Table = &[
    ("read", "load"),
    ("read2", "load_2addr"),
    ("read2st64", "load_2addr_stride64"),
    ("write", "store"),
    ("write2", "store_2addr"),
    ("write2st64", "store_2addr_stride64"),
    ("wrxchg", "storexchg"),
];

const RDNA2_MEMORY: Table = &[
    ("ubyte", "u8"),
    ("sbyte", "i8"),
    ("byte", "b8"),
    ("ushort", "u16"),
    ("sshort", "i16"),
    ("short", "b16"),
    ("dword", "b32"),
    ("dwordx2", "b64"),
    ("dwordx3", "b96"),
    ("dwordx4", "b128"),
    ("dwordx8", "b256"),
    ("dwordx16", "b512"),
    ("format_d16_hi", "d16_hi_format"),
    ("format_d16", "d16_format"),
];

const RDNA4: Table = &[
    ("s_add_co_ci", "s_addc"),
    ("s_sub_co_ci", "s_subb"),
    ("s_add_co", "s_add"),
    ("s_sub_co", "s_sub"),
    ("export", "exp"),
    ("ds_param", "lds_param"),
    ("addk_co", "addk"),
    ("mad_co", "mad"),
    ("num", ""),
    ("min_int", "smin"),
    ("max_int", "smax"),
    ("min_flt", "fmin"),
    ("max_flt", "fmax"),
    ("add_flt", "fadd"),
    ("uint", ""),
];

/// One instruction, or one half of a dual-issue pair.
pub fn as_gfx11(generation: Generation, text: &str) -> String {
    let (name, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let unit = name.split('_').next().unwrap_or_default();
    let name = match (generation, unit, name.split_once("_atomic_")) {
        (Generation::Rdna3, ..) | (Generation::Rdna2, "image", _) => name.into(),
        (Generation::Rdna4, ..) => respell(name, RDNA4),
        (_, _, Some((unit, operation))) => format!("{unit}_atomic_{}", typed_atomic(operation)),
        (_, "ds", _) => respell(name, RDNA2_LDS),
        _ if name.contains("_load_") || name.contains("_store_") => respell(name, RDNA2_MEMORY),
        _ => respell(name, RDNA2_ARITHMETIC),
    };
    format!("{name} {rest}")
}

fn respell(name: &str, table: Table) -> String {
    let padded = format!("_{name}_");
    let replace = |(old, new): &(&str, &str)| {
        let (before, after) = padded.split_once(&format!("_{old}_"))?;
        let words = [before, new, after].map(|part| part.trim_matches('_'));
        Some(words.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_"))
    };
    table.iter().find_map(replace).unwrap_or_else(|| name.into())
}

/// gfx10 has the type of an atomic before the operation, and `x2` for 64 bits.
fn typed_atomic(operation: &str) -> String {
    let (operation, width) = operation.strip_suffix("_x2").map_or((operation, 32), |it| (it, 64));
    match operation.split_at_checked(1) {
        Some(("s", stem @ ("min" | "max"))) => format!("{stem}_i{width}"),
        Some((class @ ("u" | "f"), stem)) => format!("{stem}_{class}{width}"),
        _ => format!("{operation}_u{width}"),
    }
}
