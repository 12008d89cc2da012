{
  # The folders in which this machine's programs are.
  searchPath,
  downloads,
  # The built programs of each crate, which stand in for compiling it.
  crates,
  rustLibSrc,
  rustup,
  vendor,
}:
let
  inherit (builtins) concatStringsSep filter pathExists;
  words = text: filter (word: word != "" && word != [ ]) (builtins.split "[ \n]+" text);
  findAll = name: filter pathExists (map (folder: "${folder}/${name}") searchPath);
  bash = builtins.head (findAll "bash");

  lib = {
    fetchers.proxyImpureEnvVars = [ ];
    genAttrs =
      names: value:
      builtins.listToAttrs (
        map (name: {
          inherit name;
          value = value name;
        }) names
      );
    hasInfix = part: text: builtins.replaceStrings [ part ] [ "" ] text != text;
    licenses.mit = "MIT";
    makeBinPath = packages: concatStringsSep ":" (map (package: "${package}/bin") packages);
    optionalString = condition: text: if condition then text else "";
  };

  script =
    name: attributes: text:
    derivation (
      {
        inherit name text;
        system = "x86_64-linux";
        builder = bash;
        outputs = [ "out" ];
        passAsFile = [ "text" ];
        args = [
          "-ec"
          ". $textPath"
        ];
        PATH = concatStringsSep ":" searchPath;
      }
      // rustup
      // attributes
    );

  # Those of the programs that this machine has. Debian adds the version to LLVM's names.
  host =
    name: programs:
    let
      link =
        program:
        let
          found = findAll "${program}-22" ++ findAll program;
        in
        if found == [ ] then "" else "ln -s ${builtins.head found} $out/bin/${program}";
    in
    script name { } (concatStringsSep "\n" ([ "mkdir -p $out/bin" ] ++ map link (words programs)));

  # What every derivation has in nixpkgs, and what those with a C compiler have besides.
  stdenv = host "stdenv" ''
    awk basename bash bzip2 cat chmod cmp cp cut date diff dirname echo env expr find grep gzip head
    id install ln ls make mkdir mktemp mv patch printf readlink rm rmdir sed sh sleep sort tail tar
    tee test touch tr true uname uniq wc xargs xz
  '';
  compiler = host "gcc" "ar as c++ cc g++ gcc ld nm objcopy ranlib strip";

  # Nix refuses a file that does not have this hash. One that the cache lacks is left out.
  cached =
    name: sha256:
    let
      isWanted = file: builtins.substring 0 16 file == builtins.substring 0 16 sha256;
      found = filter isWanted (builtins.attrNames (builtins.readDir downloads));
    in
    if found == [ ] then
      null
    else
      builtins.path {
        inherit name sha256;
        path = "${downloads}/${builtins.head found}";
        recursive = false;
      };

  runWith =
    tools: name: attributes: text:
    let
      inputs = attributes.nativeBuildInputs or [ ];
      hooks = concatStringsSep "\n" (map (input: input.hook or "") inputs);
    in
    if attributes ? outputHash then
      cached name attributes.outputHash
    else
      script name { PATH = lib.makeBinPath (inputs ++ tools); } "${hooks}\n${text}";

  hook = name: text: host name "" // { hook = text; };
in
builtins.mapAttrs host {
  bashInteractive = "bash";
  cacert = "";
  cargo = "cargo";
  cargo-nextest = "cargo-nextest";
  chromium = "chromium";
  clippy = "cargo-clippy clippy-driver";
  git = "git";
  gzip = "gzip";
  lua5_4 = "lua5.4";
  luajit = "luajit";
  mono = "mcs mono";
  nodejs = "node npm";
  perl = "perl";
  python3 = "python3";
  rustc = "rustc";
  rustfmt = "cargo-fmt rustfmt";
  shellcheck = "shellcheck";
  sqlite = "sqlite3";
  xvfb-run = "xvfb-run";
  xz = "xz";
  zstd = "zstd";
}
// {
  inherit lib;
  xorg.xvfb = host "xvfb" "Xvfb";
  luaPackages.luacheck = host "luacheck" "luacheck";
  musl.dev = host "musl" "musl-gcc";
  python3Packages.flake8 = host "flake8" "flake8";
  python3Packages.pip = host "pip" "pip";

  llvmPackages_22 = {
    clang-unwrapped = host "clang" "clang clang-format" // {
      lib = script "clang-lib" { } ''
        mkdir -p $out/lib/clang
        ln -s "$(${host "clang" "clang"}/bin/clang -print-resource-dir)" $out/lib/clang/22
      '';
    };
    lld = host "lld" "ld.lld wasm-ld";
    llvm = host "llvm" "llvm-ar llvm-nm llvm-ranlib";
  };

  rustPlatform = {
    inherit rustLibSrc;
    importCargoLock =
      { lockFile }:
      script "vendor" vendor.variables ''
        ${vendor.cargo} vendor --locked --versioned-dirs --respect-source-config \
          --manifest-path ${dirOf (toString lockFile)}/Cargo.toml $out
      '';
    buildRustPackage =
      { pname, ... }:
      let
        copy = program: "install -D ${/. + program} $out/bin/${baseNameOf program}";
      in
      script pname { } (concatStringsSep "\n" (map copy crates.${pname}));
  };

  fetchurl =
    {
      name,
      sha256,
      url,
    }:
    cached name sha256;

  linkFarm =
    name: entries:
    let
      link = file: lib.optionalString (entries.${file} != null) "ln -s ${entries.${file}} $out/'${file}'";
    in
    script name { } (concatStringsSep "\n" ([ "mkdir $out" ] ++ map link (builtins.attrNames entries)));

  writeShellScriptBin =
    name: text:
    script name { contents = "#!${bash}\n${text}"; } ''
      install -D <(echo "$contents") $out/bin/${name}
    '';

  runCommand = runWith [ stdenv ];
  runCommandCC = runWith [
    compiler
    stdenv
  ];

  mkShell =
    { packages, ... }@attributes:
    script "shell" (
      removeAttrs attributes [ "packages" ]
      // {
        PATH = lib.makeBinPath (
          packages
          ++ [
            compiler
            stdenv
          ]
        );
      }
    ) "";

  makeWrapper = hook "make-wrapper" ''
    makeWrapper() {
      [ $3 = --prefix ] && value="$6:\$$4" || value="\$$4:$6"
      install <(echo "#!${bash}"; echo "$4=$value exec $1 \"\$@\"") $2
    }
  '';
  installShellFiles = hook "install-shell-files" ''
    installShellCompletion() { install -Dt $out/share/completions "$@"; }
  '';
}
