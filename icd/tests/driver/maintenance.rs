//! What Vulkan 1.4 took from extensions, and mutable descriptors.

use crate::harness::{COMPUTE, Gpu, STAGE, STORAGE, binding, glsl, write};
use crate::textures::{GENERAL, Image, describe};
use ash::ext::host_image_copy;
use ash::khr::{maintenance5, maintenance6, map_memory2};
use ash::vk::{self, DescriptorType as Kind, Format};

#[test]
fn the_host_copies_images() {
    let gpu = Gpu::with_extensions(&[host_image_copy::NAME]);
    let host = host_image_copy::Device::new(&gpu.instance, &gpu);
    let [first, second] =
        [(); 2].map(|()| Image::new(&gpu, describe(Format::R32_UINT, [3, 2, 1], 1, 1)));
    let vk::BufferImageCopy { image_subresource: layers, image_extent: extent, .. } =
        first.level(0);
    first.upload(first.level(0), &[0; 6]);
    let (texels, mut read) = ([1_u32, 2, 0, 0, 3, 4], [0_u32; 6]);
    let upload = vk::MemoryToImageCopyEXT::default().host_pointer(texels.as_ptr().cast());
    let upload =
        upload.memory_row_length(4).image_subresource(layers).image_extent(extent.width(2));
    let upload = [upload.image_offset(vk::Offset3D::default().x(1))];
    let copy =
        [vk::ImageCopy2::default().src_subresource(layers).dst_subresource(layers).extent(extent)];
    let download = vk::ImageToMemoryCopyEXT::default().host_pointer(read.as_mut_ptr().cast());
    let download = [download.image_subresource(layers).image_extent(extent)];
    unsafe {
        let info = vk::CopyMemoryToImageInfoEXT::default().dst_image(first.handle);
        host.copy_memory_to_image(&info.regions(&upload)).unwrap();
        let info = vk::CopyImageToImageInfoEXT::default().src_image(first.handle);
        host.copy_image_to_image(&info.dst_image(second.handle).regions(&copy)).unwrap();
        let info = vk::CopyImageToMemoryInfoEXT::default().src_image(second.handle);
        host.copy_image_to_memory(&info.regions(&download)).unwrap();
        let mut size = vk::SubresourceHostMemcpySizeEXT::default();
        let mut layout = vk::SubresourceLayout2KHR::default().push_next(&mut size);
        host.get_image_subresource_layout2(first.handle, &Default::default(), &mut layout);
        assert_eq!((layout.subresource_layout.row_pitch, size.size), (12, 24));
    }
    assert_eq!(read, [0, 1, 2, 0, 3, 4]);
    assert_eq!(second.download(second.level(0), 6), read);
}

#[test]
fn a_mutable_binding_holds_buffers_and_images_through_copies() {
    let gpu = Gpu::robust();
    let source = "
        layout(binding = 0) buffer Results { uint results[4]; };
        layout(binding = 1) buffer Word { uint word; } buffers[3];
        layout(binding = 1, r32ui) uniform uimage2D images[3];
        void main() {
            results = uint[](buffers[0].word, imageLoad(images[1], ivec2(0)).x, buffers[2].word, buffers[1].word);
        }";
    let program =
        gpu.program(&glsl(source), &[binding(0, STORAGE, 1), binding(1, Kind::MUTABLE_EXT, 3)]);
    let (results, five, seven) = (gpu.buffer(&[9; 4]), gpu.buffer(&[5]), gpu.buffer(&[7]));
    let image = Image::new(&gpu, describe(Format::R32_UINT, [1, 1, 1], 1, 1));
    image.upload(image.level(0), &[6]);
    let (staged, set) = (gpu.set(&program, &[&seven, &five]), gpu.set(&program, &[&results]));
    let view = [vk::DescriptorImageInfo::default().image_view(image.view()).image_layout(GENERAL)];
    let copy = vk::CopyDescriptorSet::default().src_set(staged).dst_set(set).dst_binding(1);
    let copies =
        [copy.src_binding(1).descriptor_count(2), copy.dst_array_element(2).descriptor_count(1)];
    let update = write(staged, 1, Kind::STORAGE_IMAGE).dst_array_element(1).image_info(&view);
    unsafe { gpu.update_descriptor_sets(&[update], &copies) };
    gpu.dispatch(&program, set, &[], 1);
    assert_eq!(results.read(), [5, 6, 7, 0]);
}

#[test]
fn state_is_bound_through_structures() {
    let gpu = Gpu::with_extensions(&[maintenance6::NAME]);
    let newer = maintenance6::Device::new(&gpu.instance, &gpu);
    let (adder, words) = (gpu.adder(), gpu.buffer(&[1; 4]));
    let sets = [gpu.set(&adder, &[&words])];
    gpu.run(|commands| unsafe {
        gpu.cmd_bind_pipeline(commands, COMPUTE, adder.pipeline);
        let info = vk::BindDescriptorSetsInfoKHR::default().stage_flags(STAGE).layout(adder.layout);
        (newer.fp().cmd_bind_descriptor_sets2_khr)(commands, &info.descriptor_sets(&sets));
        let info = vk::PushConstantsInfoKHR::default().stage_flags(STAGE).layout(adder.layout);
        (newer.fp().cmd_push_constants2_khr)(commands, &info.values(&[4, 0, 0, 0]));
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(words.read(), [5; 4]);
}

#[test]
fn each_binding_of_memory_gets_its_own_result() {
    let gpu = Gpu::with_extensions(&[maintenance6::NAME, map_memory2::NAME]);
    let (bound, memory) = (gpu.buffer(&[0]), gpu.memory(64));
    let fresh =
        unsafe { gpu.create_buffer(&vk::BufferCreateInfo::default().size(4), None) }.unwrap();
    let mut results = [vk::Result::INCOMPLETE; 2];
    let mut statuses = results.each_mut().map(|it| vk::BindMemoryStatusKHR::default().result(it));
    let infos = [bound.handle, fresh].into_iter().zip(&mut statuses).map(|(buffer, status)| {
        vk::BindBufferMemoryInfo::default().buffer(buffer).memory(memory).push_next(status)
    });
    assert!(unsafe { gpu.bind_buffer_memory2(&infos.collect::<Vec<_>>()) }.is_err());
    assert_eq!(results, [vk::Result::ERROR_UNKNOWN, vk::Result::SUCCESS]);
    let info = vk::MemoryMapInfoKHR::default().memory(memory).offset(8).size(vk::WHOLE_SIZE);
    let map = map_memory2::Device::new(&gpu.instance, &gpu).fp().map_memory2_khr;
    let mut mapped = std::ptr::null_mut();
    unsafe { map(gpu.handle(), &info, &mut mapped) }.result().unwrap();
    assert_eq!(mapped as u64, gpu.buffer_in(memory, 1).mapped as u64 + 8);
}

#[test]
fn wider_pipeline_flags_replace_the_older_ones() {
    let gpu = Gpu::with_extensions(&[maintenance5::NAME]);
    let program = gpu.uncompiled(&glsl("void main() {}"), Default::default());
    let create = |older, wider| {
        let mut wider = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(wider);
        gpu.pipeline(Default::default(), program.info().flags(older).push_next(&mut wider))
    };
    let refusal =
        create(Default::default(), vk::PipelineCreateFlags2KHR::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
    assert_eq!(refusal, Err(vk::Result::PIPELINE_COMPILE_REQUIRED));
    assert!(
        create(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED, Default::default())
            .is_ok()
    );
}
