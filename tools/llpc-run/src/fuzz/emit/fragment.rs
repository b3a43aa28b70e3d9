//! The interface of a fragment shader, and the vertex shader that feeds it.

use super::module::{EXTENDED, Module};
use super::{NO_CONTROL, Writer};
use crate::fuzz::program::{FLOAT, Fragment, Input, Interpolation, Type, WORD};
use spirv::{
    BuiltIn, Capability, Decoration, ExecutionModel, GlslStd450Op, Op, StorageClass, Word,
};

const POSITION: Type = Type { length: 4, ..FLOAT };

impl Module {
    /// The variable at a location and component.
    fn located(
        &mut self,
        class: StorageClass,
        ty: Type,
        place: [Word; 2],
        more: Option<Decoration>,
    ) -> Word {
        if !self.located.contains_key(&(class, place)) {
            let ty = self.type_of(ty);
            let variable = self.variable(class, ty);
            self.decorate(variable, Decoration::Location, &place[..1]);
            self.decorate(variable, Decoration::Component, &place[1..]);
            more.into_iter().for_each(|decoration| self.decorate(variable, decoration, &[]));
            self.located.insert((class, place), variable);
        }
        self.located[&(class, place)]
    }

    fn varying(&mut self, class: StorageClass, input: &Input) -> Word {
        let decoration = match input.interpolation {
            Interpolation::Flat => Some(Decoration::Flat),
            Interpolation::Linear => Some(Decoration::NoPerspective),
            Interpolation::Perspective => None,
        };
        self.located(class, input.ty, [input.location, input.component], decoration)
    }

    /// Declares every colour, as a target must not be left without its output.
    pub(super) fn colours(&mut self, fragment: &Fragment) -> Vec<Word> {
        let outputs = (0..).zip(&fragment.outputs);
        outputs.map(|(at, &ty)| self.located(StorageClass::Output, ty, [at, 0], None)).collect()
    }
}

/// Passes on the position at location 0, and input n at location n + 1.
pub fn vertex_shader(fragment: &Fragment) -> Vec<u8> {
    let mut module = Module::default();
    let position = module.type_of(POSITION);
    let mut outputs =
        vec![(POSITION, module.built_in(StorageClass::Output, BuiltIn::Position, position))];
    outputs
        .extend(fragment.inputs.iter().map(|it| (it.ty, module.varying(StorageClass::Output, it))));
    let void = module.intern(Op::TypeVoid, None, &[]);
    let signature = module.intern(Op::TypeFunction, None, &[void]);
    let (entry, label) = (module.id(), module.id());
    module.functions.push(Op::Function, &[&[void, entry, NO_CONTROL, signature]]);
    module.functions.push(Op::Label, &[&[label]]);
    for (location, (ty, output)) in (0..).zip(outputs) {
        let input = module.located(StorageClass::Input, ty, [location, 0], None);
        let (ty, value) = (module.type_of(ty), module.id());
        module.functions.push(Op::Load, &[&[ty, value, input]]);
        module.functions.push(Op::Store, &[&[output, value]]);
    }
    module.functions.push(Op::Return, &[]);
    module.functions.push(Op::FunctionEnd, &[]);
    module.assemble(ExecutionModel::Vertex, entry, &[])
}

impl Writer<'_> {
    fn fragment_coordinate(&mut self, axis: Word) -> Word {
        let ty = self.module.type_of(POSITION);
        let variable = self.module.built_in(StorageClass::Input, BuiltIn::FragCoord, ty);
        let whole = self.result(Op::Load, ty, &[variable]);
        self.value(Op::CompositeExtract, FLOAT, &[whole, axis])
    }

    /// What stands for a compute shader's built-in.
    pub(super) fn pixel_id(&mut self, name: BuiltIn, axis: Option<u32>) -> Word {
        match (name, axis) {
            (BuiltIn::LocalInvocationId | BuiltIn::GlobalInvocationId, Some(axis @ ..2)) => {
                let centre = self.fragment_coordinate(axis);
                self.value(Op::ConvertFToU, WORD, &[centre])
            }
            (BuiltIn::LocalInvocationIndex, _) => {
                let [x, y] =
                    [0, 1].map(|axis| self.pixel_id(BuiltIn::LocalInvocationId, Some(axis)));
                let width = self.module.word(self.program.workgroup[0]);
                let row = self.value(Op::IMul, WORD, &[y, width]);
                self.value(Op::IAdd, WORD, &[row, x])
            }
            _ => self.module.word((name == BuiltIn::NumWorkgroups).into()),
        }
    }

    pub(super) fn input(&mut self, index: usize) -> Word {
        let input = &self.program.fragment.as_ref().expect("only they have inputs").inputs[index];
        let variable = self.module.varying(StorageClass::Input, input);
        let mut value = self.value(Op::Load, input.ty, &[variable]);
        if input.interpolation == Interpolation::Perspective {
            let op = if input.ty.length > 1 { Op::VectorTimesScalar } else { Op::FMul };
            let factor = self.fragment_coordinate(3);
            value = self.value(op, input.ty, &[value, factor]);
        }
        if input.interpolation == Interpolation::Flat {
            return value;
        }
        self.value(Op::ExtInst, input.ty, &[EXTENDED, GlslStd450Op::RoundEven as Word, value])
    }

    pub(super) fn export(&mut self, location: usize, value: Word) {
        let fragment = self.program.fragment.as_ref().expect("only they have colours");
        let colour = self.module.colours(fragment)[location];
        self.push(Op::Store, &[colour, value]);
    }

    /// Declares what an instruction of fragment shaders needs.
    pub(super) fn allow(&mut self, op: Op) -> Op {
        let (capabilities, extensions) =
            (&mut self.module.capabilities, &mut self.module.extensions);
        match op {
            Op::Kill => false,
            Op::TerminateInvocation => extensions.insert("SPV_KHR_terminate_invocation"),
            Op::DemoteToHelperInvocation | Op::IsHelperInvocationEXT => {
                capabilities.insert(Capability::DemoteToHelperInvocation);
                extensions.insert("SPV_EXT_demote_to_helper_invocation")
            }
            _ => capabilities.insert(Capability::DerivativeControl),
        };
        op
    }
}
