//! The places where the tests run, through the runner's executors.

use anyhow::Result;
use ash::vk;
use clap::ValueEnum;
use llpc::cpu::Isa;
use llpc_run::executor::{Executor, Job, Kernel, Place, Settings};
use llpc_run::script::{
    Binding, DataType, Descriptor, Dispatch, ImageShape, Pipeline, Requirements, Resource, Scalar,
    Step, SubgroupSize,
};
use std::sync::Mutex;

/// One place, in one configuration.
#[derive(Debug, Clone, Copy)]
pub struct Device {
    place: Place,
    isa: Option<Isa>,
    subgroup_size: Option<u32>,
}

/// Is held while an installed driver runs. NVIDIA's can hang when threads each use a device.
static GPU: Mutex<()> = Mutex::new(());

/// Executors that no test is using. Opening a GPU takes far longer than a test does.
static IDLE: Mutex<Vec<(Device, Box<dyn Executor>)>> = Mutex::new(Vec::new());

impl Device {
    /// Each place that `LLPC_TEST_ON` names; the CPU once for each level of instructions it has.
    pub fn default_subgroup_size() -> Vec<Self> {
        let names = std::env::var("LLPC_TEST_ON").unwrap_or("cpu".into());
        let places = names.split(',').map(|name| Place::from_str(name, true).unwrap());
        let on = |place| {
            // The highest two differ only in what the higher adds to products of bfloat16.
            let is_tested =
                |&isa: &Isa| isa == Isa::host() || (isa < Isa::host() && isa != Isa::Avx512Vnni);
            let levels = Isa::ALL.into_iter().filter(is_tested).map(Some);
            let levels = if place == Place::Cpu { levels.collect() } else { vec![None] };
            levels.into_iter().map(move |isa| Self { place, isa, subgroup_size: None })
        };
        places.flat_map(on).collect()
    }

    /// The same, with the CPU only at its highest level.
    pub fn one_of_each_place() -> Vec<Self> {
        let mut devices = Self::default_subgroup_size();
        devices.retain(|device| device.isa.is_none_or(|isa| isa == Isa::host()));
        devices
    }

    pub fn every_subgroup_size() -> Vec<Self> {
        let sizes = |device: Self| {
            let sizes: &[_] = match device.place {
                Place::Cpu => &[Some(4), Some(8), Some(16), Some(32)],
                Place::AmdEmulator | Place::Hip => &[Some(32), Some(64)],
                _ => &[None],
            };
            sizes.iter().map(move |&subgroup_size| Self { subgroup_size, ..device })
        };
        Self::default_subgroup_size().into_iter().flat_map(sizes).collect()
    }

    fn take_executor(self) -> Result<Box<dyn Executor>> {
        let mut idle = IDLE.lock().unwrap();
        let same = |(other, _): &(Self, _)| (other.place, other.isa) == (self.place, self.isa);
        if let Some(index) = idle.iter().position(same) {
            return Ok(idle.swap_remove(index).1);
        }
        let isa = self.isa.map(|isa| isa.name().into());
        let gfxip = std::env::var("LLPC_TEST_GFXIP").ok();
        self.place.open(&Settings { isa, gfxip, ..Settings::default() })
    }

    /// Runs `groups` workgroups, and gives the contents of every resource afterwards.
    pub fn run(self, spirv: &[u8], groups: u32, bound: &Bindings) -> Result<Vec<Vec<u8>>> {
        let Bindings { mut pipeline, mut resources, requirements } = bound.clone();
        pipeline.stages = Pipeline::compute("", "main").stages;
        pipeline.subgroup_size = self.subgroup_size.map(SubgroupSize::Exactly);
        let robust = requirements.robust();
        let mut job = Job {
            requirements: &requirements,
            resources: &mut resources,
            kernels: vec![Kernel {
                modules: vec![spirv],
                pipeline: &pipeline,
                push_constants: Vec::new(),
                robust,
            }],
            steps: vec![Step::Dispatch(Dispatch { pipeline: 0, groups: [groups, 1, 1] })],
        };
        let is_installed = !matches!(self.place, Place::Cpu | Place::AmdEmulator);
        let _turn = is_installed.then(|| GPU.lock());
        let mut executor = self.take_executor()?;
        let outcome = executor.run(&mut job);
        IDLE.lock().unwrap().push((self, executor));
        outcome?;
        Ok(resources.into_iter().map(|resource| resource.bytes).collect())
    }

