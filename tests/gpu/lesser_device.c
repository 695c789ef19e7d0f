/* Preloaded, it makes the OpenCL driver report a lesser device. LESSER_DEVICE lists what to take
 * away: "divide" (correct rounding), "subnormals", "f64", "room" (64 threads, 8 KiB shared).
 * "platform" puts a platform in front that fails to list its devices, and "answers" makes the
 * device fail to give its name. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
/* Declares `real`, the driver's own function of that name. */
#define FIND_REAL(function)          \
  __typeof__(function)* real = NULL; \
  *(void**)&real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #function)

static int lacks(const char* ability) {
  const char* list = getenv("LESSER_DEVICE");
  return list != NULL && strstr(list, ability) != NULL;
}

/* The broken platform is a null one, which the loader takes for its default. */
EXPORT cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id* platforms,
                               cl_uint* num_platforms) {
  FIND_REAL(clGetPlatformIDs);
  if (!lacks("platform")) return real(num_entries, platforms, num_platforms);
  if (platforms != NULL) *platforms++ = NULL;
  const cl_int status = real(platforms == NULL ? 0 : num_entries - 1, platforms, num_platforms);
  if (num_platforms != NULL) ++*num_platforms;
  return status;
}

EXPORT cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint num_entries,
                             cl_device_id* devices, cl_uint* num_devices) {
  FIND_REAL(clGetDeviceIDs);
  return platform == NULL ? CL_OUT_OF_RESOURCES
                          : real(platform, type, num_entries, devices, num_devices);
}

EXPORT cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                              size_t* size_ret) {
  FIND_REAL(clGetDeviceInfo);
  if (name == CL_DEVICE_NAME && lacks("answers")) return CL_INVALID_DEVICE;
  const cl_int status = real(device, name, size, value, size_ret);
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
