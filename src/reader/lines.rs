//! Carries source positions into the IR, for [`Options::line_tables`](crate::Options::line_tables).

use super::index::Index;
use super::position::Position;
use super::words::HEADER_WORDS;
use super::{Id, Instruction, Translator};
use crate::ir::{Function, LineTables, Metadata, Module};
use rustc_hash::FxHashMap;

/// The source position of the instruction that is being translated.
pub struct Lines<'a> {
    tables: LineTables<'a>,
    /// The current function's scope for each file, and its own under id 0.
    scopes: FxHashMap<Id, Metadata<'a>>,
    position: Option<Position>,
}

impl<'a> Lines<'a> {
    /// `None` if the module names no source line.
    pub fn new(module: Module<'a>, index: &Index<'_>) -> Option<Self> {
        let mut instructions = index.instructions(HEADER_WORDS..index.words.len());
        let first = instructions.find_map(|inst| index.position_after(inst, None))?;
        let tables = LineTables::new(module, &index.file_name(first.file).ok()?);
        Some(Self { tables, scopes: FxHashMap::default(), position: None })
    }
}

impl<'a> Translator<'a> {
    pub(super) fn start_lines(&mut self, id: Id, function: Function<'a>) {
        let Some(lines) = &mut self.lines else { return };
        let subprogram =
            lines.tables.describe(function, &format!("{:.64}", self.index.name(id, None)));
        lines.scopes = FxHashMap::from_iter([(0, subprogram)]);
        lines.position = None;
        self.b.set_location(Some(lines.tables.location(subprogram, 0, 0)));
    }

    /// Moves the builder to the position that `inst` sets, if it sets one.
    pub(super) fn follow_line(&mut self, inst: Instruction<'a>) {
        let Some(lines) = &mut self.lines else { return };
        let position = self.index.position_after(inst, lines.position);
        if std::mem::replace(&mut lines.position, position) == position {
            return;
        }
        let Position { file, line, column } = position.unwrap_or_default();
        let subprogram = lines.scopes[&0];
        let in_file = || {
            self.index
                .file_name(file)
                .map_or(subprogram, |name| lines.tables.in_file(subprogram, &name))
        };
        let scope = *lines.scopes.entry(file).or_insert_with(in_file);
        self.b.set_location(Some(lines.tables.location(scope, line, column)));
    }
}
