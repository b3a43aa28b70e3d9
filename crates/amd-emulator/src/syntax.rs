//! Splits the disassembler's text into a mnemonic, operands and modifiers.

use crate::error::{Fault, Result};

/// Special scalar registers, by their numbers in the instruction encoding.
pub const VCC: usize = 106;
pub const TTMP: usize = 108;
pub const NULL: usize = 124;
pub const M0: usize = 125;
pub const EXEC: usize = 126;

/// Modifiers that are either interpreted or, like cache policies, cannot change a result.
const MODIFIERS: &str = "offset offset0 offset1 offen idxen glc slc dlc clamp mul div op_sel \
    op_sel_hi neg_lo neg_hi quad_perm row_shl row_shr row_ror row_mirror row_half_mirror row_share \
    row_xmask row_mask bank_mask bound_ctrl fi dpp8 dmask dim unorm a16 d16 th scope dst_sel dst_unused src0_sel \
    src1_sel format done compr vm high wait_exp wait_vdst wait_va_vdst wait_vm_vsrc";

/// The starts of operands that are names: of export targets, attributes and their parameters.
const NAMES: &str = "mrt pos prim param dual_src_blend attr p0 p10 p20";

/// Where an operand's value is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Place {
    Scalar(usize),
    Vector(usize),
    Scc,
    /// An inline integer, which is sign-extended whatever the operand's type.
    Integer(i64),
    /// An inline float, whose bits depend on the operand's width.
    Float(f64),
    /// A constant that follows the instruction.
    Literal(u64),
    /// The number of the lane that reads it. No syntax gives this.
    Lane,
    Off,
}

#[derive(Debug, Clone, Copy)]
pub struct Operand {
    pub place: Place,
    /// The number of consecutive registers.
    pub dwords: usize,
    /// Whether a 16-bit value is in the register's upper half.
    pub high: bool,
    pub negate: bool,
    pub absolute: bool,
    /// The byte or word of the register that gfx10's SDWA selects.
    pub part: Option<Part>,
    /// Whether that part is sign-extended.
    pub extends_sign: bool,
}

/// Some bits of a dword.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    pub first: u32,
    pub width: u32,
}

impl Part {
    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.width) << self.first
    }

    pub fn extract(self, dword: u32, extends_sign: bool) -> u32 {
        let (at_top, rest) = (dword << (32 - self.width - self.first), 32 - self.width);
        if extends_sign { (at_top as i32 >> rest) as u32 } else { at_top >> rest }
    }
}

impl From<Place> for Operand {
    fn from(place: Place) -> Self {
        let (high, negate, absolute, part, extends_sign) = Default::default();
        Self { place, dwords: 1, high, negate, absolute, part, extends_sign }
    }
}

impl Operand {
    /// The number of its first vector register.
    pub fn vector(self) -> Result<usize> {
        match self.place {
            Place::Vector(register) => Ok(register),
            _ => Err(Fault::Unknown),
        }
    }

    /// The number of its first scalar register.
    pub fn scalar(self) -> Result<usize> {
        match self.place {
            Place::Scalar(register) => Ok(register),
            _ => Err(Fault::Unknown),
        }
    }

    pub fn half(self, high: bool) -> Self {
        Self { high, ..self }
    }

    fn parse(token: &str) -> Option<Self> {
        let within = |open, close| token.strip_prefix(open)?.strip_suffix(close);
        if let Some(place) = constant(within("lit(", ')').unwrap_or(token)) {
            Some(place.into())
        } else if let Some(inner) = token.strip_prefix('-').or_else(|| within("neg(", ')')) {
            Some(Self { negate: true, ..Self::parse(inner)? })
        } else if let Some(inner) = within("sext(", ')') {
            Some(Self { extends_sign: true, ..Self::parse(inner)? })
        } else if let Some(inner) = within("|", '|') {
            Some(Self { absolute: true, ..Self::parse(inner)? })
        } else if let Some((inner, half)) = token.split_once('.') {
            Some(Self::parse(inner)?.half(half == "h"))
        } else {
            let (place, dwords) = register(token)?;
            Some(Self { dwords, ..place.into() })
        }
    }
}

fn constant(token: &str) -> Option<Place> {
    if let Some(digits) = token.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().map(Place::Literal);
    }
    integer(token).map(Place::Integer).or_else(|| token.parse().ok().map(Place::Float))
}

fn integer(token: &str) -> Option<i64> {
    match token.split_once("0x") {
        Some((sign, digits)) => i64::from_str_radix(&format!("{sign}{digits}"), 16).ok(),
        None => token.parse().ok(),
    }
}

