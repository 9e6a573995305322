import ctypes
import platform
import sys

import llvmlite.binding as llvm
import pytest

from quadrat.jit import backend, cache, elf

on_x86_linux = pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="ELF for x86-64")

# It has a table of constants, a call within the object and a call to the C library.
FILL = """
@primes = internal constant [5 x i8] [i8 2, i8 3, i8 5, i8 7, i8 11]
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define internal i8 @prime(i64 %index) noinline {
  %place = getelementptr i8, ptr @primes, i64 %index
  %value = load i8, ptr %place
  ret i8 %value
}
define void @fill(ptr %out, i64 %index, i64 %size) {
  %value = call i8 @prime(i64 %index)
  call void @llvm.memset.p0.i64(ptr %out, i8 %value, i64 %size, i1 false)
  ret void
}
"""
COUNT = """
@calls = internal global i64 0
define i64 @count() {
  %before = load i64, ptr @calls
  %after = add i64 %before, 1
  store i64 %after, ptr @calls
  ret i64 %after
}
"""


@pytest.mark.parametrize("linker", [backend, pytest.param(elf, marks=on_x86_linux)])
def test_both_linkers_fill_in_every_kind_of_address(linker):
    linked = linker.LinkedObject(backend.compiled(llvm.parse_assembly(FILL)))
    fill = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64)(linked.address("fill"))
    out = ctypes.create_string_buffer(100)
    fill(out, 3, 90)
    assert out.raw == bytes([7] * 90 + [0] * 10)


@on_x86_linux
def test_llvm_links_what_our_linker_refuses():
    code = backend.compiled(llvm.parse_assembly(COUNT))
    with pytest.raises(elf.Unsupported):
        elf.LinkedObject(code)
    library = cache.Library(code, {})
    count = ctypes.CFUNCTYPE(ctypes.c_int64)(library.address("count"))
    assert [count(), count()] == [1, 2]
