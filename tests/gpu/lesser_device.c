/* Preloaded, it makes the OpenCL driver report a lesser device. LESSER_DEVICE lists what to take
 * away: "divide" (correct rounding), "subnormals", "f64", "room" (64 threads, 8 KiB shared). */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef cl_int (*get_info)(cl_device_id, cl_device_info, size_t, void*, size_t*);

static int lacks(const char* ability) {
  const char* list = getenv("LESSER_DEVICE");
  return list != NULL && strstr(list, ability) != NULL;
}

__attribute__((visibility("default"))) cl_int clGetDeviceInfo(cl_device_id device,
                                                              cl_device_info name, size_t size,
                                                              void* value, size_t* size_out) {
  get_info real = NULL;
  *(void**)&real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetDeviceInfo");
  const cl_int status = real(device, name, size, value, size_out);
  if (status != CL_SUCCESS || value == NULL) return status;

  if (name == CL_DEVICE_SINGLE_FP_CONFIG) {
    cl_device_fp_config* abilities = value;
    if (lacks("divide")) *abilities &= ~(cl_device_fp_config)CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    if (lacks("subnormals")) *abilities &= ~(cl_device_fp_config)CL_FP_DENORM;
  }
  if (name == CL_DEVICE_EXTENSIONS && lacks("f64")) *(char*)value = '\0';
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE && lacks("room")) *(size_t*)value = 64;
  if (name == CL_DEVICE_LOCAL_MEM_SIZE && lacks("room")) *(cl_ulong*)value = 8192;
  return status;
}
