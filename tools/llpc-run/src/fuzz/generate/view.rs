//! The ways to a memory: bindings, addresses, images, and several at once.

use super::memory::{Role, SHORT_INPUT};
use super::{DATA, Generator};
use crate::fuzz::program::{Access, Action, Block, Class, Format, Image, Path, Route, Usage, View};
use spirv::Dim;

impl Generator {
    /// Adds an input and an output that are images.
    pub(super) fn add_images(&mut self) {
        for class in
            [Class::Input, Class::Output { coherent: self.features.barriers && self.percent(30) }]
        {
            let is_plain = class != Class::Input && self.features.atomics;
            let formats = if self.features.floats { &Format::ALL[..] } else { &Format::ALL[..4] };
            let format =
                if is_plain || self.percent(20) { Format::WORD } else { self.pick(formats) };
            let dimensions =
                self.pick(&[Dim::Dim1D, Dim::Dim2D, Dim::Dim2D, Dim::Dim3D, Dim::DimBuffer]);
            let (members, elements) = ([format.ty.into()], self.random.u32(1..3));
            let memory = match class {
                Class::Input => self.add_array(class, Role::Texels, &members, SHORT_INPUT, None),
                _ => self.add_owned(class, Role::Texels, &members, elements),
            };
            self.program.memories[memory].image = Some(Image { dimensions, format });
        }
    }

    fn route(&mut self, memory: usize) -> Route {
        let (class, image) = (self.memory(memory).class, self.memory(memory).image);
        let can_be_physical = matches!(class, Class::Input | Class::Output { coherent: false })
            || self.roles[memory] == Role::Counters;
        match image.map(|image| image.dimensions) {
            Some(Dim::DimBuffer) if class == Class::Input => {
                self.pick(&[Route::Texels, Route::Fetch])
            }
            Some(Dim::DimBuffer) if self.features.aliases => {
                self.pick(&[Route::Texels, Route::Variable])
            }
            Some(_) if class == Class::Input => {
                self.pick(&[Route::Texels, Route::Fetch, Route::Sample])
            }
            Some(_) => Route::Texels,
            // An address takes 8 of the 128 bytes that can be pushed.
            None if self.features.addresses
                && can_be_physical
                && self.program.addressed().count() < 8 =>
            {
                self.pick(&[Route::Variable, Route::Pointer, Route::Pointer, Route::Address])
            }
            None => Route::Variable,
        }
    }

    fn has_aliases(&self, memory: usize) -> bool {
        self.features.aliases
            && matches!(self.memory(memory).class, Class::Output { .. })
            && matches!(self.roles[memory], Role::General | Role::Record | Role::Texels)
    }

    pub(super) fn add_views(&mut self, memory: usize) {
        let usages: &[Usage] = match self.memory(memory).class {
            Class::Input => &[Usage::Read],
            _ if self.has_aliases(memory) => &[Usage::Both, Usage::Read, Usage::Write],
            _ => &[Usage::Both],
        };
        for &usage in usages {
            let view = View { route: self.route(memory), usage, is_declared: self.percent(75) };
            self.program.memories[memory].views.push(view);
        }
    }

    /// The same access through a view that allows `usage`, and that mostly allows no more.
    pub(super) fn through_any_view(&mut self, access: Access, usage: Usage) -> Access {
        let memory = access.path.memory;
        let narrowest = self.memory(memory).views.iter().position(|view| view.usage == usage);
        let view = narrowest.filter(|_| self.percent(85)).unwrap_or(0);
        Access { path: Path { memory, view }, ..access }
    }

    /// Reads and writes an invocation's own elements in turn, as an operator that runs in place.
    pub(super) fn in_place(&mut self) -> Block {
        let memory = self.choose_memory(Self::has_aliases);
        let (variable, loaded) = (self.random.usize(DATA), self.load_from(memory, 0));
        let early = self.cast(loaded, self.program.variables[variable]);
        let (early, store) = (self.assign(variable, early), self.store_to(memory));
        let late = self.load_from(memory, 0);
        vec![early, store, self.mix_into_result(late)]
    }

    /// Reads another invocation's element, which its owner overwrites after a barrier.
    pub(super) fn in_place_across_barrier(&mut self) -> Block {
        let memory = self.choose_memory(Self::has_aliases);
        let index = self.neighbours_element(memory);
        let loaded = self.load_element(memory, index);
        let barrier = self.statement(Action::Barrier, [], []);
        vec![self.mix_into_result(loaded), barrier, self.store_to(memory)]
    }
}
