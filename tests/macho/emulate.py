"""Runs a Mach-O executable in Unicorn, with this script as dyld and libSystem: emulate.py FILE

LIEF reads the segments and the fixups. The image is moved from its preferred address, so a missing rebase shows. A raw
system call, a change to x18, a misaligned stack or a broken frame record at a call of libSystem ends the run.
"""

import os
import struct
import sys
import time

import lief
import unicorn
from unicorn import arm64_const as arm
from unicorn import x86_const as x86

SLIDE = 0x1230_0000
SYSTEM, STACK_TOP, MAPPINGS = 0x7000_0000_0000, 0x7100_0000_0000, 0x7200_0000_0000
ERRNO, FIRST_ENTRY = SYSTEM + 0x8000, SYSTEM + 0x100
NEXT_CHUNK, SKIP_WORD = SYSTEM + 0x10, SYSTEM + 0x20
PLATFORM_REGISTER = 0x1818_1818_1818_1818
OPEN_FLAGS = {0x8: os.O_APPEND, 0x200: os.O_CREAT, 0x400: os.O_TRUNC, 0x800: os.O_EXCL}
STREAMS = {"__stdinp": 0, "__stdoutp": 1, "__stderrp": 2}
SIGBUS, SA_ONSTACK_AND_SIGINFO = 10, 0x41


def fail(message):
    print(f"emulator: {message}", file=sys.stderr, flush=True)
    os._exit(99)


def signed(value, bits=64):
    value &= (1 << bits) - 1
    return value - (value >> (bits - 1) << bits)


