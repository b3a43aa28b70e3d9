//! Line tables: the least debug information that gives instructions a source position.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use super::{Function, Metadata, Module};
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::LLVMDIBuilderRef;
use std::ptr::{null, null_mut};

/// Builds a module's debug information, and completes it when dropped.
pub struct LineTables<'c> {
    raw: LLVMDIBuilderRef,
    module: Module<'c>,
    main_file: Metadata<'c>,
}

impl Drop for LineTables<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder is live, and is not used again.
        unsafe {
            LLVMDIBuilderFinalize(self.raw);
            LLVMDisposeDIBuilder(self.raw);
        }
    }
}

impl Metadata<'_> {
    fn kind(self) -> LLVMMetadataKind {
        // SAFETY: any metadata has a kind, and this layer makes none that the enum lacks.
        unsafe { LLVMGetMetadataKind(self.0) }
    }

    fn is_scope(self) -> bool {
        use LLVMMetadataKind::*;
        matches!(self.kind(), LLVMDISubprogramMetadataKind | LLVMDILexicalBlockFileMetadataKind)
    }

    pub(super) fn is_location(self) -> bool {
        matches!(self.kind(), LLVMMetadataKind::LLVMDILocationMetadataKind)
    }
}

fn file<'c>(builder: LLVMDIBuilderRef, name: &str) -> Metadata<'c> {
    // SPIR-V allows an empty name, but LLVM does not.
    let name = if name.is_empty() { "<unnamed>" } else { name };
    // SAFETY: the builder is live, and each string is passed with its length.
    Metadata::wrap(unsafe {
        LLVMDIBuilderCreateFile(builder, name.as_ptr().cast(), name.len(), null(), 0)
    })
}

impl<'c> LineTables<'c> {
    pub fn new(module: Module<'c>, main_file: &str) -> Self {
        let (language, kind) = (
            LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageC99,
            LLVMDWARFEmissionKind::LLVMDWARFEmissionKindLineTablesOnly,
        );
        // SAFETY: the module is live, and every string but the file's name is empty.
        let (raw, main_file, version) = unsafe {
            let raw = LLVMCreateDIBuilder(module.0);
            let main_file = file(raw, main_file);
            #[rustfmt::skip]
            LLVMDIBuilderCreateCompileUnit(
                raw, language, main_file.0, null(), 0, 1, null(), 0, 0, null(), 0, kind, 0, 0, 0,
                null(), 0, null(), 0,
            );
            (raw, main_file, LLVMDebugMetadataVersion())
        };
        let (key, version) = ("Debug Info Version", module.u32(version).as_metadata());
        let behaviour = inkwell::llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
        // SAFETY: the key is passed with its length.
        unsafe {
            super::sys::partial::LLVMAddModuleFlag(
                module.0,
                behaviour,
                key.as_ptr().cast(),
                key.len(),
                version.0,
            )
        };
        Self { raw, module, main_file }
    }

    /// Gives `function` a subprogram, which is the scope of its locations.
    pub fn describe(&self, function: Function<'c>, name: &str) -> Metadata<'c> {
        let (file, name_start) = (self.main_file.0, name.as_ptr().cast());
        // SAFETY: the handles are live, and the name is passed with its length.
        unsafe {
            let ty =
                LLVMDIBuilderCreateSubroutineType(self.raw, file, null_mut(), 0, LLVMDIFlagZero);
            #[rustfmt::skip]
            let subprogram = LLVMDIBuilderCreateFunction(
                self.raw, file, name_start, name.len(), null(), 0, file, 0, ty, 0, 1, 0, LLVMDIFlagZero, 1,
            );
            LLVMSetSubprogram(function.0, subprogram);
            Metadata::wrap(subprogram)
        }
    }

    /// The part of a subprogram that comes from the file `name`.
    pub fn in_file(&self, subprogram: Metadata<'c>, name: &str) -> Metadata<'c> {
        let file = file(self.raw, name).0;
        assert!(subprogram.is_scope());
        // SAFETY: it is a scope.
        Metadata::wrap(unsafe {
            LLVMDIBuilderCreateLexicalBlockFile(self.raw, subprogram.0, file, 0)
        })
    }

    /// A `DILocation`. Line 0 means none in particular.
    pub fn location(&self, scope: Metadata<'c>, line: u32, column: u32) -> Metadata<'c> {
        let context = self.module.context();
        assert!(scope.is_scope());
        // SAFETY: it is a scope, and a null `inlinedAt` means none.
        Metadata::wrap(unsafe {
            LLVMDIBuilderCreateDebugLocation(context, line, column, scope.0, null_mut())
        })
    }
}
