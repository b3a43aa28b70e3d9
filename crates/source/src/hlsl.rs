//! HLSL through glslang, which would make an empty shader for an entry point that is missing, and
//! one binding of the registers `b0`, `t0` and `u0`.

use crate::glslang::Input;
use crate::{Error, Options, Result, Shader};
use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{Decoration, Op, Word};
use std::collections::{BTreeMap, BTreeSet};

/// The letter of each class of registers, and glslang's name for it.
const CLASSES: [(char, &str); 4] =
    [('b', "cbuffer"), ('t', "texture"), ('u', "uav"), ('s', "sampler")];

/// What is added to the binding of each resource, by the class of its register.
///
/// Parsed from a list such as `t=16,u=32`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RegisterShifts([u16; CLASSES.len()]);

impl std::str::FromStr for RegisterShifts {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let mut shifts = Self::default();
        for item in list.split(',') {
            let parsed = split_register(item)
                .and_then(|(class, rest)| Some((class, rest.strip_prefix('=')?.parse().ok()?)));
            let (class, shift) = parsed.ok_or_else(|| Error::UnknownShift(item.into()))?;
            shifts.0[class] = shift;
        }
        Ok(shifts)
    }
}

/// The class that the first letter names, and the rest.
fn split_register(text: &str) -> Option<(usize, &str)> {
    let letter = text.chars().next()?.to_ascii_lowercase();
    Some((CLASSES.iter().position(|&(known, _)| known == letter)?, &text[1..]))
}

pub fn compile(input: Input<'_>, options: &Options) -> Result<Shader> {
    // A fault in the text shows again, and is worded better, when it is compiled.
    let expanded = input.run(options, |command| _ = command.args(["-D", "-E"])).unwrap_or_default();
    let tokens = tokens(&expanded);
    let entries =
        if options.stage == crate::Stage::Compute { entry_points(&tokens) } else { Vec::new() };
    let entry = match (&options.entry_point, &entries[..]) {
        (Some(named), _) => named,
        (None, &[only]) => only,
        (None, _) => "main",
    };
    // Without the last flag, all resources that name no register would share binding 0.
    let mut flags =
        ["-D", "-e", entry, "--hlsl-iomap", "--auto-map-bindings"].map(String::from).to_vec();
    for ((_, class), shift) in CLASSES.iter().zip(options.register_shifts.0) {
        flags.extend([format!("--shift-{class}-binding"), shift.to_string()]);
    }
    let outcome = input.compile(options, &flags);
    if let Ok((_, report)) | Err(Error::Rejected(report)) = &outcome
        && report.contains("Entry point not found")
    {
        return Err(Error::Rejected(match &entries[..] {
            [] if options.stage != crate::Stage::Compute => {
                format!("there is no function `{entry}`")
            }
            [] => format!("there is no function `{entry}`, and none has `numthreads`"),
            _ => format!("there is no function `{entry}`: name one of {}", entries.join(", ")),
        }));
    }
    let (shader, _) = outcome?;
    check_bindings(&shader.spirv, &tokens, options.register_shifts)?;
    Ok(shader)
}

/// Words and single signs.
fn tokens(text: &str) -> Vec<&str> {
    let is_sign = |c: char| !(c.is_alphanumeric() || c == '_');
    let pieces = text.split_inclusive(is_sign).flat_map(|piece| {
        let word = piece.trim_end_matches(is_sign);
        [word, piece[word.len()..].trim()]
    });
    pieces.filter(|token| !token.is_empty()).collect()
}

/// The functions with a `numthreads` attribute: each name is before the first `(` outside `[ ]`.
fn entry_points<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let (mut entries, mut depth, mut is_marked) = (Vec::new(), 0, false);
    for pair in tokens.windows(2) {
        match *pair {
            ["[", _] => depth += 1,
            ["]", _] => depth -= 1,
            [word, "("] if depth > 0 => is_marked |= word.eq_ignore_ascii_case("numthreads"),
            [name, "("] if std::mem::take(&mut is_marked) => entries.push(name),
            _ => {}
        }
    }
    entries
}

/// Refuses resources that share a binding because registers of different classes have its number.
/// A texture may share one with its sampler, and `vk::binding` may make aliases on purpose.
fn check_bindings(spirv: &[u8], tokens: &[&str], shifts: RegisterShifts) -> Result<()> {
    let mut registers = BTreeMap::<u32, BTreeSet<String>>::new();
    for window in tokens.windows(3) {
        if let ["register", "(", register] = *window
            && let Some((class, number)) = split_register(register)
            && let Ok(number) = number.parse::<u16>()
        {
            let binding = u32::from(number) + u32::from(shifts.0[class]);
            registers.entry(binding).or_default().insert(register.to_ascii_lowercase());
        }
    }
    let mut module = Instructions::default();
    rspirv::binary::parse_bytes(spirv, &mut module)
        .map_err(|cause| Error::Rejected(format!("glslang's module cannot be read: {cause}")))?;
    for ((set, binding), mut types) in used_bindings(&module.0) {
        types.sort_by_key(|&op| op as u32);
        let is_shared = types.len() > 1 && types != [Op::TypeImage, Op::TypeSampler];
        if let Some(names) = registers.get(&binding).filter(|names| is_shared && names.len() > 1) {
            return Err(Error::Rejected(format!(
                "the registers {} would all be set {set}, binding {binding}: separate them with \
                 -register-shift=t=16,u=32,s=48, or with [[vk::binding]]",
                Vec::from_iter(names.clone()).join(", ")
            )));
        }
    }
    Ok(())
}

/// For each set and binding, the kind of type of each variable that the code uses there.
fn used_bindings(module: &[Instruction]) -> BTreeMap<(u32, u32), Vec<Op>> {
    let first_function = module.iter().position(|it| it.class.opcode == Op::Function);
    let (globals, code) = module.split_at(first_function.unwrap_or(module.len()));
    let used: BTreeSet<_> =
        code.iter().flat_map(|it| &it.operands).filter_map(Operand::id_ref_any).collect();
    let decoration = |id: Word, wanted: Decoration| {
        globals.iter().find_map(|annotation| match annotation.operands[..] {
            [Operand::IdRef(target), Operand::Decoration(kind), Operand::LiteralBit32(value)] => {
                ((target, kind) == (id, wanted)).then_some(value)
            }
            _ => None,
        })
    };
    let definition = |id| globals.iter().find(|it| it.result_id == Some(id));
    let describe = |variable: Word| {
        let binding = decoration(variable, Decoration::Binding)?;
        let mut ty = definition(definition(variable)?.result_type?)?;
        while matches!(ty.class.opcode, Op::TypePointer | Op::TypeArray | Op::TypeRuntimeArray) {
            ty = definition(ty.operands.iter().find_map(Operand::id_ref_any)?)?;
        }
        Some(((decoration(variable, Decoration::DescriptorSet)?, binding), ty.class.opcode))
    };
    let mut bindings = BTreeMap::<_, Vec<_>>::new();
    for (place, op) in used.into_iter().filter_map(describe) {
        bindings.entry(place).or_default().push(op);
    }
    bindings
}

/// A module as a plain list. rspirv's own loader refuses `OpExecutionModeId`.
#[derive(Default)]
struct Instructions(Vec<Instruction>);

impl Consumer for Instructions {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.0.push(instruction);
        ParseAction::Continue
    }
}
