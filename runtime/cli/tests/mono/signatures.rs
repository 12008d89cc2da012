//! Random signatures, called as P/Invokes, as icalls and as callbacks. The C compiler decides how the
//! x86 side passes them, and each side checks every scalar against the constant that it should be.

use std::fs;
use std::process::Command;

use crate::{built, gex, stdout_of};

const SIGNATURES: usize = 500;

/// A C type and the C# type that matches it.
const SCALARS: [(&str, &str); 9] = [
    ("int8_t", "sbyte"),
    ("uint8_t", "byte"),
    ("int16_t", "short"),
    ("uint16_t", "ushort"),
    ("int32_t", "int"),
    ("int64_t", "long"),
    ("float", "float"),
    ("float", "float"),
    ("double", "double"),
];

/// A type with one value of it, as each language writes them.
struct Value {
    c_type: String,
    cs_type: String,
    c: String,
    cs: String,
    /// The path to each scalar, and its value.
    leaves: Vec<(String, String)>,
}

impl Value {
    /// A condition, valid in both languages, that `name` holds this value.
    fn held_by(&self, name: &str) -> String {
        join(self.leaves.iter().map(|(path, value)| format!("{name}{path} == {value}")), " && ")
    }
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}

#[derive(Default)]
struct Generator {
    state: u64,
    structs: usize,
    c: String,
    cs: String,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    fn value(&mut self, depth: usize) -> Value {
        if depth < 2 && self.below(3 + 3 * depth) == 0 {
            self.structure(depth)
        } else {
            self.scalar()
        }
    }

    fn scalar(&mut self) -> Value {
        let (c_type, cs_type) = SCALARS[self.below(SCALARS.len())];
        let small = self.below(250) as i64 - 125;
        let number = match cs_type {
            "byte" => (small + 130).to_string(),
            "ushort" => ((small + 130) * 257).to_string(),
            "short" => (small * 257).to_string(),
            "int" => (small * 0x0101_0101).to_string(),
            "long" => (small * 0x0101_0101_0101_0101).to_string(),
            "float" | "double" => format!("{small}.25"),
            _ => small.to_string(),
        };
        Value {
            c: number.clone(),
            cs: format!("({cs_type})({number})"),
            leaves: vec![(String::new(), number)],
            c_type: c_type.into(),
            cs_type: cs_type.into(),
        }
    }

    fn structure(&mut self, depth: usize) -> Value {
        let fields: Vec<_> = (0..=self.below(4)).map(|_| self.value(depth + 1)).collect();
        let fields = || fields.iter().enumerate();
        self.structs += 1;
        let name = format!("S{}", self.structs);
        let (packed, pack) =
            if self.below(8) == 0 { ("__attribute__((packed))", 1) } else { ("", 8) };

        let members = join(fields().map(|(i, f)| format!("{} f{i};", f.c_type)), " ");
        self.c += &format!("typedef struct {packed} {{ {members} }} {name};\n");
        let members = join(fields().map(|(i, f)| format!("public {} f{i};", f.cs_type)), " ");
        self.cs += &format!(
            "[StructLayout(LayoutKind.Sequential, Pack = {pack})] struct {name} {{ {members} }}\n"
        );

        let leaves = fields().flat_map(|(i, field)| {
            field.leaves.iter().map(move |(path, value)| (format!(".f{i}{path}"), value.clone()))
        });
        Value {
            c: format!("({name}){{{}}}", join(fields().map(|(_, f)| f.c.clone()), ", ")),
            cs: format!(
                "new {name} {{{}}}",
                join(fields().map(|(i, f)| format!("f{i} = {}", f.cs)), ", ")
            ),
            leaves: leaves.collect(),
            c_type: name.clone(),
            cs_type: name,
        }
    }

