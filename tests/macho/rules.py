"""Checks a Mach-O executable against what xnu and dyld demand: rules.py FILE

It reads the bytes itself, because llvm-objdump, LIEF and Unicorn all accept files that macOS would refuse.
"""

import hashlib
import struct
import sys
from collections import defaultdict, namedtuple

SEGMENT, SYMTAB, DYSYMTAB, DYLIB, DYLINKER, UUID, SIGNATURE, BUILD_VERSION = 0x19, 2, 0xB, 0xC, 0xE, 0x1B, 0x1D, 0x32
DYLD_INFO, MAIN, CHAINED_FIXUPS, UNIX_THREAD = 0x80000022, 0x80000028, 0x80000034, 5
X86_64, ARM64 = 0x01000007, 0x0100000C
READ, WRITE, EXECUTE = 1, 2, 4

Segment = namedtuple("Segment", "name address size offset file_size max_protection protection sections flags")
Section = namedtuple("Section", "name segment address size offset alignment relocations relocation_count flags")


def require(condition, rule):
    if not condition:
        sys.exit(f"broken rule: {rule}")


def text(padded):
    return padded.split(b"\0")[0].decode()


def read_commands(data):
    count, size = struct.unpack_from("<II", data, 16)
    commands, at = defaultdict(list), 32
    for _ in range(count):
        kind, length = struct.unpack_from("<II", data, at)
        require(length >= 8 and length % 8 == 0, "a load command's size is a multiple of 8")
        commands[kind].append(data[at : at + length])
        at += length
    require(at == 32 + size, "the load commands fill their space")
    return commands, at


def read_segment(command):
    name, *numbers, count, flags = struct.unpack_from("<16s4Q4I", command, 8)
    require(len(command) == 72 + 80 * count, "a segment command holds its sections")
    rows = (struct.unpack_from("<16s16s2Q5I", command, 72 + 80 * index) for index in range(count))
    return Segment(text(name), *numbers, [Section(text(a), text(b), *rest) for a, b, *rest in rows], flags)


def check_commands(commands):
    for kind, name in [(UUID, "LC_UUID"), (MAIN, "LC_MAIN"), (BUILD_VERSION, "LC_BUILD_VERSION"), (SYMTAB, "LC_SYMTAB"),
                       (DYSYMTAB, "LC_DYSYMTAB"), (DYLINKER, "LC_LOAD_DYLINKER"), (SIGNATURE, "LC_CODE_SIGNATURE")]:
        require(len(commands[kind]) == 1, f"there is exactly one {name}")
    require(any(commands[UUID][0][8:]), "the UUID is not zero")
    require(not commands[UNIX_THREAD], "LC_MAIN is the only entry point")
    require(len(commands[DYLD_INFO] + commands[CHAINED_FIXUPS]) == 1, "there is dyld info or chained fixups, not both")

    def path(command):
        return text(command[struct.unpack_from("<I", command, 8)[0] :])

    require(path(commands[DYLINKER][0]) == "/usr/lib/dyld", "the loader is dyld")
    require([path(command) for command in commands[DYLIB]] == ["/usr/lib/libSystem.B.dylib"], "it links libSystem")
    platform, oldest, sdk = struct.unpack_from("<3I", commands[BUILD_VERSION][0], 8)
    require(platform == 1 and 11 << 16 <= oldest <= sdk, "it is for macOS 11 or later")


def check_segments(data, segments, page, headers_end):
    wanted = [("__PAGEZERO", 0, 0), ("__TEXT", READ | EXECUTE, 0), ("__DATA_CONST", READ | WRITE, 0x10),
              ("__DATA", READ | WRITE, 0), ("__LINKEDIT", READ, 0)]
    require([(s.name, s.protection, s.flags) for s in segments] == wanted, "segments have their order and protection")
    zero, code, last = segments[0], segments[1], segments[-1]
    require((zero.address, zero.size, zero.file_size) == (0, 1 << 32, 0), "__PAGEZERO is the first 4 GiB")
    require(code.offset == 0, "__TEXT starts the file")
    require(headers_end <= code.sections[0].offset, "__TEXT holds the load commands")
    require(last.offset + last.file_size == len(data), "__LINKEDIT ends the file")
    for before, segment in zip(segments, segments[1:]):
        require(segment.max_protection == segment.protection, "protection cannot be raised")
        require(segment.address % page == segment.offset % page == segment.size % page == 0, "segments are page-aligned")
        require(segment.address == before.address + before.size, "segments follow each other in memory")
        require(segment.offset == before.offset + before.file_size, "segments follow each other in the file")
        require(0 < segment.file_size <= segment.size, "a segment's contents fit it")
        end = segment.address
        for section in segment.sections:
            require(section.segment == segment.name, "a section names its segment")
            require(section.address >= end and section.address % (1 << section.alignment) == 0, "sections are in order")
            end = section.address + section.size
            is_zero_fill = section.flags & 0xFF == 1
            require(end - segment.address <= (segment.size if is_zero_fill else segment.file_size), "a section fits")
            offset = 0 if is_zero_fill else section.address - segment.address + segment.offset
            require(section.offset == offset, "a section lies in the file as in memory")


