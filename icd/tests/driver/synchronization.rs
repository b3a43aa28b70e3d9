//! Work that waits for the host, and a host that waits for work.

use crate::harness::Gpu;
use ash::vk;

fn timeline(gpu: &Gpu, value: u64) -> vk::Semaphore {
    let mut kind = vk::SemaphoreTypeCreateInfo::default()
        .semaphore_type(vk::SemaphoreType::TIMELINE)
        .initial_value(value);
    unsafe { gpu.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None) }
        .unwrap()
}

#[test]
fn a_submission_waits_for_a_value_that_the_host_signals_later() {
    let gpu = Gpu::new();
    let (words, semaphore) = (gpu.buffer(&[0]), timeline(&gpu, 3));
    let fill =
        gpu.record(|commands| unsafe { gpu.cmd_fill_buffer(commands, words.handle, 0, 4, 7) });
    let at = |value| [vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(value)];
    let (wait, signal) = (at(5), at(9));
    let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(fill)];
    let submit = vk::SubmitInfo2::default()
        .wait_semaphore_infos(&wait)
        .command_buffer_infos(&commands)
        .signal_semaphore_infos(&signal);
    let semaphores = [semaphore];
    let done = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&[9]);
    unsafe {
        gpu.queue_submit2(gpu.queue, &[submit], vk::Fence::null()).unwrap();
        gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(4))
            .unwrap();
        assert_eq!(gpu.wait_semaphores(&done, 1_000_000), Err(vk::Result::TIMEOUT));
        assert_eq!((words.read()[0], gpu.get_semaphore_counter_value(semaphore)), (0, Ok(4)));
        gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(5))
            .unwrap();
        gpu.wait_semaphores(&done, u64::MAX).unwrap();
    }
    assert_eq!(words.read(), [7]);
}

#[test]
fn the_first_form_of_submit_mixes_binary_and_timeline_semaphores() {
    let gpu = Gpu::new();
    let semaphores =
        [unsafe { gpu.create_semaphore(&Default::default(), None) }.unwrap(), timeline(&gpu, 0)];
    let mut signalled = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&[0, 6]);
    let stages = [vk::PipelineStageFlags::ALL_COMMANDS];
    let submits = [
        vk::SubmitInfo::default().signal_semaphores(&semaphores).push_next(&mut signalled),
        vk::SubmitInfo::default().wait_semaphores(&semaphores[..1]).wait_dst_stage_mask(&stages),
    ];
    unsafe {
        gpu.queue_submit(gpu.queue, &submits, vk::Fence::null()).unwrap();
        gpu.device_wait_idle().unwrap();
        assert_eq!(gpu.get_semaphore_counter_value(semaphores[1]), Ok(6));
    }
}

#[test]
fn events_hold_a_command_buffer_and_fences_report_it() {
    let gpu = Gpu::new();
    unsafe {
        let [gate, passed] = [(); 2].map(|()| gpu.create_event(&Default::default(), None).unwrap());
        let fence = gpu.submit(gpu.record(|commands| {
            gpu.cmd_wait_events2(commands, &[gate], &[Default::default()]);
            gpu.cmd_reset_event2(commands, gate, Default::default());
            gpu.cmd_set_event2(commands, passed, &Default::default());
        }));
        let info = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        let fences = [fence, gpu.create_fence(&info, None).unwrap()];
        assert_eq!(gpu.wait_for_fences(&fences, false, 0), Ok(()));
        assert_eq!(gpu.wait_for_fences(&fences, true, 1_000_000), Err(vk::Result::TIMEOUT));
        assert!((0..3).all(|_| gpu.get_fence_status(fence) == Ok(false)));

        gpu.set_event(gate).unwrap();
        while gpu.get_fence_status(fence) == Ok(false) {}
        assert_eq!([gate, passed].map(|event| gpu.get_event_status(event)), [Ok(false), Ok(true)]);
        gpu.reset_fences(&fences).unwrap();
        assert_eq!(gpu.wait_for_fences(&fences, false, 0), Err(vk::Result::TIMEOUT));
    }
}
