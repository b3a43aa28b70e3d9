//! Turns a dispatch into a link, with the best code that is ready for it.

use super::Executor;
use crate::command::{Dispatch, Grid, Recording};
use crate::config::Specialize;
use crate::device::gpu::batch::Batch;
use crate::device::gpu::chain::Origin;
use crate::device::gpu::completion::Effect;
use crate::device::gpu::program::Program;
use crate::device::habits::{Given, Site, Worth};
use crate::device::linear::{Mover, Pattern};
use crate::device::own;
use crate::error::Result;
use crate::memory::{Memory, Span};
use crate::pipeline::{Code, Loaded};
use crate::sync::lock;
use llpc::Bound;
use llpc::abi;
use std::sync::Arc;

/// The room for the messages of one dispatch.
const LOG_BYTES: u64 = 16 << 20;

impl Executor {
    pub(super) fn dispatch(&mut self, dispatch: &Dispatch, recording: &Recording) -> Result {
        let (code, [base, count]) = (&*dispatch.pipeline.code, self.resolve(dispatch.grid)?);
        self.invocations = self.invocations.wrapping_add(code.invocations(count));
        if count.contains(&0) {
            return Ok(());
        } else if self.textures.are_too_many() {
            self.finish()?;
            self.textures.drop_textures();
        }
        let resources = &code.reflection.resources;
        let bind = |batch: &mut Batch| batch.bind(dispatch, recording);
        let mut arguments = bind(&mut self.batch);
        let for_images = self.code_for_images(code, &mut arguments, bind)?;
        let loaded =
            for_images.as_ref().map_or_else(|| code.loaded(), |(loaded, _)| Ok(&**loaded))?;
        let general: &Program = own(&*loaded.program);

        let (words, bytes) = (dispatch.push_words(recording), code.push_bytes());
        let workgroups = (base == [0; 3]).then_some(count);
        let bound = for_images.as_ref().map(|it| &it.1);
        let specialized = workgroups.and_then(|workgroups| {
            let is_robust = code.variants.is_robust();
            let whole_vectors =
                if is_robust { arguments.whole_vectors() } else { Default::default() };
            let unwritten = arguments.unwritten(resources, &general.launch.written);
            let site = Site { workgroups, unwritten, whole_vectors };
            let settled = self.batch.settled(&arguments, unwritten);
            let given = Given { words, settled, place: arguments.place(settled) };
            self.code_for_repeats(code, general, bound, &site, given)
        });
        let origin = Origin::new(&general.kernel, specialized.is_some());
        let better = specialized.or_else(|| self.coarse_code(code, general, bound, workgroups?));
        let program = better.as_ref().map_or(general, |loaded| own(&*loaded.program));

        let log = program.launch.log_offset.map(|_| self.empty_log()).transpose()?;
        arguments.log = log.map(Span::descriptor).unwrap_or_default();
        let start = crate::profile::is_on().then(|| self.read_clock()).transpose()?;
        let push_constants = &bytemuck::cast_slice(words)[..bytes];
        self.batch.add(program, origin, &arguments, push_constants, [base, count]);
        self.batch.note_writes(&program.launch, &arguments);
        if let Some(start) = start {
            let end = self.read_clock()?;
            self.effects.push(Effect::Profile(code.key, start, end));
        }
        let stored = self.batch.storage_views(resources, &arguments);
        log.map(|log| self.print(log, &code.reflection.printf_formats)).transpose()?;
        if stored.is_empty() {
            return Ok(());
        }
        for blitted in stored.iter().filter(|view| view.state.is_sampled_only()) {
            self.textures.note_write(blitted.address..blitted.address + u64::from(blitted.reach));
        }
        self.context.rewritable.clone().refresh(stored.iter().map(|view| view.address), self)
    }

    /// The first workgroup and the number of them.
    fn resolve(&mut self, grid: Grid) -> Result<[[u32; 3]; 2]> {
        Ok(match grid {
            Grid::Direct { base, count } => [base, count],
            Grid::Indirect(counts) => {
                let bytes = self.read(counts.part(0, size_of::<[u32; 3]>() as u64))?;
                [[0; 3], bytemuck::try_pod_read_unaligned(&bytes).unwrap_or_default()]
            }
        })
    }

    /// Counts a dispatch of `general`, and gives code that is made for it once there is some.
    fn code_for_repeats(
        &self,
        code: &Code,
        general: &Program,
        bound: Option<&Bound>,
        site: &Site,
        given: Given<'_>,
    ) -> Option<Arc<Loaded>> {
        let (specialize, waits) =
            (self.context.specialize, self.context.specialize == Specialize::Always);
        let variants = (specialize != Specialize::Never).then_some(&code.variants)?;
        let worth = if waits { Worth::AtOnce } else { Worth::Share(1.0) };
        lock(&general.habits).note(site, given, worth, |mut repeated| {
            repeated.multiprocessors = Some(self.context.facts.multiprocessors.count);
            variants.start(
                Bound { repeated: Some(repeated), ..bound.cloned().unwrap_or_default() },
                waits,
            )
        })
    }

    /// The coarse kernel that suits so many workgroups. The first such dispatch only has it compiled,
    /// so that a program's pipelines compile side by side.
    fn coarse_code(
        &self,
        code: &Code,
        general: &Program,
        bound: Option<&Bound>,
        workgroups: [u32; 3],
    ) -> Option<Arc<Loaded>> {
        let facts = &self.context.facts;
        let kernel =
            (facts.choose_kernel)(&general.launch, workgroups, facts.multiprocessors.count);
        let other = general.others.get(kernel).filter(|_| kernel != 0)?;
        let bound = || Bound { kernel, ..bound.cloned().unwrap_or_default() };
        match other.get() {
            Some(pending) => code.variants.finish(pending, bound),
            None => {
                // Tests of coarse kernels have no multiprocessors, and may dispatch only once.
                let start = || code.variants.start(bound(), facts.multiprocessors.count == 0);
                other.get_or_init(start).get()?.clone()
            }
        }
    }

    fn empty_log(&mut self) -> Result<Span> {
        let log = match &mut self.log {
            Some(log) => log,
            none => none.insert(Memory::new(
                self.context.runtime.allocate_on_device(LOG_BYTES)?,
                LOG_BYTES,
            )),
        };
        let log = log.span(0, LOG_BYTES);
        self.fill(log, Pattern::default()).map(|()| log)
    }

    /// Waits for the dispatch that writes `log`.
    fn print(&mut self, log: Span, formats: &[String]) -> Result {
        const WORD: u64 = size_of::<u64>() as u64;
        let words: u64 = bytemuck::pod_read_unaligned(&self.read(log.part(0, WORD))?);
        let messages = log.part(WORD, words.saturating_mul(WORD));
        abi::printf::print_log(formats, &bytemuck::pod_collect_to_vec(&self.read(messages)?));
        if messages.bytes() / WORD < words {
            log::warn!(
                "a dispatch printed more than {} MiB, and the rest is lost",
                LOG_BYTES >> 20
            );
        }
        Ok(())
    }
}