def check_code(data, commands, cpu, code):
    (entry,) = struct.unpack_from("<Q", commands[MAIN][0], 8)
    require(code.offset <= entry < code.offset + code.size, "the entry point is in __text")
    instructions = data[code.offset : code.offset + code.size]
    if cpu == ARM64:
        words = struct.unpack(f"<{len(instructions) // 4}I", instructions)
        require(not any(word & 0xFFE0001F == 0xD4000001 for word in words), "there is no raw system call")


def check_link_edit(data, commands, segment):
    dyld_info = struct.unpack_from("<10I", commands[DYLD_INFO][0], 8)
    symbols, count, strings, strings_size = struct.unpack_from("<4I", commands[SYMTAB][0], 8)
    signature = struct.unpack_from("<2I", commands[SIGNATURE][0], 8)
    blobs = [*zip(dyld_info[::2], dyld_info[1::2]), (symbols, 16 * count), (strings, strings_size), signature]
    end = segment.offset
    for offset, size in (blob for blob in blobs if blob[1]):
        require(offset >= end and offset % 8 == 0, "the blobs of __LINKEDIT are aligned, in order and disjoint")
        end = offset + size
    require(end == len(data) and signature[0] % 16 == 0, "the signature is last, and 16-byte aligned")

    first_local, local, first_defined, defined, first_undefined, undefined = struct.unpack_from("<6I", commands[DYSYMTAB][0], 8)
    require((first_local, first_defined, first_undefined) == (0, local, local + defined), "symbol groups are adjacent")
    rows = [struct.unpack_from("<IBBHQ", data, symbols + 16 * index) for index in range(count)]
    require([row[1] for row in rows] == [0xE] * local + [0xF] * defined + [1] * undefined, "symbols go local, defined, undefined")
    require(all(row[0] < strings_size for row in rows), "names are in the string table")
    require(all(row[3] >> 8 == 1 for row in rows[first_undefined:]), "imports come from libSystem")
    return signature[0]


def check_signature(data, start, code):
    blob = data[start:]
    magic, length, count, slot, offset = struct.unpack_from(">5I", blob)
    require((magic, length, count, slot) == (0xFADE0CC0, len(blob), 1, 0), "a SuperBlob holds one CodeDirectory")
    directory = blob[offset:]
    magic, length, version, flags, hashes, identifier, special, pages, limit = struct.unpack_from(">9I", directory)
    require((magic, length, version, flags) == (0xFADE0C02, len(directory), 0x20400, 0x20002), "it is ad hoc, by a linker")
    require(struct.unpack_from(">4B", directory, 36) == (32, 2, 0, 12), "it has SHA-256 of 4 KiB pages")
    require(not any(directory[40:64]), "it has no scatter vector, team or second limit")
    require(struct.unpack_from(">3Q", directory, 64) == (code.offset, code.file_size, 1), "its executable segment is __TEXT")
    require(88 <= identifier < hashes and 0 < directory[identifier:].index(0) < hashes - identifier, "it has an identifier")
    require((special, limit, pages) == (0, start, -(-start // 4096)), "it covers all that comes before it")
    digests = b"".join(hashlib.sha256(data[at : min(at + 4096, start)]).digest() for at in range(0, start, 4096))
    require(directory[hashes:] == digests, "the page hashes are current")


def main():
    with open(sys.argv[1], "rb") as file:
        data = file.read()
    magic, cpu, subtype, kind, _, _, flags = struct.unpack_from("<7I", data)
    require(magic == 0xFEEDFACF and kind == 2 and (cpu, subtype) in [(X86_64, 3), (ARM64, 0)], "it is a 64-bit executable")
    require(flags & 0x200084 == 0x200084, "it is position-independent, for dyld, with two-level names")
    commands, headers_end = read_commands(data)
    segments = [read_segment(command) for command in commands[SEGMENT]]
    check_commands(commands)
    check_segments(data, segments, 1 << 14 if cpu == ARM64 else 1 << 12, headers_end)
    check_code(data, commands, cpu, segments[1].sections[0])
    check_signature(data, check_link_edit(data, commands, segments[-1]), segments[1])


main()
