//! The driver among others: under the standard loader, and with its environment variables.

use crate::harness::{Gpu, instance, is_child, linked_driver, run_child};
use ash::vk;
use object::{Object, ObjectSymbol};
use std::ffi::CStr;
use std::path::PathBuf;

/// Cargo leaves the library that it built for a test beside that test.
fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libllpc_icd.so")
}

fn check_addition(gpu: &Gpu) {
    let (program, words) = (gpu.adder(), gpu.buffer(&[1, 2, 3, 4]));
    gpu.dispatch(&program, gpu.set(&program, &[&words]), &[10], 1);
    assert_eq!(words.read(), [11, 12, 13, 14]);
}

#[test]
fn the_standard_loader_runs_it_again_after_unloading_it() {
    if is_child() {
        let entry = unsafe { ash::Entry::load() }.expect("the Vulkan loader is installed");
        let mut features =
            vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true);
        let info = vk::DeviceCreateInfo::default().push_next(&mut features);
        return (0..2).for_each(|_| check_addition(&Gpu::with(&entry, info).unwrap()));
    }
    let folder = tempfile::tempdir().unwrap();
    let manifest = folder.path().join("llpc_icd.json");
    std::fs::write(&manifest, include_str!("../../llpc_icd.json")).unwrap();
    std::os::unix::fs::symlink(library(), folder.path().join("libllpc_icd.so")).unwrap();
    run_child(&[("VK_DRIVER_FILES", manifest.to_str().unwrap())]);
}

#[test]
fn only_the_entry_points_are_exported() {
    let library = unsafe { memmap2::Mmap::map(&std::fs::File::open(library()).unwrap()) }.unwrap();
    let library = object::File::parse(&*library).unwrap();
    let defined = library.dynamic_symbols().filter(|symbol| !symbol.is_undefined());
    let mut names: Vec<_> = defined.map(|symbol| symbol.name().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(
        names,
        [
            "vk_icdGetInstanceProcAddr",
            "vk_icdGetPhysicalDeviceProcAddr",
            "vk_icdNegotiateLoaderICDInterfaceVersion"
        ]
    );
}

#[test]
fn graphics_is_claimed_only_on_request_and_never_works() {
    if !is_child() {
        let [plain, compat] = ["0", "true"].map(|value| run_child(&[("LLPC_COMPAT", value)]));
        assert!(
            plain.contains("claims: [false, false, false, false]")
                && compat.contains("claims: [true, true, true, true]")
        );
        return assert!(compat.contains("vkCmdDraw: this driver has no graphics"));
    }
    let gpu = Gpu::new();
    let driver: vk::PhysicalDeviceDriverProperties<'_> = gpu.properties();
    unsafe {
        let family = gpu.instance.get_physical_device_queue_family_properties(gpu.physical)[0];
        let has_surface = instance(&linked_driver(), &[ash::khr::surface::NAME]).is_ok();
        let has_graphics = family.queue_flags.contains(vk::QueueFlags::GRAPHICS);
        let wanted = vk::PhysicalDeviceFeatures::default()
            .depth_bias_clamp(true)
            .fragment_stores_and_atomics(true)
            .full_draw_index_uint32(true)
            .independent_blend(true)
            .sample_rate_shading(true)
            .vertex_pipeline_stores_and_atomics(true);
        let info = vk::DeviceCreateInfo::default().enabled_features(&wanted);
        let has_features = Gpu::with(&linked_driver(), info).is_ok();
        let is_conformant = driver.conformance_version.major > 0;
        println!("claims: {:?}", [has_graphics, is_conformant, has_surface, has_features]);

        let refused = Some(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        assert_eq!(gpu.create_render_pass(&Default::default(), None).err(), refused);
        assert_eq!(gpu.try_record(|commands| gpu.cmd_draw(commands, 3, 1, 0, 0)).err(), refused);
    }
}

#[test]
fn the_instruction_set_can_be_lowered_and_a_wrong_name_is_refused() {
    if !is_child() {
        assert!(run_child(&[("LLPC_CPU", "sse4.2")]).contains("llpc-rs (sse4.2)"));
        return assert!(run_child(&[("LLPC_CPU", "neon")]).contains("LLPC_CPU: "));
    }
    crate::harness::choose_cpu();
    match Gpu::with(&linked_driver(), vk::DeviceCreateInfo::default()) {
        Ok(gpu) => {
            check_addition(&gpu);
            let properties = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) };
            println!("{:?}", properties.device_name_as_c_str());
        }
        Err(code) => assert_eq!(code, vk::Result::ERROR_INITIALIZATION_FAILED),
    }
}

