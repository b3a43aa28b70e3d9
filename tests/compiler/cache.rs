//! Cache keys, sealed entries, and the cache on disk.

use crate::support::glsl;
use llpc::cache::{DiskCache, Key};
use llpc::{Compiled, ComputePipeline, Target, cpu};

const ADD: &str = "layout(binding = 0) buffer Word { uint word; }; void main() { word++; }";

fn host_pipeline(spirv: &[u8]) -> ComputePipeline<'_> {
    ComputePipeline::new(spirv, Target::Cpu(cpu::Settings::host()))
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
    let entries =
        walkdir::WalkDir::new(&folder).into_iter().map(|it| it.unwrap().metadata().unwrap());
    let bytes: u64 = entries.filter(|it| it.is_file()).map(|file| file.len()).sum();
    assert!((LIMIT / 4..=LIMIT).contains(&bytes), "{bytes}");
    assert!(cache.load(&key(0)).is_none());
}
