//! A look into a SPIR-V module for what only the tool shows: stages, names and source text.
//!
//! Nothing is checked here. The walk ends at the first malformed instruction, which the
//! compiler's reader then reports.

use spirv::{ExecutionModel, Op};
use std::collections::HashMap;

const HEADER_WORDS: usize = 5;
/// `DebugSource` in `NonSemantic.Shader.DebugInfo.100`.
const DEBUG_SOURCE: u32 = 35;

pub struct Module {
    words: Vec<u32>,
}

pub struct Instruction<'a> {
    pub word: usize,
    pub op: Option<Op>,
    pub operands: &'a [u32],
}

impl Module {
    pub fn new(spirv: &[u8]) -> Self {
        let is_big_endian = spirv.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes());
        let decode = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        Self { words: spirv.as_chunks().0.iter().copied().map(decode).collect() }
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let mut next = HEADER_WORDS;
        std::iter::from_fn(move || {
            let (word, first) = (next, *self.words.get(next)?);
            next += (first >> 16) as usize;
            let operands = self.words.get(word + 1..next)?;
            Some(Instruction { word, op: Op::from_u32(first & 0xFFFF), operands })
        })
    }

    /// The operands of each instruction with this opcode, before the first function.
    pub fn declarations(&self, op: Op) -> impl Iterator<Item = &[u32]> {
        let header = self.instructions().take_while(|found| found.op != Some(Op::Function));
        header.filter(move |found| found.op == Some(op)).map(|found| found.operands)
    }

    /// The stage and the name of each entry point.
    pub fn entry_points(&self) -> Vec<(ExecutionModel, String)> {
        let entry = |operands: &[u32]| {
            Some((ExecutionModel::from_u32(*operands.first()?)?, string(operands.get(2..)?)))
        };
        self.declarations(Op::EntryPoint).filter_map(entry).collect()
    }

    /// The strings that `op`, which is `OpName` or `OpString`, gives to ids.
    pub fn strings(&self, op: Op) -> HashMap<u32, String> {
        let pairs = self.declarations(op).filter_map(<[u32]>::split_first);
        pairs.map(|(id, words)| (*id, string(words))).collect()
    }

    /// The source text that the module carries, by file name.
    pub fn sources(&self) -> HashMap<String, String> {
        let strings = self.strings(Op::String);
        let named = |id: &u32| strings.get(id).cloned().unwrap_or_default();
        let debug_info = self.declarations(Op::ExtInstImport).find_map(|operands| {
            let (id, name) = operands.split_first()?;
            string(name).starts_with("NonSemantic.Shader.DebugInfo").then_some(id)
        });
        let mut sources: Vec<(String, String)> = Vec::new();
        for Instruction { op, operands, .. } in self.instructions() {
            match (op, operands, sources.last_mut()) {
                (Some(Op::Source), [_, _, file, text @ ..], _) => {
                    sources.push((named(file), string(text)));
                }
                (Some(Op::SourceContinued), more, Some((_, text))) => text.push_str(&string(more)),
                (Some(Op::ExtInst), [_, _, set, DEBUG_SOURCE, file, text], _)
                    if Some(set) == debug_info =>
                {
                    sources.push((named(file), named(text)));
                }
                _ => {}
            }
        }
        sources.into_iter().map(|(file, text)| (file, without_preamble(text))).collect()
    }
}

fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}

/// For SPIR-V 1.0, glslang lists its options before the text.
fn without_preamble(text: String) -> String {
    match text.split_once("#line 1\n") {
        Some((_, own)) if text.starts_with("// OpModuleProcessed") => own.to_owned(),
        _ => text,
    }
}
