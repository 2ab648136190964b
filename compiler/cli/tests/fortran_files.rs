//! Fortran programs of several files, and files as people save them.

mod common;

use common::{Scratch, project_file, run_on};

#[test]
fn modules_includes_and_c_link_in_any_order() {
    let scratch = Scratch::new();
    scratch.write("main.f90", "use solver\nprint '(2i3)', solve(), legacy(2)\nend\n");
    scratch.write("size.inc", "integer, parameter :: n = 3\n");
    scratch.write("base.F90", "module base\ninclude 'size.inc'\ninteger, bind(c) :: shared = START\nend module\n");
    scratch.write("old.f", "      FUNCTION LEGACY(I)\n      LEGACY = I + 1\n      END\n");
    scratch.write(
        "total.c",
        "extern int shared; int twice(int);\nint total(const int *a, int n) { return twice(a[n - 1]) + shared; }\n",
    );
    scratch.write(
        "solver.f90",
        "module solver
           use base
           interface
             integer function total(a, count) bind(c)
               integer :: a(*)
               integer, value :: count
             end function
           end interface
         contains
           integer function solve()
             solve = total([4, 5, 6], n)
           end function
           integer function twice(i) bind(c)
             integer, value :: i
             twice = 2*i
           end function
         end module",
    );
    for target in ["wasm32-wasi", "x86_64-linux"] {
        let files = ["main.f90", "total.c", "solver.f90", "old.f", "base.F90"];
        scratch.terrace(&[&["build", "-DSTART=30", "--target", target, "-o", "program"], &files[..]].concat());
        assert_eq!(run_on(&scratch, target, "program"), " 42  3\n");
    }
}

#[test]
fn line_endings_marks_tabs_and_accents_change_nothing() {
    for (name, extension) in [("elimination", "f"), ("hello_fortran", "f90")] {
        let read = |extension| std::fs::read_to_string(project_file(&format!("examples/{name}.{extension}"))).unwrap();
        let (clean, file) = (read(extension), format!("saved.{extension}"));
        let variants = [
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace("\n      ", "\n\t").replace("\n  print", "\n\u{a0}\u{a0}PRINT"),
            format!("! Générée à Zürich\n{}", clean.trim_end()),
        ];
        for variant in variants {
            let scratch = Scratch::new();
            scratch.write(&file, &variant);
            assert_eq!(scratch.terrace(&["run", &file]), read("expected"), "{variant}");
        }
    }
}

#[test]
fn text_in_the_wrong_source_form_gets_advice() {
    let scratch = Scratch::new();
    scratch.write("old.f90", "C     A COMMENT\n      PRINT *, 1,\n     +  2\n      END\n");
    assert!(scratch.refusal("terrace", &["check", "old.f90"]).contains("valid in fixed source form"));
}
