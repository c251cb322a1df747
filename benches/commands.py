"""Times the commands other than `compile` beside their peers, on sound inputs and on faulty ones."""

import re
from pathlib import Path

from kernels import Compiled, llc
from measuring import Command, Results, Tools, cpu_seconds, output, side_by_side

BAD_LINES = 100_000
MACROS = r"""
.macro step sum, a, b
  .if (\a + \b) & 1
    v_fmac_f32 v[\sum], v[64 + \a], v[96 + \b]
  .else
    v_fma_f32 v[\sum], -v[64 + \a], v[96 + \b], v[\sum]
  .endif
.endm
round = 0
.rept 1000
  ds_load_b128 v[64:67], v127 offset:16 * round
  .irp a, 0, 1, 2, 3, 4, 5, 6, 7
    b = 0
    .rept 8
      step (8 * \a + b), \a, ((b + round) % 32)
      b = b + 1
    .endr
  .endr
  round = round + 1
.endr
"""


def cpu_of(tools: Tools, code: Path) -> str:
    """The target id of an object."""
    return output([tools.opsmith, "disasm", "--list", code]).split("\t")[1]


def mc_flags(cpu: str) -> list[str]:
    name, *settings = cpu.split(":")
    return ["-triple=amdgcn-amd-amdhsa", f"-mcpu={name}", *(f"-mattr={it[-1]}{it[:-1]}" for it in settings)]


def assemblers(tools: Tools, cpu: str, source: Path) -> tuple[Command, Command]:
    flags: Command = [*mc_flags(cpu), "-filetype=obj", source, "-o", source.with_suffix(".mc.o")]
    # By default LLVM does not read gfx12's 16-bit halves.
    return [tools.opsmith, "asm", *flags], ["llvm-mc-22", *["-mattr=+real-true16"] * cpu.startswith("gfx12"), *flags]


def front_ends(tools: Tools, module: Path) -> tuple[Command, Command]:
    # With a virtual architecture, ptxas reads and checks, but makes no code.
    return [tools.opsmith, "check", module], [tools.ptxas, "-arch", "compute_80", module, "-o", tools.scratch / "none"]


def written(tools: Tools, name: str, text: str) -> Path:
    (tools.scratch / name).write_text(text)
    return tools.scratch / name


def megabytes(files: list[Path]) -> str:
    return f"{sum(file.stat().st_size for file in files) / 1e6:.1f} MB"


def time_tools(tools: Tools, compiled: Compiled, objects: list[Path], results: Results) -> None:
    def add(job: str, given: str, pairs: list[tuple[Command, Command]], label: str = "") -> None:
        results.add("commands", side_by_side(job, given, pairs, label))

    small, large = compiled["gfx1100", "tinygrad"][::2], compiled["gfx1100", "hashcat"][::3]
    for kernel in small + large:
        output(llc("gfx1100", kernel.module, kernel.theirs.with_suffix(".s")))
    sources = [(cpu_of(tools, code), tools.scratch / f"library-{index}.s") for index, code in enumerate(objects)]
    for code, (_, source) in zip(objects, sources, strict=True):
        cpu_seconds([tools.opsmith, "disasm", "--source", code, "-o", source], fails=False)
    by_llc, shipped = f"{len(small)} tinygrad kernels from llc", f"{len(objects)} shipped code objects"

    for given, kernels in (by_llc, small), (f"{len(large)} hashcat kernels from llc", large):
        add("`asm`", given, [assemblers(tools, "gfx1100", kernel.theirs.with_suffix(".s")) for kernel in kernels])
    given = f"the source of {shipped}, {megabytes([source for _, source in sources])}"
    add("`asm`", given, [assemblers(tools, cpu, source) for cpu, source in sources], "assemble libraries")
    add(
        "`asm`",
        "65,000 instructions from nested macros",
        [assemblers(tools, "gfx1100", written(tools, "macros.s", MACROS))],
    )

    linked = tools.scratch / "linked.hsaco"
    small_objects, large_objects = (
        [kernel.theirs for kernel in small],
        [source.with_suffix(".mc.o") for _, source in sources],
    )
    for given, files, label in (
        (by_llc, small_objects, "link small objects"),
        (f"the objects from that source, {megabytes(large_objects)}", large_objects, "link libraries"),
    ):
        add(
            "link",
            given,
            [
                ([tools.opsmith, "asm", file, "-o", linked], ["ld.lld-22", "-shared", file, "-o", linked])
                for file in files
            ],
            label,
        )

    for words, label in (
        ("disasm", "disassemble libraries"),
        ("disasm --source", ""),
        ("check", "check libraries"),
        ("stats", ""),
    ):
        for given, files in (by_llc, small_objects), (f"{shipped}, {megabytes(objects)}", objects):
            pairs: list[tuple[Command, Command]] = [
                ([tools.opsmith, *words.split(), file], ["llvm-objdump-22", "-d", file]) for file in files
            ]
            add(f"`{words}`", given, pairs, label * (files is objects))

    for name, label in ("tinygrad", ""), ("hashcat", "check large PTX"):
        modules = [kernel.theirs for kernel in compiled["sm_80", name]]
        add(
            "`check`",
            f"PTX of {len(modules)} {name} kernels from llc",
            [front_ends(tools, module) for module in modules],
            label,
        )


def time_errors(tools: Tools, compiled: Compiled, results: Results) -> None:
    def add(job: str, given: str, pair: tuple[Command, Command]) -> None:
        results.add("errors", side_by_side(job, given, [pair], fails=True))

    def lines(pattern: str, count: int = BAD_LINES) -> str:
        return "".join(pattern.format(line=line, register=line % 200) + "\n" for line in range(count))

    # llvm-mc takes long to suggest a mnemonic.
    for given, pattern, count in [
        ("misspelt mnemonics", "v_ad{register}_f32 v0, v1, v2", BAD_LINES // 20),
        ("wrong operands", "v_add_f32 s[{register}:300], v{register}, {line}", BAD_LINES),
    ]:
        add("`asm`", f"{count:,} {given}", assemblers(tools, "gfx1100", written(tools, "bad.s", lines(pattern, count))))
    header = ".version 7.8\n.target sm_80\n.address_size 64\n.entry k() {\n.reg .b32 %r<200>;\n"
    for given, pattern in [
        ("illegal PTX modifiers", "min.ftz.s32 %r{register}, %r0, {line};"),
        ("undeclared PTX registers", "add.s32 %r{register}, %q{line}, 1;"),
    ]:
        add(
            "`check`",
            f"{BAD_LINES:,} {given}",
            front_ends(tools, written(tools, "bad.ptx", header + lines(pattern) + "}\n")),
        )
    largest = max((kernel.module for kernel in compiled["gfx1100", "hashcat"]), key=lambda path: path.stat().st_size)
    module = written(tools, "bad.ll", re.sub(r"(?s)(.*)ret void", r"\1ret i32 %absent", largest.read_text()))
    ours: Command = [tools.opsmith, "compile", "--cpu", "gfx1100", module]
    add(
        "`compile`",
        f"a fault at the end of {megabytes([module])} of IR",
        (ours, llc("gfx1100", module, tools.scratch / "bad.o")),
    )
