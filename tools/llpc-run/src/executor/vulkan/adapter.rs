//! Finds physical devices, and says what they offer.

use super::features::{self, Features};
use super::{loader, matrices};
use crate::executor::Unsupported;
use crate::script::Requirements;
use anyhow::{Context, Result, ensure};
use ash::{khr, vk};
use std::ffi::CStr;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Extensions that became part of Vulkan 1.3 or earlier, which a driver need not list.
const PROMOTED: &[&str] = &[
    "VK_EXT_descriptor_indexing",
    "VK_EXT_scalar_block_layout",
    "VK_EXT_shader_demote_to_helper_invocation",
    "VK_EXT_subgroup_size_control",
    "VK_KHR_16bit_storage",
    "VK_KHR_8bit_storage",
    "VK_KHR_buffer_device_address",
    "VK_KHR_get_physical_device_properties2",
    "VK_KHR_maintenance4",
    "VK_KHR_shader_draw_parameters",
    "VK_KHR_shader_float16_int8",
    "VK_KHR_shader_float_controls",
    "VK_KHR_shader_terminate_invocation",
    "VK_KHR_spirv_1_4",
    "VK_KHR_storage_buffer_storage_class",
    "VK_KHR_variable_pointers",
    "VK_KHR_vulkan_memory_model",
    "VK_KHR_zero_initialize_workgroup_memory",
];

struct Instance {
    raw: ash::Instance,
    /// Keeps the loader's library in memory.
    entry: ash::Entry,
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: every device holds the instance, so none is left.
        unsafe { self.raw.destroy_instance(None) };
    }
}

/// A Vulkan 1.3 physical device.
#[derive(Clone)]
pub struct Adapter {
    instance: Arc<Instance>,
    /// The handle.
    pub physical: vk::PhysicalDevice,
    /// Its name, vendor and limits.
    pub properties: vk::PhysicalDeviceProperties,
    /// The subgroup sizes that a pipeline may require.
    pub subgroup_sizes: RangeInclusive<u32>,
    /// The stages that may require one.
    pub sized_stages: vk::ShaderStageFlags,
    extensions: Vec<vk::ExtensionProperties>,
    features: Vec<String>,
}

impl Adapter {
    /// The first device of our driver. That is linked in, so it needs no loader and no other file.
    pub fn own(choices: llpc_icd::Choices) -> Result<Self> {
        llpc_icd::choose(choices);
        let functions =
            ash::StaticFn { get_instance_proc_addr: llpc_icd::vk_icdGetInstanceProcAddr };
        // SAFETY: a driver's entry point answers as `vkGetInstanceProcAddr` does.
        let entry = unsafe { ash::Entry::from_static_fn(functions) };
        Self::all(entry)
            .context("our driver did not start")?
            .into_iter()
            .next()
            .context("our driver has no device")
    }

    /// Every device of the installed drivers, GPUs first.
    pub fn all_installed() -> Result<Vec<Self>> {
        Self::all(loader::load()?).context("no Vulkan driver works: install the one for your GPU")
    }

    /// The first installed device that has the number or part of a name `choice`, and is from the
    /// PCI vendor `vendor`.
    pub fn installed(choice: Option<&str>, vendor: Option<u32>) -> Result<Self> {
        let chosen = |index: usize, adapter: &Self| match choice.map(|text| (text, text.parse())) {
            None => true,
            Some((_, Ok::<usize, _>(number))) if number < 10 => number == index,
            Some((name, _)) => adapter.name().to_lowercase().contains(&name.to_lowercase()),
        };
        (Self::all_installed()?.into_iter().enumerate())
            .filter(|(_, adapter)| vendor.is_none_or(|id| id == adapter.properties.vendor_id))
            .find_map(|(index, adapter)| chosen(index, &adapter).then_some(adapter))
            .context("no such Vulkan 1.3 device: install its driver, or see `llpc-run devices`")
    }

    fn all(entry: ash::Entry) -> Result<Vec<Self>> {
        let application = vk::ApplicationInfo::default()
            .application_name(c"llpc-run")
            .api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: `info` is complete.
        let raw = unsafe { entry.create_instance(&info, None) }?;
        let instance = Arc::new(Instance { raw, entry });
        let mut adapters = Vec::new();
        // SAFETY: the instance is alive.
        for physical in unsafe { instance.raw.enumerate_physical_devices() }? {
            adapters.extend(Self::query(&instance, physical)?);
        }
        adapters.sort_by_key(|adapter| match adapter.properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => 0,
            vk::PhysicalDeviceType::CPU => 2,
            _ => 1,
        });
        Ok(adapters)
    }

    fn query(instance: &Arc<Instance>, physical: vk::PhysicalDevice) -> Result<Option<Self>> {
        // SAFETY: `physical` belongs to the instance.
        let properties = unsafe { instance.raw.get_physical_device_properties(physical) };
        if properties.api_version < vk::API_VERSION_1_3 {
            return Ok(None);
        }
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Properties::default();
        let chain = vk::PhysicalDeviceProperties2::default();
        let mut chain = chain.push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
        // SAFETY: as above, and a Vulkan 1.3 device knows these structures.
        let extensions = unsafe {
            instance.raw.get_physical_device_properties2(physical, &mut chain);
            instance.raw.enumerate_device_extension_properties(physical)?
        };
        let mut adapter = Self {
            instance: Arc::clone(instance),
            physical,
            properties,
            subgroup_sizes: v13.min_subgroup_size..=v13.max_subgroup_size,
            sized_stages: v13.required_subgroup_size_stages,
            extensions,
            features: features::property_keys(&v11, &v12),
        };
        adapter.features.extend(Features::query(&adapter).keys());
        Ok(Some(adapter))
    }

    /// The instance that the device belongs to.
    pub fn instance(&self) -> &ash::Instance {
        &self.instance.raw
    }

    /// The device's name.
    pub fn name(&self) -> String {
        self.properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether the driver lists an extension.
    pub fn has_extension(&self, name: &CStr) -> bool {
        self.extension_names().any(|listed| listed == name)
    }

    /// Whether the device has a feature, by its name in Vulkan.
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.contains(&features::key(name))
    }

    /// What the device can do with a format.
    pub fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the device belongs to the instance.
        unsafe { self.instance().get_physical_device_format_properties(self.physical, format) }
    }

    fn extension_names(&self) -> impl Iterator<Item = &CStr> {
        self.extensions.iter().filter_map(|extension| extension.extension_name_as_c_str().ok())
    }

    /// Names the first cooperative matrix that the device lacks, in a module of the `spirv` target.
    pub fn check_matrices(&self, spirv: &[u8]) -> Result<()> {
        let extension = khr::cooperative_matrix::NAME;
        ensure!(self.has_extension(extension), Unsupported(extension.to_string_lossy().into()));
        let functions =
            khr::cooperative_matrix::Instance::new(&self.instance.entry, self.instance());
        // SAFETY: the device belongs to the instance, and has the extension.
        let kinds =
            unsafe { functions.get_physical_device_cooperative_matrix_properties(self.physical) };
        matrices::check(&kinds?, spirv)
    }

    /// Names the first requirement that the device does not meet.
    pub fn check(&self, requirements: &Requirements) -> Result<(), Unsupported> {
        let features = requirements.features.iter().filter(|name| !self.has_feature(name));
        let extensions = requirements.extensions.iter().filter(|name| {
            !PROMOTED.contains(&name.as_str())
                && !self.extension_names().any(|listed| listed.to_bytes() == name.as_bytes())
        });
        features.chain(extensions).next().map_or(Ok(()), |name| Err(Unsupported(name.clone())))
    }
}
