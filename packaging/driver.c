/* The driver of a release. libllpc.so.0 has these functions under other names, so that they cannot
 * take the place of another driver's in a program that links to the C API. */

int llpc_private_vk_icdNegotiateLoaderICDInterfaceVersion(unsigned *version);
void *llpc_private_vk_icdGetInstanceProcAddr(void *instance, const char *name);
void *llpc_private_vk_icdGetPhysicalDeviceProcAddr(void *instance, const char *name);

int vk_icdNegotiateLoaderICDInterfaceVersion(unsigned *version) {
  return llpc_private_vk_icdNegotiateLoaderICDInterfaceVersion(version);
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
  return llpc_private_vk_icdGetInstanceProcAddr(instance, name);
}

void *vk_icdGetPhysicalDeviceProcAddr(void *instance, const char *name) {
  return llpc_private_vk_icdGetPhysicalDeviceProcAddr(instance, name);
}