#[test]
fn a_device_that_is_unknown_or_absent_is_refused_in_one_line() {
    if !is_child() {
        let unknown = run_child(&[("LLPC_DEVICE", "abacus")]);
        assert!(unknown.contains("LLPC_DEVICE: `abacus` is not cpu, cuda or hip"), "{unknown}");
        let absent =
            run_child(&[("LLPC_DEVICE", "hip"), ("LLPC_HIP_LIBRARY", "/absent/libhip.so")]);
        assert_eq!(
            absent.matches("LLPC_DEVICE=hip: LLPC_HIP_LIBRARY: /absent").count(),
            1,
            "{absent}"
        );
        let absent = run_child(&[("LLPC_DEVICE", "cuda"), ("CUDA_VISIBLE_DEVICES", "")]);
        return assert_eq!(absent.matches("LLPC_DEVICE=cuda: ").count(), 1, "{absent}");
    }
    let refusal = Gpu::with(&linked_driver(), vk::DeviceCreateInfo::default()).err();
    assert_eq!(refusal, Some(vk::Result::ERROR_INITIALIZATION_FAILED));
}

#[test]
fn what_is_not_on_offer_is_refused() {
    let refusal = |info| Gpu::with(&linked_driver(), info).err();
    let core = vk::PhysicalDeviceFeatures::default().geometry_shader(true);
    let mut newer =
        vk::PhysicalDeviceVulkan13Features::default().texture_compression_astc_hdr(true);
    let names = [ash::khr::ray_query::NAME.as_ptr()];
    let info = vk::DeviceCreateInfo::default();
    assert_eq!(refusal(info.enabled_features(&core)), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
    assert_eq!(refusal(info.push_next(&mut newer)), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
    assert_eq!(
        refusal(info.enabled_extension_names(&names)),
        Some(vk::Result::ERROR_EXTENSION_NOT_PRESENT)
    );
}

#[test]
fn a_switch_that_is_neither_on_nor_off_is_refused() {
    if is_child() {
        let created = instance(&linked_driver(), &[]);
        return assert_eq!(created.err(), Some(vk::Result::ERROR_INITIALIZATION_FAILED));
    }
    for name in ["LLPC_COMPAT", "LLPC_SHADER_CACHE"] {
        assert!(run_child(&[(name, "maybe")]).contains(&format!("{name}: `maybe` is not")));
    }
}

#[test]
fn the_features_that_vulkan_makes_mandatory_are_on_offer() {
    let mut first = vk::PhysicalDeviceVulkan11Features::default().multiview(true);
    let mut second = vk::PhysicalDeviceVulkan12Features::default().imageless_framebuffer(true);
    let mut third = vk::PhysicalDeviceVulkan13Features::default()
        .dynamic_rendering(true)
        .shader_demote_to_helper_invocation(true)
        .shader_terminate_invocation(true);
    let info = vk::DeviceCreateInfo::default().push_next(&mut first).push_next(&mut second);
    assert_eq!(Gpu::with(&linked_driver(), info.push_next(&mut third)).err(), None);
}

#[test]
fn a_device_has_the_functions_of_the_core_and_of_its_own_extensions() {
    let gpu = Gpu::with_extensions(&[ash::khr::synchronization2::NAME]);
    let has = |name: &CStr| {
        unsafe { gpu.instance.get_device_proc_addr(gpu.handle(), name.as_ptr()) }.is_some()
    };
    assert_eq!(
        [c"vkCmdCopyBuffer2", c"vkQueueSubmit2KHR", c"vkGetDeviceProcAddr"].map(has),
        [true; 3]
    );
    let absent = [
        c"vkCmdCopyBuffer2KHR",
        c"vkCmdPushDescriptorSetKHR",
        c"vkQueueSubmit2EXT",
        c"vkCreateDevice",
    ];
    assert_eq!(absent.map(has), [false; 4]);
}

#[test]
fn the_properties_of_maintenance9_are_filled_in() {
    /// The structure's type, and the words that follow its link.
    #[repr(C)]
    struct Newer(i32, usize, [u32; 2]);
    let gpu = Gpu::new();
    let [mut device, mut queue] = [1_000_584_001, 1_000_584_002].map(|kind| Newer(kind, 0, [9; 2]));
    let mut properties =
        vk::PhysicalDeviceProperties2 { p_next: (&raw mut device).cast(), ..Default::default() };
    let family =
        vk::QueueFamilyProperties2 { p_next: (&raw mut queue).cast(), ..Default::default() };
    unsafe {
        gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties);
        gpu.instance.get_physical_device_queue_family_properties2(gpu.physical, &mut [family]);
    }
    assert_eq!([device.2, queue.2], [[0, 0], [1, 9]]);
}

#[test]
fn private_data_starts_at_zero_even_at_a_reused_address() {
    let gpu = Gpu::new();
    unsafe {
        let slot = gpu.create_private_data_slot(&Default::default(), None).unwrap();
        for value in 1..4 {
            let event = gpu.create_event(&Default::default(), None).unwrap();
            assert_eq!(gpu.get_private_data(event, slot), 0);
            gpu.set_private_data(event, slot, value).unwrap();
            assert_eq!(gpu.get_private_data(event, slot), value);
            gpu.destroy_event(event, None);
        }
    }
}