    fn signature(&mut self, n: usize) {
        let result = self.value(0);
        let arguments: Vec<_> = (0..=self.below(16)).map(|_| self.value(0)).collect();
        let list = |each: &dyn Fn(usize, &Value) -> String| {
            join(arguments.iter().enumerate().map(|(i, value)| each(i, value)), ", ")
        };
        let arguments_hold =
            join(arguments.iter().enumerate().map(|(i, a)| a.held_by(&format!("a{i}"))), " && ");
        let result_holds = result.held_by("r");

        let (returned, value) = (&result.c_type, &result.c);
        let parameters = list(&|i, a| format!("{} a{i}", a.c_type));
        let values = list(&|_, a| a.c.clone());
        self.c += &format!(
            "{returned} f{n}({parameters}) {{ check({n}, {arguments_hold}); return {value}; }}\n\
             void call{n}({returned} (*f)({parameters})) {{\n\
                 {returned} r = f({values}); check({n}, {result_holds});\n\
             }}\n"
        );

        let (returned, value) = (&result.cs_type, &result.cs);
        let parameters = list(&|i, a| format!("{} a{i}", a.cs_type));
        let values = list(&|_, a| a.cs.clone());
        self.cs += &format!(
            "delegate {returned} D{n}({parameters});\n\
             [DllImport(\"__Internal\")] static extern {returned} f{n}({parameters});\n\
             [DllImport(\"__Internal\")] static extern void call{n}(D{n} f);\n\
             [MethodImpl(MethodImplOptions.InternalCall)] static extern {returned} i{n}({parameters});\n\
             static void Test{n}() {{\n\
                 var r = f{n}({values}); check({n}, {result_holds});\n\
                 r = i{n}({values}); check({n}, {result_holds});\n\
                 call{n}(({parameters}) => {{ check({n}, {arguments_hold}); return {value}; }});\n\
             }}\n"
        );
    }
}

fn sources() -> (String, String) {
    let mut generator = Generator { state: 1, ..Generator::default() };
    (0..SIGNATURES).for_each(|n| generator.signature(n));
    let each = |line: &dyn Fn(usize) -> String| join((0..SIGNATURES).map(line), "\n");
    let icalls = each(&|n| format!("mono_add_internal_call(\"P::i{n}\", f{n});"));
    let tests = each(&|n| format!("Test{n}();"));
    let Generator { c, cs, .. } = generator;
    let c = format!(
        r#"#include <stdint.h>
        #include <stdio.h>
        void *mono_jit_init(const char *), *mono_domain_assembly_open(void *, const char *);
        void mono_add_internal_call(const char *, const void *);
        int mono_jit_exec(void *, void *, int, char **);
        static int passed;
        void check(int n, int holds) {{ if (holds) passed++; else printf("signature %d\n", n); }}
        {c}
        int main(int argc, char **argv) {{
            void *domain = mono_jit_init("signatures");
            {icalls}
            mono_jit_exec(domain, mono_domain_assembly_open(domain, argv[1]), 1, argv + 1);
            printf("%d checks passed\n", passed);
        }}"#
    );
    let cs = format!(
        r#"using System.Runtime.CompilerServices;
        using System.Runtime.InteropServices;
        static class P {{
            [DllImport("__Internal")] static extern void check(int n, bool holds);
            {cs}
            static void Main() {{ {tests} }}
        }}"#
    );
    (c, cs)
}

#[test]
fn generated_signatures_cross_both_ways() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let (c, cs) = sources();
    fs::write(folder.join("signatures.c"), c).unwrap();
    fs::write(folder.join("signatures.cs"), cs).unwrap();

    let run = |command: &mut Command| stdout_of(command.current_dir(folder).output().unwrap());
    let tests = built("pins/mono-tests");
    run(Command::new("mcs").arg("signatures.cs"));
    run(Command::new("cc")
        .args(["-rdynamic", "signatures.c", "-o", "signatures"])
        .arg(tests.join("libmono-2.0.so"))
        .arg(format!("-Wl,-rpath,{}", tests.display())));
    let report = run(gex("run", &[]).args(["./signatures", "signatures.exe"]));
    assert_eq!(report, format!("{} checks passed\n", 6 * SIGNATURES));
}
