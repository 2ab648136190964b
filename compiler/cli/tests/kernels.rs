//! `--parallel` takes the loops that it should and no others, and changes no result on any target.

mod common;

use common::{Scratch, project_file, run_on};

const EAGERLY: [&str; 3] = ["--parallel", "--kernel-threshold", "1"];

#[test]
fn each_marked_loop_is_taken_or_left() {
    let path = project_file("tests/kernels/loops.f90");
    let output = Scratch::new().attempt("terrace", &[&["check", "--remarks", &path], &EAGERLY[..]].concat());
    let rendered = String::from_utf8(output.stderr).unwrap();
    let lines: Vec<&str> = rendered.lines().collect();
    for (number, line) in (1..).zip(std::fs::read_to_string(&path).unwrap().lines()) {
        let wanted: &[&str] = match line.split_once(" ! ").map(|(_, mark)| mark) {
            Some("kernel") => &["a parallel kernel"],
            Some("serial") => &["serial, because"],
            Some("tested") => &["serial, because", "a parallel kernel, if it has enough work and a test"],
            _ => continue,
        };
        let remarks = lines.windows(2).filter(|pair| pair[1].contains(&format!("loops.f90:{number}:")));
        let remarks: Vec<&str> = remarks.map(|pair| pair[0]).collect();
        assert!(
            remarks.iter().any(|remark| wanted.iter().any(|text| remark.contains(text))),
            "line {number}: {remarks:?}"
        );
    }
}

#[test]
fn results_are_the_serial_ones() {
    let (scratch, path) = (Scratch::new(), project_file("tests/kernels/loops.f90"));
    let expected = std::fs::read_to_string(project_file("tests/kernels/loops.expected")).unwrap();
    for target in ["wasm32-wasi", "x86_64-macos", "aarch64-macos", "aarch64-linux", "x86_64-linux"] {
        scratch.terrace(&[&["build", &path, "--target", target, "-o", "program"], &EAGERLY[..]].concat());
        assert_eq!(run_on(&scratch, target, "program"), expected, "on {target}");
    }
    scratch.write("stage.mlir", &scratch.terrace(&[&["emit", "kernels", &path], &EAGERLY[..]].concat()));
    scratch.run("mlir-opt-19", &["stage.mlir", "-o", "upstream.mlir"]);
    assert_eq!(scratch.terrace(&["run", "stage.mlir"]), expected, "from the kernels stage");
}

#[test]
fn a_sum_does_not_depend_on_the_number_of_threads() {
    let scratch = Scratch::new();
    let program = "s = 0\ndo k = 1, 300\ndo i = 1, 50000\ns = s + sqrt(1.0*i)\nend do\ns = s/4096\nend do\nprint '(z8)', s\nend\n";
    scratch.write("sum.f90", program);
    scratch.terrace(&["build", "sum.f90", "--parallel", "-o", "parallel"]);
    let printed = ["1", "2", "7"].map(|count| scratch.run("env", &[&format!("TERRACE_THREADS={count}"), "./parallel"]));
    assert_eq!([&printed[0]; 3], printed.each_ref());
    assert_ne!(printed[0], scratch.terrace(&["run", "sum.f90", "-O2"]), "the sum was not taken in chunks");
}

#[test]
fn shaders_are_valid_and_doubles_stay_on_the_cpu() {
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    let (scratch, path) = (Scratch::new(), project_file("tests/kernels/device.f90"));
    let flags = [&[path.as_str(), "--target", "wasm32-wasi", "--webgpu"], &EAGERLY[..]].concat();
    let text = scratch.terrace(&[&["emit", "wgsl"], &flags[..]].concat());
    let shaders: Vec<&str> =
        text.split("// A kernel of").skip(1).map(|part| part.split_once('\n').unwrap().1).collect();
    assert!(shaders.len() >= 8, "{text}");
    for shader in shaders {
        let module =
            naga::front::wgsl::parse_str(shader).unwrap_or_else(|error| panic!("{}", error.emit_to_string(shader)));
        Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).expect(shader);
    }
    let remarks = scratch.attempt("terrace", &[&["check", "--remarks"], &flags[..]].concat()).stderr;
    assert!(String::from_utf8(remarks).unwrap().contains("stays on the CPU, because it computes in double precision"));
}

#[test]
fn counters_of_64_bits_make_kernels_on_wasm() {
    let (scratch, flags) = (Scratch::new(), [&["--target", "wasm32-wasi"], &EAGERLY[..]].concat());
    for name in ["examples/kernels", "tests/programs/julia/kernels"] {
        let path = project_file(&format!("{name}.jl"));
        let remarks = scratch.attempt("terrace", &[&["check", "--remarks", &path], &flags[..]].concat()).stderr;
        assert!(String::from_utf8(remarks).unwrap().matches("a parallel kernel").count() >= 4, "{name}");
        scratch.terrace(&[&["build", &path, "-o", "program"], &flags[..]].concat());
        let expected = std::fs::read_to_string(project_file(&format!("{name}.expected"))).unwrap();
        assert_eq!(run_on(&scratch, "wasm32-wasi", "program"), expected);
    }
    let loops = "int a[9]; int main(int count, char **_) { long long sum = 0, end = (long long)count << 33;
        for (long long i = 0; i < end; i++) sum += a[i * (count - 1)] + 1;
        return sum == 0; }";
    scratch.write("long.c", loops);
    scratch.terrace(&[&["build", "long.c", "-o", "program"], &flags[..]].concat());
    let (tool, arguments) = common::launcher("wasm32-wasi", "program");
    let message = scratch.refusal(&tool, &arguments.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(message.contains("long.c:2: error: this loop has 2^32 trips"), "{message}");
}

#[test]
fn julia_kernels_are_taken_and_give_the_serial_results() {
    let scratch = Scratch::new();
    for (name, count) in [("examples/kernels", 3), ("tests/programs/julia/kernels", 6)] {
        let path = project_file(&format!("{name}.jl"));
        assert_eq!(scratch.terrace(&["emit", "julia", &path]).matches("_kernel_").count(), 2 * count);
        let expected = std::fs::read_to_string(project_file(&format!("{name}.expected"))).unwrap();
        assert_eq!(scratch.terrace(&[&["run", &path], &EAGERLY[..]].concat()), expected);
    }
}

#[test]
fn the_extreme_of_only_nans_is_nan_though_other_chunks_are_masked_out() {
    let scratch = Scratch::new();
    scratch.write("a.f90", "real :: a(999), zero = 0\nlogical :: m(999) = .false.\na = zero / zero\nm(1) = .true.\nprint *, minval(a, m)\nend");
    assert_eq!(scratch.terrace(&[&["run", "a.f90"], &EAGERLY[..]].concat()).trim(), "NaN");
}
