"""Checks that this container can use its one GPU. The exit status names the step that failed."""
import ctypes
import sys


def fail(status, text):
    print(text)
    sys.exit(status)


try:
    cuda = ctypes.CDLL("libcuda.so.1")
except OSError as error:
    fail(10, error)


def call(name, *arguments):
    code = getattr(cuda, name)(*arguments)
    if code:
        text = ctypes.c_char_p()
        cuda.cuGetErrorName(code, ctypes.byref(text))
        fail(11, "%s returned %d: %s" % (name, code, (text.value or b"").decode()))


count, device, context = ctypes.c_int(), ctypes.c_int(), ctypes.c_void_p()
call("cuInit", 0)
call("cuDeviceGetCount", ctypes.byref(count))
if count.value != 1:
    fail(12, "it asked for 1 GPU and saw %d" % count.value)
call("cuDeviceGet", ctypes.byref(device), 0)
call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
