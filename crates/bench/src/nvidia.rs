//! Our PTX beside the vendor's compiler, on one NVIDIA GPU and the same buffers.

#![allow(unsafe_code, reason = "this module reads Vulkan timestamps")]

use crate::kernel::{Kernel, Selection};
use crate::report::{Baseline, Comparison, Report};
use crate::timing::median;
use crate::vulkan::Stage;
use anyhow::{Context, Result};
use ash::vk;
use llpc_run::executor::{Settings, nvidia::Nvidia};
use std::time::{Duration, Instant};

/// Dispatches between two timestamps, each behind a barrier. One is too short for the clock.
const BATCH: u32 = 100;

/// An idle GPU slows its clocks, and needs steady work to raise them again.
const WARM_UP: Duration = Duration::from_millis(400);

#[derive(clap::Args)]
pub struct Arguments {
    /// The Vulkan device: its number in `llpc-run devices`, or a part of its name
    #[arg(long)]
    device: Option<String>,
    #[command(flatten)]
    kernels: Selection,
}

type Dispatch<'a> = &'a dyn Fn(vk::CommandBuffer) -> Result<()>;

pub fn measure(arguments: &Arguments, runs: u32) -> Result<Report> {
    let gpu = Nvidia::open(&Settings { device: arguments.device.clone(), ..Default::default() })?;
    let title = format!("Dispatch on {}, µs of device time", gpu.device.adapter.name());
    let names = ["llpc-rs", "vendor"].map(String::from);
    let mut table = Comparison::new("nvidia", &title, names, Baseline::FirstPeer);
    let mut report = Report::default();
    for kernel in arguments.kernels.load()? {
        let outcomes = match compare(&gpu, &kernel, runs) {
            Ok(times) => times.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        };
        let times = report.accept(&kernel.name(), &table, outcomes);
        table.add(kernel.name(), &times, |&time| time);
    }
    report.comparisons.push(table);
    Ok(report)
}

/// Our time and the vendor's, if the results agree. The two take turns, to share any drift.
fn compare(gpu: &Nvidia, kernel: &Kernel, runs: u32) -> Result<[f64; 2]> {
    let scope = gpu.device.scope();
    let stage = Stage::new(&scope, kernel)?;
    let address = |index| stage.resources.get(index).buffer.address;
    let ours = gpu.prepare(&scope, &stage.describe(&kernel.spirv), &[], address)?;
    let vendor = stage.bind(&scope, &kernel.spirv)?;
    let groups = stage.launch.groups;
    let contenders: [Dispatch<'_>; 2] =
        [&|commands| ours.dispatch(commands, groups), &|commands| {
            vendor.dispatch(commands, groups);
            Ok(())
        }];
    let [actual, expected] = contenders.map(|dispatch| {
        stage.clear_outputs()?;
        scope.submit(dispatch)?;
        stage.result()
    });
    stage.launch.check(&actual?, &expected.context("the vendor's code failed")?)?;
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        device_time(&stage, contenders[1])?;
    }
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..runs {
        for (dispatch, times) in contenders.into_iter().zip(&mut times) {
            times.push(device_time(&stage, dispatch)?);
        }
    }
    Ok(times.map(median))
}

/// The microseconds of one dispatch and its barrier, after a batch that warms up.
fn device_time(stage: &Stage<'_>, dispatch: Dispatch<'_>) -> Result<f64> {
    let scope = stage.scope.device.scope();
    let device = &scope.device.raw;
    let info =
        vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
    // SAFETY: the pool is new.
    let pool = unsafe {
        scope.own(device.create_query_pool(&info, None), ash::Device::destroy_query_pool)
    }?;
    scope.submit(|commands| {
        // SAFETY: `commands` is recording, and the pool has two queries.
        unsafe { device.cmd_reset_query_pool(commands, pool, 0, 2) };
        for query in 0..2 {
            for _ in 0..BATCH {
                dispatch(commands)?;
                compute_barrier(device, commands);
            }
            let end = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
            // SAFETY: as above.
            unsafe { device.cmd_write_timestamp(commands, end, pool, query) };
        }
        Ok(())
    })?;
    let mut ticks = [0u64; 2];
    // SAFETY: both queries have been written.
    unsafe { device.get_query_pool_results(pool, 0, &mut ticks, vk::QueryResultFlags::TYPE_64) }?;
    let period = f64::from(scope.device.adapter.properties.limits.timestamp_period);
    Ok(ticks[1].wrapping_sub(ticks[0]) as f64 * period / 1e3 / f64::from(BATCH))
}

/// What programs put between dependent dispatches. A barrier with the host would cost more than
/// most kernels.
fn compute_barrier(device: &ash::Device, commands: vk::CommandBuffer) {
    use vk::AccessFlags as Access;
    let (stage, flags) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::DependencyFlags::empty());
    let barrier = vk::MemoryBarrier::default()
        .src_access_mask(Access::SHADER_WRITE)
        .dst_access_mask(Access::SHADER_READ | Access::SHADER_WRITE);
    // SAFETY: `commands` is recording.
    unsafe { device.cmd_pipeline_barrier(commands, stage, stage, flags, &[barrier], &[], &[]) };
}
