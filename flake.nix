{
  description = "gex runs unmodified x86-64 Linux games on WebAssembly";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";

  outputs =
    { self, nixpkgs }:
    let
      system = "x86_64-linux";
      pkgs = nixpkgs.legacyPackages.${system};
      inherit (pkgs) lib;
      inherit ((builtins.fromTOML (builtins.readFile ./Cargo.toml)).workspace.package) version;

      # Downloads. Nix fetches from the xtask's own lock file, so nothing here needs apt.

      pinsOf = file: builtins.attrValues (builtins.fromJSON (builtins.readFile file)).pins;
      pins = pinsOf ./toolchain/pins.json;

      # nixpkgs knows Debian's mirrors. The other registries are reached by their own clients.
      clients = {
        npm = file: {
          tool = pkgs.nodejs;
          command = "npm pack --ignore-scripts ${file.package}@${file.version}";
        };
        pypi = file: {
          tool = pkgs.python3Packages.pip;
          command = "pip download --no-deps --only-binary=:all: --platform=any --ignore-requires-python ${file.package}==${file.version}";
        };
      };

      fetch =
        pin: file:
        let
          name = builtins.replaceStrings [ "~" ] [ "-" ] (baseNameOf file.path);
          client = clients.${pin.from.registry} file;
        in
        if pin.from ? suite then
          pkgs.fetchurl {
            inherit name;
            inherit (file) sha256;
            url = "mirror://debian/${file.path}";
          }
        else
          pkgs.runCommand name
            {
              nativeBuildInputs = [
                client.tool
                pkgs.cacert
              ];
              impureEnvVars = lib.fetchers.proxyImpureEnvVars ++ [
                "npm_config_registry"
                "PIP_INDEX_URL"
              ];
              outputHashAlgo = "sha256";
              outputHash = file.sha256;
            }
            ''
              export HOME=$PWD
              mkdir download && cd download
              ${client.command}
              mv ./* $out
            '';

      # A folder of these pins' files, under the names that the xtask's download cache gives them.
      downloadsOf =
        pins:
        let
          entry = pin: file: {
            name = "${builtins.substring 0 16 file.sha256}-${baseNameOf file.path}";
            value = fetch pin file;
          };
        in
        pkgs.linkFarm "gex-downloads" (
          builtins.listToAttrs (builtins.concatMap (pin: map (entry pin) pin.files) pins)
        );

      fillCache = folder: pins: ''
        mkdir -p "${folder}"
        for file in ${downloadsOf pins}/*; do
          [ -e "${folder}/''${file##*/}" ] || ln -sf "$file" "${folder}/"
        done
      '';

      # Host tools.

      llvm = pkgs.llvmPackages_22;
      # The wrapped clang would add the host's flags to wasm64 builds, and the unwrapped one has to be
      # told where its own headers are.
      clang = pkgs.writeShellScriptBin "clang" ''
        exec ${llvm.clang-unwrapped}/bin/clang -resource-dir ${llvm.clang-unwrapped.lib}/lib/clang/22 "$@"
      '';
      buildTools = [
        clang
        llvm.lld
        llvm.llvm
        pkgs.cargo
        pkgs.git
        pkgs.mono
        pkgs.rustc
      ];

      # Packages.

      crate =
        pname:
        pkgs.rustPlatform.buildRustPackage {
          inherit pname version;
          src = self;
          cargoLock.lockFile = ./Cargo.lock;
          cargoBuildFlags = [ "--package=${pname}" ];
          # The tests need the providers. The flake's checks play the scenarios.
          doCheck = false;
        };

      # The JIT is built with its own `core` and `alloc`, so cargo needs the library's crates too.
      inherit (pkgs.rustPlatform) importCargoLock rustLibSrc;
      crates = pkgs.runCommandCC "gex-crates" { } ''
        mkdir $out
        for crate in ${importCargoLock { lockFile = ./Cargo.lock; }}/*/ \
          ${importCargoLock { lockFile = "${rustLibSrc}/Cargo.lock"; }}/*/; do
          ln -sfn "$crate" "$out/$(basename "$crate")"
        done
      '';

      # `lib/gex`, as it is after some of the xtask's steps.
      library =
        steps:
        let
          isSource = pin: pin.from.registry == "debian" || pin.from.registry == "debian-source";
        in
        pkgs.runCommandCC "gex-${builtins.head steps}-${version}" { nativeBuildInputs = buildTools; } ''
          cp -r ${self} checkout
          chmod -R u+w checkout
          ${fillCache "checkout/target/downloads" (builtins.filter isSource pins)}
          export CARGO_HOME=$PWD/cargo __CARGO_TESTS_ONLY_SRC_ROOT=${rustLibSrc}
          mkdir cargo
          printf '%s\n' 'source.crates-io.replace-with = "nix"' \
            'source.nix.directory = "${crates}"' > cargo/config.toml
          ${crate "xtask"}/bin/xtask --checkout checkout --jobs $NIX_BUILD_CORES build ${toString steps}
          mkdir $out
          cp -r checkout/target/lib $out/
        '';
      sysroot = library [ "sysroot" ];
      provider = library [
        "provider"
        "gl"
      ];

      # gex looks for its files from where its program really is, so that has to be a copy.
      gex =
        pkgs.runCommand "gex-${version}"
          {
            nativeBuildInputs = [
              pkgs.installShellFiles
              pkgs.makeWrapper
            ];
            meta = {
              license = lib.licenses.mit;
              mainProgram = "gex";
            };
          }
          ''
            mkdir -p $out/bin $out/lib $out/libexec $out/share/gex
            cp ${crate "gex"}/bin/{gex,gex-cc} $out/libexec/
            ln -s ${provider}/lib/gex $out/lib/gex
            ln -s ${self} $out/share/gex/sources
            makeWrapper $out/libexec/gex $out/bin/gex \
              --suffix PATH : ${lib.makeBinPath [ pkgs.gzip pkgs.xz ]}
            makeWrapper $out/libexec/gex-cc $out/bin/gex-cc \
              --prefix PATH : ${lib.makeBinPath [ clang llvm.lld ]}
            for shell in bash fish zsh; do
              $out/bin/gex completions $shell > gex.$shell
            done
            installShellCompletion gex.{bash,fish,zsh}
          '';

      # Checks.

      # A game that is `local:` is on its owner's machine alone.
      canFetch =
        name:
        let
          file = ./games + "/${name}/scenario.yaml";
        in
        builtins.pathExists file && !lib.hasInfix "local:" (builtins.readFile file);

      scenario =
        name:
        let
          ownLock = ./games + "/${name}/pins.json";
        in
        pkgs.runCommandCC "gex-scenario-${name}" { nativeBuildInputs = [ gex ] ++ buildTools; } ''
          cp -r ${self}/{games,snapshots} .
          chmod -R u+w .
          export CI=true HOME=$PWD/home
          ${fillCache "$HOME/.cache/gex/downloads" pins}
          ${lib.optionalString (builtins.pathExists ownLock) (fillCache "target/downloads" (pinsOf ownLock))}
          gex test games/${name}
          cp -r target/report $out
        '';
    in
    {
      packages.${system} = {
        inherit gex provider sysroot;
        default = gex;
        downloads = downloadsOf pins;
      };

      checks.${system} = lib.genAttrs (builtins.filter canFetch (
        builtins.attrNames (builtins.readDir ./games)
      )) scenario;

      devShells.${system}.default = pkgs.mkShell {
        packages =
          buildTools
          ++ [ llvm.clang-unwrapped ] # for clang-format
          ++ (with pkgs; [
            cargo
            cargo-nextest
            chromium
            clippy
            nodejs
            python3Packages.pip
            rustc
            rustfmt
            xorg.xvfb
            xvfb-run
            # The scripts' linters, and the programs that the tests compare.
            luaPackages.luacheck
            python3Packages.flake8
            shellcheck
            lua5_4
            luajit
            musl.dev
            perl
            python3
            sqlite
            zstd
          ]);

        # wasm64 has no prebuilt standard library, so the xtask builds one from these.
        __CARGO_TESTS_ONLY_SRC_ROOT = pkgs.rustPlatform.rustLibSrc;

        shellHook = ''
          if checkout=$(git rev-parse --show-toplevel) && [ -e "$checkout/toolchain/pins.json" ]; then
            ${fillCache "$checkout/target/downloads" pins}
          fi
        '';
      };
    };
}