class Machine:
    def __init__(self, path):
        binary = lief.parse(path)
        self.is_arm = binary.header.cpu_type == lief.MachO.Header.CPU_TYPE.ARM64
        if self.is_arm:
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
            self.registers = [arm.UC_ARM64_REG_X0 + index for index in range(6)]
            self.sp, self.result = arm.UC_ARM64_REG_SP, arm.UC_ARM64_REG_X0
            self.cpu.reg_write(arm.UC_ARM64_REG_X18, PLATFORM_REGISTER)
            self.cpu.hook_add(unicorn.UC_HOOK_INTR, lambda *_: fail("a system call or a trap"))
        else:
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64)
            self.registers = [getattr(x86, f"UC_X86_REG_{name}") for name in "RDI RSI RDX RCX R8 R9".split()]
            self.sp, self.result = x86.UC_X86_REG_RSP, x86.UC_X86_REG_RAX
            self.cpu.hook_add(unicorn.UC_HOOK_INSN, lambda *_: fail("a system call"), aux1=x86.UC_X86_INS_SYSCALL)
        self.system = LibSystem(self)
        self.imports = {SYSTEM: "main_returned", NEXT_CHUNK: "next_chunk"}
        self.cpu.mem_map(SYSTEM, 0x10000)
        self.cpu.mem_write(SYSTEM, struct.pack("<I", 0xD65F03C0) * 0x1000 if self.is_arm else b"\xc3" * 0x4000)  # ret
        self.cpu.mem_map(STACK_TOP - (8 << 20), 8 << 20)
        self.cpu.hook_add(unicorn.UC_HOOK_CODE, self.on_call, begin=SYSTEM, end=SYSTEM + 0x3FFF)
        self.cpu.hook_add(unicorn.UC_HOOK_MEM_INVALID, self.on_fault)
        self.fault = None
        self.load(binary)
        self.entry = binary.entrypoint + SLIDE

    def load(self, binary):
        segments = [segment for segment in binary.segments if segment.name != "__PAGEZERO"]
        for segment in segments:
            self.cpu.mem_map(segment.virtual_address + SLIDE, -(-segment.virtual_size // 4096) * 4096)
            self.cpu.mem_write(segment.virtual_address + SLIDE, bytes(segment.content))

        def fix(address, value):
            if not any(s.init_protection & 2 and 0 <= address - s.virtual_address < s.file_size for s in segments):
                fail("a fixup outside writable data")
            self.put(address + SLIDE, value)

        for rebase in binary.relocations:
            fix(rebase.address, self.get(rebase.address + SLIDE) + SLIDE)
        for number, binding in enumerate(binary.dyld_info.bindings):
            name, address = binding.symbol.name[1:], FIRST_ENTRY + 16 * number
            self.imports[address] = name
            if name in STREAMS:
                self.put(address, STREAMS[name])
            fix(binding.address, address + binding.addend)
        for segment in segments:
            protection = 1 if segment.flags & 0x10 else segment.init_protection
            self.cpu.mem_protect(segment.virtual_address + SLIDE, -(-segment.virtual_size // 4096) * 4096, protection)

    def get(self, address):
        return struct.unpack("<Q", self.cpu.mem_read(address, 8))[0]

    def put(self, address, *values):
        self.cpu.mem_write(address, struct.pack(f"<{len(values)}Q", *values))

    def string(self, address):
        text = b""
        while (byte := self.cpu.mem_read(address + len(text), 1)) != b"\0":
            text += byte
        return text

    def on_call(self, cpu, address, *_):
        if address == SKIP_WORD:
            return
        name, sp = self.imports[address], cpu.reg_read(self.sp)
        if name != "main_returned" and sp % 16 != (0 if self.is_arm else 8):
            fail(f"{name} is called with a misaligned stack")
        if self.is_arm:
            if cpu.reg_read(arm.UC_ARM64_REG_X18) != PLATFORM_REGISTER:
                fail("x18 was changed")
            frame, below = cpu.reg_read(arm.UC_ARM64_REG_X29), sp - 1
            while frame:
                if frame <= below:
                    fail("x29 does not lead up a chain of frame records")
                frame, below = self.get(frame), frame
        if not hasattr(self.system, f"call_{name}"):
            fail(f"{name} is not emulated")
        try:
            result = getattr(self.system, f"call_{name}")(*(cpu.reg_read(register) for register in self.registers))
        except OSError as error:
            self.put(ERRNO, error.errno)
            result = -1
        cpu.reg_write(self.result, (result or 0) & (1 << 64) - 1)

    def on_fault(self, _cpu, _access, address, *_):
        self.fault = address
        return False

    def call(self, function, stack, *arguments):
        for register, value in zip(self.registers, arguments):
            self.cpu.reg_write(register, value)
        if self.is_arm:
            self.cpu.reg_write(arm.UC_ARM64_REG_LR, SYSTEM)
            self.cpu.reg_write(arm.UC_ARM64_REG_X29, 0)
        else:
            stack -= 8
            self.put(stack, SYSTEM)
        self.cpu.reg_write(self.sp, stack)
        self.cpu.emu_start(function, 0)

    def run(self):
        arguments = STACK_TOP - 64
        self.put(arguments, arguments + 32, 0, 0, 0, int.from_bytes(b"program", "little"))
        try:
            self.call(self.entry, arguments, 1, arguments, arguments + 16)
        except unicorn.UcError as error:
            if self.fault is None or SIGBUS not in self.system.handlers:
                fail(error)
            information = self.system.fault_stack - 128
            self.put(information, SIGBUS, 0, 0, self.fault)
            self.call(self.system.handlers[SIGBUS], information, SIGBUS, information)


class LibSystem:
    """What Terrace's runtime calls, then the few functions that its language layer needs when it is linked alone."""

    def __init__(self, machine):
        self.machine, self.cpu = machine, machine.cpu
        self.next_mapping, self.handlers, self.fault_stack = MAPPINGS, {}, None

    def call_main_returned(self, *_):
        os._exit(self.cpu.reg_read(self.machine.result) & 0xFF)

    def call___error(self, *_):
        return ERRNO

    def call__exit(self, status, *_):
        os._exit(status & 0xFF)

    def call_dispatch_apply_f(self, count, _queue, context, task, *_):
        """Runs the chunks last first. Each returns to `next_chunk`, and the last of them to the caller."""
        machine = self.machine
        back = self.cpu.reg_read(arm.UC_ARM64_REG_LR) if machine.is_arm else None
        self.chunks = (list(range(count)), context, task, back)
        return self.call_next_chunk()

    def call_next_chunk(self, *_):
        machine, (waiting, context, task, back) = self.machine, self.chunks
        sp = self.cpu.reg_read(machine.sp)
        if machine.is_arm:
            self.cpu.reg_write(arm.UC_ARM64_REG_LR, NEXT_CHUNK if waiting else back)
        if not waiting:
            return 0
        self.cpu.reg_write(machine.registers[0], context)
        self.cpu.reg_write(machine.registers[1], waiting.pop())
        if machine.is_arm:
            self.cpu.reg_write(arm.UC_ARM64_REG_PC, task)
            return context
        # The `ret` at this address enters the task, whose own return leaves the stack as it is now.
        machine.put(sp - 24, task, SKIP_WORD, NEXT_CHUNK)
        self.cpu.reg_write(machine.sp, sp - 24)
        return 0

    def call_clock_gettime(self, clock, result, *_):
        now = {0: time.time_ns, 6: time.monotonic_ns, 12: time.process_time_ns}[signed(clock, 32)]()
        self.machine.put(result, *divmod(now, 10**9))

    def call_mmap(self, _address, size, protection, flags, *_):
        if signed(flags, 32) != 0x1002:
            fail("mmap of something other than private, anonymous memory")
        address, size = self.next_mapping, -(-size // 0x4000) * 0x4000
        self.cpu.mem_map(address, size, protection & 7)
        self.next_mapping += size
        return address

    def call_mprotect(self, address, size, protection, *_):
        self.cpu.mem_protect(address, size, protection & 7)

    def call_sigaltstack(self, stack, *_):
        self.fault_stack = self.machine.get(stack) + self.machine.get(stack + 8)

    def call_sigaction(self, signal, action, *_):
        if self.machine.get(action + 8) >> 32 == SA_ONSTACK_AND_SIGINFO:
            self.handlers[signed(signal, 32)] = self.machine.get(action)

    def call_open(self, path, flags, mode, *_):
        if self.machine.is_arm:
            mode = self.machine.get(self.cpu.reg_read(self.machine.sp))
        if flags & 0x200 and signed(mode, 32) not in (0o600, 0o666):
            fail("open is given no mode where a variadic argument belongs")
        translated = sum(ours for theirs, ours in OPEN_FLAGS.items() if flags & theirs)
        return os.open(self.machine.string(path), flags & 3 | translated, mode & 0o777)

    def call_close(self, descriptor, *_):
        os.close(signed(descriptor, 32))

    def call_read(self, descriptor, buffer, size, *_):
        data = os.read(signed(descriptor, 32), size)
        self.cpu.mem_write(buffer, data)
        return len(data)

    def call_write(self, descriptor, buffer, size, *_):
        return os.write(signed(descriptor, 32), self.cpu.mem_read(buffer, size))

    def call_lseek(self, descriptor, offset, whence, *_):
        return os.lseek(signed(descriptor, 32), signed(offset), signed(whence, 32))

    def call_ftruncate(self, descriptor, size, *_):
        os.ftruncate(signed(descriptor, 32), size)

    def call_getpid(self, *_):
        return os.getpid()

    def call_isatty(self, descriptor, *_):
        return int(os.isatty(signed(descriptor, 32)))

    def call_unlink(self, path, *_):
        os.unlink(self.machine.string(path))

    def call_rename(self, source, target, *_):
        os.rename(self.machine.string(source), self.machine.string(target))

    def call_fwrite(self, buffer, size, count, stream, *_):
        return self.call_write(stream, buffer, size * count) // size

    def call_fputs(self, text, stream, *_):
        return os.write(stream, self.machine.string(text))

    def call_fputc(self, byte, stream, *_):
        return os.write(stream, bytes([byte & 0xFF]))

    def call_gcvt(self, digits, buffer, *_):
        bits = self.cpu.reg_read(arm.UC_ARM64_REG_D0 if self.machine.is_arm else x86.UC_X86_REG_XMM0) & (1 << 64) - 1
        self.cpu.mem_write(buffer, b"%.*g\0" % (signed(digits, 32), *struct.unpack("<d", bits.to_bytes(8, "little"))))
        return buffer


Machine(sys.argv[1]).run()
