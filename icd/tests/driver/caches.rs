//! The application's pipeline cache, and the shader cache on disk.

use crate::harness::{ADD, Gpu, Program, STORAGE, binding, glsl, is_child, run_child};
use ash::vk;
use llpc::cache::{DiskCache, Key};
use llpc::{Compiled, ComputePipeline, Target, cpu};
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

fn host_pipeline(spirv: &[u8]) -> ComputePipeline<'_> {
    ComputePipeline::new(spirv, Target::Cpu(cpu::Settings::host()))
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

#[test]
fn the_key_covers_all_that_decides_the_code() {
    let (spirv, other) = (glsl(ADD), glsl("void main() {}"));
    let changes: [&dyn Fn(&mut ComputePipeline<'_>); 7] = [
        &|_| {},
        &|pipeline| pipeline.entry_point = Some("main"),
        &|pipeline| _ = pipeline.specialization.insert(0, 1),
        &|pipeline| pipeline.options.robust_buffer_access = true,
        &|pipeline| pipeline.options.subgroup_size = Some(4),
        &|pipeline| pipeline.target = Target::Cpu(cpu::Settings { isa: cpu::Isa::Sse42 }),
        &|pipeline| pipeline.target = Target::Spirv,
    ];
    let key = |spirv, change: &dyn Fn(&mut ComputePipeline<'_>)| {
        let mut pipeline =
            ComputePipeline::new(spirv, Target::Cpu(cpu::Settings { isa: cpu::Isa::Avx2 }));
        change(&mut pipeline);
        Key::new(&pipeline)
    };
    let mut keys = std::collections::BTreeSet::from(changes.map(|change| key(&spirv, change)));
    assert_eq!(keys.len(), changes.len());
    assert!(keys.insert(key(&other, changes[0])) && !keys.insert(key(&spirv.clone(), changes[0])));
}

#[test]
fn an_entry_opens_only_whole_and_with_its_own_key() {
    let spirv = glsl(ADD);
    let (key, compiled) =
        (Key::new(&host_pipeline(&spirv)), llpc::compile(&host_pipeline(&spirv)).unwrap());
    let mut entry = key.seal(&compiled);
    let opened = key.open(&entry).unwrap();
    assert_eq!((opened.code, opened.reflection), (compiled.code, compiled.reflection));
    assert!(Key([0; 32]).open(&entry).is_none());
    for at in 0..entry.len() {
        assert!(key.open(&entry[..at]).is_none());
        entry[at] ^= 0x10;
        assert!(key.open(&entry).is_none());
        entry[at] ^= 0x10;
    }
}

#[test]
fn the_disk_cache_keeps_to_its_limit_under_many_writers() {
    const LIMIT: u64 = 64 << 14;
    let folder = tempfile::tempdir().unwrap();
    let cache = DiskCache::new(folder.path(), LIMIT);
    let compiled = llpc::compile(&host_pipeline(&glsl(ADD))).unwrap();
    let key = |index: u32| Key(std::array::from_fn(|byte| index.to_le_bytes()[byte % 4]));
    let entry = |index: u32| -> Compiled {
        let mut entry = compiled.clone();
        entry.code = index.to_le_bytes().repeat(1000);
        entry
    };
    let write = || {
        for index in 0..600 {
            cache.store(&key(index), &entry(index));
            assert!(cache.load(&key(index)).is_none_or(|loaded| loaded.code == entry(index).code));
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(write)));
    let bytes: u64 = files(folder.path()).iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!((LIMIT / 4..=LIMIT).contains(&bytes), "{bytes}");
    assert!(cache.load(&key(0)).is_none());
}
