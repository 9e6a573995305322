"""Linking an object file on x86-64 Linux, without LLVM, whose loading takes 30 ms and 40 MB.

Our objects have only code and constants, and call nothing but the C library's `mem` functions. So the file is copied to
memory as it is, and the addresses in it are filled in. The layouts are those of the System V ABI for AMD64.
"""

import ctypes
import mmap
import struct

# The fields of the file's header, a section's header, a symbol and a relocation that linking needs.
_HEADER = struct.Struct("<6s12xH20xQ12xH")
_SECTION = struct.Struct("<4xIQ8xQQIIQ8x")
_SYMBOL = struct.Struct("<I2xHQ8x")
_RELOCATION = struct.Struct("<QIIq")

_LITTLE_ENDIAN_ELF_64, _X86_64 = b"\x7fELF\x02\x01", 62
# Kinds of section, and their flags.
_SYMBOLS, _RELOCATIONS, _UNWINDING = 2, 4, 0x70000001
_WRITABLE, _LOADED = 1, 2
_ABSOLUTE_ADDRESS = 1


class Unsupported(Exception):
    """The object needs more of a linker than this one does."""


class LinkedObject:
    """An object file in executable memory, which stays mapped while this lives."""

    def __init__(self, code: bytes) -> None:
        magic, machine, first_section, section_count = _HEADER.unpack_from(code)
        if (magic, machine) != (_LITTLE_ENDIAN_ELF_64, _X86_64):
            raise Unsupported
        sections = list(_SECTION.iter_unpack(code[first_section:][: section_count * _SECTION.size]))
        for _, flags, start, _, _, _, alignment in sections:
            if flags & _LOADED and (flags & _WRITABLE or start % max(alignment, 1)):
                raise Unsupported
        self._memory = mmap.mmap(-1, len(code), mmap.MAP_PRIVATE)
        self._memory[:] = code
        self._base = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        self._c_library = ctypes.CDLL(None)
        symbols = self._symbols(code, sections)
        self._relocate(code, sections, [address for _, address in symbols])
        self._addresses = dict(symbols)
        executable = mmap.PROT_READ | mmap.PROT_EXEC
        if self._c_library.mprotect(ctypes.c_void_p(self._base), ctypes.c_size_t(len(code)), executable):
            raise Unsupported

    def address(self, symbol: str) -> int:
        return self._addresses[symbol]

    def _symbols(self, code: bytes, sections: list[tuple[int, ...]]) -> list[tuple[str, int]]:
        """Return the name and the address of each symbol, in the file's order."""
        _, _, start, size, names_section, _, _ = next(section for section in sections if section[0] == _SYMBOLS)
        starts = [section[2] for section in sections]
        symbols = []
        for name_offset, section, offset in _SYMBOL.iter_unpack(code[start : start + size]):
            name_start = starts[names_section] + name_offset
            name = code[name_start : code.index(b"\0", name_start)].decode()
            if name and not section:
                address = ctypes.cast(self._c_library[name], ctypes.c_void_p).value or 0
            else:
                # The source file's name is a symbol too, whose section is a special number.
                address = self._base + starts[section] + offset if section < len(sections) else offset
            symbols.append((name, address))
        return symbols

    def _relocate(self, code: bytes, sections: list[tuple[int, ...]], addresses: list[int]) -> None:
        for kind, _, start, size, _, target, _ in sections:
            # Nothing throws, so the tables for unwinding the stack are never read.
            if kind != _RELOCATIONS or sections[target][0] == _UNWINDING:
                continue
            for offset, method, symbol, addend in _RELOCATION.iter_unpack(code[start : start + size]):
                if method != _ABSOLUTE_ADDRESS:
                    raise Unsupported
                struct.pack_into("<Q", self._memory, sections[target][2] + offset, addresses[symbol] + addend)
