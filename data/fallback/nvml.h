// The queries and settings of NVML that programs commonly use. Many toolkits come without it.
#pragma once

#define NVML_API_VERSION 12
#define NVML_DEVICE_NAME_BUFFER_SIZE 64
#define NVML_DEVICE_NAME_V2_BUFFER_SIZE 96
#define NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE 32
#define NVML_DEVICE_PCI_BUS_ID_BUFFER_V2_SIZE 16
#define NVML_DEVICE_SERIAL_BUFFER_SIZE 30
#define NVML_DEVICE_UUID_BUFFER_SIZE 80
#define NVML_DEVICE_UUID_V2_BUFFER_SIZE 96
#define NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE 80
#define NVML_SYSTEM_NVML_VERSION_BUFFER_SIZE 80
#define NVML_NVLINK_MAX_LINKS 18
#define nvmlClocksThrottleReasonNone 0ULL
#define nvmlClocksThrottleReasonGpuIdle 1ULL
#define nvmlClocksThrottleReasonApplicationsClocksSetting 2ULL
#define nvmlClocksThrottleReasonSwPowerCap 4ULL
#define nvmlClocksThrottleReasonHwSlowdown 8ULL
#define nvmlClocksThrottleReasonSyncBoost 16ULL
#define nvmlClocksThrottleReasonSwThermalSlowdown 32ULL
#define nvmlClocksThrottleReasonHwThermalSlowdown 64ULL
#define nvmlClocksThrottleReasonHwPowerBrakeSlowdown 128ULL
#define nvmlClocksThrottleReasonAll 511ULL

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nvmlDevice_st* nvmlDevice_t;
typedef enum nvmlReturn_enum {
  NVML_SUCCESS, NVML_ERROR_UNINITIALIZED, NVML_ERROR_INVALID_ARGUMENT, NVML_ERROR_NOT_SUPPORTED,
  NVML_ERROR_NO_PERMISSION, NVML_ERROR_ALREADY_INITIALIZED, NVML_ERROR_NOT_FOUND,
  NVML_ERROR_INSUFFICIENT_SIZE, NVML_ERROR_INSUFFICIENT_POWER, NVML_ERROR_DRIVER_NOT_LOADED,
  NVML_ERROR_TIMEOUT, NVML_ERROR_IRQ_ISSUE, NVML_ERROR_LIBRARY_NOT_FOUND,
  NVML_ERROR_FUNCTION_NOT_FOUND, NVML_ERROR_CORRUPTED_INFOROM, NVML_ERROR_GPU_IS_LOST,
  NVML_ERROR_UNKNOWN = 999
} nvmlReturn_t;
typedef enum { NVML_FEATURE_DISABLED, NVML_FEATURE_ENABLED } nvmlEnableState_t;
typedef enum { NVML_CLOCK_GRAPHICS, NVML_CLOCK_SM, NVML_CLOCK_MEM, NVML_CLOCK_VIDEO } nvmlClockType_t;
typedef enum { NVML_TEMPERATURE_GPU } nvmlTemperatureSensors_t;
typedef enum {
  NVML_TEMPERATURE_THRESHOLD_SHUTDOWN, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN,
  NVML_TEMPERATURE_THRESHOLD_MEM_MAX, NVML_TEMPERATURE_THRESHOLD_GPU_MAX
} nvmlTemperatureThresholds_t;
typedef enum {
  NVML_COMPUTEMODE_DEFAULT, NVML_COMPUTEMODE_EXCLUSIVE_THREAD, NVML_COMPUTEMODE_PROHIBITED,
  NVML_COMPUTEMODE_EXCLUSIVE_PROCESS
} nvmlComputeMode_t;
typedef enum { NVML_PSTATE_0, NVML_PSTATE_15 = 15, NVML_PSTATE_UNKNOWN = 32 } nvmlPstates_t;
typedef enum {
  NVML_TOTAL_POWER_SAMPLES,
  NVML_GPU_UTILIZATION_SAMPLES,
  NVML_MEMORY_UTILIZATION_SAMPLES
} nvmlSamplingType_t;
typedef enum { NVML_VALUE_TYPE_DOUBLE, NVML_VALUE_TYPE_UNSIGNED_INT } nvmlValueType_t;
typedef struct {
  unsigned long long timeStamp;
  union {
    double dVal;
    unsigned uiVal;
    unsigned long ulVal;
    unsigned long long ullVal;
  } sampleValue;
} nvmlSample_t;
typedef enum { NVML_PCIE_UTIL_TX_BYTES, NVML_PCIE_UTIL_RX_BYTES } nvmlPcieUtilCounter_t;
typedef struct {
  unsigned long long total, free, used;
} nvmlMemory_t;
typedef struct {
  unsigned gpu, memory;
} nvmlUtilization_t;
typedef struct {
  char busIdLegacy[NVML_DEVICE_PCI_BUS_ID_BUFFER_V2_SIZE];
  unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
  char busId[NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
} nvmlPciInfo_t;
typedef struct {
  unsigned pid;
  unsigned long long usedGpuMemory;
  unsigned gpuInstanceId, computeInstanceId;
} nvmlProcessInfo_t;

const char* nvmlErrorString(nvmlReturn_t result);
nvmlReturn_t nvmlInit(void);
nvmlReturn_t nvmlInit_v2(void);
nvmlReturn_t nvmlInitWithFlags(unsigned flags);
nvmlReturn_t nvmlShutdown(void);
nvmlReturn_t nvmlSystemGetDriverVersion(char* text, unsigned length);
nvmlReturn_t nvmlSystemGetNVMLVersion(char* text, unsigned length);
nvmlReturn_t nvmlSystemGetCudaDriverVersion(int* version);
nvmlReturn_t nvmlDeviceGetCount(unsigned* count);
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count);
nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t* device);
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device);
nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char* id, nvmlDevice_t* device);
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char* id, nvmlDevice_t* device);
nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* id, nvmlDevice_t* device);
nvmlReturn_t nvmlDeviceSetCpuAffinity(nvmlDevice_t device);
nvmlReturn_t nvmlDeviceClearCpuAffinity(nvmlDevice_t device);
nvmlReturn_t nvmlDeviceResetApplicationsClocks(nvmlDevice_t device);
nvmlReturn_t nvmlDeviceResetGpuLockedClocks(nvmlDevice_t device);

