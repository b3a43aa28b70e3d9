//! The application's pipeline cache, and the shader cache on disk.

use crate::harness::{ADD, Gpu, Program, STORAGE, binding, glsl, is_child, run_child};
use ash::vk;
use std::fs;
use std::path::{Path, PathBuf};

/// Creates and checks [`ADD`], and returns whether that took no compilation.
fn is_hit(gpu: &Gpu, cache: vk::PipelineCache) -> bool {
    let bindings = [binding(0, STORAGE, 1)];
    let program = gpu
        .uncompiled(&glsl(ADD), vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings));
    let cached = gpu.pipeline(
        cache,
        program.info().flags(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED),
    );
    let pipeline = cached.unwrap_or_else(|code| {
        assert_eq!(code, vk::Result::PIPELINE_COMPILE_REQUIRED);
        gpu.pipeline(cache, program.info()).unwrap()
    });
    let words = gpu.buffer(&[1; 4]);
    gpu.dispatch(&Program { pipeline, ..program }, gpu.set(&program, &[&words]), &[2], 1);
    assert_eq!(words.read(), [3; 4]);
    cached.is_ok()
}

fn cache_of(gpu: &Gpu, data: &[u8]) -> vk::PipelineCache {
    unsafe {
        gpu.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(data), None)
    }
    .unwrap()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    list(folder).flat_map(|shard| list(&shard)).collect()
}

#[test]
fn saved_data_hits_unless_it_is_cut_or_damaged() {
    let gpu = Gpu::new();
    let (first, merged) = (cache_of(&gpu, &[]), cache_of(&gpu, &[]));
    assert_eq!([is_hit(&gpu, first), is_hit(&gpu, first)], [false, true]);
    unsafe { gpu.merge_pipeline_caches(merged, &[first]) }.unwrap();
    let data = unsafe { gpu.get_pipeline_cache_data(merged) }.unwrap();
    assert!(is_hit(&gpu, cache_of(&gpu, &data)));
    for at in [20, 40, data.len() / 2, data.len() - 1] {
        let mut damaged = data.clone();
        damaged[at] ^= 1;
        assert!(
            !is_hit(&gpu, cache_of(&gpu, &damaged)) && !is_hit(&gpu, cache_of(&gpu, &data[..at]))
        );
    }
}

#[test]
fn saving_a_cache_for_each_new_pipeline_waits_only_once() {
    if !is_child() {
        return drop(run_child(&[("LLPC_OPTIMIZE", "when-used"), ("LLPC_DEVICE", "cpu")]));
    }
    let gpu = Gpu::new();
    let program = gpu.adder();
    let save = |pipelines: u32| {
        let cache = cache_of(&gpu, &[]);
        for bias in 1..=pipelines {
            let (entries, data) =
                ([vk::SpecializationMapEntry::default().size(4)], bias.to_ne_bytes());
            let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
            let mut info = program.info();
            info.stage = info.stage.specialization_info(&constants);
            gpu.pipeline(cache, info).unwrap();
        }
        let data = unsafe { gpu.get_pipeline_cache_data(cache) }.unwrap();
        data.len() > size_of::<vk::PipelineCacheHeaderVersionOne>()
    };
    assert_eq!([1, 1, 2].map(save), [true, false, true]);
}

#[test]
fn the_disk_cache_serves_the_next_process() {
    if is_child() {
        return println!("hit: {}", is_hit(&Gpu::new(), vk::PipelineCache::null()));
    }
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("llpc-rs");
    let hits = |variables: &[_]| {
        let usual = [("LLPC_SHADER_CACHE", ""), ("XDG_CACHE_HOME", root.path().to_str().unwrap())];
        run_child(&[&usual, variables].concat()).contains("hit: true")
    };
    assert_eq!(
        [hits(&[]), hits(&[]), hits(&[("LLPC_SHADER_CACHE", "False")])],
        [false, true, false]
    );
    files(&folder).iter().for_each(|file| fs::write(file, "cut").unwrap());
    assert_eq!([hits(&[]), hits(&[])], [false, true]);
    // Nothing can be written below a file, or to a full disk.
    assert!(!hits(&[("LLPC_SHADER_CACHE_DIR", "/dev/full/cache")]));
}