fn register(token: &str) -> Option<(Place, usize)> {
    Some(match token {
        "vcc" => (Place::Scalar(VCC), 2),
        "vcc_lo" => (Place::Scalar(VCC), 1),
        "vcc_hi" => (Place::Scalar(VCC + 1), 1),
        "exec" => (Place::Scalar(EXEC), 2),
        "exec_lo" => (Place::Scalar(EXEC), 1),
        "exec_hi" => (Place::Scalar(EXEC + 1), 1),
        "m0" => (Place::Scalar(M0), 1),
        "null" => (Place::Scalar(NULL), 1),
        "src_scc" => (Place::Scc, 1),
        "off" => (Place::Off, 0),
        _ => {
            let (file, range) = token.split_at(token.find(|it: char| !it.is_ascii_alphabetic())?);
            let range = range.trim_matches(['[', ']']);
            let (first, last) = range.split_once(':').unwrap_or((range, range));
            let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
            match file {
                "s" => (Place::Scalar(first), last - first + 1),
                "ttmp" => (Place::Scalar(TTMP + first), last - first + 1),
                "v" => (Place::Vector(first), last - first + 1),
                _ => return None,
            }
        }
    })
}

/// One instruction, or one half of a dual-issue pair.
#[derive(Debug)]
pub struct Text<'t> {
    /// The mnemonic, without the suffixes that name its encoding.
    pub name: &'t str,
    pub operands: Vec<Operand>,
    /// The operands that are neither registers nor constants.
    pub names: Vec<&'t str>,
    modifiers: Vec<(&'t str, &'t str)>,
    /// The low 16 bits of the encoding, for immediates that are printed symbolically.
    pub immediate: u16,
}

impl<'t> Text<'t> {
    pub fn parse(line: &'t str, immediate: u16) -> Result<Self> {
        let mut tokens = tokens(line);
        let name = tokens.next().ok_or(Fault::Unknown)?;
        let name = ["_dpp", "_sdwa", "_e32", "_e64"].into_iter().fold(name, str::trim_end_matches);
        let (operands, names, modifiers) = Default::default();
        let mut text = Self { name, operands, names, modifiers, immediate };
        tokens.try_for_each(|token| text.add(token))?;
        Ok(text)
    }

    fn add(&mut self, token: &'t str) -> Result<()> {
        let (key, value) = token.split_once(':').unwrap_or((token, ""));
        if let Some(scattered) = token.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            tokens(scattered).try_for_each(|token| self.add(token))?;
        } else if let Some(operand) = Operand::parse(token) {
            self.operands.push(operand);
        } else if MODIFIERS.split(' ').any(|known| known == key) {
            self.modifiers.push((key, value));
        } else if NAMES.split(' ').any(|start| token.starts_with(start)) {
            self.names.push(token);
        } else if !token.starts_with("hwreg(") && !token.starts_with("sendmsg(") {
            return Err(Fault::Unknown);
        }
        Ok(())
    }

    pub fn operand(&self, index: usize) -> Result<Operand> {
        self.operands.get(index).copied().ok_or(Fault::Unknown)
    }

    /// The first `N` operands.
    pub fn first<const N: usize>(&self) -> Result<[Operand; N]> {
        self.operands.first_chunk().copied().ok_or(Fault::Unknown)
    }

    pub fn modifier(&self, key: &str) -> Option<&'t str> {
        self.modifiers.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.modifier(key).is_some()
    }

    pub fn number(&self, key: &str) -> Option<i64> {
        integer(self.modifier(key)?)
    }

    /// The numbers of a modifier such as `op_sel:[1,0]`. Empty if it is absent.
    pub fn list(&self, key: &str) -> Vec<usize> {
        let list = self.modifier(key).unwrap_or_default().trim_matches(['[', ']']);
        list.split(',').filter_map(|item| item.parse().ok()).collect()
    }

    /// What a modifier such as `src0_sel:BYTE_2` selects.
    pub fn part(&self, key: &str) -> Option<Part> {
        let (unit, index) = self.modifier(key)?.split_once('_').unwrap_or(("DWORD", "0"));
        let width = 8 << ["BYTE", "WORD", "DWORD"].iter().position(|&known| known == unit)?;
        Some(Part { first: width * index.parse::<u32>().ok()?, width })
    }

    /// Whether an atomic on a buffer or an image gives the old value.
    pub fn returns(&self) -> bool {
        self.has("glc") || self.modifier("th").is_some_and(|hint| hint.ends_with("RETURN"))
    }

    /// One entry of a list of bits.
    pub fn flag(&self, key: &str, index: usize) -> bool {
        self.list(key).get(index) == Some(&1)
    }
}

/// Splits at the commas and spaces that are outside brackets.
fn tokens(line: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let separates = move |character| {
        depth +=
            i32::from(matches!(character, '[' | '(')) - i32::from(matches!(character, ']' | ')'));
        depth == 0 && matches!(character, ',' | ' ')
    };
    line.split(separates).filter(|token| !token.is_empty())
}