#define VRAMSCOPE_NVML(name, ...) nvmlReturn_t nvmlDevice##name(nvmlDevice_t device, __VA_ARGS__);
VRAMSCOPE_NVML(GetName, char* text, unsigned length)
VRAMSCOPE_NVML(GetUUID, char* text, unsigned length)
VRAMSCOPE_NVML(GetSerial, char* text, unsigned length)
VRAMSCOPE_NVML(GetIndex, unsigned* index)
VRAMSCOPE_NVML(GetMinorNumber, unsigned* number)
VRAMSCOPE_NVML(GetPciInfo, nvmlPciInfo_t* info)
VRAMSCOPE_NVML(GetPciInfo_v3, nvmlPciInfo_t* info)
VRAMSCOPE_NVML(GetMemoryInfo, nvmlMemory_t* memory)
VRAMSCOPE_NVML(GetMemoryBusWidth, unsigned* bits)
VRAMSCOPE_NVML(GetSamples, nvmlSamplingType_t type, unsigned long long since, nvmlValueType_t* kind,
               unsigned* count, nvmlSample_t* samples)
VRAMSCOPE_NVML(GetUtilizationRates, nvmlUtilization_t* rates)
VRAMSCOPE_NVML(GetCudaComputeCapability, int* major, int* minor)
VRAMSCOPE_NVML(GetComputeMode, nvmlComputeMode_t* mode)
VRAMSCOPE_NVML(GetComputeRunningProcesses, unsigned* count, nvmlProcessInfo_t* processes)
VRAMSCOPE_NVML(GetCpuAffinity, unsigned words, unsigned long* cpus)
VRAMSCOPE_NVML(GetClockInfo, nvmlClockType_t clock, unsigned* megahertz)
VRAMSCOPE_NVML(GetMaxClockInfo, nvmlClockType_t clock, unsigned* megahertz)
VRAMSCOPE_NVML(GetApplicationsClock, nvmlClockType_t clock, unsigned* megahertz)
VRAMSCOPE_NVML(GetCurrentClocksThrottleReasons, unsigned long long* reasons)
VRAMSCOPE_NVML(GetPerformanceState, nvmlPstates_t* state)
VRAMSCOPE_NVML(GetPersistenceMode, nvmlEnableState_t* mode)
VRAMSCOPE_NVML(GetEccMode, nvmlEnableState_t* current, nvmlEnableState_t* pending)
VRAMSCOPE_NVML(GetFanSpeed, unsigned* percent)
VRAMSCOPE_NVML(GetTemperature, nvmlTemperatureSensors_t sensor, unsigned* degrees)
VRAMSCOPE_NVML(GetTemperatureThreshold, nvmlTemperatureThresholds_t kind, unsigned* degrees)
VRAMSCOPE_NVML(GetPowerUsage, unsigned* milliwatts)
VRAMSCOPE_NVML(GetPowerManagementLimit, unsigned* milliwatts)
VRAMSCOPE_NVML(GetEnforcedPowerLimit, unsigned* milliwatts)
VRAMSCOPE_NVML(GetTotalEnergyConsumption, unsigned long long* millijoules)
VRAMSCOPE_NVML(GetCurrPcieLinkGeneration, unsigned* generation)
VRAMSCOPE_NVML(GetCurrPcieLinkWidth, unsigned* lanes)
VRAMSCOPE_NVML(GetPcieThroughput, nvmlPcieUtilCounter_t counter, unsigned* kilobytes)
VRAMSCOPE_NVML(GetNvLinkState, unsigned link, nvmlEnableState_t* state)
VRAMSCOPE_NVML(GetNvLinkRemotePciInfo, unsigned link, nvmlPciInfo_t* info)
VRAMSCOPE_NVML(SetApplicationsClocks, unsigned memory, unsigned graphics)
VRAMSCOPE_NVML(SetGpuLockedClocks, unsigned least, unsigned most)
VRAMSCOPE_NVML(SetPowerManagementLimit, unsigned milliwatts)
VRAMSCOPE_NVML(SetPersistenceMode, nvmlEnableState_t mode)
VRAMSCOPE_NVML(SetComputeMode, nvmlComputeMode_t mode)
#undef VRAMSCOPE_NVML

#ifdef __cplusplus
}
#endif