    /// Runs a [`Kernel`](crate::kernel::Kernel), and gives the `cells` of its result table.
    pub fn run_tables(
        self,
        spirv: &[u8],
        groups: u32,
        operands: &[u64],
        cells: usize,
    ) -> Result<Vec<u64>> {
        let mut bound = Bindings::default();
        bound.buffer(operands);
        let results = bound.buffer(&vec![0_u64; cells]);
        Ok(bytemuck::pod_collect_to_vec(&self.run(spirv, groups, &bound)?[results]))
    }
}

/// Resources, each at the next binding of set 0.
#[derive(Clone, Default)]
pub struct Bindings {
    pipeline: Pipeline,
    resources: Vec<Resource>,
    requirements: Requirements,
}

impl Bindings {
    pub fn robust() -> Self {
        let features = vec!["robustImageAccess2".into()];
        Self { requirements: Requirements { features, ..Default::default() }, ..Default::default() }
    }

    pub fn buffer<T: bytemuck::Pod>(&mut self, contents: &[T]) -> usize {
        let words = DataType::new(Scalar::Unsigned(4), 1, 1);
        self.bind(
            vk::DescriptorType::STORAGE_BUFFER,
            words,
            bytemuck::cast_slice(contents),
            None,
            None,
        )
    }

    /// Also puts the address of a buffer in the push constants.
    pub fn push_address(&mut self, buffer: usize) {
        self.pipeline.addresses.push(buffer);
    }

    pub fn texel_buffer(&mut self, format: &str, bytes: &[u8]) -> usize {
        let texel = DataType::of_format(format).unwrap();
        self.bind(vk::DescriptorType::STORAGE_TEXEL_BUFFER, texel, bytes, None, None)
    }

    /// A combined image sampler, or else a storage image, with as many dimensions as `extent`.
    pub fn image(
        &mut self,
        format: &str,
        extent: &[u32],
        bytes: &[u8],
        sampler: Option<vk::SamplerCreateInfo<'static>>,
    ) -> usize {
        let [width, height, depth] = std::array::from_fn(|axis| *extent.get(axis).unwrap_or(&1));
        let dimensions = vk::ImageType::from_raw(extent.len() as i32 - 1);
        let shape = ImageShape::new(dimensions, vk::Extent3D { width, height, depth });
        let kind = match sampler {
            Some(_) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
            None => vk::DescriptorType::STORAGE_IMAGE,
        };
        self.bind(kind, DataType::of_format(format).unwrap(), bytes, Some(shape), sampler)
    }

    fn bind(
        &mut self,
        kind: vk::DescriptorType,
        data_type: DataType,
        bytes: &[u8],
        image: Option<ImageShape>,
        sampler: Option<vk::SamplerCreateInfo<'static>>,
    ) -> usize {
        let index = self.resources.len();
        let name = format!("binding {index}");
        self.resources.push(Resource { name, data_type, bytes: bytes.into(), image });
        let descriptor = Descriptor {
            resource: Some(index),
            range: 0..bytes.len(),
            sampler,
            ..Default::default()
        };
        self.pipeline.bindings.push(Binding {
            set: 0,
            binding: index as u32,
            kind,
            descriptors: vec![descriptor],
        });
        index
    }
}

/// All that went wrong in a test, so that one run shows every faulty operation.
#[derive(Default)]
pub struct Failures(Vec<String>);

impl Failures {
    /// `check` describes the wrong results on a device. A device that refuses a shader fails too.
    pub fn on_each(&mut self, devices: &[Device], check: impl Fn(Device) -> Result<Vec<String>>) {
        for &device in devices {
            let faults = check(device).unwrap_or_else(|error| vec![format!("{error:#}")]);
            self.0.extend(faults.iter().map(|fault| format!("{device:?}: {fault}")));
        }
    }

    pub fn assert_none(self) {
        assert!(self.0.is_empty(), "{} failures:\n{}", self.0.len(), self.0.join("\n"));
    }
}

/// Checks the words that one workgroup leaves in the buffer at `index`.
pub fn assert_words(
    devices: &[Device],
    spirv: &[u8],
    bound: &Bindings,
    index: usize,
    expected: &[u32],
) {
    let mut failures = Failures::default();
    failures.on_each(devices, |device| {
        let actual: Vec<u32> = bytemuck::pod_collect_to_vec(&device.run(spirv, 1, bound)?[index]);
        Ok(Vec::from_iter((actual != expected).then(|| format!("{actual:?} is not {expected:?}"))))
    });
    failures.assert_none();
}
