//! What AMD assembly text shows of its code: the instruction mix, the spills and the live registers.

mod liveness;
mod operands;

use liveness::Live;
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};

/// The unit that runs an instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    VectorAlu,
    Transcendental,
    Matrix,
    ScalarAlu,
    ScalarMemory,
    VectorMemory,
    Image,
    Lds,
    Scratch,
    Interpolation,
    Export,
    Branch,
    Control,
}

/// The first entry with a prefix of an opcode is its class.
const CLASSES: [(Class, &str, &str); 13] = [
    (Class::Interpolation, "interpolation", "v_interp lds_param ds_param"),
    (Class::Export, "export", "exp"),
    (Class::Transcendental, "transcendental", "v_rcp v_rsq v_sqrt v_exp v_log v_sin v_cos v_s_"),
    (Class::Matrix, "matrix", "v_wmma"),
    (Class::VectorAlu, "vector ALU", "v_"),
    (Class::ScalarMemory, "scalar memory", "s_load s_buffer_load s_memtime s_memrealtime"),
    (Class::Branch, "branch", "s_branch s_cbranch s_setpc s_swappc s_endpgm"),
    (
        Class::Control,
        "wait, hint, barrier",
        "s_wait s_delay s_nop s_clause s_barrier s_sendmsg s_set_inst s_inst_ s_code_end \
         buffer_gl buffer_wb global_inv global_wb",
    ),
    (Class::ScalarAlu, "scalar ALU", "s_"),
    (Class::Image, "image", "image_"),
    (Class::Lds, "LDS", "ds_"),
    (Class::Scratch, "scratch", "scratch_"),
    (Class::VectorMemory, "vector memory", "buffer_ tbuffer_ global_ flat_"),
];

impl Class {
    /// Each class with its name, in the order of a report.
    pub fn all() -> BTreeMap<Self, &'static str> {
        CLASSES.iter().map(|&(class, name, _)| (class, name)).collect()
    }

    fn of(opcode: &str) -> Option<Self> {
        let found = CLASSES.iter().find(|(_, _, prefixes)| operands::is_among(opcode, prefixes));
        found.map(|&(class, ..)| class)
    }
}

/// One line of assembly.
struct Line<'a> {
    text: &'a str,
    code: &'a str,
    comment: &'a str,
    /// `None` unless it is an instruction.
    class: Option<Class>,
}

impl<'a> Line<'a> {
    fn new(text: &'a str) -> Self {
        let (code, comment) = text.split_once(';').unwrap_or((text, ""));
        let class = code.strip_prefix('\t').and_then(Class::of);
        Self { text, code: code.trim(), comment: comment.trim(), class }
    }

    fn opcode(&self) -> &'a str {
        self.code.split(' ').next().unwrap_or_default()
    }

    /// The dwords in LLVM's comment `8-byte Folded Spill`, whose `kind` may be `Reload` too.
    fn moved_dwords(&self, kind: &str) -> u32 {
        let (bytes, rest) = self.comment.split_once("-byte ").unwrap_or_default();
        bytes.parse::<u32>().ok().filter(|_| rest.ends_with(kind)).map_or(0, |n| n.div_ceil(4))
    }
}

/// The figures of one shader. Instructions are counted as written, not as run.
#[derive(Serialize)]
pub struct Analysis {
    pub instructions: u32,
    pub mix: BTreeMap<Class, u32>,
    /// Dwords that are put in lanes of a vector register.
    pub scalar_spills: u32,
    /// Dwords that are stored to scratch, and loaded from there.
    pub vector_spills: u32,
    pub vector_reloads: u32,
    pub most_live_scalar_registers: u32,
    pub most_live_vector_registers: u32,
}

impl Analysis {
    pub fn of(assembly: &str, stage: llpc::Stage) -> Self {
        let lines: Vec<_> = part_of(assembly, stage).lines().map(Line::new).collect();
        let mut mix: BTreeMap<_, _> = Class::all().into_keys().map(|class| (class, 0)).collect();
        mix.retain(|class, _| {
            stage != llpc::Stage::Compute || !matches!(class, Class::Interpolation | Class::Export)
        });
        lines.iter().filter_map(|line| line.class).for_each(|it| *mix.entry(it).or_default() += 1);
        let live = liveness::at_each_line(&lines);
        let most = |count: fn(&Live) -> u32| live.iter().map(count).max().unwrap_or(0);
        let moved = |kind| lines.iter().map(|line| line.moved_dwords(kind)).sum();
        Self {
            instructions: mix.values().sum(),
            mix,
            scalar_spills: scalar_spills(&lines),
            vector_spills: moved("Spill"),
            vector_reloads: moved("Reload"),
            most_live_scalar_registers: most(|live| live.scalars),
            most_live_vector_registers: most(|live| live.vectors),
        }
    }

    /// Why registers went to scratch, if any did.
    pub fn remark(&self) -> Option<String> {
        (self.vector_spills > 0).then(|| {
            format!(
                "{} dwords are spilled to scratch, as more values are live at once than fit the \
                 registers; -live-registers shows where",
                self.vector_spills
            )
        })
    }
}

/// The lines of a pipeline's assembly that belong to one stage.
fn part_of(assembly: &str, stage: llpc::Stage) -> &str {
    let labels = ["\n_amdgpu_gs_main:", "\n_amdgpu_ps_main:"].map(|label| assembly.find(label));
    match (labels, stage == llpc::Stage::Vertex) {
        ([Some(own), Some(other)], true) | ([Some(other), Some(own)], false) => {
            if own < other {
                &assembly[..other]
            } else {
                &assembly[own..]
            }
        }
        _ => assembly,
    }
}

/// Scans write lanes too, so only the registers that LLVM marks count.
fn scalar_spills(lines: &[Line<'_>]) -> u32 {
    let marks = lines.iter().filter_map(|it| it.comment.strip_suffix(" : SGPR spill to VGPR lane"));
    let holders: HashSet<_> = marks.filter_map(|mark| Some(mark.split_once("$vgpr")?.1)).collect();
    let writes = lines.iter().filter_map(|line| line.code.strip_prefix("v_writelane_b32 v"));
    writes.filter_map(|rest| rest.split_once(',')).filter(|(to, _)| holders.contains(to)).count()
        as u32
}

/// Puts before each instruction, as a comment, the registers that are live there.
pub fn with_live_registers(assembly: &str) -> String {
    let lines: Vec<_> = assembly.lines().map(Line::new).collect();
    let annotate = |(line, Live { vectors, scalars }): (&Line<'_>, Live)| match line.class {
        Some(_) => format!("/* v{vectors:>3} s{scalars:>3} */{}\n", line.text),
        None => format!("{}\n", line.text),
    };
    lines.iter().zip(liveness::at_each_line(&lines)).map(annotate).collect()
}
